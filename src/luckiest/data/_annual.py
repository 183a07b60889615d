"""Holding `annualise` against the periods in a year that the times show."""

from collections.abc import Sequence
from datetime import datetime

from luckiest._core import DAY, InputError, Note, Option, Part, observed_rate

_USUAL_RATES = (1, 2, 4, 12, 26, 52, 252, 365, 2190, 8760)
_CLOSE = 0.1  # two rates within this share of each other agree
_LOWEST, _HIGHEST = 0.5, 1.25  # `annualise` over the observed rate, before it is refused
_LONG_ENOUGH = 60 * DAY


def rate_notes(times: Sequence[datetime], annualise: float, *, has_holes: bool) -> list[Note]:
    """A note on a small mismatch. One that makes the annual figures wrong is refused.

    `has_holes` says that periods were dropped, so the times show too few.
    """
    observed = observed_rate(times)
    if observed is None or abs(observed / annualise - 1) <= _CLOSE:
        return []
    shown = f"{observed:,.0f}" if observed > 3 else f"{observed:.2g}"
    text = f"The times show {shown} periods a year, but annual figures use {annualise:g}."
    is_too_high = annualise > _HIGHEST * observed and not has_holes
    spans_months = times[-1] - times[0] >= _LONG_ENOUGH
    if not spans_months or not (is_too_high or annualise < _LOWEST * observed):
        return [Note("rate-mismatch", text)]

    usual = next((rate for rate in _USUAL_RATES if abs(observed / rate - 1) <= _CLOSE), None)
    fitting = usual or (round(observed) if observed > 3 else round(observed, 2))
    parts: list[Part] = [f"{text} They would be wrong. Use ", Option("annualise", fitting), "."]
    is_monthly_or_so = usual is not None and usual < 52
    if 200 <= annualise <= 366 and not is_monthly_or_so:
        parts += _daily_advice(times, annualise)
    raise InputError(*parts)


def _daily_advice(times: Sequence[datetime], annualise: float) -> list[Part]:
    """How to get one row for each day of the calendar that fits."""
    is_daily = annualise > 300 or any(time.weekday() >= 5 for time in times)
    parts: list[Part] = ["\nOr make each day a period, with 0 for a day that has no row: "]
    if len({time.date() for time in times}) < len(times):
        parts += [Option("every", "day"), " "]
    calendar, rate = ("daily", 365) if is_daily else ("weekdays", 252)
    options = Option("calendar", calendar), " ", Option("missing", "zero")
    return [*parts, *options, " ", Option("annualise", rate), "."]
