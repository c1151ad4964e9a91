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
        names, series = list(map(str, frame.columns)), list(map(frame.get_column, frame.columns))
        categorical = [own.dtype in (narwhals.Categorical, narwhals.Enum) for own in series]
        return _table(names, len(frame), series, series=series, categorical=categorical)
    if isinstance(source, Mapping):
        names, cells = list(map(str, source)), list(source.values())
        lengths = {len(column) if hasattr(column, "__len__") else -1 for column in cells}
        if len(lengths) > 1 or -1 in lengths:
            raise InputError("The columns are not sequences of one length. Give each a value for every row.")
        return _table(names, max(lengths, default=0), cells)
    grid = _array(source)
    if grid.dtype.names:
        return from_memory({name: grid[name] for name in grid.dtype.names})
    if grid.ndim != 2:
        raise InputError(
            f"This {type(source).__name__} is not a table. Give a path, a data frame, a mapping of columns, "
            "or rows of equal length; write a single feature as [[1], [2], …]."
        )
    return _table([f"x{place}" for place in range(grid.shape[1])], len(grid), grid.T, named=False)


def _table(names: list[str], rows: int, columns: Any, **options: Any) -> Table:
    return Table(names, rows, lambda place: column_of(names[place], columns[place]), **options)


def _array(cells: Any) -> np.ndarray[Any, Any]:
    """Lists become arrays of objects, so that NumPy neither rounds their numbers nor turns them into text."""
    return np.asanyarray(cells) if hasattr(cells, "__array__") else np.array(cells, object)


def column_of(name: str, cells: Any) -> Column:
    """A column from a series, an array or a list."""
    series = narwhals.from_native(cells, series_only=True, pass_through=True)
    if isinstance(series, narwhals.Series):
        # Each kind of series marks its gaps in its own way, so they are taken out first.
        present = ~series.is_null().to_numpy()
        given = series if present.all() else series.drop_nulls()
        # Each of these is written as Python writes it.
        is_label = given.dtype.is_temporal() or given.dtype.is_nested()
        values = np.fromiter(given.to_list(), object, len(given)) if is_label else given.to_numpy()
        return with_gaps(column_of(name, values), present)

    values = _array(cells)
    if values.ndim != 1:
        raise InputError(f"Column {name!r} must be a flat sequence, with one value for each row.")
    if np.ma.is_masked(values):
        present = ~np.ma.getmaskarray(values)
        return with_gaps(column_of(name, np.ma.getdata(values)[present]), present)
    values = np.ma.getdata(values)
    if values.dtype.kind in "biuf":
        return Column(name, values)
    objects = (values.astype(str) if values.dtype.kind in "SMm" else values).astype(object)
    if set(map(type, objects)) == {str}:
        return Column(name, objects)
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
