"""The results of every split, computed in fixed chunks so that any executor gives the same."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from luckiest._core import WorkerError, Workers, chunks
from luckiest.selection._fast._ranks import is_worthwhile
from luckiest.selection._judge import judge, pairs_in_a_chunk, rank
from luckiest.selection._plain import Ranking, RankingTask, are_overfit, score_every_cell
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
        self.pairs = pairs
        self._blocks = blocks
        self._workers = workers
        self._ranking: Ranking | None = None
        if isinstance(scorer, BlockSums):
            tasks = self._chunked(self.halves(), pairs_in_a_chunk(len(scorer.copies)))
            parts = workers.map("splits", partial(judge, scorer), tasks)
            self.winners = _joined(part.winners for part in parts)
            self.overfit = _joined(part.overfit for part in parts)
        else:
            halves = self._chunked(self.halves(), _PAIRS_FOR_A_FUNCTION)
            unranked = [RankingTask(chunk, None) for chunk in halves]
            work = partial(score_every_cell, scorer)
            self._ranking = _joined_ranking(workers.map("ranks", work, unranked))
            self.winners = self._ranking.winners
            self.overfit = are_overfit(self._ranking.beaten, scorer.copies)

    def halves(self) -> list[int]:
        """The in-sample half of each split."""
        return self.pairs + complements(self.pairs[::-1], self._blocks)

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

    def beaten(self) -> list[int]:
        """How many variants score strictly below the winner, out of sample, in each split."""
        sums = self.scorer
        is_unranked = self._ranking is None
        if is_unranked and isinstance(sums, BlockSums) and is_worthwhile(sums, self.halves()):
            return _joined(self._later(partial(rank, sums), pairs_in_a_chunk(len(sums.copies))))
        return self.ranking().beaten

    def ranking(self) -> Ranking:
        """The slower pass over every cell, made once."""
        if self._ranking is None:
            # Small enough to share out, large enough to repay the tables of subset sums.
            size = max(1_700, 2 ** min(self._blocks // 2 + 2, 14))
            work = partial(score_every_cell, self.scorer)
            self._ranking = _joined_ranking(self._later(work, size))
            self._workers = Workers()
        return self._ranking

    def _later(self, work: Callable[[RankingTask], _Item], size: int) -> list[_Item]:
        """The result of work on each chunk of `size` pairs, once the report has been made."""
        halves, winners = self._chunked(self.halves(), size), self._chunked(self.winners, size)
        tasks = list(map(RankingTask, halves, winners))
        try:
            return self._workers.map("ranks", work, tasks)
        except WorkerError:  # a report often outlives the `with` block of its pool
            return self._workers._replace(executor=None).map("ranks", work, tasks)

    def _chunked(self, by_split: list[int], size: int) -> list[list[int]]:
        """Chunks of at most `size` pairs: the items of some halves, then of their complements."""
        backwards = by_split[::-1]
        return [
            by_split[part.start : part.stop] + backwards[part.start : part.stop]
            for part in chunks(len(self.pairs), size)
        ]


def _joined_ranking(parts: list[Ranking]) -> Ranking:
    return Ranking(
        winners=_joined(part.winners for part in parts),
        beaten=_joined(part.beaten for part in parts),
        averages=_joined(part.averages for part in parts),
    )


def _joined(parts: Iterable[list[_Item]]) -> list[_Item]:
    """The items of all chunks, back in the order of the splits."""
    of_halves: list[_Item] = []
    of_complements: list[_Item] = []
    for part in parts:
        middle = len(part) // 2
        of_halves += part[:middle]
        of_complements += part[middle:]
    return of_halves + of_complements[::-1]
