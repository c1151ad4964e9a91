"""Tables in files."""

import os

from treelemma.impl.errors import InputError
from treelemma.tables.table import Reading, Table

MOST_BYTES = 2**31
OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x1f\x8b": "compressed",
}


def read_file(path: str, reading: Reading) -> Table:
    content = _content(path)
    for start, kind in OTHER_FORMATS.items():
        if content.startswith(start):
            raise InputError(f"{path!r} is {kind}. Save the table as CSV, TSV or Parquet.")
    if content.startswith(b"PAR1") and b"\0" in content:
        from treelemma.tables.parquet import read_parquet

        return read_parquet(content, path)
    from treelemma.tables.delimited import as_utf8, read_text

    content = as_utf8(content, reading.encoding)
    return read_text(content, reading)


def _content(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size  # A pipe's is 0.
            content = b"" if size > MOST_BYTES else file.read(size or MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"Cannot read {path!r}: {reason}. Check the path.") from error
    if max(size, len(content)) > MOST_BYTES:
        raise InputError(f"{path!r} is over 2 GiB. Use fewer rows, or pass a data frame from Python.")
    return content
