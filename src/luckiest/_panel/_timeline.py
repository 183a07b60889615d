"""Recognising a column of times or row numbers, and reading it."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice, pairwise
from typing import Any, NamedTuple

from luckiest._errors import InputError, Note, Option, Part, quoted
from luckiest._panel._options import PanelOptions
from luckiest._panel._table import NUMERIC, Column, Table, is_missing
from luckiest._times import CLOCK, parse_time, time_from_number, time_from_object

_TIME_NAME = r"(.*[ _/])?(date|time|datetime|timestamp|ts|day|month|year|epoch)s?([ _(].*)?"
_ROW_NAME = r"|unnamed: \d+.*|index|idx|level_\d|row|row_nr|period|bar|step|t|#"
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)


class Timeline(NamedTuple):
    """What orders the rows: datetimes if `is_dated`, else numbers."""

    keys: Sequence[Any]
    is_dated: bool
    notes: tuple[Note, ...] = ()


def as_time(cell: object) -> datetime | None:
    """A time under either reading of day and month."""
    if isinstance(cell, str):
        return parse_time(cell, dayfirst=True) or parse_time(cell, dayfirst=False)
    return time_from_object(cell)


def _has_name(column: Column, pattern: str) -> bool:
    return re.fullmatch(pattern, column.name.lower()) is not None


def _is_monotonic(values: Sequence[Any]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def _first_known(column: Column) -> list[Any]:
    return list(islice((cell for cell in column.cells if not is_missing(cell)), 9))


def holds_clock(column: Column) -> bool:
    """Times of day, which belong with a column of dates."""
    if isinstance(column.cells, NUMERIC):
        return False
    sample = _first_known(column)
    return bool(sample) and all(re.fullmatch(CLOCK, str(cell).lower()) for cell in sample)


def holds_times(column: Column, table: Table, options: PanelOptions) -> bool:
    if not isinstance(column.cells, NUMERIC):
        sample = _first_known(column)
        return 2 * sum(as_time(cell) is not None for cell in sample) > len(sample)
    if not column.cells or not column.cells[-1] >= 1800:
        return False
    named = column.is_index or _has_name(column, _TIME_NAME)
    if not (named or table.is_export):
        return False
    distinct = list(dict.fromkeys(cell for cell in column.cells if cell == cell))
    if not _times_from_numbers(distinct, named=named):
        return False
    # Prices can fall in the range of a time, but they do not move one way only.
    is_large = distinct[0] > 1e5 and all(value % 1 == 0 for value in distinct)
    return named or _is_monotonic(distinct) or (is_large and not options.get("prices"))


def holds_row_numbers(column: Column, table: Table, options: PanelOptions) -> bool:
    cells = column.cells
    if not isinstance(cells, NUMERIC) or len(cells) < 2:
        return False
    named = column.is_index or _has_name(column, f"{_ROW_NAME}|{_TIME_NAME}")
    if not (named or table.is_export) or not all(x >= 0 and x % 1 == 0 for x in cells):
        return False
    if named:
        return max(cells) > 1 or _is_monotonic(cells)
    return (
        len(cells) > 2 and _is_monotonic(cells) and (min(cells) <= 1 or not options.get("prices"))
    )


def _times_from_numbers(values: Sequence[float], *, named: bool) -> list[datetime]:
    """One time for each value, or nothing if they are not all times of one spelling."""
    low, high = min(values), max(values)
    is_whole = all(value % 1 == 0 for value in values)
    if is_whole and 1800 <= low <= high <= 2200 and (named or high - low == len(values) - 1):
        return [datetime(int(value), 1, 1) for value in values]
    if 10_000 <= low <= high <= 80_000 and (named or is_whole):
        return [_SPREADSHEET_DAY_ZERO + timedelta(seconds=round(x * 86400)) for x in values]
    times = list(filter(None, map(time_from_number, values))) if high < 20 * low else []
    return times if len(times) == len(values) else []


def read_timeline(column: Column, table: Table, options: PanelOptions) -> Timeline:
    cells = column.cells
    for row, cell in enumerate(cells):
        if cell != cell:
            raise InputError(
                f"{table.place(row).capitalize()} has no time in column {quoted(column.name)}."
                " Fill it in, or delete the row."
            )
    distinct = list(dict.fromkeys(cells))
    if isinstance(cells, NUMERIC):
        times = _times_from_numbers(distinct, named=True)
        if not times or holds_row_numbers(column, table, options) > holds_times(
            column, table, options
        ):
            return Timeline(cells, is_dated=False)
        notes: tuple[Note, ...] = ()
    else:
        times, notes = _times_from_text(distinct, column, table, options)
    if len({time.tzinfo is None for time in times}) > 1:
        raise InputError(
            f"Some times in column {quoted(column.name)} have a UTC offset and some have none, so"
            " their order is unknown. Write them all one way."
        )
    time_of = dict(zip(distinct, times))
    return Timeline(tuple(map(time_of.__getitem__, cells)), is_dated=not notes, notes=notes)


def _times_from_text(
    distinct: list[Any], column: Column, table: Table, options: PanelOptions
) -> tuple[list[datetime], tuple[Note, ...]]:
    def read(dayfirst: bool) -> list[datetime]:
        """The times up to the first cell that is not one."""
        times = []
        for cell in distinct:
            is_text = isinstance(cell, str)
            time = parse_time(cell, dayfirst=dayfirst) if is_text else time_from_object(cell)
            if time is None:
                break
            times.append(time)
        return times

    first = str(distinct[0])
    if options.get("dayfirst") or options.get("monthfirst"):
        readings = [read(bool(options.get("dayfirst")))]
    else:
        # Dotted dates are day first wherever they are used, unless the file shows otherwise.
        readings = [read(True), read(False)]
        if re.match(r"\d\d?\.\d\d?\.", first) and len(readings[0]) == len(distinct):
            del readings[1]
    times = max(readings, key=len)
    if len(times) < len(distinct):
        cell = distinct[len(times)]
        raise InputError(
            f"{quoted(cell)} on {table.place(column.cells.index(cell))} of column"
            f" {quoted(column.name)} is not a time like those above it. Correct it."
        )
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
    return times, (Note("ambiguous-dates", *doubt, " The rows have the same order either way."),)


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
