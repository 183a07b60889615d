"""Draws resamples of every variant at once, for the tests in other modules.

Two series are resampled for each variant:

- Its *lead* is its alpha or active return. Without a benchmark, the lead is its own return.
- Its *influence series* holds each period's first-order effect on its Sharpe ratio.

A resample is a set of *blocks* of consecutive periods, so only each block's sum is needed.

Block sums are rounded to integers. For each block, the sums of all the variants are then packed
into one large integer, in which each sum occupies a 32-bit field called a *lane* (see `Lanes`).
Adding two such integers adds all their lanes at once. So one resample of all the variants is just
the sum of a few hundred large integers.

The block sums are centred, so a resample is pure noise: a history in which every true mean and
Sharpe ratio is 0.
"""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from luckiest._numerics import LIMIT, Lanes
from luckiest.comparison._blocks import Blocking

# A resample may draw the same block several times, and `_total` can save additions by counting
# those repeats. The counting pays off only if (number of lanes) * (blocks in a resample) is at
# least this large.
_WORTH_GROUPING = 100_000


class Resample(NamedTuple):
    """Totals over the blocks that were drawn, in the integer units of the `Resampler`."""

    lead_sums: Sequence[int]
    # For each lead, the sum of squared deviations of the drawn block sums from their mean.
    centred_squares: list[float]
    sharpe_sums: Sequence[int]


class Resampler:
    """Draws the same blocks for every series, which preserves the correlations between them.

    Attributes:
        lead_units: for each lead, the factor that converts `Resample.lead_sums` to a mean return.
        usual_squares: for each lead, the typical value of `Resample.centred_squares`: the number of
            blocks in a resample, times the mean square of the lead's block sums.
        sharpe_unit: the factor that converts `Resample.sharpe_sums` to errors in Sharpe ratios.
    """

    def __init__(
        self,
        leads: Sequence[Sequence[float]],
        influences: Sequence[Sequence[float]],
        blocking: Blocking,
        seed: int,
    ) -> None:
        """`leads` and `influences` hold each series' centred sums, one per possible block."""
        blocks = blocking.block_count
        # The most that one block may add to a lane. `LIMIT` is the largest value of a lane.
        lane_limit = LIMIT // blocks - 1

        # Each lead has its own scale, which preserves the precision of a lead with low volatility.
        # The square of each block sum gets a lane too, for the variance of a resample. To make the
        # squares fit, they are divided by `lane_limit` and rounded.
        peaks = [max(map(abs, sums)) for sums in leads]
        integer_leads = [_rounded(sums, peak / lane_limit) for sums, peak in zip(leads, peaks)]
        squares = [
            array("i", [(x * x + lane_limit // 2) // lane_limit for x in sums])
            for sums in integer_leads
        ]
        # Sharpe ratios are compared with each other, so they share one scale.
        step = max(max(map(abs, sums)) for sums in influences) / lane_limit or 1.0
        integer_sharpes = [_rounded(sums, step) for sums in influences]

        # A resample has blocks * length periods, which may differ a little from the history's
        # length. This factor converts a resample's sum to a mean, and rescales that mean to have
        # the variance of a mean over the history.
        sum_to_mean = 1 / math.sqrt(blocks * blocking.length * blocking.periods)
        self.lead_units = [sum_to_mean * peak / lane_limit for peak in peaks]
        self.usual_squares = [blocks * lane_limit * sum(own) / len(own) for own in squares]
        self.sharpe_unit = sum_to_mean * step

        # The last lane gives a packed integer its sign, and integers of the same sign add faster.
        # So the squares, which are never negative, go last.
        columns = [*integer_sharpes, *integer_leads, *squares]
        self._lane_count = len(columns)
        self._packed = list(map(Lanes(len(columns)).pack, zip(*columns)))  # one for each block
        self._blocking, self._seed, self._lane_limit = blocking, seed, lane_limit

    def resamples(self, draws: range) -> Iterator[Resample]:
        """Yield the resamples with these numbers. Each depends only on its number and the seed."""
        lanes, lead_count = Lanes(self._lane_count), len(self.lead_units)
        sharpe_count = self._lane_count - 2 * lead_count
        squares_start = sharpe_count + lead_count
        blocks, lane_limit = self._blocking.block_count, float(self._lane_limit)
        for draw in draws:
            totals = lanes.unpack(self._total(self._blocking.resample(self._seed, draw)))
            sums, squares = totals[sharpe_count:squares_start], totals[squares_start:]
            centred_squares = [
                square * lane_limit - total * total / blocks
                for total, square in zip(map(float, sums), squares)
            ]
            yield Resample(sums, centred_squares, totals[:sharpe_count])

    def _total(self, starts: Sequence[int]) -> int:
        """The packed sum of the blocks that were drawn. `starts` holds indices into `_packed`."""
        if self._lane_count * len(starts) < _WORTH_GROUPING:
            return sum(map(self._packed.__getitem__, starts))
        # Many blocks are drawn more than once. So add up all the blocks that were drawn twice and
        # double that sum, and likewise for every other count.
        by_count = defaultdict(list)
        for start, count in Counter(starts).items():
            by_count[count].append(self._packed[start])
        return sum(count * sum(group) for count, group in by_count.items())


def _rounded(values: Sequence[float], step: float) -> Sequence[int]:
    """The values as whole multiples of `step`."""
    return array("i", [round(value / step) for value in values])
