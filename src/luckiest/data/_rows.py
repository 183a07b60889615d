"""Reading a path or a stream as rows of text cells.

The separator is detected from the first lines. The text is read in *pieces* of whole lines, and
the rows are yielded in *batches*. A batch holds consecutive rows of equal *width*, which is the
number of cells in a row.
"""

import codecs
import csv
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from typing import IO, Any, NamedTuple, TextIO

from luckiest._core import InputError, Option, as_time, quoted
from luckiest.data._numbers import decimal_mark, is_number
from luckiest.data._table import MAX_COLUMNS, MAX_VALUES, check_size

Source = str | os.PathLike[str] | IO[bytes] | IO[str]

MAX_BYTES = 2**30
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_AS_CSV = "Save it as CSV, or load it with pandas or polars and pass the frame."
_EXPORT = "Export each period's returns, or the list of trades, as CSV."
_FREQTRADE = " A freqtrade result needs its own suffix, or read_freqtrade in Python."
_METATRADER = " For MetaTrader's report, open it in a spreadsheet and save that as CSV."
_OTHER_FORMATS = {
    rb"PK\x03\x04": f"an Excel workbook or a zip archive. {_AS_CSV}{_FREQTRADE}",
    rb"\xd0\xcf\x11\xe0": f"an Excel workbook. {_AS_CSV}",
    rb"SQLite format 3": "a database. If it is a ledger, use audit, compare or trials on it alone.",
    rb"PAR1": f"a Parquet file. {_AS_CSV}",
    rb"(?i)\W*<(!doctype|html|head|body|table|div)\b": f"an HTML page. {_EXPORT}{_METATRADER}",
    rb"\W*<\?xml": f"XML. {_EXPORT}",
    rb'[^\w"]*(\{\s*"|\[\s*(\[|-?\d+\.\d))': f"JSON. {_EXPORT}{_FREQTRADE}",
}

Row = tuple[int, list[str]]  # the line number, and the cells

_LONGEST_LINE = 64 * MAX_COLUMNS
# The format is detected from a sample of the first 200 lines. A line of over 400 characters is
# truncated, and the sample ends early once it has 60 truncated lines.
_SAMPLE_LINES, _SAMPLE_TRUNCATED_LINES, _SAMPLE_LINE_LENGTH = 200, 60, 400
_PIECE = 2**16  # characters to read at once, few enough to stay in the processor's cache


@contextmanager
def open_text(source: Source, encoding: str | None) -> Iterator[TextIO]:
    """A context that yields the source as seekable text. Read errors become InputError."""
    name = quoted(os.fspath(source)) if isinstance(source, str | os.PathLike) else "The input"
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if source == "-" else source
            if isinstance(stream, str | os.PathLike):
                stream = stack.enter_context(open(stream, "rb"))
            if not hasattr(stream, "read"):
                raise InputError(
                    "Expected a path or an open file. For data in Python, use as_panel."
                )
            was_already_open = stream is source or source == "-"
            if was_already_open or not stream.seekable():
                stream, encoding = _copy_in_memory(stream, encoding)
            stream, size = _unzipped(stream, name)
            if encoding is None and _peek(stream).startswith(_UTF_16_MARKS):
                encoding = "utf-16"  # as Windows PowerShell's `>` and MetaTrader write it
            text = _decoded(stream, name, encoding)
            # A value takes at least one byte, so only a file of over `MAX_VALUES` bytes can have
            # too many values.
            if size > MAX_VALUES:
                _refuse_too_many_values(text)
            yield text
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text ({getattr(error, 'reason', error)}). Name"
            " its encoding, such as ",
            Option("encoding", "cp1252"),
            ".",
        ) from None
    except OSError as error:
        # On Windows, neither cmd nor PowerShell expands a wildcard, so it arrives here unchanged.
        is_pattern = isinstance(source, str) and "*" in source
        advice = " To read many files, name their folder." if is_pattern else ""
        raise InputError(f"{name} cannot be read: {error.strerror or error}.{advice}") from None


def _copy_in_memory(stream: Any, encoding: str | None) -> tuple[io.BytesIO, str | None]:
    """A seekable copy of a stream, and the copy's encoding.

    Copying stops as soon as the copy is larger than `MAX_BYTES`. A stream of text is copied as
    UTF-8. The returned encoding is then None, which stands for UTF-8.
    """
    copy = io.BytesIO()
    while copy.tell() <= MAX_BYTES and (piece := stream.read(2**20)):
        if isinstance(piece, str):
            piece, encoding = piece.encode(), None
        copy.write(piece)
    copy.seek(0)
    return copy, encoding


def _unzipped(stream: Any, name: str) -> tuple[Any, int]:
    """The stream, decompressed if it is gzipped, and its size in bytes after decompression."""
    if _peek(stream).startswith(b"\x1f\x8b"):
        import gzip
        import zlib

        stream = gzip.GzipFile(fileobj=stream)
        size = 0
        # Decompress once just to measure the size. An oversized file is then refused at once, and
        # not after a gigabyte of it has been parsed.
        try:
            while size <= MAX_BYTES and (piece := stream.read(2**20)):
                size += len(piece)
        except (EOFError, zlib.error) as error:
            raise InputError(f"{name} is a damaged gzip file ({error}). Save it again.") from None
    else:
        size = stream.seek(0, os.SEEK_END)
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {MAX_BYTES:,} bytes of text."
            " Save fewer digits, periods or variants."
        )
    stream.seek(0)
    return stream, size


def _peek(stream: IO[bytes]) -> bytes:
    """The first bytes of a stream, which is left at its start."""
    start = stream.read(200)
    stream.seek(0)
    return start


def _decoded(stream: Any, name: str, encoding: str | None) -> TextIO:
    """The stream as text. A known format other than CSV, such as Excel, is refused by name."""
    start = _peek(stream).replace(b"\0", b"")  # MetaTrader writes its HTML reports in UTF-16
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise InputError(f"{name} is not CSV but {kind}")
    try:
        return io.TextIOWrapper(stream, encoding or "utf-8", newline="")
    except LookupError:
        raise InputError(Option("encoding", encoding), " is not a known text encoding.") from None


class Batch(NamedTuple):
    """Rows of equal width. Their cells are kept in one flat list, in which a column is a slice."""

    lines: Sequence[int]  # each row's line number
    cells: list[str]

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
    """Every row that is not blank."""
    return chain.from_iterable(map(Batch.rows, read_batches(text)))


def read_batches(text: IO[str]) -> Iterator[Batch]:
    """Every row that is not blank, in batches."""
    separator = _separator(_sample(text))
    _rewind(text)
    lines_read, piece = 0, _next_line(text)
    while piece:
        if batch := _split_simple_rows(piece, separator, lines_read):
            check_size(rows=1, columns=batch.width)
            yield batch
            lines_read = batch.lines[-1]
        else:
            rows, lines_read = _csv_rows(piece, text, separator, lines_read)
            for width, equally_wide in groupby(rows, lambda row: len(row[1])):
                check_size(rows=1, columns=width)
                numbers, cells_by_row = zip(*equally_wide)
                yield Batch(numbers, list(chain.from_iterable(cells_by_row)))
        piece = text.read(_PIECE) + _next_line(text)


def _csv_rows(piece: str, text: IO[str], separator: str, lines_read: int) -> tuple[list[Row], int]:
    """The rows in a piece of text, and the number of the last line read.

    If a quoted cell runs past the end of the piece, further lines are read from `text`.
    """
    lines = io.StringIO(piece, newline="").readlines()
    later_lines = iter(lambda: _next_line(text), "")
    reader = csv.reader(chain(lines, later_lines), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                rows.append((lines_read + reader.line_num, cells))
            if reader.line_num >= len(lines):
                break
    except csv.Error as error:
        raise InputError(
            f"Line {lines_read + reader.line_num:,} is not CSV ({error}). Look for an unclosed"
            " quote above it."
        ) from None
    return rows, lines_read + reader.line_num


def _split_simple_rows(piece: str, separator: str, lines_read: int) -> Batch | None:
    """The rows of a piece of text, found by splitting it at the separator.

    This is a fast path, since parsing everything with the `csv` module makes a large file take 20%
    longer. It returns None if the text needs that module, because it has any of these:

    - quotes, or spaces before a cell;
    - rows of unequal width, or a row that may be blank;
    - a last line with no line end.
    """
    piece = piece.replace("\r\n", "\n").replace("\r", "\n")
    # Each line end becomes a cell of its own, which shows where the rows end.
    marked = piece.replace("\n", f"{separator}\n{separator}")
    # With one more separator in front, every cell follows a separator.
    has_leading_space = " " in piece and f"{separator} " in (separator + marked)
    if '"' in piece or has_leading_space or not piece.endswith("\n"):
        return None
    cells = marked.split(separator)
    cells.pop()  # the empty text after the last line end
    # Marking a line end added two characters, so the growth in length gives the number of rows.
    rows, width = (len(marked) - len(piece)) // 2, cells.index("\n")
    if cells[width :: width + 1] != ["\n"] * rows:
        return None
    del cells[width :: width + 1]
    if not all(map(str.strip, cells[::width])):  # a row whose first cell is blank may be all blank
        return None
    return Batch(range(lines_read + 1, lines_read + 1 + rows), cells)


def likely_decimal_mark(text: IO[str]) -> str:
    """The likely decimal mark, "." or ",", judged from the first lines of the file."""
    lines = _sample(text)
    if not any(";" in line for line in lines):
        # A decimal comma is rare in a file without semicolons. If the file does use one, that is
        # detected later, when its cells are parsed.
        return "."
    separator = _separator(lines)
    rows = csv.reader(lines[-40:], delimiter=separator, skipinitialspace=True)
    cells = [cell for row in rows for cell in row[:8]]
    return decimal_mark(cells, semicolons=separator == ";")


def _rewind(text: IO[str]) -> None:
    """Go to the start of the text, past any byte-order mark."""
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)


def _next_line(text: IO[str]) -> str:
    """The next line. One that is longer than `_LONGEST_LINE` is refused."""
    line = text.readline(_LONGEST_LINE)
    if len(line) >= _LONGEST_LINE - 1:
        raise InputError(f"A line is longer than the limit of {_LONGEST_LINE:,} characters.")
    return line


def _sample(text: IO[str]) -> list[str]:
    """The file's first lines that are not blank, enough to get past any title.

    Long lines are truncated.
    """
    _rewind(text)
    lines, truncated = [], 0
    while line := _next_line(text):
        if line.strip():
            if len(line) > _SAMPLE_LINE_LENGTH:  # cut after a separator, to keep whole cells
                truncated += 1
                line = line[: 1 + max(map(line[:_SAMPLE_LINE_LENGTH].rfind, ",;\t| "))]
            closing_quote = '"' if line.count('"') % 2 else ""
            lines.append(line.strip("\r\n ") + closing_quote)
        if len(lines) == _SAMPLE_LINES or truncated == _SAMPLE_TRUNCATED_LINES:
            break
    return lines


def _separator(lines: list[str]) -> str:
    """The separator that gives the highest share of cells that are numbers or times."""
    lines = lines[:: max(1, len(lines) // 12)]
    present = [char for char in "\t;|, " if sum(char in line for line in lines) * 2 >= len(lines)]
    if lines and "," not in lines[0] and all(map(is_number, lines[1:])):
        return ";"  # the file has one column, and splitting at ";" keeps a number like 1,5 whole

    def readability(separator: str) -> float:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        cells = [cell for row in rows for cell in row[:6] if cell.strip()]
        readable = sum(is_number(cell) or as_time(cell) is not None for cell in cells)
        # A cell such as "a;b;c" suggests that another separator is the true one, so it lowers the
        # score.
        unsplit = sum(max(map(cell.count, ";\t|")) > 1 for cell in cells)
        return (readable - unsplit) / len(cells) if cells else 0.0

    # Spaces also occur within dates and names, so a space is the separator only if no other
    # candidate is present.
    choices = [char for char in present if char != " "] or present or [","]
    return choices[0] if len(choices) == 1 else max(choices, key=readability)


def _refuse_too_many_values(text: IO[str]) -> None:
    """Refuse a file with too many values. Counting separators is far quicker than parsing cells."""
    separator = _separator(_sample(text))
    text.seek(0)
    spare_lines = 10  # this many lines may be titles, headers or footers, which hold no values
    lines = cells = 0
    while piece := text.read(2**20) + text.readline(_LONGEST_LINE):
        unquoted = "_".join(piece.split('"')[::2])  # each quoted stretch becomes "_"
        line_ends = unquoted.count("\n") or unquoted.count("\r")
        lines += line_ends
        cells += (
            len(unquoted.split()) if separator == " " else unquoted.count(separator) + line_ends
        )
        if lines > spare_lines:
            width = max(1, round(cells / lines))
            check_size(cells // width - spare_lines, width)
    text.seek(0)
