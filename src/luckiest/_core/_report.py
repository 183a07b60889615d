"""What every report has in common: its notes, and its forms as a dict, as text and as HTML."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from datetime import datetime
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, overload

from luckiest._core._errors import InputError, Note, Step, quoted, spell
from luckiest._core._times import format_time


@dataclass(frozen=True, kw_only=True, repr=False)
class Report:
    """A frozen result. Print it for the text report; Jupyter shows it with charts.

    Attributes:
        notes: what you must know about this data, such as what was dropped or assumed.
    """

    notes: tuple[Note, ...] = ()

    _headline: ClassVar[tuple[str, ...]] = ()  # the names of the attributes that `repr` shows

    def to_dict(self, *, flags: bool = False) -> dict[str, Any]:
        """The report as a dict that is valid JSON, keyed by attribute name.

        Bulky details, such as the result of each cross-validation split, are left out. A figure
        that is infinite or NaN becomes None.

        Args:
            flags: whether to spell any option that the report's messages mention as a command-line
                flag. By default, options are spelled as Python keywords.
        """
        return _as_dict(self, flags)

    @overload
    def to_html(self) -> str: ...

    @overload
    def to_html(self, path: str | os.PathLike[str]) -> None: ...

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """The report as one self-contained page, which needs no JavaScript and no network.

        Args:
            path: a file to save the page in. By default the page is returned as text.
        """
        from luckiest._render import as_page

        if path is None:
            return as_page(self)
        save_page(os.fspath(path), as_page(self))
        return None

    def __str__(self) -> str:
        from luckiest._render import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from luckiest._render import as_fragment

        return as_fragment(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __repr__(self) -> str:
        shown = []
        for name in self._headline:
            value = getattr(self, name)
            shown.append(f"{name}={value:.4g}" if type(value) is float else f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"


def _as_dict(record: Any, flags: bool) -> dict[str, Any]:
    """A dataclass as a dict of its public fields and properties.

    The dict omits the bulky attributes that the record lists in `_detail`. It also omits attributes
    whose names end in `_label`. Those hold the user's own column labels, which can be objects of a
    type that JSON cannot represent.
    """
    names = [field.name for field in fields(record)]
    for name, member in vars(type(record)).items():
        if isinstance(member, property | cached_property):
            names.append(name)
    names.sort(key=lambda name: name == "notes")  # the notes go last
    detail = getattr(record, "_detail", ())
    return {
        name: _as_json_value(getattr(record, name), flags)
        for name in names
        if not name.startswith("_") and not name.endswith("_label") and name not in detail
    }


def _as_json_value(value: Any, flags: bool) -> Any:
    """A value as strict JSON data. With `flags`, options are written as command-line flags."""
    if isinstance(value, Integral) and not isinstance(value, bool):  # NumPy's too
        return int(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Note):
        return {"code": value.code, "message": spell(value.parts, flags=flags)}
    if isinstance(value, Step):
        return {"code": value.code, "text": spell(value.parts, flags=flags)}
    if isinstance(value, datetime):
        return format_time(value)
    if is_dataclass(value):
        return _as_dict(value, flags)
    if isinstance(value, Mapping):
        return {key: _as_json_value(item, flags) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json_value(item, flags) for item in value]
    return value


def check_page_path(path: str) -> None:
    """Refuse a path at which a page cannot be saved, or at which it would overwrite data."""
    target = os.path.realpath(path)
    is_special = os.path.exists(target) and not os.path.isfile(target)
    if path == "-" or is_special or not os.path.isdir(os.path.dirname(target)):
        raise InputError(
            f"The page {quoted(path)} must be an ordinary file in a folder that exists."
        )
    # A slip such as `--html other.csv` would destroy data. So any file that may hold data is
    # protected, whether or not it is an input to this run.
    if os.path.exists(target) and _may_hold_data(target):
        raise InputError(
            f"The page {quoted(path)} would overwrite a data file. Choose another name."
        )


def _may_hold_data(path: str) -> bool:
    """True unless the file is empty, has an HTML extension, or begins with an HTML doctype."""
    if path.lower().endswith((".html", ".htm")):
        return False
    with suppress(OSError), open(path, "rb") as file:
        return file.read(14).lower() not in (b"", b"<!doctype html")
    return True


def save_page(path: str, page: str) -> None:
    """Write a page atomically, so that a failure leaves any existing file as it was."""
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
