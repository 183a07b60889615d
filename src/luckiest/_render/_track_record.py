"""Presents the past growth, drawdowns, calendar returns and rolling Sharpe ratio of a winner.

The *winner* is the variant that an audit is about. *Growth* is the logarithm of wealth, or the
running sum of the returns if they do not compound. The series come from `report._chart_series`, a
`ChartSeries`, in which each point of a curve is (period, value). The *outlook* is the simulation of
the winner's future returns, and its `brace_for` is the drawdown to plan for.
"""

import math
from calendar import month_abbr
from collections.abc import Mapping
from itertools import takewhile

from luckiest._audit import AuditReport, Backtest
from luckiest._core import Units, counted, percent, ratio_name
from luckiest._render._charts import Y_IS_ZERO, Axis, Chart, Mark, Point, growth_axis, time_axis
from luckiest._render._document import Table, heat
from luckiest._render._first_screen import elapsed, units_of
from luckiest._render._outlook import cone_marks
from luckiest._render._words import drawdown_depth, figure, period_name
from luckiest._sweep import total_return

# If capital changes by a larger factor than this, a title gives the annual return, not the total.
_MAX_WEALTH_MULTIPLE = 100
_MIN_BARS = 3  # the fewest years or months for which a bar chart is drawn
_MAX_PRINTED_VALUES = 13  # the most values that are printed above a chart's bars
_MAX_YEAR_TICKS = 10
_MIN_FLAT_SHARE = 0.05  # the table has a row for flat periods if they make up at least this share
_BAR_HALF_WIDTH = 0.36  # as a share of the distance between bars


def growth_chart(report: AuditReport) -> Chart:
    """The growth of the winner, the other variants and the benchmark, and the forecast's range."""
    series, outlook = report._chart_series, report.outlook
    compounds = units_of(report).is_fraction  # returns in percent or in money are summed instead
    end, _ = series.growth[-1]
    benchmark = str(report.settings["benchmark"])
    marks = [Mark("line", series.benchmark, "second", benchmark)] if series.benchmark else []
    marks += cone_marks(outlook, series.growth[-1]) if outlook else []
    marks.append(Mark("line", series.growth, "main", "Winner" if series.others else "Backtest"))

    # The other variants' lines stop where they stray far from the main lines. Otherwise one variant
    # with a huge gain or loss would stretch the log axis, and flatten the lines that matter.
    heights = [height for mark in marks for _, height in mark.points]
    margin = (max(heights) - min(heights)) / 2
    bottom, top = min(heights) - margin, max(heights) + margin
    others = [
        list(takewhile(lambda point: bottom <= point[1] <= top, curve)) for curve in series.others
    ]
    other_marks = [Mark("line", curve, "muted", style="faint") for curve in others]
    if other_marks:  # one label, on the middle line, serves for them all
        middle = len(other_marks) // 2
        other_marks[middle] = other_marks[middle]._replace(label="Other variants")

    caption = []
    if len(others) < report.variants - 1:
        caption.append(f"The grey lines are {len(others)} of the other variants.")
    if any(len(shown) < len(whole) for shown, whole in zip(others, series.others)):
        caption.append("A grey line stops early if it leaves the chart.")
    if others and series.holdout is not None:
        caption.append("The other variants are not shown in the holdout.")
    ends_higher = any(curve[-1][1] > series.growth[-1][1] for curve in series.others)
    if ends_higher and series.holdout is None:
        caption.append("The winner was not chosen for its growth, so a variant can end higher.")
    return Chart(
        _growth_title(report),
        " ".join(caption),
        time_axis(series.times, (0, end + (outlook.horizon if outlook else 0))),
        growth_axis([*other_marks, *marks], compounds),
        [*_holdout_zone(report), Y_IS_ZERO, *other_marks, *marks],
        is_main=True,
    )


def _growth_title(report: AuditReport) -> str:
    """A title that gives the total return of the winner and of any benchmark.

    If the total gain or loss is huge, the title gives the annual return instead.
    """
    series, units = report._chart_series, units_of(report)
    periods, final_growth = series.growth[-1]
    years = periods / units.annualise if units.annualise else 0
    # The total of a huge loss would round to -100%, so it is annualised like a huge gain. After
    # ruin, though, -100% is exact, so the total is shown.
    is_huge = abs(final_growth) > math.log(_MAX_WEALTH_MULTIPLE) and not _is_ruined(report)
    is_annualised = units.is_fraction and years > 1 and is_huge

    def format_return(curve: list[Point]) -> str:
        growth = curve[-1][1] / years if is_annualised else curve[-1][1]
        (gain,) = _gains(report, [total_return(growth, compounds=units.is_fraction)])
        return f"{gain} a year" if is_annualised else gain

    span = f"{'for' if is_annualised else 'in'} {elapsed(report, int(periods))}"
    title = f"The backtest returned {format_return(series.growth)}{_over_cash(report)} {span}"
    if series.benchmark:
        title += f", and the benchmark {format_return(series.benchmark)}"
    return title


def _over_cash(report: AuditReport) -> str:
    """The words that follow "return" if a risk-free rate was subtracted."""
    return " over cash" if report._baseline.in_excess else ""


def _is_ruined(report: AuditReport) -> bool:
    """Whether the winner lost all of its capital."""
    return any(depth == 1 for _, depth in report._chart_series.drawdowns)


def _gains(report: AuditReport, returns: list[float]) -> list[str]:
    """Compounded returns as text. None of them is rounded to -100% unless there was ruin."""
    gains = units_of(report).gains(returns)
    if _is_ruined(report):
        return gains
    return ["below -99%" if gain == "-100%" else gain for gain in gains]


def _holdout_zone(report: AuditReport) -> list[Mark]:
    holdout = report._chart_series.holdout
    if holdout is None:
        return []
    return [Mark("zone", [(holdout.start, 0), (holdout.stop, 0)], "muted", "Holdout")]


def record_charts(report: AuditReport) -> list[Chart]:
    """The drawdowns, the returns by year and the rolling Sharpe ratio, where each can be drawn."""
    charts = _drawdown_chart(report), _calendar_chart(report), _rolling_chart(report)
    return [chart for chart in charts if chart is not None]


def _drawdown_chart(report: AuditReport) -> Chart | None:
    """The drawdown through time, with a line at the forecast's drawdown to plan for."""
    series, outlook, units = report._chart_series, report.outlook, units_of(report)
    deepest = max((depth for _, depth in series.drawdowns), default=0)
    if not series.drawdowns or (not deepest and outlook is None):
        return None
    end = series.growth[-1][0]
    line: list[Point] = [(0, 0), *((period, -depth) for period, depth in series.drawdowns)]
    marks = [Mark("band", [*line, (end, 0)], "loss"), Mark("line", line, "loss")]
    caption = _time_under_water(report)
    if outlook is not None and outlook.brace_for:
        label = f"Plan for {percent(outlook.brace_for)}"
        marks.append(Mark("horizontal", [(0, -outlook.brace_for)], "plain", label))
        if deepest > outlook.brace_for and percent(deepest) != percent(outlook.brace_for):
            span = units.duration(outlook.horizon)
            caption += (
                f" The drawdown to plan for has a horizon of {span}. The deeper drawdowns took"
                " longer than that from peak to trough."
            )
    if report.holdout is not None:
        caption += " In the table, the holdout's drawdown ignores any earlier peak."
    return Chart(
        f"The maximum drawdown was {drawdown_depth(deepest)}",
        caption,
        time_axis(series.times, (0, end)),
        Axis("Drawdown from the last peak", is_percent=True),
        [*_holdout_zone(report), *marks],
    )


def _time_under_water(report: AuditReport) -> str:
    """A sentence or two on the longest time under water, and on any drawdown that has not ended."""
    series = report._chart_series
    longest = elapsed(report, series.longest_under_water)
    if not series.now_under_water:
        return f"Its longest time under water was {longest}."
    _, depth = series.drawdowns[-1]
    now = f"It ends {drawdown_depth(depth) if depth >= 0.001 else 'just'} below its peak"
    if series.now_under_water == series.longest_under_water:
        return f"{now}, after {longest} under water, the longest such time in its history."
    return f"{now}. Its longest time under water was {longest}."


def _calendar_chart(report: AuditReport) -> Chart | None:
    """A bar for each year or, in a short history, for each month."""
    series = report._chart_series
    if len(series.years) >= _MIN_BARS:
        chart = _bar_chart(report, "year", series.years)
        if series.benchmark_years:
            dots = Mark("dots", list(series.benchmark_years.items()), "second", "benchmark")
            chart = chart._replace(marks=[*chart.marks, dots])
        steps = (1, 2, 5, 10, 20, 1_000)  # in years
        step = next(step for step in steps if len(series.years) <= _MAX_YEAR_TICKS * step)
        ticks = [(year, str(year)) for year in series.years if year % step == 0]
        return chart._replace(x=chart.x._replace(ticks=ticks, label="" if series.times else "Year"))
    if len(series.months) < _MIN_BARS:
        return None
    months = {12 * year + month: value for (year, month), value in series.months.items()}
    ticks = [(12 * year + month, f"{month_abbr[month]} {year}") for year, month in series.months]
    chart = _bar_chart(report, "month", months)
    return chart._replace(x=chart.x._replace(ticks=ticks))


def _bar_chart(report: AuditReport, unit: str, returns: Mapping[int, float]) -> Chart:
    """A bar chart of the return in each year or month.

    `unit` is "year" or "month". The keys of `returns` number the years or months consecutively.
    """
    units, series = units_of(report), report._chart_series
    partial = series.partial_years if unit == "year" else set()
    shown = dict(zip(returns, _gains(report, list(returns.values()))))
    marks = [Y_IS_ZERO]
    for number, value in returns.items():
        corners = [(number - _BAR_HALF_WIDTH, 0), (number + _BAR_HALF_WIDTH, value)]
        bar = Mark("bars", corners, "loss" if value < 0 else "main", names=[shown[number]])
        marks.append(bar._replace(style="faint") if number in partial else bar)
    if len(returns) <= _MAX_PRINTED_VALUES and not series.benchmark:
        marks.append(Mark("values", list(returns.items()), names=list(shown.values())))
    complete = {number: value for number, value in returns.items() if number not in partial}
    gain_count = sum(value > 0 for value in complete.values())
    (worst,) = _gains(report, [min(complete.values())])
    kind = f"full {unit}" if partial else unit
    partial_years = " and ".join(f"{'' if series.times else 'year '}{n}" for n in sorted(partial))
    return Chart(
        f"It gained in {gain_count} of {counted(len(complete), kind)}. Its worst {kind}: {worst}",
        f"The data covers only part of {partial_years}." if partial else "",
        Axis(limits=(min(returns) - 0.6, max(returns) + 0.6)),
        Axis(f"Return{_over_cash(report)} by {unit}", is_percent=units.is_fraction),
        marks,
    )


def _rolling_chart(report: AuditReport) -> Chart | None:
    """The winner's rolling Sharpe ratio or, with a benchmark, its rolling information ratio."""
    series, units = report._chart_series, units_of(report)
    if len(series.rolling) < 2:
        return None
    ratio = ratio_name(report.settings["benchmark"])
    window, (_, latest) = units.duration(series.window), series.rolling[-1]
    caption = "A rolling ratio is noisy, so do not judge by any one window."
    end, zone = series.growth[-1][0], _holdout_zone(report)
    # If the winner passed but has decayed significantly, shade the latest third of its history.
    passed_but_decayed = report.verdict._passes and report.decay and report.decay.faded
    if passed_but_decayed and report._latest_third is not None:
        caption += " The decision uses one ratio for the whole shaded span."
        start = end - report._latest_third.periods
        zone = [Mark("zone", [(start, 0), (end, 0)], "muted", "Latest third")]
    return Chart(
        f"Over the latest {window.removeprefix('1 ')}, the {ratio} was {units.rough_ratio(latest)}",
        caption,
        time_axis(series.times, (0, end)),
        Axis(f"Rolling {ratio}, over {window}"),
        [*zone, Y_IS_ZERO, Mark("line", series.rolling)],
    )


def record_table(report: AuditReport) -> Table:
    """The winner's performance statistics, in sample and on any holdout, and the benchmark's."""
    units = units_of(report)
    period = period_name(report)
    records = [
        ("In sample" if report._has_holdout else "Backtest", report.backtest),
        ("Benchmark", report.benchmark),
        ("Holdout", report.holdout),
        ("Benchmark", report.holdout_benchmark),
    ]
    columns = [
        (name, _figures(record, units, period)) for name, record in records if record is not None
    ]
    _, first_column = columns[0]
    rows = [[label, *(cells[label] for _, cells in columns)] for label in first_column]
    # Without this row, a rule that is often out of the market would seem to lose in most periods.
    flat_shares = [record._flat_share for _, record in records if record is not None]
    if max(flat_shares) >= _MIN_FLAT_SHARE:
        rows.append([f"Flat {period}s", *(f"{share:.0%}" for share in flat_shares)])
    # With a benchmark, the last two columns are the winner's and the benchmark's. The winner's
    # alpha and beta go in the first of the two.
    for label, value in _alpha_and_beta(report).items():
        rows.append([label, *[""] * (len(columns) - 2), value, ""])
    caption = "Performance" if units.is_fraction else "Performance, in the data's own unit"
    if report._baseline.in_excess:
        caption += ", over cash except for the drawdown"
    if report.holdout_benchmark is not None:
        caption += ", each beside the benchmark's over the same periods"
    return Table(caption, ["", *(name for name, _ in columns)], rows, rows_in_text=len(rows))


def _alpha_and_beta(report: AuditReport) -> dict[str, str]:
    """The winner's alpha and beta, if it has exactly one benchmark, over the tested periods."""
    test, units = report.comparison, units_of(report)
    if test is None or test.winner.beta is None or test.winner.name != report.winner:
        return {}
    mean = next(row.mean for row in test.table if row.name == report.winner)
    label = "Alpha" if test.lead == "alpha" else "Active return"
    return {f"{label} {units.each}": units.gains([mean])[0], "Beta": figure(test.winner.beta, 2)}


def _figures(record: Backtest, units: Units, period: str) -> dict[str, str]:
    """One column of the table of performance."""
    if record.compounded is None:
        cells = {f"Mean return {units.each}": units.gains([record.mean])[0]}
    else:
        label = "Annual return (CAGR)" if units.annualise else "Compound return per period"
        cells = {label: units.gains([record.compounded])[0]}
    cells["Volatility"] = units.size(record.volatility)
    cells["Sharpe ratio"] = units.rough_ratio(record.sharpe)
    if record.drawdown is not None:
        cells["Maximum drawdown"] = drawdown_depth(record.drawdown)
    cells[f"Worst {period}"] = units.gains([record.worst])[0]
    cells[f"{period.capitalize()}s with a gain"] = f"{record.gain_share:.0%}"
    return cells


def monthly_table(report: AuditReport) -> Table:
    """The return in each month, shaded by its size."""
    months, units = report._chart_series.months, units_of(report)
    largest = max(map(abs, months.values()))
    shown = dict(zip(months, units.gains(list(months.values()))))
    if units.is_fraction and 0.01 <= largest < math.inf:  # one decimal of a percent is enough
        shown = {month: f"{100 * value:z,.1f}" for month, value in months.items()}
    rows, tones = [], []
    for year in report._chart_series.years:
        keys = [(year, month) for month in range(1, 13)]
        rows.append([str(year), *(shown.get(key, "") for key in keys)])
        tones.append(["", *(heat(months[key], largest) if months.get(key) else "" for key in keys)])
    caption = f"The winner's return{_over_cash(report)} in each month"
    caption += ", in percent" if units.is_fraction else ""
    return Table(caption, ["", *month_abbr[1:]], rows, tones, is_heat_map=True)
