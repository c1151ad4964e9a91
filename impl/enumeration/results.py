"""What enumeration finds at each row and query. Every number is an exact fraction."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational
from typing import NamedTuple, cast

from flint import fmpq, fmpz


class LongFraction(Fraction):
    """A Fraction that prints at any length: Python refuses to print an int past 4,300 digits."""

    __slots__ = ()

    def __str__(self) -> str:
        top, bottom = fmpz(self.numerator), fmpz(self.denominator)
        return f"{top}" if bottom == 1 else f"{top}/{bottom}"

    def __repr__(self) -> str:
        return f"Fraction({fmpz(self.numerator)}, {fmpz(self.denominator)})"


@Rational.register
class _LowestTerms(NamedTuple):
    """Fraction takes a Rational as it is, which spares it a gcd that is quadratic in the digits."""

    numerator: int
    denominator: int


def ratio(top: int | fmpz | fmpq, bottom: int | fmpz | fmpq = 1) -> LongFraction:
    value = fmpq(top) / bottom
    return LongFraction(cast(Rational, _LowestTerms(int(value.p), int(value.q))))


@dataclass(frozen=True)
class OutOfBagComparison:
    """How a row's out-of-bag prediction stands to the whole forest's, for one number of trees.

    For regression `agree` is the chance that the two are exactly equal. It and `differ` are None when there
    are too many sums to compare; `squared_gap`, their mean squared difference given that both exist, never is.
    """

    trees: int
    undefined: Fraction
    agree: Fraction | None
    differ: Fraction | None
    squared_gap: Fraction | None


@dataclass(frozen=True)
class InfiniteForest:
    """The prediction of infinitely many trees: a class, or for regression a number."""

    prediction: Hashable
    mean_vote: Mapping[Hashable, Fraction] | None  # One tree's expected share for each class.
    # The classes that share the lead, if several do. Finite forests need not settle.
    tied: tuple[Hashable, ...]


@dataclass(frozen=True)
class PointResult:
    """The law of the forest's prediction at a point: `forest` for classes, `mean` and `variance` for regression."""

    forest: Mapping[Hashable, Fraction] | None
    mean: Fraction | None
    variance: Fraction | None
    infinite_forest: InfiniteForest


@dataclass(frozen=True)
class RowResult(PointResult, OutOfBagComparison):
    row: int
    infinite_out_of_bag: InfiniteForest | None  # None if the row is in every bag.
    out_of_bag_variance: Fraction | None  # For regression, given that the prediction is defined.
    by_trees: tuple[OutOfBagComparison, ...]


@dataclass(frozen=True)
class ForestOutcome:
    """One forest: each tree's count vector, and what is predicted at each row."""

    counts: tuple[tuple[int, ...], ...]
    probability: Fraction
    forest: tuple[Hashable, ...]
    out_of_bag: tuple[Hashable | None, ...]
    differ: tuple[int, ...]  # The rows where the two differ.
