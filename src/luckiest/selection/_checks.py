"""The checks that run before CSCV, and the trimming of the periods to fit its blocks.

CSCV (combinatorially symmetric cross-validation) cuts the history into equal *blocks*. A *split*
takes half of the blocks as in sample and the rest as out of sample.
"""

import math
from array import array
from itertools import compress

from luckiest._core import InputError, Note, Option, counted, listed, quoted, whole_number
from luckiest._sweep import Trim
from luckiest.data import Panel

_MAX_EXACT_BLOCKS = 24  # with more blocks than this, the splits must be sampled
# The option `gap` drops the first periods of each block. It must leave this many periods, so that
# the block has a standard deviation.
_MIN_AFTER_GAP = 2
# The limit on variants x splits. A job of this size takes several minutes on one core.
_MAX_SCORES = 4 * 10**9
# If the metric is the user's own function, this is the limit on calls x returns per call.
MAX_FUNCTION_READS = 10**10


def count_splits(blocks: int, sampled_splits: int | None) -> int:
    """The number of splits: C(blocks, blocks / 2), or `sampled_splits` if that is fewer.

    Raises InputError if either argument is an odd number or out of range. It also does so if there
    are more than `_MAX_EXACT_BLOCKS` blocks and `sampled_splits` is not given.
    """
    if whole_number("blocks", blocks, 2, 1_000) % 2:
        raise InputError(
            Option("blocks"),
            f" must be even, to make two equal halves. Use {blocks - 1} or {blocks + 1}.",
        )
    splits = math.comb(blocks, blocks // 2)
    if sampled_splits is None:
        if blocks > _MAX_EXACT_BLOCKS:
            shown = f"{splits:,}" if splits < 1e18 else f"{splits:.1e}"
            raise InputError(
                f"{blocks} blocks make {shown} splits. Use at most {_MAX_EXACT_BLOCKS} blocks, or ",
                Option("sampled_splits", 5000),
                ".",
            )
        return splits
    if whole_number("sampled_splits", sampled_splits, 4, 1_000_000) % 2:
        raise InputError(Option("sampled_splits"), " must be even: splits come in pairs.")
    return min(splits, sampled_splits)


def require_a_choice(panel: Panel) -> None:
    """Refuse a panel of one variant, in which there is no selection to assess."""
    if len(panel.names) < 2:
        raise InputError(
            f"There is one variant, {quoted(panel.names[0])}, so there is nothing to choose"
            " between. Give every variant that was tried, or use the Sharpe report for one series."
        )


def check_cost(panel: Panel, splits: int, *, is_function: bool) -> None:
    """Refuse a job that would run for more than several minutes.

    `is_function` says whether the metric is the user's own function, which is far slower than a
    built-in metric.
    """
    scores = len(panel.names) * splits
    limit = _MAX_SCORES
    if is_function:
        # Each call of the function reads half of the history. The overhead of a call costs about as
        # much as reading 50 more returns.
        reads_per_call = panel.periods // 2 + 50
        limit = MAX_FUNCTION_READS // reads_per_call
    if scores > limit:
        raise InputError(
            f"{len(panel.names):,} variants in {splits:,} splits need {scores:,} scores, and the"
            f" limit for this job is {limit:,}. Use fewer blocks, or a smaller ",
            Option("sampled_splits"),
            ". If you gave ",
            Option("null_draws"),
            ", you can also lower that.",
        )


def even_block_counts(periods: int) -> list[int]:
    """The even numbers of blocks, up to `_MAX_EXACT_BLOCKS`, that divide `periods` exactly."""
    return [count for count in range(2, _MAX_EXACT_BLOCKS + 1, 2) if periods % count == 0]


def fit_to_blocks(panel: Panel, blocks: int, trim: Trim | None) -> Panel:
    """The panel, trimmed to a whole number of equal blocks, with a note of what was dropped.

    Raises InputError if periods are left over and `trim` does not say which end to drop.
    """
    periods = panel.periods
    if periods < blocks:
        raise InputError(
            f"{counted(periods, 'period')} cannot fill {blocks} blocks. Give a longer history."
        )
    remainder = periods % blocks
    if not remainder:
        return panel
    if trim is None:
        raise _remainder_error(periods, blocks)
    text = (
        f"Dropped the {trim} {counted(remainder, 'period')} of {periods:,}, to make {blocks} equal"
        " blocks."
    )
    kept = range(remainder, periods) if trim == "oldest" else range(periods - remainder)
    return panel.rows(kept).noted(Note("trimmed", text))


def _remainder_error(periods: int, blocks: int) -> InputError:
    """The error for a history with leftover periods. It suggests block counts that leave none."""
    remainder = periods % blocks
    by_distance = sorted(even_block_counts(periods), key=lambda count: abs(count - blocks))
    if by_distance:
        advice = f"Block counts that leave no remainder: {listed(sorted(by_distance[:3]))}."
    else:
        advice = f"No even block count up to {_MAX_EXACT_BLOCKS} divides {periods:,}."
    return InputError(
        f"{periods:,} periods do not divide into {blocks} blocks: {remainder}"
        f" {'is' if remainder == 1 else 'are'} left over.\nDrop them with ",
        Option("trim", "oldest"),
        " or ",
        Option("trim", "newest"),
        f". {advice}",
    )


def purge_block_starts(panel: Panel, blocks: int, gap: int) -> Panel:
    """The panel's returns, without the first `gap` periods of each block."""
    if not gap:
        return panel
    length = panel.periods // blocks
    if gap > length - _MIN_AFTER_GAP:
        raise InputError(
            Option("gap", gap),
            f" must leave {_MIN_AFTER_GAP} periods in each {length:,}-period block. Use at most ",
            Option("gap", max(0, length - _MIN_AFTER_GAP)),
            ", or fewer blocks." if blocks > 2 else ".",
        )
    is_kept = ([False] * gap + [True] * (length - gap)) * blocks
    text = (
        f"Left out the first {counted(gap, 'period')} of each {length:,}-period block, so the"
        f" splits use {sum(is_kept):,} of the {panel.periods:,} periods. The best variant on the"
        " whole history is still chosen from all periods."
    )
    returns = tuple(array("d", compress(series, is_kept)) for series in panel.returns)
    return Panel(names=panel.names, returns=returns, notes=(*panel.notes, Note("gap", text)))
