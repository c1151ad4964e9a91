"""Coefficients of high powers of short polynomials, one at a time and in constant memory."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, count, islice, repeat
from math import prod

from flint import fmpz, fmpz_poly


def solution(slope: fmpz_poly, factor: fmpz_poly, first: fmpz, forcing: Iterator[fmpz]) -> Iterator[fmpz]:
    """The coefficients of the integer series y with slope·y′ = factor·y + forcing, given y(0); slope(0) ≠ 0."""
    reach = max(slope.degree(), factor.degree() + 1, 1)
    terms = [(factor[back], slope[back + 1]) for back in range(reach)]
    recent = deque([first], maxlen=reach)
    for power in count():
        yield recent[0]
        total = next(forcing)
        for back, (coefficient, (plain, differentiated)) in enumerate(zip(recent, terms, strict=False)):
            total += coefficient * (plain - (power - back) * differentiated)
        recent.appendleft(total // (slope[0] * (power + 1)))


def power_product(*factors: tuple[fmpz_poly, int], scale: int = 1) -> Iterator[fmpz]:
    """The coefficients of `scale` times each polynomial to its power, then zeros for ever."""
    zeros, shift, parts = repeat(fmpz(0)), 0, []
    for polynomial, power in factors:
        if power and polynomial.is_zero():
            return zeros
        if power:
            low = next(place for place in count() if polynomial[place])
            shift += low * power
            parts.append((polynomial.right_shift(low), power))
    # The product y has y′/y = Σ power · part′/part.
    slope = prod((part for part, _ in parts), start=fmpz_poly([1]))
    factor = sum((power * part.derivative() * (slope // part) for part, power in parts), fmpz_poly())
    first = prod((part[0] ** power for part, power in parts), start=fmpz(scale))
    return chain(islice(zeros, shift), solution(slope, factor, first, zeros))


def binomial_terms(failures: int, successes: int, trials: int) -> Iterator[fmpz]:
    """The ways to get 0, 1, … `trials` successes."""
    return islice(power_product((fmpz_poly([failures, successes]), trials)), trials + 1)
