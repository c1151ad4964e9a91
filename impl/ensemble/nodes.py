"""The nodes of all the trees, in flat arrays."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import NONE, Flags, Floats, Integers

Indices: TypeAlias = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class CategorySets:
    """Split `nodes[k]` sends the codes `codes[starts[k]:starts[k + 1]]` left. `nodes` is increasing."""

    nodes: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    starts: Integers = field(default_factory=lambda: np.zeros(1, np.int64))
    codes: Integers = field(default_factory=lambda: np.zeros(0, np.int64))


@dataclass(frozen=True, eq=False, kw_only=True)
class Nodes:
    """Tree t is the nodes from its root `starts[t]` up to `starts[t + 1]`. Numbers run on through the trees.

    Every node is reachable, and comes after its parent. There is one rule, on the float64 x = row[feature]:
    a missing x goes left just when `missing_left`; any other, at a category split, just when it is in the
    split's set, and elsewhere just when x <= threshold. The library's own casts are folded in.
    """

    starts: Integers
    feature: Indices  # NONE at a leaf, as are the children.
    left: Indices
    right: Indices
    threshold: Floats  # May be infinite. NaN at leaves and category splits.
    stated_threshold: Floats  # The number that the library shows. Meaningless where `threshold` is NaN.
    missing_left: Flags
    value: Floats  # [node, k]: what a leaf adds to its tree's k-th output, rate included. 0 at splits.
    label: Indices  # The number by which the library's leaf lookup knows a leaf.
    sets: CategorySets = field(default_factory=CategorySets)
    # What the library stored in training, if it does. NaN at nodes for which it does not.
    count: Floats | None = None  # Rows; in scikit-learn's forests, distinct in-bag rows.
    weight: Floats | None = None  # Draws times sample weights; in XGBoost and LightGBM, the hessian sum.
    gain: Floats | None = None  # A split's fall in loss, or in weight times impurity. 0 at leaves.

    def __len__(self) -> int:
        return len(self.left)

    @property
    def roots(self) -> Integers:
        return self.starts[:-1]

    @cached_property
    def is_leaf(self) -> Flags:
        return np.equal(self.left, NONE)

    @cached_property
    def tree(self) -> Indices:
        """The tree that each node belongs to."""
        return np.repeat(np.arange(len(self.roots), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def parent(self) -> Indices:
        """NONE at the roots."""
        parent, splits = np.full(len(self), NONE, np.int32), np.flatnonzero(~self.is_leaf)
        parent[self.left[splits]] = parent[self.right[splits]] = splits
        return parent

    @cached_property
    def depth(self) -> Indices:
        """The number of splits above each node."""
        depth: Indices = (self.parent != NONE).astype(np.int32)
        above = self.parent.copy()
        # Each round doubles the length of the jumps, so a deep tree takes few rounds.
        while len(climbing := np.flatnonzero(above != NONE)):
            depth[climbing] += depth[above[climbing]]
            above[climbing] = above[above[climbing]]
        return depth

    @property
    def tree_depths(self) -> Indices:
        return np.maximum.reduceat(self.depth, self.roots)

    @property
    def leaf_counts(self) -> Integers:
        """The number of leaves in each tree."""
        counts: Integers = (np.diff(self.starts) + 1) // 2
        return counts
