"""Times as plain numbers, which sort and add quickly whatever library held them."""

from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from numbers import Real
from operator import sub
from typing import Any, NamedTuple

from luckiest._core import InputError, Option, parse_time, quoted
from luckiest.data import as_time

TICK = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1)
_NOT_A_TIME = -(2**63)  # how NumPy stores NaT


class Ticks(NamedTuple):
    """Microseconds since 1970, in UTC if there is a zone; or numbers by which the user counts."""

    values: Sequence[Any]
    is_dated: bool
    offsets: Sequence[int] | None = None  # the wall clock's lead over UTC, if there is a zone

    def is_like(self, other: "Ticks") -> bool:
        """Can the two be compared?"""
        return self.is_dated == other.is_dated and (self.offsets is None) == (other.offsets is None)

    def datetime_at(self, at: int) -> datetime:
        if self.offsets is None:
            return _EPOCH + int(self.values[at]) * TICK
        wall_clock: datetime = _EPOCH + (self.values[at] + self.offsets[at]) * TICK
        return wall_clock.replace(tzinfo=timezone(self.offsets[at] * TICK))


def cells_in(values: Any) -> list[Any]:
    """The items of a list, an array, or a pandas, polars or Arrow column."""
    for method in ("to_pylist", "to_list"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def ticks_of(option: str, values: Any) -> Ticks:
    """`option` names the argument that held the values."""
    if isinstance(values, str) or not hasattr(values, "__iter__"):
        raise InputError(Option(option), f" needs a time for each row, not {quoted(values)}.")
    if getattr(values, "ndim", 1) != 1:
        raise InputError(Option(option), " needs one time for each row. Give a single column.")
    if str(getattr(values, "dtype", "")).startswith("datetime64"):
        return _from_datetime64(option, values)
    cells = cells_in(values)
    kinds = set(map(type, cells))
    if all(issubclass(kind, Real) for kind in kinds) and all(cell == cell for cell in cells):
        return Ticks(cells, is_dated=False)
    return _from_objects(option, cells)


def _from_datetime64(option: str, values: Any) -> Ticks:
    """NumPy and pandas hold their times as numbers already."""

    def numbers(times: Any) -> list[int]:
        unit = "datetime64[us]"
        array = times.to_numpy(unit) if hasattr(times, "to_numpy") else times.astype(unit)
        return list(array.astype("int64").tolist())

    ticks = numbers(values)
    if _NOT_A_TIME in ticks:
        raise _unreadable(option, None, ticks.index(_NOT_A_TIME))
    if getattr(values.dtype, "tz", None) is None:
        return Ticks(ticks, is_dated=True)
    wall_clock = numbers(getattr(values, "dt", values).tz_localize(None))
    return Ticks(ticks, is_dated=True, offsets=list(map(sub, wall_clock, ticks)))


def _from_objects(option: str, cells: list[Any]) -> Ticks:
    ticks, offsets = [], []
    known: dict[Any, tuple[int, int | None]] = {}  # a panel repeats each time for every asset
    for row, cell in enumerate(cells):
        # When clocks go back, the two times that share a reading are equal but for their `fold`.
        key = (cell, cell.fold) if isinstance(cell, datetime) else repr(cell)
        if key not in known:
            known[key] = _tick_and_offset(option, cell, row)
        tick, offset = known[key]
        ticks.append(tick)
        if offset is not None:
            offsets.append(offset)
    if 0 < len(offsets) < len(ticks):
        raise InputError(
            Option(option), " mixes times that have a time zone with times that have none."
        )
    return Ticks(ticks, is_dated=True, offsets=offsets or None)


def _tick_and_offset(option: str, cell: object, row: int) -> tuple[int, int | None]:
    time = as_time(cell)
    if time is None or _reads_two_ways(cell, time):
        raise _unreadable(option, cell, row)
    wall_clock = (time.replace(tzinfo=None) - _EPOCH) // TICK
    offset = time.utcoffset()
    return (wall_clock, None) if offset is None else (wall_clock - offset // TICK, offset // TICK)


def _reads_two_ways(cell: object, day_first: datetime) -> bool:
    if not isinstance(cell, str) or cell[:4].isdecimal():
        return False
    return parse_time(cell, dayfirst=False) not in (day_first, None)


def _unreadable(option: str, cell: object, row: int) -> InputError:
    found = "no time" if cell is None else quoted(cell)
    return InputError(
        Option(option),
        f" has {found} at row {row + 1:,}. Give datetimes, or text such as 2024-01-31.",
    )
