"""Presents a search's score on the real market beside its scores on scrambled markets.

A *scrambled market* is a randomised copy of the real one, whose direction cannot be forecast. A
*rerun* repeats the whole search on one such copy, so its score shows what luck alone can give.
"""

from luckiest._core import counted
from luckiest._render._charts import Axis, Chart, Mark, histogram
from luckiest._render._document import (
    Answer,
    Columns,
    Document,
    Facts,
    Item,
    Remark,
    Section,
    Steps,
)
from luckiest._render._words import exact_percent, figure, format_probability
from luckiest.search import RerunReport


def present(report: RerunReport) -> Document:
    """The report's document: the decision and the next step, beside the scores."""
    size = f"{counted(report.assets, 'asset')} x {counted(report.periods, 'period')}"
    method = (
        "The scrambled markets keep the real drift and volatility, but their direction cannot be"
        " forecast. The test assumes that a higher score is better, and that the search uses only"
        " the returns that it is given."
    )
    decision: list[Item] = [_answer(report), Steps([_next_step(report)])]
    evidence: list[Item] = [_scores_chart(report), _facts(report)]
    items: list[Item] = [Columns(decision, evidence, "right"), Remark("Method", [method])]
    return Document(
        "Rerun",
        "Did the search find more than luck?",
        [f"{size}; seed {report.seed}"],
        [Section("", items)],
        report.notes,
    )


def _answer(report: RerunReport) -> Answer:
    """How often the search did as well on scrambled markets, and what that means."""
    markets = f"{counted(report.reruns, 'market')} with nothing to find"
    text = f"The same search did as well on {report.as_good or 'none'} of {markets}"
    if report.edge:
        text += ". Luck and the market's drift are unlikely to explain its real score."
        return Answer("yes", "More than luck", text)
    return Answer("no", "Not proven", f"{text}. Luck and the market's drift could explain it.")


def _facts(report: RerunReport) -> Facts:
    """The real score, the reruns' scores, and the p-value."""
    significance = exact_percent(report.significance)
    pvalue = f"{format_probability(report.pvalue)}; a pass needs {significance} or less"
    reruns = f"{report.reruns:,}"
    if report.reruns < report.draws:  # `draws` is the number of reruns that were planned
        pvalue = f"about {pvalue}"
        reruns += f" of {report.draws:,}; stopped once a pass was out of reach"
    rows = {
        "Best score, real market": figure(report.score),
        "Median, scrambled": figure(report.luck_score),
        "Highest, scrambled": figure(max(report.rerun_scores)),
        "p-value": pvalue,
        "Reruns": reruns,
    }
    return Facts(rows)


def _next_step(report: RerunReport) -> str:
    """What to do after a pass, or after a failure."""
    if report.edge:
        return (
            "Check the backtest for look-ahead and costs, which this test cannot judge. Expect less"
            " than the real score, since luck is still part of it."
        )
    return "Do not trade on this score. Try fewer parameters, or a longer history."


def _scores_chart(report: RerunReport) -> Chart:
    """The real score against the distribution of the reruns' scores."""
    scores = [report.score, *report.rerun_scores]
    low = min(scores)
    span = max(max(scores) - low, 1e-3 * abs(low)) or 1  # never 0, even for equal scores
    return Chart(
        f"The real score {'stands clear' if report.edge else 'is within reach'} of what luck gives",
        "The bars show the search's best score on each scrambled market.",
        Axis("Best score of the search", limits=(low - span / 20, low + 1.05 * span)),
        Axis("Share of reruns", is_percent=True),
        [
            Mark("bars", histogram(report.rerun_scores, low, span), "muted"),
            Mark("vertical", [(report.score, 0)], "main", "Real market", style="solid"),
        ],
        is_main=True,
    )
