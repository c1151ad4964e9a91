"""XGBoost's trees: float32(x) < t goes left, and a category in the listed set goes right."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.assembly import Draft, category_sets, joined, offsets
from treelemma.impl.ensemble.errors import Unrepresentable, require, require_known
from treelemma.impl.ensemble.limits import limited
from treelemma.impl.ensemble.nodes import CategorySets
from treelemma.impl.readers.formats.numbers import Code, packed

TREE_FIELDS = (
    "id", "tree_param", "left_children", "right_children", "parents", "split_indices", "split_conditions", "split_type",
    "default_left", "base_weights", "leaf_weights", "loss_changes", "sum_hessian", "leaf_child_counts", "categories",
    "categories_nodes", "categories_segments", "categories_sizes",
)  # fmt: skip
NUMERIC, CATEGORICAL = 0, 1


def draft_of(trees: list[dict[str, Any]]) -> Draft:
    require_known({name for tree in trees for name in tree}, TREE_FIELDS, "node field")
    sizes = [int(tree["tree_param"]["num_nodes"]) for tree in trees]
    limited(sum(sizes), "nodes")

    def column(name: str, code: Code, dtype: DTypeLike) -> NDArray[Any]:
        require([len(tree[name]) for tree in trees] == sizes, f"{name} does not have an entry for each node")
        return joined((packed(tree[name], code) for tree in trees), dtype)

    left, right = column("left_children", "i", np.int32), column("right_children", "i", np.int32)
    require(left.min() >= -1, "a split's child does not exist")
    conditions, starts = column("split_conditions", "d", np.float64), offsets(sizes)
    (width,) = {max(int(tree["tree_param"]["size_leaf_vector"]), 1) for tree in trees}
    value = conditions[:, None].copy() if width == 1 else _leaf_vectors(trees, left, right, starts, width)
    draft = Draft(
        sizes=np.array(sizes),
        left=left,
        right=right,
        feature=column("split_indices", "i", np.int32),
        threshold=conditions,
        missing_left=column("default_left", "i", np.bool_),
        value=value,
        weight=column("sum_hessian", "d", np.float64),
        gain=column("loss_changes", "d", np.float64),
        sets=_sets(trees, starts),
        unreachable=sum(int(tree["tree_param"].get("num_deleted", 0)) for tree in trees),
    )
    if "split_type" in trees[0]:
        kinds = np.where(left < 0, NUMERIC, column("split_type", "i", np.int32))
        require_known(kinds[kinds != NUMERIC].tolist(), [CATEGORICAL], "split kind")
        require(
            np.array_equal(np.flatnonzero(kinds), np.sort(draft.sets.nodes)), "a category split has no set"
        )
    # Our sets go left, so these splits' children change places.
    turned = draft.sets.nodes
    left[turned], right[turned], draft.missing_left[turned] = (
        right[turned],
        left[turned],
        ~draft.missing_left[turned],
    )
    return draft


def _leaf_vectors(
    trees: list[Any], left: NDArray[Any], right: NDArray[Any], starts: Integers, width: int
) -> Floats:
    """A leaf's right child is the number of its vector."""
    if "leaf_weights" not in trees[0]:
        raise Unrepresentable("vector leaves in an early format", "Fit it with XGBoost 3.2 or later.")
    limited(len(left) * width, "leaf values")
    vectors = [packed(tree["leaf_weights"], "d").reshape(-1, width) for tree in trees]
    value = np.zeros((len(left), width))
    for own, start, end in zip(vectors, starts[:-1], starts[1:], strict=True):
        leaves = start + np.flatnonzero(left[start:end] < 0)
        require((right[leaves] >= 0).all(), "a leaf has no vector")
        value[leaves] = own[right[leaves]]
    return value


def _sets(trees: list[Any], starts: Integers) -> CategorySets:
    nodes, members = [], []
    for tree, start in zip(trees, starts[:-1], strict=True):
        codes = packed(tree.get("categories", []), "q")
        runs = [
            packed(tree.get(f"categories_{part}", []), "q").tolist()
            for part in ("nodes", "segments", "sizes")
        ]
        require(sum(runs[2]) == len(codes), "a set of categories is cut short")
        for node, first, size in zip(*runs, strict=True):
            require(
                node >= 0 and 0 <= first <= first + size <= len(codes), "a set of categories is malformed"
            )
            if tree["left_children"][node] >= 0:  # Pruning may have made it a leaf.
                nodes.append(start + node)
                members.append(codes[first : first + size])
    return category_sets(nodes, members)
