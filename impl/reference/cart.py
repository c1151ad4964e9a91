"""CART trees for classification and regression, and the honest tree."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.errors import InputError
from treelemma.impl.reference import inputs
from treelemma.impl.reference.exact import Rationals, group_sums
from treelemma.impl.reference.growth import Grower, Targets
from treelemma.impl.reference.tree import Tree


def grower_for(model: object, X: Floats) -> Grower:
    return Grower(X, *inputs.size_limits(model))


def with_means(
    shape: Tree, X: Floats, targets: Rationals, counts: Integers, *, default: float = np.nan
) -> Tree:
    """The tree whose leaves hold the nearest floats to their rows' means, or the default if they have no row."""
    means = targets.rounded_means(shape.apply(X), counts, shape.node_count, default=default)
    return replace(shape, value=means)


def with_classes(shape: Tree, X: Floats, codes: Integers, counts: Integers) -> tuple[Tree, Integers]:
    """The tree of majority classes, and how many rows of each class every leaf holds."""
    classes = int(codes.max()) + 1
    cell = shape.apply(X) * classes + codes
    held = group_sums(counts, cell, shape.node_count * classes).reshape(-1, classes)
    return replace(shape, value=held.argmax(axis=1)), held


def regression_trees(model: object, X: Floats, y: Floats, bags: Iterable[Integers]) -> list[Tree]:
    """A tree for each count vector."""
    grower, exact = grower_for(model, X), Rationals.of(y)
    targets = Targets.of_numbers(y, lambda: exact)
    return [with_means(grower.grow(targets, bag), X, exact, bag) for bag in bags]


def class_trees(
    model: object, X: Floats, codes: Integers, bags: Iterable[Integers]
) -> Iterator[tuple[Tree, Integers]]:
    grower, targets = grower_for(model, X), Targets.of_classes(codes)
    return (with_classes(grower.grow(targets, bag), X, codes, bag) for bag in bags)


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

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        leaf = self.apply(X)
        return self.tree_.value[leaf]


def _counts(counts: ArrayLike | None, rows: int) -> Integers:
    return inputs.count_vectors(np.ones(rows) if counts is None else counts, rows, dimensions=1)


class TreeRegressor(RegressorMixin, Cart):
    """A CART tree on squared error. Each leaf of `tree_` holds the mean of its rows."""

    def fit(self, X: ArrayLike, y: ArrayLike, *, counts: ArrayLike | None = None) -> Self:
        """Fit as though row i were listed counts[i] times."""
        table, targets = inputs.regression_sample(self, X, y)
        [self.tree_] = regression_trees(self, table, targets, [_counts(counts, len(table))])
        return self


class TreeClassifier(ClassifierMixin, Cart):
    """A CART tree on Gini impurity. Each leaf of `tree_` holds its majority class's place in `classes_`."""

    def fit(self, X: ArrayLike, y: ArrayLike, *, counts: ArrayLike | None = None) -> Self:
        """Fit as though row i were listed counts[i] times."""
        table, codes, self.classes_ = inputs.class_sample(self, X, y)
        [(self.tree_, self.class_counts_)] = class_trees(self, table, codes, [_counts(counts, len(table))])
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        codes = super().predict(X)
        return self.classes_.take(codes)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The frequency of each class in the leaf."""
        leaf = self.apply(X)
        held = self.class_counts_[leaf]
        frequencies: Floats = held / held.sum(axis=1, keepdims=True)
        return frequencies


class HonestTreeRegressor(RegressorMixin, Cart):
    """CART on some rows, with each leaf's mean taken from the others. A leaf with none of them gives `default`.

    `min_samples_leaf` binds the rows that choose the cuts; `leaf_sizes_` counts the others, by node.
    """

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_leaf: int = 5,
        default: float = 0.0,
        random_state: int | None = None,
    ) -> None:
        super().__init__(max_depth=max_depth, min_samples_leaf=min_samples_leaf)
        self.default = default
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, *, estimation: ArrayLike | None = None) -> Self:
        """`estimation` is true for the rows that estimate the leaves; a random half unless given."""
        table, targets = inputs.regression_sample(self, X, y)
        default = inputs.finite("default", self.default)
        if estimation is None:
            estimation = inputs.generator(self.random_state).permutation(len(table)) % 2 == 0
        self.estimation_ = np.array(estimation)
        if self.estimation_.dtype != bool or self.estimation_.shape != targets.shape:
            raise InputError(
                f"estimation is not a mask. Give True or False for each of the {len(table)} rows."
            )
        exact, second = Rationals.of(targets), self.estimation_.astype(np.int64)
        shape = grower_for(self, table).grow(Targets.of_numbers(targets, lambda: exact), 1 - second)
        self.tree_ = with_means(shape, table, exact, second, default=default)
        self.leaf_sizes_ = group_sums(second, shape.apply(table), shape.node_count)
        return self
