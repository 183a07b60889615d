"""Presents an outlook. The audit and the monitor embed its parts."""

from collections.abc import Sequence

from luckiest._core import counted
from luckiest._outlook import ConePoint, OutlookReport
from luckiest._render._amounts import duration, gains, odds, percent, rough_ratio, size
from luckiest._render._document import (
    Axis,
    Chart,
    Document,
    Facts,
    Item,
    Mark,
    Point,
    Section,
    Table,
    Text,
)
from luckiest._render._words import level, named, unit, what_was_read

_NEARLY_ALL = 0.97  # of the horizon, which cuts short any dip that would go on


def present(report: OutlookReport) -> Document:
    settings = (
        f"{report.paths:,} futures in blocks of {counted(report.block_length, 'period')}, seed"
        f" {report.seed}; ratios are {unit(report.annualise)}"
    )
    return Document(
        "Outlook",
        [what_was_read(report), settings],
        [
            Section("What should I brace for?", [*outlook_items(report), _cone_chart(report)]),
            Section("What does that rest on?", [_basis(report), _against_backtest(report)]),
        ],
        report.notes,
    )


def outlook_items(report: OutlookReport) -> list[Item]:
    return [Text(_answer(report), is_answer=True), _facts(report)]


def _answer(report: OutlookReport) -> str:
    span = duration(report.horizon, report.annualise).removeprefix("1 ")
    text = (
        f"Over the next {span}, expect {named(report.name)} to return between"
        f" {return_range(report, 'and')}"
    )
    if report.drawdown_95 is None:
        return f"{text}."
    return f"{text}, and be ready for a fall of {percent(report.drawdown_95)} from a peak."


def return_range(report: OutlookReport, word: str) -> str:
    low, _, high = _returns(report)
    return f"{low} {word} {high}"


def _returns(report: OutlookReport) -> list[str]:
    return gains([report.return_low, report.return_median, report.return_high], report.compounded)


def _facts(report: OutlookReport) -> Facts:
    within = f"({level(report.confidence)} range)"
    _, typical, _ = _returns(report)
    rows = [
        ("Return", f"typically {typical}; {return_range(report, 'to')} {within}"),
        ("Chance of a loss", odds(report.loss_probability)),
    ]
    if report.drawdown_median is not None and report.drawdown_95 is not None:
        falls = _typical_and_bad(percent(report.drawdown_median), percent(report.drawdown_95))
        rows.append(("Deepest fall (drawdown)", falls))
    if report.stop is not None and report.stop_probability is not None:
        rows.append(
            (f"Chance of a {level(report.stop)} fall (stop)", odds(report.stop_probability))
        )
    rows.append(("Longest dip (time under water)", _waits(report)))
    if report.sharpe_low is not None and report.sharpe_high is not None:
        low, high = (
            rough_ratio(end, report.annualise) for end in (report.sharpe_low, report.sharpe_high)
        )
        rows.append(("Sharpe ratio it will show", f"{low} to {high} {within}"))
    return Facts(rows)


def _typical_and_bad(typical: str, bad: str) -> str:
    return f"typically {typical}; 1 time in 20, over {bad}"


def _waits(report: OutlookReport) -> str:
    typical, bad = (
        duration(periods, report.annualise)
        for periods in (report.under_water_median, report.under_water_95)
    )
    if report.under_water_95 >= _NEARLY_ALL * report.horizon:
        return f"typically {typical}; it may last to the end"
    return _typical_and_bad(typical, bad)


def _basis(report: OutlookReport) -> Text:
    expected = rough_ratio(report.expected, report.annualise)
    if report.uncertainty:
        doubt = rough_ratio(report.uncertainty, report.annualise)
        source = f"the forecast Sharpe ratio of {expected}, give or take {doubt}"
    else:
        source = f"the Sharpe ratio of {expected} that you stated, taken as certain"
    return Text(f"The backtest's own swings, around {source}.")


def _against_backtest(report: OutlookReport) -> Table:
    """The figures to expect, beside the backtest's own."""
    annualise, compounded = report.annualise, report.compounded
    each = "a year" if annualise else "a period"
    means = gains([report.backtest_return, report.expected_return], compounded)
    volatility = size(report.volatility, compounded)
    rows = [
        (
            "Sharpe ratio",
            rough_ratio(report.backtest_sharpe, annualise),
            rough_ratio(report.expected, annualise),
        ),
        (f"Mean return {each}", *means),
        (f"Volatility {each}", volatility, volatility),
    ]
    if report.backtest_drawdown is not None and report.drawdown_median is not None:
        past = f"{percent(report.backtest_drawdown)} in {duration(report.periods, annualise)}"
        future = f"{percent(report.drawdown_median)} in {duration(report.horizon, annualise)}"
        rows.append(("Deepest fall", past, future))
    return Table(("", "Backtest", "To expect"), rows)


def cone_marks(report: OutlookReport, *, y_unit: float, start: Point = (0, 0)) -> list[Mark]:
    """The cone, opening at the point `start`. `y_unit` comes from `sum_axis`."""
    start_period, start_height = start

    def line(cone: Sequence[ConePoint], sums: Sequence[float]) -> list[Point]:
        return [
            (start_period + point.period, start_height + total * y_unit)
            for point, total in zip(cone, sums)
        ]

    cone = report.cone
    lows, highs = line(cone, [p.low for p in cone]), line(cone, [p.high for p in cone])
    return [
        Mark("band", [*lows, *reversed(highs)], label=f"{level(report.confidence)} range ahead"),
        Mark("line", line(cone, [p.middle for p in cone]), "main", "typical outcome"),
    ]


def drawdown_chart(report: OutlookReport) -> list[Chart]:
    """Nothing, if the outlook has no drawdowns."""
    past, typical, bad = report.backtest_drawdown, report.drawdown_median, report.drawdown_95
    if past is None or typical is None or bad is None:
        return []

    def bar(row: int, fall: float) -> list[Point]:
        return [(0, row - 0.3), (100 * fall, row + 0.3)]

    history, ahead = (duration(span, report.annualise) for span in (report.periods, report.horizon))
    chart = Chart(
        "The deepest fall, so far and to come",
        "A winner's own drawdown is one of the things that it was lucky in.",
        Axis("fall from a peak, %"),
        Axis("", [(2, "so far"), (1, "typical"), (0, "1 in 20")], (-0.6, 2.6)),
        [
            Mark("bars", bar(2, past), "muted", f"in the past {history}"),
            Mark("bars", bar(1, typical) + bar(0, bad), "main", f"over {ahead} ahead"),
        ],
    )
    return [chart]


def sum_axis(compounded: bool) -> tuple[Axis, float]:
    """The axis of a running sum of returns, and what multiplies a sum to put it there."""
    return (Axis("sum of returns, %"), 100) if compounded else (Axis("sum of returns"), 1)


def _cone_chart(report: OutlookReport) -> Chart:
    y_axis, y_unit = sum_axis(report.compounded)
    return Chart(
        "Where the returns may go",
        f"At any one time, {level(report.confidence)} of outcomes lie in the band. Returns are"
        " added up here, not compounded.",
        Axis("periods from now", limits=(0, report.horizon)),
        y_axis,
        [Mark("horizontal", [(0, 0)], "muted"), *cone_marks(report, y_unit=y_unit)],
        is_main=True,
    )
