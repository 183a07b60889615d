"""Validates one trial, and writes its returns, their times and its parameters to a ledger.

A *ledger* is a file that records every *trial*, or backtest, and a *sweep* is the trials of one
search. A trial's *score* is its Sharpe ratio over the in-sample periods. The other periods are the
ledger's *holdout*, which the search must learn nothing about.
The ledger's table `looks` has one row for each test that was run on the holdout.

The library's usual input checks read a whole series, and their error messages quote from it. That
would leak information about the holdout, so here those checks apply only to the in-sample returns.
A return in the holdout need only be a finite number, and no error quotes it.
"""

from __future__ import annotations

import json
import math
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from luckiest._core import (
    InputError,
    Option,
    begins_with_a_time,
    columns_of,
    format_time,
    is_one_series,
    iso_time,
    python_items,
    quoted,
)
from luckiest._sweep import VariantEstimate
from luckiest.data import (
    Floats,
    Panel,
    as_panel,
    checked_series,
    compact,
    complete_numbers,
    panel_for,
)
from luckiest.search._store import (
    FileError,
    Holdout,
    digest_of,
    encode_returns,
    now,
    replaced_ledger_error,
    transaction,
)

if TYPE_CHECKING:
    from sqlite3 import Connection


class Calendar(NamedTuple):
    """The times of a trial's periods, the text that stores them, and that text's hash."""

    times: tuple[datetime, ...]
    text: str
    digest: bytes


class Trial(NamedTuple):
    """One trial of a sweep, before its returns are known."""

    sweep: str
    parameters: str  # as JSON
    is_adaptive: bool
    id: int | None = None  # its id in the table of trials, once it has been inserted
    # The trial's start time. If the table has a different start time under the same id, then the
    # ledger's file has been replaced since the trial started.
    started: str | None = None


class Recorder:
    """Writes trials to the ledger at `path`.

    Parsing dates is the slowest part of recording a trial, so the latest `Calendar` is cached.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._last: tuple[object, Calendar] | None = None  # a `_cache_key`, and its calendar

    def start(self, trial: Trial) -> Trial:
        """Record that a trial has started. It then counts as a trial even if it never completes."""
        with transaction(self.path, write=True) as db:
            return _with_id(db, self.path, trial)

    def abandon(self, trial: Trial, state: str) -> None:
        """Record that a trial ended without returns. `state` is "pruned" or "failed"."""
        with transaction(self.path, write=True) as db:
            db.execute(
                "UPDATE trials SET state = ?, parameters = ? WHERE id = ?",
                (state, trial.parameters, _with_id(db, self.path, trial).id),
            )

    def complete(self, trial: Trial, returns: Any) -> float:
        """Store a finished trial, and return its score.

        If the returns are invalid, the trial is recorded as failed, and the error is raised.
        """
        panel = returns if isinstance(returns, Panel) else None
        try:
            # If the command line cannot read a trial's file, it passes the error in place of the
            # returns, so that the trial is still recorded as failed.
            if isinstance(returns, InputError):
                raise returns
            times, values = _split_times(returns)
            calendar = None if times is None else self._calendar_of(times)
            with transaction(self.path, write=True) as db:
                return _score_and_store(db, _with_id(db, self.path, trial), values, calendar, panel)
        except FileError:
            raise  # the ledger's file is at fault, so the failure cannot be recorded in it
        except InputError:
            self.abandon(trial, "failed")
            raise

    def _calendar_of(self, cells: Any) -> Calendar:
        """The calendar of these times. They are parsed only if they differ from the cached ones."""
        key, last = _cache_key(cells), self._last
        if last is None or last[0] != key:
            last = self._last = key, _parse_calendar(cells)
        return last[1]


def _with_id(db: Connection, path: str, trial: Trial) -> Trial:
    """The trial with its `id` set. A trial with no id yet is inserted in the state "started"."""
    if trial.id is not None:
        query = "SELECT 1 FROM trials WHERE id = ? AND started = ? AND state = 'started'"
        if db.execute(query, (trial.id, trial.started)).fetchone() is None:
            raise replaced_ledger_error(path)
        return trial
    db.execute("INSERT OR IGNORE INTO sweeps (name) VALUES (?)", (trial.sweep,))
    (sweep,) = db.execute("SELECT id FROM sweeps WHERE name = ?", (trial.sweep,)).fetchone()
    (last,) = db.execute("SELECT max(number) FROM trials WHERE sweep = ?", (sweep,)).fetchone()
    started = now()
    trial_id = db.execute(
        "INSERT INTO trials (sweep, number, started, adaptive, state, parameters)"
        " VALUES (?, ?, ?, ?, 'started', ?)",
        (sweep, 0 if last is None else last + 1, started, trial.is_adaptive, trial.parameters),
    ).lastrowid
    return trial._replace(id=trial_id, started=started)


def _score_and_store(
    db: Connection, trial: Trial, values: Any, calendar: Calendar | None, source: Panel | None
) -> float:
    """Score a trial on its in-sample periods, and write it. An error rolls back the transaction.

    `source` is the `Panel` that the values came from, if any. A panel has been validated already.
    """
    periods, times = len(values), calendar.times if calendar else None
    stored = Holdout.load(db)
    holdout = stored.with_start_fixed(periods, times)
    unseen = holdout.rows(periods, times)
    returns, in_sample = _checked_returns(values, unseen)
    if source is None:
        # Called only for its input checks. They refuse an equity curve, which would score highly.
        checked_series(in_sample)
    # `scale_stated` means that the user said whether the returns are fractions or percentages.
    scored = Panel(
        names=("returns",), returns=(in_sample,), scale_stated=bool(source and source.scale_stated)
    )
    if holdout.risk_free_annual is not None:
        scored.require_fractions("the risk-free rate")
        if source is not None and source.in_excess:
            raise InputError(
                "The ledger subtracts the risk-free rate itself. Do not subtract it first."
            )
    _refuse_wrong_holdout_share(db, holdout, periods, len(unseen))
    _set_or_check_periods(db, trial.sweep, periods, calendar)
    if holdout != stored:
        holdout.save(db)
    excess = VariantEstimate(holdout.less_risk_free(scored).returns[0])
    score = excess.sharpe(ddof=1) if excess.varies else 0.0
    content = encode_returns(returns)
    # `looks_before` is the number of tests that were run on the holdout before this trial ended.
    db.execute(
        "UPDATE trials SET state = 'complete', score = ?, parameters = ?, digest = ?, returns = ?,"
        " looks_before = (SELECT count(*) FROM looks) WHERE id = ?",
        (score, trial.parameters, digest_of(content), content, trial.id),
    )
    return score


def _refuse_wrong_holdout_share(
    db: Connection, holdout: Holdout, periods: int, unseen_periods: int
) -> None:
    """Refuse a trial if the holdout would cover far more or less of it than the user requested.

    That happens when a much shorter trial came first, and fixed where the holdout begins. For a
    requested share f, the holdout must cover from f / 2 to (1 + f) / 2 of the trial's `periods`.
    For example, a request for 30% accepts from 15% to 65%.

    Only a trial with more periods than every earlier trial is checked. Once the holdout has been
    tested, no trial is checked. The user may then need to add newer periods for further tests, and
    those periods rightly enlarge the holdout.
    """
    longest, last_test_id = db.execute(
        "SELECT max(periods), (SELECT max(id) FROM looks) FROM sweeps"
    ).fetchone()
    if holdout.share is None or last_test_id or periods <= (longest or periods):
        return
    actual_share = unseen_periods / periods
    if not holdout.share / 2 <= actual_share <= (1 + holdout.share) / 2:
        raise InputError(
            f"A shorter trial came first, so the ledger holds back {holdout.in_words()}. That is"
            f" {actual_share:.0%} of this trial, and you asked for {holdout.share:.0%}. Make a"
            " new ledger, and record a trial of full length first, or give dates as ",
            Option("unseen"),
            ".",
        )


def _set_or_check_periods(
    db: Connection, sweep: str, periods: int, calendar: Calendar | None
) -> None:
    """Store the periods of a sweep's first complete trial, or check a later trial against them."""
    digest, text = (calendar.digest, calendar.text) if calendar else (None, None)
    stored = db.execute(
        "SELECT periods, times_digest FROM sweeps WHERE name = ?", (sweep,)
    ).fetchone()
    if stored == (None, None):
        db.execute(
            "UPDATE sweeps SET periods = ?, times_digest = ?, times = ? WHERE name = ?",
            (periods, digest, text, sweep),
        )
    elif stored != (periods, digest):
        raise InputError(
            f"This trial does not cover the same periods as the earlier ones of sweep"
            f" {quoted(sweep)}. Give a return for every period, with 0 while the strategy warms up"
            " or is out of the market. If the data has changed, name a new ",
            Option("sweep"),
            ".",
        )


def _split_times(returns: Any) -> tuple[Any, Any]:
    """Split a trial's returns into their times and their values, keeping the user's own types.

    The times are None if the returns have no dates.
    """
    times, returns = _split_container(returns)
    if times is None and hasattr(returns, "iloc"):
        times, returns = _split_series(returns)
    if not is_one_series(returns):
        # The message gives the type but not the value, because the value may be a score that the
        # backtest computed over the holdout.
        raise InputError(
            f"Expected one series with the return of each period, not a {type(returns).__name__}."
        )
    if times is not None and len(times) != len(returns):
        raise InputError(f"There are {len(times):,} dates for {len(returns):,} returns.")
    return times, returns


def _split_container(returns: Any) -> tuple[Any, Any]:
    """The times and the values in a panel, a pair, a mapping or a frame.

    For a plain series, the times are None.
    """
    if hasattr(type(returns), "dims") and len(returns.dims) == 1:  # xarray
        return None, returns.to_pandas()
    if isinstance(returns, Panel):
        # This refuses a panel with histories of unequal length, or with an annual risk-free rate.
        panel = panel_for(returns, rows=None, annualise=None)
        return panel.times, _single_column(panel.returns)
    if isinstance(returns, tuple) and len(returns) == 2 and is_one_series(returns[0]):
        return returns[0], returns[1]
    if isinstance(returns, Mapping):
        return list(returns), list(returns.values())
    if hasattr(returns, "columns"):
        return _split_frame(returns)
    return None, returns


def _single_column(columns: Sequence[Any]) -> Any:
    """The trial's one column of returns. Any other number of columns is an error."""
    if len(columns) != 1:
        raise InputError(
            f"A trial has one series of returns, not {len(columns):,}. Record each column as a"
            " trial of its own, or combine them into one portfolio."
        )
    return columns[0]


def _split_series(series: Any) -> tuple[Any, Any]:
    """The dates and the values of a pandas series.

    If the index holds integers, the dates are None, but the index still determines the order of the
    values.
    """
    index = series.index
    if getattr(index.dtype, "kind", "") not in ("i", "u"):
        return index, series
    if index.is_monotonic_increasing:
        return None, series
    # `as_panel` knows how to order rows by an index, but must not see the holdout's returns. So it
    # is given each row's position in place of the row's return, and it puts the positions in order.
    # The positions are divided by the number of rows, so that `as_panel` accepts them as returns.
    positions = type(series)([row / len(index) for row in range(len(index))], index)
    (in_order,) = as_panel(positions, returns=True).returns
    return None, series.iloc[[round(position * len(index)) for position in in_order]]


def _split_frame(frame: Any) -> tuple[Any, Any]:
    """A frame's column of times (None if it has no such column), and its column of returns."""
    columns = [column.values for column in columns_of(frame) or ()]
    for at, column in enumerate(columns):
        if begins_with_a_time(column):
            return column, _single_column(columns[:at] + columns[at + 1 :])
    return None, _single_column(columns)


def _cache_key(cells: Any) -> object:
    """A copy of the times that is quick to make and to compare."""
    underlying = getattr(cells, "array", cells)
    if hasattr(underlying, "asi8"):  # pandas
        return str(underlying.dtype), underlying.asi8.tobytes()
    if hasattr(cells, "tobytes") and hasattr(cells, "dtype") and cells.dtype.kind == "M":  # NumPy
        return str(cells.dtype), cells.tobytes()
    return python_items(cells)


def _parse_calendar(cells: Any) -> Calendar:
    """The calendar of these times. They must be dates, datetimes or ISO 8601 text, oldest first."""
    times = []
    for row, cell in enumerate(python_items(cells)):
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


def _checked_returns(values: Any, unseen: range) -> tuple[Floats, Floats]:
    """The validated returns of all the periods, and of the in-sample periods alone."""
    returns = None
    # `complete_numbers` refuses a missing or non-numeric value. Its error is suppressed, because it
    # may quote a value from the holdout. `compact` converts the numbers to an array of doubles.
    with suppress(InputError):
        returns = compact(complete_numbers(values, "returns"))
    if returns is None:
        masked = [0.0 if row in unseen else cell for row, cell in enumerate(python_items(values))]
        complete_numbers(masked, "returns")  # raises a detailed error if the bad value is in-sample
        raise InputError(
            "A return in the holdout is missing, or is not a finite number. Have the"
            " backtest give 0 where it is out of the market."
        )
    in_sample = array("d", returns)
    del in_sample[unseen.start : unseen.stop]
    if len(in_sample) < 2:
        raise InputError(
            "A score needs at least 2 in-sample periods, and this trial has"
            f" {len(in_sample)}. Run the backtest over the in-sample periods and the holdout"
            " together."
        )
    return returns, in_sample


def parameters_as_json(parameters: object) -> str:
    """A trial's parameters as the text that the file holds."""
    if not isinstance(parameters, Mapping):
        raise InputError(
            f"The parameters must be a mapping such as {{'fast': 5}}, not {quoted(parameters)}."
        )
    return json.dumps(_json_value(parameters))


def _json_value(value: Any) -> object:
    """A parameter as a JSON value.

    A value that JSON cannot represent is stored as text, so that it does not make the trial fail.
    """
    if hasattr(type(value), "tolist"):  # a NumPy number or array, but not a class like np.float64
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _json_value(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, str | int | None):
        return value
    return float(value) if isinstance(value, Real) and math.isfinite(value) else str(value)
