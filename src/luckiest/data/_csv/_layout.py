"""Finding the tables in a file, among its titles and footers."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, groupby

from luckiest._core import InputError, quoted
from luckiest.data._columns._clues import as_time, is_time_name
from luckiest.data._columns._dates import shapes_of
from luckiest.data._csv._header import (
    Heading,
    names_most_columns,
    numeric_header_lines,
    split_heading,
)
from luckiest.data._csv._numbers import PLAIN_NUMBER, is_number, is_text
from luckiest.data._csv._rows import Batch, Row

_REMARK = r"(?i)\s*(#(?![a-z/0]+[!?]?\s*$|#).*|(grand )?totals?:?|sum|mean|average|avg|median)\s*$"
_SUMMARY_ROW = (
    r"(?i)total|sum|mean|av|med|std|st\.? ?dev|var|vol|sharpe|sortino|m[ai][xn]|count|rows|cagr"
    r"|annual|cum|drawdown|ytd|source|page|generated|export|copyright|note"
)
_MOST_PROSE = 1_000  # rows of title or footer
_SAMPLE_ROWS = 30
_FEW_CELLS = 5  # which tell what a row is
_EDGE = 8  # the times lie within this many columns of either side


class TableFinder:
    """Splits rows into tables. `skipped` collects the lines that belong to none."""

    def __init__(self, batches: Iterator[Batch]) -> None:
        sample, sampled = _sample(batches)
        # The column of times or row numbers, if there is one, tells data from everything else.
        self.key = _key_column([cells for _, cells in sample[-_SAMPLE_ROWS:]])
        self._header_lines = numeric_header_lines(sample) if self.key is None else set()
        self._batches = chain.from_iterable(map(self._parted, chain(sampled, batches)))
        self._held: list[Row] = []
        self._first: Batch | None = None  # of the next table
        self._last: Row = (0, [])  # the last row of data
        self.skipped: list[Row] = []

    def tables(self) -> Iterator[tuple[Heading, Iterator[Batch]]]:
        """Each table's rows must be used up before the next table is asked for."""
        self._first = self._find_start()
        while first := self._first:
            heading = split_heading(self._held, first.row(0)[1], self.key)
            self._check_heading(heading)
            self.skipped += heading.title
            self._held, self._first = [], None
            yield heading, self._body(first)
        for row in self._held:
            self._refuse_broken_time(row, is_suspect=self._continues_table(row))
        self.skipped += self._held

    def _parted(self, batch: Batch) -> Iterator[Batch]:
        """Each run of data, and each other row alone, so that a first row speaks for its batch."""
        if self._is_all_data(batch):
            yield batch
            return
        verdicts = [self._is_further_data(cells) for _, cells in batch.rows()]
        for is_data, run in groupby(range(len(verdicts)), verdicts.__getitem__):
            rows = list(run)
            if is_data:
                yield batch.part(rows[0], rows[-1] + 1)
            else:
                yield from (batch.part(at, at + 1) for at in rows)

    def _is_all_data(self, batch: Batch) -> bool:
        """A quick way to see that every row passes `_is_further_data`, for the usual batch."""
        if self.key is None:
            firsts, lasts = shapes_of(batch.column(0)), shapes_of(batch.column(batch.width - 1))
            return all(map(PLAIN_NUMBER.fullmatch, lasts)) and not any(map(_is_remark, firsts))
        return self.key < batch.width and _have_key_shapes(batch.column(self.key))

    def _find_start(self) -> Batch | None:
        for batch in self._batches:
            for at, (line, cells) in enumerate(batch.rows()):
                if line not in self._header_lines and self._starts_table(cells):
                    return batch.part(at, len(batch.lines))
                self._hold((line, cells))
        return None

    def _continues_table(self, row: Row) -> bool:
        """A row with data in it is no footer, unless its label says what it sums up."""
        line, cells = row
        label = self._label(cells)
        is_full = sum(map(is_number, cells)) >= sum(map(is_number, self._last[1])) > 0
        is_next = line == self._last[0] + 1
        return not label or (is_next and is_full and not re.search(_SUMMARY_ROW, label))

    def _hold(self, row: Row) -> None:
        self._held.append(row)
        if len(self._held) > _MOST_PROSE:
            line, cells = self._held[0]
            raise InputError(
                f"{_MOST_PROSE:,} rows from line {line:,} on are not data; the first starts with"
                f" {quoted(cells[0])}. The file needs one column of returns for each variant."
            )

    def _is_data(self, cells: list[str]) -> bool:
        if self.key is not None:
            return len(cells) > self.key and _is_time_or_number(cells[self.key])
        few = cells[:_FEW_CELLS]
        if _is_remark(few[0]):
            return False
        return not any(map(is_text, few)) or 2 * sum(map(is_number, few)) >= len(few)

    def _is_further_data(self, cells: list[str]) -> bool:
        """Once a table has started, the shape of a time or a number in the last cell is enough."""
        if self.key is not None:
            return len(cells) > self.key and _have_key_shapes([cells[self.key]])
        if PLAIN_NUMBER.fullmatch(cells[-1]):
            return not _is_remark(cells[0])
        return self._is_data(cells)

    def _starts_table(self, cells: list[str]) -> bool:
        """Unlike `Exported,2024-01-05` in a title, a first row has a value or follows a header."""
        if not self._is_data(cells):
            return False
        if any(is_number(cell) for at, cell in enumerate(cells) if at != self.key):
            return True
        return self.key is None or any(
            len(above) >= len(cells) > 1 and all(above[1:]) for _, above in self._held[-2:]
        )

    def _body(self, first: Batch) -> Iterator[Batch]:
        width, top = first.width, first.row(0)[1]
        # In a long table a variant may be called "mean". Its rows have a period's number.
        counters = [at for at, cell in enumerate(top) if cell.isdecimal()]
        is_long = self.key is None and is_text(top[0]) and bool(counters)
        for batch in chain([first], self._batches):
            line, cells = batch.row(0)
            is_counted = is_long and len(cells) == width and cells[counters[0]].isdecimal()
            if not (batch is first or is_counted or self._is_further_data(cells)):
                self._hold((line, cells))
                continue
            if self._held:
                if width > 1 and any(_is_header(held, width) for _, held in self._held):
                    self._first = batch
                    return
                self._skip_remarks()
            self._last = batch.row(len(batch.lines) - 1)
            yield batch

    def _skip_remarks(self) -> None:
        for line, cells in self._held:
            if not any(map(_is_remark, cells)):
                raise self._not_data(line, cells)
        self.skipped += self._held
        self._held = []

    def _label(self, cells: list[str]) -> str:
        return cells[min(self.key or 0, len(cells) - 1)].strip()

    def _check_heading(self, heading: Heading) -> None:
        """A row of numbers under a header that is complete by itself is data, not another level."""
        is_complete = False
        for row in heading.header or heading.title[-1:]:
            label, names = self._label(row[1]), row[1][1:]
            self._refuse_broken_time(row, is_suspect=is_complete)
            is_unique = not label and len(set(names)) == len(names) and all(map(is_text, names))
            is_complete = is_unique or is_time_name(label)

    def _refuse_broken_time(self, row: Row, *, is_suspect: bool) -> None:
        """A first or last row of data must not pass for a header or a footer."""
        line, cells = row
        if self.key is None or self.key >= len(cells):
            return
        if not is_suspect and not re.search(r"^[\d#]|\d{4}", self._label(cells)):
            return
        has_values = any(is_number(cell) for at, cell in enumerate(cells) if at != self.key)
        if has_values and not any(map(_is_remark, cells)):
            raise self._not_data(line, cells)

    def _not_data(self, line: int, cells: list[str]) -> InputError:
        kind = "a number" if self.key is None else "a time"
        return InputError(
            f"Line {line:,} lies among the data, but {quoted(self._label(cells))} is not {kind}."
            " Correct it, or delete the line."
        )


def _sample(batches: Iterator[Batch]) -> tuple[list[Row], list[Batch]]:
    """The first rows, down to well within the data, and the batches that were taken for them."""
    rows, taken, with_numbers = [], [], 0
    for batch in batches:
        taken.append(batch)
        for row in batch.rows():
            rows.append(row)
            with_numbers += _has_numbers(row[1])
            if with_numbers == _SAMPLE_ROWS or len(rows) == _MOST_PROSE:
                return rows, taken
    return rows, taken


def _is_remark(cell: str) -> bool:
    return re.match(_REMARK, cell) is not None


@lru_cache(maxsize=1024)
def _is_time_or_number(cell: str) -> bool:
    return bool(PLAIN_NUMBER.fullmatch(cell.strip()) or as_time(cell.strip()))


def _have_key_shapes(cells: list[str]) -> bool:
    """A date that has the right shape but no such day is refused later, with its line."""
    return all(map(_is_time_or_number, shapes_of(cells)))


def _has_numbers(cells: list[str]) -> bool:
    return any(map(is_number, cells[-2:] + cells[:3]))


def _is_header(cells: list[str], width: int) -> bool:
    return names_most_columns(cells, width) and not any(map(is_number, cells[: _FEW_CELLS + 1]))


def _key_column(rows: list[list[str]]) -> int | None:
    """The first column of written times, or else a first column of row numbers."""
    rows = [cells for cells in rows if _has_numbers(cells)] or rows
    middle = rows[len(rows) // 2 :][:5]
    found: Counter[int] = Counter(
        at
        for cells in middle
        for at in {*range(min(_EDGE, len(cells))), *range(len(cells))[-_EDGE:]}
        if not is_number(cells[at]) and as_time(cells[at].strip())
    )
    for at, count in sorted(found.items()):
        if 2 * count >= len(middle):
            return at
    firsts = [cells[0].strip() for cells in rows if len(cells) > 1]
    counts = [int(cell) for cell in firsts if cell.isdecimal() and len(cell) < 25]
    is_ordered = sorted(counts) in (counts, counts[::-1]) and len(set(counts)) > 1
    is_whole = not any(is_number(cell) and not cell.isdecimal() for cell in firsts)
    return 0 if is_ordered and is_whole and 2 * len(counts) > len(rows) else None
