"""What a column of written cells holds: text, or numbers with a decimal point or a decimal comma."""

import re
import unicodedata
import weakref
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treelemma.impl.arrays import Flags
from treelemma.impl.names import find
from treelemma.tables.table import Column, Reading, ambiguous, row_name, with_gaps

MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"}
BLANKS = " \t\u00a0"
SPACES = " \u00a0\u202f\u2009’'"  # These part thousands, whatever the decimal mark is.
MARKS = {".": ",", ",": "."}  # Each decimal mark, and the mark that then parts thousands.
EITHER_MARK = '`decimal="."` or `decimal=","`'  # No full stop may follow, as it would look like a mark.


class PresentCells(NamedTuple):
    """The cells of a column that are not missing, and which rows they are in."""

    cells: pa.ChunkedArray
    present: Flags
    is_money: bool = False  # A currency sign was taken off the cells.

    def fits(self, decimal: str) -> Flags:
        """Which cells are numbers with this decimal mark."""
        whole = rf"\d+|[1-9]\d{{0,2}}([{MARKS[decimal]}]\d{{3}})+|[1-9]\d{{0,2}}([{SPACES}]\d{{3}})+"
        number = rf"(({whole})([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf(inity)?"
        return as_numpy(pc.match_substring_regex(self.cells, f"(?i)^[+−-]?({number})$"))

    def has(self, mark: str) -> Flags:
        return as_numpy(pc.match_substring(self.cells, mark))

    def is_certain(self, mark: str) -> bool:
        """Whether plain numbers with this decimal mark have no other reading, as 1.5 and 12 have none."""
        head = self._replace(cells=self.cells[:100])
        return bool((head.has(mark) & ~head.fits(MARKS[mark])).any() or not self.has(mark).any())

    def first(self, name: str, chosen: Flags) -> str:
        """The first of the chosen cells, described for a message."""
        place = int(chosen.argmax())
        value, row = self.cells[place].as_py(), np.flatnonzero(self.present)[place]
        return f"Column {name!r} holds {value[:40]!r} in {row_name(row)}"

    def texts(self, name: str, *, check_spelling: bool = False) -> Column:
        return with_gaps(Column(name, as_objects(self.cells), check_spelling=check_spelling), self.present)

    def numbers(self, name: str, decimal: str) -> Column:
        """Arrow raises an error unless the cells are plain numbers, with no mark between thousands."""
        plain = self.cells if decimal == "." else _swapped(self.cells, b",.")
        return with_gaps(Column(name, as_numpy(plain.cast(pa.float64())), plain.to_pylist), self.present)


def _without(missing: Collection[str], column: pa.ChunkedArray) -> PresentCells:
    cells = pc.utf8_trim(column, BLANKS)
    present = pc.invert(pc.match_substring_regex(cells, f"^({'|'.join(map(re.escape, sorted(missing)))})$"))
    return PresentCells(cells.filter(present), as_numpy(present))


def _without_currency(written: PresentCells) -> PresentCells:
    """Only the first cell's sign is taken off, so that a column of two currencies is not numbers."""
    for sign in written.cells[0].as_py():
        if unicodedata.category(sign) == "Sc":
            pattern = f"^([+−-]?)[{sign}][{BLANKS}]?|[{BLANKS}]?[{sign}]$"
            bare = pc.replace_substring_regex(written.cells, pattern, r"\1")
            return written._replace(cells=bare, is_money=True)
    return written


class TextColumns:
    """The columns of a text file, each of which must settle its own decimal mark."""

    def __init__(
        self, names: list[str], columns: list[pa.ChunkedArray], separator: str, reading: Reading
    ) -> None:
        if reading.decimal not in (None, *MARKS):
            raise ambiguous(f"{reading.decimal!r} is not a decimal mark. Give {EITHER_MARK}")
        self.names, self.columns, self.separator, self.decimal = names, columns, separator, reading.decimal
        self.kept = {find(names, name) for name in reading.text}
        weakref.finalize(self, _release, columns)

    def column(self, place: int) -> Column:
        name, cells = self.names[place], self.columns[place]
        if place in self.kept:
            return self.labels(place, None)
        # Most columns are plain numbers, gaps apart, and need no pattern matching.
        if column := self._plain(name, PresentCells(cells, np.ones(len(cells), bool))):
            return column
        written = _without(MISSING, cells)
        if column := self._plain(name, written):
            return column
        text, written = written, _without_currency(written)
        decimal = self._decimal_mark(name, written)
        if decimal is None:
            return text.texts(name, check_spelling=True)
        bare = pc.replace_substring_regex(written.cells, rf"^\+|[{MARKS[decimal]}{SPACES}]", "")
        return written._replace(cells=pc.replace_substring(bare, "−", "-")).numbers(name, decimal)

    def labels(self, place: int, known: Sequence[str] | None) -> Column:
        missing = {""} if place in self.kept or known is None else MISSING - set(known)
        return _without(missing, self.columns[place]).texts(self.names[place])

    def _plain(self, name: str, written: PresentCells) -> Column | None:
        """The column, if it is plain numbers with the mark that was given or that goes with the separator."""
        usual = self.decimal or ("," if self.separator == ";" else ".")
        with suppress(pa.ArrowInvalid):
            column = written.numbers(name, usual)
            if self.decimal or written.is_certain(usual):
                return column
        return None

    @cached_property
    def _has_decimal_commas(self) -> bool:
        columns = (_without(MISSING, own) for place, own in enumerate(self.columns) if place not in self.kept)
        return any(own.has(",").any() and (own.fits(",") > own.fits(".")).any() for own in columns)

    def _decimal_mark(self, name: str, written: PresentCells) -> str | None:
        """The mark under which the whole column is numbers; None if it is text."""
        for part in (written._replace(cells=written.cells[:100]), written):  # Most text shows itself at once.
            fits = {mark: part.fits(mark) for mark in MARKS}
            if not (fits["."] | fits[","]).all():
                return None
        mark = self.decimal or max(MARKS, key=lambda mark: np.count_nonzero(fits[mark]))
        if not fits[mark].all():
            raise ambiguous(
                f"{written.first(name, ~fits[mark])}, which is no number if the decimal mark is {mark!r}. "
                f"Write its numbers in one way; if the column holds labels, give `text={name!r}`."
            )
        doubtful = fits["."] & fits[","] & (written.has(".") | written.has(","))
        is_settled = not fits[MARKS[mark]].all()
        if self.separator == "," and mark == ",":
            is_settled = False  # Here "1,2" may be a list or a slip, and says nothing about "1,250".
        elif self.separator == "," and not is_settled and not written.is_money:
            # Plain CSV, as programs write it. Money is written for people, to whom €1.250 may be 1250.
            is_settled = not written.has(",").any() and not self._has_decimal_commas
        if self.decimal or is_settled or not doubtful.any():
            return mark
        raise ambiguous(
            f"{written.first(name, doubtful)}, where the mark could be a decimal mark or could part thousands. "
            f"Name the decimal mark with {EITHER_MARK}"
        )


# Arrow's own `to_numpy`, `array` and `scalar` are avoided: they import pandas, which is slow.


def as_numpy(values: pa.ChunkedArray) -> NDArray[Any]:
    """Numbers or truth values, none of them null."""
    if pa.types.is_boolean(values.type):
        return as_numpy(values.cast(pa.uint8())).view(bool)
    return np.concatenate([np.from_dlpack(chunk) for chunk in values.chunks or [values.combine_chunks()]])


def as_objects(texts: pa.ChunkedArray) -> NDArray[np.object_]:
    """Texts, none of them null. Equal ones share one object, which saves time and memory."""
    coded = texts.dictionary_encode().combine_chunks()
    return np.array(coded.dictionary.to_pylist(), object).take(np.from_dlpack(coded.indices).astype(np.intp))


def _release(columns: list[pa.ChunkedArray]) -> None:
    """Let go of the columns. Arrow would keep their memory for itself, where NumPy cannot use it."""
    columns.clear()
    pa.default_memory_pool().release_unused()


def _swapped(texts: pa.ChunkedArray, pair: bytes) -> pa.ChunkedArray:
    """Texts with two ASCII characters exchanged. This is many times as fast as Arrow's replacement."""
    table, chunks = bytes.maketrans(pair, pair[::-1]), []
    for chunk in texts.chunks:
        *layout, characters = chunk.buffers()
        buffers = [*layout, pa.py_buffer(characters.to_pybytes().translate(table))]
        chunks.append(pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset))
    return pa.chunked_array(chunks, texts.type)
