"""A sweep's Sharpe ratios in three components, each beside the variance that noise would give it.

The *level* is their mean. The *offset* is the picked variant's distance from the level. The *rest*
is how the variants scatter about the level, once each has lost the part that it shares with the
offset. So the pick's neighbours, which share its luck, are not taken for a second opinion.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from operator import sub
from typing import NamedTuple

from luckiest._numerics import bins_of
from luckiest.comparison._noise import NO_VARIANCE, Component, Noise, dot

_BATCHES = 48  # enough to count independent variants to within about a tenth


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
    if total_variance < NO_VARIANCE:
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
