"""Parsing of time windows and of the holdout, and finding the rows that lie within them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from numbers import Real
from operator import sub
from typing import NamedTuple

from luckiest._core._checks import number
from luckiest._core._errors import InputError, Option, quoted
from luckiest._core._times import DAY, format_time, parse_time

When = str | date | datetime
Window = str | tuple[When | None, When | None]  # as the user writes it; parsing gives a `Span`

_ISO_DAY = r"\d{4}-\d\d-\d\d"


class Bound(NamedTuple):
    """One end of a window, as the first and last instants that the user's date or time covers.

    For example, "2024-03" runs from the start of 1 March to the end of 31 March.
    """

    first: datetime
    last: datetime

    @classmethod
    def parse(cls, option: str, when: object) -> "Bound":
        """Parse one end of a window. A day, week, month or year covers the whole of that period."""
        try:
            text = when.isoformat() if isinstance(when, date) else str(when).strip()
        except ValueError:  # Python will not write an integer of over 4,300 digits
            text = ""
        first = _first_instant(text)
        if first is None:
            raise InputError(
                Option(option), f" needs a date written as 2024-01-31, not {quoted(when)}."
            )
        return cls(first, first + (_length(text.lower(), first) - timedelta.resolution))


def _first_instant(text: str) -> datetime | None:
    """The first instant of the date or time in `text`.

    The result is None in three cases:

    - The text is not a date.
    - The order of its day and month is ambiguous, as in "01/02/2024".
    - It names a period in a form that `_length` cannot measure, such as "2024-Q1" or "Jan 2024".
    """
    if found := re.fullmatch(r"([12]\d{3})(0[1-9]|1[0-2])?", text):  # "2024" or "202403"
        return datetime(int(found[1]), int(found[2] or 1), 1)
    # "3 Jan 2024" has several numbers, and so does "20240103". "Jan 2024" has only one.
    has_several_numbers = re.search(r"\d+\D+\d+|\d{8}", text)
    is_quarter_or_range = "q" in text.lower() or re.fullmatch(f"{_ISO_DAY}/{_ISO_DAY}", text)
    if not has_several_numbers or is_quarter_or_range:
        return None
    readings = {parse_time(text, dayfirst=dayfirst) for dayfirst in (True, False)} - {None}
    return readings.pop() if len(readings) == 1 else None


def _length(text: str, first: datetime) -> timedelta:
    """The length of the period that `text` names, given the period's `first` instant."""
    if re.fullmatch(r"\d{4}", text):
        return first.replace(year=first.year + 1) - first
    if re.fullmatch(r"\d{6}|\d{4}[-/m]\d\d?|\d\d?[-/]\d{4}", text):
        return 31 * DAY if first.month == 12 else first.replace(month=first.month + 1) - first
    if re.fullmatch(r"[12]\d{3}-?w\d\d", text):
        return 7 * DAY
    has_clock = ":" in text or re.match(rf"{_ISO_DAY}\D\d", text)  # as in 2024-01-31T16
    return timedelta.resolution if has_clock else DAY


def _comparable(time: datetime, bound: datetime) -> datetime:
    """`time`, made comparable with `bound`.

    A bound with no time zone is taken to be in the zone of `time`. If only the bound has a zone,
    `time` is taken to be in UTC.
    """
    if bound.tzinfo is None:
        return time.replace(tzinfo=None)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


class Span(NamedTuple):
    """A window of time, with both ends included. An end that is left open is None."""

    start: Bound | None
    end: Bound | None

    @classmethod
    def between(cls, first: datetime | None, last: datetime | None) -> "Span":
        """The window from one instant to another. None leaves that end open."""
        start, end = (Bound(time, time) if time else None for time in (first, last))
        return cls(start, end)

    def rows(self, times: Sequence[datetime]) -> range:
        """The range of rows whose `times` lie in the window. It may be empty.

        `times` must be sorted.
        """
        start, end = self
        first, stop = 0, len(times)
        if start:
            first = bisect_left(times, start.first, key=lambda time: _comparable(time, start.first))
        if end:
            stop = bisect_right(times, end.last, key=lambda time: _comparable(time, end.last))
        return range(first, stop)

    def checked_rows(self, option: str, times: Sequence[datetime]) -> range:
        """The rows in the window. A window that is empty or reaches outside the data is refused."""
        start, end = self
        rows = self.rows(times)
        # A window that ends on a Sunday is valid for data that ends on the Friday before. So each
        # end may lie outside the data by up to the longest gap between two consecutive rows.
        slack = max(map(sub, times[1:], times), default=DAY)
        is_early = start is not None and start.last < _comparable(times[0], start.last) - slack
        is_late = end is not None and end.first > _comparable(times[-1], end.first) + slack
        if not rows or is_early or is_late:
            fault = "reaches outside the data" if rows else "holds no row of the data"
            raise InputError(
                Option(option),
                f" {fault}, which runs from {format_time(times[0])} to {format_time(times[-1])}."
                " Choose dates within that range, with the earlier one first.",
            )
        return rows


def parse_window(option: str, window: object) -> Span:
    """Parse a window that is given as the text "FIRST..LAST", or as a pair of dates."""
    ends = window
    if isinstance(window, str):
        ends = [end.strip() or None for end in window.split("..")]
    if not isinstance(ends, list | tuple) or len(ends) != 2 or all(end is None for end in ends):
        raise InputError(
            Option(option),
            " needs a first and a last date, as in ",
            Option(option, "2026-02-01..2026-04-01"),
            f", not {quoted(window)}. One of the two may be left out.",
        )
    start, end = (None if when is None else Bound.parse(option, when) for when in ends)
    return Span(start, end)


def window_rows(option: str, window: object, times: Sequence[datetime]) -> range:
    """The rows in a window, which must contain at least one row and lie within the data."""
    return parse_window(option, window).checked_rows(option, times)


def check_windows_apart(tail: object, cascade: object) -> None:
    """Check that the window `cascade` ends before the window `tail` begins.

    These are the user's two out-of-sample windows: `tail` is the end of the history, and `cascade`
    is an earlier regime, such as a crash.
    """
    tail_start = parse_window("tail", tail).start
    cascade_end = parse_window("cascade", cascade).end
    if (
        tail_start is None
        or cascade_end is None
        or _comparable(cascade_end.last, tail_start.first) >= tail_start.first
    ):
        raise InputError(
            Option("cascade"),
            " must end before ",
            Option("tail"),
            " begins: the two may not overlap.",
        )


class HoldoutOption(NamedTuple):
    """The parsed option `unseen`, which marks the holdout. Exactly one of the two fields is set.

    The holdout is either a `window` of time, or a `share` of the periods: 0.2 means the last 20%.
    """

    share: float | None = None
    window: Span | None = None

    @classmethod
    def parse(cls, unseen: Window | float) -> "HoldoutOption":
        if isinstance(unseen, Real):
            return cls(share=number("unseen", unseen, above=0, below=1))
        return cls(window=parse_window("unseen", unseen))

    @property
    def needs_times(self) -> bool:
        return self.window is not None

    def rows(self, periods: int, times: Sequence[datetime] | None) -> range:
        """The holdout's rows. The caller must give `times` if `needs_times` is true."""
        if self.share is not None:
            return range(periods - round(self.share * periods), periods)
        assert self.window is not None and times is not None
        return self.window.checked_rows("unseen", times)
