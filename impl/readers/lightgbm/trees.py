"""LightGBM's trees: x <= t goes left, and so does a category in the listed set."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.ensemble.assembly import Draft, bitset_codes, category_sets, joined, offsets
from treelemma.impl.ensemble.errors import Unrepresentable, require, require_known
from treelemma.impl.ensemble.limits import limited
from treelemma.impl.ensemble.nodes import CategorySets
from treelemma.impl.readers.formats.numbers import Code, decoded

ZERO = float(np.float32(1e-35))  # LightGBM reads anything of this size or less as 0.
# The bits of `decision_type`. The upper two say what is missing: nothing, zero (and NaN), or NaN.
CATEGORICAL, DEFAULT_LEFT, MISSING = 1, 2, 12
NOTHING_MISSING, ZERO_MISSING = 0, 4
TREE_FIELDS = (
    "", "Tree", "num_leaves", "num_cat", "split_feature", "split_gain", "threshold", "decision_type", "left_child",
    "right_child", "leaf_value", "leaf_weight", "leaf_count", "internal_value", "internal_weight", "internal_count",
    "cat_boundaries", "cat_threshold", "shrinkage", "is_linear", "leaf_const", "num_features", "leaf_features",
    "leaf_coeff",
)  # fmt: skip


def _numbers(text: bytes, code: Code) -> NDArray[Any]:
    listed = b"[%s]" % text.replace(b" ", b",")
    return decoded(re.sub(rb"-?(inf|nan)", rb'"\g<0>"', listed) if b"n" in text else listed, code)


def with_zero_band(thresholds: Floats) -> Floats:
    """For x <= t, after tiny values of x have become 0."""
    tiny = (-ZERO <= thresholds) & (thresholds < ZERO)
    return np.where(tiny, np.where(thresholds < 0, np.nextafter(-ZERO, -1), ZERO), thresholds)


def draft_of(trees: list[dict[bytes, bytes]]) -> tuple[Draft, set[int]]:
    """Each tree's splits, then its leaves; and the features in which zero is missing."""
    require_known({name.decode() for tree in trees for name in tree}, TREE_FIELDS, "node field")
    leaves = np.array([int(tree[b"num_leaves"]) for tree in trees], np.int64)
    require(len(leaves) and leaves.min() > 0, "it has no trees, or a tree has no leaves")
    limited(sum(2 * count - 1 for count in leaves.tolist()), "nodes")

    def column(name: str, code: Code, sizes: Integers, *, blank: bool = False) -> NDArray[Any]:
        parts = [_numbers(tree[name.encode()], code) for tree in trees]
        if blank:  # A tree of one leaf may not say.
            parts = [
                part if len(part) or size != 1 else np.full(1, np.nan)
                for part, size in zip(parts, sizes, strict=True)
            ]
        require(list(map(len, parts)) == sizes.tolist(), f"{name} has the wrong length")
        return joined(parts, "d" if blank else code)

    splits, values = leaves - 1, column("leaf_value", "d", leaves)
    sizes = splits + leaves
    is_split = np.repeat(np.tile([True, False], len(trees)), np.column_stack([splits, leaves]).ravel())
    split_nodes, leaf_nodes = np.flatnonzero(is_split), np.flatnonzero(~is_split)
    splits_in_tree = np.repeat(splits.astype(np.int32), splits)

    def by_node(at_splits: Any, at_leaves: Any, dtype: Any = np.float64) -> NDArray[Any]:
        entries = np.empty(len(is_split), dtype)
        entries[split_nodes], entries[leaf_nodes] = at_splits, at_leaves
        return entries

    def children(name: str) -> NDArray[Any]:
        given = column(name, "i", splits)  # Leaf k is written ~k.
        require(
            ((given < splits_in_tree) & (~given <= splits_in_tree)).all(),
            "a split's child does not exist",
        )
        return by_node(np.where(given < 0, splits_in_tree + ~given, given), NONE, np.int32)

    def stored(name: str, code: Code) -> Floats | None:
        is_saved = any(name.encode() in tree for tree in trees)  # Format v2 has no weights.
        return by_node(np.nan, column(name, code, leaves, blank=True)) if is_saved else None

    feature, threshold = column("split_feature", "i", splits), column("threshold", "d", splits)
    kind = column("decision_type", "i", splits)
    require_known(kind[(kind < 0) | (kind >= MISSING)].tolist(), (), "split kind")
    categorical = kind & CATEGORICAL != 0
    # Where nothing is missing, NaN is read as 0. At a category split it always goes right.
    missing_left = np.where(kind & MISSING == NOTHING_MISSING, 0 <= threshold, kind & DEFAULT_LEFT != 0)
    draft = Draft(
        sizes=sizes,
        left=children("left_child"),
        right=children("right_child"),
        feature=by_node(feature, NONE, np.int32),
        threshold=by_node(threshold, np.nan),
        missing_left=by_node(missing_left & ~categorical, False, np.bool_),
        value=by_node(0, values),
        label=by_node(NONE, np.arange(len(values)) - np.repeat(offsets(leaves)[:-1], leaves), np.int32),
        count=stored("leaf_count", "i"),
        weight=stored("leaf_weight", "d"),
        gain=by_node(column("split_gain", "d", splits), 0),
        sets=_sets(trees, split_nodes[categorical], threshold[categorical], offsets(sizes)),
    )
    return draft, _zero_is_missing(feature[~categorical], kind[~categorical] & MISSING == ZERO_MISSING)


def _zero_is_missing(feature: NDArray[Any], says_so: NDArray[np.bool_]) -> set[int]:
    features = np.unique(feature[says_so])
    if len(features) and np.isin(feature[~says_so], features).any():
        raise Unrepresentable(
            "a feature whose zeros are missing in some trees only",
            "Keep zero_as_missing the same throughout.",
        )
    return set(features.tolist())


def _sets(
    trees: list[dict[bytes, bytes]], nodes: Integers, numbers: Floats, starts: Integers
) -> CategorySets:
    """A category split's threshold is the number of its set within its tree."""
    members = []
    for tree, (first, last) in zip(trees, pairwise(np.searchsorted(nodes, starts)), strict=True):
        require(int(tree[b"num_cat"]) == last - first, "a tree miscounts its sets of categories")
        if first == last:
            continue
        ends, words = _numbers(tree[b"cat_boundaries"], "q"), _numbers(tree[b"cat_threshold"], "q")
        in_turn = ends[0] == 0 and ends[-1] == len(words) and (np.diff(ends) >= 0).all()
        each_once = np.array_equal(np.sort(numbers[first:last]), np.arange(len(ends) - 1))
        require(in_turn and each_once and not (words >> 32).any(), "a set of categories is malformed")
        members += [bitset_codes(words[ends[k] : ends[k + 1]]) for k in numbers[first:last].astype(np.int64)]
    return category_sets(nodes, members)
