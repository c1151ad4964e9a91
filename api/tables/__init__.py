"""The one reader of tables: CSV, TSV and Parquet files, data frames, arrays and mappings of columns."""

import os
from typing import Any

from treelemma.tables.table import Column, Reading, Table
from treelemma.tables.targets import Task, task_of

__all__ = ["Column", "Reading", "Table", "Task", "read_table", "task_of"]


def read_table(source: Any, reading: Reading | None = None) -> Table:
    """Read a path or a table in memory. A column is interpreted when it is first asked for."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        from treelemma.tables.files import read_file

        return read_file(os.fspath(source), reading or Reading())
    from treelemma.tables.memory import from_memory

    return from_memory(source)
