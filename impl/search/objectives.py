"""What the search maximises: the number that a question is about, and the sums of trees that it is made of."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import expit, logsumexp

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.scoring import Link
from treelemma.impl.search.branch_and_bound import Clock, Move, SearchResult, SearchSpace
from treelemma.impl.search.rounding import power_of_two_above
from treelemma.impl.search.subproblem import INFINITY, LARGEST_SUM


@dataclass(frozen=True, kw_only=True)
class TargetOutput:
    output: int = 0
    raw: bool = False  # The score, before the link.
    complement: bool = False  # One minus the prediction: the first class of two that share one output.


class Objective:
    """The target as a function of margins, which are weighted sums of scores. It never falls when one rises.

    Under softmax, a class has a margin over each other class. Otherwise there is one margin.
    """

    def __init__(self, space: SearchSpace, target: TargetOutput) -> None:
        self._ensemble, self._rounding, self.target = space.ensemble, space.rounding, target
        scoring = space.ensemble.scoring
        self._link = Link() if target.raw else scoring.link
        own = np.eye(1, scoring.outputs, target.output)
        self.is_softmax = self._link.name == "softmax" and scoring.outputs > 1
        rivals = np.delete(np.eye(scoring.outputs), target.output, axis=0) if self.is_softmax else 0
        self.weights: Floats = (-1 if target.complement else 1) * (own - rivals)  # [margin, output]
        self.error_bound: Floats = np.abs(self.weights) @ space.rounding.error_bound
        self.replay_error: Floats = np.abs(self.weights) @ space.rounding.replay_error

    def margins(self, rows: Floats) -> Floats:
        """[row, margin], within `replay_error` of the library's."""
        return self._ensemble.scores(rows, threads=1) @ self.weights.T

    def value(self, margins: Floats) -> Floats:
        if self.is_softmax:
            return np.asarray(expit(log_odds(margins)))
        if not self.target.complement:
            return self._link(margins)[..., 0]
        return margins[..., 0] if self.target.raw else 1 - self._link(-margins)[..., 0]

    def limit(self, margins: Floats, side: int) -> Floats:
        """The most (side 1) or least (side -1) that the library can give for these margins."""
        name, error = self._link.name, self._rounding.link_error
        if name in {"identity", "step"} and (self.target.raw or not self.target.complement):
            return self.value(margins)
        value = self.value(margins + side * error * np.abs(margins) / 8)
        if name in {"logistic", "softmax"}:
            return np.clip(value + side * error * (1 + len(self.weights) / 16), 0, 1)
        size = np.minimum(np.abs(value), self._rounding.huge) + self.target.complement
        value = value + side * (error * size + self._rounding.tiny)
        value = np.where(side * value > self._rounding.huge, side * np.inf, value)
        value = side * np.maximum(side * value, -self._rounding.huge)
        return np.maximum(value, 0) if name in {"exp", "softplus"} else value

    def enclose(self, margins: Floats) -> tuple[Floats, Floats]:
        """Bounds on what the library gives for the rows that `margins` came from."""
        return self.limit(margins - self.replay_error, -1), self.limit(margins + self.replay_error, 1)


def log_odds(margins: Floats) -> Floats:
    """A class's log-odds, from its margins over the others."""
    return np.asarray(-logsumexp(-margins, axis=-1))


MOST_KEPT = 2**25  # Nodes' values, in the sums that one cache keeps.
Kept = TypeVar("Kept")


def cached(space: SearchSpace, make: Callable[..., Kept]) -> Callable[..., Kept]:
    """A cache of bounded memory for a function that makes a `TreeSum`, as for each pair of classes."""
    return lru_cache(MOST_KEPT // len(space.ensemble.nodes))(make)


class Maximum(NamedTuple):
    point: Integers
    bound: float  # On the exact sum.
    is_complete: bool


class _WeightedTrees:
    def __init__(self, space: SearchSpace, weights: Floats) -> None:
        scoring, rounding = space.ensemble.scoring, space.rounding
        self.space, self.divisor = space, scoring.divisor
        self.by_tree = weights[scoring.first_output[:, None] + np.arange(rounding.largest_leaves.shape[1])]
        self.is_used = self.by_tree.any(axis=1)
        self.offset = float(weights @ scoring.base)
        self.magnitude = float(
            (np.abs(self.by_tree) * rounding.largest_leaves).sum() + np.abs(weights) @ np.abs(scoring.base)
        )
        self.error_bound = float(np.abs(weights) @ rounding.error_bound)
        self.is_exact = rounding.is_exact and not np.fmod(weights, 1).any()
        # In units: each leaf is rounded to a whole one, and our own float64 arithmetic loses a few more.
        self.unit_error = 0 if self.is_exact else int(self.is_used.sum()) + len(weights) + 4


class TreeSum(_WeightedTrees):
    """weights · scores, in the search's whole numbers of `unit`."""

    def __init__(self, space: SearchSpace, weights: Floats) -> None:
        super().__init__(space, weights)
        nodes = space.ensemble.nodes
        self.unit, self.trees = power_of_two_above(self.magnitude) / LARGEST_SUM, np.flatnonzero(self.is_used)
        # Among many classes, a margin uses few of the trees.
        sizes, self.values = np.diff(nodes.starts), np.zeros(len(nodes), np.int64)
        used = slice(None) if self.is_used.all() else np.flatnonzero(np.repeat(self.is_used, sizes))
        by_node = np.repeat(self.by_tree[self.trees], sizes[self.trees], axis=0)
        self.values[used] = np.rint(np.einsum("nk,nk->n", nodes.value[used], by_node) / self.unit)

    def maximum(self, box: Flags, costs: Floats, clock: Clock) -> Maximum:
        result = self.search(box, -INFINITY, INFINITY, costs, clock)
        assert result.incumbent is not None  # The first local search always runs, and cannot fail.
        bound = ((result.bound + self.unit_error + 1) * self.unit + self.offset) / self.divisor
        return Maximum(result.incumbent, bound, result.bound == result.value)

    def levels(self, level: float, tolerance: float) -> tuple[int, int]:
        """In units: the library's sum is surely below the level up to the first, and above it past the second."""
        error, slack = self.error_bound + tolerance, self.unit_error + 2
        return self._units(level - error) - slack, self._units(level + error) + slack

    def search(self, box: Flags, cutoff: int, stop_above: int, costs: Floats, clock: Clock) -> SearchResult:
        reachable = self.space.traverse(self.trees, box)
        values = self.values[reachable.leaves[:, 0]]
        return self.space.maximise(reachable, values, cutoff, stop_above, costs, clock)

    def _units(self, score: float) -> int:
        units = (score * self.divisor - self.offset) / self.unit
        return math.floor(min(max(units, -4 * LARGEST_SUM), 4 * LARGEST_SUM))


class TreeSumFall(_WeightedTrees):
    """How far weights · scores falls in a move.

    Rounded addition never decreases in either term. So if no tree moves a score the wrong way, the library's
    sums do not fall either, and need no allowance. Each tree that does is charged the allowance twice over.
    """

    def __init__(self, space: SearchSpace, weights: Floats) -> None:
        super().__init__(space, weights)
        allowance = 0 if self.is_exact else 2 * self.error_bound * self.divisor
        self.unit = power_of_two_above(2 * self.magnitude + 2 * allowance * len(self.by_tree)) / LARGEST_SUM
        self.cutoff = math.ceil(allowance / self.unit) + self.unit_error

    def search(self, trees: Integers, box: Flags, move: Move, costs: Floats, clock: Clock) -> SearchResult:
        """A point at which the library's sum may fall. `trees` must hold all that the move can change."""
        nodes, reachable = self.space.ensemble.nodes, self.space.traverse(trees, box, move)
        before, after = reachable.leaves.T
        falls = (nodes.value[before] - nodes.value[after]) * self.by_tree[nodes.tree[before]]
        is_wrong = (falls > 0).any(axis=1)
        if not is_wrong.any():
            return SearchResult(None, self.cutoff, self.cutoff)
        values = np.ceil(falls.sum(axis=1) / self.unit).astype(np.int64) + 2 * self.cutoff * is_wrong
        stop_above = 2 * self.cutoff * (len(trees) + 1)
        return self.space.maximise(reachable, values, self.cutoff, stop_above, costs, clock)
