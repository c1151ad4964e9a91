"""Vectors of rational numbers, held as Python integers over one denominator."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.models.tree import Floats, Integers


@dataclass(frozen=True, eq=False)
class Rationals:
    numerators: NDArray[np.object_]
    denominator: int

    @classmethod
    def of(cls, numbers: Iterable[float | Fraction]) -> Self:
        ratios = [number.as_integer_ratio() for number in numbers]
        common = math.lcm(*{below for _, below in ratios})
        return cls(np.array([above * (common // below) for above, below in ratios], dtype=object), common)

    def minus(self, other: "Rationals", *, times: Fraction) -> "Rationals":
        below = other.denominator * times.denominator
        common = math.lcm(self.denominator, below)
        mine, theirs = common // self.denominator, common // below * times.numerator
        return Rationals(self.numerators * mine - other.numerators * theirs, common)

    def take(self, places: Integers) -> "Rationals":
        return Rationals(self.numerators[places], self.denominator)

    def rounded(self) -> Floats:
        """The nearest floats."""
        return np.asarray(self.numerators / self.denominator, dtype=np.float64)

    def means(self, group: Integers, counts: Integers, groups: int) -> "Rationals":
        """The mean in each group, with entry i in group[i] and counted counts[i] times; 0 in an empty one."""
        sums = np.zeros(groups, dtype=object)
        np.add.at(sums, group, self.numerators * counts)
        sizes = np.maximum(group_sizes(group, counts, groups), 1).astype(object)
        common = math.lcm(*sizes)
        return Rationals(sums * (common // sizes), self.denominator * common)


def group_sizes(group: Integers, counts: Integers, groups: int) -> Integers:
    sizes = np.zeros(groups, dtype=np.int64)
    np.add.at(sizes, group, counts)
    return sizes
