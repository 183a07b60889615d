"""Reading a CSV file as a table of columns.

`_rows` splits the text into *batches*, which are consecutive rows of equal width. A `Row` is a
pair of a line number and a list of cells. A file may hold several tables, and `_layout` finds them.
This module parses one table's cells as numbers or text.

Throughout, `mark` is the decimal mark, which is "." or ",". While a file is being read with ".", a
cell such as 0,25 may turn up. Unless a clear decimal point has been seen too, `DecimalComma` is
then raised, and the file is read again from the start with ",".
"""

import re
from array import array
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import IO

from luckiest._core import InputError, Note, Option, counted, quoted, whole_number
from luckiest.data._cells import TextCells, is_missing, tidy
from luckiest.data._layout import Heading, TableFinder, trades_section
from luckiest.data._numbers import (
    PLAIN_NUMBER,
    SURELY_A_TIME,
    DecimalComma,
    Numbers,
    needs_comma,
    value_of,
)
from luckiest.data._rows import Batch, Row, Source, likely_decimal_mark, open_text, read_batches
from luckiest.data._table import Column, RawTable, check_size
from luckiest.data._times import shapes_of

# A number whose dot must be a decimal point, such as 0.125 or 1.25. The dot in 1.250 could be a
# thousands separator, so that number does not match.
_HAS_DECIMAL_POINT = re.compile(r"\s*-?(0\.\d+|\d+\.(\d\d?|\d{4,}))\s*")
# Such numbers are sought in the first 20 rows of every 256.
_DOT_SAMPLE, _DOT_SAMPLE_EVERY = 20, 256
# A table in long form has one row per variant (a strategy that was tried) and time. Its column of
# variants' names may hold numbers, such as 1, 2, 3. In a table with more than `WIDEST_LONG_FORM`
# columns, a column of numbers is never taken as names.
WIDEST_LONG_FORM = 12
_MAX_DISTINCT_NAMES = 20_000  # a column with more distinct numbers is not taken as names


def read_table(path: Source, table: int | None, encoding: str | None) -> RawTable:
    """The only table in a CSV file, or table number `table`, counting from 1."""
    if table is not None:
        whole_number("table", table, 1)
    with open_text(path, encoding) as text:
        try:
            return _read(text, table, likely_decimal_mark(text))
        except DecimalComma:
            return _read(text, table, ",")


def _read(text: IO[str], wanted: int | None, mark: str) -> RawTable:
    """Table number `wanted` of the text, or the text's only table if `wanted` is None."""
    # `trades_section` keeps only the orders of a broker's statement. It leaves other files whole.
    finder = TableFinder(trades_section(read_batches(text)))
    titles, found = [], None
    for number, (heading, batches) in enumerate(finder.tables(), 1):
        titles.append(_row_preview(heading.title[-1]) if heading.title else "(no title)")
        if number == (wanted or 1):
            found = _read_columns(heading, batches, mark)
            found = found.noted(
                *_heading_notes(heading, found, has_key_column=finder.key is not None)
            )
    if not titles:
        raise InputError(
            "The file holds no rows of numbers. It needs one column of returns for each variant,"
            " and one row for each period. If it has those, you may need to give ",
            Option("encoding"),
            ".",
        )
    if found is None or (wanted is None and len(titles) > 1):
        menu = "".join(f"\n  {i}: {quoted(title)}" for i, title in enumerate(titles[:20], 1))
        raise InputError(
            f"The file holds {counted(len(titles), 'table')}. Choose with ",
            Option("table", 1),
            f":{menu}",
        )
    return found.noted(*_file_notes(titles, wanted, finder.skipped, mark))


def _file_notes(titles: list[str], wanted: int | None, skipped: list[Row], mark: str) -> list[Note]:
    """Notes on which table was read, on the lines outside any table, and on a decimal comma."""
    notes = []
    if len(titles) > 1:
        title = quoted(titles[(wanted or 1) - 1])
        notes.append(Note("table", f"Read table {wanted} of {len(titles)}, {title}."))
    if skipped:
        ends = dict.fromkeys(quoted(_row_preview(row)) for row in (skipped[0], skipped[-1]))
        message = (
            f"Skipped {counted(len(skipped), 'line')} of title or footer: {' ... '.join(ends)}."
        )
        notes.append(Note("skipped-lines", message))
    if mark == ",":
        notes.append(Note("decimal-comma", "Read the comma as the decimal mark."))
    return notes


def _heading_notes(heading: Heading, table: RawTable, *, has_key_column: bool) -> list[Note]:
    """Notes on a table's header, and on empty rows that may have been periods."""
    notes, lines = [], table.lines or ()
    if not heading.names:
        notes.append(Note("no-header", "The file has no header, so columns go by position."))
    elif len(heading.header) > 1:
        example = quoted(table.columns[-1].name)
        text = f"Joined {len(heading.header)} header rows into names such as {example}."
        notes.append(Note("header-rows", text))
    # The number of empty rows is the number of lines from just below the header to the last data
    # row, minus the number of data rows.
    line_above_data = heading.header[-1][0] if heading.header else lines[0] - 1
    # An empty row may stand for a missing period. A key column, which holds times or row numbers,
    # would show such a gap. So the note is needed only if the table has no key column.
    if not has_key_column and (blank := lines[-1] - line_above_data - len(lines)):
        notes.append(Note("blank-rows", f"Skipped {counted(blank, 'empty row')} in the data."))
    return notes


def _row_preview(row: Row) -> str:
    """The first few cells of a row, joined for use in a message."""
    _, cells = row
    return ", ".join(filter(None, map(str.strip, cells[:4])))


def _read_columns(heading: Heading, batches: Iterator[Batch], mark: str) -> RawTable:
    """The table in these rows. A column that has no name and no value is left out."""
    first = next(batches)
    width = max(len(heading.names), first.width)
    builder = _ColumnBuilder(first.row(0), len(heading.names) or width, width, mark)
    for batch in chain([first], batches):
        builder.add(batch)
    columns = builder.columns([*heading.names, *[""] * width][:width])
    # A header of several rows may give each variant's parameters, such as {"fast": 5, "slow": 20}.
    for at, parameters in enumerate(heading.parameters[: len(columns)]):
        columns[at] = columns[at]._replace(parameters=parameters)
    kept = [column for column in columns if column.name or not all(map(is_missing, column.cells))]
    return RawTable(kept, builder.lines)


def _shows_decimal_point(batch: Batch, rows_before: int) -> bool:
    """Whether a sampled row of this batch has a number whose dot must be a decimal point."""
    rows = range(len(batch.lines))
    sample = (at for at in rows if (rows_before + at) % _DOT_SAMPLE_EVERY < _DOT_SAMPLE)
    return any(any(map(_HAS_DECIMAL_POINT.fullmatch, batch.row(at)[1])) for at in sample)


class _ColumnBuilder:
    """A builder that collects a table's rows, batch by batch, and then returns them as columns.

    `top` is the first row of data. The columns that have text in that row, up to `WIDEST_LONG_FORM`
    of them, are collected as text and parsed at the end. The other columns are parsed as numbers
    while they are read.

    `width` is the number of columns. `named_width` is the number of columns that the header covers,
    and any columns beyond those must be blank.
    """

    def __init__(self, top: Row, named_width: int, width: int, mark: str) -> None:
        self._named_width, self._width, self._mark = named_width, width, mark
        self._has_decimal_point = False
        self.lines = array("L")
        cells = enumerate(self._padded(top))
        # `value_of` gives a float if the cell can be read as a number, and otherwise a string.
        texts = (
            at
            for at, cell in cells
            if not PLAIN_NUMBER.fullmatch(cell) and isinstance(value_of(cell, mark), str)
        )
        self._text_positions = list(islice(texts, WIDEST_LONG_FORM))
        self._numbers = Numbers(width - len(self._text_positions), mark)
        # If a column may hold variants' names, the original text of its cells is kept too, because
        # 007 and 7 are equal as numbers but differ as names.
        may_hold_names = range(width) if width <= WIDEST_LONG_FORM else self._text_positions
        self._written: dict[int, list[str]] = {at: [] for at in may_hold_names}
        self._distinct: dict[int, dict[str, str]] = {at: {} for at in may_hold_names}

    def add(self, batch: Batch) -> None:
        """Take in the next rows."""
        width, rows_before = self._width, len(self.lines)
        self.lines.extend(batch.lines)
        check_size(len(self.lines), width)
        if not batch.width == self._named_width == width:
            batch = Batch(batch.lines, [cell for row in batch.rows() for cell in self._padded(row)])
        if not self._has_decimal_point and self._mark == ".":
            self._has_decimal_point = _shows_decimal_point(batch, rows_before)
        for at in list(self._written):
            self._keep_written(at, batch.column(at))
        cells = batch.cells
        # Delete the text columns from the flat list of cells. Each deletion narrows the rows by 1.
        for deleted, at in enumerate(self._text_positions):
            del cells[at - deleted :: width - deleted]
        if cells:
            self._numbers.add(cells)
        if len(self.lines) >= _DOT_SAMPLE:
            self._check_mark(self._numbers.has_comma_number)

    def _padded(self, row: Row) -> list[str]:
        """A row's cells, padded to the table's width. A row with too many cells is refused."""
        line, cells = row
        if any(map(str.strip, cells[self._named_width :])):
            raise InputError(
                f"Line {line:,} has {len(cells):,} cells where the table has {self._named_width:,}"
                " columns. Look for a stray separator, or a decimal comma in a"
                " comma-separated file."
            )
        return [*cells, *[""] * (self._width - len(cells))][: self._width]

    def _keep_written(self, at: int, texts: list[str]) -> None:
        """Store the original text of a column's cells. Equal texts share one string object."""
        distinct = self._distinct[at]
        if len(distinct) <= _MAX_DISTINCT_NAMES:
            self._written[at] += map(distinct.setdefault, texts, texts)
        elif at in self._text_positions:
            self._written[at] += texts
        else:  # a column with this many distinct numbers does not hold names
            del self._written[at], self._distinct[at]

    def _check_mark(self, has_comma_number: bool) -> None:
        """Raise `DecimalComma` if a cell has a decimal comma, and no decimal point was seen."""
        if has_comma_number and not self._has_decimal_point:
            raise DecimalComma

    def columns(self, names: list[str]) -> list[Column]:
        """The finished columns, under these names."""
        self._check_mark(self._numbers.has_comma_number)
        texts = {at: self._text_column(at, names[at]) for at in self._text_positions}
        numeric_positions = count()
        return [
            texts.get(at)
            or self._numbers.column(next(numeric_positions), name)._replace(
                spellings=self._written.get(at)
            )
            for at, name in enumerate(names)
        ]

    def _text_column(self, at: int, name: str) -> Column:
        """The finished form of a column whose first cell was text. Later cells may be numbers."""
        written, distinct = self._written[at], list(self._distinct[at])
        if len(distinct) > _MAX_DISTINCT_NAMES:
            distinct = written
        # A column of dates is returned as text, to be parsed later. To recognise such a column
        # quickly, only its distinct *shapes* are checked. A shape is a text with every digit set to
        # 1, so all dates such as 2024-03-28 share the one shape 1111-11-11. This shortcut is not
        # taken if `tidy` would change a cell, for example by removing stray spaces.
        if all(
            SURELY_A_TIME.match(shape) and tidy(shape) == shape for shape in shapes_of(distinct)
        ):
            return Column(name, TextCells(written))
        values = {text: value_of(text, self._mark) for text in set(distinct)}
        texts = [text for text, value in values.items() if isinstance(value, str)]
        # While the mark is ".", a number such as 0,25 is left among the texts.
        has_comma_number = any(needs_comma(text, self._mark) for text in texts)
        self._check_mark(has_comma_number)
        if len(texts) == len(values):
            return Column(name, TextCells(map(values.__getitem__, written)))
        numbers = Numbers(1, self._mark)
        numbers.add(written)
        return numbers.column(0, name)._replace(spellings=written)
