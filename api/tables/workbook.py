"""Excel workbooks. A sheet is written out as text, so that one set of rules finds its header and its numbers."""

import csv
import re
import zlib
from dataclasses import replace
from io import BytesIO, StringIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from treelemma.impl.errors import InputError
from treelemma.impl.names import find
from treelemma.tables.delimited import as_utf8, read_text
from treelemma.tables.table import Reading, Table, ambiguous

MOST_UNPACKED = 2**30


def read_workbook(content: bytes, path: str, reading: Reading) -> Table:
    try:
        _check(ZipFile(BytesIO(content)), path)
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        sheet = book.get_sheet_by_name(_sheet_name(book, reading.sheet), load_merged_cells=True)
    except (BadZipFile, CalamineError, KeyError, RuntimeError, zlib.error) as error:
        raise InputError(
            f"{path!r} is not an .xlsx workbook that can be read: {str(error)[:200]!r}. "
            "Save the table as .xlsx, CSV or Parquet, with no password and no zip archive around it."
        ) from error
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    text = StringIO()
    csv.writer(text, delimiter="\t").writerows(
        [_written(cell, reading.decimal) for cell in row] for row in rows
    )
    return read_text(as_utf8(text.getvalue().encode(), "utf-8"), replace(reading, separator="\t"))


def _check(archive: ZipFile, path: str) -> None:
    if sum(part.file_size for part in archive.filelist) > MOST_UNPACKED:
        raise InputError(f"{path!r} unpacks to over 1 GiB. Save the table as CSV or Parquet.")
    # A program that writes formulas stores nothing or 0 as their values, and asks Excel to work them out.
    is_stale = re.search(b'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    for part in archive.filelist:
        if b"</f>" in archive.read(part) and is_stale:  # Reading a part also checks its stated size.
            raise InputError(
                f"{path!r} has formulas that were never calculated. Open it in Excel and save it."
            )


def _sheet_name(book: CalamineWorkbook, given: str | None) -> str:
    if given is not None:
        return book.sheet_names[find(book.sheet_names, given, "sheet")]
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [own.name for own in book.sheets_metadata if (own.typ, own.visible) == shown]
    if len(names) != 1:
        raise ambiguous(f"The workbook has the sheets {book.sheet_names[:12]}. Name one with `sheet=`.")
    return names[0]


def _written(cell: object, decimal: str | None) -> str:
    if not isinstance(cell, float):
        return cell.value if isinstance(cell, CellError) else str(cell)
    # A stored number is never in doubt, so 1.234 is written as 1.2340.
    digits = repr(cell).removesuffix(".0")
    if digits[-4:-3] == "." and "e" not in digits:
        digits += "0"
    return digits.replace(".", decimal or ".")
