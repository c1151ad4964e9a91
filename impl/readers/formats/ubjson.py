"""Universal Binary JSON, with typed arrays as NumPy's. General decoders make lists, which takes far longer."""

import struct
from typing import Any

import numpy as np

from treelemma.impl.ensemble.errors import require

DEEPEST = 32
NUMBERS = {marker: struct.Struct(">" + code) for marker, code in zip(b"iUIlLdD", "bBhiqfd", strict=True)}
CONSTANTS = dict(zip(b"ZTF", (None, True, False), strict=True))
STRING, ARRAY, OBJECT = b"S[{"


def decode(data: bytes) -> Any:
    decoder = _Decoder(data)
    document = decoder.value(0)
    require(decoder.at == len(data), "there is more after its end")
    return document


class _Decoder:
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
