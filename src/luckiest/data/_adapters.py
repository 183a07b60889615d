"""Conversion of lists, mappings, arrays and frames to tables.

pandas, polars, NumPy and xarray are never imported. Their objects are recognised by their
attributes (duck typing).
"""

import struct
from array import array
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timezone
from math import nan
from os import PathLike
from typing import Any

from luckiest._core import (
    InputError,
    Option,
    columns_of,
    levels_of,
    one_of,
    python_items,
    quoted,
    shared_index,
)
from luckiest.data._cells import MixedCells, floats, is_missing
from luckiest.data._names import column_name, numbered, parameters_of
from luckiest.data._table import Column, RawTable, check_size

# Objects that the user must convert before they can be read as a table. Each key is an attribute
# that identifies such an object. Each value completes the error message "A <name of type> is ...".
_ADVICE_BY_METHOD = {
    "compute": "a lazy frame or array. Pass data.compute()",
    "collect": "a lazy frame. Pass data.collect()",
    "returns": "a portfolio. Pass its returns, such as portfolio.returns()",
    "trials_dataframe": "a study, which keeps only scores. Pass each trial's returns",
}


def to_table(data: Any, rows: str | None) -> RawTable:
    """Convert a Python object to a table whose columns have equal lengths.

    `rows` says whether the rows of an array or a list of lists are "periods" or "variants".
    """
    if rows is not None:
        one_of("rows", rows, ("periods", "variants"))
    data = _without_xarrays(data, rows)
    for method, advice in _ADVICE_BY_METHOD.items():
        if hasattr(type(data), method):
            raise InputError(f"A {type(data).__name__} is {advice}.")
    table = _labelled_table(data)
    if table is None:
        table = _unlabelled_table(data, rows)
    elif rows is not None:
        raise InputError(
            Option("rows"), " is for lists and arrays. Leave it out for named columns."
        )
    _check_shape(table)
    return table


def _check_shape(table: RawTable) -> None:
    """Refuse a table that is empty, has columns of different lengths, or is too large."""
    if not table.columns:
        raise InputError("The data is empty. Give one series of returns for each variant.")
    first = table.columns[0]
    for column in table.columns:
        if len(column.cells) != len(first.cells):
            raise InputError(
                f"{quoted(column.name)} has {len(column.cells):,} periods but {quoted(first.name)}"
                f" has {len(first.cells):,}. Every variant must cover the same periods."
            )
    check_size(len(first.cells), len(table.columns))


def _without_xarrays(data: Any, rows: str | None) -> Any:
    """The data with each xarray object replaced by a pandas series or a NumPy array.

    This includes the xarray objects inside a mapping or a list.
    """
    is_data_array = hasattr(type(data), "variable")  # true of an xarray DataArray
    data = data.values if rows and is_data_array else _from_xarray(data)
    if isinstance(data, Mapping):
        return {label: _from_xarray(series) for label, series in data.items()}
    if isinstance(data, list | tuple) and data and _is_series(data[0]):
        return list(map(_from_xarray, data))
    return data


def _from_xarray(data: Any) -> Any:
    """Convert a one-dimensional xarray object to a pandas series, and refuse any other xarray.

    An object that is not from xarray is returned unchanged.
    """
    if not hasattr(type(data), "dims"):
        return data
    if len(data.dims) != 1:
        raise InputError("Pass this xarray object as data.to_pandas(), with a row per period.")
    return data.to_pandas()


def _labelled_table(data: Any) -> RawTable | None:
    """A frame, a pandas series or a mapping as a table. Other data, such as a list, gives None."""
    if hasattr(data, "iloc") and data.ndim == 1:  # a pandas series
        label = "v00" if data.name is None else data.name
        return _table_with_index(data.index, _columns([(label, data)]))
    if hasattr(data, "iloc"):  # a pandas frame
        # A frame of floats is converted as one array. Making a pandas series for each column would
        # take five times as long.
        is_all_floats = list(set(data.dtypes)) == ["float64"]
        named = zip(data.columns, data.to_numpy().T) if is_all_floats else data.items()
        return _table_with_index(data.index, _columns(named, data.columns.names))
    if (columns := columns_of(data)) is not None:  # a polars or Arrow frame
        return RawTable(_columns(columns))
    if not isinstance(data, Mapping):
        return None
    index = shared_index(data.values())  # None unless the mapping holds pandas series
    table = _table_with_index(index, _columns(data.items()))
    # If the mapping holds pandas series, their index may have become extra columns, such as a
    # column of dates. Such a table is read by the same rules as a frame.
    return table._replace(is_file_or_frame=len(table.columns) > len(data))


def is_sorted_dated_series(data: Any) -> bool:
    """Whether this is a pandas series whose index holds strictly increasing dates."""
    if not hasattr(data, "iloc") or not hasattr(type(data.index), "to_pydatetime"):
        return False
    return bool(data.ndim == 1 and data.index.is_monotonic_increasing and data.index.is_unique)


def _table_with_index(index: Any, columns: list[Column]) -> RawTable:
    """A table of these columns, preceded by one column for each level of their pandas index.

    An ascending `RangeIndex` normally just numbers the rows, so it gets no column. It does get one
    if its values could be years, as in `RangeIndex(1990, 2020)`.
    """
    is_ascending_range = type(index).__name__ == "RangeIndex" and index.step > 0
    if is_ascending_range and (index.start < 1900 or index.stop > date.today().year + 2):
        return RawTable(columns, row_numbers=range(index.start, index.stop, index.step))
    levels = [
        Column(column_name(level.name), cells_of(level.values), is_index=True)
        for level in levels_of(index)
    ]
    return RawTable(levels + columns)


def _columns(named: Iterable[tuple[Any, Any]], levels: Sequence[object] = ()) -> list[Column]:
    """A column for each pair of a label and a series.

    For a pandas frame, `levels` is `frame.columns.names`, such as ("fast", "slow").
    """
    columns = []
    for label, series in named:
        name, parts = column_name(label), label if isinstance(label, tuple) else (label,)
        titles = levels if len(levels) == len(parts) else [None] * len(parts)
        # A label gives the values of a variant's parameters in two cases:
        # - It has several levels, such as (5, 20).
        # - It is not text and its level has a name, such as 5 on the level named "lookback".
        has_parameters = len(parts) > 1 or (any(titles) and not isinstance(label, str))
        parameters = parameters_of(titles, parts) if has_parameters else {}
        user_label = None if isinstance(label, str) and label == name else label
        columns.append(Column(name, cells_of(series), label=user_label, parameters=parameters))
    return columns


def _is_series(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)


def _unlabelled_table(data: Any, rows: str | None) -> RawTable:
    """Lists or an array as a table, in which the variants are labelled 0, 1, 2 and so on."""
    if _is_series(data) and not hasattr(data, "__len__"):
        data = list(data)
    series = _series_in(data, rows)
    names = numbered(len(series))
    columns = [Column(names[at], cells, label=at) for at, cells in enumerate(series)]
    is_list_of_pandas = isinstance(data, list | tuple) and data and hasattr(data[0], "iloc")
    index = shared_index(data) if is_list_of_pandas and rows != "periods" else None
    table = _table_with_index(index, columns)
    # If a pandas index became extra columns, the table is read like a frame with named columns.
    has_index = len(table.columns) > len(columns)
    return table._replace(is_file_or_frame=has_index, is_named=has_index)


def _series_in(data: Any, rows: str | None) -> list[Sequence[Any]]:
    """The cells of each variant, from lists or an array. `rows` is as in `to_table`."""
    if isinstance(data, str | PathLike):
        raise InputError(f"{quoted(data)} is not data. To read a file, pass read_csv(path).")
    if type(data).__name__ == "Ledger":  # checked by name, since this layer may not import Ledger
        raise InputError(
            "This analysis cannot take a ledger, which reveals its holdout only for a recorded"
            " test. Run audit(ledger) instead. You can pass its report to outlook and monitor."
        )
    if not _is_series(data):
        raise InputError(f"Expected lists, a mapping, a frame or an array, not {quoted(data)}.")
    is_array = getattr(data, "ndim", 1) > 1
    if is_array and rows is None:
        raise _orientation_error(f"An array of shape {tuple(data.shape)} could be read either way.")
    if is_array:
        return list(map(cells_of, data.T if rows == "periods" else data))
    if not len(data):
        return []
    first = next(iter(data))
    if isinstance(first, Mapping):
        raise InputError(
            "These are records. Pass pandas.DataFrame(records), or a list for each column."
        )
    return _series_in_nested(data, rows) if _is_series(first) else [cells_of(data)]


def _series_in_nested(data: Any, rows: str | None) -> list[Sequence[Any]]:
    """The cells of each variant, from a list of lists. By default each inner list is a variant."""
    series = list(map(cells_of, data))
    if rows == "periods":
        shared_index(data)  # called only to refuse pandas rows whose indexes differ
        for row, cells in enumerate(series):
            if len(cells) != len(series[0]):
                raise InputError(
                    f"Row {row + 1:,} has {len(cells):,} values but row 1 has {len(series[0]):,}."
                    " Every period needs one value for each variant."
                )
        return list(map(cells_of, zip(*series)))
    if rows is None and len(series) > len(series[0]) > 0:
        raise _orientation_error(
            f"These {len(series):,} lists of {len(series[0]):,} values would be more variants than"
            " periods."
        )
    return series


def _orientation_error(cause: str) -> InputError:
    return InputError(
        f"{cause} Say ",
        Option("rows", "periods"),
        " if each row is a period, or ",
        Option("rows", "variants"),
        " if each row is a variant.",
    )


def cells_of(series: Any) -> Sequence[Any]:
    """The cells of one series, as floats if they are all numbers, and otherwise as `MixedCells`."""
    if not _is_series(series):
        raise InputError(f"Expected a series of returns in time order, not {quoted(series)}.")
    series = _from_xarray(series)
    # NumPy's codes for a type are f for floats, i and u for integers, and M for datetimes.
    kind = getattr(getattr(series, "dtype", None), "kind", "")
    if hasattr(series, "notna"):  # pandas, which has several kinds of missing value
        if kind in ("f", "i", "u"):
            return array("d", series.to_numpy("float64", na_value=nan).tobytes())
        if kind == "M" and hasattr(series.array, "to_pydatetime") and not series.hasnans:
            return MixedCells(_datetimes(series.array))
        series = series.astype(object).where(series.notna(), None)
    elif kind in ("f", "i", "u") and series.ndim == 1 and not hasattr(series, "mask"):
        return array("d", series.astype("float64").tobytes())
    python_objects = series if isinstance(series, list | tuple) else python_items(series)
    return _floats_or_mixed(python_objects, are_times=kind == "M")


def _floats_or_mixed(cells: Sequence[Any], *, are_times: bool) -> Sequence[Any]:
    """Python objects as floats if they are all numbers, or else as `MixedCells`. None is NaN."""
    first = next((cell for cell in cells if cell is not None and not is_missing(cell)), None)
    # Times and booleans would otherwise be converted to numbers.
    if are_times or type(first).__name__ in ("bool", "bool_"):
        return MixedCells([nan if cell is None else cell for cell in cells])
    if isinstance(cells, list) and cells and type(cells[0]) is float:
        # Summing is a quick check of every cell. Text would make `sum` raise, and NaN or infinity
        # would make the total NaN or infinite. A total of plausible size lets the list be used
        # without a copy. Any other list is converted cell by cell, below.
        with suppress(TypeError, OverflowError):
            if type(total := sum(cells)) is float and 1e-90 < abs(total) < 1e90:
                return cells
    with suppress(struct.error):
        return floats(cells)
    cells = MixedCells([nan if cell is None else cell for cell in cells])
    with suppress(struct.error):
        return floats(cells)
    return cells


def _datetimes(times: Any) -> Iterable[datetime]:
    """A pandas array's times as datetimes.

    A zone such as "America/New_York" is replaced by each time's own fixed offset from UTC.
    """
    wall_clock = times.tz_localize(None)
    naive: Iterable[datetime] = wall_clock.floor("us").to_pydatetime()
    if times.tz is None:
        return naive
    codes, offsets = (wall_clock - times.tz_convert(None)).factorize()
    zones = [timezone(offset) for offset in offsets.to_pytimedelta()]
    return [datetime.combine(t, t.time(), zones[code]) for t, code in zip(naive, codes.tolist())]
