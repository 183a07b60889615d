"""A variant's key in any half, from sums over the half's blocks and one product.

Every built-in metric orders variants as their *key* does:

    key = total / denominator**power

The total of the returns and the denominator both add up over blocks, but the power does not. So we
replace denominator**-power by a straight line, fitted over the denominators that this variant's
halves can have. Measured from the average half, that gives

    line key = (constant + x) * (1 + y)
             = constant + linear + x * y,    where linear = x + constant * y.

`constant` is the line key of the average half. x is what the half's total adds to it, and y is
the share that the half's denominator adds. x, y and the linear term are each a sum of one number
for every block in the half. Over all blocks they sum to 0, so in a half's complement they change
sign, and the *cross term* x * y stays the same.
"""

import math
from typing import NamedTuple

from luckiest.selection._scores import BlockSums
from luckiest.sharpe import FLAT, Blocks, Sharpe

_WIDEST_RATIO = 6  # of denominator**power between halves; it keeps a line's error under 0.61
_LARGEST_Y = 0.9  # `_bound` relies on y staying below 1 once it is rounded


class Line(NamedTuple):
    """One variant's line key. Each list has one number for each block."""

    constant: float
    linear: list[float]
    x: list[float]
    y: list[float]
    largest_sum: float  # no half has a linear term or an x that is larger in size
    largest_y: float  # in size, in any half
    relative_error: float  # the most that the two keys differ by, as a share of either

    @property
    def largest_change(self) -> float:
        """No half's line key is further from `constant` than this."""
        return self.largest_sum * (1 + self.largest_y)


def fit_line(sums: BlockSums, blocks: Blocks) -> Line | None:
    """None if the variant's halves differ too much for one line to be of use."""
    size, power = sums.size, sums.metric.power
    mean_total = sum(blocks.totals) / sums.blocks
    mean_denominator = sum(blocks.denominators) / sums.blocks
    height, relative_slope, relative_error = 1.0, 0.0, 0.0  # exact when the power is 0
    if power:
        low, high = sums.extremes(blocks.denominators)
        if low <= 0 or high > low * _WIDEST_RATIO ** (1 / power) or may_be_flat(sums, blocks):
            return None
        slope, root, relative_error = _straighten(power, low, high)
        from_root = size * mean_denominator - root
        height, relative_slope = slope * from_root, 1 / from_root

    constant = height * size * mean_total
    x = [height * (total - mean_total) for total in blocks.totals]
    y = [relative_slope * (denominator - mean_denominator) for denominator in blocks.denominators]
    linear = [block_x + constant * block_y for block_x, block_y in zip(x, y)]
    largest_sum = max(map(abs, sums.extremes(linear) + sums.extremes(x)))
    largest_y = max(map(abs, sums.extremes(y)))
    if largest_y > _LARGEST_Y:
        return None
    return Line(constant, linear, x, y, largest_sum, largest_y, relative_error)


def _straighten(power: float, low: float, high: float) -> tuple[float, float, float]:
    """The line slope * (d - root) that follows d**-power from low to high, and its relative error.

    The chord between the two ends lies above the curve, by a factor from 1 to some peak. Dividing
    it by sqrt(peak) leaves it within a factor of sqrt(peak) of the curve, on either side.
    """
    high *= 1 + 1e-6  # a range that is too narrow would leave the slope to rounding
    chord_slope = (high**-power - low**-power) / (high - low)
    root = high - high**-power / chord_slope
    peak_at = root * power / (power + 1)  # where (d - root) * d**power has a derivative of 0
    factor = math.sqrt(chord_slope * (peak_at - root) * peak_at**power)
    return chord_slope / factor, root, abs(factor - 1)


def may_be_flat(sums: BlockSums, blocks: Blocks) -> bool:
    """A half that does not vary has a Sharpe ratio of 0, which does not follow its key."""
    if not isinstance(sums.metric, Sharpe) or min(blocks.spreads) > FLAT * max(blocks.squares):
        return False
    flat = sum(spread < FLAT * square for spread, square in zip(blocks.spreads, blocks.squares))
    return flat >= sums.size
