"""Each lead's t in a resample, for SPA and Romano-Wolf, with two guards for rare traders.

To *studentise* is to divide a resample's mean by a standard error from that resample's own blocks.

A variant that rests on a few large blocks has almost no variance in a resample that misses them.
Its t is then huge, and as the largest t it would hide every other variant's edge. So a resample's
variance has a floor.

But those huge t's are also the evidence against that variant: a steady premium with two crashes
looks superb whenever the crashes are missed. So we count the floored resamples whose t would have
reached the observed one without the floor, and the variant's p-value is at least their share.
"""

import math
from collections.abc import Sequence
from itertools import compress
from operator import add, lt

from luckiest._core import sampled_pvalue
from luckiest.comparison._resampler import Resample


class Studentiser:
    def __init__(
        self, observed_t: Sequence[float], usual_spreads: Sequence[float], blocks: int
    ) -> None:
        share = blocks / (blocks + 10) / 4  # ordinary resamples very seldom fall below this
        self._floors = [share * spread for spread in usual_spreads]
        self._observed_t = observed_t
        self._correction = math.sqrt((blocks - 1) / blocks)
        self._reached_unfloored = [0] * len(observed_t)

    def add(self, resample: Resample) -> list[float]:
        """Count this resample, and return each lead's t in it."""
        # Over m blocks, t = (sum / m) / sqrt(spread / (m - 1) / m) = correction sum / sqrt(spread).
        sums, spreads = resample.lead_sums, list(resample.lead_spreads)
        correction, sqrt = self._correction, math.sqrt
        is_below_floor = map(lt, resample.lead_spreads, self._floors)
        for lead in compress(range(len(sums)), is_below_floor):
            # Multiplied out, since the spread may be 0, or just below it by rounding.
            if correction * sums[lead] >= self._observed_t[lead] * sqrt(max(0.0, spreads[lead])):
                self._reached_unfloored[lead] += 1
            spreads[lead] = self._floors[lead]
        return [correction * total / sqrt(spread) for total, spread in zip(sums, spreads)]

    def merge(self, other: "Studentiser") -> None:
        self._reached_unfloored = list(map(add, self._reached_unfloored, other._reached_unfloored))

    def least_pvalues(self, trades: Sequence[int], resamples: int) -> list[float]:
        """For each lead. The second guard is that k trades are no rarer than k coin tosses."""
        return [
            max(sampled_pvalue(reached, resamples), 0.5**count)
            for reached, count in zip(self._reached_unfloored, trades)
        ]
