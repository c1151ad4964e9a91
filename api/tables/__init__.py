"""The one reader of tables: text, Excel and Parquet files, data frames, arrays and mappings of columns."""

import gzip
import os
import zlib
from io import BufferedIOBase, BytesIO
from typing import Any

from treelemma.impl.errors import InputError
from treelemma.impl.names import place_of
from treelemma.tables.table import Column, Reading, Table, enough_memory
from treelemma.tables.targets import Task, task_of

__all__ = ["Column", "Reading", "Table", "Task", "file_name", "read_table", "task_of"]
MOST_BYTES = 2**31


def file_name(source: Any) -> str:
    """As a report names it: without its folders, and empty for standard input or an object in memory."""
    is_file = isinstance(source, str | os.PathLike) and os.fspath(source) != "-"
    return os.path.basename(source) if is_file else ""


@enough_memory()
def read_table(source: Any, reading: Reading | None = None) -> Table:
    """Read a path, "-" for standard input, or a table in memory. A column is interpreted when it is first asked for."""
    if isinstance(source, Table):
        return source
    reading = reading or Reading()
    if isinstance(source, str | os.PathLike):
        table = _read_file(os.fspath(source), reading)
    else:
        from treelemma.tables.memory import from_memory

        table = from_memory(source)
    table.labelled |= {place for name in reading.text if (place := place_of(table.names, name)) is not None}
    return table


def _read_file(path: str, reading: Reading) -> Table:
    content = _content(path)
    if content.startswith(b"PAR1") and b"\0" in content:
        from treelemma.tables.parquet import read_parquet

        return read_parquet(content, path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from treelemma.tables.workbook import read_workbook

        return read_workbook(content, path, reading)
    from treelemma.tables.delimited import as_utf8, read_text

    content = as_utf8(content, reading.encoding)
    return read_text(content, reading)


def _content(path: str) -> bytes:
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            content = _bounded(file, path, os.fstat(file.fileno()).st_size)
        if content.startswith(b"\x1f\x8b"):
            return _bounded(gzip.GzipFile(fileobj=BytesIO(content)), path, 0)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path!r}: {reason}. Check the path and the file.") from error
    if path == "-" and not content:
        raise InputError("Standard input is empty. Pipe a table into it, and give - for one table only.")
    return content


def _bounded(file: BufferedIOBase, path: str, size: int) -> bytes:
    """`size` is 0 where it is not known. Python reserves as much memory as a read asks for, so those are small."""
    parts, total = [], 0
    while max(size, total) <= MOST_BYTES and (part := file.read(max(size - total, 2**22))):
        parts.append(part)
        total += len(part)
    if max(size, total) > MOST_BYTES:
        raise InputError(f"{path!r} holds over 2 GiB. Use fewer rows, or pass a data frame from Python.")
    return b"".join(parts)
