"""Presents a comparison: which variants to keep, and what to expect of the best.

The variants are sorted into three *tiers*. A variant is "proven" if it passes the test that
controls the family-wise error rate. It is "worth keeping" if it passes only the looser test that
controls the false discovery rate. The rest are in the tier "drop". A variant is *kept* if it is in
either of the first two tiers. The audit's report reuses some of the parts that are built here.

The *winner* is the variant that was chosen. If there is a holdout, only the winner is tested, and
`report.unseen` holds that test. A *ledger* is a file of recorded trials with a holdout. It treats
the significance level as an *error budget*, and gives a share to each test on that holdout.
"""

import math
from collections.abc import Mapping

from luckiest._core import Units, counted, percent, ratio_name
from luckiest._render._charts import (
    X_IS_ZERO,
    Y_IS_ZERO,
    Axis,
    Chart,
    Mark,
    Point,
    Tone,
    histogram,
)
from luckiest._render._document import (
    Answer,
    Columns,
    Document,
    Facts,
    Item,
    Names,
    Remark,
    Section,
    Table,
    Text,
)
from luckiest._render._words import (
    annualised,
    capitalised,
    data_summary,
    dated,
    exact_percent,
    figure,
    format_probability,
    named,
    p_equals,
    whole_percent_beside,
)
from luckiest.comparison import ComparisonReport, Tier, UnseenTest, tiers_of

LEDGER_TEST = "a t test of the winner alone, at its share of the ledger's error budget"

_TIER_TONES: dict[Tier, Tone] = {"proven": "gain", "worth keeping": "main", "drop": "muted"}
# Limits for the chart of tiers, which has a bar for each variant.
_MAX_NAMED_BARS = 30  # with more variants, the bars are not labelled
_MAX_BARS = 300  # with more variants, only an evenly spaced sample is drawn
_BAR_HALF_WIDTH = 0.38  # as a share of the distance between bars


def present(report: ComparisonReport) -> Document:
    """The comparison's document, which sorts several variants into tiers.

    For a single variant, or a winner on a holdout, it gives only the result of the test.
    """
    cautions = [note for note in report.notes if note.is_caveat]
    tiers: list[Item] = []
    warnings = [Remark("Caution", note.parts, is_warning=True) for note in cautions]
    if report.unseen is None and report.variants > 1:
        title = f"Which of {report.variants:,} variants to keep"
        answer = _what_to_keep(report)
        tiers = [*_tiers(report), *_kept_without_gain(report), _tiers_chart(report)]
    else:
        title, answer = report.winner.name, _single_test_answer(report)
    if any(note.code == "too-good" for note in cautions):
        text = f"The tests take the returns on trust. {answer.text}"
        answer = Answer("suspect", "Check the backtest first", text)
    assumption = "the variants were fixed beforehand, and not chosen by an optimiser."
    if report.unseen is not None:
        assumption = "the holdout played no part in the search."
    reminder = " Only an audit says whether to trade one now, after decay and costs."
    return Document(
        "Comparison",
        title,
        [f"{data_summary(report)}; {annualised(report.annualise)}"],
        [
            Section("", [answer, *warnings, *tiers, Remark("Assumes", [assumption, reminder])]),
            Section("The chosen variant", _winner_items(report)),
            Section("Every variant", [variants_table(report)], is_folded=True),
            Section("Methods and settings", [_methods(report)], is_folded=True),
        ],
        [note for note in report.notes if not note.is_caveat],
    )


def hurdle_name(report: ComparisonReport) -> str:
    """The name of what the variants must beat, such as a benchmark or zero."""
    if len(report.benchmarks) > 1:
        return f"the {len(report.benchmarks):,} benchmarks"
    if report.benchmark == "benchmark":  # a series that came without a name
        return "the benchmark"
    if report.benchmark is None:
        return report.against  # "cash" if a risk-free rate was subtracted, and otherwise "zero"
    return named(report.benchmark)


def is_alpha(report: ComparisonReport) -> bool:
    """Whether the test is of alpha: each variant's return minus its beta times the benchmark's."""
    # `lead` is the option that chooses between alpha and the active return.
    return report.benchmark is not None and report.lead == "alpha"


def tested_return(report: ComparisonReport) -> str:
    """The name of the return that is tested, such as "mean return".

    Alpha is called "alpha against" the benchmark, and never "return over" it. A variant can have
    alpha and still earn less than the benchmark.
    """
    if is_alpha(report):
        return f"alpha against {hurdle_name(report)}"
    return "mean return" if hurdle_name(report) == "zero" else f"return over {hurdle_name(report)}"


def parameters_line(name: str, parameters: Mapping[str, object], label: object) -> list[str]:
    """A line that lists a variant's parameters, unless its name already shows them.

    `label` is the variant's key in the user's data. A name can show the parameters in two ways:

    - It was made from a label such as the tuple (10, 50), and so reads "10/50".
    - It spells them out, as in "fast=10, slow=50".
    """
    is_made_from_label = label != name
    spells_out_parameters = all(key in name and "=" in name for key in parameters)
    if is_made_from_label or spells_out_parameters:
        return []
    return ["Parameters: " + ", ".join(f"{key}={value!r}" for key, value in parameters.items())]


def _borderline_sentence(report: ComparisonReport) -> str:
    if not report.borderline:
        return ""
    return f" The test only just {'passes' if report.edge else 'fails'}, so new data could flip it."


def _single_test_answer(report: ComparisonReport) -> Answer:
    """The conclusion when only one variant is tested: a lone backtest, or a holdout's winner."""
    where = "" if report.unseen is None else " on the holdout"
    subject = f"The {tested_return(report)} of {named(report.winner.name)}{where}"
    if report.edge:
        return Answer(
            "yes", "Proven", f"{subject} is more than luck.{_borderline_sentence(report)}"
        )
    return Answer("no", "Not proven", f"{subject} could be luck.{_borderline_sentence(report)}")


def _what_to_keep(report: ComparisonReport) -> Answer:
    """The conclusion for several variants: how many are proven, and how many worth keeping."""
    proven, worth_keeping, _ = map(len, tiers_of(report).values())
    text = (
        f"For {counted(proven, 'variant')}, the {tested_return(report)} is too high to be explained"
        " by the luck of the search."
    )
    if not proven:
        text = f"The luck of the search could explain each variant's {tested_return(report)}."
    text += _borderline_sentence(report)
    if worth_keeping:
        more = " more" if proven else ""
        text += f" A looser test finds {worth_keeping:,}{more} worth keeping."
    if proven and report.winner.name not in report.significant:
        text += f" The chosen variant, {named(report.winner.name)}, is not among the proven."
    if proven:
        return Answer("yes", f"Keep {proven + worth_keeping:,} of {report.variants:,}", text)
    if worth_keeping:
        return Answer("unknown", f"None proven, {worth_keeping:,} worth keeping", text)
    return Answer("no", "Not proven", text)


def _tiers(report: ComparisonReport) -> list[Names]:
    """Each tier that has any variants, with their names."""
    significance, fdr = exact_percent(report.significance), exact_percent(report.fdr)
    meanings = {
        "proven": f"The test allows a {significance} risk of admitting any worthless variant.",
        "worth keeping": (
            f"Of all that are kept, up to {fdr} may be luck, on average (the false discovery rate)."
        ),
        "drop": "There is no evidence of an edge, though a real one can be missed.",
    }
    return [
        Names(f"{capitalised(tier)} ({len(names):,})", meanings[tier], names, _TIER_TONES[tier])
        for tier, names in tiers_of(report).items()
        if names
    ]


def _kept_without_gain(report: ComparisonReport) -> list[Remark]:
    """A warning about any variants that are kept, but whose forecast is zero or less."""
    dropped = set(tiers_of(report)["drop"])
    kept = [row for row in report.table if row.name not in dropped]
    count = sum(row.expected is not None and row.expected <= 0 for row in kept)
    text = (
        f"the tiers judge the whole backtest, not the future. For {count:,} of those kept, the"
        " forecast is zero or less."
    )
    return [Remark("Forecasts", [text], is_warning=True)] if count else []


def _tiers_chart(report: ComparisonReport) -> Chart:
    """A bar for each variant's backtest, by tier, and a dot for its forecast."""
    tiers = tiers_of(report)
    tier_of = {name: tier for tier, names in tiers.items() for name in names}
    rows = [row for row in report.table if row.sharpe is not None]
    rows.sort(key=lambda row: (list(tiers).index(tier_of[row.name]), -(row.sharpe or 0)))
    stride = 1 + (len(rows) - 1) // _MAX_BARS if rows else 1
    ranked = list(enumerate(rows, 1))[::stride]
    has_names = len(rows) <= _MAX_NAMED_BARS
    half_width = _BAR_HALF_WIDTH * stride

    def point(rank: float, ratio: float | None) -> Point:
        """A point on the chart. Bars with names are horizontal, with the first at the top."""
        return (ratio or 0, -rank) if has_names else (rank, ratio or 0)

    marks = [X_IS_ZERO if has_names else Y_IS_ZERO]
    for tier, tone in _TIER_TONES.items():
        members = [(rank, row) for rank, row in ranked if tier_of[row.name] == tier]
        corners = []
        for rank, row in members:
            corners += [point(rank - half_width, 0), point(rank + half_width, row.sharpe)]
        if members:
            marks.append(Mark("bars", corners, tone, tier, [row.name for _, row in members]))
    forecasts = [point(rank, row.expected) for rank, row in ranked]
    marks.append(Mark("dots", forecasts, "plain", "forecast", [row.name for _, row in ranked]))

    ratios = Axis(capitalised(ratio_name(report.benchmark)))
    axes = Axis("Variants, by tier and then by backtest", limits=(0, len(rows) + stride)), ratios
    if has_names:
        names = [(-rank, row.name) for rank, row in ranked]
        axes = ratios, Axis("", names, (-len(rows) - 0.6, -0.4), is_categorical=True)
    which = "a variant's backtest" if stride == 1 else f"a backtest (1 in {stride:,} is shown)"
    caption = f"Each bar is {which}, and its dot is the forecast, which allows for luck."
    if report.half_life is not None:
        caption += " The forecast gives recent years more weight."
    if any(row.periods < report.periods for row in rows):
        caption += " A short history needs a higher ratio to be proven."
    rough = Units(report.annualise).rough_ratio
    best_backtest = max((row.sharpe or 0 for row in rows), default=0)
    best_forecast = max((row.expected or 0 for row in rows), default=0)
    return Chart(
        f"The best backtest is {rough(best_backtest)}, the best forecast {rough(best_forecast)}",
        caption,
        *axes,
        marks,
        is_main=True,
    )


def _winner_items(report: ComparisonReport) -> list[Item]:
    """The winner's forecast, and the test behind it."""
    winner, rough = report.winner, Units(report.annualise).rough_ratio
    forecast = (
        f"The forecast {ratio_name(report.benchmark)} of {named(winner.name)} is"
        f" {rough(winner.expected)}, against {rough(winner.sharpe)} in its backtest. Its true ratio"
        f" in future may be {rough(winner.low)} to {rough(winner.high)}"
        f" ({exact_percent(report.confidence)} range)."
    )
    luck = luck_in_words(winner.pvalue, report.significance, report.trials, report.unseen)
    significance = exact_percent(report.significance)
    test_result = f"{luck} ({p_equals(winner.pvalue)}). A pass needs {significance} or less."
    if winner.pvalue <= report.significance and winner.low <= 0:
        test_result += " A pass shows a past edge, which may not last."
    items: list[Item] = [Text(forecast, is_answer=True), Text(test_result)]
    items += map(Text, parameters_line(winner.name, report.winner_parameters, report.winner_label))
    if facts := edge_test_facts(report):
        items.append(Facts(facts))
    chart = luck_chart(report)
    return [Columns(items, chart)] if chart else items


def luck_in_words(
    pvalue: float, significance: float, trials: int, holdout: UnseenTest | None
) -> str:
    """What the p-value of the test for an edge means, as a sentence without its full stop."""
    if pvalue == 1:  # any negative t statistic gets this p-value, so "100%" would mislead
        return "The record shows no sign of an edge"
    who = "A strategy with no edge"
    if holdout is None and trials > 1:
        who = f"With no edge, the best of {trials:,} trials"
    elif holdout is not None and holdout.budget_share is not None:
        # A ledger's p-value is family-wise: it covers every test on the holdout, even later ones.
        who = "With no edge, some past or future ledger trial"
    # The p-value is rounded to a whole percent. But with a level of 5%, 0.052 becomes "over 5%".
    how_often = whole_percent_beside(pvalue, significance)
    return f"{who} looks this good {how_often} of the time"


def luck_chart(report: ComparisonReport) -> list[Chart]:
    """The winner's t statistic against the bootstrap null distribution, if there is one."""
    maxima = report._null_maxima  # the highest t statistic in each resample
    winner_t, critical_t = report._winner_t, report._critical_t
    if (
        not maxima
        or winner_t is None
        or critical_t is None
        or not math.isfinite(winner_t + critical_t)
    ):
        return []
    is_search = report.unseen is None and report.variants > 1
    who = f"the best of {report.variants:,}" if is_search else "a strategy"
    passes = report.winner.pvalue <= report.significance
    caption = (
        f"The bars show the {'best t' if is_search else 't'} statistic, where it is positive, in"
        f" {len(maxima):,} resampled histories from which any edge was removed. The winner's t is"
        " corrected for serial correlation and changing risk, so it can be well below a plain t."
    )
    if report.unseen is None and report.trials > report.variants:
        caption += f" The critical value allows for all {report.trials:,} trials."
    # The test counts a negative t as 0. Those zeros would pile up in one bar, so they are left out.
    positive = [t for t in maxima if 0 < t < math.inf]
    if not positive:
        return []
    bars = histogram(positive, 0, max(positive), out_of=len(maxima))
    marks = [
        Mark("bars", bars, "muted"),
        Mark("vertical", [(winner_t, 0)], "main", f"Winner {winner_t:z.2f}", style="solid"),
        Mark("vertical", [(critical_t, 0)], "plain", f"Critical value {critical_t:.2f}"),
    ]
    title = f"Luck {'rarely makes' if passes else 'could make'} {who} look this good"
    if winner_t <= 0:
        title = "The winner's t statistic is not even positive"
    x_axis = Axis(f"t statistic of the {tested_return(report)}")
    return [Chart(title, caption, x_axis, Axis("Share of resamples", is_percent=True), marks)]


def edge_test_facts(report: ComparisonReport) -> dict[str, str]:
    """Facts about the holdout and the benchmarks of the test for an edge, if it has any."""
    winner, holdout, units, facts = report.winner, report.unseen, Units(report.annualise), {}
    if holdout is not None:
        periods = counted(holdout.periods, "period")
        facts["Holdout"] = dated(periods, holdout.first_time, holdout.last_time)
        facts[f"{capitalised(ratio_name(report.benchmark))} there"] = units.ratio(holdout.sharpe)
        if holdout.looks is not None and holdout.budget_share is not None:
            # A *look* is one test on the holdout. Two identical tests are one distinct look.
            distinct = holdout.distinct_looks or 1
            facts["Looks at the holdout"] = f"{holdout.looks:,} ({distinct:,} distinct)"
            facts["Share of the error budget"] = percent(holdout.budget_share)
    for name, beta in winner.betas.items():
        facts[f"Beta to {named(name)}"] = figure(beta, 2)
    if report.sharpe_difference_error is not None:
        facts["Sharpe ratio, unhedged"] = (
            f"{units.ratio(winner.own_sharpe)}, against the benchmark's"
            f" {units.ratio(report.benchmark_sharpe)} (standard error of the difference"
            f" {units.ratio(report.sharpe_difference_error)})"
        )
    return facts


def variants_table(report: ComparisonReport, *, shows_tiers: bool = True) -> Table:
    """Every variant that was tested, under a caption that says how they are ordered.

    An audit turns `shows_tiers` off, since "drop" would compete with the audit's own advice.
    """
    rows, units, ratio = report.table, Units(report.annualise), ratio_name(report.benchmark)
    columns = {
        "Variant": [named(row.name) for row in rows],
        "Backtest": [units.ratio(row.sharpe) for row in rows],
        "Forecast": [units.ratio(row.expected) for row in rows],
        "Adjusted p": [format_probability(row.adjusted_pvalue) for row in rows],
    }
    if report.unseen is not None:
        header = ("Variant", "Holdout", "Forecast", "Adjusted p")
        caption = f"The {ratio} of the winner, the only variant tested on the holdout"
        return Table(caption, header, list(zip(*columns.values())))
    tier_of = {name: tier for tier, names in tiers_of(report).items() for name in names}
    could_be_best = set(report.confidence_set)
    if shows_tiers and set(tier_of.values()) != {"drop"}:
        columns["Tier"] = [tier_of[row.name] for row in rows]
    columns["May be best"] = ["yes" if row.name in could_be_best else "no" for row in rows]
    caption = f"Ordered by the backtest's {ratio}"
    if any(row.periods < report.periods for row in rows):
        caption += " times the square root of its number of periods"
        columns["Periods"] = [f"{row.periods:,}" for row in rows]
    caption += (
        f". Of these, {len(could_be_best):,} may be the true best"
        f" ({exact_percent(report.confidence)} model confidence set)"
    )
    if "Tier" in columns:
        caption += ". Tiers depend on the backtest, not on the forecast"
    return Table.by_column(caption, columns)


def forecast_method(report: ComparisonReport) -> str:
    """How the forecast was made, in a few words."""
    if report.half_life is None:
        return "shrinkage, with no mean reversion"
    ahead = "the next year" if report.years == 1 else f"the next {report.years:g} years"
    half_life = f"a half-life of {report.half_life:g} years"
    return f"shrinkage, then reversion towards zero over {ahead}, with {half_life}"


def _methods(report: ComparisonReport) -> Facts:
    """The other tests' results, and the settings of the forecast and the bootstrap."""
    rows = {
        "Superior predictive ability (SPA)": p_equals(report.spa_pvalue),
        "White's Reality Check": p_equals(report.reality_check_pvalue),
    }
    if report.unseen is None:
        rows["Winner, less selection bias"] = Units(report.annualise).ratio(report.winner.corrected)
    elif report.unseen.budget_share is not None:
        rows = {"Test for an edge": LEDGER_TEST}
    rows["Forecast"] = forecast_method(report)
    rows["Bootstrap"] = (
        f"{report.resamples:,} resamples in blocks of {report.block_length:,}; seed {report.seed};"
        f" ddof {report.ddof}"
    )
    return Facts(rows)
