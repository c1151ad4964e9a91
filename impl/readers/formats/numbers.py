"""Lists of numbers as arrays, quickly, and with no silent cast."""

import struct
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from treelemma.impl.ensemble.errors import require

Code: TypeAlias = Literal["i", "q", "d"]
_decode_integers = msgspec.json.Decoder(list[int | bool]).decode  # XGBoost's flags were once true and false.
_decode_floats = msgspec.json.Decoder(list[float], strict=False).decode  # Lax, to take "inf" and "nan".


def decoded(listed: bytes | msgspec.Raw, code: Code) -> NDArray[Any]:
    """A JSON list of numbers. msgspec reads them several times as fast as NumPy does, and rounds them as correctly."""
    return packed((_decode_floats if code == "d" else _decode_integers)(listed), code)


def packed(numbers: Any, code: Code) -> NDArray[Any]:
    """A list or an array as int32, int64 or float64, or in a type that fits in it."""
    if isinstance(numbers, np.ndarray):
        require(np.can_cast(numbers.dtype, code), "an array has the wrong type")
        return numbers
    # Several times as fast as NumPy's own conversion, and it refuses fractions and overflow.
    return np.frombuffer(struct.Struct(f"{len(numbers)}{code}").pack(*numbers), code)
