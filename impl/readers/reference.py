"""Our own reference models, in which x <= t goes left."""

import sys
from functools import partial
from typing import Any

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.assembly import Draft, assemble, joined, unchanged
from treelemma.impl.ensemble.ensemble import Bags, Ensemble, Settings
from treelemma.impl.ensemble.errors import LINEAR_LEAVES, limited
from treelemma.impl.ensemble.features import Feature, default_names
from treelemma.impl.ensemble.scoring import Link, Scoring
from treelemma.impl.errors import InputError
from treelemma.impl.readers.reader import NO_OPTIONS, Reader, ReadOptions, with_estimator
from treelemma.impl.reference.tree import Tree

# The models that are more than a sum of constant leaves, which is their purpose.
CONSTRUCTS = {
    "LinearLeafRegressor": LINEAR_LEAVES,
    "SoftTreeRegressor": "soft splits",
    "TrendRegressor": "a linear trend",
    "DifferencedForecaster": "forecasts that build on one another",
}


def read(model: Any, _: ReadOptions = NO_OPTIONS) -> Ensemble:
    trees: list[Tree] = [model.tree_] if hasattr(model, "tree_") else getattr(model, "trees_", [])
    if not trees:
        raise InputError(f"This {type(model).__name__} has no trees. Fit it, with one tree or more.")
    lineage = {ancestor.__name__ for ancestor in type(model).__mro__}
    value, is_boosted = _values(model, trees), hasattr(model, "base_score_")
    draft = Draft(
        sizes=np.array([tree.node_count for tree in trees]),
        left=joined((tree.left for tree in trees), np.int32),
        right=joined((tree.right for tree in trees), np.int32),
        feature=joined((tree.feature for tree in trees), np.int32),
        threshold=joined((tree.threshold for tree in trees), np.float64),
        missing_left=np.zeros(len(value), np.bool_),
        value=value,
    )
    names = getattr(model, "feature_names_in_", default_names(limited(model.n_features_in_, "features")))
    classes, bags = getattr(model, "classes_", None), None
    if (counts := getattr(model, "bootstrap_counts_", None)) is not None:
        bags = Bags(rows=counts.shape[1], counts=counts.__iter__, draws=int(counts[0].sum()))
    ensemble = Ensemble(
        library="treelemma",
        estimator=type(model).__name__,
        features=tuple(
            Feature(name=name, accepts_missing=False, largest=sys.float_info.max) for name in names
        ),
        named=hasattr(model, "feature_names_in_"),
        nodes=assemble(draft, unchanged),
        scoring=Scoring(
            base=np.full(limited(value.shape[1], "outputs"), model.base_score_ if is_boosted else 0.0),
            first_output=np.zeros(len(trees), np.int64),
            divisor=1 if is_boosted else len(trees),
            link=Link("exp" if "LogTargetRegressor" in lineage else "identity"),
            sequential=getattr(model, "voting", None) != "soft",  # It recounts close votes in fractions.
            classes=classes,
            vote="sum" if classes is None else getattr(model, "voting", "soft"),
            cutoff=np.inf,  # One output is one class.
        ),
        settings=Settings(
            objective="squared_error" if classes is None else "gini",
            max_depth=model.max_depth,
            min_leaf=getattr(model, "min_samples_leaf", None),
            min_leaf_counts="draws",
            subsampled=bags is not None or hasattr(model, "estimation_"),
            parameters=model.get_params(deep=False),
        ),
        bags=bags,
    )
    ensemble = with_estimator(ensemble, model, None)
    for name in lineage & CONSTRUCTS.keys():
        scores = partial(_own_scores, model) if CONSTRUCTS[name] == LINEAR_LEAVES else None
        raise ensemble.refusal(CONSTRUCTS[name], "Give a model with constant leaves.", scores)
    return ensemble


def _own_scores(model: Any, rows: Floats) -> Floats:
    return np.reshape(model.predict(rows), (len(rows), 1))


def _values(model: Any, trees: list[Tree]) -> Floats:
    if not hasattr(model, "classes_"):
        return np.concatenate([tree.value for tree in trees])[:, None]
    ballots = np.concatenate(model.ballots_) if hasattr(model, "ballots_") else model.class_counts_
    shares: Floats = ballots / ballots.sum(axis=1, keepdims=True)
    return shares


READER = Reader(package="treelemma.impl.reference", read=read)
