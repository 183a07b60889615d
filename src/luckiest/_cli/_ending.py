"""The command as a process: its standard streams, and Ctrl-C.

This loads before the rest of the program, so that it covers start-up too.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, TextIO

_WIPE = f"\r{' ' * 30}\r"  # the columns that a line of status may take
_PATIENCE = 1.5  # seconds without news, after which the time is shown
_last_news = 0.0


def take_over_process() -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a script's background job
        signal.signal(signal.SIGINT, _end_at_once)
    # Python has None for a closed stream, and the next file to be opened would take its number.
    # Input and output are opened the wrong way round, so that using them still fails.
    if sys.stdin is None:
        sys.stdin = _text_stream(os.open(os.devnull, os.O_WRONLY), "r")
    if sys.stdout is None:
        sys.stdout = _text_stream(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = _text_stream(os.open(os.devnull, os.O_WRONLY), "w")
    # Always buffered: under PYTHONUNBUFFERED, a write that a full disk cuts short raises no error.
    sys.stdout = _text_stream(sys.stdout.fileno(), "w", sys.stdout.encoding)


def _text_stream(descriptor: int, mode: Literal["r", "w"], encoding: str = "utf-8") -> TextIO:
    return open(descriptor, mode, encoding=encoding, errors="backslashreplace", closefd=False)


def _end_at_once(*_: object) -> None:
    """KeyboardInterrupt can be lost in a finaliser, or break into the clearing up after another.

    Nothing needs clearing up, since the workers end when their parent does.
    """
    if os.isatty(2):
        _interject("")
    os._exit(130)


def _interject(line: str) -> None:
    """A line of status from a signal's handler, which may have broken into a `print`."""
    with suppress(OSError):
        os.write(2, (_WIPE + line).encode())


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C and SIGTERM wait until this is done."""
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda arrived, _: received.append(arrived))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for arrived in received:
            signal.raise_signal(arrived)


def show_status(line: str) -> None:
    """On a terminal, in place of the last one."""
    global _last_news
    _last_news = time.monotonic()
    tell(_WIPE + line)


@contextmanager
def time_shown() -> Iterator[None]:
    """On a terminal, count the seconds while no stage reports its progress.

    It takes a signal, which Windows lacks, since a thread would make forking unsafe.
    """
    if not (os.isatty(2) and hasattr(signal, "setitimer")):
        yield
        return
    started = time.monotonic()

    def tick(*_: object) -> None:
        if time.monotonic() - _last_news > _PATIENCE:
            _interject(f"working: {time.monotonic() - started:.0f} s")
        signal.setitimer(signal.ITIMER_REAL, 1)  # only now, since a paused terminal holds the write

    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, _PATIENCE)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        if time.monotonic() - started > _PATIENCE:
            show_status("")


def tell(text: str) -> None:
    """Write to standard error. If that fails there is nobody to tell, and the status stands."""
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr.fileno())


def discard(descriptor: int) -> None:
    """Send what is written here nowhere.

    A stream that has failed needs this, since Python flushes it again and then exits with 120.
    """
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, descriptor)
    os.close(nowhere)
