"""From lines of text to rows of cells."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import IO, NamedTuple

from luckiest._core import InputError
from luckiest.data._columns._clues import as_time
from luckiest.data._csv._numbers import decimal_mark, is_number
from luckiest.data._table import MAX_COLUMNS, check_size

Row = tuple[int, list[str]]  # the line number, and the cells

_LONGEST_LINE = 64 * MAX_COLUMNS
_SAMPLE_LINES, _SAMPLE_WIDE_LINES, _SAMPLE_WIDTH = 200, 60, 400
# Characters to read at once. The first piece is small, since its header is looked at row by row.
_FIRST_PIECE, _PIECE = 2**10, 2**16


class Batch(NamedTuple):
    """Rows of one width, with their cells end to end, so that a column is one slice."""

    lines: Sequence[int]
    cells: list[str]
    may_have_underscore: bool = True

    @property
    def width(self) -> int:
        return len(self.cells) // len(self.lines)

    def column(self, at: int) -> list[str]:
        return self.cells[at :: self.width]

    def row(self, at: int) -> Row:
        width = self.width
        return self.lines[at], self.cells[at * width : (at + 1) * width]

    def rows(self) -> Iterator[Row]:
        return map(self.row, range(len(self.lines)))

    def part(self, start: int, stop: int) -> "Batch":
        return Batch(self.lines[start:stop], self.cells[start * self.width : stop * self.width])


def read_rows(text: IO[str]) -> Iterator[Row]:
    """Every row that holds anything."""
    return chain.from_iterable(map(Batch.rows, read_batches(text)))


def read_batches(text: IO[str]) -> Iterator[Batch]:
    """Every row that holds anything, many at a time."""
    separator = _separator(_sample(text))
    _rewind(text)
    size, lines_read = _FIRST_PIECE, 0
    while piece := text.read(size) + _next_line(text):
        if batch := _split(piece, separator, lines_read):
            batches, lines_read = [batch], batch.lines[-1]
        else:
            batches, lines_read = _split_as_csv(piece, text, separator, lines_read)
        for batch in batches:
            check_size(1, batch.width)
            yield batch
        size = _PIECE


def _split(piece: str, separator: str, lines_read: int) -> Batch | None:
    """The lines, if they are equally wide and have no quotes or padding for `csv` to undo."""
    if '"' in piece:
        return None
    if "\r" in piece:
        piece = piece.replace("\r\n", "\n").replace("\r", "\n")
    # Each line end becomes a cell of its own, which shows where the rows end.
    marked = piece.replace("\n", f"{separator}\n{separator}")
    if not piece.endswith("\n") or (" " in piece and f"{separator} " in separator + marked):
        return None
    cells = marked.split(separator)
    cells.pop()
    rows, width = (len(marked) - len(piece)) // 2, cells.index("\n")
    ends = slice(width, None, width + 1)
    if cells[ends] != ["\n"] * rows:
        return None
    del cells[ends]
    batch = Batch(range(lines_read + 1, lines_read + 1 + rows), cells, "_" in piece)
    may_have_empty_row = not all(map(str.strip, batch.column(0)))
    return None if may_have_empty_row else batch


def _split_as_csv(
    piece: str, text: IO[str], separator: str, lines_read: int
) -> tuple[list[Batch], int]:
    """Also gives the last line that was read, since a quoted cell may run on into `text`."""
    lines = io.StringIO(piece, newline="").readlines()
    later_lines = iter(lambda: _next_line(text), "")
    reader = csv.reader(chain(lines, later_lines), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            if cells and (cells[0].strip() or any(map(str.strip, cells))):
                rows.append((lines_read + reader.line_num, cells))
            if reader.line_num >= len(lines):
                break
    except csv.Error as error:
        raise InputError(
            f"Line {lines_read + reader.line_num:,} is not CSV ({error}). Look for an unclosed"
            " quote above it."
        ) from None
    batches = []
    for _, equally_wide in groupby(rows, lambda row: len(row[1])):
        numbers, cells_by_row = zip(*equally_wide)
        batches.append(Batch(numbers, list(chain.from_iterable(cells_by_row))))
    return batches, lines_read + reader.line_num


def likely_mark(text: IO[str]) -> str:
    """The decimal mark, as the start of the file shows it."""
    lines = _sample(text)
    if not any(";" in line for line in lines):
        return "."  # elsewhere a decimal comma is rare, and shows itself as the table is read
    separator = _separator(lines)
    rows = csv.reader(lines[-40:], delimiter=separator, skipinitialspace=True)
    cells = [cell for row in rows for cell in row[:8]]
    return decimal_mark(cells, semicolons=separator == ";")


def _rewind(text: IO[str]) -> None:
    """To the start, but past any byte-order mark."""
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)


def _next_line(text: IO[str]) -> str:
    line = text.readline(_LONGEST_LINE)
    if len(line) >= _LONGEST_LINE - 1:
        raise InputError(f"A line is longer than the limit of {_LONGEST_LINE:,} characters.")
    return line


def _sample(text: IO[str]) -> list[str]:
    """The start of the file's first lines: far enough down to get past any title."""
    _rewind(text)
    lines, wide = [], 0
    while line := _next_line(text):
        if line.strip():
            if len(line) > _SAMPLE_WIDTH:  # cut after a separator, so that no cell is cut
                wide += 1
                line = line[: 1 + max(map(line[:_SAMPLE_WIDTH].rfind, ",;\t| "))]
            closing_quote = '"' if line.count('"') % 2 else ""
            lines.append(line.strip("\r\n ") + closing_quote)
        if len(lines) == _SAMPLE_LINES or wide == _SAMPLE_WIDE_LINES:
            break
    return lines


def _separator(lines: list[str]) -> str:
    """The one that cuts lines most cleanly into numbers and times."""
    lines = lines[:: max(1, len(lines) // 12)]
    present = [char for char in "\t;|, " if sum(char in line for line in lines) * 2 >= len(lines)]
    if lines and "," not in lines[0] and all(map(is_number, lines[1:])):
        return ";"  # one column, in which any comma is a decimal mark

    def cleanness(separator: str) -> float:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        cells = [cell for row in rows for cell in row[:6] if cell.strip()]
        readable = sum(is_number(cell) or as_time(cell) is not None for cell in cells)
        return readable / len(cells) if cells else 0.0

    # Spaces lie within dates and names too, so they separate only if nothing else could.
    choices = [char for char in present if char != " "] or present or [","]
    return choices[0] if len(choices) == 1 else max(choices, key=cleanness)


def check_values(text: IO[str]) -> None:
    """Refuse too many values by counting separators, which is far quicker than parsing them."""
    separator = _separator(_sample(text))
    text.seek(0)
    spare_lines = 10  # for titles, headers and footers: the exact count is made in parsing
    lines = cells = 0
    while piece := text.read(2**20) + text.readline(_LONGEST_LINE):
        unquoted = "_".join(piece.split('"')[::2])
        ends = unquoted.count("\n") or unquoted.count("\r")
        lines += ends
        cells += len(unquoted.split()) if separator == " " else unquoted.count(separator) + ends
        if lines > spare_lines:
            width = max(1, round(cells / lines))
            check_size(cells // width - spare_lines, width)
    text.seek(0)
