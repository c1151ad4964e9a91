"""Text files as people save them: finding the header and the rows of data."""

import codecs
import csv
import re
import unicodedata
from collections.abc import Sequence
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes
from duckdb import DuckDBPyConnection

from treelemma.impl.errors import InputError
from treelemma.tables.cells import Cells
from treelemma.tables.table import Reading, Table

# A short file fits many one-byte encodings equally well, so any but the Western one must be named.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]
HEAD_ROWS = 200
HEAD_CHARACTERS = 2**20
MOST_COLUMNS = 10_000
SPARE_COLUMNS = 3
BLANKS = " \t\u00a0"
END = "\x02"  # Our own last row. DuckDB silently drops all that follows an unclosed quote, and this with it.
OTHER_SEPARATOR = "if {!r} is not what separates cells, give --separator."
NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)?", re.IGNORECASE)


class Layout(NamedTuple):
    header: list[str]
    separator: str
    has_quotes: bool


def write_rows(database: DuckDBPyConnection, content: bytes, copy: Path, reading: Reading) -> Layout:
    """Copy the rows under the header as plain UTF-8, so that the text can be let go before they are loaded."""
    text = _decoded(content, reading.encoding).replace("\r\n", "\n").replace("\r", "\n")
    text = unicodedata.normalize("NFC", text).removeprefix("\ufeff")
    if not text or text.isspace():
        raise InputError("The file is empty. Give a table with a header and rows of data.")
    head = text[: text.find("\n", HEAD_CHARACTERS) + 1 or None]
    separator = _separator(database, head, copy, reading.separator)
    header, lines = _header(head, separator)
    if len(header) > MOST_COLUMNS:
        raise InputError(f"The table has {len(header):,} columns. Use at most {MOST_COLUMNS:,}.")

    start = sum(len(line) + 1 for line in head.split("\n", lines)[:lines])
    with copy.open("w", encoding="utf-8", newline="") as file:
        file.writelines(text[at : at + HEAD_CHARACTERS] for at in range(start, len(text), HEAD_CHARACTERS))
        file.write(f"\n{END}\n")
    return Layout(header, separator, '"' in text)


def read_rows(database: DuckDBPyConnection, copy: Path, layout: Layout, reading: Reading) -> Table:
    header, separator = layout.header, layout.separator
    width = max((place + 1 for place, name in enumerate(header) if name), default=1)
    # An empty cell is '', and one that a short row lacks is NULL. Spare columns take a long row's excess.
    columns = {f"c{place}": "varchar" for place in range(len(header) + SPARE_COLUMNS)}
    trimmed = ", ".join(_trimmed(name) for name in columns)
    filled_row = (
        f"if(ascii(c0) between 33 and 126, true, trim(concat({', '.join(columns)}), '{BLANKS}') <> '')"
    )
    database.execute(
        f"""create table cells as select {trimmed} from (from read_csv(
            ?, columns = ?, delim = ?, quote = '"', escape = '"', new_line = '\\n', header = false,
            auto_detect = false, nullstr = ?, null_padding = true, strict_mode = true, parallel = ?
        ) where {filled_row})""",
        [str(copy), columns, separator, "\x01", not layout.has_quotes],
    )
    if database.execute("delete from cells where c0 = ? and c1 is null", [END]).fetchall() != [(1,)]:
        raise InputError("A quotation mark opens a cell and is never closed. Close or remove it.")
    _check_widths(database, list(columns), width, separator)
    header = header[:width]
    counted = ", ".join(f"count(nullif(c{place}, ''))" for place, name in enumerate(header) if not name)
    rows, *filled = database.execute(f"select count(*), {counted} from cells").fetchall()[0]
    for place, count in zip((place for place, name in enumerate(header) if not name), filled, strict=True):
        if count and place:  # An unnamed first column holds row labels, as pandas and R write them.
            raise InputError(f"Column {place + 1} of the file has values but no name. Name it in the header.")
    places = {place: name for place, name in enumerate(header) if name}
    cells = Cells(database, places, separator, reading)
    return Table(list(places.values()), rows, cells.column, load_labels=cells.labels)


def _trimmed(name: str) -> str:
    """SQL for a cell without spaces around it. Trimming is slow, so only cells that have any go through it."""
    spaced = " or ".join(f"contains({name}, '{blank}')" for blank in BLANKS)
    return f"if({spaced}, trim({name}, '{BLANKS}'), {name}) as {name}"


def _decoded(content: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return codecs.decode(content, encoding)
        except (LookupError, ValueError) as error:
            raise InputError(f"The file cannot be read as {encoding!r}. Give another --encoding.") from error
    match = from_bytes(content, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, save it as UTF-8 "
            "or name its encoding with --encoding, such as --encoding cp1251."
        )
    return str(match)


def _separator(database: DuckDBPyConnection, head: str, copy: Path, given: str | None) -> str:
    if given is not None:
        separator = "\t" if given in ("tab", "\\t") else given
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(f"{given!r} cannot separate cells. Give one character, or 'tab'.")
        return separator
    # The sniffer takes decimal commas for separators, so it is not shown those that may be one.
    lines = head.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    shown = (re.sub(r",(?=[\d ])", "", line) if re.search("[;\t]", line) else line for line in lines)
    copy.write_bytes("\n".join(shown).encode())
    query = "select Delimiter from sniff_csv(?, all_varchar = true, null_padding = true, strict_mode = false)"
    return str(database.execute(query, [str(copy)]).fetchall()[0][0])


def _all_numbers(cells: Sequence[str]) -> bool:
    return any(cells) and all(map(NUMBER.fullmatch, filter(None, cells)))


def _header(head: str, separator: str) -> tuple[list[str], int]:
    """The column names, and how many lines the file has up to and including them."""
    reader = csv.reader(StringIO(head), delimiter=separator, skipinitialspace=True)
    try:
        rows = [([cell.strip() for cell in row], reader.line_num) for row in islice(reader, HEAD_ROWS)]
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num} is not a row of a table: {error}. Check its quotes."
        ) from error
    filled = [sum(map(bool, row)) for row, _ in rows]
    late = filled[len(filled) // 2 :]
    counts = sorted(count for count in late if count > 1) or sorted(filter(None, late)) or sorted(filled)[-1:]
    usual = counts[len(counts) // 2]
    # Titles and notes fill few cells. One that fills many still gives way to a row of names that fills more,
    # or that stands apart from it above numbers.
    first, *later = (place for place, count in enumerate(filled) if count >= min(usual, usual // 2 + 1))
    for place in later:
        note = not all(filled[first:place]) or rows[first][0][0].startswith(("# ", "sep="))
        fuller = len(rows[place][0]) > len(rows[first][0]) or (
            rows[first][0][0] and filled[place] > filled[first]
        )
        below = zip(*(row for row, _ in rows[place + 1 :] if any(row)), strict=False)
        if (
            any(map(NUMBER.fullmatch, rows[place][0]))
            or not (note or fuller)
            or not any(map(_all_numbers, below))
        ):
            break
        first = place
    names, lines = rows[first]
    if _all_numbers(names):
        given = list(filter(None, names))
        if given != list(map(str, range(len(given)))):  # What pandas calls columns that have no names.
            raise InputError(
                f"Line {lines} holds numbers where the column names should be. Add a header; "
                + OTHER_SEPARATOR.format(separator)
            )
    return names, lines


def _check_widths(database: DuckDBPyConnection, columns: list[str], width: int, separator: str) -> None:
    misfit = f"{columns[width - 1]} is null or concat({', '.join(columns[width:])}) <> ''"
    for row, *cells in database.execute(
        f"select rowid, * from cells where {misfit} order by 1 limit 1"
    ).fetchall():
        shown = separator.join(cell for cell in cells if cell is not None)[:60]
        raise InputError(
            f"Row {row} (rows count from 0) has {'more' if any(cells[width:]) else 'fewer'} cells than the "
            f"header's {width}: {shown!r}. Mend or remove it; {OTHER_SEPARATOR.format(separator)}"
        )
