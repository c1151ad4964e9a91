"""Each row's distance to another decision, with its witness in the user's own names and labels."""

import numpy as np

from treelemma.impl.models.tree import Floats
from treelemma.impl.progress import Progress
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
    domain: Domain,
    scales: Floats,
    threshold: float | None,
    seconds: float,
    progress: Progress | None,
) -> tuple[RowDistance, ...]:
    ensemble, decisions = space.ensemble, Decisions(space, threshold)
    names, region = ensemble.feature_names, region_of(ensemble, space.cells, domain)
    called = np.asarray(ensemble.scoring.classes).tolist()
    if threshold is not None:
        called = [f"≤ {threshold:g}", f"> {threshold:g}"]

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

    clock = Clock(seconds, progress)
    measured = robustness(space, table.coded, decisions, scales=scales, region=region, clock=clock)
    return tuple(described(row, found) for row, found in enumerate(measured))
