"""Which rows belong to which period.

A *period* is one distinct time. Data on several assets has many rows in a period, and they may come
in any order. Everything else here splits and purges whole periods, numbered from the oldest, and
turns them into rows only at the end.
"""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import timedelta
from functools import cached_property
from itertools import accumulate, islice, pairwise
from operator import add, lt
from typing import Any, TypeVar

from luckiest.validation._ticks import TICK, Ticks

_Item = TypeVar("_Item")


class Timeline:
    def __init__(self, ticks: Ticks, assets: Sequence[Hashable] | None = None) -> None:
        """`ticks` and `assets` have an item for each row."""
        values = ticks.values
        self.rows = len(values)
        self.assets = assets
        self.order: Sequence[int] = range(self.rows)  # the rows, oldest first
        self.edges: Sequence[int] = range(self.rows + 1)  # where each period starts in `order`
        self.times = ticks  # of each period
        if isinstance(values, range) or all(map(lt, values, islice(values, 1, None))):
            return
        self.order = sorted(self.order, key=values.__getitem__)
        ordered = [values[row] for row in self.order]
        firsts = [0, *(at for at in range(1, self.rows) if ordered[at] != ordered[at - 1])]
        self.edges = [*firsts, self.rows]
        offsets = ticks.offsets and [ticks.offsets[self.order[at]] for at in firsts]
        self.times = Ticks([ordered[at] for at in firsts], ticks.is_dated, offsets)

    @property
    def periods(self) -> int:
        return len(self.edges) - 1

    def slices(self, runs: Iterable[range]) -> list[slice]:
        """Where these runs of periods lie in `order`."""
        return [slice(self.edges[run.start], self.edges[run.stop]) for run in runs]

    def rows_in(self, runs: Iterable[range]) -> list[int]:
        """The rows of these runs of periods, oldest first."""
        rows: list[int] = []
        for part in self.slices(runs):
            rows += self._listed_order[part]
        return rows

    @cached_property
    def _listed_order(self) -> list[int]:
        """Slicing one shared list is far quicker than making new integers for each split."""
        return list(self.order)

    def sizes(self, runs: Iterable[range]) -> list[int]:
        """How many rows each of these periods has."""
        return [self.edges[period + 1] - self.edges[period] for run in runs for period in run]

    def by_period(
        self, values: Sequence[_Item], combine: Callable[[list[_Item]], Any]
    ) -> list[Any]:
        """One result a period, from a value for each row."""
        ordered = [values[row] for row in self.order]
        return [combine(ordered[start:stop]) for start, stop in pairwise(self.edges)]

    def after(self, moment: Any, length: int | timedelta) -> Any:
        """The tick that is a number of periods, or a duration, later than `moment`."""
        starts = self.times.values
        period = bisect_right(starts, moment) - 1
        if not isinstance(length, timedelta):
            return max(moment, starts[min(period + length, self.periods - 1)])
        elapsed = moment + length // TICK
        if not self.changes_clock or not length:
            return elapsed
        # A day on the wall clock lasts 25 hours in the autumn, and 23 in the spring. We cannot know
        # which of the two readings made the labels, so the later one holds.
        assert self.times.offsets is not None
        on_the_wall = elapsed + self.times.offsets[period]
        return max(elapsed, starts[bisect_right(self._earliest_wall_clock, on_the_wall) - 1])

    @cached_property
    def changes_clock(self) -> bool:
        return len(set(self.times.offsets or ())) > 1

    @cached_property
    def _earliest_wall_clock(self) -> list[int]:
        """The lowest reading from each period on, which never falls, though the clock does."""
        readings = list(map(add, self.times.values, self.times.offsets or ()))
        return list(accumulate(reversed(readings), min))[::-1]
