"""Whether a target holds classes or quantities."""

import unicodedata
from typing import Literal

from treelemma.impl.errors import InputError
from treelemma.tables.table import Column

Task = Literal["classification", "regression"]


def task_of(target: Column, task: str | None) -> Task:
    """Text and whole numbers are classes, and other numbers quantities, unless the task is given."""
    if task == "regression":
        target.numbers()
        return "regression"
    if task not in (None, "classification"):
        raise InputError(f"There is no task {task!r}. Choose 'classification' or 'regression'.")
    if target.typed_in:
        _check_spelling(target)
    if task or target.is_text:
        return "classification"
    if not target.is_whole:
        return "regression"
    distinct = len(target.coded()[1])
    if distinct > 20 or distinct > max(5, len(target.values) // 2):
        raise InputError(
            f"The target {target.name!r} has {distinct:,} different whole numbers, which could be classes or "
            "quantities. Say which with --task classification or --task regression (task= in Python)."
        )
    return "classification"


def _check_spelling(target: Column) -> None:
    """A slip in one label would silently make a class of its own."""
    seen: dict[str, str] = {}
    for label in target.coded()[1]:
        other = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(". \0"), label)
        if other != label:
            raise InputError(
                f"The target {target.name!r} holds both {other!r} and {label!r}. Spell them alike if they are "
                f"one class; if they are two, give --text {target.name!r}."
            )
