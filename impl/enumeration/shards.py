"""Dividing the count vectors into shards, and running the kernel on them through joblib."""

from collections.abc import Callable, Iterator, Sequence
from math import comb
from typing import Any, NamedTuple

import numpy as np

from treelemma.impl.enumeration.bags import Multiplicities, combination_at, multiplicities
from treelemma.impl.enumeration.kernel.encoding import mask
from treelemma.impl.enumeration.kernel.layout import LANES, SPLITS, Integers, Sample, scratch_for, tile_for
from treelemma.impl.enumeration.kernel.walk import walk
from treelemma.impl.enumeration.problem import Problem

# Up to this many vectors × features, running the kernel as plain Python is quicker than loading Numba.
INTERPRETED_WORK = 30_000
SUPPORT_WORK = 30  # What is done once for a support costs as much as this many vectors.
MOST_WAITING = 16_381  # Nodes of one depth that wait to be merged. A prime, so that masks spread evenly.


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


def plan(problem: Problem, vectors_each: int) -> list[Shard]:
    replace = problem.subsample is None
    work = problem.vectors + SUPPORT_WORK * (2**problem.size if replace else problem.vectors)
    compiled = work * len(problem.features[0]) > INTERPRETED_WORK
    shards = []
    for support in range(1 if replace else problem.draws, problem.draws + 1):
        weights, supports = (
            multiplicities(problem.draws, support, replace).weights,
            comb(problem.size, support),
        )
        # A tally gains at most weight × draws² from each vector, and must not overflow.
        safe = (2**63 - 1) // (int(weights.sum()) * problem.draws**2)
        # A subsample's time is already that of a whole support.
        step = min(safe, max(1, vectors_each // (len(weights) + SUPPORT_WORK * replace)))
        shards += [
            Shard(problem.draws, support, replace, first, min(step, supports - first), compiled)
            for first in range(0, supports, step)
        ]
    return shards


def run(sample: Sample, shard: Shard, shape: tuple[int, int, int]) -> Integers:
    """The kernel's output for one shard."""
    kernel: Callable[..., Any] = walk
    if shard.compiled:
        from treelemma.impl.enumeration.kernel.compiled import compiled_walk

        kernel = compiled_walk
    counts, weights, _ = shard.bags
    output = np.zeros(shape, np.int64)
    slots = 0 if shard.replace or sample.mode == SPLITS else min(shard.supports | 1, MOST_WAITING)
    scratch, tile = (
        scratch_for(sample, len(weights), shape[2], slots),
        tile_for(LANES if shard.replace else 1),
    )
    first = mask(combination_at(shard.first, shard.support))
    kernel(sample, scratch, tile, counts, weights.copy(), first, shard.supports, output)
    return output


def prepare(sample: Sample, shard: Shard) -> None:
    """Load the compiled kernel, if it will be used, so that workers do not each compile it."""
    if shard.compiled:
        run(sample, shard._replace(supports=0), (1, 1, 1))


def sparse_tally(sample: Sample, shard: Shard, shape: tuple[int, int, int]) -> tuple[Integers, Integers, int]:
    tally = run(sample, shard, shape).ravel()
    places = np.flatnonzero(tally)
    return places, tally[places], shard.bags.scale


def tallies(
    sample: Sample, shards: Sequence[Shard], shape: tuple[int, int, int], jobs: int
) -> Iterator[tuple[Integers, Integers, int]]:
    """Each shard's places in the flattened tally, their weights and the weights' scale, in any order."""
    if not shards[0].compiled:
        yield from (sparse_tally(sample, shard, shape) for shard in shards)
        return
    from joblib import Parallel, delayed

    parallel = Parallel(n_jobs=jobs, prefer="threads", return_as="generator_unordered")
    yield from parallel(delayed(sparse_tally)(sample, shard, shape) for shard in shards)
