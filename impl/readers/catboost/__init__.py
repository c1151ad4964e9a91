"""CatBoost: estimators, cbm and JSON."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import require_fitted
from treelemma.impl.ensemble.original import Answers, Labels, Original, estimator_answers, installed, loaded
from treelemma.impl.ensemble.scoring import Link
from treelemma.impl.readers.catboost.cbm import parse_cbm
from treelemma.impl.readers.catboost.document import parse_json
from treelemma.impl.readers.catboost.labels import spelling
from treelemma.impl.readers.catboost.model import ensemble_of
from treelemma.impl.readers.catboost.saved import Saved
from treelemma.impl.readers.reader import NO_CHOICES, Choices, Format, Reader


def read(model: Any, _: Choices = NO_CHOICES) -> Ensemble:
    require_fitted(model, hasattr(model, "is_fitted") and model.is_fitted())
    # What pickling stores: the bytes of a cbm file, with no trip to the disk.
    saved = parse_cbm(model._serialize_model())
    ensemble = replace(ensemble_of(saved), estimator=type(model).__name__)
    is_estimator = any(
        each.__name__ in ("CatBoostRegressor", "CatBoostClassifier") for each in type(model).__mro__
    )
    # Only a regressor's predict applies this link.
    if not is_estimator and ensemble.scoring.link.name == "exp":
        ensemble = replace(ensemble, scoring=replace(ensemble.scoring, link=Link()))
    return _with_original(ensemble, saved, lambda: model, is_estimator=is_estimator)


def _read_file(data: bytes, saved: Saved, form: str) -> Ensemble:
    def load(catboost: Any) -> Any:
        with TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(data)
            return catboost.CatBoost().load_model(str(Path(folder, "model")), format=form)

    return _with_original(
        ensemble_of(saved), saved, cache(lambda: loaded("catboost", load)), is_estimator=False
    )


def _with_original(
    as_read: Ensemble, saved: Saved, model: Callable[[], Any], *, is_estimator: bool
) -> Ensemble:
    places = as_read.places or range(len(as_read.features))
    through_link = {"identity": "RawFormulaVal", "exp": "Exponent"}.get(
        as_read.scoring.link.name, "Probability"
    )

    def ask(rows: Floats, labels: Labels) -> Answers:
        table = np.zeros((len(rows), max(places) + 1), object if labels else np.float64)
        for place, (column, own) in enumerate(zip(places, rows.T, strict=True)):
            table[:, column] = list(map(spelling, labels[place])) if place in labels else own
        scores = installed("catboost").CatBoost.predict(model(), table, prediction_type="RawFormulaVal")
        if is_estimator:
            answers = estimator_answers(model(), as_read, table, scores)
        else:
            answers = Answers(
                scores, scores if through_link == "RawFormulaVal" else model().predict(table, through_link)
            )
        # With classes_count, a class that training never saw has a column too, in which the score is -inf.
        if scores.ndim == 2 and scores.shape[1] > as_read.scoring.outputs:
            seen = np.isfinite(scores).any(axis=0)
            return answers._replace(scores=scores[:, seen], predictions=answers.predictions[:, seen])
        return answers

    version = re.search(r"tags/v([\d.]+)", str(saved.information.get("catboost_version_info", "")))
    return replace(as_read, original=Original(ask=ask, version=version[1] if version else None))


READER = Reader(
    package="catboost",
    read=read,
    formats={
        "CatBoost cbm": Format(rb"CBM1", lambda data, _: _read_file(data, parse_cbm(data), "cbm")),
        "CatBoost JSON": Format(
            rb'\s*\{\s*"(ctr_data|features_info|model_info|oblivious_trees|scale_and_bias|trees)"',
            lambda data, _: _read_file(data, parse_json(data), "json"),
        ),
    },
)
