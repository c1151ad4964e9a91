"""Tables of a FlatBuffers file, by field number. Every read is checked against the end of the data."""

import struct
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from treelemma.impl.ensemble.errors import require


class Buffer:
    def __init__(self, data: bytes) -> None:
        self.data = data
        # Offsets may point at one vector many times. Reading is charged for, so a small file stays small.
        self.allowance = 2 * len(data)

    def read(self, code: str, at: int) -> Any:
        require(at >= 0, "an offset points outside it")
        return struct.unpack_from("<" + code, self.data, at)[0]

    def follow(self, at: int) -> int:
        return at + int(self.read("I", at))

    def root(self) -> "Table":
        return Table(self, self.follow(0))


class Table:
    def __init__(self, buffer: Buffer, at: int) -> None:
        self.buffer, self.at, self.index = buffer, at, at - buffer.read("i", at)

    def scalar(self, field: int, code: str, default: Any) -> Any:
        at = self._place(field)
        return self.buffer.read(code, at) if at else default

    def table(self, field: int) -> "Table":
        require(at := self._place(field), "a table is missing")
        return Table(self.buffer, self.buffer.follow(at))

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

    def tables(self, field: int) -> list["Table"]:
        jumps = self.vector(field, "<u4").tolist()
        first = self.buffer.follow(self._place(field)) + 4
        return [Table(self.buffer, first + 4 * place + jump) for place, jump in enumerate(jumps)]

    def _place(self, field: int) -> int:
        """Where the field is, or 0 if it is left out."""
        entry = 4 + 2 * field
        offset = self.buffer.read("H", self.index + entry) if entry < self.buffer.read("H", self.index) else 0
        return self.at + offset if offset else 0
