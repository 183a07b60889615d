"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from math import isnan, nan

from luckiest.data._table import narrowed

MISSING = frozenset(["", "na", "n/a", "#n/a", "#na", "<na>", "nan", "nat", "null", "none"])

PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?", re.I)
_TIDY = str.maketrans("\u2212\u2013", "--", "\u00a0\u202f\u2019'$€£¥\uffe5")
_SHAPE = re.compile(
    r"(\(?)([-+]?) ?([\d.,]*\d[\d.,]*(?: \d{3}[\d.,]*)*)(e[-+]?\d+)? ?(%?)(\)?)(-?)"
)


class DecimalComma(Exception):
    """A number that only makes sense with a decimal comma: read the table again that way."""


def parse_number(cell: str, mark: str) -> float | None:
    """The value with `mark` as the decimal mark: NaN if missing, None if the cell is no number.

    >>> parse_number("(1.234,5)", ","), parse_number("\u22121.5%", ".")
    (-1234.5, -0.015)
    """
    text = narrowed(cell).strip().lower()
    if text in MISSING:
        return nan
    if text.lstrip("+-") in ("inf", "infinity"):
        return float(text)
    shape = _SHAPE.fullmatch(text.translate(_TIDY).strip()) if len(text) < 400 else None
    if shape is None:
        return None
    opening, sign, digits, exponent, percent, closing, minus = shape.groups()
    if len(opening) != len(closing) or len(opening + sign + minus) > 1:
        return None
    whole, _, fraction = digits.replace(" ", "").partition(mark)
    other = "," if mark == "." else "."
    if other in whole and re.fullmatch(rf"[1-9]\d?\d?(?:[{other}]\d{{3}})+", whole):
        whole = whole.replace(other, "")
    if not (whole + fraction).isdecimal():
        return None
    power = int((exponent or "e0")[1:]) - 2 * len(percent)
    value = float(f"{whole}.{fraction}e{power}")
    return -value if opening or minus or sign == "-" else value


def is_number(cell: str) -> bool:
    """A value, under either decimal mark."""
    if PLAIN_NUMBER.fullmatch(cell):
        return True
    value = parse_number(cell, ".")
    if value is None:
        return parse_number(cell, ",") is not None
    return not isnan(value)


def is_text(cell: str) -> bool:
    """Neither a number, nor what stands in for one, such as a blank or #VALUE!."""
    text = cell.strip().lower()
    return text not in MISSING and not re.fullmatch(r"#+|#\S+[!?]", text) and not is_number(cell)


def decimal_mark(cells: Iterable[str], *, semicolons: bool) -> str:
    """The mark that these cells use. Where they allow either, the separator tells the locale."""
    readings = [(cell, parse_number(cell, "."), parse_number(cell, ",")) for cell in cells]
    if any(comma is None and dot is not None for _, dot, comma in readings):
        return "."
    if any(dot is None and comma is not None for _, dot, comma in readings):
        return ","
    numbers = [(cell, dot) for cell, dot, _ in readings if dot and dot == dot]
    # 1.250 beside 980 is a thousand and more; beside 1.245 alone, it may be a price.
    has_hundreds = any(100 <= abs(dot) < 1000 and "." not in cell for cell, dot in numbers)
    has_comma, has_dot = (any(mark in cell for cell, _ in numbers) for mark in ",.")
    return "," if semicolons and (has_comma or (has_dot and has_hundreds)) else "."
