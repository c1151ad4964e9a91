"""Boosting's residuals: floats with a bound on their error, and exact numbers when they are asked for."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.reference.exact import Rationals
from treelemma.impl.reference.growth import Targets
from treelemma.impl.reference.kernel.layout import EPSILON
from treelemma.impl.reference.tree import Tree


class Residuals:
    """Exact residuals lengthen with every round, so they are brought up to date only to settle a near-tie."""

    def __init__(self, X: Floats, exact: Rationals, rate: Fraction) -> None:
        self._X, self._exact, self._rate = X, exact, rate
        self._pending: list[Tree] = []  # Those that the exact residuals have yet to lose.
        self._values = exact.rounded()
        self._blur = self._rounding()

    @property
    def targets(self) -> Targets:
        return Targets.of_numbers(self._values, self._caught_up, self._blur)

    def subtract(self, shape: Tree) -> Floats:
        """Take the rate times its leaf's mean from each residual. Returns those steps, by node."""
        leaf = shape.apply(self._X)
        sizes, grouped = np.bincount(leaf, minlength=shape.node_count), self._values[leaf.argsort()].tolist()
        sums = [math.fsum(grouped[start:end]) for start, end in pairwise([0, *sizes.cumsum().tolist()])]
        steps: Floats = sums / np.maximum(sizes, 1) * float(self._rate)
        # Taking up to twice a projection from a vector never lengthens it, so earlier errors do not grow.
        self._blur += self._rounding()
        self._values = self._values - steps[leaf]
        self._pending.append(shape)
        return steps

    def _rounding(self) -> float:
        """A bound on the length of one round's new errors: four roundings of a step, and one of a difference."""
        return (
            8 * math.sqrt(len(self._values)) * (EPSILON * float(np.abs(self._values).max()) + math.ulp(0.0))
        )

    def _caught_up(self) -> Rationals:
        for shape in self._pending:
            leaf = shape.apply(self._X)
            self._exact = self._exact.minus(self._exact.means(leaf), times=self._rate, places=leaf)
        self._pending.clear()
        return self._exact
