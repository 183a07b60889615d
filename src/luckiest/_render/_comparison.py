"""Presents a comparison."""

from luckiest._core import counted
from luckiest._render._document import Axis, Chart, Document, Facts, Mark, Section, Table, Text
from luckiest._render._words import between, chance, figure, level, unit, what_was_read
from luckiest.comparison import ComparisonReport


def present(report: ComparisonReport) -> Document:
    is_shown = report.spa_pvalue <= report.significance
    answer = edge_in_words(report, is_shown, report.spa_pvalue)
    facts = [
        ("Hansen's SPA", f"p = {chance(report.spa_pvalue)}"),
        ("White's Reality Check", f"p = {chance(report.reality_check_pvalue)}"),
        ("Significant by Romano-Wolf", counted(len(report.significant), "variant")),
        *benchmark_facts(report),
        confidence_set(report),
    ]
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
                [Text(answer, is_answer=True), Facts(facts)],
            ),
            expectation("What Sharpe ratio should I expect?", report),
            Section("", [variants(report)]),
        ],
        report.notes,
    )


def edge_in_words(report: ComparisonReport, is_shown: bool, pvalue: float) -> str:
    test = f"(p = {chance(pvalue)}, at significance {report.significance:g})"
    if is_shown:
        return (
            f"Yes. Some variant has a higher mean return than {report.against}, by more than the"
            f" luck of the search {test}."
        )
    return (
        f"Not shown. The best lead over {report.against} is within the luck of the search {test}."
        " That does not show that there is no edge."
    )


def benchmark_facts(report: ComparisonReport) -> list[tuple[str, str]]:
    both = f"{figure(report.benchmark_sharpe)}, against the winner's {figure(report.winner.sharpe)}"
    return [("Benchmark's Sharpe ratio", both)] if report.benchmark else []


def confidence_set(report: ComparisonReport) -> tuple[str, str]:
    kept = f"{len(report.confidence_set):,} of {report.variants:,}"
    return f"{level(report.confidence)} confidence set", f"{kept} cannot be told from the best"


def expectation_in_words(report: ComparisonReport) -> str:
    winner = report.winner
    return (
        f"About {figure(winner.corrected)} ({level(report.confidence)} interval"
        f" {between(winner.low, winner.high)}) from {winner.name}, whose backtest shows"
        f" {figure(winner.sharpe)}."
    )


def expectation(heading: str, report: ComparisonReport) -> Section:
    winner = report.winner
    chart = Chart(
        "Raw against corrected Sharpe ratio",
        "The gap between the dots is what being picked as the best probably added.",
        Axis("Sharpe ratio"),
        Axis("estimate", [(1, "raw"), (0, "corrected")], (-0.7, 1.7)),
        [
            Mark("vertical", [(0, 0)], "muted"),
            Mark("dots", [(winner.sharpe, 1)], "accent", "in the backtest"),
            Mark("spans", [(winner.low, 0), (winner.high, 0)]),
            Mark(
                "dots",
                [(winner.corrected, 0)],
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
