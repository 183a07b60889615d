"""From a table's rows of text to columns of numbers, a batch at a time."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat
from typing import Any

from luckiest._core import InputError, quoted
from luckiest.data._csv._header import Heading
from luckiest.data._csv._numbers import DecimalComma, parse_number
from luckiest.data._csv._rows import Row
from luckiest.data._table import Column, Mixed, check_size, floats, is_missing, tidy

_CLEAR_DOT = re.compile(r"\s*-?(0\.\d+|\d+\.(\d\d?|\d{4,}))\s*")
_SURELY_A_TIME = re.compile(r"\d+[-/](\d+|[A-Za-z]{3})[-/]\d")
_WIDEST_LONG_FORM = 12
_MOST_NAMES = 20_000
_MOST_REMEMBERED = 100_000  # cells that have been parsed
_BATCH_ROWS = 256  # few enough to stay in the processor's cache, and to spare the garbage collector


class _Builder:
    """One column so far: an array until a cell is not a number, then a list."""

    def __init__(self, name: str, mark: str, *, may_name: bool) -> None:
        self.name = name
        self.cells: Any = array("d")
        self.wants_comma = self.wants_dot = False
        self._spellings: list[str] | None = [] if may_name else None
        self._distinct: dict[str, str] = {}
        self._mark = mark
        self._seen: dict[str, Any] = {}  # names and times repeat all down a long file
        self._with_percent: str | None = None
        self._without_percent = False

    def extend(self, texts: Sequence[str]) -> None:
        self._keep_spellings(texts)
        self.wants_dot = self.wants_dot or any(map(_CLEAR_DOT.fullmatch, texts[:20]))
        values = self._plain(texts)
        if values is None and not all(texts):
            values = self._plain([text or "nan" for text in texts])
        if values is None:
            if len(self._seen) > _MOST_REMEMBERED or isinstance(self.cells, array):
                self._seen.clear()
            for text in set(texts).difference(self._seen):
                self._seen[text] = self._parse(text)
            values = list(map(self._seen.__getitem__, texts))
            if isinstance(self.cells, array) and str in map(type, values):
                self.cells = list(self.cells)
        self.cells.extend(floats(values) if isinstance(self.cells, array) else values)

    def _keep_spellings(self, texts: Sequence[str]) -> None:
        """007 and 1.10 are other names than 7 and 1.1. Many distinct cells are not names."""
        if self._spellings is not None:
            self._spellings += map(self._distinct.setdefault, texts, texts)  # one copy of each
            if len(self._distinct) > _MOST_NAMES:
                self._spellings, self._distinct = None, {}

    def _plain(self, texts: Sequence[str]) -> list[float] | None:
        """The quick way, for cells that `float` reads just as `parse_number` would."""
        joined = "".join(texts)
        if "_" in joined or (self._mark == "," and "." in joined):
            return None
        plain: Iterable[str] = texts
        if self._mark == ",":
            plain = map(str.replace, plain, repeat(","), repeat("."))
        signs = "%" in joined
        if signs:
            if sum(map(str.endswith, texts, repeat("%"))) + texts.count("nan") < len(texts):
                return None
            plain = map(str.replace, plain, repeat("%"), repeat("e-2"))
        try:
            values = list(map(float, plain))
        except ValueError:
            return None
        if signs:
            self._with_percent = next(text for text in texts if "%" in text)
        elif not self._without_percent:
            self._without_percent = any(x and x == x for x in values)
        return values

    def _parse(self, text: str) -> float | str:
        if _SURELY_A_TIME.match(text):
            return tidy(text)
        if plain := self._plain([text]):
            return plain[0]
        value = parse_number(text, self._mark)
        if value is None:
            self.wants_comma |= self._mark == "." and parse_number(text, ",") is not None
            return tidy(text)
        if "%" in text:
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
        # A copy of the array has no spare capacity.
        cells = self.cells[:] if isinstance(self.cells, array) else Mixed(self.cells)
        self.cells = None
        return Column(
            self.name, cells, in_percent=self._with_percent is not None, spellings=self._spellings
        )


def read_columns(
    heading: Heading, rows: Iterator[Row], mark: str
) -> tuple[list[Column], Sequence[int]]:
    """The columns that have a name or a value, and each row's line."""
    names, batch = heading.names, [next(rows)]
    width = max(len(names), len(batch[0][1]))
    builders = [
        _Builder(name, mark, may_name=width <= _WIDEST_LONG_FORM)
        for name in [*names, *[""] * width][:width]
    ]
    lines = array("L")
    size = _BATCH_ROWS if width < _BATCH_ROWS else _BATCH_ROWS // 4
    batch += islice(rows, size)
    while batch:
        numbers, cells = zip(*batch)
        lines.extend(numbers)
        check_size(len(lines), width)
        if set(map(len, cells)) != {width} or 0 < len(names) < width:
            cells = tuple(_fitted(row, len(names) or width, width) for row in batch)
        for builder, texts in zip(builders, zip(*cells)):
            builder.extend(texts)
        if any(b.wants_comma for b in builders) and not any(b.wants_dot for b in builders):
            raise DecimalComma
        batch = list(islice(rows, size))
    columns = [builder.column() for builder in builders]
    for at, parameters in enumerate(heading.parameters[:width]):
        columns[at] = columns[at]._replace(parameters=parameters)
    return [c for c in columns if c.name or not all(map(is_missing, c.cells))], lines


def _fitted(row: Row, named: int, width: int) -> list[str]:
    line, cells = row
    if any(map(str.strip, cells[named:])):
        raise InputError(
            f"Line {line:,} has {len(cells):,} cells where the table has {named:,} columns."
            " Look for a stray separator, or a decimal comma in a comma-separated file."
        )
    return [*cells, *[""] * (width - len(cells))][:width]
