"""Finding each row's time and asset in the user's data, and grouping the rows into periods.

A *period* is one distinct time. Data on several assets has many rows in a period, and the rows may
come in any order. The rest of this package splits and purges whole periods, numbered from the
oldest, and turns the periods into rows only at the end.

Times are held as plain numbers, called *ticks* as in a clock, not as in market data. Ticks are
quick to sort and to add, and are the same whichever library the times came from.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime, timedelta, timezone
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from numbers import Real
from operator import add, lt, sub
from typing import Any, NamedTuple, TypeVar

from luckiest._core import (
    PERIOD_NAME,
    SURE_TIME_NAME,
    TIME_NAME,
    Field,
    InputError,
    Option,
    as_time,
    begins_with_a_time,
    columns_of,
    levels_of,
    listed,
    parse_time,
    python_items,
    quoted,
)

TICK = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1)
_NOT_A_TIME = -(2**63)  # how NumPy stores NaT
_Item = TypeVar("_Item")

_LIKELY_TIME_NAME = f"{TIME_NAME}|{PERIOD_NAME}"
_ASSET_NAME = r"(symbol|ticker|asset|instrument|security|stock|pair|permno)s?( id)?"


class Ticks(NamedTuple):
    """A series of times as plain numbers.

    Dates are held as microseconds since 1970, in UTC if they have a time zone. If the user's times
    are numbers, such as day 1 and day 2, they are kept as they are, and `is_dated` is False.
    """

    values: Sequence[Any]
    is_dated: bool
    offsets: Sequence[int] | None = None  # each UTC offset in ticks; None without a time zone

    def datetime_at(self, at: int) -> datetime:
        """The time at this position as a datetime, with its UTC offset if it has one."""
        if self.offsets is None:
            return _EPOCH + int(self.values[at]) * TICK
        wall_clock: datetime = _EPOCH + (self.values[at] + self.offsets[at]) * TICK
        return wall_clock.replace(tzinfo=timezone(self.offsets[at] * TICK))


def ticks_of(option: str, values: Any) -> Ticks:
    """Convert a series of times to ticks. `option` names the argument, for error messages."""
    if isinstance(values, str) or not hasattr(values, "__iter__"):
        raise InputError(Option(option), f" needs a time for each row, not {quoted(values)}.")
    if getattr(values, "ndim", 1) != 1:
        raise InputError(Option(option), " needs one time for each row. Give a single column.")
    if str(getattr(values, "dtype", "")).startswith("datetime64"):
        return _from_datetime64(option, values)
    cells = python_items(values)
    kinds = set(map(type, cells))
    if all(issubclass(kind, Real) for kind in kinds) and all(cell == cell for cell in cells):
        return Ticks(cells, is_dated=False)
    return _from_objects(option, cells)


def _from_datetime64(option: str, values: Any) -> Ticks:
    """The ticks of a NumPy or pandas series, which holds its times as integers already."""

    def microseconds(times: Any) -> list[int]:
        unit = "datetime64[us]"
        array = times.to_numpy(unit) if hasattr(times, "to_numpy") else times.astype(unit)
        return list(array.astype("int64").tolist())

    ticks = microseconds(values)
    if _NOT_A_TIME in ticks:
        raise _unreadable_time_error(option, None, ticks.index(_NOT_A_TIME))
    if getattr(values.dtype, "tz", None) is None:
        return Ticks(ticks, is_dated=True)
    wall_clock = microseconds(getattr(values, "dt", values).tz_localize(None))
    return Ticks(ticks, is_dated=True, offsets=list(map(sub, wall_clock, ticks)))


def _from_objects(option: str, cells: list[Any]) -> Ticks:
    """The ticks of a list of dates, datetimes or text. Each distinct cell is parsed once."""
    ticks, offsets = [], []
    parsed: dict[Any, tuple[int, int | None]] = {}  # a time may recur, once for each asset
    for row, cell in enumerate(cells):
        # When clocks go back, two times with the same wall-clock reading compare equal. Only the
        # attribute `datetime.fold` tells them apart.
        key = (cell, cell.fold) if isinstance(cell, datetime) else repr(cell)
        if key not in parsed:
            parsed[key] = _tick_and_offset(option, cell, row)
        tick, offset = parsed[key]
        ticks.append(tick)
        if offset is not None:
            offsets.append(offset)
    if 0 < len(offsets) < len(ticks):
        raise InputError(
            Option(option), " mixes times that have a time zone with times that have none."
        )
    return Ticks(ticks, is_dated=True, offsets=offsets or None)


def _tick_and_offset(option: str, cell: object, row: int) -> tuple[int, int | None]:
    """One cell's tick, and its UTC offset in ticks. The offset is None without a time zone."""
    time = as_time(cell)
    if time is None or _is_ambiguous_date(cell, time):
        raise _unreadable_time_error(option, cell, row)
    wall_clock = (time.replace(tzinfo=None) - _EPOCH) // TICK
    offset = time.utcoffset()
    if offset is None:
        return wall_clock, None
    return wall_clock - offset // TICK, offset // TICK


def _is_ambiguous_date(cell: object, day_first: datetime) -> bool:
    """Whether the cell is text, such as 03/04/2024, that could mean two different dates.

    `day_first` is the date that the cell means if the day comes before the month.
    """
    if not isinstance(cell, str) or cell[:4].isdecimal():
        return False
    return parse_time(cell, dayfirst=False) not in (day_first, None)


def _unreadable_time_error(option: str, cell: object, row: int) -> InputError:
    """The error for a cell that is not a time, or that could be read as two different dates."""
    found = "no time" if cell is None else quoted(cell)
    return InputError(
        Option(option),
        f" has {found} at row {row + 1:,}. Give datetimes, or text such as 2024-01-31.",
    )


class Timeline:
    """The rows of a data set, grouped into periods in time order.

    `ticks` holds the time of each row. `assets` holds the asset of each row, if that is known.
    """

    def __init__(self, ticks: Ticks, assets: Sequence[Hashable] | None = None) -> None:
        values = ticks.values
        self.rows = len(values)  # the number of rows
        self.assets = assets
        self.order: Sequence[int] = range(self.rows)  # the rows, oldest first
        # The rows of period i are order[edges[i] : edges[i + 1]].
        self.edges: Sequence[int] = range(self.rows + 1)
        self.times = ticks  # the time of each period
        if isinstance(values, range) or all(map(lt, values, islice(values, 1, None))):
            return  # the times rise strictly, so each row is already one period
        self.order = sorted(self.order, key=values.__getitem__)
        ordered = [values[row] for row in self.order]
        starts = [0, *(at for at in range(1, self.rows) if ordered[at] != ordered[at - 1])]
        self.edges = [*starts, self.rows]
        offsets = ticks.offsets and [ticks.offsets[self.order[at]] for at in starts]
        self.times = Ticks([ordered[at] for at in starts], ticks.is_dated, offsets)

    @property
    def periods(self) -> int:
        """The number of periods."""
        return len(self.edges) - 1

    def slices(self, ranges: Iterable[range]) -> list[slice]:
        """For each range of periods, the slice of `order` that holds its rows."""
        return [slice(self.edges[span.start], self.edges[span.stop]) for span in ranges]

    def rows_in(self, ranges: Iterable[range]) -> list[int]:
        """The rows in these ranges of periods, oldest first."""
        rows: list[int] = []
        for part in self.slices(ranges):
            rows += self._order_as_list[part]
        return rows

    @cached_property
    def _order_as_list(self) -> list[int]:
        """`order` as a list. Slicing it is far quicker than making new integers for each split."""
        return list(self.order)

    def rows_per_period(self, ranges: Iterable[range]) -> list[int]:
        """The number of rows in each period of these ranges."""
        return [self.edges[period + 1] - self.edges[period] for period in chain(*ranges)]

    def by_period(
        self, values: Sequence[_Item], combine: Callable[[list[_Item]], Any]
    ) -> list[Any]:
        """One value for each period, made by applying `combine` to the `values` of its rows."""
        ordered = [values[row] for row in self.order]
        return [combine(ordered[start:stop]) for start, stop in pairwise(self.edges)]

    def tick_after(self, moment: Any, length: int | timedelta) -> Any:
        """The time `moment` + `length`, in ticks.

        An integer `length` counts periods, and the count stops at the last period of the data.
        """
        period_times = self.times.values
        period = bisect_right(period_times, moment) - 1
        if not isinstance(length, timedelta):
            return max(moment, period_times[min(period + length, self.periods - 1)])
        elapsed_end = moment + length // TICK
        if not self.has_clock_changes or not length:
            return elapsed_end
        # When the clocks change, a calendar day lasts 23 or 25 hours. So one day after 09:00 may
        # mean 24 elapsed hours later, or 09:00 on the next day's wall clock. We cannot tell which
        # the user's labels assumed, so the end is computed in both ways, and the later end is used.
        assert self.times.offsets is not None
        wall_clock_end = elapsed_end + self.times.offsets[period]
        last_reached = bisect_right(self._earliest_wall_clock, wall_clock_end) - 1
        return max(elapsed_end, period_times[last_reached])

    @cached_property
    def has_clock_changes(self) -> bool:
        """Whether the UTC offset varies, as it does with daylight saving time."""
        return len(set(self.times.offsets or ())) > 1

    @cached_property
    def _earliest_wall_clock(self) -> list[int]:
        """For each period i, the minimum of the local times of periods i, i + 1 and so on.

        Unlike the local times themselves, this list is sorted even when the clocks go back, so it
        can be bisected.
        """
        local_times = list(map(add, self.times.values, self.times.offsets or ()))
        return list(accumulate(reversed(local_times), min))[::-1]


def begins_with_a_date(values: Any) -> bool:
    """Whether a series begins with a date or a datetime."""
    # The series may be a model's feature, in which text such as "MAR24" names a futures contract.
    # So `among_features` accepts text as a date only if the year comes first.
    return begins_with_a_time(values, among_features=True)


def _levels_and_columns(data: Any) -> list[Field]:
    """The data's index levels, and then its columns."""
    return levels_of(data) + (columns_of(data) or [])


def _is_named(field: Field, pattern: str) -> bool:
    return re.fullmatch(pattern, str(field.name).lower().replace("_", " ")) is not None


def _holds_times(field: Field) -> bool:
    """Whether an index level or a column holds the rows' times.

    It does in either of two cases:

    - Its first value is a date or a datetime.
    - Its name can only mean a time, such as "date_id" or "era", and some of its values repeat. This
      case finds period numbers in data on several assets, where each number recurs for each asset.
    """
    if begins_with_a_date(field.values):
        return True
    return _is_named(field, SURE_TIME_NAME) and len(set(python_items(field.values))) < len(
        field.values
    )


def is_table(data: Any) -> bool:
    """Whether the data is a frame or a multi-level index, rather than a single series."""
    return hasattr(data, "columns") or getattr(data, "nlevels", 1) > 1


def has_time_index(data: Any) -> bool:
    """Whether exactly one level of the data's index holds times."""
    return sum(map(_holds_times, levels_of(data))) == 1


def timeline_from(option: str, times: Any, data: Any = None, time_name: Any = None) -> Timeline:
    """Build a timeline from `times`, which holds the time of each row.

    `option` names the argument, for error messages. Each row's asset is looked up in `data`. If the
    times came from a column or an index level of `data`, `time_name` is the name of that column or
    level. An index level with that name is then never taken to identify the assets.
    """
    return Timeline(ticks_of(option, times), _assets_in(data, time_name))


def timeline_named(name: str, data: Any) -> Timeline:
    """The timeline from the index level or the column of `data` that is called `name`."""
    fields = _levels_and_columns(data)
    for field in fields:
        if field.name == name:
            return timeline_from("times", field.values, data, name)
    names = [field.name for field in fields if field.name is not None]
    contents = f"has only {listed(names, 9)}" if names else "has no named columns or index levels"
    raise InputError(
        Option("times"),
        f" names {quoted(name)}, but the data {contents}. Give the times themselves.",
    )


def timeline_in(data: Any) -> Timeline | None:
    """The timeline in the data's index, a column, or the data itself. None if it has no times."""
    levels = levels_of(data)
    in_index = list(filter(_holds_times, levels))
    found = in_index or list(filter(_holds_times, columns_of(data) or ()))
    if not found:
        is_series_of_times = not is_table(data) and begins_with_a_date(data)
        return timeline_from("times", data) if is_series_of_times else None
    if len(found) > 1:
        found = [field for field in found if _is_named(field, _LIKELY_TIME_NAME)] or found
    field = found[0]
    # A column of dates may hold something other than the rows' times, such as each asset's listing
    # date. So even if there is only one column of dates, it is accepted only if its name suggests a
    # time, or if it is sorted.
    is_unambiguous = len(found) == 1 and (
        in_index or _is_named(field, _LIKELY_TIME_NAME) or _is_sorted(field)
    )
    if not is_unambiguous:
        raise InputError(
            f"Which holds the time of each row, if any: {listed([field.name for field in found])}?"
            " Pass the values of that column or index level as ",
            Option("times"),
            ". A splitter also accepts the column's or level's name, or ",
            Option("times", False),
            " if each row is one period, oldest first.",
        )
    return timeline_from("times", field.values, data, field.name)


def _is_sorted(field: Field) -> bool:
    cells = python_items(field.values)
    return None not in cells and all(a <= b for a, b in pairwise(cells))


def _assets_in(data: Any, time_name: Any) -> list[Hashable] | None:
    """Each row's asset, or None if the data does not identify assets.

    The asset comes from the columns or index levels with names such as "ticker". If there are none,
    it comes from those levels of a multi-level index that do not hold times.
    """
    levels = levels_of(data)
    asset_fields = [field for field in _levels_and_columns(data) if _is_named(field, _ASSET_NAME)]
    if not asset_fields and len(levels) > 1:
        others = [level for level in levels if time_name is None or level.name != time_name]
        asset_fields = [level for level in others if not _holds_times(level)]
    return (
        list(zip(*(python_items(field.values) for field in asset_fields))) if asset_fields else None
    )
