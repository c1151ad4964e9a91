"""The exact law of what one tree says at each point."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from math import lcm
from typing import NamedTuple

import numpy as np

from treelemma.impl.enumeration import shards
from treelemma.impl.enumeration.exact import whole_numbers
from treelemma.impl.enumeration.kernel.encoding import encode, histogram_at, outcome_count, product_at
from treelemma.impl.enumeration.kernel.layout import HISTOGRAM, MAJORITY, MOST_POINTS
from treelemma.impl.enumeration.lattice import Lattice
from treelemma.impl.enumeration.problem import Problem
from treelemma.impl.progress import Progress

# What a tree contributes, in whole units: a share for each class, or for regression its prediction alone.
Vote = tuple[int, ...]
Tally = tuple[dict[int, int], dict[int, int]]  # In bag, then out of bag: the ways to get each kernel outcome.


@dataclass(frozen=True)
class VoteLaw:
    """The ways to draw a bag that casts each vote at one point. A query is never out of bag."""

    in_bag: dict[Vote, int]
    out_of_bag: dict[Vote, int]
    unit: int

    @cached_property
    def overall(self) -> dict[Vote, int]:
        return dict(Counter(self.in_bag) + Counter(self.out_of_bag))

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self.overall)

    @cached_property
    def ways(self) -> int:
        return sum(self.in_bag.values()) + sum(self.out_of_bag.values())


class Moments(NamedTuple):
    """Sums of 1, the prediction and its square, over ways to draw a bag."""

    ways: int
    first: Fraction
    second: Fraction


def tally_points(
    problem: Problem, mode: int, *, vectors_each: int, stride: int = 1, jobs: int, progress: Progress
) -> list[Tally]:
    """Walk every count vector, or for a foretaste only each stride-th shard."""
    plan, room = shards.plan(problem, vectors_each)[::stride], MOST_POINTS - problem.size
    batches = [problem.queries[first : first + room] for first in range(0, len(problem.queries) or 1, room)]
    found: list[Tally] = []
    for batch, queries in enumerate(batches):
        sample = encode(problem, mode, queries)
        shards.prepare(sample, plan[0])
        shape = problem.size + len(queries), 2, outcome_count(problem, mode)
        total = np.zeros(shape, object)  # Python integers: the weights add up to 2⁶⁴ at 16 rows.
        for done, (places, weights, scale) in enumerate(shards.tallies(sample, plan, shape, jobs), 1):
            total.ravel()[places] += weights.astype(object) * scale
            progress("Growing every tree", batch * len(plan) + done, len(batches) * len(plan))
        for sides in total[problem.size if batch else 0 :]:
            inside, outside = ({int(at): side[at] for at in np.flatnonzero(side)} for side in sides)
            found.append((inside, outside))
    return found


def vote_laws(problem: Problem, mode: int, tallies: list[Tally]) -> list[VoteLaw]:
    classes = len(problem.levels)
    sizes = 1 if mode == MAJORITY else lcm(*range(1, problem.draws + 1))
    levels, denominator = whole_numbers(problem.levels)

    @cache
    def vote(outcome: int) -> Vote:
        if mode == MAJORITY:
            return tuple(int(label == outcome) for label in range(classes))
        histogram = histogram_at(outcome, classes)
        shares = tuple(count * sizes // sum(histogram) for count in histogram)
        return (sum(map(int.__mul__, shares, levels)),) if problem.voting == "mean" else shares

    def merged(side: dict[int, int]) -> dict[Vote, int]:
        law: Counter[Vote] = Counter()
        for outcome, ways in side.items():
            law[vote(outcome)] += ways
        return dict(law)

    unit = sizes * denominator if problem.voting == "mean" else sizes
    return [VoteLaw(merged(inside), merged(outside), unit) for inside, outside in tallies]


def moments(problem: Problem, mode: int, tallies: list[Tally]) -> list[tuple[Moments, Moments]]:
    """For regression: each point's moments in bag and out of bag."""
    sizes = lcm(*range(1, problem.draws + 1))
    targets, denominator = whole_numbers(problem.targets)
    levels = sorted(set(targets))

    @cache
    def terms(outcome: int) -> tuple[int, int, int]:
        """What one way adds to each sum, times sizes² and the powers of the denominator."""
        if mode == HISTOGRAM:
            histogram = histogram_at(outcome, len(levels))
            value = sum(map(int.__mul__, histogram, levels)) * (sizes // sum(histogram))
            return sizes**2, value * sizes, value**2
        # With shares sᵢ that add up to 1, the prediction is Σ sᵢsⱼ(yᵢ + yⱼ)/2 and its square Σ sᵢsⱼyᵢyⱼ.
        size, low, high = product_at(outcome, problem.size)
        share, one, other = (sizes // size) ** 2, targets[low], targets[high]
        if low == high:
            return share, share * one, share * one**2
        return 2 * share, share * (one + other), 2 * share * one * other

    def summed(side: dict[int, int]) -> Moments:
        ways, first, second = (
            sum(terms(at)[power] * ways for at, ways in side.items()) for power in range(3)
        )
        return Moments(
            ways // sizes**2,
            Fraction(first, sizes**2 * denominator),
            Fraction(second, (sizes * denominator) ** 2),
        )

    return [(summed(inside), summed(outside)) for inside, outside in tallies]
