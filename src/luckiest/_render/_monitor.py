"""Presents a watch on live returns."""

from luckiest._core import counted, format_time
from luckiest._outlook import MonitorReport
from luckiest._render._amounts import gains, percent, rough_duration, rough_ratio, size, two_digits
from luckiest._render._document import (
    Answer,
    Axis,
    Chart,
    Document,
    Facts,
    Item,
    Mark,
    Remark,
    Section,
    Text,
)
from luckiest._render._outlook import cone_marks, sum_axis
from luckiest._render._ratios import p_equals
from luckiest._render._words import level, named, time_span, unit, what_was_read

_LONGEST_WAIT = 100  # years worth putting a figure on


def present(report: MonitorReport) -> Document:
    lead = [
        f"Live: {named(report.name)}, {_live_span(report)}",
        f"Backtest: {named(report.outlook.name)}, from {what_was_read(report.outlook)}",
        f"At most a {level(report.significance)} chance of a false alarm, however often you look;"
        f" ratios are {unit(report.annualise)}",
    ]
    answer: list[Item] = [_answer(report), *_warnings(report), _chart(report), _facts(report)]
    sections = [
        Section("Has live trading fallen short?", answer),
        Section("Do live returns alone prove an edge?", [_edge(report)]),
    ]
    if report.dead_delay is not None:
        delays = Text(_delays(report, report.dead_delay))
        sections.append(Section("How soon would a dead strategy show?", [delays]))
    return Document("Live monitor", lead, sections, report.notes)


def _live_span(report: MonitorReport) -> str:
    text = counted(report.periods, "period")
    if report.first_time and report.last_time:
        text += f", {time_span(report.first_time, report.last_time)}"
    return text


def _answer(report: MonitorReport) -> Answer:
    compounded, name = report.outlook.compounded, named(report.name)
    total, expected = gains([report.total, report.expected_total], compounded)
    standing = f"returns add up to {total}, against the {expected} expected"
    if report.alarm:
        when = f"in live period {report.alarm_period:,}"
        if report.alarm_at:
            when = f"on {format_time(report.alarm_at)}"
        text = f"{name} fell further short than bad luck explains, first {when}. Its {standing}."
        if report.total > report.alarm_level:
            text += " It has since come back above the alarm line."
        return Answer("no", "Alarm", text)
    if report.total >= report.expected_total:
        return Answer("yes", "No alarm", f"{name} has kept up: its {standing}.")
    if report.total < report.outlook.cone[-1].low:
        text = f"{name} is well behind, though bad luck can still explain it: its {standing}."
        return Answer("unknown", "No alarm yet", text)
    return Answer("yes", "No alarm", f"{name} is behind, but within bad luck: its {standing}.")


def _warnings(report: MonitorReport) -> list[Remark]:
    warnings = []
    worst = report.outlook.drawdown_95
    if not report.alarm and report.drawdown and worst is not None and report.drawdown > worst:
        text = (
            f"The live drawdown of {percent(report.drawdown)} is deeper than in 19 futures out of"
            " 20. That is no alarm, since someone who looks every day will see it more often."
        )
        warnings.append(Remark("A deep fall", [text], is_warning=True))
    if report.volatility_changed and report.volatility is not None:
        times = two_digits(report.volatility / report.outlook.volatility)
        text = (
            f"Live returns swing {times} times as much as the backtest's. If you trade at"
            " another size, scale the backtest to match, since the expected return comes from it."
        )
        warnings.append(Remark("Volatility has changed", [text], is_warning=True))
    return warnings


def _facts(report: MonitorReport) -> Facts:
    outlook, annualise = report.outlook, report.annualise
    compounded, end = outlook.compounded, outlook.cone[-1]
    place = "inside"
    if not end.low <= report.total <= end.high:
        place = "below" if report.total < end.low else "above"
    total, low, high, limit = gains(
        [report.total, end.low, end.high, report.alarm_level], compounded
    )
    rows = [
        (
            "Sum of returns",
            f"{total}, {place} the {level(outlook.confidence)} range of {low} to {high}",
        ),
        ("Alarm line, today", f"a sum of {limit}"),
    ]
    if report.sharpe is not None:
        seen, expected = (rough_ratio(one, annualise) for one in (report.sharpe, outlook.expected))
        rows.append(("Sharpe ratio", f"{seen}; expected {expected}"))
    fall, typical, bad = report.drawdown, outlook.drawdown_median, outlook.drawdown_95
    if fall is not None and typical is not None and bad is not None:
        text = f"{percent(fall)}; expected {percent(typical)}, and seldom over {percent(bad)}"
        rows.append(("Deepest fall (drawdown)", text))
    if report.volatility is not None:
        live, past = size(report.volatility, compounded), size(outlook.volatility, compounded)
        finding = "changed" if report.volatility_changed else "no clear change"
        rows.append(("Volatility", f"{live}; {past} in the backtest ({finding})"))
    return Facts(rows)


def _edge(report: MonitorReport) -> Text:
    if report.edge:
        return Text(
            f"Yes. They have gained more than luck explains ({p_equals(report.edge_pvalue)})."
        )
    if report.total <= 0:
        return Text("No. They have gained nothing so far.")
    return Text(
        "Not so far. Luck could explain them, and even a good strategy needs years of proof."
    )


def _delays(report: MonitorReport, from_start: int) -> str:
    text = (
        "Had the true Sharpe ratio been 0 from the start, the alarm would typically ring after"
        f" {_wait(from_start, report.annualise)}."
    )
    if report.dead_delay_from_now is not None:
        wait = _wait(report.dead_delay_from_now, report.annualise)
        text += f" If it fell to 0 today, it would take {wait} from now."
    return f"{text} It is no stop-loss."


def _wait(periods: int, annualise: float | None) -> str:
    if annualise and periods > _LONGEST_WAIT * annualise:
        return f"more than {_LONGEST_WAIT} years"
    if periods > 1e9:
        return "more than a billion periods"
    return rough_duration(periods, annualise)


def _chart(report: MonitorReport) -> Chart:
    y_axis, y_unit = sum_axis(report.outlook.compounded)
    live = [(point.period, point.total * y_unit) for point in report.track]
    limit = [(point.period, point.alarm_level * y_unit) for point in report.track]
    marks = [
        *cone_marks(report.outlook, y_unit=y_unit),
        Mark("line", [(0, limit[0][1]), *limit], "second", "the alarm line"),
        Mark("line", [(0, 0), *live], "accent", "live"),
    ]
    if report.alarm:
        rang = [(period, total) for period, total in live if period == report.alarm_period]
        marks.append(Mark("dots", rang, "second", "the first alarm"))
    return Chart(
        "Live returns against what was expected",
        "A healthy strategy often leaves the band for a while. Only the alarm line allows for"
        " looking every day.",
        Axis("live trading", _time_ticks(report), (0, report.periods)),
        y_axis,
        marks,
        is_main=True,
    )


def _time_ticks(report: MonitorReport) -> list[tuple[float, str]]:
    """Dates if the record spans a few days, and otherwise counts of periods."""
    track = report.track
    points = [track[round(share * (len(track) - 1))] for share in (0, 0.5, 1)]
    dates = {point.time.date().isoformat(): point.period for point in points if point.time}
    if len(dates) > 1:
        return [(period, date) for date, period in dates.items()]
    return [(period, f"{period:,}") for period in sorted({0, report.periods // 2, report.periods})]
