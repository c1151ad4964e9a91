"""XGBoost's JSON. The types name the fields that are read, so that the decoder skips the rest."""

import re
from typing import Any, TypedDict

import msgspec

from treelemma.impl.readers.formats.numbers import decoded

# Read as a float64 first, this one shortest decimal of a float32 lands on a tie, and rounds the wrong way.
TWICE_ROUNDED, MEANT = 7.038531e-26, 7.038530691851209e-26


class Model(TypedDict, total=False):
    trees: list[dict[str, msgspec.Raw]]
    tree_info: list[int]
    iteration_indptr: list[int]
    gbtree_model_param: dict[str, str]
    cats: dict[str, Any]
    weight_drop: list[float]


class Booster(TypedDict, total=False):
    name: str
    model: Model
    gbtree: "Booster"
    weight_drop: list[float]


class Learner(TypedDict, total=False):
    attributes: dict[str, str]
    feature_names: list[str]
    feature_types: list[str]
    gradient_booster: Booster
    learner_model_param: dict[str, str]
    objective: dict[str, Any]


class Document(TypedDict):
    learner: Learner
    version: list[int]


_SMALL = ("id", "tree_param", "categories", "categories_nodes", "categories_segments", "categories_sizes")
_INTEGERS = ("parents", "split_type", "left_children", "right_children", "split_indices", "default_left")
_FLOATS = ("split_conditions", "loss_changes", "sum_hessian", "leaf_weights")


def decode_json(data: bytes) -> dict[str, Any]:
    try:
        document: Any = msgspec.json.decode(data, type=Document)
    except msgspec.DecodeError:
        # XGBoost writes NaN and Infinity bare, which JSON forbids. Quoting them all would slow every file.
        quoted = re.sub(rb'("(?:[^"\\]|\\.)*+"?)|(NaN|-?Infinity)', lambda m: m[1] or b'"%s"' % m[2], data)
        document = msgspec.json.decode(quoted, type=Document)
    booster = document["learner"]["gradient_booster"]
    # Array by array, so that Python's numbers are few at any time, and stay in the cache.
    for tree in booster.get("gbtree", booster)["model"].get("trees", ()):
        for name in tree.keys() & _SMALL:
            tree[name] = msgspec.json.decode(tree[name])
        for name in tree.keys() & _INTEGERS:
            tree[name] = decoded(tree[name], "i")
        for name in tree.keys() & _FLOATS:
            numbers = decoded(tree[name], "d")
            tree[name] = single = numbers.astype("f")
            single[numbers == TWICE_ROUNDED], single[numbers == -TWICE_ROUNDED] = MEANT, -MEANT
    return dict(document)
