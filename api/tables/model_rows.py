"""A table as the rows that a fitted model routes."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import Feature, as_text, encode_series, is_category_column
from treelemma.impl.errors import InputError
from treelemma.impl.names import find_each
from treelemma.impl.readers.reader import TableHints
from treelemma.tables import Column, Reading, Table, read_table
from treelemma.tables.targets import numbers_in


class ModelRows(NamedTuple):
    coded: Floats
    labels: dict[int, list[Any]]  # For each categorical feature, each row's label as the table has it.


def model_rows(
    ensemble: Ensemble, source: Any, *, target: str | None = None, reading: Reading | None = None
) -> ModelRows:
    """Columns match by name if the model and the table both have names; otherwise in order, but for the target."""
    features = ensemble.features
    is_array = type(source) is np.ndarray and source.dtype == np.float64
    is_numeric = target is None and not any(own.categories for own in features)
    if is_array and is_numeric and source.shape[1:] == (len(features),) and len(source):
        return ModelRows(source, {})
    table = read_table(source, reading)
    names = columns_for(ensemble, table, target)
    coded, labels = np.empty((table.rows, len(features)), order="F"), {}
    for place, (feature, name) in enumerate(zip(features, names, strict=True)):
        series = table.series.get(name)
        if feature.categories is not None:
            coded[:, place], labels[place] = _categories_in(table, name, feature, features)
        elif series is not None and is_category_column(series):
            coded[:, place] = encode_series(feature, series, features)
        else:
            coded[:, place] = numbers_in(table.column(name))
    return ModelRows(coded, labels)


def read_once(source: Any, reading: Reading | None) -> Any:
    """Standard input can be read only once. An array stays as it is, as it may need no reading at all."""
    return source if source is None or isinstance(source, np.ndarray) else read_table(source, reading)


def hints_of(table: Any) -> TableHints | None:
    """For a model that does not say which of its features have labels. An array holds codes, and so shows nothing."""
    if not isinstance(table, Table) or not table.named:
        return None

    def numbers(feature: str) -> set[float]:
        try:
            (place,) = find_each(table.names, [feature])
            values = numbers_in(table.column(table.names[place]))
        except InputError:  # It holds text, or the table lacks it.
            return set()
        return set(np.unique(values[~np.isnan(values)]).tolist())

    return TableHints([name for name, own in table.series.items() if is_category_column(own)], cache(numbers))


def _categories_in(
    table: Table, name: str, feature: Feature, features: Sequence[Feature]
) -> tuple[Floats, list[Any]]:
    """Each row's code, and its label."""
    categories, series = feature.categories, table.series.get(name)
    assert categories is not None
    column = table.labels(name, None) if categories.lookup else labels_in(table, name, categories.labels)
    if categories.codes_in_arrays and not table.named and not column.is_text:
        return column.numbers(), list(map(feature.decode, column.numbers().tolist()))
    places, levels = column.coded()
    labels = np.array([*levels, None], object)[places].tolist()
    if series is None:
        return feature.encode_levels(levels, places, gap=None), labels
    return encode_series(feature, series, features), labels


def unseen_in(feature: Feature, labels: list[Any]) -> list[str]:
    """Those of a column's labels that the model says it never saw, as text."""
    return sorted(map(as_text, feature.unseen(np.fromiter(set(labels) - {None}, object))))


def labels_in(table: Table, name: str, known: Sequence[Any]) -> Column:
    """A file does not tell the label "01" from the number 1, but the model's own labels do."""
    texts = [str(label) for label in known if isinstance(label, str)]
    return table.labels(name, texts) if texts else table.column(name)


def columns_for(ensemble: Ensemble, table: Table, target: str | None) -> list[str]:
    """The table's column for each feature."""
    names = table.names if target is None else table.names_except(target)
    if ensemble.named and target in ensemble.feature_names:
        raise InputError(f"The target {target!r} is one of the model's features. Name another column.")
    if table.named and (ensemble.named or set(ensemble.feature_names) <= set(names)):
        return [names[place] for place in find_each(names, ensemble.feature_names)]
    if ensemble.places is not None and not table.named and len(names) > max(ensemble.places):
        return [names[place] for place in ensemble.places]
    if len(names) != len(ensemble.features):
        raise InputError(
            f"The model has {len(ensemble.features)} features and the table {len(names)} columns, with no names to "
            "match them by. Give just the features, in the model's order, or name the target with `target=`."
        )
    return list(names)
