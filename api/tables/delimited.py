"""Text files as people save them: the encoding, the separator, and which columns count."""

import re
import unicodedata
from io import StringIO
from itertools import islice
from json import detect_encoding

import pyarrow.compute as pc

from treelemma.impl.errors import InputError
from treelemma.tables.cells import Cells
from treelemma.tables.header import HEAD_ROWS, find_header
from treelemma.tables.rows import BLOCK_BYTES, LONGEST_ROW, is_empty, read_columns
from treelemma.tables.table import Reading, Table

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"  # For a single column, whose cells may hold any of the others.
HEAD_BYTES = 2**20
SNIFFED_CHARACTERS = 2**14  # The detector is slow, and needs few rows.
MOST_COLUMNS = 10_000


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    """The text with one way to end a line, and one to write an accent."""
    try:
        # Only the forms of Unicode can be told apart for certain: any bytes fit many one-byte encodings.
        text = content.decode(encoding or detect_encoding(content))
    except (LookupError, ValueError) as error:
        raise InputError(
            f"The file cannot be read as {encoding or 'Unicode'!r}. Save it as UTF-8, or name its encoding: "
            "--encoding cp1252 suits Windows in Western Europe and the Americas."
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
        raise InputError(f"Line {line} holds a NUL character. Remove it, or name the file's --encoding.")
    if head.isspace():
        raise InputError("The file is empty. Give a table with a header and rows of data.")
    separator = _separator(head, reading.separator)
    header, lines = find_header(head, separator, reading.header_line)
    if len(header) > MOST_COLUMNS:
        raise InputError(f"The table has {len(header):,} columns. Use at most {MOST_COLUMNS:,}.")
    for other in "" if reading.separator else SEPARATORS[1:].replace(separator, ""):
        if all(other in line for line in islice(StringIO(head), lines - 1, None) if line.strip()):
            raise InputError(f"Both {separator!r} and {other!r} could separate the cells. Give --separator.")
    start = sum(len(line.encode()) + 1 for line in head.split("\n", lines)[:lines])
    columns = read_columns(content, start, header, separator)
    # Columns before the first name hold row labels, as pandas and R write them.
    for place in range(header.index(next(filter(None, header))), len(header)):
        if not header[place] and pc.all(is_empty(columns[place])).as_py() is False:
            raise InputError(
                f"Column {place + 1} of the file has values but no name on line {lines}. Name it there; "
                "if that line is not the header, give --header-line."
            )
    named = [column for name, column in zip(header, columns, strict=True) if name]
    cells = Cells(list(filter(None, header)), named, separator, reading)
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
    is_second = all(set(line) & set(SEPARATORS[1:]) for line in lines if "," in line)
    # Its time grows with the square of a cell's length.
    sample = re.sub(rf'([^{SEPARATORS}"\n]{{40}})[^{SEPARATORS}"\n]+', r"\1", "\n".join(lines))
    dialect = Detector().detect(sample[: 8 * SNIFFED_CHARACTERS], delimiters=SEPARATORS[is_second:])
    if dialect is None:
        raise InputError(
            "More than one character could be what separates the cells. Name it with --separator."
        )
    return dialect.delimiter or NO_SEPARATOR
