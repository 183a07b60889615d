"""Presents the monitor: how live returns compare with the forecast, and what to do about it.

The *alarm* is a sequential test. It rings when the sum of live returns falls below the *alarm
line*, which marks the largest shortfall from the forecast that bad luck can explain. The forecast's
*range* is separate from the alarm. It is the prediction interval of the cumulative return, and
comes from the simulated paths in `report.outlook`.

A drawdown is *deep* if it exceeds `report.brace_for`, the drawdown that the user was told to plan
for. A *dead* strategy is one whose true Sharpe ratio is 0.
"""

from luckiest._core import Units, counted, format_time, percent, two_digits
from luckiest._outlook import MonitorReport
from luckiest._render._charts import Y_IS_ZERO, Chart, Mark, growth_axis, time_axis
from luckiest._render._document import (
    Answer,
    Columns,
    Document,
    Facts,
    Item,
    KeyFigure,
    KeyFigures,
    Remark,
    Section,
    State,
    Steps,
    Text,
)
from luckiest._render._outlook import chart_height, cone_marks, outlook_returns, outlook_units
from luckiest._render._words import (
    annualised,
    capitalised,
    data_summary,
    dated,
    drawdown_depth,
    exact_percent,
    named,
    p_equals,
)

_MAX_YEARS_SHOWN = 100  # a longer delay until the alarm is shown as "more than 100 years"


def present(report: MonitorReport) -> Document:
    """The monitor's document: the state of the alarm and the next steps, beside live figures."""
    live = dated(counted(report.periods, "live period"), report.first_time, report.last_time)
    decision: list[Item] = [_answer(report), *_warnings(report), Steps(_steps(report))]
    sections = [
        Section("", [Columns(decision, [_key_figures(report), _chart(report)], "right")]),
        Section("Do live returns alone prove an edge?", [Text(_live_edge_answer(report))]),
    ]
    if report.dead_delay is not None and not report.alarm:
        delays = Text(_delays(report, report.dead_delay))
        sections.append(Section("How soon would a dead strategy show?", [delays]))
    sections.append(Section("Methods and settings", [_methods(report)], is_folded=True))
    subtitle = f"{live}; {annualised(report.annualise)}"
    return Document("Live monitor", report.name, [subtitle], sections, report.notes)


def _format_when(report: MonitorReport, period: int) -> str:
    """A phrase that says when a live period was: its date if known, or else its number."""
    time = next((point.time for point in report.track if point.period == period), None)
    return f"in live period {period:,}" if time is None else f"on {format_time(time)}"


def _is_below_range(report: MonitorReport) -> bool:
    """Whether the cumulative live return is below the forecast's range."""
    return report.live_return < report.outlook.return_low


def _answer(report: MonitorReport) -> Answer:
    """The conclusion: the alarm if it has rung, and otherwise the most serious other finding.

    The first argument of an `Answer`, such as "no" or "faded", selects its style on the page.
    """
    if report.alarm_period is not None:
        when = _format_when(report, report.alarm_period)
        text = (
            f"{capitalised(when)}, its shortfall from the forecast was too large to be explained by"
            " bad luck."
        )
        if report.total > report.alarm_level:  # the sum of live returns is above the alarm line
            text += " It has since come back above the alarm line, which does not clear an alarm."
        elif not _is_below_range(report):
            text += (
                " Its return is not below the forecast's range, but that range also allows for the"
                " forecast being wrong."
            )
        return Answer("no", "Alarm", text)
    if report.deep_fall_period is not None:
        text = "Its drawdown has been deeper than planned for, though the alarm has not rung."
        return Answer("faded", "Warning", text)
    if _is_below_range(report):
        text = "It is well behind its forecast, though bad luck can still explain that."
        return Answer("unknown", "No alarm yet", text)
    state: State = "yes" if report.expected > 0 else "unknown"
    if report.live_return >= report.outlook.return_median:
        return Answer(state, "No alarm", "It has kept up with its forecast.")
    return Answer(state, "No alarm", "It is behind its forecast, but within ordinary luck.")


def _warnings(report: MonitorReport) -> list[Remark]:
    """Warnings other than the alarm: a deep drawdown, or a change in volatility."""
    warnings = []
    if report.deep_fall_period is not None and report.brace_for is not None:
        when = _format_when(report, report.deep_fall_period)
        text = f"it first exceeded the planned {percent(report.brace_for)} {when}."
        warnings.append(Remark("Deep drawdown", [text], is_warning=True))
    if report.volatility_changed and report.volatility is not None:
        multiple = two_digits(report.volatility / report.outlook.backtest_volatility)
        text = f"it is {multiple} times the backtest's."
        warnings.append(Remark("Volatility has changed", [text], is_warning=True))
    return warnings


def _steps(report: MonitorReport) -> list[str]:
    """What to do in the monitor's present state."""
    recheck = "Backtest the live periods. If the backtest did better, check your costs and fills."
    if report.alarm:
        stop = "Stop trading it, or cut it to a token size."
        if report.live_return > 0:
            stop = "Cut its size. It has made money, but less than it was sized for."
        steps = [stop, recheck, "Audit it again, with the live periods, before you restore it."]
    elif report.expected <= 0:
        steps = ["Do not keep trading it just because there is no alarm: no gain is forecast."]
    elif report.deep_fall_period is not None:
        steps = ["Review its size now. Do not wait for the alarm, which can take years.", recheck]
    elif _is_below_range(report):
        steps = ["Do not add to it while it is this far behind.", recheck]
    else:
        steps = ["Keep to your plan, and run the monitor again as new returns come in."]
    if report.volatility_changed:
        steps.append(
            "Check whether the market's volatility changed, or your position size. If it is the"
            " size, scale the backtest to match, and run the monitor again."
        )
    return steps


def _key_figures(report: MonitorReport) -> KeyFigures:
    """Each live figure, beside the value that was expected for it."""
    outlook = report.outlook
    units = outlook_units(outlook)
    low, median, high = outlook_returns(outlook)
    context = [f"forecast {median}", f"{exact_percent(outlook.confidence)} range {low} to {high}"]
    figures = [KeyFigure("Return", units.gains([report.live_return])[0], context)]
    if report.drawdown is not None and report.brace_for is not None:
        context = [f"planned for {percent(report.brace_for)}"]
        figures.append(KeyFigure("Maximum drawdown", drawdown_depth(report.drawdown), context))
    if report.sharpe is not None:
        context = [f"forecast {units.rough_ratio(outlook.expected)}"]
        figures.append(KeyFigure("Sharpe ratio", units.rough_ratio(report.sharpe), context))
    if report.volatility is not None:
        context = [f"backtest {units.size(outlook.backtest_volatility)}"]
        figures.append(KeyFigure("Volatility", units.size(report.volatility), context))
    return KeyFigures("Live so far", figures)


def _live_edge_answer(report: MonitorReport) -> str:
    """Whether the live returns, without the backtest, prove an edge."""
    if report.edge:
        pvalue = p_equals(report.edge_pvalue)
        return f"Yes. Their gain is too large to be explained by luck ({pvalue})."
    if report.total <= 0 or report.live_return <= 0:
        return "No. They show no profit so far."
    return "Not so far. Luck could explain them, and even a real edge takes years to prove."


def _delays(report: MonitorReport, from_start: int) -> str:
    """How long the alarm would take to ring if the true Sharpe ratio were 0.

    `from_start` is the median delay, in periods, if the ratio had been 0 since live trading began.
    """
    text = (
        "Had the true Sharpe ratio been 0 from the start, the alarm would typically ring after"
        f" {_format_delay(from_start, report.annualise)}."
    )
    if report.dead_delay_from_now is not None:
        wait = _format_delay(report.dead_delay_from_now, report.annualise)
        text += f" If the ratio fell to 0 today, the alarm would take {wait} from now"
        is_slower = report.dead_delay_from_now > from_start
        text += ", as past live returns and volatility still count." if is_slower else "."
    return f"{text} Do not use the alarm as a stop-loss."


def _format_delay(periods: int, annualise: float | None) -> str:
    if annualise and periods > _MAX_YEARS_SHOWN * annualise:
        return f"more than {_MAX_YEARS_SHOWN} years"
    if periods > 1e9:
        return "more than a billion periods"
    return Units(annualise).rough_duration(periods)


def _chart(report: MonitorReport) -> Chart:
    """A chart of the live cumulative return against the forecast's range and the alarm line."""
    outlook, track = report.outlook, report.track
    # The alarm tests the sum of returns. `_return` and `_alarm_return` are that sum and the alarm
    # line, converted to compounded returns for the chart.
    live = [(point.period, chart_height(point._return, outlook)) for point in track]
    alarm_line = [(point.period, chart_height(point._alarm_return, outlook)) for point in track]
    marks = [
        Y_IS_ZERO,
        *cone_marks(outlook),
        Mark("line", alarm_line, "loss", "Alarm line", style="dashed"),
        Mark("line", [(0, 0), *live], "main", "Live"),
    ]
    title = "Live returns have stayed above the alarm line"
    if report.alarm_period is not None:
        title = f"Live returns crossed the alarm line {_format_when(report, report.alarm_period)}"
        marks.append(Mark("vertical", [(report.alarm_period, 0)], "loss", "First alarm"))
    return Chart(
        title,
        "The band allows for error in the forecast. The alarm line assumes that the forecast is"
        " right, and allows for checking in every period.",
        time_axis([(point.period, point.time) for point in report.track], (0, report.periods)),
        growth_axis(marks, outlook.compounded),
        marks,
        is_main=True,
    )


def _methods(report: MonitorReport) -> Facts:
    """The backtest that set the forecast, and the alarm's error rate."""
    alarm = (
        "a sequential test of the sum of returns, with at most a"
        f" {exact_percent(report.significance)} chance of a false positive however often it is run"
    )
    backtest = f"{named(report.outlook.name)}, from {data_summary(report.outlook)}"
    return Facts({"Backtest": backtest, "Alarm": alarm})
