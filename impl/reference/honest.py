"""A tree whose leaves are estimated on rows that had no part in choosing its cuts."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from treelemma.impl.arrays import Floats
from treelemma.impl.errors import InputError
from treelemma.impl.reference import inputs
from treelemma.impl.reference.cart import Cart, grower_for, with_means
from treelemma.impl.reference.exact import Rationals, group_sums
from treelemma.impl.reference.growth import Targets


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

    def predict(self, X: ArrayLike) -> Floats:
        leaf = self.apply(X)
        return self.tree_.value[leaf]
