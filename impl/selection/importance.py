"""Impurity importance and holdout permutation importance, both computed by scikit-learn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import inspection
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from treelemma.impl.errors import InputError
from treelemma.impl.models.tree import Floats, Integers
from treelemma.impl.progress import Progress, silent
from treelemma.impl.selection import intervals
from treelemma.impl.selection.intervals import Estimate
from treelemma.impl.selection.sample import Feature, Target, standardised

BLOCKS = 20  # The holdout is scored in this many parts, whose spread gives the interval.
TREES, TREES_AT_ONCE, REPEATS = 100, 10, 5
LEAST_ROWS, MOST_TRAINING_ROWS, MOST_HOLDOUT_ROWS = 12, 10_000, 2_000

Losses = Callable[[NDArray[Any]], Floats]  # From a table like the holdout to the loss on each of its rows.


def permutation_importance(
    losses: Losses,
    X: NDArray[Any],
    *,
    groups: Sequence[Sequence[int]] | None = None,
    repeats: int = REPEATS,
    seed: int = 0,
) -> list[Estimate]:
    """How far the mean loss rises when each group of columns is shuffled as one; by default, each column.

    X needs two rows or more. The 95% interval allows for the choice of these rows, not for that of the model.
    """
    groups = [[column] for column in range(X.shape[1])] if groups is None else groups
    unmoved = np.arange(len(X))
    block = unmoved % BLOCKS

    # scikit-learn shuffles one column at a time, so it is given a column of row numbers for each group.
    def scores(_: object, sources: Integers, __: object) -> dict[int, float]:
        table = X.copy()
        for group in np.flatnonzero((sources != unmoved[:, None]).any(axis=0)).tolist():
            table[:, groups[group]] = X[:, groups[group]][sources[:, group]]
        return dict(enumerate(-np.bincount(block, losses(table))))

    sources = np.repeat(unmoved[:, None], len(groups), axis=1)
    found = inspection.permutation_importance(
        DummyRegressor(), sources, unmoved, scoring=scores, n_repeats=repeats, random_state=seed
    )
    rises = np.array([part.importances_mean for part in found.values()]) * len(found) / len(X)
    return list(map(intervals.mean, rises.T))


def squared_errors(model: Any, y: NDArray[Any]) -> Losses:
    """For a classifier, the Brier score. Either way, the loss that a split's gain is a fall in."""
    if not hasattr(model, "classes_"):
        return lambda table: (model.predict(table) - y) ** 2
    is_class = y[:, None] == model.classes_
    unseen = ~is_class.any(axis=1)
    return lambda table: ((model.predict_proba(table) - is_class) ** 2).sum(axis=1) + unseen


@dataclass(frozen=True)
class Importance:
    impurity: float  # The share of the forest's gains on its training rows.
    permutation: Estimate


@dataclass(frozen=True)
class ForestImportances:
    groups: tuple[Importance, ...]  # Each feature alone, then the groups that were asked for.
    training_rows: int
    holdout_rows: int


def forest_importances(
    features: Sequence[Feature],
    target: Target,
    *,
    groups: Sequence[Sequence[int]] = (),
    min_leaf: int = 1,
    seed: int = 0,
    progress: Progress | None = None,
) -> ForestImportances:
    """Fit a random forest on two thirds of the rows, and shuffle features in the rest."""
    if (rows := len(target.values)) < LEAST_ROWS:
        raise InputError(f"Importances need {LEAST_ROWS} rows or more, to hold some out; there are {rows}.")
    tell = progress or silent
    order = np.random.default_rng(seed).permutation(rows)
    held = min(rows // 3, MOST_HOLDOUT_ROWS)
    used = order[: held + MOST_TRAINING_ROWS]
    X = np.column_stack([_ranks(feature.values[used]) for feature in features])
    y, deviation = (target.values, 1.0) if target.classes else standardised(target.values)
    y = y[used]
    forest = (RandomForestClassifier if target.classes else RandomForestRegressor)(
        max_features="sqrt", min_samples_leaf=min_leaf, random_state=seed, warm_start=True
    )
    for trees in range(TREES_AT_ONCE, TREES + 1, TREES_AT_ONCE):
        forest.set_params(n_estimators=trees).fit(X[held:], y[held:])
        tell("Growing a forest", trees, TREES)
    every = [*([column] for column in range(len(features))), *groups]
    losses, scored = squared_errors(forest, y[:held]), 0

    def counted_losses(table: NDArray[Any]) -> Floats:
        nonlocal scored
        tell("Shuffling the holdout", scored, REPEATS * len(every))
        scored += 1
        return losses(table)

    rises, shares = (
        permutation_importance(counted_losses, X[:held], groups=every, seed=seed),
        forest.feature_importances_,
    )
    found = tuple(
        Importance(float(shares[list(group)].sum()), rise.times(deviation**2))
        for group, rise in zip(every, rises, strict=True)
    )
    return ForestImportances(found, len(used) - held, held)


def _ranks(values: Floats) -> NDArray[np.float32]:
    """scikit-learn works in float32, which would merge close values and refuse huge ones. Ranks survive it."""
    return np.where(np.isnan(values), np.nan, np.unique(values, return_inverse=True)[1]).astype(np.float32)
