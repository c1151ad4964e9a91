"""XGBoost: estimators, boosters, JSON and UBJSON."""

import json
import math
from dataclasses import replace
from typing import Any

from treelemma.impl.libraries.ensemble import Ensemble
from treelemma.impl.libraries.errors import require_fitted
from treelemma.impl.libraries.formats import ubjson
from treelemma.impl.libraries.reader import Format, Reader
from treelemma.impl.libraries.readers.xgboost.document import decode_json
from treelemma.impl.libraries.readers.xgboost.learner import ensemble_of
from treelemma.impl.libraries.roles import as_classifier, as_regressor
from treelemma.impl.libraries.settings import Settings, directions
from treelemma.impl.libraries.thresholds import same_float32

DEFAULTS = Settings(max_depth=6, min_leaf_weight=1.0)


def read(model: Any) -> Ensemble:
    is_estimator = hasattr(model, "get_booster")
    require_fitted(model, hasattr(model, "save_raw") or (is_estimator and model.__sklearn_is_fitted__()))
    booster = model.get_booster() if is_estimator else model
    ensemble = ensemble_of(ubjson.decode(bytes(booster.save_raw("ubj"))), stops_early=is_estimator)
    settings = _settings(json.loads(booster.save_config())["learner"], ensemble)
    ensemble = replace(ensemble, estimator=type(model).__name__, settings=settings)
    if not is_estimator:
        return ensemble
    if model.missing is not None and not math.isnan(model.missing):
        band = same_float32(model.missing)
        features = tuple(replace(feature, missing_range=band) for feature in ensemble.features)
        ensemble = replace(ensemble, features=features)
    return _as_estimator(ensemble, is_classifier=hasattr(model, "classes_"))


def _read_document(document: dict[str, Any]) -> Ensemble:
    # An estimator marks the files that it saves, and it stops at its best round where a Booster does not.
    mark = document["learner"]["attributes"].get("scikit_learn")
    ensemble = ensemble_of(document, stops_early=mark is not None)
    kind = json.loads(mark or "{}").get("_estimator_type")
    return _as_estimator(ensemble, is_classifier=kind == "classifier") if kind else ensemble


def _as_estimator(ensemble: Ensemble, *, is_classifier: bool) -> Ensemble:
    if is_classifier:
        return as_classifier(ensemble, [0, 1]) if ensemble.scoring.outputs == 1 else ensemble
    return ensemble if ensemble.settings.objective == "multi:softmax" else as_regressor(ensemble)


def _settings(learner: dict[str, Any], ensemble: Ensemble) -> Settings:
    booster = learner["gradient_booster"]
    booster = booster.get("gbtree", booster)
    declared = booster.get("tree_train_param")
    if declared is None:  # Before version 2, each updater kept its own.
        return ensemble.settings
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
