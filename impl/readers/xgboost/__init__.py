"""XGBoost: estimators, boosters, JSON and UBJSON."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import require_fitted
from treelemma.impl.ensemble.original import (
    Answers,
    Ask,
    Labels,
    Original,
    estimator_answers,
    frame_of_categories,
    has_pandas,
    loaded,
)
from treelemma.impl.ensemble.settings import Settings, directions
from treelemma.impl.ensemble.thresholds import same_float32
from treelemma.impl.readers.formats import ubjson
from treelemma.impl.readers.reader import NO_CHOICES, Choices, Format, Reader
from treelemma.impl.readers.roles import as_classifier, as_regressor
from treelemma.impl.readers.xgboost.document import decode_json
from treelemma.impl.readers.xgboost.learner import best_round, ensemble_of
from treelemma.impl.readers.xgboost.loadable import require_loadable

DEFAULTS = Settings(max_depth=6, min_leaf_weight=1.0)


def read(model: Any, choices: Choices = NO_CHOICES) -> Ensemble:
    is_estimator = hasattr(model, "get_booster")
    require_fitted(model, hasattr(model, "save_raw") or (is_estimator and model.__sklearn_is_fitted__()))
    booster = model.get_booster() if is_estimator else model
    document = ubjson.decode(bytes(booster.save_raw("ubj")))
    usual = "best" if is_estimator else "all"
    ensemble = ensemble_of(document, rounds := choices.rounds or usual)
    settings = _settings(json.loads(booster.save_config())["learner"], ensemble)
    ensemble = replace(ensemble, estimator=type(model).__name__, settings=settings)
    missing = model.missing if is_estimator else None
    if is_estimator:
        ensemble = _as_estimator(_with_missing(ensemble, missing), is_classifier=hasattr(model, "classes_"))
    ask = _asking_booster(lambda: booster, ensemble, document, rounds, missing)
    if is_estimator and rounds == usual:
        ask = _asking_estimator(model, ensemble)
    return replace(ensemble, original=Original(ask=ask, version=_version(document)))


def _read_file(data: bytes, document: dict[str, Any], choices: Choices) -> Ensemble:
    # An estimator marks the files that it saves. Before version 2, the mark holds its settings too.
    mark = json.loads(document["learner"]["attributes"].get("scikit_learn", "{}"))
    ensemble = _with_missing(ensemble_of(document, choices.rounds), mark.get("missing"))
    require_loadable(document)
    if kind := mark.get("_estimator_type"):
        ensemble = _as_estimator(ensemble, is_classifier=kind == "classifier")
    booster = cache(lambda: loaded("xgboost", lambda xgboost: xgboost.Booster(model_file=bytearray(data))))
    ask = _asking_booster(booster, ensemble, document, choices.rounds, mark.get("missing"))
    return replace(ensemble, original=Original(ask=ask, version=_version(document)))


def _version(document: dict[str, Any]) -> str:
    return ".".join(map(str, document["version"]))


def _with_missing(ensemble: Ensemble, missing: float | None) -> Ensemble:
    if missing is None or math.isnan(missing):
        return ensemble
    band = same_float32(missing)
    return replace(ensemble, features=tuple(replace(each, missing_range=band) for each in ensemble.features))


def _table(as_read: Ensemble, rows: Floats) -> Any:
    """Labels that are numbers must have the very type that they had in training, so those are given as codes."""
    listed = [each.categories.labels for each in as_read.features if each.categories]
    has_words = listed and all(labels and isinstance(labels[0], str) for labels in listed)
    return frame_of_categories(as_read, rows) if has_words and has_pandas() else rows


def _asking_estimator(model: Any, as_read: Ensemble) -> Ask:
    def ask(rows: Floats, _: Labels) -> Answers:
        table = _table(as_read, rows)
        answers = estimator_answers(model, as_read, table, model.predict(table, output_margin=True))
        # With two classes and a chance for each, predict marks the chances above a half, and names no class.
        return answers._replace(classes=None) if np.ndim(answers.classes) == 2 else answers

    return ask


def _asking_booster(
    booster: Callable[[], Any],
    as_read: Ensemble,
    document: dict[str, Any],
    rounds: str | None,
    missing: float | None,
) -> Ask:
    best = best_round(document["learner"]) if rounds == "best" else None
    options = {
        "iteration_range": (0, best[0] if best else 0),
        "missing": math.nan if missing is None else missing,
    }

    def ask(rows: Floats, _: Labels) -> Answers:
        predict = partial(
            booster().inplace_predict, _table(as_read, rows), validate_features=False, **options
        )
        if as_read.settings.objective == "multi:softmax":
            return Answers(predict(predict_type="margin"), classes=predict())
        return Answers(predict(predict_type="margin"), predict())

    return ask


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
            rb'\s*\{\s*("version"\s*:[^"]*)?"learner"',
            lambda data, choices: _read_file(data, decode_json(data), choices),
        ),
        "XGBoost UBJSON": Format(
            rb"\{[iUIlL]\x00*\x07learner",
            lambda data, choices: _read_file(data, ubjson.decode(data), choices),
        ),
    },
)
