"""The encodings that model files use: lists of numbers, UBJSON and FlatBuffers. None casts silently."""

import struct
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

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


# Universal Binary JSON.

DEEPEST = 32
NUMBERS = {marker: struct.Struct(">" + code) for marker, code in zip(b"iUIlLdD", "bBhiqfd", strict=True)}
CONSTANTS = dict(zip(b"ZTF", (None, True, False), strict=True))
STRING, ARRAY, OBJECT = b"S[{"


def decode_ubjson(data: bytes) -> Any:
    """Typed arrays become NumPy's. General decoders make lists, which takes far longer."""
    decoder = _UbjsonDecoder(data)
    document = decoder.value(0)
    require(decoder.at == len(data), "there is more after its end")
    return document


class _UbjsonDecoder:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def value(self, depth: int) -> Any:
        marker = self._marker()
        if marker in NUMBERS:
            return self._number(marker)
        if marker == STRING:
            return self._text()
        require(depth < DEEPEST or marker in CONSTANTS, f"it nests over {DEEPEST} deep")
        if marker == ARRAY:
            return self._array(depth + 1)
        if marker == OBJECT:
            members = {}
            while not self._skip(b"}"):
                key = self._text()
                members[key] = self.value(depth + 1)
            return members
        require(marker in CONSTANTS, f"byte {self.at - 1} starts no value")
        return CONSTANTS[marker]

    def _array(self, depth: int) -> Any:
        if self._skip(b"$"):
            marker = self._marker()
            require(
                marker in NUMBERS and self._skip(b"#"), f"the array at byte {self.at} has no type or length"
            )
            number = NUMBERS[marker]
            array = np.frombuffer(self.data, number.format, self._length(), self.at)
            self.at += array.nbytes
            return array
        if self._skip(b"#"):
            return [self.value(depth) for _ in range(self._length())]
        items = []
        while not self._skip(b"]"):
            items.append(self.value(depth))
        return items

    def _marker(self) -> int:
        require(self.at < len(self.data), "it ends early")
        self.at += 1
        return self.data[self.at - 1]

    def _skip(self, marker: bytes) -> bool:
        found = self.data.startswith(marker, self.at)
        self.at += found
        return found

    def _number(self, marker: int) -> Any:
        (number,) = NUMBERS[marker].unpack_from(self.data, self.at)
        self.at += NUMBERS[marker].size
        return number

    def _length(self) -> int:
        marker = self._marker()
        require(marker in b"iUIlL", "a length is not a whole number")
        length: int = self._number(marker)
        require(0 <= length <= len(self.data) - self.at, "it ends early")
        return length

    def _text(self) -> str:
        length = self._length()
        self.at += length
        return self.data[self.at - length : self.at].decode()


class FlatBuffer:
    """A FlatBuffers file. Every read is checked against the end of the data."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        # Offsets may point at one vector many times. Reading is charged for, so a small file stays small.
        self.allowance = 2 * len(data)

    def read(self, code: str, at: int) -> Any:
        require(at >= 0, "an offset points outside it")
        return struct.unpack_from("<" + code, self.data, at)[0]

    def follow(self, at: int) -> int:
        return at + int(self.read("I", at))


class FlatTable:
    """One of its tables, whose fields are read by number."""

    def __init__(self, buffer: FlatBuffer, pointer: int = 0) -> None:
        """`pointer` is where the table's offset is kept. The root's comes first."""
        self.buffer, self.at = buffer, buffer.follow(pointer)
        self.index = self.at - buffer.read("i", self.at)

    def scalar(self, field: int, code: str, default: Any) -> Any:
        at = self._place(field)
        return self.buffer.read(code, at) if at else default

    def table(self, field: int) -> "FlatTable":
        require(at := self._place(field), "a table is missing")
        return FlatTable(self.buffer, at)

    def vector(self, field: int, dtype: DTypeLike) -> NDArray[Any]:
        if not (at := self._place(field)):
            return np.zeros(0, dtype)
        start = self.buffer.follow(at)
        vector = np.frombuffer(self.buffer.data, dtype, self.buffer.read("I", start), start + 4)
        self.buffer.allowance -= vector.nbytes
        require(self.buffer.allowance >= 0, "its parts overlap")
        return vector

    def text(self, field: int) -> str:
        return self.vector(field, "u1").tobytes().decode()

    def tables(self, field: int) -> list["FlatTable"]:
        count, first = len(self.vector(field, "<u4")), self.buffer.follow(self._place(field)) + 4
        return [FlatTable(self.buffer, first + 4 * place) for place in range(count)]

    def _place(self, field: int) -> int:
        """Where the field is, or 0 if it is left out."""
        entry = 4 + 2 * field
        offset = self.buffer.read("H", self.index + entry) if entry < self.buffer.read("H", self.index) else 0
        return self.at + offset if offset else 0
