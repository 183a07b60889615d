"""The ledger's file: its format, and transactions on it. docs/ledger.md describes the format.

Each transaction has a connection of its own, so a ledger can cross threads, forks and pickles.
The journal is SQLite's default, which leaves everything in the one file between transactions.
"""

from __future__ import annotations

import os
import struct
import sys
import threading
from array import array
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from luckiest._core import InputError, quoted
from luckiest.data import Floats

if TYPE_CHECKING:
    from sqlite3 import Connection

FORMAT = 1
_APPLICATION = int.from_bytes(b"LUCK")
_SQLITE = b"SQLite format 3\0"
_HEADER = struct.Struct(">16s44xi4xi")  # the mark above, the user version, the application
_WAIT_SECONDS = 120

_TABLES = """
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

# On POSIX, closing any handle on a file drops all the locks that the process holds on it. So one
# thread must not read the header while another is in a transaction, nor may a fork copy one.
_IN_USE = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_IN_USE.acquire, after_in_parent=_IN_USE.release, after_in_child=_IN_USE.release
    )


class FileError(InputError):
    """The fault lies with the ledger's file, and not with what was to be written to it."""


def is_ledger(path: str | os.PathLike[str]) -> bool:
    """Is this an SQLite file? Opening it as a ledger then says whether it is one of ours."""
    try:
        return os.path.isfile(path) and _header(path).startswith(_SQLITE)
    except OSError:
        return False


def _header(path: str | os.PathLike[str]) -> bytes:
    with _IN_USE, open(path, "rb") as file:
        return file.read(_HEADER.size)


def refuse_other_files(path: str) -> None:
    """Done before SQLite sees the file, since it may repair or rewrite one that it opens."""
    if not os.path.exists(path):
        return
    if not os.path.isfile(path):
        raise FileError(f"{quoted(path)} is not an ordinary file. Name a file for the ledger.")
    try:
        header = _header(path)
    except OSError as error:
        raise FileError(f"{quoted(path)} cannot be read: {error.strerror}.") from None
    if not header:
        return
    mark, version, application = _HEADER.unpack(header.ljust(_HEADER.size, b"\0"))
    if mark != _SQLITE or application != _APPLICATION:
        raise FileError(
            f"{quoted(path)} is not a luckiest ledger, and was left as it is. Check the path; a"
            " new ledger needs a file of its own."
        )
    _check_version(path, version)


def _check_version(path: str, version: int) -> None:
    if version > FORMAT:
        raise FileError(
            f"{quoted(path)} is a ledger of format {version}, and this release knows formats up to"
            f" {FORMAT}. It was left as it is. Upgrade luckiest."
        )


def damaged(path: str) -> FileError:
    return FileError(
        f"The ledger {quoted(path)} is damaged, and was left as it is. Restore it from a backup."
    )


@contextmanager
def transaction(path: str, *, write: bool = False, create: bool = False) -> Iterator[Connection]:
    """All that is done within it is on the disk when it ends, or none of it is."""
    import sqlite3
    from pathlib import Path

    address = f"{Path(path).as_uri()}?mode={'rwc' if create else 'rw'}"
    try:
        with (
            _IN_USE,
            closing(
                sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
            ) as db,
        ):
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _check_version(path, db.execute("PRAGMA user_version").fetchone()[0])
            yield db
            db.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        cause = getattr(error, "sqlite_errorname", "")
        if cause.startswith("SQLITE_BUSY"):
            advice = "Close any program that holds it open for writing, and try again."
        elif cause.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IO")):
            advice = "Check that its folder exists, can be written to, and has room."
        else:
            raise damaged(path) from error
        raise FileError(f"The ledger {quoted(path)} cannot be used: {error}. {advice}") from error


def is_blank(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def create_tables(db: Connection) -> None:
    db.execute(f"PRAGMA application_id = {_APPLICATION}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
    for statement in _TABLES.split(";"):
        db.execute(statement)


def check_whole(db: Connection, path: str) -> None:
    """Refuse a file whose pages or tables are broken. Digests cover the returns themselves."""
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise damaged(path)
    for table in ("sweeps", "trials", "looks"):
        # Rows are numbered from 1 and never deleted, so a gap means that some are lost.
        count, last = db.execute(f"SELECT count(*), max(id) FROM {table}").fetchone()
        if count != (last or 0):
            raise damaged(path)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def digest_of(content: bytes) -> bytes:
    import hashlib

    return hashlib.sha256(content).digest()


def pack_returns(returns: Floats) -> bytes:
    return _little_endian(array("d", returns)).tobytes()


def unpack_returns(content: bytes) -> Floats:
    return _little_endian(array("d", content))


def _little_endian(values: array[float]) -> array[float]:
    if sys.byteorder == "big":
        values.byteswap()
    return values
