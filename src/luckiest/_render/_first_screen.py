"""The first screen of an audit: the decision, the next steps and the key figures.

It is written for a manager who may read nothing else. So it must make sense on its own, and it
names no keyword arguments or command-line flags. Advice on such options is shown further down the
report.

In the messages, "it" is usually the *winner*, the variant that was audited. In the code, `test` is
the report of the test for an edge, and `test.unseen` is that test's result on any holdout. The
*outlook* is the simulation of the winner's future returns. A *caution* is a note that could change
the decision.
"""

import math
from datetime import timedelta
from itertools import takewhile

from luckiest._audit import AuditReport
from luckiest._core import Note, Units, counted, ratio_name, two_digits
from luckiest._outlook import OutlookReport
from luckiest._render._comparison import hurdle_name, is_alpha, tested_return
from luckiest._render._document import Answer, Item, KeyFigure, KeyFigures, Remark, State, Steps
from luckiest._render._outlook import horizon_in_words, key_figures
from luckiest._render._words import drawdown_depth, exact_percent, period_name
from luckiest.comparison import ComparisonReport
from luckiest.sharpe import Extreme

BASIS_POINTS = 10_000  # multiplies a fraction to give basis points
# The report warns if the extra cost that fails the test is below this share of the break-even cost.
_THIN_MARGIN = 0.2

# The display state and the label of each decision.
_DECISIONS: dict[str, tuple[State, str]] = {
    "trade": ("yes", "Trade"),
    "conditional": ("conditional", "Conditional"),
    "unprofitable": ("unprofitable", "Unprofitable"),
    "faded": ("faded", "Faded"),
    "not-proven": ("no", "Not proven"),
    "cannot-tell": ("unknown", "Cannot tell"),
    "check-backtest": ("suspect", "Check the backtest first"),
}


def units_of(report: AuditReport) -> Units:
    """The units of the audit's figures."""
    # A drawdown is computed only for returns that are fractions, so its presence shows the unit.
    return Units(report.settings["annualise"], is_fraction=report.backtest.drawdown is not None)


def elapsed(report: AuditReport, periods: int) -> str:
    """The duration of `periods` periods in words, measured by the history's dates if it has any.

    The dates are preferred to `annualise`, since the two can disagree. For example, a history may
    have 261 weekdays per year and be annualised at 252.
    """
    periods_per_year = report.settings["annualise"]
    timeline = report._chart_series.times  # pairs of (periods since the start, time)
    if periods_per_year and timeline:
        _, first = timeline[0]
        total_periods, last = timeline[-1]
        if last > first:
            years = (last - first) / timedelta(days=365.25)
            periods_per_year = (total_periods - 1) / years
    return Units(periods_per_year).duration(periods).replace("period", period_name(report))


def breakeven_cost(report: AuditReport) -> float | None:
    """The extra cost that would erase the winner's edge.

    If the turnover is known, it is a cost per unit traded. Otherwise it is a constant amount that
    is subtracted from the return.
    """
    trading = report.trading
    return trading.breakeven_cost if trading._has_turnover else trading.breakeven_drag


def cost_in_words(report: AuditReport, cost: float) -> str:
    """An extra cost with its unit: "8.6 bp", or "3.6% a year"."""
    if report.trading._has_turnover:
        return f"{two_digits(BASIS_POINTS * cost)} bp"
    units = units_of(report)
    return f"{units.size(cost)} {units.each}"


def decision_items(report: AuditReport) -> list[Item]:
    """The decision, any cautions that the decision does not already state, and the next steps."""
    state, label = _DECISIONS[report.verdict.decision]
    # The word "borderline" describes the test for an edge. It is not added to "Faded" or
    # "Unprofitable", where it would seem to describe the decay or the loss.
    if report.verdict.borderline and report.verdict.decision in ("conditional", "not-proven"):
        label += ", borderline"
    # A long-only strategy beats zero in any rising market, and the winner may be long-only.
    if report.verdict.decision == "trade" and report.settings["benchmark"] is None:
        state, label = "conditional", f"Trade, if {report.verdict.against} is the right benchmark"
    cautions = [note for note in report.caveats if note.code != report.verdict.decision]
    return [
        Answer(state, label, _reason(report)),
        *(Remark("Caution", [text_before_options(note)], is_warning=True) for note in cautions),
        Steps([step.action for step in report.steps]),
    ]


def text_before_options(note: Note) -> str:
    """A note's text, up to the first sentence that mentions an option.

    If the very first sentence mentions an option, the whole text is returned.
    """
    plain = list(takewhile(lambda part: isinstance(part, str), note.parts))
    text = "".join(map(str, plain))
    if len(plain) == len(note.parts):
        return text
    whole_sentences = text[: text.rfind(". ") + 1]
    return whole_sentences or note.message


def _reason(report: AuditReport) -> str:
    """Why the decision is what it is, in a sentence or two."""
    test = report.comparison
    if report._extreme:
        return _extreme_reason(report._extreme, report.settings["extreme_sharpe"])
    if test is None:
        return report._spent_holdout_message or _optimiser_reason(report)
    if report.verdict.decision == "cannot-tell":
        return "It has almost no losses, so its risk is unknown, and no test is valid."
    # If every variant copies the benchmark, the test reports the benchmark itself as its winner.
    if test.winner.name != report.winner:
        return f"It only copies {hurdle_name(test)}, and adds nothing."
    return _result_of_the_test(report, test)


def _extreme_reason(extreme: Extreme, limit: float) -> str:
    """The reason for the decision "check-backtest": a Sharpe ratio too extreme to trust."""
    is_net_of_benchmark = extreme.is_lead
    net = " net of the benchmark" if is_net_of_benchmark else ""
    where = " in the holdout" if extreme.is_on_holdout else ""
    return (
        f"An annual Sharpe ratio of {extreme.sharpe:,.1f}{net}{where} is too"
        f" {'good' if extreme.sharpe > 0 else 'bad'} to be true. A ratio beyond"
        f" {math.copysign(limit, extreme.sharpe):g} usually means an error in the backtest."
    )


def _optimiser_reason(report: AuditReport) -> str:
    """The reason for the decision when an optimiser has seen every period."""
    found_it = "An optimiser found it"
    if report._search.is_inferred:
        found_it = "The order of the variants suggests that an optimiser found it"
    if report.verdict.edge_pvalue is None:
        return (
            f"{found_it}. An optimiser can overfit pure noise, so these returns alone cannot show"
            " an edge."
        )
    return (
        f"{found_it}, and luck could explain its result. It fails even the test for a fixed list of"
        f" {counted(report.trials, 'variant')}, which is too lenient here."
    )


def _result_of_the_test(report: AuditReport, test: ComparisonReport) -> str:
    """What the test for an edge found, and anything else that stands in the way of trading."""
    verdict, return_name = report.verdict, tested_return(test)
    luck = "luck" if report.trials == 1 else f"the luck of trying {report.trials:,} variants"
    where = ""
    if test.unseen is not None:
        span = elapsed(report, test.unseen.periods)
        luck, where = "luck", f" on a holdout of {span}"
    beyond_luck = f"{return_name}{where} is too high to be explained by {luck}"
    if verdict.decision == "faded":
        return (
            f"It showed an edge, but that has decayed. Overall, its {beyond_luck}. In the latest"
            " third, it could be luck."
        )
    if verdict.decision == "unprofitable":
        text = (
            "It showed an edge, but would probably lose money as it stands."
            f" Its {beyond_luck}, but its median forecast return is a loss."
        )
    elif verdict._passes:
        text = f"It showed an edge: its {beyond_luck}."
    elif (test.unseen or test.winner).sharpe <= 0:
        text = (
            f"It earned no {return_name.removeprefix('mean ')}{where or ', even in its backtest'}."
        )
    else:
        text = f"Its {return_name}{where} could be explained by {luck}."
    if verdict.borderline:
        text += f" It only just {'passes' if verdict._passes else 'fails'}."
    if report.tries_survived == 0:
        text += " It fails even if it was your only trial."
    elif report.tries_survived is not None:
        most = report.tries_survived
        survival = f"survive up to {most:,} trials" if most > 1 else "not survive a second"
        text += f" It was tested as your only trial. The pass would {survival}."
    if verdict.decision == "conditional":
        text += " Trade it only as the steps below allow."
    return text


def headline_figures(report: AuditReport) -> KeyFigures:
    """The key figures of the forecast, or of the backtest if there is no forecast."""
    outlook, test = report.outlook, report.comparison
    if outlook is None or test is None:
        return _backtest_figures(report)
    caption = f"Forecast for the next {horizon_in_words(outlook)}"
    if not report.edge:
        caption = f"If traded anyway: a best guess for the next {horizon_in_words(outlook)}"
    if report._baseline.in_excess:
        caption += ", with returns over cash"
    if report.verdict.decision == "conditional":
        caption += ", if the conditions hold"
    return KeyFigures(caption, [*key_figures(outlook), _sharpe_figure(report, test, outlook)])


def _sharpe_figure(
    report: AuditReport, test: ComparisonReport, outlook: OutlookReport
) -> KeyFigure:
    """The key figure that shows the Sharpe ratio in the tested periods, and then its forecast."""
    rough, winner = units_of(report).rough_ratio, test.winner
    forecast_sharpe = outlook.expected
    context = [f"{'backtest' if report.holdout is None else 'holdout'} -> forecast"]
    if test.benchmark is None:
        interval = f"{rough(winner.low)} to {rough(winner.high)}"
        context.append(f"{exact_percent(test.confidence)} CI {interval}")
    else:
        # Show the information ratio too. The Sharpe ratio includes the return from exposure to the
        # benchmark, which could be mistaken for the edge.
        tested_ratio, forecast_ratio = (test.unseen or winner).sharpe, winner.expected
        context.append(f"information ratio {rough(tested_ratio)} -> {rough(forecast_ratio)}")
    tested = report.holdout or report.backtest
    return KeyFigure("Sharpe ratio", rough(forecast_sharpe), context, before=rough(tested.sharpe))


def _backtest_figures(report: AuditReport) -> KeyFigures:
    """The key figures of an audit that has no forecast."""
    units, backtest = units_of(report), report.backtest
    (gain,) = units.gains([backtest.mean if backtest.compounded is None else backtest.compounded])
    figures = [KeyFigure("Return", gain, [units.each])]
    if backtest.drawdown is not None:
        figures.append(KeyFigure("Maximum drawdown", drawdown_depth(backtest.drawdown)))
    figures.append(KeyFigure("Volatility", units.size(backtest.volatility), [units.each]))
    figures.append(KeyFigure("Sharpe ratio", units.rough_ratio(backtest.sharpe)))
    return KeyFigures("Backtest only: there is no forecast, so do not plan on these", figures)


def footnotes(report: AuditReport) -> list[Remark]:
    """What the key figures mean, and what they assume."""
    test, remarks = report.comparison, []
    if report._baseline.in_excess:
        text = "returns are net of the interest on cash, but drawdowns include that interest."
        remarks.append(Remark("Units", [text]))
    if test is None or report.outlook is None:
        return remarks
    outlook = report.outlook
    mean_over_horizon = outlook.expected_return * outlook.horizon / (outlook.annualise or 1)
    if outlook.expected > 0 and outlook.return_median < mean_over_horizon / 2:
        (mean,) = units_of(report).gains([outlook.expected_return])
        text = (
            f"the mean forecast return is {mean} {units_of(report).each} before compounding. The"
            " median is lower, since the mean owes much to the best paths."
        )
        remarks.append(Remark("Volatility drag and skew", [text]))
    if test.benchmark is not None:
        remarks.append(Remark("Benchmark", [_benchmark_footnote(report, test)]))
    if report.edge and units_of(report).rounded_ratio(test.winner.low) <= 0:
        lowest = units_of(report).rough_ratio(test.winner.low)
        ratio = ratio_name(test.benchmark)
        text = f"the test covers the past. In future, the true {ratio} may be as low as {lowest}."
        remarks.append(Remark("Size of the edge", [text]))
    elif not report.verdict._passes and units_of(report).rounded_ratio(test.winner.low) > 0:
        text = (
            f"the true {ratio_name(test.benchmark)} is probably above zero, but only the test can"
            " prove an edge."
        )
        remarks.append(Remark("The forecast", [text]))
    elif report.verdict.decision == "faded":
        text = "it does not extend the downward trend, so it may be too high."
        remarks.append(Remark("The forecast", [text]))
    remarks += _cost_footnote(report, outlook)
    return [*remarks, Remark("Assumes", [_assumptions(report, test)])]


def _cost_footnote(report: AuditReport, outlook: OutlookReport) -> list[Remark]:
    """How far costs could rise before a decision to trade would be wrong."""
    margin, has_turnover = report.trading._proven_cost_same_winner, report.trading._has_turnover
    if not report.edge or margin is None or margin == math.inf:
        return []
    per = " per unit traded" if has_turnover else ""
    text = f"the test would fail if costs rose by about {cost_in_words(report, margin)}{per}."
    is_thin = margin < _THIN_MARGIN * (breakeven_cost(report) or 0)
    if not has_turnover and outlook.expected_return < margin:
        text += " Even a smaller rise would erase the forecast return."
        is_thin = True
    if report.decay is not None and report.decay.faded:
        text += " The latest third, which must pass too, could fail at a far lower cost."
        is_thin = True
    return [Remark("Costs", [text], is_warning=is_thin)]


def _assumptions(report: AuditReport, test: ComparisonReport) -> str:
    """What the decision takes on trust, because the returns cannot show it."""
    search = f"the search had {counted(report.trials, 'trial')} in all"
    if any(note.code == "excluded" for note in report.notes):
        search += " (the columns left out were not candidates)"
    search += ", and no optimiser"
    if test.unseen is not None:
        search = "the holdout played no part in the search"
    costs = "returns are after costs"
    if not any(step.code == "lost-when-late" for step in report.steps):
        costs += ", with no look-ahead"
    return f"{search}; {costs}."


def _benchmark_footnote(report: AuditReport, test: ComparisonReport) -> str:
    """What the benchmark means for the forecast and for the test."""
    text = (
        f"the forecast is unhedged, so it includes the return from exposure to {hurdle_name(test)}."
    )
    winner = report.holdout or report.backtest
    benchmark = report.holdout_benchmark or report.benchmark
    if is_alpha(test):
        text += " The information ratio is the Sharpe ratio with that exposure hedged."
        winner_return = winner.compounded or winner.mean
        if benchmark and winner_return < (benchmark.compounded or benchmark.mean):
            text += " Overall, the winner earned less than the benchmark."
    return text
