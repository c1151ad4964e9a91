"""A table as a sample: its target, whether that holds classes or quantities, and its features."""

import unicodedata
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.errors import InputError
from treelemma.impl.options import LARGEST_TARGET
from treelemma.tables.table import Column, Table, ambiguous

Task = Literal["classification", "regression"]
TRUTHS = {"true": 1.0, "false": 0.0}


def numbers_in(column: Column) -> Floats:
    """A file writes truth values as words."""
    if column.is_text:
        places, levels = column.coded()
        if all(level.lower() in TRUTHS for level in levels):
            return np.array([*(TRUTHS[level.lower()] for level in levels), np.nan])[places]
    return column.numbers()


def target_numbers(column: Column, *, truths: bool = False) -> Floats:
    """A regression's target, NaN where missing. With `truths`, the words true and false are 1 and 0."""
    values = numbers_in(column) if truths else column.numbers()
    if (np.abs(values) > LARGEST_TARGET).any():
        raise InputError(f"The target {column.name!r} holds a number past ±{LARGEST_TARGET:g}. Rescale it.")
    present = values[~np.isnan(values)]
    if len(present) and 0 < np.ptp(present) < 1 / LARGEST_TARGET:  # Its gains would round to 0.
        raise InputError(
            f"The target {column.name!r} varies by less than {1 / LARGEST_TARGET:g}. Rescale it."
        )
    return values


def target_column(table: Table, target: Any) -> Column:
    """`target` is a column's name, or a value for each row."""
    if isinstance(target, str):
        return table.column(target)
    from treelemma.tables.memory import column_of  # Reading a file does not need Narwhals.

    column = column_of("target", target)
    if len(column.values) != table.rows:
        raise InputError(
            f"The table has {table.rows:,} rows but {len(column.values):,} targets. Give one for each row."
        )
    return column


def feature_columns(table: Table, names: Iterable[str] | None, target: Column) -> list[Column]:
    """The named columns, or else all, but for the target."""
    columns = [own for own in table.columns(table.names if names is None else names) if own is not target]
    if not columns:
        raise InputError("No column is left. There must be at least one feature beside the target.")
    return columns


def task_of(target: Column, task: str | None) -> Task:
    """Text and whole numbers are classes, and other numbers quantities, unless the task is given."""
    if task not in (None, "classification", "regression"):
        raise InputError(f"There is no task {task!r}. Choose 'classification' or 'regression'.")
    if task == "regression":
        target.numbers()  # It refuses text.
        return "regression"
    if target.check_spelling:
        _check_spelling(target)
    if task or target.is_text:
        return "classification"
    if not target.is_whole:
        return "regression"
    distinct = len(target.coded()[1])
    if distinct > 20 or distinct > max(5, len(target.values) // 2):
        raise InputError(
            f"The target {target.name!r} has {distinct:,} different whole numbers, which could be classes or "
            'quantities. Say which with `task="classification"` or `task="regression"`.'
        )
    return "classification"


def _check_spelling(target: Column) -> None:
    """A slip in one label would silently make a class of its own."""
    seen: dict[str, str] = {}
    for label in target.coded()[1]:
        other = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(". \0"), label)
        if other != label:
            raise ambiguous(
                f"The target {target.name!r} holds both {other!r} and {label!r}. Spell them alike if they are "
                f"one class; if they are two, give `text={target.name!r}`."
            )
