"""treelemma's own reference models."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treelemma.impl.models.boosting import Boosted
from treelemma.impl.models.cart import Cart
from treelemma.impl.models.forest import ForestClassifier, ForestRegressor
from treelemma.impl.models.random_partition import RandomPartitionRegressor
from treelemma.impl.models.remedies import LinearLeafRegressor, SoftTreeRegressor, TrendRegressor
from treelemma.proofs_check.conformance.adapter import NOT_BAGGED, Adapter, Library


def trees_of(model: Any) -> list[Any]:
    return list(model.trees_) if hasattr(model, "trees_") else [model.tree_]


def leaf_counts(model: Any, X: Any) -> list[int]:
    return [tree.leaf_count for tree in trees_of(model)]


def thresholds(model: Any, X: Any) -> list[tuple[int, float]]:
    pairs = [zip(tree.feature, tree.threshold.tolist(), strict=True) for tree in trees_of(model)]
    return [(feature, threshold) for tree in pairs for feature, threshold in tree if feature >= 0]


def bootstrap_counts(model: Any, X: Any) -> Any:
    return model.bootstrap_counts_


def tree_outputs(model: Any, X: Any) -> Any:
    if not hasattr(model, "classes_"):
        return np.array([tree.predict(X) for tree in model.trees_])
    cast = np.array([ballots[leaf] for ballots, leaf in zip(model.ballots_, model.apply(X).T, strict=True)])
    return cast / cast.sum(axis=2, keepdims=True)


def oob_outputs(model: Any, X: Any) -> Any:
    return np.ma.filled(model.oob_prediction_.astype(float), np.nan)


_NOT_CONSTANT = {
    TrendRegressor: "it adds a line to its trees",
    LinearLeafRegressor: "its leaves are lines",
    SoftTreeRegressor: "its thresholds are soft",
}


def _adapt(model: Any) -> Adapter | None:
    readers: dict[str, Callable[..., Any]] = {"leaf_counts": leaf_counts, "thresholds": thresholds}
    if isinstance(model, ForestClassifier | ForestRegressor):
        return Adapter(
            readers | {read.__name__: read for read in (bootstrap_counts, tree_outputs, oob_outputs)}
        )
    if not isinstance(model, Cart | Boosted | RandomPartitionRegressor):
        return None
    exempt = dict(NOT_BAGGED)
    for kind, reason in _NOT_CONSTANT.items():
        if isinstance(model, kind):
            exempt["saturation"] = f"The claim is about hard splits and constant leaves, and {reason}."
    return Adapter(readers, exempt=exempt)


REFERENCE = Library(_adapt)
