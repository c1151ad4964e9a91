"""LightGBM: estimators, boosters and text files."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import LINEAR_LEAVES, require_fitted
from treelemma.impl.ensemble.original import (
    Answers,
    Labels,
    Original,
    estimator_answers,
    frame_of_categories,
    has_pandas,
    installed,
    loaded,
)
from treelemma.impl.readers.lightgbm.linear import Lines
from treelemma.impl.readers.lightgbm.text import parse
from treelemma.impl.readers.reader import NO_CHOICES, Choices, Format, Reader
from treelemma.impl.readers.roles import as_classifier, as_regressor


def read(model: Any, choices: Choices = NO_CHOICES) -> Ensemble:
    is_booster = hasattr(model, "model_to_string")
    require_fitted(model, is_booster or getattr(model, "fitted_", False))
    booster = model if is_booster else model.booster_
    ensemble, lines = parse(_text_of(booster), choices)
    ensemble = replace(_with_own_sigmoid(ensemble, booster), estimator=type(model).__name__)
    ensemble = ensemble if is_booster else _as_estimator(ensemble, model)
    return _unless_linear(_with_original(ensemble, lambda: model, installed("lightgbm").__version__), lines)


def _read_file(data: bytes, choices: Choices) -> Ensemble:
    ensemble, lines = parse(data, choices)
    # Given the trees' sizes, LightGBM parses them in threads, where a wrong size ends the whole process.
    text = cache(lambda: re.sub(r"\ntree_sizes=.*", "", data.decode().replace("\r\n", "\n"), count=1))
    booster = cache(lambda: loaded("lightgbm", lambda lightgbm: lightgbm.Booster(model_str=text())))
    return _unless_linear(_with_original(ensemble, booster, None), lines)


def _with_original(as_read: Ensemble, model: Callable[[], Any], version: str | None) -> Ensemble:
    has_labels = any(each.categories and each.categories.labels for each in as_read.features)

    def ask(rows: Floats, _: Labels) -> Answers:
        # A category column with no labels at all cannot be told from a column of codes, so it takes an array.
        takes_frame = (
            has_labels and has_pandas() and all(getattr(model(), "booster_", model()).pandas_categorical)
        )
        table = frame_of_categories(as_read, rows) if takes_frame else rows
        scores = model().predict(table, raw_score=True)
        if hasattr(model(), "model_to_string"):
            return Answers(scores, model().predict(table))
        return estimator_answers(model(), as_read, table, scores)

    return replace(as_read, original=Original(ask=ask, version=version))


def _with_own_sigmoid(ensemble: Ensemble, booster: Any) -> Ensemble:
    """The text keeps six digits of it. A booster that is still in training has not been through the text."""
    link, exact = ensemble.scoring.link, float(booster.params.get("sigmoid", 1))
    if not hasattr(booster, "train_set") or float(f"{exact:g}") != link.slope:
        return ensemble
    return replace(ensemble, scoring=replace(ensemble.scoring, link=replace(link, slope=exact)))


def _text_of(booster: Any) -> bytes:
    """Up to the best round, as `predict` goes. `model_to_string` would write it twice, first to learn its length."""
    with TemporaryDirectory() as folder:
        booster.save_model(path := Path(folder, "model.txt"))
        return path.read_bytes()


def _as_estimator(ensemble: Ensemble, model: Any) -> Ensemble:
    # An estimator passes its parameters on to every prediction.
    if str(model.get_params().get("pred_early_stop")).lower() in {"true", "+"}:
        raise ensemble.refusal("predictions that may skip trees", "Set pred_early_stop=False.")
    # With a custom objective, a classifier gives scores and no classes.
    if hasattr(model, "classes_") and ensemble.settings.objective != "custom":
        return as_classifier(ensemble, model.classes_)
    return as_regressor(ensemble)


def _unless_linear(ensemble: Ensemble, lines: Lines | None) -> Ensemble:
    if lines is not None:
        refusal = ensemble.refusal(LINEAR_LEAVES, "Fit it with linear_tree=False.")
        refusal.scores = partial(lines.scores, ensemble)
        raise refusal
    return ensemble


READER = Reader(
    package="lightgbm",
    read=read,
    formats={"LightGBM text": Format(rb"tree\r?\nversion=", _read_file)},
)
