"""Writing a report to standard output, and to a page."""

import os
import sys
from contextlib import suppress

from luckiest._cli._ending import uninterrupted
from luckiest._cli._flags import Flags
from luckiest._core import InputError, Option, Report, check_page_path, save_page
from luckiest._render import as_page, as_text
from luckiest.data import files_in


class Output:
    """Takes its flags before any work is done, so that a bad destination fails at once."""

    def __init__(self, flags: Flags) -> None:
        self._as_json = flags.pop("json", False)
        self._check = flags.pop("check", False)
        self._page = flags.pop("html", None)
        if self._page is not None:
            _check_destination(self._page, _inputs(flags))

    def show(self, report: Report, *, verdict: bool = True) -> int:
        if self._as_json:
            import json

            text = json.dumps(report.to_dict(flags=True), indent=2, allow_nan=False)
        else:
            text = as_text(report, flags=True)
        if self._page is not None:
            page = as_page(report, flags=True)
            with uninterrupted():  # or its draft would be left behind
                save_page(self._page, page)
        print(text)
        return 1 if self._check and not verdict else 0


def _inputs(flags: Flags) -> list[str]:
    """Every file that the command may read. A folder stands for the tables in it."""
    given = [flags[name] for name in ("file", "folds", "rules") if name in flags]
    paths = [path for one in given for path in ([one] if isinstance(one, str) else one)]
    return files_in(paths)[0] if paths else []


def _check_destination(page: str, inputs: list[str]) -> None:
    for path in inputs:
        with suppress(OSError):
            source = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
            if os.path.samestat(os.stat(page), source):
                raise InputError(
                    Option("html", page), " would overwrite the input. Choose another name."
                )
    check_page_path(page)
