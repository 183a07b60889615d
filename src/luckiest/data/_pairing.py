"""The rule that aligns two series which were read separately.

It aligns the variants' returns with a benchmark or a table of turnover, and aligns positions with
their markets' returns.

Each series is held in a `Panel`. Its rows are identified by `times` if it has dates, or by `index`
if it has row numbers.
"""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from luckiest._core import InputError, Option
from luckiest.data._cells import is_missing
from luckiest.data._table import show_key

if TYPE_CHECKING:
    from luckiest.data._panel import Panel

_MONTH_END = 25  # a date on or after this day of the month counts as a month end


def line_up(panel: "Panel", other: "Panel", what: str) -> list[int | None]:
    """For each period of `panel`, the row of `other` that holds it, or None if there is none.

    Rows match by time if both panels have dates, or else by row number if both have an index.
    Otherwise they match by position, and the lengths must agree. `what` names `other` in a message,
    as in "the benchmark".
    """
    ours: Sequence[Hashable]
    theirs: Sequence[Hashable]
    if panel.times and other.times:
        ours, theirs = _comparable_times(panel.times, other.times)
    elif panel.index and other.index:
        ours, theirs = panel.index, other.index
    else:
        return list(_by_position(panel, other, what))
    row_of = {key: row for row, key in enumerate(theirs)}
    return list(map(row_of.get, ours))


def line_up_exactly(panel: "Panel", other: "Panel", what: str) -> list[int]:
    """The same rows as `line_up` gives, but with an error unless every period has its match.

    `other` may start earlier and end later than `panel`, but should have no extra rows in between.
    For example, suppose that `panel` has Monday and Wednesday, and `other` also has Tuesday. Then
    Wednesday's return covers two days in `panel`, but only one day in `other`.

    Extra rows are expected if periods were dropped from `panel` because of missing cells. So the
    extra rows are refused only if they outnumber the dropped periods.
    """
    rows = line_up(panel, other, what)
    found = [row for row in rows if row is not None]
    extra_rows = found[-1] - found[0] + 1 - len(found) if found else 0
    if None in rows:
        fault = (
            f"it has no row for {show_key((panel.times or panel.index or ())[rows.index(None)])}"
        )
    elif extra_rows > panel.dropped_periods:
        fault = f"it has extra rows between those periods ({extra_rows:,} in all)"
    else:
        return found
    raise InputError(
        f"The periods of {what} do not match those of the returns: {fault}. Use the same dates or"
        " index for both series, or put both in one table, where ",
        Option("missing"),
        " can handle the gaps.",
    )


def _by_position(panel: "Panel", other: "Panel", what: str) -> range:
    """The rows of `other` in order, skipping a blank first row like the one `pct_change` leaves."""
    has_blank_first_row = other.periods == panel.periods + 1 and is_missing(other.returns[0][0])
    first_row = 1 if has_blank_first_row else 0
    rows_were_moved = panel.reordered or other.reordered  # by sorting them into time order
    if other.periods - first_row != panel.periods or rows_were_moved:
        raise InputError(
            f"The {other.periods:,} periods of {what} do not match the {panel.periods:,} of the"
            " other series row for row, oldest first. Give dates to both, or put both in one"
            " table."
        )
    return range(first_row, other.periods)


def _comparable_times(
    ours: Sequence[datetime], theirs: Sequence[datetime]
) -> tuple[Sequence[Hashable], Sequence[Hashable]]:
    """Both series' times, in the form in which they are to be matched: instants, months or dates.

    Exact instants are used if every time in `ours` is also in `theirs`. Otherwise, two monthly
    series match by month, since each may use the month's first day, last day or last business day.
    Two series with at most one row per day match by date, since they may be stamped at different
    hours or in different zones.
    """
    if set(theirs).issuperset(ours):
        return ours, theirs
    if (our_months := _months(ours)) and (their_months := _months(theirs)):
        return our_months, their_months
    our_days, their_days = ([time.date() for time in times] for times in (ours, theirs))
    is_daily = len(set(our_days)) == len(ours) and len(set(their_days)) == len(theirs)
    return (our_days, their_days) if is_daily else (ours, theirs)


def _months(times: Sequence[datetime]) -> list[tuple[int, int]]:
    """Each time's year and month if the times are monthly, and otherwise an empty list.

    Monthly times have at most one row per month, and are all month starts or all month ends.
    """
    months = [(time.year, time.month) for time in times]
    days = {time.day for time in times}
    is_monthly = len(set(months)) == len(times) and (days == {1} or min(days) >= _MONTH_END)
    return months if is_monthly else []
