"""The decision on whether to trade the winner, the variant that was chosen.

The report's text, its JSON and the command's exit status all follow this decision.

The winner *passes* if the test for an edge shows that its past result was more than luck. After a
pass, the decision depends on three more questions:

1. Is the edge still there?
2. Would the winner make money unhedged, at the position size of its backtest?
3. Does the result rest on an assumption that the user has yet to confirm?

A *caution* is a note that could change the verdict or the advice that comes with it. A *step* is
one piece of advice on what to do next. A caution and the step that answers it share a short
identifier, called a *code*. A `Step` holds its code, then what to do, and sometimes how to do that
with this package. In the text of a step, "it" usually means the winner.
"""

import math
from collections.abc import Collection
from typing import Literal, NamedTuple

from luckiest._core import Note, Option, Step, Units, ratio_name
from luckiest._numerics import upper_tail
from luckiest._outlook import OutlookReport
from luckiest._sweep import Sweep, estimate
from luckiest.sharpe import DecayReport, pvalue_of_best

Decision = Literal[
    "check-backtest", "cannot-tell", "not-proven", "faded", "unprofitable", "conditional", "trade"
]

# With any of these cautions, a pass is conditional on something that only the user can confirm.
CONDITIONS = (
    Step(
        "lost-when-late",
        "Confirm that the signal has no look-ahead, and that you can be filled at the price"
        " that the signal uses. If not, lag the positions by a period, and audit again.",
        ("In Python, find_lookahead(strategy, data) checks the function that makes the signal.",),
    ),
    Step(
        "closed-trades",
        "Confirm that no large open losses hide behind the closed trades, by auditing the"
        " account's equity marked to market.",
    ),
    # The caution "faded" means that the Sharpe ratio has decayed significantly. This step answers
    # it if the latest third of the tested periods still passes a test on its own. If that third
    # fails, the whole decision is "faded", and this step is not used.
    Step("faded", "Find out why it has decayed, and confirm that the cause has ended."),
    Step("fell-in-holdout", "Find out why it fell, and confirm that the cause has ended."),
    # The input has columns of costs, such as commissions, which were not subtracted.
    Step("costs-not-applied", "Confirm that the result is net of the costs in the other columns."),
    Step("rate-in-alpha", "Confirm that the returns are in excess of the risk-free rate."),
    Step("one-period", "Confirm that the one extreme return is real, and not a data error."),
    Step("few-periods-decide", "Confirm that its best few returns are real and achievable."),
    Step(
        "few-trades",
        "Confirm from the rule itself how much one trade can lose. It has too few trades to say.",
    ),
    Step("one-asset", "Do not trade it until it passes an audit without its best asset."),
    Step(
        "asset-list",
        "Confirm that the assets were not chosen with hindsight, as today's survivors would be.",
        # If `benchmark` is left out, a portfolio is tested against an equal-weighted mix of its own
        # assets, so any gain from choosing those assets cancels.
        ("To test the rule alone, leave out ", Option("benchmark"), "."),
    ),
    Step("search-overruled", "Confirm that every variant was listed before any was run."),
    Step("history-ended", "Bring the winner's history up to date, and audit it again."),
    Step("lost-in-window", "Confirm that you could bear another regime like the one it lost in."),
    Step(
        "steady-as-cash",
        "Confirm that no variant is an interest rate.",
        ("If one is, give it as ", Option("risk_free_column"), "."),
    ),
)

# These cautions can bias the test in either direction, so their steps are given whether the winner
# passes or fails.
FLAWS_IN_THE_TEST = (
    Step(
        "few-resamples",
        "Audit it again with more resamples.",
        ("Raise ", Option("resamples"), ", or leave it out."),
    ),
    Step("few-bootstrap-blocks", "Audit a longer history if you have one, for a firmer p-value."),
    # The risk-free rate was taken off two or more benchmarks, which is wrong for a factor like SMB.
    Step(
        "rate-off-benchmarks",
        "If a benchmark is a long-short factor, exempt it from the risk-free rate, and rerun.",
        ("Name it in ", Option("long_short"), "."),
    ),
)

# These cautions do not affect a pass, but they change what the user should plan on.
WARNINGS = (
    Step("may-have-faded", "Plan on less than the forecast, in case the decay is real."),
    Step("repeated-looks", "Plan on less than the forecast, since the holdout was reused."),
    Step("pick-saw-holdout", "Plan on less than the forecast, if the holdout guided your pick."),
    Step("windows-seen", "Do not count the tail or the cascade as evidence."),
    Step("winner-without-windows", "Trade the audited variant, and not the in-sample best."),
)


class Findings(NamedTuple):
    """The findings that the decision rests on.

    Attributes:
        is_extreme: whether the backtest is too good, or too bad, to be true.
        pvalue: the p-value of the test for an edge, or None if no valid test exists.
        significance: the highest p-value that passes.
        has_faded: whether the Sharpe ratio has decayed significantly, and the latest third of the
            tested periods fails a test on its own.
        outlook: the winner's simulated future returns, unhedged and at the backtest's position
            size. None if there is no forecast.
        is_borderline: whether the p-value is so near `significance` that the result is in doubt.
        is_single_trial: whether the test assumed that the winner was the only variant ever tried.
        cautions: the codes of the audit's cautions.
    """

    is_extreme: bool
    pvalue: float | None
    significance: float
    has_faded: bool
    outlook: OutlookReport | None
    is_borderline: bool
    is_single_trial: bool
    cautions: Collection[str]

    def decision(self) -> Decision:
        """The decision: the first of these cases that applies."""
        if self.is_extreme:
            return "check-backtest"
        if self.pvalue is None:
            return "cannot-tell"
        if self.pvalue > self.significance:
            return "not-proven"
        if self.has_faded:
            return "faded"
        if self.outlook is not None and self.outlook.return_median <= 0:
            return "unprofitable"
        has_condition = any(step.code in self.cautions for step in CONDITIONS)
        if has_condition or self.is_borderline or self.is_single_trial:
            return "conditional"
        return "trade"


class LatestThird(NamedTuple):
    """The winner's result in the latest third of the tested periods, net of any benchmark."""

    periods: int
    sharpe: float  # annual if `annualise` was given
    pvalue: float  # one-sided, for a positive Sharpe ratio, with no correction for the trials


def latest_third_of(tested: Sweep) -> LatestThird | None:
    """Test the winner on the latest third of the tested periods.

    The result is None if the returns in that third do not vary, and so have no Sharpe ratio.

    `tested` holds the returns that the test for an edge used: the holdout if it was tested, or else
    the whole history.
    """
    returns = tested.leads[tested.winner].returns
    latest = returns[2 * len(returns) // 3 :]
    per_period = estimate(latest, tested.settings.ddof)  # the Sharpe ratio and its standard error
    if per_period is None:
        return None
    annualised = per_period.sharpe * tested.settings.scale
    return LatestThird(len(latest), sharpe=annualised, pvalue=1 - per_period.probability_above(0))


def has_faded(decay: DecayReport | None, latest_third: LatestThird | None) -> bool:
    """Whether the Sharpe ratio has decayed so far that the recent record proves nothing.

    Significant decay is not enough, since a Sharpe ratio that falls from 4 to 2 still leaves an
    edge. So the latest third of the tested periods must also fail a one-sided test for a positive
    Sharpe ratio. That test is not adjusted for the number of trials, because the test for an edge
    has already allowed for them.
    """
    if decay is None or not decay.faded:
        return False
    return latest_third is None or latest_third.pvalue > decay.significance


def holdout_drop_notes(sweep: Sweep) -> list[Note]:
    """A caution if the winner's Sharpe ratio is lower in the holdout than selection bias explains.

    The test for decay looks only within the holdout, so it cannot see this drop. The two ratios
    come from different periods, so their errors are taken to be independent:

        t = (in-sample ratio - holdout ratio) / sqrt(in-sample error^2 + holdout error^2)

    Selection bias makes the best of many trials drop too. So the p-value is corrected for the
    number of trials. An optimiser can overfit by any amount, so its winner gets no such caution.
    """
    name, settings = sweep.winner, sweep.settings
    before = sweep.leads[name].sharpe_with_error(settings.ddof)
    after = sweep.holdout.leads[name].sharpe_with_error(settings.ddof)
    if before is None or after is None or sweep.search.is_adaptive:
        return []
    t = (before.sharpe - after.sharpe) / math.hypot(before.error, after.error)
    pvalue = upper_tail(t, min(before.degrees, after.degrees))
    if pvalue_of_best(pvalue, sweep.trials) > settings.significance:
        return []
    ratio = ratio_name(sweep.benchmark)
    units = Units(settings.annualise)
    in_sample, in_holdout = (units.rough_ratio(x.sharpe * settings.scale) for x in (before, after))
    text = (
        f"Its {ratio} fell from {in_sample} in sample to {in_holdout} in the holdout. Selection"
        " bias alone cannot explain that. The forecast rests on the holdout."
    )
    return [Note("fell-in-holdout", text, is_caveat=True)]


def cautions_after_a_pass(
    decay: DecayReport | None, held_up: bool | None, *, has_benchmark: bool
) -> list[Note]:
    """The cautions that matter only to someone who is about to trade.

    `held_up` says whether the Sharpe ratio was positive in both of the user's test windows: the
    *tail* (the end of the history) and the *cascade* (an earlier regime). It is None if the windows
    were not tested.
    """
    notes = []
    if held_up is False:
        lost = "lost against the benchmark" if has_benchmark else "lost"
        text = f"The chosen variant {lost} in one of your test windows, the tail or the cascade."
        notes.append(Note("lost-in-window", text, is_caveat=True))
    if decay is not None and decay._is_nearly_significant:
        text = "Its edge may have decayed, though luck could explain the fall."
        notes.append(Note("may-have-faded", text, is_caveat=True))
    return notes
