"""CART's chooser: the cut of greatest gain, compared exactly.

Gini impurity is the summed variance of the classes' indicators, so one formula serves both tasks. Let a
target column sum to S over a node's n rows, and to s over the m rows on the left. Then n² times the gain is

    Σ (n·s − m·S)² / (m·(n − m)),   summed over the columns.

Floating point, with a bound on its error, rules out most cuts. Integers decide among the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.models.growth import Cut, Node
from treelemma.impl.models.tree import Floats, Integers

EPSILON = float(np.finfo(np.float64).eps)


def midpoint(below: float, above: float) -> Fraction:
    return (Fraction(below) + Fraction(above)) / 2


@dataclass(frozen=True, eq=False)
class GreatestGain:
    """Splits only on strictly positive gain. Ties go to the lowest feature, then the lowest threshold."""

    X: Floats
    columns: NDArray[Any]  # Integers, a line for each target column: scaled targets or class indicators.
    counts: Integers  # How many times each row counts.
    min_leaf: int
    # The threshold on a feature between two consecutive values of X.
    place: Callable[[int, float, float], Fraction] = lambda _, below, above: midpoint(below, above)

    def __call__(self, node: Node) -> Cut | None:
        rows = node.rows
        if len(rows) < 2:
            return None
        # A shift changes no gain. It keeps the floats small, and shows which columns are constant.
        columns = self.columns[:, rows] - self.columns[:, rows[:1]]
        columns = columns[(columns != 0).any(axis=1)]
        if not len(columns):
            return None
        counts, table = self.counts[rows], self.X[rows].T
        order = table.argsort(axis=1)
        values = table[np.arange(len(table))[:, None], order]
        # Entry [j, k] of what follows is about the cut of feature j after its k-th least value.
        size, left = int(counts.sum()), counts[order[:, :-1]].cumsum(axis=1)
        allowed = (values[:, :-1] < values[:, 1:]) & (np.minimum(left, size - left) >= self.min_leaf)
        if not allowed.any():
            return None
        if len(rows) == 2:  # Every allowed cut parts the same two rows, and so gains the same.
            best: tuple[int, int] | None = int(allowed.argmax()), 0
        else:
            best = _settle(columns, counts, order, left, _screen(columns, counts, order, left, allowed))
        if best is None:
            return None
        feature, rank = best
        return Cut(feature, self.place(feature, values[feature, rank], values[feature, rank + 1]))


def _screen(
    columns: NDArray[Any], counts: Integers, order: Integers, left: Integers, allowed: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """The allowed cuts whose gain may be the greatest, whatever the rounding did."""
    weighted = (columns / np.abs(columns).max()).astype(np.float64) * counts
    size = float(counts.sum())
    squares = np.zeros(left.shape)
    for column in weighted:
        sums = column[order].cumsum(axis=1)
        squares += (sums[:, :-1] - left * (sums[:, -1:] / size)) ** 2
    # A sum of k terms errs by under k·ε/2 of their absolute sum. Two sums and a few more steps fit well in this.
    error = 4 * (sum(weighted.shape) + 8) * EPSILON * np.abs(weighted).sum()
    length, scale = np.sqrt(squares), np.sqrt(left * (size - left))
    assured = ((length - error) / scale)[allowed].max()
    contenders: NDArray[np.bool_] = allowed & ((length + error) / scale >= assured)
    return contenders


def _settle(
    columns: NDArray[Any], counts: Integers, order: Integers, left: Integers, contenders: NDArray[np.bool_]
) -> tuple[int, int] | None:
    """The feature and rank of the first contender of greatest gain, if that gain is positive."""
    size, weighted = int(counts.sum()), columns * counts
    totals = weighted.sum(axis=1).tolist()
    best, best_above, best_below = None, 0, 1
    for feature in np.flatnonzero(contenders.any(axis=1)).tolist():
        sums = weighted[:, order[feature]].cumsum(axis=1)
        for rank in contenders[feature].nonzero()[0].tolist():
            on_left = int(left[feature, rank])
            pairs = zip(sums[:, rank].tolist(), totals, strict=True)
            above = sum((size * part - on_left * total) ** 2 for part, total in pairs)
            below = on_left * (size - on_left)
            if above * best_below > best_above * below:
                best, best_above, best_below = (feature, rank), above, below
    return best
