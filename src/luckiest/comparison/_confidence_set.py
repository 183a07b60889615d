"""Which variants may have the best Sharpe ratio? The model confidence set of Hansen, Lunde and
Nason (2011), on the plain range of the ratios.

1. The statistic is the best Sharpe ratio less the worst that remains. Its p-value is the share of
   resamples in which noise alone spreads the remaining variants as far apart.
2. Remove the worst, and repeat. A p-value is never below that of a variant removed earlier.
3. The set holds every variant whose p-value is at least 1 - confidence.
"""

import math
from collections.abc import Sequence

from luckiest.comparison._stepdown import Records, Stepdown


class ConfidenceSet(Stepdown):
    def __init__(self, descending_sharpes: Sequence[float], unit: float, widening: float) -> None:
        # Gaps are in the resamples' units, and narrowing them is the same as widening each draw.
        # They are rounded down, so that ratios that differ only by rounding have no gap.
        best, step = descending_sharpes[0], widening * unit
        super().__init__([math.floor((best - sharpe) / step) for sharpe in descending_sharpes])

    def add(self, sharpe_sums: Sequence[int]) -> None:
        records: Records = [(0, 0)]  # one variant has no range
        low = high = sharpe_sums[0]
        for position, value in enumerate(sharpe_sums):
            if not low <= value <= high:
                low, high = min(low, value), max(high, value)
                records.append((position, high - low))
        self.count(records)


def is_in_set(pvalue: float | None, confidence: float) -> bool:
    """A variant with no Sharpe ratio has no p-value, and is not."""
    level = round(1 - confidence, 12)  # in floats, 1 - 0.95 is above 0.05
    return pvalue is not None and pvalue >= level
