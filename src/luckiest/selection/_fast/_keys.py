"""Approximate keys for every variant in thousands of halves at once, one half to a lane."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from luckiest.selection._fast import _planes as planes
from luckiest.selection._fast._bound import ROUNDED_BAND, Band, Grid, grid_for
from luckiest.selection._fast._line import Line, fit_line
from luckiest.selection._fast._planes import Planes
from luckiest.selection._scores import BlockSums

_STEPS_PER_BLOCK = 192  # key steps across the middle half of the variants, for each block summed
_LEAST_SHARE_WITH_LINES = 0.9
_SMALL_SHARE = 2**-9  # below this, the shares of two bands are not worth telling apart


class Keys(NamedTuple):
    """Every variant's approximate keys, and what is known of the true ones."""

    grid: Grid
    of: list[Planes]  # by variant
    ceilings: list[float]  # by variant: its true key is lower on the grid, in every half
    bands: list[tuple[Band, list[int]]]  # each with the variants that it holds for


def approximate_keys(sums: BlockSums, halves: Sequence[int]) -> Keys | None:
    """None when too many variants have no line, so that plain scoring is quicker."""
    lines = [fit_line(sums, blocks) for blocks in sums.variants]
    fitted = [line for line in lines if line is not None]
    if len(fitted) < _LEAST_SHARE_WITH_LINES * len(lines):
        return None
    grid = grid_for(sums, fitted, _wanted_step(sums, halves[0]))
    line_keys = _from_lines(sums, halves, fitted, grid)
    keys, ceilings, bands = [], [], []
    for variant, line in enumerate(lines):
        if line is None:
            keys.append(_from_scores(sums, halves, variant, grid))
            ceilings.append(math.inf)
            bands.append(ROUNDED_BAND)
        else:
            keys.append(next(line_keys))
            ceilings.append(grid.ceiling(line))
            bands.append(grid.band(line))
    return Keys(grid, keys, ceilings, _shared(bands))


def _wanted_step(sums: BlockSums, half: int) -> float:
    """A step that is fine beside the interquartile range of the variants' keys in one half."""
    scores = next(sums.rows([half]))
    keys = sorted(key for key in map(sums.metric.key, scores) if key < math.inf)
    if not keys:
        return 0.0
    quarter = len(keys) // 4
    return (keys[-1 - quarter] - keys[quarter]) / (_STEPS_PER_BLOCK * sums.size)


def _shared(bands: list[Band]) -> list[tuple[Band, list[int]]]:
    """Variants with like bands take the widest among them: each band costs a few variants' work."""
    groups = defaultdict(list)
    for variant, band in enumerate(bands):
        share_class = math.floor(2 * math.log2(max(band.share, _SMALL_SHARE)))
        groups[share_class, band.steps.bit_length()].append(variant)
    shared = []
    for variants in groups.values():
        share = max([bands[variant].share for variant in variants])
        steps = max([bands[variant].steps for variant in variants])
        shared.append((Band(share, steps), variants))
    return shared


def _from_lines(
    sums: BlockSums, halves: Sequence[int], lines: list[Line], grid: Grid
) -> Iterator[Planes]:
    """constant + linear + x * y, for each line in turn."""
    # The later halves are the complements of the earlier ones, and reuse their sums. That fails
    # for null draws, whose halves choose among plain and flipped blocks.
    is_mirrored = not sums.has_twins
    lanes = len(halves) // 2 if is_mirrored else len(halves)
    every = (1 << lanes) - 1
    in_halves = planes.Selections(planes.from_ints(halves[:lanes], sums.blocks), every)

    with_x = [line for line in lines if not grid.takes_shortcut(line)]
    step, y_unit = grid.step, 2.0**-grid.y_point
    linears = in_halves.sums([line.linear for line in lines], step, [*map(grid.sum_width, lines)])
    xs = in_halves.sums([line.x for line in with_x], step, [*map(grid.sum_width, with_x)])
    ys = in_halves.sums([line.y for line in lines], y_unit, [*map(grid.y_width, lines)])
    for line, linear, y in zip(lines, linears, ys):
        x = linear if grid.takes_shortcut(line) else next(xs)
        cross_term, offset = planes.multiply(x, y, grid.y_point, every)
        # Planes hold each term plus an offset that keeps it positive. The constant takes those off.
        offset += 2 ** (len(linear) - 1)
        constant = round(grid.position(line.constant) - offset)
        unchanging = planes.add(planes.constant(constant, grid.width, every), cross_term)
        keys = planes.add(unchanging, linear)
        if is_mirrored:
            in_complements = planes.add(unchanging, planes.invert(linear, every))
            keys = [first | second << lanes for first, second in zip(keys, in_complements)]
        yield keys


def _from_scores(sums: BlockSums, halves: Sequence[int], variant: int, grid: Grid) -> Planes:
    """Keys rounded from plain scores. Holding them within the grid never reverses an order."""
    scores = sums.cells([variant] * len(halves), halves)
    positions = map(grid.position, map(sums.metric.key, scores))
    top = 2**grid.width - 1
    # int(min(max(position, 0), top)), without two calls for each half
    held = [top if at > top else int(at) if at > 0 else 0 for at in positions]
    return planes.from_ints(held, grid.width)
