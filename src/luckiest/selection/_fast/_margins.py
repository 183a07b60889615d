"""Every variant against one score, the *bar*, in one half. Exact ranks depend on this bound.

A variant's key is total / denominator^power (see `_line`). Squaring removes the root, and with it
the need for a line. A key is further from 0 than the bar's key, k, when its *margin* is positive:

    margin = total^2 - k^2 * divisor,    where divisor = denominator^(2 * power).

That and the sign of the total place the variant above or below the bar. Each variant has its own
scale, chosen to fill a lane, which leaves the sign of its margin alone. `_packed` gives the total,
its square and the divisor as whole numbers, each too low by less than its number of terms, and k^2
is rounded down to the whole number u. So the true margin lies between

    square - u * divisor + (the square's terms)                                     and
    square - u * divisor - (the largest divisor) - u * (the divisor's terms).

The floats that these start from, and the plain scores, are good to far less than one unit, so each
end is moved out by `_FLOATING_POINT`. That needs units far above a tie, which `_FEWEST_STEPS` sees
to. A variant whose score may not follow its key is never placed, and is left to plain scoring.
"""

import math

from luckiest._numerics import Lanes
from luckiest.selection._fast._bound import finest_step
from luckiest.selection._fast._line import may_be_flat
from luckiest.selection._fast._packed import SquaredSums, Sums
from luckiest.selection._scores import BlockSums
from luckiest.sharpe import Blocks

_TOP_BIT = 2**31
_LARGEST_SQUARE = 2**30 - 2**10  # twice this still fits a lane
_LARGEST_U = 2**15
_LARGEST_DIVISOR = _LARGEST_SQUARE // _LARGEST_U + 1
_FLOATING_POINT = 1
_FEWEST_STEPS = 2**10  # of the filter's finest, in the largest key
_TINY_TOTAL = 1e-100  # below this, squares may have lost their digits
_HUGE_KEY = 1e40  # above this, scaling a divisor could overflow


class Margins:
    """Compares variants with bars whose keys are up to `largest_key` in size.

    A larger bar is allowed, and leaves in doubt every variant beyond that size. A set of variants
    is a *mask*, in which the top bit of each member's lane is set.
    """

    def __init__(self, sums: BlockSums, largest_key: float) -> None:
        self._key = sums.metric.key
        self._largest_key = max(min(largest_key, _HUGE_KEY), _FEWEST_STEPS * finest_step(sums))
        lanes = Lanes(len(sums.variants))
        scaled = [_scaled(sums, blocks, self._largest_key) for blocks in sums.variants]
        zeros = [0.0] * sums.blocks
        totals, divisors = zip(*[both or (zeros, zeros) for both in scaled])
        totals_by_block, divisors_by_block = list(zip(*totals)), list(zip(*divisors))
        divisor_kind = SquaredSums if sums.metric.power == 1 else Sums
        self._divisors = divisor_kind(lanes, divisors_by_block)
        self._every = _TOP_BIT * lanes.ones

        # Totals and margins are held at their highest, and with `_TOP_BIT` added. That bit is then
        # set in just those lanes where the true number may be 0 or more.
        total_error = Sums.terms(sums.size) + _FLOATING_POINT
        self._totals = Sums(lanes, totals_by_block, _TOP_BIT + total_error)
        # Taking such a total from this gives the same for minus the total.
        self._mirror = (2 * _TOP_BIT + total_error + _FLOATING_POINT) * lanes.ones
        square_error = SquaredSums.terms(sums.size) + _FLOATING_POINT
        self._squares = SquaredSums(lanes, totals_by_block, _TOP_BIT + square_error)
        # From the highest margin down to the lowest, for each number of bits in u.
        least_width = square_error + _LARGEST_DIVISOR + _FLOATING_POINT
        self._widths = [
            (least_width + 2**bits * divisor_kind.terms(sums.size)) * lanes.ones
            for bits in range(_LARGEST_U.bit_length() + 1)
        ]

    def beside(self, half: int, bar: float) -> tuple[int, int]:
        """The variants that are surely above the bar in this half, and those that may reach it."""
        key = self._key(bar) / self._largest_key
        is_held = not -1 <= key <= 1
        u = _LARGEST_U if is_held else int(key * key * _LARGEST_U)
        margins = self._squares.over(half) - u * self._divisors.over(half)
        totals = self._totals.over(half)
        on_its_side = (self._mirror - totals if key < 0 else totals) & self._every
        maybe_beyond = margins & on_its_side
        surely_beyond = 0 if is_held else (margins - self._widths[u.bit_length()]) & on_its_side
        if key < 0:
            return maybe_beyond ^ self._every, surely_beyond ^ self._every
        return surely_beyond, maybe_beyond


def mask_of(variant: int) -> int:
    return _TOP_BIT << 32 * variant


def variants_in(mask: int) -> list[int]:
    """The members of a mask, in order."""
    members = []
    while mask:
        top = mask.bit_length() - 1
        members.append(top // 32)
        mask ^= 1 << top
    return members[::-1]


def _scaled(
    sums: BlockSums, blocks: Blocks, largest_key: float
) -> tuple[list[float], list[float]] | None:
    """For each block, its total and its part of the divisor, in the units of the variant's lane.

    None if the variant cannot be placed. Its lane then holds zeros, which are always in doubt.
    """
    power = sums.metric.power
    denominators = blocks.denominators if power else [1 / sums.size] * sums.blocks
    root = 2 if power == 1 else 1  # the divisor is the sum of the denominators to this power
    largest_total = max(map(abs, [*sums.extremes(blocks.totals), *blocks.totals]))
    largest_divisor = sums.extremes(denominators)[1] ** root
    largest = max(largest_total, largest_key * math.sqrt(largest_divisor))
    if largest < _TINY_TOTAL or may_be_flat(sums, blocks):
        return None
    scale = math.sqrt(_LARGEST_SQUARE) / largest
    divisor_scale = (scale * largest_key / math.sqrt(_LARGEST_U)) ** (2 / root)
    return [total * scale for total in blocks.totals], [d * divisor_scale for d in denominators]
