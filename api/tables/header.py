"""Finding a text file's header under its titles and notes."""

import csv
import re
from collections.abc import Sequence
from io import StringIO
from itertools import islice

from treelemma.impl.errors import InputError
from treelemma.tables.cells import MISSING

HEAD_ROWS = 200
OTHER_SEPARATOR = "if {!r} is not what separates cells, give --separator."
NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)?", re.IGNORECASE)


def _all_numbers(cells: Sequence[str]) -> bool:
    return bool(given := set(cells) - MISSING) and all(map(NUMBER.fullmatch, given))


def find_header(head: str, separator: str) -> tuple[list[str], int]:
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
