"""Vectors of rational numbers, held as Python integers over one denominator."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats, Integers

DIGITS = 53  # Binary ones, in a float.


@dataclass(frozen=True, eq=False)
class Rationals:
    numerators: NDArray[np.object_]
    denominator: int

    @classmethod
    def of(cls, numbers: Floats) -> Self:
        fractions, exponents = np.frexp(numbers)
        exponents = np.where(numbers == 0, DIGITS, exponents) - DIGITS
        least = min(int(exponents.min()), 0)
        digits = np.ldexp(fractions, DIGITS).astype(np.int64)
        return cls(digits.astype(object) << (exponents - least).astype(object), 1 << -least)

    def minus(
        self, other: "Rationals", *, times: Fraction, places: Integers | slice = slice(None)
    ) -> "Rationals":
        """From entry i, take a multiple of the other's entry places[i]."""
        below = other.denominator * times.denominator
        common = math.lcm(self.denominator, below)
        mine, theirs = common // self.denominator, common // below * times.numerator
        return Rationals(self.numerators * mine - (other.numerators * theirs)[places], common)

    def rounded(self) -> Floats:
        """The nearest floats."""
        return np.asarray(self.numerators / self.denominator, dtype=np.float64)

    def means(self, group: Integers) -> "Rationals":
        """The mean in each group, with entry i in group[i]; 0 in an empty one."""
        sizes = np.maximum(np.bincount(group), 1).astype(object)
        common = math.lcm(*sizes)
        return Rationals(
            group_sums(self.numerators, group, len(sizes)) * (common // sizes), self.denominator * common
        )

    def rounded_means(self, group: Integers, counts: Integers, groups: int, *, default: float) -> Floats:
        """The nearest float to each group's mean, with entry i counted counts[i] times; the default in an empty one."""
        sizes, means = group_sums(counts, group, groups), np.full(groups, default)
        counted, filled = counts.nonzero(), sizes.nonzero()
        sums = group_sums(self.numerators[counted] * counts[counted], group[counted], groups)
        means[filled] = sums[filled] / (sizes[filled].astype(object) * self.denominator)
        return means


def group_sums(values: NDArray[Any], group: Integers, groups: int) -> NDArray[Any]:
    sums = np.zeros(groups, dtype=values.dtype)
    np.add.at(sums, group, values)
    return sums
