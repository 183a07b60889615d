"""The first screen of an audit, which must stand alone: the answer, the figures, and what to do."""

from collections.abc import Sequence

from luckiest._audit import AuditReport
from luckiest._core import Option, Part, counted
from luckiest._outlook import OutlookReport
from luckiest._render._amounts import duration, gains, percent, rough_duration, rough_ratio, size
from luckiest._render._comparison import opponent
from luckiest._render._document import Answer, Item, Remark, Table
from luckiest._render._outlook import return_range
from luckiest._render._words import level, named
from luckiest.comparison import ComparisonReport

_LONGEST_WAIT = 10  # years of new data that anyone would wait for


def verdict_items(report: AuditReport) -> list[Item]:
    return [
        _answer(report),
        *_cautions(report),
        _backtest_beside_forecast(report),
        *_range_reaches_zero(report),
        *_units(report),
        *_assumptions(report),
        Remark("Next step", _next_step(report)),
    ]


def _answer(report: AuditReport) -> Answer:
    found, winner = report.comparison, named(report.winner)
    if found is None:
        opening = "The order of the variants shows that an" if report._search.is_inferred else "An"
        text = (
            f"{opening} optimiser found {winner}, and no test on the data that it searched is"
            " valid."
        )
        return Answer("unknown", "Cannot tell", text)
    against = opponent(found)
    if found.winner.name != report.winner:
        return Answer(
            "no", "Not proven", f"{winner} only copies {against}, and adds nothing to it."
        )
    if found.unseen is not None:
        where = (
            f"{duration(found.unseen.periods, found.annualise)} of data that the search never saw"
        )
        net = "" if found.benchmark is None else ", net of the benchmark"
        sharpe = rough_ratio(found.unseen.sharpe, found.annualise)
        there = f"Its Sharpe ratio there was {sharpe}{net}."
        if report.edge:
            text = f"{winner} beat {against} by more than luck, on {where}. {there}"
            return Answer("yes", "Yes", text)
        text = f"{winner} did not clearly beat {against} on {where}. {there}"
        return Answer("no", "Not proven", text)
    tried = f"the luck of trying {counted(report.trials, 'variant')}"
    if report.edge:
        return Answer("yes", "Yes", f"{winner} beats {against} by more than {tried}.")
    if found.winner.sharpe <= 0:
        return Answer("no", "Not proven", f"{winner} did not beat {against}, even in its backtest.")
    text = f"The winner, {winner}, may have beaten {against} only by {tried}."
    return Answer("no", "Not proven", text)


def _cautions(report: AuditReport) -> list[Remark]:
    cautions = [list(note.parts) for note in report.caveats]
    if report.edge and report.verdict.held_up is False:
        cautions.append(["The choice lost in the tail or in the cascade, which you set as tests."])
    if report.edge and report.decay is not None and report.decay.faded:
        cautions.append(["Its returns have faded through the history, so expect less than this."])
    return [Remark("Caution", parts, is_warning=True) for parts in cautions]


def _backtest_beside_forecast(report: AuditReport) -> Table:
    past, ahead, found = report.backtest, report.outlook, report.comparison
    annualise, is_fraction = report.sharpe.annualise, past.drawdown is not None
    net_row: list[Sequence[str]] = []
    total_row: list[Sequence[str]] = []
    if found is None or ahead is None:
        (past_mean,) = gains([past.mean], is_fraction)
        heading = "To expect"
        sharpe = mean = volatility = fall = "unknown"
    else:
        past_mean, mean = gains([past.mean, ahead.expected_return], is_fraction)
        heading = f"To expect ({level(found.confidence)} range)"
        sharpe = _forecast(found)
        if found.benchmark is not None:
            # What the benchmark alone would earn can be large, and must not read as the edge.
            lead = rough_ratio(found.winner.sharpe, annualise)
            net_row = [("Sharpe ratio net of benchmark", lead, _forecast(found))]
            sharpe = f"{rough_ratio(ahead.expected, annualise)}, with the benchmark's part"
        volatility, fall = size(ahead.volatility, is_fraction), _deepest_ahead(ahead)
        # The total is compounded, so the mean need not lie within its range.
        total_row = [(f"Total return {_when(ahead)}", "", return_range(ahead, "to"))]

    each = "a year" if annualise else "a period"
    rows = [
        *net_row,
        ("Return for risk (Sharpe ratio)", rough_ratio(past.sharpe, annualise), sharpe),
        (f"Mean return {each}", past_mean, mean),
        *total_row,
        (f"Swings {each} (volatility)", size(past.volatility, is_fraction), volatility),
    ]
    if is_fraction:
        rows.append(("Deepest fall (drawdown)", _deepest_so_far(report), fall))
    header = ("", "Seen part" if report._curves.unseen else "Backtest", heading)
    tones = [["", "", ""] for _ in rows]
    if ahead is not None:
        tones[0] = ["", "", "key"]
    return Table(header, rows, tones, rows_in_text=len(rows))


def _when(ahead: OutlookReport) -> str:
    """The outlook stops short of a year if the backtest is too brief to speak of one."""
    span = duration(ahead.horizon, ahead.annualise)
    return "next year" if span == "1 year" else f"in {span}"


def _deepest_ahead(ahead: OutlookReport) -> str:
    if ahead.drawdown_median is None or ahead.drawdown_95 is None:
        return "unknown"
    when = "next year" if _when(ahead) == "next year" else "in those"
    return f"{percent(ahead.drawdown_median)} {when}; 1 time in 20, {percent(ahead.drawdown_95)}"


def _deepest_so_far(report: AuditReport) -> str:
    """The outlook's figure takes in any unseen periods, once they have been opened."""
    if report.outlook is not None and report.outlook.backtest_drawdown is not None:
        return f"{percent(report.outlook.backtest_drawdown)} ever"
    return percent(report.backtest.drawdown or 0) + ("" if report._curves.unseen else " ever")


def _range_reaches_zero(report: AuditReport) -> list[Remark]:
    if not report.edge or report.comparison is None or report.comparison.winner.low > 0:
        return []
    text = (
        "very uncertain. The Sharpe ratio's range reaches 0 in spite of the yes, since the range"
        " and the test come from different methods."
    )
    return [Remark("Size of the edge", [text])]


def _units(report: AuditReport) -> list[Remark]:
    if not report._baseline.in_excess:
        return []
    return [Remark("Units", ["every figure is of the return over cash."])]


def _forecast(found: ComparisonReport) -> str:
    winner = found.winner
    expected, low, high = (
        rough_ratio(value, found.annualise) for value in (winner.expected, winner.low, winner.high)
    )
    span = " in the long run" if found.annualise else ""  # and not in any one year
    return f"{expected} ({low} to {high}{span})"


def _assumptions(report: AuditReport) -> list[Remark]:
    found = report.comparison
    if found is None:
        return []
    search = "no optimiser chose the variants, and all that you tried are counted"
    if found.unseen is not None:
        search = "the unseen periods played no part in the search"
    text = f"{search}; returns are after costs, with no look-ahead"
    if found.benchmark is not None:
        text += "; the benchmark goes on earning what it did"
    return [Remark("Assumes", [f"{text}."])]


def _how_to_start(
    report: AuditReport, found: ComparisonReport, ahead: OutlookReport
) -> tuple[Part, ...]:
    if found.benchmark is not None and ahead.expected <= 0:
        hedge = -found._benchmark_share
        return (
            "Do not trade it alone, since it is expected to lose. To earn its edge, hedge each unit"
            f" of it with {hedge:+.2f} units of {opponent(found)}, and audit the pair after costs.",
        )
    text = "Check the cautions, then start small" if _cautions(report) else "Start small"
    if ahead.drawdown_95:
        span = duration(ahead.horizon, found.annualise)
        text += f", at a size that can bear a fall of {percent(ahead.drawdown_95)} within {span}"
    expected = float(rough_ratio(ahead.expected, found.annualise).replace(",", ""))
    parts: list[Part] = [
        f"{text}. To watch it, give `monitor` its backtest, its live returns and ",
        Option("annual_expected" if found.annualise else "expected", expected),
        ".",
    ]
    if found.benchmark is None:
        text = " It was not compared with the market: if it is mostly long, first audit it with "
        parts += [text, Option("benchmark"), "."]
    return tuple(parts)


def _next_step(report: AuditReport) -> tuple[Part, ...]:
    found, ahead, wait = report.comparison, report.outlook, report.periods_to_settle
    if found is None:
        return "Do not trade on this backtest. ", *report._search.ways_out()
    if report.edge and ahead is not None:
        return _how_to_start(report, found, ahead)
    if found.edge:
        text = "Do not trade it yet. Another variant does pass the test, so audit that one, with "
        return text, Option("pick", found._most_significant), "."
    too_long = _LONGEST_WAIT * found.annualise if found.annualise else 3 * report.periods
    if wait is not None and wait <= too_long:
        needed = rough_duration(wait, found.annualise)
        return (
            f"Do not trade it yet. Run it unchanged on new data: {needed} would settle it, if the"
            " forecast is right.",
        )
    cause = "The forecast is no gain"
    if wait is not None:
        limit = duration(round(too_long), found.annualise)
        edge = "Its edge" if found.benchmark is None else f"Its lead over {opponent(found)}"
        cause = f"{edge}, if any, would take over {limit} of new data to prove"
    return (f"Do not trade it. {cause}, so try another idea, not more variants of this one.",)
