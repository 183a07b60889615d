"""The tests for an edge, which all receive the same resamples, one at a time.

Each test is constructed from the observed statistics, and `add` gives it one resample. The
resamples are divided among parallel tasks, so `merge` adds in the counts of the same test from
another task. The tests share no state, except that those which use t statistics get them from one
`Studentiser`.

A variant's *lead* is its alpha or active return over the benchmark. A resampled statistic *reaches*
an observed statistic if it is at least as large.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress
from operator import add, lt, mul

from luckiest._core import sampled_pvalue
from luckiest._numerics import critical_value
from luckiest.comparison._resampler import Resample


def handicap_threshold(periods: int) -> float:
    """The t below which Hansen (2005) takes a variant to be clearly worse than the benchmark."""
    return -math.sqrt(2 * math.log(math.log(periods)))


def exceedance_pvalue(draws: Iterable[float], t: float, resamples: int) -> float:
    """The Monte Carlo p-value of `t`, or 0 if no resample reaches it.

    `resamples` is the total number of resamples, and `draws` holds the statistics of only some of
    them. The other resamples count as not reaching `t`.
    """
    reached = sum(draw >= t for draw in draws)
    return sampled_pvalue(reached, resamples) if reached else 0.0


class Spa:
    """Does any variant beat the benchmark? The test for superior predictive ability, Hansen (2005).

    1. The statistic is the largest t of any lead, or 0 if all are negative.
    2. Resamples are centred, as if every variant tied with the benchmark. That overrates the
       variants that are clearly worse, which lowers the test's power. So a variant whose observed
       t is below -sqrt(2 log log periods) gets a *handicap*: its observed t, which is negative, is
       added to each of its resampled t's. This is Hansen's consistent recentring.
    3. The p-value is the share of resamples whose statistic reaches the observed one.
    """

    def __init__(self, ascending_t: Sequence[float], periods: int) -> None:
        threshold = handicap_threshold(periods)
        self._observed_t = ascending_t
        self._handicaps = [t for t in ascending_t if t < threshold]  # these leads come first
        self.statistics: list[float] = []

    def add(self, t: Sequence[float]) -> None:
        """Record one resample's statistic, from each lead's t in it."""
        handicapped, others = map(add, t, self._handicaps), t[len(self._handicaps) :]
        self.statistics.append(max([0.0, *handicapped, *others]))

    def merge(self, other: "Spa") -> None:
        self.statistics += other.statistics

    def pvalues(self, pvalue_floors: Sequence[float]) -> list[float]:
        """For each lead, the share of resamples whose statistic reaches its t.

        Each share is raised, if necessary, to that lead's lower bound in `pvalue_floors`. The SPA
        p-value is the lowest of the results, which usually belongs to the lead with the best t.
        """
        statistics, resamples = sorted(self.statistics), len(self.statistics)
        return [
            max(least, sampled_pvalue(resamples - bisect_left(statistics, t), resamples))
            for t, least in zip(self._observed_t, pvalue_floors)
        ]


class RomanoWolf:
    """Which variants beat the benchmark? The stepdown test of Romano and Wolf (2005).

    1. Take the remaining variant with the largest observed t. Its p-value is the share of resamples
       in which some remaining variant's resampled t reaches that observed t.
    2. Remove it, and repeat. A p-value is never below that of a variant removed earlier.
    3. Finally, each p-value is raised, if necessary, to that variant's lower bound in
       `pvalue_floors`. A variant with few trades has such a bound, since all its trades may have
       won by luck. So does a variant with a few large losses (see `Studentiser`). The bounds can
       change the order: a winner with two large losses may end with a higher p-value than the
       runner-up.

    The implementation avoids one comparison per variant per step:

    - Variants are in ascending order of their observed t. So when variant k is tested, variants 0
      to k remain, and the resample's statistic is the running maximum of its t's up to k.
    - That running maximum rises at only a few positions, called *records*.
    - From one record to the next, the maximum is constant, while the observed t rises. So the
      variants whose observed t that maximum reaches form a consecutive run, which begins at the
      record. A bisection finds the end of the run.
    - Each run adds 1 to a counter where it begins, and subtracts 1 where it ends. After the last
      resample, the cumulative sum of the counters gives the count for each variant.
    """

    def __init__(self, ascending_t: Sequence[float]) -> None:
        self._observed_t = ascending_t
        self._count_differences = [0] * (len(ascending_t) + 1)  # count for k minus count for k - 1

    def add(self, t: Sequence[float]) -> None:
        """Add 1 to the count of each variant k whose observed t is reached by max(t[: k + 1])."""
        records = []
        largest = -math.inf
        for position, value in enumerate(t):
            if value > largest:
                largest = value
                records.append(position)
        for start, stop in zip(records, [*records[1:], len(t)]):
            first_not_reached = bisect_right(self._observed_t, t[start], start, stop)
            self._count_differences[start] += 1
            self._count_differences[first_not_reached] -= 1

    def merge(self, other: "RomanoWolf") -> None:
        self._count_differences = list(map(add, self._count_differences, other._count_differences))

    def adjusted_pvalues(self, pvalue_floors: Sequence[float], resamples: int) -> list[float]:
        """Each lead's stepdown p-value, which controls the family-wise error rate."""
        reached = list(accumulate(self._count_differences[:-1]))
        in_order_of_removal = list(accumulate(reversed(reached), max))
        return [
            max(sampled_pvalue(count, resamples), least)
            for count, least in zip(reversed(in_order_of_removal), pvalue_floors)
        ]


class Discoveries:
    """Which variants are worth keeping? The step-up test of Benjamini and Hochberg (1995).

    1. A lead's p-value is the share of resampled t's that reach its observed t, pooled over all the
       leads (Storey and Tibshirani 2003). Without pooling, no p-value could be below
       1 / (resamples + 1), which is too high to find a few real edges among many variants.
    2. Keep the k lowest p-values, for the largest k at which the k-th is at most fdr * k / trials.
    """

    def __init__(self, ascending_t: Sequence[float], fdr: float) -> None:
        self._observed_t, self._fdr = ascending_t, fdr
        self._least_t = critical_value(fdr)  # a t below this has a p-value above `fdr`
        # Item k counts the resampled t's that reach the observed t of exactly k leads.
        self._counts_by_leads_reached = [0] * (len(ascending_t) + 1)

    def add(self, t: Sequence[float]) -> None:
        least = self._least_t
        for value in [value for value in t if value >= least]:
            self._counts_by_leads_reached[bisect_right(self._observed_t, value)] += 1

    def merge(self, other: "Discoveries") -> None:
        self._counts_by_leads_reached = list(
            map(add, self._counts_by_leads_reached, other._counts_by_leads_reached)
        )

    def kept(self, pvalue_floors: Sequence[float], resamples: int, trials: int) -> list[bool]:
        """Whether each lead is a discovery, in ascending order of t."""
        reached = list(accumulate(reversed(self._counts_by_leads_reached[1:])))[::-1]
        pvalues = [
            max(sampled_pvalue(count, resamples * len(reached)), floor) if t >= self._least_t else 1
            for t, count, floor in zip(self._observed_t, reached, pvalue_floors)
        ]
        passing = [p for k, p in enumerate(sorted(pvalues), 1) if p <= self._fdr * k / trials]
        return [bool(passing) and pvalue <= passing[-1] for pvalue in pvalues]


class RealityCheck:
    """Does any variant beat the benchmark? The Reality Check, White (2000).

    1. The statistic is the largest mean lead. It is not studentised, so volatile variants dominate
       it.
    2. The p-value is the share of centred resamples whose largest mean reaches the observed one.

    `units` holds, for each lead, the factor that converts its sum in a resample to a mean. Each
    resampled mean is also multiplied by `widening`, to correct for error in the estimated variance.
    """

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


class Studentiser:
    """Each lead's t in a resample, with a guard for results that rest on a few large blocks.

    To *studentise* is to divide a resample's mean by a standard error from that resample's own
    blocks.

    If a variant's result rests on a few large blocks, it has almost no variance in a resample that
    misses them. Its resampled t is then huge, which would raise the critical value for every other
    variant. So the variance in a resample has a floor.

    But the floor on the variance could make that variant's own p-value too small. Take a strategy
    that earns a steady premium and has had two crashes. It has a very high t in any resample that
    misses both crashes. That shows that luck alone can give it a high t, and the floor would hide
    this evidence. So whenever the floor applies, we also record the *unfloored* t. The share of
    resamples in which the variant's unfloored t reaches its observed t is then a lower bound on its
    p-value.
    """

    def __init__(self, usual_squares: Sequence[float], blocks: int) -> None:
        # `usual_squares` holds each lead's typical sum of squared block sums in a resample. The
        # floor is under a quarter of that typical value, so resamples seldom fall below it.
        # With few blocks the sum of squares varies more, so the floor's share is lower.
        share = blocks / (blocks + 10) / 4
        self._floors = [share * usual for usual in usual_squares]
        self._correction = math.sqrt((blocks - 1) / blocks)
        self.unfloored: list[list[float]] = [[] for _ in usual_squares]  # positive t's only

    def add(self, resample: Resample) -> list[float]:
        """Count this resample, and return each lead's t in it."""
        # With m blocks, and SS the sum of squared deviations of the block sums,
        #     t = (sum / m) / sqrt(SS / (m - 1) / m) = correction * sum / sqrt(SS).
        sums, squares = resample.lead_sums, list(resample.centred_squares)
        correction, sqrt = self._correction, math.sqrt
        is_below_floor = map(lt, resample.centred_squares, self._floors)
        for lead in compress(range(len(sums)), is_below_floor):
            if sums[lead] > 0:
                ss = squares[lead]  # it may be 0, or just below it by rounding
                t = correction * sums[lead] / sqrt(ss) if ss > 0 else math.inf
                self.unfloored[lead].append(t)
            squares[lead] = self._floors[lead]
        return [correction * total / sqrt(ss) for total, ss in zip(sums, squares)]

    def merge(self, other: "Studentiser") -> None:
        self.unfloored = list(map(add, self.unfloored, other.unfloored))

    def pvalue_floors(self, observed_t: Sequence[float], resamples: int) -> list[float]:
        """The lower bound on each lead's p-value, from its unfloored t statistics."""
        pairs = zip(self.unfloored, observed_t)
        return [exceedance_pvalue(draws, t, resamples) for draws, t in pairs]
