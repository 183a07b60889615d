"""Presents a walk-forward replay of the choice among variants.

The replay steps through the history, and lets each of several *rules* choose variants from past
returns alone. The rule "best" holds the best variant so far, and every other rule is compared with
it. A *blend* is a rule that holds several variants at once. The audit reuses some of the parts that
are built here.
"""

import math
from collections.abc import Mapping
from itertools import accumulate

from luckiest._core import Units, counted, percent
from luckiest._render._charts import Y_IS_ZERO, Axis, Chart, Mark, Point, Tone, time_axis
from luckiest._render._document import Document, Facts, Item, Section, Table, Text
from luckiest._render._words import (
    annualised,
    capitalised,
    data_summary,
    exact_percent,
    named,
    score_name,
    with_article,
)
from luckiest._sweep import mean_and_population_sd
from luckiest.selection import RULE_DESCRIPTIONS, ReplayedRule, ReplayReport

# The name of each rule in tables and charts. `RULE_DESCRIPTIONS` has the longer names for use in
# sentences.
_LABELS = {
    "best": "Best so far",
    "best-quarter": "Blend of top 25%",
    "all": "Blend of all",
    "neighbourhood": "Best neighbourhood",
}
_TONES: dict[str, Tone] = {
    "best": "main",
    "best-quarter": "gain",
    "all": "second",
    "neighbourhood": "third",
}
_MAX_POINTS = 300  # about how many points are drawn in each rule's curve
_MAX_HOLDINGS_NAMED = 3


def present(report: ReplayReport) -> Document:
    """What each rule earned, and what it would hold now."""
    settings = f"Chosen by {score_name(report.metric)}; {annualised(report.annualise)}"
    held = Facts(
        {_LABELS[name]: _holdings_in_words(rule.weights) for name, rule in report.rules.items()}
    )
    return Document(
        "Replay",
        "One variant, or a blend?",
        [data_summary(report), settings],
        [Section("", replay_items(report)), Section("What each rule would hold now", [held])],
        report.notes,
    )


def replay_items(report: ReplayReport, ratio: str = "Sharpe ratio") -> list[Item]:
    """The conclusion, a chart, the table of rules, and how to read that table.

    `ratio` is the name to show for the rules' Sharpe ratios, such as "information ratio".
    """
    items: list[Item] = [Text(_answer(report, ratio), is_answer=True)]
    if any(rule.sharpe is not None for rule in report.rules.values()):
        items.append(_cumulative_return_chart(report))
    items += [_table(report, ratio), Text(_method(report))]
    if context := _reference_ratios(report):
        items.append(Facts(context))
    return items


def _answer(report: ReplayReport, ratio: str) -> str:
    """Which rules, if any, differ significantly from holding the best variant so far."""
    if report.rules["best"].sharpe is None:
        return "The rules cannot be compared: the returns of the best variant so far did not vary."
    units = Units(report.annualise)
    different = report.better or report.worse  # worse rules are named only if none is better
    sharpes = {name: units.ratio(rule.sharpe) for name, rule in report.rules.items()}
    if not different:
        return (
            f"In a walk-forward test, holding {RULE_DESCRIPTIONS['best']} earned"
            f" {with_article(ratio)} of {sharpes['best']}, and no other rule can be told apart from"
            " it."
        )
    first, *others = different
    rules = f"{RULE_DESCRIPTIONS[first]} ({ratio} {sharpes[first]})"
    rules += "".join(f" and {RULE_DESCRIPTIONS[name]} ({sharpes[name]})" for name in others)
    verb = "beat" if report.better else "trailed"
    best = f"{RULE_DESCRIPTIONS['best']} ({sharpes['best']})"
    return f"In a walk-forward test, {rules} {verb} {best} by more than luck."


def _table(report: ReplayReport, ratio: str) -> Table:
    """Each rule's Sharpe ratio, and its difference from the ratio of the rule "best"."""
    units, rows, tones = Units(report.annualise), [], []
    for name, rule in report.rules.items():
        versus_best = ["", ""]
        if name != "best":
            difference = units.ratio(rule.difference, signed=True)
            versus_best = [difference, units.difference_interval(rule.low, rule.high)]
        own = [units.ratio(rule.sharpe), units.ratio(rule.standard_error)]
        rows.append([_LABELS[name], *own, *versus_best])
        tone = "good" if name in report.better else "bad" if name in report.worse else ""
        tones.append(["", "key", "", tone, tone])  # a style for each cell; "key" is emphasis
    interval = f"{exact_percent(1 - report.significance)} interval"
    header = (
        "Rule",
        "Sharpe" if ratio == "Sharpe ratio" else capitalised(ratio),
        "Std error",
        "Difference",
        interval,
    )
    return Table("What each rule earned out of sample", header, rows, tones)


def _method(report: ReplayReport) -> str:
    """How the rules chose, and how to read their table."""
    comparisons = len(report.rules) - 1
    widened = f", which is widened for {comparisons} comparisons," if comparisons > 1 else ""
    past = f"the last {report.window:,} periods" if report.window else "all earlier periods"
    schedule = f"Every {counted(report.hold, 'period')} after the first {report.warmup:,}"
    return (
        f"{schedule}, each rule ranked the variants on {past}. Switching was free."
        " Blends give each variant equal risk."
        f" Each difference is from the rule '{_LABELS['best']}', and may be luck if its confidence"
        f" interval{widened} includes 0."
    )


def _reference_ratios(report: ReplayReport) -> dict[str, str]:
    """The Sharpe ratios of the best variant in hindsight and any benchmark, over the replay."""
    others = [("The backtest's winner", report.hindsight, report.hindsight_sharpe)]
    replayed_panel = report.stitched  # the returns of the rules, and of any benchmark
    if replayed_panel.benchmark is not None:
        others.append(("Benchmark", report.benchmark, report.benchmark_sharpe))
    return {
        label: f"{named(name)}: {Units(report.annualise).ratio(sharpe)} on the same periods"
        for label, name, sharpe in others
        if name is not None
    }


def _holdings_in_words(weights: Mapping[str, float]) -> str:
    """The largest holdings, with their weights."""
    if len(weights) < 2:
        return next(map(named, weights), "nothing")
    largest = sorted(weights, key=weights.__getitem__, reverse=True)[:_MAX_HOLDINGS_NAMED]
    shown = ", ".join(f"{named(name)} {percent(weights[name])}" for name in largest)
    omitted = len(weights) - len(largest)
    return f"{shown} and {omitted:,} more" if omitted else shown


def _cumulative_return_chart(report: ReplayReport) -> Chart:
    """Each rule's cumulative return, with all the rules scaled to the same volatility."""
    rules = [rule for rule in report.rules.values() if rule.sharpe is not None]
    volatility = 0.1 / math.sqrt(report.annualise) if report.annualise else 0.01  # per period
    marks = [Y_IS_ZERO]
    for rule in reversed(rules):  # so that the best so far is drawn on top
        points = _running_total(rule, report.warmup, volatility)
        marks.append(Mark("line", points, _TONES[rule.name], _LABELS[rule.name]))
    choices = zip(report.choice_periods, report.choice_times or ())
    highest = max(rules, key=lambda rule: rule.sharpe or 0)
    return Chart(
        f"At the same risk, {RULE_DESCRIPTIONS[highest.name]} ends highest",
        f"Each is scaled to a volatility of {'10% a year' if report.annualise else '1% a period'}.",
        time_axis([*choices, (report.periods, report.last_time)], (report.warmup, report.periods)),
        Axis("Cumulative return, not compounded", is_percent=True),
        marks,
        is_main=True,
    )


def _running_total(rule: ReplayedRule, start: int, volatility: float) -> list[Point]:
    """The rule's cumulative return from period `start`, scaled to `volatility` and subsampled."""
    _, own_volatility = mean_and_population_sd(rule.returns)
    scale = volatility / own_volatility
    totals = accumulate(rule.returns, initial=0.0)
    points: list[Point] = [(period, scale * total) for period, total in enumerate(totals, start)]
    stride = math.ceil(len(points) / _MAX_POINTS)
    return [*points[:-1:stride], points[-1]]  # the last point is always kept
