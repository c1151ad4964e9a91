"""The model's own ranking of its features, beside measures that many candidate splits do not inflate."""

from dataclasses import dataclass

import numpy as np

from treelemma.audit.case import Case
from treelemma.audit.measures.bags import Draws
from treelemma.audit.measures.shape import summed_up
from treelemma.audit.measures.shuffling import Rows, holdout_of, shuffle
from treelemma.impl.libraries.ensemble import Ensemble
from treelemma.impl.models.tree import Floats
from treelemma.impl.selection.candidates import candidates_of
from treelemma.impl.selection.intervals import Estimate
from treelemma.impl.selection.sample import Feature, Target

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
    permutation: Estimate | None = None  # The rise in squared error, or in Brier score, when it is shuffled.
    explained: float | None = None  # The share of the target's variance that it settles alone.


@dataclass(frozen=True, kw_only=True)
class Selection:
    is_gain_stored: bool  # If not, a split's gain is the variance in leaf values that it accounts for.
    rows: int  # For the candidates,
    tested_rows: int  # the split tests,
    shuffled_rows: int  # and permutation importance.
    shuffled_on: Rows | None
    features: tuple[Merit, ...]


def selection(case: Case, draws: Draws | None) -> Selection:
    """`draws` is given if the data are known to be the rows that they were drawn from."""
    model, shares = case.model, _importances(case.model)
    used = [place for place in range(len(model.features)) if len(model.splits(place))]
    tested = sorted(sorted(used, key=lambda place: 0 if shares is None else -shares[place])[:MOST_TESTED])
    found: list[dict[str, object]] = [{} for _ in model.features]
    sample, rows, labelled = case.data or case.new, 0, 0
    if sample is not None:
        table = sample.rows[case.chosen(len(sample))]
        rows = len(table)
        for place, own in enumerate(found):
            own["candidates"] = candidates_of(_feature(case, table, place)).count
    if (
        sample is not None
        and sample.target is not None
        and tested
        and len(chosen := case.labelled(sample)) > 1
    ):
        from treelemma.impl.selection.significance import split_tests  # This loads Numba.

        table, values, labelled = sample.rows[chosen], sample.target[chosen], len(chosen)
        target = Target(values) if model.scoring.classes is None else Target.of_classes(values)
        features = [_feature(case, table, place) for place in tested]
        tests = split_tests(
            features, target, permutations=PERMUTATIONS, seed=case.seed, progress=case.progress
        )
        for place, feature, test in zip(tested, features, tests, strict=True):
            found[place].update(p_value=test.p_value, adjusted_p_value=test.adjusted_p_value)
            found[place].update(explained=_explained(feature, target, case.seed))
    holdout = holdout_of(case, draws) if tested else None
    if holdout:
        for place, rise in zip(tested, shuffle(case, holdout, draws, tested), strict=True):
            found[place]["permutation"] = rise
    return Selection(
        is_gain_stored=model.nodes.gain is not None,
        rows=rows,
        tested_rows=labelled,
        shuffled_rows=len(holdout.rows) if holdout else 0,
        shuffled_on=holdout.kind if holdout else None,
        features=tuple(
            Merit(importance=None if shares is None else float(shares[place]), **own)  # type: ignore[arg-type]
            for place, own in enumerate(found)
        ),
    )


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
