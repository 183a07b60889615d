"""Figures and phrases that several presenters share."""

import math
from datetime import datetime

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


def unit(annualise: float | None) -> str:
    return "per period" if annualise is None else f"annual ({annualise:g} periods a year)"


def time_span(first: datetime, last: datetime) -> str:
    """Times of day matter only within a few days."""
    if last - first > 10 * DAY:
        return f"{first.date()} to {last.date()}"
    return f"{format_time(first)} to {format_time(last)}"


def what_was_read(report: PanelReport) -> str:
    text = f"{counted(report.variants, 'variant')} x {counted(report.periods, 'period')}"
    if report.first_time and report.last_time:
        text += f", {time_span(report.first_time, report.last_time)}"
    if rate := report.observed_periods_a_year:
        text += f", {rate:,.{0 if rate > 3 else 2}f} a year"
    return text
