"""How far an approximate key can be from the true one. The filter is exact only if this holds.

`_line` defines the true key K and the line key L = constant + linear + x * y. `_keys` computes L
on a `Grid` of whole numbers, which gives the approximate key A. Keys and errors are counted here
in the grid's *steps*.

1. From A to L. A sum over a half's blocks is off by at most r of its own units (`sum_error`):
   half a unit for each group of four blocks, and a little for each block. For y that unit, a
   *y-unit*, is 2^-y_point. Write x' and y' for the sums as computed, and note that

       x' * y' - x * y = (x' - x) * y' + x * (y' - y).

   So |A - L| <= E, the total of the `Errors`:

       constant        1/2                      the constant is rounded to a whole step
       linear          r                        the linear term is a sum
       x               r * (largest y')         (x' - x) * y' above
       y               (largest x) * r y-units  x * (y' - y) above
       product         1/2 for each bit of y'   `multiply` cuts each partial product short
       shortcut        |constant| * largest y^2 when the linear term stands in for x, to save a sum:
                                                linear * y = x * y + constant * y^2
       floating_point  1/16                     the line and the plain scores are themselves floats

   A key has under 2^24 steps, and a sum has at most n = 2,000 terms: 1,000 blocks, and their
   flipped twins in a null draw. Each of n additions rounds a total of at most n terms, so the sum
   loses under 2^24 * n^2 * 2^-53 = 1/134 of a step. The few roundings within each term add only a
   few times 1 / n of that, so 1/16 is ample.

2. From L to K. The line is off by a share e < 1, its `relative_error`: |L - K| <= e * |L|, and
   also <= e * |K|. With |L| <= |A| + E, and likewise for K,

       |A - K| <= E * (1 + e) + e * |A|    and    |A - K| <= E + e * |K|.

   The first brackets K when we know A. The second brackets A when we know a limit on K.

3. Ties. Scores that tie must never be told apart by their keys. A step is at least four ties wide
   (`finest_step`), so we add `_TIE` = 1/4 to E.

4. The `Band` that the filter applies is `steps` + |A| * `share`, with a share of at least e. The
   planes give |A| less half a step, which costs e / 2. Their product with the share drops its
   fraction, which costs `_FRACTION` = 1. The filter asks whether a key is strictly beyond a
   band's edge, so the edge must itself be out of reach, which costs `_STRICT` = 1. In all,

       steps = ceil((E + _TIE) * (1 + e) + e / 2) + _FRACTION + _STRICT.

5. Overflow. A must not wrap around. The four terms that grow with r are at most r (linear), r (x,
   as |y'| <= 1), 2r (y, as a y-unit is 2^-(width - 2) and |x| < 2^(width - 1)) and 4r (shortcut,
   which is not taken above that). The others add up to less than `width`. So the grid leaves
   8r + width steps of room beyond the largest line key.

A variant with no line gets A by rounding its plain score's key, which `ROUNDED_BAND` covers. A key
or a band's edge that would leave the grid is held at its end, and then stands for everything
beyond: nothing is surely above the top, or surely below the bottom.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from luckiest.selection._fast import _planes as planes
from luckiest.selection._fast._line import Line
from luckiest.selection._fast._planes import Planes
from luckiest.selection._scores import BlockSums
from luckiest.sharpe import TIE

_FLOATING_POINT = 1 / 16
_TIE = 1 / 4
_FRACTION = 1
_STRICT = 1
_SHARE_BITS = 4  # a band's share is rounded up to so many binary digits
_LARGEST_SHORTCUT = 4  # in sum errors; above it, the cells left in doubt cost more than a sum


class Errors(NamedTuple):
    """The terms of E, in steps."""

    constant: float
    linear: float
    x: float
    y: float
    product: float
    shortcut: float
    floating_point: float


class Band(NamedTuple):
    """A key and its true value differ by less than `steps` plus `share` of either's size."""

    share: float
    steps: int

    def above(self, keys: Planes, every: int) -> Planes:
        """The upper edge around each key."""
        # The top plane is the sign, and inverting a key negates it.
        negative = keys[-1] ^ every
        sizes = [plane ^ negative for plane in keys[:-1]]
        # sizes * share, as (sizes * a small whole number) >> shift
        shift = _SHARE_BITS - math.frexp(self.share)[1]
        shares = planes.times(sizes, math.ceil(self.share * 2**shift))[shift:]
        steps = planes.constant(self.steps, self.steps.bit_length(), every)
        return planes.add_capped(planes.add_capped(keys, shares), steps)

    def below(self, keys: Planes, every: int) -> Planes:
        """The lower edge around each key."""
        return planes.invert(self.above(planes.invert(keys, every), every), every)


def _band(error: float, relative_error: float) -> Band:
    steps = (error + _TIE) * (1 + relative_error) + relative_error / 2
    return Band(share=relative_error, steps=math.ceil(steps) + _FRACTION + _STRICT)


ROUNDED_BAND = _band(1 / 2 + _FLOATING_POINT, 0.0)


class Grid(NamedTuple):
    """The whole numbers in which keys are computed. All are centred, as `_planes` explains."""

    step: float  # the value of one unit of a key, of the linear term and of x
    width: int  # the bits in a key
    y_point: int  # the value of one unit of y is 2**-y_point
    sum_error: float  # r

    def sum_width(self, line: Line) -> int:
        """The bits that the linear term and x need."""
        return self._width_for(line.largest_sum / self.step)

    def y_width(self, line: Line) -> int:
        return self._width_for(line.largest_y * 2**self.y_point) if line.largest_y else 0

    def takes_shortcut(self, line: Line) -> bool:
        """Does the linear term stand in for x in the cross term?"""
        return self._shortcut_error(line) < _LARGEST_SHORTCUT * self.sum_error

    def errors(self, line: Line) -> Errors:
        y_bits, y_unit = self.y_width(line), 2.0**-self.y_point
        largest_computed_y = 2**y_bits / 2 * y_unit
        return Errors(
            constant=1 / 2,
            linear=self.sum_error,
            x=self.sum_error * largest_computed_y,
            y=line.largest_sum / self.step * self.sum_error * y_unit,
            product=y_bits / 2,
            shortcut=self._shortcut_error(line) if self.takes_shortcut(line) else 0.0,
            floating_point=_FLOATING_POINT,
        )

    def band(self, line: Line) -> Band:
        return _band(sum(self.errors(line)), line.relative_error)

    def position(self, key: float) -> float:
        """Where a key lies on the grid: the whole number n covers positions n to n + 1."""
        return key / self.step + (1 << self.width - 1)

    def ceiling(self, line: Line) -> float:
        """A position above the variant's true key in every half, with a step to spare for ties."""
        highest = line.constant + line.largest_change
        return self.position(highest + abs(highest) * line.relative_error) + 1

    def _shortcut_error(self, line: Line) -> float:
        return abs(line.constant) * line.largest_y**2 / self.step

    def _width_for(self, units: float) -> int:
        return int(units + self.sum_error).bit_length() + 1


def grid_for(sums: BlockSums, lines: Sequence[Line], wanted_step: float) -> Grid:
    """A grid that holds every line key. The wanted step affects speed alone."""
    largest_key = max(abs(line.constant) + line.largest_change for line in lines)
    finest = finest_step(sums)
    fewest_steps = 64 * (sums.size + 4)  # keeps the errors small beside the grid
    steps = max(largest_key / max(wanted_step, finest), fewest_steps)
    width = min(planes.WIDEST, round(math.log2(steps)) + 1)
    sum_error = planes.sum_error(sums.blocks, sums.size)
    room_for_errors = (4 + _LARGEST_SHORTCUT) * sum_error + width
    step = max(largest_key / (2 ** (width - 1) - room_for_errors), finest)
    return Grid(step, width, y_point=width - 2, sum_error=sum_error)


def finest_step(sums: BlockSums) -> float:
    """A step that is at least four ties wide, in the key of any metric.

    Scores tie within TIE * max(tie_floor, |score|). In a key, the floor is worth at most TIE *
    sqrt(periods), which is 1/8 of this step, and the part that grows with the score at most
    TIE * 2^24 = 1/596 of a step. A mean has no floor, but counts as 0 when it is tiny beside the
    returns that make it up, so their size takes the floor's place.
    """
    floor = sums.metric.tie_floor
    if not floor:
        floor = math.sqrt(max(sum(blocks.squares) for blocks in sums.variants))
    if not floor:
        return 1.0  # every return is 0, so any step will do
    return 2 * TIE * floor * math.sqrt(sums.metric.periods) / _TIE
