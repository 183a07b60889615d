"""Recognising a column of times or row numbers, and reading it."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice, pairwise
from typing import Any, NamedTuple

from luckiest._core import (
    CLOCK,
    InputError,
    Note,
    Option,
    Part,
    parse_time,
    quoted,
    time_from_number,
    time_from_object,
)
from luckiest.data._options import PanelOptions
from luckiest.data._table import NUMERIC, Column, Table, is_missing

_TIME_NAME = (
    r"(.*[ _/])?(date|time|datetime|timestamp)s?|(date|timestamp)[ _].*|time ?[_(]\w{1,3}\)?"
    r"|ts|epoch|day|month|year"
)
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


def is_time_name(name: str) -> bool:
    return re.fullmatch(_TIME_NAME, name.lower()) is not None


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
    named = is_time_name(column.name)
    if not (named or (column.cells[-1] >= 1800 and (column.is_index or table.is_export))):
        return False
    distinct = list(dict.fromkeys(cell for cell in column.cells if cell == cell))
    is_whole = all(value >= 0 and value % 1 == 0 for value in distinct)
    if named:  # unless they are returns that happen to be called "day" or "month"
        return len(distinct) > 1 and (is_whole or (len(distinct) > 2 and _is_monotonic(distinct)))
    if not _times_from_numbers(distinct, named=column.is_index):
        return False
    is_large = distinct[0] > 1e5 and is_whole and not options.get("prices")
    return column.is_index or is_large or _only_counts(distinct, options)


def _only_counts(values: Sequence[float], options: PanelOptions) -> bool:
    """Prices can fall in the range of a time, but they do not move one way for long."""
    is_price = options.get("prices") and len(values) < 20 and 1 < min(values) < 1e7
    return not is_price and _is_monotonic(values)


def holds_row_numbers(column: Column, table: Table, options: PanelOptions) -> bool:
    cells = column.cells
    if not isinstance(cells, NUMERIC) or len(cells) < 2:
        return False
    named = column.is_index or re.fullmatch(_ROW_NAME, column.name.lower())
    if not (named or table.is_export):
        return False
    if not all(x % 1 == 0 for x in cells):
        step = cells[1] - cells[0]  # such as a time in fractions of a year
        is_even = all(abs(b - a - step) < abs(step) / 10 for a, b in pairwise(cells))
        return is_even and len(cells) >= 20 and not options.get("prices")
    if named:
        return _is_monotonic(cells) or (min(cells) >= 0 and max(cells) > 1)
    return len(cells) > 2 and min(cells) >= 0 and _only_counts(cells, options)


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
        if not times:
            if distinct[0] > 1e4 and len(distinct) == len(cells) and not _is_monotonic(cells):
                raise _unreadable(cells[0], column, table)
            return Timeline(cells, is_dated=False)
        notes: tuple[Note, ...] = ()
    else:
        times, notes = _times_from_text(distinct, column, table, options)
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
        raise _unreadable(distinct[len(times)], column, table)
    if len({time.tzinfo is None for time in times}) > 1:
        raise InputError(
            f"Some times in column {quoted(column.name)} have a UTC offset and some have none, so"
            " their order is unknown. Write them all one way."
        )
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
    return times, (Note("ambiguous-dates", *doubt, " The rows have the same order either way."),)


def _unreadable(cell: object, column: Column, table: Table) -> InputError:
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
