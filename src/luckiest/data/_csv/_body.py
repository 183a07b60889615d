"""From a table's batches of rows to its columns."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import chain

from luckiest._core import InputError
from luckiest.data._csv._cells import ColumnReader, as_floats, plain_numbers, shows_decimal_point
from luckiest.data._csv._header import Heading
from luckiest.data._csv._numbers import DecimalComma
from luckiest.data._csv._rows import Batch, Row
from luckiest.data._table import Column, check_size, is_missing

_WIDEST_LONG_FORM = 12
_MOST_TEXT_COLUMNS = 4  # in a table whose numbers are read row after row
# Each column has a fixed cost for each batch, so it is given at least this many rows at once.
_FEWEST_TEXTS, _FEWEST_NUMBERS = 64, 512
_DOT_SAMPLE, _DOT_SAMPLE_EVERY = 20, 256  # rows


def read_columns(
    heading: Heading, batches: Iterator[Batch], mark: str
) -> tuple[list[Column], Sequence[int]]:
    """The columns that have a name or a value, and each row's line."""
    first = next(batches)
    body = _Body(heading.names, max(len(heading.names), first.width), mark)
    body.read(chain([first], batches))
    columns = [reader.column() for reader in body.readers]
    for at, parameters in enumerate(heading.parameters[: len(columns)]):
        columns[at] = columns[at]._replace(parameters=parameters)
    return [c for c in columns if c.name or not all(map(is_missing, c.cells))], body.lines


class _Body:
    def __init__(self, names: list[str], width: int, mark: str) -> None:
        self._named, self._width, self._mark = len(names) or width, width, mark
        self._shows_dot = False
        self.lines = array("L")
        self.readers = [
            ColumnReader(name, mark, may_name=width <= _WIDEST_LONG_FORM)
            for name in [*names, *[""] * width][:width]
        ]

    def read(self, batches: Iterator[Batch]) -> None:
        batches = map(self._admitted, batches)
        if self._width > _WIDEST_LONG_FORM:
            batches = self._read_while_plain(batches)
        for cells in _gathered(batches, _FEWEST_TEXTS * self._width):
            for at, reader in enumerate(self.readers):
                reader.read(cells[at :: self._width])
            self._check_mark()
        self._check_mark()

    def _admitted(self, batch: Batch) -> Batch:
        """Counts the rows, and gives them the table's width."""
        width, before = self._width, len(self.lines)
        self.lines.extend(batch.lines)
        check_size(len(self.lines), width)
        if not batch.width == self._named == width:
            fitted = [cell for row in batch.rows() for cell in _fitted(row, self._named, width)]
            batch = Batch(batch.lines, fitted)
        if not self._shows_dot and self._mark == ".":
            rows = range(len(batch.lines))
            sample = (at for at in rows if (before + at) % _DOT_SAMPLE_EVERY < _DOT_SAMPLE)
            self._shows_dot = any(shows_decimal_point(batch.row(at)[1]) for at in sample)
        return batch

    def _check_mark(self) -> None:
        if not self._shows_dot and any(reader.wants_comma for reader in self.readers):
            raise DecimalComma

    def _read_while_plain(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Read numbers row after row, and give back the batches from the first that is not plain.

        In a wide table this is far quicker than a column at a time, since each cell is still in
        the processor's cache.
        """
        first = next(batches)
        batches = chain([first], batches)
        top = first.row(0)[1]
        texts = [at for at, cell in enumerate(top) if not plain_numbers([cell], self._mark)]
        if len(texts) > _MOST_TEXT_COLUMNS:
            return batches
        held = array("d")
        for batch in batches:
            numbers = self._numbers_beside(texts, batch)
            if numbers is None:
                batches = chain([batch], batches)
                break
            for at in texts:
                self.readers[at].read(batch.column(at))
            held += numbers
            if len(held) >= _FEWEST_NUMBERS * self._width:
                self._deal(held, texts)
        self._deal(held, texts)
        return batches

    def _numbers_beside(self, texts: list[int], batch: Batch) -> "array[float] | None":
        """The rows' numbers, with 0 in the columns of text, which costs less than a copy."""
        cells, width = batch.cells, self._width
        set_aside = {at: batch.column(at) for at in texts}
        for at in texts:
            cells[at::width] = ["0"] * len(batch.lines)
        is_bare = self._mark == "." and not batch.may_have_underscore
        numbers = as_floats(cells) if is_bare else plain_numbers(cells, self._mark)
        for at, column in set_aside.items():
            cells[at::width] = column
        return numbers

    def _deal(self, numbers: "array[float]", texts: list[int]) -> None:
        """Move rows of numbers to their columns."""
        for at, reader in enumerate(self.readers):
            if at not in texts:
                reader.add(numbers[at :: self._width])
        del numbers[:]


def _gathered(batches: Iterator[Batch], fewest: int) -> Iterator[list[str]]:
    """The cells, with those of small batches joined."""
    cells: list[str] = []
    for batch in batches:
        if not cells and len(batch.cells) >= fewest:
            yield batch.cells
            continue
        cells += batch.cells
        if len(cells) >= fewest:
            yield cells
            cells = []
    if cells:
        yield cells


def _fitted(row: Row, named: int, width: int) -> list[str]:
    line, cells = row
    if any(map(str.strip, cells[named:])):
        raise InputError(
            f"Line {line:,} has {len(cells):,} cells where the table has {named:,} columns."
            " Look for a stray separator, or a decimal comma in a comma-separated file."
        )
    return [*cells, *[""] * (width - len(cells))][:width]
