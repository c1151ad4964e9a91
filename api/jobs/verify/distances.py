"""Each row's distance to another decision, with its witness in the user's own names and labels."""

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.comparison import Comparison
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.decisions import Decisions
from treelemma.impl.search.region import Domain, region_of
from treelemma.impl.search.robustness import Distance, robustness
from treelemma.impl.search.space import Space
from treelemma.jobs.verify.naming import Naming
from treelemma.jobs.verify.reports import RowDistance
from treelemma.tables.model_rows import ModelRows


def distances(
    space: Space,
    table: ModelRows,
    name: Naming,
    comparison: Comparison,
    *,
    domain: Domain,
    scales: Floats,
    threshold: float | None,
    clock: Clock,
) -> tuple[RowDistance, ...]:
    ensemble, decisions = space.ensemble, Decisions(space, threshold)
    names, region = ensemble.feature_names, region_of(ensemble, space.cells, domain)
    called = np.asarray(ensemble.scoring.classes).tolist()
    if threshold is not None:
        called = [f"{side} {threshold!r}".removesuffix(".0") for side in "≤>"]

    def described(row: int, found: Distance) -> RowDistance:
        witness, changed = None, []
        if found.witness is not None:
            changed = np.flatnonzero((found.witness != table.coded[row]) & ~np.isnan(found.witness)).tolist()
            # Several labels may share a code, so one that does not change is taken from the table.
            kept = {place: labels[row] for place, labels in table.labels.items() if place not in changed}
            witness = name(found.witness, kept)
        return RowDistance(
            row=row,
            decision=called[found.decision],
            lower=found.lower,
            upper=found.upper,
            witness=witness,
            changed=tuple(names[place] for place in changed),
            reason=found.doubt,
        )

    is_unseen = np.zeros(table.coded.shape, np.bool_)
    for place, labels in table.labels.items():
        is_present = [label is not None and label == label for label in labels]
        is_unseen[:, place] = np.isnan(table.coded[:, place]) & is_present
    measured = list(
        robustness(
            space, table.coded, decisions, scales=scales, region=region, clock=clock, is_unseen=is_unseen
        )
    )
    comparison.on(np.array([found.witness for found in measured if found.witness is not None]))
    return tuple(described(row, found) for row, found in enumerate(measured))
