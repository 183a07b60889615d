"""CSCV computed by its definition: list the splits, and score every variant in every half.

Combinatorially symmetric cross-validation (CSCV) is the method of Bailey, Borwein, López de Prado
and Zhu (2017). It cuts the history into equal *blocks*. A variant's *score* on some blocks is its
value of the metric there, such as its Sharpe ratio. The code uses these terms:

- A *half* is a set of half of the blocks. It is stored as a bit mask, in which bit j is set if the
  half holds block j. Its *complement* is the set of the other blocks.
- A *split* uses one half as in sample, and its complement as out of sample. The split's *winner* is
  the variant with the best score in sample.
- A *pair* is a split together with its mirror image, in which the two halves swap roles. A pair is
  identified by one of its two halves.
- A *cell* is one variant in one half, and a *row* is all the cells of one half.
- A *task* is the unit of work that is sent to a worker. It lists some halves, followed by their
  complements in the same order.
"""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from luckiest._core import stream
from luckiest._sweep import index_of_best, lowest_tie

_Items = TypeVar("_Items", list[int], "array[int]")
_Number = TypeVar("_Number", int, complex)


def all_pairs(blocks: int) -> list[int]:
    """Every pair of splits, each identified by the half that holds the first block.

    The order is that of `itertools.combinations`.
    """
    size = blocks // 2
    # Work back from the last block to block 1. `subsets[n]` lists every way to choose n of the
    # blocks seen so far. A subset is dropped if too few blocks remain to complete a half. Block 0
    # is added to every subset at the end.
    subsets: dict[int, list[int]] = {0: [0]}
    for block in range(blocks - 1, 0, -1):
        bit, grown = 1 << block, {}
        for count in range(max(0, size - block), size):
            with_block = [mask | bit for mask in subsets.get(count - 1, [])]
            grown[count] = with_block + subsets.get(count, [])
        subsets = grown
    return [mask | 1 for mask in subsets[size - 1]]


def sampled_pairs(blocks: int, count: int, seed: int) -> list[int]:
    """`count` pairs of splits, drawn uniformly and independently, each identified by one half."""
    halves = []
    for draw in range(count):
        random = stream(seed, "splits", draw).random
        # Python guarantees the same draws in every version for `random`, but not for `shuffle`.
        shuffled = sorted(range(blocks), key=lambda _: random())
        halves.append(sum(1 << block for block in shuffled[: blocks // 2]))
    return halves


def standard_error_of_mean(by_pair: list[float]) -> float:
    """The standard error of a mean over independently drawn pairs: s / sqrt(n)."""
    count = len(by_pair)
    root_sum_of_squares = math.dist(by_pair, [sum(by_pair) / count] * count)
    return root_sum_of_squares / math.sqrt(count * (count - 1))


def complements(halves: list[int], blocks: int) -> list[int]:
    """For each half, the blocks that it leaves out."""
    everything = (1 << blocks) - 1
    return [half ^ everything for half in halves]


def complement_values(by_half: _Items) -> _Items:
    """Given one value for each half in a task, return the value of each half's complement.

    A task lists some halves and then their complements. So [a, b, c, d] becomes [c, d, a, b].
    """
    middle = len(by_half) // 2
    return by_half[middle:] + by_half[:middle]


def blocks_in(half: int) -> list[int]:
    """The blocks that a half holds, in time order."""
    return [block for block in range(half.bit_length()) if half >> block & 1]


def subset_sums(start: _Number, values: list[_Number]) -> list[_Number]:
    """The sum of every subset of `values`, plus `start`.

    The result is indexed by bit mask: entry s includes `values[j]` if bit j of s is set.
    """
    sums = [start]
    for value in values:
        sums += [total + value for total in sums]
    return sums


class Scorer(Protocol):
    """An object that scores the distinct variants. Exact duplicates count as one distinct variant.

    Variants are identified by index, and the lowest index wins a tie.
    """

    copies: list[int]  # for each distinct variant, how many identical variants it stands for
    # Two scores tie if they differ only by rounding error. The tolerance is a tiny multiple of
    # max(tie_floor, abs(score)), so a positive floor keeps it from vanishing for scores near 0.
    tie_floor: float

    def rows(self, halves: Sequence[int]) -> Iterator[list[float]]:
        """For each half, the score of every variant."""

    def cells(self, variants: Sequence[int], halves: Sequence[int]) -> list[float]:
        """For each i, the score of `variants[i]` in `halves[i]`."""


class RankingTask(NamedTuple):
    """A chunk of splits for `score_every_cell`: some in-sample halves, then their complements."""

    halves: list[int]
    winners: list[int] | None  # the winner in each half, or None if the winners are not yet known


class Ranking(NamedTuple):
    """The result of scoring every cell. Each list has one entry for each split."""

    winners: list[int]
    beaten: list[int]  # how many variants score strictly below the winner out of sample
    averages: list[float]  # the mean of all the variants' out-of-sample scores


def are_overfit(beaten: Iterable[int], copies: Sequence[int]) -> list[bool]:
    """For each split, whether its winner ranks at or below the median out of sample.

    `beaten` gives, for each split, the number of variants that the winner beats out of sample. The
    probability of backtest overfitting (PBO) is the mean of the flags that are returned.
    """
    needed = min_to_beat(copies)
    return [count < needed for count in beaten]


def min_to_beat(copies: Sequence[int]) -> int:
    """The fewest variants that a winner must beat out of sample to rank above the median.

    Among N variants, that number is floor((N + 1) / 2). A winner that beats fewer variants has a
    rank of at most (N + 1) / 2, where rank 1 is the worst. The logit of its relative rank is then
    at most 0, which is the paper's definition of overfitting.
    """
    return (sum(copies) + 1) // 2


def score_every_cell(scorer: Scorer, task: RankingTask) -> Ranking:
    """Find each split's in-sample winner and its out-of-sample rank, by scoring every variant."""
    halves, known_winners = task
    pair_count = len(halves) // 2
    tie_floor, duplicates = scorer.tie_floor, _duplicates(scorer)
    winners = [0] * len(halves)
    beaten = [0] * len(halves)
    averages = [0.0] * len(halves)
    rows = scorer.rows([half for pair in zip(halves, halves[pair_count:]) for half in pair])
    for pair in range(pair_count):
        half_row, complement_row = next(rows), next(rows)
        both_splits = (
            (pair, half_row, complement_row),
            (pair_count + pair, complement_row, half_row),
        )
        for split, in_sample, out_of_sample in both_splits:
            if known_winners is None:
                winner = index_of_best(in_sample, tie_floor)
            else:
                winner = known_winners[split]
            scores = _with_duplicates(out_of_sample, duplicates)
            winners[split] = winner
            beaten[split] = _count_below(scores, winner, tie_floor)
            averages[split] = sum(scores) / len(scores)
    return Ranking(winners, beaten, averages)


def count_beaten_by_scoring_all(scorer: Scorer, halves: list[int], winners: list[int]) -> list[int]:
    """For each i, how many variants score strictly below `winners[i]` in `halves[i]`.

    Every variant is scored. `_fast` finds the same counts, but scores only a few variants.
    """
    duplicates = _duplicates(scorer)
    return [
        _count_below(_with_duplicates(scores, duplicates), winner, scorer.tie_floor)
        for scores, winner in zip(scorer.rows(halves), winners)
    ]


def _duplicates(scorer: Scorer) -> list[int]:
    """A list in which each variant's index appears once for each of its extra copies."""
    return [variant for variant, count in enumerate(scorer.copies) for _ in range(count - 1)]


def _with_duplicates(scores: list[float], duplicates: list[int]) -> list[float]:
    """A row of scores, extended so that duplicates count in ranks and averages."""
    return scores + [scores[variant] for variant in duplicates] if duplicates else scores


def _count_below(scores: list[float], winner: int, tie_floor: float) -> int:
    """The number of scores that are below the winner's score and do not tie with it."""
    cutoff = lowest_tie(scores[winner], tie_floor)
    # This is the quickest form of sum(score < cutoff for score in scores).
    return len([1 for score in scores if score < cutoff])
