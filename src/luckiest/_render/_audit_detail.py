"""The folded sections of an audit's HTML page, each of which examines one question in detail.

A *folded* section shows only its heading until it is clicked. `detail_sections` calls one function
for each section, and omits the section if that function returns no items. PBO is the probability of
backtest overfitting.

`report._has_holdout` says that the data has a holdout. `report.holdout` is set only if that holdout
was tested. `report.comparison` is the test for an edge, and its `unseen` is the test on the
holdout, or None.
"""

from dataclasses import replace

from luckiest._audit import AuditReport
from luckiest._core import counted, ratio_name
from luckiest._render import _comparison as comparison
from luckiest._render._charts import Y_IS_ZERO, Axis, Chart, Mark
from luckiest._render._document import Facts, Item, Section, Table, Text
from luckiest._render._first_screen import BASIS_POINTS, breakeven_cost, units_of
from luckiest._render._outlook import outlook_facts, simulation_method
from luckiest._render._parameters import parameter_items
from luckiest._render._promotion import sharpe_with_error, windows_in_words
from luckiest._render._replay import replay_items
from luckiest._render._selection import conclusion, loss_fact, main_charts
from luckiest._render._sharpe import DEFLATION_CAVEAT, decay_items
from luckiest._render._track_record import monthly_table
from luckiest._render._words import capitalised, data_summary, named, score_name
from luckiest.sharpe import ranked

PBO_NOTE_CODES = ("trimmed", "trim-scope")  # the codes of the notes that concern only PBO

# The table of monthly returns needs this many months, and data that is monthly or more frequent.
_MIN_MONTHS = 3
_MIN_PERIODS_PER_YEAR = 11.5


def detail_sections(report: AuditReport) -> list[Section]:
    """The folded sections, without any section that has nothing to show."""
    warning = no_evidence_warning(report)
    sections_with_warning = {
        "Simulated paths": _outlook(report),
        "Sensitivity to costs": _costs(report),
        "Decay": [] if warning else _decay(report),
        "The tail and the cascade": _windows(report),
        "Does choosing the best work? (PBO)": _selection(report),
        "Which parameters matter?": _parameters(report),
        "One variant, or a blend?": _replay(report),
    }
    sections: dict[str, list[Item]] = {
        "Monthly returns": _months(report),
        "The holdout" if report.holdout else "The benchmark": _holdout_and_benchmark(report),
        **{
            heading: [*warning, *items] for heading, items in sections_with_warning.items() if items
        },
        "Every variant": _every_variant(report),
        "Methods and settings": [_methods(report)],
    }
    return [Section(heading, items, is_folded=True) for heading, items in sections.items() if items]


def no_evidence_warning(report: AuditReport) -> list[Text]:
    """A warning that the figures are not evidence of an edge, or else an empty list.

    The warning is given if the Sharpe ratio is too extreme to trust, or if an optimiser chose the
    variants and no valid test was made.
    """
    if report._extreme:
        return [Text("These figures rest on the backtest, and mean nothing until it is checked.")]
    if report.comparison is None and report._search.is_adaptive:
        return [Text("The optimiser saw these periods, so no figure here can show an edge.")]
    return []


def _net_of_benchmark(report: AuditReport, fitted_to: str = "") -> list[Text]:
    """A line saying that a section is net of the benchmark, or nothing without a benchmark.

    `fitted_to` names the periods on which beta was estimated, such as "the holdout". It is shown
    only if the figures are alphas.
    """
    if report.settings["benchmark"] is None:
        return []
    # The option `lead` says whether alpha or active return is measured.
    lead = report.comparison.lead if report.comparison else report.settings["lead"]
    fitted_to = fitted_to or ("the in-sample periods" if report._has_holdout else "all periods")
    beta = f", with beta fitted to {fitted_to}" if lead == "alpha" else ""
    return [Text(f"These figures are net of the benchmark{beta}.")]


def _months(report: AuditReport) -> list[Item]:
    is_monthly_or_faster = (report.observed_periods_a_year or 0) >= _MIN_PERIODS_PER_YEAR
    if is_monthly_or_faster and len(report._chart_series.months) >= _MIN_MONTHS:
        return [monthly_table(report)]
    return []


def _holdout_and_benchmark(report: AuditReport) -> list[Item]:
    facts = comparison.edge_test_facts(report.comparison) if report.comparison else {}
    return [Facts(facts)] if facts else []


def _outlook(report: AuditReport) -> list[Item]:
    if report.outlook is None:
        return []
    volatility = {"Volatility": f"median {units_of(report).size(report.outlook.volatility)}"}
    return [
        simulation_method(report.outlook),
        Facts({**volatility, **outlook_facts(report.outlook).rows}),
    ]


def _costs(report: AuditReport) -> list[Item]:
    """The chart of the Sharpe ratio against extra costs, if there is a profit to reduce."""
    curve, units = report.trading._cost_curve, units_of(report)
    breakeven, failing_cost = breakeven_cost(report), report.trading._proven_cost_same_winner
    if not curve or breakeven is None:
        return []
    per_year_or_period = units.each
    axis, scale = Axis(f"Further cost {per_year_or_period}", is_percent=units.is_fraction), 1
    if report.trading._has_turnover:
        axis, scale = Axis("Further cost, in basis points per unit traded"), BASIS_POINTS
    marks = [Y_IS_ZERO, Mark("line", [(scale * cost, sharpe) for cost, sharpe in curve])]
    marks.append(Mark("vertical", [(scale * breakeven, 0)], "muted", "Break-even"))
    if failing_cost is not None:
        marks.append(Mark("vertical", [(scale * failing_cost, 0)], "plain", "Fails the test"))
    ratio = ratio_name(report.settings["benchmark"])
    title = f"The {ratio} against cost: it reaches zero at break-even"
    caption = "A further cost comes on top of those that are already in the returns."
    net = _net_of_benchmark(report, "the holdout" if report.holdout else "")
    return [*net, Chart(title, caption, axis, Axis(capitalised(ratio)), marks)]


def _decay(report: AuditReport) -> list[Item]:
    """The test for decay, and the periods that it covers."""
    if report.decay is None:
        return []
    periods = "the holdout" if report.holdout else "the in-sample periods"
    scope = [Text(f"This test covers {periods}.")] if report._has_holdout else []
    net = _net_of_benchmark(report, "the holdout" if report.holdout else "")
    return [*scope, *net, *decay_items(report.decay, ratio_name(report.settings["benchmark"]))]


def _windows(report: AuditReport) -> list[Item]:
    """The results in the two test windows, for the variant that was chosen without them.

    The *tail* (Pass A) is the latest part of the history, and the *cascade* (Pass B) is an earlier
    and different regime.
    """
    if report.windows is None:
        return []
    (candidate,) = report.windows.candidates
    tail = sharpe_with_error(candidate.pass_a_sharpe, candidate.pass_a_error)
    cascade = sharpe_with_error(candidate.pass_b_sharpe, candidate.pass_b_error)
    ratio = ratio_name(report.settings["benchmark"])
    answer = (
        f"{named(candidate.name)} was {'' if report.verdict.held_up else 'not '}positive in both."
        f" It had an annual {ratio} of {tail} in the tail (Pass A), and {cascade} in the"
        " cascade (Pass B)."
    )
    choice = "It is the best variant once both windows are left out."
    if report.settings["pick"] is not None or report.variants == 1:
        choice = (
            "You chose this variant, so these results are out of sample only if you did not look at"
            " either window when choosing."
        )
    elif candidate.name != report.winner:
        choice += f" {named(report.winner)} is best only when the two windows are included."
    spans = windows_in_words(report.windows.setting) if report.windows.setting else []
    net = _net_of_benchmark(report, "all periods")
    return [*net, Text(answer, is_answer=True), Text(choice), *map(Text, spans)]


def _selection(report: AuditReport) -> list[Item]:
    """PBO against its null distribution, and PBO at other numbers of blocks."""
    selection = report.selection
    if selection is None:
        return []
    # PBO's null distribution (`chance`) and PBO at other block counts are slow to compute. With a
    # large input, the command-line tool makes them lazy attributes. The page then avoids computing
    # them, and refers the user to the JSON report.
    skips_slow_work = report._is_deferred("block_counts")
    if skips_slow_work:
        selection = replace(selection, chance=None)
    pbo_conclusion = conclusion(selection, report.verdict.significance)
    text = pbo_conclusion.text
    if report.settings["null_draws"] is None:
        text += f" There is no test against chance for {selection.metric}."
    elif skips_slow_work:
        text += " With this many variants, the test against chance is only in the JSON."
    periods = f"{selection.periods:,}{' in-sample' if report._has_holdout else ''} periods"
    counts = "in the JSON"
    if not skips_slow_work:
        counts = ", ".join(f"{count.pbo:.2f} at {count.blocks}" for count in report.block_counts)
    facts = {
        "Data": f"{periods} of {selection.variants:,} variants, in {selection.blocks} blocks",
        "PBO by count of blocks": counts,
        **loss_fact(selection),
    }
    label = pbo_conclusion.label
    if report._search.is_adaptive:
        label = "After an optimiser, PBO proves nothing"
    answer = Text(f"{label}. This does not affect the decision.", is_answer=True)
    items: list[Item] = [answer, Text(text), Facts(facts), *main_charts(selection)]
    notes = [note for note in report.notes if note.code in PBO_NOTE_CODES]
    return [*_net_of_benchmark(report), *items, *notes]


def _parameters(report: AuditReport) -> list[Item]:
    """How the score depends on the variants' parameters, if any are known to vary."""
    if report.parameters is None or report.selection is None:
        return []
    metric = report.selection.metric
    places = 2 if report.settings["annualise"] and metric != "mean" else 3
    score = ratio_name(report.settings["benchmark"]) if metric == "sharpe" else score_name(metric)
    items = parameter_items(report.parameters, score, places)
    return [*_net_of_benchmark(report), *items]


def _replay(report: AuditReport) -> list[Item]:
    """The walk-forward comparison of rules for choosing or blending the variants."""
    if report.replay is None:
        return []
    net = _net_of_benchmark(report)
    return [*net, *replay_items(report.replay, ratio_name(report.settings["benchmark"]))]


def _every_variant(report: AuditReport) -> list[Item]:
    """The table of variants. It shows each variant's test, if every variant was tested."""
    if report.variants == 1:
        return []
    if report.comparison is not None and report.comparison.unseen is None:
        scope = Text(
            "These tests judge each backtest against luck. They do not say whether to trade it now."
        )
        table = comparison.variants_table(report.comparison, shows_tiers=False)
        return [*_net_of_benchmark(report), scope, table]
    ratio = units_of(report).ratio
    rows = [(named(row.name), ratio(row.sharpe)) for row in ranked(report.sharpe.table)]
    score = ratio_name(report.settings["benchmark"])
    table = Table(f"Ordered by in-sample {score}", ("Variant", capitalised(score)), rows)
    return [*_net_of_benchmark(report), table]


def _methods(report: AuditReport) -> Facts:
    """The methods, and all that is needed to repeat the audit."""
    test, rows = report.comparison, {"Data": data_summary(report)}
    if test is not None:
        method = "a block bootstrap of the winner alone, on the holdout"
        if test.unseen is None:
            trials = counted(report.trials, "trial")
            method = (
                "the winner's own p-value in the stepwise form of Hansen's test for superior"
                f" predictive ability (SPA), over {trials}"
            )
        elif test.unseen.budget_share is not None:  # set only if a `Ledger` keeps the holdout
            method = comparison.LEDGER_TEST
        rows["Test for an edge"] = method
    if test is not None and report.outlook is not None:
        rows["Forecast"] = comparison.forecast_method(test)
    if report.sharpe.deflated is not None and report.variants > 1:
        rows["Deflated Sharpe ratio"] = (
            "Bailey and López de Prado's, with a standard error that allows for serial"
            " correlation. The variance of the trials' ratios is taken to be at least that error"
            f" squared. It {DEFLATION_CAVEAT}"
        )
    if report.selection is not None:
        rows["PBO"] = "combinatorially symmetric cross-validation (CSCV)"
    rows["Settings"] = ", ".join(
        f"{name} {value:g}" if type(value) is float else f"{name} {value}"
        for name, value in report.settings.items()
        if value is not None
    )
    rows["Version"] = f"luckiest {report.version}"
    rows["Data SHA-256"] = report.data_hash
    return Facts(rows)
