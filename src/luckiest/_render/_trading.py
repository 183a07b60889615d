"""Presents the audit's question of whether the winner would survive trading."""

import math

from luckiest._audit import AuditReport, Extreme
from luckiest._core import Option, Part
from luckiest._render._charts import Y_IS_ZERO, Axis, Chart, Mark
from luckiest._render._document import Answer, Facts, Item, Text
from luckiest._render._words import named, ratio, size, two_digits


def extreme_answer(report: AuditReport, extreme: Extreme) -> Answer:
    net = " net of the benchmark" if extreme.is_lead else ""
    where = " in the unseen periods" if extreme.is_unseen else ""
    text = (
        f"{named(report.winner)} has an annual Sharpe ratio of {extreme.sharpe:,.1f}{net}{where},"
        f" which is too {'good' if extreme.sharpe > 0 else 'bad'} to be true. A size beyond"
        f" {report.settings['extreme_sharpe']:g} is far more often a fault than a result."
    )
    return Answer("unknown", "Check the backtest first", text)


def extreme_advice(extreme: Extreme) -> tuple[Part, ...]:
    cash: tuple[Part, ...] = ()
    if extreme.is_like_cash:
        rates = Option("risk_free_column"), " or ", Option("risk_free_annual")
        cash = "It is as steady as cash, so give a risk-free rate with ", *rates, ". "
    return (
        *cash,
        "Do not trade on this backtest. Look for a signal that sees its own period's return, costs"
        " left out, fills at prices that could not be had, stale or smoothed prices, and profit"
        " that is counted twice. If the figure is real, raise the bar with ",
        Option("extreme_sharpe", math.ceil(1.5 * abs(extreme.sharpe))),
        ".",
    )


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

    gain = "gain" if report.settings["benchmark"] is None else "lead over the benchmark"
    gain += " in the unseen periods" if report.comparison and report.comparison.unseen else ""
    text = f"It has no {gain} for a cost to undo."
    if breakeven == math.inf:
        text = f"It does not trade, so no cost would undo its {gain}."
    elif breakeven is not None:
        text = f"A further cost of {cost(breakeven)} would undo its whole {gain}."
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
