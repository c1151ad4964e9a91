"""Decoded numbers as arrays, quickly, and with no silent cast."""

import struct
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.libraries.errors import require


def packed(numbers: Any, code: Literal["i", "q", "d"]) -> NDArray[Any]:
    """A list or an array as int32, int64 or float64, or in a type that fits in it."""
    if isinstance(numbers, np.ndarray):
        require(np.can_cast(numbers.dtype, code), "an array has the wrong type")
        return numbers
    # Several times as fast as NumPy's own conversion, and it refuses fractions and overflow.
    return np.frombuffer(struct.Struct(f"{len(numbers)}{code}").pack(*numbers), code)
