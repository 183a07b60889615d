"""Finding the tables in a file among its titles and footers, and the names in their headers.

A file is read as a stream of *batches*, which are consecutive rows of equal width. Each row is
either data or not. The *key column* holds times or row numbers, and a row is data if its cell in
that column is a time or a number. If there is no key column, a row is data if it ends in a number
or is mostly numbers.

Rows that are not data are kept as *pending* until the next row of data, or the end of the file,
shows what they are:

- Above a table, they are its title and its header.
- Among the data, they are the header of a new table, or *remarks*: comments and rows of totals.
- At the end of the file, they are a footer.

A header may have several rows, which are called its *levels*, as in a pandas MultiIndex. A table's
*heading* is its header together with any title above it.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from luckiest._core import InputError, as_time, quoted
from luckiest.data._names import header_key, parameters_of, words
from luckiest.data._numbers import PLAIN_NUMBER, is_number, is_text, parse_number
from luckiest.data._rows import Batch, Row
from luckiest.data._times import is_time_name, shapes_of

# Matches a cell that marks a row of totals, or that starts a comment with "#". It does not match a
# spreadsheet's error, such as #N/A.
_REMARK = r"(?i)\s*(#(?![a-z/0]+[!?]?\s*$|#).*|(grand )?totals?:?|sum|mean|average|avg|median)\s*$"
# A row below a table is a footer if its label contains any of these, even if the row has numbers.
_SUMMARY_ROW = (
    r"(?i)total|sum|mean|av|med|std|st\.? ?dev|var|vol|sharpe|sortino|m[ai][xn]|count|rows|cagr"
    r"|annual|cum|drawdown|ytd|source|page|generated|export|copyright|note"
)
_MAX_PENDING_ROWS = 1_000  # a title or a footer may have at most this many rows
_SAMPLE_ROWS = 30
_FEW_CELLS = 5  # a row is classified as data or as a header by about this many leading cells
_EDGE_COLUMNS = 8  # times are sought in this many of the first columns, and of the last columns

# An Interactive Brokers statement has a row near its top that starts with one of these word pairs.
_STATEMENT_STARTS = ("statement header", "trades header")
_STATEMENT_BATCHES = 5  # that row is sought in this many batches
_STATEMENT_ROWS = 5  # and in this many rows of each batch
_NON_ORDER_TYPES = ("subtotal", "total", "notes")  # a statement's rows of these types are skipped

_MAX_NUMERIC_HEADER_ROWS = 4  # a header may have at most this many rows of numbers
# A row of numbers is taken as a header if it lies well outside the range of the values in the later
# rows. It must be outside by a margin, which is one of these multiples of (maximum - minimum):
# - The small margin applies to a one-row header of distinct whole numbers, such as 5,10,20. It is
#   enough that one nonzero cell is that far outside.
# - The large margin applies to any other row, since that row could be an extreme first day of data.
#   Every nonzero cell must be that far outside.
_SMALL_MARGIN, _LARGE_MARGIN = 0.5, 5


class Heading(NamedTuple):
    """The rows above a table: its header, the column names in that header, and any title."""

    names: list[str]  # empty if there is no header
    header: list[Row]
    title: list[Row]
    # Each column's parameters, such as {"fast": 5, "slow": 20}, if the header has several rows.
    parameters: Sequence[Mapping[str, object]] = ()


class TableFinder:
    """A reader that splits a file's rows into tables. It puts all other rows in `skipped`."""

    def __init__(self, batches: Iterator[Batch]) -> None:
        sample, sampled_batches = _sample(batches)
        # The position of the key column, or None if the file has none.
        self.key = _key_column([cells for _, cells in sample[-_SAMPLE_ROWS:]])
        self._header_lines = _numeric_header_lines(sample) if self.key is None else set()
        self._batches = chain.from_iterable(map(self._data_runs, chain(sampled_batches, batches)))
        self._pending: list[Row] = []
        self._next_table_start: Batch | None = None  # the first rows of the next table
        self._last_data_row: Row = (0, [])  # line 0 means that no data has been seen yet
        self.skipped: list[Row] = []

    def tables(self) -> Iterator[tuple[Heading, Iterator[Batch]]]:
        """Each table's heading and rows. The caller need not read all of a table's rows."""
        self._next_table_start = self._find_start()
        while first := self._next_table_start:
            heading = _split_heading(self._pending, first.row(0)[1], self.key)
            self._check_heading(heading)
            self.skipped += heading.title
            self._pending, self._next_table_start = [], None
            body = self._body(first)
            yield heading, body
            deque(body, maxlen=0)  # read to the end of this table, which finds the next one
        for row in self._pending:
            self._refuse_broken_time(row, is_suspect=self._continues_table(row))
        self.skipped += self._pending

    def _data_runs(self, batch: Batch) -> Iterator[tuple[Batch, bool]]:
        """Split a batch into runs of data rows and single other rows, as pairs of (rows, is_data).

        A batch that is all data is yielded whole. Any other batch is split in half, and each half
        is treated in the same way. Until the first table starts, rows are yielded one at a time.
        """
        rows = len(batch.lines)
        has_seen_data = self._last_data_row[0] > 0
        if rows == 1:
            yield batch, self._is_data(batch)
        elif has_seen_data and self._is_data(batch):
            yield batch, True
        else:
            yield from self._data_runs(batch.part(0, rows // 2))
            yield from self._data_runs(batch.part(rows // 2, rows))

    def _is_open_trade(self, cells: list[str]) -> bool:
        """Whether this row is an open trade, which has a trade number but no exit time."""
        has_key_after_first_column = self.key not in (None, 0)
        is_numbered = has_key_after_first_column and (cells[0].isdecimal() or cells[-1].isdecimal())
        is_blank = self._key_cell(cells).lower() in ("", "open")
        # A row of totals may also have a number and no time, but unlike a trade it has no text.
        return is_numbered and is_blank and any(map(is_text, cells))

    def _find_start(self) -> Batch | None:
        """The first batch of data in the first table, or None. The rows above it become pending."""
        for batch, is_data in self._batches:
            line, cells = batch.row(0)
            if is_data and line not in self._header_lines and self._starts_table(cells):
                return batch
            self._add_pending((line, cells))
        return None

    def _continues_table(self, row: Row) -> bool:
        """Whether a row below a table seems to be data with an invalid time, and not a footer."""
        line, cells = row
        label = self._key_cell(cells)
        # A row is full if it has at least as many numbers as the last row of data.
        is_full = sum(map(is_number, cells)) >= sum(map(is_number, self._last_data_row[1])) > 0
        is_next = line == self._last_data_row[0] + 1
        is_totals = not is_full and not "".join(cells[:2]).strip()  # totals fill only a few columns
        if not label and not is_totals:
            return True
        return is_next and is_full and not re.search(_SUMMARY_ROW, label)

    def _add_pending(self, row: Row) -> None:
        """Keep a row that is not data, until it is known to be a title, a header or a footer."""
        self._pending.append(row)
        if len(self._pending) > _MAX_PENDING_ROWS:
            line, cells = self._pending[0]
            raise InputError(
                f"{_MAX_PENDING_ROWS:,} rows from line {line:,} on are not data; the first starts"
                f" with {quoted(cells[0])}. The file needs one column of returns for each variant."
            )

    def _is_data(self, batch: Batch) -> bool:
        """Whether every row of the batch is data.

        To save time, only a column's distinct *shapes* are tested. A shape is a cell with every
        digit set to 1, such as 1111-11-11. So an impossible date such as 2024-02-31 is accepted
        here. It is refused later, in an error that gives its line number.
        """
        if self.key is not None:
            keys = batch.column(self.key) if self.key < batch.width else [""]
            if all(map(_is_time_or_number, shapes_of(keys))):
                return True
            return len(keys) == 1 and self._is_open_trade(batch.cells)
        if any(map(_is_remark, shapes_of(batch.column(0)))):
            return False
        if all(map(PLAIN_NUMBER.fullmatch, shapes_of(batch.column(batch.width - 1)))):
            return True
        return all(_is_mostly_numbers(cells) for _, cells in batch.rows())

    def _starts_table(self, cells: list[str]) -> bool:
        """Whether this row can be a table's first row of data.

        A date alone is not enough, since a line of a title, such as `Exported,2024-01-05`, may hold
        one too.
        """
        if self.key is None:
            return _is_mostly_numbers(cells)
        if not _is_time_or_number(self._key_cell(cells)):
            return self._is_open_trade(cells)
        if self._has_values(cells):
            return True
        # A row with a time but no values starts the table if either of the two rows above it looks
        # like a header, with a name for every column after the first.
        return any(
            len(above) >= len(cells) > 1 and all(above[1:]) for _, above in self._pending[-2:]
        )

    def _has_values(self, cells: list[str]) -> bool:
        """Whether the row has a number outside the key column."""
        return any(is_number(cell) for at, cell in enumerate(cells) if at != self.key)

    def _body(self, first: Batch) -> Iterator[Batch]:
        """A table's rows, from the batch `first` to the next table's header or the file's end."""
        width, top = first.width, first.row(0)[1]
        integer_columns = [at for at, cell in enumerate(top) if cell.isdecimal()]
        # A table in long form has one row per strategy and period, such as `mean,17,0.002`. The
        # rows of a strategy that is called "mean" look like rows of totals. They are kept as data
        # because they have a period number, which a row of totals lacks.
        is_long_form = self.key is None and is_text(top[0]) and bool(integer_columns)
        for batch, is_data in chain([(first, True)], self._batches):
            line, cells = batch.row(0)
            has_period_number = (
                is_long_form and len(cells) == width and cells[integer_columns[0]].isdecimal()
            )
            if not (is_data or has_period_number):
                self._add_pending((line, cells))
                continue
            if self._pending:
                if width > 1 and any(_is_header(pending, width) for _, pending in self._pending):
                    self._next_table_start = batch
                    return
                self._skip_remarks()
            self._last_data_row = batch.row(len(batch.lines) - 1)
            yield batch

    def _skip_remarks(self) -> None:
        """Skip pending rows that lie among the data. Refuse any that is not a comment or total."""
        for line, cells in self._pending:
            if not any(map(_is_remark, cells)):
                raise self._not_data_error(line, cells)
        self.skipped += self._pending
        self._pending = []

    def _key_cell(self, cells: list[str]) -> str:
        """The row's cell in the key column, or its first cell if there is no key column."""
        return cells[min(self.key or 0, len(cells) - 1)].strip()

    def _check_heading(self, heading: Heading) -> None:
        """Refuse a supposed header row that is really a first row of data with an invalid time.

        For example, `n/a,0.01,0.02` below `date,a,b` would otherwise be read as the header's second
        level. A row is suspect if the row above it is already a complete header, which does one of
        these things:

        - It names the time column.
        - It leaves the time column blank, and gives each other column a distinct name.
        """
        is_complete = False
        for row in heading.header or heading.title[-1:]:
            label, names = self._key_cell(row[1]), row[1][1:]
            self._refuse_broken_time(row, is_suspect=is_complete)
            has_distinct_names = len(set(names)) == len(names) and all(map(is_text, names))
            is_complete = (not label and has_distinct_names) or is_time_name(label)

    def _refuse_broken_time(self, row: Row, *, is_suspect: bool) -> None:
        """Refuse a row of data whose invalid time made it look like a heading or a footer.

        `is_suspect` says that the caller expects data at this row's place in the file. Otherwise,
        the row is examined only if its key cell resembles a date, or a spreadsheet's error such as
        #REF!.
        """
        line, cells = row
        if self.key is None or self.key >= len(cells):
            return
        if not is_suspect and not re.search(r"^[\d#]|\d{4}", self._key_cell(cells)):
            return
        if self._has_values(cells) and not any(map(_is_remark, cells)):
            raise self._not_data_error(line, cells)

    def _not_data_error(self, line: int, cells: list[str]) -> InputError:
        """The error for a line that lies among the data but is not data."""
        kind = "a number" if self.key is None else "a time"
        return InputError(
            f"Line {line:,} lies among the data, but {quoted(self._key_cell(cells))} is not {kind}."
            " Correct it, or delete the line."
        )


def trades_section(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Only the orders if the file is an Interactive Brokers statement, and otherwise every row."""
    top = list(islice(batches, _STATEMENT_BATCHES))
    starts = (cells[:2] for batch in top for _, cells in islice(batch.rows(), _STATEMENT_ROWS))
    is_statement = any(words(" ".join(start)) in _STATEMENT_STARTS for start in starts)
    return _statement_orders(chain(top, batches)) if is_statement else chain(top, batches)


def _statement_orders(batches: Iterator[Batch]) -> Iterator[Batch]:
    """The orders in an Interactive Brokers statement, as one table with one header.

    Each row of a statement starts with its section, its type and its level of detail, as in
    `Trades,Data,Order`. An order may be followed by rows for its fills, lots and subtotals. Those
    rows repeat the order's profit, and so are skipped. Each asset class has its own header, so
    cells are matched to columns by name.
    """
    names: list[str] = []  # the first header in the Trades section that has "Realized P/L"
    header: list[str] = []  # the current header, or empty outside the Trades section
    repeated_details = {"closedlot", "washsale"}
    for line, cells in chain.from_iterable(map(Batch.rows, batches)):
        section, row_type, detail = (cell.strip().lower() for cell in [*cells, "", ""][:3])
        if row_type == "header":
            header = cells if section == "trades" else []
            if not names and "realizedp/l" in map(header_key, header):
                names = header
                yield Batch([line], list(names))
            continue
        is_order = detail and detail not in repeated_details and row_type not in _NON_ORDER_TYPES
        if header and names and is_order:
            if detail == "order":  # in a statement that lists orders, a "trade" is only a fill
                repeated_details.add("trade")
            by_name = dict(zip(header, cells))
            yield Batch([line], [by_name.get(name, "") for name in names])


def _sample(batches: Iterator[Batch]) -> tuple[list[Row], list[Batch]]:
    """The file's first rows, and the batches that they were read from.

    Reading goes on until `_SAMPLE_ROWS` rows have a number, so that the sample reaches past a
    title.
    """
    rows, taken, with_numbers = [], [], 0
    for batch in batches:
        taken.append(batch)
        for row in batch.rows():
            rows.append(row)
            with_numbers += _has_number_near_edge(row[1])
            if with_numbers == _SAMPLE_ROWS or len(rows) == _MAX_PENDING_ROWS:
                return rows, taken
    return rows, taken


def _is_remark(cell: str) -> bool:
    return re.match(_REMARK, cell) is not None


@lru_cache(maxsize=1024)
def _is_time_or_number(cell: str) -> bool:
    return bool(PLAIN_NUMBER.fullmatch(cell.strip()) or as_time(cell.strip()))


def _is_mostly_numbers(cells: list[str]) -> bool:
    """Whether a row's first few cells include no text, or at least half of them are numbers."""
    few = cells[:_FEW_CELLS]
    return not any(map(is_text, few)) or 2 * sum(map(is_number, few)) >= len(few)


def _has_number_near_edge(cells: list[str]) -> bool:
    """Whether any of a row's first three cells or last two cells is a number."""
    return any(map(is_number, cells[-2:] + cells[:3]))


def _is_header(cells: list[str], width: int) -> bool:
    """Whether a row among the data is the header of a new table: it has names and no numbers."""
    return _names_most_columns(cells, width) and not any(map(is_number, cells[: _FEW_CELLS + 1]))


def _key_column(rows: list[list[str]]) -> int | None:
    """The position of the first column of times, or else of a leading column of row numbers."""
    rows = [cells for cells in rows if _has_number_near_edge(cells)] or rows
    middle = rows[len(rows) // 2 :][:5]
    found: Counter[int] = Counter(
        at
        for cells in middle
        for at in {*range(min(_EDGE_COLUMNS, len(cells))), *range(len(cells))[-_EDGE_COLUMNS:]}
        if not is_number(cells[at]) and as_time(cells[at].strip())
    )
    if times := [at for at, count in found.items() if 2 * count >= len(middle)]:
        return min(times)
    return 0 if _start_with_row_numbers(rows) else None


def _start_with_row_numbers(rows: list[list[str]]) -> bool:
    """Whether most rows start with a whole number, and these numbers ascend or descend."""
    firsts = [cells[0].strip() for cells in rows if len(cells) > 1]
    numbers = [int(cell) for cell in firsts if cell.isdecimal() and len(cell) < 25]
    is_ordered = sorted(numbers) in (numbers, numbers[::-1]) and len(set(numbers)) > 1
    are_whole = not any(is_number(cell) and not cell.isdecimal() for cell in firsts)
    return is_ordered and are_whole and 2 * len(numbers) > len(rows)


def _names_most_columns(cells: list[str], width: int) -> bool:
    """Whether a row names at least half of the columns, not counting the first column."""
    if width == 1:
        return len(cells) == 1 or not any(cells[1:])
    return 2 * sum(bool(cell.strip()) for cell in cells[1:width]) >= width - 1


def _split_heading(above: list[Row], first: list[str], key: int | None) -> Heading:
    """Split the rows above a table into its header and title. `first` is its first row of data."""
    width = max(at for at, cell in enumerate(first) if cell.strip()) + 1
    # Blank cells at the end of the row are normally padding, so `width` leaves them out. But a row
    # such as `2024-01-02,,` has blanks because its series start on a later date. Such blanks
    # count as columns, provided that they follow the key column or have names in the header.
    if width == 1 and (key == 0 or (above and _names_most_columns(above[-1][1], len(first)))):
        width = len(first)
    # `title` starts as the whole heading. The header's rows are then removed from its end.
    title = _normalised_heading(above, first, key, width)
    is_header = [_names_most_columns(cells, width) for _, cells in title[-2:]]
    # Below a header of several rows, pandas writes a nearly empty row that names the index.
    has_row_below_header = is_header == [True, False]
    index_names = title.pop()[1] if has_row_below_header else []
    if not any(is_header):
        return Heading([], [], title)
    names, header, levels = _take_header(title)
    for at, name in enumerate(index_names[: len(names)]):
        # The first cell of `index_names` names the index. Any later cell is taken as a unit, such
        # as USD, and is appended to its column's name.
        names[at] = "/".join(filter(None, (names[at], name))) if at else name or names[at]
    if len(levels) == 1:
        return Heading(names, header, title)
    # If the first column is the key column, each header row's first cell names that row's
    # parameter, as in `fast,5,5,10` above `slow,20,50,50`.
    level_names = [level[0] if key == 0 and not is_time_name(level[0]) else "" for level in levels]
    parameters = [parameters_of(level_names, values) for values in zip(*levels)]
    return Heading(names, header, title, parameters)


def _normalised_heading(
    above: list[Row], first: list[str], key: int | None, width: int
) -> list[Row]:
    """The rows above a table, with their cells stripped, and with three quirks corrected.

    - Below the header, there may be a row of units that has only dashes and blanks.
    - NumPy writes "# " before the first name in the header.
    - R writes no header cell for the column of row names.
    """
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in above]
    if key is not None and len(rows) > 1 and set(rows[-1][1]) == {"", "-"}:
        rows.insert(0, rows.pop())  # move the row of dashes to the top, where it counts as title
    last = rows[-1][1] if rows else [""]
    # NumPy starts a header with "# ", which is a cell of its own if spaces separate the cells.
    if last[0] == "#" and len(last) > len(first):
        del last[0]
    last[0] = last[0].removeprefix("# ")
    if key == 0 and first[-1].strip() and _lacks_first_name(last, width):
        last.insert(0, "")
    return rows


def _take_header(rows: list[Row]) -> tuple[list[str], list[Row], list[list[str]]]:
    """Remove the header from the end of `rows`, working upwards from its last row.

    The result has three parts: each column's name, with the levels joined by "/"; the rows that
    were removed; and the cells of each level, from the top down.
    """
    header = [rows.pop()]
    names = header[0][1]
    named = [at for at, name in enumerate(names) if at and name]
    levels = [names]
    while rows and named and rows[-1][0] == header[0][0] - 1 and not _is_title(rows[-1][1], names):
        level = rows[-1][1]
        if not all(at < len(level) and level[at] for at in named):
            # A spreadsheet saves a merged cell as its text followed by blanks, so a row with blanks
            # may be a level too. The row is accepted as a level only if some columns still have the
            # same name, and so need a further level to tell them apart.
            if len({names[at] for at in named}) == len(named) or not any(level[1:]):
                break
            level = _unmerged(level, len(names))
        levels.insert(0, [*level, *[""] * len(names)])
        names = ["/".join(filter(None, pair)) for pair in zip(levels[0], names)]
        header.insert(0, rows.pop())
    return names, header, levels


def _is_title(cells: list[str], names: list[str]) -> bool:
    """Whether the row above the header `names` is a title, rather than another level of names.

    A title's commas may happen to split it into as many cells as the header has.
    """
    needs_another_level = len(set(names)) < len(names)  # to tell the repeated names apart
    if needs_another_level or not cells[0] or not all(map(is_text, filter(None, cells))):
        return False
    is_sentence = cells[-1].endswith(".") or sum(" " in cell for cell in cells) > len(cells) / 2
    is_header_complete = is_time_name(names[0])
    return is_sentence or is_header_complete


def _lacks_first_name(cells: list[str], width: int) -> bool:
    """Whether a header has no cell for the column of row names, as in files that R writes."""
    return len(cells) == width - 1 > 1 and all(cells) and not re.search("(?i)date|time", cells[0])


def _unmerged(level: list[str], width: int) -> list[str]:
    """A header row with each merged cell's text in all of its columns, and not just the first."""
    names = [*level, *[""] * width][:width]
    for at in range(2, width):
        names[at] = names[at] or names[at - 1]
    return names


def _numeric_header_lines(sample: list[Row]) -> set[int]:
    """The line numbers of any header that consists of numbers, such as the lookbacks 5,10,20.

    Such a header can be told from data only by comparing its values with those below it.
    """
    # `start` is the first row with no text in its leading cells.
    start = next((i for i, (_, cells) in enumerate(sample) if not any(map(is_text, cells[:5]))), 0)
    if len(sample) < start + 3:
        return set()
    rows = [cells[:20] for _, cells in sample[start:]]
    has_header = start > 0 and _names_most_columns(sample[start - 1][1], len(rows[0]))
    if not has_header and len(rows[0]) > 1 and rows[0] == list(map(str, range(len(rows[0])))):
        return {sample[start][0]}  # pandas' default header of 0,1,2,...
    for count in range(min(_MAX_NUMERIC_HEADER_ROWS, len(rows) - 2), 0, -1):
        if all(
            _looks_like_parameters(row, rows[count:], is_whole_header=not has_header and count == 1)
            for row in rows[:count]
        ):
            return {line for line, _ in sample[start : start + count]}
    return set()


def _looks_like_parameters(
    cells: list[str], below: list[list[str]], *, is_whole_header: bool
) -> bool:
    """Whether a row of numbers looks like the values of a parameter, rather than like data.

    Its cells must have at most two decimals, and be unlike the values in `below`, which holds the
    later rows. `is_whole_header` says that this row would be the only row of the header.
    """
    if not all(re.fullmatch(r"\s*-?\d+(\.\d\d?)?\s*", cell) for cell in cells):
        return False
    values = [x for row in below for cell in row if (x := parse_number(cell, ".")) and x == x]
    if len(set(values)) < 2 or not any(value % 1 for value in values):
        return False
    low, high = min(values), max(values)
    is_distinct = is_whole_header and len(set(cells)) == len(cells)
    share_with_many_decimals = sum(round(value, 2) != value for value in values) / len(values)
    if (
        is_distinct
        and len(cells) > 1
        and len(values) >= 20
        and share_with_many_decimals > 0.9
        and low < 0
    ):
        return True  # a header such as 0.1,0.2 over rows of returns that have many decimals
    is_distinct_integers = is_distinct and "." not in "".join(cells)
    margin = (high - low) * (_SMALL_MARGIN if is_distinct_integers else _LARGE_MARGIN)
    outside = [not low - margin <= float(cell) <= high + margin for cell in cells if float(cell)]
    return bool(outside) and (any(outside) if is_distinct_integers else all(outside))
