"""From a user's table to the arrays that the tests take."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import narwhals
import numpy as np

from treelemma.impl.errors import InputError
from treelemma.impl.limits import LARGEST_TARGET, MOST_CLASSES
from treelemma.impl.statistics.sample import Feature, Target
from treelemma.tables import Column, Table, task_of
from treelemma.tables.memory import column_of


@dataclass(frozen=True)
class Sample:
    """The rows that have a target."""

    names: list[str]
    features: list[Feature]
    levels: list[list[Any]]  # For each nominal feature, what its codes stand for.
    target_name: str
    target: Target
    classes: list[Any]
    skipped_rows: int

    def level_names(self, feature: int, codes: Iterable[float]) -> tuple[str, ...]:
        return tuple(str(self.levels[feature][int(code)]) for code in codes)


def listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def declared_categorical(data: Any) -> list[str]:
    """The columns that a data frame says are categories, whatever their values look like."""
    frame = narwhals.from_native(data, pass_through=True)
    if not isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame):
        return []
    kinds = frame.collect_schema().items()
    return [str(name) for name, kind in kinds if kind in (narwhals.Categorical, narwhals.Enum)]


def columns_named(table: Table, names: Iterable[str]) -> list[Column]:
    return list(dict.fromkeys(map(table.column, listed(names))))


def read_sample(
    table: Table, target: Any, task: str | None, names: Iterable[str], nominal: Iterable[str]
) -> Sample:
    answer = table.column(target) if isinstance(target, str) else column_of("target", target)
    if len(answer.values) != table.rows:
        raise InputError(
            f"The table has {table.rows:,} rows and the target {len(answer.values):,}. Match them."
        )
    columns = [column for column in columns_named(table, names) if column is not answer]
    if not columns:
        raise InputError("No column is left to test. Give a table with a feature beside the target.")
    kept, unordered = ~answer.missing, columns_named(table, nominal)
    coded_target, classes = _target(answer, task)
    features, levels = [], []
    for column in columns:
        is_nominal = column.is_text or column in unordered
        codes, distinct = column.coded() if is_nominal else (None, [])
        values = column.numbers() if codes is None else np.where(codes < 0, np.nan, codes)
        features.append(Feature(values[kept], is_nominal))
        levels.append(distinct)
    names = [column.name for column in columns]
    return Sample(names, features, levels, answer.name, coded_target, classes, int((~kept).sum()))


def _target(answer: Column, task: str | None) -> tuple[Target, list[Any]]:
    kept = ~answer.missing
    classes: list[Any] = []
    if task_of(answer, task) == "regression":
        target = Target(answer.numbers()[kept])
        if not (np.abs(target.values) <= LARGEST_TARGET).all():
            raise InputError(
                f"The target {answer.name!r} holds a number past ±{LARGEST_TARGET:g}. Rescale it."
            )
    else:
        codes, classes = answer.coded()
        target = Target(codes[kept], len(classes))
        if len(classes) > MOST_CLASSES:
            raise InputError(
                f"The target {answer.name!r} has {len(classes):,} classes; the limit is {MOST_CLASSES:,}. "
                "Merge rare classes, or give --task regression if they are quantities."
            )
    if target.is_constant:
        raise InputError(
            f"The target {answer.name!r} has fewer than two different values, so no split can gain. "
            "Choose another column."
        )
    return target, classes
