"""Impurity importance and holdout permutation importance in a scikit-learn forest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from treelemma.impl.arrays import Floats
from treelemma.impl.errors import InputError
from treelemma.impl.progress import Progress, silent
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.sample import Feature, Target, standardised
from treelemma.impl.statistics.shuffling import REPEATS, Losses, permutation_importance

TREES, TREES_AT_ONCE = 100, 10
LEAST_ROWS, MOST_TRAINING_ROWS, MOST_HOLDOUT_ROWS = 12, 10_000, 2_000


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
