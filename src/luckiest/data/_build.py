"""The one path from a table to a panel."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from luckiest._core import (
    Bound,
    InputError,
    Note,
    Option,
    Window,
    counted,
    format_time,
    listed,
    parse_window,
    quoted,
    rows_between,
    window_rows,
)
from luckiest.data._missing import Grid, add_calendar, handle_missing
from luckiest.data._options import PanelOptions
from luckiest.data._panel import Panel
from luckiest.data._plausibility import refuse_counts, refuse_levels
from luckiest.data._roles import Wide, show_key, to_wide
from luckiest.data._table import Column, Floats, Table, find, floats, take
from luckiest.data._values import numbers_of, returns_from_prices


def build_panel(table: Table, options: PanelOptions) -> Panel:
    return _from_wide(table, to_wide(table, options), options)


def build_windows(table: Table, options: PanelOptions, windows: dict[str, Window]) -> list[Panel]:
    """One panel for each option's window, so that cells outside the windows do not matter."""
    if options.get("start") or options.get("end"):
        raise InputError(
            "The windows choose the dates. Leave out ", Option("start"), " and ", Option("end"), "."
        )
    wide, panels = to_wide(table, options), []
    for option, window in windows.items():
        times = _dated(wide, option, wide.times)
        window_rows(option, window, times)
        start, end = parse_window(option, window)
        first, last = start.first if start else None, end.last if end else None
        panel = _from_wide(table, wide, {**options, "start": first, "end": last})
        panels.append(replace(panel, notes=tuple(n for n in panel.notes if n.code != "date-range")))
    return panels


def _from_wide(table: Table, wide: Wide, options: PanelOptions) -> Panel:
    notes = [*table.notes, *wide.notes, *(wide.timeline.notes if wide.timeline else ())]
    variants, extras = _choose(wide, options, notes)
    grid = _convert(table, wide, variants + list(extras.values()), options, notes)
    grid = grid._replace(variants=len(variants))
    if not options.get("prices") and not options.get("returns"):
        refuse_levels(grid.names, grid.series, is_export=table.is_export)
        if table.is_export:
            refuse_counts(grid.names, grid.series)
    if calendar := options.get("calendar"):
        grid, note = add_calendar(grid, _dated(wide, "calendar", grid.times), calendar)
        notes.append(note)
    grid, more_notes, dropped, spans = handle_missing(grid, options.get("missing", "refuse"))

    extra = dict(zip(extras, grid.series[grid.variants :]))
    panel = Panel(
        names=tuple(grid.names[: grid.variants]),
        returns=tuple(grid.series[: grid.variants]),
        times=tuple(grid.times) if grid.times else None,
        notes=(*notes, *more_notes),
        dropped=dropped,
        spans=spans,
        benchmark_name=extras["benchmark"].name if "benchmark" in extras else None,
        benchmark=extra.get("benchmark"),
        risk_free_annual=options.get("risk_free_annual"),
        is_export=table.is_export,
        scale_stated=any(map(options.get, ("percent", "prices", "returns")))
        or all(column.in_percent for column in variants),
    )
    if "risk_free_column" not in extras:
        return panel
    return _in_excess(panel, extras["risk_free_column"].name, extra["risk_free_column"], options)


def _choose(
    wide: Wide, options: PanelOptions, notes: list[Note]
) -> tuple[list[Column], dict[str, Column]]:
    """The variants, and the benchmark and risk-free columns by option."""
    columns = wide.columns
    everything = columns + wide.others

    def positions(option: str) -> list[int]:
        names: Any = options.get(option)
        return [] if names is None else [find(everything, option, name) for name in names]

    extras = {
        option: find(columns, option, name)
        for option in ("benchmark", "risk_free_column")
        if (name := options.get(option)) is not None
    }
    wanted = dict.fromkeys(positions("columns") or range(len(columns)))
    unwanted = {*positions("exclude"), *extras.values()}
    variants = [columns[at] for at in wanted if at < len(columns) and at not in unwanted]
    if not variants:
        raise InputError(
            f"No column of returns is left among {listed([c.name for c in everything])}."
            " The data needs one column of numbers for each variant."
        )
    name, count = Counter(column.name for column in variants).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} variants are named {quoted(name)}. Give each its own name.")
    kept = {*extras.values(), *(at for at in wanted if at not in unwanted)}
    if left := [column.name for at, column in enumerate(columns) if at not in kept]:
        notes.append(
            Note("excluded", f"Left out as asked, and not counted as trials: {listed(left)}.")
        )
    return variants, {option: columns[at] for option, at in extras.items()}


def _dated(wide: Wide, option: str, times: Sequence[datetime] | None) -> Sequence[datetime]:
    if times is not None:
        return times
    if wide.timeline and wide.timeline.notes:
        raise InputError(*wide.timeline.notes[0].parts[:-1])
    raise InputError(Option(option), " needs a column of dates. Name it with ", Option("time"), ".")


def _convert(
    table: Table, wide: Wide, columns: list[Column], options: PanelOptions, notes: list[Note]
) -> Grid:
    """The chosen dates, as fractions."""
    times, rows = wide.times, range(len(columns[0].cells))

    def place_in(rows: range) -> Callable[[int], str]:
        def place(row: int) -> str:
            at = rows[row]
            if wide.places is None and wide.timeline:
                return show_key(wide.timeline.keys[at])
            line = table.place(wide.places[at] if wide.places else at)
            return f"{line} ({format_time(times[at])})" if times else line

        return place

    def numbers(column: Column, rows: range) -> Floats:
        part = Column(column.name, take(column.cells, rows))
        return numbers_of(
            part, place_in(rows), codes=table.is_export and not options.get("returns")
        )

    used = rows[1:] if options.get("prices") else rows
    start, end = (
        None if (when := options.get(option)) is None else Bound.parse(option, when)
        for option in ("start", "end")
    )
    if start or end:
        between = rows_between(_dated(wide, "start" if start else "end", times), start, end)
        kept = range(max(used.start, between.start), between.stop)
        if len(kept) < len(used):
            left = counted(len(used) - len(kept), "period")
            notes.append(Note("date-range", f"Left out {left} outside the dates asked for."))
        used = kept
    if not used:
        span = (
            f" It runs from {format_time(times[0])} to {format_time(times[-1])}." if times else ""
        )
        raise InputError(f"The data has no return in the periods asked for.{span}")

    series: list[Floats]
    if options.get("prices"):
        known = rows[: used.stop]
        series = [
            returns_from_prices(c.name, numbers(c, known), place_in(known))[used.start - 1 :]
            for c in columns
        ]
        notes.append(Note("prices", "Converted prices to returns from the last known price."))
    else:
        series = [numbers(column, used) for column in columns]
    if options.get("percent"):
        series = [
            values if column.in_percent else floats([value / 100 for value in values])
            for column, values in zip(columns, series)
        ]
    elif any(column.in_percent for column in columns) and not options.get("returns"):
        _refuse_mixed_scales(columns, series)
    if options.get("percent") or any(column.in_percent for column in columns):
        notes.append(Note("percent", "Converted percent to fractions."))
    names = [column.name for column in columns]
    return Grid(names, series, len(series), times and take(times, used), place_in(used))


def _refuse_mixed_scales(columns: list[Column], series: Sequence[Floats]) -> None:
    bare = [
        c.name for c, v in zip(columns, series) if not c.in_percent and any(abs(x) > 0 for x in v)
    ]
    if bare:
        raise InputError(
            f"Some columns have % signs and these have none: {listed(bare)}. Say ",
            Option("percent", True),
            " if they are percent too, or ",
            Option("returns", True),
            " if they are fractions.",
        )


def _in_excess(panel: Panel, name: str, rates: Floats, options: PanelOptions) -> Panel:
    panel.require_fractions("the risk-free rate")
    a_year = panel.facts()["observed_periods_a_year"]
    annual = a_year and a_year * sum(rates) / len(rates)
    if annual and annual > 0.25 and not options.get("returns"):
        raise InputError(
            f"The risk-free column {quoted(name)} adds up to {annual:.0%} a year, so it looks like"
            " an annual rate. Give each period's own return, or use ",
            Option("risk_free_annual"),
            ", or insist with ",
            Option("returns", True),
            ".",
        )

    def less(series: Floats) -> Floats:
        return floats([value - rate for value, rate in zip(series, rates)])

    size = f", about {annual:.1%} a year" if annual else ""
    return replace(
        panel.noted(Note("risk-free", f"Returns are in excess of {quoted(name)}{size}.")),
        returns=tuple(map(less, panel.returns)),
        benchmark=panel.benchmark and less(panel.benchmark),
        in_excess=True,
    )
