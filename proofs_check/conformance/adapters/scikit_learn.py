"""scikit-learn's trees, forests, bagging and boostings."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from treelemma.impl.readers.scikit_learn import read
from treelemma.proofs_check.conformance.adapter import Adapter, Criterion
from treelemma.proofs_check.conformance.adapters import (
    ALONE,
    CATEGORICAL,
    SQUARED_ONLY,
    UNBAGGED,
    adapts,
    altering,
    inherits,
)

_CRITERIA: dict[str, Any] = {"log_loss": "entropy", "friedman_mse": "squared_error"}
_INNER = ("max_depth", "min_samples_leaf", "max_leaf_nodes", "monotonic_cst")
_WEIGHTS = {"sample_weight": "sample_weight"}
_SHARES = Adapter(
    oob=lambda model: model.oob_decision_function_,
    tree_outputs=lambda model, X: [tree.predict_proba(X) for tree in model.estimators_],
)
_MINIMUM_IGNORES_WEIGHTS = "scikit-learn's user guide says that min_samples_leaf takes no account of weights."


def _is_classifier(model: Any) -> bool:
    return inherits(model, "sklearn", "ClassifierMixin")


def _set(model: Any, **plain: Any) -> list[str]:
    """Those of these settings that the model has, with another value."""
    return [name for name, value in plain.items() if repr(getattr(model, name, value)) != repr(value)]


def _cart(model: Any) -> Adapter:
    """What follows from the settings of a tree, or from those that an ensemble hands to its trees."""
    exempt = altering(_set(model, min_weight_fraction_leaf=0.0), ["best-split"])
    exempt |= altering(_set(model, class_weight=None, monotonic_cst=None))
    if getattr(model, "splitter", "best") == "random" or inherits(model, "sklearn", "ExtraTrees"):
        exempt |= dict.fromkeys(("best-split", "monotone-recoding"), "Its thresholds are drawn at random.")
    criterion = getattr(model, "criterion", None)
    criterion = _CRITERIA.get(str(criterion), criterion)
    return Adapter(
        names=_WEIGHTS,
        read=read,
        criterion=criterion if criterion in get_args(Criterion) else None,
        all_features=repr(model.max_features) in {"None", "1.0"},
        leaves=lambda model, X: model.apply(X),
        depths=lambda model: [tree.get_depth() for tree in np.ravel(model.estimators_)],
        leaf_counts=lambda model: [tree.get_n_leaves() for tree in np.ravel(model.estimators_)],
        missing_values=True,  # Where they are not, fit says so.
        steady={"max_features": None},
        exempt=exempt,
        documented={"weights-as-repeats": _MINIMUM_IGNORES_WEIGHTS} if model.min_samples_leaf != 1 else {},
    )


def _bagged(model: Any) -> Adapter:
    resized = repr(model.max_samples) not in {"None", "1.0"}
    adapter = Adapter(
        bags=lambda model: model.estimators_samples_,
        oob=lambda model: model.oob_prediction_,
        oob_score=lambda model: model.oob_score_,
        tree_outputs=lambda model, X: [tree.predict(X) for tree in model.estimators_],
        exempt={"bootstrap-law": "max_samples is set, so a bag is not n draws."} if resized else {},
    )
    return _SHARES.over(adapter) if _is_classifier(model) else adapter


@adapts("sklearn", "BaseDecisionTree")
def _tree(model: Any) -> Adapter:
    return Adapter(
        depths=lambda model: [model.get_depth()],
        leaf_counts=lambda model: [model.get_n_leaves()],
        exempt=ALONE,
    ).over(_cart(model))


@adapts("sklearn", "RandomForest", "ExtraTrees")
def _forest(model: Any) -> Adapter:
    return _bagged(model).over(_cart(model))


def member_outputs(model: Any, X: Any) -> Any:
    members = list(zip(model.estimators_, model.estimators_features_, strict=True))
    if not hasattr(members[0][0], "predict_proba"):
        return [member.predict(X[:, columns]) for member, columns in members]
    classes = np.eye(len(model.classes_))  # A member may not have met them all.
    return [member.predict_proba(X[:, columns]) @ classes[member.classes_] for member, columns in members]


@adapts("sklearn", "Bagging", "AdaBoost")
def _around_trees(model: Any) -> Adapter:
    """Bagging and AdaBoost take their trees' settings from an inner estimator, which may be no tree at all."""
    from sklearn.tree import BaseDecisionTree, DecisionTreeClassifier, DecisionTreeRegressor

    is_bagging, inner = inherits(model, "sklearn", "Bagging"), model.estimator
    if inner is None:  # The documented defaults.
        cls, depth = (DecisionTreeClassifier, 1) if _is_classifier(model) else (DecisionTreeRegressor, 3)
        inner = cls(max_depth=None if is_bagging else depth)
    trees = Adapter()
    if isinstance(inner, BaseDecisionTree):
        names = {name: f"estimator__{name}" for name in _INNER}
        trees = replace(_cart(inner), names=names, settings={"estimator": inner}, steady={})
    if not is_bagging:
        left = ("vote-rule", "leaf-value", "best-split", "min-leaf-size", "monotone-constraint")
        weighted = dict.fromkeys(left, "AdaBoost weights its rows and its trees.")
        return replace(
            trees,
            read=None,
            leaves=trees.leaves
            and (lambda model, X: np.transpose([tree.apply(X) for tree in model.estimators_])),
            exempt={**trees.exempt, **UNBAGGED} | weighted,
        )
    every_column = repr(model.max_features) == "1.0" and not model.bootstrap_features
    exempt = {"weights-as-repeats": "Weights set only the chances of the draw."}
    if not every_column:
        exempt["monotone-constraint"] = "The trees number the features differently."
    return replace(
        Adapter(exempt=exempt).over(_bagged(model)).over(trees),
        read=read,
        all_features=trees.all_features and every_column,
        tree_outputs=member_outputs,
        leaves=trees.leaves
        and (
            lambda model, X: np.transpose(
                [tree.apply(X[:, kept]) for tree, kept in zip(model.estimators_, model.estimators_features_)]  # noqa: B905
            )
        ),
    )


def _boosting(model: Any) -> dict[str, str]:
    others = _set(model, subsample=1.0, init=None, interaction_cst=None)
    if getattr(model, "early_stopping", model.n_iter_no_change is not None) is True:
        others.append("early stopping")  # Some rows are held back.
    return UNBAGGED | altering(others) | ({} if model.loss == "squared_error" else SQUARED_ONLY)


@adapts("sklearn", "HistGradientBoosting")
def _histogram(model: Any) -> Adapter:
    exempt = altering(_set(model, max_bins=255), ["best-split"]) | altering(_set(model, monotonic_cst=None))
    is_plain = isinstance(model.categorical_features, str | None)
    return Adapter(
        names={"n_estimators": "max_iter", **_WEIGHTS},
        read=read,
        criterion="squared_error",
        all_features=model.max_features == 1,
        combines="boosting",
        l2=model.l2_regularization,
        missing_values=True,
        # No public method shows these trees. In a script, a leaf is known by its value.
        depths=lambda model: [tree.get_max_depth() for tree in np.ravel(model._predictors)],
        leaf_counts=lambda model: [tree.get_n_leaf_nodes() for tree in np.ravel(model._predictors)],
        quoted_leaves=lambda model, X: np.transpose(
            [
                tree.predict(X, *model._bin_mapper.make_known_categories_bitsets(), 1)
                for tree in np.ravel(model._predictors)
            ]
        ),
        exempt=exempt | _boosting(model) | ({} if is_plain else CATEGORICAL),
    )


@adapts("sklearn", "GradientBoosting")
def _gradient_boosting(model: Any) -> Adapter:
    exempt = _boosting(model)
    if model.n_iter_no_change and model.min_samples_leaf < 1:
        exempt |= altering(["n_iter_no_change"], ["min-leaf-size", "leaf-count"])
    return Adapter(criterion="squared_error", combines="boosting", exempt=exempt).over(_cart(model))
