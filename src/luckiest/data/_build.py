"""The one path from series to a panel. The order of its steps is what keeps every move."""

import math
import struct
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from math import nan
from typing import Any

from luckiest._core import (
    Bound,
    InputError,
    Note,
    Option,
    Part,
    Window,
    counted,
    format_time,
    parse_window,
    quoted,
    rows_between,
    window_rows,
)
from luckiest.data._options import PanelOptions, also_excluding
from luckiest.data._panel import Panel
from luckiest.data._periods import (
    aligned,
    joined,
    on_calendar,
    without_gaps,
    without_incomplete_prices,
)
from luckiest.data._plausibility import (
    check_scale,
    is_named_percent,
    is_scale_stated,
    refuse_implausible,
)
from luckiest.data._shapes import dataset_of
from luckiest.data._table import (
    Column,
    Dataset,
    Floats,
    Place,
    RawTable,
    Role,
    Sheet,
    are_numbers,
    compact,
    floats,
    is_below_two,
    is_ordinary,
    known,
)

_HIGHEST_RATE = 0.25  # a year; more is likelier an annual rate written in each row


# How Ken French's library and others write a missing value; the last is -99.99 as a float32.
_MISSING_CODES = (-99.99, -999.0, *struct.unpack("f", struct.pack("f", -99.99)))
_CODE_BYTES = [struct.pack("d", code) for code in _MISSING_CODES]


def build_windows(
    table: RawTable, options: PanelOptions, windows: dict[str, Window]
) -> list[Panel]:
    """One panel for each option's window, so that cells outside the windows do not matter."""
    data, panels = dataset_of([table], options), []
    for option, window in windows.items():
        window_rows(option, window, _all_dates(data.sheets, option))
        start, end = parse_window(option, window)
        first, last = start.first if start else None, end.last if end else None
        panels.append(build_panel(data, {**options, "start": first, "end": last}, is_window=True))
    return panels


def build_panel(
    data: Dataset, options: PanelOptions, benchmark: Panel | None = None, *, is_window: bool = False
) -> Panel:
    """`benchmark` is a series given apart. A window needs no note on the periods outside it."""
    start, end = _bound("start", options), _bound("end", options)
    has_prices, every = bool(options.get("prices")), options.get("every")
    range_notes = _range_notes(data.sheets, start, end, has_prices)
    notes = [*data.notes, *(() if is_window else range_notes)]

    # 1. Numbers. A price or a balance depends on the rows before the first date, so those stay.
    looks_back = has_prices or options.get("capital")
    sheets = [_between(sheet, None if looks_back else start, end) for sheet in data.sheets]
    missing_codes = data.is_export and not options.get("returns") and not options.get("capital")
    sheets = [_as_numbers(sheet, missing_codes) for sheet in sheets]
    refuse_implausible(data._replace(sheets=sheets), options)

    # 2. Each row as a fraction. Prices stay prices until the periods are settled.
    check_scale(sheets, options)
    notes += _unit_notes(sheets, options)
    sheets = [_as_fractions(sheet, options) for sheet in sheets]
    if not has_prices:
        sheets = [_between(sheet, start, None) for sheet in sheets]

    # 3. The periods.
    if every:
        sheets = joined(sheets, every, options.get("missing") == "zero", notes)
    sheet = aligned(sheets)
    if calendar := options.get("calendar"):
        sheet = on_calendar(sheet, calendar, every, notes)

    # 4. Prices become returns.
    if has_prices:
        sheet = _from_last_price_before(sheet, start)
        if options.get("missing") == "drop-rows":
            sheet = without_incomplete_prices(sheet, notes)
        sheet = sheet.holding(
            returns_from_prices(s.cells) if s.role is Role.LEVEL else s.cells for s in sheet.series
        ).only(range(1, sheet.periods))
    if not sheet.periods:
        raise InputError("The data has no return: one price is only a start. Give more periods.")

    # 5. Missing cells.
    advice: list[Part] = []
    rows = sheet.periods + 1 if has_prices else sheet.periods  # the first price gave no return
    share_no_time = sum(own.periods for own in sheets) <= rows
    if data.split_by and share_no_time:
        advice = ["\n  ", also_excluding(data.split_by, options), " if this is really one series"]
    whole, spans = without_gaps(sheet, options.get("missing", "refuse"), notes, advice)
    kept = {series.name for series in whole.variants}
    panel = replace(
        _panel_of(whole, data, options),
        notes=tuple(notes),
        dropped=tuple(series.name for series in sheet.variants if series.name not in kept),
        spans=spans,
        has_holes=whole.periods < sheet.periods and not has_prices,
    )

    # 6. What the returns are measured against.
    if benchmark is not None:
        panel = panel.against(benchmark)
    rate = next((series for series in whole.series if series.role is Role.RATE), None)
    return _in_excess(panel, rate, options) if rate else panel


def _bound(option: str, options: PanelOptions) -> Bound | None:
    when = options.get(option)
    return None if when is None else Bound.parse(option, when)


def _all_dates(sheets: Sequence[Sheet], option: str) -> Sequence[datetime]:
    if len(sheets) == 1:
        return sheets[0].dates(option)
    times = set().union(*(sheet.dates(option) for sheet in sheets))
    if len({time.tzinfo is None for time in times}) > 1:
        aligned(sheets)  # which refuses, and names the two runs
    return sorted(times)


def _range_notes(
    sheets: Sequence[Sheet], start: Bound | None, end: Bound | None, has_prices: bool
) -> list[Note]:
    if not start and not end:
        return []
    times = _all_dates(sheets, "start" if start else "end")
    with_returns = times[1:] if has_prices else times
    kept = len(rows_between(with_returns, start, end))
    if not kept:
        raise InputError(
            "The data has no return in the periods asked for. It runs from"
            f" {format_time(times[0])} to {format_time(times[-1])}."
        )
    text = f"Left out {counted(len(with_returns) - kept, 'period')} outside the dates asked for."
    return [Note("date-range", text)] if kept < len(with_returns) else []


def _between(sheet: Sheet, start: Bound | None, end: Bound | None) -> Sheet:
    return sheet.only(rows_between(sheet.dates("start"), start, end)) if start or end else sheet


def _as_numbers(sheet: Sheet, missing_codes: bool) -> Sheet:
    """`missing_codes` says that values such as -99.99 stand for a missing cell."""
    return sheet.holding(
        numbers_of(s.name, s.cells, sheet.place, codes=missing_codes and s.role is not Role.FLOWS)
        for s in sheet.series
    )


def _unit_notes(sheets: Sequence[Sheet], options: PanelOptions) -> list[Note]:
    notes = []
    if options.get("percent") or any(s.in_percent for sheet in sheets for s in sheet.series):
        notes.append(Note("percent", "Converted percent to fractions."))
    if options.get("log"):
        notes.append(Note("log-returns", "Converted log returns to simple returns."))
    if capital := options.get("capital"):
        text = f"Each return is the profit over the balance before it, from {capital:,.10g}."
        notes.append(Note("capital", text))
    if (flows := options.get("flows")) is not None:
        notes.append(Note("flows", f"Took the money in {quoted(flows)} out of each row's gain."))
    if options.get("prices"):
        notes.append(Note("prices", "Converted prices to returns from the last known price."))
    return notes


def _as_fractions(sheet: Sheet, options: PanelOptions) -> Sheet:
    flows = next((series.cells for series in sheet.series if series.role is Role.FLOWS), None)
    capital = options.get("capital")

    def convert(series: Column) -> Floats:
        name, values = series.name, series.cells
        if series.role is Role.LEVEL:
            if flows is None or not series.is_variant:
                return values
            return without_flows(name, values, flows, sheet.place)
        if series.role is Role.PROFIT and capital and not series.in_percent:
            advice = ("Give a larger ", Option("capital"), ".")
            return returns_from_profits(name, values, capital, sheet.place, advice)
        if options.get("percent") and not series.in_percent:
            values = floats([value / 100 for value in values])
        if options.get("log") and series.role is Role.RETURNS:
            values = returns_from_logs(name, values)
        return values

    if flows is None and not any(map(options.get, ("capital", "percent", "log"))):
        return sheet
    sheet = sheet._replace(series=[s for s in sheet.series if s.role is not Role.FLOWS])
    return sheet.holding(map(convert, sheet.series))


def _from_last_price_before(sheet: Sheet, start: Bound | None) -> Sheet:
    """The rows from `start` on, after one that holds each series' last known price."""
    base = rows_between(sheet.dates("start"), start, None).start - 1 if start else 0
    if base <= 0:
        return sheet

    def rebased(values: Floats) -> Floats:
        last = next((price for price in reversed(values[: base + 1]) if price == price), nan)
        return floats([last, *values[base + 1 :]])

    return sheet.only(range(base, sheet.periods)).holding(rebased(s.cells) for s in sheet.series)


def _panel_of(sheet: Sheet, data: Dataset, options: PanelOptions) -> Panel:
    variants, doubts = sheet.variants, sheet.timeline.notes() if sheet.timeline else []
    benchmark = next((series for series in sheet.series if series.is_benchmark), None)
    is_stated = is_scale_stated(options) or all(series.in_percent for series in variants)
    return Panel(
        names=tuple(series.name for series in variants),
        returns=tuple(series.cells for series in variants),
        times=tuple(sheet.timeline.keys) if sheet.timeline and sheet.timeline.is_dated else None,
        time_doubt=doubts[0].parts if doubts else (),
        reordered=data.reordered,
        benchmark_name=benchmark.name if benchmark else None,
        benchmark=benchmark.cells if benchmark else None,
        risk_free_annual=options.get("risk_free_annual"),
        is_export=data.is_export,
        scale_stated=is_stated,
        named_percent=not is_stated and any(map(is_named_percent, variants)),
        labels={series.name: series.label for series in variants if series.label is not None},
        parameters={series.name: series.parameters for series in variants if series.parameters},
    )


def _in_excess(panel: Panel, rate: Column, options: PanelOptions) -> Panel:
    panel.require_fractions("the risk-free rate")
    a_year = panel.facts()["observed_periods_a_year"]
    annual = a_year * sum(rate.cells) / len(rate.cells) if a_year else 0.0
    if annual > _HIGHEST_RATE and not options.get("returns"):
        insist = () if options.get("prices") else (", or insist with ", Option("returns", True))
        raise InputError(
            f"The risk-free column {quoted(rate.name)} adds up to {annual:.0%} a year, so it looks"
            " like an annual rate. Give each period's own return as a fraction, or use ",
            Option("risk_free_annual"),
            " in its place",
            *insist,
            ".",
        )
    size = f", about {annual:.1%} a year" if annual else ""
    note = Note("risk-free", f"Returns are in excess of {quoted(rate.name)}{size}.")
    return panel.noted(note).less(rate.cells)


def numbers_of(name: str, cells: Sequence[Any], place: Place, *, codes: bool = False) -> Floats:
    """The cells as numbers, with NaN where one is missing. Anything else is refused.

    With `codes`, those in `_MISSING_CODES` are missing too.
    """

    def refuse(row: int, fault: str) -> InputError:
        return InputError(f"{quoted(cells[row])} in {quoted(name)} at {place(row)} {fault}")

    if are_numbers(cells):
        values = cells
    else:
        for row, cell in enumerate(cells):
            if not _is_number(cell):
                raise refuse(row, "is not a number. Correct it, or leave the column out.")
        values = floats(cells)
    if not is_ordinary(values):
        largest = max(map(abs, known(values)), default=0)
        if largest > 1e96 or 0 < largest < 1e-96:
            row = list(map(abs, values)).index(largest)
            raise refuse(row, "cannot be a return. Correct it; a division by zero is one cause.")
    if (
        codes
        and not is_below_two(values)
        and any(map(compact(values).tobytes().__contains__, _CODE_BYTES))
    ):
        uncoded = floats([nan if value in _MISSING_CODES else value for value in values])
        if not any(value < -100 for value in uncoded):  # else this is money, and -999 is a loss
            return uncoded
    return values


def _is_number(cell: Any) -> bool:
    if type(cell).__name__ in ("bool", "bool_", "datetime64"):
        return False
    try:
        floats([cell])
    except struct.error:
        return False
    return True


def returns_from_prices(prices: Floats) -> Floats:
    """The first is missing. After a gap, the return runs from the last known price."""
    returns, last = [], nan
    for price in prices:
        returns.append(price / last - 1)
        if price == price:
            last = price
    return floats(returns)


def returns_from_logs(name: str, logs: Floats) -> Floats:
    if max(known(logs), default=0) > 200:
        raise InputError(
            f"{quoted(name)} is too large for log returns. Leave out ", Option("log", True), "."
        )
    return floats(list(map(math.expm1, logs)))


def returns_from_profits(
    name: str, profits: Floats, capital: float, place: Place, advice: Sequence[Part]
) -> Floats:
    """Each profit over the balance before it."""
    returns, balance = [], capital
    for row, profit in enumerate(profits):
        if profit == 0 or profit != profit:
            returns.append(profit)
            continue
        if balance <= 0:
            raise InputError(
                f"{quoted(name)} has lost all its capital before {place(row)}, so it has no"
                " return there. ",
                *advice,
            )
        returns.append(profit / balance)
        balance += profit
    return floats(returns)


def without_flows(name: str, levels: Floats, flows: Floats, place: Place) -> Floats:
    """The curve that the first balance would have followed, had nothing been paid in or out."""
    curve, value, last, paid = [], 1.0, nan, 0.0
    for row, (level, flow) in enumerate(zip(levels, flows)):
        if flow == flow:  # a blank means that nothing was paid
            paid += flow
        if level != level:
            curve.append(nan)
            continue
        if last == last:
            if level <= paid:
                raise InputError(
                    f"{quoted(name)} is {level:g} at {place(row)}, no more than the {paid:g} just"
                    " paid in. A row's level must include its flow: correct one of the two."
                )
            value *= (level - paid) / last
        curve.append(value)
        last, paid = level, 0.0
    return floats(curve)
