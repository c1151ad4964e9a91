"""Parquet files. A column is unpacked only when it is asked for."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from treelemma.impl.errors import InputError
from treelemma.tables.cells import as_numpy, as_objects
from treelemma.tables.memory import column_of
from treelemma.tables.table import Column, Table, with_gaps


def read_parquet(content: bytes, path: str) -> Table:
    with _well_formed(path):
        file = ParquetFile(pa.BufferReader(content))
        # pandas stores its row labels under such a name.
        fields = [field for field in file.schema_arrow if not field.name.startswith("__index_level_")]
        names = [own.name for own in fields]
        categorical = [pa.types.is_dictionary(own.type) for own in fields]

    def load(place: int) -> Column:
        with _well_formed(path):
            cells = file.read([names[place]]).column(names[place])
            if len(cells) != file.metadata.num_rows:
                raise pa.ArrowInvalid(f"Column {names[place]} has {len(cells):,} of the file's rows.")
            return _column(names[place], cells)

    return Table(names, file.metadata.num_rows, load, categorical=categorical)


def _column(name: str, cells: pa.ChunkedArray) -> Column:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    kind, present = cells.type, as_numpy(cells.is_valid())
    if pa.types.is_decimal(kind) or pa.types.is_null(kind) or pa.types.is_duration(kind):
        return column_of(name, cells.to_pylist())
    if pa.types.is_nested(kind):
        raise InputError(f"Column {name!r} must be flat, with one value for each row. Leave it out.")
    if pa.types.is_boolean(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return with_gaps(Column(name, as_numpy(cells.drop_null())), present)
    return with_gaps(Column(name, as_objects(cells.drop_null().cast(pa.large_string()))), present)


@contextmanager
def _well_formed(path: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{path!r} is not a well-formed table; save it again. {str(error)[:300]!r}"
        ) from error
