"""A binary tree in flat arrays."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

NONE = -1  # The feature and the children of a leaf.


@dataclass(frozen=True, eq=False)
class Tree:
    """Entry k of each array describes node k, and node 0 is the root. x[feature] <= threshold goes left."""

    feature: Integers
    threshold: Floats
    left: Integers
    right: Integers
    value: NDArray[Any]  # Read at leaves only.

    def apply(self, X: ArrayLike) -> Integers:
        """The node number of the leaf that each row reaches."""
        table = np.asarray(X, dtype=np.float64)
        reached = np.zeros(len(table), dtype=np.int64)
        moving = np.arange(len(table))
        while len(moving := moving[self.left[reached[moving]] != NONE]):
            at = reached[moving]
            goes_left = table[moving, self.feature[at]] <= self.threshold[at]
            reached[moving] = np.where(goes_left, self.left[at], self.right[at])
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
