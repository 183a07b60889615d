"""The audit's main chart: the winner among the crowd, and the cone ahead of it."""

from luckiest._audit import AuditReport
from luckiest._render._document import Axis, Chart, Mark, Point
from luckiest._render._outlook import cone_marks, sum_axis
from luckiest._render._words import named


def history_chart(report: AuditReport) -> Chart:
    curves, ahead = report._curves, report.outlook
    y_axis, y_unit = sum_axis(report.backtest.drawdown is not None)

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
    if curves.benchmark is not None:
        marks.append(Mark("line", points(curves.benchmark), "second", "the benchmark"))
    winner = points(curves.winner)
    marks.append(Mark("line", winner, "accent", named(report.winner)))
    reading = "The best of many always stands out from the crowd, even when all are worthless."
    if ahead is not None:
        marks += cone_marks(ahead, start=winner[-1], y_unit=y_unit)
        reading += " The cone rests on the forecast, and not on the backtest's slope."

    ticks = []
    if curves.times:
        last = len(curves.rows) - 1
        ticks = [(curves.rows[at], f"{curves.times[at]:%Y-%m-%d}") for at in (0, last // 2, last)]
    end = report.periods + (0 if ahead is None else ahead.horizon)
    return Chart(
        "The winner among the crowd" + ("" if ahead is None else ", and what may lie ahead"),
        reading,
        Axis("" if ticks else "period", ticks, (0, end)),
        y_axis,
        marks,
        is_main=True,
    )
