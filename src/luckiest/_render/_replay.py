"""Presents a replay."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, pairwise

from luckiest._core import format_time
from luckiest._render._amounts import percent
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
from luckiest._render._ratios import gap_range, ratio
from luckiest._render._words import level, named, unit, what_was_read
from luckiest.selection import ReplayedRule, ReplayReport, RuleName
from luckiest.sharpe import centre_and_deviation

_LABELS = {
    "best": "Best so far",
    "best-quarter": "Blend of best quarter",
    "all": "Blend of all",
    "neighbourhood": "Best neighbourhood",
}
_PHRASES = {
    "best": "the best variant so far",
    "best-quarter": "a blend of the best quarter",
    "all": "a blend of all the variants",
    "neighbourhood": "the centre of the best neighbourhood",
}
_TONES = {"best": "accent", "best-quarter": "main", "all": "muted", "neighbourhood": "second"}
_MOST_POINTS = 300


def present(report: ReplayReport) -> Document:
    settings = f"Chosen by {report.metric}; Sharpe ratios are {unit(report.annualise)}"
    return Document(
        "Which to hold: a replay of the choice",
        [what_was_read(report), settings],
        [
            Section("", replay_items(report)),
            Section("What each rule would hold now", [_holdings(report)]),
        ],
        report.notes,
    )


def replay_items(report: ReplayReport) -> list[Item]:
    """The answer, the table of rules, how to read it, and a chart."""
    items: list[Item] = [Text(_answer(report), is_answer=True), _table(report)]
    items.append(Text(_method(report)))
    if context := _context(report):
        items.append(Facts(context))
    if any(rule.sharpe is not None for rule in report.rules.values()):
        items.append(_earnings(report))
    return items


def _answer(report: ReplayReport) -> str:
    best = report.rules["best"]
    if best.sharpe is None:
        return "The rules cannot be compared: the returns of the best variant so far did not vary."
    held = f"{_PHRASES['best']} ({ratio(best.sharpe, report.annualise)})"
    if report.better:
        return f"{_opening(report, report.better)} beat {held} by more than luck."
    if report.worse:
        return f"{_opening(report, report.worse)} trailed {held} by more than luck."
    return (
        f"Walking forward, holding {_PHRASES['best']} earned a Sharpe ratio of"
        f" {ratio(best.sharpe, report.annualise)}, and no other rule can be told apart from it."
    )


def _opening(report: ReplayReport, names: Sequence[RuleName]) -> str:
    phrases: list[str] = []
    for name in names:
        what = "" if phrases else "Sharpe ratio "
        phrases.append(
            f"{_PHRASES[name]} ({what}{ratio(report.rules[name].sharpe, report.annualise)})"
        )
    return "Walking forward, " + " and ".join(phrases)


def _table(report: ReplayReport) -> Table:
    annualise = report.annualise
    rows, tones = [], []
    for name, rule in report.rules.items():
        lead = ["", ""]
        if name != "best":
            lead = [
                ratio(rule.difference, annualise, signed=True),
                gap_range(rule.low, rule.high, annualise),
            ]
        own = [ratio(rule.sharpe, annualise), ratio(rule.standard_error, annualise)]
        rows.append([_LABELS[name], *own, *lead])
        tone = ""
        if name in (*report.better, *report.worse):
            tone = "good" if name in report.better else "bad"
        tones.append(["", "key", "", tone, tone])
    header = ("Rule", "Sharpe", "Error", "Lead", f"{level(1 - report.significance)} range")
    return Table(header, rows, tones)


def _method(report: ReplayReport) -> str:
    comparisons = len(report.rules) - 1
    widened = f", widened for {comparisons} comparisons" if comparisons > 1 else ""
    return (
        f"Each rule chose on the past alone, first after {report.warmup:,} periods and then every"
        f" {report.hold:,}, and paid nothing to switch. Blends give each variant equal risk."
        " The error is the Sharpe ratio's standard error. The lead is over the best so far, and"
        f" may be luck if its range (confidence interval{widened}) includes 0."
    )


def _context(report: ReplayReport) -> list[tuple[str, str]]:
    """Others' Sharpe ratios on the same periods."""
    others = [
        ("Best with hindsight", report.hindsight, report.hindsight_sharpe),
        ("Benchmark", report.benchmark, report.benchmark_sharpe),
    ]
    return [
        (label, f"{named(name)}: {ratio(sharpe, report.annualise)} on the same periods")
        for label, name, sharpe in others
        if name is not None
    ]


def _holdings(report: ReplayReport) -> Facts:
    return Facts([(_LABELS[name], _held(rule.weights)) for name, rule in report.rules.items()])


def _held(weights: Mapping[str, float]) -> str:
    if len(weights) < 2:
        return next(map(named, weights), "nothing")
    largest = sorted(weights, key=weights.__getitem__, reverse=True)[:3]
    shown = ", ".join(f"{named(name)} {percent(weights[name])}" for name in largest)
    return shown + (f" and {len(weights) - 3:,} more" if len(weights) > 3 else "")


def _earnings(report: ReplayReport) -> Chart:
    rules = [rule for rule in report.rules.values() if rule.sharpe is not None]
    _, volatility = centre_and_deviation(rules[0].returns)
    marks = [Mark("horizontal", [(0, 0)], "muted")]
    for rule in reversed(rules):  # so that the best so far is drawn on top
        points = _running_total(rule, report.warmup, volatility)
        mark = Mark("line", points, _TONES[rule.name], _LABELS[rule.name])
        if mark.tone == "muted":  # such a line is a faint background, but strokes are full strength
            mark = mark._replace(shape="spans", points=list(chain(*pairwise(points))))
        marks.append(mark)
    ticks = [
        (float(period), format_time(time)[:10])
        for period, time in zip(report.choice_periods, report.choice_times or ())
    ]
    return Chart(
        "What each rule earned, at the same risk",
        f"Each line is scaled to the volatility of {_PHRASES[rules[0].name]}, so the one that ends"
        " highest has the highest Sharpe ratio.",
        Axis("date" if ticks else "period", ticks, (report.warmup, report.periods)),
        Axis("sum of returns"),  # in the data's own unit, which may be percent or money
        marks,
        is_main=True,
    )


def _running_total(rule: ReplayedRule, start: int, volatility: float) -> list[Point]:
    _, own_volatility = centre_and_deviation(rule.returns)
    scale = volatility / own_volatility
    totals = accumulate(rule.returns, initial=0.0)
    points: list[Point] = [(period, scale * total) for period, total in enumerate(totals, start)]
    return [*points[: -1 : math.ceil(len(points) / _MOST_POINTS)], points[-1]]
