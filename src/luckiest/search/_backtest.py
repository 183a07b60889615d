"""What a backtest hands to the ledger: its returns, their times, and its parameters.

The usual input checks read a whole series and quote from it. Here they are shown the seen
periods alone, so that no message and no refusal tells of the results in the others.
"""

import json
import math
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

from luckiest._core import (
    InputError,
    begins_with_a_time,
    cells_in,
    columns_of,
    format_time,
    is_one_series,
    iso_time,
    quoted,
)
from luckiest.data import Floats, Panel, as_panel, compact, complete_numbers, panel_for
from luckiest.search._store import digest_of


class Calendar(NamedTuple):
    """The times of a trial's periods, and the text that the file holds for them."""

    times: tuple[datetime, ...]
    text: str
    digest: bytes


def split_times(returns: Any) -> tuple[Any, Any]:
    """The times, or None, and the values, both as the user's library holds them."""
    times: Any = None
    if isinstance(returns, Panel):
        panel = panel_for(returns, None, None)
        times, returns = panel.times, _only(panel.returns)
    elif isinstance(returns, tuple) and len(returns) == 2 and is_one_series(returns[0]):
        times, returns = returns
    elif isinstance(returns, Mapping):
        times, returns = list(returns), list(returns.values())
    elif hasattr(returns, "columns"):
        times, returns = _split_frame(returns)
    if times is None and hasattr(returns, "iloc"):
        times, returns = _split_series(returns)
    if not is_one_series(returns):
        # Not quoted: a backtest's own score may have been taken over the unseen periods.
        raise InputError(
            f"Expected one series with the return of each period, not a {type(returns).__name__}."
        )
    if times is not None and len(times) != len(returns):
        raise InputError(f"There are {len(times):,} dates for {len(returns):,} returns.")
    return times, returns


def _only(columns: Sequence[Any]) -> Any:
    if len(columns) != 1:
        raise InputError(
            f"A trial has one series of returns, not {len(columns):,}. Record each column as a"
            " trial of its own, or combine them into one portfolio."
        )
    return columns[0]


def _split_series(series: Any) -> tuple[Any, Any]:
    """Whole numbers in a pandas index give no dates here, but they may give the order."""
    index = series.index
    if getattr(index.dtype, "kind", "") not in ("i", "u"):
        return index, series
    if index.is_monotonic_increasing:
        return None, series
    # The reader decides what the index means. It sorts the rows' positions, and sees no return.
    positions = type(series)([row / len(index) for row in range(len(index))], index)
    (in_order,) = as_panel(positions, returns=True).returns
    return None, series.iloc[[round(position * len(index)) for position in in_order]]


def _split_frame(frame: Any) -> tuple[Any, Any]:
    columns = [column.values for column in columns_of(frame) or ()]
    for at, column in enumerate(columns):
        if begins_with_a_time(column):
            return column, _only(columns[:at] + columns[at + 1 :])
    return None, _only(columns)


class CalendarReader:
    """Remembers the last times that it read: they seldom change, and are most of the work."""

    def __init__(self) -> None:
        self._last: tuple[object, Calendar] | None = None

    def read(self, cells: Any) -> Calendar:
        key, last = _comparable(cells), self._last
        if last is None or last[0] != key:
            last = self._last = key, _calendar(cells)
        return last[1]


def _comparable(cells: Any) -> object:
    """A copy of the times that is quick to make and to compare."""
    held = getattr(cells, "array", cells)
    if hasattr(held, "asi8"):  # pandas
        return str(held.dtype), held.asi8.tobytes()
    if hasattr(cells, "tobytes") and hasattr(cells, "dtype") and cells.dtype.kind == "M":  # NumPy
        return str(cells.dtype), cells.tobytes()
    return cells_in(cells)


def _calendar(cells: Any) -> Calendar:
    times = []
    for row, cell in enumerate(cells_in(cells)):
        if (time := iso_time(cell)) is None:
            raise InputError(
                f"Row {row + 1:,} has no date. Give dates, datetimes or text such as 2024-01-31,"
                " or give the returns alone, as a list."
            )
        times.append(time)
    if len({time.tzinfo is None for time in times}) > 1:
        raise InputError("Some times have a UTC offset and some have none. Write them all one way.")
    for earlier, later in pairwise(times):
        if later <= earlier:
            raise InputError(
                f"{format_time(later)} follows {format_time(earlier)}. Give one return for each"
                " period, oldest first."
            )
    text = "\n".join(time.isoformat() for time in times)
    return Calendar(tuple(times), text, digest_of(text.encode()))


def checked_returns(values: Any, unseen: range) -> tuple[Floats, Floats]:
    """The returns of all periods, and those of the seen ones."""
    returns = None
    with suppress(InputError):
        returns = compact(complete_numbers(values, "returns"))
    if returns is None:
        hidden = [0.0 if row in unseen else cell for row, cell in enumerate(cells_in(values))]
        complete_numbers(hidden, "returns")  # names the fault, if it lies in the seen periods
        raise InputError(
            "A return in the unseen periods is missing, or is not a finite number. Have the"
            " backtest give 0 where it is out of the market."
        )
    seen = array("d", returns)
    del seen[unseen.start : unseen.stop]
    if len(seen) < 2:
        raise InputError(
            "A score needs at least 2 periods that the search may see, and this trial has"
            f" {len(seen)}. Run the backtest over the seen and the unseen periods together."
        )
    return returns, seen


def parameters_as_json(parameters: object) -> str:
    if not isinstance(parameters, Mapping):
        raise InputError(
            f"The parameters must be a mapping such as {{'fast': 5}}, not {quoted(parameters)}."
        )
    return json.dumps(_plain(parameters))


def _plain(value: Any) -> object:
    """What JSON cannot hold is kept as text, so that no parameter can cost a trial."""
    if hasattr(type(value), "tolist"):  # NumPy's numbers and arrays, but not its types
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str | int | None):
        return value
    return float(value) if isinstance(value, Real) and math.isfinite(value) else str(value)
