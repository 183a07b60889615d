"""What Sharpe ratio to expect from the variant that won.

The hybrid method of Andrews, Kitagawa and McCloskey (2024), "Inference on winners".
"""

import math
from collections.abc import Sequence
from operator import mul

from luckiest._numerics import (
    cosine_coefficients,
    cosine_count,
    cosines,
    critical_value,
    percentile,
    solve,
    upper_tail,
)
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._bootstrap import Outcome, small_sample_widening


def covariances(
    influences: Sequence[Sequence[float]], winner: int, blocking: Blocking, reach: float
) -> tuple[list[float], int]:
    """Each Sharpe estimate's covariance with the winner's, and the degrees of freedom."""
    periods, width = blocking.starts * blocking.stride, blocking.stride
    degrees = cosine_count(periods, reach, min(200, blocking.starts - 1))
    own = cosine_coefficients(influences[winner], periods, width, degrees)
    smooth = [sum(map(mul, own, waves)) for waves in zip(*cosines(periods, width, degrees))]
    return [sum(map(mul, smooth, bins)) / (degrees * periods) for bins in influences], degrees


def corrected_sharpe(
    sharpes: Sequence[float],
    winner: int,
    with_winner: Sequence[float],
    degrees: int,
    outcome: Outcome,
    confidence: float,
) -> tuple[float, float, float]:
    """The estimate, and the low and high end of its interval."""
    raw, variance = sharpes[winner], max(with_winner[winner], 1e-24)
    error = math.sqrt(variance) * small_sample_widening(degrees)
    floor, ceiling = (edge / error for edge in _winning_range(sharpes, winner, with_winner))
    spare = (1 - confidence) / 10  # the share of misses that is spent on bounding the answer
    bound = max(percentile(outcome.largest_noise_either_way, 1 - spare), critical_value(spare / 2))

    def share_below(shift: float) -> float:
        """If the truth were `shift` errors from `raw`, how often would a winner show less?"""
        low, high = max(floor - shift, -bound), min(ceiling - shift, bound)
        total = upper_tail(low) - upper_tail(high)
        return (upper_tail(low) - upper_tail(-shift)) / total if total > 1e-12 else 0.5

    tail = (1 - confidence - spare) / (1 - spare) / 2
    low, middle, high = (solve(share_below, p, -bound, bound) for p in (1 - tail, 0.5, tail))
    # After a near-tie the method shrinks to a point at its own bound. So cap the correction at
    # what luck seldom exceeds, and never claim more precision than a lone variant would have.
    middle = min(0.0, max(middle, -percentile(outcome.largest_noise, 0.9)))
    margin = critical_value((1 - confidence) / 2)
    low, high = min(low, middle - margin), max(high, middle + margin)
    return raw + middle * error, raw + low * error, raw + high * error


def _winning_range(
    sharpes: Sequence[float], winner: int, with_winner: Sequence[float]
) -> tuple[float, float]:
    """How far the winner's estimate could move, taking correlated rivals along, and still win."""
    floor, ceiling, variance = -math.inf, math.inf, with_winner[winner]
    for sharpe, covariance in zip(sharpes, with_winner):
        if abs(variance - covariance) > 0.002 * variance > 0:  # a copy, even rounded, is no rival
            edge = -max(0.0, sharpes[winner] - sharpe) * variance / (variance - covariance)
            if covariance < variance:
                floor = max(floor, edge)
            else:
                ceiling = min(ceiling, edge)
    return floor, ceiling
