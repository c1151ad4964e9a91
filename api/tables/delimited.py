"""Text files as people save them: the encoding, the separator, the header under its titles, and the rows."""

import csv
import re
import unicodedata
from contextlib import suppress
from io import StringIO
from itertools import islice
from json import detect_encoding

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from treelemma.impl.errors import InputError
from treelemma.tables.cells import BLANKS, MISSING, TextColumns
from treelemma.tables.table import NUMBER, Reading, Table, ambiguous, is_quantity, row_name

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"  # For a single column, whose cells may hold any of the others.
HEAD_BYTES = 2**20
SNIFFED_CHARACTERS = 2**14  # The detector is slow, and needs few rows.
MOST_COLUMNS = 10_000
HEAD_ROWS = 200
OTHER_SEPARATOR = "if {!r} is not what separates cells, give `separator=`."
LONGEST_ROW = 2**20
BLOCK_BYTES = 4 * LONGEST_ROW  # Arrow parses a block on each core, and a row must fit in one.


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    """The text with one way to end a line, and one to write an accent."""
    try:
        # Only the forms of Unicode can be told apart for certain: any bytes fit many one-byte encodings.
        text = content.decode(encoding or detect_encoding(content))
    except (LookupError, ValueError) as error:
        raise ambiguous(
            f"The file cannot be read as {encoding or 'Unicode'!r}. Save it as UTF-8, or name its encoding: "
            '`encoding="cp1252"` suits Windows in Western Europe and the Americas.'
        ) from error
    # Plain ASCII has nothing to change, and is not copied.
    if not text.isascii() or len(text) != len(content):
        content = unicodedata.normalize("NFC", text).removeprefix("\ufeff").encode(errors="replace")
    del text
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content if content.endswith(b"\n") else content + b"\n"


def read_text(content: bytes, reading: Reading) -> Table:
    """`content` comes from `as_utf8`."""
    end = content.find(b"\n", HEAD_BYTES) + 1 or len(content)
    if end > HEAD_BYTES + BLOCK_BYTES:
        raise InputError(f"A line has over {LONGEST_ROW:,} characters. Check that the file is a table.")
    head = content[:end].decode()
    if b"\0" in content:
        line = content.count(b"\n", 0, content.index(b"\0")) + 1
        raise ambiguous(
            f"Line {line} holds a NUL character. Remove it, or name the file's encoding with `encoding=`."
        )
    if head.isspace():
        raise InputError("The file is empty. Give a table with a header and rows of data.")
    separator = _separator(head, reading.separator)
    header, lines = _header(head, separator, reading.header_line)
    if len(header) > MOST_COLUMNS:
        raise InputError(f"The table has {len(header):,} columns. Use at most {MOST_COLUMNS:,}.")
    for other in "" if reading.separator else SEPARATORS[1:].replace(separator, ""):
        if all(other in line for line in islice(StringIO(head), lines - 1, None) if line.strip()):
            raise ambiguous(f"Both {separator!r} and {other!r} could separate the cells. Give `separator=`.")
    start = sum(len(line.encode()) + 1 for line in head.split("\n", lines)[:lines])
    columns = _columns(content, start, header, separator)
    # Columns before the first name hold row labels, as pandas and R write them.
    for place in range(header.index(next(filter(None, header))), len(header)):
        if not header[place] and pc.all(_is_empty(columns[place])).as_py() is False:
            raise ambiguous(
                f"Column {place + 1} of the file has values but no name on line {lines}. Name it there; "
                "if that line is not the header, give `header_line=`."
            )
    named = [column for name, column in zip(header, columns, strict=True) if name]
    cells = TextColumns(list(filter(None, header)), named, separator, reading)
    return Table(cells.names, len(columns[0]), cells.column, load_labels=cells.labels)


def _separator(head: str, given: str | None) -> str:
    if given is not None:
        separator = "\t" if given in ("tab", "\\t") else given
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise InputError(f"{given!r} cannot separate cells. Give one ASCII character, or 'tab'.")
        return separator
    from clevercsv import Detector

    count = min(max(head.count("\n", 0, SNIFFED_CHARACTERS), 10), HEAD_ROWS)
    lines = list(islice(filter(str.strip, head.split("\n")), count))
    # Commas that only ever share a line with another separator are in names and numbers: "height, cm;1,5".
    commas_are_text = all(set(line) & set(SEPARATORS[1:]) for line in lines if "," in line)
    candidates = SEPARATORS[1:] if commas_are_text else SEPARATORS
    # Its time grows with the square of a cell's length.
    sample = re.sub(rf'([^{SEPARATORS}"\n]{{40}})[^{SEPARATORS}"\n]+', r"\1", "\n".join(lines))
    dialect = Detector().detect(sample[: 8 * SNIFFED_CHARACTERS], delimiters=candidates)
    if dialect is None:
        raise ambiguous("More than one character could separate the cells. Name it with `separator=`.")
    return dialect.delimiter or NO_SEPARATOR


def _header(head: str, separator: str, given: int | None) -> tuple[list[str], int]:
    """The column names, and the line on which they end. They are the first row that is as wide as the table."""
    reader = csv.reader(StringIO(head), delimiter=separator, skipinitialspace=True)
    try:
        rows = {reader.line_num: list(map(str.strip, row)) for row in islice(reader, HEAD_ROWS)}  # noqa: B035
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num} is not a row of a table: {error}. Check its quotes."
        ) from error
    widths = {n: max(k for k, cell in enumerate(row, 1) if cell) for n, row in rows.items() if any(row)}
    if given is not None:
        if given not in widths:
            raise ambiguous(
                f"No row of names ends on line {given}. Give `header_line=` from 1 to {HEAD_ROWS}."
            )
        return rows[given], given
    if not widths:
        raise InputError("The table has no columns. Check its source.")
    late = sorted(width for width in list(widths.values())[len(widths) // 2 :] if width > 1) or [1]
    line, *later = (n for n, width in widths.items() if width >= late[len(late) // 2])
    lines = ["", *head.split("\n", max(rows))]
    for place, rival in enumerate(later):
        row, under = rows[rival], [rows[n] for n in later[place + 1 :]]
        is_prose = ", " in lines[line] and ", " not in lines[rival] and separator == ","
        heads_numbers, has_new_words = _heads_numbers(row, under), _has_new_words(row, under)
        if any(map(is_quantity, row)):
            # A name can be a year. A comma inside quotes belongs to a name, and is no sign of a title.
            is_rival = is_prose and has_new_words and not any(", " in cell for cell in rows[line])
        else:
            is_rival = is_prose or heads_numbers
        if not is_rival:
            break
        is_set_apart = lines[line].startswith("# ") or (rival - 1 not in widths and rival + 1 in widths)
        # A header can be set apart as a title is, so the row below must itself show that it holds names.
        if not (is_set_apart and is_prose and heads_numbers and has_new_words):
            raise ambiguous(
                f"Line {line} or line {rival} could be the header: {lines[line][:40]!r} or {lines[rival][:40]!r}. "
                "Remove the one that is a title or holds units, or name the header with `header_line=`; "
                + OTHER_SEPARATOR.format(separator)
            )
        line = rival
    names, below = rows[line], [rows[n] for n in widths if n > line]
    is_data = [
        bool(NUMBER.fullmatch(name)) or any(name in row[place : place + 1] for row in below)
        for place, name in enumerate(names)
        if name not in MISSING
    ]
    named = list(filter(None, names))
    # pandas numbers the columns that have no names.
    if not any(is_data) or named == list(map(str, range(len(named)))):
        return names, line
    if widths.get(line - 1, 0) > 1:
        return rows[line - 1], line - 1  # A header that lacks a name, for which the rows are then refused.
    if all(is_data) or line - 1 in widths:
        raise ambiguous(
            f"Line {line} holds data where the column names should be: {lines[line][:40]!r}. Add a header, "
            "or name its line with `header_line=`; " + OTHER_SEPARATOR.format(separator)
        )
    return names, line


def _heads_numbers(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has no numbers, and has a word above a column of them."""
    columns = (set(cells) - MISSING for cells in zip(*below, strict=False))
    return not any(map(is_quantity, row)) and any(
        _is_word(cell) and cells and all(map(is_quantity, cells))
        for cell, cells in zip(row, columns, strict=False)
    )


def _has_new_words(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has words, and none of them comes again in its column, as a label would."""
    words = [(place, cell) for place, cell in enumerate(row) if _is_word(cell)]
    return bool(words) and not any(cell in own[place : place + 1] for place, cell in words for own in below)


def _is_word(cell: str) -> bool:
    return cell not in MISSING and any(map(str.isalpha, cell)) and not is_quantity(cell)


def _columns(content: bytes, start: int, header: list[str], separator: str) -> list[pa.ChunkedArray]:
    """A column for each cell of the header, from the rows after `start` that are not empty."""
    table = _regular(content, start, len(header), separator)
    if table is None:
        mended = _mended(content[start:].decode(), header, separator).encode()
        table = _parsed(pa.py_buffer(mended or b"\n"), len(header), separator, has_breaks=True)
    blank = None
    for column in table.columns:
        is_blank = _is_empty(column)
        blank = is_blank if blank is None else pc.and_(blank, is_blank)
        if not pc.any(blank).as_py():
            return list(table.columns)
    return list(table.filter(pc.invert(blank)).columns)


def _is_empty(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.match_substring_regex(column, f"^[{BLANKS}]*$")


def _parsed(rows: pa.Buffer, width: int, separator: str, *, has_breaks: bool) -> pa.Table:
    names = list(map(str, range(width)))
    return arrow_csv.read_csv(
        pa.BufferReader(rows),
        arrow_csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=has_breaks, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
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
                raise ambiguous(
                    f"Row {row} (rows count from 0) has {'fewer' if len(cells) < named else 'more'} cells than "
                    f"the header's {named}: {separator.join(cells)[:60]!r}. Mend or remove it; "
                    "if a title was taken for the header, give `header_line=`; "
                    + OTHER_SEPARATOR.format(separator)
                )
            if writer.writerow((cells + [""] * len(header))[: len(header)]) > LONGEST_ROW:
                raise InputError(
                    f"{row_name(row).capitalize()} is too long. Use at most {LONGEST_ROW:,} characters."
                )
            row += 1
    except csv.Error as error:
        raise InputError(
            f"In {row_name(row)}, a quotation mark opens a cell and is never closed at its end, "
            f"or a cell has over {csv.field_size_limit():,} characters. Mend the cell."
        ) from error
    return mended.getvalue()
