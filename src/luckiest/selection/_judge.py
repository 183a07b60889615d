"""Who wins each split and how it ranks: by the filter, else by margins, else plainly."""

from collections.abc import Sequence
from typing import NamedTuple

from luckiest.selection._brackets import Brackets
from luckiest.selection._fast._filter import bracket_ranks, find_winners
from luckiest.selection._fast._keys import approximate_keys
from luckiest.selection._fast._ranks import count_beaten, pick_winners
from luckiest.selection._plain import (
    RankingTask,
    count_beaten_plainly,
    least_to_beat,
    score_every_cell,
)
from luckiest.selection._scores import BlockSums
from luckiest.selection._splits import of_complements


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
