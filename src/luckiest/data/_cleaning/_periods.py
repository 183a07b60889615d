"""Making the periods: joining rows, lining sheets up, and adding the dates that have no row."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from math import nan
from typing import Any

from luckiest._core import DAY, InputError, Note, Option, counted, format_time, quoted
from luckiest.data._cleaning._values import compounded, known
from luckiest.data._columns._roles import Role
from luckiest.data._columns._timeline import TimeAxis
from luckiest.data._options import Calendar, Every
from luckiest.data._sheet import Series, Sheet
from luckiest.data._table import Floats, check_filling, floats

_LONGEST_CALENDAR = 300 * 366


def _period_of(time: datetime, every: Every) -> datetime:
    """A period goes by its first day, on the data's own clock. A week starts on Monday."""
    day = datetime(time.year, time.month, 1 if every == "month" else time.day)
    return day - DAY * day.weekday() if every == "week" else day


def joined(
    sheets: Sequence[Sheet], every: Every, *, gaps_are_zero: bool
) -> tuple[list[Sheet], list[Note]]:
    """One row a period. A period with a missing return is missing, unless gaps count as 0."""
    text = f"Joined the rows of each {every} into one period."
    returns = [s.values for sheet in sheets for s in sheet.series if s.role is not Role.LEVEL]
    if gaps_are_zero and (gaps := sum(len(values) - len(known(values)) for values in returns)):
        text += f" Counted {counted(gaps, 'missing cell')} in them as 0."
    return [_joined(sheet, every, gaps_are_zero) for sheet in sheets], [Note("joined", text)]


def _joined(sheet: Sheet, every: Every, gaps_are_zero: bool) -> Sheet:
    """Compounding a profit's returns is the same as summing the money."""
    starts, spans, row = [], [], 0
    for start, members in groupby(sheet.dates("every"), lambda time: _period_of(time, every)):
        count = len(list(members))
        starts.append(start)
        spans.append(slice(row, row + count))
        row += count
    if starts != sorted(starts):
        raise InputError(
            "The times have such different UTC offsets that their days are out of order."
            " Write them in one time zone."
        )

    def join(series: Series, span: slice) -> float:
        values = series.values[span]
        if series.role is Role.LEVEL:
            return next((level for level in reversed(values) if level == level), nan)
        return compounded(known(values) if gaps_are_zero else values)

    values = (floats([join(series, span) for span in spans]) for series in sheet.series)
    return Sheet.on(TimeAxis(tuple(starts), is_dated=True), sheet.holding(values).series)


def aligned(sheets: Sequence[Sheet]) -> Sheet:
    """One sheet with every time that any has. A series is missing where it has no row."""
    if len(sheets) == 1:
        return sheets[0]
    first = sheets[0]
    timelines = [sheet.timeline for sheet in sheets if sheet.timeline]
    if not timelines and all(sheet.periods == first.periods for sheet in sheets):
        series = [one for sheet in sheets for one in sheet.series]
        return Sheet(_merged(series), None, lambda row: f"row {row + 1:,}")
    _check_comparable(sheets)
    keys = timelines[0].keys
    if any(timeline.keys != keys for timeline in timelines):
        keys = tuple(sorted(set().union(*(timeline.keys for timeline in timelines))))
    width = sum(len(sheet.series) for sheet in sheets)
    check_filling(len(keys), width, sum(len(sheet.series) * sheet.periods for sheet in sheets))
    row_of = {key: row for row, key in enumerate(keys)}
    series = []
    for sheet, timeline in zip(sheets, timelines):
        if sheet.periods < len(keys):
            sheet = _spread(sheet, list(map(row_of.__getitem__, timeline.keys)), len(keys))
        series += sheet.series
    return Sheet.on(timelines[0]._replace(keys=keys), _merged(series))


def _check_comparable(sheets: Sequence[Sheet]) -> None:
    def kind(key: Any) -> str:
        if not isinstance(key, datetime):
            return "numbered periods"
        return "times with a UTC offset" if key.tzinfo else "times with no UTC offset"

    examples = {}
    for sheet in sheets:
        timeline = sheet.timeline
        if timeline is None:
            examples[f"{counted(sheet.periods, 'row')} with no times"] = sheet
        elif timeline.doubt and any(
            s.timeline and s.timeline.doubt != timeline.doubt for s in sheets
        ):
            raise InputError(*timeline.doubt)
        elif timeline.keys:
            examples[kind(timeline.keys[0])] = sheet
    if len(examples) > 1:
        one, other, *_ = (f"{quoted(s.series[0].name)} has {kind}" for kind, s in examples.items())
        raise InputError(
            f"The runs cannot be lined up: {one}, but {other}. Give all the same kind of time."
        )


def _spread(sheet: Sheet, rows: Sequence[int], periods: int) -> Sheet:
    """The values moved to these rows of a longer sheet."""

    def spread(values: Floats) -> Floats:
        longer = floats([nan]) * periods
        for row, value in zip(rows, values):
            longer[row] = value
        return longer

    return sheet.holding(spread(series.values) for series in sheet.series)


def _merged(series: list[Series]) -> list[Series]:
    """The variants, then one benchmark and one rate, though each sheet may have its own copy."""
    extras: dict[bool, Series] = {}  # True for the benchmark, and False for the rate
    for copy in series:
        if not copy.is_variant:
            pairs = list(zip(extras.get(copy.is_benchmark, copy).values, copy.values))
            if any(abs(a - b) > 1e-12 for a, b in pairs):
                raise InputError(
                    f"{quoted(copy.name)} differs from one variant to another at the same time."
                    " Give it once, as a variant or a file of its own."
                )
            values = floats([a if a == a else b for a, b in pairs])
            extras[copy.is_benchmark] = copy._replace(values=values)
    return [one for one in series if one.is_variant] + list(extras.values())


def on_calendar(sheet: Sheet, calendar: Calendar, every: Every | None) -> tuple[Sheet, Note]:
    """Add the dates that have no row, as missing cells."""
    times = sheet.dates("calendar")
    time_on = {time.date(): time for time in times}
    if len(time_on) < len(times):
        raise InputError(
            Option("calendar"),
            " adds days, but the data has several rows a day. Join them with ",
            Option("every", "day"),
            ".",
        )
    span = (times[-1].date() - times[0].date()).days + 1
    if span > _LONGEST_CALENDAR:
        raise InputError(
            f"The times run from {format_time(times[0])} to {format_time(times[-1])}, past the"
            " limit of 300 years for a calendar. Correct the date that is wrong."
        )
    check_filling(span, len(sheet.series), len(times) * len(sheet.series))
    for offset in range(span):
        day = times[0] + DAY * offset
        if every in ("week", "month"):
            day = _period_of(day, every)
        elif calendar == "weekdays" and day.weekday() >= 5:
            continue
        time_on.setdefault(day.date(), day)
    row_on = {day: row for row, day in enumerate(sorted(time_on))}
    longer = _spread(sheet, [row_on[time.date()] for time in times], len(row_on))
    timeline = TimeAxis(tuple(map(time_on.__getitem__, row_on)), is_dated=True)
    note = Note("calendar", f"Added {counted(len(row_on) - len(times), 'date')} with no row.")
    return Sheet.on(timeline, longer.series), note
