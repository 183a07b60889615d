"""Formatting of numbers and durations for reports and messages, with few significant digits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from luckiest._core._errors import counted


def percent(share: float) -> str:
    """A share as a percentage with two significant digits: '23%', '4.5%', '0.12%'."""
    return f"{two_digits(100 * share)}%"


def ratio_name(benchmark: object) -> str:
    """The name of the tested Sharpe ratio, which is "information ratio" if there is a benchmark."""
    return "Sharpe ratio" if benchmark is None else "information ratio"


def two_digits(value: float) -> str:
    """A number to two significant digits, or to the nearest integer if it is 100 or more."""
    if not value:
        return "0"
    rounded = float(f"{value:.2g}")  # round first: 0.0999 becomes 0.10, which has fewer places
    return _to_places(value, _second_digit_place(rounded), "")


def _to_places(value: float, places: int, sign: str) -> str:
    """A number to `places` decimals, or in scientific notation if it is tiny or huge.

    `sign` is "+" to show a plus sign on a positive number, or else "".
    """
    if places > 9 or abs(value) >= 1e13:
        return f"{value:{sign}.1e}"
    return f"{value:{sign},.{max(0, places)}f}"


def _second_digit_place(value: float) -> int:
    """The `places` for which `round` keeps two significant digits: 3 for 0.012, and -1 for 120."""
    return 1 - math.floor(math.log10(abs(value))) if 0 < abs(value) < math.inf else 0


class Units(NamedTuple):
    """The units of a report's figures, with methods that format a figure in those units.

    Attributes:
        annualise: the periods in a year, or None if figures are per period.
        is_fraction: whether the input's returns are fractions, so that 0.05 is shown as 5%. Returns
            that seem to be in percent or in money are shown as plain numbers.
    """

    annualise: float | None
    is_fraction: bool = True

    def __str__(self) -> str:
        return f"annual ({self.annualise:g} periods a year)" if self.annualise else "per period"

    @property
    def each(self) -> str:
        """The words that follow a rate, as in "5% a year"."""
        return "a year" if self.annualise else "a period"

    def ratio(self, value: float | None, *, signed: bool = False) -> str:
        """A Sharpe ratio, to two decimals if it is annual and three if it is per period."""
        if value is None:
            return "undefined"
        return f"{value:{'+' if signed else ''}z,.{2 if self.annualise else 3}f}"

    def difference_interval(self, low: float | None, high: float | None) -> str:
        """An interval for the difference between two Sharpe ratios, such as '-0.10 to +0.45'."""
        if low is None or high is None:
            return "undefined"
        return f"{self.ratio(low, signed=True)} to {self.ratio(high, signed=True)}"

    def rounded_ratio(self, sharpe: float) -> float:
        """A ratio rounded to the nearest 0.1 if annual, or else to two significant digits."""
        places = 1 if self.annualise else max(0, _second_digit_place(sharpe))
        return round(sharpe, places) + 0.0  # never -0.0

    def rough_ratio(self, sharpe: float) -> str:
        """A ratio as text, to the precision of `rounded_ratio`."""
        return f"{self.rounded_ratio(sharpe):,.1f}" if self.annualise else two_digits(sharpe)

    def size(self, value: float) -> str:
        """A return or drawdown with no plus sign. It is a percentage if `is_fraction` is true."""
        return percent(value) if self.is_fraction else two_digits(value)

    def gains(self, values: Sequence[float]) -> list[str]:
        """Signed returns as text, all to the same number of decimal places.

        There are enough places to give the largest absolute return two significant digits.
        """
        scale, suffix = (100, "%") if self.is_fraction else (1, "")
        places = max(0, _second_digit_place(scale * max(map(abs, values))))
        shown = [round(scale * value, places) for value in values]
        return [(_to_places(value, places, "+") if value else "0") + suffix for value in shown]

    def duration(self, periods: int) -> str:
        """A number of periods as text, such as '3 years' or '5 months'.

        Under two months, or without `annualise`, the text is a count, such as '12 periods'.
        """
        years = periods / self.annualise if self.annualise else 0
        if years >= 9.95:
            return counted(round(years), "year")
        if years >= 23.5 / 12:
            return f"{round(years, 1):g} years"
        if round(12 * years) == 12:
            return "1 year"
        if years >= 2 / 12:
            return counted(round(12 * years), "month")
        return counted(periods, "period")

    def rough_duration(self, periods: int) -> str:
        """Text such as 'about 3 years', after rounding `periods` to two significant digits."""
        return "about " + self.duration(round(periods, _second_digit_place(periods)))
