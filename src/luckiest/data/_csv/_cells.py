"""From the text of one column's cells to its numbers, a batch at a time."""

import re
from array import array
from contextlib import suppress
from typing import Any

from luckiest._core import InputError, quoted
from luckiest.data._columns._clues import as_time
from luckiest.data._columns._dates import shapes_of
from luckiest.data._csv._numbers import parse_number
from luckiest.data._table import Column, Mixed, Texts, floats, narrowed, tidy

_CLEAR_DOT = re.compile(r"\s*-?(0\.\d+|\d+\.(\d\d?|\d{4,}))\s*")
_SURELY_A_TIME = re.compile(r"\d+[-/](\d+|[A-Za-z]{3})[-/]\d")
_MOST_NAMES = 20_000
_MOST_REMEMBERED = 20_000  # cells that have been parsed


def plain_numbers(texts: list[str], mark: str, *, percent: bool = False) -> "array[float] | None":
    """The quick way, for cells that `float` reads just as `parse_number` would, and blanks.

    With `percent`, every cell that is not missing must end in a % sign.
    """
    joined = "|".join(texts)
    if "_" in joined or (mark == "," and "." in joined):
        return None
    if percent or mark == ",":
        if percent:
            signs = f"{joined}|".count("%|")
            if signs < len(texts) and signs + texts.count("") + texts.count("nan") < len(texts):
                return None
            joined = joined.replace("%", "e-2")
        rewritten = joined.replace(mark, ".").split("|")
        if len(rewritten) > len(texts):  # a cell holds the bar that they were joined with
            return None
        texts = rewritten
    return as_floats(texts)


def as_floats(texts: list[str]) -> "array[float] | None":
    """For cells with a decimal point, and no underscore, which `float` would pass over."""
    try:
        return floats(list(map(float, texts)))
    except ValueError:
        return None if all(texts) else as_floats([text or "nan" for text in texts])


def shows_decimal_point(texts: list[str]) -> bool:
    return any(map(_CLEAR_DOT.fullmatch, texts))


class ColumnReader:
    """One column so far: an array until a cell is not a number, then a list."""

    def __init__(self, name: str, mark: str, *, may_name: bool) -> None:
        self.name = name
        self.cells: Any = array("d")
        self.wants_comma = False
        self._spellings: list[str] | None = [] if may_name else None
        self._distinct: dict[str, str] = {}
        self._mark = mark
        self._seen: dict[str, Any] = {}  # names and times repeat all down a long file
        self._is_all_text = True
        self._with_percent: str | None = None  # one such cell, for a message
        self._without_percent = False

    def read(self, texts: list[str]) -> None:
        if self._is_all_text and self._read_as_text(texts):
            return
        texts = self._keep_spellings(texts)
        if (numbers := plain_numbers(texts, self._mark)) is not None:
            self.add(numbers)
            return
        first = next(filter(None, texts))  # blanks alone would have been plain
        if "%" in first and (numbers := plain_numbers(texts, self._mark, percent=True)):
            self._with_percent = first
            self.cells.extend(numbers)
        else:
            values = self._parse_each(texts)
            if isinstance(self.cells, array) and str in map(type, values):
                self.cells = list(self.cells)
            self.cells.extend(floats(values) if isinstance(self.cells, array) else values)

    def _read_as_text(self, texts: list[str]) -> bool:
        """Names and times are their own spellings. At the first other cell, say False for good."""
        if self.cells or isinstance(self._parse(texts[0]), str):
            values = self._parse_each(texts)
            if self._is_all_text:
                self.cells = self.cells or []
                self.cells += values
                return True
        self._is_all_text = False
        if self._spellings is not None:
            self._spellings += self.cells
        return False

    def add(self, numbers: "array[float]") -> None:
        """Numbers that had no % sign."""
        self._is_all_text = False
        self._without_percent = self._without_percent or any(x and x == x for x in numbers)
        self.cells.extend(numbers)

    def _keep_spellings(self, texts: list[str]) -> list[str]:
        """007 and 1.10 are other names than 7 and 1.1. Many distinct cells are not names."""
        if self._spellings is not None:
            texts = list(map(self._distinct.setdefault, texts, texts))  # one copy of each
            self._spellings += texts
            if len(self._distinct) > _MOST_NAMES:
                self._spellings, self._distinct = None, {}
        return texts

    def _parse_each(self, texts: list[str]) -> list[Any]:
        with suppress(KeyError):
            if texts[0] == texts[-1] and texts.count(texts[0]) == len(texts):
                return [self._seen[texts[0]]] * len(texts)
            return list(map(self._seen.__getitem__, texts))
        is_full = len(self._seen) > _MOST_REMEMBERED
        if all(_SURELY_A_TIME.match(shape) and tidy(shape) == shape for shape in shapes_of(texts)):
            return texts if is_full else list(map(self._seen.setdefault, texts, texts))
        if is_full or not (self._is_all_text or isinstance(self.cells, list)):
            self._seen.clear()
        new = {text: self._parse(text) for text in set(texts).difference(self._seen)}
        self._is_all_text &= float not in map(type, new.values())
        self._seen.update(new)
        return list(map(self._seen.__getitem__, texts))

    def _parse(self, text: str) -> float | str:
        if _SURELY_A_TIME.match(text):
            return tidy(text)
        plain = plain_numbers([text], self._mark, percent="%" in text)
        value = plain[0] if plain else parse_number(text, self._mark)
        if value is None:
            self.wants_comma |= self._mark == "." and parse_number(text, ",") is not None
            is_wide_time = not text.isascii() and as_time(text)  # a name keeps its own letters
            return tidy(narrowed(text) if is_wide_time else text)
        if "%" in narrowed(text):
            self._with_percent = text
        elif value and value == value:
            self._without_percent = True
        return value

    def column(self) -> Column:
        if self._with_percent and self._without_percent:
            raise InputError(
                f"Column {quoted(self.name)} mixes cells such as {quoted(self._with_percent)} with"
                " cells that have no % sign, so their scale is unknown. Write them all one way."
            )
        if isinstance(self.cells, array):
            cells: Any = self.cells[:]  # a copy has no spare capacity
        else:
            cells = Texts(self.cells) if self._is_all_text else Mixed(self.cells)
        self.cells = None
        return Column(
            self.name, cells, in_percent=self._with_percent is not None, spellings=self._spellings
        )
