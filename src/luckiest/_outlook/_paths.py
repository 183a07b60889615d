"""Paths simulated from the backtest's returns, with their mean replaced by the forecast mean.

A *path* is a circular block bootstrap of the backtest (Politis and Romano 1992), which keeps fat
tails, volatility clustering and serial correlation. Each path draws its own true Sharpe ratio from
the forecast. It also draws its own volatility, from a forecast that starts at the backtest's recent
volatility.

A year of minutes is too many periods to simulate thousands of times. So a path moves in *steps* of
several periods, and each bootstrap *block* is a run of consecutive steps. Each step records its own
low, high and maximum drawdown, so no extreme is missed.

*Growth* is the logarithm of wealth, or the sum of the returns if they do not compound. The *cone*
is the range of the paths' cumulative returns, from now to the horizon.

This module has its own loops for drawdowns, in place of the library's `drawdowns_of`, for three
reasons:

- The loops work on growth, so that a path can be shifted and rescaled.
- They track each step's low and high.
- They are the inner loops of the simulation, so they must be fast.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import itemgetter
from statistics import NormalDist, fmean
from typing import NamedTuple

from luckiest._core import indices, stream
from luckiest._numerics import bins_of, block_length, centred
from luckiest._outlook._baseline import Baseline
from luckiest._sweep import VariantEstimate, growth_of, log_returns_of
from luckiest.comparison import SharpeDriftModel, TrueSharpeEstimate, mean_of_exponential_decay

# A path has about `_TARGET_STEPS` steps if the backtest is long. A short backtest needs shorter
# steps, so a path then has more of them, but normally no more than `_MAX_STEPS`.
_TARGET_STEPS, _MAX_STEPS = 64, 256
# The number of paths is this budget divided by the steps in one path, within the limits below.
_STEP_BUDGET = 400_000
_MIN_PATHS, _MAX_PATHS = 1500, 4000
_MIN_BLOCKS = 5  # a block is at most 1/5 of the history, before it is rounded up to whole steps
# Each step of a path is a copy of a window of the backtest, and every window that could be drawn is
# summarised in advance. Overlapping windows give the bootstrap more places to start, but take more
# work to summarise. So the overlap is limited, to keep (the number of windows) * (the periods in a
# window) within about this budget. If the backtest has more periods than the budget, the windows do
# not overlap.
_SUMMARY_BUDGET = 100_000
# Real monthly returns often have serial dependence, but a short history is too noisy to reveal it.
# So a short history has a minimum block length. Both constants are in periods.
_SHORT_HISTORY_PERIODS = 500
_SHORT_HISTORY_MIN_BLOCK = 12
_EWMA_HALF_LIFE = 0.25  # in years, for the exponentially weighted moving average of variance
_REVERSION_HALF_LIFE = 1.0  # in years, for the reversion of variance to its mean
# Volatility varies from year to year. `_PRIOR_LOG_SD` is the prior for the standard deviation of
# yearly log volatility. The prior gets the same weight as `_PRIOR_YEARS` years of data.
_PRIOR_LOG_SD, _PRIOR_YEARS = 0.45, 3
# Only this share of the backtest's own standard deviation of yearly log volatility is used. The
# bootstrap's blocks and the moving average of variance already account for the rest.
_BACKTEST_LOG_SD_SHARE = 0.6
_CONE_POINTS = 32

# The summary of one step. It is a plain tuple, because that unpacks fastest. Its items are:
# 1. the sum of the returns
# 2. the sum of the squared returns
# 3. the final growth, measured from the start of the step
# 4. the lowest growth, measured likewise
# 5. the highest growth, measured likewise
# 6. the maximum drawdown within the step
_Step = tuple[float, float, float, float, float, float]


class PathPlan(NamedTuple):
    """How a history is cut into steps and blocks to fill a horizon. Every field is in periods.

    Here and below, the *history* is the backtest's returns.
    """

    horizon: int  # the length of a path
    step: int  # the length of a step
    stride: int  # the distance between possible starts of a step; it divides `step`
    block: int  # the length of a block, which is a multiple of `step`

    @classmethod
    def of(cls, variant: VariantEstimate, horizon: int) -> "PathPlan":
        """Choose the lengths of a step and of a bootstrap block for this history and horizon."""
        periods = len(variant.returns)
        max_block = periods // _MIN_BLOCKS
        # A block is a whole number of steps, so long steps would force long blocks. A step is
        # therefore at most 1/500 of the history, unless a path would then exceed `_MAX_STEPS`.
        step = min(math.ceil(horizon / _TARGET_STEPS), periods // 500)
        step = min(max(step, math.ceil(horizon / _MAX_STEPS)), max_block)
        stride = math.ceil(step / max(1, _SUMMARY_BUDGET // periods))
        step = stride * round(step / stride)
        # Each join between blocks breaks the serial dependence, so blocks must last much longer
        # than the dependence does.
        block = max(2 * variant.block_length, _volatility_block_length(variant))
        if periods < _SHORT_HISTORY_PERIODS:
            block = max(block, _SHORT_HISTORY_MIN_BLOCK)
        block = min(block, max_block, horizon)
        return cls(horizon, step, stride, step * math.ceil(block / step))

    @property
    def steps(self) -> int:
        """The number of steps in a path. They cover the horizon to within half a step."""
        return round(self.horizon / self.step)

    @property
    def cone_steps(self) -> list[int]:
        """For each point of the cone, how many steps of a path lead up to it.

        The points are closer together at the start, where the cone curves most.
        """
        shares = [(point / _CONE_POINTS) ** 1.5 for point in range(1, _CONE_POINTS + 1)]
        return sorted({math.ceil(share * self.steps) for share in shares})


class Path(NamedTuple):
    """The summary of one simulated path."""

    growth: float  # the logarithm of the final wealth, or the sum of returns that do not compound
    max_drawdown: float  # the largest fall in growth, from a peak to a later trough
    under_water: int  # the most periods in a row without a new high
    # The path's sample Sharpe ratio, per period, times the factor `widening` by which the path's
    # volatility was raised. So it is the ratio at the volatility before that rise. It is 0 if the
    # path's returns do not vary.
    sharpe: float
    total: float  # the sum of the returns
    growths: list[float]  # the growth at each of the plan's `cone_steps`


class Volatility(NamedTuple):
    """The lognormal forecast of volatility over the horizon, as a multiple of the backtest's."""

    median: float
    log_sd: float  # the standard deviation of its logarithm

    @classmethod
    def of(cls, variant: VariantEstimate, plan: PathPlan, drift: SharpeDriftModel) -> "Volatility":
        """Forecast volatility from an exponentially weighted moving average (EWMA) of variance.

        With variances measured as multiples of the backtest's variance,

            forecast variance = w * EWMA + (1 - w)

        The EWMA's weight is 1 now, and halves every `_REVERSION_HALF_LIFE` years into the future.
        w is the mean of that weight over the horizon.

        `drift` is the model of how the strategy changes with time. The median forecast is simply
        the backtest's volatility if that model allows no change (`is_constant`), or if the strategy
        has few trades.
        """
        # The standard error of log volatility, which remains even if true volatility is constant.
        sampling_error = 1 / math.sqrt(2 * _variance_degrees(variant, plan))
        if drift.periods_per_year is None or drift.is_constant:
            return cls(1.0, sampling_error)
        squares = [((value - variant.mean) / variant.deviation) ** 2 for value in variant.returns]
        log_sd = math.hypot(sampling_error, _yearly_log_sd(squares, drift.periods_per_year))
        # A strategy with few trades is no safer for having been idle recently, so it gets no EWMA.
        if variant.rare_trades:
            return cls(1.0, log_sd)
        half_life = _EWMA_HALF_LIFE * drift.periods_per_year
        ewma_weights = [0.5 ** (age / half_life) for age in reversed(range(len(squares)))]
        recent = fmean(squares, ewma_weights)
        years = plan.horizon / drift.periods_per_year
        # This is w, the mean of 0.5 ** (t / _REVERSION_HALF_LIFE) for t from 0 to `years`.
        weight = mean_of_exponential_decay(math.log(2) * years / _REVERSION_HALF_LIFE)
        return cls(math.sqrt(weight * recent + 1 - weight), log_sd)


def _variance_degrees(variant: VariantEstimate, plan: PathPlan) -> float:
    """The degrees of freedom of the bootstrap's variance.

        degrees = 1.5 * (periods / block length - 1)

    Overlapping blocks are 1.5 times as efficient as disjoint ones (Künsch 1989). Estimating the
    mean costs one disjoint block, which is 1.5 degrees of freedom.
    """
    degrees = 1.5 * (len(variant.returns) / plan.block - 1)
    return variant.strict_degrees(degrees)  # capped if the strategy has few trades


def _yearly_log_sd(squares: Sequence[float], periods_per_year: float) -> float:
    """The standard deviation of yearly log volatility: the backtest's, shrunk towards a prior.

    `squares` holds the squared, standardised returns.
    """
    length = max(2, round(periods_per_year))
    years = bins_of(squares[len(squares) % length :], length)
    # The floor on the variance keeps the logarithm finite in a year with no trades.
    log_volatilities = [math.log(max(fmean(year), 0.04)) / 2 for year in years]
    backtest_sum_of_squares = (
        (_BACKTEST_LOG_SD_SHARE * math.hypot(*centred(log_volatilities))) ** 2
        if log_volatilities
        else 0.0
    )
    prior_sum_of_squares = _PRIOR_YEARS * _PRIOR_LOG_SD**2
    degrees = max(0, len(log_volatilities) - 1) + _PRIOR_YEARS
    return math.sqrt((backtest_sum_of_squares + prior_sum_of_squares) / degrees)


def draw_paths(
    baseline: Baseline,
    forecast: TrueSharpeEstimate,
    volatility: Volatility,
    plan: PathPlan,
    seed: int,
) -> list[Path]:
    """Simulate the paths, each with its own true Sharpe ratio, volatility and bootstrap sample.

    `baseline` holds the backtest, and `forecast` is the forecast of its per-period Sharpe ratio.

    1. The backtest's returns are shifted to the forecast mean, and are summarised in steps. This is
       done once, for all paths.
    2. Each path resamples those steps in blocks.
    3. The path adds a constant, `step_shift`, to every step. This sets the path's Sharpe ratio.
    4. The path is multiplied by a `scale`, which sets its volatility.
    """
    variant, compounds = baseline.variant, baseline.compounds
    # If a risk-free rate was subtracted from the returns, it is added back before drawdowns are
    # measured, because the account still earns that rate. The rate in the backtest's last period is
    # assumed to continue.
    risk_free = baseline.account_returns[-1] - variant.returns[-1]
    forecast_mean = forecast.expected * variant.deviation
    mean_shift = forecast_mean - variant.mean
    steps = _summarise_steps([value + mean_shift for value in variant.returns], plan, compounds)
    mean_step = math.fsum(step[0] for step in steps) / len(steps)
    path_count = min(max(_STEP_BUDGET // plan.steps, _MIN_PATHS), _MAX_PATHS)
    # The paths' true Sharpe ratios lie at evenly spaced normal quantiles. This is stratified
    # sampling, which has less noise than random draws. Each path's volatility uses one of the same
    # quantiles, picked at random.
    quantiles = list(
        map(NormalDist().inv_cdf, [(at + 0.5) / path_count for at in range(path_count)])
    )
    volatility_draws = indices(stream(seed, "outlook-sizes", 0), count=path_count, below=path_count)
    # The bootstrap measures variance about the backtest's sample mean. Estimating that mean uses up
    # 1.5 degrees of freedom (see `_variance_degrees`), so the variance is too small. `widening`
    # multiplies the volatility to correct that bias. It also raises the volatility to account for
    # large losses that the backtest was lucky to miss.
    widening = _skew_inflation(baseline) * math.sqrt(1 + 1.5 / _variance_degrees(variant, plan))
    # Volatility drag: over one step, growth falls short of the summed returns by half the variance.
    drag = plan.step * variant.deviation**2 / 2 if compounds else 0.0
    cone_steps = plan.cone_steps
    periods = plan.steps * plan.step
    walks = _bootstrap_steps(steps, plan, path_count, seed)

    paths = []
    for quantile, volatility_draw, walk in zip(quantiles, volatility_draws, walks):
        sharpe = forecast.expected + quantile * forecast.uncertainty
        scale = (
            widening * volatility.median * math.exp(volatility.log_sd * quantiles[volatility_draw])
        )
        # The whole path is later multiplied by `scale`, which includes `widening`. Dividing by
        # `widening` here cancels its effect on the path's mean, so it raises only the volatility.
        step_shift = sharpe * variant.deviation * plan.step / widening - mean_step
        # The drag should become scale^2 * drag, but multiplying the path by `scale` makes it only
        # scale * drag. So a further (scale - 1) * drag is subtracted before that multiplication.
        growth_shift = step_shift - (scale - 1) * drag
        levels, max_drawdown, under_water, squares, sampled_total = _walk_path(walk, growth_shift)
        if risk_free:
            interest = risk_free * plan.step / scale
            _, max_drawdown, under_water, _, _ = _walk_path(walk, growth_shift + interest)
        growths = [scale * levels[at - 1] for at in cone_steps]
        total = sampled_total + step_shift * len(walk)
        variance = (squares - sampled_total**2 / periods) / max(1, periods - 1)
        varies = variance > (1e-6 * variant.deviation) ** 2
        realised_sharpe = widening * total / periods / math.sqrt(variance) if varies else 0.0
        # `under_water` counts whole steps without a new high. The time under water also includes
        # part of the step before those, and part of the step after. On average, the two parts add
        # up to step - 1 periods.
        spell = min(under_water * plan.step + plan.step - 1, plan.horizon)
        paths.append(
            Path(
                growth=scale * levels[-1],
                max_drawdown=scale * max_drawdown,
                under_water=spell,
                sharpe=realised_sharpe,
                total=scale * total,
                growths=growths,
            )
        )
    return paths


def _skew_inflation(baseline: Baseline) -> float:
    """The true volatility, as a multiple of the backtest's, after correcting for missed losses.

    If returns have negative skew, a lucky backtest has probably missed some large losses, so its
    volatility is too low. In standardised units, the expected error in a sample's variance is
    skewness * luck, where luck is the error in the sample's mean:

        luck = backtest's Sharpe ratio - estimated true Sharpe ratio
        multiple = sqrt(1 + max(0, -luck * skewness))
    """
    if baseline.true_ratio is None or baseline.stated_sharpe is not None:
        # The luck is unknown without an estimate of the true ratio. A ratio stated by the user is
        # no substitute. The user may have lowered it for costs or decay, and not for luck.
        return 1.0
    luck = baseline.variant.sharpe(ddof=1) - baseline.true_ratio.expected
    return math.sqrt(1 + max(0.0, -luck * baseline.variant.skewness))


def max_drawdown_within(returns: Sequence[float], periods: int) -> float:
    """The maximum drawdown, as a fraction, with at most `periods` between peak and trough."""
    levels = growth_of(returns, compounds=True)
    peaks: deque[int] = deque()  # the rows that could still be a window's peak, highest first
    max_drawdown = 0.0
    for row, level in enumerate(levels):
        while peaks and levels[peaks[-1]] <= level:
            peaks.pop()
        peaks.append(row)
        if peaks[0] < row - periods:
            peaks.popleft()
        max_drawdown = max(max_drawdown, levels[peaks[0]] - level)
    return -math.expm1(-max_drawdown)


def _volatility_block_length(variant: VariantEstimate) -> float:
    """The block length that keeps volatility clusters together, estimated from absolute returns."""
    deviations = [abs(value - variant.mean) for value in variant.returns]
    # To save time, a long history is summed in bins of consecutive periods. Volatility clusters
    # last a long time, so those sums still show them.
    width = math.ceil(len(deviations) / 2500)
    whole_bins = bins_of(deviations, width)[: len(deviations) // width]
    return width * block_length(list(map(sum, whole_bins)))


def _summarise_steps(returns: list[float], plan: PathPlan, compounds: bool) -> list[_Step]:
    """Summarise every possible step. One starts every `plan.stride` periods.

    A step that runs past the end of the history wraps around to its start.
    """
    circle = returns + returns[: plan.step]
    growths = log_returns_of(circle) if compounds else circle
    steps = []
    for start in range(0, len(returns), plan.stride):
        part = slice(start, start + plan.step)
        levels = list(accumulate(growths[part]))
        high, max_drawdown = levels[0], 0.0
        for level in levels:
            if level > high:
                high = level
            elif high - level > max_drawdown:
                max_drawdown = high - level
        values = circle[part]
        steps.append(
            (sum(values), math.hypot(*values) ** 2, levels[-1], min(levels), high, max_drawdown)
        )
    return steps


def _bootstrap_steps(
    steps: list[_Step], plan: PathPlan, path_count: int, seed: int
) -> Iterator[list[_Step]]:
    """The steps of each path, by the circular block bootstrap, drawn for all paths at once."""
    steps_per_block, steps_per_path = plan.block // plan.step, plan.steps
    blocks_per_path = math.ceil(steps_per_path / steps_per_block)
    generator = stream(seed, "outlook-blocks", 0)
    block_starts = indices(generator, count=path_count * blocks_per_path, below=len(steps))
    pick_at_block_starts = itemgetter(*block_starts)
    drawn = [steps[0]] * (path_count * blocks_per_path * steps_per_block)
    # Fill in the first step of every block, then the second step of every block, and so on.
    for position in range(steps_per_block):
        offset = position * plan.step // plan.stride
        drawn[position::steps_per_block] = pick_at_block_starts(steps[offset:] + steps[:offset])
    return (
        drawn[first : first + steps_per_path]
        for first in range(0, len(drawn), blocks_per_path * steps_per_block)
    )


def _walk_path(
    walk: list[_Step], growth_shift: float
) -> tuple[list[float], float, int, float, float]:
    """Accumulate one path's steps, with `growth_shift` added to the growth of each.

    It returns five things:

    1. the growth after each step
    2. the maximum drawdown
    3. the most steps in a row without a new high
    4. the sum of the squared returns, without the shift
    5. the sum of the returns, without the shift
    """
    level = peak = max_drawdown = squares = total = 0.0
    spell = longest = 0
    levels = []
    for step_total, step_squares, growth, low, high, step_drawdown in walk:
        level += growth_shift
        if peak - level - low > max_drawdown:
            max_drawdown = peak - level - low
        if level + high > peak:
            peak = level + high
            if spell > longest:
                longest = spell
            spell = 0
            # The first `if` in this loop measured the fall from the old peak to this step's low. A
            # drawdown within the step can be deeper than that fall only if the step sets a new
            # peak, so `step_drawdown` need be checked only here.
            if step_drawdown > max_drawdown:
                max_drawdown = step_drawdown
        else:
            spell += 1
        level += growth
        squares += step_squares
        total += step_total
        levels.append(level)
    return levels, max_drawdown, max(longest, spell), squares, total
