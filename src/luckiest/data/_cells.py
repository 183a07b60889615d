"""The types that hold one series of cells, quick tests on a series, and selection of its rows.

A *cell* is one entry of a table: a number, text, a date, or NaN if the entry is missing.
"""

import math
import re
import struct
import sys
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

# `Floats` is either an `array.array`, with NaN for a missing cell, or a list of finite floats. A
# list that the user gives is kept as a list. Converting it to an array would waste time, because
# the code for the probability of backtest overfitting needs lists, and would convert it back.
Floats = Sequence[float]

# The most significant byte of a double holds its sign and the top of its exponent, so that byte
# alone bounds the double's magnitude.
#
# These are the top bytes of *ordinary* doubles, which are zero or have a magnitude between about
# 1e-96 and 1e96. A magnitude below about 1e-303 has the same top byte as zero, and counts as zero.
_ORDINARY_TOP_BYTES = bytes(top + sign for top in (0, *range(0x2C, 0x54)) for sign in (0, 0x80))
# These are the top bytes of doubles whose magnitude is below 2.
_BELOW_TWO_TOP_BYTES = bytes(top + sign for top in range(0x40) for sign in (0, 0x80))


class MixedCells(tuple[Any, ...]):
    """A series of cells of any type, such as text, dates or numbers. A missing cell is NaN."""


class TextCells(MixedCells):
    """Cells that are all text, with none missing."""

    @cached_property
    def distinct(self) -> list[str]:
        """The distinct cells. They are cached, since several checks on a column need them."""
        return list(dict.fromkeys(self))


def distinct_cells(cells: Sequence[Any]) -> list[Any]:
    """The distinct cells, in the order in which they first appear."""
    return cells.distinct if isinstance(cells, TextCells) else list(dict.fromkeys(cells))


def are_numbers(cells: Sequence[Any]) -> bool:
    """Whether the cells are stored as numbers. Only the type of the sequence is checked."""
    return not isinstance(cells, MixedCells)


def tidy(text: str) -> str:
    """The text with its spaces and Unicode normalised, so that names that look alike are equal."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def floats(values: Sequence[Any]) -> "array[float]":
    """The values as an array of doubles. Text raises struct.error.

    Packing the values with `struct` is twice as fast as passing them to `array`.
    """
    return array("d", struct.Struct(f"{len(values)}d").pack(*values))


def compact(values: Floats) -> "array[float]":
    """The numbers as an array of doubles. A list is copied, but an array is returned as it is."""
    return values if isinstance(values, array) else floats(values)


def are_finite_and_moderate(values: Floats) -> bool:
    """A quick test that there is no NaN, no infinity, and no extremely large or small value."""
    if not isinstance(values, array):  # a list is only used as `Floats` if it is finite
        return True
    # `translate` deletes the allowed bytes, so any byte that remains is from an unusual value.
    return not _top_bytes(values).translate(None, _ORDINARY_TOP_BYTES)


def is_below_two(values: Floats) -> bool:
    """A quick test that every absolute value is less than 2."""
    return not _top_bytes(compact(values)).translate(None, _BELOW_TWO_TOP_BYTES)


def _top_bytes(values: "array[float]") -> bytes:
    """The most significant byte of each double."""
    return values.tobytes()[7 if sys.byteorder == "little" else 0 :: 8]


def known(values: Floats) -> Floats:
    """The values that are not missing."""
    return values if are_finite_and_moderate(values) else list(filterfalse(math.isnan, values))


def last_known(values: Floats) -> float:
    """The last value that is not missing, or NaN if all are missing."""
    return next(filterfalse(math.isnan, reversed(values)), math.nan)


class SequenceCache:
    """A store that lets the tables from many files share one copy of each date or time.

    Each time is a Python object, and takes far more memory than a return in an array.
    """

    def __init__(self) -> None:
        self._last: dict[object, Sequence[Any]] = {}
        self._cells: dict[object, dict[Any, Any]] = {}

    def shared(self, group: object, cells: Sequence[Any]) -> Sequence[Any]:
        """A sequence equal to `cells`, which reuses the memory of earlier sequences in its `group`.

        `group` is a key that the caller gives to sequences which are likely to be equal, such as
        the first column of every file.

        - If the group's previous sequence equals `cells`, that previous sequence is returned.
        - Otherwise, if `cells` is a tuple, each cell that the group has seen before is replaced by
          the earlier, equal object.
        """
        if cells != self._last.get(group):
            if isinstance(cells, tuple):
                stored = self._cells.setdefault(group, {})
                cells = type(cells)(map(stored.setdefault, cells, cells))
            self._last[group] = cells
        return self._last[group]


def is_missing(cell: object) -> bool:
    return isinstance(cell, float) and cell != cell


def take(cells: Sequence[Any], rows: Iterable[int]) -> Sequence[Any]:
    """The cells in these rows, in the same type of sequence."""
    if rows == range(len(cells)):
        return cells
    if isinstance(rows, range) and rows.step > 0:  # a slice is quicker than a loop
        picked = cells[rows.start : rows.stop : rows.step]
    else:
        picked = [cells[row] for row in rows]
    if isinstance(cells, array):
        return array(cells.typecode, picked)
    return type(cells)(picked) if isinstance(cells, tuple) else picked


def scatter(values: Floats, rows: Sequence[int], periods: int, fill: float) -> Floats:
    """A series of length `periods`, with `values` in `rows` and `fill` in the other rows."""
    longer = floats([fill]) * periods
    for row, value in zip(rows, values):
        longer[row] = value
    return longer


class History(NamedTuple):
    """The periods in which one strategy has returns, stored as ranges of consecutive rows."""

    runs: tuple[range, ...]
    periods: int  # the total number of rows, including the rows outside the runs

    @classmethod
    def without(cls, is_left_out: bytes) -> "History":
        """The history of the rows whose byte in `is_left_out` is 0. There is one byte per row."""
        runs = [range(*run.span()) for run in re.finditer(b"\0+", is_left_out)]
        return cls(tuple(runs), len(is_left_out))

    @classmethod
    def within(cls, series: Floats) -> "History | None":
        """The history of the rows in which `series` has a value, or None if every row has one."""
        gaps = bytes(map(math.isnan, series))
        return cls.without(gaps) if 1 in gaps else None

    def of(self, series: Floats) -> Floats:
        """The values of `series` in this history's rows, concatenated."""
        joined = array("d")
        for run in self.runs:
            joined += compact(series[run.start : run.stop])
        return joined

    def placed(self, values: Floats, fill: float) -> Floats:
        """A full-length series with `values` in this history's rows, and `fill` in the others."""
        series, used = floats([fill]) * self.periods, 0
        for run in self.runs:
            series[run.start : run.stop] = compact(values[used : used + len(run)])
            used += len(run)
        return series
