"""The one reader of tables: text, Excel and Parquet files, data frames, arrays and mappings of columns."""

import os
from typing import Any

from treelemma.impl.names import place_of
from treelemma.tables.table import Column, Reading, Table, enough_memory
from treelemma.tables.targets import Task, task_of

__all__ = ["Column", "Reading", "Table", "Task", "read_table", "task_of"]


@enough_memory()
def read_table(source: Any, reading: Reading | None = None) -> Table:
    """Read a path, "-" for standard input, or a table in memory. A column is interpreted when it is first asked for."""
    if isinstance(source, Table):
        return source
    reading = reading or Reading()
    if isinstance(source, str | os.PathLike):
        from treelemma.tables.files import read_file

        table = read_file(os.fspath(source), reading)
    else:
        from treelemma.tables.memory import from_memory

        table = from_memory(source)
    table.labelled |= {place for name in reading.text if (place := place_of(table.names, name)) is not None}
    return table
