"""Monitoring live returns against a backtest, with an alarm for a significant shortfall.

The *baseline* holds the backtest's returns and the forecast of its Sharpe ratio. An *outlook* is a
simulation of the returns and drawdowns to expect. The *track* is the live record, reduced to the
points that the report's chart needs.
"""

import math
from collections.abc import Sequence
from typing import Any

from luckiest._core import Note, Progress, Workers
from luckiest._outlook._baseline import baseline_for
from luckiest._outlook._live import live_panel
from luckiest._outlook._outlook import outlook_of
from luckiest._outlook._result import LivePoint, MonitorReport
from luckiest._outlook._watch import LiveRecord, SequentialTests
from luckiest._sweep import (
    Settings,
    drawdown_of,
    drawdowns_of,
    growth_of,
    mean_and_population_sd,
    recording_looks,
    total_return,
)
from luckiest.data import Panel, Rows, analysis

_PHASES = 4  # for reporting progress: the forecast, the alarm, and two outlooks
_TRACK_BINS = 130  # for the chart, the live periods are grouped into at most this many bins


@analysis
@recording_looks()  # marks a ledger's holdout as used, but only if the call succeeds
def monitor(
    backtest: Any,
    live: Any,
    *,
    annualise: float | None = None,
    half_life: float | None = None,
    annual_expected: float | None = None,
    expected: float | None = None,
    trials: int | None = None,
    significance: float = 0.05,
    seed: int = 0,
    rows: Rows | None = None,
    progress: Progress | None = None,
) -> MonitorReport:
    """Is live trading too far behind its forecast for bad luck to be the explanation?

    If so, the report raises an alarm. The test is a mixture sequential probability ratio test
    (Robbins 1970), so it stays valid however often it is run. The expected return is the expected
    Sharpe ratio times the backtest's volatility, so live trading must use the same position size as
    the backtest. If the backtest is a single series, give `annual_expected`, `expected` or
    `trials`.

    Args:
        backtest: one series of returns, a sweep of several variants, a Ledger or an audit report.
            Of several variants, the winner is used. The backtest needs at least 20 periods, and
            must have no benchmark. Returns may be a Panel, or anything that `as_panel` takes. If
            you give a Ledger, this call uses up its holdout. Trials that you add to the Ledger
            later will need a holdout of newer periods.
        live: every return since trading began, at the backtest's frequency. If you give several
            series, the one that has the name of the backtest's winner is used.
        annualise: the periods in a year, such as 252. Default: the audit's value if `backtest` is
            an audit report; otherwise figures are per period.
        half_life, annual_expected, expected, trials, seed, rows, progress: as for `outlook`.
        significance: the limit on the probability that the alarm is ever raised wrongly. It must be
            below 0.5. Default 0.05.

    >>> from random import Random
    >>> random = Random(1)
    >>> backtest = [random.gauss(0.001, 0.01) for _ in range(1000)]
    >>> live = [random.gauss(-0.002, 0.01) for _ in range(250)]
    >>> report = monitor(backtest, live, annualise=252, annual_expected=1.5)
    >>> report.alarm, report.alarm_period
    (True, 102)
    """
    settings = Settings(
        annualise=annualise, trials=trials, significance=significance, seed=seed
    ).checked()
    workers = Workers(progress=progress)
    workers.report_progress("monitor", 0, _PHASES)
    baseline, notes = baseline_for(
        backtest, settings, rows, workers, half_life, expected, annual_expected
    )
    significance, seed = settings.significance, settings.seed
    # The Sharpe ratio under the null hypothesis is floored at 0. Nobody trades in order to lose, so
    # steady losses must raise the alarm even if they were forecast.
    null_sharpe = max(0.0, baseline.forecast().expected)
    workers.report_progress("monitor", 1, _PHASES)
    panel = live_panel(live, baseline)
    returns, periods = panel.returns[0], panel.periods
    account_returns = panel.returns_before_risk_free(panel.names[0])

    tests = SequentialTests.of(
        baseline.variant, null_sharpe, baseline.drift.periods_per_year, significance
    )
    record = tests.run_shortfall_test(returns)
    alarm_period = record.alarm_period
    edge_pvalue = tests.edge_pvalue(record, periods)
    workers.report_progress("monitor", 2, _PHASES)
    outlook = outlook_of(baseline, periods, seed=seed)  # covers the live periods so far
    workers.report_progress("monitor", 3, _PHASES)
    # The drawdown to plan for comes from a second outlook, over the forecast's default horizon.
    planning_drawdown = outlook_of(baseline, baseline.horizon, seed=seed).brace_for
    workers.report_progress("monitor", 4, _PHASES)

    scale = math.sqrt(baseline.annualise or 1)
    mean, deviation = mean_and_population_sd(returns)
    deviation *= math.sqrt(periods / max(1, periods - 1))  # Bessel's correction
    drawdown_breach_period = (
        None
        if planning_drawdown is None
        else _first_period_beyond_drawdown(planning_drawdown, account_returns)
    )
    track = _thinned_track(panel, tests, record, baseline.compounds, drawdown_breach_period)
    return MonitorReport(
        **panel.facts(),
        notes=(*notes, *panel.notes, *_no_gain_notes(outlook.expected), *outlook.notes),
        name=panel.names[0],
        annualise=baseline.annualise,
        significance=significance,
        expected=null_sharpe * scale,
        alarm=alarm_period is not None,
        alarm_period=alarm_period,
        alarm_at=panel.times[alarm_period - 1] if alarm_period and panel.times else None,
        pvalue=record.pvalue,
        live_return=track[-1]._return,
        total=record.totals[-1],
        expected_total=periods * tests.expected_mean,
        alarm_level=tests.alarm_level(record, periods),
        sharpe=mean / deviation * scale if deviation else None,
        drawdown=drawdown_of(account_returns) if baseline.compounds else None,
        brace_for=planning_drawdown,
        deep_fall_period=drawdown_breach_period,
        volatility=deviation * scale if periods > 1 else None,
        volatility_changed=periods > 1 and tests.volatility_changed(deviation, periods),
        edge=edge_pvalue <= significance,
        edge_pvalue=edge_pvalue,
        # The median wait for the alarm if the strategy is "dead": its true Sharpe ratio is 0.
        dead_delay=tests.periods_to_alarm_if_no_edge(),
        dead_delay_from_now=None if alarm_period else tests.periods_to_alarm_if_no_edge(record),
        outlook=outlook,
        track=track,
    )


def _first_period_beyond_drawdown(depth: float, returns: Sequence[float]) -> int | None:
    """The period, counted from 1, in which the drawdown first exceeds `depth`, or None."""
    drawdowns = enumerate(drawdowns_of(returns), 1)
    return next((period for period, drawdown in drawdowns if drawdown > depth), None)


def _no_gain_notes(expected: float) -> list[Note]:
    """If the `expected` Sharpe ratio is not positive, a note that the alarm tests against 0."""
    if expected > 0:
        return []
    text = (
        f"The Sharpe ratio to expect is {expected:.2g}, which is not positive. So the alarm tests"
        " only whether the mean live return is below zero. The lack of an alarm is no reason to"
        " trade."
    )
    return [Note("no-gain-expected", text)]


def _thinned_track(
    panel: Panel,
    tests: SequentialTests,
    record: LiveRecord,
    compounds: bool,
    drawdown_breach_period: int | None,
) -> tuple[LivePoint, ...]:
    """A subset of the live record's points, for a chart.

    It keeps the lowest, highest and last point of each bin of periods. It also keeps the first
    period, the period of the alarm, and `drawdown_breach_period`. That is the period in which the
    live drawdown first exceeded the drawdown to plan for (the report's `brace_for`).
    """
    totals = record.totals
    kept = {0, (record.alarm_period or 1) - 1, (drawdown_breach_period or 1) - 1}
    width = math.ceil(len(totals) / _TRACK_BINS)
    for start in range(0, len(totals), width):
        rows = range(start, min(start + width, len(totals)))
        lowest = min(rows, key=totals.__getitem__)
        highest = max(rows, key=totals.__getitem__)
        kept |= {lowest, highest, rows[-1]}
    # Log wealth after each period, or the running sum if the returns do not compound.
    growth = growth_of(panel.returns[0], compounds=compounds)[1:]
    track = []
    for row in sorted(kept):
        alarm_level = tests.alarm_level(record, row + 1)
        # The test uses sums of returns, but the chart shows compounded returns. Log wealth is the
        # sum of returns minus the volatility drag so far. The same drag is subtracted from the
        # alarm level, so that the two lines on the chart cross exactly when the sum reaches that
        # level.
        drag = totals[row] - growth[row]
        point = LivePoint(
            period=row + 1,
            time=panel.times[row] if panel.times else None,
            total=totals[row],
            alarm_level=alarm_level,
            _return=total_return(growth[row], compounds=compounds),
            _alarm_return=total_return(alarm_level - drag, compounds=compounds),
        )
        track.append(point)
    return tuple(track)
