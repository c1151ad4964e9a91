"""Floats that send every float the same way as an exact threshold does."""

import math
from fractions import Fraction

import numpy as np

from treelemma.impl.arrays import Floats


def float_at_most(number: Fraction) -> float:
    """The greatest float that is not above the number: a float is <= the one just when it is <= the other."""
    nearest = float(number)
    return nearest if nearest <= number else math.nextafter(nearest, -math.inf)


def midpoints(below: Floats, above: Floats) -> Floats:
    """`float_at_most` of the midpoint of each pair of finite floats, with below <= above."""
    larger, smaller = np.where(above > -below, (above, below), (below, above))
    # Halving first avoids overflow, and halving last keeps the final bit of a tiny number.
    divisor = np.where(np.abs(smaller) > 1, 1.0, 2.0)
    larger, smaller = larger * (divisor / 2), smaller * (divisor / 2)
    total = larger + smaller
    lost, middle = smaller - (total - larger), total / divisor  # Dekker: total + lost is the exact sum.
    floors: Floats = np.where(middle * divisor - total > lost, np.nextafter(middle, below), middle)
    return floors
