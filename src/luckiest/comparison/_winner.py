"""The Sharpe ratio of a chosen variant, corrected for the choice, and its interval.

The hybrid method of Andrews, Kitagawa and McCloskey (2024), "Inference on winners":

1. Find the range in which the winner's estimate could have fallen and still won. Given that it won,
   the estimate is a normal draw about the truth, truncated to that range.
2. Truncate it also to a bound that no variant's noise is likely to pass. This is the hybrid part.
3. The corrected ratio is the truth under which the observed one is the median of that distribution.
   The ends of the interval are the truths that put it in either tail.

A variant that was chosen in some other way did not win, so step 1 does not apply. It gets an
interval that holds for all the variants at once, and so for whichever is picked.
"""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from luckiest._numerics import (
    cosine_coefficients,
    cosine_count,
    cosines,
    critical_value,
    percentile,
    solve,
    upper_tail,
)
from luckiest._sweep import first_best, luck_of_best
from luckiest.comparison._blocks import Blocking, small_sample_widening
from luckiest.comparison._observed import Ratio
from luckiest.comparison._spread import dot, least_error

_MOST_COSINES = 200
_TOO_STEADY = 0.7  # of the error of independent returns; chance alone seldom gives less
_COPY = 0.002  # a rival that follows the winner this closely is a copy of it, perhaps rounded


class WinnerNoise:
    """The bootstrap's step: how far noise moves the luckiest Sharpe ratio, in standard errors."""

    def __init__(self, errors: Sequence[float], unit: float) -> None:
        self._units = [unit / error if error else 0.0 for error in errors]
        self._upwards: list[float] = []
        self._either_way: list[float] = []

    def add(self, sharpe_sums: Sequence[int]) -> None:
        noise = list(map(mul, sharpe_sums, self._units))
        highest, lowest = max(noise), min(noise)
        self._upwards.append(highest)
        self._either_way.append(max(highest, -lowest))

    def merge(self, other: "WinnerNoise") -> None:
        self._upwards += other._upwards
        self._either_way += other._either_way

    def upwards(self, share: float) -> float:
        """In this share of resamples, no ratio rises further."""
        return percentile(sorted(self._upwards), share)

    def either_way(self, share: float) -> float:
        """In this share of resamples, no ratio rises or falls further."""
        return percentile(sorted(self._either_way), share)


class Correction(NamedTuple):
    """A per-period estimate, and the ends of its interval."""

    corrected: float
    low: float
    high: float

    def reaching(self, expected: float) -> "Correction":
        """The forecast is shown beside the interval, so it must not lie outside it."""
        return Correction(self.corrected, min(self.low, expected), max(self.high, expected))

    def with_hidden_trials(self, tries: float, error: float) -> "Correction":
        """If each variant is the best of `tries`, the truth may be lower by that much luck."""
        return self._replace(low=self.low - luck_of_best(tries, error**2))


def corrected_sharpe(
    ratios: Sequence[Ratio], pick: int, blocking: Blocking, noise: WinnerNoise, confidence: float
) -> Correction:
    """For the variant at position `pick`, whether or not it has the best Sharpe ratio."""
    if pick == first_best([ratio.sharpe for ratio in ratios]):
        return _hybrid(ratios, pick, blocking, noise, confidence)
    return _simultaneous(ratios[pick], blocking, noise, confidence)


def _simultaneous(
    ratio: Ratio, blocking: Blocking, noise: WinnerNoise, confidence: float
) -> Correction:
    """As if the pick had been the luckiest of all, so it errs low at least half of the time."""
    error = max(ratio.error, least_error(blocking.periods))
    # Far in the tail, an error that is itself estimated matters more than it does for one variant.
    bound = max(noise.either_way(confidence), critical_value((1 - confidence) / 2))
    margin = critical_value(upper_tail(bound), blocking.blocks - 1) * error
    luck = max(0.0, noise.upwards(0.5)) * error
    return Correction(ratio.sharpe - luck, ratio.sharpe - margin, ratio.sharpe + margin)


def _hybrid(
    ratios: Sequence[Ratio], winner: int, blocking: Blocking, noise: WinnerNoise, confidence: float
) -> Correction:
    raw = ratios[winner].sharpe
    covariances, degrees = _covariances_with_winner(ratios, winner, blocking)
    error = math.sqrt(max(covariances[winner], 1e-24)) * small_sample_widening(degrees)

    # From here on, figures are distances from `raw`, in standard errors.
    floor, ceiling = _winning_range(ratios, winner, covariances)
    floor, ceiling = floor / error, ceiling / error
    alpha = 1 - confidence
    beta = alpha / 10  # the part of alpha that is spent on the bound
    bound = max(noise.either_way(1 - beta), critical_value(beta / 2))

    def share_below_raw(truth: float) -> float:
        """If this were the truth, how often would the variant, when it won, show less than raw?"""
        least, most = max(floor - truth, -bound), min(ceiling - truth, bound)
        winning = upper_tail(least) - upper_tail(most)
        if winning <= 1e-12:
            return 0.5
        return (upper_tail(least) - upper_tail(-truth)) / winning

    tail = (alpha - beta) / (1 - beta) / 2
    low = solve(share_below_raw, 1 - tail, -bound, bound)
    median = solve(share_below_raw, 0.5, -bound, bound)
    high = solve(share_below_raw, tail, -bound, bound)

    # After a near-tie the method shrinks to a point at its own bound. So cap the correction at
    # what luck seldom exceeds, and never claim more precision than a lone variant would have.
    median = min(0.0, max(median, -noise.upwards(0.9)))
    margin = critical_value(alpha / 2) * max(1.0, least_error(blocking.periods) / error)
    low, high = min(low, median - margin), max(high, median + margin)
    # A handful of winning trades shows about half of its true error, so that case needs more.
    stretch = max(1.0, _TOO_STEADY * least_error(blocking.periods) / error)
    low, high = low * stretch, high * stretch
    return Correction(raw + median * error, raw + low * error, raw + high * error)


def _covariances_with_winner(
    ratios: Sequence[Ratio], winner: int, blocking: Blocking
) -> tuple[list[float], int]:
    """Each Sharpe estimate's covariance with the winner's, and the degrees of freedom.

    It is the mean product of the two influence series' cosine coefficients, over the periods.
    Summing the winner's cosines into one smooth series first leaves one dot product a variant.
    """
    bins = blocking.starts
    periods = round(bins * blocking.stride)
    degrees = cosine_count(periods, blocking.dependence, min(_MOST_COSINES, bins - 1))
    coefficients = cosine_coefficients(ratios[winner].influence, bins, 1, degrees)
    smooth = [0.0] * bins
    for coefficient, wave in zip(coefficients, cosines(bins, 1, degrees)):
        smooth = [so_far + coefficient * height for so_far, height in zip(smooth, wave)]
    # These cosines have unit length over the bins. Over the periods, their squares sum to `stride`.
    divisor = degrees * periods * blocking.stride
    return [dot(smooth, ratio.influence) / divisor for ratio in ratios], degrees


def _winning_range(
    ratios: Sequence[Ratio], winner: int, covariances: Sequence[float]
) -> tuple[float, float]:
    """How far the winner's estimate could move, taking correlated rivals along, and still win.

    If it moves by x, a rival moves by x times covariance / variance. A rival that moves less than
    the winner catches it on the way down, and one that moves more overtakes it on the way up.
    """
    floor, ceiling, variance = -math.inf, math.inf, covariances[winner]
    if variance <= 0:
        return floor, ceiling
    for rival, covariance in zip(ratios, covariances):
        gain = 1 - covariance / variance  # on this rival, for each unit that the winner rises
        gap = max(0.0, ratios[winner].sharpe - rival.sharpe)
        if gain > _COPY:
            floor = max(floor, -gap / gain)
        elif gain < -_COPY:
            ceiling = min(ceiling, -gap / gain)
    return floor, ceiling
