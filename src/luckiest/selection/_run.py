"""One CSCV run, cut into fixed chunks for any executor."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import TypeVar

from luckiest._core import WorkerError, Workers, chunks
from luckiest.selection._fast._judge import Detail, judge, least_to_beat, score_every_cell
from luckiest.selection._scores import BlockSums, Scorer
from luckiest.selection._splits import complements

_Item = TypeVar("_Item")


def pairs_in_a_chunk(variants: int) -> int:
    """Enough lanes to hide the interpreter's overhead, and few enough to keep keys near 100 MB."""
    return max(256, min(16_384, 2**24 // variants))


class Run:
    """The winner of every split and whether it overfit. Ranks and averages wait until asked for.

    Results list the given halves first, then their complements backwards. For all pairs, that is
    the order of `itertools.combinations`.
    """

    def __init__(self, scorer: Scorer, pairs: list[int], blocks: int, workers: Workers) -> None:
        self.scorer = scorer
        self._pairs = pairs
        self._blocks = blocks
        self._workers = workers
        self._detail: Detail | None = None
        self.winners: list[int] = []
        if isinstance(scorer, BlockSums):
            tasks = self._tasks(pairs_in_a_chunk(len(scorer.copies)))
            verdicts = workers.map("splits", partial(judge, scorer), tasks)
            self.winners = _in_order(verdict.winners for verdict in verdicts)
            self.overfit = _in_order(verdict.overfit for verdict in verdicts)
        else:
            detail = self._detail = self._score_every_cell(workers, 32)
            needed = least_to_beat(scorer.copies)
            self.winners = detail.winners
            self.overfit = [beaten < needed for beaten in detail.beaten]

    def halves(self) -> list[int]:
        """The in-sample half of each split."""
        return self._pairs + complements(self._pairs[::-1], self._blocks)

    def winner_scores(self, scorer: Scorer, *, in_sample: bool) -> list[float]:
        halves = self.halves()[:: 1 if in_sample else -1]
        scores: list[float] = []
        for part in chunks(len(halves), 2**15):
            scores += scorer.cells(
                self.winners[part.start : part.stop], halves[part.start : part.stop]
            )
        return scores

    def detail(self) -> Detail:
        if self._detail is None:
            # Small enough to share out, large enough to repay the tables of subset sums.
            size = max(1_700, 1 << min(self._blocks // 2 + 2, 14))
            try:
                self._detail = self._score_every_cell(self._workers, size)
            except WorkerError:  # a report often outlives the `with` block of its pool
                self._detail = self._score_every_cell(self._workers._replace(executor=None), size)
            self._workers = Workers()
        return self._detail

    def _tasks(self, size: int) -> list[list[int]]:
        parts = [self._pairs[part.start : part.stop] for part in chunks(len(self._pairs), size)]
        return [part + complements(part, self._blocks) for part in parts]

    def _score_every_cell(self, workers: Workers, size: int) -> Detail:
        forwards, backwards = self.winners, self.winners[::-1]
        known = [
            forwards[part.start : part.stop] + backwards[part.start : part.stop]
            for part in chunks(len(self._pairs), size)
        ]
        tasks = list(zip(self._tasks(size), known))
        parts = workers.map("ranks", partial(score_every_cell, self.scorer), tasks)
        return Detail(*map(_in_order, zip(*parts)))


def _in_order(parts: Iterable[Sequence[_Item]]) -> list[_Item]:
    firsts, seconds = zip(*((part[: len(part) // 2], part[len(part) // 2 :]) for part in parts))
    return [*chain(*firsts), *reversed([*chain(*seconds)])]
