"""scikit-learn's trees, forests, bagging and boostings."""

from typing import Any

import numpy as np
from sklearn import ensemble, tree
from sklearn.base import is_classifier

from treelemma.proofs_check.conformance.adapter import NOT_BAGGED, Adapter, Library
from treelemma.proofs_check.conformance.adapters.generic import leaves_reached


def members(model: Any, X: Any) -> list[tuple[Any, Any]]:
    """Each tree, with the columns of X that it sees."""
    trees = getattr(model, "estimators_", [model])
    trees = trees.ravel() if isinstance(trees, np.ndarray) else trees
    columns = getattr(model, "estimators_features_", [np.arange(X.shape[1])] * len(trees))
    return list(zip(trees, columns, strict=True))


def member_leaves(model: Any, X: Any) -> list[int]:
    return [len(np.unique(member.apply(X[:, columns]))) for member, columns in members(model, X)]


def thresholds(model: Any, X: Any) -> list[tuple[int, float]]:
    return [
        (columns[feature], float(threshold))
        for member, columns in members(model, X)
        for feature, threshold in zip(member.tree_.feature, member.tree_.threshold, strict=True)
        if feature >= 0
    ]


def bootstrap_counts(model: Any, X: Any) -> Any:
    return np.array([np.bincount(drawn, minlength=len(X)) for drawn in model.estimators_samples_])


def tree_outputs(model: Any, X: Any) -> Any:
    if not hasattr(model, "classes_"):
        return np.array([member.predict(X[:, columns]) for member, columns in members(model, X)])
    outputs = np.zeros((len(model.estimators_), len(X), len(model.classes_)))
    for shares, (member, columns) in zip(outputs, members(model, X), strict=True):
        # A member knows classes by their places in model.classes_, and perhaps not all of them.
        if hasattr(member, "predict_proba"):
            shares[:, member.classes_.astype(int)] = member.predict_proba(X[:, columns])
        else:
            shares[np.arange(len(X)), member.predict(X[:, columns])] = 1
    return outputs


def oob_outputs(model: Any, X: Any) -> Any:
    return model.oob_decision_function_ if hasattr(model, "classes_") else model.oob_prediction_


def histogram_nodes(model: Any) -> list[Any]:
    """No public method shows a histogram booster's trees."""
    return [predictor.nodes for iteration in model._predictors for predictor in iteration]


def histogram_leaves(model: Any, X: Any) -> list[int]:
    return [int(nodes["is_leaf"].sum()) for nodes in histogram_nodes(model)]


def histogram_thresholds(model: Any, X: Any) -> list[tuple[int, float]]:
    splits = [node for nodes in histogram_nodes(model) for node in nodes if not node["is_leaf"]]
    return [(node["feature_idx"], float(node["num_threshold"])) for node in splits]


_TREES = tree.DecisionTreeClassifier | tree.DecisionTreeRegressor
_READ_TREES = {"leaf_counts": leaves_reached, "thresholds": thresholds}
_READ_BAGS = {"bootstrap_counts": bootstrap_counts, "tree_outputs": tree_outputs, "oob_outputs": oob_outputs}


def _family(model: Any, *names: str) -> bool:
    kinds = (getattr(ensemble, name + task) for name in names for task in ("Classifier", "Regressor"))
    return isinstance(model, tuple(kinds))


def _around_trees(model: Any) -> Adapter:
    """Bagging and AdaBoost take their trees' settings from an inner estimator, which may be no tree at all."""
    bagged = _family(model, "Bagging")
    readers, exempt = (_READ_BAGS, {}) if bagged else ({}, NOT_BAGGED)
    inner = model.estimator
    if inner is None:  # The documented defaults.
        kind, depth = (
            (tree.DecisionTreeClassifier, 1) if is_classifier(model) else (tree.DecisionTreeRegressor, 3)
        )
        inner = kind(max_depth=None if bagged else depth)
    if not isinstance(inner, _TREES):
        return Adapter(readers, exempt=exempt)
    return Adapter(
        {**readers, "leaf_counts": member_leaves, "thresholds": thresholds},
        names={name: f"estimator__{name}" for name in ("max_depth", "min_samples_leaf")},
        spelled_out={"estimator": inner},
        exempt=exempt,
    )


def _adapt(model: Any) -> Adapter | None:
    if isinstance(model, _TREES):
        return Adapter(_READ_TREES, exempt=NOT_BAGGED)
    if _family(model, "RandomForest", "ExtraTrees"):
        return Adapter(_READ_TREES | _READ_BAGS)
    if _family(model, "Bagging", "AdaBoost"):
        return _around_trees(model)
    if _family(model, "GradientBoosting"):
        start = {
            "saturation": "Boosting starts from the estimator in init, so it is not a sum of trees alone."
        }
        return Adapter(_READ_TREES, exempt=NOT_BAGGED | (start if hasattr(model.init, "fit") else {}))
    if _family(model, "HistGradientBoosting"):
        # With categories, columns are renumbered and a split is a set, with no threshold.
        sets = {"saturation": "categorical_features is set, and a categorical split has no threshold."}
        is_plain = isinstance(model.categorical_features, str | None)
        readers = {"leaf_counts": histogram_leaves, "thresholds": histogram_thresholds}
        return Adapter(
            readers, names={"n_estimators": "max_iter"}, exempt=NOT_BAGGED | ({} if is_plain else sets)
        )
    return None


SCIKIT_LEARN = Library(_adapt)
