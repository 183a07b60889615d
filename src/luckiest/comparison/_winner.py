"""The winner's-curse correction: a median-unbiased estimate of the winner's past Sharpe ratio.

The hybrid method of Andrews, Kitagawa and McCloskey (2024), "Inference on winners":

1. Find the range in which the winner's estimate could have fallen and still won. Given that it won,
   the estimate is a normal draw centred on the true ratio, truncated to that range.
2. Truncate that distribution further, to the true ratio plus or minus a *bound*. The bound is wide
   enough that no variant's sampling error is likely to exceed it. This step makes the method a
   hybrid of conditional inference (step 1) and a simultaneous confidence band.
3. Solve for the true ratio that makes the observed ratio the median of the truncated distribution.
   The solution is the corrected ratio.

The winner's *rivals* are the other variants.
"""

import math
from collections.abc import Sequence
from operator import mul

from luckiest._numerics import critical_value, percentile, solve, upper_tail
from luckiest._sweep import TIE, Sweep
from luckiest.comparison._decomposition import dot, scaled_ewc_coefficients

_BOUND_EXCEEDANCE = 0.01  # the chance that some variant's error exceeds the bound of step 2
# Regress the sampling error in a rival's Sharpe ratio on the sampling error in the winner's. The
# rival counts as a copy of the winner if the slope is this close to 1 (see `_winning_range`).
# Rounding of the returns keeps a copy's slope from being exact.
_COPY_SLOPE_TOLERANCE = 0.002


class LargestSharpeError:
    """The bootstrap distribution of the largest error in any Sharpe ratio, in standard errors.

    `errors` holds each ratio's standard error. Resamples are summed in fixed-point arithmetic, so
    the method `add` receives each variant's resampled error as an integer. Multiplying that integer
    by `unit` converts it to a Sharpe ratio.
    """

    def __init__(self, errors: Sequence[float], unit: float) -> None:
        self._units = [unit / error if error else 0.0 for error in errors]
        self._largest_upward: list[float] = []
        self._largest_absolute: list[float] = []

    def add(self, sharpe_sums: Sequence[int]) -> None:
        noise = list(map(mul, sharpe_sums, self._units))
        highest, lowest = max(noise), min(noise)
        self._largest_upward.append(highest)
        self._largest_absolute.append(max(highest, -lowest))

    def merge(self, other: "LargestSharpeError") -> None:
        self._largest_upward += other._largest_upward
        self._largest_absolute += other._largest_absolute

    def upward_quantile(self, probability: float) -> float:
        """A quantile of the largest positive error, that is, of the largest overestimate."""
        return percentile(sorted(self._largest_upward), probability)

    def absolute_quantile(self, probability: float) -> float:
        """A quantile of the largest absolute error."""
        return percentile(sorted(self._largest_absolute), probability)


def corrected_sharpe(sweep: Sweep, largest_error: LargestSharpeError) -> float:
    """The winner's per-period Sharpe ratio, corrected by the three steps above."""
    # A variant's *lead* is its alpha or active return, or its own return if there is no benchmark.
    winner, ddof = sweep.leads[sweep.winner], sweep.settings.ddof
    observed = winner.sharpe(ddof)
    # The equal-weighted cosine (EWC) method describes a Sharpe ratio's sampling error by a vector.
    # The vector's norm is the standard error, and the dot product of two vectors is a covariance.
    noise = scaled_ewc_coefficients(winner, winner.cosine_count)
    error = math.hypot(*noise)
    # If histories differ in length, the winner is chosen by Sharpe ratio * sqrt(periods), like a t
    # statistic. So each rival's ratio is multiplied by sqrt(its periods / the winner's periods).
    # The list includes the winner itself, which has a gap of 0 and a slope of 1.
    rivals = [
        (one, math.sqrt(len(one.returns) / len(winner.returns)))
        for one in sweep.varying_leads.values()
    ]
    gaps = [observed - weight * rival.sharpe(ddof) for rival, weight in rivals]
    # A rival can have a higher ratio, as when the user picked the winner or chose another metric.
    # The method then does not apply. Assume instead that the winner was the luckiest variant, and
    # subtract the median of the largest upward error.
    if min(gaps) < -TIE:
        return observed - max(0.0, largest_error.upward_quantile(0.5)) * error

    # From here on, figures are distances from `observed`, in standard errors.
    slopes = [
        weight * dot(noise, scaled_ewc_coefficients(rival, winner.cosine_count)) / error**2
        for rival, weight in rivals
    ]
    lowest, highest = _winning_range([max(0.0, gap) / error for gap in gaps], slopes)
    bound = max(
        largest_error.absolute_quantile(1 - _BOUND_EXCEEDANCE),
        critical_value(_BOUND_EXCEEDANCE / 2),
    )

    def chance_below_observed(true_ratio: float) -> float:
        """The chance that the estimate is below `observed`, given that the variant won."""
        low, high = max(lowest - true_ratio, -bound), min(highest - true_ratio, bound)
        chance_of_range = upper_tail(low) - upper_tail(high)
        if chance_of_range <= 1e-12:
            return 0.5
        return (upper_tail(low) - upper_tail(-true_ratio)) / chance_of_range

    correction = solve(chance_below_observed, 0.5, -bound, bound)
    # If the winner only just won, the method can subtract the whole bound, which is too harsh. So
    # the amount subtracted is capped at the 90th percentile of the largest upward error. The
    # correction is also never allowed to raise the ratio.
    return observed + min(0.0, max(correction, -largest_error.upward_quantile(0.9))) * error


def _winning_range(gaps: Sequence[float], slopes: Sequence[float]) -> tuple[float, float]:
    """How far the winner's estimate could move down and up and still win.

    `gaps` holds the margin by which the winner beats each rival.

    If the winner's estimate moves by x, each rival's estimate moves by x times that rival's
    *slope*, the coefficient of its regression on the winner's estimate. A rival with a slope below
    1 catches up as the winner falls, and one with a slope above 1 overtakes as the winner rises.
    """
    lowest, highest = -math.inf, math.inf
    for gap, slope in zip(gaps, slopes):
        widening = 1 - slope  # how much the gap to this rival widens when the winner rises by 1
        if widening > _COPY_SLOPE_TOLERANCE:
            lowest = max(lowest, -gap / widening)
        elif widening < -_COPY_SLOPE_TOLERANCE:
            highest = min(highest, -gap / widening)
    return lowest, highest
