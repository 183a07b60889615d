"""Does any variant beat the benchmark? The Reality Check, White (2000).

1. The statistic is the largest mean lead. It is not studentised, so volatile variants dominate it.
2. The p-value is the share of centred resamples whose largest mean reaches the observed one.
"""

import math
from collections.abc import Sequence
from operator import mul

from luckiest._core import sampled_pvalue


class RealityCheck:
    def __init__(self, means: Sequence[float], units: Sequence[float], widening: float) -> None:
        self._best_mean = max(means, default=-math.inf)  # with nothing to test, the p-value is 1
        self._units = [widening * unit for unit in units]
        self._reached = 0

    def add(self, lead_sums: Sequence[int]) -> None:
        means = map(mul, lead_sums, self._units)
        if max(means, default=0.0) >= self._best_mean:
            self._reached += 1

    def merge(self, other: "RealityCheck") -> None:
        self._reached += other._reached

    def pvalue(self, resamples: int) -> float:
        return sampled_pvalue(self._reached, resamples)
