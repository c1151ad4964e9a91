"""The grid that votes lie on, which bounds how many different sums they can reach."""

from collections.abc import Collection, Sequence
from math import comb, gcd, prod


def step_of(values: Sequence[int]) -> int:
    """The widest spacing of a grid that holds them all."""
    return gcd(*(value - values[0] for value in values)) or 1


class Lattice:
    def __init__(self, votes: Collection[tuple[int, ...]]) -> None:
        self._count, columns = len(votes), zip(*votes, strict=True)
        self._spans = sorted((max(column) - min(column)) // step_of(column) for column in columns)
        if len(set(map(sum, votes))) == 1:  # Shares: one follows from the others.
            self._spans.pop()

    def most_sums(self, trees: int) -> int:
        return min(prod(trees * span + 1 for span in self._spans), comb(self._count + trees - 1, trees))
