"""The counting behind a test that removes variants one at a time.

Variants are in ascending order of their observed statistic, and are removed from the last to the
first. So step k tests variant k while variants 0 to k remain. Its p-value is the share of resamples
whose statistic over those variants reaches `observed[k]`. Steps run from the last k down to 0, and
each p-value is raised to the largest so far.

A resample's statistic over variants 0 to k, such as their maximum, changes at only a few k: its
*records*. Between two records it is constant while `observed` ascends, so the steps that it reaches
form one run, whose end a bisection finds. We count where runs begin and end, and add up at the end.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from operator import add

from luckiest._core import sampled_pvalue

Records = list[tuple[int, float]]  # each k at which the statistic changes, and its new value


class Stepdown:
    def __init__(self, observed: Sequence[float]) -> None:
        self._observed = observed
        self._changes = [0] * (len(observed) + 1)  # the count at step k, less that at k - 1

    def count(self, records: Records) -> None:
        stops = [start for start, _ in records[1:]] + [len(self._observed)]
        for (start, statistic), stop in zip(records, stops):
            first_not_reached = bisect_right(self._observed, statistic, start, stop)
            self._changes[start] += 1
            self._changes[first_not_reached] -= 1

    def merge(self, other: "Stepdown") -> None:
        self._changes = list(map(add, self._changes, other._changes))

    def pvalues(self, resamples: int) -> list[float]:
        reached = list(accumulate(self._changes[:-1]))
        in_order_of_removal = accumulate(reversed(reached), max)
        return [sampled_pvalue(count, resamples) for count in in_order_of_removal][::-1]
