"""The model's own ranking of its features, beside measures that many candidate splits do not inflate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from treelemma.audit.inputs import AuditDataset, AuditInputs
from treelemma.audit.measures.bags import BagMembership, out_of_bag_scores
from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.scoring import Scoring
from treelemma.impl.statistics.candidates import candidates_of
from treelemma.impl.statistics.importance import REPEATS, permutation_importance
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.sample import FeatureValues, TargetValues

MOST_TESTED = 50  # Features, by importance.
PERMUTATIONS = 999
LEAST_ROWS, MOST_ROWS, SHUFFLED_IN_ALL = 20, 1_000, 20_000  # For permutation importance.
LEAST_EXPLAINED_ROWS = 30  # It is noisy on fewer.

ShuffledOn = Literal["out-of-bag rows", "new rows", "the data"]


def _holdouts(
    inputs: AuditInputs, membership: BagMembership | None, is_new_held_out: bool
) -> Iterator[tuple[ShuffledOn, AuditDataset, Integers]]:
    """First, rows that the predicting trees did not see. Of those, new rows come second, as they may have drifted."""
    if membership and inputs.data:
        defined = membership.sampled[~membership.never[membership.sampled]]
        yield "out-of-bag rows", inputs.data, defined[np.isin(defined, inputs.data.labelled)]
    if inputs.new and is_new_held_out:
        yield "new rows", inputs.new, inputs.new.labelled
    for dataset in inputs.datasets.values():
        yield "the data", dataset, dataset.labelled


def _permutation_importances(
    inputs: AuditInputs,
    dataset: AuditDataset,
    rows: Integers,
    bags: BagMembership | None,
    features: list[int],
) -> list[Estimate]:
    """With `bags`, each row is predicted out of bag."""
    assert dataset.target is not None
    table, target = dataset.rows[rows], dataset.target[rows]
    repeats, done = min(max(SHUFFLED_IN_ALL // (len(table) * len(features)), 1), REPEATS), 0
    # An interval squares the losses again, and must stay finite.
    unit = max(float(np.abs(target).max()), 1) ** 2
    left_out = bags.left_out[:, bags.sampled.searchsorted(rows)] if bags else None

    def losses(rows: Floats) -> Floats:
        nonlocal done
        inputs.progress("Shuffling each feature", done, repeats * len(features))
        done += 1
        scores = inputs.scores(rows) if left_out is None else out_of_bag_scores(inputs.model, rows, left_out)
        return _squared_errors(inputs.model.scoring, scores, target) / unit

    groups = [[place] for place in features]
    rises = permutation_importance(losses, table, groups=groups, repeats=repeats, seed=inputs.seed)
    return [rise.times(unit) for rise in rises]


def _squared_errors(scoring: Scoring, scores: Floats, target: Floats) -> Floats:
    predicted = scoring.link(scores)
    if scoring.classes is not None and scoring.outputs > 1:
        return np.asarray(((predicted - (target[:, None] == np.arange(scoring.outputs))) ** 2).sum(axis=1))
    return (predicted[:, 0] - target) ** 2 * (1 if scoring.classes is None else 2)


@dataclass(frozen=True, kw_only=True)
class FeatureRelevance:
    """One feature."""

    importance: float | None  # Its share of the gain: if none is stored, of the variance in leaf values.
    candidates: int | None = None
    p_value: float | None = None  # Of its best split at the root,
    adjusted_p_value: float | None = None  # and by Holm's method.
    missing_p_value: float | None = None  # Adjusted, of the split between its missing values and the rest.
    permutation: Estimate | None = None  # The rise in squared error, or in Brier score, when it is shuffled.
    explained: float | None = None  # The share of the target's variance that it settles alone.


@dataclass(frozen=True)
class RowsUsed:
    labelled_rows: int  # Those with a target, in the table that the split tests draw from,
    tested_rows: int  # and those that they drew.
    shuffled_rows: int
    shuffled_on: ShuffledOn | None


def selection(
    inputs: AuditInputs, membership: BagMembership | None, is_new_held_out: bool
) -> tuple[RowsUsed, list[FeatureRelevance]]:
    """`membership` is given if the data are known to be the training rows."""
    model, places = inputs.model, range(len(inputs.model.features))
    shares: Sequence[float | None] = _importances(model) or [None for _ in places]
    found: list[dict[str, Any]] = [{"importance": share} for share in shares]
    used = [place for place in places if len(model.splits(place))]
    tested = sorted(sorted(used, key=lambda place: -(shares[place] or 0))[:MOST_TESTED])
    labelled_rows, shuffled_rows, shuffled_on = 0, 0, None
    if dataset := inputs.data or inputs.new:
        table = inputs.some_of(dataset.rows)
        for place in places:
            found[place]["candidates"] = candidates_of(_feature(inputs, table, place)).count
    labelled = [each for each in inputs.datasets.values() if len(each.labelled) > 1]
    if tested and labelled:
        labelled_rows = len(labelled[0].labelled)
        for place, results in zip(tested, _split_tests(inputs, labelled[0], tested), strict=True):
            found[place] |= results
    holdouts = [each for each in _holdouts(inputs, membership, is_new_held_out) if len(each[2]) >= LEAST_ROWS]
    if tested and holdouts:
        shuffled_on, dataset, rows = holdouts[0]
        rows, bags = inputs.some_of(rows, MOST_ROWS), membership if shuffled_on == "out-of-bag rows" else None
        shuffled_rows, rises = len(rows), _permutation_importances(inputs, dataset, rows, bags, tested)
        for place, rise in zip(tested, rises, strict=True):
            found[place]["permutation"] = rise
    rows_used = RowsUsed(labelled_rows, min(labelled_rows, inputs.sample_size), shuffled_rows, shuffled_on)
    return rows_used, [FeatureRelevance(**fields) for fields in found]


def _split_tests(inputs: AuditInputs, dataset: AuditDataset, tested: list[int]) -> Iterator[dict[str, Any]]:
    from treelemma.impl.statistics.significance import (  # This loads Numba.
        missing_value_p_values,
        split_tests,
    )

    assert dataset.target is not None
    sampled = inputs.some_of(dataset.labelled)
    table, values = dataset.rows[sampled], dataset.target[sampled]
    target = TargetValues(values) if inputs.model.scoring.classes is None else TargetValues.of_classes(values)
    features = [_feature(inputs, table, place) for place in tested]
    options: dict[str, Any] = {"permutations": PERMUTATIONS, "seed": inputs.seed, "progress": inputs.progress}
    tests, gaps = (
        split_tests(features, target, **options),
        missing_value_p_values(features, target, **options),
    )
    for feature, test, gap in zip(features, tests, gaps, strict=True):
        yield {
            "p_value": test.p_value,
            "adjusted_p_value": test.adjusted_p_value,
            "missing_p_value": gap,
            "explained": _explained(feature, target, inputs.seed),
        }


def _feature(inputs: AuditInputs, rows: Floats, place: int) -> FeatureValues:
    return FeatureValues(inputs.column(rows, place), inputs.model.features[place].is_categorical)


def _importances(model: Ensemble) -> list[float] | None:
    nodes, splits = model.nodes, np.flatnonzero(~model.nodes.is_leaf)
    if nodes.gain is not None:
        gains = nodes.gain[splits]
    elif nodes.weight is not None:
        weight = nodes.summed_up(np.nan_to_num(nodes.weight))
        sums = nodes.summed_up(nodes.value * weight[:, None])
        squares = (sums**2).sum(axis=1) / np.where(weight > 0, weight, 1)
        gains = squares[nodes.left[splits]] + squares[nodes.right[splits]] - squares[splits]
    else:
        return None
    gains = np.maximum(gains, 0)
    if model.scoring.divisor > 1:  # A forest's trees have an equal say, as in scikit-learn.
        totals = np.bincount(nodes.tree[splits], gains)[nodes.tree[splits]]
        gains = gains / np.where(totals > 0, totals, 1)
    shares = np.bincount(nodes.feature[splits], gains, len(model.features))
    return (shares / shares.sum()).tolist() if 0 < shares.sum() < np.inf else None


def _explained(feature: FeatureValues, target: TargetValues, seed: int) -> float | None:
    """How much less the target differs between neighbours in the feature's order than between any two rows."""
    if len(target.values) < LEAST_EXPLAINED_ROWS or target.is_constant:
        return None
    ties = np.random.default_rng(seed).permutation(len(target.values))  # The table's order must not count.
    line = target.values[np.lexsort((ties, feature.values))]
    if target.classes:
        return float(1 - np.mean(line[1:] != line[:-1]) / (1 - np.sum((np.bincount(line) / len(line)) ** 2)))
    return float(1 - np.mean(np.diff(line) ** 2) / (2 * line.var()))
