"""scikit-learn's CART trees, in which float32(x) <= t goes left, and what their estimators share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.assembly import Draft, assemble, bitset_codes, category_sets, joined, offsets
from treelemma.impl.ensemble.errors import Damaged, require, require_known
from treelemma.impl.ensemble.features import Categories, Feature, default_names
from treelemma.impl.ensemble.limits import limited
from treelemma.impl.ensemble.nodes import CategorySets, Nodes
from treelemma.impl.ensemble.settings import Settings, directions
from treelemma.impl.ensemble.thresholds import LARGEST_FLOAT32, float32_at_most

NODE_FIELDS = (
    "left_child", "right_child", "feature", "threshold", "impurity", "n_node_samples", "weighted_n_node_samples",
    "missing_go_to_left", "left_cat_bitset", "split_kind",
)  # fmt: skip
LEAF, NUMERIC, LISTED, HASHED = -1, 0, 1, 2  # The kinds of split, from scikit-learn 1.10.


def stored(estimator: Any) -> tuple[Any, Floats]:
    """A tree's node records and its values as [node, output]: views of its own memory."""
    tree = estimator.tree_
    require(0 < tree.node_count <= tree.capacity, "a tree has fewer nodes than it says")
    state = tree.__getstate__()
    require_known(state["nodes"].dtype.names, NODE_FIELDS, "node field")
    return state["nodes"], state["values"].reshape(tree.node_count, -1)


def nodes_of(
    records: Sequence[Any], value: Floats, features: Sequence[Feature], columns: Sequence[Any] | None = None
) -> Nodes:
    """`columns` gives, for each tree, the features that its own numbers stand for."""
    sizes = np.array([len(own) for own in records])
    starts, total = offsets(sizes), limited(int(sizes.sum()), "nodes")
    kinds = {"left_child": "i8", "right_child": "i8", "feature": "i8", "missing_go_to_left": "?"}
    kinds |= dict.fromkeys(("threshold", "n_node_samples", "weighted_n_node_samples"), "f8")
    fields, gain = {name: np.empty(total, kind) for name, kind in kinds.items()}, np.empty(total)
    # Tree by tree, so that the records are fetched from memory once, not once for each field.
    for own, start, end in zip(records, starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        for name, column in fields.items():
            column[start:end] = own[name]
        loss = own["impurity"] * own["weighted_n_node_samples"]
        gain[start:end] = loss - loss[own["left_child"]] - loss[own["right_child"]]
    if columns is not None:
        chosen = zip(columns, records, strict=True)
        fields["feature"] = joined(
            (np.append(kept, [-1, -1])[own["feature"]] for kept, own in chosen), np.int64
        )
    draft = Draft(
        sizes=sizes,
        left=fields["left_child"],
        right=fields["right_child"],
        feature=fields["feature"],
        threshold=fields["threshold"],
        missing_left=fields["missing_go_to_left"],
        value=value,
        count=fields["n_node_samples"],
        weight=fields["weighted_n_node_samples"],
        gain=gain,
        sets=_sets(records, starts, features),
    )
    return assemble(draft, float32_at_most)


def _sets(records: Sequence[Any], starts: Integers, features: Sequence[Feature]) -> CategorySets:
    nodes, members = [], []
    for own, start in zip(records, starts.tolist(), strict=False):
        if "split_kind" not in own.dtype.names:
            break
        kinds = np.where(own["left_child"] < 0, LEAF, own["split_kind"])
        require_known(np.unique(kinds).tolist(), (LEAF, NUMERIC, LISTED, HASHED), "split kind")
        require((kinds[own["left_child"] >= 0] != LEAF).all(), "a split is of no kind")
        for node in np.flatnonzero(kinds > NUMERIC).tolist():
            if (categories := features[own["feature"][node]].categories) is None:
                raise Damaged("a feature is split both as a number and as a category")
            words = own["left_cat_bitset"][node]
            nodes.append(start + node)
            members.append(
                bitset_codes(words)
                if kinds[node] == LISTED
                else _hashed_left(words[0], len(categories.labels))
            )
    return category_sets(nodes, members)


def _hashed_left(seed: np.uint32, count: int) -> Integers:
    """An extra tree sends a code left if the lowbias32 hash of it, mixed with the node's seed, is odd."""
    mixed = np.arange(count, dtype=np.uint32) ^ seed
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
        mixed = (mixed ^ (mixed >> shift)) * np.uint32(factor)
    return np.flatnonzero(mixed & 1)


def with_categories(features: Sequence[Feature], is_categorical: Any, encoder: Any) -> tuple[Feature, ...]:
    """The estimator's own encoder numbers each category's labels, and takes any other label for a gap."""
    found = list(features)
    for place, own in zip(np.flatnonzero(is_categorical), encoder.categories_, strict=True):
        labels = tuple(label for label in own.tolist() if label == label)
        found[place] = replace(found[place], categories=Categories(labels=labels, unseen="missing"))
    return tuple(found)


def names_of(model: Any) -> list[str]:
    count = limited(model.n_features_in_, "features")
    names = list(map(str, model.feature_names_in_)) if is_named(model) else default_names(count)
    require(len(names) == count, "a feature has no name")
    return names


def is_named(model: Any) -> bool:
    return hasattr(model, "feature_names_in_")


def features_of(model: Any, judge: Any) -> tuple[Feature, ...]:
    """`judge` is the estimator whose tags say whether NaN is taken."""
    takes = get_tags(judge).input_tags.allow_nan
    features = tuple(
        Feature(name=name, accepts_missing=takes, largest=LARGEST_FLOAT32) for name in names_of(model)
    )
    encoder = getattr(model, "_categorical_encoder", None)
    return features if encoder is None else with_categories(features, model.is_categorical_, encoder)


def settings_of(model: Any, tree: Any, nodes: Nodes, *, rows: int | None, subsampled: bool) -> Settings:
    """`tree` is one of the model's trees, and `rows` the length of the table that it was given, if known."""
    least = tree.min_samples_leaf
    if not isinstance(least, Integral):
        least = math.ceil(least * rows) if rows else None
    assert nodes.weight is not None
    return Settings(
        objective=str(getattr(model, "loss", tree.criterion)),
        max_depth=None if tree.max_depth is None else int(tree.max_depth),
        max_leaves=None if tree.max_leaf_nodes is None else int(tree.max_leaf_nodes),
        min_leaf=None if least is None else int(least),
        min_leaf_counts="distinct rows",
        min_leaf_weight=float(tree.min_weight_fraction_leaf * nodes.weight[nodes.roots].min()) or None,
        monotone=directions(getattr(model, "monotonic_cst", None)),
        subsampled=subsampled,
        parameters=model.get_params(deep=False),
    )
