"""Worker processes and a progress line, for jobs that are large enough to gain from them."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from luckiest._cli._flags import Flags
from luckiest._core import whole_number

_LARGE_JOB = 1_000_000  # variants x splits or resamples: below this, starting a pool costs more
_QUIET_SECONDS = 0.5


@contextmanager
def running(flags: Flags, size: int) -> Iterator[Flags]:
    """The `executor` and `progress` options for a job of this size."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    automatic = min(cores or 1, 32, 1 + size // _LARGE_JOB)
    workers = whole_number("workers", flags.pop("workers", automatic), 1, 256)
    options: Flags = {}
    with ExitStack() as stack:
        if sys.stderr.isatty():
            options["progress"] = stack.enter_context(_ProgressLine())
        if workers > 1:
            import signal
            from concurrent.futures import ProcessPoolExecutor

            # Ctrl-C reaches the workers too. One that died while sending a result would hang the
            # pool, so they finish their chunk.
            options["executor"] = ProcessPoolExecutor(
                workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
            )
            stack.callback(options["executor"].shutdown, cancel_futures=True)
        yield options


class _ProgressLine:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._shown = ""

    def __enter__(self) -> "_ProgressLine":
        return self

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() - self._started > _QUIET_SECONDS:
            self._show(f"{stage}: {done / total:.0%}" if done < total else "")

    def __exit__(self, *_: object) -> None:
        self._show("")

    def _show(self, line: str) -> None:
        if line != self._shown:
            print(f"\r{' ' * len(self._shown)}\r{line}", end="", file=sys.stderr, flush=True)
            self._shown = line
