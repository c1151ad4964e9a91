"""From a user's tables to the exact problem."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from treelemma.impl.enumeration import cost
from treelemma.impl.enumeration.problem import BaggingProblem, Voting
from treelemma.impl.errors import InputError
from treelemma.tables import Column, Reading, Table, read_table, task_of
from treelemma.tables.targets import feature_columns, target_column

Cell = Fraction | str


@dataclass(frozen=True)
class NamedSample:
    """The input as its owner would know it."""

    features: tuple[str, ...]
    target: str
    rows: tuple[tuple[Cell, ...], ...]
    targets: tuple[Any, ...]
    queries: tuple[tuple[Cell, ...], ...]


def read_sample(
    data: Any,
    target: Any,
    features: Sequence[str] | None,
    queries: Any,
    task: str | None,
    voting: str | None,
    subsample: int | None,
    reading: Reading,
) -> tuple[NamedSample, BaggingProblem]:
    table = read_table(data, reading)
    answer = target_column(table, target)
    if subsample and subsample > table.rows:
        raise InputError(
            f"{subsample} rows cannot be drawn without replacement from {table.rows}. Draw fewer."
        )
    cost.check_rows(table.rows, subsample)
    if features is None:
        features = table.names_except(target) if isinstance(target, str) else table.names
    cost.check_count("features", 1 if isinstance(features, str) else len(features), cost.MOST_FEATURES)
    if answer in table.columns(features):
        raise InputError(f"The target {answer.name!r} cannot also be a feature. Leave it out of `features=`.")
    columns = feature_columns(table, features, answer)

    answer.require_complete()
    rule = _voting(task_of(answer, task), voting)
    codes, classes = answer.coded() if rule != "mean" else (None, [])
    targets = answer.fractions() if codes is None else list(map(Fraction, codes.tolist()))
    cells = list(map(_cells, columns))
    asked = _query_cells(queries, table, columns, reading)
    points = tuple(zip(*map(_numbers, columns, cells, asked), strict=True))
    sample = NamedSample(
        features=tuple(column.name for column in columns),
        target=answer.name,
        rows=tuple(zip(*cells, strict=True)),
        targets=tuple(targets if codes is None else (classes[code] for code in codes)),
        queries=tuple(zip(*asked, strict=True)),
    )
    rows, further = points[: table.rows], points[table.rows :]
    return sample, BaggingProblem(
        rows, tuple(targets), rule, subsample=subsample, queries=further, class_names=tuple(classes)
    )


def _voting(task: str, voting: str | None) -> Voting:
    if task == "regression":
        if voting is not None:
            raise InputError(
                "Regression trees are averaged, and do not vote. "
                'Drop `voting=`, or give `task="classification"`.'
            )
        return "mean"
    if voting not in (None, "hard", "soft"):
        raise InputError(f"There is no voting rule {voting!r}. Choose 'hard' or 'soft'.")
    return "soft" if voting == "soft" else "hard"


def _cells(column: Column) -> list[Cell]:
    """Exact, and with no gaps: the rows that a fitted model routes are floats, which would move midpoints."""
    column.require_complete()
    return list(column.values if column.is_text else column.fractions())


def _query_cells(source: Any, table: Table, columns: Sequence[Column], reading: Reading) -> list[list[Cell]]:
    if source is None:
        return [[] for _ in columns]
    queries = read_table(source, replace(reading, text=()))
    cost.check_count("query points", queries.rows, cost.MOST_QUERIES)
    by_name = queries.named and table.named
    if not by_name and len(queries.names) != len(columns):
        raise InputError(
            f"The queries have {len(queries.names)} columns. Give one for each of the {len(columns)} features."
        )
    try:
        names = [column.name for column in columns] if by_name else queries.names
        pairs = zip(names, columns, strict=True)
        return [
            _cells(queries.labels(name, None) if own.is_text else queries.column(name)) for name, own in pairs
        ]
    except InputError as error:
        raise InputError(f"In the queries: {error}") from error


def _numbers(column: Column, own: list[Cell], asked: list[Cell]) -> list[Fraction]:
    """A feature's values at the rows, then at the queries. Two labels allow one cut, whichever comes first."""
    labels = column.coded()[1] if column.is_text else []
    if len(labels) > 2:
        raise InputError(
            f"Column {column.name!r} holds text, such as {labels[0]!r}, which has no order to cut. "
            "Code it as numbers, or name the columns to use with `features=`."
        )
    for value in asked:
        if value not in labels if labels else isinstance(value, str):
            wanted = f"one of {labels}" if labels else "a number"
            raise InputError(
                f"A query has {str(value)!r} for {column.name!r}. Give {wanted}, as in the sample."
            )
    return [Fraction(labels.index(value)) if isinstance(value, str) else value for value in own + asked]
