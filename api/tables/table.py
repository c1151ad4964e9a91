"""A table and its columns, whatever they were read from."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cache, cached_property
from itertools import compress, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Flags, Floats
from treelemma.impl.errors import InputError
from treelemma.impl.names import find

MOST_DIGITS = 400  # Of an exact number, and of its exponent. Every float64 fits.

# Text that stands for ordered values, which it would be a misreading to take for labels.
DIGITS = r"[+−-]?[.,]?\d[\d.,\s’']*(e[+-]?\d+)?"
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
SIGNS = r"[^\w<>≤≥+]*"  # Bands, such as <18, 18-64 and 65+, are labels.
UNIT = r"(?!(st|nd|rd|th)$)[^\W\d][^\s\d]{0,11}\d?"
# Only a list tells CAD 12 from LOT 12. The case and the space keep rs123, RS 4 and CAD-12 as labels.
CURRENCY = (
    r"(?-i:[Kk]r|Rs|Rp|zł|Kč|AED|ARS|AUD|BRL|CAD|CLP|CNY|CZK|DKK|EGP|HKD|HUF|IDR|ILS|INR|ISK|KES|KRW|MXN|MYR"
    r"|NGN|NOK|NZD|PKR|PLN|RMB|RUB|SEK|SGD|THB|TWD|UAH|VND|ZAR)[.\s]"
)
MONEY = r"[a-z.]+\s(dollar|pound|franc|peso|rupee|krone)r?s?"  # A unit of two words, unlike 12 Main Street.
NUMBER = re.compile(DIGITS, re.IGNORECASE)
AMOUNT = re.compile(
    rf"([a-z]{{1,2}}\$|usd|eur|gbp|chf|jpy|{CURRENCY})?{SIGNS}{DIGITS}{SIGNS}({UNIT}|{MONEY})?", re.IGNORECASE
)
DATE = re.compile(
    rf"(\d+[-/.]\d+[-/.]\d|\d{{4}}-w?\d\d\b|\d+/\d|(\d+\W)?{MONTH}\W+\d|\d+\W{MONTH}$|(.*\s)?\d+:\d\d).*",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What settles a table that has two valid readings."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None  # "." or ","
    header_line: int | None = None  # Counted from 1, as an editor does.
    sheet: str | None = None
    # Columns to keep as written, though they look like numbers, like dates or like missing values.
    text: Sequence[str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.text, str):
            object.__setattr__(self, "text", (self.text,))


def ambiguous(message: str) -> InputError:
    """An error that names an option of `Reading`. Its note shows in a traceback, and not on the command line."""
    error = InputError(message)
    error.add_note("Such options are the fields of treelemma.Reading: give one as reading=.")
    return error


def row_name(row: int | np.integer) -> str:
    return f"row {row} (rows count from 0)"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    # Numbers in their own type, NaN where missing; or objects: text, None where missing.
    values: NDArray[Any]
    # The numbers in full, where floats may have rounded them.
    written: Callable[[], Sequence[Any]] | None = None
    check_spelling: bool = False  # Text from a file, which nobody has said to take as written.

    @property
    def is_text(self) -> bool:
        return self.values.dtype == object

    @cached_property
    def missing(self) -> Flags:
        return np.asarray(self.values == None if self.is_text else np.isnan(self.values))  # noqa: E711

    @cached_property
    def is_whole(self) -> bool:
        """Whether every value that is present is a whole number, however it is written."""
        if self.is_text:
            return False
        present = self.values[~self.missing].astype(np.float64)
        return bool(np.all(np.isfinite(present) & (present == np.floor(present))))

    def require_complete(self) -> None:
        if self.missing.any():
            row = row_name(self.missing.argmax())
            raise InputError(f"Column {self.name!r} has no value in {row}. Fill it in, or leave the row out.")

    def numbers(self) -> Floats:
        """The values as floats, NaN where missing."""
        if self.is_text:
            example = self.values[self.missing.argmin()]
            raise InputError(
                f"Column {self.name!r} holds text, such as {example!r}. It must hold numbers here."
            )
        return self.values.astype(np.float64, copy=False)

    def fractions(self) -> list[Fraction]:
        """The values exactly. A float stands for the shortest decimal that gives it, so 0.1 is 1/10."""
        self.numbers()
        self.require_complete()
        exact = []
        for row, cell in enumerate(self.written() if self.written else self.values):
            if isinstance(cell, int | Fraction | np.integer | np.bool_):
                exact.append(Fraction(cell.item() if isinstance(cell, np.generic) else cell))
                continue
            try:
                number = Decimal(str(cell))
                usable = number.is_finite() and max(len(str(cell)), abs(number.adjusted())) <= MOST_DIGITS
            except ArithmeticError:
                usable = False
            if not usable:
                raise InputError(
                    f"Column {self.name!r} holds {str(cell)[:40]} in {row_name(row)}. "
                    f"Exact work needs finite numbers of at most {MOST_DIGITS} digits."
                )
            exact.append(Fraction(number))
        return exact

    def coded(self) -> tuple[NDArray[np.intp], list[Any]]:
        """Each row's place among the distinct values, or -1 if missing; and those values, least first."""
        present, codes = self.values[~self.missing], np.full(len(self.values), -1, np.intp)
        if self.is_text:
            levels = sorted(set(present))
            places = {level: place for place, level in enumerate(levels)}
            codes[~self.missing] = np.fromiter(map(places.__getitem__, present), np.intp, len(present))
            return codes, levels
        # Floats merge labels as large as these.
        if self.written and self.is_whole and np.abs(present).max(initial=0) >= 2**53:
            cells = compress(self.written(), ~self.missing)
            present = np.array([int(Decimal(str(cell))) for cell in cells], object)
        distinct, codes[~self.missing] = np.unique(present, return_inverse=True)
        whole = self.is_whole and self.values.dtype != bool
        return codes, list(map(int, distinct)) if whole else distinct.tolist()

    def codes(self) -> tuple[Floats, list[Any]]:
        """As `coded`, but as floats, with NaN where missing."""
        places, levels = self.coded()
        return np.where(places < 0, np.nan, places), levels


def with_gaps(column: Column, present: Flags) -> Column:
    """The column with its values in the rows that are marked as present, and the other rows missing."""
    if present.all():
        return column

    def spread(values: NDArray[Any]) -> NDArray[Any]:
        kind = values.dtype if values.dtype.kind in "fO" else np.dtype(np.float64)
        rows: NDArray[Any] = np.full(len(present), None if values.dtype == object else np.nan, kind)
        rows[present] = values
        return rows

    # Whole numbers become floats to make room for NaN, which may round them.
    written = column.written or (column.values.tolist if column.values.dtype.kind in "iu" else None)
    in_full = written and (lambda: spread(np.array(written(), object)).tolist())
    return replace(column, values=spread(column.values), written=in_full)


@contextmanager
def enough_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise InputError("The table does not fit in memory. Use fewer rows, or allow more memory.") from error


class Table:
    """Named columns of one length."""

    def __init__(
        self,
        names: Sequence[str],
        rows: int,
        load: Callable[[int], Column],
        *,
        named: bool = True,
        load_labels: Callable[[int, Sequence[str] | None], Column] | None = None,
        series: Sequence[Any] = (),
        categorical: Iterable[bool] = (),
    ) -> None:
        if not names or not rows:
            raise InputError(f"The table has no {'rows of data' if names else 'columns'}. Check its source.")
        repeated, times = Counter(names).most_common(1)[0]
        if times > 1:
            raise InputError(f"{times} columns are named {repeated!r}. Give each its own name.")
        self.names = tuple(names)
        self.rows = rows
        self.named = named  # False for an array, whose columns we call x0, x1, …: match those by position.
        # A data frame's own columns. Libraries tell apart kinds of gap and of category that a `Column` does not.
        self.series = dict(zip(self.names, series, strict=False))
        # The places of the columns that are known to hold labels, if they hold text.
        self.labelled = set(compress(range(len(names)), categorical))
        # The columns that a data frame declares to be categories, whatever their values look like.
        self.categorical = tuple(self.names[place] for place in sorted(self.labelled))
        self._load, self._load_labels = cache(enough_memory()(load)), load_labels

    def column(self, name: str) -> Column:
        place = find(self.names, name)
        column = self._load(place)
        if column.is_text and place not in self.labelled:
            # Whole numbers that a frame keeps as text are codes.
            if not all(cell is None or cell.removeprefix("-").isdecimal() for cell in column.values):
                require_labels(column.name, column.values.tolist())
            self.labelled.add(place)
        return column

    def columns(self, names: Iterable[str]) -> list[Column]:
        """Each once, however often and however it is named. A lone name will do for a list."""
        return list(dict.fromkeys(map(self.column, [names] if isinstance(names, str) else names)))

    def labels(self, name: str, known: Sequence[str] | None) -> Column:
        """A column that holds text, though in a file it may look like numbers.

        A known label, such as NA, is not read as missing. With None for `known`, only an empty cell is.
        """
        place = find(self.names, name)
        return self._load_labels(place, known) if self._load_labels else self._load(place)

    def names_except(self, name: str) -> tuple[str, ...]:
        place = find(self.names, name)
        return self.names[:place] + self.names[place + 1 :]


def is_quantity(cell: str) -> bool:
    return len(cell) <= 60 and bool(AMOUNT.fullmatch(cell) or DATE.fullmatch(cell))


def require_labels(name: str, cells: list[str | None]) -> None:
    """Refuse a column where quantities are half of the rows, or half of the different values."""
    # A mark such as ? or - says nothing about the column, however many rows it fills.
    words = [cell for cell in islice(dict.fromkeys(cells), 1000) if cell and re.search(r"\w", cell)]
    if not (found := list(filter(is_quantity, words))):
        return
    rows = Counter(cells).__getitem__
    if 2 * len(found) < len(words) and 2 * sum(map(rows, found)) < sum(map(rows, words)):
        return
    stray = next((cell for cell in cells if cell and not NUMBER.fullmatch(cell)), found[0])
    remedy = (
        "Write a date or a time as a number, such as the days since a start"
        if DATE.fullmatch(stray[:60])
        else "Write a plain number there, with no unit or percent sign, or empty the cell if it has no value"
    )
    raise ambiguous(
        f"Column {name!r} holds {stray[:40]!r} in {row_name(cells.index(stray))}, so its values would lose their "
        f"order. {remedy}. Or leave the column out; or, if it holds labels, give `text={name!r}`."
    )
