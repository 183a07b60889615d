"""Detecting which columns hold times, and reading the time of each row.

`time_clue` returns a `Clue`, which is the kind of evidence that a column holds times. Then
`read_timeline` reads the column with the strongest clue, joined with any columns that complete it,
such as a month or a time of day. A *clock* here is a time of day. A *serial* is a date as a
spreadsheet stores it, which is the number of days since 30 December 1899.

A *variant* is one of the strategies that were tried. A *long* table has one row per variant and
time, so its times repeat.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from enum import IntEnum, auto
from functools import cache
from itertools import islice, pairwise, takewhile
from operator import gt, lt
from types import NoneType
from typing import Any

from luckiest._core import (
    CLOCK,
    DAY,
    PERIOD_NAME,
    TIME_NAME,
    InputError,
    Option,
    Part,
    as_time,
    parse_time,
    quoted,
    time_from_object,
)
from luckiest.data._cells import MixedCells, TextCells, are_numbers, distinct_cells, is_missing
from luckiest.data._names import words
from luckiest.data._options import PanelOptions
from luckiest.data._table import Column, RawTable, TimeAxis

# The header of a time column is either a name in `TIME_NAME`, such as "date" or "month", or a
# phrase such as "exit time".
_TIME_HEADER = (
    rf"{TIME_NAME}|.* (date|time|datetime|timestamp)s?|(date|timestamp) .*|time \w{{1,3}}"
)
_ROW_NAME = r"unnamed \d+.*|index|idx|level \d|row|row nr|(trade )?#|trade number"

FIRST_YEAR, LAST_YEAR = 1800, 2200
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)
_FIRST_SERIAL, _LAST_SERIAL = 10_000, 80_000  # spreadsheet serial dates from 1927 to 2119
_MIN_ENCODED_DATE = 100_000  # YYYYMM, YYYYMMDD and epoch times are all at least this large
_SAMPLE_SIZE = 20  # this many cells are enough to tell what a column holds

_DAY_AND_MONTH = r"(?<![\d:])\d\d?[-/.]\d\d?[-/.]\d\d"  # a date that starts like 01/02/24

_DIGITS_TO_ONE = str.maketrans("0123456789", "1" * 10)
# These two patterns match the *shape* of a text, which is the text with every digit replaced by 1.
# The first is for times such as "1/31/2024 9:30", and the second for dates such as "31-Jan-2024".
_DAY_AND_CLOCK = r"[^ :]*1 11?:11(:11)?( [AP]M)?"
_NAMED_MONTH = r"11([- ])[A-Za-z]{3}\1(11|1111)"


class Clue(IntEnum):
    """The kinds of evidence that a column holds times, from the strongest to the weakest.

    The column with the strongest clue is used to order the rows.
    """

    STATED = auto()  # the user named it in an option
    WRITTEN_DATES = auto()  # dates as text or as Python objects
    NUMERIC_DATES = auto()  # such as 20240131, epoch times or serials
    YEARS = auto()
    PERIODS = auto()  # numbers that are not dates, under a header that suggests a time
    COUNTER = auto()  # whole numbers that start again for each variant, such as 0, 1, 2, 0, 1, 2
    ROW_NUMBERS = auto()
    # Not enough to order the rows: a time of day, a month's name, or shuffled row numbers.
    INSUFFICIENT = auto()


def is_time_name(name: str) -> bool:
    return re.fullmatch(_TIME_HEADER, words(name)) is not None


def holds_clock(column: Column) -> bool:
    """Whether a column holds times of day, which belong with a column of dates."""
    sample = [] if are_numbers(column.cells) else _first_known(column)
    return bool(sample) and all(re.fullmatch(CLOCK, str(cell).lower()) for cell in sample)


def _first_known(column: Column) -> list[object]:
    """The column's first few cells that are not missing."""
    return list(islice((cell for cell in column.cells if not is_missing(cell)), _SAMPLE_SIZE))


def holds_times(column: Column, table: RawTable) -> bool:
    """Whether a column holds dates, such as "2024-01-31", 20240131 or the year 2024."""
    clue = time_clue(column, table, needs_time_header=False)
    return clue is not None and clue <= Clue.YEARS


def time_clue(
    column: Column, table: RawTable, *, needs_time_header: bool, prices: bool = False
) -> Clue | None:
    """The evidence that a column holds times, or None if it does not hold times.

    With `needs_time_header`, a column of numbers holds times only if its header is a word such as
    "date". This keeps a column that the user selected as a variant from being taken for times.

    `prices` says that the table's values are prices, which can be as large as numeric dates such as
    202401.
    """
    name = words(column.name)
    if not are_numbers(column.cells):
        sample = _first_known(column)
        if sum(as_time(cell) is not None for cell in sample) > len(sample) / 2:
            return Clue.WRITTEN_DATES
        return Clue.INSUFFICIENT if holds_clock(column) or name in ("month", "quarter") else None
    if is_time_name(name):
        return _clue_with_header(column, table, has_time_header=True)
    if needs_time_header:
        return None
    # pandas writes its index as a first column with no header, before columns that have headers.
    is_first_before_headers = column is table.columns[0] and table.columns[-1].name != ""
    is_index = not name and (column.is_index or is_first_before_headers)
    # These patterns match headers such as "bar", "step" and "row".
    if is_index or re.fullmatch(f"{PERIOD_NAME}|{_ROW_NAME}", name):
        return _clue_with_header(column, table, has_time_header=False)
    return _clue_from_values(column.cells, table, prices) if table.is_file_or_frame else None


def _clue_with_header(column: Column, table: RawTable, *, has_time_header: bool) -> Clue | None:
    """The clue for a column of numbers whose header suggests a time or a row number.

    `has_time_header` says that the header names a date or a time, rather than a period or a row
    number. The numbers must be monotonic, or else whole and not negative. So a column of returns
    that happens to be named "day" gets None.
    """
    distinct = _distinct(column.cells)
    fewest = 3 if has_time_header else _SAMPLE_SIZE  # fewer values could be in order by chance
    is_monotonic = len(distinct) >= fewest and _is_monotonic_by_variant(distinct)
    if not any(distinct) or not (is_monotonic or _are_whole(distinct)):
        return None
    # The row numbers of a sliced frame, such as 45000, 45001, ..., can look like serials. So the
    # numbers are read as serials only if the header is a word such as "date", and not "index".
    if dates_from_numbers(
        [*distinct[:_SAMPLE_SIZE], *distinct[-_SAMPLE_SIZE:]], serials=has_time_header
    ):
        return Clue.YEARS if distinct[0] <= LAST_YEAR else Clue.NUMERIC_DATES
    if has_time_header or re.fullmatch(PERIOD_NAME, words(column.name)) or not _are_whole(distinct):
        return Clue.PERIODS
    if not _is_monotonic_by_variant(column.cells):
        return Clue.INSUFFICIENT
    if len(distinct) == len(column.cells):
        return Clue.ROW_NUMBERS
    return Clue.COUNTER if _may_be_long(table) else Clue.INSUFFICIENT


def _clue_from_values(cells: Sequence[float], table: RawTable, prices: bool) -> Clue | None:
    """The clue for a column of numbers whose header does not suggest a time.

    The numbers must be monotonic. They must also either encode dates or go in steps of one.
    Otherwise the clue is None.
    """
    # A sample quickly rules out returns and most prices.
    sample = cells[:: len(cells) // _SAMPLE_SIZE + 1]
    if not all(x >= _FIRST_SERIAL or (x >= 0 and x % 1 == 0) for x in sample):
        return None
    if not _is_monotonic_by_variant(cells) or len(distinct := sorted(_distinct(cells))) < 3:
        return None
    times = dates_from_numbers(distinct[:500], serials=True)
    if times and distinct[0] >= _MIN_ENCODED_DATE and not prices:
        return Clue.NUMERIC_DATES
    is_unique = len(distinct) == len(cells)
    if not is_unique and not _may_be_long(table):
        return None
    # An equity curve can have values in the range of numeric dates, but it does not move in steps
    # of a day or a month.
    if times and has_calendar_steps(times):
        return Clue.YEARS if distinct[0] <= LAST_YEAR else Clue.NUMERIC_DATES
    counts_by_one = _are_whole(distinct) and distinct[-1] - distinct[0] == len(distinct) - 1
    if not counts_by_one or (prices and distinct[0] > 1):
        return None
    return Clue.ROW_NUMBERS if is_unique else Clue.COUNTER


def _may_be_long(table: RawTable) -> bool:
    """Whether some column could name variants, so that each time could have several rows."""
    return any(not are_numbers(c.cells) or (c.is_index and c.name) for c in table.columns)


def _distinct(cells: Sequence[float]) -> list[float]:
    return [cell for cell in dict.fromkeys(cells) if cell == cell]


def _are_whole(values: Sequence[float]) -> bool:
    """Whether every value is a whole number, and is not negative."""
    return all(value >= 0 and value % 1 == 0 for value in values)


def _is_monotonic_by_variant(values: Sequence[float]) -> bool:
    """Whether the values are monotonic, either overall or within each variant's rows."""
    rises, falls = sum(map(gt, values[1:], values)), sum(map(lt, values[1:], values))
    if not rises or not falls:
        return True
    # If the values repeat, they may start again for each variant. Each restart is a step in the
    # opposite direction. At most a third of all the rises and falls may be restarts.
    may_start_again = len(set(values)) <= 2 / 3 * len(values)
    return may_start_again and min(rises, falls) <= max(rises, falls) / 2


def has_calendar_steps(times: Sequence[datetime]) -> bool:
    """Whether the steps between these times are like those of real dates.

    The answer is yes if either of these conditions holds:

    - The median step is a day or less, and is a whole number of seconds.
    - The median step is about a week, a month, a quarter or a year, and every step is within five
      days of the median.
    """
    steps = sorted(abs(later - earlier) for earlier, later in pairwise(times))
    usual = steps[(len(steps) - 1) // 2]
    if usual <= DAY:
        return not usual.microseconds
    is_even = all(abs(step - usual) <= 5 * DAY for step in steps)  # holidays and short months
    return is_even and any(abs(usual.days - days) <= days / 15 for days in (7, 30, 91, 365))


def dates_from_numbers(values: Sequence[float], *, serials: bool) -> list[datetime]:
    """One time for each value, or an empty list unless all are times in the same format.

    The formats are a year, a spreadsheet's serial, and those that `_time_from_number` reads.
    Setting `serials` to false makes the reading stricter in two ways. Serials are not accepted, and
    a number such as 2150, which is later than next year, is not taken as a year.
    """
    low, high = min(values), max(values)
    last_year = LAST_YEAR if serials else date.today().year + 1
    if FIRST_YEAR <= low <= high <= last_year and _are_whole(values):
        return [datetime(int(value), 1, 1) for value in values]
    if serials and _FIRST_SERIAL <= low <= high <= _LAST_SERIAL:
        return [_SPREADSHEET_DAY_ZERO + timedelta(seconds=round(x * 86400)) for x in values]
    # Formats such as YYYYMM and YYYYMMDD differ by a factor of 100 or more, so values within a
    # factor of 20 are taken to share one format.
    is_one_format = low >= _MIN_ENCODED_DATE and high < 20 * low
    times = list(filter(None, map(_time_from_number, values))) if is_one_format else []
    return times if len(times) == len(values) else []


def _time_from_number(value: float) -> datetime | None:
    """The time that a number encodes, or None.

    The number may be YYYYMM, YYYYMMDD, YYYYMMDDhhmm or YYYYMMDDhhmmss. It may also be a Unix time
    from about 1980 onwards, in seconds, milliseconds, microseconds or nanoseconds.
    """
    digits = f"{value:.0f}"
    has_year = str(FIRST_YEAR) <= digits[:4] <= str(LAST_YEAR)
    if len(digits) in (6, 8, 12, 14) and has_year and value % 1 == 0:
        digits += "01" if len(digits) == 6 else ""
        parts: list[Any] = [int(digits[at : at + 2]) for at in range(4, len(digits), 2)]
        try:
            return datetime(int(digits[:4]), *parts)
        except ValueError:
            return None
    for unit in (1, 1e3, 1e6, 1e9):
        if 3e8 < value / unit < 5e9:
            return datetime.fromtimestamp(value / unit, UTC)
    return None


def read_timeline(
    columns: list[Column], clue: Clue, table: RawTable, options: PanelOptions
) -> tuple[TimeAxis, list[Column]]:
    """The time of each row, and the columns that were not needed for it.

    The first of `columns` is the main column of times, and `clue` is its clue. The other columns
    may complete it, as a month completes a year.
    """
    main, *spare = columns
    refuse_missing_time(main, table)

    def use(found: Iterable[Column]) -> Column | None:
        """The first of these columns, or None. It is checked for gaps and removed from `spare`."""
        column = next(iter(found), None)
        if column is not None:
            spare.remove(column)
            refuse_missing_time(column, table)
        return column

    def use_named(*names: str) -> Column | None:
        return use(column for name in names for column in spare if words(column.name) == name)

    is_year = clue is not Clue.WRITTEN_DATES and words(main.name) == "year"
    if is_year and (part_of_year := use_named("month", "quarter", "week")):
        main = _joined_dates(main, part_of_year, use_named("day"))
    timeline = _read_column(main, clue, table, options)
    keys = timeline.keys
    if not isinstance(keys[0], datetime):
        return timeline, spare

    if clock := use(filter(holds_clock, spare)):
        keys = _with_clock(keys, clock, table)
    elif spare and not any(key.hour or key.minute for key in keys):
        for name, unit in (("hour", timedelta(hours=1)), ("minute", timedelta(minutes=1))):
            if column := use_named(name):
                _refuse_bad_hour_or_minute(column, unit, table)
                keys = tuple(key + unit * cell for key, cell in zip(keys, column.cells))
    return timeline._replace(keys=keys), spare


def _refuse_bad_hour_or_minute(column: Column, unit: timedelta, table: RawTable) -> None:
    """Refuse a column of hours or minutes that has text, or a time that is outside the day."""
    most = timedelta(days=1) // unit
    for row, cell in enumerate(column.cells):
        if not isinstance(cell, int | float) or not 0 <= cell <= most:
            raise InputError(
                f"{quoted(cell)} on {table.place(row)} of column {quoted(column.name)} must be a"
                f" number from 0 to {most:,}, counted from midnight. Correct it, or write the whole"
                " time in one column, as 2024-01-31 16:00."
            )


def refuse_missing_time(column: Column, table: RawTable) -> None:
    """Refuse a column of times that has a gap."""
    for row, cell in enumerate(column.cells):
        if cell != cell:
            raise InputError(
                f"There is no time in column {quoted(column.name)} on {table.place(row)}."
                " Fill it in, or delete the row."
            )


def _joined_dates(year: Column, part_of_year: Column, day: Column | None) -> Column:
    """A year with a month, quarter or week, and perhaps a day, written as one date."""
    letter = {"month": "", "quarter": "q", "week": "w"}[words(part_of_year.name)]
    digits = 2 if letter == "w" else 1  # a week needs two digits, as in 2024-w05
    parts = [text.lower().removeprefix(letter).zfill(digits) for text in part_of_year.labels()]
    texts = [f"{y}-{letter}{text}" for y, text in zip(year.labels(), parts)]
    if day:
        texts = [f"{text}-{number}" for text, number in zip(texts, day.labels())]
    return Column(f"{year.name} and {part_of_year.name}", MixedCells(texts))


def _with_clock(days: Sequence[datetime], clock: Column, table: RawTable) -> tuple[datetime, ...]:
    """Each day with its time of day from another column."""
    time_of = {}
    for cell in dict.fromkeys(clock.cells):
        time = parse_time(f"1 Jan 2000 {cell}", dayfirst=True)
        if time is None:
            raise _unreadable_error(cell, clock, table)
        time_of[cell] = time.timetz()
    times = [datetime.combine(day, time_of[cell]) for day, cell in zip(days, clock.cells)]
    _refuse_mixed_zones(times, clock)
    return tuple(times)


def _read_column(column: Column, clue: Clue, table: RawTable, options: PanelOptions) -> TimeAxis:
    """The time of each row, from one column of objects, numbers or text."""
    cells = column.cells
    # If day and month cannot be told apart, `doubt` holds the parts of a message that says so. Such
    # dates still order the rows, but the time axis does not count as dated.
    doubt: tuple[Part, ...] = ()
    if not are_numbers(cells) and str not in map(type, cells):
        # Convert every cell, and not just the distinct cells. When daylight saving ends, a local
        # time such as 01:30 occurs twice. Python treats those two datetimes as equal, so removing
        # duplicates would lose one of them.
        objects = cells if _are_plain_times(cells) else list(map(time_from_object, cells))
        if not all(objects):
            raise _unreadable_error(cells[objects.index(None)], column, table)
        _refuse_mixed_zones(objects, column)
        return TimeAxis(tuple(objects), is_dated=True)
    distinct = distinct_cells(cells)
    if are_numbers(cells):
        times = dates_from_numbers(distinct, serials=True) if clue <= Clue.YEARS else []
        if not times:
            # Large, distinct numbers that are out of order may be dates in an unsupported format,
            # such as 31012024. Sorting them as numbers would put the rows in the wrong order.
            may_be_dates = min(distinct) >= _MIN_ENCODED_DATE and len(distinct) == len(cells)
            if may_be_dates and not _is_monotonic_by_variant(cells):
                raise _unreadable_error(cells[0], column, table)
            return TimeAxis(cells, is_dated=False)
    else:
        times, doubt = _resolve_day_and_month(distinct, column, table, options)
    keys = tuple(times)
    if len(times) < len(cells):
        keys = tuple(map(dict(zip(distinct, times)).__getitem__, cells))
    return TimeAxis(keys, is_dated=not doubt, doubt=doubt)


def _are_plain_times(cells: Sequence[Any]) -> bool:
    """Whether these datetimes need no converting, as each is naive or has a fixed UTC offset."""
    if set(map(type, cells)) != {datetime}:
        return False
    return {type(time.tzinfo) for time in cells} <= {NoneType, timezone}


def _refuse_mixed_zones(times: Sequence[Any], column: Column) -> None:
    """Refuse times of which only some have a UTC offset."""
    if len({time.tzinfo is None for time in times}) > 1:
        raise InputError(
            f"Some times in column {quoted(column.name)} have a UTC offset and some have none, so"
            " their order is unknown. Write them all one way."
        )


def _resolve_day_and_month(
    distinct: list[Any], column: Column, table: RawTable, options: PanelOptions
) -> tuple[list[datetime], tuple[Part, ...]]:
    """The time in each distinct cell, and a message if day and month could be swapped.

    Dates such as 01/02/2024 are read both day first and month first, unless an option says which.
    Each reading stops at the first cell that it cannot parse, and the reading that gets further is
    used. Both readings may parse every cell, and yet give different dates. In that case:

    - If they put the rows in the same order, the day-first dates are returned, with a message that
      the dates are ambiguous.
    - If they put the rows in different orders, that message is raised as an error.
    """
    first = str(distinct[0])
    is_stated = options.get("dayfirst") or options.get("monthfirst")
    readings = [times_from_text(distinct, dayfirst=not options.get("monthfirst"))]
    is_complete = len(readings[0]) == len(distinct)
    # By custom, a date with dots has the day first. Month first is tried only if day first fails,
    # as it does for 01.31.2024.
    is_dotted = re.match(r"\d\d?\.\d\d?\.", first)
    shapes = shapes_of(
        distinct if isinstance(column.cells, TextCells) else list(map(str, distinct))
    )
    has_two_readings = any(re.search(_DAY_AND_MONTH, s) for s in shapes)
    if has_two_readings and not is_stated and not (is_complete and is_dotted):
        readings.append(times_from_text(distinct, dayfirst=False))
    times = max(readings, key=len)
    if len(times) < len(distinct):
        raise _unreadable_error(distinct[len(times)], column, table)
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


def _unreadable_error(cell: object, column: Column, table: RawTable) -> InputError:
    return InputError(
        f"{quoted(cell)} on {table.place(column.cells.index(cell))} of column {quoted(column.name)}"
        " cannot be read as a time. Write it as 2024-01-31 or 2024-01-31 16:00."
    )


def _refuse_no_year(distinct: list[Any]) -> None:
    """Refuse dates that have a month and a day but no year, such as Jan-30 followed by Jan-31.

    Those two would otherwise be read as January 1930 and January 1931.
    """
    months = [re.fullmatch(r"([A-Za-z]+)\W*\d\d", str(cell)) for cell in distinct[:3]]
    if any(a and b and a[1] == b[1] for a, b in pairwise(months)):
        raise InputError(
            f"Dates such as {quoted(distinct[0])} seem to have no year. Save them as 2024-01-31."
        )


def _refuse_year_first(distinct: list[Any], times: list[datetime]) -> None:
    """Refuse dates such as 24/01/31 if they may start with the year.

    `times` were read with the year last, so 24/01/31 became 24 January 1931. If the last field is
    really the day, that reading scatters the dates over decades. So the dates are refused if they
    span a shorter time when they are read with the year first.
    """
    if not re.match(r"\d\d([-/.])\d\d\1\d\d(?!\d)", str(distinct[0])):
        return
    rival = list(filter(None, (parse_time(f"20{cell}", dayfirst=False) for cell in distinct)))
    if len(rival) == len(times) and max(rival) - min(rival) < max(times) - min(times):
        raise InputError(
            f"Dates such as {quoted(distinct[0])} may start with the year or end with it."
            " Save them with four-digit years."
        )


def shapes_of(texts: Sequence[str]) -> set[str]:
    """The distinct shapes of these texts, where a shape is the text with every digit set to 1.

    Even a million dates have only a few shapes, so it is far quicker to check the shapes than the
    texts. The shape of a valid time is itself a valid time.

    >>> shapes_of(["31-Jan-2024", "30-Jan-2023"])
    {'11-Jan-1111'}
    """
    joined = "\0".join(texts).translate(_DIGITS_TO_ONE)
    first = joined.partition("\0")[0]
    has_one_shape = f"{joined}\0" == f"{first}\0" * len(texts)  # the usual case needs no splitting
    return {first} if has_one_shape else set(joined.split("\0"))


def times_from_text(cells: Sequence[Any], *, dayfirst: bool) -> list[datetime]:
    """The times up to the first cell that is not a time."""
    if set(map(type, cells)) == {str} and (times := _times_at_once(cells, dayfirst=dayfirst)):
        return times
    parsed = (
        parse_time(cell, dayfirst=dayfirst) if isinstance(cell, str) else time_from_object(cell)
        for cell in cells
    )
    return list(filter(None, takewhile(bool, parsed)))


def _times_at_once(texts: Sequence[str], *, dayfirst: bool) -> list[datetime]:
    """All the times, parsed in bulk, or an empty list if this fast path cannot parse them.

    The texts must all be in ISO 8601, all like "1/31/2024 9:30", or all like "31-Jan-2024".
    """
    shapes = shapes_of(texts)
    with suppress(ValueError):
        if all(shape.startswith("1111-11-11") for shape in shapes):
            return list(map(datetime.fromisoformat, texts))
        if all(re.fullmatch(_DAY_AND_CLOCK, shape) for shape in shapes):
            return _from_days_and_clocks(texts, dayfirst)
        if all(re.fullmatch(_NAMED_MONTH, shape) for shape in shapes):
            return _from_named_months(texts)
    return []


def _from_days_and_clocks(texts: Sequence[str], dayfirst: bool) -> list[datetime]:
    """Times such as "1/31/2024 9:30". Each distinct day and clock is read once."""
    days = [text.partition(" ")[0] for text in texts]
    clocks = [text.partition(" ")[2] for text in texts]
    distinct = list(set(days))
    starts = _times_at_once(distinct, dayfirst=dayfirst)
    midnight = dict(
        zip(distinct, starts or [_parse_or_raise(f"{day} 0:00", dayfirst) for day in distinct])
    )
    elapsed = {
        clock: _parse_or_raise(f"2000/01/01 {clock}") - datetime(2000, 1, 1)
        for clock in set(clocks)
    }
    return [midnight[day] + elapsed[clock] for day, clock in zip(days, clocks)]


def _from_named_months(texts: Sequence[str]) -> list[datetime]:
    """Times such as "31-Jan-2024". Each distinct year and month is read once."""
    year = cache(lambda digits: _parse_or_raise(f"1 Jan {digits}").isoformat()[:4])
    month = cache(lambda name: _parse_or_raise(f"1 {name} 2000").isoformat()[4:8])  # such as "-01-"
    # `iso_start` turns "Jan-2024" into "2024-01-".
    iso_start = cache(lambda month_year: year(month_year[4:]) + month(month_year[:3]))
    return [datetime.fromisoformat(iso_start(text[3:]) + text[:2]) for text in texts]


def _parse_or_raise(text: str, dayfirst: bool = True) -> datetime:
    """Parse a time, or raise ValueError if the text is not one."""
    if (time := parse_time(text, dayfirst=dayfirst)) is None:
        raise ValueError(text)
    return time
