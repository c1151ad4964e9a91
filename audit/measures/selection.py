"""The model's own ranking of its features, beside measures that many candidate splits do not inflate."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treelemma.audit.case import Case, Sample
from treelemma.audit.measures.bags import Draws
from treelemma.audit.measures.shape import summed_up
from treelemma.audit.measures.shuffling import Rows, holdout_of, shuffle
from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.statistics.candidates import candidates_of
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.sample import Feature, Target

MOST_TESTED = 50  # Features, by importance.
PERMUTATIONS = 999
LEAST_ROWS = 30  # For `explained`, which is noisy on fewer.


@dataclass(frozen=True, kw_only=True)
class Merit:
    """One feature."""

    importance: float | None  # Its share of the gain.
    candidates: int | None = None
    p_value: float | None = None  # Of its best split at the root,
    adjusted_p_value: float | None = None  # and by Holm's method.
    missing_p_value: float | None = None  # Adjusted, of the split between its missing values and the rest.
    permutation: Estimate | None = None  # The rise in squared error, or in Brier score, when it is shuffled.
    explained: float | None = None  # The share of the target's variance that it settles alone.


@dataclass(frozen=True, kw_only=True)
class Selection:
    is_gain_stored: bool  # If not, a split's gain is the variance in leaf values that it accounts for.
    labelled_rows: int  # Those with a target, in the table that the split tests draw from,
    tested_rows: int  # and those that they drew.
    shuffled_rows: int
    shuffled_on: Rows | None
    features: tuple[Merit, ...]


def selection(case: Case, draws: Draws | None, *, is_new_held_out: bool) -> Selection:
    """`draws` is given if the data are known to be the rows that they were drawn from."""
    model, shares = case.model, _importances(case.model)
    merits = [
        Merit(importance=None if shares is None else float(shares[place]))
        for place in range(len(model.features))
    ]
    used = [place for place in range(len(merits)) if len(model.splits(place))]
    tested = sorted(sorted(used, key=lambda place: -(merits[place].importance or 0))[:MOST_TESTED])
    if sample := case.data or case.new:
        table = sample.rows[case.chosen(len(sample))]
        for place, merit in enumerate(merits):
            merits[place] = replace(merit, candidates=candidates_of(_feature(case, table, place)).count)
    labelled = next((each for each in (case.data, case.new) if each and each.labelled_rows > 1), None)
    if labelled and tested:
        merits = _with_split_tests(merits, case, labelled, tested)
    holdout = holdout_of(case, draws, is_new_held_out=is_new_held_out) if tested else None
    if holdout:
        for place, rise in zip(tested, shuffle(case, holdout, draws, tested), strict=True):
            merits[place] = replace(merits[place], permutation=rise)
    labelled_rows = labelled.labelled_rows if labelled and tested else 0
    return Selection(
        is_gain_stored=model.nodes.gain is not None,
        labelled_rows=labelled_rows,
        tested_rows=min(labelled_rows, case.most_rows),
        shuffled_rows=len(holdout.rows) if holdout else 0,
        shuffled_on=holdout.kind if holdout else None,
        features=tuple(merits),
    )


def _with_split_tests(merits: list[Merit], case: Case, sample: Sample, tested: list[int]) -> list[Merit]:
    from treelemma.impl.statistics.significance import gap_p_values, split_tests  # This loads Numba.

    assert sample.target is not None
    chosen = case.labelled(sample)
    table, values = sample.rows[chosen], sample.target[chosen]
    target = Target(values) if case.model.scoring.classes is None else Target.of_classes(values)
    features, merits = [_feature(case, table, place) for place in tested], merits.copy()
    options: dict[str, Any] = {"permutations": PERMUTATIONS, "seed": case.seed, "progress": case.progress}
    tests, gaps = split_tests(features, target, **options), gap_p_values(features, target, **options)
    for place, feature, test, gap in zip(tested, features, tests, gaps, strict=True):
        merits[place] = replace(
            merits[place],
            p_value=test.p_value,
            adjusted_p_value=test.adjusted_p_value,
            missing_p_value=gap,
            explained=_explained(feature, target, case.seed),
        )
    return merits


def _feature(case: Case, rows: Floats, place: int) -> Feature:
    return Feature(case.column(rows, place), case.model.features[place].is_categorical)


def _importances(model: Ensemble) -> Floats | None:
    nodes, splits = model.nodes, np.flatnonzero(~model.nodes.is_leaf)
    if nodes.gain is not None:
        gains = nodes.gain[splits]
    elif nodes.weight is not None:
        weight = summed_up(nodes, np.nan_to_num(nodes.weight))
        sums = summed_up(nodes, nodes.value * weight[:, None])
        squares = (sums**2).sum(axis=1) / np.where(weight > 0, weight, 1)
        gains = squares[nodes.left[splits]] + squares[nodes.right[splits]] - squares[splits]
    else:
        return None
    gains = np.maximum(gains, 0)
    if model.scoring.divisor > 1:  # A forest's trees have an equal say, as in scikit-learn.
        totals = np.bincount(nodes.tree[splits], gains)[nodes.tree[splits]]
        gains = gains / np.where(totals > 0, totals, 1)
    shares = np.bincount(nodes.feature[splits], gains, len(model.features))
    return shares / shares.sum() if 0 < shares.sum() < np.inf else None


def _explained(feature: Feature, target: Target, seed: int) -> float | None:
    """How much less the target differs between neighbours in the feature's order than between any two rows."""
    if len(target.values) < LEAST_ROWS or target.is_constant:
        return None
    ties = np.random.default_rng(seed).permutation(len(target.values))  # The table's order must not count.
    line = target.values[np.lexsort((ties, feature.values))]
    if target.classes:
        return float(1 - np.mean(line[1:] != line[:-1]) / (1 - np.sum((np.bincount(line) / len(line)) ** 2)))
    return float(1 - np.mean(np.diff(line) ** 2) / (2 * line.var()))
