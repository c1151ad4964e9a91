"""GradientBoosting, on CART trees, and HistGradientBoosting, in which x <= t goes left."""

import math
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

from treelemma.impl.arrays import NONE, Floats
from treelemma.impl.ensemble.assembly import Draft, assemble, bitset_codes, category_sets, joined
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import Unrepresentable, require, require_known
from treelemma.impl.ensemble.features import Feature
from treelemma.impl.ensemble.limits import limited
from treelemma.impl.ensemble.scoring import Link, Scoring
from treelemma.impl.ensemble.settings import Settings, directions
from treelemma.impl.ensemble.thresholds import unchanged
from treelemma.impl.readers.scikit_learn import trees

LINKS = {
    "IdentityLink": Link(),
    "LogLink": Link("exp"),
    "LogitLink": Link("logistic"),
    "HalfLogitLink": Link("logistic", 2.0),
    "MultinomialLogit": Link("softmax"),
}
HISTOGRAM_FIELDS = (
    "value", "count", "feature_idx", "num_threshold", "missing_go_to_left", "left", "right", "gain", "depth",
    "is_leaf", "bin_threshold", "is_categorical", "bitset_idx",
)  # fmt: skip


def _scoring(model: Any, base: Floats, rounds: int, *, cutoff: float) -> Scoring:
    link = type(model._loss.link).__name__
    require_known([link], LINKS, "link")
    return Scoring(
        base=np.array(base, np.float64).ravel(),
        first_output=np.tile(np.arange(limited(base.size, "outputs")), rounds),
        link=LINKS[link],
        classes=np.asarray(model.classes_) if is_classifier(model) else None,
        cutoff=np.inf if len(getattr(model, "classes_", ())) == 1 else cutoff,
    )


def read_gradient_boosting(model: Any) -> Ensemble:
    start = model.init_
    random = getattr(start, "strategy", None) == "stratified"
    if start != "zero" and (type(start) not in {DummyClassifier, DummyRegressor} or random):
        raise Unrepresentable("an initial estimator that is not constant", "Fit it with init=None.")
    members = model.estimators_.ravel()
    records, values = zip(*map(trees.stored, members), strict=True)
    features = trees.features_of(model, model)
    nodes = trees.nodes_of(records, model.learning_rate * np.concatenate(values), features)
    # This asks the constant estimator alone. No tree is walked.
    base = model._raw_predict_init(np.zeros((1, len(features)), np.float32))
    subsampled = model.subsample < 1 or model.n_iter_no_change is not None
    assert nodes.count is not None
    return Ensemble(
        library="scikit-learn",
        estimator=type(model).__name__,
        features=features,
        named=trees.is_named(model),
        nodes=nodes,
        # A tie goes to the second class.
        scoring=_scoring(model, base, len(model.estimators_), cutoff=-math.ulp(0)),
        settings=trees.settings_of(model, members[0], nodes, rows=None, subsampled=subsampled),
    )


def read_histogram_boosting(model: Any) -> Ensemble:
    predictors = [predictor for round_ in model._predictors for predictor in round_]
    require_known(
        {name for each in predictors for name in each.nodes.dtype.names}, HISTOGRAM_FIELDS, "node field"
    )
    names = trees.names_of(model)
    categorical = np.zeros(len(names), bool) if model.is_categorical_ is None else model.is_categorical_
    require(len(categorical) == len(names), "a feature has no kind")
    # The trees see the categorical columns first.
    columns = np.argsort(~categorical, kind="stable")

    def column(name: str, dtype: Any) -> Any:
        return joined((predictor.nodes[name] for predictor in predictors), dtype)

    is_leaf, feature = column("is_leaf", bool), column("feature_idx", np.int64)
    require(feature.min() >= 0, "a split's feature does not exist")
    members = [
        bitset_codes(predictor.raw_left_cat_bitsets[node["bitset_idx"]])
        for predictor in predictors
        for node in predictor.nodes[
            (predictor.nodes["is_categorical"] != 0) & (predictor.nodes["is_leaf"] == 0)
        ]
    ]
    draft = Draft(
        sizes=np.array([len(predictor.nodes) for predictor in predictors]),
        left=np.where(is_leaf, NONE, column("left", np.int64)),
        right=column("right", np.int64),
        feature=columns[feature],
        threshold=column("num_threshold", np.float64),
        missing_left=column("missing_go_to_left", bool),
        value=column("value", np.float64),
        count=column("count", np.float64),
        gain=column("gain", np.float64),
        sets=category_sets(np.flatnonzero(column("is_categorical", bool) & ~is_leaf), members),
    )
    features = tuple(Feature(name=name) for name in names)
    if categorical.any():
        features = trees.with_categories(
            features, categorical, model._preprocessor.named_transformers_["encoder"]
        )
    signs = model.monotonic_cst
    return Ensemble(
        library="scikit-learn",
        estimator=type(model).__name__,
        features=features,
        named=trees.is_named(model),
        nodes=assemble(draft, unchanged),
        scoring=_scoring(model, model._baseline_prediction, len(model._predictors), cutoff=0.0),
        settings=Settings(
            objective=str(model.loss),
            max_depth=None if model.max_depth is None else int(model.max_depth),
            max_leaves=None if model.max_leaf_nodes is None else int(model.max_leaf_nodes),
            min_leaf=int(model.min_samples_leaf),
            monotone=directions([signs.get(name, 0) for name in names] if isinstance(signs, dict) else signs),
            subsampled=bool(model.do_early_stopping_ and model._use_validation_data),
            parameters=model.get_params(deep=False),
        ),
    )
