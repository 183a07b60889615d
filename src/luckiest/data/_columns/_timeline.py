"""Reading the time of each row, from one column or from its parts in several."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from itertools import pairwise
from types import NoneType
from typing import Any, NamedTuple

from luckiest._core import (
    InputError,
    Note,
    Option,
    Part,
    format_time,
    parse_time,
    quoted,
    time_from_object,
)
from luckiest.data._columns._clues import (
    SPELLED_DATES,
    Clue,
    dates_from_numbers,
    holds_clock,
    runs_one_way,
)
from luckiest.data._columns._dates import shapes_of, times_from_text
from luckiest.data._names import words
from luckiest.data._options import PanelOptions
from luckiest.data._table import Column, Mixed, RawTable, Texts, are_numbers, distinct_cells, take

_DAY_AND_MONTH = r"(?<![\d:])\d\d?[-/.]\d\d?[-/.]\d\d"
_MINUTES_A_DAY = 1440


class TimeAxis(NamedTuple):
    """What orders the rows: datetimes if `is_dated`, else numbers or dates in doubt."""

    keys: Sequence[Any]
    is_dated: bool
    doubt: tuple[Part, ...] = ()  # why day and month cannot be told apart, and what to say

    def only(self, rows: Sequence[int]) -> "TimeAxis":
        return self._replace(keys=take(self.keys, rows))

    def notes(self) -> list[Note]:
        same = " The rows have the same order either way."
        return [Note("ambiguous-dates", *self.doubt, same)] if self.doubt else []


def show_key(key: Any) -> str:
    return f"{key:.15g}" if isinstance(key, float) else format_time(key)


def read_timeline(
    columns: list[Column], clue: Clue, table: RawTable, options: PanelOptions
) -> tuple[TimeAxis, list[Column]]:
    """From the columns that hold times, the surest first. Also gives those that were not used."""
    main, *spare = columns

    def part(name: str) -> Column | None:
        found = next((column for column in spare if words(column.name) == name), None)
        if found is not None:
            spare.remove(found)
            _require_whole_column(found, table)
        return found

    _require_whole_column(main, table)
    is_year = clue is not Clue.WRITTEN_DATES and words(main.name) == "year"
    if is_year and (within := part("month") or part("quarter") or part("week")):
        main, clue = _joined_dates(main, within, part("day")), Clue.WRITTEN_DATES
    timeline = _read_column(main, clue, table, options)
    if not isinstance(timeline.keys[0], datetime):
        return timeline, spare

    if clock := next(filter(holds_clock, spare), None):
        spare.remove(clock)
        _require_whole_column(clock, table)
        return timeline._replace(keys=_with_clock(timeline.keys, clock, table)), spare
    if spare and not any(key.hour or key.minute for key in timeline.keys):
        for name, unit in (("hour", timedelta(hours=1)), ("minute", timedelta(minutes=1))):
            if column := part(name):
                if not are_numbers(column.cells) or max(column.cells) > _MINUTES_A_DAY:
                    raise _unreadable(column.cells[-1], column, table)
                keys = tuple(key + unit * cell for key, cell in zip(timeline.keys, column.cells))
                timeline = timeline._replace(keys=keys)
    return timeline, spare


def _require_whole_column(column: Column, table: RawTable) -> None:
    if isinstance(column.cells, Texts):
        return
    for row, cell in enumerate(column.cells):
        if cell != cell:
            raise InputError(
                f"There is no time in column {quoted(column.name)} on {table.place(row)}."
                " Fill it in, or delete the row."
            )


def _joined_dates(year: Column, within: Column, day: Column | None) -> Column:
    """A year with a month, quarter or week, and perhaps a day, written as one date."""
    letter = {"month": "", "quarter": "q", "week": "w"}[words(within.name)]
    parts = [text.lower().removeprefix(letter) for text in within.labels()]
    if letter == "w":
        parts = [text.zfill(2) for text in parts]
    texts = [f"{y}-{letter}{text}" for y, text in zip(year.labels(), parts)]
    if day:
        texts = [f"{text}-{number}" for text, number in zip(texts, day.labels())]
    return Column(f"{year.name} and {within.name}", Mixed(texts))


def _with_clock(days: Sequence[datetime], clock: Column, table: RawTable) -> tuple[datetime, ...]:
    time_of = {}
    for cell in dict.fromkeys(clock.cells):
        time = parse_time(f"1 Jan 2000 {cell}", dayfirst=True)
        if time is None:
            raise _unreadable(cell, clock, table)
        time_of[cell] = time.timetz()
    times = [datetime.combine(day, time_of[cell]) for day, cell in zip(days, clock.cells)]
    _refuse_mixed_zones(times, clock)
    return tuple(times)


def _read_column(column: Column, clue: Clue, table: RawTable, options: PanelOptions) -> TimeAxis:
    cells = column.cells
    doubt: tuple[Part, ...] = ()
    if not are_numbers(cells) and str not in map(type, cells):
        # One by one, since the hour that repeats in autumn compares equal to its twin.
        objects = cells if _are_plain_times(cells) else list(map(time_from_object, cells))
        if not all(objects):
            raise _unreadable(cells[objects.index(None)], column, table)
        _refuse_mixed_zones(objects, column)
        return TimeAxis(tuple(objects), is_dated=True)
    distinct = distinct_cells(cells)
    if are_numbers(cells):
        times = dates_from_numbers(distinct, serials=True) if clue <= Clue.YEARS else []
        if not times:
            is_misspelled = min(distinct) >= SPELLED_DATES and len(distinct) == len(cells)
            if is_misspelled and not runs_one_way(cells):  # such as 31012024, which sorts wrongly
                raise _unreadable(cells[0], column, table)
            return TimeAxis(cells, is_dated=False)
    else:
        times, doubt = _times_from_text(distinct, column, table, options)
    keys = tuple(times)
    if len(times) < len(cells):
        keys = tuple(map(dict(zip(distinct, times)).__getitem__, cells))
    return TimeAxis(keys, is_dated=not doubt, doubt=doubt)


def _are_plain_times(cells: Sequence[Any]) -> bool:
    """Datetimes with a fixed offset or none, which need no converting."""
    if set(map(type, cells)) != {datetime}:
        return False
    return {type(time.tzinfo) for time in cells} <= {NoneType, timezone}


def _refuse_mixed_zones(times: Sequence[Any], column: Column) -> None:
    if len({time.tzinfo is None for time in times}) > 1:
        raise InputError(
            f"Some times in column {quoted(column.name)} have a UTC offset and some have none, so"
            " their order is unknown. Write them all one way."
        )


def _times_from_text(
    distinct: list[Any], column: Column, table: RawTable, options: PanelOptions
) -> tuple[list[datetime], tuple[Part, ...]]:
    first = str(distinct[0])
    is_stated = options.get("dayfirst") or options.get("monthfirst")
    readings = [times_from_text(distinct, dayfirst=not options.get("monthfirst"))]
    is_complete = len(readings[0]) == len(distinct)
    # Dotted dates are day first wherever they are used, unless the file shows otherwise.
    is_dotted = re.match(r"\d\d?\.\d\d?\.", first)
    shapes = shapes_of(distinct if isinstance(column.cells, Texts) else list(map(str, distinct)))
    has_two_readings = any(re.search(_DAY_AND_MONTH, s) for s in shapes)
    if has_two_readings and not is_stated and not (is_complete and is_dotted):
        readings.append(times_from_text(distinct, dayfirst=False))
    times = max(readings, key=len)
    if len(times) < len(distinct):
        raise _unreadable(distinct[len(times)], column, table)
    _refuse_mixed_zones(times, column)
    _refuse_no_year(distinct)
    _refuse_year_first(distinct, times)
    rival = readings[-1]
    if len(readings) == 1 or len(readings[0]) != len(rival) or readings[0] == rival:
        return times, ()
    doubt: tuple[Part, ...] = (
        f"Day and month cannot be told apart in the times {quoted(first)} to"
        f" {quoted(distinct[-1])}. Say ",
        Option("dayfirst", True),
        " or ",
        Option("monthfirst", True),
        ".",
    )
    rows = range(len(times))
    if sorted(rows, key=times.__getitem__) != sorted(rows, key=rival.__getitem__):
        raise InputError(*doubt)
    return times, doubt


def _unreadable(cell: object, column: Column, table: RawTable) -> InputError:
    return InputError(
        f"{quoted(cell)} on {table.place(column.cells.index(cell))} of column {quoted(column.name)}"
        " cannot be read as a time. Write it as 2024-01-31 or 2024-01-31 16:00."
    )


def _refuse_no_year(distinct: list[Any]) -> None:
    """Jan-30 is a month in 1930 if Feb-30 follows it, and a day with no year if Jan-31 does."""
    months = [re.fullmatch(r"([A-Za-z]+)\W*\d\d", str(cell)) for cell in distinct[:3]]
    if any(a and b and a[1] == b[1] for a, b in pairwise(months)):
        raise InputError(
            f"Dates such as {quoted(distinct[0])} seem to have no year. Save them as 2024-01-31."
        )


def _refuse_year_first(distinct: list[Any], times: list[datetime]) -> None:
    """24/01/31 also reads as a day in 2031. The closer-spaced reading is the likelier one."""
    if not re.match(r"\d\d([-/.])\d\d\1\d\d(?!\d)", str(distinct[0])):
        return
    rival = list(filter(None, (parse_time(f"20{cell}", dayfirst=False) for cell in distinct)))
    if len(rival) == len(times) and max(rival) - min(rival) < max(times) - min(times):
        raise InputError(
            f"Dates such as {quoted(distinct[0])} may start with the year or end with it."
            " Save them with four-digit years."
        )
