"""From users' tables to the rows that are routed."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray

from treelemma.impl.arrays import Flags, Floats
from treelemma.impl.ensemble.features import Feature
from treelemma.impl.errors import InputError
from treelemma.impl.names import find_each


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
