"""What a column of written cells holds: text, or numbers with a decimal point or a decimal comma."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from treelemma.impl.errors import InputError
from treelemma.tables.table import Column, Reading, find, with_gaps

MISSING = "('', 'NA', 'N/A', 'n/a', '#N/A', 'NaN', 'nan', 'NULL', 'null', '<NA>')"
SPACES = " \u00a0\u202f\u2009’"  # These part thousands, whatever the decimal mark is.
MARKS = {".": ",", ",": "."}  # Each decimal mark, and the mark that then parts thousands.


def _fits(cell: str, decimal: str) -> str:
    """SQL for whether the cell is a number with this decimal mark."""
    whole = rf"\d+|[1-9]\d{{0,2}}([{MARKS[decimal]}]\d{{3}})+|[1-9]\d{{0,2}}([{SPACES}'']\d{{3}})+"
    number = rf"(({whole})([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf(inity)?"
    return f"regexp_full_match({cell}, '(?i)[+−-]?({number})')"


def _plain(cell: str, decimal: str) -> str:
    """SQL for such a number as Python writes it."""
    return f"translate({cell}, '−{decimal}{MARKS[decimal]}{SPACES}''', '-.')"


class Cells:
    """The columns of the database's table `cells`, which holds text."""

    def __init__(
        self, database: DuckDBPyConnection, names: dict[int, str], separator: str, reading: Reading
    ) -> None:
        if reading.decimal not in (None, *MARKS):
            raise InputError(f"{reading.decimal!r} is not a decimal mark. Give --decimal . or --decimal ,")
        self.database, self.separator, self.decimal = database, separator, reading.decimal
        self.names, self.sources = list(names.values()), [f"c{place}" for place in names]
        self.kept = {find(self.names, name) for name in reading.text}

    def column(self, place: int) -> Column:
        name, source = self.names[place], self.sources[place]
        if place in self.kept:
            return self.labels(place, None)
        cell = self._cell(place)
        # Most columns are plain numbers with the mark that goes with the separator, and need no pattern matching.
        usual = self.decimal or ("," if self.separator == ";" else ".")
        number = cell if usual == "." else f"replace({cell}, ',', '.')"
        odd = f"contains({source}, '_') or contains({source}, '{MARKS[usual]}')"  # DuckDB takes 2020_01 for 202001.
        quick = self._fetch(f"if({cell} is null, 'nan', if({odd}, null, try_cast({number} as double)))")
        if not np.ma.is_masked(quick) and (self.decimal or self._is_certain(place, usual)):
            return Column(name, np.asarray(quick), lambda: self._text(number).tolist())
        decimal = self._decimal_mark(place)
        if decimal is None:
            return Column(name, self._text(cell), typed_in=True)
        plain = _plain(cell, decimal)
        values = np.asarray(self._fetch(f"coalesce({plain}::double, 'nan')"))
        return Column(name, values, lambda: self._text(plain).tolist())

    def labels(self, place: int, known: Sequence[str] | None) -> Column:
        source = self.sources[place]
        if place in self.kept or known is None:
            return Column(self.names[place], self._text(f"nullif({source}, '')"))
        query = f"select if({source} in {MISSING} and not list_contains(?, {source}), null, {source}) as v from cells"
        return Column(
            self.names[place], with_gaps(self.database.execute(query, [list(known)]).fetchnumpy()["v"])
        )

    def _cell(self, place: int) -> str:
        return f"if({self.sources[place]} in {MISSING}, null, {self.sources[place]})"

    def _fetch(self, expression: str) -> Any:
        return self.database.execute(f"select {expression} as v from cells").fetchnumpy()["v"]

    def _text(self, expression: str) -> np.ndarray[Any, Any]:
        return with_gaps(self._fetch(expression))

    def _is_certain(self, place: int, mark: str) -> bool:
        """Whether plain numbers with this decimal mark have no other reading, as 1.5 and 12 have none."""
        cell = self._cell(place)
        marked = f"select 1 from cells where contains({cell}, '{mark}')"
        decisive = f"{marked} and not {_fits(cell, MARKS[mark])}"
        some_marked, some_decisive = (
            self.database.execute(f"{query} limit 1").fetchall() for query in (marked, decisive)
        )
        return bool(some_decisive or not some_marked)

    def _census(self, place: int) -> tuple[int, dict[str, int]]:
        """How many cells are present, and how many of them are numbers under each decimal mark."""
        cell = self._cell(place)
        counts = ", ".join(f"count(*) filter ({_fits(cell, mark)})" for mark in MARKS)
        present, *fitting = self.database.execute(f"select count({cell}), {counts} from cells").fetchall()[0]
        return present, dict(zip(MARKS, fitting, strict=True))

    def _first(self, place: int, condition: str) -> str | None:
        """The first cell that meets the condition, described for a message."""
        query = f"select rowid, {self._cell(place)} from cells where {condition} order by rowid limit 1"
        for row, value in self.database.execute(query).fetchall():
            return f"Column {self.names[place]!r} holds {value[:40]!r} in row {row} (rows count from 0)"
        return None

    @cached_property
    def _marks_in_use(self) -> set[str]:
        """The decimal marks that some column leaves no doubt about."""
        censuses = [self._census(place) for place in range(len(self.names)) if place not in self.kept]
        return {
            mark for present, fits in censuses for mark in MARKS if fits[mark] == present > fits[MARKS[mark]]
        }

    def _decimal_mark(self, place: int) -> str | None:
        """The mark under which the whole column is numbers; None if it is text."""
        cell, (present, fitting) = self._cell(place), self._census(place)
        allowed = [self.decimal] if self.decimal else list(MARKS)
        marks = [mark for mark in allowed if fitting[mark] == present]
        if not marks:
            if 2 * max(fitting.values()) < present:
                return None
            stray = self._first(place, f"not {_fits(cell, max(allowed, key=fitting.__getitem__))}")
            raise InputError(
                f"{stray}, unlike the numbers in its other rows. Write it as they are written, or empty it; "
                f"if the column holds labels, give --text {self.names[place]!r}."
            )
        doubtful = len(marks) == 2 and self._first(place, f"regexp_matches({cell}, '[.,]')")
        if not doubtful:
            return marks[0]
        if len(self._marks_in_use) == 1:
            return next(iter(self._marks_in_use))
        if (
            not self._marks_in_use
            and self.separator != ";"
            and not self._first(place, f"contains({cell}, ',')")
        ):
            return "."  # Nothing in the file hints at another convention.
        raise InputError(
            f"{doubtful}, where the mark could be a decimal mark or could part thousands. "
            "Name the decimal mark with --decimal . or --decimal ,"
        )
