"""Gradient boosting on squared error, with or without histogram binning."""

from bisect import bisect_left
from dataclasses import replace
from fractions import Fraction
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from treelemma.impl.errors import InputError
from treelemma.impl.models import inputs
from treelemma.impl.models.exact import Rationals
from treelemma.impl.models.gain import GreatestGain, midpoint
from treelemma.impl.models.growth import float_at_most, grow
from treelemma.impl.models.tree import Floats, Tree
from treelemma.impl.options import whole


def bin_edges(column: Floats, bins: int) -> list[Fraction]:
    """The midpoints just above the column's k/bins quantiles, in increasing order."""
    values, repeats = np.unique(column, return_counts=True)
    reached, bins = repeats.cumsum().tolist(), min(bins, len(column))
    places = {bisect_left(reached, Fraction(k * len(column), bins)) for k in range(1, bins)}
    return [midpoint(values[place], values[place + 1]) for place in sorted(places - {len(values) - 1})]


class Boosted(BaseEstimator):
    """What the boosted models share. Residuals are kept exact, so gains tie just when they truly do."""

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
        max_depth, min_leaf = inputs.size_limits(self)
        once, rows = np.ones(len(X), dtype=np.int64), np.arange(len(X))
        choose = self._chooser(X, GreatestGain(X, targets.numerators[None], once, min_leaf))
        root = np.zeros_like(once)
        base = targets.means(root, once, 1)
        residuals = targets.minus(base.take(root), times=Fraction(1))
        self.base_score_, self.trees_ = float(base.rounded()[0]), []
        for _ in range(rounds):
            shape = grow(X, rows, replace(choose, columns=residuals.numerators[None]), max_depth=max_depth)
            leaf = shape.apply(X)
            means = residuals.means(leaf, once, shape.node_count)
            self.trees_.append(replace(shape, value=means.rounded() * float(rate)))
            residuals = residuals.minus(means.take(leaf), times=rate)

    def _rate(self) -> Fraction:
        if inputs.finite("learning_rate", self.learning_rate, positive=True) > 2:
            raise InputError(f"learning_rate is {self.learning_rate}; above 2 boosting diverges. Lower it.")
        return Fraction(str(self.learning_rate))  # 0.1 means 1/10.

    def _chooser(self, X: Floats, unbinned: GreatestGain) -> GreatestGain:
        """With bins, CART ranks rows by their bin numbers, and cuts at the first edge that parts them."""
        if self.max_bins is None:
            return unbinned
        edges = [bin_edges(column, whole("max_bins", self.max_bins, least=1)) for column in X.T]
        numbers = [
            np.searchsorted(list(map(float_at_most, own)), column)
            for own, column in zip(edges, X.T, strict=True)
        ]
        return replace(
            unbinned,
            X=np.column_stack(numbers).astype(np.float64),
            place=lambda feature, below, _: edges[feature][int(below)],
        )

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
