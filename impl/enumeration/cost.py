"""What an enumeration will cost, and the refusal of one that costs too much.

Times are seconds of one core, from formulas fitted to benchmarks/enumeration.py. They depend on sizes alone,
so the same request is accepted or refused on every machine.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import comb, inf, log10, pow, sqrt

from treelemma.impl.enumeration import two_classes
from treelemma.impl.enumeration.encoding import (
    HISTOGRAM,
    MOST_POINTS,
    MOST_ROWS,
    outcome_count,
    small_targets,
)
from treelemma.impl.enumeration.one_tree import VoteLaw
from treelemma.impl.enumeration.problem import BaggingProblem, largest
from treelemma.impl.errors import InputError
from treelemma.impl.wording import counted

DEFAULT_SECONDS = 300.0
MOST_BOOTSTRAP_ROWS = 20  # 21! does not fit in 64 bits.
MOST_FEATURES = 1000
MOST_QUERIES = 1000
MOST_TREES = 100_000
MOST_TARGET_DIGITS = 120
MOST_HISTOGRAMS = 100_000
MOST_BYTES = 700 * 2**20


def forest_sizes(trees: int) -> list[int]:
    """The numbers of trees at which the trend is reported."""
    round_ones = [step * 10**power for power in range(1, 6) for step in (2, 5, 10)]
    return [*range(1, min(trees, 11)), *(size for size in round_ones if size < trees), trees]


def check_count(what: str, count: int, most: int) -> None:
    if count > most:
        raise InputError(f"{count:,} {what} are too many to enumerate. Use at most {most:,}.")


def check_rows(size: int, subsample: int | None) -> None:
    if subsample:
        check_count("rows", size, MOST_ROWS)
    elif size > MOST_BOOTSTRAP_ROWS:
        raise InputError(
            f"{size:,} rows are too many to enumerate: each further row makes about four times as many bootstrap "
            f"count vectors. Up to 16 rows take seconds, 18 take a minute or so, and {MOST_BOOTSTRAP_ROWS} are "
            f"the limit ({MOST_ROWS} with `subsample=`). Use fewer rows."
        )


def vector_seconds(problem: BaggingProblem) -> float:
    """The time for one count vector, with its share of what is done once for a support."""
    levels = min(problem.draws.bit_length(), problem.draws if problem.depth is None else problem.depth)
    features = pow(len(problem.features[0]), 0.6)  # Further features offer ever fewer new cuts.
    regression = problem.voting == "mean"
    leaves, classes = (25, 6) if regression else (6, len(problem.levels))
    each = leaves + sqrt(levels) * (4 + 3 * features + classes)
    if problem.subsample:  # It is alone in its support.
        each += 300 + problem.draws * (14 * levels * features + (5 * problem.draws if regression else 0))
    return each * 1e-9


def walk_seconds(problem: BaggingProblem) -> float:
    walks = max(1, -(-len(problem.queries) // (MOST_POINTS - problem.size)))
    return walks * problem.vectors * vector_seconds(problem)


def check_walk(problem: BaggingProblem, max_seconds: float) -> None:
    check_rows(problem.size, problem.subsample)
    if problem.voting == "mean" and log10(max(small_targets(problem)) + 1) > MOST_TARGET_DIGITS:
        raise InputError(
            f"The targets span over {MOST_TARGET_DIGITS} digits, from the greatest to the finest. Round them."
        )
    classes = len(problem.levels)
    if problem.voting == "soft" and outcome_count(problem, HISTOGRAM) > MOST_HISTOGRAMS:
        fit = largest(lambda fewer: comb(problem.draws + fewer, fewer) <= MOST_HISTOGRAMS, classes)
        raise InputError(
            f"With {classes} classes and {problem.draws} draws, a leaf can hold over {MOST_HISTOGRAMS:,} mixtures, "
            f"too many for soft voting. Up to {fit} classes fit; or use hard voting."
        )
    if walk_seconds(problem) > max_seconds:

        def fits(size: int) -> bool:
            subsample = problem.subsample and min(problem.subsample, size)
            fewer = replace(problem, targets=problem.targets[:size], subsample=subsample)
            return walk_seconds(fewer) <= max_seconds

        fit, seconds = largest(fits, problem.size), walk_seconds(problem)
        raise InputError(
            f"{problem.size} rows give {problem.vectors:,} count vectors, about "
            f"{seconds:{',.0f' if seconds > 100 else '.3g'}} seconds of one core; the limit is {max_seconds:g}. "
            f"With these settings up to {fit} rows fit. Use fewer rows, or raise the limit with `max_seconds=`."
        )


def series_seconds(ways: int, trees: int) -> float:
    """The time for one point by the methods that take a few steps a tree, on numbers as long as the answer."""
    return trees * (2e-5 + trees * ways.bit_length() * 4.5e-10)


def convolution_seconds(law: VoteLaw, ways: int, trees: int) -> float:
    """The time to raise a law to every power up to this one, or infinity if the last would not fit in memory."""
    votes, sums = law.overall, law.lattice.most_sums
    bits, terms = trees * ways.bit_length(), sums(trees)
    if terms * (bits + 600) > MOST_BYTES:  # About eight copies are alive at once.
        return inf
    # The powers' sizes, added up over at most 20 stretches, each at its middle.
    stride = -(-trees // 20)
    lower = sum(sums(power) for power in range(stride // 2, trees, stride)) * stride
    in_python = 700 * len(next(iter(votes)))  # Each vote becomes an exponent.
    return (len(votes) * (in_python + lower * (90 + 0.13 * bits)) + terms * 300) * 1e-9


def combining_seconds(problem: BaggingProblem, laws: Sequence[VoteLaw], trees: int) -> float:
    """The time to go from one tree to forests at every point. Regression and two-class hard voting need no laws."""
    sizes = forest_sizes(trees)
    if not laws:
        return len(problem.points) * sum(series_seconds(problem.ways, size) for size in sizes)
    # A pilot run's laws hold only some of the ways, and the length of the numbers depends on all.
    return sum(
        series_seconds(problem.ways, size)
        if two_classes.applies(law)
        else len(problem.levels) * convolution_seconds(law, problem.ways, size)
        for point, law in enumerate(laws)
        for size in (sizes if point < problem.size else sizes[-1:])
    )


def check_combining(problem: BaggingProblem, laws: Sequence[VoteLaw], trees: int, max_seconds: float) -> None:
    def fits(fewer: int) -> bool:
        return combining_seconds(problem, laws, fewer) <= max_seconds

    if trees <= MOST_TREES and fits(trees):
        return
    fit = largest(fits, min(trees, MOST_TREES))
    timely = trees <= MOST_TREES and combining_seconds(problem, laws, fit + 1) < inf
    limit = f"{max_seconds:g} seconds of one core" if timely else f"{MOST_BYTES >> 20} MB of memory"
    limit = f"{MOST_TREES:,} trees" if trees > MOST_TREES else limit
    kind = f"{len(problem.levels)} classes and {problem.voting} voting"
    kind = "regression" if problem.voting == "mean" else kind
    remedy = "Use fewer trees, or raise the limit with `max_seconds=`." if timely else "Use fewer trees."
    raise InputError(
        f"{trees:,} trees are past the limit of {limit}. With this sample, {kind}, "
        f"up to {counted(fit, 'tree fits', 'trees fit')}. {remedy}"
    )
