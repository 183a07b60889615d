"""The command's standard streams, its status line on the terminal, and its handling of Ctrl-C.

This module loads before the rest of the program, so that Ctrl-C is handled during start-up too.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, TextIO

_CLEAR_LINE = f"\r{' ' * 30}\r"  # blanks the 30 columns that a status line may take
_IDLE_SECONDS = 1.5  # the elapsed time is shown after this long without a progress report
_last_status_time = 0.0


def set_up_process() -> None:
    """Install the Ctrl-C handler, and make sure that all three standard streams exist."""
    # A shell script starts its background jobs with SIGINT ignored, and it must stay ignored.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _exit_on_interrupt)
    # If a standard stream is closed at start-up, Python sets it to None, and the next file to be
    # opened would take its descriptor. So each closed stream is replaced by the null device.
    # Reading from a closed stdin, or printing to a closed stdout, should still be an error. For
    # that reason the device is opened write-only for stdin, and read-only for stdout.
    if sys.stdin is None:
        sys.stdin = _text_stream(os.open(os.devnull, os.O_WRONLY), "r")
    if sys.stdout is None:
        sys.stdout = _text_stream(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = _text_stream(os.open(os.devnull, os.O_WRONLY), "w")
    # Reopen stdout so that it is always buffered. Unbuffered, as under PYTHONUNBUFFERED, a write
    # that is cut short by a full disk would raise no error.
    sys.stdout = _text_stream(sys.stdout.fileno(), "w", sys.stdout.encoding)


def _text_stream(descriptor: int, mode: Literal["r", "w"], encoding: str = "utf-8") -> TextIO:
    """A buffered text stream on a file descriptor. It escapes characters that it cannot encode."""
    return open(descriptor, mode, encoding=encoding, errors="backslashreplace", closefd=False)


def _exit_on_interrupt(*_: object) -> None:
    """Handle Ctrl-C by exiting at once with status 130, which is what a shell reports for SIGINT.

    Raising KeyboardInterrupt would be less reliable. The exception could be lost in a finaliser, or
    could interrupt the clean-up after an earlier Ctrl-C. Nothing needs cleaning up, since the
    worker processes exit when their parent does.
    """
    if os.isatty(2):
        _write_status_unbuffered("")
    os._exit(130)


def _write_status_unbuffered(line: str) -> None:
    """Write a status line from a signal handler.

    It avoids `print`, because the signal may have arrived in the middle of another call to `print`.
    """
    with suppress(OSError):
        os.write(2, (_CLEAR_LINE + line).encode())


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A context manager that defers Ctrl-C and SIGTERM until the end of its block."""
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
    """Show a status line on the terminal, in place of the previous one."""
    global _last_status_time
    _last_status_time = time.monotonic()
    write_stderr(_CLEAR_LINE + line)


@contextmanager
def elapsed_time_status() -> Iterator[None]:
    """A context manager that shows the elapsed seconds on a terminal, if no progress is reported.

    The timer uses SIGALRM, since a thread would make forking unsafe. Windows has no SIGALRM, so the
    elapsed time is not shown there.
    """
    if not (os.isatty(2) and hasattr(signal, "setitimer")):
        yield
        return
    started = time.monotonic()

    def tick(*_: object) -> None:
        if time.monotonic() - _last_status_time > _IDLE_SECONDS:
            _write_status_unbuffered(f"working: {time.monotonic() - started:.0f} s")
        # A paused terminal can block the write above. The timer is set again only after that write,
        # so that a second tick cannot interrupt this one.
        signal.setitimer(signal.ITIMER_REAL, 1)

    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, _IDLE_SECONDS)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        if time.monotonic() - started > _IDLE_SECONDS:
            show_status("")


def write_stderr(text: str) -> None:
    """Write to standard error. A failure is ignored, and leaves the exit status unchanged."""
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:
        redirect_to_null(sys.stderr.fileno())


def redirect_to_null(descriptor: int) -> None:
    """Point a file descriptor at the null device.

    Call this for a stream whose write has failed. Otherwise Python would flush the stream again at
    exit, fail again, and exit with status 120.
    """
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, descriptor)
    os.close(nowhere)
