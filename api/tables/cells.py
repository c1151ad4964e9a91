"""What a column of written cells holds: text, or numbers with a decimal point or a decimal comma."""

import re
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


def _is_certain(written: Written, mark: str) -> bool:
    """Whether plain numbers with this decimal mark have no other reading, as 1.5 and 12 have none."""
    head = written._replace(cells=written.cells[:100])
    return bool((head.has(mark) & ~head.fits(MARKS[mark])).any() or not written.has(mark).any())


class Cells:
    """The columns of a text file, which are interpreted together: one may settle another's decimal mark."""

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
        decimal = self._decimal_mark(name, written)
        if decimal is None:
            return written.texts(name, typed_in=True)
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
    def _marks_in_use(self) -> set[str]:
        """The decimal marks that some column leaves no doubt about."""
        columns = (_without(MISSING, own) for place, own in enumerate(self.columns) if place not in self.kept)
        fitting = ([mark for mark in MARKS if written.fits(mark).all()] for written in columns)
        return {marks[0] for marks in fitting if len(marks) == 1}

    def _decimal_mark(self, name: str, written: Written) -> str | None:
        """The mark under which the whole column is numbers; None if it is text."""
        fits = {mark: written.fits(mark) for mark in MARKS}
        allowed = [self.decimal] if self.decimal else list(MARKS)
        marks = [mark for mark in allowed if fits[mark].all()]
        if not marks:
            if all(2 * fitting.sum() < len(fitting) for fitting in fits.values()):
                return None
            stray = _first(name, written, ~max(map(fits.__getitem__, allowed), key=np.count_nonzero))
            raise InputError(
                f"{stray}, unlike the numbers in its other rows. Write it as they are written, or empty it; "
                f"if the column holds labels, give --text {name!r}."
            )
        if len(marks) == 1 or not (marked := written.has(".") | written.has(",")).any():
            return marks[0]
        if len(self._marks_in_use) == 1:
            return next(iter(self._marks_in_use))
        if not self._marks_in_use and self.separator != ";" and not written.has(",").any():
            return "."  # Nothing in the file hints at another convention.
        raise InputError(
            f"{_first(name, written, marked)}, where the mark could be a decimal mark or could part thousands. "
            "Name the decimal mark with --decimal . or --decimal ,"
        )


def _first(name: str, written: Written, chosen: NDArray[np.bool_]) -> str:
    """The first of the chosen cells, described for a message."""
    place = int(chosen.argmax())
    value, row = written.cells[place].as_py(), np.flatnonzero(written.present)[place]
    return f"Column {name!r} holds {value[:40]!r} in row {row} (rows count from 0)"
