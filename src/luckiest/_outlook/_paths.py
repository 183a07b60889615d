"""Futures made from the backtest's own returns, with the forecast's drift in place of its own.

A *path* is one future. It joins blocks of consecutive periods from the backtest, which keeps fat
tails, runs of wild days and serial correlation. Each path draws a true Sharpe ratio from the
forecast, and a size for its swings, which a backtest of few blocks pins down only roughly.

A year of minutes is too many periods to walk thousands of times. So a path moves in *steps* of
several periods, and a step knows its own low, high and deepest fall. No drawdown is lost that way.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from luckiest._core import indices, stream
from luckiest._numerics import bins_of, block_length
from luckiest._sweep import VariantEstimate
from luckiest.comparison import Forecast

_FEWEST_STEPS, _MOST_STEPS = 64, 256  # in a path
_MOST_PATHS, _ALL_STEPS = 4000, 400_000  # so there are fewer paths when they have many steps
_FEWEST_PATHS = 1500
_FEWEST_BLOCKS = 5  # in a history
_SUMMARISED = 100_000  # periods to spend on steps that overlap, which a short history needs
# A short history hides its dependence from any estimate, yet real monthly returns have plenty.
_SHORT_HISTORY, _SHORT_HISTORY_BLOCK = 500, 12
_TRADE_SKEWNESS = -2  # of exponential losses, which few trades cannot rule out
_CONE_POINTS = 32
_RUIN = -1 + 1e-12  # a loss of everything, whose logarithm is still finite

# The sum of the returns and of their squares; then, in growth since the step began, its end, its
# low and its high, and the deepest fall within it. A plain tuple unpacks fastest.
_Step = tuple[float, float, float, float, float, float]


class Layout(NamedTuple):
    """How a history is cut up to fill a horizon. All are counts of periods."""

    horizon: int
    step: int
    stride: int  # between the places where a step may start; it divides `step`
    block: int  # a multiple of `step`

    @classmethod
    def of(cls, variant: VariantEstimate, horizon: int) -> "Layout":
        periods = len(variant.returns)
        longest = periods // _FEWEST_BLOCKS
        # Blocks are made of whole steps, so a short history takes short steps where it can.
        step = min(math.ceil(horizon / _FEWEST_STEPS), periods // 500)
        step = min(max(step, math.ceil(horizon / _MOST_STEPS)), longest)
        stride = math.ceil(step / max(1, _SUMMARISED // periods))
        step = stride * round(step / stride)
        # Every join cuts the dependence, so blocks must be well longer than it lasts.
        block = max(2 * variant.block_length, volatility_memory(variant))
        if periods < _SHORT_HISTORY:
            block = max(block, _SHORT_HISTORY_BLOCK)
        block = min(block, longest, horizon)
        return cls(horizon, step, stride, step * math.ceil(block / step))

    @property
    def steps(self) -> int:
        """In a path. They cover the horizon to within half a step."""
        return round(self.horizon / self.step)

    @property
    def cone_steps(self) -> list[int]:
        """How many steps lie before each point of the cone. It bends early, so they crowd there."""
        shares = [(point / _CONE_POINTS) ** 1.5 for point in range(1, _CONE_POINTS + 1)]
        return sorted({math.ceil(share * self.steps) for share in shares})


class Path(NamedTuple):
    growth: float  # the logarithm of the final wealth, or the sum of returns that do not compound
    deepest: float  # the deepest fall from a peak, in the same unit
    under_water: int  # the most periods in a row without a new high
    sharpe: float  # per period, as it would be measured; 0 if nothing moved
    sums: list[float]  # of the returns, at each of the layout's `cone_steps`


def draw_paths(
    variant: VariantEstimate, forecast: Forecast, layout: Layout, *, compounds: bool, seed: int
) -> list[Path]:
    shift = forecast.expected * variant.deviation - variant.mean
    steps = _steps([value + shift for value in variant.returns], layout, compounds)
    mean_step = math.fsum(step[0] for step in steps) / len(steps)
    count = min(max(_ALL_STEPS // layout.steps, _FEWEST_PATHS), _MOST_PATHS)
    normals = _normal_quantiles(count)
    sizes = _swing_sizes(normals, _telling_blocks(variant, layout))
    size_draws = indices(stream(seed, "outlook-sizes", 0), count, count)
    missed = _missed_losses(variant, forecast) * _lost_at_joins(variant, layout)
    cone_steps = layout.cone_steps
    periods = layout.steps * layout.step

    paths = []
    for normal, size_draw, walk in zip(normals, size_draws, _walks(steps, layout, count, seed)):
        mean = (forecast.expected + normal * forecast.uncertainty) * variant.deviation
        size = missed * sizes[size_draw]
        # The whole path is multiplied by `size` afterwards, and that must leave the mean as drawn.
        drift = mean * layout.step / size - mean_step
        growth, deepest, under_water, squares = _follow(walk, drift)
        running = list(accumulate([step[0] for step in walk], initial=0.0))
        sums = [size * (running[at] + drift * at) for at in cone_steps]
        variance = (squares - running[-1] ** 2 / periods) / max(1, periods - 1)
        has_moved = variance > (1e-6 * variant.deviation) ** 2
        sharpe = sums[-1] / periods / math.sqrt(variance) if has_moved else 0.0
        # A spell also takes in the end of the step before it and the start of the one after.
        spell = min(under_water * layout.step + layout.step - 1, layout.horizon)
        paths.append(Path(size * growth, size * deepest, spell, sharpe, sums))
    return paths


def _missed_losses(variant: VariantEstimate, forecast: Forecast) -> float:
    """How much larger the true swings are, if the backtest's luck lay in missing large losses.

    A sample's variance errs by its skewness times the error of its mean, both standardised.
    """
    if not forecast.uncertainty:  # a stated ratio may be lower for costs or decay, and not for luck
        return 1.0
    cubes = math.fsum([((x - variant.mean) / variant.deviation) ** 3 for x in variant.returns])
    skewness = cubes / len(variant.returns)
    if variant.rare_trades:
        # The winner among rare traders is often one that has met no large loss, so its own
        # skewness shows none. Idle periods magnify that of the trades.
        periods_a_trade = len(variant.returns) / len(variant.rare_trades)
        skewness = min(skewness, _TRADE_SKEWNESS * math.sqrt(periods_a_trade))
    luck = variant.sharpe(0) - forecast.expected
    return math.sqrt(1 + max(0.0, -luck * skewness))


def _telling_blocks(variant: VariantEstimate, layout: Layout) -> float:
    """How many blocks show the size of the swings. One without a trade shows nothing."""
    blocks = len(variant.returns) / layout.block
    if variant.rare_trades:
        # With exponential losses, four trades give a variance one degree of freedom; a block, 1.5.
        return min(blocks, max(_FEWEST_BLOCKS, len(variant.rare_trades) / 4 / 1.5))
    return blocks


def _lost_at_joins(variant: VariantEstimate, layout: Layout) -> float:
    """How much larger the true swings are, since returns that persist do not do so across joins.

    Blocks of length L lose the share G / g / L of the long-run variance g, where G sums each
    autocovariance times its lag. We get G / g back from Politis and White's block length, which is
    (G / g)^(2/3) periods^(1/3).
    """
    returns, periods = variant.returns, len(variant.returns)
    # Neighbours lie closer together than independent returns would: a positive lag-1 correlation.
    persists = math.dist(returns[1:], returns[:-1]) ** 2 < 2 * periods * variant.deviation**2
    if not persists:
        return 1.0
    joins_a_period = max(0.0, 1 / layout.block - 1 / layout.horizon)
    lost = math.sqrt(variant.block_length**3 / periods) * joins_a_period
    return 1 / math.sqrt(1 - min(lost, 0.25))


def volatility_memory(variant: VariantEstimate) -> float:
    """The block length that keeps clusters of wild periods together."""
    sizes = [abs(value - variant.mean) for value in variant.returns]
    width = math.ceil(len(sizes) / 2500)  # clusters are slow, so sums over bins show them as well
    whole_bins = bins_of(sizes, width)[: len(sizes) // width]
    return width * block_length(list(map(sum, whole_bins)))


def _steps(returns: list[float], layout: Layout, compounds: bool) -> list[_Step]:
    """The step that starts at each stride. The last ones wrap around to the first periods."""
    circle = returns + returns[: layout.step]
    growths = circle
    if compounds:
        growths = [math.log1p(value if value > _RUIN else _RUIN) for value in circle]
    steps = []
    for start in range(0, len(returns), layout.stride):
        part = slice(start, start + layout.step)
        levels = list(accumulate(growths[part]))
        high, deepest = levels[0], 0.0
        for level in levels:
            if level > high:
                high = level
            elif high - level > deepest:
                deepest = high - level
        values = circle[part]
        steps.append(
            (sum(values), math.hypot(*values) ** 2, levels[-1], min(levels), high, deepest)
        )
    return steps


def _walks(steps: list[_Step], layout: Layout, count: int, seed: int) -> Iterator[list[_Step]]:
    """The steps of each path: the circular block bootstrap."""
    strides_in_block, strides_in_step = layout.block // layout.stride, layout.step // layout.stride
    circle = steps + steps[:strides_in_block]
    needed = math.ceil(layout.steps * layout.step / layout.block)
    source = stream(seed, "outlook-blocks", 0)
    for _ in range(count):
        walk = []
        for start in indices(source, needed, len(steps)):
            walk += circle[start : start + strides_in_block : strides_in_step]
        yield walk[: layout.steps]


def _follow(walk: list[_Step], drift: float) -> tuple[float, float, int, float]:
    """The growth, the deepest fall, the most steps without a new high, and the sum of squares."""
    level = peak = deepest = squares = 0.0
    spell = longest = 0
    for _, square, growth, low, high, fall in walk:
        level += drift
        if peak - level - low > deepest:
            deepest = peak - level - low
        if level + high > peak:
            peak = level + high
            spell = 0
            if fall > deepest:  # only a fall from a new peak can be deeper than the one above
                deepest = fall
        else:
            spell += 1
            if spell > longest:
                longest = spell
        level += growth
        squares += square
    return level, deepest, longest, squares


def _normal_quantiles(count: int) -> list[float]:
    """Evenly spread over the normal distribution, which is steadier than drawing from it."""
    from statistics import NormalDist  # slow to load

    quantile = NormalDist().inv_cdf
    return [quantile((at + 0.5) / count) for at in range(count)]


def _swing_sizes(normals: Sequence[float], blocks: float) -> list[float]:
    """How much larger the true swings may be than those of a history of so many blocks.

    Taking out the history's own mean shrinks a block's variance by 1 / blocks. What is left is a
    chi-square estimate, on 1.5 degrees for each block since they overlap (Künsch 1989).
    """
    spread = 2 / (9 * 1.5 * (blocks - 1))  # Wilson and Hilferty's cube root of a chi-square
    cube_roots = [max(0.3, 1 - spread + normal * math.sqrt(spread)) for normal in normals]
    return [math.sqrt(blocks / (blocks - 1) / root**3) for root in cube_roots]
