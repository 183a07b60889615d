"""Finding the tables in a file, among its titles and footers."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice

from luckiest._core import InputError, quoted
from luckiest.data._columns._clues import as_time, is_time_name
from luckiest.data._csv._header import (
    Heading,
    names_most_columns,
    numeric_header_lines,
    split_heading,
)
from luckiest.data._csv._numbers import PLAIN_NUMBER, is_number, is_text
from luckiest.data._csv._rows import Row

_REMARK = re.compile(
    r"\s*(#(?![a-z/0]+[!?]?\s*$|#).*|(grand )?totals?:?|sum|mean|average|avg|median)\s*$", re.I
)
_SUMMARY_ROW = (
    r"(?i)total|sum|mean|av|med|std|st\.? ?dev|var|vol|sharpe|sortino|m[ai][xn]|count|rows|cagr"
    r"|annual|cum|drawdown|ytd|source|page|generated|export|copyright|note"
)
_DATE_SHAPE = re.compile(r"\d\d?[-/](\d\d?|[A-Za-z]{3})[-/]\d{4} \d\d?:\d\d(:\d\d)?( [AP]M)?$")
_MOST_PROSE = 1_000  # rows of title or footer
_SAMPLE_ROWS = 30
_FEW_CELLS = 5  # which tell what a row is
_EDGE = 8  # the times lie within this many columns of either side


class Layout:
    """Splits rows into tables. `skipped` collects the lines that belong to none."""

    def __init__(self, rows: Iterator[Row]) -> None:
        sample, with_numbers = [], 0
        for row in islice(rows, _MOST_PROSE):
            sample.append(row)
            with_numbers += _has_numbers(row[1])
            if with_numbers == _SAMPLE_ROWS:
                break
        # The column of times or row numbers, if there is one, tells data from everything else.
        self.key = _key_column([cells for _, cells in sample[-_SAMPLE_ROWS:]])
        self._header_lines = numeric_header_lines(sample) if self.key is None else set()
        self._is_key = lru_cache(maxsize=100_000)(_is_time_or_number)
        self._rows = chain(sample, rows)
        self._held: list[Row] = []
        self._first: Row | None = None
        self._last: Row = (0, [])  # the last row of data
        self.skipped: list[Row] = []

    def tables(self) -> Iterator[tuple[Heading, Iterator[Row]]]:
        """Each table's rows must be used up before the next table is asked for."""
        for row in self._rows:
            if row[0] not in self._header_lines and self._starts_table(row[1]):
                self._first = row
                break
            self._hold(row)
        while first := self._first:
            heading = split_heading(self._held, first[1], self.key)
            self._check_heading(heading)
            self.skipped += heading.title
            self._held, self._first = [], None
            yield heading, self._body(first)
        for row in self._held:
            self._refuse_broken_time(row, is_suspect=self._continues_table(row))
        self.skipped += self._held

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
            return len(cells) > self.key and self._is_key(cells[self.key])
        few = cells[:_FEW_CELLS]
        if _REMARK.match(few[0]):
            return False
        return not any(map(is_text, few)) or 2 * sum(map(is_number, few)) >= len(few)

    def _starts_table(self, cells: list[str]) -> bool:
        """Unlike `Exported,2024-01-05` in a title, a first row has a value or follows a header."""
        if not self._is_data(cells):
            return False
        if any(is_number(cell) for at, cell in enumerate(cells) if at != self.key):
            return True
        return self.key is None or any(
            len(above) >= len(cells) > 1 and all(above[1:]) for _, above in self._held[-2:]
        )

    def _body(self, first: Row) -> Iterator[Row]:
        self._last = first
        yield first
        width, key, is_key = len(first[1]), self.key, self._is_key
        # In a long table a variant may be called "mean". Its rows have a period's number.
        counters = [at for at, cell in enumerate(first[1]) if cell.isdecimal()]
        is_long = is_text(first[1][0]) and bool(counters)
        for row in self._rows:
            cells = row[1]
            if key is not None:  # as in `_is_data`, but this runs for every row
                is_data = len(cells) > key and is_key(cells[key])
            elif is_long and len(cells) == width and cells[counters[0]].isdecimal():
                is_data = True
            elif PLAIN_NUMBER.fullmatch(cells[-1]):
                is_data = not _REMARK.match(cells[0])
            else:
                is_data = self._is_data(cells)
            if not is_data:
                self._hold(row)
                continue
            if self._held:
                if width > 1 and any(_is_header(held, width) for _, held in self._held):
                    self._first = row
                    return
                self._skip_remarks()
            self._last = row
            yield row

    def _skip_remarks(self) -> None:
        for line, cells in self._held:
            if not any(map(_REMARK.match, cells)):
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
            is_unique = len(set(names)) == len(names) and all(map(is_text, names))
            is_complete = is_time_name(label) or (is_unique and not label)

    def _refuse_broken_time(self, row: Row, *, is_suspect: bool) -> None:
        """A first or last row of data must not pass for a header or a footer."""
        line, cells = row
        if self.key is None or self.key >= len(cells) or any(map(_REMARK.match, cells)):
            return
        has_values = any(is_number(cell) for at, cell in enumerate(cells) if at != self.key)
        if has_values and (is_suspect or re.search(r"^[\d#]|\d{4}", self._label(cells))):
            raise self._not_data(line, cells)

    def _not_data(self, line: int, cells: list[str]) -> InputError:
        kind = "a number" if self.key is None else "a time"
        return InputError(
            f"Line {line:,} lies among the data, but {quoted(self._label(cells))} is not {kind}."
            " Correct it, or delete the line."
        )


def _is_time_or_number(cell: str) -> bool:
    """A date that has the right shape but no such day is refused later, with its line."""
    text = cell.strip()
    return bool(PLAIN_NUMBER.fullmatch(text) or _DATE_SHAPE.match(text) or as_time(text))


def _has_numbers(cells: list[str]) -> bool:
    return any(map(is_number, cells[:3] + cells[-2:]))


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
