"""CSCV by its definition: score every *cell*, which is one variant in one half.

Work comes as a list of halves whose second part holds the complements of its first. Each half
is the in-sample side of one split, and its complement is that split's out-of-sample side.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from luckiest.selection._scores import Scorer
from luckiest.sharpe import first_best, lowest_tie


class RankingTask(NamedTuple):
    halves: list[int]
    winners: list[int] | None  # in each half, if they are known already


class Ranking(NamedTuple):
    """What a pass over every cell tells, for each split."""

    winners: list[int]
    beaten: list[int]  # variants strictly below the winner, out of sample
    averages: list[float]  # the average variant's score, out of sample


def are_overfit(beaten: Iterable[int], copies: Sequence[int]) -> list[bool]:
    """For each split, whether a winner that beats so many ranks no higher than the middle."""
    needed = least_to_beat(copies)
    return [count < needed for count in beaten]


def least_to_beat(copies: Sequence[int]) -> int:
    """A winner that beats fewer has a rank of at most (N + 1) / 2, so a logit of at most 0."""
    return (sum(copies) + 1) // 2


def score_every_cell(scorer: Scorer, task: RankingTask) -> Ranking:
    """The winner of each split, and where it stands out of sample."""
    halves, known = task
    pairs, floor, copied = len(halves) // 2, scorer.tie_floor, _copied(scorer)
    winners, beaten, averages = [0] * len(halves), [0] * len(halves), [0.0] * len(halves)
    rows = scorer.rows([half for pair in zip(halves, halves[pairs:]) for half in pair])
    for pair in range(pairs):
        first, second = next(rows), next(rows)
        for split, inside, outside in ((pair, first, second), (pairs + pair, second, first)):
            winner = first_best(inside, floor) if known is None else known[split]
            scores = _with_copies(outside, copied)
            winners[split] = winner
            beaten[split] = _count_below(scores, winner, floor)
            averages[split] = sum(scores) / len(scores)
    return Ranking(winners, beaten, averages)


def count_beaten_plainly(scorer: Scorer, halves: list[int], winners: list[int]) -> list[int]:
    """For each half, how many variants score strictly below the winner that is given for it."""
    copied = _copied(scorer)
    return [
        _count_below(_with_copies(scores, copied), winner, scorer.tie_floor)
        for scores, winner in zip(scorer.rows(halves), winners)
    ]


def _copied(scorer: Scorer) -> list[int]:
    """Each variant, once for every further copy that it stands for."""
    return [variant for variant, count in enumerate(scorer.copies) for _ in range(count - 1)]


def _with_copies(scores: list[float], copied: list[int]) -> list[float]:
    return scores + [scores[variant] for variant in copied] if copied else scores


def _count_below(scores: list[float], winner: int, tie_floor: float) -> int:
    bar = lowest_tie(scores[winner], tie_floor)
    # sum(score < bar for score in scores), in its quickest form
    return len([1 for score in scores if score < bar])
