"""What the reader of a CSCV report must know about its variants."""

from luckiest._core import Note, listed
from luckiest.selection._scores import BlockSums
from luckiest.sharpe import FLAT, Blocks, Sharpe


def variant_notes(groups: list[list[str]]) -> list[Note]:
    """Point out copies, and a sweep too small to rank. Each group holds identical variants."""
    notes = []
    count = sum(map(len, groups))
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
            if _is_ever_flat(blocks, sums.size):
                idle += names
        elif sums.metric.power and blocks.denominators.count(0.0) >= sums.size:
            # Sortino and Omega divide by the losses, and some half has none.
            if blocks.squares.count(0.0) >= sums.size:
                idle += names
            totals_and_losses = zip(blocks.totals, blocks.denominators)
            if any(total and not losses for total, losses in totals_and_losses):
                unbounded += names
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
    # It takes `size` blocks that are each flat, and all at the same level.
    levels = sorted(
        total
        for total, spread, square in zip(blocks.totals, blocks.spreads, blocks.squares)
        if spread <= FLAT * FLAT * square
    )
    return any(high - low <= FLAT * abs(high) for low, high in zip(levels, levels[size - 1 :]))
