"""Who wins each split and how it ranks, mostly without scoring it: just what plain scoring gives.

The bit-sliced *filter* finds each winner, and brackets its rank. Read it in this order:

- `_keys` turns a variant's *key*, which orders variants as their scores do, into sums over blocks.
  It derives how far a key computed that way, in whole numbers, can be from the true one.
- `_filter` decides what that bound allows, and scores the rest plainly.
- `_planes` is the arithmetic that both run on.

`_margins` is slower and finer, and derives its own bound. It closes a bracket, and takes over where
the filter gives up. Where that gives up too, every cell is scored.
"""

from collections.abc import Sequence
from typing import NamedTuple

from luckiest.selection._fast._filter import Brackets, bracket_ranks, find_winners
from luckiest.selection._fast._keys import approximate_keys
from luckiest.selection._fast._margins import count_beaten, pick_winners
from luckiest.selection._scores import BlockSums
from luckiest.selection._splits import (
    RankingTask,
    count_beaten_plainly,
    least_to_beat,
    of_complements,
    score_every_cell,
)


class Judgement(NamedTuple):
    """For each split, its out-of-sample half, its winner, and how many that beats there."""

    outside: list[int]
    winners: list[int]
    beaten: Brackets


def pairs_in_a_chunk(variants: int) -> int:
    """Enough lanes to hide the interpreter's overhead, and few enough to keep keys near 100 MB."""
    return max(256, min(16_384, 2**24 // variants))


def judge(sums: BlockSums, halves: list[int]) -> Judgement:
    """The winners that `score_every_cell` would find, with no bracket across the middle rank."""
    keys = approximate_keys(sums, halves)
    winners = None if keys is None else find_winners(sums, halves, keys)
    if keys is None or winners is None:
        return _judge_without_the_filter(sums, halves)
    # The keys are in the order of `halves`. Each is out of sample for its complement's winner.
    by_half, decides_pbo = bracket_ranks(sums, halves, keys, of_complements(winners))
    beaten = Brackets(of_complements(by_half.fewest), of_complements(by_half.most))
    judgement = Judgement(of_complements(halves), winners, beaten)
    if decides_pbo:
        return judgement
    return narrowed(sums, [least_to_beat(sums.copies)], judgement)


def narrowed(sums: BlockSums, edges: Sequence[int], judgement: Judgement) -> Judgement:
    """The same judgement, with the exact count wherever a bracket straddled one of the edges."""
    splits = judgement.beaten.straddling(edges)
    if not splits:
        return judgement
    outside = [judgement.outside[split] for split in splits]
    winners = [judgement.winners[split] for split in splits]
    counts = count_beaten(sums, outside, winners)
    if counts is None:
        counts = count_beaten_plainly(sums, outside, winners)
    return judgement._replace(beaten=judgement.beaten.with_counts(splits, counts))


def _judge_without_the_filter(sums: BlockSums, halves: list[int]) -> Judgement:
    outside = of_complements(halves)
    winners = pick_winners(sums, halves)
    beaten = None if winners is None else count_beaten(sums, outside, winners)
    if winners is None or beaten is None:
        winners, beaten, _ = score_every_cell(sums, RankingTask(halves, winners))
    return Judgement(outside, winners, Brackets(beaten, beaten))
