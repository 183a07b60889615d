"""Presents the audit's question of whether the winner would survive trading."""

import math

from luckiest._audit import AuditReport
from luckiest._render._charts import Y_IS_ZERO, Axis, Chart, Mark
from luckiest._render._document import Facts, Item, Text
from luckiest._render._words import ratio, size, two_digits


def trading_items(report: AuditReport) -> list[Item]:
    found, annualise = report.trading, report.sharpe.annualise
    is_fraction, each = report.backtest.drawdown is not None, "a year" if annualise else "a period"
    proven, breakeven = found.proven_drag, found.breakeven_drag
    axis, scale = (f"% {each}", 100) if is_fraction else (each, 1)
    if found._has_turnover:
        proven, breakeven = found.proven_cost, found.breakeven_cost
        axis, scale = "basis points for each unit traded", 10_000

    def cost(value: float) -> str:
        if found._has_turnover:
            return f"{two_digits(scale * value)} {axis}"
        return f"{size(value, is_fraction)} {each}"

    gain = "gain" if report.settings["benchmark"] is None else "gain net of the benchmark"
    gain += " in the unseen periods" if report.comparison and report.comparison.unseen else ""
    text = f"It has no {gain} for a cost to undo."
    if breakeven == math.inf:
        text = f"It does not trade, so no cost would undo its {gain}."
    elif breakeven is not None:
        text = f"A further cost of {cost(breakeven)} would have undone its whole {gain}."
        if not found._has_turnover:
            text += " That gain is the mean return, not compounded."
    if proven == math.inf:
        text += " The yes would survive any cost."
    elif proven is not None:
        text += f" The yes would be lost at about {cost(proven)}."
        if breakeven is not None and proven > breakeven:
            text += " By then another variant would be the winner."
    items: list[Item] = [Text(text, is_answer=True)]
    if found.late_sharpe is not None:
        both = f"{ratio(found.late_sharpe, annualise)}, against {ratio(found._sharpe, annualise)}"
        items.append(Facts([("Sharpe ratio if a period late", f"{both} on time")]))
    if found._curve:
        marks = [Y_IS_ZERO, Mark("line", [(scale * x, y) for x, y in found._curve], "accent")]
        if proven is not None and proven <= found._curve[-1][0]:
            marks.append(Mark("vertical", [(scale * proven, 0)], "second", "the yes is lost"))
        reading = f"Where the line crosses zero, costs have taken the winner's whole {gain}."
        axes = Axis(f"further cost, {axis}"), Axis("Sharpe ratio")
        items.append(Chart("The Sharpe ratio against cost", reading, *axes, marks))
    return items
