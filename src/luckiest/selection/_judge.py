"""Who wins each split and how it ranks: by the filter, else by margins, else plainly."""

from typing import NamedTuple, TypeVar

from luckiest.selection._fast._filter import find_overfit, find_winners
from luckiest.selection._fast._keys import approximate_keys
from luckiest.selection._fast._ranks import count_beaten, pick_winners
from luckiest.selection._plain import RankingTask, are_overfit, score_every_cell
from luckiest.selection._scores import BlockSums

_Item = TypeVar("_Item")


class Judgement(NamedTuple):
    """For each split, its winner, and whether that ranked no higher than the middle."""

    winners: list[int]
    overfit: list[bool]


def pairs_in_a_chunk(variants: int) -> int:
    """Enough lanes to hide the interpreter's overhead, and few enough to keep keys near 100 MB."""
    return max(256, min(16_384, 2**24 // variants))


def judge(sums: BlockSums, halves: list[int]) -> Judgement:
    """What `score_every_cell` would conclude for these halves, and usually far sooner."""
    keys = approximate_keys(sums, halves)
    if keys is None:
        return _judge_by_ranks(sums, halves, winners=None)
    winners = find_winners(sums, halves, keys)
    if winners is None:
        return _judge_by_ranks(sums, halves, winners=None)
    # Each half is the out-of-sample side for the winner of its complement.
    overfit = find_overfit(sums, halves, keys, _of_complements(winners))
    if overfit is None:
        return _judge_by_ranks(sums, halves, winners)
    return Judgement(winners, _of_complements(overfit))


def rank(sums: BlockSums, task: RankingTask) -> list[int]:
    """The `beaten` that `score_every_cell` would give for this task, and usually far sooner."""
    return _winners_and_beaten(sums, *task)[1]


def _judge_by_ranks(sums: BlockSums, halves: list[int], winners: list[int] | None) -> Judgement:
    winners, beaten = _winners_and_beaten(sums, halves, winners)
    return Judgement(winners, are_overfit(beaten, sums.copies))


def _winners_and_beaten(
    sums: BlockSums, halves: list[int], winners: list[int] | None
) -> tuple[list[int], list[int]]:
    if winners is None:
        winners = pick_winners(sums, halves)
    if winners is not None:
        beaten = count_beaten(sums, _of_complements(halves), winners)
        if beaten is not None:
            return winners, beaten
    ranking = score_every_cell(sums, RankingTask(halves, winners))
    return ranking.winners, ranking.beaten


def _of_complements(by_half: list[_Item]) -> list[_Item]:
    middle = len(by_half) // 2
    return by_half[middle:] + by_half[:middle]
