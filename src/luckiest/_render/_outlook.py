"""Presents an outlook. The audit and the monitor embed its parts."""

import math
from collections.abc import Sequence

from luckiest._core import counted, quoted
from luckiest._outlook import ConePoint, OutlookReport
from luckiest._render._document import (
    Axis,
    Chart,
    Document,
    Facts,
    Item,
    Mark,
    Section,
    Table,
    Text,
)
from luckiest._render._words import level, unit, what_was_read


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
            Section("What does that rest on?", [_basis(report), against_backtest(report)]),
        ],
        report.notes,
    )


def outlook_items(report: OutlookReport) -> list[Item]:
    return [Text(outlook_in_words(report), is_answer=True), outlook_facts(report)]


def outlook_in_words(report: OutlookReport) -> str:
    span = duration(report.horizon, report.annualise).removeprefix("1 ")
    text = (
        f"Over the next {span}, expect {quoted(report.name)} to return between"
        f" {_return_range(report, 'and')}"
    )
    if report.drawdown_95 is None:
        return f"{text}."
    return f"{text}, and be ready for a fall of {percent(report.drawdown_95)} from a peak."


def _return_range(report: OutlookReport, word: str) -> str:
    low, _, high = _returns(report)
    return f"{low} {word} {high}"


def _returns(report: OutlookReport) -> list[str]:
    return gains([report.return_low, report.return_median, report.return_high], report.compounded)


def outlook_facts(report: OutlookReport) -> Facts:
    within = f"({level(report.confidence)} range)"
    _, typical, _ = _returns(report)
    rows = [
        ("Return", f"typically {typical}; {_return_range(report, 'to')} {within}"),
        ("Chance of a loss", _odds(report.loss_probability)),
    ]
    if report.drawdown_median is not None and report.drawdown_95 is not None:
        falls = _typical_and_bad(percent(report.drawdown_median), percent(report.drawdown_95))
        rows.append(("Deepest fall (drawdown)", falls))
    if report.stop is not None and report.stop_probability is not None:
        rows.append(
            (f"Chance of a {level(report.stop)} fall (stop)", _odds(report.stop_probability))
        )
    rows.append(("Longest dip (time under water)", _waits(report)))
    if report.sharpe_low is not None and report.sharpe_high is not None:
        low, high = (
            ratio(end, report.annualise) for end in (report.sharpe_low, report.sharpe_high)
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
    if report.under_water_95 >= 0.97 * report.horizon:
        return f"typically {typical}; it may last to the end"
    return _typical_and_bad(typical, bad)


def _basis(report: OutlookReport) -> Text:
    expected = ratio(report.expected, report.annualise)
    if report.uncertainty:
        doubt = ratio(report.uncertainty, report.annualise)
        source = f"the forecast Sharpe ratio of {expected}, give or take {doubt}"
    else:
        source = f"the Sharpe ratio of {expected} that you stated, taken as certain"
    return Text(f"The backtest's own swings, around {source}.")


def against_backtest(report: OutlookReport) -> Table:
    """The figures to expect, beside the backtest's own."""
    annualise, compounded = report.annualise, report.compounded
    each = "a year" if annualise else "a period"
    means = gains([report.backtest_return, report.expected_return], compounded)
    volatility = size(report.volatility, compounded)
    rows = [
        (
            "Sharpe ratio",
            ratio(report.backtest_sharpe, annualise),
            ratio(report.expected, annualise),
        ),
        (f"Mean return {each}", *means),
        (f"Volatility {each}", volatility, volatility),
    ]
    if report.backtest_drawdown is not None and report.drawdown_median is not None:
        past = f"{percent(report.backtest_drawdown)} in {duration(report.periods, annualise)}"
        future = f"{percent(report.drawdown_median)} in {duration(report.horizon, annualise)}"
        rows.append(("Deepest fall", past, future))
    return Table(("", "Backtest", "To expect"), rows)


def cone_marks(
    report: OutlookReport,
    *,
    start: tuple[float, float] = (0, 0),
    x_unit: float = 1,
    y_unit: float = 1,
) -> list[Mark]:
    """The cone, opening at the point `start`. A period is `x_unit` wide; 1 is `y_unit` high."""

    def line(cone: Sequence[ConePoint], sums: Sequence[float]) -> list[tuple[float, float]]:
        return [
            (start[0] + point.period * x_unit, start[1] + total * y_unit)
            for point, total in zip(cone, sums)
        ]

    cone = report.cone
    lows, highs = line(cone, [p.low for p in cone]), line(cone, [p.high for p in cone])
    return [
        Mark("band", [*lows, *reversed(highs)], label=f"{level(report.confidence)} of futures"),
        Mark("line", line(cone, [p.middle for p in cone]), "muted", "the middle one"),
    ]


def sum_axis(compounded: bool) -> tuple[Axis, float]:
    """The axis of a running sum of returns, and what multiplies a sum to put it there."""
    return (Axis("sum of returns, %"), 100) if compounded else (Axis("sum of returns"), 1)


def _cone_chart(report: OutlookReport) -> Chart:
    y_axis, y_unit = sum_axis(report.compounded)
    return Chart(
        "Where the returns may go",
        f"At any one time, {level(report.confidence)} of futures lie in the band. Returns are"
        " added up here, not compounded.",
        Axis("periods from now", limits=(0, report.horizon)),
        y_axis,
        [Mark("horizontal", [(0, 0)], "muted"), *cone_marks(report, y_unit=y_unit)],
        is_main=True,
    )


def percent(share: float) -> str:
    """Two digits that mean something: '23%', '4.5%', '0.12%'."""
    return f"{_two_digits(100 * share)}%"


def _two_digits(value: float) -> str:
    if 9.95 <= abs(value) < 1e7:
        return f"{value:,.0f}"
    return f"{value:#.2g}" if value else "0"


def size(value: float, is_fraction: bool) -> str:
    return percent(value) if is_fraction else _two_digits(value)


def gains(values: Sequence[float], is_fraction: bool) -> list[str]:
    """Signed, and all to the place that gives the largest of them two digits."""
    scale, sign = (100, "%") if is_fraction else (1, "")
    largest = scale * max(map(abs, values))
    places = max(0, 1 - math.floor(math.log10(largest))) if largest else 0
    form = f"+,.{places}f" if 1e-5 < largest < 1e7 else "+.1e"
    texts = [format(scale * value, form) for value in values]
    return [(text if float(text.replace(",", "")) else "0") + sign for text in texts]


def ratio(sharpe: float, annualise: float | None) -> str:
    """An annual Sharpe ratio is seldom known to better than a tenth."""
    return f"{round(sharpe, 1) + 0.0:,.1f}" if annualise else _two_digits(sharpe)


def _odds(chance: float) -> str:
    """A few thousand futures cannot show a certainty."""
    if chance < 0.01:
        return "under 1%"
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"


def duration(periods: int, annualise: float | None) -> str:
    """In years or months where there are enough of them, and otherwise in periods."""
    years = periods / annualise if annualise else 0
    if years >= 9.95:
        return counted(round(years), "year")
    if years >= 23.5 / 12:
        return f"{round(years, 1):g} years"
    if round(12 * years) == 12:
        return "1 year"
    if years >= 2 / 12:
        return counted(round(12 * years), "month")
    return counted(periods, "period")
