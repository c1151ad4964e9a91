"""Permutation importance, for any way of scoring rows. Importing this does not load scikit-learn."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats
from treelemma.impl.statistics import intervals
from treelemma.impl.statistics.intervals import Estimate

REPEATS = 5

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

    X needs two rows or more. The approximate 95% interval allows for the choice of these rows, not of the model.
    """
    groups = [[column] for column in range(X.shape[1])] if groups is None else groups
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
