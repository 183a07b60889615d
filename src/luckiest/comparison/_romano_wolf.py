"""Which variants beat the benchmark? The stepdown test of Romano and Wolf (2005).

1. Take the variant with the largest t. Its p-value is the share of resamples in which the largest
   t of the remaining variants, itself included, reaches its own.
2. Remove it, and repeat. A p-value is never below that of a variant removed earlier.
3. Last, raise each to the least p-value that `Studentiser` allows that variant. This can break the
   order: a leader with three trades may end above the runner-up.

Variants are in ascending order of their observed t, so variant k is tested while 0 to k remain. A
resample's largest t over 0 to k rises at only a few k: its *records*. Between two records it is
constant while the observed t ascends, so the variants that it reaches form one run, whose end a
bisection finds. We count where runs begin and end, and add up at the end.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from operator import add

from luckiest._core import sampled_pvalue


class RomanoWolf:
    def __init__(self, ascending_t: Sequence[float]) -> None:
        self._observed_t = ascending_t
        self._changes = [0] * (len(ascending_t) + 1)  # the count for variant k, less that for k - 1

    def add(self, t: Sequence[float]) -> None:
        records = []
        largest = -math.inf
        for position, value in enumerate(t):
            if value > largest:
                largest = value
                records.append(position)
        for start, stop in zip(records, [*records[1:], len(t)]):
            first_not_reached = bisect_right(self._observed_t, t[start], start, stop)
            self._changes[start] += 1
            self._changes[first_not_reached] -= 1

    def merge(self, other: "RomanoWolf") -> None:
        self._changes = list(map(add, self._changes, other._changes))

    def adjusted_pvalues(self, least_pvalues: Sequence[float], resamples: int) -> list[float]:
        reached = list(accumulate(self._changes[:-1]))
        in_order_of_removal = list(accumulate(reversed(reached), max))
        return [
            max(sampled_pvalue(count, resamples), least)
            for count, least in zip(reversed(in_order_of_removal), least_pvalues)
        ]
