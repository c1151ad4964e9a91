"""The exact law of one tree's vote at each point, from running the kernel on shards of the count vectors."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import comb, gcd, lcm, prod
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from treelemma.impl.arrays import Integers
from treelemma.impl.enumeration.bags import Multiplicities, combination_at, multiplicities
from treelemma.impl.enumeration.encoding import (
    HISTOGRAM,
    LANES,
    MAJORITY,
    MOST_POINTS,
    SPLITS,
    EncodedSample,
    buffers_for,
    encode,
    histogram_at,
    mask,
    outcome_count,
    product_at,
    tile_for,
)
from treelemma.impl.enumeration.kernel import walk_supports
from treelemma.impl.enumeration.problem import BaggingProblem, whole_numbers
from treelemma.impl.progress import Progress

# Up to this many vectors × features, running the kernel as plain Python is quicker than loading Numba.
INTERPRETED_WORK = 30_000
SUPPORT_WORK = 30  # What is done once for a support costs as much as this many vectors.
MOST_WAITING = 16_381  # Nodes of one depth that wait to be merged. A prime, so that masks spread evenly.

# What a tree contributes, in whole units: a share for each class, or for regression its prediction alone.
Vote = tuple[int, ...]
# In bag, then out of bag: the ways to get each kernel outcome.
LeafTally = tuple[dict[int, int], dict[int, int]]


def step_of(values: Sequence[int]) -> int:
    """The widest spacing of a grid that holds them all."""
    return gcd(*(value - values[0] for value in values)) or 1


class Lattice:
    """The grid that votes lie on, which bounds how many different sums they can reach."""

    def __init__(self, votes: Collection[tuple[int, ...]]) -> None:
        self._count, columns = len(votes), zip(*votes, strict=True)
        self._spans = sorted((max(column) - min(column)) // step_of(column) for column in columns)
        if len(set(map(sum, votes))) == 1:  # Shares: one follows from the others.
            self._spans.pop()

    def most_sums(self, trees: int) -> int:
        return min(prod(trees * span + 1 for span in self._spans), comb(self._count + trees - 1, trees))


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
    first: fmpq
    second: fmpq


def tally_points(
    problem: BaggingProblem, mode: int, *, vectors_each: int, stride: int = 1, jobs: int, progress: Progress
) -> list[LeafTally]:
    """Walk every count vector, or for a pilot run only each stride-th shard."""
    plan, per_walk = plan_shards(problem, vectors_each)[::stride], MOST_POINTS - problem.size
    batches = [
        problem.queries[first : first + per_walk] for first in range(0, len(problem.queries) or 1, per_walk)
    ]
    found: list[LeafTally] = []
    for batch, queries in enumerate(batches):
        sample = encode(problem, mode, queries)
        shape = problem.size + len(queries), 2, outcome_count(problem, mode)
        total = np.zeros(shape, object)  # Python integers: the weights add up to 2⁶⁴ at 16 rows.
        for done, (places, weights, scale) in enumerate(shard_tallies(sample, plan, shape, jobs), 1):
            total.ravel()[places] += weights.astype(object) * scale
            progress("Growing every tree", batch * len(plan) + done, len(batches) * len(plan))
        for sides in total[problem.size if batch else 0 :]:
            inside, outside = ({int(at): side[at] for at in np.flatnonzero(side)} for side in sides)
            found.append((inside, outside))
    return found


def vote_laws(problem: BaggingProblem, mode: int, tallies: list[LeafTally]) -> list[VoteLaw]:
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


def moments(problem: BaggingProblem, mode: int, tallies: list[LeafTally]) -> list[tuple[Moments, Moments]]:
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
            fmpq(sum(terms(at)[power] * ways for at, ways in side.items()), sizes**2 * denominator**power)
            for power in range(3)
        )
        return Moments(int(ways), first, second)

    return [(summed(inside), summed(outside)) for inside, outside in tallies]


class Shard(NamedTuple):
    """Consecutive supports of one size, with all their vectors."""

    draws: int
    support: int
    replace: bool
    first: int
    supports: int
    compiled: bool

    @property
    def bags(self) -> Multiplicities:
        return multiplicities(self.draws, self.support, self.replace)


def plan_shards(problem: BaggingProblem, vectors_each: int) -> list[Shard]:
    replace = problem.subsample is None
    work = problem.vectors + SUPPORT_WORK * (2**problem.size if replace else problem.vectors)
    compiled = work * len(problem.features[0]) > INTERPRETED_WORK
    shards = []
    for support in range(1 if replace else problem.draws, problem.draws + 1):
        weights = multiplicities(problem.draws, support, replace).weights
        supports = comb(problem.size, support)
        # A tally gains at most weight × draws² from each vector, and must not overflow.
        safe = (2**63 - 1) // (int(weights.sum()) * problem.draws**2)
        # A subsample's time is already that of a whole support.
        step = min(safe, max(1, vectors_each // (len(weights) + (SUPPORT_WORK if replace else 0))))
        shards += [
            Shard(problem.draws, support, replace, first, min(step, supports - first), compiled)
            for first in range(0, supports, step)
        ]
    return shards


def run_shard(sample: EncodedSample, shard: Shard, shape: tuple[int, int, int]) -> Integers:
    """The kernel's output for one shard."""
    kernel: Callable[..., Any] = walk_supports
    if shard.compiled:
        from treelemma.impl.enumeration.compiled import compiled_walk

        kernel = compiled_walk
    slots = 0 if shard.replace or sample.mode == SPLITS else min(shard.supports | 1, MOST_WAITING)
    buffers = buffers_for(sample, shard.bags, np.zeros(shape, np.int64), slots)
    first = mask(combination_at(shard.first, shard.support))
    kernel(sample, buffers, tile_for(LANES if shard.replace else 1), first, shard.supports)
    return buffers.tally


def sparse_tally(
    sample: EncodedSample, shard: Shard, shape: tuple[int, int, int]
) -> tuple[Integers, Integers, int]:
    tally = run_shard(sample, shard, shape).ravel()
    places = np.flatnonzero(tally)
    return places, tally[places], shard.bags.scale


def shard_tallies(
    sample: EncodedSample, shards: Sequence[Shard], shape: tuple[int, int, int], jobs: int
) -> Iterator[tuple[Integers, Integers, int]]:
    """Each shard's places in the flattened tally, their weights and the weights' scale, in any order."""
    if not shards[0].compiled:
        yield from (sparse_tally(sample, shard, shape) for shard in shards)
        return
    from joblib import Parallel, delayed

    run_shard(sample, shards[0]._replace(supports=0), (1, 1, 1))  # So that workers do not each compile it.
    parallel = Parallel(n_jobs=jobs, prefer="threads", return_as="generator_unordered")
    yield from parallel(delayed(sparse_tally)(sample, shard, shape) for shard in shards)
