"""Permutation importance for any model, and both importances of a forest. Only the forest loads scikit-learn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats
from treelemma.impl.errors import InputError
from treelemma.impl.progress import Progress, silent
from treelemma.impl.statistics import intervals
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.sample import FeatureValues, TargetValues, standardised

REPEATS = 5
TREES, TREES_AT_ONCE = 100, 10
LEAST_ROWS, MOST_TRAINING_ROWS, MOST_HOLDOUT_ROWS = 12, 10_000, 2_000

Losses = Callable[[NDArray[Any]], Floats]  # From a table like the holdout to the loss on each of its rows.


def permutation_importance(
    losses: Losses, X: NDArray[Any], *, groups: Sequence[Sequence[int]], repeats: int = REPEATS, seed: int = 0
) -> list[Estimate]:
    """How far the mean loss rises when each group of columns is shuffled as one.

    X needs two rows or more. The approximate 95% interval allows for the choice of these rows, not of the model.
    """
    orders, plain, found = _orders(len(X), repeats, seed), losses(X), []
    for group in map(list, groups):
        table, influence = X.copy(), np.zeros(len(X))
        for order in orders:
            table[:, group] = X[:, group][order]
            rises = (losses(table) - plain) / repeats
            # A row bears on the mean twice: by its own loss, and by that of the row that gets its values.
            influence += rises - rises.mean()
            influence[order] += rises
        found.append(intervals.mean(influence))
    return found


def _orders(rows: int, repeats: int, seed: int) -> list[NDArray[np.intp]]:
    """Those that scikit-learn's function takes for this seed, so that the two can be compared."""
    random = np.random.RandomState(np.random.RandomState(seed).randint(2**31))
    step, orders = np.arange(rows), [np.arange(rows)]
    for _ in range(repeats):
        random.shuffle(step)
        orders.append(orders[-1][step])
    return orders[1:]


def squared_errors(model: Any, y: NDArray[Any]) -> Losses:
    """For a classifier, the Brier score. Either way, the loss that a split's gain is a fall in."""
    if not hasattr(model, "classes_"):
        return lambda table: (model.predict(table) - y) ** 2
    is_class = y[:, None] == model.classes_
    unseen = ~is_class.any(axis=1)
    return lambda table: ((model.predict_proba(table) - is_class) ** 2).sum(axis=1) + unseen


@dataclass(frozen=True)
class GroupImportance:
    name: str
    features: tuple[str, ...]
    impurity: float  # Its share of the forest's gains on the training rows.
    permutation: Estimate  # The rise in the holdout's Brier score or squared error when it is shuffled.


@dataclass(frozen=True)
class ForestImportances:
    trees: int
    training_rows: int
    holdout_rows: int
    features: tuple[GroupImportance, ...]  # Each alone.
    groups: tuple[GroupImportance, ...]


def forest_importances(
    features: Mapping[str, FeatureValues],
    target: TargetValues,
    groups: Mapping[str, Sequence[str]],
    *,
    min_leaf: int = 1,
    seed: int = 0,
    progress: Progress = silent,
) -> ForestImportances:
    """Fit a random forest on two thirds of the rows, and shuffle features in the rest."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    if (rows := len(target.values)) < LEAST_ROWS:
        raise InputError(f"Importances need {LEAST_ROWS} rows or more, to hold some out; there are {rows}.")
    order = np.random.default_rng(seed).permutation(rows)
    held = min(rows // 3, MOST_HOLDOUT_ROWS)
    used = order[: held + MOST_TRAINING_ROWS]
    X = np.column_stack([_ranks(feature.values[used]) for feature in features.values()])
    y, deviation = (target.values, 1.0) if target.classes else standardised(target.values)
    y = y[used]
    forest = (RandomForestClassifier if target.classes else RandomForestRegressor)(
        max_features="sqrt", min_samples_leaf=min_leaf, random_state=seed, warm_start=True
    )
    for trees in range(TREES_AT_ONCE, TREES + 1, TREES_AT_ONCE):
        forest.set_params(n_estimators=trees).fit(X[held:], y[held:])
        progress("Growing a forest", trees, TREES)
    names = list(features)
    named = [*((name, [name]) for name in names), *groups.items()]
    columns = [list(map(names.index, group)) for _, group in named]
    losses, scored = squared_errors(forest, y[:held]), count()

    def counted_losses(table: NDArray[Any]) -> Floats:
        progress("Shuffling the holdout", next(scored), REPEATS * len(columns))
        return losses(table)

    rises = permutation_importance(counted_losses, X[:held], groups=columns, seed=seed)
    shares = forest.feature_importances_
    found = tuple(
        GroupImportance(name, tuple(group), float(shares[places].sum()), rise.times(deviation**2))
        for (name, group), places, rise in zip(named, columns, rises, strict=True)
    )
    return ForestImportances(TREES, len(used) - held, held, found[: len(names)], found[len(names) :])


def _ranks(values: Floats) -> NDArray[np.float32]:
    """scikit-learn works in float32, which would merge close values and refuse huge ones. Ranks survive it."""
    return np.where(np.isnan(values), np.nan, np.unique(values, return_inverse=True)[1]).astype(np.float32)
