"""What every report has in common: notes, a plain-data form, and display."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from datetime import datetime
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, overload

from luckiest._core._errors import Note, spell
from luckiest._core._files import save_page
from luckiest._core._times import format_time


@dataclass(frozen=True, kw_only=True, repr=False)
class Report:
    """A frozen result. Print it for the text report; Jupyter shows it with charts.

    Attributes:
        notes: what you must know about this data, such as what was dropped or assumed.
    """

    notes: tuple[Note, ...] = ()

    _headline: ClassVar[tuple[str, ...]] = ()  # what `repr` shows

    def to_dict(self, *, flags: bool = False) -> dict[str, Any]:
        """The report as strict JSON data, keyed by attribute name, without per-split detail.

        An infinite figure becomes None.

        Args:
            flags: spell the options in notes as a shell takes them. By default they are keywords.
        """
        return _record(self, flags)

    @overload
    def to_html(self) -> str: ...

    @overload
    def to_html(self, path: str | os.PathLike[str]) -> None: ...

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """The report as one self-contained page, with no script and no network.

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


def _record(record: Any, flags: bool) -> dict[str, Any]:
    """Public fields and properties, less the user's own labels and those listed in `_detail`."""
    names = [field.name for field in fields(record)]
    for name, member in vars(type(record)).items():
        if isinstance(member, property | cached_property):
            names.append(name)
    names.sort(key=lambda name: name == "notes")  # the notes go last
    detail = getattr(record, "_detail", ())
    return {
        name: _plain(getattr(record, name), flags)
        for name in names
        if not name.startswith("_") and not name.endswith("_label") and name not in detail
    }


def _plain(value: Any, flags: bool) -> Any:
    if isinstance(value, Integral) and not isinstance(value, bool):  # NumPy's too
        return int(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Note):
        return {"code": value.code, "message": spell(value.parts, flags=flags)}
    if isinstance(value, datetime):
        return format_time(value)
    if is_dataclass(value):
        return _record(value, flags)
    if isinstance(value, Mapping):
        return {key: _plain(item, flags) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, flags) for item in value]
    return value
