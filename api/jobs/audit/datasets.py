"""From users' tables to an audit's datasets: the features' names, the target, and which label is which class."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from treelemma.audit.inputs import AuditDataset
from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import OTHER, accepted, as_text
from treelemma.impl.errors import InputError
from treelemma.impl.names import place_of
from treelemma.impl.wording import listed
from treelemma.tables import Column, Reading, Table, read_table
from treelemma.tables.model_rows import columns_for, labels_in, model_rows, unseen_in
from treelemma.tables.targets import TRUTHS, target_numbers

MOST_ROWS = 500  # Of each label.
LEAST_LEAD = 4  # In standard errors. Luck gives one comparison that much about once in 30,000 times.


class DatasetReader:
    """Reads an audit's tables in turn. A model without names takes them from the first table that has any."""

    def __init__(
        self,
        model: Ensemble,
        reading: Reading | None,
        target: str | None,
        *,
        classes: Iterable[Any] | None = None,
        own_scores: Callable[[Floats], Floats] | None = None,
    ) -> None:
        self.model, self.reading, self.target = model, reading, target
        self.assumptions: list[str] = []
        self.seen: dict[int, set[Any]] = {}  # Each categorical feature's labels, in all the tables.
        self._scores = own_scores or model.scores
        self._labels: dict[int, set[str]] = {}  # The first table's, for a model that cannot say which it saw.
        # The target's label for each of the model's classes, once that is settled.
        self._classes = None if classes is None else checked_classes(classes, model)

    def read(
        self,
        source: Any,
        called: str,
        values: Any = None,
        *,
        needs_target: bool = False,
        may_have_drifted: bool = False,
    ) -> AuditDataset:
        """`values` is the target, unless the table has it."""
        try:
            table, classes = read_table(source, self.reading), self.model.scoring.classes
            name = self.target if needs_target else _name_in(table, self.target)
            self._take_names(table, columns_for(self.model, table, name))
            found = model_rows(self.model, source if isinstance(source, np.ndarray) else table, target=name)
            unseen = {self.model.features[k].name: self._unseen(k, own) for k, own in found.labels.items()}
            rows = accepted(self.model.features, found.coded)
            if values is not None:
                column = _given_column(values, table.rows, are_labels=classes is not None)
            elif name is not None:
                column = labels_in(
                    table, name, self._classes or ([] if classes is None else classes.tolist())
                )
            else:
                return AuditDataset(rows=rows, unseen=unseen)
            return AuditDataset(rows=rows, unseen=unseen, target=self._target(column, rows, may_have_drifted))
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
        self.seen.setdefault(place, set()).update(labels)
        if feature.categories and feature.categories.lookup:
            texts = set(map(as_text, set(labels) - {None}))
            strange = sorted(texts - self._labels.setdefault(place, texts))
            # The first table need not be the training rows, so the model may know a label that it lacks.
            codes = feature.categories.lookup(strange)
            return tuple(label for label, code in zip(strange, codes, strict=True) if code == OTHER)
        return tuple(unseen_in(feature, labels))

    def _target(self, column: Column, rows: Floats, may_have_drifted: bool) -> Floats:
        scoring = self.model.scoring
        if scoring.classes is not None:
            codes, levels = column.coded()
            own = scoring.classes.tolist()
            if self._classes is None and levels:
                self._classes = self._settled_classes(own, levels, codes, rows, may_have_drifted)
            return np.array([*self._places(levels, self._classes or own), np.nan])[codes]
        if scoring.outputs > 1:
            raise InputError(
                f"The model has {scoring.outputs} outputs, and a target is one column. Leave it out."
            )
        return target_numbers(column, truths=True)

    def _places(self, levels: list[Any], classes: list[Any]) -> list[int | None]:
        places = places_of(levels, classes)
        if strange := [level for level, place in zip(levels, places, strict=True) if place is None]:
            other_way = ", or name the classes in order with `classes=`"
            raise InputError(
                f"The target holds {listed(map(repr, strange))}, and the model's classes are "
                f"{listed(map(repr, classes))}. Give the column that it was fitted to, spelt as it was"
                f"{other_way if has_numbered_classes(self.model) else ''}."
            )
        return places

    def _settled_classes(
        self, own: list[Any], levels: list[Any], codes: Integers, rows: Floats, may_have_drifted: bool
    ) -> list[Any]:
        """The label for each class. These libraries keep only numbers, which could have been given out in any order."""
        if self.model.estimator != "Booster" and self.model.library != "XGBoost":
            return own
        numbers = [place for place in places_of(levels, own) if place is not None]
        has_every_class = len(levels) == len(own)
        if len(numbers) == len(levels):
            if has_every_class or 0 in numbers:
                return own
            # The labels 1 and 2 could be the last two of 0, 1 and 2, or the first two of 1, 2 and 3.
            favoured = labels_favoured(self.model, self._scores, rows, codes)
            if len(levels) > 1 and [favoured[number] for number in numbers] == list(range(len(levels))):
                return own
        elif has_every_class:
            favoured = labels_favoured(self.model, self._scores, rows, codes)
            order = [code for code in favoured if code is not None]
            # Drift can turn a model's predictions round, so new rows can only confirm the sorted order.
            if (order if may_have_drifted else sorted(order)) == list(range(len(own))):
                classes = [levels[code] for code in order]
                self.assumptions.append(
                    f"The model's classes are numbers. Its predictions show that they stand for {listed(classes)} "
                    "in turn."
                )
                return classes
        raise InputError(
            f"The model keeps only the numbers of its {len(own):,} classes, and these rows do not settle which is "
            f"which. The target holds {listed(map(repr, levels))}. Give the labels of the classes 0, 1, … in turn, "
            "with `classes=`."
        )


def rows_in(model: Ensemble, source: Any, target: str | None) -> Floats:
    """A table's features, whatever its target holds."""
    table = read_table(source)
    return accepted(model.features, model_rows(model, table, target=_name_in(table, target)).coded)


def _name_in(table: Table, target: str | None) -> str | None:
    return None if place_of(table.names, target or "") is None else target


def _given_column(values: Any, rows: int, *, are_labels: bool) -> Column:
    table = read_table(values if len(getattr(values, "shape", ())) == 2 else {"target": values})
    if (table.rows, len(table.names)) != (rows, 1):
        raise InputError(
            f"The target has shape {table.rows:,} × {len(table.names)}. Give a column's name, or one value for each "
            f"of the {rows:,} rows."
        )
    return table.labels(table.names[0], None) if are_labels else table.column(table.names[0])


def has_numbered_classes(model: Ensemble) -> bool:
    classes = model.scoring.classes
    return classes is not None and classes.dtype != bool and classes.tolist() == list(range(len(classes)))


def checked_classes(given: Any, model: Ensemble) -> list[Any]:
    """The labels that a user gave for the classes 0, 1, …"""
    own = model.scoring.classes
    if own is None:
        raise InputError("The model predicts no classes. Leave out `classes=`.")
    if isinstance(given, str | bytes | set | frozenset | dict) or not isinstance(given, Iterable):
        raise InputError(f"classes is {given!r}. Give a list of labels, in the order of the model's classes.")
    labels: list[Any] = np.fromiter(given, object).tolist()
    if len(labels) != len(own) or len(set(map(as_text, labels))) != len(own):
        raise InputError(
            f"The model has {len(own):,} classes, and `classes=` has {listed(map(repr, labels)) or 'none'}. "
            "Give one label for each class, all different."
        )
    if not has_numbered_classes(model) and places_of(labels, own.tolist()) != list(range(len(own))):
        raise InputError(
            f"The model knows its classes, {listed(map(repr, own.tolist()))}. Leave out `classes=`."
        )
    return labels


def places_of(labels: Sequence[Any], classes: Sequence[Any]) -> list[int | None]:
    """Each label's place among the classes: by its spelling, or else by the number or truth value that it spells."""
    by_text = {as_text(label): place for place, label in enumerate(classes)}
    values = [_value(label) for label in classes]
    by_value = {value: place for place, value in enumerate(values) if values.count(value) == 1}
    return [by_text.get(as_text(label), by_value.get(_value(label))) for label in labels]


def _value(label: Any) -> Any:
    text = str(label).lower()
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite():
            return number
    return TRUTHS.get(text, label)


def labels_favoured(
    model: Ensemble, scores: Callable[[Floats], Floats], rows: Floats, codes: Integers
) -> list[int | None]:
    """For each class, the label whose rows the model favours for it clearly over those of every other, if any.

    If the model's chances are calibrated, only the true order can give every class a label of its own in this way.
    """
    random = np.random.default_rng(0)
    groups = [
        random.permutation(np.flatnonzero(codes == code))[:MOST_ROWS] for code in range(codes.max() + 1)
    ]
    raw = scores(rows[np.concatenate(groups)])
    chances = np.hstack([-raw, raw]) if model.scoring.outputs == 1 else model.scoring.link(raw)
    starts = np.cumsum(list(map(len, groups)))[:-1]
    return [_clear_leader(np.split(column, starts)) for column in chances.T]


def _clear_leader(groups: list[Floats]) -> int | None:
    leader = int(np.argmax([group.mean() for group in groups]))
    ranked = np.sort(groups[leader])
    is_clear = all(
        _lead(ranked, group) >= LEAST_LEAD for place, group in enumerate(groups) if place != leader
    )
    return leader if is_clear else None


def _lead(ranked: Floats, others: Floats) -> float:
    """Mann and Whitney's statistic, in standard errors. Ties can only make it too modest."""
    pairs = len(ranked) * len(others)
    lost = (ranked.searchsorted(others, "left") + ranked.searchsorted(others, "right")).sum() / 2
    return float((pairs / 2 - lost) / np.sqrt(pairs * (len(ranked) + len(others) + 1) / 12))
