"""The one purge-and-embargo rule, shared by the splitters and the passes.

A training label [a, b] goes when it overlaps a test label [c, d]: a <= d and b >= c. The embargo
extends d after each unbroken run of test rows. López de Prado (2018), chapter 7.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import islice
from numbers import Real
from operator import le
from typing import Any, Protocol, SupportsIndex

from luckiest._core import InputError, Option, parse_time, quoted, whole_number
from luckiest.data import as_time


class _NumpyDuration(Protocol):
    def astype(self, dtype: Any, /) -> Any: ...


Length = SupportsIndex | timedelta | _NumpyDuration  # rows, or a duration


def moments_of(option: str, values: Any) -> list[Any]:
    """Datetimes, or plain numbers if that is how the user counts time."""
    cells = list(values)
    if all(isinstance(cell, Real) and cell == cell for cell in cells):
        return cells
    times = list(map(as_time, cells))
    for row, (cell, time) in enumerate(zip(cells, times)):
        is_spelled = isinstance(cell, str) and cell[4:5] != "-"
        if time is None or (is_spelled and parse_time(cell, dayfirst=False) not in (time, None)):
            raise InputError(
                Option(option),
                f" has {quoted(cell)} at row {row + 1:,}. Give datetimes, or text such as"
                " 2024-01-31.",
            )
    return times


def _length(option: str, value: Any) -> int | timedelta:
    if type(value).__name__ == "timedelta64":
        value = value.astype("timedelta64[us]").item()
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value
    return whole_number(option, value, 0)


class Labels:
    """When each row's label starts and ends."""

    def __init__(self, rows: int, times: Any, horizon: Length, embargo: Length, ends: Any) -> None:
        self.rows = rows
        self.horizon, self.embargo = _length("horizon", horizon), _length("embargo", embargo)
        self.starts: Sequence[Any] = range(rows) if times is None else moments_of("times", times)
        self.ends = None if ends is None else moments_of("label_ends", ends)
        for option, values in (("times", self.starts), ("label_ends", self.ends)):
            if values is not None and len(values) != rows:
                raise InputError(Option(option), f" has {len(values):,} entries for {rows:,} rows.")
        if self.ends is not None and self.horizon:
            raise InputError(
                "Give ", Option("horizon"), " or ", Option("label_ends"), ", not both."
            )
        try:
            self._check_order()
        except TypeError:
            raise InputError(
                "A duration or an end time needs ",
                Option("times"),
                " of the same kind: datetimes, all with a time zone or all without.",
            ) from None

    def _check_order(self) -> None:
        starts = self.starts
        if not isinstance(starts, range) and not all(map(le, starts, islice(starts, 1, None))):
            raise InputError(Option("times"), " must run from oldest to newest. Sort the rows.")
        if self.ends is not None and not all(map(le, starts, self.ends)):
            raise InputError(Option("label_ends"), " has a label that ends before it starts.")
        if self.rows:
            self._after(self._end(0), self.embargo)

    def _after(self, moment: Any, length: int | timedelta) -> Any:
        if isinstance(length, timedelta):
            return moment + length
        row = bisect_right(self.starts, moment) - 1 + length
        return max(moment, self.starts[min(row, self.rows - 1)])

    def _end(self, row: int) -> Any:
        return self._after(self.starts[row], self.horizon) if self.ends is None else self.ends[row]

    def touching(self, test: range) -> list[range]:
        """The test rows, and all that are purged or embargoed on their account."""
        opens, ends = self.starts[test.start], self.ends
        closes = self._end(test[-1]) if ends is None else max(ends[test.start : test.stop])
        stop = bisect_right(self.starts, self._after(closes, self.embargo))
        if ends is None:
            return [range(bisect_left(range(test.start), opens, key=self._end), stop)]
        earlier = [row for row in range(test.start) if ends[row] >= opens]
        return [*runs_of(earlier), range(test.start, stop)]

    def purged(self, rows: Iterable[range], tests: Iterable[range]) -> list[range]:
        """What is left of `rows` once everything that touches `tests` is gone."""
        return without(rows, [gone for test in tests if test for gone in self.touching(test)])


def without(rows: Iterable[range], removed: Iterable[range]) -> list[range]:
    kept, holes = [], sorted((hole for hole in removed if hole), key=lambda hole: hole.start)
    for run in rows:
        start = run.start
        for hole in holes:
            kept.append(range(start, min(hole.start, run.stop)))
            start = max(start, hole.stop)
        kept.append(range(start, run.stop))
    return [run for run in kept if run]


def runs_of(rows: Iterable[int]) -> list[range]:
    """Ascending rows as unbroken runs."""
    runs: list[range] = []
    for row in rows:
        if runs and runs[-1].stop == row:
            runs[-1] = range(runs[-1].start, row + 1)
        else:
            runs.append(range(row, row + 1))
    return runs


def listed_rows(runs: Iterable[range], numbers: list[int]) -> list[int]:
    """Slices of one shared list, which is far quicker than making new integers for each split."""
    rows: list[int] = []
    for run in runs:
        rows += numbers[run.start : run.stop]
    return rows
