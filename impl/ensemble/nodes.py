"""The nodes of all the trees, in flat arrays."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import NONE, Flags, Floats, Integers

Indices: TypeAlias = NDArray[np.int32]
BY_TREE = {"starts", "sizes"}


@dataclass(frozen=True, eq=False)
class CategorySets:
    """Split `nodes[k]` sends the codes `codes[starts[k]:starts[k + 1]]` left. `nodes` is increasing."""

    nodes: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    starts: Integers = field(default_factory=lambda: np.zeros(1, np.int64))
    codes: Integers = field(default_factory=lambda: np.zeros(0, np.int64))

    def contain(self, splits: NDArray[np.integer], x: Floats) -> Flags:
        """Whether each x is in its split's set."""
        is_code = (x >= 0) & (x < 2**31)
        keys = np.where(is_code, x, 0).astype(np.int64) + splits.astype(np.int64) * 2**31
        found: Flags = is_code & (self._keys[self._keys.searchsorted(keys)] == keys)
        return found

    @cached_property
    def _keys(self) -> Integers:
        """Each pair of a split and a code as one number, sorted. The last is past them all."""
        keys = np.repeat(self.nodes, np.diff(self.starts)) * 2**31 + self.codes
        return np.append(np.sort(keys), np.iinfo(np.int64).max)


@dataclass(frozen=True, eq=False, kw_only=True)
class Nodes:
    """Tree t is the nodes from its root `starts[t]` up to `starts[t + 1]`. Numbers run on through the trees.

    Every node is reachable, and comes after its parent. `Ensemble.goes_left` states the one rule
    by which they route, into which each library's own casts are folded.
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

    def levels(self) -> list[Integers]:
        """The splits at each depth, from the roots down."""
        found, level = [], self.roots
        while len(level := level[~self.is_leaf[level]]):
            found.append(level)
            level = np.column_stack([self.left[level], self.right[level]]).ravel().astype(np.int64)
        return found

    def summed_up(self, at_leaves: NDArray[Any]) -> Floats:
        """For each node, the sum over the leaves below it."""
        sums = at_leaves.astype(np.float64)
        for level in reversed(self.levels()):
            sums[level] = sums[self.left[level]] + sums[self.right[level]]
        return sums

    def first_trees(self, count: int) -> "Nodes":
        end, sets = self.starts[count], self.sets
        cut = {name: column[:end] for name, column in node_columns(self).items()}
        kept = sets.nodes.searchsorted(end)
        sets = CategorySets(sets.nodes[:kept], sets.starts[: kept + 1], sets.codes[: sets.starts[kept]])
        return replace(self, starts=self.starts[: count + 1], sets=sets, **cut)


def node_columns(record: Any) -> dict[str, Any]:
    """Of `Nodes` or their `Draft`: the arrays that have an entry for each node."""
    held = {entry.name: getattr(record, entry.name) for entry in fields(record)}
    return {name: own for name, own in held.items() if isinstance(own, np.ndarray) and name not in BY_TREE}
