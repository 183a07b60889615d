"""The smaller figures and notes that an audit adds to the reports of the other analyses.

They describe the *winner*, the variant that was chosen from a *sweep* (all the variants' returns).
The winner's *lead* is its alpha or active return, or its own return if there is no benchmark. The
*comparison* is the report of the bootstrap test for an edge.
"""

import math
from itertools import repeat
from operator import add
from statistics import fmean

from luckiest._audit._result import Backtest
from luckiest._core import Note, Option, quoted
from luckiest._numerics import USUAL_POWER, critical_value
from luckiest._sweep import Sweep, VariantEstimate, drawdown_of, total_return
from luckiest.comparison import ComparisonReport
from luckiest.data import Floats
from luckiest.validation import PromotionReport, promote, window_evidence

_BEST_PERIODS = 5  # how many of the best periods `best_periods_notes` examines
# With fewer positive returns than this, the best five are a large part of the gain in any case.
_MIN_GAINS = 50
_NEGLIGIBLE_SHARPE = 1e-6  # per period; a smaller forecast counts as no gain


def backtest_of(sweep: Sweep) -> Backtest:
    """The summary statistics of the winner's own returns, in sample."""
    own = sweep.own[sweep.winner]  # with no benchmark subtracted
    with_risk_free = sweep.account_returns  # the same returns, with any risk-free rate left in
    return _summary_statistics(own, with_risk_free, sweep)


def benchmark_of(sweep: Sweep) -> Backtest | None:
    """The benchmark's statistics over the winner's periods. None with no benchmark, or several."""
    in_sample, own = sweep.in_sample, sweep.own[sweep.winner]
    if in_sample.benchmark is None:
        return None
    benchmark = VariantEstimate(own.in_own_periods(in_sample.benchmark))
    with_risk_free = list(map(add, in_sample.benchmark, in_sample.risk_free or repeat(0.0)))
    return _summary_statistics(benchmark, own.in_own_periods(with_risk_free), sweep)


def _summary_statistics(series: VariantEstimate, account: Floats, sweep: Sweep) -> Backtest:
    """The summary statistics of `series`.

    `account` holds the same returns before any risk-free rate was subtracted. The drawdown is
    computed from `account`, since the investor does earn that rate.
    """
    settings = sweep.settings
    is_fraction = not sweep.in_sample.units_in_doubt()  # as opposed to percent or money
    periods_per_year = settings.annualise or 1
    compounded = -1.0  # ruin, which is the result if any period loses all the capital
    if is_fraction and min(series.returns) > -1:
        growth = periods_per_year * fmean(map(math.log1p, series.returns))
        compounded = total_return(growth, compounds=True)
    return Backtest(
        periods=len(series.returns),
        sharpe=series.sharpe(settings.ddof) * settings.scale,
        mean=series.mean * periods_per_year,
        compounded=compounded if is_fraction else None,
        volatility=series.deviation * settings.scale,
        drawdown=drawdown_of(account) if is_fraction else None,
        worst=min(series.returns),
        gain_share=fmean([value > 0 for value in series.returns]),
        _flat_share=fmean([value == 0 for value in account]),  # as when out of the market
    )


def trials_survived(sweep: Sweep, comparison: ComparisonReport) -> int | None:
    """The largest number of independent trials for which a single backtest would still pass.

    With p as the backtest's p-value, it is the N that solves Šidák's correction, rounded down:

        1 - (1 - p)^N = significance

    The result is 0 if the backtest does not pass. It is None if there was more than one trial, or
    if a holdout was tested.
    """
    if sweep.trials > 1 or comparison.unseen is not None:
        return None
    if not comparison.edge:
        return 0
    return math.floor(math.log1p(-comparison.significance) / math.log1p(-comparison.winner.pvalue))


def periods_to_settle(sweep: Sweep, comparison: ComparisonReport) -> int | None:
    """How many new periods a test of the winner alone needs for 80% power.

    It assumes that the forecast Sharpe ratio is the true one. The number is

        n * ((z_significance + z_power) * error / forecast)^2

    where `error` is the standard error of the Sharpe ratio over the n in-sample periods, and each z
    is a one-sided normal critical value. The result is None unless the forecast is positive.
    """
    lead = sweep.leads[sweep.winner]
    forecast = comparison.winner.expected / sweep.settings.scale  # per period
    estimate = lead.sharpe_with_error(ddof=1)
    if estimate is None or forecast < _NEGLIGIBLE_SHARPE:
        return None
    # The ratio must be this many standard errors above 0, and the error falls as 1 / sqrt(periods).
    z_needed = critical_value(comparison.significance) + critical_value(1 - USUAL_POWER)
    return math.ceil(len(lead.returns) * (z_needed * estimate.error / forecast) ** 2)


def windows_of(sweep: Sweep) -> PromotionReport | None:
    """The results in the user's two test windows, for the variant that was chosen without them.

    The windows are the *tail*, at the end of the history, and the *cascade*, an earlier market
    regime. The result is None if they were not given, or if an optimiser saw either of them.
    """
    name, settings = sweep.best_without_windows, sweep.settings
    if name is None:
        return None
    assert settings.tail is not None and settings.cascade is not None and settings.annualise
    # A panel of this variant's lead alone, cut to the periods in which the variant has a return.
    lead_panel = sweep.alone(name).lead_panel.complete()
    evidence = window_evidence(
        lead_panel,
        tail=settings.tail,
        cascade=settings.cascade,
        annualise=settings.annualise,
        overlap=settings.overlap,
    )
    return promote(evidence, trials=sweep.trials)


def search_notes(sweep: Sweep) -> list[Note]:
    """Notes on how the winner was chosen, and on trials that the data does not show."""
    panel, search, notes = sweep.panel, sweep.search, []
    if sweep.winner != sweep.best:
        text = (
            f"{quoted(sweep.best)} is best on all the in-sample periods, but this audit is of"
            f" {quoted(sweep.winner)}, which is best without the two windows. To audit another,"
            " use "
        )
        notes.append(Note("winner-without-windows", text, Option("pick"), ".", is_caveat=True))
    if sweep.settings.tail is not None and sweep.best_without_windows is None:
        text = "The optimiser saw the tail or the cascade, so they cannot test its winner."
        notes.append(Note("windows-seen", text, is_caveat=True))
    # A search is *adaptive* if an optimiser ran it. The user's option overrules what the data says.
    is_overruled = panel.adaptive and not search.is_adaptive
    if is_overruled and panel.unseen is None:  # `unseen` is the holdout
        text = "These variants are recorded as an optimiser's trials. If so, no test is valid with "
        notes.append(Note("search-overruled", text, Option("search", "fixed"), ".", is_caveat=True))
    variants, trials = len(panel.names), sweep.trials
    if trials > variants and panel.unseen is None and not search.is_adaptive:
        text = (
            f"Only {variants:,} of {trials:,} trials are in the data. The test for an edge and the"
            " forecast allow for the rest, as if they were like these."
        )
        notes.append(Note("unseen-trials", text))
    return notes


def best_periods_notes(name: str, lead: VariantEstimate) -> list[Note]:
    """A caution if a few unusually large returns give over half of the winner's gain."""
    gains = sorted((value for value in lead.returns if value > 0), reverse=True)
    net_gain = lead.mean * len(lead.returns)
    best_gain = sum(gains[:_BEST_PERIODS])
    if len(gains) < _MIN_GAINS or not 0 < net_gain < 2 * best_gain:
        return []
    # The best periods give over half of the net gain. But that is true of any weak strategy, whose
    # net gain is near 0. So the best five returns must also be unusually large, in one of two ways:
    # - They make a third of the sum of the positive returns. With normally distributed returns,
    #   they typically make a quarter or less.
    # - Their mean is eight times the mean positive return. With normally distributed returns, it is
    #   typically under five times.
    is_large_share = best_gain >= sum(gains) / 3
    is_large_multiple = best_gain / _BEST_PERIODS >= 8 * fmean(gains)
    if not (is_large_share or is_large_multiple):
        return []
    text = (
        f"Over half of the gain of {quoted(name)} in sample, before compounding, comes from"
        f" its best {_BEST_PERIODS} periods. Check them."
    )
    return [Note("few-periods-decide", text, is_caveat=True)]
