"""The series behind an audit's charts of the winner, the variant that was chosen.

The charts show the winner's growth, drawdowns, yearly and monthly returns, and rolling Sharpe
ratio. *Growth* is the logarithm of wealth, or the running sum of the returns if they do not
compound. A long series is *thinned*, which means that only enough points are kept to draw it. The
*holdout* is the periods that were kept out of the search.
"""

import math
from bisect import bisect_left
from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple, TypeVar

from luckiest._core import observed_periods_per_year
from luckiest._sweep import (
    Sweep,
    VariantEstimate,
    drawdowns_of,
    growth_of,
    mean_and_population_sd,
    total_return,
)

_Key = TypeVar("_Key", bound=Hashable)
_Curve = list[tuple[float, float]]  # each point is (periods since the winner began, a value)

# About how many points are kept in each curve.
_FINE_POINTS = 360  # in the growth curves of the winner and the benchmark
_COARSE_POINTS = 120  # in the other variants' growth curves, and in the rolling Sharpe ratio
_MAX_OTHER_VARIANTS = 30
_WHOLE_YEAR_SHARE = 0.98  # a year counts as whole if it has this share of a year's periods
_MIN_WINDOW = 12  # the shortest rolling window, in periods
# A rolling window counts as idle, and gets no Sharpe ratio, if its volatility is below this share
# of the whole history's.
_IDLE_VOLATILITY_SHARE = 0.05


class ChartSeries(NamedTuple):
    """The series that the charts draw, over the periods in which the winner has a history.

    Attributes:
        times: the time at each point of `growth`. It is empty if the data has no dates.
        holdout: where the holdout lies among the winner's periods, or None if they include none.
        growth: the winner's growth.
        benchmark: the benchmark's growth. It is empty unless there is exactly one benchmark.
        others: the growth curves of a sample of the other variants, from best to worst. These
            curves end where the holdout begins.
        drawdowns: the winner's drawdown curve, thinned by `_thinned_drawdowns`. It is empty unless
            returns compound.
        longest_under_water: the most periods in a row without a new high.
        now_under_water: the periods since the last high, at the end of the history.
        years: the return in each year. Without dates, years are counted from 1.
        benchmark_years: the benchmark's return in each year.
        partial_years: the years that the history covers only in part.
        months: the return in each month, keyed by (year, month). It is empty without dates.
        rolling: the Sharpe ratio over the `window` before each point. With a benchmark, it is the
            ratio of the winner's alpha or active return.
        window: the length of the rolling window, in periods.
    """

    times: list[tuple[float, datetime]]
    holdout: range | None
    growth: _Curve
    benchmark: _Curve
    others: list[_Curve]
    drawdowns: _Curve
    longest_under_water: int
    now_under_water: int
    years: dict[int, float]
    benchmark_years: dict[int, float]
    partial_years: set[int]
    months: dict[tuple[int, int], float]
    rolling: _Curve
    window: int


def chart_series_of(
    sweep: Sweep, winner: str, in_sample: Mapping[str, VariantEstimate]
) -> ChartSeries:
    """The series for the winner's charts, over all of the sweep's periods, including any holdout.

    `in_sample` holds each variant's in-sample estimates, which are used to rank the other variants.
    """
    panel = sweep.panel
    compounds = not panel.units_in_doubt()  # returns compound only if they are clearly fractions
    returns = dict(zip(panel.names, panel.returns))
    rows = [row for row, value in enumerate(returns[winner]) if not math.isnan(value)]
    winner_panel = panel.only(winner).complete()  # cut to the periods in which it has a return
    ends = _evenly_spaced(len(rows), _FINE_POINTS)  # the periods elapsed at each point drawn
    holdout = None
    if panel.unseen is not None:
        holdout = range(bisect_left(rows, panel.unseen.start), bisect_left(rows, panel.unseen.stop))

    growth = growth_of(winner_panel.returns[0], compounds=compounds)
    benchmark = []
    if winner_panel.benchmark is not None:
        benchmark = growth_of(winner_panel.benchmark, compounds=compounds)
    rows_before_holdout = rows[: holdout.start] if holdout else rows
    others = [
        _growth_of_other_variant([returns[name][row] for row in rows_before_holdout], compounds)
        for name in _sample_of_others(in_sample, winner)
    ]
    drawdowns = (
        list(drawdowns_of(winner_panel.returns_before_risk_free(winner))) if compounds else []
    )

    times = winner_panel.times or ()
    periods_per_year = observed_periods_per_year(times) or sweep.settings.annualise
    years = _year_of_each_period(len(rows), times, periods_per_year)
    window = _rolling_window(len(rows), sweep.settings.annualise or periods_per_year)
    # The winner's alpha or active return, or its own return if there is no benchmark. `alone` makes
    # a sweep with no holdout, so that this series covers every period.
    lead = sweep.alone(winner).leads[winner]
    return ChartSeries(
        times=[(end, times[max(0, end - 1)]) for end in ends] if times else [],
        holdout=holdout or None,
        growth=[(end, growth[end]) for end in ends],
        benchmark=[(end, benchmark[end]) for end in ends] if benchmark else [],
        others=others,
        drawdowns=_thinned_drawdowns(drawdowns) if compounds else [],
        longest_under_water=_longest_under_water(drawdowns),
        now_under_water=_periods_since_last_high(drawdowns),
        years=_calendar_returns(years, growth, compounds),
        benchmark_years=_calendar_returns(years, benchmark, compounds) if benchmark else {},
        partial_years=_partial_years(years, periods_per_year),
        months=_calendar_returns([(time.year, time.month) for time in times], growth, compounds),
        rolling=_rolling_sharpe(lead, window, sweep.settings.scale),
        window=window,
    )


def _thinned_drawdowns(drawdowns: Sequence[float]) -> _Curve:
    """The drawdown curve, thinned for drawing.

    The history is cut into equal stretches. From each stretch, the curve keeps the deepest point,
    the shallowest point, and the last period with no drawdown. It also keeps the history's final
    point. So thinning hides neither a trough, nor a rebound, nor the start and end of a long time
    under water.
    """
    kept = {len(drawdowns) - 1}
    stretches = _FINE_POINTS // 3  # each gives up to three points
    for start, stop in pairwise(_evenly_spaced(len(drawdowns), stretches)):
        highs = [row for row in range(start, stop) if not drawdowns[row]]
        deepest = max(range(start, stop), key=drawdowns.__getitem__)
        shallowest = min(range(start, stop), key=drawdowns.__getitem__)
        kept.update([deepest, shallowest], highs[-1:])
    return [(row + 1, drawdowns[row]) for row in sorted(kept)]


def _longest_under_water(drawdowns: Sequence[float]) -> int:
    """The longest time under water: the most periods in a row with a drawdown."""
    spells = (list(spell) for is_under, spell in groupby(drawdowns, key=bool) if is_under)
    return max(map(len, spells), default=0)


def _periods_since_last_high(drawdowns: Sequence[float]) -> int:
    """How many periods in a row, at the end of the history, have a drawdown."""
    return len(list(takewhile(bool, reversed(drawdowns))))


def _year_of_each_period(
    periods: int, times: Sequence[datetime], periods_per_year: float | None
) -> list[int]:
    """The calendar year of each period. Without dates, the years are counted from 1.

    The list is empty if neither the dates nor `periods_per_year` are known.
    """
    if periods_per_year and not times:
        return [1 + int(row / periods_per_year) for row in range(periods)]
    return [time.year for time in times]


def _partial_years(years: list[int], periods_per_year: float | None) -> set[int]:
    """The years that the history covers only in part. Only the first and the last are checked."""
    whole_year = _WHOLE_YEAR_SHARE * (periods_per_year or 0)
    return {year for year in {*years[:1], *years[-1:]} if years.count(year) < whole_year}


def _evenly_spaced(periods: int, steps: int) -> list[int]:
    """Evenly spaced counts of periods from 0 to `periods`, in at most `steps` steps."""
    return sorted({periods * step // steps for step in range(steps + 1)})


def _sample_of_others(variants: Mapping[str, VariantEstimate], winner: str) -> list[str]:
    """The names of some other variants, at evenly spaced ranks of the Sharpe ratio."""
    others = variants.keys() - {winner}
    ranked = sorted(others, key=lambda name: (-variants[name].sharpe(ddof=1), name))
    stride = max(1, math.ceil(len(ranked) / _MAX_OTHER_VARIANTS))
    return ranked[::stride]


def _growth_of_other_variant(returns: Sequence[float], compounds: bool) -> _Curve:
    """The growth curve of a variant other than the winner, over the periods that it covers."""
    zero_filled = [0.0 if math.isnan(value) else value for value in returns]
    growth = growth_of(zero_filled, compounds=compounds)
    ends = _evenly_spaced(len(returns), _COARSE_POINTS) if returns else []
    return [(end, growth[end]) for end in ends if not math.isnan(returns[max(0, end - 1)])]


def _calendar_returns(
    keys: Sequence[_Key], growth: Sequence[float], compounds: bool
) -> dict[_Key, float]:
    """The return over each run of periods that share a key, such as their year."""
    returns, start = {}, 0
    for key, run in groupby(keys):
        stop = start + len(list(run))
        returns[key] = total_return(growth[stop] - growth[start], compounds=compounds)
        start = stop
    return returns


def _rolling_window(periods: int, periods_per_year: float | None) -> int:
    """The length of the rolling window, in periods.

    It is the longest of 3 years, 1 year and 6 months that fits into the history four times. If none
    fits, it is a quarter of the history. It is never below `_MIN_WINDOW`.
    """
    usual = [round(years * periods_per_year) for years in (3, 1, 0.5)] if periods_per_year else []
    window = next((length for length in usual if length <= periods / 4), periods // 4)
    return max(window, _MIN_WINDOW)


def _rolling_sharpe(series: VariantEstimate, window: int, scale: float) -> _Curve:
    """The Sharpe ratio in evenly spaced windows, times the annualisation factor `scale`.

    Idle windows are skipped. The curve is empty if the history is shorter than two windows.
    """
    curve: _Curve = []
    if len(series.returns) < 2 * window:
        return curve
    for start in _evenly_spaced(len(series.returns) - window, _COARSE_POINTS):
        mean, deviation = mean_and_population_sd(series.returns[start : start + window])
        if deviation > _IDLE_VOLATILITY_SHARE * series.deviation:
            sample_deviation = deviation * math.sqrt(window / (window - 1))
            curve.append((start + window, scale * mean / sample_deviation))
    return curve
