"""The difference of two Sharpe ratios on the same periods, with its standard error.

To first order, the difference's error is the mean of the difference of the two influence series.
That is Ledoit and Wolf's (2008) statistic. What the two strategies share cancels in it, so a gap
between similar strategies is known far better than either ratio is.
"""

import math
from collections.abc import Sequence
from operator import sub

from luckiest._numerics import bins_of, block_length, cosine_coefficients, cosine_count, upper_tail
from luckiest.sharpe._estimate import LEAST_ERROR, MOST_COSINES, Estimate, VariantEstimate
from luckiest.sharpe._series import skewness_and_kurtosis


def estimate_difference(a: VariantEstimate, b: VariantEstimate, ddof: int = 1) -> Estimate | None:
    """The per-period Sharpe ratio of `a` less that of `b`. None if either does not vary.

    The two must cover the same periods.
    """
    if len(a.returns) != len(b.returns):
        raise ValueError("Two Sharpe ratios can be compared only on the same periods.")
    if not (a.varies and b.varies):
        return None
    gaps = list(map(sub, influence_series(a), influence_series(b)))
    # The gap can drift slowly even when neither series seems to, so it has a say in the count.
    block = max(a.block_length, b.block_length, block_length(gaps))
    count = cosine_count(len(gaps), block, MOST_COSINES)
    error = math.hypot(*slow_swings(gaps, count)) / math.sqrt(count * len(gaps))
    # An error read from a handful of trades is no surer than that, however many cosines see them.
    degrees = min(count, _telling_periods(a), _telling_periods(b))
    return Estimate(a.sharpe(ddof) - b.sharpe(ddof), max(error, LEAST_ERROR), degrees)


def pvalue_either_way(difference: Estimate) -> float:
    """The two-sided p-value of a true difference of 0."""
    return 2 * upper_tail(abs(difference.sharpe) / difference.error, difference.degrees)


def _telling_periods(variant: VariantEstimate) -> float:
    """Periods over kurtosis: about k if k equal moves hold all the variation, n / 3 if normal."""
    _, kurtosis = skewness_and_kurtosis(variant.returns, variant.mean, variant.deviation)
    return len(variant.returns) / kurtosis


def influence_series(variant: VariantEstimate) -> list[float]:
    """What each period adds to the error of the Sharpe ratio. The returns must vary."""
    half_sharpe = variant.mean / variant.deviation / 2
    standardised = [(value - variant.mean) / variant.deviation for value in variant.returns]
    return [z - half_sharpe * (z * z - 1) for z in standardised]


def slow_swings(series: Sequence[float], count: int) -> list[float]:
    """The `count` slowest cosine coefficients of a centred series."""
    width = max(1, len(series) // (4 * MOST_COSINES))  # slow cosines barely change within a bin
    return cosine_coefficients(list(map(sum, bins_of(series, width))), len(series), width, count)
