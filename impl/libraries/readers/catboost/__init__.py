"""CatBoost: estimators, cbm and JSON."""

from dataclasses import replace
from typing import Any

from treelemma.impl.libraries.ensemble import Ensemble
from treelemma.impl.libraries.errors import require_fitted
from treelemma.impl.libraries.reader import Format, Reader
from treelemma.impl.libraries.readers.catboost.cbm import parse_cbm
from treelemma.impl.libraries.readers.catboost.document import parse_json
from treelemma.impl.libraries.readers.catboost.model import ensemble_of


def read(model: Any) -> Ensemble:
    require_fitted(model, hasattr(model, "is_fitted") and model.is_fitted())
    # What pickling stores: the bytes of a cbm file, with no trip to the disk.
    return replace(ensemble_of(parse_cbm(model._serialize_model())), estimator=type(model).__name__)


READER = Reader(
    package="catboost",
    read=read,
    formats={
        "CatBoost cbm": Format(rb"CBM1", lambda data: ensemble_of(parse_cbm(data))),
        "CatBoost JSON": Format(
            rb'\s*\{\s*"(ctr_data|features_info|model_info|oblivious_trees|scale_and_bias|trees)"',
            lambda data: ensemble_of(parse_json(data)),
        ),
    },
)
