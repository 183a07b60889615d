"""What shows a column to be a time."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from enum import IntEnum, auto
from itertools import islice, pairwise
from operator import gt, lt

from luckiest._core import CLOCK, DAY, parse_time, time_from_number, time_from_object
from luckiest.data._names import words
from luckiest.data._table import Column, RawTable, are_numbers, is_missing, narrowed

_TIME_NAME = (
    r"(.* )?(date|time|datetime|timestamp)s?|(date|timestamp) .*|time \w{1,3}"
    r"|ts|epoch|year|quarter|month|week|day|hour|minute"
)
_PERIOD_NAMES = ("period", "bar", "step", "t")
_ROW_NAME = r"unnamed \d+.*|index|idx|level \d|row|row nr|(trade )?#|trade number"

FIRST_YEAR, LAST_YEAR = 1800, 2200
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)
_FIRST_SERIAL, _LAST_SERIAL = 10_000, 80_000  # a spreadsheet's days, from 1927 to 2119
SPELLED_DATES = 100_000  # from here up lie YYYYMM, YYYYMMDD and epoch times
_SAMPLE = 20  # cells, which tell what a column holds


class Clue(IntEnum):
    """From the surest down. The rows are put in the order of the surest column."""

    STATED = auto()
    WRITTEN_DATES = auto()
    NUMERIC_DATES = auto()
    YEARS = auto()
    PERIODS = auto()
    COUNTER = auto()  # it has no name that says so, but counts the periods of each variant
    ROW_NUMBERS = auto()
    PART = auto()  # it orders nothing alone: a time of day, a month's name, shuffled row numbers


def as_time(cell: object) -> datetime | None:
    """A time under either reading of day and month."""
    if isinstance(cell, str):
        if not any(map(str.isdecimal, cell)):  # such as a header, for which no form need be tried
            return None
        text = narrowed(cell)
        return parse_time(text, dayfirst=True) or parse_time(text, dayfirst=False)
    return time_from_object(cell)


def is_time_name(name: str) -> bool:
    return re.fullmatch(_TIME_NAME, words(name)) is not None


def holds_clock(column: Column) -> bool:
    """Times of day, which belong with a column of dates."""
    sample = [] if are_numbers(column.cells) else _first_known(column)
    return bool(sample) and all(re.fullmatch(CLOCK, str(cell).lower()) for cell in sample)


def _first_known(column: Column) -> list[object]:
    return list(islice((cell for cell in column.cells if not is_missing(cell)), _SAMPLE))


def time_clue(column: Column, table: RawTable, *, prices: bool, by_name: bool) -> Clue | None:
    """`by_name` is for a column that the user selected: its numbers alone make it no time."""
    name = words(column.name)
    if not are_numbers(column.cells):
        sample = _first_known(column)
        if sum(as_time(cell) is not None for cell in sample) > len(sample) / 2:
            return Clue.WRITTEN_DATES
        return Clue.PART if holds_clock(column) or name in ("month", "quarter") else None
    if is_time_name(name):
        return _named_clue(column, table, is_dates=True)
    if by_name:
        return None
    is_corner = column is table.columns[0] and table.columns[-1].name != ""
    is_index = not name and (column.is_index or is_corner)
    if is_index or name in _PERIOD_NAMES or re.fullmatch(_ROW_NAME, name):
        return _named_clue(column, table, is_dates=False)
    return _unnamed_clue(column.cells, table, prices) if table.is_export else None


def _named_clue(column: Column, table: RawTable, *, is_dates: bool) -> Clue | None:
    """A time, unless these are returns that happen to be called "day" or "index"."""
    distinct = _distinct(column.cells)
    is_steady = len(distinct) >= (3 if is_dates else _SAMPLE) and runs_one_way(distinct)
    if not any(distinct) or not (is_steady or _are_whole(distinct)):
        return None
    # The rows of a sliced frame have the numbers of spreadsheet dates, so those need the name.
    if dates_from_numbers([*distinct[:_SAMPLE], *distinct[-_SAMPLE:]], serials=is_dates):
        return Clue.YEARS if distinct[0] <= LAST_YEAR else Clue.NUMERIC_DATES
    if is_dates or words(column.name) in _PERIOD_NAMES or not _are_whole(distinct):
        return Clue.PERIODS
    if not runs_one_way(column.cells):
        return Clue.PART
    if len(distinct) == len(column.cells):
        return Clue.ROW_NUMBERS
    return Clue.COUNTER if _may_be_long(table) else Clue.PART


def _unnamed_clue(cells: Sequence[float], table: RawTable, prices: bool) -> Clue | None:
    """Numbers that run one way, and either spell dates or count by one."""
    sample = cells[:: len(cells) // _SAMPLE + 1]  # it rules out returns and most prices at once
    if not all(x >= _FIRST_SERIAL or (x >= 0 and x % 1 == 0) for x in sample):
        return None
    if not runs_one_way(cells) or len(distinct := sorted(_distinct(cells))) < 3:
        return None
    times = dates_from_numbers(distinct[:500], serials=True)
    if times and distinct[0] >= SPELLED_DATES and not prices:
        return Clue.NUMERIC_DATES
    is_unique = len(distinct) == len(cells)
    if not is_unique and not _may_be_long(table):
        return None
    # An equity curve can pass through the range of a date, but not a day or a month at a time.
    if times and has_calendar_steps(times):
        return Clue.YEARS if distinct[0] <= LAST_YEAR else Clue.NUMERIC_DATES
    counts_by_one = _are_whole(distinct) and distinct[-1] - distinct[0] == len(distinct) - 1
    if not counts_by_one or (prices and distinct[0] > 1):
        return None
    return Clue.ROW_NUMBERS if is_unique else Clue.COUNTER


def _may_be_long(table: RawTable) -> bool:
    return any(not are_numbers(c.cells) or (c.is_index and c.name) for c in table.columns)


def _distinct(cells: Sequence[float]) -> list[float]:
    return [cell for cell in dict.fromkeys(cells) if cell == cell]


def _are_whole(values: Sequence[float]) -> bool:
    return all(value >= 0 and value % 1 == 0 for value in values)


def runs_one_way(values: Sequence[float]) -> bool:
    """Always up or always down. In a long table, times repeat and start again for each variant."""
    rises, falls = sum(map(gt, values[1:], values)), sum(map(lt, values[1:], values))
    if not rises or not falls:
        return True
    may_start_again = len(set(values)) <= 2 / 3 * len(values)
    return may_start_again and min(rises, falls) <= max(rises, falls) / 2


def has_calendar_steps(times: Sequence[datetime]) -> bool:
    """Are most steps whole seconds up to a day, or else all a week, month, quarter or year?"""
    steps = sorted(abs(later - earlier) for earlier, later in pairwise(times))
    usual = steps[(len(steps) - 1) // 2]
    if usual <= DAY:
        return not usual.microseconds
    is_even = all(abs(step - usual) <= 5 * DAY for step in steps)  # holidays and short months
    return is_even and any(abs(usual.days - days) <= days / 15 for days in (7, 30, 91, 365))


def dates_from_numbers(values: Sequence[float], *, serials: bool) -> list[datetime]:
    """One time for each value, or nothing if they are not all times of one spelling."""
    low, high = min(values), max(values)
    last_year = LAST_YEAR if serials else date.today().year + 1
    if FIRST_YEAR <= low <= high <= last_year and _are_whole(values):
        return [datetime(int(value), 1, 1) for value in values]
    if serials and _FIRST_SERIAL <= low <= high <= _LAST_SERIAL:
        return [_SPREADSHEET_DAY_ZERO + timedelta(seconds=round(x * 86400)) for x in values]
    is_one_spelling = low >= SPELLED_DATES and high < 20 * low  # two differ by 100 times or more
    times = list(filter(None, map(time_from_number, values))) if is_one_spelling else []
    return times if len(times) == len(values) else []
