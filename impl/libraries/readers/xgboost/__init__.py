"""XGBoost: estimators, boosters, JSON and UBJSON."""

import json
import math
from dataclasses import replace
from typing import Any

import numpy as np

from treelemma.impl.errors import InputError
from treelemma.impl.libraries.ensemble import Ensemble
from treelemma.impl.libraries.formats import ubjson
from treelemma.impl.libraries.reader import Format, Reader
from treelemma.impl.libraries.readers.xgboost.document import decode_json
from treelemma.impl.libraries.readers.xgboost.learner import read_learner
from treelemma.impl.libraries.settings import Settings, directions
from treelemma.impl.libraries.thresholds import same_float32

DEFAULTS = Settings(max_depth=6, min_leaf_weight=1.0)


def read(model: Any) -> Ensemble:
    is_estimator = hasattr(model, "get_booster")
    if not hasattr(model, "save_raw") and not (is_estimator and model.__sklearn_is_fitted__()):
        raise InputError(f"This {type(model).__name__} is not a fitted model. Fit it first.")
    booster = model.get_booster() if is_estimator else model
    ensemble = read_learner(
        ubjson.decode(bytes(booster.save_raw("ubj")))["learner"], stops_early=is_estimator
    )
    settings = _settings(json.loads(booster.save_config())["learner"], ensemble)
    ensemble = replace(ensemble, estimator=type(model).__name__, settings=settings)
    if not is_estimator:
        return ensemble
    features, scoring = ensemble.features, ensemble.scoring
    if model.missing is not None and not math.isnan(model.missing):
        features = tuple(replace(one, missing_range=same_float32(model.missing)) for one in features)
    if not hasattr(model, "classes_"):
        scoring = replace(scoring, classes=None)
    elif (
        scoring.classes is None
        and scoring.outputs in {1, len(model.classes_)}
        and _chooses_one(model, scoring)
    ):
        # A classifier takes any other objective's output for a probability.
        scoring = replace(scoring, classes=np.asarray(model.classes_), cutoff=0.5)
    return replace(ensemble, features=features, scoring=scoring)


def _chooses_one(model: Any, scoring: Any) -> bool:
    return scoring.link.name == "identity" and (scoring.outputs == 1 or len(model.classes_) > 2)


def _settings(learner: dict[str, Any], ensemble: Ensemble) -> Settings:
    booster = learner["gradient_booster"]
    booster = booster.get("gbtree", booster)
    declared = booster["tree_train_param"]
    signs = [sign for sign in declared["monotone_constraints"].strip("()[] ").split(",") if sign.strip()]
    settings = Settings(
        objective=ensemble.settings.objective,
        max_depth=int(declared["max_depth"]) or None,
        max_leaves=int(declared["max_leaves"]) or None,
        min_leaf_weight=float(declared["min_child_weight"]),
        monotone=directions(signs),
        subsampled=float(declared["subsample"]) < 1,
        parameters=declared | booster["gbtree_train_param"],
    )
    # A booster that was loaded shows the defaults, whatever it was trained with. It has no metrics until it is
    # evaluated, and its trees may then still give it away.
    if replace(settings, objective="", parameters={}) != DEFAULTS:
        return settings
    nodes = ensemble.nodes
    assert nodes.weight is not None
    if not learner["metrics"] or (nodes.weight[nodes.parent >= 0] < 0.999).any() or nodes.depth.max() > 6:
        return ensemble.settings
    return settings


def _read_document(document: dict[str, Any]) -> Ensemble:
    learner = document["learner"]
    # An estimator marks the files that it saves, and it stops at its best round where a Booster does not.
    mark = learner["attributes"].get("scikit_learn")
    ensemble = read_learner(learner, stops_early=mark is not None)
    if mark is not None and json.loads(mark).get("_estimator_type") == "regressor":
        return replace(ensemble, scoring=replace(ensemble.scoring, classes=None))
    return ensemble


READER = Reader(
    package="xgboost",
    read=read,
    formats={
        "XGBoost JSON": Format(
            rb'\s*\{\s*("version"\s*:[^"]*)?"learner"', lambda data: _read_document(decode_json(data))
        ),
        "XGBoost UBJSON": Format(
            rb"\{[iUIlL]\x00*\x07learner", lambda data: _read_document(ubjson.decode(data))
        ),
    },
)
