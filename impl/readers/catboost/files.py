"""CatBoost's two formats, cbm and JSON, parsed to what both hold."""

import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.ensemble.assembly import joined, offsets, positions
from treelemma.impl.ensemble.errors import Unrepresentable, limited, require, require_known
from treelemma.impl.readers.formats import FlatBuffer, FlatTable, packed

DEEPEST_SYMMETRIC = 30


class SavedFeature(NamedTuple):
    place: int
    rank: int  # Its place among the numeric columns of the training table, or among the categorical ones.
    name: str
    # The borders; or, for a categorical column, the hashes of the labels that it is split on.
    tests: Sequence[float]
    is_categorical: bool = False
    missing_right: bool = False


class SavedTrees(NamedTuple):
    """A row goes right if it passes the test: if float32(x) is above the border, or has the hash."""

    sizes: Integers
    left: Integers
    right: Integers
    test: Integers  # Its place among all the columns' tests. NONE at a leaf.
    leaf: Integers  # Its place among all the leaves. NONE at a split.


@dataclass(frozen=True, kw_only=True)
class SavedModel:
    columns: list[SavedFeature]  # Numeric, then categorical: the order in which tests are numbered.
    structure: SavedTrees
    values: Floats  # [leaf, output]
    weights: Floats  # Empty if they were not saved.
    scale: float
    bias: Sequence[float]
    information: Mapping[str, Any]
    labels: Mapping[int, str] = field(default_factory=dict)  # By hash.


def _refuse_derived(*, statistics: object, text: object) -> None:
    if statistics:
        raise Unrepresentable(
            "target statistics (CTRs) of its categories",
            "Fit it with one_hot_max_size at least the number of categories, or encode them yourself.",
        )
    if text:
        raise Unrepresentable(
            "text or embedding features", "Turn them into numeric columns, and fit it on those."
        )


def _symmetric_trees(depths: Integers, tests: Integers) -> SavedTrees:
    """Symmetric trees written out in full. A tree's i-th test gives bit i of the leaf's number."""
    require(
        len(depths) and 0 <= depths.min() <= depths.max() <= DEEPEST_SYMMETRIC, "a tree has no valid depth"
    )
    require(depths.sum() == len(tests), "a tree lacks a split")
    sizes = (2 << depths) - 1
    limited(int(sizes.sum()), "nodes")
    # Level by level, with the last test at the root, so that the leaves come out in their own order.
    level = positions(depths + 1)
    is_last = level == np.repeat(depths, depths + 1)
    root_test = np.repeat(np.cumsum(depths) - 1, depths + 1)
    by_level = np.append(tests, NONE)[np.where(is_last, NONE, root_test - level)]
    is_leaf = np.repeat(is_last, 1 << level)
    left = 2 * positions(sizes) + 1
    leaf = np.cumsum(is_leaf) - 1
    left[is_leaf], leaf[~is_leaf] = NONE, NONE
    return SavedTrees(sizes, left, left + 1, np.repeat(by_level, 1 << level), leaf)


# cbm is "CBM1", a length, and a FlatBuffer. It is read here, not by CatBoost, which follows a damaged file's
# indices unchecked. Fields are numbered as in its model.fbs and features.fbs.

OUTPUTS, SPLITS, SIZES, _, CATEGORICAL, NUMERIC, ONE_HOT, STATISTICS, VALUES, WEIGHTS = range(10)
STEPS, VALUE_OFFSETS, TEXT, ESTIMATED, SCALE, BIAS, BIASES = range(10, 17)
EMBEDDING = 18
AS_TRUE = 2


def parse_cbm(data: bytes) -> SavedModel:
    (length,) = struct.unpack_from("<I", data, 4)
    require(8 + length <= len(data), "it ends early")
    core = FlatTable(FlatBuffer(data[8 : 8 + length]))
    require(core.text(0) == "FlabuffersModel_v1", "its version is not known")
    model = core.table(1)
    text = any(len(model.vector(field, "<u4")) for field in (TEXT, ESTIMATED, EMBEDDING))
    _refuse_derived(statistics=len(model.vector(STATISTICS, "<u4")), text=text)
    outputs = model.scalar(OUTPUTS, "i", 0)
    require(outputs > 0, "it has no outputs")
    values = model.vector(VALUES, "<f8").reshape(-1, outputs)
    sizes, tests = model.vector(SIZES, "<i4").astype(np.int64), model.vector(SPLITS, "<i4").astype(np.int64)
    if len(steps := model.vector(STEPS, "<u4")):
        leaves = model.vector(VALUE_OFFSETS, "<u4").astype(np.int64) // outputs
        structure = _cbm_general(sizes, tests, steps.astype(np.int64), leaves)
    else:
        require(np.exp2(sizes).sum() == len(values), "a leaf has no value")
        structure = _symmetric_trees(sizes, tests)
    return SavedModel(
        columns=_cbm_columns(model),
        structure=structure,
        values=values,
        weights=model.vector(WEIGHTS, "<f8"),
        scale=model.scalar(SCALE, "d", 1.0),
        bias=model.vector(BIASES, "<f8").tolist() or [model.scalar(BIAS, "d", 0.0)],
        information={entry.text(0): entry.text(1) for entry in core.tables(2)},
    )


def _cbm_columns(model: FlatTable) -> list[SavedFeature]:
    hashes = {one.scalar(0, "i", NONE): one.vector(1, "<i4").tolist() for one in model.tables(ONE_HOT)}
    require(list(hashes) == sorted(hashes), "its categories are out of order")
    columns = []
    for one in model.tables(NUMERIC):
        rank, place = one.scalar(1, "i", NONE), one.scalar(2, "i", NONE)
        borders = one.vector(3, "<f4").tolist()
        missing_right = one.scalar(0, "?", False) and one.scalar(5, "b", 0) == AS_TRUE
        columns.append(SavedFeature(place, rank, one.text(4), borders, missing_right=missing_right))
    for one in model.tables(CATEGORICAL):
        rank, place = one.scalar(0, "i", NONE), one.scalar(1, "i", NONE)
        columns.append(SavedFeature(place, rank, one.text(2), hashes.get(rank, []), is_categorical=True))
    return columns


def _cbm_general(sizes: Integers, tests: Integers, steps: Integers, leaves: Integers) -> SavedTrees:
    """Each node has a step to each child. With two steps of 0 it is a leaf; with one, it holds that child's value."""
    require(len(sizes) and sizes.min() > 0, "it has no trees, or a tree has no nodes")
    require(sizes.sum() == len(tests) == len(steps) == len(leaves), "its arrays differ in length")
    strides = (steps & 0xFFFF, steps >> 16)
    is_leaf, holds_child = steps == 0, (strides[0] == 0) != (strides[1] == 0)
    # A leaf that its parent holds gets a node of its own, just after it.
    place, starts = offsets(1 + holds_child), offsets(sizes)
    root, end = np.repeat(place[starts[:-1]], sizes), np.repeat(starts[1:], sizes)
    left, right, test, leaf = np.full((4, place[-1]), NONE)
    own = place[:-1]
    for side, stride in zip((left, right), strides, strict=True):
        child = np.arange(len(steps)) + stride
        require((child < end).all(), "a split's child does not exist")
        side[own[~is_leaf]] = (np.where(stride == 0, own + 1, place[child]) - root)[~is_leaf]
    test[own[~is_leaf]] = tests[~is_leaf]
    leaf[own[is_leaf]], leaf[own[holds_child] + 1] = leaves[is_leaf], leaves[holds_child]
    return SavedTrees(np.diff(place[starts]), left, right, test, leaf)


# JSON.

Parsed = tuple[SavedTrees, Floats, Floats]
SPLIT_FIELDS = ("split_type", "split_index", "float_feature_index", "border", "cat_feature_index", "value")


def parse_json(data: bytes) -> SavedModel:
    document = msgspec.json.decode(data)
    features = document["features_info"]
    text = any(features.get(f"{kind}_features") for kind in ("text", "embedding", "estimated"))
    _refuse_derived(statistics=features.get("ctrs"), text=text)
    columns = _json_columns(features)
    tests = [(column.is_categorical, column.rank, test) for column in columns for test in column.tests]

    def test_of(split: dict[str, Any]) -> int:
        """A split gives its test both by number and in full."""
        place: int = split["split_index"]
        require_known([split["split_type"]], ("FloatFeature", "OneHotFeature"), "split kind")
        require_known(split, SPLIT_FIELDS, "node field")
        if split["split_type"] == "FloatFeature":
            stated = (False, split["float_feature_index"], float(np.float32(split["border"])))
        else:
            stated = (True, split["cat_feature_index"], split["value"])
        require(place >= 0 and tests[place] == stated, "a split differs from its feature's list")
        return place

    if "oblivious_trees" in document:
        structure, values, weights = _json_symmetric(document["oblivious_trees"], test_of)
    else:
        structure, values, weights = _json_general(document["trees"], test_of)
    scale, bias = document["scale_and_bias"]
    return SavedModel(
        columns=columns,
        structure=structure,
        values=values,
        weights=weights,
        scale=float(scale),
        bias=np.ravel(bias).tolist() or [0.0],
        information=document.get("model_info", {}),
        labels={entry["hash"]: str(entry["value"]) for entry in features.get("cat_features_hash", ())},
    )


def _json_columns(features: dict[str, Any]) -> list[SavedFeature]:
    def identity(one: dict[str, Any]) -> tuple[int, int, str]:
        return one["flat_feature_index"], one["feature_index"], one.get("feature_id", "")

    columns = []
    for one in features.get("float_features", ()):
        borders = packed(one.get("borders") or [], "d").astype(np.float32).tolist()
        missing_right = one["has_nans"] and one["nan_value_treatment"] == "AsTrue"
        columns.append(SavedFeature(*identity(one), borders, missing_right=missing_right))
    for one in features.get("categorical_features", ()):
        columns.append(SavedFeature(*identity(one), one.get("values", []), is_categorical=True))
    return columns


def _json_symmetric(trees: list[Any], test_of: Callable[[Any], int]) -> Parsed:
    splits = [tree["splits"] or [] for tree in trees]
    depths = np.array(list(map(len, splits)), np.int64)
    values = [
        packed(tree["leaf_values"], "d").reshape(1 << len(own), -1)
        for tree, own in zip(trees, splits, strict=True)
    ]
    structure = _symmetric_trees(depths, packed([test_of(split) for own in splits for split in own], "q"))
    weights = joined((packed(tree.get("leaf_weights", []), "d") for tree in trees), "d")
    return structure, np.concatenate(values), weights


def _json_general(trees: list[Any], test_of: Callable[[Any], int]) -> Parsed:
    """Leaves are numbered from the left, as CatBoost numbers them when it loads this file."""
    sizes, records, leaves = [], list[list[int]](), list[Any]()
    for tree in trees:
        root, waiting = len(records), [(tree, NONE)]
        while waiting:
            node, right_of = waiting.pop()
            if right_of != NONE:
                records[right_of][1] = len(records) - root
            if "split" in node:
                waiting += [(node["right"], len(records)), (node["left"], NONE)]
                records.append([len(records) - root + 1, NONE, test_of(node["split"]), NONE])
            else:
                records.append([NONE, NONE, NONE, len(leaves)])
                leaves.append(node)
        sizes.append(len(records) - root)
    require(leaves, "it has no trees")
    values = np.array([leaf["value"] for leaf in leaves], np.float64).reshape(len(leaves), -1)
    weights = packed([leaf["weight"] for leaf in leaves if "weight" in leaf], "d")
    return SavedTrees(np.array(sizes), *np.array(records).T), values, weights
