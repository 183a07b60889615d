"""Saving a page without harm to any other file."""

import os
from contextlib import suppress

from luckiest._core._errors import InputError, quoted


def check_page_path(path: str) -> None:
    target = os.path.realpath(path)
    is_special = os.path.exists(target) and not os.path.isfile(target)
    if path == "-" or is_special or not os.path.isdir(os.path.dirname(target)):
        raise InputError(
            f"The page {quoted(path)} must be an ordinary file in a folder that exists."
        )
    # A slip such as `--html other.csv` would destroy data that this run never opened.
    if os.path.exists(target) and _holds_data(target):
        raise InputError(
            f"The page {quoted(path)} would overwrite a data file. Choose another name."
        )


def _holds_data(path: str) -> bool:
    """Anything that is not empty, and is a page neither by its name nor by its start."""
    if path.lower().endswith((".html", ".htm")):
        return False
    with suppress(OSError), open(path, "rb") as file:
        return file.read(14).lower() not in (b"", b"<!doctype html")
    return True


def save_page(path: str, page: str) -> None:
    """All or nothing: a failure leaves any existing file as it was."""
    import shutil

    check_page_path(path)
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".luckiest-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "x", encoding="utf-8") as file:
            file.write(page)
        if os.path.exists(target):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise InputError(f"{quoted(path)} cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            os.unlink(draft)
