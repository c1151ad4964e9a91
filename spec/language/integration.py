"""Exact integrals of piecewise polynomials.

The integrand is evaluated once with its variable standing for a whole open interval. A comparison
that comes out differently within the interval cuts it there, and each piece is tried again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest

from treelemma.spec.language.values import Unsettled, Value


class _Cut(Exception):
    def __init__(self, at: Fraction) -> None:
        self.at = at


@dataclass(frozen=True, eq=False)
class _Polynomial:
    coefficients: tuple[Fraction, ...]
    low: Fraction
    high: Fraction

    def _with(self, coefficients: list[Fraction]) -> "_Polynomial":
        while coefficients and coefficients[-1] == 0:
            coefficients.pop()
        return _Polynomial(tuple(coefficients), self.low, self.high)

    def _of(self, other: Value) -> tuple[Fraction, ...]:
        if isinstance(other, _Polynomial):
            return other.coefficients
        if isinstance(other, int | Fraction):
            return (Fraction(other),)
        raise Unsettled("only piecewise polynomials with rational coefficients are integrated exactly")

    def __add__(self, other: Value) -> "_Polynomial":
        pairs = zip_longest(self.coefficients, self._of(other), fillvalue=Fraction(0))
        return self._with([mine + theirs for mine, theirs in pairs])

    def __mul__(self, other: Value) -> "_Polynomial":
        others = self._of(other)
        product = [Fraction(0)] * (len(self.coefficients) + len(others))
        for my_degree, mine in enumerate(self.coefficients):
            for their_degree, theirs in enumerate(others):
                product[my_degree + their_degree] += mine * theirs
        return self._with(product)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Value) -> "_Polynomial":
        return self.__add__(other * -1)

    def __rsub__(self, other: Value) -> "_Polynomial":
        return (self * -1).__add__(other)

    def __pow__(self, exponent: int) -> "_Polynomial":
        return self._with([Fraction(1)]) if exponent == 0 else self * self ** (exponent - 1)

    def __eq__(self, other: object) -> bool:
        raise Unsettled("a structure that depends on the variable of integration is compared")

    def sign(self) -> int:
        if len(self.coefficients) > 2:
            raise Unsettled("an integrand changes form at a point that may be irrational")
        constant, slope = (*self.coefficients, Fraction(0), Fraction(0))[:2]
        if slope and self.low < -constant / slope < self.high:
            raise _Cut(-constant / slope)
        middle = constant + slope * (self.low + self.high) / 2
        return (middle > 0) - (middle < 0)


_integrating = False


def integrate(integrand: Callable[[Value], Value], start: Value, end: Value) -> Fraction:
    global _integrating
    if _integrating or not (isinstance(start, int | Fraction) and isinstance(end, int | Fraction)):
        raise Unsettled("only single integrals between rational limits are evaluated")
    _integrating = True
    try:
        low, high = sorted((Fraction(start), Fraction(end)))
        return _over(integrand, low, high) * (1 if start <= end else -1)
    finally:
        _integrating = False


def _over(integrand: Callable[[Value], Value], low: Fraction, high: Fraction) -> Fraction:
    if low == high:
        return Fraction(0)
    variable = _Polynomial((Fraction(0), Fraction(1)), low, high)
    try:
        coefficients = variable._of(integrand(variable))
    except _Cut as cut:
        return _over(integrand, low, cut.at) + _over(integrand, cut.at, high)
    areas = (c * (high**degree - low**degree) / degree for degree, c in enumerate(coefficients, start=1))
    return sum(areas, Fraction(0))
