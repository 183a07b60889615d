"""The circular block bootstrap's layout: where blocks may start, and their sums.

A *block* is a run of consecutive periods, which may wrap from the last period to the first. Blocks
start only on a grid, and the periods from one start to the next are a *bin*. A *resample* is about
as many blocks, drawn with replacement, as would cover the history.

A block is a whole number of bins. Where its length has no divisor of a useful size, bins differ by
one period, in a pattern that repeats with each block: blocks of 397 have bins of 199 and 198.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import sub
from typing import NamedTuple

from luckiest._core import indices, stream
from luckiest._numerics import critical_value

# Blocks start on a grid of at least this many points. More would add time and no information.
_STARTS = 256
_MOST_CROWDING = 4  # bins of equal size are worth a grid this many times finer than is needed
_BLOCK_FACTOR = 1.7  # studentised tests need longer blocks than Politis and White's


class Blocking(NamedTuple):
    periods: int
    length: int  # periods in a block
    bins_in_block: int

    @classmethod
    def automatic(cls, periods: int, dependence: float) -> "Blocking":
        stride = max(1, periods // _STARTS)
        length = min(math.ceil(_BLOCK_FACTOR * dependence), periods // 5)
        bins_in_block = math.ceil(length / stride)
        return cls(periods, stride * bins_in_block, bins_in_block)

    @classmethod
    def of_length(cls, periods: int, length: int) -> "Blocking":
        widest = max(1, periods // _STARTS)
        divisor = next(stride for stride in range(widest, 0, -1) if length % stride == 0)
        fewest_bins, equal_bins = math.ceil(length / widest), length // divisor
        bins_in_block = equal_bins if equal_bins <= _MOST_CROWDING * fewest_bins else fewest_bins
        return cls(periods, length, bins_in_block)

    @property
    def stride(self) -> float:
        """The periods in a bin, on average."""
        return self.length / self.bins_in_block

    @property
    def blocks(self) -> int:
        """Blocks in a resample."""
        return round(self.periods / self.length)

    @property
    def starts(self) -> int:
        return self.bin_of(self.periods - 1) + 1

    def bin_of(self, period: int) -> int:
        return period * self.bins_in_block // self.length

    def bins(self, values: Sequence[float]) -> list[Sequence[float]]:
        """The periods from each start to the next; the last bin wraps around."""
        pieces = _bin_slices(self.starts, self.length, self.bins_in_block)
        series = tuple(values)
        circle = series + series[: pieces[-1].stop - self.periods]
        return [circle[piece] for piece in pieces]

    def centred_sums(self, totals: Sequence[float]) -> list[float]:
        """From a total for each bin, the total of the block at each start, less their mean."""
        count, mean = self.bins_in_block, sum(totals) / len(totals)
        circle = (*totals, *totals[: count - 1])
        running = list(accumulate([total - mean for total in circle], initial=0.0))
        return list(map(sub, running[count:], running))  # at a block's end, less at its start

    def resample(self, seed: int, draw: int) -> list[int]:
        """The start of each of its blocks, as a position on the grid."""
        return indices(stream(seed, "bootstrap", draw), self.blocks, self.starts)

    def error_of_mean(self, sums: Sequence[float]) -> float:
        """A series' standard error, from its `centred_sums`."""
        blocks = self.periods / self.length
        return math.hypot(*sums) / math.sqrt(len(sums) * (blocks - 1)) / self.length

    def widening(self) -> float:
        """For draws that are not studentised, which must allow for their scale being estimated."""
        degrees = self.blocks - 1
        further_out = critical_value(0.05, degrees) / critical_value(0.05)  # Student's t's tail
        return further_out * math.sqrt(self.blocks / degrees)


@lru_cache(maxsize=1)  # every variant is cut in the same places
def _bin_slices(bins: int, length: int, bins_in_block: int) -> list[slice]:
    edges = [math.ceil(start * length / bins_in_block) for start in range(bins + 1)]
    return [slice(first, stop) for first, stop in pairwise(edges)]
