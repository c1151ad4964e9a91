"""Exact enumeration of bagged trees on a small sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from treelemma.impl.enumeration.analysis import analyse
from treelemma.impl.enumeration.cost import DEFAULT_SECONDS
from treelemma.impl.errors import InputError
from treelemma.impl.options import whole
from treelemma.impl.progress import Progress, silent
from treelemma.jobs.enumerate.reproduction import reproduction
from treelemma.jobs.enumerate.result import Enumeration
from treelemma.jobs.enumerate.sample import read_sample
from treelemma.tables import Reading


def enumerate_bagging(
    data: Any,
    target: Any,
    *,
    trees: int,
    depth: int | None = None,
    voting: str | None = None,
    task: str | None = None,
    features: Sequence[str] | None = None,
    min_leaf: int = 1,
    subsample: int | None = None,
    queries: Any = None,
    outcomes: bool = False,
    max_seconds: float | None = None,
    jobs: int | None = None,
    reading: Reading | None = None,
    progress: Progress | None = None,
) -> Enumeration:
    """The exact law of a forest of bagged CART trees, over every way to draw its bags.

    Args:
        data: The sample: a path, a data frame, a mapping of columns, or an array of rows.
        target: The name of one of its columns, or a value for each row.
        trees: How many trees are bagged.
        depth: The greatest depth; None is unlimited.
        voting: For classes, "hard" (the default) or "soft".
        task: "classification" or "regression", if the target leaves it in doubt.
        features: The columns to use, in the order that breaks ties; by default all but the target.
        min_leaf: The fewest draws that a split may leave on a side. Repeats count.
        subsample: Draw this many rows without replacement, instead of a bootstrap.
        queries: A table of further points to predict at.
        outcomes: List every forest even if there are over 1,000.
        max_seconds: Refuse a step that is estimated to take one core longer; 300 by default.
        jobs: How many joblib workers to use; all by default.
        reading: What settles a text file that has two valid readings.
        progress: Called with what is being done, how much is done, and how much there is.
    """
    trees, min_leaf = whole("trees", trees, 1), whole("min_leaf", min_leaf, 1)
    depth = None if depth is None else whole("depth", depth, 0)
    subsample = None if subsample is None else whole("subsample", subsample, 1)
    jobs = -1 if jobs in (None, -1) else whole("jobs", jobs, 1)
    if max_seconds is not None and not (isinstance(max_seconds, int | float) and max_seconds > 0):
        raise InputError(f"max_seconds is {max_seconds!r}. Give a positive number.")
    reading, progress = reading or Reading(), progress or silent

    sample, problem = read_sample(data, target, features, queries, task, voting, subsample, reading)
    problem = replace(problem, depth=depth, min_leaf=min_leaf)
    analysis = analyse(
        problem,
        trees,
        list_all=outcomes,
        max_seconds=max_seconds or DEFAULT_SECONDS,
        jobs=jobs,
        progress=progress,
    )
    return Enumeration(
        rows=analysis.rows,
        queries=analysis.queries,
        outcomes=analysis.outcomes,
        reproduction=reproduction(sample, analysis, data, queries, reading, outcomes, max_seconds),
        sample=sample,
        analysis=analysis,
        all_outcomes=outcomes,
    )
