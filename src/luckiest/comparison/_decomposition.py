"""Decomposes a sweep's Sharpe ratios into parts, and estimates the sampling variance of each.

The *sweep* is the set of all the variants, and the *pick* is the variant that is being forecast.
There are three parts:

1. the sweep's mean Sharpe ratio;
2. the pick's *deviation* from that mean;
3. the *residuals*: what is left of each variant's deviation after regressing it on the pick's
   deviation. Variants that resemble the pick share its luck, and the regression stops them from
   counting as independent evidence.

Sampling variances come from the equal-weighted cosine (EWC) estimate of long-run variance. That
estimate projects a series on slow cosines, which gives one coefficient for each cosine. Each
coefficient behaves like an independent *draw* of the Sharpe ratio's sampling error.
"""

import math
from collections import deque
from collections.abc import Sequence
from operator import mul, sub
from typing import NamedTuple

from luckiest._sweep import MIN_ERROR, VariantEstimate

_NO_VARIANCE = 1e-20  # a variance of per-period Sharpe ratios below this is rounding error
# Two variants count as fully distinct if the distance between them is at least this many standard
# errors (see `uniqueness_weights`). For equal Sharpe ratios, that is a correlation of 0.98 or less.
_DISTINCT_DISTANCE = 0.2
# Copies have similar Sharpe ratios. So the search for copies compares each variant with only this
# many others: those that rank just above it, skipping any that were already given a weight of 0.
_COMPARED_FOR_COPIES = 16

# The sampling noise of one Sharpe ratio, as a vector. Its norm is the standard error, and the dot
# product of two such vectors is the covariance of their ratios.
Noise = tuple[float, ...]


class Component(NamedTuple):
    """A weighted sum of Sharpe ratios, such as their mean."""

    value: float
    variance: float  # its sampling variance

    @classmethod
    def of(cls, value: float, noise: Noise) -> "Component":
        return cls(value, max(math.hypot(*noise) ** 2, _NO_VARIANCE))


class Dispersion(NamedTuple):
    """How the variants scatter about the sweep's mean: one pick's deviation, and the residuals.

    The default values describe a sweep whose variants are all identical.
    """

    deviation: Component  # the pick's Sharpe ratio minus the sweep's mean
    # The sum of the squared residuals, divided by the sampling variance per independent variant.
    # That variance is the sum of all the deviations' variances, divided by `independent_count`.
    residual_chi_square: float = 0.0
    residual_degrees: float = 0.0  # the expected chi-square if the residuals are pure noise
    independent_count: float = 1.0  # the effective number of independent variants


def scaled_ewc_coefficients(variant: VariantEstimate, cosine_count: int) -> Noise:
    """A Sharpe ratio's EWC coefficients, scaled so that their norm is its standard error.

    The first `cosine_count` coefficients are used. A lucky backtest tends to understate its own
    standard error. So with n periods, the standard error has a floor of 1 / sqrt(n), which is its
    value for independent returns.
    """
    draws = variant.influence_coefficients[:cosine_count]  # the unscaled EWC coefficients
    norm, min_error = math.hypot(*draws), 1 / math.sqrt(len(variant.returns))
    # The standard error is normally the root mean square of the draws. But `variant.history` is set
    # if the variant covers only some of the sweep's periods. Its standard error is then
    # `variant.error`, and the draws are rescaled to match.
    if variant.history is not None:
        min_error = max(min_error, variant.error)
    if norm < MIN_ERROR:  # the draws are all 0, as for returns that alternate between two values
        return (min_error / math.sqrt(cosine_count),) * cosine_count
    scale = (
        min_error / norm if variant.history else max(1 / math.sqrt(cosine_count), min_error / norm)
    )
    return tuple([scale * draw for draw in draws])


def dot(first: Sequence[float], second: Sequence[float]) -> float:
    total: float = sum(map(mul, first, second))
    return total


def decompose_sweep(
    sharpes: Sequence[float], noises: Sequence[Noise], weights: Sequence[float]
) -> tuple[Component, list[Dispersion]]:
    """The sweep's weighted mean, and each variant's `Dispersion` with that variant as the pick."""
    total_weight = math.fsum(weights)
    mean_noise = tuple([dot(weights, column) / total_weight for column in zip(*noises)])
    mean = Component.of(dot(weights, sharpes) / total_weight, mean_noise)
    deviation_noises = [tuple(map(sub, noise, mean_noise)) for noise in noises]
    deviations = [
        Component.of(x - mean.value, noise) for x, noise in zip(sharpes, deviation_noises)
    ]

    # If n_i is the `Noise` of variant i's deviation, its regression slope on a given pick is
    #     dot(n_i, n_pick) / dot(n_pick, n_pick).
    # So every pick's residual sum of squares follows from a few totals, which are computed once.
    #
    # The totals come from vectors that have one item per variant. Each item is multiplied by the
    # square root of that variant's weight. The vector `scatter` holds the observed deviations. Each
    # vector in `draws` belongs to one cosine, and holds one draw of every deviation's error.
    roots = list(map(math.sqrt, weights))
    draws = [tuple(map(mul, roots, column)) for column in zip(*deviation_noises)]
    scatter = [root * deviation.value for root, deviation in zip(roots, deviations)]
    products = _dot_products(draws)
    draws_dot_scatter = [dot(draw, scatter) for draw in draws]
    total_variance = sum(row[-1] for row in products)  # each row ends on the diagonal
    total_squares = dot(scatter, scatter)
    if total_variance < _NO_VARIANCE:
        return mean, list(map(Dispersion, deviations))
    independent_count = max(1.0, min(_independent_count(products), total_weight - 1))
    independent_variance = total_variance / independent_count  # per independent variant

    dispersions = []
    for deviation, noise in zip(deviations, deviation_noises):
        value, variance = deviation
        # Over all the variants, sum(slope^2) = noise^T P noise / variance^2, where P is the
        # symmetric matrix whose lower triangle is `products`. So off-diagonal entries count twice.
        row_terms = [2 * dot(row, noise) - row[-1] * item for row, item in zip(products, noise)]
        slope_squares = dot(row_terms, noise) / variance**2
        slope_times_deviation = dot(draws_dot_scatter, noise) / variance  # summed over the variants
        residual_variance = max(0.0, total_variance - slope_squares * variance)
        residual_squares = max(
            0.0, total_squares - 2 * value * slope_times_deviation + value**2 * slope_squares
        )
        # Each slope is estimated from only len(draws) points. The slopes' errors inflate the
        # squared residuals, the more so if the pick's deviation is large. Remove that inflation.
        residual_squares *= (len(draws) - 1) / (len(draws) + value**2 / variance)
        dispersions.append(
            Dispersion(
                deviation,
                residual_squares / independent_variance,
                residual_variance / independent_variance,
                independent_count,
            )
        )
    return mean, dispersions


def _dot_products(draws: Sequence[tuple[float, ...]]) -> list[list[float]]:
    """The dot product of each pair of draws, as the lower triangle of a matrix.

    It uses x . y = (|x|^2 + |y|^2 - |x - y|^2) / 2, since norms are faster to compute.
    """
    squares = [math.hypot(*draw) ** 2 for draw in draws]
    return [
        [(squares[i] + squares[j] - math.dist(x, draws[j]) ** 2) / 2 for j in range(i + 1)]
        for i, x in enumerate(draws)
    ]


def _independent_count(products: Sequence[Sequence[float]]) -> float:
    """The effective number of independent variants, as Satterthwaite's degrees of freedom.

    If C is the covariance matrix of the variants' deviations, that number is
    trace(C)^2 / trace(C^2). But C has an entry for every pair of variants, so we avoid forming it.
    If x and y are independent draws of all the variants' noise, then

        E[|x|^2 |y|^2] = trace(C)^2,
        E[(x . y)^2] = trace(C^2).

    Each expectation is estimated from all the pairs of distinct draws. `products` is the result of
    `_dot_products`, so each of its rows ends with one draw's squared norm.
    """
    trace_squared, trace_of_square = 0.0, 0.0
    for *products_with_earlier_draws, squared_norm in products:
        for product, earlier_row in zip(products_with_earlier_draws, products):
            trace_squared += squared_norm * earlier_row[-1]
            trace_of_square += product**2
    return trace_squared / trace_of_square if trace_of_square else 1.0


def uniqueness_weights(sharpes: Sequence[float], noises: Sequence[Noise]) -> list[float]:
    """Weights that make a variant and all its copies count once, as one piece of evidence.

    The variants are visited from the highest Sharpe ratio down. A variant gets a weight of 1 if it
    resembles none of those visited before it. The weight falls as the resemblance grows, and is 0
    for an exact or levered copy.
    """
    weights = [0.0] * len(sharpes)
    neighbours: deque[tuple[tuple[float, ...], float]] = deque(maxlen=_COMPARED_FOR_COPIES)
    for position in sorted(range(len(sharpes)), key=lambda i: -sharpes[i]):
        # Two points are close only if the variants have both similar Sharpe ratios and similar
        # noise.
        point = (sharpes[position], *noises[position])
        radius = _DISTINCT_DISTANCE * math.hypot(*noises[position])
        counted = 0.0  # how much of this variant is already counted, through better variants
        for other, weight in neighbours:
            distance = math.dist(point, other)
            if distance < radius:
                counted += weight * (1 - (distance / radius) ** 4)
        if counted < 1 - 1e-9:
            weights[position] = 1 - counted
            neighbours.append((point, 1 - counted))
    return weights
