"""Finding each row's time, and its asset, wherever the user keeps them."""

import re
from collections.abc import Hashable
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

from luckiest._core import InputError, Option, listed, quoted
from luckiest.validation._ticks import cells_in, ticks_of
from luckiest.validation._timeline import Timeline

# A feature may be called "month" or "time", so only these names make numbers or odd text a time.
_SURE_TIME_NAME = r"(trade_)?(date|datetime|timestamp|era)s?(_id)?"
_LIKELY_TIME_NAME = rf"{_SURE_TIME_NAME}|times?|t|ts|dt|ds|day|week|month|period"
_ASSET_NAME = r"(symbol|ticker|asset|instrument|security|stock|pair|permno)s?(_id)?"
_YEAR_FIRST = r"\d{4}[-/]\d\d([-/]\d\d.*)?"


class _Field(NamedTuple):
    """A level of an index, or a column."""

    name: Any
    values: Any

    def is_named(self, pattern: str) -> bool:
        return re.fullmatch(pattern, str(self.name).lower()) is not None


def begins_with_a_time(values: Any) -> bool:
    """Text counts only with the year first, since "MAR24" may name a contract."""
    if getattr(values, "ndim", 1) != 1 or not hasattr(values, "__getitem__") or not len(values):
        return False
    (first,) = cells_in(getattr(values, "iloc", values)[:1])
    if isinstance(first, str):
        return re.fullmatch(_YEAR_FIRST, first) is not None
    return isinstance(first, date) or type(first).__name__ in ("datetime64", "Period")


def _holds_times(field: _Field) -> bool:
    if begins_with_a_time(field.values):
        return True
    return field.is_named(_SURE_TIME_NAME) and len(set(cells_in(field.values))) < len(field.values)


def _levels(data: Any) -> list[_Field]:
    index = data.index if hasattr(data, "iloc") else data
    if not hasattr(index, "get_level_values"):
        return []
    return [_Field(name, index.get_level_values(at)) for at, name in enumerate(index.names)]


def _columns(data: Any) -> list[_Field]:
    if hasattr(data, "get_columns"):  # polars
        return [_Field(series.name, series) for series in data.get_columns()]
    if hasattr(data, "column_names"):  # Arrow
        return list(map(_Field, data.column_names, data.columns))
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return [_Field(name, series) for name, series in data.items()]
    return []


def is_table(data: Any) -> bool:
    """A frame or an index of several levels, as against one series of times."""
    return hasattr(data, "columns") or getattr(data, "nlevels", 1) > 1


def has_time_index(data: Any) -> bool:
    return sum(map(_holds_times, _levels(data))) == 1


def timeline_from(option: str, times: Any, data: Any = None, name: Any = None) -> Timeline:
    """From a time for each row. `data` may say which asset each row is about."""
    return Timeline(ticks_of(option, times), _assets(data, name))


def timeline_named(name: str, data: Any) -> Timeline:
    """From the index level or the column of this name."""
    fields = _levels(data) + _columns(data)
    for field in fields:
        if field.name == name:
            return timeline_from("times", field.values, data, name)
    names = [field.name for field in fields if field.name is not None]
    has = f"has only {listed(names, 9)}" if names else "has no names, or has lost them on the way"
    raise InputError(
        Option("times"), f" names {quoted(name)}, but the data {has}. Give the times themselves."
    )


def timeline_in(data: Any) -> Timeline | None:
    """From the data's index, or else a column, or else the data itself. None if it has no times."""
    levels = _levels(data)
    in_index = list(filter(_holds_times, levels))
    found = in_index or list(filter(_holds_times, _columns(data)))
    if not found:
        is_times = not is_table(data) and begins_with_a_time(data)
        return timeline_from("times", data) if is_times else None
    if len(found) > 1:
        found = [field for field in found if field.is_named(_LIKELY_TIME_NAME)] or found
    field = found[0]
    # A lone column of dates could be each asset's listing date, unless its name or order shows.
    if len(found) > 1 or not (in_index or field.is_named(_LIKELY_TIME_NAME) or _rises(field)):
        raise InputError(
            f"Which holds the time of each row: {listed([field.name for field in found])}, or"
            " none? Give that column or level itself as ",
            Option("times"),
            ". To a splitter you may give its name, or ",
            Option("times", False),
            " if each row is one period, oldest first.",
        )
    return timeline_from("times", field.values, data, field.name)


def _rises(field: _Field) -> bool:
    cells = cells_in(field.values)
    return None not in cells and all(a <= b for a, b in pairwise(cells))


def has_several_levels(data: Any) -> bool:
    return len(_levels(data)) > 1


def _assets(data: Any, time_name: Any) -> list[Hashable] | None:
    levels = _levels(data)
    keys = [field for field in levels + _columns(data) if field.is_named(_ASSET_NAME)]
    if not keys and len(levels) > 1:
        others = [level for level in levels if time_name is None or level.name != time_name]
        keys = [level for level in others if not _holds_times(level)]
    return list(zip(*(cells_in(field.values) for field in keys))) if keys else None
