"""Parsing and formatting of dates and times, in the forms in which people write them."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any

DAY = timedelta(days=1)
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
# A time of day, with an optional zone. For the meaning of each group, see `_with_clock`.
CLOCK = (
    r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)?"
    r" ?(z|utc|[a-z]{1,3}t\b)?(?:([+-])(\d\d):?(\d\d)?)?"
)
_FINAL_CLOCK = rf"[t ,_]+{CLOCK}$"
# Maps the code of each full-width character to the code of its ASCII form.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x3000: 0x20}


def parse_time(text: str, *, dayfirst: bool) -> datetime | None:
    """Parse a date or time, or return None. With `dayfirst`, 01/02/2024 is 1 February.

    >>> parse_time("3 Feb 2024 4:30 pm", dayfirst=False)
    datetime.datetime(2024, 2, 3, 16, 30)
    """
    try:
        if text[4:5] == text[7:8] == "-":
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        if len(text) > 60:
            return None
        text = text.strip().lower()
        if weekday := re.match(_WEEKDAY, text):
            text = text[weekday.end() :]
        clock = re.search(_FINAL_CLOCK, text) if ":" in text else None
        day = _parse_day(text[: clock.start()] if clock else text, dayfirst)
        return _with_clock(day, *clock.groups()) if day and clock else day
    except ValueError:  # the right shape, but no such day or hour
        return None


# The cache holds decades of days, because the files in one folder usually repeat the same dates.
@lru_cache(maxsize=2**15)
def _parse_day(text: str, dayfirst: bool) -> datetime | None:
    """Parse a date, or return None. A month, a quarter or a week gives its first day."""
    if found := re.fullmatch(r"(\d{4})([-/.]?)(\d\d)\2(\d\d)", text):
        return datetime(int(found[1]), int(found[3]), int(found[4]))
    if found := re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", text):
        return datetime(int(found[1]), int(found[2]), int(found[3]))
    if found := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)", text):
        day, month = found.group(1, 3) if dayfirst else found.group(3, 1)
        return datetime(_parse_year(found[4]), int(month), int(day))
    if found := re.fullmatch(r"(\d{4})[-/m](\d\d?)|(\d\d?)[-/](\d{4})", text):
        return datetime(int(found[1] or found[4]), int(found[2] or found[3]), 1)
    if found := re.fullmatch(r"(\d{4})[- ]?q([1-4])|q([1-4])[- ](\d{4})", text):
        return datetime(int(found[1] or found[4]), 3 * int(found[2] or found[3]) - 2, 1)
    if found := re.fullmatch(r"(\d{4})-?w(\d\d)", text):
        return datetime.fromisocalendar(int(found[1]), int(found[2]), 1)
    if re.fullmatch(r"\d{4}-\d\d-\d\d/\d{4}-\d\d-\d\d", text):  # a week, as pandas writes it
        return datetime.fromisoformat(text[:10])
    return _day_with_month_name(re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))


def _day_with_month_name(text: str) -> datetime | None:
    """Parse a date such as "3 feb 2024", or a month such as "feb-24". Other text gives None."""
    found = re.fullmatch(r"(\d*)[-/. ]*([a-z]{3,})[-/., ]*(\d+)(?:[-/., ]+(\d+))?", text)
    if not found:
        return None
    months = [i for i, name in enumerate(_MONTHS.split(), 1) if name.startswith(found[2])]
    if not months:
        return None
    numbers = [digits for digits in found.group(1, 3, 4) if digits]
    year = numbers.pop(0 if len(numbers[0]) == 4 else -1)
    if len(numbers) > 1 or len(year) not in (2, 4) or len("".join(numbers)) > 2:
        return None
    return datetime(_parse_year(year), months[0], int(numbers[0]) if numbers else 1)


def _parse_year(digits: str) -> int:
    """Parse a year. Two digits mean 20xx, or 19xx if 20xx would be later than next year."""
    if len(digits) == 4:
        return int(digits)
    year = 2000 + int(digits)
    return year if year <= date.today().year + 1 else year - 100


def _with_clock(day: datetime, *clock: str | None) -> datetime:
    """Combine a day with a time of day, which is given as the groups that `CLOCK` matched."""
    hour, minute, second, fraction, am_pm, zone_name, sign, zone_hours, zone_minutes = clock
    hours = int(hour or 0)
    zone = UTC if zone_name in ("z", "utc", "gmt") else None  # a name such as EST gives no zone
    if sign:
        offset = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
        zone = timezone(offset if sign == "+" else -offset)
    if am_pm:
        hours = hours % 12 + (12 if am_pm == "pm" else 0)
    micro = int(fraction.ljust(6, "0")[:6]) if fraction else 0
    return datetime(
        day.year, day.month, day.day, hours, int(minute or 0), int(second or 0), micro, zone
    )


def as_time(cell: object) -> datetime | None:
    """The time in a cell of any type, or None. Text is tried day first, and then month first."""
    if not isinstance(cell, str):
        return time_from_object(cell)
    if not any(map(str.isdecimal, cell)):  # text with no digit, such as a header, is not a time
        return None
    text = to_half_width(cell)
    return parse_time(text, dayfirst=True) or parse_time(text, dayfirst=False)


def to_half_width(text: str) -> str:
    """Convert the full-width characters that East Asian keyboards type to their ASCII forms."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def iso_time(cell: object) -> datetime | None:
    """The time in a cell, or None. Text must be ISO 8601, so day and month cannot be confused."""
    if not isinstance(cell, str):
        return time_from_object(cell)
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        return None


def time_from_object(value: Any) -> datetime | None:
    """A plain datetime from a date, a datetime, or their pandas and NumPy counterparts."""
    if type(value) is datetime and value.tzinfo is None:
        return value
    if hasattr(value, "to_timestamp"):
        value = value.to_timestamp()
    elif type(value).__name__ == "datetime64":
        value = value.astype("datetime64[us]").item()
    if isinstance(value, datetime):
        if value != value:  # pandas' NaT
            return None
        # Use a fixed offset. Python compares two times in one named zone by the wall clock, which
        # puts them in the wrong order when daylight saving ends.
        offset = value.utcoffset()
        zone = None if offset is None else timezone(offset)
        return datetime.combine(value.date(), value.time(), zone)
    return datetime(value.year, value.month, value.day) if isinstance(value, date) else None


def format_time(time: datetime) -> str:
    """A time as text, such as "2024-02-03 16:30:00". Midnight with no zone gives only the date."""
    return time.isoformat(" ").removesuffix(" 00:00:00")


def observed_periods_per_year(times: Sequence[datetime]) -> float | None:
    """The number of periods per year that these times imply, or None for fewer than two times."""
    if len(times) < 2:
        return None
    return (len(times) - 1) * 365.25 / ((times[-1] - times[0]) / DAY)
