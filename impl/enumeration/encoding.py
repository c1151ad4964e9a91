"""The arrays that the kernel reads and writes: from exact fractions to those, and from its outcomes back."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from math import comb, gcd
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Integers
from treelemma.impl.enumeration.bags import Multiplicities, combination_at
from treelemma.impl.enumeration.problem import BaggingProblem, Point, whole_numbers

Record = Any  # One element of a structured array.

MOST_ROWS = 40
MOST_POINTS = 63
LANES = 128  # Vectors scored side by side: few enough to stay in the first-level cache.
LIMB_BITS = 12
SLOTS = 1021
# Powers of two leave different remainders modulo 67, so this finds which bit is set.
BIT_PLACE = np.zeros(67, np.int64)
BIT_PLACE[[pow(2, place, 67) for place in range(MOST_POINTS)]] = range(MOST_POINTS)

# What is tallied at a leaf: its commonest class; the rank of its class counts; the products of its rows'
# counts, by leaf size. Or nothing, and each vector's splits are logged instead.
MAJORITY, HISTOGRAM, PRODUCTS, SPLITS = range(4)


class EncodedSample(NamedTuple):
    order: Integers  # [feature, place]: the rows by rising value
    tied: Integers  # [feature, row]: the rows with the same value
    goes_left: Integers  # [feature, row, row]: the points at or below the two rows' midpoint
    points: int
    label: Integers  # [row]
    alike: Integers  # [row]: the rows with the same target
    # A draw adds its row's amount to its row's channel: 1 to its class, or its target to the only channel.
    # Gini and squared error then have one formula.
    channel: Integers
    amount: NDArray[np.float64]
    slack: float  # Bounds a score's rounding error, as a share of the greatest amount squared; 0 if none matters.
    limbs: Integers  # [row, limb]: the exact target, least limb first
    depth: int
    min_leaf: int
    mode: int
    pure_outcome: Integers  # [row]: the outcome of a leaf whose rows all have this row's target
    histogram_rank: Integers  # [class, draws of this class and lesser ones]: a term of the rank


def tile_for(lanes: int) -> Record:
    """A record's layout is part of its type, so the compiler knows the lanes, and that no fields overlap.

    It uses SIMD on many lanes, and drops the loops over one, which is all that a subsample's support needs.
    """
    by_lane = ("size", "squares", "left_size", "left_squares", "right_squares", "best", "runner_up")
    fields = [
        *((name, np.float64, (MOST_ROWS, lanes)) for name in ("count", "total", "left")),
        *((name, np.float64, (lanes,)) for name in by_lane),
        ("choice", np.int64, (lanes,)),
        *((name, np.int64, (MOST_ROWS + 1,)) for name in ("place", "rows", "sorted")),
        *((name, np.int64, (SLOTS,)) for name in ("seen_left", "seen_on")),
        ("visit", np.int64),
    ]
    return np.zeros(1, np.dtype(fields, align=True))[0]


def _integer_record(*names: str) -> np.dtype[Any]:
    return np.dtype([(name, np.int64) for name in names], align=True)


CUT = _integer_record("left", "feature", "below", "above", "end", "weight")
# A node's group of vectors is members[level, start:end].
NODE = _integer_record("rows", "points", "depth", "level", "start", "end", "weight")
WAITING = _integer_record("rows", "points", "weight")


class WalkBuffers(NamedTuple):
    counts: NDArray[np.uint8]  # Those of `Multiplicities`, as are the weights.
    weights: Integers
    # [point, out of bag, outcome]; or for a log, [vector, split]: its rows, its feature and the two rows astride it.
    tally: Integers
    cuts: NDArray[Any]  # Entry 0 stands for not splitting.
    steps: Integers  # [step]: a row to move left (or -1 to start again), and the cut to score then (or 0)
    stack: NDArray[Any]
    members: NDArray[np.uint32]
    choices: NDArray[np.uint32]
    bins: Integers
    filled: Integers
    digits: Integers
    waiting: NDArray[Any]  # [depth, slot]; empty unless nodes are merged.


def buffers_for(sample: EncodedSample, bags: Multiplicities, tally: Integers, slots: int) -> WalkBuffers:
    features, size = sample.order.shape
    vectors, outcomes = len(bags.weights), tally.shape[2]
    cuts = features * size + 1
    return WalkBuffers(
        bags.counts,
        bags.weights.copy(),
        tally,
        np.zeros(cuts, CUT),
        np.zeros((cuts + size, 2), np.int64),
        np.zeros((2 * min(cuts, vectors) + 1) * (size + 1), NODE),
        np.tile(np.arange(vectors, dtype=np.uint32), (size + 1, 1)),
        np.zeros(vectors, np.uint32),
        np.zeros(outcomes, np.int64),
        np.zeros(outcomes + 1, np.int64),
        np.zeros((2, sample.limbs.shape[1]), np.int64),
        np.zeros((sample.depth + 1 if slots else 0, slots), WAITING),
    )


def encode(problem: BaggingProblem, mode: int, queries: tuple[Point, ...] = ()) -> EncodedSample:
    """Only the order of values and midpoints matters, so routing is settled here, exactly, as bit masks."""
    size, labels = problem.size, np.array(problem.labels, np.int64)
    columns = [whole_numbers(column)[0] for column in zip(*problem.features, *queries, strict=True)]
    regression = problem.voting == "mean"
    targets = small_targets(problem) if regression else [1] * size
    middle = sorted(targets)[size // 2] if regression else 0
    amounts = [target - middle for target in targets]
    # Two unequal scores differ by at least 1/sizes², which must show in a float as large as the greatest score.
    sizes = max(problem.draws**2 // 4, problem.draws)
    rounding_matters = problem.draws * max(map(abs, amounts)) ** 2 * sizes**2 >= 2**51
    shifts = range(0, max(targets).bit_length() + 1, LIMB_BITS)
    classes = range(len(problem.levels))
    ranks = [
        [comb(drawn + label, label + 1) if mode == HISTOGRAM else 0 for drawn in range(problem.draws + 1)]
        for label in classes
    ]
    if mode == HISTOGRAM:
        pure = [sum(ranks[other][other >= label] for other in classes) for label in problem.labels]
    else:
        pure = [row * (row + 3) // 2 if mode == PRODUCTS else labels[row] for row in range(size)]
    return EncodedSample(
        order=np.array([sorted(range(size), key=column.__getitem__) for column in columns], np.int64),
        tied=np.array([equal_masks(column[:size]) for column in columns], np.int64),
        goes_left=np.array([left_masks(column, size) for column in columns], np.int64),
        points=(1 << size + len(queries)) - 1,
        label=labels,
        alike=np.array(equal_masks(list(problem.labels)), np.int64),
        channel=np.zeros_like(labels) if regression else labels,
        amount=np.array(list(map(float, amounts))),
        # A score takes under 16 roundings a row, each of a number below (draws × amount)²; this is 8 times that.
        slack=problem.draws**3 * 2.0**-46 if rounding_matters else 0.0,
        limbs=np.array(
            [[(target >> shift) % (1 << LIMB_BITS) for shift in shifts] for target in targets], np.int64
        ),
        depth=problem.draws if problem.depth is None else min(problem.depth, problem.draws),
        min_leaf=min(problem.min_leaf, size),
        mode=mode,
        pure_outcome=np.array(pure, np.int64),
        histogram_rank=np.array(ranks, np.int64),
    )


def small_targets(problem: BaggingProblem) -> list[int]:
    """The targets, shifted and scaled to the least naturals; that leaves the order of gains alone."""
    numerators, _ = whole_numbers([target - problem.levels[0] for target in problem.targets])
    common = gcd(*numerators) or 1
    return [numerator // common for numerator in numerators]


def mask(members: Iterable[int]) -> int:
    return sum(1 << member for member in members)


def equal_masks(values: list[int]) -> list[int]:
    return [mask(row for row, other in enumerate(values) if other == value) for value in values]


def left_masks(values: list[int], size: int) -> list[list[int]]:
    order = sorted(range(len(values)), key=values.__getitem__)
    doubled = [2 * values[point] for point in order]
    lowest = [0, *accumulate(1 << point for point in order)]
    return [[lowest[bisect_right(doubled, low + high)] for high in values[:size]] for low in values[:size]]


def outcome_count(problem: BaggingProblem, mode: int) -> int:
    classes = len(problem.levels)
    if mode == HISTOGRAM:
        return comb(problem.draws + classes, classes)
    return classes if mode == MAJORITY else problem.draws * comb(problem.size + 1, 2)


def histogram_at(outcome: int, classes: int) -> list[int]:
    """A leaf's draws of each class."""
    bars = combination_at(outcome, classes)
    return [bar - before - 1 for before, bar in zip([-1, *bars], bars, strict=False)]


def product_at(outcome: int, size: int) -> tuple[int, int, int]:
    """A leaf's size, and the two rows whose counts were multiplied."""
    smaller_sizes, pair = divmod(outcome, comb(size + 1, 2))
    low, high = combination_at(pair, 2)
    return smaller_sizes + 1, low, high - 1
