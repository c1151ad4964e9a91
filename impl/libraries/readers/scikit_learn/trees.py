"""scikit-learn's CART trees, in which float32(x) <= t goes left, and what their estimators share."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from treelemma.impl.libraries.assembly import Draft, assemble, joined, offsets
from treelemma.impl.libraries.errors import require
from treelemma.impl.libraries.features import Feature, default_names
from treelemma.impl.libraries.limits import limited
from treelemma.impl.libraries.nodes import Nodes
from treelemma.impl.libraries.settings import Settings, directions
from treelemma.impl.libraries.thresholds import LARGEST_FLOAT32, float32_at_most
from treelemma.impl.models.tree import Floats


def stored(estimator: Any) -> tuple[Any, Floats]:
    """A tree's node records and its values as [node, output]: views of its own memory."""
    tree = estimator.tree_
    require(0 < tree.node_count <= tree.capacity, "a tree has fewer nodes than it says")
    state = tree.__getstate__()
    return state["nodes"], state["values"].reshape(tree.node_count, -1)


def nodes_of(records: Sequence[Any], value: Floats, columns: Sequence[Any] | None = None) -> Nodes:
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
    )
    return assemble(draft, float32_at_most)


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
    return tuple(
        Feature(name=name, accepts_missing=takes, largest=LARGEST_FLOAT32) for name in names_of(model)
    )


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
