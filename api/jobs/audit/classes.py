"""Which of a target's labels each of a model's numbered classes stands for."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import as_text
from treelemma.impl.errors import InputError
from treelemma.impl.wording import listed
from treelemma.tables.model_rows import TRUTHS

OPTION = "--classes A,B,C (classes= in Python)"
MOST_ROWS = 500  # Of each label.
LEAST_LEAD = 4  # In standard errors. Luck gives one comparison that much about once in 30,000 times.


def has_numbered_classes(model: Ensemble) -> bool:
    classes = model.scoring.classes
    return classes is not None and classes.dtype != bool and classes.tolist() == list(range(len(classes)))


def checked_classes(given: Any, model: Ensemble) -> list[Any]:
    """The labels that a user gave for the classes 0, 1, …"""
    own = model.scoring.classes
    if own is None:
        raise InputError("The model predicts no classes. Leave out --classes (classes= in Python).")
    if isinstance(given, str | bytes | set | frozenset | dict) or not isinstance(given, Iterable):
        raise InputError(f"classes is {given!r}. Give a list of labels, in the order of the model's classes.")
    labels: list[Any] = np.fromiter(given, object).tolist()
    if len(labels) != len(own) or len(set(map(as_text, labels))) != len(own):
        raise InputError(
            f"The model has {len(own):,} classes, and --classes has {listed(map(repr, labels)) or 'none'}. "
            "Give one label for each class, all different."
        )
    if not has_numbered_classes(model) and places_of(labels, own.tolist()) != list(range(len(own))):
        raise InputError(
            f"The model knows its classes, {listed(map(repr, own.tolist()))}. "
            "Leave out --classes (classes= in Python)."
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
