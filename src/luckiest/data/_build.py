"""Conversion of series to a `Panel` of returns, with the checks and notes that go with it.

The input is a `Dataset` of *sheets*. A sheet holds series that share their rows, in time order. The
series may hold returns, profits in money, running totals or *levels*, which are prices or equity.
*Flows* are deposits and withdrawals. A *variant* is one of the strategies that were tried.

The order of the steps in `build_panel` matters. For example, a row with a missing price is dropped
before prices become returns. If Tuesday's row is dropped, Wednesday's return then runs from
Monday's price, and no price move is lost.

A *note* is a sentence for the user that says what was done to the data.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from math import isnan

from luckiest._core import (
    Bound,
    InputError,
    Note,
    Option,
    Span,
    counted,
    format_time,
    listed,
    observed_periods_per_year,
    quoted,
)
from luckiest.data._cells import Floats, floats, is_missing, known, last_known, take
from luckiest.data._conversions import (
    annual_to_per_period,
    increments,
    returns_from_logs,
    returns_from_prices,
    returns_from_profits,
    without_flows,
)
from luckiest.data._kinds import (
    check_scale,
    is_named_percent,
    is_scale_stated,
    looks_like_percent,
    typical_move,
    unclear_units_error,
)
from luckiest.data._names import Names, french_factors, non_strategy_columns
from luckiest.data._numbers import numbers_of
from luckiest.data._options import PanelOptions
from luckiest.data._pairing import line_up_exactly
from luckiest.data._panel import Panel
from luckiest.data._periods import (
    aligned,
    all_dates,
    on_calendar,
    resampled,
    without_gaps,
    without_incomplete_prices,
)
from luckiest.data._plain import check_kinds, check_totals, divisor_of
from luckiest.data._question import question
from luckiest.data._table import WIDEST_EXPORT, Column, Dataset, Role, Sheet, show_key

# If a year's rows of a risk-free column add up to more than this, each row may hold an annual rate
# rather than its own period's return.
_MAX_RISK_FREE_RATE = 0.1
# Separate backtests whose typical profits differ by more than this factor probably had different
# capitals.
_MAX_PROFIT_RATIO = 100
_MAX_DESCRIBED = 3  # the note from `_what_was_read` describes at most this many variants


def build_panel(
    data: Dataset, options: PanelOptions, benchmark: Panel | None = None, *, is_window: bool = False
) -> Panel:
    """The panel of these series, converted and cleaned as the options say.

    `benchmark` is a series that was given separately from the data. `is_window` says that the
    caller is cutting the data into several windows of dates. In that case there is no note on the
    periods that the options `start` and `end` leave out.
    """
    start, end = _date_bound("start", options), _date_bound("end", options)
    has_prices, every = bool(options.get("prices")), options.get("every")
    range_notes = _date_range_notes(data.sheets, start, end, has_prices)
    notes = [*data.notes, *(() if is_window else range_notes)]

    # 1. Convert the values to returns as fractions. Prices are not converted until step 3.
    sheets = _converted(data, options, start, end, notes)

    # 2. Form the periods: resample to days, weeks or months, align the sheets, and add any calendar
    # dates that have no row.
    if every:
        sheets = resampled(sheets, every, options.get("missing") == "zero", notes)
    sheet = aligned(sheets)
    if calendar := options.get("calendar"):
        sheet = on_calendar(sheet, calendar, every, notes)

    # 3. Convert prices to returns.
    if has_prices:
        sheet = _prices_as_returns(sheet, start, options, notes)
    if not sheet.periods:
        raise InputError(
            "The data has no return, since a return needs two prices. Give more periods."
        )
    if _tracks_a_balance(options):
        notes += ruin_notes(sheet.variants)

    # 4. Handle missing cells. With missing="own-history" some may remain, and a note says so.
    filled = without_gaps(sheet, options.get("missing", "refuse"), notes)
    history_note = next((note for note in notes if note.code == "own-history"), None)
    kept = {series.name for series in filled.variants}
    panel = replace(
        _panel_of(filled, data, options),
        notes=tuple(notes),
        dropped=tuple(series.name for series in sheet.variants if series.name not in kept),
        is_ragged=history_note is not None,
        history_note=history_note,
        # A dropped row of prices loses no move, since the next return covers it.
        dropped_periods=0 if has_prices else sheet.periods - filled.periods,
    )

    # 5. Attach the benchmark, and subtract the risk-free rate.
    rate = next((series for series in filled.series if series.role is Role.RATE), None)
    return _with_benchmark_and_rate(panel, benchmark, rate, options)


def _tracks_a_balance(options: PanelOptions) -> bool:
    """Whether the values are prices, profits or running totals.

    Such a series implies an account balance. The balance can fall to zero, and each return depends
    on the balance that the earlier rows left.
    """
    return any(map(options.get, ("prices", "capital", "cumulative")))


def _converted(
    data: Dataset, options: PanelOptions, start: Bound | None, end: Bound | None, notes: list[Note]
) -> list[Sheet]:
    """The sheets, cut to the date range, checked, and converted to returns as fractions.

    Prices are an exception: they stay as prices, and their rows before `start` are kept. Profits
    and running totals are converted first and cut at `start` afterwards, since their returns depend
    on the earlier rows.
    """
    needs_earlier_rows = _tracks_a_balance(options)
    sheets = [_between(sheet, None if needs_earlier_rows else start, end) for sheet in data.sheets]
    data = data._replace(sheets=[_as_numbers(sheet, data, options) for sheet in sheets])
    capitals = _capitals(data.sheets, options.get("capital"))
    if needs_earlier_rows or data.are_trades:
        notes += _what_was_read(data.sheets, start, options)
    if options.get("cumulative"):
        check_totals(data, capitals, options)
        data = data._replace(sheets=[_totals_as_gains(sheet, options) for sheet in data.sheets])
    check_kinds(data, capitals, options)
    check_scale(data.sheets, options)
    notes += _unit_notes(data.sheets, options)
    sheets = [_as_fractions(sheet, capitals, options) for sheet in data.sheets]
    if capitals:
        _refuse_if_all_ruined(sheets)
    return sheets if options.get("prices") else [_between(sheet, start, None) for sheet in sheets]


def _what_was_read(sheets: list[Sheet], start: Bound | None, options: PanelOptions) -> list[Note]:
    """A summary of the first few variants, for users to check against their backtester."""
    variants = [(sheet, one) for sheet in sheets for one in sheet.variants]
    sheets_of_one = (_between(sheet._replace(series=[one]), start, None) for sheet, one in variants)
    summaries = (
        _summary(sheet, options) for sheet in sheets_of_one if known(sheet.series[0].cells)
    )
    lines = list(islice(summaries, _MAX_DESCRIBED))
    more = f"; and {len(variants) - len(lines):,} more" if len(lines) < len(variants) else ""
    return [Note("read", f"Read {'; '.join(lines)}{more}.")] if lines else []


def _summary(sheet: Sheet, options: PanelOptions) -> str:
    """A description of a sheet's only series: its name, its values and its range of dates.

    Prices and running totals are described by their first and last values, and other series by
    their sum.
    """
    (series,) = sheet.series
    rows = [row for row, value in enumerate(series.cells) if not isnan(value)]
    values = known(series.cells)
    text = quoted(series.header) + (
        "" if series.name == series.header else f" of {quoted(series.name)}"
    )
    if options.get("prices") or options.get("cumulative"):
        text += f", which goes from {values[0]:,.10g} to {values[-1]:,.10g}"
    else:
        text += f", which adds up to {math.fsum(values):,.10g} over {counted(len(values), 'row')}"
    if sheet.timeline and sheet.timeline.is_dated:
        keys = sheet.timeline.keys
        text += f" between {show_key(keys[rows[0]])} and {show_key(keys[rows[-1]])}"
    return text


def _date_bound(option: str, options: PanelOptions) -> Bound | None:
    """The date that the option `start` or `end` gives, or None if that option is not set."""
    when = options.get(option)
    return None if when is None else Bound.parse(option, when)


def _date_range_notes(
    sheets: Sequence[Sheet], start: Bound | None, end: Bound | None, has_prices: bool
) -> list[Note]:
    """A note on the periods outside `start` and `end`. A range that holds no return is refused."""
    if not start and not end:
        return []
    times = all_dates(sheets, "start" if start else "end")
    with_returns = times[1:] if has_prices else times
    kept = len(Span(start, end).rows(with_returns))
    if not kept:
        raise InputError(
            "The data has no return in the periods asked for. It runs from"
            f" {format_time(times[0])} to {format_time(times[-1])}."
        )
    text = f"Left out {counted(len(with_returns) - kept, 'period')} outside the dates asked for."
    return [Note("date-range", text)] if kept < len(with_returns) else []


def _between(sheet: Sheet, start: Bound | None, end: Bound | None) -> Sheet:
    """The sheet cut to the rows from `start` to `end`. A bound of None sets no limit."""
    return sheet.only(Span(start, end).rows(sheet.dates("start"))) if start or end else sheet


def _as_numbers(sheet: Sheet, data: Dataset, options: PanelOptions) -> Sheet:
    """The sheet with every cell converted to a number. A cell that is not a number is refused.

    A code such as -99.99 normally marks a missing value. But -99.99 could be a real amount of
    money, so it is read as a number in cash flows, and in every series if the option `capital` is
    given.
    """
    has_codes = not options.get("capital")
    try:
        return sheet.with_cells(
            numbers_of(s.name, s.cells, sheet.place, codes=has_codes and s.role is not Role.FLOWS)
            for s in sheet.series
        )
    except InputError as error:
        if len(sheet.series) == 1:
            raise
        # `question` adds a list of the table's columns to the error, and asks which to read.
        raise question(data.table, options, *error.args, are_trades=data.are_trades) from None


def _unit_notes(sheets: Sequence[Sheet], options: PanelOptions) -> list[Note]:
    """A note for each conversion that is applied to the values, such as percent to fractions."""
    notes = []
    if options.get("percent") or any(s.in_percent for sheet in sheets for s in sheet.series):
        notes.append(Note("percent", "Converted percent to fractions."))
    if options.get("log"):
        notes.append(Note("log-returns", "Converted log returns to simple returns."))
    if how := options.get("cumulative"):
        text = (
            f"Converted the {how} totals to one value per period. If the first row is 0, it is"
            " taken as the starting point and not as a period."
        )
        notes.append(Note("cumulative", text))
    if capital := options.get("capital"):
        start = "each variant's own capital" if isinstance(capital, Mapping) else f"{capital:,.10g}"
        text = f"Each return is the profit divided by the previous balance, starting from {start}."
        notes.append(Note("capital", text))
    if (flows := options.get("flows")) is not None:
        text = f"Removed the deposits and withdrawals in {quoted(flows)} from each row's gain."
        notes.append(Note("flows", text))
    if options.get("prices"):
        text = "Converted prices to returns, each measured from the last known price."
        notes.append(Note("prices", text))
    return notes


def _totals_as_gains(sheet: Sheet, options: PanelOptions) -> Sheet:
    """The sheet with each running total converted to the gain or loss of each period.

    The first row is dropped if every variant is 0 or missing there. It is only a starting point.
    """

    def per_period(series: Column) -> Floats:
        if series.role is Role.RATE:
            return series.cells
        summed = increments(series.cells, None)  # plain differences, with no compounding
        if options.get("cumulative") == "summed":
            return summed
        if not (series.in_percent or is_scale_stated(options)) and looks_like_percent([summed]):
            raise unclear_units_error("compounding")
        hundred_percent = divisor_of(series, capitals={}, options=options)  # either 1 or 100
        return increments(series.cells, hundred_percent)

    starts_with_zeros = sheet.periods and all(
        series.cells[0] == 0 or is_missing(series.cells[0]) for series in sheet.variants
    )
    return sheet.with_cells(map(per_period, sheet.series)).only(
        range(1 if starts_with_zeros else 0, sheet.periods)
    )


def _capitals(
    sheets: Sequence[Sheet], capital: float | Mapping[str, float] | None
) -> dict[str, float]:
    """The starting capital of each series of profits in money, by name.

    If `capital` is a mapping, its keys are names or patterns, such as "trend*". Each series gets
    the amount of the first key that matches the series' name.
    """
    profits = [s for sheet in sheets for s in sheet.series if s.role is Role.PROFIT]
    if not isinstance(capital, Mapping):
        _check_shared_capital(profits)
        return {series.name: capital for series in profits} if capital else {}
    names = Names(series.name for series in profits)
    found: dict[str, float] = {}
    for label, amount in reversed(list(capital.items())):  # so earlier keys overwrite later ones
        matches = names.every("capital", [label])  # the positions of the names that match
        found |= {names.names[at]: amount for at in matches}
    if lacking := [name for name in names.names if name not in found]:
        raise InputError(Option("capital"), f" has no amount for {listed(lacking)}. Add them.")
    return found


def _check_shared_capital(profits: Sequence[Column]) -> None:
    """Refuse a single capital for separate backtests whose profits differ greatly in size."""
    # A series is a separate backtest, or *run*, if it came from its own file or from a table with a
    # column of variants' names. Such a series is named after that file or variant, so its name
    # differs from its header.
    runs = [series for series in profits if series.name != series.header]
    sizes = sorted((size, run.name) for run in runs if (size := typical_move(known(run.cells))))
    if sizes and sizes[-1][0] > _MAX_PROFIT_RATIO * sizes[0][0]:
        (small, smallest_run), (large, largest_run) = sizes[0], sizes[-1]
        raise InputError(
            f"A typical profit is {small:,.6g} in {quoted(smallest_run)} but {large:,.6g} in"
            f" {quoted(largest_run)}, so one capital may not fit both. Give each its own capital,"
            " by name or pattern, with ",
            Option("capital"),
            f". Write {smallest_run}:AMOUNT,{largest_run}:AMOUNT in a shell, or a mapping in"
            " Python.",
        )


def _refuse_if_all_ruined(sheets: Sequence[Sheet]) -> None:
    """Refuse the capital as too small if every variant loses all of it before its last row."""
    variants = [series for sheet in sheets for series in sheet.variants]
    if all(min(known(series.cells[:-1]), default=0) <= -1 for series in variants):
        raise InputError(
            f"{quoted(variants[0].name)} loses all its capital before its last row. Give a larger ",
            Option("capital"),
            ".",
        )


def ruin_notes(series: Iterable[Column]) -> list[Note]:
    """A note that names the variants which lost everything, if any did."""
    ruined = [one.name for one in series if min(known(one.cells), default=0) <= -1]
    text = (
        "These variants lost everything, and still count as trials, with returns of 0 afterwards:"
        f" {listed(ruined)}."
    )
    return [Note("ruined", text)] if ruined else []


def _as_fractions(sheet: Sheet, capitals: Mapping[str, float], options: PanelOptions) -> Sheet:
    """The sheet with returns as fractions, and with any cash flows removed from prices."""
    flows = next((series.cells for series in sheet.series if series.role is Role.FLOWS), None)

    def convert(series: Column) -> Floats:
        name, values = series.name, series.cells
        if series.role is Role.LEVEL:
            # If a benchmark shares a sheet with variants, the sheet's flows apply only to the
            # variants. A benchmark has a sheet to itself if it came from its own file, or from its
            # own rows of a long-form table. That sheet's flows do apply to the benchmark.
            # Such a benchmark is named after its file or its rows, and not after its header.
            has_own_sheet = name != series.header and not sheet.variants
            if flows is None or not (series.is_variant or has_own_sheet):
                return values
            return without_flows(name, values, flows, sheet.place)
        if series.role is Role.PROFIT and not series.in_percent:
            return returns_from_profits(values, capitals[name])
        if options.get("percent") and not series.in_percent:
            values = floats([value / 100 for value in values])
        if options.get("log") and series.role is Role.RETURNS:
            values = returns_from_logs(name, values)
        if series.role is Role.RATE and options.get("risk_free_per") == "year":
            values = annual_to_per_period(
                name, values, observed_periods_per_year(sheet.dates("risk_free_per")) or 1
            )
        return values

    sheet = sheet._replace(series=[s for s in sheet.series if s.role is not Role.FLOWS])
    return sheet.with_cells(map(convert, sheet.series))


def _prices_as_returns(
    sheet: Sheet, start: Bound | None, options: PanelOptions, notes: list[Note]
) -> Sheet:
    """The sheet with returns in place of prices, and without the row of starting prices."""
    sheet = _from_last_price_before(sheet, start)
    if options.get("missing") == "drop-rows":
        sheet = without_incomplete_prices(sheet, notes)
    return sheet.with_cells(
        returns_from_prices(s.cells) if s.role is Role.LEVEL else s.cells for s in sheet.series
    ).only(range(1, sheet.periods))


def _from_last_price_before(sheet: Sheet, start: Bound | None) -> Sheet:
    """The rows from `start` on, preceded by a row of each series' last price before `start`."""
    first = Span(start, None).rows(sheet.dates("start")).start if start else 0
    if first == 0:
        return sheet
    return sheet.only(range(first - 1, sheet.periods)).with_cells(
        floats([last_known(s.cells[:first]), *s.cells[first:]]) for s in sheet.series
    )


def _panel_of(sheet: Sheet, data: Dataset, options: PanelOptions) -> Panel:
    """The panel of a cleaned sheet, with the labels and parameters that its headers give."""
    long_short, non_trials = _factors_and_non_trials(sheet, data, options)
    variants = sheet.variants
    # This list is empty unless the dates could be read either day first or month first.
    day_month_notes = sheet.timeline.notes() if sheet.timeline else []
    is_stated = is_scale_stated(options) or all(series.in_percent for series in variants)
    return Panel(
        names=tuple(series.name for series in variants),
        returns=tuple(series.cells for series in variants),
        times=tuple(sheet.timeline.keys) if sheet.timeline and sheet.timeline.is_dated else None,
        index=sheet.timeline.period_numbers() if sheet.timeline else None,
        # If an analysis needs the ambiguous dates, the note's text becomes its error message.
        time_doubt=day_month_notes[0].parts if day_month_notes else (),
        reordered=data.reordered,
        benchmarks={series.name: series.cells for series in sheet.series if series.is_benchmark},
        risk_free_annual=options.get("risk_free_annual"),
        is_export=data.table.is_file_or_frame,
        tool=data.table.tool or None,
        long_short=long_short,
        not_trials=non_trials,
        scale_stated=is_stated,
        named_percent=not is_stated and any(map(is_named_percent, variants)),
        labels={series.name: series.label for series in variants if series.label is not None},
        parameters={series.name: series.parameters for series in variants if series.parameters},
    )


def _factors_and_non_trials(
    sheet: Sheet, data: Dataset, options: PanelOptions
) -> tuple[frozenset[str], dict[str, str]]:
    """The values of `Panel.long_short` and `Panel.not_trials` that the series' names imply.

    - `long_short` holds the names of the Fama-French factors.
    - `not_trials` holds the series whose names, such as "benchmark", suggest that they are not
      strategies. It is left empty if the user gave the option `columns` or `returns`, or if the
      table is the recognised output of a backtester or broker.

    A table with very many series is taken to be a parameter sweep, so both results are empty.
    """
    # The two counts can differ widely: a long-form table has few columns, but many series.
    mean_width = (len(data.table.columns) + len(sheet.series)) / 2
    if mean_width > WIDEST_EXPORT:  # wider than any table that a backtester or broker writes
        return frozenset(), {}
    names = [series.name for series in sheet.series]
    factors = french_factors([*names, *(column.name for column in data.table.columns)])
    long_short = frozenset(s.name for s in sheet.series if s.name in factors or s.header in factors)
    is_known_export = bool(data.table.tool)
    are_all_trials = options.get("columns") or options.get("returns") or is_known_export
    return long_short, {} if are_all_trials else non_strategy_columns(names)


def _with_benchmark_and_rate(
    panel: Panel, benchmark: Panel | None, rate: Column | None, options: PanelOptions
) -> Panel:
    """The panel with its benchmark attached, and with the risk-free rate subtracted.

    `rate` is the data's own risk-free column, or None. The option `risk_free_column` may instead
    refer to a rate in the benchmark's file.
    """
    if benchmark is not None:
        periods, panel = panel.periods, panel.against(benchmark)
        if rate:  # aligning with the benchmark may have dropped the first period
            rate = rate._replace(cells=rate.cells[periods - panel.periods :])
        elif benchmark.risk_free and options.get("risk_free_column") is not None:
            rows = line_up_exactly(panel, benchmark, "the benchmark")
            rate = Column("RF", take(benchmark.risk_free, rows))
    if labels := options.get("long_short"):
        names = Names([*panel.names, *panel.benchmarks])
        named = (names.names[at] for at in names.every("long_short", labels))
        panel = replace(panel, long_short=panel.long_short.union(named))
    return _less_risk_free(panel, rate, options) if rate else panel


def _less_risk_free(panel: Panel, rate: Column, options: PanelOptions) -> Panel:
    """The panel with a column of risk-free returns subtracted.

    A column that seems to hold annual rates is refused, unless the option `risk_free_per` says
    whether the rates are per year or per period.
    """
    panel.require_fractions("the risk-free rate")
    periods_a_year = panel.facts()["observed_periods_a_year"]
    annual = periods_a_year * sum(rate.cells) / len(rate.cells) if periods_a_year else 0.0
    if annual > _MAX_RISK_FREE_RATE and not options.get("risk_free_per"):
        raise InputError(
            f"The risk-free column {quoted(rate.name)} adds up to {annual:.0%} a year, so it looks"
            " like an annual rate. Say ",
            Option("risk_free_per", "year"),
            " if it is, or ",
            Option("risk_free_per", "period"),
            " if it is each period's own return.",
        )
    size = f", about {annual:.1%} a year" if annual else ""
    note = Note("risk-free", f"Returns are in excess of {quoted(rate.name)}{size}.")
    return panel.noted(note).less(rate.cells)
