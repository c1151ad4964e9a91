"""What is to be enumerated: a sample, and how trees are drawn, grown and combined."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import comb, lcm
from typing import Literal

from treelemma.impl.errors import InputError

Voting = Literal["hard", "soft", "mean"]  # The last is for regression.
Point = tuple[Fraction, ...]


@dataclass(frozen=True)
class BaggingProblem:
    features: tuple[Point, ...]
    targets: tuple[Fraction, ...]  # A class is a number too.
    voting: Voting = "hard"
    depth: int | None = None
    min_leaf: int = 1
    subsample: int | None = None  # Rows drawn without replacement; None for the bootstrap.
    queries: tuple[Point, ...] = ()
    class_names: tuple[Hashable, ...] = ()  # What to call the levels in results, if not by their numbers.

    @property
    def size(self) -> int:
        return len(self.targets)

    @property
    def draws(self) -> int:
        return self.subsample or self.size

    @cached_property
    def points(self) -> tuple[Point, ...]:
        """Wherever predictions are wanted: the rows, then the queries."""
        return self.features + self.queries

    def point(self, row: int | None, query: int | None) -> int:
        """The place among the points of a row or of a query, whichever is given."""
        if query is None and row is not None and 0 <= row < self.size:
            return row
        if row is None and query is not None and 0 <= query < len(self.queries):
            return self.size + query
        raise InputError(
            f"Give either a row (there are {self.size}) or a query (there are {len(self.queries)}), counting from 0."
        )

    @cached_property
    def levels(self) -> tuple[Fraction, ...]:
        """The distinct targets, least first."""
        return tuple(sorted(set(self.targets)))

    @cached_property
    def labels(self) -> tuple[int, ...]:
        """Each row's place among the levels."""
        return tuple(map(self.levels.index, self.targets))

    @property
    def classes(self) -> tuple[Hashable, ...]:
        return self.class_names or self.levels

    @property
    def vectors(self) -> int:
        """How many different bags there are."""
        return comb(self.size, self.subsample) if self.subsample else comb(2 * self.size - 1, self.size)

    @property
    def ways(self) -> int:
        """How many equally likely ways there are to draw a bag."""
        return self.vectors if self.subsample else int(self.size**self.size)


def whole_numbers(values: Sequence[Fraction]) -> tuple[list[int], int]:
    """The numerators over a common denominator, and that denominator."""
    unit = lcm(*(value.denominator for value in values))
    return [value.numerator * (unit // value.denominator) for value in values], unit


def largest(fits: Callable[[int], bool], most: int) -> int:
    """The greatest of 1 … most that fits, or 0, given that whatever is below a fit is one."""
    return bisect_left(range(1, most + 1), True, key=lambda value: not fits(value))
