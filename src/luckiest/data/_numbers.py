"""Parsing of numbers as people and spreadsheets write them, and detection of missing values.

Throughout, `mark` is the decimal mark, "." or ",". The test `x == x` is false only for NaN.
"""

import math
import re
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import compress, filterfalse
from math import isnan, nan
from typing import Any

from luckiest._core import InputError, as_time, quoted, to_half_width
from luckiest.data._cells import (
    Floats,
    MixedCells,
    are_finite_and_moderate,
    are_numbers,
    compact,
    floats,
    is_below_two,
    known,
    tidy,
)
from luckiest.data._table import Column, Place

MISSING = frozenset(["", "na", "n/a", "#n/a", "#na", "<na>", "nan", "nat", "null", "none"])
# The codes for a missing value in Kenneth French's data library and elsewhere. The last code is
# -99.99 rounded to a float32.
_MISSING_CODES = (-99.99, -999.0, *struct.unpack("f", struct.pack("f", -99.99)))
_CODE_BYTES = [struct.pack("d", code) for code in _MISSING_CODES]
_LOOKS_NUMERIC_HINT = " It is stored as text, or its decimal mark differs from that of other cells."

PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?", re.I)
SURELY_A_TIME = re.compile(r"\d+[-/](\d+|[A-Za-z]{3})[-/]\d")
_CACHE_SIZE = 20_000  # the most parsed cells that are cached
# `Numbers` buffers this many rows before it splits them into columns, as a split has a fixed cost.
_BUFFER_ROWS = 512
# Replaces typographic minus signs, and deletes currency signs and the spaces and apostrophes that
# separate thousands.
_PLAIN_CHARACTERS = str.maketrans("\u2212\u2013", "--", "\u00a0\u202f\u2019'$€£¥\uffe5")
_SWAP_0_AND_1 = bytes.maketrans(b"\0\1", b"\1\0")
# The groups are: "(", a sign, the digits with their separators, an exponent, "%", ")", and a
# trailing minus.
_NUMBER_PARTS = re.compile(
    r"(\(?)([-+]?) ?([\d.,]*\d[\d.,]*(?:(?<=\d) \d{3}[\d.,]*)*)(e[-+]?\d+)? ?(%?)(\)?)(-?)"
)


class DecimalComma(Exception):
    """Signals that a number has a decimal comma. The caller then rereads the whole table."""


def parse_number(cell: str, mark: str) -> float | None:
    """The value with `mark` as the decimal mark: NaN if missing, None if it is not a number.

    >>> parse_number("(1.234,5)", ","), parse_number("\u22121.5%", ".")
    (-1234.5, -0.015)
    """
    text = to_half_width(cell).strip().lower()
    if text in MISSING:
        return nan
    if text.lstrip("+-") in ("inf", "infinity"):
        return float(text)
    if len(text) >= 400:
        return None
    parts = _NUMBER_PARTS.fullmatch(text.translate(_PLAIN_CHARACTERS).strip())
    if parts is None:
        return None
    opening, sign, digits, exponent, percent, closing, minus = parts.groups()
    if len(opening) != len(closing) or len(opening + sign + minus) > 1:
        return None
    whole, _, fraction = digits.replace(" ", "").partition(mark)
    thousands = "," if mark == "." else "."
    if thousands in whole and re.fullmatch(rf"[1-9]\d?\d?(?:[{thousands}]\d{{3}})+", whole):
        whole = whole.replace(thousands, "")
    if not (whole + fraction).isdecimal():
        return None
    power = int((exponent or "e0")[1:]) - 2 * len(percent)
    value = float(f"{whole}.{fraction}e{power}")
    return -value if opening or minus or sign == "-" else value


def is_number(cell: str) -> bool:
    """Whether a cell holds a number under either decimal mark. A missing cell does not."""
    if PLAIN_NUMBER.fullmatch(cell):
        return True
    if SURELY_A_TIME.match(cell):  # a shortcut, which avoids parsing every date twice
        return False
    value = parse_number(cell, ".")
    if value is None:
        return parse_number(cell, ",") is not None
    return not isnan(value)


def is_text(cell: str) -> bool:
    """Whether a cell is text, and not a number, a missing value or an error such as #VALUE!."""
    text = cell.strip().lower()
    return text not in MISSING and not re.fullmatch(r"#+|#\S+[!?]", text) and not is_number(cell)


def decimal_mark(cells: Iterable[str], *, semicolons: bool) -> str:
    """The decimal mark that these cells use.

    `semicolons` says that semicolons separate the cells, as is usual with a decimal comma. That
    clue is used only if every number could be read with either mark, as 1,250 can.
    """
    readings = [(cell, parse_number(cell, "."), parse_number(cell, ",")) for cell in cells]
    if any(comma is None and dot is not None for _, dot, comma in readings):
        return "."
    if any(dot is None and comma is not None for _, dot, comma in readings):
        return ","
    numbers = [(cell, dot) for cell, dot, _ in readings if dot and dot == dot]
    # In a file with semicolons, a dot probably separates thousands if the data also has whole
    # numbers in the hundreds: next to 980, the cell 1.250 means 1250. If every cell is like 1.245,
    # the dot may be a decimal point.
    has_hundreds = any(100 <= abs(dot) < 1000 and "." not in cell for cell, dot in numbers)
    has_comma, has_dot = (any(mark in cell for cell, _ in numbers) for mark in ",.")
    return "," if semicolons and (has_comma or (has_dot and has_hundreds)) else "."


def value_of(cell: str, mark: str) -> float | str:
    """The cell as a number if it is one, or else as text with its spaces and Unicode tidied."""
    value = None if SURELY_A_TIME.match(cell) else parse_number(cell, mark)
    if value is not None:
        return value
    # A time in full-width (East Asian) digits is converted to ASCII. Other text keeps its width.
    is_full_width_time = not cell.isascii() and as_time(cell)
    return tidy(to_half_width(cell) if is_full_width_time else cell)


class Numbers:
    """A builder for columns that are mostly numbers. It converts the cells row by row.

    Converting by row is far quicker than by column, since each cell is still in the CPU's cache.
    """

    def __init__(self, width: int, mark: str) -> None:
        self._width, self._mark = width, mark
        self._value_of = lru_cache(maxsize=_CACHE_SIZE)(partial(value_of, mark=mark))
        self._rows = 0
        self._buffer = array("d")  # the rows not yet moved to `_columns`, as one flat array
        self._columns = [array("d") for _ in range(width)]
        self._texts: dict[int, dict[int, str]] = defaultdict(dict)  # by column, then by row
        # One byte per cell, which is 1 if the cell has a % sign. To save memory, this array is
        # extended only when a % sign is seen. Cells beyond its end have no % sign.
        self._has_percent_sign = bytearray()
        self.has_comma_number = False  # whether some cell is a number only with a decimal comma

    def add(self, cells: list[str]) -> None:
        """Add the cells of some whole rows, given as one flat list."""
        joined = "\0".join(cells)
        self._buffer += floats(self._parse(cells, joined))
        if "%" in joined or "\uff05" in joined:  # the second is a full-width % sign
            self._has_percent_sign += bytes(self._rows * self._width - len(self._has_percent_sign))
            if joined.count("%") == len(cells):  # the usual case, which needs no loop
                self._has_percent_sign += b"\1" * len(cells)
            else:
                self._has_percent_sign += bytes("%" in cell or "\uff05" in cell for cell in cells)
        self._rows += len(cells) // self._width
        if len(self._buffer) >= _BUFFER_ROWS * self._width:
            self._flush()

    def _parse(self, cells: list[str], joined: str) -> list[float]:
        """The cells' values, from the fast built-in `float` wherever it can read them."""
        values: list[float] = []
        unread = iter(self._respelled_for_float(cells, joined))
        while len(values) < len(cells):
            try:
                values.extend(map(float, unread))
            except ValueError:
                # `values` keeps what was read before the cell that failed, so `len(values)` is that
                # cell's position. On the next iteration, `unread` resumes after that cell.
                values.append(self._parse_slowly(cells[len(values)], len(values)))
        return values

    def _respelled_for_float(self, cells: list[str], joined: str) -> list[str]:
        """The cells, rewritten so that `float` reads a number as `parse_number` would, or fails.

        `joined` is the cells joined by NUL characters, so that all can be rewritten at once. A "?"
        replaces any character that `float` would misread, such as the underscore in 1_000.
        """
        # A % sign becomes an exponent. The space after it makes `float` fail on a cell such as 5%3.
        replacements = [("_", "?"), ("%", "e-2 ")]
        if self._mark == ",":
            replacements += [(".", "?"), (",", ".")]
        respelled = joined
        for old, new in replacements:
            if old in respelled:
                respelled = respelled.replace(old, new)
        if respelled is joined:
            return cells
        texts = respelled.split("\0")
        # If a cell itself contains a NUL, the split is wrong, so `float` must fail on every cell.
        return texts if len(texts) == len(cells) else ["?"] * len(cells)

    def _parse_slowly(self, cell: str, position: int) -> float:
        """The value of a cell that `float` cannot read.

        If the cell is text, it is saved in `_texts`, and NaN is returned as a placeholder.
        """
        value = self._value_of(cell)
        if not isinstance(value, str):
            return value
        row, at = divmod(position, self._width)
        self._texts[at][self._rows + row] = value
        self.has_comma_number |= needs_comma(cell, self._mark)
        return nan

    def _flush(self) -> None:
        """Move the buffered rows into their columns."""
        for at, column in enumerate(self._columns):
            column += self._buffer[at :: self._width]
        del self._buffer[:]

    def column(self, at: int, name: str) -> Column:
        """The finished column at this position. It is refused if only some cells have a % sign."""
        if self._buffer:
            self._flush()
        values = self._columns[at] = self._columns[at][:]  # a copy has no spare capacity
        has_sign = self._has_percent_sign[at :: self._width]
        example = next(filterfalse(isnan, compress(values, has_sign)), None)
        if example is not None:
            lacks_sign = has_sign.ljust(len(values), b"\0").translate(_SWAP_0_AND_1)
            # A zero is the same in either scale, so only nonzero cells need a % sign.
            if 1 in lacks_sign and any(x and x == x for x in compress(values, lacks_sign)):
                raise InputError(
                    f"Column {quoted(name)} mixes cells such as '{100 * example:g}%' with cells"
                    " that have no % sign, so their scale is unknown. Write them all one way."
                )
        texts = self._texts.get(at)
        cells = MixedCells(map(texts.get, range(len(values)), values)) if texts else values
        return Column(name, cells, in_percent=example is not None)


def needs_comma(text: str, mark: str) -> bool:
    """Whether this cell, which is not a number, would be a number with a decimal comma."""
    return mark == "." and parse_number(text, ",") is not None


def numbers_of(name: str, cells: Sequence[Any], place: Place, *, codes: bool = False) -> Floats:
    """The cells as numbers, with NaN for a missing cell. A cell that is not a number is refused.

    `name` and `place` describe the column and the row in an error message. With `codes`, the values
    in `_MISSING_CODES`, such as -99.99, also count as missing, unless the column also has
    other values below -100.
    """

    def cell_error(row: int, fault: str) -> InputError:
        return InputError(f"{quoted(cells[row])} in {quoted(name)} at {place(row)} {fault}")

    if are_numbers(cells):
        values = cells
    else:
        for row, cell in enumerate(cells):
            if not _is_numeric_object(cell):
                cause = _LOOKS_NUMERIC_HINT if isinstance(cell, str) and is_number(cell) else ""
                raise cell_error(
                    row, f"is not a number.{cause} Correct it, or leave the column out."
                )
        values = floats(cells)
    if not are_finite_and_moderate(values):
        not_missing = known(values)
        largest = max(map(abs, not_missing), default=0)
        if largest > 1e96 or 0 < largest < 1e-96:
            row = list(map(abs, values)).index(largest)
            raise cell_error(
                row, "cannot be a return. Correct it; a division by zero is one cause."
            )
    if codes and has_missing_code(values):
        without_codes = floats([nan if value in _MISSING_CODES else value for value in values])
        # If a value that is not a code is below -100, the column must be in money. A value such as
        # -999 is then a real loss, and is kept.
        if not any(value < -100 for value in without_codes):
            return without_codes
    return values


def has_missing_code(values: Floats) -> bool:
    """Whether a code for a missing value, such as -99.99, is among the values."""
    # Most series have no value as large in magnitude as a code. Checking that is quicker than
    # searching for the codes. An array has a fast test for "below 2", so it uses that bound, not
    # 99.
    is_small = is_below_two(values) if isinstance(values, array) else math.hypot(*values) < 99
    return not is_small and any(map(compact(values).tobytes().__contains__, _CODE_BYTES))


def _is_numeric_object(cell: Any) -> bool:
    """Whether a Python object is a number, and not a boolean or date that converts to one."""
    if type(cell).__name__ in ("bool", "bool_", "datetime64"):
        return False
    try:
        floats([cell])
    except struct.error:
        return False
    return True
