"""What shows a column to be a time."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from enum import IntEnum, auto
from itertools import islice, pairwise
from operator import sub

from luckiest._core import CLOCK, parse_time, time_from_number, time_from_object
from luckiest.data._names import words
from luckiest.data._table import Column, Table, are_numbers, is_missing

_TIME_NAME = re.compile(
    r"(.* )?(date|time|datetime|timestamp)s?|(date|timestamp) .*|time \w{1,3}"
    r"|ts|epoch|year|quarter|month|week|day|hour|minute"
)
_PERIOD_NAME = re.compile(r"period|bar|step|t")
_ROW_NAME = re.compile(r"unnamed \d+.*|index|idx|level \d|row|row nr|(trade )?#|trade number")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)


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
        return parse_time(cell, dayfirst=True) or parse_time(cell, dayfirst=False)
    return time_from_object(cell)


def is_time_name(name: str) -> bool:
    return _TIME_NAME.fullmatch(words(name)) is not None


def holds_clock(column: Column) -> bool:
    """Times of day, which belong with a column of dates."""
    sample = [] if are_numbers(column.cells) else _first_known(column)
    return bool(sample) and all(re.fullmatch(CLOCK, str(cell).lower()) for cell in sample)


def _first_known(column: Column) -> list[object]:
    return list(islice((cell for cell in column.cells if not is_missing(cell)), 9))


def time_clue(column: Column, table: Table, *, prices: bool, by_name: bool) -> Clue | None:
    """`by_name` is for a column that the user selected: its numbers alone make it no time."""
    if not are_numbers(column.cells):
        sample = _first_known(column)
        if 2 * sum(as_time(cell) is not None for cell in sample) > len(sample):
            return Clue.WRITTEN_DATES
        is_part = holds_clock(column) or words(column.name) in ("month", "quarter")
        return Clue.PART if is_part else None

    name = words(column.name)
    if _TIME_NAME.fullmatch(name):
        return _named_clue(column)
    if by_name:
        return None
    is_blank_corner = not name and column is table.columns[0] and table.columns[-1].name != ""
    is_index = (column.is_index and not name) or is_blank_corner
    if is_index or _PERIOD_NAME.fullmatch(name) or _ROW_NAME.fullmatch(name):
        return _numbering_clue(column, table)
    return _unnamed_clue(column, table, prices) if table.is_export else None


def _named_clue(column: Column) -> Clue | None:
    """A time, unless these are returns that happen to be called "day" or "month"."""
    distinct = _distinct(column)
    is_whole = _are_whole(distinct)
    if not is_whole and not (len(distinct) > 2 and runs_one_way(distinct)):
        return None
    if len(distinct) < 2 and not any(distinct):
        return None
    return _dates_clue(distinct, serials=True) or Clue.PERIODS


def _numbering_clue(column: Column, table: Table) -> Clue | None:
    """An index, or a column with a name such as "period" or "row"."""
    distinct = _distinct(column)
    is_period = _PERIOD_NAME.fullmatch(words(column.name)) is not None
    if not _are_whole(distinct):
        is_steady = len(distinct) == len(column.cells) >= 20 and runs_one_way(distinct)
        return (_dates_clue(distinct, serials=False) or Clue.PERIODS) if is_steady else None
    if len(distinct) < 2:
        return None
    if clue := _dates_clue(distinct, serials=False):
        return clue
    if is_period:
        return Clue.PERIODS
    if len(distinct) < len(column.cells):
        return Clue.COUNTER if _may_be_long(table) and runs_one_way(column.cells) else Clue.PART
    return Clue.ROW_NUMBERS if runs_one_way(distinct) else Clue.PART


def _unnamed_clue(column: Column, table: Table, prices: bool) -> Clue | None:
    """Numbers that run one way, and either spell dates or count by one."""
    cells = column.cells
    if not _could_be_times(cells):
        return None
    distinct = sorted(_distinct(column))
    if len(distinct) < 3 or not runs_one_way(cells):
        return None
    is_unique = len(distinct) == len(cells)
    times = dates_from_numbers(distinct[:500], serials=True)
    if times and distinct[0] > 1e5 and not prices:
        return Clue.NUMERIC_DATES
    if not is_unique and not _may_be_long(table):
        return None
    # An equity curve can pass through the range of a date, but not a day or a month at a time.
    if times and has_calendar_steps(times):
        return Clue.YEARS if distinct[0] < 1e4 else Clue.NUMERIC_DATES
    counts_by_one = _are_whole(distinct) and distinct[-1] - distinct[0] == len(distinct) - 1
    if not counts_by_one or (prices and distinct[0] > 1):
        return None
    return Clue.ROW_NUMBERS if is_unique else Clue.COUNTER


def _could_be_times(cells: Sequence[float]) -> bool:
    """A quick look, which rules out returns and nearly all prices."""
    sample = cells[:: len(cells) // 50 + 1]
    if cells[0] == cells[-1] or not all(x >= 1e4 or (x >= 0 and x % 1 == 0) for x in sample):
        return False
    return len(set(cells[:50])) < 50 or runs_one_way(cells[:50])


def _may_be_long(table: Table) -> bool:
    return any(not are_numbers(c.cells) or (c.is_index and c.name) for c in table.columns)


def _dates_clue(distinct: Sequence[float], *, serials: bool) -> Clue | None:
    """The rows of a sliced frame have the numbers of spreadsheet dates, hence `serials`."""
    if not dates_from_numbers([*distinct[:20], *distinct[-20:]], serials=serials):
        return None
    return Clue.YEARS if distinct[0] < 1e4 else Clue.NUMERIC_DATES


def _distinct(column: Column) -> list[float]:
    return [cell for cell in dict.fromkeys(column.cells) if cell == cell]


def _are_whole(values: Sequence[float]) -> bool:
    return all(value >= 0 and value % 1 == 0 for value in values)


def runs_one_way(values: Sequence[float]) -> bool:
    """Always up or always down. In a long table, times repeat and start again for each variant."""
    steps = list(map(sub, values[1:], values))
    rises, falls = sum(step > 0 for step in steps), sum(step < 0 for step in steps)
    if 3 * len(set(values)) > 2 * len(values):
        return not rises or not falls
    return 2 * min(rises, falls) <= max(rises, falls)


def has_calendar_steps(times: Sequence[datetime]) -> bool:
    """Are most steps whole seconds up to a day, or else all a week, month, quarter or year?"""
    steps = sorted(abs(later - earlier) for earlier, later in pairwise(times))
    usual = steps[(len(steps) - 1) // 2]
    if usual <= timedelta(days=1):
        return not usual.microseconds
    is_even = all(abs(step - usual) <= timedelta(days=5) for step in steps)
    return is_even and any(abs(usual.days - days) <= days / 15 for days in (7, 30, 91, 365))


def dates_from_numbers(values: Sequence[float], *, serials: bool) -> list[datetime]:
    """One time for each value, or nothing if they are not all times of one spelling."""
    low, high = min(values), max(values)
    if 1800 <= low <= high <= (2200 if serials else date.today().year + 1) and _are_whole(values):
        return [datetime(int(value), 1, 1) for value in values]
    if serials and 10_000 <= low <= high <= 80_000:
        return [_SPREADSHEET_DAY_ZERO + timedelta(seconds=round(x * 86400)) for x in values]
    if low < 1e5 or high >= 20 * low:
        return []
    times = list(filter(None, map(time_from_number, values)))
    return times if len(times) == len(values) else []
