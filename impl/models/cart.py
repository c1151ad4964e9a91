"""CART trees, for classification and regression."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from treelemma.impl.models import inputs
from treelemma.impl.models.exact import Rationals, group_sizes
from treelemma.impl.models.gain import GreatestGain
from treelemma.impl.models.growth import grow
from treelemma.impl.models.tree import Floats, Integers, Tree


def cart_partition(model: object, X: Floats, columns: NDArray[Any], counts: Integers) -> Tree:
    """CART's partition of the rows with a positive count, within the model's limits of size."""
    max_depth, min_leaf = inputs.size_limits(model)
    return grow(X, np.flatnonzero(counts), GreatestGain(X, columns, counts, min_leaf), max_depth=max_depth)


def with_means(
    shape: Tree, X: Floats, targets: Rationals, counts: Integers, *, default: float = np.nan
) -> Tree:
    """The tree whose leaves hold the nearest floats to their rows' means, or the default if they have no row."""
    leaf = shape.apply(X)
    means = targets.means(leaf, counts, shape.node_count).rounded()
    return replace(shape, value=np.where(group_sizes(leaf, counts, shape.node_count) > 0, means, default))


def regression_tree(model: object, X: Floats, targets: Rationals, counts: Integers) -> Tree:
    return with_means(cart_partition(model, X, targets.numerators[None], counts), X, targets, counts)


def class_tree(model: object, X: Floats, codes: Integers, counts: Integers) -> tuple[Tree, Integers]:
    """The tree of majority classes, and how many rows of each class every leaf holds."""
    classes = np.arange(codes.max() + 1)
    shape = cart_partition(model, X, (codes == classes[:, None]).astype(np.int8), counts)
    held = np.zeros((shape.node_count, len(classes)), dtype=np.int64)
    np.add.at(held, (shape.apply(X), codes), counts)
    return replace(shape, value=held.argmax(axis=1)), held


class Cart(BaseEstimator):
    """What the models of one CART tree share."""

    tree_: Tree

    def __init__(self, *, max_depth: int | None = None, min_samples_leaf: int = 1) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf

    def apply(self, X: ArrayLike) -> Integers:
        """The node number of the leaf that each row reaches."""
        table = inputs.queries(self, X)
        return self.tree_.apply(table)


def _counts(counts: ArrayLike | None, rows: int) -> Integers:
    return inputs.count_vectors(np.ones(rows) if counts is None else counts, rows, dimensions=1)


class TreeRegressor(RegressorMixin, Cart):
    """A CART tree on squared error. Each leaf of `tree_` holds the mean of its rows."""

    def fit(self, X: ArrayLike, y: ArrayLike, *, counts: ArrayLike | None = None) -> Self:
        """Fit as though row i were listed counts[i] times."""
        table, targets = inputs.regression_sample(self, X, y)
        self.tree_ = regression_tree(self, table, Rationals.of(targets), _counts(counts, len(table)))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        leaf = self.apply(X)
        return self.tree_.value[leaf]


class TreeClassifier(ClassifierMixin, Cart):
    """A CART tree on Gini impurity. Each leaf of `tree_` holds its majority class's place in `classes_`."""

    def fit(self, X: ArrayLike, y: ArrayLike, *, counts: ArrayLike | None = None) -> Self:
        """Fit as though row i were listed counts[i] times."""
        table, codes, self.classes_ = inputs.class_sample(self, X, y)
        self.tree_, self.class_counts_ = class_tree(self, table, codes, _counts(counts, len(table)))
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        leaf = self.apply(X)
        return self.classes_.take(self.tree_.value[leaf])

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The frequency of each class in the leaf."""
        leaf = self.apply(X)
        held = self.class_counts_[leaf]
        frequencies: Floats = held / held.sum(axis=1, keepdims=True)
        return frequencies
