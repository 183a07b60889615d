"""What the analysis commands share: worker processes, a progress line, and the report's output."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from luckiest._cli._console import show_status, uninterrupted
from luckiest._cli._flags import Flags
from luckiest._core import (
    InputError,
    Option,
    Report,
    check_page_path,
    quoted,
    save_page,
    whole_number,
)
from luckiest._render import as_page, as_text
from luckiest._sweep import recording_looks
from luckiest.data import files_in

_Report = TypeVar("_Report", bound=Report)

# By default, a worker process is added for each million units of work (see `worker_options`). For a
# smaller job, starting a pool costs more time than it saves.
_WORK_PER_WORKER = 1_000_000
_MAX_WINDOWS_WORKERS = 61  # Python's limit, since Windows can wait on only so many handles
_QUIET_SECONDS = 0.5  # no progress is shown until a job has run for this long
_INPUT_FILE_FLAGS = (
    "file",
    "backtest",
    "live",
    "folds",
    "rules",
    "benchmark",
    "turnover",
    "markets",
)


@contextmanager
def worker_options(flags: Flags, work: int) -> Iterator[Flags]:
    """A context that yields an analysis's `executor` and `progress` options.

    `work` is the size of the job, and sets the default for --workers. One unit is the work of
    scoring one variant on one CSCV split of the history.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    default_workers = min(cores or 1, 32, 1 + work // _WORK_PER_WORKER)
    workers = whole_number("workers", flags.pop("workers", default_workers), 1, 256)
    if sys.platform == "win32":
        workers = min(workers, _MAX_WINDOWS_WORKERS)
    with ExitStack() as stack:
        options: Flags = {}
        if sys.stderr.isatty():
            line = _ProgressLine()
            options["progress"] = line
            stack.callback(line.show, "")
        if workers > 1:
            # Imported here, so that a small job starts quickly.
            from luckiest._cli._processes import ProcessPool

            options["executor"] = stack.enter_context(ProcessPool(workers))
        yield options


class _ProgressLine:
    """A `progress` callback that shows the stage and its percentage, for slow jobs only."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._shown = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() - self._started > _QUIET_SECONDS:
            self.show(f"{stage}: {done / total:.0%}")

    def show(self, line: str) -> None:
        """Show this line, unless it is already on the screen."""
        if line != self._shown:
            show_status(line)
            self._shown = line


class Output:
    """Where a command's report goes: text or JSON on standard output, and perhaps an HTML page.

    The output flags are checked before any work is done, so that a bad destination fails at once.
    """

    def __init__(self, flags: Flags) -> None:
        self.is_json = flags.pop("json", False)
        self._has_check_flag = flags.pop("check", False)
        self._html_path = flags.pop("html", None)
        if self._html_path is not None:
            _check_destination(self._html_path, _input_files(flags))
        self.is_text_only = not self.is_json and self._html_path is None

    def analyse(self, analysis: Callable[[], _Report]) -> _Report:
        """Run the analysis, and return its report.

        A *look* is a test on the holdout of a ledger, which is a file of recorded trials. A look
        can use up the holdout for good. On a full disk, the user could then lose the holdout and
        get no HTML page. So this method checks that the page can be written before it lets the
        ledger record a look.
        """
        with recording_looks() as looks:
            report = analysis()
            if looks and self._html_path is not None:
                _require_disk_space(self._html_path, report)
        return report

    def show(self, report: Report, *, verdict: bool = True) -> int:
        """Print the report, save any HTML page, and return the exit status.

        The status is 1 if --check was given and `verdict` is false, and otherwise 0.
        """
        # `flags=True` spells any option that the report mentions as a command-line --flag.
        if self.is_json:
            import json

            text = json.dumps(report.to_dict(flags=True), indent=2, allow_nan=False)
        else:
            text = as_text(report, flags=True)
        if self._html_path is not None:
            page = as_page(report, flags=True)
            with uninterrupted():  # an interruption would leave the temporary file behind
                save_page(self._html_path, page)
        print(text)
        return 1 if self._has_check_flag and not verdict else 0


def _require_disk_space(page: str, report: Report) -> None:
    """Raise an error unless a file of the HTML page's size can be written in its folder."""
    from tempfile import TemporaryFile

    try:
        folder = os.path.dirname(os.path.realpath(page))
        with TemporaryFile(dir=folder) as file:
            size = len(report.to_html().encode())
            file.write(bytes(size))  # zeros, so that no figure from the holdout reaches the disk
    except OSError as error:
        raise InputError(f"{quoted(page)} cannot be written: {error.strerror}.") from None


def _input_files(flags: Flags) -> list[str]:
    """The files that `_INPUT_FILE_FLAGS` name. A folder is replaced by the data files in it."""
    given = [flags[name] for name in _INPUT_FILE_FLAGS if name in flags]
    paths = [path for value in given for path in ([value] if isinstance(value, str) else value)]
    if not paths:
        return []
    files, _notes = files_in(paths)
    return files


def _check_destination(page: str, inputs: list[str]) -> None:
    """Refuse the HTML page's path if it is one of the input files, or cannot be written."""
    for path in inputs:
        with suppress(OSError):
            source = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
            if os.path.samestat(os.stat(page), source):
                raise InputError(
                    Option("html", page), " would overwrite the input. Choose another name."
                )
    check_page_path(page)
