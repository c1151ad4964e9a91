"""What a column of written cells holds: text, or numbers with a decimal point or a decimal comma."""

import re
import unicodedata
import weakref
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treelemma.impl.errors import InputError
from treelemma.impl.names import find
from treelemma.tables.arrow import as_numpy, as_objects, release, swapped
from treelemma.tables.table import Column, Reading, with_gaps

MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"}
BLANKS = " \t\u00a0"
SPACES = " \u00a0\u202f\u2009’'"  # These part thousands, whatever the decimal mark is.
MARKS = {".": ",", ",": "."}  # Each decimal mark, and the mark that then parts thousands.


class Written(NamedTuple):
    """The cells of a column that are not missing, and which rows they are in."""

    cells: pa.ChunkedArray
    present: NDArray[np.bool_]
    is_money: bool = False  # A currency sign was taken off the cells.

    def fits(self, decimal: str) -> NDArray[np.bool_]:
        """Which cells are numbers with this decimal mark."""
        whole = rf"\d+|[1-9]\d{{0,2}}([{MARKS[decimal]}]\d{{3}})+|[1-9]\d{{0,2}}([{SPACES}]\d{{3}})+"
        number = rf"(({whole})([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf(inity)?"
        return as_numpy(pc.match_substring_regex(self.cells, f"(?i)^[+−-]?({number})$"))

    def has(self, mark: str) -> NDArray[np.bool_]:
        return as_numpy(pc.match_substring(self.cells, mark))

    def texts(self, name: str, *, typed_in: bool = False) -> Column:
        return with_gaps(Column(name, as_objects(self.cells), typed_in=typed_in), self.present)

    def numbers(self, name: str, decimal: str) -> Column:
        """Arrow raises an error unless the cells are plain numbers, with no mark between thousands."""
        plain = self.cells if decimal == "." else swapped(self.cells, b",.")
        return with_gaps(Column(name, as_numpy(plain.cast(pa.float64())), plain.to_pylist), self.present)


def _without(missing: Collection[str], column: pa.ChunkedArray) -> Written:
    cells = pc.utf8_trim(column, BLANKS)
    present = pc.invert(pc.match_substring_regex(cells, f"^({'|'.join(map(re.escape, sorted(missing)))})$"))
    return Written(cells.filter(present), as_numpy(present))


def _without_currency(written: Written) -> Written:
    """Only the first cell's sign is taken off, so that a column of two currencies is not numbers."""
    for sign in written.cells[0].as_py():
        if unicodedata.category(sign) == "Sc":
            pattern = f"^([+−-]?)[{sign}][{BLANKS}]?|[{BLANKS}]?[{sign}]$"
            bare = pc.replace_substring_regex(written.cells, pattern, r"\1")
            return written._replace(cells=bare, is_money=True)
    return written


def _is_certain(written: Written, mark: str) -> bool:
    """Whether plain numbers with this decimal mark have no other reading, as 1.5 and 12 have none."""
    head = written._replace(cells=written.cells[:100])
    return bool((head.has(mark) & ~head.fits(MARKS[mark])).any() or not written.has(mark).any())


class Cells:
    """The columns of a text file, each of which must settle its own decimal mark."""

    def __init__(
        self, names: list[str], columns: list[pa.ChunkedArray], separator: str, reading: Reading
    ) -> None:
        if reading.decimal not in (None, *MARKS):
            raise InputError(f"{reading.decimal!r} is not a decimal mark. Give --decimal . or --decimal ,")
        self.names, self.columns, self.separator, self.decimal = names, columns, separator, reading.decimal
        self.kept = {find(names, name) for name in reading.text}
        weakref.finalize(self, release, columns)

    def column(self, place: int) -> Column:
        name, cells = self.names[place], self.columns[place]
        if place in self.kept:
            return self.labels(place, None)
        # Most columns are plain numbers, gaps apart, and need no pattern matching.
        if column := self._plain(name, Written(cells, np.ones(len(cells), bool))):
            return column
        written = _without(MISSING, cells)
        if column := self._plain(name, written):
            return column
        text, written = written, _without_currency(written)
        decimal = self._decimal_mark(name, written)
        if decimal is None:
            return text.texts(name, typed_in=True)
        bare = pc.replace_substring_regex(written.cells, rf"^\+|[{MARKS[decimal]}{SPACES}]", "")
        return written._replace(cells=pc.replace_substring(bare, "−", "-")).numbers(name, decimal)

    def labels(self, place: int, known: Sequence[str] | None) -> Column:
        missing = {""} if place in self.kept or known is None else MISSING - set(known)
        return _without(missing, self.columns[place]).texts(self.names[place])

    def _plain(self, name: str, written: Written) -> Column | None:
        """The column, if it is plain numbers with the mark that was given or that goes with the separator."""
        usual = self.decimal or ("," if self.separator == ";" else ".")
        with suppress(pa.ArrowInvalid):
            column = written.numbers(name, usual)
            if self.decimal or _is_certain(written, usual):
                return column
        return None

    @cached_property
    def _has_decimal_commas(self) -> bool:
        columns = (_without(MISSING, own) for place, own in enumerate(self.columns) if place not in self.kept)
        return any(own.has(",").any() and (own.fits(",") > own.fits(".")).any() for own in columns)

    def _decimal_mark(self, name: str, written: Written) -> str | None:
        """The mark under which the whole column is numbers; None if it is text."""
        for part in (written._replace(cells=written.cells[:100]), written):  # Most text shows itself at once.
            fits = {mark: part.fits(mark) for mark in MARKS}
            if not (fits["."] | fits[","]).all():
                return None
        mark = self.decimal or max(MARKS, key=lambda mark: np.count_nonzero(fits[mark]))
        if not fits[mark].all():
            raise InputError(
                f"{_first(name, written, ~fits[mark])}, which is no number if the decimal mark is {mark!r}. "
                f"Write its numbers in one way; if the column holds labels, give --text {name!r}."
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
        raise InputError(
            f"{_first(name, written, doubtful)}, where the mark could be a decimal mark or could part thousands. "
            "Name the decimal mark with --decimal . or --decimal ,"
        )


def _first(name: str, written: Written, chosen: NDArray[np.bool_]) -> str:
    """The first of the chosen cells, described for a message."""
    place = int(chosen.argmax())
    value, row = written.cells[place].as_py(), np.flatnonzero(written.present)[place]
    return f"Column {name!r} holds {value[:40]!r} in row {row} (rows count from 0)"
