"""The whole enumeration: check the cost, find one tree's law, and combine trees."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

from treelemma.impl.enumeration import aggregation, cost, forests
from treelemma.impl.enumeration.encoding import HISTOGRAM, MAJORITY, PRODUCTS, outcome_count
from treelemma.impl.enumeration.one_tree import VoteLaw, moments, tally_points, vote_laws
from treelemma.impl.enumeration.problem import BaggingProblem, Voting, largest
from treelemma.impl.enumeration.results import ForestOutcome, PointResult, RowResult
from treelemma.impl.errors import InputError
from treelemma.impl.progress import Progress, silent
from treelemma.impl.workers import end_with

SHARD_SECONDS = 0.05  # Short, so that cores finish together and Ctrl-C is heard.
PILOT_SECONDS = 1.5
PROCESS_SECONDS = 3.0  # Combining holds the interpreter lock; past this it pays to start processes.
REGRESSION_HISTOGRAMS = 15_000  # With more mixtures of targets in a leaf, only moments are kept.
EQUALITY_SECONDS = 2.0


@dataclass(frozen=True)
class Analysis:
    problem: BaggingProblem = field(repr=False)
    trees: int = field(repr=False)
    rows: tuple[RowResult, ...]
    queries: tuple[PointResult, ...]
    outcomes: tuple[ForestOutcome, ...] | None = field(repr=False)  # Every forest, if they were listed.
    laws: tuple[VoteLaw, ...] = field(repr=False)  # By point; none for regression with many distinct targets.


def analyse(
    problem: BaggingProblem,
    trees: int,
    *,
    list_all: bool = False,
    max_seconds: float = cost.DEFAULT_SECONDS,
    jobs: int = -1,
    progress: Progress = silent,
) -> Analysis:
    cost.check_walk(problem, max_seconds)
    if list_all:
        forests.check_forests(problem, trees, forests.MOST_LISTED)
    # For these the cost of combining does not depend on which votes occur.
    plain = problem.voting == "mean" or (problem.voting == "hard" and len(problem.levels) <= 2)
    if plain:
        cost.check_combining(problem, (), trees, max_seconds)
    if problem.voting == "mean":
        mode = HISTOGRAM if outcome_count(problem, HISTOGRAM) <= REGRESSION_HISTOGRAMS else PRODUCTS
    else:
        mode = MAJORITY if problem.voting == "hard" else HISTOGRAM
    vectors_each = int(SHARD_SECONDS / cost.vector_seconds(problem))
    tally = partial(tally_points, problem, mode, vectors_each=vectors_each, jobs=jobs, progress=progress)
    stride = int(cost.walk_seconds(problem) / PILOT_SECONDS)
    if not plain and stride > 2:
        # A refusal should not wait for the whole walk: a part of it meets nearly every vote.
        cost.check_combining(problem, vote_laws(problem, mode, tally(stride=stride)), trees, max_seconds)
    tallies = tally()
    laws = [] if mode == PRODUCTS else vote_laws(problem, mode, tallies)

    sizes, size = cost.forest_sizes(trees), problem.size
    tasks: list[Callable[[], PointResult]]
    if problem.voting == "mean":
        seconds, compared = cost.combining_seconds(problem, (), trees), _most_compared(laws[:size], trees)
        sides = moments(problem, mode, tallies)
        at_row = partial(aggregation.regression_at_row, sizes=sizes, compared=compared)
        tasks = [partial(at_row, row, *sides[row], laws[row] if laws else None) for row in range(size)]
        tasks += [partial(aggregation.regression_at_point, *pair, trees) for pair in sides[size:]]
    else:
        cost.check_combining(problem, laws, trees, max_seconds)
        seconds, classes = cost.combining_seconds(problem, laws, trees), problem.classes
        at_row = partial(aggregation.classification_at_row, classes=classes, sizes=sizes)
        tasks = [partial(at_row, row, laws[row]) for row in range(size)]
        tasks += [partial(aggregation.classification_at_point, law, classes, trees) for law in laws[size:]]

    results = []
    for result in _in_processes(tasks, jobs) if seconds > PROCESS_SECONDS else (task() for task in tasks):
        results.append(result)
        progress("Combining trees", len(results), len(tasks))
    rows = tuple(result for result in results if isinstance(result, RowResult))
    listed = list_all or forests.fits(problem, trees, forests.MOST_LISTED_UNASKED)
    outcomes = tuple(forests.list_outcomes(problem, trees, progress)) if listed else None
    return Analysis(problem, trees, rows, tuple(results[size:]), outcomes, tuple(laws))


def _in_processes(tasks: Sequence[Callable[[], PointResult]], jobs: int) -> Iterable[PointResult]:
    from joblib import Parallel, delayed

    workers = Parallel(n_jobs=jobs, return_as="generator", initializer=end_with, initargs=(os.getpid(),))
    yield from workers(delayed(task)() for task in tasks)


def _most_compared(laws: Sequence[VoteLaw], trees: int) -> int:
    """The largest regression forest in which exact equality can be looked for quickly."""

    def quick(fewer: int) -> bool:
        # Each term is handled in Python, which is some ten times slower than the convolution itself.
        return 10 * sum(cost.convolution_seconds(law, law.ways, fewer) for law in laws) <= EQUALITY_SECONDS

    return largest(quick, trees)


def oob_chances(
    features: Sequence[Sequence[Fraction | int]],
    targets: Sequence[Fraction | int],
    *,
    trees: int,
    depth: int | None,
    voting: Voting,
) -> tuple[RowResult, ...]:
    """For each row, the chances that its out-of-bag prediction is undefined, agrees with the forest's, and differs."""
    points = tuple(tuple(map(Fraction, row)) for row in features)
    rows = analyse(BaggingProblem(points, tuple(map(Fraction, targets)), voting, depth), trees).rows
    if any(row.agree is None for row in rows):
        raise InputError("These regression forests have too many means to compare. Use fewer rows or trees.")
    return rows
