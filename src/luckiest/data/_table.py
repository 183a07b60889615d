"""Columns as they arrive, before anything is known about their meaning."""

import struct
import sys
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from luckiest._core import InputError, Note, Option, listed, quoted

# Numbers come as an array, with NaN for a missing cell, or as the caller's own list of finite
# floats: unboxing those only to box them again would slow CSCV. Cells that are not all
# numbers come as a tuple.
Floats = Sequence[float]
NUMERIC = (array, list)

MAX_VALUES = 100_000_000
MAX_COLUMNS = 100_000

# First bytes of doubles that are zero or within about 1e-96 to 1e96 in size.
_ORDINARY = bytes(top + sign for top in (0, *range(0x2C, 0x54)) for sign in (0, 0x80))


class Column(NamedTuple):
    name: str
    cells: Sequence[Any]
    is_index: bool = False  # a frame's index is never a variant
    in_percent: bool = False  # the cells had % signs, and are fractions already
    spellings: Sequence[str] | None = None  # the cells as written, kept where they may be names

    def labels(self) -> Sequence[str]:
        """The cells as names; a missing one is empty."""
        return self.spellings or [
            cell if isinstance(cell, str) else "" if cell != cell else str(cell).removesuffix(".0")
            for cell in self.cells
        ]


class Table(NamedTuple):
    columns: list[Column]
    lines: Sequence[int] | None = None  # each row's line in the file
    is_export: bool = True  # a file or a frame, which may hold more than returns
    notes: tuple[Note, ...] = ()
    is_named: bool = True  # lists and arrays have no names, and hold nothing but variants

    def place(self, row: int) -> str:
        return f"row {row + 1:,}" if self.lines is None else f"line {self.lines[row]:,}"


def floats(values: Sequence[Any]) -> "array[float]":
    """Raises struct.error unless all are numbers. Packing is twice as fast as `array` itself."""
    return array("d", struct.Struct(f"{len(values)}d").pack(*values))


def compact(values: Floats) -> "array[float]":
    """The numbers in 8 bytes each, and safe from later changes to the caller's list."""
    return values if isinstance(values, array) else floats(values)


def is_ordinary(values: Floats) -> bool:
    """Quickly: is there no NaN, no infinity, and nothing whose square leaves floating point?"""
    if not isinstance(values, array):
        return True
    tops = values.tobytes()[7 if sys.byteorder == "little" else 0 :: 8]
    return not tops.translate(None, _ORDINARY)


def is_missing(cell: object) -> bool:
    return isinstance(cell, float) and cell != cell


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        raise InputError(
            f"The data has at least {columns:,} columns of {rows:,} rows. The limits are"
            f" {MAX_COLUMNS:,} columns and {MAX_VALUES:,} values. Use longer periods, or fewer"
            " variants and ",
            Option("trials"),
            " for the total.",
        )


def find(columns: Sequence[Column], option: str, name: object) -> int:
    """The column that an option names. Letter case matters only where it tells two apart."""
    wanted = column_name(name)
    for same in (str, str.casefold):
        matches = [i for i, column in enumerate(columns) if same(column.name) == same(wanted)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{len(matches)} columns are named {quoted(wanted)}. Rename them.")
    raise InputError(
        Option(option),
        f" names {quoted(wanted)}, but the columns are {listed([c.name for c in columns], 12)}.",
    )


def column_name(label: object) -> str:
    """Several levels, as in a pandas MultiIndex, join into one name."""
    if isinstance(label, tuple):
        return "/".join(filter(None, map(column_name, label)))
    return "" if label is None else str(label).strip()


def numbered(count: int) -> list[str]:
    """v00, v01, ..., padded so that sorted order is list order."""
    return [f"v{i:0{max(2, len(str(count - 1)))}d}" for i in range(count)]


def take(cells: Sequence[Any], rows: Iterable[int]) -> Sequence[Any]:
    if isinstance(rows, range) and rows.step == 1:
        return cells if len(rows) == len(cells) else cells[rows.start : rows.stop]
    picked = [cells[row] for row in rows]
    return floats(picked) if isinstance(cells, NUMERIC) else tuple(picked)
