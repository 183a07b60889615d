"""Approximate keys for every variant in thousands of halves at once, each with an error bound.

A metric orders variants by total / bottom**power. Over the bottoms that one variant can have,
bottom**-power is close to a straight line, which adds up over blocks just as the total does. So

    key = (centre + s) * (1 + tilt) = centre + swing + s * tilt,   swing = s + centre * tilt,

where s and tilt are sums over the half's blocks. `_planes` computes swing and tilt with one lane
for each half. Swing stands in for s too, wherever the error of centre * tilt**2 is small. In a
half's complement all three change sign, so the product serves twice.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from luckiest.selection._fast import _planes as planes
from luckiest.selection._fast._planes import Planes
from luckiest.selection._scores import BlockSums
from luckiest.sharpe import FLAT, TIE, Blocks, Sharpe

_STEPS_PER_BLOCK = 192  # key steps across the middle half of the variants, for each block summed


class Band(NamedTuple):
    """A key and its true value differ by at most `steps` plus 2**-shift of either's size."""

    shift: int
    steps: int

    def above(self, keys: Planes, every: int) -> Planes:
        negative = keys[-1] ^ every
        share = [plane ^ negative for plane in keys[self.shift : -1]]
        steps = planes.constant(self.steps, self.steps.bit_length(), every)
        return planes.add_capped(planes.add_capped(keys, share), steps)

    def below(self, keys: Planes, every: int) -> Planes:
        return planes.invert(self.above(planes.invert(keys, every), every), every)


class Keys(NamedTuple):
    of: list[Planes]  # by variant
    ceilings: list[float]  # no true key of the variant is higher, in any half
    bands: list[tuple[Band, list[int]]]  # each with the variants that it holds for


class _Fit(NamedTuple):
    """One variant's key, in the terms above."""

    centre: float
    departures: list[float]  # s, by block
    swings: list[float]
    tilts: list[float]
    most_swing: float  # bounds both swing and s, in size, over all halves
    most_tilt: float
    error: float  # of the straight line, relative

    @property
    def reach(self) -> float:
        return abs(self.centre) + self.most_swing * (1 + self.most_tilt)


class _Scale(NamedTuple):
    """The fixed-point form of keys and tilts, and the errors that come with it."""

    step: float  # the value of one unit of a key
    width: int
    point: int  # a tilt's unit is 2**-point
    rounding: float  # the most that a sum is off by, in its units

    def planes_for(self, most: float) -> int:
        """The width of a centred sum that reaches this many units."""
        return int(most + self.rounding).bit_length() + 1

    def tilt_width(self, fit: _Fit) -> int:
        return self.planes_for(fit.most_tilt * 2**self.point) if fit.most_tilt else 0

    def swing_width(self, fit: _Fit) -> int:
        return self.planes_for(fit.most_swing / self.step)

    def ceiling(self, fit: _Fit) -> float:
        key = fit.centre + fit.most_swing * (1 + fit.most_tilt)
        return (key + abs(key) * fit.error) / self.step + (1 << self.width - 1) + 1

    def shortcut(self, fit: _Fit) -> float | None:
        """The error, in steps, of using swing for s. None if a third sum is the lesser cost."""
        steps = abs(fit.centre) * fit.most_tilt**2 / self.step
        return steps if steps < 4 * self.rounding else None

    def band(self, fit: _Fit) -> Band:
        bits, unit = self.tilt_width(fit), 2.0**-self.point
        in_sums = self.rounding * (1 + 2**bits * unit / 2 + fit.most_swing * unit / self.step)
        in_product = (bits + 1) / 2 + (self.shortcut(fit) or 0)
        # Two more cover a strict comparison and the rounding in `Band`; a quarter covers a tie.
        steps = math.ceil((in_sums + in_product) * (1 + fit.error) + 2.25)
        return Band(int(-math.log2(max(fit.error, unit))), steps)


def approximate_keys(sums: BlockSums, halves: Sequence[int]) -> Keys | None:
    """None when too many variants have no useful line, so that plain scoring is quicker."""
    fits = {v: fit for v, blocks in enumerate(sums.variants) if (fit := _fit(sums, blocks))}
    if len(fits) < 0.9 * len(sums.variants):
        return None
    reach = max(fit.reach for fit in fits.values())
    wanted, finest = _steps(sums, halves[0])
    width = min(planes.WIDEST, round(math.log2(max(reach / wanted, 64 * (sums.size + 4)))) + 1)
    margin = 4 * (sums.size + width)  # rounding must not wrap a key around
    step = max(reach / (2 ** (width - 1) - margin), finest)
    scale = _Scale(step, width, point=width - 2, rounding=planes.sum_error(sums.blocks, sums.size))

    keys = dict(zip(fits, _fitted_keys(sums, halves, list(fits.values()), scale)))
    own_bands = {variant: scale.band(fit) for variant, fit in fits.items()}
    for variant in range(len(sums.variants)):
        if variant not in fits:
            keys[variant] = _from_scores(sums, sums.cells([variant] * len(halves), halves), scale)
            own_bands[variant] = Band(width, 4)
    everyone = range(len(keys))
    ceilings = [scale.ceiling(fits[v]) if v in fits else math.inf for v in everyone]
    return Keys([keys[variant] for variant in everyone], ceilings, _shared(own_bands))


def _shared(own_bands: dict[int, Band]) -> list[tuple[Band, list[int]]]:
    """Variants with like bands take the widest among them: each band costs a few variants' work."""
    groups = defaultdict(list)
    for variant, band in own_bands.items():
        groups[min(band.shift, 9), band.steps.bit_length()].append(variant)
    shared = []
    for variants in groups.values():
        shifts, steps = zip(*map(own_bands.__getitem__, variants))
        shared.append((Band(min(shifts), max(steps)), variants))
    return shared


def _fitted_keys(
    sums: BlockSums, halves: Sequence[int], fits: list[_Fit], scale: _Scale
) -> Iterator[Planes]:
    is_mirrored = sums.blocks == 2 * sums.size  # not so where halves choose among flipped blocks
    lanes = len(halves) // 2 if is_mirrored else len(halves)
    every, (step, width, point, _) = (1 << lanes) - 1, scale
    selections = planes.Selections(planes.from_ints(halves[:lanes], sums.blocks), every)

    swings = selections.sums([f.swings for f in fits], step, list(map(scale.swing_width, fits)))
    tilts = selections.sums([f.tilts for f in fits], 2**-point, list(map(scale.tilt_width, fits)))
    wild = [fit for fit in fits if scale.shortcut(fit) is None]
    departures = selections.sums(
        [f.departures for f in wild], step, list(map(scale.swing_width, wild))
    )
    for fit, swing, tilt in zip(fits, swings, tilts):
        departure = next(departures) if scale.shortcut(fit) is None else swing
        product, offset = planes.multiply(departure, tilt, point, every)
        offset += 2 ** (len(swing) - 1) - 2 ** (width - 1)
        base = planes.add(planes.constant(round(fit.centre / step - offset), width, every), product)
        key = planes.add(base, swing)
        if is_mirrored:
            mirror = planes.add(base, planes.invert(swing, every))
            key = [own | other << lanes for own, other in zip(key, mirror)]
        yield key


def _fit(sums: BlockSums, blocks: Blocks) -> _Fit | None:
    size, power = sums.size, sums.metric.power
    total, bottom = sum(blocks.totals) / sums.blocks, sum(blocks.bottoms) / sums.blocks
    height, slope, error = 1.0, 0.0, 0.0
    if power:
        low, top = _extremes(blocks.bottoms, size)
        if low <= 0 or top > low * 6 ** (1 / power) or _may_be_constant(sums, blocks):
            return None
        top *= 1 + 1e-6  # a range that is too narrow would leave the slope to rounding
        fall = (low**-power - top**-power) / (top - low)
        zero = top + top**-power / fall  # where the chord would reach 0
        # The chord lies above the curve, furthest at `worst`. Lowering it shares the error out.
        worst = zero * power / (power + 1)
        ratio = math.sqrt(fall * (zero - worst) * worst**power)
        height, slope = fall * (zero - size * bottom) / ratio, -1 / (zero - size * bottom)
        error = abs(ratio - 1)
    centre = height * size * total
    tilts = [slope * (x - bottom) for x in blocks.bottoms]
    departures = [height * (x - total) for x in blocks.totals]
    swings = [s + centre * tilt for s, tilt in zip(departures, tilts)]
    most_swing = max(map(abs, _extremes(swings, size) + _extremes(departures, size)))
    most_tilt = max(map(abs, _extremes(tilts, size)))
    if most_tilt > 0.9:
        return None
    return _Fit(centre, departures, swings, tilts, most_swing, most_tilt, error)


def _extremes(values: list[float], size: int) -> tuple[float, float]:
    ordered = sorted(values)
    return sum(ordered[:size]), sum(ordered[-size:])


def _may_be_constant(sums: BlockSums, blocks: Blocks) -> bool:
    """A constant half has a Sharpe ratio of 0, which does not follow its key."""
    if min(blocks.spreads) > FLAT * max(blocks.squares):
        return False
    steady = [1 for spread, square in zip(blocks.spreads, blocks.squares) if spread < FLAT * square]
    return isinstance(sums.metric, Sharpe) and len(steady) >= sums.size


def _steps(sums: BlockSums, half: int) -> tuple[float, float]:
    """A key step that is fine beside the variants' spread, and the finest that spans a tie."""
    metric = sums.metric
    keys = sorted(key for key in map(metric.key, next(sums.rows([half]))) if key < math.inf)
    spread = keys[-1 - len(keys) // 4] - keys[len(keys) // 4] if keys else 0.0
    scale = metric.tie_floor or math.sqrt(max(sum(v.squares) for v in sums.variants))
    tie = 8 * TIE * scale * math.sqrt(metric.periods) or 1.0  # four ties, in any metric's key
    return max(spread / (_STEPS_PER_BLOCK * sums.size), tie), tie


def _from_scores(sums: BlockSums, scores: list[float], scale: _Scale) -> Planes:
    """Keys rounded from plain scores. Holding them within range never reverses an order."""
    middle, top = 2 ** (scale.width - 1), 2**scale.width - 1
    codes = [key / scale.step + middle for key in map(sums.metric.key, scores)]
    return planes.from_ints(
        [top if x > top else int(x) if x > 0 else 0 for x in codes], scale.width
    )
