"""Gradient boosting on squared error, with or without histogram binning."""

import math
from bisect import bisect_left
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from treelemma.impl.arrays import Floats
from treelemma.impl.errors import InputError
from treelemma.impl.options import whole
from treelemma.impl.reference import inputs
from treelemma.impl.reference.cart import grower_for
from treelemma.impl.reference.exact import Rationals
from treelemma.impl.reference.growth import Grower, Targets
from treelemma.impl.reference.kernel import EPSILON
from treelemma.impl.reference.tree import Tree
from treelemma.impl.thresholds import midpoints


class Residuals:
    """Floats with a bound on their error, and exact numbers when they are asked for.

    Exact residuals lengthen with every round, so they are brought up to date only to settle a near-tie.
    """

    def __init__(self, X: Floats, exact: Rationals, rate: Fraction) -> None:
        self._X, self._exact, self._rate = X, exact, rate
        self._pending: list[Tree] = []  # Those that the exact residuals have yet to lose.
        self._values = exact.rounded()
        self._error = self._rounding()

    @property
    def targets(self) -> Targets:
        return Targets.of_numbers(self._values, self._exact_now, self._error)

    def subtract(self, shape: Tree) -> Floats:
        """Take the rate times its leaf's mean from each residual. Returns those steps, by node."""
        leaf = shape.apply(self._X)
        sizes, grouped = np.bincount(leaf, minlength=shape.node_count), self._values[leaf.argsort()].tolist()
        sums = [math.fsum(grouped[start:end]) for start, end in pairwise([0, *sizes.cumsum().tolist()])]
        steps: Floats = sums / np.maximum(sizes, 1) * float(self._rate)
        # Taking up to twice a projection from a vector never lengthens it, so earlier errors do not grow.
        self._error += self._rounding()
        self._values = self._values - steps[leaf]
        self._pending.append(shape)
        return steps

    def _rounding(self) -> float:
        """A bound on the length of one round's new errors: four roundings of a step, and one of a difference."""
        return (
            8 * math.sqrt(len(self._values)) * (EPSILON * float(np.abs(self._values).max()) + math.ulp(0.0))
        )

    def _exact_now(self) -> Rationals:
        for shape in self._pending:
            leaf = shape.apply(self._X)
            self._exact = self._exact.minus(self._exact.means(leaf), times=self._rate, places=leaf)
        self._pending.clear()
        return self._exact


def bin_edges(column: Floats, bins: int) -> Floats:
    """The midpoints just above the column's k/bins quantiles, in increasing order."""
    values, repeats = np.unique(column, return_counts=True)
    reached, bins = repeats.cumsum().tolist(), min(bins, len(column))
    places = {bisect_left(reached, Fraction(k * len(column), bins)) for k in range(1, bins)}
    below = np.array(sorted(places - {len(values) - 1}), dtype=np.int64)
    return midpoints(values[below], values[below + 1])


class Boosted(BaseEstimator):
    """What the boosted models share. Gains are those of the exact residuals, so they tie just when they truly do."""

    base_score_: float
    trees_: list[Tree]  # Their leaves already include the learning rate.

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        learning_rate: float = 0.1,
        max_depth: int | None = 3,
        min_samples_leaf: int = 1,
        max_bins: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_bins = max_bins

    def _boost(self, X: Floats, targets: Rationals) -> None:
        rounds, rate = whole("n_estimators", self.n_estimators, least=0), self._rate()
        grower, once = self._grower(X), np.ones(len(X), dtype=np.int64)
        base = targets.means(np.zeros_like(once))
        residuals = Residuals(X, targets.minus(base, times=Fraction(1)), rate)
        self.base_score_, self.trees_ = float(base.rounded()[0]), []
        for _ in range(rounds):
            shape = grower.grow(residuals.targets, once)
            self.trees_.append(replace(shape, value=residuals.subtract(shape)))

    def _rate(self) -> Fraction:
        if inputs.finite("learning_rate", self.learning_rate, positive=True) > 2:
            raise InputError(f"learning_rate is {self.learning_rate}; above 2 boosting diverges. Lower it.")
        return Fraction(str(self.learning_rate))  # 0.1 means 1/10.

    def _grower(self, X: Floats) -> Grower:
        """With bins, CART sees each value as the upper edge of its bin, and cuts at the first edge that parts them."""
        if self.max_bins is None:
            return grower_for(self, X)
        raised = np.empty_like(X)
        for feature, column in enumerate(X.T):
            edges = bin_edges(column, whole("max_bins", self.max_bins, least=1))
            raised[:, feature] = np.append(edges, np.inf)[edges.searchsorted(column)]
        return replace(grower_for(self, raised), place=lambda below, _: below)

    def _output(self, X: Floats) -> Floats:
        return sum((tree.predict(X) for tree in self.trees_), np.full(len(X), self.base_score_))


class BoostingRegressor(RegressorMixin, Boosted):
    """The mean target, plus `n_estimators` CART trees, each grown on the residuals of those before it."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, targets = inputs.regression_sample(self, X, y)
        self._boost(table, Rationals.of(targets))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._output(inputs.queries(self, X))
