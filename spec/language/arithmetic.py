"""Arithmetic that is exact while it can be, and otherwise encloses the true value in an mpmath interval."""

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

from mpmath import iv

from treelemma.spec.language.values import Undefined, Unsettled, Value

_EXACT_POWER_BITS = 200_000


@contextmanager
def precision(digits: int) -> Iterator[None]:
    before, iv.dps = iv.dps, digits
    try:
        yield
    finally:
        iv.dps = before


def is_interval(value: Value) -> bool:
    return isinstance(value, iv.mpf)


def enclose(value: Value) -> Value:
    if isinstance(value, int | Fraction):
        return iv.mpf(value.numerator) / iv.mpf(value.denominator)
    if is_interval(value):
        return value
    raise Unsettled("only piecewise polynomials with rational coefficients are integrated exactly")


def _mixing(combine: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    def mixed(left: Value, right: Value) -> Value:
        if is_interval(left) or is_interval(right):
            return combine(enclose(left), enclose(right))
        return combine(left, right)

    return mixed


add, subtract, multiply = _mixing(operator.add), _mixing(operator.sub), _mixing(operator.mul)


def sign(value: Value) -> int:
    if isinstance(value, int | Fraction):
        return (value.numerator > 0) - (value.numerator < 0)
    if not is_interval(value):
        return int(value.sign())
    if value.a > 0 or value.b < 0 or value.a == value.b:
        return int(value.a > 0) - int(value.b < 0)
    raise Unsettled(f"two quantities agree to about {iv.dps} digits")


def compare(left: Value, right: Value) -> int:
    return sign(subtract(left, right))


def power(base: Value, exponent: Value) -> Value:
    """The exponent is an integer, or half of one."""
    if exponent.denominator == 2:
        return power(_square_root(base), exponent.numerator)
    exponent = int(exponent)
    if exponent < 0 and sign(base) == 0:
        raise Undefined("division by zero")
    if isinstance(base, int | Fraction):
        bits = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
        if bits * abs(exponent) <= _EXACT_POWER_BITS:
            return Fraction(base) ** exponent
    elif exponent >= 0 and not is_interval(base):
        return base**exponent
    return enclose(base) ** exponent


def _square_root(value: Value) -> Value:
    if sign(value) < 0:
        raise Undefined("square root of a negative number")
    if isinstance(value, int | Fraction):
        root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
        if root * root == value:
            return root
    return iv.sqrt(enclose(value))


def exp(value: Value) -> Value:
    return 1 if isinstance(value, int | Fraction) and value == 0 else iv.exp(enclose(value))


def log(value: Value) -> Value:
    if sign(value) <= 0:
        raise Undefined("logarithm of a number that is not positive")
    return 0 if isinstance(value, int | Fraction) and value == 1 else iv.log(enclose(value))


def ends(interval: Value) -> tuple[Fraction, Fraction]:
    """An interval's ends, exactly."""
    low, high = (
        (-1) ** negative * int(digits) * Fraction(2) ** scale for negative, digits, scale, _ in interval._mpi_
    )
    return low, high


def floor(value: Value) -> int:
    if isinstance(value, int | Fraction):
        return math.floor(value)
    low, high = map(math.floor, ends(enclose(value)))
    if low != high:
        raise Unsettled("a quantity is too near a whole number to round")
    return low
