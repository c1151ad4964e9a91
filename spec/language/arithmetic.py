"""Arithmetic that is exact while it can be, and otherwise encloses the true value in an mpmath interval."""

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

from mpmath import iv, libmp

from treelemma.spec.language.values import Undefined, Unsettled, Value

_EXACT_BITS = 200_000
_LARGEST_EXPONENT = 10**100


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


@_mixing
def multiply(left: Value, right: Value) -> Value:
    product = left * right
    if isinstance(product, int | Fraction) and _bits(product) > 5 * _EXACT_BITS:
        raise Unsettled("a number is too large to work with")
    return product


add, subtract = _mixing(operator.add), _mixing(operator.sub)


def _bits(value: Fraction | int) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length()) - 1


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
    if not isinstance(exponent, int | Fraction) or abs(exponent.numerator) > _LARGEST_EXPONENT:
        raise Unsettled("an exponent is too large to work with")
    if exponent.denominator == 2:
        return power(_square_root(base), exponent.numerator)
    exponent = int(exponent)
    if exponent < 0 and sign(base) == 0:
        raise Undefined("division by zero")
    if isinstance(base, int | Fraction):
        if _bits(base) * abs(exponent) <= _EXACT_BITS:
            return Fraction(base) ** exponent
    elif exponent >= 0 and not is_interval(base):
        return base**exponent
    # The ** of intervals would round a long exponent.
    return iv.make_mpf(libmp.libmpi.mpi_pow_int(enclose(base)._mpi_, exponent, iv.prec))


def _square_root(value: Value) -> Value:
    if sign(value) < 0:
        raise Undefined("square root of a negative number")
    if isinstance(value, int | Fraction):
        root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
        if root * root == value:
            return root
    return iv.sqrt(enclose(value))


def exp(value: Value) -> Value:
    return 1 if isinstance(value, int | Fraction) and value == 0 else iv.exp(_moderate(value))


def log(value: Value) -> Value:
    if sign(value) <= 0:
        raise Undefined("logarithm of a number that is not positive")
    return 0 if isinstance(value, int | Fraction) and value == 1 else iv.log(enclose(value))


def floor(value: Value) -> int:
    if isinstance(value, int | Fraction):
        return math.floor(value)
    low, high = (int(libmp.to_int(end, libmp.round_floor)) for end in _moderate(value)._mpi_)
    if low != high:
        raise Unsettled("a quantity is too near a whole number to round")
    return low


def _moderate(value: Value) -> Value:
    if abs(enclose(value)).b > _LARGEST_EXPONENT:
        raise Unsettled("a number is too large to work with")
    return enclose(value)
