"""A model's inputs: their names, what they may hold, and how labels become codes and tables become rows."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import narwhals as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray

from treelemma.impl.arrays import Flags, Floats
from treelemma.impl.errors import InputError
from treelemma.impl.names import find_each

OTHER = -1  # A code that is in no split's set.


@dataclass(frozen=True, kw_only=True)
class Categories:
    """How a categorical feature's labels become the codes that rows and splits hold."""

    # The label of each code. With no labels, data must hold codes. Under a `lookup`, None is a label that the
    # model did not keep; otherwise it is a category in its own right, and only NaN is missing.
    labels: tuple[Hashable, ...] = ()
    # What the library does with any other label: treats it as missing, as in no set, as the next known one; or stops.
    unseen: Literal["missing", "other", "next", "rejected"] = "other"
    ordered: bool = False  # Whether the codes are split by thresholds, as numbers are, and not by sets.
    codes_in_arrays: bool = False  # Whether the library takes labels from data frames only.
    # For a library that keeps hashes of labels: the code of each of these labels, or OTHER.
    lookup: Callable[[Sequence[Hashable]], list[int]] | None = None

    @property
    def none_is_label(self) -> bool:
        return self.lookup is None and None in self.labels

    def known_codes(self, labels: list[Hashable]) -> list[tuple[Hashable, float | None]]:
        """Each label with its code: NaN for a gap, and None if training did not see it."""
        if self.lookup:
            codes: dict[Hashable, float] = dict(self.looked_up(labels))
        else:
            # A text file does not tell 10 from "10", so a label that is not there as given may be as text.
            codes = {label: code for code, label in enumerate(self.labels)}
            codes = {as_text(label): code for label, code in codes.items() if label is not None} | codes
        codes.setdefault(None, math.nan)
        return [
            (label, codes.get(label, codes.get(as_text(label))) if label == label else math.nan)
            for label in labels
        ]

    def looked_up(self, labels: Iterable[Hashable]) -> dict[Hashable, int]:
        assert self.lookup is not None
        present = [label for label in labels if label is not None and label == label]
        return dict(zip(present, self.lookup(present), strict=True))


@dataclass(frozen=True, kw_only=True)
class Feature:
    name: str
    categories: Categories | None = None
    accepts_missing: bool = True
    largest: float = math.inf  # The library rejects values of greater magnitude.
    # Values in it, ends included, are missing just as NaN is.
    missing_range: tuple[float, float] | None = None

    @property
    def is_categorical(self) -> bool:
        """Whether its splits have sets of codes, not thresholds."""
        return self.categories is not None and not self.categories.ordered

    @property
    def lists_categories(self) -> bool:
        """Whether its known categories can be gone through. A search then leaves out the unknown ones."""
        return self.categories is not None and self.categories.lookup is None

    def with_gaps(self, values: Floats) -> Floats:
        """Coded values, with NaN for all that the model reads as missing."""
        if self.missing_range is None:
            return values
        return np.where(is_missing(values, *self.missing_range), np.nan, values)

    def encode(self, values: NDArray[Any]) -> Floats:
        """A table's column as the numbers that are routed: NaN for gaps, and codes for labels."""
        if self.categories is None or not (self.categories.labels or self.categories.lookup):
            return self.numbers(values)
        distinct, places = _distinct(values)
        codes = self.categories.known_codes(distinct)
        return np.array([self._unseen_code(label) if code is None else code for label, code in codes])[places]

    def encode_levels(self, levels: Sequence[Hashable], places: NDArray[np.intp], *, gap: Hashable) -> Floats:
        """As `encode`, for a column given as its distinct values and each row's place among them, or -1 for `gap`."""
        slots, codes = places + 1, np.empty(len(levels) + 1)
        used = np.flatnonzero(np.bincount(slots))  # A label that no row holds must not be refused.
        codes[used] = self.encode(np.fromiter([gap, *levels], object)[used])
        return codes.take(slots)

    def numbers(self, values: NDArray[Any]) -> Floats:
        try:
            return np.asarray(values, dtype=np.float64)
        except (TypeError, ValueError) as error:
            wanted = "numbers" if self.categories is None else "codes, as the model does not keep its labels"
            raise InputError(f"Feature {self.name!r} takes {wanted}: {error}. Give it numbers.") from error

    def unseen(self, values: NDArray[Any]) -> list[Hashable]:
        """The labels in a column that training did not see. Empty if the model does not say what it saw."""
        if self.categories is None or not self.categories.labels or self.categories.lookup:
            return []
        return [label for label, code in self.categories.known_codes(_distinct(values)[0]) if code is None]

    def decode(self, number: float) -> Hashable:
        """What a table would hold to give this number; None if missing. A code with no label stays a number."""
        none_is_label = self.categories is not None and self.categories.none_is_label
        if math.isnan(number):
            return math.nan if none_is_label else None
        if self.categories is None:
            return float(number)
        labels, code = self.categories.labels, math.floor(number)
        is_kept = 0 <= code < len(labels) and (labels[code] is not None or none_is_label)
        return labels[code] if is_kept else code

    def spellings(self, seen: Iterable[Hashable]) -> dict[float, Hashable]:
        """Where labels are hashed: a label for each code that has one among those seen or kept, and for OTHER."""
        assert self.categories is not None
        codes, other = self.categories.looked_up(dict.fromkeys(seen)), "other"
        kept = {code: label for code, label in enumerate(self.categories.labels) if label is not None}
        while other in codes or other in kept.values():
            other += "?"
        return dict([(OTHER, other), *kept.items(), *zip(codes.values(), codes, strict=True)])

    def _unseen_code(self, label: Any) -> float:
        assert self.categories is not None
        if self.categories.unseen in {"missing", "other"}:
            return math.nan if self.categories.unseen == "missing" else OTHER
        labels: tuple[Any, ...] = self.categories.labels
        alike = isinstance(label, str) == isinstance(labels[0], str)
        later = [known for known in labels if alike and known > label]
        if not later or self.categories.unseen == "rejected":
            raise InputError(
                f"Feature {self.name!r} holds {label!r}, which training did not see and the library rejects. "
                "Leave those rows out, or make the value missing."
            )
        return labels.index(min(later))


def is_missing(x: Any, low: Any, high: Any) -> Any:
    """Whether x is missing, in a feature with this missing range. For arrays and, in the kernels, for numbers."""
    return (x != x) | ((low <= x) & (x <= high))


def missing_ranges(features: Sequence[Feature]) -> Floats:
    """[feature, 2]: the ends of each `missing_range`, or NaN if it has none."""
    return np.array([feature.missing_range or (np.nan, np.nan) for feature in features], np.float64)


def as_text(label: Hashable) -> str:
    """A whole number is written without a point, whatever type a gap in its column has forced on it."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def _distinct(values: NDArray[Any]) -> tuple[list[Hashable], NDArray[np.intp]]:
    """The different values, and each entry's place among them."""
    if values.dtype == object:
        found: dict[Any, int] = {}
        places = np.array([found.setdefault(value, len(found)) for value in values.tolist()], np.intp)
        return list(found), places
    unique, places = np.unique(values, return_inverse=True)
    return unique.tolist(), places


def default_names(count: int) -> list[str]:
    return [f"x{place}" for place in range(count)]


def encode_table(
    features: Sequence[Feature], X: Any, *, by_name: bool, places: Sequence[int] | None = None
) -> Floats:
    try:
        frame = X if isinstance(X, np.ndarray) else nw.from_native(X, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"{' '.join(str(error).split())}. Give each column its own name.") from error
    if isinstance(frame, nw.DataFrame):
        is_wide = places is not None and not by_name and frame.shape[1] > max(places)
        return _encode_frame(features, frame[:, list(places or ())] if is_wide else frame, by_name=by_name)
    if places is not None and (table := _array(X, object)).ndim == 2 and table.shape[1] > max(places):
        X = table[:, list(places)]
    return _encode_array(features, X)


def _encode_frame(features: Sequence[Feature], frame: nw.DataFrame[Any], *, by_name: bool) -> Floats:
    if not by_name:
        _require_shape(features, frame.shape)
    columns, wanted = frame.columns, [feature.name for feature in features]
    places = find_each(list(map(str, columns)), wanted) if by_name else range(len(columns))
    coded = np.empty((len(frame), len(features)), order="F")
    for place, (feature, column) in enumerate(zip(features, places, strict=True)):
        coded[:, place] = encode_series(feature, frame.get_column(columns[column]), features)
    return coded


def is_category_column(series: nw.Series[Any]) -> bool:
    return bool(series.implementation.is_pandas_like() and series.to_native().dtype.name == "category")


def encode_series(feature: Feature, series: nw.Series[Any], features: Sequence[Feature]) -> Floats:
    """A frame's column, as the library reads it for one of a model's features."""
    if not is_category_column(series):
        return feature.encode(_values(series))
    column = series.to_native().array  # It is coded label by label, not row by row.
    labels = column.categories.tolist()
    # Where they have no labels, XGBoost and LightGBM read the column's own codes, and not its values.
    has_labels = feature.categories is not None and feature.categories.labels
    takes_codes = (own.categories and own.categories.codes_in_arrays for own in features)
    if not has_labels and labels != list(range(len(labels))) and any(takes_codes):
        raise InputError(
            f"The model keeps no labels for {feature.name!r}, which is a column of categories. "
            "Give its codes as they were in training (column.cat.codes)."
        )
    return feature.encode_levels(labels, column.codes.astype(np.intp), gap=np.nan)


def _encode_array(features: Sequence[Feature], X: Any) -> Floats:
    if hasattr(X, "tocsr"):
        raise InputError(
            "Libraries disagree on what a sparse matrix's absent entries are. Give a dense array, "
            "with NaN for them if the model is XGBoost's, and 0 if not."
        )
    labelled = [
        feature.categories is not None and not feature.categories.codes_in_arrays for feature in features
    ]
    # As objects, a list's numbers stay numbers beside its text.
    table = _array(X, object if any(labelled) and not isinstance(X, np.ndarray) else None)
    _require_shape(features, table.shape)
    if table.dtype.kind in "fiub" and not any(labelled):
        return table.astype(np.float64, copy=False)
    parts = zip(features, labelled, table.T, strict=True)
    return np.column_stack([(one.encode if labels else one.numbers)(column) for one, labels, column in parts])


def _array(X: Any, dtype: Any) -> NDArray[Any]:
    try:
        # A masked entry is missing, whatever lies under the mask.
        return np.asarray(np.where(X.mask, np.nan, X) if np.ma.isMaskedArray(X) else X, dtype)
    except (TypeError, ValueError) as error:
        raise InputError(f"The table is not an array of numbers: {error} Give rows of one length.") from error


def _values(series: nw.Series[Any]) -> NDArray[Any]:
    if series.dtype.is_numeric():
        return series.to_numpy()
    values = np.fromiter(series.to_list(), object, len(series))
    # A gap is None or NaN as the frame has it, since scikit-learn tells them apart. pandas' NA is NaN.
    gaps = np.flatnonzero(series.is_null().to_numpy())
    values[gaps] = [None if gap is None else np.nan for gap in values[gaps]]
    return values


def _require_shape(features: Sequence[Feature], shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[1] != len(features):
        raise InputError(f"The table has shape {shape}. Give rows of the model's {len(features)} features.")


def accepted(features: Sequence[Feature], rows: ArrayLike) -> Floats:
    """Coded rows as floats, if the model's library would take them."""
    table = _array(rows, np.float64)
    _require_shape(features, table.shape)
    largest = np.fmax(
        np.fmax.reduce(table, axis=None, initial=0), -np.fmin.reduce(table, axis=None, initial=0)
    )
    has_gaps = np.isnan(table).any()
    for place, feature in enumerate(features):
        column = table[:, place]
        if largest > feature.largest:
            _refuse(feature, column, np.abs(column) > feature.largest, "is too large for the model's library")
        if has_gaps and not feature.accepts_missing:
            _refuse(feature, column, np.isnan(column), "the model's library rejects")
        if feature.is_categorical:
            _refuse(feature, column, np.isinf(column) | (np.floor(column) < column), "is no category's code")
    return table


def _refuse(feature: Feature, column: Floats, wrong: Flags, fault: str) -> None:
    if wrong.any():
        raise InputError(
            f"Feature {feature.name!r} holds {column[wrong.argmax()]} in row {wrong.argmax()} (rows count "
            f"from 0), which {fault}. Replace the value, or leave the row out."
        )
