"""treelemma's own reference models."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from treelemma.impl.readers.reference import read
from treelemma.proofs_check.conformance.adapter import Adapter
from treelemma.proofs_check.conformance.adapters import (
    ALONE,
    CATEGORICAL,
    FITTING,
    UNBAGGED,
    adapts,
    inherits,
)

PACKAGE = "treelemma.impl.reference"
_CONSTANT = ("piecewise-constant", "saturation", "monotone-recoding", "leaf-value")
_CHOSEN = ("best-split", "monotone-recoding")
# Each of these departs from CART on purpose: the laws that it leaves, and why.
_PURPOSES = {
    "TrendRegressor": ((*_CONSTANT, "best-split"), "It adds a line to its trees."),
    "LinearLeafRegressor": (_CONSTANT, "Its leaves are lines."),
    "SoftTreeRegressor": (_CONSTANT, "Its thresholds are soft."),
    "LogTargetRegressor": (FITTING, "It fits the logarithm of the target."),
    "HonestTreeRegressor": (
        (*_CHOSEN, "leaf-value"),
        "Some rows choose its cuts, and the others fill its leaves.",
    ),
    "RandomPartitionRegressor": (_CHOSEN, "Its cuts ignore the data."),
    "ConditionalModel": (_CHOSEN, "A test on the features' values chooses among them."),
}
_ONE = Adapter(
    read=read,
    leaves=lambda model, X: model.apply(X),
    depths=lambda model: [model.tree_.depth],
    leaf_counts=lambda model: [model.tree_.leaf_count],
    exempt=ALONE,
)
_MANY = Adapter(
    read=read,
    combines="average",
    leaves=lambda model, X: np.transpose([tree.apply(X) for tree in model.trees_]),
    tree_outputs=lambda model, X: [tree.predict(X) for tree in model.trees_],
    depths=lambda model: [tree.depth for tree in model.trees_],
    leaf_counts=lambda model: [tree.leaf_count for tree in model.trees_],
    exempt=UNBAGGED,
)
_FOREST = replace(
    _MANY,
    bags=lambda model: [np.repeat(range(len(counts)), counts) for counts in model.bootstrap_counts_],
    oob=lambda model: model.oob_prediction_,
    exempt={},
)


def ballots(model: Any, X: Any) -> Any:
    cast = np.array([own[leaf] for own, leaf in zip(model.ballots_, model.apply(X).T, strict=True)])
    return cast / cast.sum(axis=2, keepdims=True)


def _family(model: Any) -> Adapter:
    is_a = partial(inherits, model, PACKAGE)
    if is_a("ForestClassifier"):
        return replace(_FOREST, tree_outputs=ballots)
    if is_a("ForestRegressor"):
        return _FOREST
    if is_a("Boosted"):
        binned = {"best-split": "Only the edges of bins are open to it."} if model.max_bins else {}
        return replace(_MANY, combines="boosting", exempt=UNBAGGED | binned)
    if is_a("RandomPartitionRegressor"):
        return _MANY
    if is_a("TreeClassifier", "TreeRegressor"):
        return replace(_ONE, names={"sample_weight": "counts"})
    if is_a("ConditionalModel") and len(model.nominal):
        return replace(_ONE, read=None, exempt=ALONE | CATEGORICAL)
    if is_a("ConditionalModel"):
        return replace(_ONE, settings={"alpha": 1.0, "min_samples_split": 2})
    return _ONE


@adapts(PACKAGE, "Cart", "Forest", "Boosted", "ConditionalModel", "RandomPartitionRegressor")
def _adapt(model: Any) -> Adapter:
    adapter = _family(model)
    exempt = dict(adapter.exempt)
    for cls, (laws, reason) in _PURPOSES.items():
        if inherits(model, PACKAGE, cls):
            exempt |= dict.fromkeys(laws, reason)
    criterion: Any = "gini" if hasattr(model, "predict_proba") else "squared_error"
    return replace(adapter, criterion=criterion, exempt=exempt)
