"""A whole column of written times, read just as `parse_time` reads each, but far faster."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from luckiest._core import parse_time, time_from_object

_NINES = str.maketrans("012345678", "9" * 9)
_DAY_AND_CLOCK = r"[^ :]*9 99?:99(:99)?( [AP]M)?"
_NAMED_MONTH = r"99([- ])[A-Za-z]{3}\1(99|9999)"


def shapes_of(texts: Iterable[str]) -> set[str]:
    """The texts with each digit as a 9. A long column has few shapes for a pattern to try.

    >>> shapes_of(["31-Jan-2024", "30-Jan-2023"])
    {'99-Jan-9999'}
    """
    texts = list(texts)
    joined = "\0".join(texts).translate(_NINES)
    first = joined.partition("\0")[0]
    if f"{joined}\0" == f"{first}\0" * len(texts):  # the usual case, which needs no splitting
        return {first}
    shapes = joined.split("\0")
    if len(shapes) != len(texts):  # a text holds the character that they were joined with
        shapes = [text.translate(_NINES) for text in texts]
    return set(shapes)


def times_from_text(cells: Sequence[Any], *, dayfirst: bool) -> list[datetime]:
    """The times up to the first cell that is not one."""
    if set(map(type, cells)) == {str} and (times := times_at_once(cells, dayfirst=dayfirst)):
        return times
    times = []
    for cell in cells:
        is_text = isinstance(cell, str)
        time = parse_time(cell, dayfirst=dayfirst) if is_text else time_from_object(cell)
        if time is None:
            break
        times.append(time)
    return times


def times_at_once(texts: Sequence[str], *, dayfirst: bool) -> list[datetime]:
    """Every time, or nothing unless they are all times in one of the usual forms."""
    shapes = shapes_of(texts)
    with suppress(ValueError):
        if all(shape.startswith("9999-99-99") for shape in shapes):
            return list(map(datetime.fromisoformat, texts))
        if all(re.fullmatch(_DAY_AND_CLOCK, shape) for shape in shapes):
            return _from_days_and_clocks(texts, dayfirst)
        if all(re.fullmatch(_NAMED_MONTH, shape) for shape in shapes):
            return [datetime(*_year_and_month(text[2:]), int(text[:2])) for text in texts]
    return []


def _from_days_and_clocks(texts: Sequence[str], dayfirst: bool) -> list[datetime]:
    """As in "1/31/2024 9:30". Each distinct day and each distinct clock is read once."""
    midnight = cache(lambda day: _time(f"{day} 0:00", dayfirst))
    elapsed = cache(lambda clock: _time(f"2000/01/01 {clock}") - datetime(2000, 1, 1))
    parts = (text.partition(" ") for text in texts)
    return [midnight(day) + elapsed(clock) for day, _, clock in parts]


@lru_cache(maxsize=12 * 1000)
def _year_and_month(text: str) -> tuple[int, int]:
    """From the end of a date, such as "-Jan-2024"."""
    first = _time(f"01{text}")
    return first.year, first.month


def _time(text: str, dayfirst: bool = True) -> datetime:
    if (time := parse_time(text, dayfirst=dayfirst)) is None:
        raise ValueError(text)
    return time
