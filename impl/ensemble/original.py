"""The model that an Ensemble was read from, and how to ask it for its own predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treelemma.impl.arrays import Floats

if TYPE_CHECKING:
    from treelemma.impl.ensemble.ensemble import Ensemble

Labels = Mapping[int, Sequence[Any]]  # For each categorical feature, each row's label.


class Answers(NamedTuple):
    """What a library gives for some rows. None where it has no such method."""

    scores: Any = None
    predictions: Any = None  # Through the link: for a classifier, the chances.
    classes: Any = None


Ask = Callable[[Floats, Labels], Answers]  # For coded rows, with their labels.


class Unavailable(Exception):
    """The library cannot be asked about a file. The message says why."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Original:
    ask: Ask
    version: str | None  # Of the library: the one that saved the file, or that holds the live model.
    sha256: str | None = None  # Of the file.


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


def has_pandas() -> bool:
    return find_spec("pandas") is not None


def frame_of(ensemble: "Ensemble", rows: Floats, columns: Mapping[int, Any]) -> Any:
    """The rows as a pandas frame, with these columns in place of their numbers."""
    table = import_module("pandas").DataFrame(
        {place: columns.get(place, own) for place, own in enumerate(rows.T)}
    )
    return table.set_axis(ensemble.feature_names, axis=1) if ensemble.named else table


def frame_of_categories(ensemble: "Ensemble", rows: Floats) -> Any:
    """For the libraries that take labels only from category columns."""
    columns = {}
    for place, feature in enumerate(ensemble.features):
        if feature.categories and (labels := feature.categories.labels):
            codes = np.nan_to_num(rows[:, place], nan=-1).astype(np.int64)
            columns[place] = import_module("pandas").Categorical.from_codes(codes, labels)
    return frame_of(ensemble, rows, columns)


def estimator_answers(model: Any, ensemble: "Ensemble", table: Any, scores: Any = None) -> Answers:
    """From the methods that every estimator in scikit-learn's style has."""
    chances = model.predict_proba(table) if hasattr(model, "predict_proba") else None
    if ensemble.scoring.classes is not None:
        return Answers(scores, chances, model.predict(table))
    return Answers(scores, model.predict(table) if chances is None else chances)


def of_estimator(model: Any, version: str | None, as_read: "Ensemble") -> Original:
    """For scikit-learn's estimators and our own, which take labels in any table."""

    def ask(rows: Floats, labels: Labels) -> Answers:
        columns = {place: _column(own) for place, own in labels.items()}
        table: Any = rows
        if as_read.named and has_pandas():
            table = frame_of(as_read, rows, columns)
        elif columns:
            table = np.column_stack([columns.get(place, own) for place, own in enumerate(rows.T)])
        scores = model.decision_function(table) if hasattr(model, "decision_function") else None
        return estimator_answers(model, as_read, table, scores)

    return Original(ask=ask, version=version)


def _column(labels: Sequence[Any]) -> Any:
    """Floats would round large labels, and would not be taken for truth values."""
    is_numeric = all(type(label) is float or (type(label) is int and abs(label) < 2**53) for label in labels)
    return np.array(labels, np.float64 if is_numeric else object)
