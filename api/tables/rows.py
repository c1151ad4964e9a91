"""The rows under a text file's header, as columns of cells."""

import csv
import re
from contextlib import suppress
from io import StringIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from treelemma.impl.errors import InputError
from treelemma.tables.cells import BLANKS
from treelemma.tables.header import OTHER_SEPARATOR

LONGEST_ROW = 2**20
BLOCK_BYTES = 4 * LONGEST_ROW  # Arrow parses a block on each core, and a row must fit in one.


def read_columns(content: bytes, start: int, header: list[str], separator: str) -> list[pa.ChunkedArray]:
    """A column for each cell of the header, from the rows after `start` that are not empty."""
    table = _regular(content, start, len(header), separator)
    if table is None:
        mended = _mended(content[start:].decode(), header, separator).encode()
        table = _parsed(pa.py_buffer(mended or b"\n"), len(header), separator, has_breaks=True)
    blank = None
    for column in table.columns:
        is_blank = is_empty(column)
        blank = is_blank if blank is None else pc.and_(blank, is_blank)
        if not pc.any(blank).as_py():
            return list(table.columns)
    return list(table.filter(pc.invert(blank)).columns)


def is_empty(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.match_substring_regex(column, f"^[{BLANKS}]*$")


def _parsed(rows: pa.Buffer, width: int, separator: str, *, has_breaks: bool) -> pa.Table:
    names = list(map(str, range(width)))
    return pyarrow.csv.read_csv(
        pa.BufferReader(rows),
        pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=has_breaks, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _regular(content: bytes, start: int, width: int, separator: str) -> pa.Table | None:
    """The table, if each line is one row of full width.

    Arrow keeps quotation marks that follow a space, reads "1"2 as 12, and lets a stray one swallow the next lines.
    """
    has_quotes = content.find(b'"', start) >= 0
    inner = b'[^%s\n"]' % re.escape(separator.encode())
    misplaced = re.compile(b'"(?:(?<= ")|(?<=%s")%s)' % (inner, inner))
    if not has_quotes or not misplaced.search(content, start):
        with suppress(pa.ArrowInvalid):
            table = _parsed(pa.py_buffer(content)[start:], width, separator, has_breaks=has_quotes)
            is_closed = not any(cell.endswith("\n") for cell in table.columns[-1][-1:].to_pylist())
            if not has_quotes or (is_closed and len(table) == content.count(b"\n", start)):
                return table
    return None


def _mended(body: str, header: list[str], separator: str) -> str:
    """The same rows with the header's width and strict quoting, or an error that names the first that has none."""
    edge, named = re.escape(separator), max(place + 1 for place, name in enumerate(header) if name)
    padded = rf'(?m)(?:^|(?<={edge})) *+("(?:[^"]++|"")*+") *+(?={edge}|$)'
    rows = csv.reader(StringIO(re.sub(padded, r"\1", body)), delimiter=separator, strict=True)
    mended, row = StringIO(), 0
    writer = csv.writer(mended, delimiter=separator, lineterminator="\n")
    try:
        for cells in rows:
            if not any(cell.strip(BLANKS) for cell in cells):
                continue
            if len(cells) < named or any(cell.strip(BLANKS) for cell in cells[len(header) :]):
                raise InputError(
                    f"Row {row} (rows count from 0) has {'fewer' if len(cells) < named else 'more'} cells than "
                    f"the header's {named}: {separator.join(cells)[:60]!r}. Mend or remove it; "
                    "if a title was taken for the header, give --header-line; "
                    + OTHER_SEPARATOR.format(separator)
                )
            if writer.writerow((cells + [""] * len(header))[: len(header)]) > LONGEST_ROW:
                raise InputError(
                    f"Row {row} (rows count from 0) is too long. Use at most {LONGEST_ROW:,} characters."
                )
            row += 1
    except csv.Error as error:
        raise InputError(
            f"In row {row} (rows count from 0), a quotation mark opens a cell and is never closed at its end, "
            f"or a cell has over {csv.field_size_limit():,} characters. Mend the cell."
        ) from error
    return mended.getvalue()
