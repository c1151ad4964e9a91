"""The command, or for a table in memory the Python, that gives a report again."""

import os
import shlex
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from treelemma.impl.enumeration.analysis import Analysis
from treelemma.jobs.enumerate.sample import Sample
from treelemma.tables import Reading


def reproduction(
    sample: Sample,
    analysis: Analysis,
    data: Any,
    queries: Any,
    reading: Reading,
    outcomes: bool,
    max_seconds: float | None,
) -> str:
    problem = analysis.problem
    regression = problem.voting == "mean"
    options = {
        "trees": analysis.trees,
        "depth": problem.depth,
        "task": "regression" if regression else "classification",
        "voting": None if regression else problem.voting,
        "min_leaf": problem.min_leaf if problem.min_leaf > 1 else None,
        "subsample": problem.subsample,
        "max_seconds": max_seconds,
    }
    paths = isinstance(data, str | os.PathLike) and isinstance(queries, str | os.PathLike | None)
    if not (paths and sample.target_in_table):
        given = [_columns(sample.features, sample.rows), repr(list(map(_plain, sample.targets)))]
        given += [f"queries={_columns(sample.features, sample.queries)}"] if sample.queries else []
        given += [f"{name}={value!r}" for name, value in options.items() if value is not None]
        lines = "".join(f"    {argument},\n" for argument in given + ["outcomes=True"] * outcomes)
        text = f"from fractions import Fraction\nimport treelemma\n\nreport = treelemma.enumerate_bagging(\n{lines})"
        return text.replace("max_seconds=inf,\n", 'max_seconds=float("inf"),\n')
    files = {"queries": queries and os.fspath(queries), **vars(reading), "text": None}
    pairs = [("target", sample.target), *(("feature", name) for name in sample.features), *options.items()]
    pairs += [*files.items(), *(("text", name) for name in reading.text)]
    words = [
        word
        for name, value in pairs
        if value is not None
        for word in (f"--{name.replace('_', '-')}", str(value))
    ]
    path = os.fspath(data)
    path = os.path.join(os.curdir, path) if path.startswith("-") and path != "-" else path
    return shlex.join(["treelemma", "enumerate", path, *words, *["--outcomes"] * outcomes])


def _plain(value: Any) -> Any:
    return value.numerator if isinstance(value, Fraction) and value.denominator == 1 else value


def _columns(names: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    return repr(
        {name: list(map(_plain, column)) for name, column in zip(names, zip(*rows, strict=True), strict=True)}
    )
