"""Presents an outlook: the returns and drawdowns to expect, from simulated paths.

The *cone* is a fan chart of the paths. It shows the median cumulative return and a range around it,
from now to the horizon. `report.brace_for` is the *drawdown to plan for*: the 95th percentile of
the paths' maximum drawdowns, or the backtest's worst drawdown within one horizon if that is larger.
The audit and the monitor reuse some of the parts that are built here.
"""

from luckiest._core import Units, counted, percent
from luckiest._outlook import OutlookReport
from luckiest._render._charts import Y_IS_ZERO, Axis, Chart, Mark, Point, growth_axis
from luckiest._render._document import Document, Facts, KeyFigure, KeyFigures, Section, Table, Text
from luckiest._render._words import (
    annualised,
    data_summary,
    drawdown_depth,
    exact_percent,
    whole_percent,
)
from luckiest._sweep import growth_of

# A time under water counts as censored if it lasts at least this share of the horizon. The
# simulated path may then have ended before it recovered.
_CENSORED_SHARE = 0.97


def present(report: OutlookReport) -> Document:
    """The outlook's document: the key figures and the cone, and then their assumptions."""
    figures = KeyFigures(f"Forecast for the next {horizon_in_words(report)}", key_figures(report))
    paths = (
        f"{report.paths:,} paths in blocks of {counted(report.block_length, 'period')}; seed"
        f" {report.seed}"
    )
    return Document(
        "Outlook",
        report.name,
        [f"{data_summary(report)}; {annualised(report.annualise)}"],
        [
            Section("", [figures, _cone_chart(report)]),
            Section("Along the way", [outlook_facts(report)]),
            Section("What that rests on", [simulation_method(report), _against_backtest(report)]),
            Section("Methods and settings", [Facts({"Simulation": paths})], is_folded=True),
        ],
        report.notes,
    )


def outlook_units(report: OutlookReport) -> Units:
    return Units(report.annualise, report.compounded)


def horizon_in_words(report: OutlookReport) -> str:
    """The horizon, as it reads after "the next": "year", or "6 months"."""
    return outlook_units(report).duration(report.horizon).removeprefix("1 ")


def outlook_returns(report: OutlookReport) -> list[str]:
    """The forecast return as three strings: the range's low end, the median, and the high end."""
    returns = [report.return_low, report.return_median, report.return_high]
    return outlook_units(report).gains(returns)


def key_figures(report: OutlookReport) -> list[KeyFigure]:
    """The return to expect, the drawdown to plan for if there is one, and the chance of a loss."""
    low, median, high = outlook_returns(report)
    context = ["median", f"{exact_percent(report.confidence)} range {low} to {high}"]
    figures = [KeyFigure("Return to expect", median, context)]
    if report.brace_for is not None:
        context = ["1 simulated path in 20 is worse"]
        if percent(report.brace_for) == "100%":
            context = ["all or nearly all of the capital"]
        elif report.brace_for == report.backtest_drawdown_within:
            # In this case the figure came from the backtest, and not from the simulated paths.
            span = outlook_units(report).duration(report.horizon)
            context = [f"the backtest's worst within {span}"]
        figures.append(KeyFigure("Drawdown to plan for", percent(report.brace_for), context))
    context = [f"over the next {horizon_in_words(report)}"]
    return [
        *figures,
        KeyFigure("Chance of a loss", whole_percent(report.loss_probability), context),
    ]


def outlook_facts(report: OutlookReport) -> Facts:
    """What the simulated paths show, beyond the key figures."""
    units, rows = outlook_units(report), {}
    if report.drawdown_median is not None and report.drawdown_95 is not None:
        median = drawdown_depth(report.drawdown_median)
        percentile_95 = percent(report.drawdown_95)
        worst = f"over {percentile_95}"
        if percentile_95 == "100%":
            worst = "all or nearly all of the capital"
        rows["Maximum drawdown"] = f"median {median}; {worst} on 1 path in 20"
    if report.stop is not None and report.stop_probability is not None:
        rows[f"Chance of hitting a {exact_percent(report.stop)} stop"] = whole_percent(
            report.stop_probability
        )
    median = units.duration(report.under_water_median)
    percentile_95 = units.duration(report.under_water_95)
    is_nearly_all = report.under_water_95 >= _CENSORED_SHARE * report.horizon
    is_censored = is_nearly_all or percentile_95 == units.duration(report.horizon)
    worst = "it may last to the end" if is_censored else f"over {percentile_95} on 1 path in 20"
    rows["Longest time under water"] = f"median {median}; {worst}"
    if report.sharpe_low is not None and report.sharpe_high is not None:
        low, high = units.rough_ratio(report.sharpe_low), units.rough_ratio(report.sharpe_high)
        rows["Realised Sharpe ratio"] = (
            f"{low} to {high} ({exact_percent(report.confidence)} range over the paths)"
        )
    return Facts(rows)


def simulation_method(report: OutlookReport) -> Text:
    """How the simulated paths were made."""
    rough = outlook_units(report).rough_ratio
    centre = f"the Sharpe ratio of {rough(report.expected)} that you stated, taken as certain"
    if report.uncertainty:
        centre = (
            f"a forecast Sharpe ratio of {rough(report.expected)}, with a standard deviation of"
            f" {rough(report.uncertainty)}"
        )
    text = f"The simulated paths resample the backtest's own returns, around {centre}."
    if report.half_life is not None:
        text += " Their volatility starts from its recent level, and may drift."
    if report.brace_for is not None:
        text += (
            " The drawdown to plan for is the larger of the paths' 1-in-20 drawdown and the"
            " backtest's worst over the same horizon."
        )
    return Text(text)


def _against_backtest(report: OutlookReport) -> Table:
    """The figures to expect, beside the backtest's own."""
    units = outlook_units(report)
    means = units.gains([report.backtest_return, report.expected_return])
    # `gains` formats a figure with its sign, and `size` formats it with no plus sign.
    volatilities = units.size(report.backtest_volatility), units.size(report.volatility)
    per_unit_of_time = units.each  # "a year" or "a period"
    rows = [
        ("Sharpe ratio", *map(units.rough_ratio, (report.backtest_sharpe, report.expected))),
        (f"Mean return {per_unit_of_time}, not compounded", *means),
        (f"Volatility {per_unit_of_time}", *volatilities),
    ]
    if report.backtest_drawdown_within is not None and report.drawdown_median is not None:
        label = f"Maximum drawdown within {units.duration(report.horizon)}"
        in_backtest = percent(report.backtest_drawdown_within)
        median = percent(report.drawdown_median)
        rows.append((label, in_backtest, f"median {median}"))
    caption = "The backtest against the forecast. Only an audit says whether to trade"
    return Table(caption, ("", "Backtest", "Forecast"), rows)


def cone_marks(report: OutlookReport, start: Point = (0, 0)) -> list[Mark]:
    """The cone's band and median line. They begin at the chart's point `start`."""

    def place(period: int, value: float) -> Point:
        return start[0] + period, start[1] + chart_height(value, report)

    lows = [place(point.period, point.low) for point in report.cone]
    medians = [place(point.period, point.middle) for point in report.cone]
    highs = [place(point.period, point.high) for point in report.cone]
    _, median, _ = outlook_returns(report)
    return [
        Mark(
            "band",
            [*lows, *reversed(highs)],
            tone="third",  # the third colour of the palette
            label=f"{exact_percent(report.confidence)} range",
        ),
        Mark("line", medians, tone="third", label=f"Forecast {median}", style="dashed"),
    ]


def chart_height(value: float, report: OutlookReport) -> float:
    """The y value at which a cumulative return is drawn: log(1 + value) if returns compound."""
    return growth_of([value], compounds=report.compounded)[-1]


def _cone_chart(report: OutlookReport) -> Chart:
    """A chart of the cone alone, with a small margin to the right of the horizon."""
    low, _, high = outlook_returns(report)
    marks = [Y_IS_ZERO, *cone_marks(report)]
    periods = {0, report.horizon // 2, report.horizon}
    ticks = [(at, outlook_units(report).duration(at) if at else "now") for at in periods]
    return Chart(
        f"Of the simulated paths, {exact_percent(report.confidence)} end between {low} and {high}",
        "The band holds that share of the paths at any one time. Fewer stay inside it throughout.",
        Axis("", ticks, (0, 1.06 * report.horizon)),
        growth_axis(marks, report.compounded),
        marks,
        is_main=True,
    )
