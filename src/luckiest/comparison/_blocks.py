"""The circular block bootstrap's layout: where blocks may start, and their sums."""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import sub
from typing import NamedTuple

from luckiest._core import indices, stream
from luckiest._numerics import bins_of

# Blocks start on a grid of at least this many points. More would add time and no information.
_STARTS = 256
BLOCK_PER_REACH = 1.7  # studentised tests need longer blocks than Politis and White's


class Blocking(NamedTuple):
    periods: int
    length: int  # periods in a block
    stride: int  # periods between starts; it divides `length`

    @classmethod
    def automatic(cls, periods: int, reach: float) -> "Blocking":
        """`reach` is the largest Politis-White length."""
        stride = max(1, periods // _STARTS)
        length = min(math.ceil(BLOCK_PER_REACH * reach), periods // 5)
        return cls(periods, stride * math.ceil(length / stride), stride)

    @classmethod
    def of_length(cls, periods: int, length: int) -> "Blocking":
        strides = range(max(1, periods // _STARTS), 0, -1)
        return cls(periods, length, next(stride for stride in strides if length % stride == 0))

    @property
    def blocks(self) -> int:
        """Blocks in a resample."""
        return round(self.periods / self.length)

    @property
    def starts(self) -> int:
        return math.ceil(self.periods / self.stride)

    def bins(self, values: Sequence[float]) -> list[Sequence[float]]:
        """The periods from each start to the next; the last bin wraps around."""
        series = tuple(values)
        return bins_of(series + series[: -self.periods % self.stride], self.stride)

    def centred_sums(self, bins: Sequence[float]) -> list[float]:
        """From a total for each bin, the total of the block at each start, less their mean."""
        mean, span = sum(bins) / len(bins), self.length // self.stride
        running = list(
            accumulate([total - mean for total in (*bins, *bins[: span - 1])], initial=0.0)
        )
        return list(map(sub, running[span:], running))

    def resample(self, seed: int, draw: int) -> list[int]:
        return indices(stream(seed, "bootstrap", draw), self.blocks, self.starts)

    def error_of_mean(self, sums: Sequence[float]) -> float:
        """A series' standard error, from its blocks at every start."""
        blocks = self.periods / self.length
        return math.hypot(*sums) / math.sqrt(len(sums) * (blocks - 1)) / self.length
