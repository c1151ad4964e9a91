"""CatBoost's JSON."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from treelemma.impl.arrays import NONE, Floats
from treelemma.impl.ensemble.assembly import joined
from treelemma.impl.ensemble.errors import require, require_known
from treelemma.impl.readers.catboost.saved import Column, Saved, Shapes, refuse_derived, symmetric
from treelemma.impl.readers.formats.numbers import packed

Parsed = tuple[Shapes, Floats, Floats]
SPLIT_FIELDS = ("split_type", "split_index", "float_feature_index", "border", "cat_feature_index", "value")


def parse_json(data: bytes) -> Saved:
    document = msgspec.json.decode(data)
    features = document["features_info"]
    text = any(features.get(f"{kind}_features") for kind in ("text", "embedding", "estimated"))
    refuse_derived(statistics=features.get("ctrs"), text=text)
    columns = _columns(features)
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
        shapes, values, weights = _symmetric(document["oblivious_trees"], test_of)
    else:
        shapes, values, weights = _general(document["trees"], test_of)
    scale, bias = document["scale_and_bias"]
    return Saved(
        columns=columns,
        shapes=shapes,
        values=values,
        weights=weights,
        scale=float(scale),
        bias=np.ravel(bias).tolist() or [0.0],
        information=document.get("model_info", {}),
        labels={entry["hash"]: str(entry["value"]) for entry in features.get("cat_features_hash", ())},
    )


def _columns(features: dict[str, Any]) -> list[Column]:
    numeric = [
        Column(
            one["flat_feature_index"],
            one["feature_index"],
            one.get("feature_id", ""),
            packed(one.get("borders") or [], "d").astype(np.float32).tolist(),
            missing_right=one["has_nans"] and one["nan_value_treatment"] == "AsTrue",
        )
        for one in features.get("float_features", ())
    ]
    return numeric + [
        Column(
            one["flat_feature_index"],
            one["feature_index"],
            one.get("feature_id", ""),
            one.get("values", []),
            is_categorical=True,
        )
        for one in features.get("categorical_features", ())
    ]


def _symmetric(trees: list[Any], test_of: Callable[[Any], int]) -> Parsed:
    splits = [tree["splits"] or [] for tree in trees]
    depths = np.array(list(map(len, splits)), np.int64)
    values = [
        packed(tree["leaf_values"], "d").reshape(1 << len(own), -1)
        for tree, own in zip(trees, splits, strict=True)
    ]
    shapes = symmetric(depths, packed([test_of(split) for own in splits for split in own], "q"))
    return (
        shapes,
        np.concatenate(values),
        joined((packed(tree.get("leaf_weights", []), "d") for tree in trees), "d"),
    )


def _general(trees: list[Any], test_of: Callable[[Any], int]) -> Parsed:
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
    return Shapes(np.array(sizes), *np.array(records).T), values, weights
