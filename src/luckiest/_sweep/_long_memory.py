"""How much long memory, or weak autocorrelation at many lags, raises the variance of a mean.

A rule that trades many assets, and books each trade only at its exit, spreads one market move over
many periods. Each autocorrelation of its returns is then too small to raise the automatic block
length of a bootstrap, but together the autocorrelations can triple the variance of its mean.

The variance ratio at a horizon of q periods sums those autocorrelations (Lo and MacKinlay 1988):

    variance of a sum of q consecutive returns / (q * variance of one return)
"""

import math

from luckiest._numerics import LagSums
from luckiest._sweep._metrics import skewness_and_kurtosis
from luckiest.data import Floats

# The short horizon is 1/30 of the history, and the long horizon is 1/10.
_SHORT_DIVISOR, _LONG_DIVISOR = 30, 10
# A ratio counts as significant only at a horizon of at least this many periods. The block bootstrap
# already corrects for serial dependence that lasts for fewer periods.
_MIN_HORIZON = 5
_SIGNIFICANT_ERRORS = 2  # a ratio is significant if it is this many standard errors above 1
# For left-skewed returns, the ratio is replaced by an upper confidence bound, ratio * (1 + 3 * se).
# Here se is the standard error at the short horizon. The long horizon's is about sqrt(3) * se, so
# the margin is 1.7 standard errors at the long horizon: roughly a one-sided 95% bound.
_UPPER_BOUND_ERRORS = 3
# The sampling distribution of the mean counts as left-skewed if its skewness is below this. The
# limit is reached by 120 returns with a skewness of -0.7, or by 2,500 with a skewness of -3.
_LEFT_SKEWED_MEAN = -0.06


def long_variance_ratio(returns: Floats, mean: float, deviation: float) -> float:
    """The variance ratio that a test for an edge should assume, which is at least 1.

    The ratio is estimated at a short and a long horizon. If the short-horizon estimate is
    significantly above 1, the result is the higher of the two estimates. Otherwise it is 1. A
    history of fewer than 150 periods is too short for that test of significance.

    A more conservative rule applies if most of the risk lies in a few large losses. For such a
    strategy, the backtests that look best are those that happened to miss a cluster of losses, and
    those backtests also understate the variance ratio. So the test of significance is skipped. If
    the short-horizon estimate is above 1 at all, the result is an upper confidence bound on the
    higher of the two estimates.
    """
    periods = len(returns)
    short_horizon, long_horizon = periods // _SHORT_DIVISOR, periods // _LONG_DIVISOR
    if short_horizon < 2:  # the ratio at a horizon of one period is always 1
        return 1.0
    lag_sums = LagSums(returns)
    # The variance ratio is 1 + 2 sum((1 - k / q) * autocorrelation at lag k), over the lags k < q.
    # `tapered(q)` is q times that sum.
    short_ratio, long_ratio = (
        1 + 2 * lag_sums.tapered(q) / q for q in (short_horizon, long_horizon)
    )
    if short_ratio <= 1:
        return 1.0
    # Subtracting the sample mean makes `long_ratio` too low by the fraction long_horizon / periods.
    ratio = max(short_ratio, long_ratio * periods / (periods - long_horizon))
    # The short ratio's standard error, if the returns are independent.
    error = math.sqrt(
        2 * (2 * short_horizon - 1) * (short_horizon - 1) / (3 * short_horizon * periods)
    )
    if _rests_on_few_losses(returns, mean, deviation):
        return ratio * (1 + _UPPER_BOUND_ERRORS * error)
    is_significant = (
        short_horizon >= _MIN_HORIZON and short_ratio >= 1 + _SIGNIFICANT_ERRORS * error
    )
    return ratio if is_significant else 1.0


def _rests_on_few_losses(returns: Floats, mean: float, deviation: float) -> bool:
    """Whether the returns are so left-skewed that the distribution of their mean is too.

    The skewness of the mean of T independent returns is their own skewness divided by sqrt(T). So
    a long history of a stock index does not qualify, although it contains a crash or two.
    """
    skewness, _ = skewness_and_kurtosis(returns, mean, deviation)
    return skewness / math.sqrt(len(returns)) < _LEFT_SKEWED_MEAN
