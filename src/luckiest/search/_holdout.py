"""Which periods a ledger holds back. Once they are fixed, no later trial can move them."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

from luckiest._core import (
    Bound,
    InputError,
    Option,
    Window,
    format_time,
    number,
    parse_window,
    rows_between,
)

if TYPE_CHECKING:
    from sqlite3 import Connection


class Holdout(NamedTuple):
    """A share becomes a time, or a row if there are no dates, when the first trial completes."""

    share: float | None = None
    first_time: datetime | None = None
    last_time: datetime | None = None
    first_row: int | None = None
    periods: int | None = None  # that every trial must have, if the boundary is a row

    @classmethod
    def parse(cls, unseen: Window | float | None) -> Holdout:
        if unseen is None:
            return cls()
        if isinstance(unseen, Real):
            return cls(share=number("unseen", unseen, above=0, below=1))
        start, end = parse_window("unseen", unseen)
        if start and end and not rows_between([start.first], None, end):
            raise InputError(
                Option("unseen"), " ends before it begins. Put the earlier date first."
            )
        return cls(first_time=start and start.first, last_time=end and end.last)

    @classmethod
    def load(cls, db: Connection) -> Holdout:
        share, *ends, first_row, periods = db.execute("SELECT * FROM unseen").fetchone()
        first, last = (end and datetime.fromisoformat(end) for end in ends)
        return cls(share, first, last, first_row, periods)

    def save(self, db: Connection) -> None:
        ends = (time and time.isoformat() for time in (self.first_time, self.last_time))
        row = self.share, *ends, self.first_row, self.periods
        db.execute("REPLACE INTO unseen (rowid, share, first_time, last_time, first_row, periods)"
                   " VALUES (1, ?, ?, ?, ?, ?)", row)  # fmt: skip

    def as_asked(self) -> Holdout:
        """As it was before any trial."""
        return self if self.share is None else Holdout(self.share)

    def fixed_by(self, periods: int, times: Sequence[datetime] | None) -> Holdout:
        """With a share turned into a boundary by this trial, unless an earlier one has done so."""
        if self.share is None or self != self.as_asked():
            return self
        first_row = periods - round(self.share * periods)
        if not 2 <= first_row <= periods - 2:
            raise InputError(
                f"{periods:,} periods are too few to hold back {self.share:.0%} of them."
                " Record a longer backtest."
            )
        if times is None:
            return self._replace(first_row=first_row, periods=periods)
        return self._replace(first_time=times[first_row])

    def rows(self, periods: int, times: Sequence[datetime] | None) -> range:
        """The unseen rows of a trial. There may be none."""
        if self.first_row is not None:
            if times is not None or periods != self.periods:
                raise InputError(
                    f"This ledger's first trial had {self.periods:,} periods and no dates, so the"
                    " unseen ones are known only by position. Give every trial those same periods,"
                    " without dates, and with 0 where it is out of the market."
                )
            return range(self.first_row, periods)
        if self.first_time is None and self.last_time is None:
            return range(0)
        if times is None:
            raise InputError(
                f"This ledger holds back {self.in_words()}, so the returns need dates. Give a"
                " pandas Series with a DatetimeIndex, a frame with a column of dates, or the pair"
                " (dates, returns)."
            )
        ends = self.first_time, self.last_time
        start, end = (Bound(time, time) if time else None for time in ends)
        return rows_between(times, start, end)

    def in_words(self) -> str:
        if self.first_row is not None:
            return f"periods {self.first_row + 1:,} to {self.periods:,}"
        if self.last_time is not None:
            # The last instant of a day is shown as the bare date.
            last = format_time(self.last_time).removesuffix(" 23:59:59.999999")
            if self.first_time is None:
                return f"the periods up to {last}"
            return f"the periods from {format_time(self.first_time)} to {last}"
        if self.first_time is not None:
            return f"the periods from {format_time(self.first_time)} on"
        if self.share is not None:
            return f"the last {100 * self.share:g}% of the periods"
        return "no periods"
