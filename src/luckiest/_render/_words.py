"""Names, figures and lengths of time, in the words and digits that mean something."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from luckiest._core import DAY, counted, format_time
from luckiest._render._document import shortened
from luckiest.data import PanelReport


def named(name: str) -> str:
    """A user's name in quotes, so that a name such as 47 is not read as a figure.

    It is kept whole unless it is absurdly long, since any part may be what tells it from the rest.
    """
    return f"'{shortened(name, 200)}'"


def figure(value: float | None, places: int = 3) -> str:
    if value is None:
        return "undefined"
    if math.isinf(value):
        return "infinite"
    is_plain = value == 0 or places < 3 or 10 ** (1 - places) <= abs(value) < 1e7
    return f"{value:z,.{places}f}" if is_plain else f"{value:.{places}g}"


def chance(value: float | None) -> str:
    """A probability, never rounded to a certainty."""
    if value is None:
        return "undefined"
    if value < 0.0005:
        return "<0.001"
    if 0.9995 <= value < 1:
        return ">0.999"
    return f"{value:.3f}"


def share(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.1%}"


def level(value: float) -> str:
    return f"{100 * value:g}%"


def dated(text: str, first: datetime | None, last: datetime | None) -> str:
    """With its span of time after it, if it has one. Times of day matter only within a few days."""
    if first is None or last is None:
        return text
    if last - first > 10 * DAY:
        return f"{text}, {first.date()} to {last.date()}"
    return f"{text}, {format_time(first)} to {format_time(last)}"


def what_was_read(report: PanelReport) -> str:
    counts = f"{counted(report.variants, 'variant')} x {counted(report.periods, 'period')}"
    text = dated(counts, report.first_time, report.last_time)
    if rate := report.observed_periods_a_year:
        text += f", {rate:,.{0 if rate > 3 else 2}f} a year"
    return text


def p_equals(pvalue: float) -> str:
    shown = chance(pvalue)
    return f"p {shown[0]} {shown[1:]}" if shown[0] in "<>" else f"p = {shown}"


def percent(share: float) -> str:
    """Two digits that mean something: '23%', '4.5%', '0.12%'."""
    return f"{two_digits(100 * share)}%"


def two_digits(value: float) -> str:
    return _to_places(value, _second_place(float(f"{value:.2g}")), "") if value else "0"


def _to_places(value: float, places: int, sign: str) -> str:
    """With an exponent only where the plain figure would be too long to read."""
    if places > 9 or abs(value) >= 1e13:
        return f"{value:{sign}.1e}"
    return f"{value:{sign},.{max(0, places)}f}"


def _second_place(value: float) -> int:
    """The decimal place of the second digit that means something, as `round` counts places."""
    return 1 - math.floor(math.log10(abs(value))) if 0 < abs(value) < math.inf else 0


def odds(probability: float) -> str:
    """In whole percent. A simulation cannot show a certainty."""
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def odds_beside(probability: float, threshold: float) -> str:
    """`odds`, but rounding never hides which side of the threshold the probability is on."""
    if probability == threshold:
        return level(threshold)
    if odds(probability) == odds(threshold):
        return f"{'over' if probability > threshold else 'under'} {level(threshold)}"
    return odds(probability)


class Units(NamedTuple):
    """How a report's figures read: by the year or by the period, and in percent or as they came."""

    annualise: float | None
    is_fraction: bool = True  # false if the returns look like percent or money

    def __str__(self) -> str:
        return f"annual ({self.annualise:g} periods a year)" if self.annualise else "per period"

    @property
    def each(self) -> str:
        return "a year" if self.annualise else "a period"

    def ratio(self, value: float | None, *, signed: bool = False) -> str:
        """Two decimals if annual, and three if per period."""
        if value is None:
            return "undefined"
        return f"{value:{'+' if signed else ''}z,.{2 if self.annualise else 3}f}"

    def gap_range(self, low: float | None, high: float | None) -> str:
        """The interval of a difference."""
        if low is None or high is None:
            return "undefined"
        return f"{self.ratio(low, signed=True)} to {self.ratio(high, signed=True)}"

    def rounded_ratio(self, sharpe: float) -> float:
        """An annual ratio is seldom known to better than a tenth, or any to over two digits."""
        places = 1 if self.annualise else max(0, _second_place(sharpe))
        return round(sharpe, places) + 0.0  # never -0.0

    def rough_ratio(self, sharpe: float) -> str:
        return f"{self.rounded_ratio(sharpe):,.1f}" if self.annualise else two_digits(sharpe)

    def size(self, value: float) -> str:
        return percent(value) if self.is_fraction else two_digits(value)

    def gains(self, values: Sequence[float]) -> list[str]:
        """Signed, and all to the place that gives the largest of them two digits."""
        scale, sign = (100, "%") if self.is_fraction else (1, "")
        places = max(0, _second_place(scale * max(map(abs, values))))
        shown = [round(scale * value, places) for value in values]
        return [(_to_places(value, places, "+") if value else "0") + sign for value in shown]

    def duration(self, periods: int) -> str:
        """In years or months where there are enough of them, and otherwise in periods."""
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
        """For a length that is only an estimate, and so is worth two digits."""
        return "about " + self.duration(round(periods, _second_place(periods)))
