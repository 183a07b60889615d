"""The *steps* of an audit: its advice on what to do next, in order.

The steps depend on the audit's decision, such as "trade" or "not-proven" (see `_decision.py`).
`steps_of` calls the function that builds the steps for that decision. A *caution* is a note that
could change the verdict or the advice, and some cautions add a step of their own.

In the text of a step, "it" usually means the winner, the variant that was audited.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from luckiest._audit._decision import CONDITIONS, FLAWS_IN_THE_TEST, WARNINGS
from luckiest._core import Option, Step, Units, counted, percent, quoted, ratio_name
from luckiest._numerics import critical_value
from luckiest._outlook import OutlookReport
from luckiest.comparison import ComparisonReport
from luckiest.selection import RULE_DESCRIPTIONS, ReplayedRule
from luckiest.sharpe import Extreme

if TYPE_CHECKING:
    from luckiest._audit._result import AuditReport

# The longest time for which a step may advise the user to wait for new data, or to hold on.
_MAX_WAIT_YEARS = 10
_MAX_WAIT_HISTORIES = 3  # without `annualise`: a multiple of the history's length
_LIKELY_GAIN = 0.75  # holding on is advised only if a gain over that time is at least this likely

_DO_NOT_TRADE = Step("do-not-trade", "Do not trade on this backtest.")


def steps_of(report: AuditReport) -> list[Step]:
    """The steps that follow from the decision.

    Three tuples hold the steps that cautions can add:

    - `CONDITIONS`: points that the user must confirm before trading.
    - `FLAWS_IN_THE_TEST`: remedies for a test that may be biased in either direction.
    - `WARNINGS`: changes to what the user should plan on, once trading.
    """
    decision, comparison, outlook = report.verdict.decision, report.comparison, report.outlook
    if report._extreme:
        return _find_the_fault(report._extreme)
    if decision == "cannot-tell" or comparison is None:
        return _get_a_valid_test(report)
    if decision == "not-proven" or outlook is None:
        do_not_trade, *rest = _wait_or_move_on(report, comparison)
        return [do_not_trade, *_steps_for_cautions(report, FLAWS_IN_THE_TEST), *rest]
    if decision == "faded":
        return _retire(report)
    checks = _steps_for_cautions(report, (*CONDITIONS, *FLAWS_IN_THE_TEST))
    if decision == "unprofitable":
        return _hedge_or_resize(report, comparison, outlook, checks)
    return [*checks, *_start_trading(report, comparison, outlook)]


def _best_significant_blend(report: AuditReport) -> ReplayedRule | None:
    """The blend with the highest Sharpe ratio, of those whose ratio is significantly above 0.

    A *blend* holds several variants at once. The replay, a walk-forward test, tries two blends: the
    top 25% of the variants, and all of them. The result is None if neither qualifies.
    """
    critical_z = critical_value(report.verdict.significance)
    blends = [
        rule
        for rule in (report.replay.rules.values() if report.replay else ())
        if rule.name in ("best-quarter", "all")
        and (rule.sharpe or 0) > critical_z * (rule.standard_error or 0)
    ]
    return max(blends, key=lambda rule: rule.sharpe or 0, default=None)


def _steps_for_cautions(report: AuditReport, steps: Sequence[Step]) -> list[Step]:
    """The steps whose code matches one of the report's cautions."""
    cautions = {note.code for note in report.caveats}
    return [step for step in steps if step.code in cautions]


def _find_the_fault(extreme: Extreme) -> list[Step]:
    """The steps after "check-backtest", the decision for a Sharpe ratio too extreme to trust."""
    steps = [_DO_NOT_TRADE]
    if extreme.is_like_cash:
        action = "It is as steady as cash, so subtract a risk-free rate."
        steps.append(_subtract_risk_free(action))
    faults = (
        "Look for look-ahead in the signal, costs left out, fills at unobtainable prices,"
        " stale or smoothed prices, and profit that is counted twice."
    )
    # The suggested limit leaves a 50% margin above the Sharpe ratio that was found.
    limit = Option("extreme_sharpe", math.ceil(1.5 * abs(extreme.sharpe)))
    how = "If it is sound, ", limit, " lets the audit test a Sharpe ratio that large."
    again = "Audit it again once it is fixed, or shown to be sound."
    check = ("In Python, find_lookahead(strategy, data) checks the signal for look-ahead.",)
    return [*steps, Step("find-fault", faults, check), Step("audit-again", again, how)]


def _get_a_valid_test(report: AuditReport) -> list[Step]:
    """The steps when no valid test exists.

    They also apply to one case of "not-proven": an optimiser found the winner, and the winner fails
    even the lenient test that treats the variants as fixed in advance.
    """
    if report.comparison is not None:  # the test is invalid because the winner has never lost
        action = (
            "Audit its equity marked to market, with open positions, or a history that is long"
            " enough to show how it loses."
        )
        return [_DO_NOT_TRADE, Step("never-lost", action)]
    if report._spent_holdout_message:  # earlier tests have used up the holdout
        action = "Run it unchanged until there are newer periods, and audit it again."
        return [_DO_NOT_TRADE, Step("wait-for-data", action)]
    action = (
        "Test it on a holdout that the optimiser never saw. Or rerun the search on copies of the"
        " market with each move's direction made random, to see what luck alone finds."
    )
    if report.verdict.decision == "not-proven":
        action = "Try another idea, unless you have a holdout that the optimiser never saw."
    return [_DO_NOT_TRADE, Step("test-on-holdout", action, report._search.how_to_test())]


def _max_wait(report: AuditReport, comparison: ComparisonReport) -> float:
    """The most periods for which a step may advise the user to wait."""
    if comparison.annualise:
        return _MAX_WAIT_YEARS * comparison.annualise
    return _MAX_WAIT_HISTORIES * report.periods


def _wait_or_move_on(report: AuditReport, comparison: ComparisonReport) -> list[Step]:
    """The steps after "not-proven": the most promising way forward, if there is one."""
    if comparison.edge:  # some variant passes, although the winner does not
        how = "Give ", Option("pick", comparison._most_significant), "."
        other = Step("audit-other", "Another variant does pass the test, so audit that one.", how)
        return [Step("do-not-trade", "Do not trade it."), other]

    wait, units = report.periods_to_settle, Units(comparison.annualise)
    max_wait = _max_wait(report, comparison)
    not_yet = Step("do-not-trade", "Do not trade it yet.")
    if wait is not None and wait <= max_wait:
        needed = units.rough_duration(wait)
        action = (
            f"Run it unchanged on new data: {needed} would settle it, if the forecast is right."
        )
        return [not_yet, Step("wait-for-data", action)]

    evidence, blend_name = "", "that blend"
    # The replay covers only the in-sample periods, so it cannot outweigh a failure on the holdout.
    was_tested_on_holdout = comparison.unseen is not None
    blend = None if was_tested_on_holdout else _best_significant_blend(report)
    if blend is not None:
        sharpe = units.rough_ratio(blend.sharpe or 0)
        ratio = "an information ratio" if comparison.benchmark else "a Sharpe ratio"
        blend_in_words = RULE_DESCRIPTIONS[blend.name]
        evidence = f"in a walk-forward test, {blend_in_words} earned {ratio} of {sharpe}"
    elif comparison.discoveries and report.variants > 1:
        kept = counted(len(comparison.discoveries), "variant")
        evidence = f"a looser test, which controls the false discovery rate, passes {kept}"
        blend_name = "an equal mix of those"
    if evidence:
        action = (
            f"Keep the idea: {evidence}. This does not prove an edge, so paper-trade {blend_name},"
            " and then audit its new returns. A proof could take many years."
        )
        return [not_yet, Step("paper-trade-blend", action)]

    if wait is not None:
        limit = units.duration(round(max_wait))
        reason = f"Its edge, if any, would take over {limit} of new data to prove."
    elif comparison.benchmark is None:
        reason = "The forecast shows no edge."
    else:
        reason = "The forecast shows no edge over the benchmark, whatever its exposure may earn."
    move_on = Step("try-another-idea", "Try another idea, not more variants of this one.")
    return [Step("do-not-trade", f"Do not trade it. {reason}"), move_on]


def _retire(report: AuditReport) -> list[Step]:
    """The steps after "faded", the decision for an edge that has decayed."""
    reason = "It earned no edge in the latest third of the tested periods."
    if (latest := report._latest_third) is not None:
        units = Units(report.settings["annualise"])
        sharpe, span = units.rough_ratio(latest.sharpe), units.duration(latest.periods)
        ratio = ratio_name(report.settings["benchmark"])
        reason = f"Its {ratio} was {sharpe} in the latest third ({span}), too low to prove an edge."
    action = (
        "Find out what changed. If you expect the edge to return, paper-trade it, and audit the"
        " new periods alone."
    )
    return [Step("do-not-trade", f"Do not trade it. {reason}"), Step("faded", action)]


def _hedge_or_resize(
    report: AuditReport,
    comparison: ComparisonReport,
    outlook: OutlookReport,
    checks: Sequence[Step],
) -> list[Step]:
    """The steps after "unprofitable", the decision for an edge whose median forecast is a loss.

    Any remedies come first, and then `checks`, the steps that respond to cautions. If there is no
    remedy, the advice is to try another idea, and `checks` are left out.
    """
    remedies = []
    if comparison.benchmark is not None and comparison.winner.expected > 0:
        shares = comparison._hedge_ratios.items()
        hedge = ", ".join(f"{-held:+.2f} units of {quoted(name)}" for name, held in shares)
        if hedge:
            remedies.append(Step("hedge", f"To earn its edge, hedge each unit of it with {hedge}."))
    if (size := outlook._breakeven_size) is not None:
        action = (
            "Volatility drag erases its whole gain, so cut its size. By the forecast, it would"
            f" break even at {percent(size)} of the backtest's size, with the rest in cash, and"
            f" grow fastest at {percent(size / 2)} (full Kelly). Take full Kelly as an upper limit."
        )
        remedies.append(Step("reduce-size", action))
    elif _pays_to_hold(outlook, _max_wait(report, comparison)):
        action = (
            "Its mean forecast return is positive, but comes from rare large gains, which a"
            " smaller size would not change. Consider it only if you can hold it for longer."
        )
        how = "Give that horizon as ", Option("years"), "."
        remedies.append(Step("hold-longer", action, how))
    stop = Step("do-not-trade", "Do not trade it as it stands.")
    if not remedies:
        reason = "Its mean forecast return is a loss at any size"
        if outlook.expected > 0:
            reason = "Its forecast Sharpe ratio is too low to rely on, even over a long hold"
        return [stop, Step("try-another-idea", f"{reason}, so try another idea.")]
    again = "Audit it again as you would hold it, after costs."
    if comparison.benchmark is None:
        again += " If it is mostly long, audit it against the market, whose rise may be its edge."
    return [stop, *remedies, *checks, Step("audit-again", again)]


def _pays_to_hold(outlook: OutlookReport, periods: float) -> bool:
    """Whether a gain is likely over this many periods, if the forecast Sharpe ratio is right.

    The sum of n returns is positive with a probability of about Phi(SR sqrt(n)), where SR is the
    Sharpe ratio per period. A tiny positive ratio therefore stays close to a coin toss for decades.
    """
    sharpe = outlook.expected / math.sqrt(outlook.annualise or 1)
    return sharpe * math.sqrt(periods) >= critical_value(1 - _LIKELY_GAIN)


def _subtract_risk_free(action: str) -> Step:
    """The step with this text, and the options that give a risk-free rate."""
    how = "Use ", Option("risk_free_column"), " or ", Option("risk_free_annual"), " for that."
    return Step("subtract-risk-free", action, how)


def _start_trading(
    report: AuditReport, comparison: ComparisonReport, outlook: OutlookReport
) -> list[Step]:
    """The steps after "conditional" and "trade". They come after any points to confirm."""
    units, steps = Units(comparison.annualise), []
    # The report has `tries_survived` only if exactly one trial was run, with no holdout.
    if report.tries_survived is not None:
        action = "Confirm that it was your only trial. If not, audit it again with the true count."
        how = "Use ", Option("trials"), " to give the count."
        steps.append(Step("count-trials", action, how))
    if report.verdict.decision == "conditional":
        # Every pass assumes real costs. A list of conditions without them would seem complete.
        steps.append(Step("confirm-costs", "Confirm that the backtest's costs are realistic."))
    if comparison.benchmark is None:
        action = (
            "If it is mostly long, a rising market may explain this result. Audit it against the"
            " market, and follow that decision instead."
        )
        how = "Use ", Option("benchmark"), " to give the market's returns."
        steps.append(Step("add-benchmark", action, how))
    is_net_of_risk_free = report._baseline.in_excess
    if comparison.benchmark is None and not is_net_of_risk_free:
        action = (
            "If its returns include interest on cash, as a fund's do, audit it net of the"
            " risk-free rate, and follow that decision instead."
        )
        steps.append(_subtract_risk_free(action))

    action = "Trade it"
    if report.verdict.decision == "conditional":
        action = "Once all that is settled, trade it"
    elif comparison.benchmark is None:
        action = f"If {report.verdict.against} is the right benchmark, trade it"
    if report.verdict.borderline:
        action += " at a token size, until new data confirm it."
    else:
        action += ", starting small."
    if outlook.brace_for:  # the drawdown to plan for
        was_tested_hedged = comparison.benchmark and comparison.lead == "alpha"
        kind = "an unhedged" if was_tested_hedged else "a"
        drawdown, span = percent(outlook.brace_for), units.duration(outlook.horizon)
        action += f" Plan for {kind} drawdown of {drawdown} within {span}."
    trade = Step("trade-token-size" if report.verdict.borderline else "trade", action)

    name = "annual_expected" if comparison.annualise else "expected"
    expected = Option(name, units.rounded_ratio(outlook.expected))
    warnings = _steps_for_cautions(report, WARNINGS)
    meaning = " (a Sharpe ratio)."
    if warnings:
        meaning = " (a Sharpe ratio), or any lower one that you plan on."
    how = "Run monitor on its backtest and live returns, with ", expected, meaning
    monitor = Step("monitor", "Monitor its live returns for a large shortfall.", how)
    return [*steps, trade, *warnings, monitor, *_blend_step(report)]


def _blend_step(report: AuditReport) -> list[Step]:
    """A step that suggests another rule for choosing variants, if the replay favoured one.

    It comes last, so that "it" in the earlier steps can only mean the winner.
    """
    # The replay covers only the in-sample periods, so it cannot improve on a holdout's evidence.
    if report.replay is None or not report.replay.better or report._has_holdout:
        return []
    rule = RULE_DESCRIPTIONS[report.replay.better[0]]
    action = (
        f"Consider {rule} as a later improvement. In a walk-forward test, it did better than"
        " switching to whichever variant was best at the time."
    )
    return [Step("consider-blend", action)]
