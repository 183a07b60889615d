"""Refusing a CSCV job that cannot be done, and noting what the reader must know about one."""

import math

from luckiest._core import InputError, Note, Option, counted, listed, one_of, whole_number
from luckiest.data import Panel
from luckiest.selection._scores import BlockSums
from luckiest.sharpe import FLAT, Blocks, Sharpe

MOST_EXACT_BLOCKS = 24
_MOST_CELLS = 4 * 10**9  # several minutes of one core
_MOST_FUNCTION_READS = 10**10


def count_splits(blocks: int, sampled_splits: int | None) -> int:
    if whole_number("blocks", blocks, 2, 1_000) % 2:
        raise InputError(
            Option("blocks"),
            f" must be even, to make two equal halves. Use {blocks - 1} or {blocks + 1}.",
        )
    splits = math.comb(blocks, blocks // 2)
    if sampled_splits is None:
        if blocks > MOST_EXACT_BLOCKS:
            shown = f"{splits:,}" if splits < 1e18 else f"{splits:.1e}"
            raise InputError(
                f"{blocks} blocks make {shown} splits. Use at most {MOST_EXACT_BLOCKS} blocks, or ",
                Option("sampled_splits", 5000),
                ".",
            )
        return splits
    if whole_number("sampled_splits", sampled_splits, 4, 1_000_000) % 2:
        raise InputError(Option("sampled_splits"), " must be even: splits come in pairs.")
    return min(splits, sampled_splits)


def check_cost(panel: Panel, splits: int, *, is_function: bool) -> None:
    cells = len(panel.names) * splits
    limit = _MOST_FUNCTION_READS // (panel.periods // 2 + 50) if is_function else _MOST_CELLS
    if cells > limit:
        raise InputError(
            f"{len(panel.names):,} variants in {splits:,} splits need {cells:,} scores, and the"
            f" limit for this job is {limit:,}. Use fewer blocks or draws, or a smaller ",
            Option("sampled_splits"),
            ".",
        )


def fitting_blocks(periods: int) -> list[int]:
    return [count for count in range(2, MOST_EXACT_BLOCKS + 1, 2) if periods % count == 0]


def fit_to_blocks(panel: Panel, blocks: int, trim: str | None) -> Panel:
    if trim is not None:
        one_of("trim", trim, ("oldest", "newest"))
    periods = panel.periods
    if periods < blocks:
        raise InputError(
            f"{counted(periods, 'period')} cannot fill {blocks} blocks. Use fewer blocks."
        )
    left = periods % blocks
    if not left:
        return panel
    if trim is None:
        near = sorted(sorted(fitting_blocks(periods), key=lambda count: abs(count - blocks))[:3])
        raise InputError(
            f"{periods:,} periods do not divide into {blocks} blocks: {left}"
            f" {'is' if left == 1 else 'are'} left over.\nDrop them with ",
            Option("trim", "oldest"),
            " or ",
            Option("trim", "newest"),
            f". Block counts that do divide it: {listed(near)}."
            if near
            else f". No even block count up to {MOST_EXACT_BLOCKS} divides {periods:,}.",
        )
    text = (
        f"Dropped the {trim} {counted(left, 'period')} of {periods:,}, to make {blocks} equal"
        " blocks."
    )
    kept = range(left, periods) if trim == "oldest" else range(periods - left)
    return panel.rows(kept).noted(Note("trimmed", text))


def variant_notes(groups: list[list[str]]) -> list[Note]:
    notes, count = [], sum(map(len, groups))
    if copies := count - len(groups):
        text = (
            f"{copies:,} of {count:,} variants repeat another exactly. They are kept; a winner ties"
            " with its copies, which pushes PBO up."
        )
        notes.append(Note("duplicates", text))
    if count < 10:
        text = f"With {count} variants, ranks take few values. PBO is coarse under about 10."
        notes.append(Note("few-variants", text))
    return notes


def half_notes(sums: BlockSums, groups: list[list[str]]) -> list[Note]:
    """Name the variants whose score is a convention in some half."""
    idle, unbounded = [], []
    for blocks, names in zip(sums.variants, groups):
        if isinstance(sums.metric, Sharpe):
            idle += names * _is_ever_flat(blocks, sums.size)
        elif sums.metric.power and blocks.bottoms.count(0.0) >= sums.size:
            idle += names * (blocks.squares.count(0.0) >= sums.size)
            unbounded += names * any(t and not b for t, b in zip(blocks.totals, blocks.bottoms))
    notes = []
    if idle:
        text = f"These do not vary in some half, and score as break-even there: {listed(idle)}."
        notes.append(Note("no-variation", text))
    if unbounded:
        text = (
            f"These have gains and no loss in some half: {listed(unbounded)}. Their score there is"
            " infinite and ranks on top, and means that include it are undefined."
        )
        notes.append(Note("infinite-score", text))
    return notes


def _is_ever_flat(blocks: Blocks, size: int) -> bool:
    """Is there a half of `size` blocks in which the variant's returns do not vary?"""
    if min(blocks.spreads) > FLAT * FLAT * max(blocks.squares):
        return False
    levels = sorted(
        total
        for total, spread, square in zip(blocks.totals, blocks.spreads, blocks.squares)
        if spread <= FLAT * FLAT * square
    )
    return any(high - low <= FLAT * abs(high) for low, high in zip(levels, levels[size - 1 :]))
