"""The model's own ranking of its features, beside measures that many candidate splits do not inflate."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from treelemma.audit.inputs import AuditDataset, AuditInputs
from treelemma.audit.measures.bags import BagMembership, out_of_bag_scores
from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.scoring import Scoring
from treelemma.impl.statistics.candidates import candidates_of
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.sample import Feature, Target
from treelemma.impl.statistics.shuffling import REPEATS, permutation_importance

MOST_TESTED = 50  # Features, by importance.
PERMUTATIONS = 999
LEAST_ROWS, MOST_ROWS, SHUFFLED_IN_ALL = 20, 1_000, 20_000  # For permutation importance.
LEAST_EXPLAINED_ROWS = 30  # It is noisy on fewer.

ShuffledOn = Literal["out-of-bag rows", "new rows", "the data"]


@dataclass(frozen=True, eq=False)
class Holdout:
    kind: ShuffledOn
    dataset: AuditDataset
    rows: Integers


def _holdout(
    inputs: AuditInputs, membership: BagMembership | None, *, is_new_held_out: bool
) -> Holdout | None:
    """Rows that the predicting trees did not see, if there are any. New rows may have drifted, so they come second."""
    options = []
    if membership is not None and inputs.data is not None and inputs.data.target is not None:
        rows = membership.sampled[
            ~membership.never[membership.sampled] & ~np.isnan(inputs.data.target[membership.sampled])
        ]
        options.append(Holdout("out-of-bag rows", inputs.data, rows[inputs.sampled(len(rows), MOST_ROWS)]))
    if inputs.new is not None and is_new_held_out:
        options.append(Holdout("new rows", inputs.new, inputs.labelled(inputs.new, MOST_ROWS)))
    for dataset in filter(None, (inputs.data, inputs.new)):
        options.append(Holdout("the data", dataset, inputs.labelled(dataset, MOST_ROWS)))
    return next((option for option in options if len(option.rows) >= LEAST_ROWS), None)


def _permutation_importances(
    inputs: AuditInputs, holdout: Holdout, membership: BagMembership | None, features: list[int]
) -> list[Estimate]:
    assert holdout.dataset.target is not None
    table, target = holdout.dataset.rows[holdout.rows], holdout.dataset.target[holdout.rows]
    repeats, done = min(max(SHUFFLED_IN_ALL // (len(table) * len(features)), 1), REPEATS), 0
    # An interval squares the losses again, and must stay finite.
    unit = max(float(np.abs(target).max()), 1) ** 2
    left_out = None
    if membership is not None and holdout.kind == "out-of-bag rows":
        left_out = membership.left_out[:, membership.sampled.searchsorted(holdout.rows)]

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

    importance: float | None  # Its share of the gain.
    candidates: int | None = None
    p_value: float | None = None  # Of its best split at the root,
    adjusted_p_value: float | None = None  # and by Holm's method.
    missing_p_value: float | None = None  # Adjusted, of the split between its missing values and the rest.
    permutation: Estimate | None = None  # The rise in squared error, or in Brier score, when it is shuffled.
    explained: float | None = None  # The share of the target's variance that it settles alone.


@dataclass(frozen=True, kw_only=True)
class FeatureRanking:
    is_gain_stored: bool  # If not, a split's gain is the variance in leaf values that it accounts for.
    labelled_rows: int  # Those with a target, in the table that the split tests draw from,
    tested_rows: int  # and those that they drew.
    shuffled_rows: int
    shuffled_on: ShuffledOn | None
    features: tuple[FeatureRelevance, ...]


def selection(
    inputs: AuditInputs, membership: BagMembership | None, *, is_new_held_out: bool
) -> FeatureRanking:
    """`membership` is given if the data are known to be the training rows."""
    model, shares = inputs.model, _importances(inputs.model)
    found = [
        FeatureRelevance(importance=None if shares is None else float(shares[place]))
        for place in range(len(model.features))
    ]
    used = [place for place in range(len(found)) if len(model.splits(place))]
    tested = sorted(sorted(used, key=lambda place: -(found[place].importance or 0))[:MOST_TESTED])
    if dataset := inputs.data or inputs.new:
        table = dataset.rows[inputs.sampled(len(dataset))]
        for place, each in enumerate(found):
            found[place] = replace(each, candidates=candidates_of(_feature(inputs, table, place)).count)
    labelled = next((each for each in (inputs.data, inputs.new) if each and each.labelled_rows > 1), None)
    if labelled and tested:
        found = _with_split_tests(found, inputs, labelled, tested)
    holdout = _holdout(inputs, membership, is_new_held_out=is_new_held_out) if tested else None
    if holdout:
        for place, rise in zip(
            tested, _permutation_importances(inputs, holdout, membership, tested), strict=True
        ):
            found[place] = replace(found[place], permutation=rise)
    labelled_rows = labelled.labelled_rows if labelled and tested else 0
    return FeatureRanking(
        is_gain_stored=model.nodes.gain is not None,
        labelled_rows=labelled_rows,
        tested_rows=min(labelled_rows, inputs.sample_size),
        shuffled_rows=len(holdout.rows) if holdout else 0,
        shuffled_on=holdout.kind if holdout else None,
        features=tuple(found),
    )


def _with_split_tests(
    found: list[FeatureRelevance], inputs: AuditInputs, dataset: AuditDataset, tested: list[int]
) -> list[FeatureRelevance]:
    from treelemma.impl.statistics.significance import gap_p_values, split_tests  # This loads Numba.

    assert dataset.target is not None
    sampled = inputs.labelled(dataset)
    table, values = dataset.rows[sampled], dataset.target[sampled]
    target = Target(values) if inputs.model.scoring.classes is None else Target.of_classes(values)
    features, found = [_feature(inputs, table, place) for place in tested], found.copy()
    options: dict[str, Any] = {"permutations": PERMUTATIONS, "seed": inputs.seed, "progress": inputs.progress}
    tests, gaps = split_tests(features, target, **options), gap_p_values(features, target, **options)
    for place, feature, test, gap in zip(tested, features, tests, gaps, strict=True):
        found[place] = replace(
            found[place],
            p_value=test.p_value,
            adjusted_p_value=test.adjusted_p_value,
            missing_p_value=gap,
            explained=_explained(feature, target, inputs.seed),
        )
    return found


def _feature(inputs: AuditInputs, rows: Floats, place: int) -> Feature:
    return Feature(inputs.column(rows, place), inputs.model.features[place].is_categorical)


def _importances(model: Ensemble) -> Floats | None:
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
    return shares / shares.sum() if 0 < shares.sum() < np.inf else None


def _explained(feature: Feature, target: Target, seed: int) -> float | None:
    """How much less the target differs between neighbours in the feature's order than between any two rows."""
    if len(target.values) < LEAST_EXPLAINED_ROWS or target.is_constant:
        return None
    ties = np.random.default_rng(seed).permutation(len(target.values))  # The table's order must not count.
    line = target.values[np.lexsort((ties, feature.values))]
    if target.classes:
        return float(1 - np.mean(line[1:] != line[:-1]) / (1 - np.sum((np.bincount(line) / len(line)) ** 2)))
    return float(1 - np.mean(np.diff(line) ** 2) / (2 * line.var()))
