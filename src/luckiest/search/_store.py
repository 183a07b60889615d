"""The SQLite file in which a ledger keeps its trials: its tables, and transactions on it.

A *ledger* records every *trial*, or backtest, and a *sweep* is the trials of one search. The
*holdout* is the periods that are left out of every trial's score. The options and the tables call
it `unseen`. A *look* is one test on the holdout. docs/methods/searches.md describes the format.

Each transaction opens its own connection, so a ledger can be shared between threads, inherited by
a forked process, or pickled. The file uses SQLite's default rollback journal, so that between
transactions all the data is in that one file.
"""

from __future__ import annotations

import os
import struct
import sys
import threading
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from luckiest._core import HoldoutOption, InputError, Option, Span, Window, format_time, quoted
from luckiest.data import Floats, Panel

if TYPE_CHECKING:
    from sqlite3 import Connection

FORMAT = 2
_APPLICATION_ID = int.from_bytes(b"LUCK")
_SQLITE_MAGIC = b"SQLite format 3\0"
# Three fields of an SQLite file's header: the magic string, the user version (which holds the
# ledger's format number) and the application id.
_HEADER = struct.Struct(">16s44xi4xi")
# These three times apply while we wait for a lock that another program holds. SQLite itself waits
# for `_BUSY_TIMEOUT_SECONDS` at a time, and `_begin` then tries again.
_GIVE_UP_AFTER_SECONDS = 120
_WARN_AFTER_SECONDS = 2
_BUSY_TIMEOUT_SECONDS = 0.2  # short, since SQLite ignores Ctrl-C while it waits

_FORMAT_1 = """
CREATE TABLE unseen (
    share REAL,
    first_time TEXT,
    last_time TEXT,
    first_row INTEGER,
    periods INTEGER
);
CREATE TABLE sweeps (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    periods INTEGER,
    times_digest BLOB,
    times TEXT
);
CREATE TABLE trials (
    id INTEGER PRIMARY KEY,
    sweep INTEGER NOT NULL REFERENCES sweeps,
    number INTEGER NOT NULL,
    started TEXT NOT NULL,
    adaptive INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('started', 'complete', 'pruned', 'failed')),
    score REAL,
    parameters TEXT NOT NULL,
    digest BLOB,
    returns BLOB,
    UNIQUE (sweep, number)
);
CREATE TABLE looks (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    trial INTEGER NOT NULL REFERENCES trials,
    question TEXT NOT NULL
)
"""

# A new file is created in format 1 and then migrated, so all files have the same tables.
#
# The migration must work out `looks_before`, the number of looks that came before each trial.
# Format 1 records times only to the second, so a trial and a look can have the same time. The look
# is then taken to have come first, unless the ids prove otherwise. For example, a look that tested
# trial 7 must have come after trials 1 to 7, and so must every later look.
_TO_FORMAT_2 = """
ALTER TABLE unseen ADD COLUMN risk_free_annual REAL;
ALTER TABLE unseen ADD COLUMN annualise REAL;
ALTER TABLE looks ADD COLUMN spent INTEGER NOT NULL DEFAULT 1;
ALTER TABLE trials ADD COLUMN looks_before INTEGER;
UPDATE trials SET looks_before = (
    SELECT count(*) FROM looks WHERE time <= started AND NOT EXISTS (
        SELECT 1 FROM looks AS earlier WHERE earlier.id <= looks.id AND earlier.trial >= trials.id
    )
) WHERE state = 'complete';
CREATE INDEX trials_by_score ON trials (sweep, score);
CREATE INDEX trials_by_looks ON trials (looks_before);
PRAGMA user_version = 2
"""

# On POSIX, closing any handle on a file drops all the locks that the process holds on that file.
# `_header` opens and closes the file, so it must not run while another thread is in a transaction.
# Nor may the process fork during a transaction. This lock prevents both.
_FILE_ACCESS_LOCK = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_FILE_ACCESS_LOCK.acquire,
        after_in_parent=_FILE_ACCESS_LOCK.release,
        after_in_child=_FILE_ACCESS_LOCK.release,
    )


class FileError(InputError):
    """An error that is caused by the ledger's file, and not by the data to be written to it."""


def is_ledger(path: str | os.PathLike[str]) -> bool:
    """Whether this is an SQLite file, and so may be a ledger.

    An SQLite file that is not a ledger is refused later, when it is opened as a `Ledger`.
    """
    try:
        return os.path.isfile(path) and _header(path).startswith(_SQLITE_MAGIC)
    except OSError:
        return False


def _header(path: str | os.PathLike[str]) -> bytes:
    with _FILE_ACCESS_LOCK, open(path, "rb") as file:
        return file.read(_HEADER.size)


def _refuse_other_files(path: str) -> None:
    """Refuse a file whose header is not that of a ledger in a known format.

    The check comes before SQLite opens the file, since SQLite may repair or rewrite what it opens.
    """
    if not os.path.isfile(path):
        raise FileError(f"{quoted(path)} is not an ordinary file. Name a file for the ledger.")
    try:
        header = _header(path)
    except OSError as error:
        raise FileError(f"{quoted(path)} cannot be read: {error.strerror}.") from None
    if not header:
        return
    magic, version, application = _HEADER.unpack(header.ljust(_HEADER.size, b"\0"))
    if magic != _SQLITE_MAGIC or application != _APPLICATION_ID:
        raise FileError(
            f"{quoted(path)} is not a luckiest ledger, and was left as it is. Check the path; a"
            " new ledger needs a file of its own."
        )
    _check_version(path, version)


def _check_version(path: str, version: int) -> None:
    """Refuse a ledger whose format is newer than this release knows."""
    if version > FORMAT:
        raise FileError(
            f"{quoted(path)} is a ledger of format {version}, and this release knows formats up to"
            f" {FORMAT}. It was left as it is. Upgrade luckiest."
        )


def damaged_ledger_error(path: str) -> FileError:
    """The error for a ledger whose contents fail a check of integrity."""
    return FileError(
        f"The ledger {quoted(path)} is damaged, and was left as it is. Restore it from a backup."
    )


def replaced_ledger_error(path: str) -> FileError:
    """The error for a ledger whose file was swapped for another between two transactions."""
    return FileError(
        f"The ledger {quoted(path)} was replaced while it was in use, so nothing was written. Put"
        " the right file there, and run this again."
    )


@contextmanager
def transaction(path: str, *, write: bool = False, create: bool = False) -> Iterator[Connection]:
    """Open the ledger for one transaction, which is committed unless the `with` block raises.

    With `write=True`, a file of format 1 is first migrated, within the same transaction. With
    `create=True`, a missing file is created. SQLite's errors are raised as `FileError`.
    """
    import sqlite3
    from urllib.parse import quote

    # Slashes are percent-encoded too. Otherwise, in a network path such as //server/share, SQLite
    # would read the server's name as the host part of the URI.
    address = f"file:{quote(os.fsencode(path), safe='')}?mode={'rwc' if create else 'rw'}"
    try:
        with (
            _FILE_ACCESS_LOCK,
            closing(
                sqlite3.connect(
                    address, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None, uri=True
                )
            ) as db,
        ):
            version = _begin(db, path, write=write)
            _check_version(path, version)
            if write and version == 1:
                _run_script(db, _TO_FORMAT_2)
            yield db
            db.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        cause = getattr(error, "sqlite_errorname", "")
        if cause.startswith("SQLITE_BUSY"):
            advice = "Close any program that has the ledger open for writing, and try again."
        elif cause.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IO")):
            advice = "Check that its folder exists, can be written to, and has room."
        else:
            raise damaged_ledger_error(path) from error
        raise FileError(f"The ledger {quoted(path)} cannot be used: {error}. {advice}") from error


def _begin(db: Connection, path: str, *, write: bool) -> int:
    """Begin a transaction, waiting for every lock that it needs, and return the file's format."""
    wait_start, has_warned = time.monotonic(), False
    while True:
        try:
            db.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
            return int(db.execute("PRAGMA user_version").fetchone()[0])
        except db.OperationalError as error:
            waited = time.monotonic() - wait_start
            if (
                not error.sqlite_errorname.startswith("SQLITE_BUSY")
                or waited > _GIVE_UP_AFTER_SECONDS
            ):
                raise
            db.rollback()
        if waited > _WARN_AFTER_SECONDS and not has_warned:
            import logging  # by default, it prints to standard error

            text = "Another program has locked the ledger %s. Waiting for up to %d seconds."
            logging.getLogger("luckiest").warning(text, quoted(path), _GIVE_UP_AFTER_SECONDS)
            has_warned = True


def is_blank(db: Connection) -> bool:
    """Whether the database has no tables yet."""
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def stored_holdout(path: str) -> Holdout | None:
    """The holdout of the ledger at `path`, or None if the file is missing or has no tables yet."""
    if not os.path.exists(path):
        return None
    _refuse_other_files(path)
    with transaction(path) as db:
        if is_blank(db):
            return None
        for table in ("sweeps", "trials", "looks"):
            # Rows are numbered from 1 and never deleted, so the highest id must equal the number of
            # rows. If it does not, rows have been lost.
            query = f"SELECT (SELECT count(*) FROM {table}), (SELECT max(id) FROM {table})"
            count, last = db.execute(query).fetchone()
            if count != (last or 0):
                raise damaged_ledger_error(path)
        try:
            return Holdout.load(db)
        except (TypeError, ValueError):
            raise damaged_ledger_error(path) from None


def create(path: str, holdout: Holdout) -> Holdout:
    """Create a ledger, and return its holdout.

    If another process created the ledger first, the result is the holdout that is already stored.
    """
    with transaction(path, write=True, create=True) as db:
        if is_blank(db):  # another process may have been quicker
            db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            _run_script(db, f"{_FORMAT_1};{_TO_FORMAT_2}")
            holdout.save(db)
        return Holdout.load(db)


def _run_script(db: Connection, script: str) -> None:
    for statement in script.split(";"):  # `executescript` would commit first
        db.execute(statement)


def check_integrity(db: Connection, path: str) -> None:
    """Run SQLite's check of the file's structure.

    The check reads the whole file, so only operations that read many trials call it. It cannot
    detect an altered return. Each trial's returns are checked against their hash when they are
    loaded.
    """
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise damaged_ledger_error(path)


def now() -> str:
    """The present time in UTC, as the ISO 8601 text that the file holds."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def digest_of(content: bytes) -> bytes:
    """The SHA-256 digest of the content."""
    import hashlib

    return hashlib.sha256(content).digest()


def encode_returns(returns: Floats) -> bytes:
    """The returns as the file holds them: little-endian 8-byte floats."""
    return _swapped_if_big_endian(array("d", returns)).tobytes()


def decode_returns(content: bytes) -> array[float]:
    """The returns that `encode_returns` turned into these bytes."""
    return _swapped_if_big_endian(array("d", content))


def _swapped_if_big_endian(values: array[float]) -> array[float]:
    """Convert the array in place between this machine's byte order and the file's."""
    if sys.byteorder == "big":
        values.byteswap()
    return values


class Holdout(NamedTuple):
    """A ledger's holdout and risk-free rate, as the file's `unseen` table holds them.

    The holdout may be requested as a window of dates, from `first_time` to `last_time`. Or it may
    be requested as a `share`, such as 0.3 for the last 30% of the periods. For a share, the first
    trial to complete fixes the start of the holdout. That start is kept in `first_time`, or in
    `first_row` if the trial has no dates.
    """

    share: float | None = None
    first_time: datetime | None = None
    last_time: datetime | None = None
    first_row: int | None = None
    periods: int | None = None  # how many periods every trial must have, if `first_row` is set
    risk_free_annual: float | None = None
    annualise: float | None = None  # the periods in a year, to convert `risk_free_annual`

    @classmethod
    def parse(cls, unseen: Window | float | None) -> Holdout:
        """The holdout that the `unseen` option describes: a window, a final share, or none."""
        if unseen is None or unseen == "none":
            return cls()
        share, window = HoldoutOption.parse(unseen)
        if window is None:
            return cls(share)
        start, end = window
        # A window that does not contain its own first instant is reversed.
        ends_before_start = start is not None and not window.rows([start.first])
        if ends_before_start:
            raise InputError(
                Option("unseen"), " ends before it begins. Put the earlier date first."
            )
        return cls(first_time=start and start.first, last_time=end and end.last)

    @classmethod
    def load(cls, db: Connection) -> Holdout:
        share, first, last, *others = db.execute("SELECT * FROM unseen").fetchone()
        first, last = (end and datetime.fromisoformat(end) for end in (first, last))
        return cls(share, first, last, *others)

    def save(self, db: Connection) -> None:
        row = [value.isoformat() if isinstance(value, datetime) else value for value in self]
        db.execute("DELETE FROM unseen")
        db.execute("INSERT INTO unseen VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def as_requested(self) -> Holdout:
        """The window or the share that the user requested, with all the other fields unset."""
        if self.share is not None:
            return Holdout(self.share)
        return Holdout(first_time=self.first_time, last_time=self.last_time)

    @property
    def was_requested(self) -> bool:
        """Whether the ledger holds back any periods. False after `unseen="none"`."""
        return self.as_requested() != Holdout()

    def with_start_fixed(self, periods: int, times: Sequence[datetime] | None) -> Holdout:
        """The holdout with its start fixed.

        If the holdout is a share whose start is not yet known, the start is computed from this
        trial's periods. Any other holdout is returned as it is.
        """
        if self.share is None or self.first_time or self.first_row:
            return self
        first_row = HoldoutOption(self.share).rows(periods, times).start
        if not 2 <= first_row <= periods - 2:
            raise InputError(
                f"{periods:,} periods are too few to hold back {self.share:.0%} of them."
                " Record a longer backtest."
            )
        if times is None:
            return self._replace(first_row=first_row, periods=periods)
        return self._replace(first_time=times[first_row])

    def rows(self, periods: int, times: Sequence[datetime] | None) -> range:
        """The rows of a trial that lie in the holdout. There may be none."""
        if self.first_row is not None:
            if times is not None or periods != self.periods:
                raise InputError(
                    f"This ledger's first trial had {self.periods:,} periods and no dates, so the"
                    " holdout is known only by position. Give every trial those same periods,"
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
        return Span.between(self.first_time, self.last_time).rows(times)

    def less_risk_free(self, panel: Panel) -> Panel:
        """The panel with the ledger's risk-free rate subtracted, if the ledger has such a rate."""
        if self.risk_free_annual is None:
            return panel
        # Two checks in `with_annual_rate_subtracted` are skipped here:
        # - `scale_stated=True` skips the check that the returns are fractions. The in-sample
        #   returns passed that check when they were recorded.
        # - `times=None` skips the check that `annualise` matches the dates.
        with_rate = replace(
            panel, risk_free_annual=self.risk_free_annual, scale_stated=True, times=None
        )
        return replace(with_rate.with_annual_rate_subtracted(self.annualise), times=panel.times)

    def in_words(self) -> str:
        """The holdout as a phrase for messages, such as "the periods from 2025-01-01 on"."""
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


def trial_name(number: int) -> str:
    return f"t{number}"


def sweep_periods(
    db: Connection, path: str, sweep: str
) -> tuple[int, int | None, tuple[datetime, ...] | None]:
    """A sweep's id, its number of periods, and the times of those periods.

    The number of periods and the times are None until a trial completes. The times stay None if the
    trials have no dates.
    """
    query = "SELECT id, periods, times_digest, times FROM sweeps WHERE name = ?"
    sweep_id, periods, digest, text = db.execute(query, (sweep,)).fetchone()
    if text is None and digest is None:
        return sweep_id, periods, None
    if not text or digest != digest_of(text.encode()):
        raise damaged_ledger_error(path)
    return sweep_id, periods, tuple(map(datetime.fromisoformat, text.split("\n")))
