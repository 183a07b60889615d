"""The circular block bootstrap's layout: where blocks may start, and their sums.

A *block* is a run of consecutive periods, which may wrap from the last period to the first. Blocks
start only every `stride` periods, and the periods from one start to the next are a *bin*. A
*resample* is about as many blocks, drawn with replacement, as would cover the history.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import sub
from typing import NamedTuple

from luckiest._core import indices, stream
from luckiest._numerics import bins_of, critical_value

# Blocks start on a grid of at least this many points. More would add time and no information.
_STARTS = 256
BLOCK_FACTOR = 1.7  # studentised tests need longer blocks than Politis and White's


class Blocking(NamedTuple):
    periods: int
    length: int  # periods in a block
    stride: int  # periods between starts; it divides `length`
    dependence: float  # the Politis-White length that these blocks are meant for

    @classmethod
    def automatic(cls, periods: int, dependence: float) -> "Blocking":
        stride = max(1, periods // _STARTS)
        length = min(math.ceil(BLOCK_FACTOR * dependence), periods // 5)
        return cls(periods, stride * math.ceil(length / stride), stride, dependence)

    @classmethod
    def of_length(cls, periods: int, length: int) -> "Blocking":
        stride = max(1, periods // _STARTS)
        while length % stride:
            stride -= 1
        return cls(periods, length, stride, length / BLOCK_FACTOR)

    @property
    def blocks(self) -> int:
        """Blocks in a resample."""
        return round(self.periods / self.length)

    @property
    def starts(self) -> int:
        return math.ceil(self.periods / self.stride)

    def bins(self, values: Sequence[float]) -> list[Sequence[float]]:
        """The periods from each start to the next; the last bin wraps around."""
        series, wrapped = tuple(values), self.starts * self.stride - self.periods
        return bins_of(series + series[:wrapped], self.stride)

    def centred_sums(self, totals: Sequence[float]) -> list[float]:
        """From a total for each bin, the total of the block at each start, less their mean."""
        mean, bins_in_block = sum(totals) / len(totals), self.length // self.stride
        circle = (*totals, *totals[: bins_in_block - 1])
        running = list(accumulate([total - mean for total in circle], initial=0.0))
        return list(map(sub, running[bins_in_block:], running))  # at a block's end, less its start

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
        return small_sample_widening(degrees) * math.sqrt(self.blocks / degrees)


def small_sample_widening(degrees: float) -> float:
    """How much further out Student's t puts its 95th percentile than the normal does."""
    return critical_value(0.05, degrees) / critical_value(0.05)
