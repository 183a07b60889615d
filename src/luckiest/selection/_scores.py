"""The score of a variant in a half, by a built-in metric, in ordinary floating point.

A *half* is a set of half of the history's blocks, stored as a bit mask, and a *cell* is one variant
in one half (see `_splits`). A built-in score depends on two sums over the half's blocks: the
*total* of the returns, and a *denominator* that each metric defines, such as the sum of the losses
for the Omega ratio (see `_sweep/_metrics.py`).

Variants with identical returns are grouped first, so that each group is scored once. The functions
at the end write the notes about such duplicates, and about scores that are set by convention
because their formula would divide by 0.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import compress, product, repeat
from operator import add, eq
from typing import NamedTuple

from luckiest._core import Note, listed
from luckiest._sweep import FLAT, Blocks, Mean, Metric, Sharpe
from luckiest.data import Floats, Panel
from luckiest.selection._splits import blocks_in, subset_sums

# For each value of a byte, its eight bits, lowest first.
_BITS = [flags[::-1] for flags in map(bytes, product((0, 1), repeat=8))]
_MAX_TABLE_ENTRIES = 2_000_000  # this limit keeps the tables of subset sums near 130 MB


class DistinctVariants(NamedTuple):
    """The variants, with exact duplicates grouped. Each list has one entry per group.

    The groups are sorted by their first names. If two groups tie on a score, the earlier one wins.
    """

    groups: list[list[str]]  # the names of the variants in each group
    returns: list[Floats]
    summaries: list[Blocks]  # the sums of the returns in each block

    @property
    def names(self) -> list[str]:
        """The first name in each group, which stands for the group."""
        return [group[0] for group in self.groups]

    @property
    def copies(self) -> list[int]:
        """The number of variants in each group."""
        return [len(group) for group in self.groups]


def distinct_variants(panel: Panel, metric: Metric, length: int) -> DistinctVariants:
    """Sum each variant over blocks of `length` periods, and group those with equal returns."""
    groups: list[list[str]] = []
    returns: list[Floats] = []
    summaries: list[Blocks] = []
    by_fingerprint: dict[tuple[float, float], list[int]] = {}
    for name, series in sorted(zip(panel.names, panel.returns)):
        summary = metric.summarise(series, length)
        # Duplicates have the same fingerprint, so few series need to be compared period by period.
        fingerprint = sum(summary.totals), sum(summary.squares[::2])
        alike = by_fingerprint.setdefault(fingerprint, [])
        for earlier in alike:
            if all(map(eq, returns[earlier], series)):
                groups[earlier].append(name)
                break
        else:
            alike.append(len(groups))
            groups.append([name])
            returns.append(series)
            summaries.append(summary)
    return DistinctVariants(groups, returns, summaries)


class BlockSums:
    """Each variant's sums in each block, from which a built-in metric can score any half.

    This class implements the `Scorer` protocol of `_splits`.

    The randomisation test in `_chance` *flips* blocks: it reverses the sign of each variant's
    deviation from the mean of all the variants. For that test, each variant has twice as many
    blocks: first the original blocks, and then a flipped copy of each. A half never holds both a
    block and its flipped copy.
    """

    def __init__(
        self, metric: Metric, variants: list[Blocks], copies: list[int], blocks_per_half: int
    ) -> None:
        self.metric = metric
        self.variants = variants  # the sums of each distinct variant
        self.copies = copies  # for each variant, how many identical variants it stands for
        self.blocks_per_half = blocks_per_half
        self.blocks = len(variants[0].totals)  # the number of blocks, with any flipped copies
        # The original blocks make two halves, and the flipped copies double their number.
        self.has_flipped_blocks = self.blocks == 4 * blocks_per_half
        self.tie_floor = metric.tie_floor  # sets the tolerance for ties between scores near 0

    def extremes(self, values: list[float]) -> tuple[float, float]:
        """The lowest and the highest sum that a half can have, given a value for each block."""
        if self.has_flipped_blocks:
            own, flipped = values[: self.blocks // 2], values[self.blocks // 2 :]
            lows, highs = sorted(map(min, own, flipped)), sorted(map(max, own, flipped))
        else:
            lows = highs = sorted(values)
        return sum(lows[: self.blocks_per_half]), sum(highs[-self.blocks_per_half :])

    def scored_by_mean(self) -> "BlockSums":
        """The same variants, scored by their mean return."""
        # `Mean` expects sums of squares in the field `denominators`. It does not divide by them,
        # but uses them to tell whether a total is mere rounding error.
        variants = [blocks._replace(denominators=blocks.squares) for blocks in self.variants]
        return BlockSums(Mean(self.metric.periods), variants, self.copies, self.blocks_per_half)

    def rows(self, halves: Sequence[int]) -> Iterator[list[float]]:
        """For each half, the score of every variant."""
        # The blocks are divided into groups of `width`, and each group gets a table with the sum of
        # every subset of its blocks. A sum over a half then needs one look-up per group, instead of
        # one addition per block.
        count = len(self.variants)
        width = _group_width(self.blocks, len(halves), _MAX_TABLE_ENTRIES // count)
        zeros = [0.0] * count
        totals = _subset_tables([blocks.totals for blocks in self.variants], width)
        denominators = _subset_tables([blocks.denominators for blocks in self.variants], width)
        group_mask = (1 << width) - 1
        shifts = range(0, self.blocks, width)
        for half in halves:
            subsets = [half >> shift & group_mask for shift in shifts]
            parts = (
                *_sums_in_two_parts(totals, subsets, zeros),
                *_sums_in_two_parts(denominators, subsets, zeros),
            )
            scores = self.metric.scores(zip(*parts))
            yield self._recompute_unstable(scores, range(count), repeat(half))

    def cells(self, variants: Sequence[int], halves: Sequence[int]) -> list[float]:
        """For each i, the score of `variants[i]` in `halves[i]`."""
        # A variant that is listed many times gets two tables of subset sums, one for the early
        # blocks and one for the late blocks. The tables have 2 * 2**width entries in all. Each
        # cell that uses them saves about the time that it takes to build 8 entries. So the tables
        # pay off only for a variant that is listed more than 2 * 2**width / 8 times.
        width, packed = self.blocks // 2, self._packed_sums
        flags = cache(self._block_flags)
        early_mask = 2**width - 1
        frequent = [v for v, count in Counter(variants).items() if 4 * count > 2**width]
        early = {v: subset_sums(0j, packed[v][:width]) for v in frequent}
        late = {v: subset_sums(0j, packed[v][width:]) for v in frequent}
        # For each cell, this is a quicker form of sum(packed[v][j] for j in blocks_in(half)).
        sums = [
            early[v][half & early_mask] + late[v][half >> width]
            if v in early
            else sum(compress(packed[v], flags(half)))
            for v, half in zip(variants, halves)
        ]
        return self._scores_from_sums(sums, variants, halves)

    def scores_in_half(self, variants: Sequence[int], half: int) -> list[float]:
        """The scores of these variants in one half."""
        packed, flags = self._packed_sums, self._block_flags(half)
        sums = [sum(compress(packed[variant], flags)) for variant in variants]
        return self._scores_from_sums(sums, variants, repeat(half))

    def _scores_from_sums(
        self, sums: list[complex], variants: Iterable[int], halves: Iterable[int]
    ) -> list[float]:
        """The scores of cells, given each one's total and denominator as a complex number."""
        totals, denominators = [pair.real for pair in sums], [pair.imag for pair in sums]
        # `Metric.scores` takes each sum in two parts, and adds them. Here the second part is 0.
        scores = self.metric.scores(zip(totals, repeat(0.0), denominators, repeat(0.0)))
        return self._recompute_unstable(scores, variants, halves)

    @cached_property
    def _packed_sums(self) -> list[list[complex]]:
        """For each variant and block, the complex number total + denominator * 1j.

        One complex addition then adds both the totals and the denominators.
        """
        return [list(map(complex, blocks.totals, blocks.denominators)) for blocks in self.variants]

    def _block_flags(self, half: int) -> bytes:
        """A flag for each block: 1 if the half holds it."""
        if self.blocks <= 24:
            return _BITS[half & 255] + _BITS[half >> 8 & 255] + _BITS[half >> 16]
        return b"".join([_BITS[byte] for byte in half.to_bytes(self.blocks // 8 + 1, "little")])

    def _recompute_unstable(
        self, scores: list[float], variants: Iterable[int], halves: Iterable[int]
    ) -> list[float]:
        """The scores, with each NaN recomputed by a numerically stable formula.

        `Metric.scores` uses a quick one-pass formula, and returns NaN where that would be
        inaccurate.
        """
        if not math.isnan(sum(scores)):
            return scores
        return [
            self.metric.score(self.variants[variant], blocks_in(half))
            if math.isnan(score)
            else score
            for score, variant, half in zip(scores, variants, halves)
        ]


def _group_width(blocks: int, lookups: int, max_entries: int) -> int:
    """The number of blocks that should share a table of subset sums.

    Wider tables cost more to fill and less to use. `lookups` is the number of halves that will be
    looked up, and `max_entries` is the limit on the tables' entries for each variant.
    """
    costs = {}
    for width in range(1, min(lookups.bit_length(), 12, blocks) + 1):
        groups, subsets = math.ceil(blocks / width), 2**width
        if groups * subsets <= max_entries:
            costs[width] = groups * (subsets + 2 * lookups)
    return min(costs, key=costs.__getitem__, default=1)


def _subset_tables(sums: list[list[float]], width: int) -> list[list[list[float]]]:
    """The tables of subset sums for groups of `width` blocks, indexed [group][subset][variant]."""
    blocks = list(zip(*sums))
    tables = []
    for start in range(0, len(blocks), width):
        table = [[0.0] * len(sums)]
        for block in blocks[start : start + width]:
            table += [list(map(add, row, block)) for row in table]
        tables.append(table)
    return tables


def _sums_in_two_parts(
    tables: list[list[list[float]]], subsets: list[int], zeros: list[float]
) -> tuple[Iterable[float], Iterable[float]]:
    """Every variant's sum over a half, in two parts: the first group of blocks, and the others.

    The parts are left separate because `Metric.scores` adds them as it scores, which saves a pass.
    """
    rest: Iterable[float] = tables[1][subsets[1]] if len(subsets) > 1 else zeros
    for group in range(2, len(subsets)):
        rest = map(add, rest, tables[group][subsets[group]])
    return tables[0][subsets[0]], rest


def variant_notes(groups: list[list[str]]) -> list[Note]:
    """Notes on duplicates, and on having too few variants. Each group names identical variants."""
    notes = []
    count = sum(map(len, groups))
    if copies := count - len(groups):
        text = (
            f"{copies:,} of {count:,} variants exactly repeated another variant. Copies are kept. A"
            " winner cannot beat its own copies, which lowers its rank and pushes PBO up."
        )
        notes.append(Note("duplicates", text))
    if count < 10:
        text = (
            f"With {count} variants, ranks take few values. PBO is coarse with fewer than about 10."
        )
        notes.append(Note("few-variants", text))
    return notes


def zero_denominator_notes(sums: BlockSums, groups: list[list[str]]) -> list[Note]:
    """Notes on the variants whose score in some half would divide by 0.

    Such a score is set by convention:

    - The Sharpe ratio is 0 if the half's returns do not vary.
    - If the half's returns are all 0, the Sortino ratio is 0 and the Omega ratio is 1.
    - The Sortino and Omega ratios are infinite if the half has gains but no loss.
    """
    constant, unbounded = [], []
    is_ratio = sums.metric.power != 0  # true of every built-in metric except the mean
    for blocks, names in zip(sums.variants, groups):
        if isinstance(sums.metric, Sharpe):
            if _is_constant_in_some_half(blocks, sums.blocks_per_half):
                constant += names
        elif is_ratio and blocks.denominators.count(0.0) >= sums.blocks_per_half:
            # The metric is Sortino or Omega, which divide by the losses, and some half has no loss.
            if blocks.squares.count(0.0) >= sums.blocks_per_half:
                constant += names
            if _has_gain_without_loss(blocks):
                unbounded += names
    notes = []
    if constant:
        text = (
            "These variants have constant returns in one half of some split, and are given a"
            f" break-even score in that half: {listed(constant)}."
        )
        notes.append(Note("no-variation", text))
    if unbounded:
        text = (
            f"These variants have gains and no loss in one half of some split: {listed(unbounded)}."
            " Their score in that half is infinite, so it ranks highest, and any average that"
            " includes it is undefined."
        )
        notes.append(Note("infinite-score", text))
    return notes


def _has_gain_without_loss(blocks: Blocks) -> bool:
    """Whether some block has a gain and no loss. This is valid only for Sortino and Omega."""
    return any(total and not losses for total, losses in zip(blocks.totals, blocks.denominators))


def _is_constant_in_some_half(blocks: Blocks, size: int) -> bool:
    """Whether there is a half of `size` blocks in which the variant's returns are constant."""
    # `spreads` holds each block's sum of squared deviations from its mean. The block is constant if
    # that sum is only rounding error, as judged by the tolerance `FLAT`.
    if min(blocks.spreads) > FLAT * FLAT * max(blocks.squares):
        return False
    # A constant half needs `size` blocks that are each constant, and that all have the same total.
    totals = sorted(
        total
        for total, spread, square in zip(blocks.totals, blocks.spreads, blocks.squares)
        if spread <= FLAT * FLAT * square
    )
    return any(high - low <= FLAT * abs(high) for low, high in zip(totals, totals[size - 1 :]))
