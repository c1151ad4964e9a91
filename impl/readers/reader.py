"""What a module of `readers` declares, under the name READER; and how readers ask a library for its predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Answers, Ensemble, Labels, Unavailable
from treelemma.impl.errors import InputError


@dataclass(frozen=True)
class TableHints:
    """What a table that is meant for the model shows of its columns."""

    category_columns: Sequence[str]
    # The distinct values of a feature's column, if they are all numbers.
    numbers: Callable[[str], set[float]] = lambda _: set()


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a model does not say of itself, so that its user must."""

    rounds: Literal["best", "all"] | None = None  # Which trees of an early-stopped XGBoost model are meant.
    # Which of a LightGBM model's features were pandas categories in training: by name or place, or by a table.
    category_columns: Sequence[str | int] | None = None
    hints: TableHints | None = None


NO_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class Format:
    opening: bytes  # A regular expression that matches at the start of such a file, and of no other.
    read: Callable[[bytes, ReadOptions], Ensemble]


@dataclass(frozen=True, kw_only=True)
class Reader:
    package: str  # It reads instances of this package's classes, and of their subclasses.
    read: Callable[[Any, ReadOptions], Ensemble]
    formats: Mapping[str, Format] = field(default_factory=dict)  # By the name that users know.


def require_fitted(model: object, is_fitted: object) -> None:
    if not is_fitted:
        raise InputError(f"This {type(model).__name__} is not a fitted model. Fit it first.")


def installed(package: str) -> Any:
    try:
        return import_module(package)
    except (ImportError, OSError) as error:
        raise Unavailable(f"{package} is not installed") from error


def loaded(package: str, load: Callable[[Any], Any]) -> Any:
    """A file's model in its library. An older release may not know what a newer one saved."""
    library = installed(package)
    try:
        return load(library)
    except Exception as error:  # Each library raises its own kinds.
        raise Unavailable(f"{package} {library.__version__} cannot load the file") from error


def _frame(ensemble: Ensemble, rows: Floats, columns: Mapping[int, Any]) -> Any:
    """The rows as a pandas frame, with these columns in place of their numbers."""
    table = import_module("pandas").DataFrame(dict(enumerate(rows.T)) | dict(columns))
    return table.set_axis(ensemble.feature_names, axis=1) if ensemble.named else table


def frame_of_categories(ensemble: Ensemble, rows: Floats) -> Any:
    """For the libraries that take labels only from category columns. Without pandas, the codes must do."""
    if not find_spec("pandas"):
        return rows
    columns = {}
    for place, feature in enumerate(ensemble.features):
        if feature.categories and (labels := feature.categories.labels):
            codes = np.nan_to_num(rows[:, place], nan=-1).astype(np.int64)
            columns[place] = import_module("pandas").Categorical.from_codes(codes, labels)
    return _frame(ensemble, rows, columns)


def estimator_answers(model: Any, ensemble: Ensemble, table: Any, scores: Any = None) -> Answers:
    """From the methods that every estimator in scikit-learn's style has."""
    chances = model.predict_proba(table) if hasattr(model, "predict_proba") else None
    if ensemble.scoring.classes is not None:
        return Answers(scores, chances, model.predict(table))
    return Answers(scores, model.predict(table) if chances is None else chances)


def with_estimator(as_read: Ensemble, model: Any, version: str | None) -> Ensemble:
    """For scikit-learn's estimators and our own, which take labels in any table."""

    def ask(rows: Floats, labels: Labels) -> Answers:
        columns = {place: _column(own) for place, own in labels.items()}
        table: Any = rows
        if as_read.named and find_spec("pandas"):
            table = _frame(as_read, rows, columns)
        elif columns:
            table = np.column_stack([columns.get(place, own) for place, own in enumerate(rows.T)])
        scores = model.decision_function(table) if hasattr(model, "decision_function") else None
        return estimator_answers(model, as_read, table, scores)

    return as_read.with_original(ask, version)


def _column(labels: Sequence[Any]) -> Any:
    """Floats would round large labels, and would not be taken for truth values."""
    is_numeric = all(type(label) is float or (type(label) is int and abs(label) < 2**53) for label in labels)
    return np.array(labels, np.float64 if is_numeric else object)


def as_classifier(ensemble: Ensemble, classes: ArrayLike) -> Ensemble:
    """In XGBoost and LightGBM the estimator, and not the objective, says whether a model predicts classes.

    A classifier takes whatever its objective predicts for the chance of a class.
    """
    scoring, labels = ensemble.scoring, np.asarray(classes)
    if scoring.link.name in {"exp", "softplus", "signed-square"}:
        raise ensemble.refusal(
            f"classes that it chooses by the objective {ensemble.settings.objective!r}",
            "Fit it with an objective for classes, or as a regressor.",
        )
    return ensemble.with_scoring(classes=labels, cutoff=np.inf if len(labels) == 1 else scoring.cutoff)
