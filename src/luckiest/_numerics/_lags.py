"""Weighted sums of a series' autocorrelations, in a few passes however many lags they cover.

One autocorrelation costs a pass over the series, and overlapping returns have hundreds that matter.
But a sum of m neighbouring values has a variance that holds the first m - 1 of them at once:

    variance of the sum / variance of one value = m + 2 sum((m - k) r(k) for k in 1 .. m - 1)

Here r(k) is the correlation of the series with itself, rotated by k periods.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import mul, sub


class LagSums:
    """Of a series that varies. `window` is m above, and may be from 1 to the series' length."""

    def __init__(self, values: Sequence[float]) -> None:
        for _ in range(2):  # the second round removes the rounding in a large mean
            mean = math.fsum(values) / len(values)
            values = [value - mean for value in values]
        self._squares = math.hypot(*values) ** 2
        # The running total ends at 0, so it can be rotated just as the series can.
        self._running = tuple(accumulate(values))

    def _rotated(self, lag: int) -> tuple[float, ...]:
        return self._running[lag:] + self._running[:lag]

    def tapered(self, window: int) -> float:
        """sum((window - k) * r(k) for k in range(1, window))"""
        variance_ratio = math.dist(self._rotated(window), self._running) ** 2 / self._squares
        return (variance_ratio - window) / 2

    def tapered_by_lag(self, window: int) -> float:
        """sum(k * (window - k) * r(k) for k in range(1, window))"""
        # Adding up the variance ratios for m = 1 .. window gives weights that are quadratic in k.
        # For the running total S, each is 2 sum(S[t] (S[t] - S[t + m])) / squares, so together
        # they need only the sum of the `window` totals that follow each S[t].
        running, moves = self._running, map(sub, self._rotated(window), self._running)
        following = accumulate(moves, initial=math.fsum(running[:window]))
        next(following)  # that is the sum before the first period
        products = math.fsum(map(mul, running, following))
        variance_ratios = 2 * (window * math.hypot(*running) ** 2 - products) / self._squares
        # variance_ratios = window (window + 1) / 2 + sum((window + 1 - k) (window - k) r(k))
        return (window + 1) * (self.tapered(window) + window / 2) - variance_ratios
