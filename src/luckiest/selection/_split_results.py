"""The results of every split, computed in fixed chunks so that any executor gives the same."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from luckiest._core import WorkerError, Workers, chunks
from luckiest.selection._plain import Ranking, RankingTask, are_overfit, score_every_cell
from luckiest.selection._scores import BlockSums, Scorer
from luckiest.selection._splits import complements
from luckiest.sharpe import TIE

if TYPE_CHECKING:
    from luckiest.selection._judge import Judgement

_Item = TypeVar("_Item")
_Task = TypeVar("_Task")
_FEW_PAIRS = 150  # up to here, which takes in 10 blocks, scoring every cell beats the filter
_PAIRS_FOR_A_FUNCTION = 32  # in one chunk: a user's function is slow, so few repay a task


class SplitResults:
    """The winner of every split and whether it overfit. Ranks and averages wait until asked for.

    Results list the given halves first, then their complements backwards. For all pairs, that is
    the order of `itertools.combinations`.
    """

    def __init__(self, scorer: Scorer, pairs: list[int], blocks: int, workers: Workers) -> None:
        self.scorer = scorer
        self.pairs = pairs
        self.halves = pairs + complements(pairs[::-1], blocks)  # in sample, in each split
        self._blocks = blocks
        self._workers = workers
        self._ranking: Ranking | None = None
        self._judgements: list[Judgement] = []  # one for each chunk
        if isinstance(scorer, BlockSums) and len(pairs) > _FEW_PAIRS:
            from luckiest.selection._judge import judge, pairs_in_a_chunk  # start-up matters

            tasks = self._chunked(self.halves, pairs_in_a_chunk(len(scorer.copies)))
            self._judgements = workers.map("splits", partial(judge, scorer), tasks)
            self.winners = _joined(part.winners for part in self._judgements)
            beaten = _joined(part.beaten.fewest for part in self._judgements)
        else:
            size = len(pairs) if isinstance(scorer, BlockSums) else _PAIRS_FOR_A_FUNCTION
            unranked = [RankingTask(chunk, None) for chunk in self._chunked(self.halves, size)]
            work = partial(score_every_cell, scorer)
            self._ranking = _joined_ranking(workers.map("splits", work, unranked))
            self.winners, beaten = self._ranking.winners, self._ranking.beaten
        self.overfit = are_overfit(beaten, scorer.copies)

    @cached_property
    def winner_scores(self) -> tuple[Sequence[float], Sequence[float]]:
        """The winner's score in each split: in sample, and out of sample."""
        halves, other_halves = self.halves, self.halves[::-1]
        inside, outside = array("d"), array("d")
        for part in chunks(len(halves), 2**15):
            splits = slice(part.start, part.stop)
            winners = self.winners[splits]
            scores = self.scorer.cells(winners + winners, halves[splits] + other_halves[splits])
            inside.fromlist(scores[: len(part)])
            outside.fromlist(scores[len(part) :])
        return inside, outside

    def count_losses(self, sums: BlockSums) -> int:
        """In how many splits the winner's mean return out of sample is negative."""
        if self.scorer is sums:
            # A built-in score lies on the mean's side of break-even, unless it ties with that.
            _, scores = self.winner_scores
            low, high = sums.metric.break_even - TIE, sums.metric.break_even + TIE
            losses = len([1 for score in scores if score < low])
            unclear = [split for split, score in enumerate(scores) if low <= score <= high]
        else:
            losses, unclear = 0, list(range(len(self.winners)))
        if not unclear:
            return losses
        other_halves = self.halves[::-1]
        winners = [self.winners[split] for split in unclear]
        means = sums.of_means().cells(winners, [other_halves[split] for split in unclear])
        return losses + sum(mean < 0 for mean in means)

    def beaten(self, edges: Sequence[int]) -> list[int]:
        """How many variants score strictly below the winner, out of sample, in each split.

        A count may be too low, but never so low as to fall on the wrong side of one of the edges.
        """
        if self._ranking is not None or not isinstance(self.scorer, BlockSums):
            return self.ranking().beaten
        from luckiest.selection._judge import narrowed

        self._judgements = self._later(partial(narrowed, self.scorer, edges), self._judgements)
        return _joined(part.beaten.fewest for part in self._judgements)

    def ranking(self) -> Ranking:
        """The slower pass over every cell, made once."""
        if self._ranking is None:
            # Small enough to share out, large enough to repay the tables of subset sums.
            size = max(1_700, 2 ** min(self._blocks // 2 + 2, 14))
            halves, winners = self._chunked(self.halves, size), self._chunked(self.winners, size)
            tasks = list(map(RankingTask, halves, winners))
            parts = self._later(partial(score_every_cell, self.scorer), tasks)
            self._ranking = _joined_ranking(parts)
            self._workers = Workers()
        return self._ranking

    def _later(self, work: Callable[[_Task], _Item], tasks: list[_Task]) -> list[_Item]:
        """The result of work on each task, once the report has been made."""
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


def _joined(parts: Iterable[Sequence[_Item]]) -> list[_Item]:
    """The items of all chunks, back in the order of the splits."""
    of_halves: list[_Item] = []
    of_complements: list[_Item] = []
    for part in parts:
        middle = len(part) // 2
        of_halves += part[:middle]
        of_complements += part[middle:]
    return of_halves + of_complements[::-1]
