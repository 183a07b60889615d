"""A sweep's Sharpe ratios in three components, each beside the variance that noise would give it.

The *level* is their mean. The *offset* is the picked variant's distance from the level. The *rest*
is how the variants scatter about the level, once each has lost the part that it shares with the
offset. So the pick's neighbours, which share its luck, are not taken for a second opinion.
"""

import math
from collections import deque
from collections.abc import Sequence
from itertools import combinations
from operator import mul, sub
from typing import NamedTuple

from luckiest._numerics import bins_of
from luckiest.comparison._blocks import BLOCK_FACTOR, Blocking, centred_runs
from luckiest.comparison._observed import Ratio

_NO_VARIANCE = 1e-20  # a variance of per-period Sharpe ratios below this is rounding

_DISTINCT = 0.2  # variants this many standard errors apart count in full: a correlation of 0.98
_NEIGHBOURS = 16  # copies have similar Sharpe ratios, so only so many need to be compared

_BATCHES = 48  # enough to count independent variants to within about a tenth


class Component(NamedTuple):
    """A weighted sum of Sharpe ratios, such as their mean."""

    value: float
    variance: float  # that noise alone would give it
    degrees: float  # of freedom, in the estimate of that variance


class Noise(NamedTuple):
    """For each Sharpe ratio, a series whose dot product with another's is their covariance."""

    series: list[tuple[float, ...]]
    degrees: float

    def component(self, value: float, series: Sequence[float]) -> Component:
        return Component(value, max(math.hypot(*series) ** 2, _NO_VARIANCE), self.degrees)


def least_error(periods: int) -> float:
    """The standard error of a Sharpe ratio of 0 on independent returns.

    A few lucky trades look steadier than they are, so we believe no error that is below this.
    """
    return 1 / math.sqrt(periods)


def measure_noise(ratios: Sequence[Ratio], blocking: Blocking, dependence: float) -> Noise:
    """The series are the bootstrap's block sums, scaled, with blocks of any length.

    A block may end part of the way through a bin, so that the figures change smoothly with
    `dependence`, the number of periods that serial correlation reaches.
    """
    periods, starts = blocking.periods, blocking.starts
    bins_in_block = max(1.0, min(BLOCK_FACTOR * dependence, periods / 5) / blocking.stride)
    whole, fraction = divmod(bins_in_block, 1)
    # The variance of a centred block sum, in variances of one bin.
    block_variance = whole + fraction**2 - bins_in_block**2 / starts
    scale = 1 / (periods * math.sqrt(block_variance))

    noises = []
    for ratio in ratios:
        mean = sum(ratio.influence) / starts
        # For each start, the bin in which its block ends.
        next_bins = (*ratio.influence[int(whole) :], *ratio.influence[: int(whole)])
        sums = [
            total + fraction * (next_bin - mean)
            for total, next_bin in zip(centred_runs(ratio.influence, int(whole)), next_bins)
        ]
        size = math.hypot(*sums)
        own_scale = max(scale, least_error(periods) / size) if size else 0.0
        noises.append(tuple([own_scale * total for total in sums]))
    return Noise(noises, degrees=starts / bins_in_block - 1)


def dot(first: Sequence[float], second: Sequence[float]) -> float:
    total: float = sum(map(mul, first, second))
    return total


class _Counted(NamedTuple):
    point: tuple[float, ...]
    weight: float


def copy_weights(ratios: Sequence[Ratio], periods: int) -> list[float]:
    """Weights that make a variant and all its copies count once, as one piece of evidence.

    They run from 1 for a variant that is like no better one, to 0 for an exact or leveraged copy.
    """
    weights = [0.0] * len(ratios)
    neighbours: deque[_Counted] = deque(maxlen=_NEIGHBOURS)
    for position in sorted(range(len(ratios)), key=lambda i: -ratios[i].sharpe):
        ratio = ratios[position]
        # Two such points are close if both the Sharpe ratios and their noise are.
        point = (ratio.sharpe * periods, *ratio.influence)
        radius = _DISTINCT * math.hypot(*ratio.influence)
        counted = 0.0
        for neighbour in neighbours:
            distance = math.dist(point, neighbour.point)
            if distance < radius:
                counted += neighbour.weight * (1 - (distance / radius) ** 4)
        if counted < 1 - 1e-9:
            weights[position] = 1 - counted
            neighbours.append(_Counted(point, 1 - counted))
    return weights


class Spread(NamedTuple):
    """The offset and the rest. The defaults describe variants that do not differ."""

    offset: Component
    rest_chi_square: float = 0.0
    rest_degrees: float = 0.0  # what noise alone would make the chi-square, on average
    independent: float = 1.0  # in how many independent ways the variants differ


def split_sweep(
    sharpes: Sequence[float], noise: Noise, weights: Sequence[float], pick: int
) -> tuple[Component, Spread]:
    """The level, and the spread about it as seen from the variant at position `pick`."""
    count = math.fsum(weights)
    level_noise = tuple([dot(weights, column) / count for column in zip(*noise.series)])
    level = noise.component(dot(weights, sharpes) / count, level_noise)
    pick_noise = tuple(map(sub, noise.series[pick], level_noise))
    offset = noise.component(sharpes[pick] - level.value, pick_noise)

    batch_totals = []
    total_variance, rest_variance, rest_squares = 0.0, 0.0, 0.0
    for sharpe, series, weight in zip(sharpes, noise.series, weights):
        own_noise = tuple(map(sub, series, level_noise))
        variance = math.hypot(*own_noise) ** 2
        slope = dot(own_noise, pick_noise) / offset.variance
        total_variance += weight * variance
        rest_variance += weight * (variance - slope**2 * offset.variance)
        rest_squares += weight * (sharpe - level.value - slope * offset.value) ** 2
        batch_totals.append([math.sqrt(weight) * total for total in _batch_totals(own_noise)])
    if total_variance < _NO_VARIANCE:
        return level, Spread(offset)

    independent = max(1.0, min(_independent_count(batch_totals), count - 1))
    unit = total_variance / independent  # the variance of one independent way to differ
    return level, Spread(offset, rest_squares / unit, max(0.0, rest_variance) / unit, independent)


def _batch_totals(noise: Sequence[float]) -> list[float]:
    return list(map(sum, bins_of(noise, math.ceil(len(noise) / _BATCHES))))


def _independent_count(batch_totals: Sequence[Sequence[float]]) -> float:
    """How many independent series would scatter as these do: Satterthwaite's degrees of freedom.

    For a covariance matrix C that is trace(C)^2 / trace(C^2), but C has a cell for every pair of
    variants. Two independent draws x and y of all their noise give both traces without it:
    |x|^2 |y|^2 averages the first, and (x . y)^2 the second.
    """
    batches = list(zip(*batch_totals))
    # The series are centred, which ties their batches together. Differences are free of that.
    draws = [tuple(map(sub, odd, even)) for odd, even in zip(batches[1::2], batches[::2])]
    squares = [math.hypot(*draw) ** 2 for draw in draws]

    trace_squared, trace_of_square = 0.0, 0.0
    for (x, x_square), (y, y_square) in combinations(zip(draws, squares), 2):
        product = (x_square + y_square - math.dist(x, y) ** 2) / 2  # dot(x, y), but faster
        trace_squared += x_square * y_square
        trace_of_square += product**2
    return trace_squared / trace_of_square if trace_of_square else 1.0
