"""A whole column of written times, read just as `parse_time` reads each, but far faster."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any

from luckiest._core import parse_time, time_from_object

_ONES = str.maketrans("0123456789", "1" * 10)
_DAY_AND_CLOCK = r"[^ :]*1 11?:11(:11)?( [AP]M)?"
_NAMED_MONTH = r"11([- ])[A-Za-z]{3}\1(11|1111)"


def shapes_of(texts: Sequence[str]) -> set[str]:
    """The texts with each digit as a 1. A long column has few shapes, and a time's is a time too.

    >>> shapes_of(["31-Jan-2024", "30-Jan-2023"])
    {'11-Jan-1111'}
    """
    joined = "\0".join(texts).translate(_ONES)
    first = joined.partition("\0")[0]
    if f"{joined}\0" == f"{first}\0" * len(texts):  # the usual case, which needs no splitting
        return {first}
    shapes = joined.split("\0")
    if len(shapes) != len(texts):  # a text holds the character that they were joined with
        shapes = [text.translate(_ONES) for text in texts]
    return set(shapes)


def times_from_text(cells: Sequence[Any], *, dayfirst: bool) -> list[datetime]:
    """The times up to the first cell that is not one."""
    if set(map(type, cells)) == {str} and (times := _times_at_once(cells, dayfirst=dayfirst)):
        return times
    times = []
    for cell in cells:
        is_text = isinstance(cell, str)
        time = parse_time(cell, dayfirst=dayfirst) if is_text else time_from_object(cell)
        if time is None:
            break
        times.append(time)
    return times


def _times_at_once(texts: Sequence[str], *, dayfirst: bool) -> list[datetime]:
    """Every time, or nothing unless they are all times in one of the usual forms."""
    shapes = shapes_of(texts)
    with suppress(ValueError):
        if all(shape.startswith("1111-11-11") for shape in shapes):
            return list(map(datetime.fromisoformat, texts))
        if all(re.fullmatch(_DAY_AND_CLOCK, shape) for shape in shapes):
            return _from_days_and_clocks(texts, dayfirst)
        if all(re.fullmatch(_NAMED_MONTH, shape) for shape in shapes):
            return _from_named_months(texts)
    return []


def _from_days_and_clocks(texts: Sequence[str], dayfirst: bool) -> list[datetime]:
    """As in "1/31/2024 9:30". Each distinct day and each distinct clock is read once."""
    days = [text.partition(" ")[0] for text in texts]
    clocks = [text.partition(" ")[2] for text in texts]
    distinct = list(set(days))
    starts = _times_at_once(distinct, dayfirst=dayfirst)
    midnight = dict(zip(distinct, starts or [_time(f"{day} 0:00", dayfirst) for day in distinct]))
    elapsed = {clock: _time(f"2000/01/01 {clock}") - datetime(2000, 1, 1) for clock in set(clocks)}
    return [midnight[day] + elapsed[clock] for day, clock in zip(days, clocks)]


def _from_named_months(texts: Sequence[str]) -> list[datetime]:
    """As in "31-Jan-2024". Each distinct year and each distinct month is read once."""
    year = cache(lambda digits: _time(f"1 Jan {digits}").isoformat()[:4])
    month = cache(lambda name: _time(f"1 {name} 2000").isoformat()[4:8])  # such as "-01-"
    iso_start = cache(lambda end: year(end[4:]) + month(end[:3]))
    return [datetime.fromisoformat(iso_start(text[3:]) + text[:2]) for text in texts]


def _time(text: str, dayfirst: bool = True) -> datetime:
    if (time := parse_time(text, dayfirst=dayfirst)) is None:
        raise ValueError(text)
    return time
