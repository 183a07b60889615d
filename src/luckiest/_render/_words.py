"""The formatting of names, numbers, probabilities and dates for reports."""

import math
from datetime import datetime

from luckiest._core import DAY, counted, format_time, percent
from luckiest._render._document import shortened
from luckiest.data import PanelReport

_SCORE_NAMES = {
    "sharpe": "Sharpe ratio",
    "mean": "mean return",
    "sortino": "Sortino ratio",
    "omega": "Omega ratio",
}
# The range of periods per year for which a period is called a month, a week or a day.
_PERIODS_A_YEAR = {"month": (11.5, 12.5), "week": (50, 54), "day": (240, 370)}


def named(name: str) -> str:
    """A variant's name in quotes, so that a name such as 47 is not read as a number.

    A name is shortened only if it is longer than 200 characters, since any part of it may be what
    distinguishes it from other names.
    """
    return f"'{shortened(name, 200)}'"


def score_name(metric: str) -> str:
    """A metric's name in a report, such as "Sharpe ratio". A user's own metric is "score"."""
    return _SCORE_NAMES.get(metric, "score")


def with_article(name: str) -> str:
    """The name of a ratio or a return, preceded by "a" or "an"."""
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"


def capitalised(text: str) -> str:
    """The text with a capital first letter, and the rest as it was."""
    return text[:1].upper() + text[1:]


def figure(value: float | None, places: int = 3) -> str:
    """A number formatted to `places` decimal places.

    If `places` is 3 or more, a very small or very large number gets `places` significant digits
    instead. With 3 places, that means a number below 0.01 in size, or of ten million or more.
    """
    if value is None:
        return "undefined"
    if math.isinf(value):
        return "infinite" if value > 0 else "-infinity"
    is_plain = value == 0 or places < 3 or 10 ** (1 - places) <= abs(value) < 1e7
    return f"{value:z,.{places}f}" if is_plain else f"{value:.{places}g}"


def format_probability(value: float | None) -> str:
    """A probability to three decimal places. It is never rounded to 0 or up to 1."""
    if value is None:
        return "undefined"
    if value < 0.0005:
        return "<0.001"
    if 0.9995 <= value < 1:
        return ">0.999"
    return f"{value:.3f}"


def format_share(value: float | None) -> str:
    """A fraction in percent, to one decimal place."""
    return "undefined" if value is None else f"{value:.1%}"


def drawdown_depth(drawdown: float) -> str:
    """A drawdown in percent. It is never rounded up to 100%, which would mean ruin."""
    return "over 99%" if drawdown < 1 and percent(drawdown) == "100%" else percent(drawdown)


def exact_percent(value: float) -> str:
    """A setting, such as a confidence level, in percent and not rounded to a whole number."""
    return f"{100 * value:g}%"


def p_equals(pvalue: float) -> str:
    """A p-value as it is quoted: "p = 0.012", or "p < 0.001"."""
    shown = format_probability(pvalue)
    return f"p {shown[0]} {shown[1:]}" if shown[0] in "<>" else f"p = {shown}"


def whole_percent(probability: float) -> str:
    """A probability in whole percent. It is never shown as 0% or 100%, which imply certainty."""
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def whole_percent_beside(probability: float, threshold: float) -> str:
    """A probability as `whole_percent` gives it, for display beside a threshold.

    If the two differ but would round to the same text, the result says which side of the threshold
    the probability is on, as in "over 5%".
    """
    if probability == threshold:
        return exact_percent(threshold)
    if whole_percent(probability) == whole_percent(threshold):
        return f"{'over' if probability > threshold else 'under'} {exact_percent(threshold)}"
    return whole_percent(probability)


def dates(first: datetime, last: datetime) -> str:
    """A span of time as text. Times of day are left out if the span is over ten days."""
    if last - first > 10 * DAY:
        return f"{first.date()} to {last.date()}"
    return f"{format_time(first)} to {format_time(last)}"


def dated(text: str, first: datetime | None, last: datetime | None) -> str:
    """The text with its span of time after it, if it has one."""
    return text if first is None or last is None else f"{text}, {dates(first, last)}"


def annualised(annualise: float | None) -> str:
    """A phrase that says whether a report's figures are annualised or per period."""
    return f"annualised at {annualise:g}" if annualise else "figures per period"


def period_name(report: PanelReport) -> str:
    """The name of one period: "day", "week" or "month" if the dates show which, else "period"."""
    periods_per_year = report.observed_periods_a_year or 0
    names = (
        name for name, (low, high) in _PERIODS_A_YEAR.items() if low <= periods_per_year <= high
    )
    return next(names, "period")


def data_summary(report: PanelReport) -> str:
    """The size, dates and frequency of a report's data."""
    counts = f"{counted(report.variants, 'variant')} x {counted(report.periods, 'period')}"
    text = dated(counts, report.first_time, report.last_time)
    if periods_per_year := report.observed_periods_a_year:
        text += f", {periods_per_year:,.{0 if periods_per_year > 3 else 2}f} a year"
    return text
