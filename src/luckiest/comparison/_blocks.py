"""The circular block bootstrap (Politis and Romano 1992): where blocks start, and their sums.

A *block* is a run of consecutive periods, which may wrap from the last period to the first. Blocks
start only at the points of a grid, called *starts*. The periods from one start to the next form a
*bin*. A *resample* draws blocks with replacement, until their total length is about that of the
history.

A bin is normally about 1/256 of the history, and a block is a whole number of bins. A block length
that the user gives might not split into equal bins. The bins then differ in length by one period.
For example, a block of 397 periods may have one bin of 199 periods and one of 198, and those two
lengths then alternate through the whole history.
"""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import sub
from typing import NamedTuple

from luckiest._core import indices, stream
from luckiest._numerics import autocorrelations, critical_value, mean_of
from luckiest._sweep import VariantEstimate

# The grid has at least this many starts, or one per period if the history is shorter than that. A
# finer grid would be slower and no more accurate.
_MIN_STARTS = 256
_MAX_GRID_REFINEMENT = 4  # the grid may be this many times finer, to make the bins equal in size
_BLOCK_FACTOR = 1.7  # studentised tests need blocks this many times the Politis-White length
_ENOUGH_BLOCKS = 50  # if the history holds this many blocks, their length costs almost no power
_FEW_BLOCKS = 15  # a history with fewer blocks is too short to show how many lags are correlated
_LAGS_TESTED = 5  # the number of autocorrelations that are tested for significance
_MAX_CORRELATION = 0.97  # a cap, since a bias-corrected autocorrelation can exceed 1


class Blocking(NamedTuple):
    """How a history is cut into blocks.

    Attributes:
        periods: the length of the history.
        length: the number of periods in a block.
        bins_in_block: the number of bins in a block.
        shared_correlation: the variants' mean first-order autocorrelation. It is None if the user
            chose the length, since the blocks are then assumed to cover all serial dependence.
    """

    periods: int
    length: int
    bins_in_block: int
    shared_correlation: float | None = None

    @classmethod
    def automatic(cls, periods: int, variants: Collection[VariantEstimate]) -> "Blocking":
        """Blocks that are long enough for every variant with significant serial dependence.

        Each variant needs 1.7 times Politis and White's (2004) block length, and all the variants
        share the longest of those lengths. But on a short history the estimated lengths are noisy,
        so the longest of many is nearly always large, and long blocks cost most of the test's
        power. So each variant's length is capped before the longest is chosen:

        - The cap is a fifth of the history if one of the variant's first five autocorrelations is
          significantly positive, after a Bonferroni correction for all the lags and variants.
        - Otherwise, the cap is 1/50 of the history.

        The longest capped length is then rounded up to a whole number of bins.
        """
        harmless_length = max(1, periods // _ENOUGH_BLOCKS)
        critical_z = critical_value(0.05 / _LAGS_TESTED / len(variants))
        length = 1
        for variant in sorted(variants, key=_needed_length, reverse=True):
            if _needed_length(variant) <= length:
                break
            z = max(autocorrelations(variant.returns, _LAGS_TESTED)) * len(variant.returns) ** 0.5
            cap = periods // 5 if z > critical_z else harmless_length
            length = max(length, min(_needed_length(variant), cap))
        stride = max(1, periods // _MIN_STARTS)
        bins_in_block = math.ceil(length / stride)
        shared_correlation = mean_of([variant.autocorrelation for variant in variants])
        return cls(periods, stride * bins_in_block, bins_in_block, shared_correlation)

    @classmethod
    def of_length(cls, periods: int, length: int) -> "Blocking":
        """Blocks of exactly the user's length, on the coarsest grid that fits that length."""
        max_width = max(1, periods // _MIN_STARTS)  # the most periods that a bin may hold
        # Prefer bins of equal width, unless a block would then need too many of them.
        equal_width = next(width for width in range(max_width, 0, -1) if length % width == 0)
        count_if_equal, count_if_unequal = length // equal_width, math.ceil(length / max_width)
        if count_if_equal <= _MAX_GRID_REFINEMENT * count_if_unequal:
            return cls(periods, length, count_if_equal)
        return cls(periods, length, count_if_unequal)

    @property
    def is_automatic(self) -> bool:
        """Whether the block length was estimated from the data, and not given by the user."""
        return self.shared_correlation is not None

    @property
    def stride(self) -> float:
        """The mean number of periods in a bin."""
        return self.length / self.bins_in_block

    @property
    def block_count(self) -> int:
        """The number of blocks in a resample."""
        return round(self.periods / self.length)

    @property
    def start_count(self) -> int:
        """The number of points on the grid, which is also the number of bins."""
        return self.bin_of(self.periods - 1) + 1

    def bin_of(self, period: int) -> int:
        """The index of the bin that holds this period."""
        return period * self.bins_in_block // self.length

    def bins(self, values: Sequence[float]) -> list[Sequence[float]]:
        """Cut a series into its bins. The last bin wraps around to the first periods."""
        pieces = _bin_slices(self.start_count, self.length, self.bins_in_block)
        series = tuple(values)
        circle = series + series[: pieces[-1].stop - self.periods]
        return [circle[piece] for piece in pieces]

    def centred_sums(self, totals: Sequence[float]) -> list[float]:
        """A series' sum over the block that begins at each start, less the mean of all those sums.

        `totals` holds the sum of the series in each bin.
        """
        count, mean = self.bins_in_block, sum(totals) / len(totals)
        circle = (*totals, *totals[: count - 1])
        running = list(accumulate([total - mean for total in circle], initial=0.0))
        return list(map(sub, running[count:], running))  # the running total's change over a block

    def resample(self, seed: int, draw: int) -> list[int]:
        """Draw one resample: the position on the grid at which each of its blocks starts."""
        return indices(stream(seed, "bootstrap", draw), self.block_count, self.start_count)

    def error_of_mean(self, sums: Sequence[float]) -> float:
        """The block bootstrap's standard error of a series' mean, from its `centred_sums`."""
        blocks = self.periods / self.length
        return math.hypot(*sums) / math.sqrt(len(sums) * (blocks - 1)) / self.length

    def variance_kept(self, variant: VariantEstimate) -> float:
        """The share of a variant's long-run variance that lies within blocks of this length.

        Blocks that are shorter than the serial dependence miss the covariance between blocks. For
        an AR(1) series with autocorrelation r, blocks of length L keep the share

            1 - 2 r (1 - r^L) / (L (1 - r^2)).

        A short history gives a poor estimate of r, so r is the larger of the variant's own
        autocorrelation and the mean autocorrelation of all the variants. It is never below 0.

        The formula is skipped, and the share is 1, in two cases:

        - The user chose the block length.
        - The blocks are as long as this variant needs, and a resample has at least 15 blocks.
        """
        is_covered = self.length >= _needed_length(variant) and self.block_count >= _FEW_BLOCKS
        if self.shared_correlation is None or is_covered:
            return 1.0
        r = max(0.0, variant.autocorrelation, self.shared_correlation)
        # Underestimating r does more harm when r is high, so r gets a proportional safety margin.
        r = min(r * (1 + 1 / math.sqrt(len(variant.returns))), _MAX_CORRELATION)
        return 1 - 2 * r * (1 - r**self.length) / (self.length * (1 - r * r))

    def widening(self) -> float:
        """The factor by which the Reality Check multiplies its resampled means.

        Those means are not studentised, so their distribution ignores the sampling error in the
        estimated variance. This factor widens the distribution to correct for that error.

        With m blocks, it is sqrt(m / (m - 1)) * t / z. Here t is the 5% critical value of Student's
        t with m - 1 degrees of freedom, and z is that of the normal distribution.
        """
        degrees = self.block_count - 1
        tail_ratio = critical_value(0.05, degrees) / critical_value(0.05)
        return tail_ratio * math.sqrt(self.block_count / degrees)


def _needed_length(variant: VariantEstimate) -> int:
    """The block length that one variant's serial dependence calls for."""
    return math.ceil(_BLOCK_FACTOR * variant.block_length)


@lru_cache(maxsize=1)  # every variant is cut in the same places
def _bin_slices(bins: int, length: int, bins_in_block: int) -> list[slice]:
    """The slice of the periods that each bin covers."""
    edges = [math.ceil(start * length / bins_in_block) for start in range(bins + 1)]
    return [slice(first, stop) for first, stop in pairwise(edges)]
