"""LightGBM's scikit-learn estimators."""

import itertools
import re
from typing import Any

from treelemma.impl.readers.lightgbm import read
from treelemma.proofs_check.conformance.adapter import Adapter, Library
from treelemma.proofs_check.conformance.adapters.generic import (
    CATEGORICAL,
    ON_THRESHOLDS,
    SQUARED_ONLY,
    UNBAGGED,
    alias,
    altering,
)

# Each setting's names, from the one that prevails to the one that the laws use unless another is given.
_ALIASES = {
    "n_estimators": "num_iterations num_iteration n_iter num_tree num_trees num_round num_rounds nrounds "
    "num_boost_round max_iter n_estimators",
    "random_state": "seed random_seed random_state",
    "learning_rate": "shrinkage_rate eta learning_rate",
    "min_samples_leaf": "min_data_in_leaf min_data min_samples_leaf min_data_per_leaf min_child_samples",
    "max_leaf_nodes": "num_leaf max_leaves max_leaf max_leaf_nodes num_leaves",
    "monotonic_cst": "mc monotone_constraint monotonic_cst monotone_constraints",
}
# Under these, a leaf is still its rows' shrunken mean residual, and a split still the best.
_PLAIN = """max_depth objective reg_lambda min_split_gain colsample_bytree min_data_in_bin n_jobs num_threads verbose
    verbosity importance_type metric deterministic force_row_wise force_col_wise"""
_ESTIMATED = (
    "LightGBM's manual says that min_data_in_leaf is an approximation from the hessians, and that a leaf may "
    "have fewer rows."
)


def depths(model: Any) -> list[int]:
    dumps = (
        re.findall("[{}]", str(tree["tree_structure"])) for tree in model.booster_.dump_model()["tree_info"]
    )
    return [max(itertools.accumulate(1 if brace == "{" else -1 for brace in braces)) - 1 for braces in dumps]


def _adapt(model: Any) -> Adapter | None:
    from lightgbm import LGBMModel, LGBMRegressor

    if not isinstance(model, LGBMModel):
        return None
    usual = LGBMModel().get_params()
    given = {name: getattr(model, name) for name in usual} | model._other_params
    given = {name: value for name, value in given.items() if repr(value) != repr(usual.get(name))}
    names = {name: alias(given, *aliases.split()) for name, aliases in _ALIASES.items()}
    plain = {*_PLAIN.split(), *names.values()} - {names["monotonic_cst"]}
    exempt = {} if given.get("min_data_in_bin") == 1 else altering(["min_data_in_bin"], ["best-split"])
    exempt |= UNBAGGED | altering(given.keys() - plain)
    if not isinstance(model, LGBMRegressor) or given.get("objective", "l2") not in {
        "regression",
        "l2",
        "mse",
    }:
        exempt |= SQUARED_ONLY
    if given.get("zero_as_missing"):
        exempt |= dict.fromkeys(
            ON_THRESHOLDS, "Zero is missing, and stands outside the order of the other values."
        )
    if any(name.startswith(("categorical_", "cat_feature", "cat_column")) for name in given):
        exempt |= CATEGORICAL
    return Adapter(
        names=names | {"sample_weight": "sample_weight"},
        read=read,
        criterion="squared_error",
        all_features="colsample_bytree" not in given,
        combines="boosting",
        l2=model.reg_lambda,
        missing_values=True,
        leaves=lambda model, X: model.predict(X, pred_leaf=True),
        quoted={
            "depths": depths,
            "leaf_counts": lambda model: [
                tree["num_leaves"] for tree in model.booster_.dump_model()["tree_info"]
            ],
        },
        settings={"min_data_in_bin": 1, "n_jobs": 1, "verbose": -1},
        exempt=exempt,
        documented=dict.fromkeys(("min-leaf-size", "leaf-count", "weights-as-repeats"), _ESTIMATED),
    )


LIGHTGBM = Library("lightgbm", _adapt)
