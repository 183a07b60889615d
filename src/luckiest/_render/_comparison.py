"""Presents a comparison."""

from luckiest._core import counted, format_time
from luckiest._render._document import Axis, Chart, Document, Facts, Mark, Section, Table, Text
from luckiest._render._words import between, chance, figure, level, unit, what_was_read
from luckiest.comparison import ComparisonReport


def present(report: ComparisonReport) -> Document:
    answer = edge_in_words(report, report.spa_pvalue)
    facts = unseen_facts(report) or [
        ("Hansen's SPA", f"p = {chance(report.spa_pvalue)}"),
        ("White's Reality Check", f"p = {chance(report.reality_check_pvalue)}"),
        ("Significant by Romano-Wolf", counted(len(report.significant), "variant")),
        confidence_set(report),
    ]
    facts += benchmark_facts(report)
    settings = (
        f"{report.resamples:,} resamples in blocks of {report.block_length:,}, seed {report.seed};"
        f" ddof {report.ddof}; ratios are {unit(report.annualise)}"
    )
    return Document(
        "Comparison of variants",
        [what_was_read(report), settings],
        [
            Section(
                f"Does anything beat {report.against}?",
                [Text(answer, is_answer=True), Text(assumption(report)), Facts(facts)],
            ),
            expectation("What Sharpe ratio should I expect?", report),
            Section("", [variants(report)]),
        ],
        report.notes,
    )


def assumption(report: ComparisonReport) -> str:
    if report.unseen is None:
        return "This takes the variants as fixed beforehand, and not chosen by an optimiser."
    return "This takes the unseen periods as having played no part in the search."


def unseen_facts(report: ComparisonReport) -> list[tuple[str, str]]:
    test = report.unseen
    if test is None:
        return []
    tested = counted(test.periods, "period")
    if test.first_time and test.last_time:
        tested += f", {format_time(test.first_time)} to {format_time(test.last_time)}"
    facts = [("Tested on", tested), ("Sharpe ratio there", figure(test.sharpe))]
    if test.looks is not None:
        opened = f"{counted(test.looks, 'time')}, for {counted(test.distinct_looks or 1, 'choice')}"
        facts.append(("Unseen periods opened", opened))
    return facts


def edge_in_words(report: ComparisonReport, pvalue: float) -> str:
    is_shown = pvalue <= report.significance
    test = f"(p = {chance(pvalue)}, at significance {report.significance:g})"
    if report.unseen is not None:
        found = (
            "Yes. The winner beats" if is_shown else "Not shown. The winner does not clearly beat"
        )
        return f"{found} {report.against} on periods that the search never saw {test}."
    if is_shown:
        lead = "alpha over" if report.lead == "alpha" else "a higher mean return than"
        return (
            f"Yes. Some variant has {lead} {report.against}, by more than the"
            f" luck of the search {test}."
        )
    return (
        f"Not shown. The best lead over {report.against} is within the luck of the search {test}."
        " That does not show that there is no edge."
    )


def benchmark_facts(report: ComparisonReport) -> list[tuple[str, str]]:
    own = figure(report.winner.own_sharpe)
    both = f"{figure(report.benchmark_sharpe)}, against the winner's {own}"
    return [("Benchmark's Sharpe ratio", both)] if report.benchmark else []


def confidence_set(report: ComparisonReport) -> tuple[str, str]:
    kept = f"{len(report.confidence_set):,} of {report.variants:,}"
    return f"{level(report.confidence)} confidence set", f"{kept} cannot be told from the best"


def expectation_in_words(report: ComparisonReport) -> str:
    winner = report.winner
    return (
        f"About {figure(winner.expected)} ({level(report.confidence)} interval"
        f" {between(winner.low, winner.high)}) from {winner.name}, whose backtest shows"
        f" {figure(winner.sharpe)}."
    )


def expectation(heading: str, report: ComparisonReport) -> Section:
    winner = report.winner
    chart = Chart(
        "The backtest against the forecast",
        "The gap between the dots is what being picked as the best probably added.",
        Axis("Sharpe ratio"),
        Axis("estimate", [(1, "raw"), (0, "forecast")], (-0.7, 1.7)),
        [
            Mark("vertical", [(0, 0)], "muted"),
            Mark("dots", [(winner.sharpe, 1)], "accent", "in the backtest"),
            Mark("spans", [(winner.low, 0), (winner.high, 0)]),
            Mark(
                "dots",
                [(winner.expected, 0)],
                label=f"to expect, with a {level(report.confidence)} interval",
            ),
        ],
    )
    return Section(heading, [Text(expectation_in_words(report), is_answer=True), chart])


def variants(report: ComparisonReport, most: int | None = None) -> Table:
    kept = set(report.confidence_set)
    rows = [
        (
            row.name,
            figure(row.sharpe),
            figure(row.t, 2),
            chance(row.adjusted_pvalue),
            "yes" if row.name in kept else "no",
        )
        for row in report.table[:most]
    ]
    return Table(("Best variants", "Sharpe", "t", "adjusted p", "in set"), rows)
