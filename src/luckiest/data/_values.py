"""From a column's cells to returns as fractions."""

import struct
from collections.abc import Callable
from math import nan
from typing import Any

from luckiest._core import InputError, Option, quoted
from luckiest.data._table import NUMERIC, Column, Floats, compact, floats, is_ordinary

# How Ken French's library and others write a missing value; the last is -99.99 as a float32.
_MISSING_CODES = (-99.99, -999.0, *struct.unpack("f", struct.pack("f", -99.99)))
_CODE_BYTES = [struct.pack("d", code) for code in _MISSING_CODES]


def numbers_of(column: Column, place: Callable[[int], str], *, codes: bool = False) -> Floats:
    """The cells as numbers, with NaN where one is missing. Anything else is refused."""

    def refuse(row: int, fault: str) -> InputError:
        cell = quoted(column.cells[row])
        return InputError(f"{cell} in {quoted(column.name)} at {place(row)} {fault}")

    if isinstance(column.cells, NUMERIC):
        values = column.cells
    else:
        for row, cell in enumerate(column.cells):
            if not _is_number(cell):
                raise refuse(row, "is not a number. Correct it, or leave the column out.")
        values = floats(column.cells)
    if not is_ordinary(values):
        size, row = max(((abs(x), -row) for row, x in enumerate(values) if x == x), default=(0, 0))
        if size > 1e96 or 0 < size < 1e-96:
            raise refuse(-row, "cannot be a return. Correct it; a division by zero is one cause.")
    if codes and any(map(compact(values).tobytes().__contains__, _CODE_BYTES)):
        uncoded = floats([nan if value in _MISSING_CODES else value for value in values])
        if not any(value < -100 for value in uncoded):  # else this is money, and -999 is a loss
            return uncoded
    return values


def _is_number(cell: Any) -> bool:
    if type(cell).__name__ in ("bool", "bool_", "datetime64"):
        return False
    try:
        floats([cell])
    except struct.error:
        return False
    return True


def returns_from_prices(name: str, prices: Floats, place: Callable[[int], str]) -> Floats:
    """One fewer than the prices. After a gap, the return runs from the last known price."""
    returns, last = [], nan
    for row, price in enumerate(prices):
        if price <= 0:
            raise InputError(
                f"The price {price:g} in {quoted(name)} at {place(row)} is not positive, so returns"
                " cannot be taken from it. Correct it, or give returns and leave out ",
                Option("prices", True),
                ".",
            )
        returns.append(price / last - 1)
        if price == price:
            last = price
    return floats(returns[1:])
