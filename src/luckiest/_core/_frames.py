"""Access to the columns, rows and times of any library's arrays and frames, by duck typing.

Code that looks for a frame's times should use `levels_of`, `columns_of` and `begins_with_a_time`.
These functions never take a plain number, such as 20240131, for a time. The caller must decide
whether a column of numbers holds times.
"""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence, Sized
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

from luckiest._core._checks import whole_number
from luckiest._core._errors import InputError
from luckiest._core._times import as_time, iso_time

# Patterns for the names of time columns, in lower case with spaces between words. A name that
# matches `SURE_TIME_NAME` can only mean a time, even if the column holds plain numbers. The further
# names in `TIME_NAME` are only hints, since a model's feature may also be called "month" or "time".
SURE_TIME_NAME = r"(trade )?(date|datetime|timestamp|era)s?( id)?"
TIME_NAME = rf"{SURE_TIME_NAME}|times?|ts|dt|ds|epoch|year|quarter|month|week|day|hour|minute"
# A column with one of these names holds period numbers. Those numbers are never read as dates, even
# if they look like a spreadsheet's serial dates.
PERIOD_NAME = "period|bar|step|t"

_YEAR_FIRST = r"\d{4}[-/]\d\d([-/]\d\d.*)?"


class Field(NamedTuple):
    """A level of an index, or a column."""

    name: Any
    values: Any


def levels_of(data: Any) -> list[Field]:
    """The levels of a pandas index, series or frame. Any other data gives an empty list."""
    index = data.index if hasattr(data, "iloc") else data
    if not hasattr(index, "get_level_values"):
        return []
    return [Field(name, index.get_level_values(at)) for at, name in enumerate(index.names)]


def columns_of(data: Any) -> list[Field] | None:
    """The columns of a pandas, polars or Arrow frame. None for anything else."""
    if hasattr(data, "iloc") and hasattr(data, "columns"):  # pandas
        return [Field(name, series) for name, series in data.items()]
    if hasattr(data, "get_columns"):  # polars
        return [Field(series.name, series) for series in data.get_columns()]
    if hasattr(data, "column_names") and hasattr(data, "columns"):  # Arrow
        return list(map(Field, data.column_names, data.columns))
    return None


def begins_with_a_time(values: Any, *, among_features: bool = False) -> bool:
    """Whether `values` is a series whose first cell is a date or datetime, as an object or text.

    Set `among_features` if the series may be a model's feature. Text then counts as a time only if
    the year comes first, since "MAR24" may name a futures contract.
    """
    if getattr(values, "ndim", 1) != 1 or not hasattr(values, "__getitem__") or not len(values):
        return False
    is_array_or_column = hasattr(values, "dtype") or hasattr(values, "to_pylist")
    head = getattr(values, "iloc", values)[:1] if is_array_or_column else islice(values, 1)
    (first,) = python_items(head)
    if not isinstance(first, str):
        return isinstance(first, date) or type(first).__name__ in ("datetime64", "Period")
    if among_features:
        return re.fullmatch(_YEAR_FIRST, first) is not None
    return bool(iso_time(first) or as_time(first))


def shared_index(series: Iterable[Any]) -> Any:
    """The index that the pandas series in `series` share, or None if there are no pandas series.

    Series with different indexes are refused.
    """
    indexes = [one.index for one in series if hasattr(one, "iloc")]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError(
            "The series have different indexes, so their rows do not line up."
            " Join them first, with pandas.concat(series, axis=1)."
        )
    return indexes[0] if indexes else None


def is_one_series(value: object) -> bool:
    """Whether `value` is one series, and not a table, a mapping, text or a single value."""
    is_flat = getattr(value, "ndim", 1) == 1 and not hasattr(value, "columns")
    is_ordered = isinstance(value, Sized) and not isinstance(value, str | bytes | Mapping | set)
    return is_flat and is_ordered


def python_items(values: Any) -> list[Any]:
    """The items of a list, an array, or a pandas, polars or Arrow column."""
    for method in ("to_pylist", "to_list"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def count_rows(data: Any) -> int:
    """The number of rows in the data. If `data` is an integer, it is taken as the count."""
    if shape := getattr(data, "shape", None):  # a sparse matrix has no len
        return int(shape[0])
    return len(data) if hasattr(data, "__len__") else whole_number("X", data, 1)


def take_rows(data: Any, rows: list[int]) -> Any:
    """Select these rows of the data. A frame or an array keeps its type."""
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    if hasattr(data, "to_pylist"):  # Arrow
        return data.take(rows)
    if hasattr(data, "tocsr"):  # not every sparse format can be indexed
        return data.tocsr()[rows]
    return data[rows] if hasattr(data, "shape") else [data[row] for row in rows]


def join_rows(pieces: Sequence[tuple[Any, slice]]) -> Any:
    """Concatenate slices of rows. Each piece is a pair: some data, and the slice to take from it.

    The result is a frame if the data are frames, and otherwise a list.
    """
    first = pieces[0][0]
    if not hasattr(first, "columns"):
        return [item for whole, part in pieces for item in getattr(whole, "iloc", whole)[part]]
    parts = [getattr(whole, "iloc", whole)[part] for whole, part in pieces]
    if hasattr(first, "iloc"):
        return sys.modules["pandas"].concat(parts)
    if hasattr(first, "to_pylist"):
        return sys.modules["pyarrow"].concat_tables(parts)
    return sys.modules["polars"].concat(parts)
