"""CatBoost's estimators."""

from typing import Any

from treelemma.impl.readers.catboost import read
from treelemma.proofs_check.conformance.adapter import Adapter, Library
from treelemma.proofs_check.conformance.adapters.generic import SQUARED_ONLY, UNBAGGED, alias, altering

_ALIASES = {
    "n_estimators": "n_estimators num_boost_round num_trees iterations",
    "random_state": "random_state random_seed",
    "learning_rate": "eta learning_rate",
    "max_depth": "max_depth depth",
    "min_samples_leaf": "min_child_samples min_data_in_leaf",
}
_LOGGING = ("silent", "logging_level", "verbose_eval", "verbose")
# Under these, a leaf is still its rows' shrunken mean residual.
_PLAIN = """loss_function objective l2_leaf_reg reg_lambda grow_policy max_leaves num_leaves thread_count
    allow_writing_files train_dir eval_metric random_strength border_count max_bin rsm score_function"""
_PARENTS_ONLY = (
    "CatBoost's manual says that min_data_in_leaf only stops a smaller node from being split, and only under the "
    "Depthwise and Lossguide policies."
)


def depths(model: Any) -> list[int]:
    def below(steps: Any, node: int) -> int:
        return max((1 + below(steps, node + step) for step in steps[node] if step), default=0)

    if model._object._is_oblivious():
        return [int(count).bit_length() - 1 for count in model.get_tree_leaf_counts()]
    return [below(model._get_tree_step_nodes(tree), 0) for tree in range(model.tree_count_)]


def _adapt(model: Any) -> Adapter | None:
    from catboost import CatBoostClassifier, CatBoostRegressor

    if not isinstance(model, CatBoostClassifier | CatBoostRegressor):
        return None
    given = model.get_params()
    names = {name: alias(given, *aliases.split()) for name, aliases in _ALIASES.items()}
    exempt = UNBAGGED | altering(given.keys() - {*_PLAIN.split(), *_LOGGING, *names.values()})
    if given.get("objective", given.get("loss_function")) != "RMSE":
        exempt |= SQUARED_ONLY
    exempt["best-split"] = "CatBoost scores splits by a measure of its own, with noise."
    # A name that the constructor lacks keeps the laws from choosing max_leaves, which the other policies refuse.
    if given.get("grow_policy") == "Lossguide":
        names["max_leaf_nodes"] = alias(given, "num_leaves", "max_leaves")
    samples = given.keys() & {"subsample", "bagging_temperature", "mvs_reg"}
    return Adapter(
        names=names | {"monotonic_cst": "monotone_constraints", "sample_weight": "sample_weight"},
        task="classification" if isinstance(model, CatBoostClassifier) else "regression",
        read=read,
        criterion="squared_error",
        combines="boosting",
        missing_values=given.get("nan_mode") != "Forbidden",
        l2=given.get("reg_lambda", given.get("l2_leaf_reg", 3.0)),
        leaves=lambda model, X: model.calc_leaf_indexes(X),
        quoted={"depths": depths, "leaf_counts": lambda model: model.get_tree_leaf_counts()},
        settings={"allow_writing_files": False, "thread_count": 1, alias(given, *_LOGGING): False},
        steady={"random_strength": 0} | ({} if samples else {"bootstrap_type": "No"}),
        exempt=exempt,
        documented=dict.fromkeys(("min-leaf-size", "leaf-count"), _PARENTS_ONLY),
    )


CATBOOST = Library("catboost", _adapt)
