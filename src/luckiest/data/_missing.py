"""Missing cells: refused with a way out, or handled as the user chose."""

from collections.abc import Callable, Sequence
from datetime import datetime
from math import nan
from typing import NamedTuple

from luckiest._core import DAY, InputError, Note, Option, Part, counted, format_time, listed, quoted
from luckiest.data._table import Floats, check_size, floats, is_ordinary


class Grid(NamedTuple):
    """The series in use: `variants` of them, then any benchmark and risk-free rate."""

    names: list[str]
    series: Sequence[Floats]
    variants: int
    times: Sequence[datetime] | None
    place: Callable[[int], str]


class Filled(NamedTuple):
    grid: Grid
    notes: tuple[Note, ...] = ()
    dropped: tuple[str, ...] = ()
    spans: tuple[range, ...] | None = None


def add_calendar(grid: Grid, times: Sequence[datetime], calendar: str) -> tuple[Grid, Note]:
    """Add the dates that have no row, as missing cells."""
    row_on = {time.date(): row for row, time in enumerate(times)}
    if len(row_on) < len(times):
        raise InputError(Option("calendar"), " is for daily returns, but these have several a day.")
    span = (times[-1].date() - times[0].date()).days + 1
    check_size(span, len(grid.series))
    days = [times[0] + DAY * offset for offset in range(span)]
    days = [day for day in days if calendar == "daily" or day.weekday() < 5 or day.date() in row_on]
    rows = [row_on.get(day.date(), -1) for day in days]
    full = [times[row] if row >= 0 else day for row, day in zip(rows, days)]
    series = [floats([values[row] if row >= 0 else nan for row in rows]) for values in grid.series]
    added = grid._replace(series=series, times=full, place=lambda row: format_time(full[row]))
    return added, Note("calendar", f"Added {counted(len(rows) - len(times), 'date')} with no row.")


def handle_missing(grid: Grid, choice: str) -> Filled:
    gaps = [
        [] if is_ordinary(values) else [row for row, value in enumerate(values) if value != value]
        for values in grid.series
    ]
    cells = sum(map(len, gaps))
    if not cells:
        return Filled(grid)
    if choice == "zero":
        series = [floats([x if x == x else 0.0 for x in values]) for values in grid.series]
        note = Note("filled", f"Filled {counted(cells, 'missing cell')} with 0.")
        return Filled(grid._replace(series=series), (note,))
    if choice == "drop-rows" and (rows := _complete_rows(grid, gaps)):
        lost = counted(len(grid.series[0]) - len(rows), "period")
        kept = grid._replace(
            series=[floats([values[row] for row in rows]) for values in grid.series],
            times=grid.times and [grid.times[row] for row in rows],
        )
        return Filled(kept, (Note("dropped-rows", f"Dropped {lost} with a missing cell."),))
    if choice == "drop-variants" and _complete_variants(grid, gaps):
        dropped = tuple(name for name, gap in zip(grid.names, gaps) if gap)
        kept = grid._replace(
            names=[name for name, gap in zip(grid.names, gaps) if not gap],
            series=[values for values, gap in zip(grid.series, gaps) if not gap],
            variants=grid.variants - len(dropped),
        )
        text = f"Dropped {counted(len(dropped), 'variant')} with missing cells: {listed(dropped)}."
        return Filled(kept, (Note("dropped-variants", text),), dropped)
    if choice == "own-history" and (spans := _own_spans(grid, gaps)):
        lengths = sorted(map(len, spans))
        text = f"Each variant uses its own history, of {lengths[0]:,} to {lengths[-1]:,} periods."
        return Filled(grid, (Note("own-history", text),), spans=spans)
    raise _refusal(grid, gaps, cells)


def _complete_rows(grid: Grid, gaps: list[list[int]]) -> list[int]:
    return sorted(set(range(len(grid.series[0]))).difference(*gaps))


def _complete_variants(grid: Grid, gaps: list[list[int]]) -> int:
    return 0 if any(gaps[grid.variants :]) else gaps[: grid.variants].count([])


def _span(gap: list[int], periods: int) -> range:
    """From the first known value to the last."""
    leading = next((i for i, row in enumerate(gap) if row != i), len(gap))
    trailing = next((i for i, row in enumerate(reversed(gap)) if row != periods - 1 - i), len(gap))
    return range(leading, periods - trailing)


def _own_spans(grid: Grid, gaps: list[list[int]]) -> tuple[range, ...]:
    """Each variant's span, or nothing if a history is empty or has a hole."""
    periods = len(grid.series[0])
    spans = tuple(_span(gap, periods) for gap in gaps[: grid.variants])
    unbroken = all(span and len(span) + len(gap) == periods for span, gap in zip(spans, gaps))
    return spans if unbroken and not any(gaps[grid.variants :]) else ()


def _refusal(grid: Grid, gaps: list[list[int]], cells: int) -> InputError:
    periods = len(grid.series[0])
    row, at = min((gap[0], at) for at, gap in enumerate(gaps) if gap)

    def leaves(variants: int, rows: int) -> str:
        return f" leaves {counted(variants, 'variant')} x {counted(rows, 'period')}"

    parts: list[Part] = [
        f"{counted(cells, 'cell')} {'is' if cells == 1 else 'are'} missing; the first is in"
        f" {quoted(grid.names[at])} at {grid.place(row)}. Choose what to do:\n  ",
        Option("missing", "zero"),
        leaves(grid.variants, periods) + ", and is right if a gap means no trade\n  ",
        Option("missing", "drop-rows"),
        leaves(grid.variants, len(_complete_rows(grid, gaps))) + "\n  ",
        Option("missing", "drop-variants"),
        leaves(_complete_variants(grid, gaps), periods) + "\n  ",
        Option("missing", "own-history"),
        " keeps each variant's own span, in the Sharpe report only"
        if _own_spans(grid, gaps)
        else " cannot be used, since a history is empty or has a gap inside it",
    ]
    # From each variant's last gap on, it and those that were complete earlier have no gaps.
    earliest = max((gap[-1] + 1 for gap in gaps[grid.variants :] if gap), default=0)
    starts = sorted(max(earliest, gap[-1] + 1 if gap else 0) for gap in gaps[: grid.variants])
    kept, start = max(enumerate(starts, 1), key=lambda pair: pair[0] * (periods - pair[1]))
    if grid.times and len({_span(gap, periods).start for gap in gaps}) > 1:
        choices = dict.fromkeys([(kept, start), (grid.variants, starts[-1])])
        for kept, start in (choice for choice in choices if 0 < choice[1] < periods - 1):
            parts += ["\n  ", Option("start", format_time(grid.times[start]))]
            parts += [" with ", Option("missing", "drop-variants")] * (kept < grid.variants)
            parts += [leaves(kept, periods - start)]
    return InputError(*parts)
