"""The audit's table of evidence: each figure, its meaning, and its part in the decision.

Each row is a `Finding`, built by one function below. The function returns None if its row does not
apply to this audit. A finding's `result` is a grade, such as "pass" or "fail". A finding with no
grade is shown for context only.

The *test for an edge* asks whether the chosen variant's performance is more than luck, after
correcting for all the trials. `report.verdict._passes` says that this test passed. `report.edge`
says that the audit's final decision is to trade, which depends on the other checks too.
"""

import math

from luckiest._audit import AuditReport
from luckiest._core import ratio_name
from luckiest._numerics import USUAL_POWER
from luckiest._render._comparison import luck_in_words
from luckiest._render._document import Evidence, Finding, Result
from luckiest._render._first_screen import breakeven_cost, cost_in_words, units_of
from luckiest._render._outlook import outlook_returns
from luckiest._render._words import exact_percent, figure, p_equals


def evidence_of(report: AuditReport) -> Evidence:
    """The audit's findings, in order.

    A check that is listed after the test for an edge affects the decision only if that test passes.
    """
    builders = (
        _plausibility,
        _edge,
        _decay,
        _profitability,
        _execution_lag,
        _windows,
        _conditions,
        _deflated_sharpe,
        _overfitting,
        _breakeven_cost,
    )
    findings = (build(report) for build in builders)
    return Evidence([finding for finding in findings if finding is not None])


def _ratio_name(report: AuditReport) -> str:
    """What the Sharpe ratio of the tested return is called."""
    return ratio_name(report.settings["benchmark"])


def _if_passed(report: AuditReport, result: Result) -> Result:
    """The result of a check if the test for an edge passed, or else "" (for context only)."""
    return result if report.verdict._passes else ""


def _plausibility(report: AuditReport) -> Finding | None:
    """A failed finding if the Sharpe ratio is too extreme to trust."""
    if report._extreme is None:
        return None
    limit = report.settings["extreme_sharpe"]
    meaning = f"An annual Sharpe ratio beyond {limit:g} is too extreme to trust or to test."
    return Finding("Plausibility", f"{report._extreme.sharpe:,.1f}", meaning, "fail")


def _edge(report: AuditReport) -> Finding | None:
    """The finding of the test for an edge, or None if the Sharpe ratio is too extreme to trust."""
    name = "Test for an edge"
    verdict, test = report.verdict, report.comparison
    if report._extreme:
        return None
    if verdict.edge_pvalue is None:
        return Finding(name, "none", "It is not valid on these returns.", "untested")
    holdout_test = test.unseen if test else None
    meaning = luck_in_words(verdict.edge_pvalue, verdict.significance, report.trials, holdout_test)
    if test is None:
        # An optimiser chose the variants, and there is no holdout. The p-value was computed as if
        # the variants had been listed in advance.
        meaning += ". After an optimiser, the true p-value is higher"
    meaning += f". A pass needs {exact_percent(verdict.significance)} or less."
    result: Result = "pass" if verdict._passes else "fail"
    return Finding(name, p_equals(verdict.edge_pvalue), meaning, result)


def _decay(report: AuditReport) -> Finding | None:
    """The test for decay, which is shown only if the test for an edge gave a p-value."""
    decay, format_ratio = report.decay, units_of(report).rough_ratio
    if decay is None or decay.pvalue is None or report.verdict.edge_pvalue is None:
        return None
    result: Result = "caution"
    latest = ""
    if (third := report._latest_third) is not None:  # a test on the last third of the periods
        latest = f" (a ratio of {format_ratio(third.sharpe)}, {p_equals(third.pvalue)})"
    if report.verdict.decision == "faded":
        result = "fail"
        meaning = f"Significant decay, and the latest third fails a test on its own{latest}."
    elif decay.faded and report.verdict._passes:
        meaning = f"Significant decay, but the latest third still passes{latest}."
    elif decay.faded:
        meaning = "Significant decay."
    elif decay._is_nearly_significant:
        meaning = "Nearly significant decay."
    else:
        result, meaning = "pass", "No significant decay."
        if (decay.fall or 0) < 0 and (decay.second_half or 0) > (decay.first_half or 0):
            meaning = "No sign of decay."
        elif decay.power is not None and decay.power < USUAL_POWER:
            meaning = "No significant fall, but the test is weak."
    if decay.first_half is not None and decay.second_half is not None:
        meaning += (
            f" The {_ratio_name(report)} was {format_ratio(decay.first_half)} in the first half,"
            f" then {format_ratio(decay.second_half)}."
        )
    name = "Decay within holdout" if report.holdout else "Decay"
    return Finding(name, p_equals(decay.pvalue), meaning, _if_passed(report, result))


def _profitability(report: AuditReport) -> Finding | None:
    """A failed finding if there is an edge, but the median forecast return is a loss."""
    if report.verdict.decision != "unprofitable" or report.outlook is None:
        return None
    _, median, _ = outlook_returns(report.outlook)
    no_hedge = "" if report.settings["benchmark"] is None else " and no hedge"
    meaning = f"With the backtest's position sizes{no_hedge}, a loss is more likely than a gain."
    return Finding("Median forecast return", median, meaning, "fail")


def _execution_lag(report: AuditReport) -> Finding | None:
    """The Sharpe ratio with every trade a period late, if the positions are known."""
    trading, format_ratio = report.trading, units_of(report).rough_ratio
    if trading.late_sharpe is None or trading._on_time_sharpe is None:
        return None
    is_lost = any(note.code == "lost-when-late" for note in report.caveats)
    meaning = (
        f"The {_ratio_name(report)} if every trade is one period late, against"
        f" {format_ratio(trading._on_time_sharpe)} on time."
    )
    result = _if_passed(report, "caution" if is_lost else "pass")
    return Finding("Execution lag", format_ratio(trading.late_sharpe), meaning, result)


def _windows(report: AuditReport) -> Finding | None:
    """The Sharpe ratios in the two test windows, if those were tested.

    The *tail* is the latest part of the history, and the *cascade* is an earlier, different regime.
    """
    if report.windows is None:
        return None
    (candidate,) = report.windows.candidates
    sharpes = f"{figure(candidate.pass_a_sharpe, 1)}, {figure(candidate.pass_b_sharpe, 1)}"
    meaning = f"The {_ratio_name(report)} in each window"
    if report.settings["pick"] is None and report.variants > 1:
        meaning += ", for the variant that did best in the other periods"
    result = _if_passed(report, "pass" if report.verdict.held_up else "caution")
    return Finding("Tail and cascade", sharpes, f"{meaning}.", result)


def _conditions(report: AuditReport) -> Finding | None:
    """A caution if the decision is "conditional", since the other rows may all show a pass."""
    if report.verdict.decision != "conditional":
        return None
    return Finding("Conditions", "open", "See the next steps.", "caution")


def _deflated_sharpe(report: AuditReport) -> Finding | None:
    """The deflated Sharpe ratio or, for a single trial, the probabilistic Sharpe ratio."""
    deflated, expected_max = report.sharpe.deflated, report.sharpe.expected_max
    if deflated is None or expected_max is None:
        return None
    value = ">0.99" if deflated > 0.99 else f"{deflated:.2f}"
    ratio = f"in-sample {_ratio_name(report)}" if report.holdout else _ratio_name(report)
    if report.trials == 1:
        return Finding("Probabilistic Sharpe", value, f"Confidence that the {ratio} was above 0.")
    meaning = f"Confidence that the {ratio} exceeds {units_of(report).ratio(expected_max)}"
    if report.verdict._passes and report.holdout is None and deflated < 0.5:
        # The variant passed the test for an edge, yet its ratio is below `expected_max`. Calling
        # that hurdle the result of luck would seem to contradict the test.
        meaning += (
            ", a hurdle set by the spread of the variants' ratios. Unlike the test, it counts real"
            " differences between variants as luck."
        )
    else:
        meaning += ", the expected maximum if all differences between trials are luck."
        if report.verdict.edge_pvalue is not None and not report._extreme:
            meaning += " A rougher guide than the test."
    return Finding("Deflated Sharpe ratio", value, meaning)


def _overfitting(report: AuditReport) -> Finding | None:
    """The probability of backtest overfitting, if there was a choice among variants."""
    if report.selection is None:
        return None
    meaning = "How often the in-sample best fell to the bottom half out of sample."
    if report._search.is_adaptive:
        meaning += " After an optimiser, it proves nothing."
    elif report.edge and report.selection.pbo >= 0.5:
        meaning += " The pass stands, but this variant may be no better than the rest."
    else:
        meaning += " It judges the choice of variant, not the edge."
    return Finding("Overfitting (PBO)", f"{report.selection.pbo:.2f}", meaning)


def _breakeven_cost(report: AuditReport) -> Finding | None:
    """The extra cost that would erase the edge, and the cost at which the test would fail."""
    breakeven, failing_cost = breakeven_cost(report), report.trading._proven_cost_same_winner
    if breakeven is None:
        return None
    if breakeven == math.inf:
        return Finding("Break-even cost", "none", "It never trades, so it survives any cost.")

    per = ", in basis points per unit traded," if report.trading._has_turnover else ""
    what = "mean return"
    if report.settings["benchmark"] is not None:
        what = "alpha" if report.settings["lead"] == "alpha" else "active return"
    meaning = f"The further cost{per} that would erase its {what}"
    meaning += " in the holdout." if report.holdout else "."
    compounded = (report.holdout or report.backtest).compounded
    if compounded is not None and compounded < 0:
        meaning += " Compounded, it already made a loss."
    # If the decision is to trade, the summary at the top of the report already gives this cost.
    if failing_cost is not None and not report.edge:
        meaning += f" It would fail the test at about {cost_in_words(report, failing_cost)}."
    return Finding("Break-even cost", cost_in_words(report, breakeven), meaning)
