"""Presents a comparison. The audit embeds its parts."""

from collections.abc import Mapping

from luckiest._core import counted, listed
from luckiest._render._charts import X_IS_ZERO, Axis, Chart, Mark, two_rows
from luckiest._render._document import Answer, Document, Facts, Item, Remark, Section, Table, Text
from luckiest._render._words import (
    Units,
    chance,
    dated,
    figure,
    level,
    named,
    odds_beside,
    p_equals,
    percent,
    what_was_read,
)
from luckiest.comparison import ComparisonReport, UnseenTest

LEDGER_TEST = "a t test of the winner alone, at its share of the ledger's budget of error"


def present(report: ComparisonReport) -> Document:
    with_edge = {"Variants with an edge": f"{len(report.significant):,} of {report.variants:,}"}
    facts = unseen_facts(report) or with_edge | confidence_set(report)
    assumption = "the variants were fixed beforehand, and not chosen by an optimiser."
    if report.unseen is not None:
        assumption = "the unseen periods played no part in the search."
    evidence: list[Item] = [
        _answer(report),
        Text(luck_in_words(report.edge_pvalue, report.significance, report.trials, report.unseen)),
        Facts(facts | benchmark_facts(report)),
        *discoveries(report),
        Remark("Assumes", [assumption, " Only an audit checks that the backtest is plausible."]),
    ]
    return Document(
        "Comparison of variants",
        [f"{what_was_read(report)}; ratios are {Units(report.annualise)}"],
        [
            Section("Does any variant have an edge?", evidence),
            Section("What Sharpe ratio should I expect?", _expectation(report)),
            Section("Every variant", [variants(report)], is_folded=True),
            Section("Methods and settings", [_methods(report)], is_folded=True),
        ],
        report.notes,
        report.winner.name,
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


def is_alpha(report: ComparisonReport) -> bool:
    return report.benchmark is not None and report.lead == "alpha"


def gain_over(report: ComparisonReport) -> str:
    """What is tested. A variant can have alpha and still earn less, so it is not said to "beat"."""
    if is_alpha(report):
        return f"alpha against {opponent(report)}"
    return "gain" if opponent(report) == "zero" else f"gain over {opponent(report)}"


def verdict_of(is_edge: bool, is_borderline: bool, text: str) -> Answer:
    """The answer of the test for an edge."""
    label = "Yes" if is_edge else "Not proven"
    if is_borderline:
        label += ", but borderline"
        text += f" It only just {'passes' if is_edge else 'fails'}, so new data could turn that."
    return Answer("yes" if is_edge else "no", label, text)


def _answer(report: ComparisonReport) -> Answer:
    gain, winner = gain_over(report), named(report.winner.name)
    luck = "the luck of the search explains"
    text = f"{'Some' if report.edge else 'No'} variant has more {gain} than {luck}."
    if report.unseen is not None:
        more = "more" if report.edge else "no more"
        text = f"On periods that the search never saw, {winner} had {more} {gain} than luck gives."
    if report.edge and report.winner.pvalue > report.significance:
        text = (
            f"{named(report._most_significant or '')} has more {gain} than {luck}. The yes is not"
            f" for the winner, {winner}, whose edge is not proven"
            f" ({p_equals(report.winner.pvalue)})."
        )
        return Answer("unknown", "Only for another variant", text)
    return verdict_of(report.edge, report.borderline, text)


def luck_in_words(
    pvalue: float, significance: float, trials: int, unseen: UnseenTest | None
) -> str:
    """What a p-value says, with the figure after it."""
    who = "a worthless strategy"
    if unseen is None and trials > 1:
        who = f"the best of {trials:,} worthless variants"
    elif unseen is not None and unseen.budget_share is not None:
        who = "some worthless trial, over the ledger's life,"
    often = f"{odds_beside(pvalue, significance)} of the time"
    return (
        f"By luck alone, {who} would look this good {often} ({p_equals(pvalue)}). A yes needs"
        f" {level(significance)} or less."
    )


def unseen_facts(report: ComparisonReport) -> dict[str, str]:
    test = report.unseen
    if test is None:
        return {}
    tested = dated(counted(test.periods, "unseen period"), test.first_time, test.last_time)
    facts = {"Tested on": tested, "Sharpe ratio there": Units(report.annualise).ratio(test.sharpe)}
    if test.looks is not None and test.budget_share is not None:
        opened = f"{counted(test.looks, 'time')}, for {counted(test.distinct_looks or 1, 'choice')}"
        facts["Those periods were opened"] = opened
        facts["Its share of the error budget"] = percent(test.budget_share)
    return facts


def benchmark_facts(report: ComparisonReport) -> dict[str, str]:
    if report.benchmark is None:
        return {}
    winner, units = report.winner, Units(report.annualise)
    if len(report.benchmarks) > 1:
        return {f"Beta to '{name}'": figure(beta, 2) for name, beta in winner.betas.items()}
    both = f"{units.ratio(winner.own_sharpe)} against {units.ratio(report.benchmark_sharpe)}"
    if report.sharpe_difference_error is not None:
        both += f"; gap's standard error {units.ratio(report.sharpe_difference_error)}"
    facts = {"Own and benchmark's Sharpe ratio": both}
    if winner.beta is not None:
        facts["Moves with the benchmark (beta)"] = figure(winner.beta, 2)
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
    return [Remark("Worth keeping, by a looser test", [text])]


def confidence_set(report: ComparisonReport) -> dict[str, str]:
    kept = f"{len(report.confidence_set):,} of {report.variants:,}"
    return {"Could be the true best": f"{kept} ({level(report.confidence)} confidence set)"}


def _expectation(report: ComparisonReport) -> list[Item]:
    winner, rough = report.winner, Units(report.annualise).rough_ratio
    expected, past = rough(winner.expected), rough(winner.sharpe)
    low, high = rough(winner.low), rough(winner.high)
    beyond = "" if report.benchmark is None else " beyond the benchmark"
    text = (
        f"Expect about {expected}{beyond} from {named(winner.name)}, whose backtest shows {past}."
        f" Its true ratio may be {low} to {high} ({level(report.confidence)} range), and what it"
        " goes on to show will have luck of its own on top."
    )
    chart = Chart(
        "The backtest against the forecast",
        f"The backtest shows {past}, and the forecast of the true ratio is {expected}.",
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


def variants(report: ComparisonReport) -> Table:
    table, units = report.table, Units(report.annualise)

    def among(names: tuple[str, ...]) -> list[str]:
        members = set(names)
        return ["yes" if row.name in members else "no" for row in table]

    columns = {
        "The winner" if report.unseen else "Variant": [named(row.name) for row in table],
        "Sharpe ratio": [units.ratio(row.sharpe) for row in table],
        "By luck (p)": [chance(row.adjusted_pvalue) for row in table],
    }
    caption = "On the unseen periods"
    if report.unseen is None:
        caption = "The best backtest first. A steadier variant may have a lower p"
        columns["Could be best"] = among(report.confidence_set)
        if report.discoveries:
            columns["Keep"] = among(report.discoveries)
        columns["Expect"] = [units.ratio(row.expected) for row in table]
        if any(row.periods < report.periods for row in table):
            columns["Periods"] = [f"{row.periods:,}" for row in table]
    return Table.by_column(caption, columns)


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
    rows = {
        "Superior predictive ability (SPA)": p_equals(report.spa_pvalue),
        "White's Reality Check": p_equals(report.reality_check_pvalue),
    }
    if report.unseen is None:
        corrected = Units(report.annualise).ratio(report.winner.corrected)
        rows["Less the luck of winning (corrected)"] = corrected
    elif report.unseen.budget_share is not None:
        rows = {"Edge": f"{LEDGER_TEST}; {p_equals(report.edge_pvalue)}"}
    return Facts(rows | {"Forecast": forecast_method(report), "Bootstrap": resampling})
