"""Lists, mappings, arrays and frames as tables, found by duck typing."""

import struct
from array import array
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from math import nan
from os import PathLike
from typing import Any

from luckiest._core import InputError, Option, one_of, quoted
from luckiest.data._table import Column, Table, check_size, column_name, floats, numbered


def to_table(data: Any, rows: str | None) -> Table:
    if rows is not None:
        one_of("rows", rows, ("periods", "variants"))
    table = _labelled(data)
    if table is None:
        series = _unlabelled(data, rows)
        table = Table(
            list(map(Column, numbered(len(series)), series)), is_export=False, is_named=False
        )
    elif rows is not None:
        raise InputError(
            Option("rows"), " is for lists and arrays. Leave it out for named columns."
        )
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
    return table


def _labelled(data: Any) -> Table | None:
    if hasattr(data, "iloc"):  # pandas
        named = data.items() if hasattr(data, "columns") else [(data.name or "v00", data)]
        return Table(_index_columns(data.index) + _columns(named))
    if hasattr(data, "get_columns"):  # polars
        return Table(_columns((series.name, series) for series in data.get_columns()))
    if not isinstance(data, Mapping):
        return None
    index = _shared_index(data.values())
    return Table(index + _columns(data.items()), is_export=bool(index))


def _shared_index(series: Iterable[Any]) -> list[Column]:
    indexes = [one.index for one in series if hasattr(one, "iloc")]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError(
            "The series have different indexes, so their rows do not line up."
            " Join them first, with pandas.concat(series, axis=1)."
        )
    return _index_columns(indexes[0]) if indexes else []


def _index_columns(index: Any) -> list[Column]:
    if type(index).__name__ == "RangeIndex":
        return []
    return [
        Column(column_name(name), cells_of(index.get_level_values(level)), is_index=True)
        for level, name in enumerate(index.names)
    ]


def _columns(named: Iterable[tuple[Any, Any]]) -> list[Column]:
    return [Column(column_name(label), cells_of(series)) for label, series in named]


def _is_series(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)


def _unlabelled(data: Any, rows: str | None) -> list[Sequence[Any]]:
    if isinstance(data, str | PathLike):
        raise InputError(f"{quoted(data)} is not data. To read a file, pass read_csv(path).")
    if not _is_series(data):
        raise InputError(f"Expected lists, a mapping, a frame or an array, not {quoted(data)}.")
    is_array = getattr(data, "ndim", 1) > 1
    if is_array and rows is None:
        raise _orientation_error(f"An array of shape {tuple(data.shape)} could be read either way.")
    if is_array:
        return list(map(cells_of, data.T if rows == "periods" else data))
    inner = data if hasattr(data, "__len__") else list(data)
    if not len(inner):
        return []
    if not _is_series(next(iter(inner))):
        return [cells_of(inner)]
    _shared_index(inner)
    series = list(map(cells_of, inner))
    if rows == "periods":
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
    """The cells of one series, in the form that says whether they are all numbers."""
    if not _is_series(series):
        raise InputError(f"Expected a series of returns in time order, not {quoted(series)}.")
    kind = getattr(getattr(series, "dtype", None), "kind", "")
    if hasattr(series, "notna"):  # pandas, which has several kinds of missing value
        if kind in ("f", "i", "u"):
            return array("d", series.to_numpy("float64", na_value=nan).tobytes())
        series = series.astype(object).where(series.notna(), None)
    elif kind in ("f", "i", "u") and series.ndim == 1 and not hasattr(series, "mask"):
        return array("d", series.astype("float64").tobytes())
    if hasattr(series, "to_list"):
        series = series.to_list()
    cells = series if isinstance(series, list | tuple) else list(series)
    if kind == "M" or (cells and type(cells[0]).__name__ in ("bool", "bool_")):
        return tuple(cells)  # these would pass for numbers
    if isinstance(cells, list) and cells and type(cells[0]) is float:
        with suppress(TypeError, OverflowError):
            if type(total := sum(cells)) is float and 1e-90 < abs(total) < 1e90:
                return cells
    with suppress(struct.error):
        return floats(cells)
    cells = tuple([nan if cell is None else cell for cell in cells])
    with suppress(struct.error):
        return floats(cells)
    return cells
