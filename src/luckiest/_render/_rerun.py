"""Presents a search's real score beside those that it gets on scrambled markets."""

from luckiest._core import counted
from luckiest._render._charts import Axis, Chart, Mark, histogram
from luckiest._render._document import Answer, Document, Facts, Item, Remark, Section
from luckiest._render._words import chance, figure, level
from luckiest.search import RerunReport


def present(report: RerunReport) -> Document:
    lead = f"{counted(report.assets, 'asset')} x {counted(report.periods, 'period')}"
    method = (
        "The scrambled markets keep the real drift and volatility, but their direction cannot be"
        " forecast. The test holds if a higher score is better, and the search uses only the"
        " returns that it is handed."
    )
    remarks = Remark("Method", [method]), Remark("Next step", [_next_step(report)])
    items: list[Item] = [_answer(report), _facts(report), _scores(report), *remarks]
    return Document(
        "A search, run again on scrambled markets",
        [f"{lead}; seed {report.seed}"],
        [Section("Did the search find more than luck?", items)],
        report.notes,
    )


def _answer(report: RerunReport) -> Answer:
    markets = f"{counted(report.reruns, 'market')} with nothing to find"
    text = f"The same search did as well on {report.as_good or 'none'} of {markets}"
    if report.edge:
        text += ". Luck and the market's drift are unlikely to explain its real score."
        return Answer("yes", "Yes", text)
    return Answer("no", "Not proven", f"{text}. Luck and the market's drift could explain it.")


def _facts(report: RerunReport) -> Facts:
    pvalue = f"{chance(report.pvalue)}; a yes needs {level(report.significance)} or less"
    reruns = f"{report.reruns:,}"
    if report.reruns < report.draws:
        pvalue = f"about {pvalue}"
        reruns += f" of {report.draws:,}; stopped once a yes was out of reach"
    rows = {
        "Best score, real market": figure(report.score),
        "Typical best, scrambled": figure(report.luck_score),
        "Highest best, scrambled": figure(max(report.rerun_scores)),
        "p-value": pvalue,
        "Reruns": reruns,
    }
    return Facts(rows)


def _next_step(report: RerunReport) -> str:
    if report.edge:
        return (
            "Check the backtest for look-ahead and costs, which this test cannot judge. Expect less"
            " than the real score, since luck is still part of it."
        )
    return "Do not trade on this score. Try fewer parameters, or a longer history."


def _scores(report: RerunReport) -> Chart:
    scores = [report.score, *report.rerun_scores]
    low = min(scores)
    span = max(max(scores) - low, 1e-3 * abs(low)) or 1  # scores that are alike still need an axis
    return Chart(
        "The real best score beside those that luck gives",
        f"The real score of {figure(report.score)} was matched or beaten on {report.as_good:,} of"
        f" {counted(report.reruns, 'scrambled market')}.",
        Axis("best score of the search", limits=(low - span / 20, low + 1.05 * span)),
        Axis("% of reruns"),
        [
            histogram(report.rerun_scores, low, span, "scrambled markets"),
            Mark("vertical", [(report.score, 0)], "accent", "the real market"),
        ],
        is_main=True,
    )
