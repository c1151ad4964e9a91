"""A CatBoost model as an ensemble."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from treelemma.impl.arrays import NONE
from treelemma.impl.ensemble.assembly import Draft, assemble, joined, offsets
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import Unrepresentable, require, require_known
from treelemma.impl.ensemble.features import Feature
from treelemma.impl.ensemble.limits import limited
from treelemma.impl.ensemble.nodes import CategorySets
from treelemma.impl.ensemble.scoring import Link, LinkName, Scoring
from treelemma.impl.ensemble.settings import Settings
from treelemma.impl.ensemble.thresholds import float32_at_most
from treelemma.impl.readers.catboost.labels import categories_of
from treelemma.impl.readers.catboost.saved import Column, Saved

LINKS: dict[str, LinkName] = {
    **dict.fromkeys(("Logloss", "CrossEntropy", "Focal", "MultiClassOneVsAll"), "logistic"),
    **dict.fromkeys(("MultiLogloss", "MultiCrossEntropy"), "logistic"),
    **dict.fromkeys(("Poisson", "Tweedie"), "exp"),
    "MultiClass": "softmax",
}
# With these, CatBoost's estimators predict the score itself. A model that is a sum of others may name no loss.
PLAIN_LOSSES = (
    "", "RMSE", "MAE", "MAPE", "RMSPE", "Quantile", "MultiQuantile", "GroupQuantile", "LogLinQuantile", "Expectile",
    "Huber", "LogCosh", "Lq", "Cox", "SurvivalAft", "MultiRMSE", "MultiRMSEWithMissingValues", "PairLogit",
    "PairLogitPairwise", "YetiRank", "YetiRankPairwise", "QueryRMSE", "QuerySoftMax", "QueryCrossEntropy",
    "StochasticFilter", "StochasticRank", "LambdaMart", "Combination", "UserPerObjMetric", "UserQuerywiseMetric",
    "PythonUserDefinedPerObject", "PythonUserDefinedMultiTarget",
)  # fmt: skip
SEVERAL_TARGETS = {"MultiLogloss", "MultiCrossEntropy"}


def ensemble_of(saved: Saved) -> Ensemble:
    by_place = {column.place: column for column in saved.columns}
    require(len(by_place) == len(saved.columns) and min(by_place) >= 0, "a feature has no place of its own")
    width, named = limited(max(by_place) + 1, "features"), any(column.name for column in saved.columns)
    # drop_unused_features leaves holes. Without names, they are needed to show where the other features lie.
    places = sorted(by_place) if named else list(range(width))
    columns = [by_place.get(place, Column(place, NONE, "", ())) for place in places]
    features = tuple(
        Feature(
            name=str(column.name or column.place) if named else f"x{column.place}",
            categories=categories_of(column.tests, saved.labels) if column.is_categorical else None,
            accepts_missing=not column.is_categorical,
        )
        for column in columns
    )
    parameters = _section(saved.information, "params")
    loss = parameters.get("loss_function", {}).get("type", "")
    if loss == "RMSEWithUncertainty":
        raise Unrepresentable("a mean and a variance with different links", "Fit it with RMSE.")
    require_known([loss], [*LINKS, *PLAIN_LOSSES], "objective")
    return Ensemble(
        library="CatBoost",
        estimator="CatBoost",
        features=features,
        named=named,
        nodes=assemble(_draft(saved, places), float32_at_most),
        scoring=_scoring(saved, parameters, loss),
        settings=_settings(parameters, loss, columns),
        places=tuple(places) if len(by_place) < width else None,
    )


def _section(information: Mapping[str, Any], name: str) -> dict[str, Any]:
    """cbm keeps these as JSON text."""
    section = information.get(name, {})
    return dict(json.loads(section) if isinstance(section, str) else section)


def _draft(saved: Saved, places: list[int]) -> Draft:
    sizes, left, right, test, leaf = saved.shapes
    is_leaf, counts = left < 0, [len(column.tests) for column in saved.columns]
    require((np.where(is_leaf, leaf, test) >= 0).all() and test.max() < sum(counts), "a split has no test")
    leaves = leaf[is_leaf]
    each_once = len(leaves) == len(saved.values) == leaves.max() + 1 and np.bincount(leaves).all()
    require(each_once, "a leaf has no value of its own")
    require(len(saved.weights) in {0, len(leaves)}, "a leaf has no weight")
    limited(len(left) * limited(saved.values.shape[1], "outputs"), "leaf values")

    def by_node(name: str, dtype: Any) -> Any:
        """A column's property, at each node that tests it. The last entry is for NONE."""
        return np.repeat(np.array([*(getattr(one, name) for one in saved.columns), 0], dtype), [*counts, 1])[
            test
        ]

    # A row with the label goes right. Our sets go left, so these splits' children change places.
    turned = np.flatnonzero(by_node("is_categorical", np.bool_))
    left[turned], right[turned] = right[turned], left[turned]
    codes = joined(map(np.arange, counts), np.int64)[test[turned]]
    return Draft(
        sizes=sizes,
        left=left,
        right=right,
        feature=np.searchsorted(places, by_node("place", np.int32)),
        threshold=joined([*(column.tests for column in saved.columns), [np.nan]], np.float64)[test],
        missing_left=~by_node("missing_right", np.bool_),
        value=np.take(saved.scale * saved.values, leaf, axis=0),
        label=leaf - np.repeat(offsets((sizes + 1) // 2)[:-1], sizes),
        weight=np.append(saved.weights, np.nan)[leaf] if len(saved.weights) else None,
        sets=CategorySets(turned, np.arange(len(turned) + 1), codes),
    )


def _scoring(saved: Saved, parameters: dict[str, Any], loss: str) -> Scoring:
    outputs, link = saved.values.shape[1], LINKS.get(loss, "identity")
    listed, classes = _section(saved.information, "class_params"), None
    if is_custom := loss.startswith("PythonUserDefined"):
        # Only a classifier has these, and under a loss of the user's own it keeps them nowhere else.
        names = parameters["data_processing_options"]["class_names"]
        listed = listed or ({"class_names": names} if names else {})
    if listed and (is_custom or not loss):
        link = "logistic" if outputs == 1 else "softmax"
    if link in {"logistic", "softmax"} and loss not in SEVERAL_TARGETS:
        classes = np.array(listed.get("class_to_label") or range(max(outputs, 2)), np.int64)
        if listed.get("class_names"):
            classes = np.array(listed["class_names"])[classes]
    chance = float(saved.information.get("binclass_probability_threshold", 0.5))
    return Scoring(
        base=np.broadcast_to(np.array(saved.bias, np.float64), outputs).copy(),
        first_output=np.zeros(len(saved.shapes.sizes), np.int64),
        link=Link(link),
        sequential=False,  # It scales the sum, and adds the bias last.
        classes=classes,
        cutoff=-math.log(1 / chance - 1) + 0.0 if 0 < chance < 1 else math.copysign(math.inf, chance - 0.5),
    )


def _settings(parameters: dict[str, Any], loss: str, columns: list[Column]) -> Settings:
    declared = parameters.get("tree_learner_options")
    if declared is None:
        return Settings(known=False, objective=loss)
    policy = declared["grow_policy"]
    # It numbers its constraints among the numeric features alone.
    signs = dict(declared.get("monotone_constraints") or {})
    numeric = {column.rank: place for place, column in enumerate(columns) if not column.is_categorical}
    return Settings(
        objective=loss,
        max_depth=int(declared["depth"]),
        max_leaves=int(declared["max_leaves"]) if policy == "Lossguide" else None,
        min_leaf=int(declared["min_data_in_leaf"]),
        min_leaf_counts="nothing" if policy == "SymmetricTree" else "rows of the parent",
        monotone={place: int(sign) for rank, place in numeric.items() if (sign := signs.get(str(rank)))},
        subsampled=declared["bootstrap"].get("subsample", 1) < 1,
        parameters=declared | parameters.get("boosting_options", {}),
    )
