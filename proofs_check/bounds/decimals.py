"""Exact numbers from text, and enclosures as decimal text."""

import math
import re
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from numbers import Integral

from mpmath import iv, libmp

from treelemma.impl.errors import InputError
from treelemma.spec.language import arithmetic
from treelemma.spec.language.values import Value

LONGEST_NUMBER, LARGEST_EXPONENT = 2_000, 100_000
Number = int | float | str | Fraction | Decimal


def exact_number(name: str, given: Number) -> Fraction:
    """A float is read as the decimal that Python prints for it, so 0.1 is 1/10."""
    if isinstance(given, Integral | Fraction):
        return Fraction(int(given)) if isinstance(given, Integral) else given
    text = str(given).strip().replace("−", "-")
    raised = re.fullmatch(r"(\d{1,3})(?:\^|\*\*)([-+]?\d+)", text)
    exponents = re.findall(r"(?:[eE^]|\*\*)([-+]?[\d_]+)", text[:LONGEST_NUMBER])
    try:
        if len(text) > LONGEST_NUMBER or any(abs(int(exponent)) > LARGEST_EXPONENT for exponent in exponents):
            raise InputError(
                f"{name} is past the limit of {LONGEST_NUMBER:,} characters and exponent {LARGEST_EXPONENT:,}."
            )
        return Fraction(raised[1]) ** int(raised[2]) if raised else Fraction(text)
    except InputError:
        raise
    except (ValueError, ZeroDivisionError):
        comma = " A comma could mark decimals or thousands, so leave it out." if "," in text else ""
        raise InputError(
            f"Cannot read {name}={text} as a number. Write 200, 0.005, 1/200, 1e9 or 10^9.{comma}"
        ) from None


@dataclass(frozen=True)
class Enclosure:
    """Decimal strings with lower ≤ the true value ≤ upper."""

    lower: str
    upper: str

    def in_words(self, digits: int) -> str:
        """“About” a number only if both ends round to it."""
        if self.lower == self.upper and len(self.lower) <= 2 * digits:
            return self.lower
        lower, upper = (f"{Decimal(end):.{digits}g}" for end in (self.lower, self.upper))
        return f"about {lower}" if lower == upper else f"between {self.lower} and {self.upper}"


def is_sharp(value: Value, digits: int) -> bool:
    if not arithmetic.is_interval(value) or value.delta == 0:
        return True
    return bool(value.delta.b * iv.mpf(10) ** (digits + 2) < abs(value).a)


def enclosure_of(value: Value, digits: int) -> Enclosure:
    """Rounded outwards to this many significant digits."""
    ends = (value.a, value.b) if arithmetic.is_interval(value) else (value, value)
    return Enclosure(
        *(_rounded(end, digits, way) for end, way in zip(ends, (ROUND_FLOOR, ROUND_CEILING), strict=True))
    )


def _rounded(end: Value, digits: int, way: str) -> str:
    context = Context(prec=digits, rounding=way, Emin=-(10**17), Emax=10**17)
    if not arithmetic.is_interval(end):
        rounded = context.divide(Decimal(end.numerator), Decimal(end.denominator))
    else:
        # Scale first: exp(−10⁹/8) has 54 million zeros, which must never be written out.
        _, _, exponent, bits = end._mpi_[0]
        if abs(exponent) > 10**15:
            raise InputError("The value is beyond 10^±(10¹⁴), which is past the limit. Use smaller inputs.")
        shift = digits + 5 - math.floor((exponent + bits) * math.log10(2))
        low, high = (end * iv.mpf(10) ** shift)._mpi_
        whole = (
            libmp.to_int(low, libmp.round_floor)
            if way == ROUND_FLOOR
            else libmp.to_int(high, libmp.round_ceiling)
        )
        rounded = context.scaleb(Decimal(int(whole)), -shift)
    rounded = rounded.normalize(context)
    return format(rounded, "f" if -7 < rounded.adjusted() < max(digits, 21) else "e")
