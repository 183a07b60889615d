"""Which variants beat the benchmark? The stepdown test of Romano and Wolf (2005).

1. Take the variant with the largest t. Its p-value is the share of resamples in which the largest
   t of the remaining variants, itself included, reaches its own.
2. Remove it, and repeat. A p-value is never below that of a variant removed earlier.
3. Last, raise each to the least p-value that `Studentiser` allows that variant. This can break the
   order: a leader with three trades may end above the runner-up.
"""

import math
from collections.abc import Sequence

from luckiest.comparison._stepdown import Records, Stepdown


class RomanoWolf(Stepdown):
    """Made from the observed t of each lead, ascending."""

    def add(self, t: Sequence[float]) -> None:
        records: Records = []
        largest = -math.inf
        for position, value in enumerate(t):
            if value > largest:
                largest = value
                records.append((position, largest))
        self.count(records)

    def adjusted_pvalues(self, least_pvalues: Sequence[float], resamples: int) -> list[float]:
        return [max(p, least) for p, least in zip(self.pvalues(resamples), least_pvalues)]
