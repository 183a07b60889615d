"""From lines of text to rows of cells."""

import csv
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from luckiest._core import InputError
from luckiest.data._columns._clues import as_time
from luckiest.data._csv._numbers import decimal_mark, is_number
from luckiest.data._table import MAX_COLUMNS, check_size

Row = tuple[int, list[str]]  # the line number, and the cells

_LONGEST_LINE = 64 * MAX_COLUMNS
_SAMPLE_LINES, _SAMPLE_WIDTH = 200, 400


def read_rows(text: IO[str]) -> Iterator[Row]:
    """Every row that holds anything."""
    separator = _separator(_sample(text))
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if cells and (cells[0].strip() or any(map(str.strip, cells))):
                if len(cells) > MAX_COLUMNS:
                    check_size(1, len(cells))
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num:,} is not CSV ({error}). Look for an unclosed quote above it."
        ) from None


def likely_mark(text: IO[str]) -> str:
    """The decimal mark, as the start of the file shows it."""
    lines = _sample(text)
    if not any(";" in line for line in lines):
        return "."  # elsewhere a decimal comma is rare, and shows itself as the table is read
    separator = _separator(lines)
    rows = csv.reader(lines[-40:], delimiter=separator, skipinitialspace=True)
    cells = [cell for row in rows for cell in row[:8]]
    return decimal_mark(cells, semicolons=separator == ";")


def _lines(text: IO[str]) -> Iterator[str]:
    text.seek(0)
    first = text.readline(_LONGEST_LINE).removeprefix("\ufeff")
    for line in chain([first], iter(partial(text.readline, _LONGEST_LINE), "")):
        if len(line) >= _LONGEST_LINE - 1:
            raise InputError(f"A line is longer than the limit of {_LONGEST_LINE:,} characters.")
        yield line


def _sample(text: IO[str]) -> list[str]:
    """The start of the file's first lines: far enough down to get past any title."""
    lines = []
    for line in _lines(text):
        if line.strip():
            if len(line) > _SAMPLE_WIDTH:
                line = line[: 1 + max(map(line[:_SAMPLE_WIDTH].rfind, ",;\t| "))]
            closing_quote = '"' if line.count('"') % 2 else ""
            lines.append(line.strip("\r\n ") + closing_quote)
        if len(lines) == _SAMPLE_LINES:
            break
    return lines


def _separator(lines: list[str]) -> str:
    """The one that cuts lines most cleanly into numbers and times."""
    lines = lines[:: max(1, len(lines) // 12)]
    present = [mark for mark in "\t;|, " if sum(mark in line for line in lines) * 2 >= len(lines)]
    if lines and "," not in lines[0] and all(map(is_number, lines[1:])):
        return ";"  # one column, in which any comma is a decimal mark

    def cleanness(separator: str) -> float:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        cells = [cell for row in rows for cell in row[:6] if cell.strip()]
        readable = sum(is_number(cell) or as_time(cell) is not None for cell in cells)
        return readable / len(cells) if cells else 0.0

    marks = [mark for mark in present if mark != " "] or present or [","]
    return marks[0] if len(marks) == 1 else max(marks, key=cleanness)
