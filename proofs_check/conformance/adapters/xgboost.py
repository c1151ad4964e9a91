"""XGBoost's scikit-learn estimators."""

import math
from typing import Any

from treelemma.impl.readers.xgboost import read
from treelemma.proofs_check.conformance.adapter import Adapter, Library
from treelemma.proofs_check.conformance.adapters.generic import (
    ON_THRESHOLDS,
    SQUARED_ONLY,
    UNBAGGED,
    alias,
    altering,
)

# Under these, a leaf is still its rows' shrunken mean residual, and a split still the best.
_PLAIN = """n_estimators random_state seed learning_rate eta max_depth max_leaves min_child_weight reg_lambda
    lambda gamma min_split_loss objective missing enable_categorical n_jobs nthread verbosity grow_policy tree_method
    importance_type eval_metric validate_parameters device colsample_bytree colsample_bylevel colsample_bynode"""


def _adapt(model: Any) -> Adapter | None:
    from xgboost import XGBModel

    if not isinstance(model, XGBModel):
        return None
    known = XGBModel().get_params()
    given = {name: getattr(model, name) for name in known} | (getattr(model, "kwargs", None) or {})
    given = {name: value for name, value in given.items() if value is not None}
    is_squared, least = given.get("objective") == "reg:squarederror", given.get("min_child_weight", 1)
    names = {
        "random_state": alias(given, "seed", "random_state"),
        "learning_rate": alias(given, "eta", "learning_rate"),
        "monotonic_cst": "monotone_constraints",
        "sample_weight": "sample_weight",
    }
    is_reweighted = given.get("scale_pos_weight", 1) != 1 or given.get("sampling_method") == "gradient_based"
    # Where each row's hessian is 1, the least weight is a number of rows.
    if is_squared and not is_reweighted and least >= 1:
        names["min_samples_leaf"] = "min_child_weight"
    if given.get("tree_method") != "exact":  # Its manual says that this method has no limit of leaves.
        names["max_leaf_nodes"] = "max_leaves"
    exempt = UNBAGGED | altering(given.keys() - set(_PLAIN.split())) | ({} if is_squared else SQUARED_ONLY)
    if "min_samples_leaf" not in names:
        exempt["min-leaf-size"] = (
            "min_child_weight bounds a sum of hessians, which is no number of rows here."
        )
    if not math.isnan(given.get("missing", math.nan)):
        exempt |= dict.fromkeys(
            ON_THRESHOLDS, "missing is a number, which stands outside the order of the rest."
        )
    is_linear = given.get("booster") == "gblinear"
    return Adapter(
        names=names,
        read=read,
        criterion="squared_error",
        all_features=all(given.get(f"colsample_by{part}", 1) == 1 for part in ("tree", "level", "node")),
        combines="boosting",
        l2=given.get("lambda", given.get("reg_lambda", 1.0)),
        leaves=None if is_linear else lambda model, X: model.apply(X),
        quoted={
            "depths": lambda model: [
                max(line.count("\t") for line in tree.splitlines()) for tree in model.get_booster().get_dump()
            ],
            "leaf_counts": lambda model: [tree.count("leaf") for tree in model.get_booster().get_dump()],
        },
        signs_as=tuple,
        missing_values=True,
        settings={} if is_squared else {"min_child_weight": 0},
        exempt=exempt,
    )


XGBOOST = Library("xgboost", _adapt)
