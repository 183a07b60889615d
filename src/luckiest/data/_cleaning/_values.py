"""From a series' cells to numbers, and from each unit to returns as fractions."""

import math
import struct
from collections.abc import Callable, Sequence
from itertools import filterfalse
from math import nan
from typing import Any

from luckiest._core import InputError, Option, Part, quoted
from luckiest.data._table import Floats, are_numbers, compact, floats, is_below_two, is_ordinary

Place = Callable[[int], str]

# How Ken French's library and others write a missing value; the last is -99.99 as a float32.
_MISSING_CODES = (-99.99, -999.0, *struct.unpack("f", struct.pack("f", -99.99)))
_CODE_BYTES = [struct.pack("d", code) for code in _MISSING_CODES]


def numbers_of(name: str, cells: Sequence[Any], place: Place, *, codes: bool = False) -> Floats:
    """The cells as numbers, with NaN where one is missing. Anything else is refused.

    With `codes`, those in `_MISSING_CODES` are missing too.
    """

    def refuse(row: int, fault: str) -> InputError:
        return InputError(f"{quoted(cells[row])} in {quoted(name)} at {place(row)} {fault}")

    if are_numbers(cells):
        values = cells
    else:
        for row, cell in enumerate(cells):
            if not _is_number(cell):
                raise refuse(row, "is not a number. Correct it, or leave the column out.")
        values = floats(cells)
    if not is_ordinary(values):
        largest = max(map(abs, known(values)), default=0)
        if largest > 1e96 or 0 < largest < 1e-96:
            row = list(map(abs, values)).index(largest)
            raise refuse(row, "cannot be a return. Correct it; a division by zero is one cause.")
    if (
        codes
        and not is_below_two(values)
        and any(map(compact(values).tobytes().__contains__, _CODE_BYTES))
    ):
        uncoded = floats([nan if value in _MISSING_CODES else value for value in values])
        if not any(value < -100 for value in uncoded):  # else this is money, and -999 is a loss
            return uncoded
    return values


def known(values: Floats) -> Floats:
    """The values that are not missing."""
    return values if is_ordinary(values) else list(filterfalse(math.isnan, values))


def _is_number(cell: Any) -> bool:
    if type(cell).__name__ in ("bool", "bool_", "datetime64"):
        return False
    try:
        floats([cell])
    except struct.error:
        return False
    return True


def returns_from_prices(prices: Floats) -> Floats:
    """The first is missing. After a gap, the return runs from the last known price."""
    returns, last = [], nan
    for price in prices:
        returns.append(price / last - 1)
        if price == price:
            last = price
    return floats(returns)


def returns_from_logs(name: str, logs: Floats) -> Floats:
    if max(known(logs), default=0) > 200:
        raise InputError(
            f"{quoted(name)} is too large for log returns. Leave out ", Option("log", True), "."
        )
    return floats(list(map(math.expm1, logs)))


def returns_from_profits(
    name: str, profits: Floats, capital: float, place: Place, advice: Sequence[Part]
) -> Floats:
    """Each profit over the balance before it."""
    returns, balance = [], capital
    for row, profit in enumerate(profits):
        if profit == 0 or profit != profit:
            returns.append(profit)
            continue
        if balance <= 0:
            raise InputError(
                f"{quoted(name)} has lost all its capital before {place(row)}, so it has no"
                " return there. ",
                *advice,
            )
        returns.append(profit / balance)
        balance += profit
    return floats(returns)


def without_flows(name: str, levels: Floats, flows: Floats, place: Place) -> Floats:
    """The curve that the first balance would have followed, had nothing been paid in or out."""
    curve, value, last, paid = [], 1.0, nan, 0.0
    for row, (level, flow) in enumerate(zip(levels, flows)):
        if flow == flow:  # a blank means that nothing was paid
            paid += flow
        if level != level:
            curve.append(nan)
            continue
        if last == last:
            if level <= paid:
                raise InputError(
                    f"{quoted(name)} is {level:g} at {place(row)}, no more than the {paid:g} just"
                    " paid in. A row's level must include its flow: correct one of the two."
                )
            value *= (level - paid) / last
        curve.append(value)
        last, paid = level, 0.0
    return floats(curve)


def compounded(returns: Floats) -> float:
    """(1 + a)(1 + b)... - 1, in a form that gives a single return back exactly."""
    total = 0.0
    for value in returns:
        total += value + total * value
    return total
