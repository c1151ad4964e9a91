"""From exact fractions to the kernel's arrays, and from its outcomes back to votes."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from math import comb, gcd

import numpy as np

from treelemma.impl.enumeration.bags import combination_at
from treelemma.impl.enumeration.exact import whole_numbers
from treelemma.impl.enumeration.kernel.layout import HISTOGRAM, LIMB_BITS, MAJORITY, PRODUCTS, Sample
from treelemma.impl.enumeration.problem import Point, Problem


def encode(problem: Problem, mode: int, queries: tuple[Point, ...] = ()) -> Sample:
    """Only the order of values and midpoints matters, so it is settled here, exactly."""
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
    return Sample(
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


def small_targets(problem: Problem) -> list[int]:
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


def outcome_count(problem: Problem, mode: int) -> int:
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
