"""The winner's sensitivity to trading costs and to a delay, and its gain by asset.

A *sweep* holds the returns of the variants that a search tried, and the *winner* is the variant
that was chosen. A variant's *lead* is its alpha or active return, or its own return if there is no
benchmark. A *ledger* is a store of trials that hides its holdout, and limits the tests on it.

The *comparison* is the report of the test for an edge. `tested` is the part of the sweep that this
test used: the holdout if it was tested, or else the whole sweep.

An *extra cost* is a cost beyond those already in the returns, and is charged on each variant's
turnover. If turnover is unknown, the cost is flat, as if every variant traded one unit per period.
The *proven cost* is the highest extra cost at which the test for an edge still passes.
"""

import math
from array import array
from collections.abc import Callable
from functools import partial
from itertools import repeat
from operator import add

from luckiest._audit._portfolio import attribution_of, concentration_notes, universe_notes
from luckiest._audit._result import Trading
from luckiest._core import InputError, Note, quoted
from luckiest._numerics import mean_of, upper_tail
from luckiest._sweep import Sweep, VariantEstimate, estimate_difference
from luckiest.comparison import ComparisonReport
from luckiest.sharpe import pvalue_of_best

_COST_TOLERANCE = 0.01  # the relative tolerance of the search for the proven cost
_LATE_SIGNIFICANCE = 0.025  # for the test of the loss from a delay; about two standard errors
_CHART_STEPS = 12  # equal steps of cost in the chart of the Sharpe ratio


def trading_of(
    sweep: Sweep, comparison: ComparisonReport | None, *, has_passed: bool
) -> tuple[Trading, list[Note]]:
    """The costs and delay that the winner can bear, its attribution, and any cautions about them.

    The figures cover only the periods that the verdict rests on, so they never reveal a holdout
    that was not tested. `has_passed` says whether the winner passed the test for an edge.
    """
    name, settings = sweep.winner, sweep.settings
    was_holdout_tested = comparison and comparison.unseen
    tested = sweep.holdout if was_holdout_tested else sweep
    breakeven = _breakeven_cost(tested, name)
    curve = _sharpe_against_cost(tested, name, breakeven)
    proven = proven_for_same_winner = None
    if comparison and has_passed:
        proven, proven_for_same_winner = _proven_costs(sweep, comparison)
    late_sharpe, notes = _delayed_sharpe(tested, has_passed=has_passed)

    has_turnover, periods_per_year = tested.panel.turnover is not None, settings.annualise or 1
    portfolio = attribution_of(tested.panel, name, periods_per_year)
    # With turnover, a cost is reported per unit traded. Without it, the flat cost is reported per
    # year, as a "drag".
    to_reported_unit = 1 if has_turnover else periods_per_year
    trading = Trading(
        breakeven_cost=breakeven if has_turnover else None,
        proven_cost=proven if has_turnover else None,
        breakeven_drag=None if has_turnover or breakeven is None else breakeven * periods_per_year,
        proven_drag=None if has_turnover or proven is None else proven * periods_per_year,
        late_sharpe=late_sharpe,
        portfolio=portfolio,
        _on_time_sharpe=settings.reported_sharpe(tested.leads[name]),
        # The winner passes up to this cost, and so starts to fail at it.
        _proven_cost_same_winner=(
            None if proven_for_same_winner is None else proven_for_same_winner * to_reported_unit
        ),
        _cost_curve=[(cost * to_reported_unit, sharpe) for cost, sharpe in curve],
        _has_turnover=has_turnover,
    )
    notes += concentration_notes(name, portfolio)
    if has_passed:
        notes += universe_notes(tested)
    return trading, notes


def _breakeven_cost(tested: Sweep, name: str) -> float | None:
    """The extra cost at which the variant's mean lead is 0. None if it has no gain to lose."""
    lead = tested.leads[name]
    if lead.mean <= 0:
        return None
    # The mean falls linearly with the cost. The slope is measured rather than taken as the mean
    # turnover, since a cost changes the estimated beta too.
    probe_cost = lead.deviation  # any cost would do; this one is on the scale of the returns
    # `leads` replaces a constant lead with zeros, which would lose its mean. `hedges` holds each
    # variant's result against the benchmarks, and has the true mean even for a constant lead.
    net_mean = _net_of_cost(tested, name, probe_cost).hedges[name].mean
    slope = (lead.mean - net_mean) / probe_cost
    return lead.mean / slope if slope > 0 else math.inf


def _sharpe_against_cost(
    tested: Sweep, name: str, breakeven: float | None
) -> list[tuple[float, float]]:
    """Points of (cost, Sharpe ratio) to chart, from a cost of 0 to 1.2 times the breakeven."""
    if breakeven is None or breakeven == math.inf:
        return []
    # Each period's lead is linear in the cost. So the lead is computed only at the highest cost,
    # which takes one regression on the benchmarks, and is interpolated for the other costs.
    highest_cost = 1.2 * breakeven
    before = tested.leads[name].returns
    after = _net_of_cost(tested, name, highest_cost).leads[name].returns
    curve = []
    for step in range(_CHART_STEPS + 1):
        share = step / _CHART_STEPS
        net = VariantEstimate([old + share * (new - old) for old, new in zip(before, after)])
        curve.append((share * highest_cost, tested.settings.reported_sharpe(net) or 0))
    return curve


def _net_of_cost(sweep: Sweep, name: str, cost: float) -> Sweep:
    """A sweep of this one variant, with an extra cost subtracted from its returns."""
    panel = sweep.panel
    returns = panel.returns[panel.names.index(name)]
    turnover = panel.turnover[name] if panel.turnover else repeat(1.0)
    net_returns = array("d", [value - cost * traded for value, traded in zip(returns, turnover)])
    return sweep.with_returns(name, net_returns)


def _delayed_sharpe(tested: Sweep, *, has_passed: bool) -> tuple[float | None, list[Note]]:
    """The winner's Sharpe ratio if each trade came one period late, with any caution.

    The caution is given if the delay removes over half of the Sharpe ratio, and the drop is
    significant. But the best of many worthless signals also drops when it is delayed, because the
    delay removes its luck. So unless the winner has passed the test for an edge, the p-value of the
    drop is corrected for the number of trials.
    """
    name, panel = tested.winner, tested.panel
    if panel.holdings is None:
        return None, []
    returns = panel.returns[panel.names.index(name)]
    changes_from_delay = panel.holdings.delay(name)
    delayed = array("d", map(add, returns, changes_from_delay))
    on_time = tested.leads[name]
    late = tested.with_returns(name, delayed).leads[name]
    drop = estimate_difference(on_time, late)
    notes = []
    if drop is not None and on_time.mean > 0 and drop.sharpe > on_time.sharpe(ddof=1) / 2:
        pvalue = upper_tail(drop.sharpe / drop.error)
        trials = 1 if has_passed else tested.trials
        if pvalue_of_best(pvalue, trials) <= _LATE_SIGNIFICANCE:
            share = "Most" if late.mean > 0 else "All"
            text = (
                f"{share} of the edge of {quoted(name)} is lost if each trade is one period late."
                " Its signal either has look-ahead, or needs very fast trading."
            )
            notes.append(Note("lost-when-late", text, is_caveat=True))
    return tested.settings.reported_sharpe(late), notes


def _proven_costs(sweep: Sweep, comparison: ComparisonReport) -> tuple[float, float]:
    """Two extra costs at which the test for an edge starts to fail.

    For the first, the winner is chosen again at each cost, as a new audit would choose it. For the
    second, the winner stays the same. The two differ if another variant bears costs better.

    Each cost is found by bisection. No new bootstrap resamples are drawn: the p-value at each cost
    comes from the resamples of the comparison.
    """
    settings = sweep.settings
    null_distribution = comparison._null
    ledger_terms = sweep.look_terms  # the conditions that a ledger sets on a test, or None
    tested = sweep
    if comparison.unseen:
        # The comparison was made on the holdout. If the holdout may have guided the user's pick,
        # the comparison covered every variant, and `rivals_on_holdout` holds them. Otherwise
        # `rivals_on_holdout` is None.
        tested = sweep.rivals_on_holdout or sweep.holdout
    turnover, tested_turnover = _mean_turnover(sweep), _mean_turnover(tested)
    # The winner can be chosen again at each cost only if it was chosen by Sharpe ratio. With a
    # ledger, the winner never changes, since testing another variant would use the ledger's holdout
    # a second time.
    is_chosen_again = settings.pick is None and settings.metric == "sharpe" and ledger_terms is None
    candidates = sweep.varying_leads if is_chosen_again else [sweep.winner]

    def net_t_statistic(name: str, cost: float) -> float:
        lead = sweep.leads[name]
        net_sharpe = (lead.mean - cost * turnover[name]) / lead.deviation
        return net_sharpe * math.sqrt(len(lead.returns))

    def best_after(cost: float) -> str:
        return max(candidates, key=partial(net_t_statistic, cost=cost))

    def passes(name: str, cost: float) -> bool:
        """Whether this variant still passes the test after this cost."""
        charged = _net_of_cost(sweep, name, cost)
        try:
            if ledger_terms is not None:
                _, adjusted_pvalue = charged.ledger_pvalues(ledger_terms)
                return adjusted_pvalue <= settings.significance
            record = (charged.holdout if comparison.unseen else charged).track_record(name)
        except InputError:  # the new winner cannot be tested on the holdout
            return False
        assert null_distribution is not None  # only a ledger's t test has no null distribution
        costs = {rival: cost * units for rival, units in tested_turnover.items()}
        # A test on a holdout often resamples no variant but the original winner. If the new winner
        # has no resamples, the original winner's are used instead.
        resampled_name = name if name in null_distribution.leads else sweep.winner
        pvalue = null_distribution.pvalue_at_cost(resampled_name, record, costs)
        # `level` is the significance level, lowered for any trials that are not in the data.
        return pvalue <= null_distribution.level

    guess = tested.leads[sweep.winner].mean
    proven = _highest_passing_cost(lambda cost: passes(best_after(cost), cost), guess)
    if proven < math.inf and best_after(proven) == sweep.winner:
        return proven, proven
    return proven, _highest_passing_cost(partial(passes, sweep.winner), guess)


def _mean_turnover(sweep: Sweep) -> dict[str, float]:
    """Each variant's mean turnover in sample. A cost c lowers its mean return by c times this."""
    turnover = sweep.in_sample.turnover
    if turnover is None:
        return dict.fromkeys(sweep.own, 1.0)
    return {name: mean_of(own.in_own_periods(turnover[name])) for name, own in sweep.own.items()}


def _highest_passing_cost(passes: Callable[[float], bool], guess: float) -> float:
    """The cost at which `passes` turns false, found by doubling from `guess` and then bisecting."""
    low, high = 0.0, guess
    while passes(high):
        if high > max(1.0, 1e4 * guess):  # only a winner that hardly trades survives such a cost
            return math.inf
        low, high = high, 2 * high
    negligible_cost = 1e-4 * guess  # ends the search if no cost passes, so that `low` stays at 0
    while high - low > _COST_TOLERANCE * low and high > negligible_cost:
        middle = (low + high) / 2
        low, high = (middle, high) if passes(middle) else (low, middle)
    return (low + high) / 2
