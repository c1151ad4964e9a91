"""Tables that are already in memory."""

from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals
import numpy as np
from narwhals.exceptions import DuplicateError

from treelemma.impl.errors import InputError
from treelemma.tables.table import Column, Table, with_gaps


def from_memory(source: Any) -> Table:
    try:
        frame = narwhals.from_native(source, pass_through=True)
    except DuplicateError as error:
        raise InputError("Two columns have the same name. Give each its own.") from error
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, narwhals.DataFrame):
        source = {name: frame.get_column(name) for name in frame.columns}
    if isinstance(source, Mapping):
        names, cells = list(map(str, source)), list(source.values())
        lengths = {len(column) if hasattr(column, "__len__") else -1 for column in cells}
        if len(lengths) > 1 or -1 in lengths:
            raise InputError("The columns are not sequences of one length. Give each a value for every row.")
        return Table(names, max(lengths, default=0), lambda place: column_of(names[place], cells[place]))
    grid = _array(source)
    if grid.dtype.names:
        return from_memory({name: grid[name] for name in grid.dtype.names})
    if grid.ndim != 2:
        raise InputError(
            f"This {type(source).__name__} is not a table. Give a path, a data frame, a mapping of columns, "
            "or rows of equal length; write a single feature as [[1], [2], …]."
        )
    names = [f"x{place}" for place in range(grid.shape[1])]
    return Table(names, len(grid), lambda place: column_of(names[place], grid[:, place]), named=False)


def _array(cells: Any) -> np.ndarray[Any, Any]:
    """Lists become arrays of objects, so that NumPy neither rounds their numbers nor turns them into text."""
    return np.asanyarray(cells) if hasattr(cells, "__array__") else np.array(cells, object)


def column_of(name: str, cells: Any) -> Column:
    """A column from a series, an array or a list."""
    series = narwhals.from_native(cells, series_only=True, pass_through=True)
    if isinstance(series, narwhals.Series):
        # A series of plain numbers has no objects in it; any other marks its gaps in its own way.
        plain = series.dtype.is_float() or (series.dtype.is_integer() and not series.null_count())
        values = series.to_numpy() if plain else np.fromiter(series.to_list(), object, len(series))
        return column_of(name, np.ma.masked_array(values, series.is_null().to_numpy()))

    values = _array(cells)
    if values.ndim != 1:
        raise InputError(f"Column {name!r} must be a flat sequence, with one value for each row.")
    if values.dtype.kind in "biuf":
        gaps = np.ma.is_masked(values)
        return Column(
            name, np.where(np.ma.getmaskarray(values), np.nan, values) if gaps else np.ma.getdata(values)
        )
    objects = with_gaps(values.astype(str) if values.dtype.kind in "SMm" else values)
    # NaN is not equal to itself; pandas' NA will not say whether it is.
    objects[[type(cell).__name__ == "NAType" or cell != cell for cell in objects]] = None
    present = objects != None  # noqa: E711
    kinds = set(map(type, objects[present]))
    if kinds and all(issubclass(kind, bool | np.bool_) for kind in kinds) and present.all():
        return Column(name, objects.astype(bool))
    if all(issubclass(kind, Real | Decimal | np.bool_) for kind in kinds):
        try:
            return Column(name, np.where(present, objects, np.nan).astype(np.float64), objects.tolist)
        except OverflowError as error:
            raise InputError(f"Column {name!r} holds a number past 1.8e308. Scale it down.") from error
    if kinds != {str}:
        objects[present] = list(map(str, objects[present]))
    return Column(name, objects)
