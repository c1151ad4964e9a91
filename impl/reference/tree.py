"""A binary tree in flat arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.errors import InputError
from treelemma.impl.reference import kernel
from treelemma.impl.reference.dispatch import dispatch


@dataclass(frozen=True, eq=False)
class Tree:
    """Entry k of each array describes node k, and node 0 is the root. x[feature] <= threshold goes left."""

    feature: Integers
    threshold: Floats
    left: Integers
    right: Integers
    value: NDArray[Any]  # Read at leaves only.

    @staticmethod
    def level_by_level(feature: Integers, threshold: Floats) -> "Tree":
        """The tree whose nodes are listed in that order, with the feature NONE at leaves, and no values yet."""
        is_split = feature != NONE
        right = 2 * is_split.cumsum()
        left, right = np.where(is_split, (right - 1, right), NONE)
        values = np.full(len(feature), np.nan)
        return Tree(feature, np.where(is_split, threshold, np.nan), left, right, values)

    def apply(self, X: ArrayLike) -> Integers:
        """The node number of the leaf that each row reaches."""
        table = np.ascontiguousarray(X, dtype=np.float64)
        reached, moving = np.zeros(len(table), np.int64), np.empty(kernel.ROWS_AT_ONCE, np.uint64)
        route = dispatch(kernel.route, len(table))
        if table.ndim != 2 or not route(
            self.feature, self.threshold, self.left, self.right, table, reached, moving
        ):
            raise InputError(
                f"The tree does not fit X, of shape {table.shape}. Give rows that hold each feature that it "
                "splits on, and a tree whose children are among its nodes."
            )
        return reached

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The value in the leaf that each row reaches."""
        return self.value[self.apply(X)]

    @property
    def node_count(self) -> int:
        return len(self.left)

    @property
    def leaf_count(self) -> int:
        return int(np.count_nonzero(self.left == NONE))

    @property
    def depth(self) -> int:
        """The most splits on any path from the root to a leaf."""
        level, depth = np.zeros(1, dtype=np.int64), 0
        while len(splits := level[self.left[level] != NONE]):
            level, depth = np.concatenate([self.left[splits], self.right[splits]]), depth + 1
        return depth
