"""Fast CSCV: each split's winner and its out-of-sample rank, without scoring most variants.

CSCV (combinatorially symmetric cross-validation) cuts the history into blocks. Each *split* takes
one *half* of the blocks as in sample, and the other half as out of sample. The probability of
backtest overfitting (PBO) is the share of splits in which the in-sample winner's out-of-sample rank
is at or below the median.

A variant's *score* is its value of the metric, and a *cell* is one variant in one half (see
`_splits`). *Plain scoring* means computing a cell's score in ordinary floating point. The winners
and the PBO found here are exactly those of `score_every_cell`, which scores every cell plainly.

There are two fast methods. Each compares the variants approximately, with a proven bound on its
error. A cell is *in doubt* if the bound is too wide to settle its comparison, and those cells are
then scored plainly.

The first method is the *filter*. It finds each winner and a *bracket* on its rank, that is, a lower
and an upper bound. Read its modules in this order:

1. `_keys` approximates each variant's *key*, a number that orders the variants as their scores do.
   It uses integer sums over blocks, and derives the bound on their error.
2. `_filter` makes every comparison that the bound can settle, and scores the other cells plainly.
3. `_planes` is the bit-sliced arithmetic with which those two modules handle many halves at once.

The second method, in `_margins`, is slower but more precise, and has its own bound. It narrows a
bracket to the exact rank, and it replaces the filter when the filter would leave too many cells in
doubt. If the second method would also leave too many in doubt, every cell is scored plainly.
"""

from collections.abc import Sequence
from typing import NamedTuple

from luckiest.selection._fast._filter import Brackets, bracket_ranks, find_winners
from luckiest.selection._fast._keys import approximate_keys
from luckiest.selection._fast._margins import count_beaten, pick_winners
from luckiest.selection._scores import BlockSums
from luckiest.selection._splits import (
    RankingTask,
    complement_values,
    count_beaten_by_scoring_all,
    min_to_beat,
    score_every_cell,
)


class SplitOutcomes(NamedTuple):
    """For each split: its out-of-sample half, its in-sample winner, and that winner's rank.

    The rank is held as a bracket on the number of variants that the winner beats out of sample.
    """

    oos_halves: list[int]
    winners: list[int]
    beaten: Brackets


def pairs_in_a_chunk(variants: int) -> int:
    """The number of pairs of splits to rank in one task.

    A pair is a split and its mirror image, in which the two halves swap roles. A task has enough
    pairs to make the interpreter's overhead negligible, but few enough that the filter's keys take
    only about 100 MB.
    """
    return max(256, min(16_384, 2**24 // variants))


def rank_winners(sums: BlockSums, halves: list[int]) -> SplitOutcomes:
    """Find each split's winner, and bracket its out-of-sample rank tightly enough for PBO.

    `halves` holds the in-sample half of each split: n halves, followed by their n complements.
    Every bracket that is returned lies wholly on one side of the median rank, and PBO needs to know
    only which side.
    """
    keys = approximate_keys(sums, halves)
    winners = None if keys is None else find_winners(sums, halves, keys)
    if keys is None or winners is None:
        return _rank_without_filter(sums, halves)
    # Each half's winner must be ranked in the complementary half. If `halves` is [A, B, not A,
    # not B], then `complement_values` reorders a matching list to [not A, not B, A, B].
    to_rank = complement_values(winners)  # `to_rank[i]` is the variant to rank in `halves[i]`
    by_half, is_median_settled = bracket_ranks(sums, halves, keys, to_rank)
    # Put the brackets back in the order of `winners`.
    beaten = Brackets(complement_values(by_half.fewest), complement_values(by_half.most))
    outcomes = SplitOutcomes(complement_values(halves), winners, beaten)
    if is_median_settled:
        return outcomes
    # `sums.copies` counts the identical variants that each distinct variant stands for.
    median_threshold = min_to_beat(sums.copies)
    return narrow_brackets(sums, [median_threshold], outcomes)


def narrow_brackets(
    sums: BlockSums, thresholds: Sequence[int], outcomes: SplitOutcomes
) -> SplitOutcomes:
    """The same outcomes, with the exact count in place of any bracket that spans a threshold.

    Like the brackets, the `thresholds` count the variants that a winner beats out of sample. They
    must be in ascending order.
    """
    splits = outcomes.beaten.straddling(thresholds)
    if not splits:
        return outcomes
    oos_halves = [outcomes.oos_halves[split] for split in splits]
    winners = [outcomes.winners[split] for split in splits]
    counts = count_beaten(sums, oos_halves, winners)
    if counts is None:
        counts = count_beaten_by_scoring_all(sums, oos_halves, winners)
    return outcomes._replace(beaten=outcomes.beaten.with_counts(splits, counts))


def _rank_without_filter(sums: BlockSums, halves: list[int]) -> SplitOutcomes:
    """The exact outcomes, by `_margins` if that saves time, and otherwise by plain scoring."""
    oos_halves = complement_values(halves)
    winners = pick_winners(sums, halves)
    beaten = None if winners is None else count_beaten(sums, oos_halves, winners)
    if winners is None or beaten is None:
        # If `winners` is None, `score_every_cell` finds the winners as well as their ranks.
        winners, beaten, _ = score_every_cell(sums, RankingTask(halves, winners))
    return SplitOutcomes(oos_halves, winners, Brackets(beaten, beaten))
