"""From users' tables to an audit's samples."""

from dataclasses import replace
from typing import Any

import numpy as np

from treelemma.audit.case import Sample
from treelemma.audit.wording import listed
from treelemma.impl.errors import InputError
from treelemma.impl.libraries.ensemble import Ensemble
from treelemma.impl.libraries.features import OTHER, as_text
from treelemma.impl.libraries.rows import accepted
from treelemma.impl.models.limits import LARGEST_TARGET
from treelemma.impl.models.tree import Floats
from treelemma.impl.names import place_of
from treelemma.tables import Column, Reading, Table, read_table
from treelemma.tables.model_rows import TRUTHS, columns_for, labels_in, model_rows, numbers_in, unseen_in


class Sampler:
    """Reads an audit's tables in turn. A model without names takes them from the first table that has any."""

    def __init__(self, model: Ensemble, reading: Reading | None, target: str | None) -> None:
        self.model, self.reading, self.target = model, reading, target
        self.assumptions: list[str] = []
        self._labels: dict[int, set[str]] = {}  # The first table's, for a model that cannot say which it saw.
        self._ranked: list[Any] | None = None  # The target's labels, for a model that has only their places.

    def read(self, source: Any, called: str, values: Any = None, *, needs_target: bool = False) -> Sample:
        """`values` is the target, unless the table has it."""
        try:
            table, target = read_table(source, self.reading), None
            is_there = place_of(table.names, self.target or "") is not None
            name = self.target if is_there or needs_target else None
            self._take_names(table, columns_for(self.model, table, name))
            rows = model_rows(self.model, source if isinstance(source, np.ndarray) else table, target=name)
            if values is not None:
                target = self._target(_given_column(values, table.rows))
            elif name is not None:
                classes = self.model.scoring.classes
                target = self._target(labels_in(table, name, [] if classes is None else classes.tolist()))
            unseen = {self.model.features[k].name: self._unseen(k, own) for k, own in rows.labels.items()}
            return Sample(rows=accepted(self.model.features, rows.coded), target=target, unseen=unseen)
        except InputError as error:
            raise InputError(f"In {called}: {error}") from error

    def _take_names(self, table: Table, names: list[str]) -> None:
        if table.named and not self.model.named and tuple(names) != self.model.feature_names:
            features = (replace(one, name=name) for one, name in zip(self.model.features, names, strict=True))
            self.model = replace(self.model, features=tuple(features), named=True)
            self.assumptions.append(
                "The model has no feature names, so the columns were matched to it by position."
            )

    def _unseen(self, place: int, labels: list[Any]) -> tuple[str, ...]:
        feature = self.model.features[place]
        if feature.categories and feature.categories.lookup:
            texts = set(map(as_text, set(labels) - {None}))
            strange = sorted(texts - self._labels.setdefault(place, texts))
            # The first table need not be the training rows, so the model may know a label that it lacks.
            codes = feature.categories.lookup(strange)
            return tuple(label for label, code in zip(strange, codes, strict=True) if code == OTHER)
        return tuple(unseen_in(feature, labels))

    def _target(self, column: Column) -> Floats:
        scoring = self.model.scoring
        if scoring.classes is not None:
            codes, levels = column.coded()
            return np.array([*self._places(levels, scoring.classes.tolist()), np.nan])[codes]
        if scoring.outputs > 1:
            raise InputError(
                f"The model has {scoring.outputs} outputs, and a target is one column. Leave it out."
            )
        values = numbers_in(column)
        if (np.abs(values) > LARGEST_TARGET).any():
            raise InputError(
                f"The target holds a number past {LARGEST_TARGET:g}. Scale it down, or empty it."
            )
        return values

    def _places(self, levels: list[Any], classes: list[Any]) -> list[int]:
        by_text = {as_text(label): label for label in classes}
        labels = [by_text.get(as_text(level), TRUTHS.get(str(level).lower(), level)) for level in levels]
        # These keep only their classes' numbers, which are usually given out in sorted order.
        is_numbered = self.model.estimator == "Booster" or self.model.library == "XGBoost"
        if (
            is_numbered
            and self._ranked is None
            and len(levels) == len(classes)
            and set(labels) != set(classes)
        ):
            self._ranked = levels
            self.assumptions.append(
                f"The model's classes are numbers, taken to stand for {listed(levels)} in turn."
            )
        known, labels = (classes, labels) if self._ranked is None else (self._ranked, levels)
        if strange := [level for level, label in zip(levels, labels, strict=True) if label not in known]:
            raise InputError(
                f"The target holds {listed(map(repr, strange))}, and the model's classes are "
                f"{listed(map(repr, known))}. Give the column that it was fitted to, spelt as it was."
            )
        return list(map(known.index, labels))


def _given_column(values: Any, rows: int) -> Column:
    table = read_table(values if len(getattr(values, "shape", ())) == 2 else {"target": values})
    if (table.rows, len(table.names)) != (rows, 1):
        raise InputError(
            f"The target has shape {table.rows:,} × {len(table.names)}. Give a column's name, or one value for each "
            f"of the {rows:,} rows."
        )
    return table.column(table.names[0])
