"""The noise in a sweep's Sharpe ratios, allowing for correlation over time and between variants."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from luckiest.comparison._blocks import BLOCK_FACTOR, Blocking, centred_runs
from luckiest.comparison._observed import Ratio

NO_VARIANCE = 1e-20  # a variance of per-period Sharpe ratios below this is rounding


class Component(NamedTuple):
    """A weighted sum of Sharpe ratios, such as their mean."""

    value: float
    variance: float  # that noise alone would give it
    degrees: float  # of freedom, in the estimate of that variance


class Noise(NamedTuple):
    """For each Sharpe ratio, a series whose dot product with another's is their covariance."""

    series: list[tuple[float, ...]]
    degrees: float

    def component(self, value: float, series: Sequence[float]) -> Component:
        return Component(value, max(math.hypot(*series) ** 2, NO_VARIANCE), self.degrees)


def least_error(periods: int) -> float:
    """The standard error of a Sharpe ratio of 0 on independent returns.

    A few lucky trades look steadier than they are, so we believe no error that is below this.
    """
    return 1 / math.sqrt(periods)


def measure_noise(ratios: Sequence[Ratio], blocking: Blocking, dependence: float) -> Noise:
    """The series are the bootstrap's block sums, scaled, with blocks of any length.

    A block may end part of the way through a bin, so that the figures change smoothly with
    `dependence`, the number of periods that serial correlation reaches.
    """
    periods, starts = blocking.periods, blocking.starts
    bins_in_block = max(1.0, min(BLOCK_FACTOR * dependence, periods / 5) / blocking.stride)
    whole, fraction = divmod(bins_in_block, 1)
    # The variance of a centred block sum, in variances of one bin.
    block_variance = whole + fraction**2 - bins_in_block**2 / starts
    scale = 1 / (periods * math.sqrt(block_variance))

    noises = []
    for ratio in ratios:
        mean = sum(ratio.influence) / starts
        # For each start, the bin in which its block ends.
        next_bins = (*ratio.influence[int(whole) :], *ratio.influence[: int(whole)])
        sums = [
            total + fraction * (next_bin - mean)
            for total, next_bin in zip(centred_runs(ratio.influence, int(whole)), next_bins)
        ]
        size = math.hypot(*sums)
        own_scale = max(scale, least_error(periods) / size) if size else 0.0
        noises.append(tuple([own_scale * total for total in sums]))
    return Noise(noises, degrees=starts / bins_in_block - 1)


def dot(first: Sequence[float], second: Sequence[float]) -> float:
    total: float = sum(map(mul, first, second))
    return total
