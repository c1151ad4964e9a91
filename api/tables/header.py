"""Finding a text file's header under its titles and notes."""

import csv
from io import StringIO
from itertools import islice

from treelemma.impl.errors import InputError
from treelemma.tables.cells import MISSING
from treelemma.tables.quantities import NUMBER, is_quantity

HEAD_ROWS = 200
OTHER_SEPARATOR = "if {!r} is not what separates cells, give --separator."


def find_header(head: str, separator: str, given: int | None) -> tuple[list[str], int]:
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
            raise InputError(
                f"No row of names ends on line {given}. Give a --header-line from 1 to {HEAD_ROWS}."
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
            raise InputError(
                f"Line {line} or line {rival} could be the header: {lines[line][:40]!r} or {lines[rival][:40]!r}. "
                "Remove the one that is a title or holds units, or name the header with --header-line; "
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
        raise InputError(
            f"Line {line} holds data where the column names should be: {lines[line][:40]!r}. Add a header, "
            "or name its line with --header-line; " + OTHER_SEPARATOR.format(separator)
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
