"""Approximate keys for every variant in thousands of halves at once, and a bound on their error.

CSCV cuts the history into blocks. A *half* is any choice of half of those blocks, and is stored as
an int with one bit per block. Within a half, every built-in metric puts the variants in the same
order as their *key*:

    key = total / denominator**power

The total is the sum of the returns, and each metric defines its own denominator and power. For the
Sortino ratio, for example, they are the sum of the squared losses and 1/2. The total and the
denominator are both sums over blocks, but denominator**-power is not. So we replace it by a
straight line, fitted between the lowest and the highest denominator that the variant has in any
half. The result is the *line key*. Expanded about the average half, that key is

    line key = (constant + x) * (1 + y)
             = constant + linear + x * y,    where linear = x + constant * y.

- `constant` is the line key of a half with the average total and the average denominator.
- x is the change in the line key that comes from the half's total differing from the average.
- y is the relative change that comes from the half's denominator differing from the average.

Each of x, y and the linear term is a sum with one term per block in the half. So a line key needs
only sums over blocks and one product, the *cross term* x * y. Summed over all the blocks, x, y and
the linear term are each 0. So in a half's complement (the other blocks), each has the opposite
sign, and the cross term is the same.

The rest of this docstring derives a bound on how far an approximate key can be from the true key.
The *filter* (see `_filter`) compares variants by their approximate keys, and is exact only if the
bound holds.

Call the true key K and the line key L. Computing L in fixed point, on a `Grid`, gives the
approximate key A. Keys and errors are measured here in *steps*, the spacing of that grid.

1. From A to L. A sum over a half's blocks has a rounding error of at most r units, and
   `_planes.sum_error` derives r from the number of blocks. For x and the linear term, the unit is
   one step. For y, it is the *y-unit*, 2^-y_point, where y_point is the number of fractional bits
   in y. Write x' and y' for the sums as computed, and note that

       x' * y' - x * y = (x' - x) * y' + x * (y' - y).

   So |A - L| <= E, where E is the sum of the terms below. Each term is a field of `Errors`.

       constant        1/2                      the constant is rounded to a whole step
       linear          r                        the linear term is a sum
       x               r * (largest y')         bounds (x' - x) * y'
       y               (largest x) * r y-units  bounds x * (y' - y)
       product         1/2 for each bit of y'   `multiply` truncates each partial product
       shortcut        |constant| * largest y^2 only if the shortcut below is taken
       floating_point  1/16                     the line and the exact scores are themselves floats

   The *shortcut* uses linear * y as the cross term, so that x need not be summed. Its error
   follows from

       linear * y = x * y + constant * y^2.

   The floating-point term is found as follows. A key has at most 25 bits with its sign, so it is
   under 2^24 steps. A sum has at most n = 2,000 terms: there are at most 1,000 blocks, and a
   randomisation test adds a negated copy of each. Each of the n additions has a relative error of
   2^-53, on a running total of at most n * 2^24 steps. So the sum's error is under
   2^24 * n^2 * 2^-53 = 1/134 of a step. The terms have rounding errors of their own, but these
   total only a few times 2^24 * n * 2^-53, which is far less. So an allowance of 1/16 is ample.

2. From L to K. The line has a `relative_error` e < 1, such that |L - K| <= e * |L| and
   |L - K| <= e * |K|. Combining each of these with |A - L| <= E, and using |L| <= |A| + E, gives

       |A - K| <= E * (1 + e) + e * |A|    and    |A - K| <= E + e * |K|.

   The first inequality brackets K when we know A. The second brackets A when we know a limit on K.

3. Ties. Two scores (values of the metric) tie if they differ by no more than a tiny tolerance. The
   filter must never conclude that one of two tied scores is higher. The tolerance is at most a
   quarter of a step (see `finest_step`), so we add `_TIE_ALLOWANCE` = 1/4 to E.

4. The band. The filter assumes that K lies in a *band* around A, which extends
   `steps` + |A| * `share` to either side. Here `steps` and `share` are the two fields of `Band`,
   and `share` is at least e. Computing the band in whole numbers needs three allowances:

   - Zero lies midway between two points of the grid, so |A| is 0.5, 1.5, 2.5, ... steps. The code
     drops the 0.5. So e * |A| comes out too small by e / 2, which we add.
   - The product |A| * `share` is rounded down, so we add `_ROUNDING_DOWN` = 1.
   - The filter's comparisons are strict, so a key must never lie exactly on the band's edge. We
     add `_STRICT` = 1.

   In all,

       steps = ceil((E + _TIE_ALLOWANCE) * (1 + e) + e / 2) + _ROUNDING_DOWN + _STRICT.

5. Overflow. A must fit in the grid's `width` bits. Four terms of E grow with r, up to these limits:

       linear    r
       x         r     since |y'| <= 1
       y         2r    since a y-unit is 2^-(width - 2), and |x| < 2^(width - 1)
       shortcut  4r    since the shortcut is not taken if its error would be larger

   The other terms add up to less than `width`. So the grid leaves 8r + width steps of room beyond
   the largest line key.

If no line fits a variant, its exact score is computed in every half, and A is the key of that
score, rounded to the grid. `ROUNDED_BAND` covers the rounding error. A key or a band's edge that
would leave the grid is clamped to the grid's end. That end then stands for every value beyond it,
so the filter never concludes that a key is above the top of the grid, or below the bottom.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from luckiest._sweep import FLAT, TIE, Blocks, Sharpe
from luckiest.selection._fast import _planes as planes
from luckiest.selection._fast._planes import Planes
from luckiest.selection._scores import BlockSums

# A line is fitted only if a variant's denominator**power varies across its halves by at most this
# factor. That keeps the line's relative error under 0.61.
_MAX_DENOMINATOR_RATIO = 6
_LARGEST_Y = 0.9  # the limit on |y|; the error bound needs |y| <= 1 even after rounding
# The next four constants are the allowances in the derivation above, in steps.
_FLOATING_POINT = 1 / 16
_TIE_ALLOWANCE = 1 / 4
_ROUNDING_DOWN = 1
_STRICT = 1
_SHARE_BITS = 4  # `Band.share` is rounded up to this many significant bits
# The limit on the shortcut's error, as a multiple of r. With a larger error, the filter would
# settle fewer comparisons, and computing exact scores for the rest would cost more than the
# shortcut saves.
_MAX_SHORTCUT_ERROR = 4
# The step is chosen so that the keys' interquartile range is about
# _STEPS_PER_BLOCK * (blocks in a half) steps.
_STEPS_PER_BLOCK = 192
_MIN_SHARE_WITH_LINES = 0.9  # the filter is used only if a line fits this share of the variants
_SMALL_SHARE = 2**-9  # when bands are merged, any `Band.share` below this counts as equal to it


class Line(NamedTuple):
    """One variant's line key, (constant + x) * (1 + y), which approximates its true key.

    `linear`, `x` and `y` have one entry for each block. A half's value is the sum over its blocks.
    """

    constant: float
    linear: list[float]
    x: list[float]
    y: list[float]
    largest_sum: float  # the maximum of |x| and |linear| over all halves
    largest_y: float  # the maximum of |y| over all halves
    relative_error: float  # e in step 2 of the derivation

    @property
    def largest_change(self) -> float:
        """An upper bound on the distance of any half's line key from `constant`."""
        return self.largest_sum * (1 + self.largest_y)


def fit_line(sums: BlockSums, blocks: Blocks) -> Line | None:
    """Fit the line key of the variant whose sums in each block are `blocks`.

    Returns None if no line is accurate enough in every half.
    """
    size, power = sums.blocks_per_half, sums.metric.power
    mean_total = sum(blocks.totals) / sums.blocks
    mean_denominator = sum(blocks.denominators) / sums.blocks
    height, relative_slope, relative_error = 1.0, 0.0, 0.0  # exact when the power is 0
    if power:
        low, high = sums.extremes(blocks.denominators)  # the lowest and highest sum in any half
        if (
            low <= 0
            or high > low * _MAX_DENOMINATOR_RATIO ** (1 / power)
            or may_be_flat(sums, blocks)
        ):
            return None
        slope, root, relative_error = _linearise(power, low, high)
        from_root = size * mean_denominator - root
        # `height` is the line's value for the average half, and `relative_slope` is slope / height.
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


def _linearise(power: float, low: float, high: float) -> tuple[float, float, float]:
    """Approximate the curve d**-power, for d from `low` to `high`, by the line slope * (d - root).

    Returns the slope, the root, and the line's largest relative error.

    The chord between the curve's two ends lies above the curve, so the ratio chord / curve lies
    between 1 and some peak. Dividing the chord by sqrt(peak) gives a line that is within a factor
    of sqrt(peak) of the curve, on either side.
    """
    # Widen the interval slightly. If it were very narrow, rounding error would dominate the slope.
    high *= 1 + 1e-6
    chord_slope = (high**-power - low**-power) / (high - low)
    root = high - high**-power / chord_slope
    peak_at = root * power / (power + 1)  # where (d - root) * d**power has a derivative of 0
    factor = math.sqrt(chord_slope * (peak_at - root) * peak_at**power)
    return chord_slope / factor, root, abs(factor - 1)


def may_be_flat(sums: BlockSums, blocks: Blocks) -> bool:
    """Whether the metric is the Sharpe ratio, and the returns may be constant in some half.

    The Sharpe ratio of constant returns is 0 by convention, whatever their key. So the key would
    rank the variant wrongly in any half where its returns are constant.
    """
    if not isinstance(sums.metric, Sharpe) or min(blocks.spreads) > FLAT * max(blocks.squares):
        return False
    # `spreads` holds each block's sum of squared deviations from its own mean.
    flat_blocks = sum(
        spread < FLAT * square for spread, square in zip(blocks.spreads, blocks.squares)
    )
    return flat_blocks >= sums.blocks_per_half


class Errors(NamedTuple):
    """The terms of the error bound E, in grid steps. Step 1 of the derivation explains each."""

    constant: float
    linear: float
    x: float
    y: float
    product: float
    shortcut: float
    floating_point: float


class Band(NamedTuple):
    """An error band: |approximate key - true key| < `steps` + `share` * |key|.

    The bound holds whether |key| is that of the approximate key or of the true key.
    """

    share: float
    steps: int

    def above(self, keys: Planes, all_lanes: int) -> Planes:
        """The band's upper edge around each key. `all_lanes` has one bit set for each key."""
        # Plane k is an int that holds bit k of every key (see `_planes`). A key's top bit is set if
        # the key is positive, and inverting its bits negates it. So inverting the bits of the
        # negative keys gives the absolute values.
        negative = keys[-1] ^ all_lanes
        magnitudes = [plane ^ negative for plane in keys[:-1]]
        # The product magnitudes * share is computed as (magnitudes * multiplier) >> shift.
        shift = _SHARE_BITS - math.frexp(self.share)[1]
        multiplier = math.ceil(self.share * 2**shift)
        relative_part = planes.multiply_by_constant(magnitudes, multiplier)[shift:]
        steps = planes.constant(self.steps, self.steps.bit_length(), all_lanes)
        return planes.add_capped(planes.add_capped(keys, relative_part), steps)

    def below(self, keys: Planes, all_lanes: int) -> Planes:
        """The band's lower edge around each key."""
        return planes.invert(self.above(planes.invert(keys, all_lanes), all_lanes), all_lanes)


def _band(error: float, relative_error: float) -> Band:
    """The band for an error bound E and a line's relative error e (step 4 of the derivation)."""
    steps = (error + _TIE_ALLOWANCE) * (1 + relative_error) + relative_error / 2
    return Band(share=relative_error, steps=math.ceil(steps) + _ROUNDING_DOWN + _STRICT)


ROUNDED_BAND = _band(1 / 2 + _FLOATING_POINT, 0.0)


class Grid(NamedTuple):
    """The fixed-point format of the keys.

    Its numbers are *centred*: zero lies in the middle of their unsigned range (see `_planes`).
    """

    step: float  # the value of one unit of a key, of the linear term and of x
    width: int  # the number of bits in a key
    y_point: int  # the value of one unit of y is 2**-y_point
    sum_error: float  # r in the derivation: the largest error of a sum over blocks, in its units

    def sum_width(self, line: Line) -> int:
        """The number of bits that the linear term and x need."""
        return self._width_for(line.largest_sum / self.step)

    def y_width(self, line: Line) -> int:
        """The number of bits that y needs, or 0 if y is always 0."""
        return self._width_for(line.largest_y * 2**self.y_point) if line.largest_y else 0

    def takes_shortcut(self, line: Line) -> bool:
        """Whether the cross term is computed as linear * y, which saves computing x."""
        return self._shortcut_error(line) < _MAX_SHORTCUT_ERROR * self.sum_error

    def errors(self, line: Line) -> Errors:
        """The terms of the error bound for this line's keys."""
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
        """The error band of this line's keys."""
        return _band(sum(self.errors(line)), line.relative_error)

    def position(self, key: float) -> float:
        """A key's distance from the bottom of the grid, in steps. Keys are stored rounded down."""
        return key / self.step + (1 << self.width - 1)

    def ceiling(self, line: Line) -> float:
        """An upper bound on the true key's position in any half, raised by one step for ties."""
        highest = line.constant + line.largest_change
        return self.position(highest + abs(highest) * line.relative_error) + 1

    def _shortcut_error(self, line: Line) -> float:
        """The most that the shortcut adds to a key, |constant| * y^2, in steps."""
        return abs(line.constant) * line.largest_y**2 / self.step

    def _width_for(self, units: float) -> int:
        """The bits needed to hold any value within `units` + `sum_error` of 0."""
        return int(units + self.sum_error).bit_length() + 1


def grid_for(sums: BlockSums, lines: Sequence[Line], wanted_step: float) -> Grid:
    """A grid that holds every line key, with a step near `wanted_step` if that is allowed.

    The choice of `wanted_step` affects the speed, but not the results.
    """
    largest_key = max(abs(line.constant) + line.largest_change for line in lines)
    finest = finest_step(sums)
    # This minimum keeps the errors small relative to the grid's range.
    min_steps = 64 * (sums.blocks_per_half + 4)
    steps_to_largest = max(largest_key / max(wanted_step, finest), min_steps)
    width = min(planes.WIDEST, round(math.log2(steps_to_largest)) + 1)
    sum_error = planes.sum_error(sums.blocks, sums.blocks_per_half)
    room_for_errors = (4 + _MAX_SHORTCUT_ERROR) * sum_error + width
    step = max(largest_key / (2 ** (width - 1) - room_for_errors), finest)
    return Grid(step, width, y_point=width - 2, sum_error=sum_error)


def finest_step(sums: BlockSums) -> float:
    """The smallest step allowed, which is at least four times the tolerance for a tie.

    Two scores tie if they differ by at most TIE * max(tie_floor, |score|), where TIE is 1e-10 and
    `tie_floor` is a constant of the metric. Whichever argument of the maximum is larger, the
    tolerance is under a quarter of a step when it is converted to the units of a key:

    - TIE * tie_floor becomes at most TIE * tie_floor * sqrt(periods). The step is 8 times that.
    - TIE * |score| becomes at most TIE * 2^24 = 1/596 of a step, since a key is under 2^24 steps.

    The metric "mean" has a tie_floor of 0. But it rounds a total to 0 if the total is tiny next to
    the returns, as 0.1 + 0.2 - 0.3 is. That rounding also makes ties. So for that metric, the root
    sum of squares of the returns takes the place of tie_floor.
    """
    tie_floor = sums.metric.tie_floor
    if not tie_floor:
        tie_floor = math.sqrt(max(sum(blocks.squares) for blocks in sums.variants))
    if not tie_floor:
        return 1.0  # every return is 0, so any step will do
    return 2 * TIE * tie_floor * math.sqrt(sums.metric.periods) / _TIE_ALLOWANCE


class Keys(NamedTuple):
    """Every variant's approximate keys, and the bounds that they put on the true keys."""

    grid: Grid
    by_variant: list[Planes]
    ceilings: list[float]  # for each variant, a grid position above its true key in every half
    bands: list[tuple[Band, list[int]]]  # each band, with the variants that it applies to


def approximate_keys(sums: BlockSums, halves: Sequence[int]) -> Keys | None:
    """Every variant's approximate key in each of these halves, with the error bands.

    Returns None if a line fits too few of the variants for the filter to save time.
    """
    lines = [fit_line(sums, blocks) for blocks in sums.variants]
    fitted = [line for line in lines if line is not None]
    if len(fitted) < _MIN_SHARE_WITH_LINES * len(lines):
        return None
    grid = grid_for(sums, fitted, _wanted_step(sums, halves[0]))
    line_keys = _keys_from_lines(sums, halves, fitted, grid)
    keys, ceilings, bands = [], [], []
    for variant, line in enumerate(lines):
        if line is None:
            keys.append(_keys_from_scores(sums, halves, variant, grid))
            ceilings.append(math.inf)
            bands.append(ROUNDED_BAND)
        else:
            keys.append(next(line_keys))
            ceilings.append(grid.ceiling(line))
            bands.append(grid.band(line))
    return Keys(grid, keys, ceilings, _merged_bands(bands))


def _wanted_step(sums: BlockSums, half: int) -> float:
    """A step that is small relative to the interquartile range of the keys in one half."""
    scores = next(sums.rows([half]))  # every variant's score in this half
    keys = sorted(key for key in map(sums.metric.key, scores) if key < math.inf)
    if not keys:
        return 0.0
    quarter = len(keys) // 4
    return (keys[-1 - quarter] - keys[quarter]) / (_STEPS_PER_BLOCK * sums.blocks_per_half)


def _merged_bands(bands: list[Band]) -> list[tuple[Band, list[int]]]:
    """Group the variants whose bands are similar, and give each group a band that covers them all.

    Merging saves time. For each distinct band, the filter must compute the band's edges, which
    takes as long as comparing a few variants.
    """
    groups = defaultdict(list)
    for variant, band in enumerate(bands):
        share_class = math.floor(2 * math.log2(max(band.share, _SMALL_SHARE)))
        groups[share_class, band.steps.bit_length()].append(variant)
    merged = []
    for variants in groups.values():
        share = max([bands[variant].share for variant in variants])
        steps = max([bands[variant].steps for variant in variants])
        merged.append((Band(share, steps), variants))
    return merged


def _keys_from_lines(
    sums: BlockSums, halves: Sequence[int], lines: list[Line], grid: Grid
) -> Iterator[Planes]:
    """Yield each line's approximate keys in all the halves: constant + linear + x * y."""
    # `halves` holds n halves followed by their n complements. A complement's sums are those of its
    # half with the sign changed, so only the first n halves are summed. The exception is the
    # randomisation test in `_chance`, where `sums` also holds a sign-flipped copy of each block. A
    # half and its complement then do not cover all the blocks, so every half must be summed.
    # Each half that is summed gets one *lane*, or bit position, in the ints of `_planes`.
    is_mirrored = not sums.has_flipped_blocks
    lane_count = len(halves) // 2 if is_mirrored else len(halves)
    all_lanes = (1 << lane_count) - 1
    half_sums = planes.WeightedSums(planes.from_ints(halves[:lane_count], sums.blocks), all_lanes)

    lines_needing_x = [line for line in lines if not grid.takes_shortcut(line)]
    step, y_unit = grid.step, 2.0**-grid.y_point
    linear_widths = [grid.sum_width(line) for line in lines]
    x_widths = [grid.sum_width(line) for line in lines_needing_x]
    y_widths = [grid.y_width(line) for line in lines]
    linears = half_sums.sums([line.linear for line in lines], step, linear_widths)
    xs = half_sums.sums([line.x for line in lines_needing_x], step, x_widths)
    ys = half_sums.sums([line.y for line in lines], y_unit, y_widths)
    for line, linear, y in zip(lines, linears, ys):
        x = linear if grid.takes_shortcut(line) else next(xs)
        cross_term, offset = planes.multiply(x, y, grid.y_point, all_lanes)
        # The planes hold each term plus an offset that keeps it positive. The offsets are
        # subtracted from the constant.
        offset += 2 ** (len(linear) - 1)
        constant = round(grid.position(line.constant) - offset)
        # A half and its complement share the constant and the cross term.
        shared_terms = planes.add(planes.constant(constant, grid.width, all_lanes), cross_term)
        keys = planes.add(shared_terms, linear)
        if is_mirrored:
            in_complements = planes.add(shared_terms, planes.invert(linear, all_lanes))
            keys = [own | mirrored << lane_count for own, mirrored in zip(keys, in_complements)]
        yield keys


def _keys_from_scores(sums: BlockSums, halves: Sequence[int], variant: int, grid: Grid) -> Planes:
    """The keys of a variant that no line fits, computed from its exact scores and rounded.

    The keys are clamped to the grid. Clamping can make two keys equal, but never reverses their
    order.
    """
    scores = sums.cells([variant] * len(halves), halves)  # this variant's score in each half
    positions = map(grid.position, map(sums.metric.key, scores))
    top = 2**grid.width - 1
    # This is int(min(max(position, 0), top)), written to avoid two calls for each half.
    clamped = [top if at > top else int(at) if at > 0 else 0 for at in positions]
    return planes.from_ints(clamped, grid.width)
