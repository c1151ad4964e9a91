"""How far the library's own arithmetic can be from exact arithmetic on the same leaves, and from ours."""

import math
from functools import cached_property

import numpy as np

from treelemma.impl.arrays import Flags, Floats
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError

HEADROOM = 16  # For differences of sums, and the allowances on them.
BASE_PLACES = 2  # Two logarithms that are each good to one unit in the last place differ by this at most.


class Rounding:
    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble, nodes, scoring = ensemble, ensemble.nodes, ensemble.scoring
        self.largest_leaves = np.maximum.reduceat(np.abs(nodes.value), nodes.roots)  # [tree, k]
        precision = np.finfo(scoring.dtype)
        self.tiny, self.huge = float(precision.smallest_normal), float(precision.max)
        with np.errstate(over="ignore"):
            magnitude = float(self.largest_leaves.sum() + np.abs(scoring.base).sum())
        if magnitude > self.huge / HEADROOM:
            raise InputError(
                f"The trees' largest leaves add up to over {self.huge / HEADROOM:.1e}, so their sums may overflow. "
                "Fit the model to a target on a smaller scale."
            )
        # Votes, and other values on a coarse grid, add up with no rounding in any order.
        self._grid = power_of_two_above(magnitude) * max(4 * float(precision.eps), 2.0**-36)
        has_grid = self._grid > precision.smallest_normal and not np.fmod(scoring.base, self._grid).any()
        self.counts_votes = has_grid and scoring.vote != "sum"
        may_be_exact = self.counts_votes or (has_grid and scoring.sequential)
        # The first few values settle it for most models.
        self.is_exact = (
            may_be_exact and not np.fmod(nodes.value[:64], self._grid).any() and not self.off_grid.any()
        )
        # By output: from the exact score to the library's, and from our replay of it to the library's.
        self.error_bound: Floats = ensemble.rounding()
        self.replay_error: Floats = (0 if scoring.sequential or self.is_exact else 2) * self.error_bound
        # Relative, for the library's exp and log: 16 units in the last place of a float32, 4,096 of a float64.
        self.link_error = max(16 * float(precision.eps), 2.0**-40)

    @cached_property
    def off_grid(self) -> Flags:
        """By node."""
        return np.asarray(np.fmod(self._ensemble.nodes.value, self._grid).any(axis=1))

    def replay_error_at(self, row: Floats, scores: Floats) -> Floats:
        """`replay_error` for one row and our scores for it, which may be far less."""
        ensemble, scoring = self._ensemble, self._ensemble.scoring
        leaves = ensemble.leaves(row[None])[0]
        if self.counts_votes and not self.off_grid[leaves].any():
            return 0 * self.replay_error
        if not scoring.unsure_base or scoring.outputs > 1:
            return self.replay_error
        # Rounded addition never decreases, so the library's sum lies between those from these two bases.
        base = scoring.base.astype(scoring.dtype)
        values = ensemble.nodes.value[leaves, 0].astype(scoring.dtype)
        step = BASE_PLACES * np.abs(np.spacing(base))
        ends = np.array([np.cumsum(np.append(start, values))[-1] for start in (base - step, base + step)])
        return np.array([np.abs(ends - scores).max()])


def power_of_two_above(number: float) -> float:
    return math.ldexp(1, max(math.frexp(number)[1], -900))
