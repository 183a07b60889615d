"""From a series' cells to numbers, and from each unit to returns as fractions."""

import math
import struct
from array import array
from collections.abc import Iterable, Sequence
from math import nan
from typing import Any

from luckiest._core import InputError, Note, Option, listed, quoted
from luckiest.data._table import (
    Column,
    Floats,
    Place,
    are_numbers,
    compact,
    floats,
    is_below_two,
    is_ordinary,
    known,
)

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
    if codes and has_missing_code(values):
        uncoded = floats([nan if value in _MISSING_CODES else value for value in values])
        if not any(value < -100 for value in uncoded):  # else this is money, and -999 is a loss
            return uncoded
    return values


def has_missing_code(values: Floats) -> bool:
    is_small = is_below_two(values) if isinstance(values, array) else math.hypot(*values) < 99
    return not is_small and any(map(compact(values).tobytes().__contains__, _CODE_BYTES))


def _is_number(cell: Any) -> bool:
    if type(cell).__name__ in ("bool", "bool_", "datetime64"):
        return False
    try:
        floats([cell])
    except struct.error:
        return False
    return True


def returns_from_prices(prices: Floats) -> Floats:
    """The first is missing. Each runs from the last known price, and is 0 once all is lost."""
    returns, last = [], nan
    for price in prices:
        returns.append(0.0 if last <= 0 else price / last - 1)
        if price == price:
            last = price
    return floats(returns)


def steps_of(totals: Floats, whole: float | None) -> Floats:
    """Each period's share of a running total from 0: summed, or compounded if `whole` is 100%."""
    steps, last = [], 0.0
    for total in totals:
        step = total - last
        if whole is not None:
            step = step * whole / (whole + last) if whole + last > 0 else 0.0
        steps.append(step)
        if total == total:
            last = total
    return floats(steps)


def returns_from_logs(name: str, logs: Floats) -> Floats:
    if max(known(logs), default=0) > 200:
        raise InputError(
            f"{quoted(name)} is too large for log returns. Leave out ", Option("log", True), "."
        )
    return floats(list(map(math.expm1, logs)))


def returns_from_profits(profits: Iterable[float], capital: float) -> Floats:
    """Each profit over the balance before it. Once all is lost, the returns are 0."""
    returns, balance = [], capital
    for profit in profits:
        returns.append(profit / balance if balance > 0 else 0.0)
        if balance > 0 and profit == profit:
            balance += profit
    return floats(returns)


def ruin_notes(series: Iterable[Column]) -> list[Note]:
    ruined = [one.name for one in series if min(known(one.cells), default=0) <= -1]
    text = (
        f"Lost everything, and stayed among the trials with returns of 0 after: {listed(ruined)}."
    )
    return [Note("ruined", text)] if ruined else []


def without_flows(name: str, levels: Floats, flows: Floats, place: Place) -> Floats:
    """The curve that the first balance would have followed, had nothing been paid in or out."""
    curve, value, last, paid = [], 1.0, nan, 0.0
    for row, (level, flow) in enumerate(zip(levels, flows)):
        if flow == flow:  # a blank means that nothing was paid
            paid += flow
        if level != level:
            curve.append(nan)
            continue
        if last > 0:
            if paid and level <= paid:
                raise InputError(
                    f"{quoted(name)} is {level:g} at {place(row)}, no more than the {paid:g} just"
                    " paid in. A row's level must include its flow: correct one of the two."
                )
            value *= (level - paid) / last
        curve.append(value)
        last, paid = level, 0.0
    return floats(curve)
