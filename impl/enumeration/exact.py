"""Fractions with tens of thousands of digits."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from numbers import Rational
from typing import NamedTuple, cast

from flint import fmpq, fmpz


class Exact(Fraction):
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


def ratio(top: int | fmpz | fmpq, bottom: int | fmpz | fmpq = 1) -> Exact:
    value = fmpq(top) / bottom
    return Exact(cast(Rational, _LowestTerms(int(value.p), int(value.q))))


def whole_numbers(values: Sequence[Fraction]) -> tuple[list[int], int]:
    """The numerators over a common denominator, and that denominator."""
    unit = lcm(*(value.denominator for value in values))
    return [value.numerator * (unit // value.denominator) for value in values], unit
