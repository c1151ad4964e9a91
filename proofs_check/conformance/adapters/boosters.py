"""The scikit-learn estimators of XGBoost, LightGBM and CatBoost."""

import math
import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from treelemma.impl.readers import catboost, lightgbm, xgboost
from treelemma.proofs_check.conformance.adapter import Adapter
from treelemma.proofs_check.conformance.adapters import (
    CATEGORICAL,
    ON_THRESHOLDS,
    SQUARED_ONLY,
    UNBAGGED,
    adapts,
    altering,
    inherits,
)


def _boosting(*, names: dict[str, str], exempt: dict[str, str], **fields: Any) -> Adapter:
    names = names | {"sample_weight": "sample_weight"}
    return Adapter(
        names=names, exempt=UNBAGGED | exempt, criterion="squared_error", combines="boosting", **fields
    )


def _alias(given: Mapping[str, Any], *names: str) -> str:
    """The first of a setting's names that is in use, or else the last."""
    return next((name for name in names if given.get(name) is not None), names[-1])


# Under a library's PLAIN settings, a leaf is still its rows' shrunken mean residual, and a split still the best
# by the library's measure.
_XGB_PLAIN = """n_estimators random_state seed learning_rate eta max_depth max_leaves min_child_weight reg_lambda
    lambda gamma min_split_loss objective missing enable_categorical n_jobs nthread verbosity grow_policy tree_method
    importance_type eval_metric validate_parameters device colsample_bytree colsample_bylevel colsample_bynode"""


@adapts("xgboost", "XGBModel")
def _xgboost(model: Any) -> Adapter:
    from xgboost import XGBModel

    known = XGBModel().get_params()
    given = {name: getattr(model, name) for name in known} | (getattr(model, "kwargs", None) or {})
    given = {name: value for name, value in given.items() if value is not None}
    is_squared, least = given.get("objective") == "reg:squarederror", given.get("min_child_weight", 1)
    names = {
        "random_state": _alias(given, "seed", "random_state"),
        "learning_rate": _alias(given, "eta", "learning_rate"),
        "monotonic_cst": "monotone_constraints",
    }
    is_reweighted = given.get("scale_pos_weight", 1) != 1 or given.get("sampling_method") == "gradient_based"
    # Where each row's hessian is 1, the least weight is a number of rows.
    if is_squared and not is_reweighted and least >= 1:
        names["min_samples_leaf"] = "min_child_weight"
    if given.get("tree_method") != "exact":  # Its manual says that this method has no limit of leaves.
        names["max_leaf_nodes"] = "max_leaves"
    exempt = altering(given.keys() - set(_XGB_PLAIN.split())) | ({} if is_squared else SQUARED_ONLY)
    if "min_samples_leaf" not in names:
        exempt["min-leaf-size"] = (
            "min_child_weight bounds a sum of hessians, which is no number of rows here."
        )
    if not math.isnan(given.get("missing", math.nan)):
        exempt |= dict.fromkeys(
            ON_THRESHOLDS, "missing is a number, which stands outside the order of the rest."
        )
    is_linear = given.get("booster") == "gblinear"
    return _boosting(
        names=names,
        read=xgboost.read,
        all_features=all(given.get(f"colsample_by{part}", 1) == 1 for part in ("tree", "level", "node")),
        l2=given.get("lambda", given.get("reg_lambda", 1.0)),
        leaves=None if is_linear else lambda model, X: model.apply(X),
        depths=lambda model: [
            max(line.count("\t") for line in tree.splitlines()) for tree in model.get_booster().get_dump()
        ],
        leaf_counts=lambda model: [tree.count("leaf") for tree in model.get_booster().get_dump()],
        signs_as=tuple,
        missing_values=True,
        settings={} if is_squared else {"min_child_weight": 0},
        exempt=exempt,
    )


# Each setting's names, from the one that prevails to the one that the laws use unless another is given.
_LGBM_ALIASES = {
    "n_estimators": "num_iterations num_iteration n_iter num_tree num_trees num_round num_rounds nrounds "
    "num_boost_round max_iter n_estimators",
    "random_state": "seed random_seed random_state",
    "learning_rate": "shrinkage_rate eta learning_rate",
    "min_samples_leaf": "min_data_in_leaf min_data min_samples_leaf min_data_per_leaf min_child_samples",
    "max_leaf_nodes": "num_leaf max_leaves max_leaf max_leaf_nodes num_leaves",
    "monotonic_cst": "mc monotone_constraint monotonic_cst monotone_constraints",
}
_LGBM_PLAIN = """max_depth objective reg_lambda min_split_gain colsample_bytree min_data_in_bin n_jobs num_threads
    verbose verbosity importance_type metric deterministic force_row_wise force_col_wise"""
_ESTIMATED = (
    "LightGBM's manual says that min_data_in_leaf is an approximation from the hessians, and that a leaf may "
    "have fewer rows."
)


@adapts("lightgbm", "LGBMModel")
def _lightgbm(model: Any) -> Adapter:
    from lightgbm import LGBMModel, LGBMRegressor

    def depths(model: Any) -> list[int]:
        trees = model.booster_.dump_model()["tree_info"]
        dumps = (re.findall("[{}]", str(tree["tree_structure"])) for tree in trees)
        return [max(accumulate(1 if brace == "{" else -1 for brace in braces)) - 1 for braces in dumps]

    usual = LGBMModel().get_params()
    given = {name: getattr(model, name) for name in usual} | model._other_params
    given = {name: value for name, value in given.items() if repr(value) != repr(usual.get(name))}
    names = {name: _alias(given, *aliases.split()) for name, aliases in _LGBM_ALIASES.items()}
    plain = {*_LGBM_PLAIN.split(), *names.values()} - {names["monotonic_cst"]}
    exempt = {} if given.get("min_data_in_bin") == 1 else altering(["min_data_in_bin"], ["best-split"])
    exempt |= altering(given.keys() - plain)
    is_squared = given.get("objective", "l2") in {"regression", "l2", "mse"}
    if not (isinstance(model, LGBMRegressor) and is_squared):
        exempt |= SQUARED_ONLY
    if given.get("zero_as_missing"):
        exempt |= dict.fromkeys(
            ON_THRESHOLDS, "Zero is missing, and stands outside the order of the other values."
        )
    if any(name.startswith(("categorical_", "cat_feature", "cat_column")) for name in given):
        exempt |= CATEGORICAL
    return _boosting(
        names=names,
        read=lightgbm.read,
        all_features="colsample_bytree" not in given,
        l2=model.reg_lambda,
        missing_values=True,
        leaves=lambda model, X: model.predict(X, pred_leaf=True),
        depths=depths,
        leaf_counts=lambda model: [tree["num_leaves"] for tree in model.booster_.dump_model()["tree_info"]],
        settings={"min_data_in_bin": 1, "n_jobs": 1, "verbose": -1},
        exempt=exempt,
        documented=dict.fromkeys(("min-leaf-size", "leaf-count", "weights-as-repeats"), _ESTIMATED),
    )


_CAT_ALIASES = {
    "n_estimators": "n_estimators num_boost_round num_trees iterations",
    "random_state": "random_state random_seed",
    "learning_rate": "eta learning_rate",
    "max_depth": "max_depth depth",
    "min_samples_leaf": "min_child_samples min_data_in_leaf",
}
_LOGGING = ("silent", "logging_level", "verbose_eval", "verbose")
_CAT_PLAIN = """loss_function objective l2_leaf_reg reg_lambda grow_policy max_leaves num_leaves thread_count
    allow_writing_files train_dir eval_metric random_strength border_count max_bin rsm score_function"""
_PARENTS_ONLY = (
    "CatBoost's manual says that min_data_in_leaf only stops a smaller node from being split, and only under the "
    "Depthwise and Lossguide policies."
)


@adapts("catboost", "CatBoostClassifier", "CatBoostRegressor")
def _catboost(model: Any) -> Adapter:
    def depths(model: Any) -> list[int]:
        def below(steps: Any, node: int) -> int:
            return max((1 + below(steps, node + step) for step in steps[node] if step), default=0)

        if model._object._is_oblivious():
            return [int(count).bit_length() - 1 for count in model.get_tree_leaf_counts()]
        return [below(model._get_tree_step_nodes(tree), 0) for tree in range(model.tree_count_)]

    given = model.get_params()
    names = {name: _alias(given, *aliases.split()) for name, aliases in _CAT_ALIASES.items()}
    exempt = altering(given.keys() - {*_CAT_PLAIN.split(), *_LOGGING, *names.values()})
    if given.get("objective", given.get("loss_function")) != "RMSE":
        exempt |= SQUARED_ONLY
    exempt["best-split"] = "CatBoost scores splits by a measure of its own, with noise."
    # A name that the constructor lacks keeps the laws from choosing max_leaves, which the other policies refuse.
    if given.get("grow_policy") == "Lossguide":
        names["max_leaf_nodes"] = _alias(given, "num_leaves", "max_leaves")
    samples = given.keys() & {"subsample", "bagging_temperature", "mvs_reg"}
    return _boosting(
        names=names | {"monotonic_cst": "monotone_constraints"},
        task="classification" if inherits(model, "catboost", "CatBoostClassifier") else "regression",
        read=catboost.read,
        missing_values=given.get("nan_mode") != "Forbidden",
        l2=given.get("reg_lambda", given.get("l2_leaf_reg", 3.0)),
        leaves=lambda model, X: model.calc_leaf_indexes(X),
        depths=depths,
        leaf_counts=lambda model: model.get_tree_leaf_counts(),
        settings={"allow_writing_files": False, "thread_count": 1, _alias(given, *_LOGGING): False},
        steady={"random_strength": 0} | ({} if samples else {"bootstrap_type": "No"}),
        exempt=exempt,
        documented=dict.fromkeys(("min-leaf-size", "leaf-count"), _PARENTS_ONLY),
    )
