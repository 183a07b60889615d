"""Purging and the embargo, which the cross-validation splitters and `dual_pass` share.

A *label* is what a model learns to predict, such as the next five days' return, so it spans an
interval of time. A training label [a, b] is purged when it overlaps a test label [c, d], that is,
when a <= d and b >= c. The *embargo* also drops the training labels that start soon after a test.
Each run of consecutive test periods has its own embargo, which begins once every label in that run
has ended. See López de Prado (2018), chapter 7.

A *period* is one distinct time, and may have many rows. A period is kept or purged as a whole, so
its label is taken to end when the last of its rows' labels ends. A set of periods is stored as a
list of ranges of period numbers. The ranges ascend and do not overlap. Times are stored as plain
numbers, called *ticks* (see `_timeline`).
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import accumulate, pairwise
from operator import le
from typing import Any, Protocol, SupportsIndex

from luckiest._core import InputError, Option, quoted, whole_number
from luckiest.validation._timeline import TICK, Ticks, Timeline, ticks_of


class _NumpyDuration(Protocol):
    def astype(self, dtype: Any, /) -> Any: ...


Length = SupportsIndex | timedelta | _NumpyDuration  # a number of periods, or a duration
# The words "horizon or embargo", for the error messages that say what to shorten.
HORIZON_OR_EMBARGO = Option("horizon"), " or ", Option("embargo")


def checked_length(option: str, value: Any) -> int | timedelta:
    """Validate a horizon or an embargo. It is a number of periods or a duration, of 0 or more."""
    if type(value).__name__ == "timedelta64":
        value = _from_numpy(option, value)
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value
    return whole_number(option, value, 0)


def _from_numpy(option: str, duration: Any) -> timedelta:
    """Convert a NumPy duration to a timedelta, and refuse one that has no unit or overflows.

    In NumPy, a very long duration can overflow and become a short one, and a duration without a
    unit takes on whichever unit it is converted to. In either case almost nothing would be purged.
    So the duration is converted both to microseconds and to days, and is refused if the two results
    disagree, as they do after either fault.
    """
    exact, days = (duration.astype(f"timedelta64[{unit}]").item() for unit in ("us", "D"))
    if isinstance(exact, timedelta) and timedelta(exact.days) == days:
        return exact
    raise InputError(
        Option(option),
        " must be a duration with a unit, such as timedelta64(5, 'D'), and within the range of"
        f" dates, not {quoted(duration)}.",
    )


class Purger:
    """Purges training periods, given the interval that each period's label spans.

    `ends` holds the time at which each period's label ends, from `ends_by_period`. If it is None,
    the ends are computed from `horizon`, which is how far every label looks ahead.
    """

    def __init__(
        self, timeline: Timeline, horizon: Length, embargo: Length, ends: Sequence[Any] | None
    ) -> None:
        self.timeline = timeline
        self._horizon = checked_length("horizon", horizon)
        self._embargo = checked_length("embargo", embargo)
        if ends is not None and self._horizon:
            raise InputError(
                "Give ", Option("horizon"), " or ", Option("label_ends"), ", not both."
            )
        has_duration = isinstance(self._horizon, timedelta) or isinstance(self._embargo, timedelta)
        if has_duration and not timeline.times.is_dated:
            raise InputError("A duration needs ", Option("times"), " that are dates or datetimes.")
        self._ends = _ends_after(timeline, self._horizon) if ends is None else ends
        ends_are_sorted = (
            ends is None and timeline.assets is None and not timeline.has_clock_changes
        )
        # The labels' ends may be out of order, since a label that starts later can end sooner. The
        # running maximum of the ends is always sorted, so it can be bisected to find the first
        # label that reaches a given time.
        self._running_max_end = self._ends if ends_are_sorted else list(accumulate(self._ends, max))

    def longest_horizon(self) -> int:
        """How many periods the labels look ahead.

        If the horizon is a positive integer, it is returned as given, although a label can reach
        further where its asset skips a period. Otherwise the longest label is measured.
        """
        if self._horizon and isinstance(self._horizon, int):
            return self._horizon
        starts = self.timeline.times.values
        return max(bisect_right(starts, end) - 1 - at for at, end in enumerate(self._ends))

    def purged(self, ranges: Sequence[range], tests: Iterable[range]) -> list[range]:
        """The periods of `ranges` on which a model may train, if it is tested on `tests`.

        The test periods are removed, as are the periods that are purged or embargoed around them.
        """
        starts, ends = self.timeline.times.values, self._ends
        dropped: list[range] = []
        # Each label is checked only against the first test range that follows it. That is enough,
        # since a label that reaches any later test range must also reach that first one.
        checked_until = ranges[0].start if ranges else 0
        for test in sorted(filter(None, tests), key=lambda test: test.start):
            test_start = starts[test.start]
            first_to_check = max(checked_until, bisect_left(self._running_max_end, test_start))
            dropped += ranges_of(
                period for period in range(first_to_check, test.start) if ends[period] >= test_start
            )
            embargo_end = self.timeline.tick_after(self._last_end(test), self._embargo)
            dropped.append(range(test.start, bisect_right(starts, embargo_end)))
            checked_until = max(checked_until, test.stop)
        return without(ranges, dropped)

    def _last_end(self, test: range) -> Any:
        """The time at which the last label in a range of test periods ends."""
        if self._running_max_end is self._ends:  # the ends are sorted
            return self._ends[test[-1]]
        return max(self._ends[test.start : test.stop])


def _ends_after(timeline: Timeline, horizon: int | timedelta) -> Sequence[Any]:
    """The time at which each period's label ends, if it looks `horizon` ahead."""
    starts = timeline.times.values
    if not horizon or not starts:
        return starts
    if isinstance(horizon, timedelta):
        if timeline.has_clock_changes:
            return [timeline.tick_after(start, horizon) for start in starts]
        horizon_ticks = horizon // TICK
        return [start + horizon_ticks for start in starts]
    # A label that would run past the end of the data is taken to end in the last period.
    truncated_count = min(horizon, len(starts))
    ends = [*starts[horizon:], *[starts[-1]] * truncated_count]
    # The user may have made the labels by shifting each asset's own rows. A label then skips the
    # periods in which its asset has no row. For example, if an asset has no row on Tuesday, its
    # one-row label from Monday ends on Wednesday. So `horizon` is also counted in each asset's own
    # rows, and the later end is kept.
    for asset_periods in _periods_of_each_asset(timeline):
        for at, period in enumerate(asset_periods):
            reached = asset_periods[min(at + horizon, len(asset_periods) - 1)]
            ends[period] = max(ends[period], starts[reached])
    return ends


def _periods_of_each_asset(timeline: Timeline) -> Iterable[list[int]]:
    """For each asset, the periods in which it has a row. Empty if the assets are not known."""
    periods = defaultdict(list)
    if timeline.assets is not None:
        for period, (start, stop) in enumerate(pairwise(timeline.edges)):
            rows_in_period = timeline.order[start:stop]
            for asset in {timeline.assets[row] for row in rows_in_period}:
                periods[asset].append(period)
    return periods.values()


def ends_by_period(timeline: Timeline, label_ends: Any) -> list[Any] | None:
    """The latest label end in each period, or None if the user gave no `label_ends`."""
    if label_ends is None:
        return None
    ends = ticks_of("label_ends", label_ends)
    if len(ends.values) != timeline.rows:
        # The error suggests `times`, because a splitter that has every label's start time can look
        # up the label ends of just the rows that it is given.
        raise InputError(
            Option("label_ends"),
            f" has {len(ends.values):,} entries for {timeline.rows:,} rows. In nested"
            " cross-validation, a splitter sees only some of the rows, so also give it ",
            Option("times"),
            ", with the start time of every label.",
        )
    require_comparable(timeline.times, ends)
    if not all(map(le, timeline.times.values, timeline.by_period(ends.values, min))):
        raise InputError(Option("label_ends"), " has a label that ends before it starts.")
    return timeline.by_period(ends.values, max)


def require_comparable(starts: Ticks, ends: Ticks) -> None:
    """Refuse starts and ends that cannot be compared, such as dates with numbers."""
    if starts.is_dated != ends.is_dated or (starts.offsets is None) != (ends.offsets is None):
        raise InputError(
            Option("label_ends"),
            " needs ",
            Option("times"),
            " of the same kind: numbers, or datetimes all with a time zone or all without. If the"
            " ends are row numbers, say ",
            Option("times", False),
            ".",
        )


def without(ranges: Iterable[range], removed: Iterable[range]) -> list[range]:
    """The periods of `ranges` that are not in `removed`.

    The ranges in `removed` may overlap, and may be in any order.
    """
    holes = sorted(filter(None, removed), key=lambda hole: hole.start, reverse=True)
    kept, free_from = [], 0
    for span in ranges:
        while holes and holes[-1].start < span.stop:
            hole = holes.pop()
            kept.append(range(max(span.start, free_from), hole.start))
            free_from = max(free_from, hole.stop)
        kept.append(range(max(span.start, free_from), span.stop))
    return [span for span in kept if span]


def periods_at(positions: Sequence[range], within: Iterable[range]) -> list[range]:
    """Convert positions to period numbers, where position i is the i-th period in `within`.

    >>> periods_at([range(1, 4)], within=[range(0, 2), range(10, 15)])
    [range(1, 2), range(10, 12)]
    """
    ranges, offset = [], 0
    for span in within:
        ranges += [span[max(0, at.start - offset) : max(0, at.stop - offset)] for at in positions]
        offset += len(span)
    return [span for span in ranges if span]


def ranges_of(periods: Iterable[int]) -> list[range]:
    """Group ascending periods into ranges of consecutive periods."""
    ranges: list[range] = []
    for period in periods:
        if ranges and ranges[-1].stop == period:
            ranges[-1] = range(ranges[-1].start, period + 1)
        else:
            ranges.append(range(period, period + 1))
    return ranges
