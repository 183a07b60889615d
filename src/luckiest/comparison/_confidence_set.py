"""The confidence set of the variants that may have the best true Sharpe ratio.

The method is multiple comparisons with the best, after Edwards and Hsu (1983). Each pair is
studentised as in Hansen, Lunde and Nason (2011). A *gap* is the difference between two Sharpe
ratios, and a variant's *rivals* are the other variants.

1. A variant's *deficit* is its largest shortfall from any rival, in standard errors of the gap
   between the two. Similar variants share most of their noise, so even a small gap between them can
   be significant.
2. If the variant were truly the best, only noise could put it behind. So its p-value is the share
   of resamples in which noise alone gives it a studentised gap, to some rival, that is at least as
   large as its deficit. Resampled gaps count in either direction. With skewed returns, the
   bootstrap puts the long tail of a gap on the wrong side, so a one-sided p-value could be too low.
3. The set holds every variant whose p-value is at least 1 - confidence.

Done exactly, steps 1 and 2 would compare every pair of variants. Two shortcuts save time:

- Step 1 tries only the rivals that are most likely to give the largest shortfall. That can only
  make the set larger.
- Step 2 resamples gaps for only a few representative variants, called the *stand-ins*. Each
  stand-in's largest gap to any of its rivals gives one null distribution. A variant's deficit is
  tested against each of those distributions, and the highest p-value is used.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from luckiest._core import sampled_pvalue
from luckiest._numerics import critical_value, upper_tail
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._observed import ObservedSharpe

# Each variant is compared with this many of the best variants. It is also compared with this many
# of the variants that rank just above it, since its near copies rank close to it.
_RIVALS = 8
# A gap's standard error is at least this share of the Sharpe ratio's own standard error. Otherwise,
# rounding error could make one copy of a variant look significantly better than another.
_MIN_GAP_ERROR_SHARE = 1e-4


class StandIn(NamedTuple):
    """A variant whose largest gap in each resample gives a null distribution for all variants."""

    position: int
    weights: list[float]  # for each rival, 1 / the standard deviation of the resampled gap to it


class Pairs:
    """The gaps between pairs of Sharpe ratios. `ratios` must be sorted from highest to lowest.

    A ratio's `block_sums` are the centred sums of its influence function, one for each block of
    periods that the bootstrap can draw.
    """

    def __init__(self, ratios: Sequence[ObservedSharpe], blocking: Blocking) -> None:
        self._ratios, self._blocking = ratios, blocking
        # `math.dist` is quick on tuples, but a tuple takes four times the memory of an array. So
        # only the most recently used variants have their block sums cached as tuples.
        self._sums = lru_cache(maxsize=4 * _RIVALS)(lambda at: tuple(ratios[at].block_sums))
        # A gap's standard error is a constant times the distance between two variants' block sums.
        # That constant is the standard error for a unit vector of `start_count` block sums.
        self._distance_to_error = blocking.error_of_mean([1.0] + [0.0] * (blocking.start_count - 1))

    def deficits(self) -> list[float]:
        """Each variant's deficit, converted from a t statistic to a z-score of equal p-value."""
        scores = []
        for own, ratio in enumerate(self._ratios):
            rivals = {own, *range(min(own, _RIVALS)), *range(max(0, own - _RIVALS), own)}
            t = max(
                (self._ratios[rival].sharpe - ratio.sharpe) / self._error(own, rival)
                for rival in rivals
            )
            scores.append(
                critical_value(max(upper_tail(t, self._blocking.block_count - 1), 1e-300))
            )
        return scores

    def stand_ins(self) -> list[StandIn]:
        """Choose the best, the median and the most central variant as stand-ins.

        The most central variant is the one whose block sums are closest to the mean block sums of
        all the variants. Its gaps to its various rivals are less correlated with each other than
        most variants' gaps are. So its largest gap tends to be high, which makes its null
        distribution a conservative one.
        """
        positions = range(len(self._ratios))
        columns = zip(*[ratio.block_sums for ratio in self._ratios])
        centre = tuple([sum(column) / len(column) for column in columns])
        central = min(positions, key=lambda own: math.dist(self._sums(own), centre))
        # `_error` includes a degrees-of-freedom correction, which the resampled gaps lack. This
        # factor removes the correction, and so gives the standard deviation of the resampled gaps.
        error_to_resampled_sd = math.sqrt(1 - self._blocking.length / self._blocking.periods)
        return [
            StandIn(
                own, [1 / (error_to_resampled_sd * self._error(own, rival)) for rival in positions]
            )
            for own in sorted({0, len(positions) // 2, central})
        ]

    def _error(self, own: int, rival: int) -> float:
        """The standard error of the gap between two Sharpe ratios, from their block sums."""
        error = self._distance_to_error * math.dist(self._sums(own), self._sums(rival))
        return max(error, _MIN_GAP_ERROR_SHARE * self._ratios[own].error, 1e-9)


class ConfidenceSet:
    """The null distribution of each stand-in's largest gap, gathered one resample at a time.

    A resample gives one integer for each variant, in `sharpe_sums`. That integer times `unit` is
    the noise in the variant's resampled Sharpe ratio.
    """

    def __init__(self, stand_ins: Sequence[StandIn], unit: float) -> None:
        self._stand_ins, self._unit = stand_ins, unit
        self._deficits: list[list[float]] = [[] for _ in stand_ins]  # from noise alone

    def add(self, sharpe_sums: Sequence[int]) -> None:
        """Record each stand-in's largest studentised gap to a rival, in either direction."""
        noises = list(map(float, sharpe_sums))
        for (position, weights), deficits in zip(self._stand_ins, self._deficits):
            own = noises[position]
            gaps = [(rival - own) * weight for rival, weight in zip(noises, weights)]
            deficits.append(self._unit * max(max(gaps), -min(gaps)))

    def merge(self, other: "ConfidenceSet") -> None:
        for deficits, more in zip(self._deficits, other._deficits):
            deficits += more

    def pvalues(self, observed: Sequence[float], resamples: int) -> list[float]:
        """The p-value of each observed deficit, as given by `Pairs.deficits`.

        A resampled deficit within 1e-6 of the observed one counts as a tie, and so as reaching it.
        """
        ordered = [sorted(deficits) for deficits in self._deficits]
        pvalues = []
        for deficit in observed:
            reached = max(resamples - bisect_left(draws, deficit - 1e-6) for draws in ordered)
            pvalues.append(sampled_pvalue(reached, resamples))
        return pvalues


def is_in_set(pvalue: float | None, confidence: float) -> bool:
    """Whether a variant is in the confidence set. A variant with no p-value is excluded."""
    level = round(1 - confidence, 12)  # in floats, 1 - 0.95 is above 0.05
    return pvalue is not None and pvalue >= level
