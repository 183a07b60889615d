"""What a manager sees of an audit. It stands alone, and names no option and no method."""

from luckiest._audit import AuditReport, Backtest
from luckiest._render._charts import Chart, Mark, Point, sum_axis, time_axis
from luckiest._render._comparison import is_alpha, opponent, parameters_of
from luckiest._render._document import Item, Remark, Steps, Table
from luckiest._render._outlook import cone_marks, outlook_returns
from luckiest._render._verdict import answer, cautions, steps
from luckiest._render._words import (
    duration,
    gains,
    level,
    named,
    odds,
    percent,
    rough_ratio,
    rounded_ratio,
    size,
)


def first_screen(report: AuditReport) -> list[Item]:
    return [
        answer(report),
        *parameters_of(report.winner, report.winner_parameters, report.winner_label),
        *(Remark("Caution", [text], is_warning=True) for text in cautions(report)),
        Steps([step.what for step in steps(report)]),
        _figures(report),
        *_remarks(report),
        _history_chart(report),
    ]


def _figures(report: AuditReport) -> Table:
    """The backtest, beside the benchmark and the forecast if there are those."""
    ahead, found, annualise = report.outlook, report.comparison, report.sharpe.annualise
    is_fraction = report.backtest.drawdown is not None
    returns = "Return, compounded" if is_fraction else "Return"
    each = "a year" if annualise else "a period"
    sharpe, swings = "Return for risk (Sharpe ratio)", f"Swings {each} (volatility)"
    fall, ever = "Deepest fall (drawdown)", "" if report._curves.unseen else " ever"

    def record(past: Backtest) -> dict[str, str]:
        (gain,) = gains([past.mean if past.compounded is None else past.compounded], is_fraction)
        cells = {
            returns: f"{gain} {each}",
            sharpe: rough_ratio(past.sharpe, annualise),
            swings: size(past.volatility, is_fraction),
        }
        return cells if past.drawdown is None else cells | {fall: percent(past.drawdown) + ever}

    own = record(report.backtest)
    columns = {"Seen part" if report._curves.unseen else "Backtest": own}
    if report.benchmark is not None:
        columns["Benchmark"] = record(report.benchmark)
    order = [returns, fall, sharpe, swings]
    if ahead is not None and found is not None:
        span = duration(ahead.horizon, annualise)
        low, typical, high = outlook_returns(ahead)
        future = columns[f"To expect in {span}"] = {
            returns: f"typically {typical}",
            f"Its {level(ahead.confidence)} range": f"{low} to {high}",
            "Chance of a loss": odds(ahead.loss_probability),
        }
        if ahead.brace_for is not None:
            within = f"Deepest fall within {span}"
            own[within] = percent(ahead.backtest_drawdown_within or 0)
            own[fall] = f"{percent(ahead.backtest_drawdown or 0)} ever"  # unseen periods too
            future[fall] = ""
            future[within] = f"typically {percent(ahead.drawdown_median or 0)}"
            future["Fall to be ready for"] = percent(ahead.brace_for)
        future[swings] = size(ahead.volatility, is_fraction)
        future[sharpe] = rough_ratio(ahead.expected, annualise)
        winner = found.winner
        if found.benchmark is not None:  # what the benchmark earns must not read as the edge
            net = "Sharpe ratio net of benchmark"
            own[net] = rough_ratio(winner.sharpe, annualise)
            future[net] = rough_ratio(winner.expected, annualise)
        ends = " to ".join(rough_ratio(end, annualise) for end in (winner.low, winner.high))
        true = "True Sharpe ratio" if found.benchmark is None else "True net ratio"
        future[f"{true}, {level(found.confidence)} range"] = ends
        order = list(future)
    rows = [[label, *(one.get(label, "") for one in columns.values())] for label in order]
    rows = [row for row in rows if any(row[1:])]
    key = (returns, "Chance of a loss", "Fall to be ready for") if report.edge else ()
    tones = [[""] * len(columns) + ["key" if row[0] in key else ""] for row in rows]
    caption = "What it did" + ("" if ahead is None else ", and what to expect if it is traded")
    return Table(caption, ("", *columns), rows, tones, len(rows))


def _remarks(report: AuditReport) -> list[Remark]:
    found, remarks = report.comparison, []
    if report._baseline.in_excess:
        remarks.append(
            Remark("Units", ["every return is that over cash, but falls are the account's own."])
        )
    if found is None:
        return [*remarks, Remark("No forecast", ["do not plan on the backtest's figures."])]
    if is_alpha(found):
        text = f"the return that exposure to {opponent(found)} does not explain."
        own, other = report.backtest, report.benchmark
        if other and (own.compounded or own.mean) < (other.compounded or other.mean):
            text += f" In all, it earned less than {opponent(found)}."
        remarks.append(Remark("Alpha", [f"{text} The returns and falls above are with no hedge."]))
    may_be_none = rounded_ratio(found.winner.low, found.annualise) <= 0
    if report.edge and may_be_none:
        text = "very uncertain. The past shows more than luck, but the edge ahead may be nil."
        remarks.append(Remark("Size of the edge", [text]))
    elif not report.edge and found.winner.expected > 0:
        remarks.append(Remark("The forecast", ["a best guess, and no proof of an edge."]))
    search = "no optimiser was used, and all that you tried is counted"
    if found.unseen is not None:
        search = "the unseen periods played no part in the search"
    return [
        *remarks,
        Remark("Assumes", [f"{search}; returns are after costs, with no look-ahead."]),
    ]


def _history_chart(report: AuditReport) -> Chart:
    """The winner among the crowd and, after a yes, the cone ahead of it."""
    curves, ahead = report._curves, report.outlook if report.edge else None
    is_fraction = report.backtest.drawdown is not None
    y_axis, y_unit = sum_axis(is_fraction)

    def points(totals: list[float]) -> list[Point]:
        return [(row, total * y_unit) for row, total in zip(curves.rows, totals)]

    marks = []
    if curves.unseen is not None:
        ends = [(curves.unseen.start, 0), (curves.unseen.stop, 0)]
        marks.append(Mark("zone", ends, "muted", "never seen by the search"))
    crowd = "the other variants"
    if len(curves.others) < report.variants - 1:
        crowd = f"{len(curves.others)} of the others, from best to worst"
    marks += [Mark("line", points(totals), "muted", crowd) for totals in curves.others]
    (total,) = gains(curves.winner[-1:], is_fraction)
    reading = f"Added up, and not compounded, the returns of {named(report.winner)} come to {total}"
    if curves.benchmark is not None:
        marks.append(Mark("line", points(curves.benchmark), "second", "the benchmark"))
    winner = points(curves.winner)
    marks.append(Mark("line", winner, "accent", named(report.winner)))
    title, end = "The winner among the crowd" if curves.others else "The backtest", report.periods
    if ahead is not None:
        marks += cone_marks(ahead, start=winner[-1], y_unit=y_unit)
        title, end = f"{title}, and what may lie ahead", end + ahead.horizon
    x_axis = time_axis(list(zip(curves.rows, curves.times)), (0, end))
    return Chart(title, f"{reading}.", x_axis, y_axis, marks, is_main=True)
