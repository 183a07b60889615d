"""CSCV by its definition: score every *cell*, which is one variant in one half.

Work comes as a list of halves whose second part holds the complements of its first. Each half
is the in-sample side of one split, and its complement is that split's out-of-sample side.
"""

from collections.abc import Sequence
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


def are_overfit(beaten: list[int], copies: Sequence[int]) -> list[bool]:
    """For each split, whether a winner that beats so many ranks no higher than the middle."""
    needed = least_to_beat(copies)
    return [count < needed for count in beaten]


def least_to_beat(copies: Sequence[int]) -> int:
    """A winner that beats fewer has a rank of at most (N + 1) / 2, so a logit of at most 0."""
    return (sum(copies) + 1) // 2


def score_every_cell(scorer: Scorer, task: RankingTask) -> Ranking:
    """The winner of each split, and where it stands out of sample."""
    halves, known = task
    pairs, floor, variants = len(halves) // 2, scorer.tie_floor, sum(scorer.copies)
    extra_copies = [variant for variant, n in enumerate(scorer.copies) for _ in range(n - 1)]
    winners, beaten, averages = [0] * len(halves), [0] * len(halves), [0.0] * len(halves)
    rows = scorer.rows([half for pair in zip(halves, halves[pairs:]) for half in pair])
    for pair in range(pairs):
        first, second = next(rows), next(rows)
        for split, inside, outside in ((pair, first, second), (pairs + pair, second, first)):
            winner = first_best(inside, floor) if known is None else known[split]
            bar = lowest_tie(outside[winner], floor)
            if extra_copies:
                outside = outside + [outside[variant] for variant in extra_copies]
            winners[split] = winner
            # sum(score < bar for score in outside), in its quickest form
            beaten[split] = len([1 for score in outside if score < bar])
            averages[split] = sum(outside) / variants
    return Ranking(winners, beaten, averages)
