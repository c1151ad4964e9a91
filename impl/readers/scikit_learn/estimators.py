"""Which of scikit-learn's estimators are read, and how."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sklearn
from sklearn import ensemble, tree
from sklearn.pipeline import Pipeline

from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import Unrepresentable, require_fitted
from treelemma.impl.ensemble.original import of_estimator
from treelemma.impl.errors import InputError
from treelemma.impl.readers.scikit_learn.averaging import read_average
from treelemma.impl.readers.scikit_learn.boosting import (
    read_gradient_boosting,
    read_histogram_boosting,
)

# For each family: its module, an attribute that fitting sets, and its reader.
FAMILIES: dict[str, tuple[Any, str, Callable[[Any], Ensemble]]] = {
    "DecisionTree": (tree, "tree_", read_average),
    "RandomForest": (ensemble, "estimators_", read_average),
    "ExtraTrees": (ensemble, "estimators_", read_average),
    "Bagging": (ensemble, "estimators_", read_average),
    "GradientBoosting": (ensemble, "estimators_", read_gradient_boosting),
    "HistGradientBoosting": (ensemble, "_predictors", read_histogram_boosting),
}


def read_estimator(model: Any) -> Ensemble:
    for family, (module, fitted, read) in FAMILIES.items():
        if isinstance(model, getattr(module, f"{family}Classifier") | getattr(module, f"{family}Regressor")):
            require_fitted(model, hasattr(model, fitted))
            read_as = read(model)
            return replace(read_as, original=of_estimator(model, sklearn.__version__, read_as))
    if isinstance(model, Pipeline):
        raise Unrepresentable(
            "steps before its trees",
            "Give the last step, pipeline[-1], and data that has been through pipeline[:-1].transform.",
        )
    hint = "its best_estimator_" if hasattr(model, "best_estimator_") else f"one of {', '.join(FAMILIES)}"
    raise InputError(f"{type(model).__name__} is not a tree model that can be read. Give {hint}.")
