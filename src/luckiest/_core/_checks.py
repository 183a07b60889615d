"""Checks of the arguments that many functions share."""

import math
import operator
from collections.abc import Iterable
from contextlib import suppress
from numbers import Real
from typing import Any

from luckiest._core._errors import InputError, Option, listed, quoted

_HUGE = 1e100  # the default limit on a number's size, so that squares and products stay finite
_LARGEST_WHOLE = 10**300 - 1  # large enough for any seed, yet small enough to convert to a float


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """The value of the option `name`, as an int. It must satisfy least <= value <= most."""
    is_integer = hasattr(value, "__index__") and not isinstance(value, bool)
    if not (is_integer and least <= value <= most):
        allowed = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise InputError(Option(name), f" must be a whole number {allowed}, not {quoted(value)}.")
    if value > _LARGEST_WHOLE:
        raise InputError(Option(name), " has over 300 digits. Give a smaller number.")
    return operator.index(value)


def number(name: str, value: object, above: float = -_HUGE, below: float = _HUGE) -> float:
    """The value of the option `name`, as a float. It must satisfy above < value < below."""
    if isinstance(value, Real) and not isinstance(value, bool):
        with suppress(OverflowError):  # an integer of hundreds of digits
            if above < float(value) < below:
                return float(value)
    limits = []
    if above > -_HUGE:
        limits.append(f" above {above:g}")
    if below < _HUGE:
        limits.append(f" below {below:g}")
    wanted = "a finite number" + " and".join(limits)
    raise InputError(Option(name), f" must be {wanted}, not {quoted(value)}.")


def one_of(name: str, value: object, choices: Iterable[str]) -> None:
    """Check an option that takes one of a few words."""
    words = list(choices)
    if value not in words:
        raise InputError(Option(name), f" must be one of {listed(words, 9)}, not {quoted(value)}.")


def periods_a_year(annualise: object) -> float | None:
    """Check `annualise`, the number of periods in a year. It stays None if it was not given."""
    if isinstance(annualise, bool):
        raise InputError(
            Option("annualise"),
            " takes the number of periods in a year, such as ",
            Option("annualise", 252),
            " for trading days.",
        )
    return None if annualise is None else number("annualise", annualise, above=0)


def total_trials(trials: object, in_data: int) -> int:
    """Check the option `trials`, which is the total number of variants that were tried.

    `in_data` is the number of trials in the data. It is both the option's default and its minimum.
    """
    if trials is None:
        return in_data
    total = whole_number("trials", trials, 1, 10**15)
    if total < in_data:
        raise InputError(
            Option("trials", total),
            f" is fewer than the {in_data:,} trials in the data. Give the total number tried, or"
            " leave it out.",
        )
    return total
