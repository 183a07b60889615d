"""Presents a comparison. The audit embeds its parts."""

from collections.abc import Mapping

from luckiest._core import counted, listed
from luckiest._render._charts import X_IS_ZERO, Axis, Chart, Mark, two_rows
from luckiest._render._document import Answer, Document, Facts, Item, Remark, Section, Table, Text
from luckiest._render._words import (
    chance,
    dated,
    figure,
    level,
    named,
    odds_beside,
    p_equals,
    ratio,
    rough_ratio,
    unit,
    what_was_read,
)
from luckiest.comparison import ComparisonReport

LEDGER_TEST = "a t test of the winner alone, at its share of the ledger's budget of error"


def present(report: ComparisonReport) -> Document:
    facts = unseen_facts(report) or [
        *absent_trial_facts(report),
        ("Variants that beat it", f"{len(report.significant):,} (Romano-Wolf)"),
        confidence_set(report),
    ]
    assumption = "the variants were fixed beforehand, and not chosen by an optimiser."
    if report.unseen is not None:
        assumption = "the unseen periods played no part in the search."
    evidence: list[Item] = [
        _answer(report),
        Text(luck_in_words(report, report.edge_pvalue)),
        Facts(facts + benchmark_facts(report)),
        *discoveries(report),
        Remark("Assumes", [assumption]),
    ]
    return Document(
        "Comparison of variants",
        [f"{what_was_read(report)}; ratios are {unit(report.annualise)}"],
        [
            Section(f"Does anything beat {opponent(report)}?", evidence),
            Section("What Sharpe ratio should I expect?", _expectation(report)),
            Section("", [variants(report)]),
            Section("Methods and settings", [_methods(report)], is_folded=True),
        ],
        report.notes,
    )


def opponent(report: ComparisonReport) -> str:
    if len(report.benchmarks) > 1:
        return f"a mix of the {len(report.benchmarks):,} benchmarks"
    return report.against if report.benchmark is None else named(report.benchmark)


def parameters_of(name: str, parameters: Mapping[str, object], label: object) -> list[Remark]:
    """Nothing, if the name or the label that it was made from spells them out already."""
    if label != name or all(key in name and "=" in name for key in parameters):
        return []
    pairs = ", ".join(f"{key}={value!r}" for key, value in parameters.items())
    return [Remark(f"Parameters of {named(name)}", [pairs])]


def _answer(report: ComparisonReport) -> Answer:
    against = opponent(report)
    who, luck = "Some variant", "the luck of the search"
    if report.unseen is not None:
        who, luck = named(report.winner.name), "luck, on periods that the search never saw"
    if report.edge:
        return Answer("yes", "Yes", f"{who} beats {against} by more than {luck}.")
    return Answer("no", "Not proven", f"Nothing beats {against} by more than {luck}.")


def luck_in_words(report: ComparisonReport, pvalue: float) -> str:
    """What a p-value says, with the figure after it."""
    who = "the best of so many worthless variants" if report.unseen is None else "a worthless one"
    if report.unseen is not None and report.unseen.budget_share is not None:
        who = "some worthless trial, over the ledger's life,"
    often = f"{odds_beside(pvalue, report.significance)} of the time"
    return (
        f"By luck alone, {who} would look this good {often} ({p_equals(pvalue)}). A yes needs"
        f" {level(report.significance)} or less."
    )


def absent_trial_facts(report: ComparisonReport) -> list[tuple[str, str]]:
    """To stand above `variants`, whose p-values do not pay for trials that are not in the data."""
    if report.trials == report.variants:
        return []
    counts = f"{report.trials:,}; the p-values below count only the {report.variants:,} here"
    return [("Trials in all", counts)]


def unseen_facts(report: ComparisonReport) -> list[tuple[str, str]]:
    test = report.unseen
    if test is None:
        return []
    tested = dated(counted(test.periods, "unseen period"), test.first_time, test.last_time)
    facts = [("Tested on", tested), ("Sharpe ratio there", ratio(test.sharpe, report.annualise))]
    if test.looks is not None and test.budget_share is not None:
        opened = f"{counted(test.looks, 'time')}, for {counted(test.distinct_looks or 1, 'choice')}"
        facts.append(("Those periods were opened", opened))
        facts.append(("Its share of the error budget", f"{100 * test.budget_share:.2g}%"))
    return facts


def benchmark_facts(report: ComparisonReport) -> list[tuple[str, str]]:
    if report.benchmark is None:
        return []
    winner, annualise = report.winner, report.annualise
    judged = "the return less the benchmark's"
    if report.lead == "alpha":
        judged = "the return that its beta does not explain (alpha)"
    if len(report.benchmarks) > 1:
        betas = [(f"Beta to {named(name)}", figure(beta, 2)) for name, beta in winner.betas.items()]
        return [("What is judged", "the return that its betas do not explain (alpha)"), *betas]
    both = (
        f"{ratio(winner.own_sharpe, annualise)} against {ratio(report.benchmark_sharpe, annualise)}"
    )
    if report.sharpe_difference_error is not None:
        both += f"; the gap is good to about {ratio(report.sharpe_difference_error, annualise)}"
    facts = [("What is judged", judged), ("Own and benchmark's Sharpe ratio", both)]
    if winner.beta is not None:
        facts.append(("Moves with the benchmark (beta)", figure(winner.beta, 2)))
    return facts


def discoveries(report: ComparisonReport) -> list[Item]:
    """Nothing, unless there is a list to keep, and others to leave."""
    if not report.discoveries or report.variants == 1:
        return []
    text = (
        f"{len(report.discoveries):,} of {report.variants:,}: {listed(report.discoveries)}. This"
        f" list allows {level(report.fdr)} of its entries to be luck (the false discovery rate),"
        " whereas the test above guards against even one."
    )
    return [Remark("Worth keeping", [text])]


def confidence_set(report: ComparisonReport) -> tuple[str, str]:
    kept = f"{len(report.confidence_set):,} of {report.variants:,}"
    return "Could be the true best", f"{kept} ({level(report.confidence)} confidence set)"


def _expectation(report: ComparisonReport) -> list[Item]:
    winner = report.winner
    expected, low, high, past = (
        rough_ratio(value, report.annualise)
        for value in (winner.expected, winner.low, winner.high, winner.sharpe)
    )
    beyond = "" if report.benchmark is None else " beyond the benchmark"
    text = (
        f"Expect about {expected}{beyond} ({level(report.confidence)} range {low} to {high}) from"
        f" the variant {named(winner.name)}, whose backtest shows {past}."
    )
    if report.edge and report._winner_edge_pvalue > report.significance:
        text += f" The yes is not for this variant ({p_equals(report._winner_edge_pvalue)})."
    chart = Chart(
        "The backtest against the forecast",
        "A backtest includes the luck that got it picked, and the forecast allows for that.",
        Axis("Sharpe ratio"),
        two_rows("backtest", "forecast"),
        [
            X_IS_ZERO,
            Mark("dots", [(winner.sharpe, 1)], "accent"),
            Mark("spans", [(winner.low, 0), (winner.high, 0)], label="the range of the truth"),
            Mark("dots", [(winner.expected, 0)]),
        ],
    )
    parameters = parameters_of(winner.name, report.winner_parameters, report.winner_label)
    return [Text(text, is_answer=True), *parameters, chart]


def variants(report: ComparisonReport, most: int | None = None) -> Table:
    kept = set(report.confidence_set)
    rows = [
        [named(row.name), ratio(row.sharpe, report.annualise), chance(row.adjusted_pvalue)]
        for row in report.table[:most]
    ]
    if report.unseen is not None:
        return Table(("On the unseen periods", "Sharpe ratio", "By luck (p)"), rows)
    header = ["Best variants", "Sharpe ratio", "By luck (p)", "Could be best", "Expect", "Periods"]
    for cells, row in zip(rows, report.table):
        expected = ratio(row.expected, report.annualise)
        cells += ["yes" if row.name in kept else "no", expected, f"{row.periods:,}"]
    shown = None if any(row.periods < report.periods for row in report.table) else -1
    return Table(header[:shown], [cells[:shown] for cells in rows])


def forecast_method(report: ComparisonReport) -> str:
    if report.half_life is None:
        return "shrinkage, with no drift"
    ahead = "the next year" if report.years == 1 else f"the next {report.years:g} years"
    return f"shrinkage, then drift over {ahead} with a half-life of {report.half_life:g} years"


def _methods(report: ComparisonReport) -> Facts:
    resampling = (
        f"{report.resamples:,} resamples in blocks of {report.block_length:,}; seed {report.seed};"
        f" ddof {report.ddof}"
    )
    rows = [
        ("Superior predictive ability (SPA)", p_equals(report.spa_pvalue)),
        ("White's Reality Check", p_equals(report.reality_check_pvalue)),
    ]
    if report.unseen is None:
        corrected = ratio(report.winner.corrected, report.annualise)
        rows.append(("Less the luck of winning (corrected)", corrected))
    elif report.unseen.budget_share is not None:
        rows = [("Edge", f"{LEDGER_TEST}; {p_equals(report.edge_pvalue)}")]
    return Facts([*rows, ("Forecast", forecast_method(report)), ("Bootstrap", resampling)])
