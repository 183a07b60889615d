"""Forming periods: resampling rows, aligning sheets, adding dates, and handling missing cells.

A *sheet* holds series that share their rows, in time order. A *gap* is a missing cell, which is
stored as NaN, so the test `x == x` is false for it. A sheet's *extras* are the series that are not
variants: the benchmarks and the risk-free rate.

A *variant* is one of the strategies that were tried. Functions that take a list of `notes` append
to it, to tell the user what they did.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate, compress, pairwise
from math import isnan, nan
from typing import Any

from luckiest._core import DAY, InputError, Note, Option, Part, counted, format_time, listed, quoted
from luckiest.data._cells import Floats, are_finite_and_moderate, floats, known, last_known, scatter
from luckiest.data._options import Calendar, Every, Missing
from luckiest.data._table import Column, Role, Sheet, TimeAxis, check_sparse_grid

_MAX_CALENDAR_DAYS = 300 * 366


def _period_start(time: datetime, every: Every) -> datetime:
    """The first day of a time's period, in the data's own zone. A week starts on Monday."""
    day = datetime(time.year, time.month, 1 if every == "month" else time.day)
    return day - DAY * day.weekday() if every == "week" else day


def resampled(
    sheets: list[Sheet], every: Every, gaps_are_zero: bool, notes: list[Note]
) -> list[Sheet]:
    """The sheets resampled to one row per day, week or month, as `every` says.

    If `gaps_are_zero` is true, a missing return counts as 0. Otherwise it makes the return of its
    whole period missing.
    """
    text = f"Joined the rows of each {every} into one period."
    # A series whose role is LEVEL holds prices or an equity curve.
    returns = [s.cells for sheet in sheets for s in sheet.series if s.role is not Role.LEVEL]
    if gaps_are_zero and (gaps := sum(len(values) - len(known(values)) for values in returns)):
        text += f" Counted {counted(gaps, 'missing cell')} in them as 0."
    notes.append(Note("joined", text))
    return [_resampled_sheet(sheet, every, gaps_are_zero) for sheet in sheets]


def _resampled_sheet(sheet: Sheet, every: Every, gaps_are_zero: bool) -> Sheet:
    """One sheet resampled: a period gets its last known price, or its compounded return."""
    starts = [_period_start(time, every) for time in sheet.dates(option="every")]
    if starts != sorted(starts):
        raise InputError(
            "The times have such different UTC offsets that their days are out of order."
            " Write them in one time zone."
        )
    row_counts = Counter(starts)
    spans = [slice(*ends) for ends in pairwise(accumulate(row_counts.values(), initial=0))]

    def join(values: Floats, role: Role) -> float:
        if role is Role.LEVEL:
            return last_known(values)
        return compounded(known(values) if gaps_are_zero else values)

    values = (floats([join(s.cells[span], s.role) for span in spans]) for s in sheet.series)
    return Sheet.on(TimeAxis(tuple(row_counts), is_dated=True), sheet.with_cells(values).series)


def aligned(sheets: Sequence[Sheet]) -> Sheet:
    """One sheet over the union of all the times. A series is missing where it has no row."""
    if len(sheets) == 1:
        return sheets[0]
    first = sheets[0]
    timelines = [sheet.timeline for sheet in sheets if sheet.timeline]
    if not timelines and all(sheet.periods == first.periods for sheet in sheets):
        series = [one for sheet in sheets for one in sheet.series]
        return Sheet(_with_extras_merged(series), timeline=None, place=_numbered_row)
    _check_comparable(sheets)
    keys = timelines[0].keys
    if any(timeline.keys != keys for timeline in timelines):
        keys = tuple(sorted(set().union(*(timeline.keys for timeline in timelines))))
    width = sum(len(sheet.series) for sheet in sheets)
    filled_cells = sum(len(sheet.series) * sheet.periods for sheet in sheets)
    check_sparse_grid(len(keys), width, filled_cells)  # refuses a huge and almost empty result
    row_of = {key: row for row, key in enumerate(keys)}
    series = []
    for sheet, timeline in zip(sheets, timelines):
        if sheet.periods < len(keys):
            sheet = _padded(sheet, list(map(row_of.__getitem__, timeline.keys)), len(keys))
        series += sheet.series
    return Sheet.on(timelines[0]._replace(keys=keys), _with_extras_merged(series))


def _numbered_row(row: int) -> str:
    """How a message refers to a row that has no time."""
    return f"row {row + 1:,}"


def all_dates(sheets: Sequence[Sheet], option: str) -> Sequence[datetime]:
    """The sorted union of the sheets' times. `option` names the option that needs dates."""
    if len(sheets) == 1:
        return sheets[0].dates(option)
    times = set().union(*(sheet.dates(option) for sheet in sheets))
    if len({time.tzinfo is None for time in times}) > 1:
        _check_comparable(sheets)  # this raises an error that names two sheets that conflict
    return sorted(times)


def _check_comparable(sheets: Sequence[Sheet]) -> None:
    """Refuse sheets whose times cannot be sorted together, such as dates and period numbers."""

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
            # This sheet's dates could be day first or month first. That is acceptable only if all
            # the sheets have the same ambiguity. `doubt` holds the message that asks for the order.
            raise InputError(*timeline.doubt)
        elif timeline.keys:
            examples[kind(timeline.keys[0])] = sheet
    if len(examples) > 1:
        one, other, *_ = (f"{quoted(s.series[0].name)} has {kind}" for kind, s in examples.items())
        raise InputError(
            f"The runs cannot be lined up: {one}, but {other}. Write the times in the same way in"
            " every run."
        )


def _padded(sheet: Sheet, rows: Sequence[int], periods: int) -> Sheet:
    """The sheet's series lengthened to `periods`, with their cells in `rows` and gaps elsewhere."""
    return sheet.with_cells(scatter(series.cells, rows, periods, nan) for series in sheet.series)


def _with_extras_merged(series: list[Column]) -> list[Column]:
    """The variants, followed by one copy of each benchmark and of the risk-free rate.

    Each sheet may have brought its own copy of these. The copies fill each other's gaps, and must
    agree wherever both have a value.
    """
    extras: dict[str | None, Column] = {}  # the key is a benchmark's name, or None for the rate
    for copy in series:
        if not copy.is_variant:
            key = copy.name if copy.is_benchmark else None
            pairs = list(zip(extras.get(key, copy).cells, copy.cells))
            if any(abs(a - b) > 1e-12 for a, b in pairs):
                raise InputError(
                    f"{quoted(copy.name)} differs from one variant to another at the same time."
                    " Make the copies agree. Or, for a benchmark, give a single copy: in its own"
                    " file, or in its own rows of a long-form table."
                )
            values = floats([a if a == a else b for a, b in pairs])
            extras[key] = copy._replace(cells=values)
    return [one for one in series if one.is_variant] + list(extras.values())


def on_calendar(sheet: Sheet, calendar: Calendar, every: Every | None, notes: list[Note]) -> Sheet:
    """The sheet with a row of missing cells for each date of the calendar that had no row."""
    times = sheet.dates(option="calendar")
    time_on = {time.date(): time for time in times}
    if len(time_on) < len(times):
        raise InputError(
            Option("calendar"),
            " adds days, but the data has several rows a day. Join them with ",
            Option("every", "day"),
            ".",
        )
    span = (times[-1].date() - times[0].date()).days + 1
    if span > _MAX_CALENDAR_DAYS:
        raise InputError(
            f"The times run from {format_time(times[0])} to {format_time(times[-1])}, past the"
            " limit of 300 years for a calendar. Correct the date that is wrong."
        )
    check_sparse_grid(span, len(sheet.series), len(times) * len(sheet.series))
    for offset in range(span):
        day = times[0] + DAY * offset
        if every in ("week", "month"):
            day = _period_start(day, every)
        elif calendar == "weekdays" and day.weekday() >= 5:
            continue
        time_on.setdefault(day.date(), day)
    row_on = {day: row for row, day in enumerate(sorted(time_on))}
    longer = _padded(sheet, [row_on[time.date()] for time in times], len(row_on))
    timeline = TimeAxis(tuple(map(time_on.__getitem__, row_on)), is_dated=True)
    notes.append(
        Note("calendar", f"Added {counted(len(row_on) - len(times), 'date')} with no row.")
    )
    return Sheet.on(timeline, longer.series)


class _Gaps:
    """The missing cells of a sheet, as one mask per series.

    A mask has one byte per row, which is 1 where the cell is missing. A series without gaps has an
    empty mask.
    """

    def __init__(self, sheet: Sheet) -> None:
        self.periods = sheet.periods
        # `are_finite_and_moderate` is only a shortcut: it rules out NaN in most series quickly.
        masks = (
            b"" if are_finite_and_moderate(s.cells) else bytes(map(isnan, s.cells))
            for s in sheet.series
        )
        self.masks = [mask if 1 in mask else b"" for mask in masks]
        self.count = sum(mask.count(1) for mask in self.masks)
        self.of_variants = [m for m, s in zip(self.masks, sheet.series) if s.is_variant]
        self.of_extras = [m for m, s in zip(self.masks, sheet.series) if not s.is_variant]

    def complete_rows(self, *, extras_only: bool = False) -> list[int]:
        """The rows in which no series has a gap. With `extras_only`, variants are not checked."""
        # Each mask is converted to one big integer. A single bitwise OR then covers all the rows.
        anywhere = 0
        for mask in self.of_extras if extras_only else self.masks:
            anywhere |= int.from_bytes(mask, "little")
        return [row for row, gap in enumerate(anywhere.to_bytes(self.periods, "little")) if not gap]

    def count_complete_variants(self) -> int:
        """How many variants have no gap.

        The count is 0 if a benchmark or the rate has a gap, since every variant needs those series.
        """
        return 0 if any(self.of_extras) else self.of_variants.count(b"")


def without_incomplete_prices(sheet: Sheet, notes: list[Note]) -> Sheet:
    """The sheet without the rows that lack a price or the risk-free rate.

    Call this before converting prices to returns. The next return then includes the price move of
    a dropped row, so that move is not lost.
    """
    rates = [series for series in sheet.series if series.role is Role.RATE]
    levels = [series for series in sheet.series if series.role is not Role.RATE]
    rows = _Gaps(sheet._replace(series=levels)).complete_rows()
    for rate in rates:
        # The first row gives only the starting prices, so it needs no rate.
        rows[1:] = [row for row in rows[1:] if not isnan(rate.cells[row])]
    if len(rows) == sheet.periods or len(rows) < 2:
        return sheet
    kept = sheet.only(rows)
    series = [one for one in kept.series if one.role is not Role.RATE]
    for rate in rates:  # the interest of a dropped row is compounded into the next kept row
        earned = [compounded(known(rate.cells[a + 1 : b + 1])) for a, b in pairwise(rows)]
        series.append(rate._replace(cells=floats([0.0, *earned])))
    lost = counted(sheet.periods - len(rows), "row")
    lacking = "price or risk-free rate" if rates else "price"
    text = (
        f"Dropped {lost} with a missing {lacking}. The next return is measured from the last row"
        " that was kept."
    )
    notes.append(Note("dropped-rows", text))
    return kept._replace(series=series)


def without_gaps(sheet: Sheet, choice: Missing, notes: list[Note]) -> Sheet:
    """The sheet with its gaps handled as the user chose.

    Only the choice "own-history" leaves gaps, so that each variant can be judged on the periods
    that it has. If any gaps remain, a note whose code is "own-history" is added to `notes`. An
    error is raised if there are gaps and the choice is "refuse", or if the choice would leave no
    data.
    """
    gaps = _Gaps(sheet)
    if not gaps.count:
        return sheet
    if choice == "zero":
        notes.append(Note("filled", f"Filled {counted(gaps.count, 'missing cell')} with 0."))
        return sheet.with_cells(
            floats([x if x == x else 0.0 for x in series.cells]) if mask else series.cells
            for series, mask in zip(sheet.series, gaps.masks)
        )
    if choice == "drop-rows" and (rows := gaps.complete_rows()):
        lost = counted(sheet.periods - len(rows), "period")
        notes.append(Note("dropped-rows", f"Dropped {lost} with a missing cell."))
        return sheet.only(rows)
    if choice == "drop-variants" and gaps.count_complete_variants():
        dropped = [series.name for series in compress(sheet.series, gaps.masks)]
        text = f"Dropped {counted(len(dropped), 'variant')} with missing cells: {listed(dropped)}."
        notes.append(Note("dropped-variants", text))
        return sheet._replace(series=[s for s, mask in zip(sheet.series, gaps.masks) if not mask])
    if choice == "own-history" and (rows := gaps.complete_rows(extras_only=True)):
        return _with_own_histories(sheet, gaps, rows, notes)
    raise _gaps_error(sheet, gaps)


def _with_own_histories(sheet: Sheet, gaps: _Gaps, rows: list[int], notes: list[Note]) -> Sheet:
    """The sheet cut to `rows`, in which the extras are complete. The variants keep their gaps."""
    if len(rows) < sheet.periods:
        lost = counted(sheet.periods - len(rows), "period")
        text = f"Dropped {lost} in which a benchmark or the risk-free rate is missing."
        notes.append(Note("dropped-rows", text))
        return without_gaps(sheet.only(rows), "own-history", notes)  # there may now be no gaps
    lengths = sorted(sheet.periods - mask.count(1) for mask in gaps.of_variants)
    text = f"Each variant uses its own history, of {lengths[0]:,} to {lengths[-1]:,} periods."
    notes.append(Note("own-history", text))
    return sheet


def _gaps_error(sheet: Sheet, gaps: _Gaps) -> InputError:
    """An error that says where the first gap is, and how much data each choice would leave."""
    row, at = min((mask.find(1), at) for at, mask in enumerate(gaps.masks) if mask)
    parts: list[Part] = [
        f"{counted(gaps.count, 'cell')} {'is' if gaps.count == 1 else 'are'} missing; the first is"
        f" in {quoted(sheet.series[at].name)} at {sheet.place(row)}."
        f"{_mistyped_name_hint(sheet, gaps)} Choose what to do:"
    ]

    def offer(option: Option, variants: int, periods: int) -> None:
        if variants and periods:
            left = f" leaves {counted(variants, 'variant')} x {counted(periods, 'period')}"
            parts.extend(["\n  ", option, left])

    variants = len(gaps.of_variants)
    offer(Option("missing", "zero"), variants, sheet.periods)
    parts.append(", and is right if a gap means no trade")
    offer(Option("missing", "drop-rows"), variants, len(gaps.complete_rows()))
    offer(Option("missing", "drop-variants"), gaps.count_complete_variants(), sheet.periods)
    if any(gaps.of_variants) and gaps.complete_rows(extras_only=True):
        own = "judges each variant on its own periods, in an audit, a comparison or a Sharpe report"
        parts += ["\n  ", Option("missing", "own-history"), " ", own]

    # If the series start on different dates, offer to start just after the last gap.
    starts_differ = len({max(0, mask.find(0)) for mask in gaps.masks}) > 1
    start = max(mask.rfind(1) + 1 for mask in gaps.masks)
    if starts_differ and start < sheet.periods - 1 and sheet.timeline and sheet.timeline.is_dated:
        first_date = format_time(sheet.timeline.keys[start])
        offer(Option("start", first_date), variants, sheet.periods - start)
    return InputError(*parts)


def compounded(returns: Floats) -> float:
    """The compounded return (1 + a)(1 + b)... - 1.

    It is computed without adding and subtracting 1, which would lose digits. So the result for a
    single return is exactly that return.
    """
    total = 0.0
    for value in returns:
        total += value + total * value
    return total


def _mistyped_name_hint(sheet: Sheet, gaps: _Gaps) -> str:
    """A sentence that suggests a mistyped name, or an empty string if there is no sign of one.

    In a long-form table, which has one row per variant and time, a mistyped name splits one variant
    in two, and no choice of `missing` would join the two again. A mistyped name is suspected if a
    variant is missing in most periods, and its name did not come from a column's header.
    """
    sparsest, mask = max(zip(sheet.series, gaps.masks), key=lambda pair: pair[1].count(1))
    periods = sheet.periods - mask.count(1)
    if sparsest.name == sparsest.header or not 0 < periods < sheet.periods / 2:
        return ""
    return (
        f" {quoted(sparsest.name)} has values in only {periods:,} of {sheet.periods:,} periods; if"
        " that name is mistyped, correct it."
    )
