"""Tables in files, read through DuckDB."""

import os
import tempfile
from pathlib import Path

import duckdb

from treelemma.impl.errors import InputError
from treelemma.tables.delimited import read_rows, write_rows
from treelemma.tables.memory import column_of
from treelemma.tables.table import Column, Reading, Table

MOST_BYTES = 2**31
OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x1f\x8b": "compressed",
}


def read_file(path: str | os.PathLike[str], reading: Reading) -> Table:
    try:
        with open(path, "rb") as file:
            content = (
                b""
                if (size := os.fstat(file.fileno()).st_size) > MOST_BYTES
                else file.read(size or MOST_BYTES + 1)
            )
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"Cannot read {os.fspath(path)!r}: {reason}. Check the path.") from error
    if max(size, len(content)) > MOST_BYTES:
        raise InputError(
            f"{os.fspath(path)!r} is over 2 GiB. Use fewer rows, or pass a data frame from Python."
        )
    for start, kind in OTHER_FORMATS.items():
        if content.startswith(start):
            raise InputError(f"{os.fspath(path)!r} is {kind}. Save the table as CSV, TSV or Parquet.")
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    database.execute("set enable_progress_bar = false")
    # DuckDB gets a copy under a plain name: it would take some paths for patterns, addresses or partitions.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "table")
        try:
            if content.startswith(b"PAR1") and b"\0" in content:
                copy.write_bytes(content)
                del content
                return _read_parquet(database, copy)
            layout = write_rows(database, content, copy, reading)
            del content
            return read_rows(database, copy, layout, reading)
        except duckdb.Error as error:
            reason = " ".join(str(error).replace(str(copy), "the file").splitlines()[:3])[:300]
            raise InputError(
                f"{os.fspath(path)!r} is not a well-formed table; save it again. {reason!r}"
            ) from error


def _read_parquet(database: duckdb.DuckDBPyConnection, file: Path) -> Table:
    database.execute("create table cells as from read_parquet(?)", [str(file)])
    cells = database.table("cells")
    # pandas stores its row labels under such a name.
    kept = [place for place, name in enumerate(cells.columns) if not name.startswith("__index_level_")]
    names = [cells.columns[place] for place in kept]

    def load(place: int) -> Column:
        kind, column = cells.types[kept[place]].id, f"#{kept[place] + 1}"
        if kind == "decimal":
            return column_of(names[place], [value for (value,) in cells.select(column).fetchall()])
        plain = kind in ("boolean", "float", "double") or kind.endswith(("int", "integer"))
        return column_of(
            names[place], cells.select(f"{column}{'' if plain else '::varchar'} as v").fetchnumpy()["v"]
        )

    return Table(names, len(cells), load)
