"""A sweep's Sharpe ratios in three components, each beside the variance that noise would give it.

The *level* is their mean. The *offset* is the picked variant's distance from the level. The *rest*
is how the variants scatter about the level, once each has lost the part that it shares with the
offset. So the pick's neighbours, which share its luck, are not taken for a second opinion.
"""

import math
from collections import deque
from collections.abc import Sequence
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
    if variant.history is not None:  # its draws give only a direction
        least = max(least, variant.error)
    if size < LEAST_ERROR:  # returns that only alternate have no slow swings at all
        return (least / math.sqrt(cosines),) * cosines
    scale = least / size if variant.history else max(1 / math.sqrt(cosines), least / size)
    return tuple([scale * draw for draw in draws])


def dot(first: Sequence[float], second: Sequence[float]) -> float:
    total: float = sum(map(mul, first, second))
    return total


def split_sweep(
    sharpes: Sequence[float], noises: Sequence[Noise], weights: Sequence[float]
) -> tuple[Component, list[Spread]]:
    """The level, and the spread about it as seen from each variant."""
    count = math.fsum(weights)
    level_noise = tuple([dot(weights, column) / count for column in zip(*noises)])
    level = Component.of(dot(weights, sharpes) / count, level_noise)
    own_noises = [tuple(map(sub, noise, level_noise)) for noise in noises]
    offsets = [Component.of(x - level.value, noise) for x, noise in zip(sharpes, own_noises)]

    # Seen from a pick, variant i has the slope (its noise . the pick's) / the pick's variance. The
    # sums over i that the rest needs follow from these few, which every pick shares.
    roots = list(map(math.sqrt, weights))
    draws = [tuple(map(mul, roots, column)) for column in zip(*own_noises)]
    scatter = [root * offset.value for root, offset in zip(roots, offsets)]
    products, leaning = _products(draws), [dot(draw, scatter) for draw in draws]
    total_variance, total_squares = sum(row[-1] for row in products), dot(scatter, scatter)
    if total_variance < _NO_VARIANCE:
        return level, list(map(Spread, offsets))
    independent = max(1.0, min(_independent_count(products), count - 1))
    unit = total_variance / independent  # the variance of one independent way to differ

    spreads = []
    for offset, noise in zip(offsets, own_noises):
        value, variance = offset
        lower = [2 * dot(row, noise) - row[-1] * draw for row, draw in zip(products, noise)]
        slope_squares, slope_scatter = (
            dot(lower, noise) / variance**2,
            dot(leaning, noise) / variance,
        )
        rest_variance = max(0.0, total_variance - slope_squares * variance)
        rest_squares = max(
            0.0, total_squares - 2 * value * slope_scatter + value**2 * slope_squares
        )
        # The slopes are fitted to a few draws, so they add scatter of their own, as any fit does.
        rest_squares *= (len(draws) - 1) / (len(draws) + value**2 / variance)
        spreads.append(Spread(offset, rest_squares / unit, rest_variance / unit, independent))
    return level, spreads


def _products(draws: Sequence[tuple[float, ...]]) -> list[list[float]]:
    """dot(x, y) for each pair, as a lower triangle. Lengths give it faster than products do."""
    squares = [math.hypot(*draw) ** 2 for draw in draws]
    return [
        [(squares[i] + squares[j] - math.dist(x, draws[j]) ** 2) / 2 for j in range(i + 1)]
        for i, x in enumerate(draws)
    ]


def _independent_count(products: Sequence[Sequence[float]]) -> float:
    """How many independent series would scatter as these do: Satterthwaite's degrees of freedom.

    For a covariance matrix C that is trace(C)^2 / trace(C^2), but C has a cell for every pair of
    variants. Two independent draws x and y of all their noise give both traces without it:
    |x|^2 |y|^2 averages the first, and (x . y)^2 the second.
    """
    trace_squared, trace_of_square = 0.0, 0.0
    for *with_earlier, square in products:
        for product, earlier in zip(with_earlier, products):
            trace_squared += square * earlier[-1]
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
