"""Writing a report to standard output, and to a page."""

import os
import sys
from contextlib import suppress

from luckiest._cli._flags import Flags
from luckiest._core import InputError, Option, Report, quoted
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
            _replace_file(self._page, as_page(report, flags=True))
        print(text)
        return 1 if self._check and not verdict else 0


def _inputs(flags: Flags) -> list[str]:
    """Every file that the command may read. A folder stands for the tables in it."""
    given = [flags[name] for name in ("file", "folds", "rules") if name in flags]
    paths = [path for one in given for path in ([one] if isinstance(one, str) else one)]
    return files_in(paths)[0] if paths else []


def _check_destination(page: str, inputs: list[str]) -> None:
    folder = os.path.dirname(os.path.realpath(page))
    if (
        page == "-"
        or not os.path.isdir(folder)
        or (os.path.exists(page) and not os.path.isfile(page))
    ):
        raise InputError(
            Option("html", page), " must name an ordinary file in a folder that exists."
        )
    for path in inputs:
        with suppress(OSError):
            if os.path.samestat(
                os.stat(page), os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
            ):
                raise InputError(
                    Option("html", page), " would overwrite the input. Choose another name."
                )
    # A slip such as `--html other.csv` would destroy data that this run never opened.
    if os.path.exists(page) and _holds_data(page):
        raise InputError(Option("html", page), " would overwrite a data file. Choose another name.")


def _holds_data(path: str) -> bool:
    """Anything that is not empty, and is a page neither by its name nor by its start."""
    if path.lower().endswith((".html", ".htm")):
        return False
    with suppress(OSError), open(path, "rb") as file:
        return file.read(14).lower() not in (b"", b"<!doctype html")
    return True


def _replace_file(path: str, text: str) -> None:
    """All or nothing: a failure leaves any existing file as it was."""
    import shutil

    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".luckiest-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "x", encoding="utf-8") as file:
            file.write(text)
        if os.path.exists(target):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise InputError(f"{quoted(path)} cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            os.unlink(draft)
