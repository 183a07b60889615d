"""The results of every split, computed in fixed chunks so that any executor gives the same."""

from collections.abc import Iterable
from functools import partial
from typing import TypeVar

from luckiest._core import WorkerError, Workers, chunks
from luckiest.selection._judge import judge, pairs_in_a_chunk
from luckiest.selection._plain import Ranking, RankingTask, score_every_cell
from luckiest.selection._scores import BlockSums, Scorer
from luckiest.selection._splits import complements

_Item = TypeVar("_Item")
_PAIRS_FOR_A_FUNCTION = 32  # in one chunk: a user's function is slow, so few repay a task


class SplitResults:
    """The winner of every split and whether it overfit. Ranks and averages wait until asked for.

    Results list the given halves first, then their complements backwards. For all pairs, that is
    the order of `itertools.combinations`.
    """

    def __init__(self, scorer: Scorer, pairs: list[int], blocks: int, workers: Workers) -> None:
        self.scorer = scorer
        self._pairs = pairs
        self._blocks = blocks
        self._workers = workers
        self._ranking: Ranking | None = None
        if isinstance(scorer, BlockSums):
            tasks = self._chunked(self.halves(), pairs_in_a_chunk(len(scorer.copies)))
            parts = workers.map("splits", partial(judge, scorer), tasks)
            self.winners = _joined(part.winners for part in parts)
            self.overfit = _joined(part.overfit for part in parts)
        else:
            self._ranking = self._rank(workers, _PAIRS_FOR_A_FUNCTION, winners=None)
            self.winners = self._ranking.winners
            self.overfit = self._ranking.overfit(scorer.copies)

    def halves(self) -> list[int]:
        """The in-sample half of each split."""
        return self._pairs + complements(self._pairs[::-1], self._blocks)

    def winner_scores(self, scorer: Scorer, *, in_sample: bool) -> list[float]:
        """The winner's score in each split, by any scorer of the same variants."""
        halves = self.halves()
        if not in_sample:
            halves.reverse()  # which puts each half's complement in its place
        scores: list[float] = []
        for part in chunks(len(halves), 2**15):
            splits = slice(part.start, part.stop)
            scores += scorer.cells(self.winners[splits], halves[splits])
        return scores

    def ranking(self) -> Ranking:
        """The slower pass over every cell, made once."""
        if self._ranking is None:
            # Small enough to share out, large enough to repay the tables of subset sums.
            size = max(1_700, 2 ** min(self._blocks // 2 + 2, 14))
            try:
                self._ranking = self._rank(self._workers, size, self.winners)
            except WorkerError:  # a report often outlives the `with` block of its pool
                in_this_process = self._workers._replace(executor=None)
                self._ranking = self._rank(in_this_process, size, self.winners)
            self._workers = Workers()
        return self._ranking

    def _rank(self, workers: Workers, size: int, winners: list[int] | None) -> Ranking:
        halves = self._chunked(self.halves(), size)
        if winners is None:
            tasks = [RankingTask(chunk, None) for chunk in halves]
        else:
            tasks = list(map(RankingTask, halves, self._chunked(winners, size)))
        parts = workers.map("ranks", partial(score_every_cell, self.scorer), tasks)
        return Ranking(
            winners=_joined(part.winners for part in parts),
            beaten=_joined(part.beaten for part in parts),
            averages=_joined(part.averages for part in parts),
        )

    def _chunked(self, by_split: list[int], size: int) -> list[list[int]]:
        """Chunks of at most `size` pairs: the items of some halves, then of their complements."""
        backwards = by_split[::-1]
        return [
            by_split[part.start : part.stop] + backwards[part.start : part.stop]
            for part in chunks(len(self._pairs), size)
        ]


def _joined(parts: Iterable[list[_Item]]) -> list[_Item]:
    """The items of all chunks, back in the order of the splits."""
    of_halves: list[_Item] = []
    of_complements: list[_Item] = []
    for part in parts:
        middle = len(part) // 2
        of_halves += part[:middle]
        of_complements += part[middle:]
    return of_halves + of_complements[::-1]
