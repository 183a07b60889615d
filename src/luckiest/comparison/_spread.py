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

from luckiest._sweep import LEAST_ERROR, VariantEstimate

_NO_VARIANCE = 1e-20  # a variance of per-period Sharpe ratios below this is rounding
_DISTINCT = 0.2  # variants this many standard errors apart count in full: a correlation of 0.98
_NEIGHBOURS = 16  # copies have similar Sharpe ratios, so only so many need to be compared

# For one Sharpe ratio: its length is the standard error, and a dot product is a covariance.
Noise = tuple[float, ...]


class Component(NamedTuple):
    """A weighted sum of Sharpe ratios, such as their mean."""

    value: float
    variance: float  # that noise alone would give it

    @classmethod
    def of(cls, value: float, noise: Noise) -> "Component":
        return cls(value, max(math.hypot(*noise) ** 2, _NO_VARIANCE))


class Spread(NamedTuple):
    """The offset and the rest. The defaults describe variants that do not differ."""

    offset: Component
    rest_chi_square: float = 0.0
    rest_degrees: float = 0.0  # what noise alone would make the chi-square, on average
    independent: float = 1.0  # in how many independent ways the variants differ


def noise_of(variant: VariantEstimate, cosines: int) -> Noise:
    """A lucky run looks steadier than it is, so no error is below that of independent returns."""
    draws = variant.noise[:cosines]
    size, least = math.hypot(*draws), 1 / math.sqrt(len(variant.returns))
    if size < LEAST_ERROR:  # returns that only alternate have no slow swings at all
        return (least / math.sqrt(cosines),) * cosines
    scale = max(1 / math.sqrt(cosines), least / size)
    return tuple([scale * draw for draw in draws])


def dot(first: Sequence[float], second: Sequence[float]) -> float:
    total: float = sum(map(mul, first, second))
    return total


def split_sweep(
    sharpes: Sequence[float], noises: Sequence[Noise], weights: Sequence[float], pick: int
) -> tuple[Component, Spread]:
    """The level, and the spread about it as seen from the variant at position `pick`."""
    count = math.fsum(weights)
    level_noise = tuple([dot(weights, column) / count for column in zip(*noises)])
    level = Component.of(dot(weights, sharpes) / count, level_noise)
    pick_noise = tuple(map(sub, noises[pick], level_noise))
    offset = Component.of(sharpes[pick] - level.value, pick_noise)

    weighted_noises = []
    total_variance, rest_variance, rest_squares = 0.0, 0.0, 0.0
    for sharpe, noise, weight in zip(sharpes, noises, weights):
        own_noise = tuple(map(sub, noise, level_noise))
        variance = math.hypot(*own_noise) ** 2
        slope = dot(own_noise, pick_noise) / offset.variance
        total_variance += weight * variance
        rest_variance += weight * (variance - slope**2 * offset.variance)
        rest_squares += weight * (sharpe - level.value - slope * offset.value) ** 2
        weighted_noises.append([math.sqrt(weight) * draw for draw in own_noise])
    if total_variance < _NO_VARIANCE:
        return level, Spread(offset)

    # The slopes are fitted to a few draws, so they add scatter of their own, as in any regression.
    draws = len(level_noise)
    rest_squares *= (draws - 1) / (draws + offset.value**2 / offset.variance)
    independent = max(1.0, min(_independent_count(weighted_noises), count - 1))
    unit = total_variance / independent  # the variance of one independent way to differ
    return level, Spread(offset, rest_squares / unit, max(0.0, rest_variance) / unit, independent)


def _independent_count(noises: Sequence[Sequence[float]]) -> float:
    """How many independent series would scatter as these do: Satterthwaite's degrees of freedom.

    For a covariance matrix C that is trace(C)^2 / trace(C^2), but C has a cell for every pair of
    variants. Two independent draws x and y of all their noise give both traces without it:
    |x|^2 |y|^2 averages the first, and (x . y)^2 the second.
    """
    draws = list(zip(*noises))
    squares = [math.hypot(*draw) ** 2 for draw in draws]

    trace_squared, trace_of_square = 0.0, 0.0
    for (x, x_square), (y, y_square) in combinations(zip(draws, squares), 2):
        product = (x_square + y_square - math.dist(x, y) ** 2) / 2  # dot(x, y), but faster
        trace_squared += x_square * y_square
        trace_of_square += product**2
    return trace_squared / trace_of_square if trace_of_square else 1.0


def copy_weights(sharpes: Sequence[float], noises: Sequence[Noise]) -> list[float]:
    """Weights that make a variant and all its copies count once, as one piece of evidence.

    They run from 1 for a variant that is like no better one, to 0 for an exact or leveraged copy.
    """
    weights = [0.0] * len(sharpes)
    neighbours: deque[tuple[tuple[float, ...], float]] = deque(maxlen=_NEIGHBOURS)
    for position in sorted(range(len(sharpes)), key=lambda i: -sharpes[i]):
        # Two such points are close if both the Sharpe ratios and their noise are.
        point = (sharpes[position], *noises[position])
        radius = _DISTINCT * math.hypot(*noises[position])
        counted = 0.0
        for other, weight in neighbours:
            distance = math.dist(point, other)
            if distance < radius:
                counted += weight * (1 - (distance / radius) ** 4)
        if counted < 1 - 1e-9:
            weights[position] = 1 - counted
            neighbours.append((point, 1 - counted))
    return weights
