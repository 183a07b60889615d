"""A sample's mean and order statistics, and the normal and Student t distributions.

The distributions stay accurate far into their tails. Student's t with infinite degrees of freedom
is the normal distribution.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache

USUAL_POWER = 0.8  # the power that is conventional in sample-size calculations


def mean_of(values: Sequence[float]) -> float:
    """The arithmetic mean. It stands in for `statistics.fmean`, whose module is slow to load."""
    return math.fsum(values) / len(values)


def centred(values: Sequence[float]) -> list[float]:
    mean = mean_of(values)
    return [value - mean for value in values]


def percentile(ordered: Sequence[float], share: float) -> float:
    """The `share` quantile of sorted values, with `share` from 0 to 1.

    It interpolates linearly between values, as NumPy does.

    >>> percentile([1.0, 2.0, 4.0], 0.75)
    3.0
    """
    position = share * (len(ordered) - 1)
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    if below == above:  # interpolating between infinite values could give NaN
        return below
    weight = position % 1
    return (1 - weight) * below + weight * above


def ranks(values: Sequence[float]) -> list[float]:
    """The rank of each value, from 1 for the lowest. Ties share their average rank."""
    ordered = sorted(values)
    return [(bisect_left(ordered, x) + bisect_right(ordered, x) + 1) / 2 for x in values]


def upper_tail(t: float, degrees: float = math.inf) -> float:
    """The survival function P(T > t) of Student's t, or by default of the standard normal.

    >>> round(upper_tail(2.228139, 10), 6)
    0.025
    """
    if degrees == math.inf:
        return math.erfc(t / math.sqrt(2)) / 2  # NormalDist.cdf is 0 below about -8.3
    if t < 0:
        return 1 - upper_tail(-t, degrees)
    # The tail is half of the incomplete beta function I(x; degrees / 2, 1 / 2), where
    # x = degrees / (degrees + t^2). Its continued fraction converges quickly only for large t. So
    # for small t we use the identity I(x; a, b) = 1 - I(1 - x; b, a).
    if t * t > 3:
        return _incomplete_beta(degrees / 2, 0.5, degrees / (degrees + t * t)) / 2
    return (1 - _incomplete_beta(0.5, degrees / 2, t * t / (degrees + t * t))) / 2


@lru_cache  # a critical value of Student's t takes a bisection, and many series need the same one
def critical_value(tail: float, degrees: float = math.inf) -> float:
    """The inverse of `upper_tail`: the t for which P(T > t) is `tail`.

    >>> round(critical_value(0.025, 10), 6)
    2.228139
    """
    # `statistics` is slow to load, so it is imported only when an analysis needs it.
    from statistics import NormalDist

    if tail > 0.5:
        return -critical_value(1 - tail, degrees)
    # Student's t has heavier tails, so the normal distribution's critical value is a lower bound.
    low = high = abs(NormalDist().inv_cdf(tail))
    if degrees == math.inf or tail == 0.5:
        return low
    while upper_tail(high, degrees) > tail:
        low, high = high, 2 * high
    return solve(lambda t: upper_tail(t, degrees), tail, low, high)


def solve(decreasing: Callable[[float], float], target: float, low: float, high: float) -> float:
    """Find where a decreasing function crosses `target` between `low` and `high`, by bisection."""
    for _ in range(50):
        middle = (low + high) / 2
        if decreasing(middle) > target:
            low = middle
        else:
            high = middle
    return (low + high) / 2


def _incomplete_beta(a: float, b: float, x: float) -> float:
    """The regularised incomplete beta function, by the continued fraction of DLMF 8.17.22."""
    if x == 0:
        return 0.0
    # Lentz's method tracks the ratios of successive numerators and of successive denominators.
    fraction, numerator_ratio, denominator_ratio = 1.0, 1.0, 0.0
    for step in range(1, 1000):
        m = step // 2
        term = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term *= x / ((a + step - 1) * (a + step))
        denominator_ratio = 1 / (1 + term * denominator_ratio)
        numerator_ratio = 1 + term / numerator_ratio
        fraction *= numerator_ratio * denominator_ratio
        if abs(numerator_ratio * denominator_ratio - 1) < 1e-15:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)
