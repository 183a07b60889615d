"""Worker processes and a progress line, for jobs that are large enough to gain from them."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from luckiest._cli._ending import PROGRESS_WIDTH, tell
from luckiest._cli._flags import Flags
from luckiest._core import whole_number

_LARGE_JOB = 1_000_000  # variants x splits: below this, starting a pool costs more
_MOST_ON_WINDOWS = 61  # Python's own limit, since Windows waits on only so many things at once
_QUIET_SECONDS = 0.5


@contextmanager
def running(flags: Flags, cells: int) -> Iterator[Flags]:
    """The `executor` and `progress` options for a job of so many variants x splits."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    automatic = min(cores or 1, 32, 1 + cells // _LARGE_JOB)
    workers = whole_number("workers", flags.pop("workers", automatic), 1, 256)
    if sys.platform == "win32":
        workers = min(workers, _MOST_ON_WINDOWS)
    options: Flags = {}
    with ExitStack() as stack:
        if sys.stderr.isatty():
            options["progress"] = stack.enter_context(_ProgressLine())
        if workers > 1:
            from luckiest._cli._processes import ProcessPool  # only now, since start-up matters

            options["executor"] = stack.enter_context(ProcessPool(workers))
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
            tell(f"\r{' ' * PROGRESS_WIDTH}\r{line}")
            self._shown = line
