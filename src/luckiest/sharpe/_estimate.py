"""A Sharpe ratio with a standard error that holds on real returns, and the bar that luck sets."""

import math
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

from luckiest._numerics import bins_of, block_length, cosine_coefficients, cosine_count, upper_tail
from luckiest.sharpe._formulas import expected_max_sharpe, variance_factor
from luckiest.sharpe._metrics import Sharpe
from luckiest.sharpe._series import centre_and_deviation

_MOST_COSINES = 40


class Estimate(NamedTuple):
    """(sharpe - truth) / error follows Student's t with `degrees` of freedom."""

    sharpe: float
    error: float
    degrees: float

    def above(self, benchmark: float) -> float:
        return upper_tail((benchmark - self.sharpe) / self.error, self.degrees)

    def luck_variance(self, trial_variance: float | None) -> float:
        """Near-copies shrink the trials' variance, but luck is never less than one's own noise."""
        return max(trial_variance or 0.0, self.error**2)

    def luck(self, trials: int, trial_variance: float | None) -> float:
        return expected_max_sharpe(trials, trial_variance=self.luck_variance(trial_variance))


def classic_estimate(
    sharpe: float, periods: int, skewness: float, kurtosis: float, autocorrelation: float = 0.0
) -> Estimate:
    """The papers' standard error, from moments alone."""
    factor = variance_factor(sharpe, skewness, kurtosis, autocorrelation)
    return Estimate(sharpe, math.sqrt(factor / (periods - 1)), math.inf)


def influence(bins: list[Sequence[float]], mean: float, deviation: float) -> list[float]:
    """Each bin's total of z - SR (z^2 - 1) / 2, whose mean is the Sharpe ratio's noise."""
    half = mean / deviation / 2
    centre = (mean,) * len(bins[0])
    norms = [
        *map(math.dist, bins[:-1], repeat(centre)),
        math.dist(bins[-1], centre[: len(bins[-1])]),
    ]
    return [
        (total - count * mean) / deviation - half * ((norm / deviation) ** 2 - count)
        for total, norm, count in zip(map(sum, bins), norms, map(len, bins))
    ]


def estimate(returns: Sequence[float], ddof: int = 1) -> Estimate | None:
    """None if the returns do not vary."""
    values, periods = tuple(returns), len(returns)
    mean, deviation = centre_and_deviation(values)
    if not deviation:
        return None
    count = cosine_count(periods, block_length(values), _MOST_COSINES)
    width = max(1, periods // (4 * _MOST_COSINES))  # slow cosines barely change within a bin
    bins = influence(bins_of(values, width), mean, deviation)
    size = math.hypot(*cosine_coefficients(bins, periods, width, count))
    error = max(size / math.sqrt(count * periods), 1e-12)  # a series that only alternates gives 0
    return Estimate(Sharpe(periods, ddof).ratio(mean, deviation), error, count)


def sample_variance(values: Sequence[float]) -> float | None:
    count = len(values)
    return (
        math.dist(values, [sum(values) / count] * count) ** 2 / (count - 1) if count > 1 else None
    )
