"""Count vectors, arranged by support: which rows are drawn at all, then how often each is."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from math import comb, factorial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Multiplicities(NamedTuple):
    """Every way to share the draws among the rows of a support, at least one each."""

    counts: NDArray[np.uint8]  # [place in the support, vector]
    weights: NDArray[np.int64]
    scale: int  # A vector can be drawn in weight × scale ways. Taking this out keeps sums within 64 bits.


@lru_cache(maxsize=64)
def multiplicities(draws: int, support: int, replace: bool) -> Multiplicities:
    if not replace:
        return Multiplicities(np.ones((support, 1), np.uint8), np.ones(1, np.int64), 1)
    bars = np.array([(0, *inner, draws) for inner in combinations(range(1, draws), support - 1)], np.uint8)
    counts = np.ascontiguousarray(np.diff(bars).T)
    factorials = np.array([factorial(count) for count in range(draws + 1)], np.int64)
    ways = factorials[draws] // factorials[counts].prod(axis=0)
    scale = int(np.gcd.reduce(ways))
    return Multiplicities(counts, ways // scale, scale)


def combination_at(rank: int, size: int) -> list[int]:
    """The set of `size` naturals with this rank when sets are ordered by their bit masks; least member first."""
    members = []
    for place in range(size, 0, -1):
        member = place - 1
        while comb(member + 1, place) <= rank:
            member += 1
        rank -= comb(member, place)
        members.append(member)
    return members[::-1]


def spread(size: int, rows: list[int], counts: NDArray[np.uint8]) -> list[tuple[int, ...]]:
    """A support's vectors, with zeros for the rows outside it."""
    full = np.zeros((size, counts.shape[1]), np.uint8)
    full[rows] = counts
    return list(map(tuple, full.T.tolist()))


def count_vectors(size: int) -> Iterator[tuple[tuple[int, ...], Fraction]]:
    """Each count vector of a bootstrap of `size` rows, with its probability."""
    for support in range(1, size + 1):
        counts, weights, scale = multiplicities(size, support, True)
        chances = [Fraction(weight * scale, size**size) for weight in weights.tolist()]
        for rows in combinations(range(size), support):
            yield from zip(spread(size, list(rows), counts), chances, strict=True)
