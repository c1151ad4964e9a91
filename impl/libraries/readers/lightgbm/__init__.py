"""LightGBM: estimators, boosters and text files."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from treelemma.impl.libraries.ensemble import Ensemble
from treelemma.impl.libraries.errors import LINEAR_LEAVES, require_fitted
from treelemma.impl.libraries.reader import Format, Reader
from treelemma.impl.libraries.readers.lightgbm.linear import Lines
from treelemma.impl.libraries.readers.lightgbm.text import parse
from treelemma.impl.libraries.roles import as_classifier, as_regressor


def read(model: Any) -> Ensemble:
    is_booster = hasattr(model, "model_to_string")
    require_fitted(model, is_booster or getattr(model, "fitted_", False))
    ensemble, lines = parse(_text_of(model if is_booster else model.booster_))
    ensemble = replace(ensemble, estimator=type(model).__name__)
    return _unless_linear(ensemble if is_booster else _as_estimator(ensemble, model), lines)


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
    formats={"LightGBM text": Format(rb"tree\r?\nversion=", lambda data: _unless_linear(*parse(data)))},
)
