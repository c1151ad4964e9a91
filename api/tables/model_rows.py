"""A table as the rows that a fitted model routes."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.errors import InputError
from treelemma.impl.libraries.ensemble import Ensemble
from treelemma.tables import Reading, Table, read_table
from treelemma.tables.table import find, folded


class ModelRows(NamedTuple):
    coded: NDArray[np.float64]
    labels: dict[int, list[Any]]  # For each categorical feature, each row's label as the table has it.


def model_rows(
    ensemble: Ensemble, source: Any, *, target: str | None = None, reading: Reading | None = None
) -> ModelRows:
    """Columns match by name if the model and the table both have names; otherwise in order, but for the target."""
    features = ensemble.features
    is_plain = (
        type(source) is np.ndarray and source.dtype == np.float64 and source.shape[1:] == (len(features),)
    )
    if is_plain and len(source) and target is None and not any(own.categories for own in features):
        return ModelRows(source, {})
    table = read_table(source, reading)
    names = _columns(ensemble, table, target)
    # A file does not tell the label "01" from the number 1, but the model does.
    textual = [
        name
        for feature, name in zip(features, names, strict=True)
        if feature.categories and any(isinstance(label, str) for label in feature.categories.labels)
    ]
    if isinstance(source, str | os.PathLike) and not all(table.column(name).is_text for name in textual):
        reading = reading or Reading()
        table = read_table(source, replace(reading, text=[*reading.text, *textual]))
    coded, labels = [], {}
    for place, (feature, name) in enumerate(zip(features, names, strict=True)):
        column, categories = table.column(name), feature.categories
        if categories is None:
            coded.append(column.numbers())
        elif categories.codes_in_arrays and not table.named and not column.is_text:
            coded.append(column.numbers())
            labels[place] = list(map(feature.decode, coded[-1].tolist()))
        else:
            places, levels = column.coded()
            labels[place] = np.array([*levels, None], object)[places].tolist()
            coded.append(feature.encode(np.array(labels[place], object)))
    return ModelRows(np.column_stack(coded).astype(np.float64), labels)


def _columns(ensemble: Ensemble, table: Table, target: str | None) -> list[str]:
    names = table.names if target is None else table.names_except(target)
    if table.named and (ensemble.named or set(ensemble.feature_names) <= set(names)):
        # LightGBM saves names with underscores for spaces.
        joined = {folded(name).replace(" ", "_"): name for name in names}
        return [
            name if name in names else joined.get(folded(name)) or names[find(names, name)]
            for name in ensemble.feature_names
        ]
    if len(names) != len(ensemble.features):
        raise InputError(
            f"The model has {len(ensemble.features)} features and the table {len(names)} columns, with no names to "
            "match them by. Give just the features, in the model's order, or name the target with --target."
        )
    return list(names)
