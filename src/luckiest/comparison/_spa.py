"""Does any variant beat the benchmark? The test for superior predictive ability, Hansen (2005).

1. The statistic is the largest t of any lead, or 0 if all are negative.
2. Resamples are centred, as if every variant tied with the benchmark. That is too kind to one that
   is clearly worse, and adding such variants would weaken the test. So a variant whose t is below
   -sqrt(2 log log periods) keeps that t as a handicap. This is Hansen's consistent recentring.
3. The p-value is the share of resamples whose statistic reaches the observed one.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from operator import add

from luckiest._core import sampled_pvalue


class Spa:
    def __init__(self, ascending_t: Sequence[float], periods: int) -> None:
        threshold = -math.sqrt(2 * math.log(math.log(periods)))
        self._observed_t = ascending_t
        self._handicaps = [t for t in ascending_t if t < threshold]  # these leads come first
        self._statistics: list[float] = []

    def add(self, t: Sequence[float]) -> None:
        handicapped, others = map(add, t, self._handicaps), t[len(self._handicaps) :]
        self._statistics.append(max([0.0, *handicapped, *others]))

    def merge(self, other: "Spa") -> None:
        self._statistics += other._statistics

    def pvalues(self, least_pvalues: Sequence[float]) -> list[float]:
        """For each lead, the share of resamples whose statistic reaches its t.

        The test's own p-value is the least of these. The best t gives it, unless that variant is
        held to a higher least p-value.
        """
        statistics, resamples = sorted(self._statistics), len(self._statistics)
        return [
            max(least, sampled_pvalue(resamples - bisect_left(statistics, t), resamples))
            for t, least in zip(self._observed_t, least_pvalues)
        ]
