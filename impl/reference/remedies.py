"""Remedies for flat tails: a trend, linear leaves, log and differenced targets, soft thresholds."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from treelemma.impl.arrays import NONE, Floats
from treelemma.impl.errors import InputError
from treelemma.impl.options import whole
from treelemma.impl.reference import inputs
from treelemma.impl.reference.boosting import Boosted, BoostingRegressor
from treelemma.impl.reference.cart import Cart, regression_trees
from treelemma.impl.reference.exact import Rationals


def fit_line(column: Floats, targets: Floats) -> tuple[Fraction, Fraction]:
    """The exact least-squares intercept and slope. Where the column is constant, the slope is 0."""
    x, y, size = Rationals.of(column), Rationals.of(targets), len(column)
    sum_x, sum_y = x.numerators.sum(), y.numerators.sum()
    spread = size * x.numerators.dot(x.numerators) - sum_x**2
    joint = size * x.numerators.dot(y.numerators) - sum_x * sum_y
    slope = Fraction(joint * x.denominator, (spread or 1) * y.denominator)
    return (Fraction(sum_y, y.denominator) - slope * Fraction(sum_x, x.denominator)) / size, slope


def _rounded(line: Sequence[Fraction]) -> list[float]:
    try:
        return [float(part) for part in line]
    except OverflowError:
        raise InputError("A fitted slope is too steep for floating point. Rescale the feature.") from None


def _line_feature(model: Any) -> int:
    return whole("feature", model.feature, least=0, most=model.n_features_in_ - 1)


class TrendRegressor(RegressorMixin, Boosted):
    """A least-squares line in one feature (`intercept_`, `slope_`), plus boosted trees on its residuals."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        feature: int = 0,
        learning_rate: float = 0.1,
        max_depth: int | None = 3,
        min_samples_leaf: int = 1,
        max_bins: int | None = None,
    ) -> None:
        limits: dict[str, Any] = {"max_depth": max_depth, "min_samples_leaf": min_samples_leaf}
        super().__init__(n_estimators, learning_rate=learning_rate, max_bins=max_bins, **limits)
        self.feature = feature

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, targets = inputs.regression_sample(self, X, y)
        column = table[:, _line_feature(self)]
        intercept, slope = fit_line(column, targets)
        self.intercept_, self.slope_ = _rounded([intercept, slope])
        shifted = Rationals.of(targets).minus(Rationals.of(np.ones(1)), times=intercept)
        self._boost(table, shifted.minus(Rationals.of(column), times=slope))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        table = inputs.queries(self, X)
        return self.intercept_ + self.slope_ * table[:, self.feature] + self._output(table)


class LogTargetRegressor(BoostingRegressor):
    """Boosted trees on the logarithm of a positive target, rounded to floats, and read through exp."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, targets = inputs.regression_sample(self, X, y)
        if targets.min() <= 0:
            raise InputError(f"y holds {targets.min()}, which has no logarithm. Give positive targets.")
        self._boost(table, Rationals.of(np.log(targets)))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return np.exp(super().predict(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class DifferencedForecaster(Boosted):
    """Boosted trees on each row's step from the row before. Rows are in order of time."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, targets = inputs.regression_sample(self, X, y)
        if len(table) < 2:
            raise InputError("1 sample has no difference. Give two rows or more.")
        self._boost(table[1:], Rationals.of(targets[1:]).minus(Rationals.of(targets[:-1]), times=Fraction(1)))
        self.last_target_ = float(targets[-1])
        return self

    def forecast(self, X: ArrayLike) -> Floats:
        """The targets of the rows that follow the training rows, in turn. Each depends on those before it."""
        steps = self._output(inputs.queries(self, X))
        return np.cumsum(np.append(self.last_target_, steps))[1:]


class LinearLeafRegressor(RegressorMixin, Cart):
    """CART's partition, with a line in one feature through each leaf: `lines_` has (intercept, slope) by node."""

    def __init__(self, *, feature: int = 0, max_depth: int | None = 3, min_samples_leaf: int = 2) -> None:
        super().__init__(max_depth=max_depth, min_samples_leaf=min_samples_leaf)
        self.feature = feature

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, targets = inputs.regression_sample(self, X, y)
        column = table[:, _line_feature(self)]
        [self.tree_] = regression_trees(self, table, targets, [np.ones(len(table), dtype=np.int64)])
        self.lines_, reached = np.full((self.tree_.node_count, 2), np.nan), self.tree_.apply(table)
        for leaf in np.unique(reached):
            self.lines_[leaf] = _rounded(fit_line(column[reached == leaf], targets[reached == leaf]))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        table = inputs.queries(self, X)
        intercepts, slopes = self.lines_[self.tree_.apply(table)].T
        predictions: Floats = intercepts + slopes * table[:, self.feature]
        return predictions


class SoftTreeRegressor(RegressorMixin, Cart):
    """A CART tree in which each split sends the share sigmoid((x − t)/width) of a row to the right."""

    def __init__(self, *, width: float = 1.0, max_depth: int | None = 3, min_samples_leaf: int = 1) -> None:
        super().__init__(max_depth=max_depth, min_samples_leaf=min_samples_leaf)
        self.width = width

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, targets = inputs.regression_sample(self, X, y)
        inputs.finite("width", self.width, positive=True)
        [self.tree_] = regression_trees(self, table, targets, [np.ones(len(table), dtype=np.int64)])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        table = inputs.queries(self, X)
        tree, predictions, waiting = self.tree_, np.zeros(len(table)), [(0, np.ones(len(table)))]
        while waiting:
            node, share = waiting.pop()
            if tree.left[node] == NONE:
                predictions += share * tree.value[node]
                continue
            # sigmoid(z) = (1 + tanh(z/2))/2, which cannot overflow.
            lean = np.tanh((table[:, tree.feature[node]] - tree.threshold[node]) / (2 * self.width))
            waiting += [(tree.left[node], share * (1 - lean) / 2), (tree.right[node], share * (1 + lean) / 2)]
        return predictions
