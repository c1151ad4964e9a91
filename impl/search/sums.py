"""Weighted sums of an ensemble's scores, taken to the search's whole numbers and back."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.search.boxes import Best
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.kernel.problem import NEVER, REACH
from treelemma.impl.search.rounding import power_of_two_above
from treelemma.impl.search.space import Move, Space

MOST_KEPT = 2**25  # Nodes' values, in the sums that one cache keeps.
Kept = TypeVar("Kept")


def cached(space: Space, make: Callable[..., Kept]) -> Callable[..., Kept]:
    """A cache of bounded memory for a function that makes a `Sum`. There may be one for each pair of classes."""
    return lru_cache(MOST_KEPT // len(space.ensemble.nodes))(make)


class Peak(NamedTuple):
    point: Integers
    bound: float  # On the exact sum.
    is_complete: bool


class _Weighted:
    def __init__(self, space: Space, weights: Floats) -> None:
        scoring, rounding = space.ensemble.scoring, space.rounding
        self.space, self.divisor = space, scoring.divisor
        self.by_tree = weights[scoring.first_output[:, None] + np.arange(rounding.peaks.shape[1])]
        self.is_used = self.by_tree.any(axis=1)
        self.offset = float(weights @ scoring.base)
        self.reach = float(
            (np.abs(self.by_tree) * rounding.peaks).sum() + np.abs(weights) @ np.abs(scoring.base)
        )
        self.noise = float(np.abs(weights) @ rounding.noise)
        self.is_exact = rounding.is_exact and not np.fmod(weights, 1).any()
        # In units: each leaf is rounded to a whole one, and our own float64 arithmetic loses a few more.
        self.error = 0 if self.is_exact else int(self.is_used.sum()) + len(weights) + 4


class Sum(_Weighted):
    """weights · scores"""

    def __init__(self, space: Space, weights: Floats) -> None:
        super().__init__(space, weights)
        nodes = space.ensemble.nodes
        self.unit, self.trees = power_of_two_above(self.reach) / REACH, np.flatnonzero(self.is_used)
        # Among many classes, a margin uses few of the trees.
        sizes, self.values = np.diff(nodes.starts), np.zeros(len(nodes), np.int64)
        used = slice(None) if self.is_used.all() else np.flatnonzero(np.repeat(self.is_used, sizes))
        by_node = np.repeat(self.by_tree[self.trees], sizes[self.trees], axis=0)
        self.values[used] = np.rint(np.einsum("nk,nk->n", nodes.value[used], by_node) / self.unit)

    def peak(self, box: Flags, costs: Floats, clock: Clock) -> Peak:
        best = self.search(box, NEVER, -NEVER, costs, clock)
        assert best.point is not None  # The first local search always runs, and cannot fail.
        bound = ((best.bound + self.error + 1) * self.unit + self.offset) / self.divisor
        return Peak(best.point, bound, best.bound == best.value)

    def levels(self, level: float, blur: float) -> tuple[int, int]:
        """In units: the library's sum is surely below the level up to the first, and above it past the second."""
        noise = self.noise + blur
        return self._units(level - noise) - self.error - 2, self._units(level + noise) + self.error + 2

    def search(self, box: Flags, floor: int, enough: int, costs: Floats, clock: Clock) -> Best:
        walked = self.space.walk(self.trees, box)
        return self.space.maximise(walked, self.values[walked.leaves[:, 0]], floor, enough, costs, clock)

    def _units(self, score: float) -> int:
        return math.floor(min(max((score * self.divisor - self.offset) / self.unit, -4 * REACH), 4 * REACH))


class Fall(_Weighted):
    """How far weights · scores falls in a move.

    Rounded addition never decreases in either term. So if no tree moves a score the wrong way, the library's
    sums do not fall either, and need no allowance. Each tree that does is charged the allowance twice over.
    """

    def __init__(self, space: Space, weights: Floats) -> None:
        super().__init__(space, weights)
        allowance = 0 if self.is_exact else 2 * self.noise * self.divisor
        self.unit = power_of_two_above(2 * self.reach + 2 * allowance * len(self.by_tree)) / REACH
        self.floor = math.ceil(allowance / self.unit) + self.error

    def search(self, trees: Integers, box: Flags, move: Move, costs: Floats, clock: Clock) -> Best:
        """A point at which the library's sum may fall. `trees` must hold all that the move can change."""
        nodes, walked = self.space.ensemble.nodes, self.space.walk(trees, box, move)
        before, after = walked.leaves.T
        falls = (nodes.value[before] - nodes.value[after]) * self.by_tree[nodes.tree[before]]
        is_wrong = (falls > 0).any(axis=1)
        if not is_wrong.any():
            return Best(None, self.floor, self.floor)
        values = np.ceil(falls.sum(axis=1) / self.unit).astype(np.int64) + 2 * self.floor * is_wrong
        return self.space.maximise(
            walked, values, self.floor, 2 * self.floor * (len(trees) + 1), costs, clock
        )
