"""How far the library's own arithmetic can be from exact arithmetic on the same leaves."""

import math

import numpy as np

from treelemma.impl.libraries.ensemble import Ensemble
from treelemma.impl.models.tree import Floats


class Rounding:
    def __init__(self, ensemble: Ensemble) -> None:
        nodes, scoring = ensemble.nodes, ensemble.scoring
        self.peaks = np.maximum.reduceat(np.abs(nodes.value), nodes.roots)  # [tree, k]
        precision = np.finfo(scoring.dtype)
        # Votes, and other values on a coarse grid, add up with no rounding in any order.
        reach = float(self.peaks.sum() + np.abs(scoring.base).sum())
        grid = power_of_two_above(reach) * max(4 * float(precision.eps), 2.0**-36)
        self.is_exact = (
            (scoring.sequential or scoring.vote != "sum")
            and grid > precision.smallest_normal
            and not np.fmod(scoring.base, grid).any()
            and all(not np.fmod(part, grid).any() for part in (nodes.value[:64], nodes.value))
        )
        # By output: from the exact score to the library's, and from our replay of it to the library's.
        self.noise: Floats = ensemble.rounding()
        self.doubt: Floats = (0 if scoring.sequential or self.is_exact else 2) * self.noise
        # Relative, for the library's exp and log: 16 units in the last place of a float32, or 4,096 of a float64.
        self.link_error = max(16 * float(precision.eps), 2.0**-40)
        self.tiny, self.huge = float(precision.smallest_normal), float(precision.max)


def power_of_two_above(number: float) -> float:
    return math.ldexp(1, max(math.frexp(number)[1], -900))
