"""Figures and phrases that several presenters share."""

import math

from luckiest._core import counted, format_time
from luckiest.data import PanelReport


def figure(value: float | None, places: int = 3) -> str:
    if value is None:
        return "undefined"
    if math.isinf(value):
        return "infinite"
    is_plain = value == 0 or places < 3 or 10 ** (1 - places) <= abs(value) < 1e7
    return f"{value:,.{places}f}" if is_plain else f"{value:.{places}g}"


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


def between(low: float | None, high: float | None) -> str:
    return f"{figure(low)} to {figure(high)}"


def unit(annualise: float | None) -> str:
    return "per period" if annualise is None else f"annual ({annualise:g} periods a year)"


def what_was_read(report: PanelReport) -> str:
    text = f"{counted(report.variants, 'variant')} x {counted(report.periods, 'period')}"
    if report.first_time and report.last_time:
        text += f", {format_time(report.first_time)} to {format_time(report.last_time)}"
    if rate := report.observed_periods_a_year:
        text += f", {rate:,.{0 if rate > 3 else 2}f} a year"
    return text
