"""CatBoost: estimators, cbm and JSON."""

import json
import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from treelemma.impl.arrays import NONE, Floats
from treelemma.impl.ensemble.assembly import Draft, assemble, float32_at_most, joined, offsets, positions
from treelemma.impl.ensemble.ensemble import Answers, Ensemble, Labels, Settings
from treelemma.impl.ensemble.errors import Unrepresentable, limited, require
from treelemma.impl.ensemble.features import OTHER, Categories, Feature, as_text
from treelemma.impl.ensemble.nodes import CategorySets
from treelemma.impl.ensemble.scoring import Link, LinkName, Scoring, link_of
from treelemma.impl.errors import InputError
from treelemma.impl.readers import reader
from treelemma.impl.readers.catboost.files import SavedFeature, SavedModel, parse_cbm, parse_json
from treelemma.impl.readers.reader import NO_OPTIONS, Format, Reader, ReadOptions, require_fitted


def read(model: Any, _: ReadOptions = NO_OPTIONS) -> Ensemble:
    require_fitted(model, hasattr(model, "is_fitted") and model.is_fitted())
    # What pickling stores: the bytes of a cbm file, with no trip to the disk.
    saved = parse_cbm(model._serialize_model())
    ensemble = replace(_ensemble(saved), estimator=type(model).__name__)
    is_estimator = any(
        each.__name__ in ("CatBoostRegressor", "CatBoostClassifier") for each in type(model).__mro__
    )
    # Only a regressor's predict applies this link.
    if not is_estimator and ensemble.scoring.link.name == "exp":
        ensemble = ensemble.with_scoring(link=Link())
    return _with_original(ensemble, saved, lambda: model, is_estimator=is_estimator)


def _read_file(data: bytes, saved: SavedModel, form: str) -> Ensemble:
    def load(catboost: Any) -> Any:
        with TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(data)
            return catboost.CatBoost().load_model(str(Path(folder, "model")), format=form)

    model = cache(lambda: reader.loaded("catboost", load))
    return _with_original(_ensemble(saved), saved, model, is_estimator=False)


def _with_original(
    as_read: Ensemble, saved: SavedModel, model: Callable[[], Any], *, is_estimator: bool
) -> Ensemble:
    places, link = as_read.places or range(len(as_read.features)), as_read.scoring.link.name

    def ask(rows: Floats, labels: Labels) -> Answers:
        table = np.zeros((len(rows), max(places) + 1), object if labels else np.float64)
        for place, (column, own) in enumerate(zip(places, rows.T, strict=True)):
            table[:, column] = list(map(_spelling, labels[place])) if place in labels else own
        scores = reader.installed("catboost").CatBoost.predict(
            model(), table, prediction_type="RawFormulaVal"
        )
        if is_estimator:
            answers = reader.estimator_answers(model(), as_read, table, scores)
        elif link == "identity":
            answers = Answers(scores, scores)
        else:
            answers = Answers(scores, model().predict(table, "Exponent" if link == "exp" else "Probability"))
        # With classes_count, a class that training never saw has a column too, in which the score is -inf.
        if scores.ndim == 2 and scores.shape[1] > as_read.scoring.outputs:
            seen = np.isfinite(scores).any(axis=0)
            return answers._replace(scores=scores[:, seen], predictions=answers.predictions[:, seen])
        return answers

    version = re.search(r"tags/v([\d.]+)", str(saved.information.get("catboost_version_info", "")))
    return as_read.with_original(ask, version[1] if version else None)


OBJECTIVES: dict[LinkName, str] = {
    "identity": "RMSE MAE MAPE RMSPE Quantile MultiQuantile GroupQuantile LogLinQuantile Expectile Huber LogCosh Lq "
    "Cox SurvivalAft MultiRMSE MultiRMSEWithMissingValues PairLogit PairLogitPairwise YetiRank YetiRankPairwise "
    "QueryRMSE QuerySoftMax QueryCrossEntropy StochasticFilter StochasticRank LambdaMart Combination "
    "UserPerObjMetric UserQuerywiseMetric PythonUserDefinedPerObject PythonUserDefinedMultiTarget",
    "logistic": "Logloss CrossEntropy Focal MultiClassOneVsAll MultiLogloss MultiCrossEntropy",
    "exp": "Poisson Tweedie",
    "softmax": "MultiClass",
}
SEVERAL_TARGETS = {"MultiLogloss", "MultiCrossEntropy"}


def _ensemble(saved: SavedModel) -> Ensemble:
    by_place = {column.place: column for column in saved.columns}
    require(len(by_place) == len(saved.columns) and min(by_place) >= 0, "a feature has no place of its own")
    width, named = limited(max(by_place) + 1, "features"), any(column.name for column in saved.columns)
    # drop_unused_features leaves holes. Without names, they are needed to show where the other features lie.
    places = sorted(by_place) if named else list(range(width))
    columns = [by_place.get(place, SavedFeature(place, NONE, "", ())) for place in places]
    features = tuple(
        Feature(
            name=str(column.name or column.place) if named else f"x{column.place}",
            categories=_categories(column.tests, saved.labels) if column.is_categorical else None,
            accepts_missing=not column.is_categorical,
        )
        for column in columns
    )
    parameters = _section(saved.information, "params")
    loss = parameters.get("loss_function", {}).get("type", "")
    if loss == "RMSEWithUncertainty":
        raise Unrepresentable("a mean and a variance with different links", "Fit it with RMSE.")
    link = "identity" if loss == "" else link_of(loss, OBJECTIVES)  # A sum of models may name no loss.
    return Ensemble(
        library="CatBoost",
        estimator="CatBoost",
        features=features,
        named=named,
        nodes=assemble(_draft(saved, places), float32_at_most),
        scoring=_scoring(saved, parameters, loss, link),
        settings=_settings(parameters, loss, columns),
        places=tuple(places) if len(by_place) < width else None,
    )


def _section(information: Mapping[str, Any], name: str) -> dict[str, Any]:
    """cbm keeps these as JSON text."""
    section = information.get(name, {})
    return dict(json.loads(section) if isinstance(section, str) else section)


def _draft(saved: SavedModel, places: list[int]) -> Draft:
    sizes, left, right, test, leaf = saved.structure
    is_leaf, counts = left < 0, [len(column.tests) for column in saved.columns]
    require((np.where(is_leaf, leaf, test) >= 0).all() and test.max() < sum(counts), "a split has no test")
    leaves = leaf[is_leaf]
    each_once = len(leaves) == len(saved.values) == leaves.max() + 1 and np.bincount(leaves).all()
    require(each_once, "a leaf has no value of its own")
    require(len(saved.weights) in {0, len(leaves)}, "a leaf has no weight")
    limited(len(left) * limited(saved.values.shape[1], "outputs"), "leaf values")

    def by_node(name: str, dtype: Any) -> Any:
        """A column's property, at each node that tests it. The last entry is for NONE."""
        by_column = np.array([*(getattr(one, name) for one in saved.columns), 0], dtype)
        return np.repeat(by_column, [*counts, 1])[test]

    # A row with the label goes right. Our sets go left, so these splits' children change places.
    swapped = np.flatnonzero(by_node("is_categorical", np.bool_))
    left[swapped], right[swapped] = right[swapped], left[swapped]
    codes = positions(np.array(counts))[test[swapped]]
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
        sets=CategorySets(swapped, np.arange(len(swapped) + 1), codes),
    )


def _scoring(saved: SavedModel, parameters: dict[str, Any], loss: str, link: LinkName) -> Scoring:
    outputs = saved.values.shape[1]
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
        first_output=np.zeros(len(saved.structure.sizes), np.int64),
        link=Link(link),
        sequential=False,  # It scales the sum, and adds the bias last.
        classes=classes,
        cutoff=-math.log(1 / chance - 1) + 0.0 if 0 < chance < 1 else math.copysign(math.inf, chance - 0.5),
    )


def _settings(parameters: dict[str, Any], loss: str, columns: list[SavedFeature]) -> Settings:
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


# A CatBoost model keeps only the hashes of its categories' labels.

# CatBoost takes a truth value for the label 1 or 0, where a text file has a word.
TRUTHS = {"true": "1", "false": "0"}


def _categories(hashes: Sequence[float], labels: Mapping[int, str]) -> Categories:
    """A label's code is its hash's place in `hashes`. `labels` holds those that the file does."""
    codes = {int(value) % 2**32: code for code, value in enumerate(hashes)}
    known = tuple(map(labels.get, codes))
    return Categories(labels=known, lookup=_HashLookup(codes, known))


class _HashLookup:
    def __init__(self, by_hash: Mapping[int, int], known: tuple[str | None, ...]) -> None:
        self.by_hash, self.is_whole = by_hash, None not in known
        # Hashing is slow, so each label's code is kept.
        self.by_text = {text: code for code, text in enumerate(known) if text is not None}

    def __call__(self, labels: Sequence[Hashable]) -> list[int]:
        texts = list(map(_spelling, labels))
        if texts and not self.is_whole and (new := {*texts, *TRUTHS.values()} - self.by_text.keys()):
            hashes = _hashes(list(new))
            self.by_text |= {text: self.by_hash.get(hashes[text], OTHER) for text in new}
        return list(map(self._code, texts))

    def _code(self, text: str) -> int:
        code = self.by_text.get(text, OTHER)
        return self.by_text.get(TRUTHS.get(text.lower(), text), OTHER) if code == OTHER else code


def _spelling(label: Hashable) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return str(int(label)) if isinstance(label, bool | np.bool_) else as_text(label)


def _hashes(labels: list[str]) -> dict[str, int]:
    """CatBoost shows its hashes only when it saves a model with a pool, so we fit the least model that will do."""
    try:
        import catboost
    except ImportError as error:
        raise InputError(
            "The model keeps only hashes of its categories, and matching labels to them takes CatBoost. "
            'Run `pip install catboost`, or save the model with format="json" and pool=the training data.'
        ) from error
    least = {"iterations": 1, "depth": 1, "one_hot_max_size": 2, "thread_count": 1, "silent": True}
    model = catboost.CatBoost(least | {"allow_writing_files": False})
    model.fit(catboost.Pool([["a"], ["b"]], [0, 1], cat_features=[0]))
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(
            str(path), format="json", pool=catboost.Pool([[label] for label in labels], cat_features=[0])
        )
        listed = json.loads(path.read_bytes())["features_info"]["cat_features_hash"]
    hashes = {entry["value"]: entry["hash"] for entry in listed}
    # Of two labels that share a hash, only one is listed.
    lost = [label for label in labels if label not in hashes]
    return hashes | _hashes(lost) if 0 < len(lost) < len(labels) else hashes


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
