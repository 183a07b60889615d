"""`outlook`, which forecasts returns and drawdowns from a backtest.

The work has three stages:

1. `_baseline.py` builds the *baseline*: the chosen variant's returns, and a forecast of its Sharpe
   ratio.
2. `_paths.py` simulates paths of future returns.
3. This module summarises those paths. The *cone* is the prediction interval of their cumulative
   return, which widens with time.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import Any

from luckiest._core import (
    InputError,
    Note,
    Option,
    Progress,
    Workers,
    counted,
    number,
    quoted,
    whole_number,
)
from luckiest._numerics import percentile
from luckiest._outlook._baseline import MAX_HORIZON_MULTIPLE, Baseline, baseline_for
from luckiest._outlook._paths import Path, PathPlan, Volatility, draw_paths, max_drawdown_within
from luckiest._outlook._result import ConePoint, OutlookReport
from luckiest._sweep import Settings, drawdown_of, recording_looks, total_return
from luckiest.data import Rows, analysis, unclear_units_error

_PHASES = 4  # for reporting progress: the forecast, past drawdowns, volatility, and the paths
# A backtest gets a note if it is in the market in fewer than this many periods, and also in fewer
# than half of all its periods.
_FEW_ACTIVE_PERIODS = 30


# `returns` may be a Ledger, a store of trials that hides a holdout and records each *look* at it.
# `recording_looks` records this call's look only if the call succeeds.
@analysis
@recording_looks()
def outlook(
    returns: Any,
    *,
    annualise: float | None = None,
    years: float | None = None,
    periods: int | None = None,
    half_life: float | None = None,
    annual_expected: float | None = None,
    expected: float | None = None,
    trials: int | None = None,
    stop: float | None = None,
    confidence: float = 0.9,
    seed: int = 0,
    rows: Rows | None = None,
    progress: Progress | None = None,
) -> OutlookReport:
    """What returns and drawdowns should I brace for?

    It simulates thousands of paths by a circular block bootstrap of the backtest's returns (Politis
    and Romano 1992). Selection has inflated the backtest's Sharpe ratio, so the paths use a
    forecast ratio instead. For a sweep, that forecast is estimated from the returns of all the
    variants. For a single series, give `annual_expected`, `expected` or `trials`. The forecast of
    volatility starts at the backtest's recent volatility, and reverts to the backtest's average.

    Args:
        returns: the backtest. It may be one series of returns, a sweep of several variants, a
            Ledger or an audit report. Of several variants, the winner is used. The backtest needs
            at least 20 periods. Returns may be a Panel, or anything that `as_panel` takes. Like an
            audit, this call uses up a ledger's holdout: trials that are recorded afterwards can be
            tested only on newer periods.
        annualise: the periods in a year, such as 252. Default: the audit's value if `returns` is an
            audit report; otherwise figures are per period.
        years: the forecast's horizon, in years. It needs `annualise` or dates. Default: the audit's
            value if `returns` is an audit report, or else 1.
        periods: the forecast's horizon, in periods, in place of `years`. Default: none.
        half_life: how slowly the true Sharpe ratio changes over time. It is the lag, in years, at
            which the ratio's autocorrelation falls to 0.5. With `inf`, the true Sharpe ratio and
            the volatility are both assumed to be constant. Default: the audit's value if the
            backtest is an audit report, or else 12.
        annual_expected: the true annual Sharpe ratio, taken as known. Default: the ratio is
            forecast from the backtest.
        expected: the true per-period Sharpe ratio, in place of `annual_expected`. Default: none.
        trials: how many variants were tried in all, so that the forecast can correct for selection
            bias. Default: the number of variants in a sweep.
        stop: a drawdown at which you would stop trading, as a fraction, such as 0.2. Default: none.
        confidence: the share of simulated paths that each reported range must cover. It must be
            from 0.5 to 0.99. Default 0.9.
        seed: a whole number that fixes the draws. Default 0.
        rows: "periods" if each row of an array, or each inner list, is a period, or "variants" if
            it is a variant. It is required for an array. Default: "variants" for a list of
            lists.
        progress: called as `progress(stage, done, total)` as the work goes on. Default: none.

    >>> from random import Random
    >>> random = Random(1)
    >>> backtest = [random.gauss(0.001, 0.01) for _ in range(2000)]
    >>> report = outlook(backtest, annualise=252, annual_expected=1.0, stop=0.2)
    >>> round(report.drawdown_95, 2), round(report.stop_probability, 1)
    (0.25, 0.1)
    """
    settings = Settings(
        annualise=annualise, trials=trials, confidence=confidence, seed=seed
    ).checked()
    confidence, seed = settings.confidence, settings.seed
    if not 0.5 <= confidence <= 0.99:
        raise InputError(Option("confidence"), f" must be from 0.5 to 0.99, not {confidence:g}.")
    workers = Workers(progress=progress)
    workers.report_progress("outlook", 0, _PHASES)
    baseline, notes = baseline_for(
        returns, settings, rows, workers, half_life, expected, annual_expected
    )
    horizon = _horizon(baseline, years, periods)
    # `drift` is the model of how the true Sharpe ratio changes over time. Its `periods_per_year` is
    # `annualise` if that was given, or else comes from the dates.
    if periods_per_year := baseline.drift.periods_per_year:
        years_ahead = horizon / periods_per_year if periods else (years or baseline.years)
        baseline = replace(baseline, years=years_ahead)
    return outlook_of(
        baseline, horizon, stop=stop, confidence=confidence, seed=seed, notes=notes, workers=workers
    )


def _horizon(baseline: Baseline, years: float | None, periods: int | None) -> int:
    """The validated horizon in periods, from `years`, `periods` or the baseline's default."""
    if years is not None and periods is not None:
        raise InputError("Give ", Option("years"), " or ", Option("periods"), ", not both.")
    if periods is not None:
        horizon = whole_number("periods", periods, 1)
    elif baseline.drift.periods_per_year is None:
        raise InputError(
            "A horizon in years needs the number of periods in a year, such as ",
            Option("annualise", 252),
            ". Or say how far to look ahead with ",
            Option("periods"),
            " alone.",
        )
    else:
        length = baseline.years if years is None else number("years", years, above=0)
        horizon = max(1, round(length * baseline.drift.periods_per_year))
    history = len(baseline.variant.returns)
    if horizon > MAX_HORIZON_MULTIPLE * history:
        raise InputError(
            f"A backtest of {history:,} periods is too short to forecast {horizon:,} periods. Give"
            " a longer one, or look no further than ",
            Option("periods", MAX_HORIZON_MULTIPLE * history),
            ".",
        )
    return horizon


def outlook_of(
    baseline: Baseline,
    horizon: int,
    *,
    seed: int,
    confidence: float = 0.9,
    stop: float | None = None,
    notes: Sequence[Note] = (),
    workers: Workers | None = None,
) -> OutlookReport:
    """The outlook over the next `horizon` periods.

    The paths use the baseline's forecast of the Sharpe ratio. That forecast is an average over the
    next `baseline.years` years, even if `horizon` is longer or shorter.
    """
    variant, forecast, compounds = baseline.variant, baseline.forecast(), baseline.compounds
    stop = _checked_stop(stop, compounds)
    report_progress = (workers or Workers()).report_progress
    report_progress("outlook", 1, _PHASES)
    raw_returns = baseline.account_returns  # with no risk-free rate subtracted
    drawdown = drawdown_of(raw_returns) if compounds else None
    drawdown_within_horizon = max_drawdown_within(raw_returns, horizon) if compounds else None
    report_progress("outlook", 2, _PHASES)
    plan = PathPlan.of(variant, horizon)
    # The future volatility, as a multiple of the backtest's volatility.
    volatility_multiple = Volatility.of(variant, plan, baseline.drift)
    report_progress("outlook", 3, _PHASES)
    deviation = volatility_multiple.median * variant.deviation
    paths = draw_paths(baseline, forecast, volatility_multiple, plan, seed)
    report_progress("outlook", 4, _PHASES)

    # If returns compound, a path's `growth` and `max_drawdown` are changes in log wealth.
    drawdowns = sorted(-math.expm1(-path.max_drawdown) for path in paths)
    times_under_water = sorted(path.under_water for path in paths)
    periods_per_year = baseline.annualise or 1
    scale = math.sqrt(periods_per_year)
    tail_probability = (1 - confidence) / 2
    cone = _cone(paths, plan, tail_probability, compounds)
    sharpes = sorted(path.sharpe * scale for path in paths)
    return OutlookReport(
        **baseline.facts,  # the size and dates of the data
        notes=tuple(dict.fromkeys([*notes, *_notes(baseline, horizon)])),
        name=baseline.name,
        annualise=baseline.annualise,
        horizon=horizon,
        half_life=None if baseline.drift.is_constant else baseline.drift.half_life,
        confidence=confidence,
        seed=seed,
        paths=len(paths),
        block_length=plan.block,
        compounded=compounds,
        expected=forecast.expected * scale,
        uncertainty=forecast.uncertainty * scale,
        expected_return=forecast.expected * deviation * periods_per_year,
        volatility=deviation * scale,
        return_low=cone[-1].low,
        return_median=cone[-1].middle,
        return_high=cone[-1].high,
        sharpe_low=percentile(sharpes, tail_probability) if horizon > 1 else None,
        sharpe_high=percentile(sharpes, 1 - tail_probability) if horizon > 1 else None,
        loss_probability=fmean(path.growth < 0 for path in paths),
        drawdown_median=percentile(drawdowns, 0.5) if compounds else None,
        drawdown_mean=fmean(drawdowns) if compounds else None,
        drawdown_95=percentile(drawdowns, 0.95) if compounds else None,
        under_water_median=round(percentile(times_under_water, 0.5)),
        under_water_95=round(percentile(times_under_water, 0.95)),
        stop=stop,
        stop_probability=None if stop is None else fmean(depth >= stop for depth in drawdowns),
        backtest_sharpe=variant.sharpe(1) * scale,  # with ddof = 1
        backtest_return=variant.mean * periods_per_year,
        backtest_volatility=variant.deviation * scale,
        backtest_drawdown=drawdown,
        backtest_drawdown_within=drawdown_within_horizon,
        cone=cone,
        _breakeven_size=_breakeven_size(paths),
    )


def _breakeven_size(paths: Sequence[Path]) -> float | None:
    """If the median path loses money, the smaller position size at which it would break even.

    The size is a fraction f of the backtest's size. Let `gain` be the median sum of the returns,
    and `drag` the volatility drag, both at the backtest's size. Then, approximately,

        log growth = f * gain - f^2 * drag

    Growth is 0 at f = gain / drag, which is twice the Kelly fraction. The result is None if no f
    between 0 and 1 breaks even.
    """
    gain = median(path.total for path in paths)
    drag = gain - median(path.growth for path in paths)
    return gain / drag if 0 < gain <= drag else None


def _checked_stop(stop: float | None, compounds: bool) -> float | None:
    """The validated drawdown at which trading stops, as a fraction. None if none was given."""
    if stop is None:
        return None
    size = abs(number("stop", stop))
    if 1 <= size < 100:
        advice = f" is a fraction, so a drawdown of {size:g}% is "
        raise InputError(Option("stop"), advice, Option("stop", size / 100), ".")
    if not compounds:
        raise unclear_units_error(needed_for="a stop")
    return number("stop", stop, above=0, below=1)


def _cone(
    paths: Sequence[Path], plan: PathPlan, tail_probability: float, compounds: bool
) -> tuple[ConePoint, ...]:
    """The median and range of the cumulative return, at each of the plan's `cone_steps`.

    A path is simulated in `plan.steps` equal steps, each of one or more periods.
    """
    points = [ConePoint(0, 0.0, 0.0, 0.0)]
    for steps, growths in zip(plan.cone_steps, zip(*(path.growths for path in paths))):
        ordered = sorted(growths)
        low, middle, high = (
            total_return(percentile(ordered, share), compounds=compounds)
            for share in (tail_probability, 0.5, 1 - tail_probability)
        )
        points.append(ConePoint(round(plan.horizon * steps / plan.steps), low, middle, high))
    return tuple(points)


def _notes(baseline: Baseline, horizon: int) -> list[Note]:
    """Notes on the outlook's limitations.

    They cover decay in the Sharpe ratio, unclear units, a horizon that is longer than the backtest,
    and a strategy with few trades.
    """
    returns, notes = baseline.variant.returns, baseline.drift.notes()
    if baseline.stated_sharpe is None:  # the user gave no Sharpe ratio to expect
        notes += baseline.cautions  # a warning if the Sharpe ratio decayed during the backtest
    if not baseline.compounds:
        reason = unclear_units_error(needed_for="a drawdown").args
        consequence = (
            " Until you state the unit, the outlook gives no drawdowns, and sums the returns"
            " instead of compounding them."
        )
        notes.append(Note("outlook-no-drawdown", *reason, consequence))
    if horizon > len(returns):
        text = (
            f"The outlook covers {horizon:,} periods, but the backtest only {len(returns):,}. The"
            " future may hold worse periods than any in the backtest."
        )
        notes.append(Note("outlook-beyond-history", text))
    # In an idle period, when the strategy is out of the market, the return is 0 minus any risk-free
    # rate. If most periods are idle, the most common return is therefore the idle one.
    idle_return = Counter(returns[:1000]).most_common(1)[0][0]
    active_periods = len(returns) - returns.count(idle_return)
    if active_periods < min(_FEW_ACTIVE_PERIODS, len(returns) / 2):
        text = (
            f"{quoted(baseline.name)} has a gain or loss in only"
            f" {counted(active_periods, 'period')}. The simulated paths only resample those few"
            " results, so real losses can be much larger."
        )
        notes.append(Note("outlook-few-trades", text))
    return notes
