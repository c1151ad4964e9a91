"""Each library's comparison as x <= t on float64: every function gives the greatest x that goes left."""

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats

OVERFLOW = 2.0**128  # Where float32's infinity would lie, as far as rounding is concerned.


def unchanged(thresholds: Floats) -> Floats:
    """For x <= t."""
    return thresholds


def float32_at_most(thresholds: Floats) -> Floats:
    """For float32(x) <= t."""
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = thresholds.astype(np.float32)
        return _last_to_round_to(_rank(nearest) - (nearest > thresholds), thresholds)


def float32_below(thresholds: Floats) -> Floats:
    """For float32(x) < t, where t is a float32. NaN if nothing is below t."""
    with np.errstate(over="ignore", invalid="ignore"):
        return _last_to_round_to(_rank(thresholds.astype(np.float32)) - 1, thresholds)


def _rank(numbers: NDArray[np.float32]) -> NDArray[np.int32]:
    """Consecutive integers for consecutive floats, with 0 for both zeros."""
    bits = numbers.view(np.int32)
    sign = bits >> 31
    return ((bits & 0x7FFFFFFF) ^ sign) - sign


def _ranked(ranks: NDArray[np.int32]) -> Floats:
    bits = np.abs(ranks) | (ranks & np.int32(-(2**31)))
    numbers: Floats = bits.view(np.float32).astype(np.float64)
    infinite = np.isinf(numbers)
    numbers[infinite] = np.copysign(OVERFLOW, numbers[infinite])
    return numbers


def _last_to_round_to(ranks: NDArray[np.int32], thresholds: Floats) -> Floats:
    below = _ranked(ranks)
    last = (below + _ranked(ranks + 1)) / 2
    # The midpoint rounds to the even neighbour. If that is the upper one, step to the float64 before it.
    bits = last.view(np.int64)
    bits -= (ranks & 1) * ((ranks >> 31) | 1)
    last[below == OVERFLOW] = np.inf
    last[np.isnan(thresholds)] = np.nan
    return last


def same_float32(number: float) -> tuple[float, float]:
    """The least and the greatest float64 that round to the same float32 as this number."""
    with np.errstate(over="ignore"):
        rounded = float(np.float32(number))
    low, high = float32_at_most(np.array([-rounded, rounded]))
    return -float(low), float(high)


LARGEST_FLOAT32 = same_float32(float(np.finfo(np.float32).max))[1]  # Anything larger rounds to infinity.
