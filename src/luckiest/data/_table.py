"""The types that hold input on its way to becoming a `Panel`.

A file, frame or list is first read as a `RawTable` of `Column`s. The table's series are then put in
time order on one or more `Sheet`s, which together make a `Dataset`.

A *variant* is one of the strategies that were tried. A *wide* table has one column per variant, and
a *long* table has one row per variant and time.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from enum import Enum, auto
from typing import Any, NamedTuple

from luckiest._core import InputError, Note, Option, Part, format_time
from luckiest.data._cells import TextCells, take, tidy
from luckiest.data._names import Names

Place = Callable[[int], str]  # describes where a row came from, for a message

MAX_VALUES = 100_000_000
MAX_COLUMNS = 100_000
# Aligning series by time creates empty cells. The limit on their number is the larger of this
# constant and 20 times the number of filled cells.
MAX_EMPTY = 10_000_000
# A table with more columns than this is taken to be a parameter sweep, and not the output of a
# backtester or broker. It is never read as a known export or as a list of trades.
WIDEST_EXPORT = 100


class Role(Enum):
    """The part that a column plays in its table."""

    TIME = auto()  # a time, a part of a time such as the month, or a row number
    NAME = auto()  # text, which in a long table names the variants
    RETURNS = auto()
    LEVEL = auto()  # a price or an equity curve
    PROFIT = auto()  # in money
    RATE = auto()  # the risk-free rate, which is a return even if the other columns hold prices
    FLOWS = auto()  # money paid in or out
    OTHER = auto()  # not yet classified, or left out by the user


class Column(NamedTuple):
    """A named series of cells. Two columns are equal only if they are the same object."""

    name: str
    cells: Sequence[Any]  # the source's cells, later replaced by numbers and then by returns
    is_index: bool = False  # true for a frame's index, which is never a variant
    in_percent: bool = False  # the cells had % signs, and have already been divided by 100
    # The original text of numeric cells. If the numbers turn out to be names, "05" must stay "05".
    spellings: Sequence[str] | None = None
    label: Hashable = None  # the column's key in Python, such as a tuple, if that is not `name`
    parameters: Mapping[str, object] = {}
    role: Role = Role.OTHER
    is_benchmark: bool = False
    # The original header. `name` differs from it if the series is named after its file, or after a
    # variant in a long table.
    header: str = ""

    @property
    def is_variant(self) -> bool:
        return self.role not in (Role.RATE, Role.FLOWS) and not self.is_benchmark

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def labels(self) -> Sequence[str]:
        """The cells as names. A missing cell gives an empty string."""
        if isinstance(self.cells, TextCells):
            return self.cells
        if self.spellings:
            tidied = {text: tidy(text) for text in set(self.spellings)}
            return list(map(tidied.__getitem__, self.spellings))
        return [cell if isinstance(cell, str) else _as_name(cell) for cell in self.cells]


def _as_name(cell: object) -> str:
    """A cell that is not text, as a name: 5.0 gives "5", and NaN gives ""."""
    return "" if cell != cell else str(cell).removesuffix(".0")


class RawTable(NamedTuple):
    """A table as its source gave it, before its rows are ordered or its values checked."""

    columns: list[Column]
    lines: Sequence[int] | None = None  # each row's line in the file
    # Whether the source is a file or a frame, which may have columns of text besides its returns.
    is_file_or_frame: bool = True
    notes: tuple[Note, ...] = ()
    is_named: bool = True  # false for lists and arrays, which hold only unnamed variants
    # If several files are read, each is one backtest run. This is the file's name, less its suffix.
    run: str = ""
    row_numbers: range | None = None  # a pandas RangeIndex, which is not kept as a column
    tool: str = ""  # the known backtester or broker that wrote the table, as `_exports` names it
    result_columns: Sequence[str] = ()  # that tool's columns of returns, equity or profit
    # The columns of costs that have already been subtracted from the returns, equity or profit.
    settled_costs: Sequence[str] = ()

    def place(self, row: int) -> str:
        return f"row {row + 1:,}" if self.lines is None else f"line {self.lines[row]:,}"

    def names(self) -> Names:
        return Names(column.name for column in self.columns)

    def columns_with_role(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def noted(self, *notes: Note) -> "RawTable":
        return self._replace(notes=(*self.notes, *notes))


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that has too many columns or too many values."""
    if columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        raise InputError(
            f"The data has at least {columns:,} columns of {rows:,} rows. The limits are"
            f" {MAX_COLUMNS:,} columns and {MAX_VALUES:,} values. Resample to a lower frequency."
            " Or give fewer variants, and state how many were tried in all with ",
            Option("trials"),
            ".",
        )


def check_sparse_grid(rows: int, columns: int, filled: int) -> None:
    """Refuse to align series on a grid of rows by columns that would be huge and almost empty.

    `filled` is the number of cells that would have a value.
    """
    check_size(rows, columns)
    empty, limit = rows * columns - filled, max(MAX_EMPTY, 20 * filled)
    if empty > limit:
        raise InputError(
            f"Aligning these series by time would create {empty:,} empty cells for only"
            f" {filled:,} values, which is past the limit of {limit:,} empty cells. Look for a"
            " mistyped date, or resample to a lower frequency with ",
            Option("every"),
            ".",
        )


class TimeAxis(NamedTuple):
    """The *keys* that order the rows. A row's key is its time or its period number.

    If `is_dated` is true, the keys are datetimes. Otherwise they are either numbers, or ambiguous
    dates such as 01/02/2024, which may be in January or in February. Ambiguous dates are used to
    order the rows, but not for anything that needs the true date, such as resampling.
    """

    keys: Sequence[Any]
    is_dated: bool
    doubt: tuple[Part, ...] = ()  # the message to give if day and month cannot be told apart

    def period_numbers(self) -> Sequence[float] | None:
        """The keys if they are period numbers, or None if they are dates, even ambiguous ones."""
        return None if self.is_dated or self.doubt else self.keys

    def notes(self) -> list[Note]:
        """A note if day and month could not be told apart."""
        same = " The rows have the same order either way."
        return [Note("ambiguous-dates", *self.doubt, same)] if self.doubt else []


def show_key(key: Any) -> str:
    """A row's time or number, as text for a message."""
    return f"{key:.15g}" if isinstance(key, float | int) else format_time(key)


class Sheet(NamedTuple):
    """Series that share their rows, oldest first.

    Each later step, such as resampling or filling missing cells, takes a sheet and returns a sheet.
    """

    series: list[Column]
    timeline: TimeAxis | None
    place: Place

    @classmethod
    def on(cls, timeline: TimeAxis, series: list[Column]) -> "Sheet":
        """A sheet whose rows are identified in messages by their time, not by a line number."""
        return cls(series, timeline, lambda row: show_key(timeline.keys[row]))

    @property
    def periods(self) -> int:
        return len(self.series[0].cells)

    @property
    def variants(self) -> list[Column]:
        return [series for series in self.series if series.is_variant]

    def with_cells(self, values: Iterable[Sequence[Any]]) -> "Sheet":
        """The sheet with these values in place of each series' cells."""
        pairs = zip(self.series, values)
        series = [s if new is s.cells else s._replace(cells=new) for s, new in pairs]
        return self._replace(series=series)

    def only(self, rows: Sequence[int]) -> "Sheet":
        """The sheet with only these rows, in this order."""
        place = self.place  # capturing `self` would keep the other rows in memory
        part = self.with_cells(take(series.cells, rows) for series in self.series)
        timeline = self.timeline and self.timeline._replace(keys=take(self.timeline.keys, rows))
        return Sheet(part.series, timeline, lambda row: place(rows[row]))

    def dates(self, option: str) -> Sequence[datetime]:
        """The rows' dates. If there are none, the error says that `option` needs them."""
        if self.timeline and self.timeline.is_dated:
            return self.timeline.keys
        if self.timeline and self.timeline.doubt:
            raise InputError(*self.timeline.doubt)
        raise InputError(
            Option(option), " needs a column of dates. Name it with ", Option("time"), "."
        )


class Dataset(NamedTuple):
    """All the series of one input. A wide table gives one sheet, and a long one gives several."""

    sheets: list[Sheet]
    notes: Sequence[Note] = ()
    table: RawTable = RawTable([])  # the first source table, which an error may describe
    are_trades: bool = False  # whether the rows were read as closed trades
    reordered: bool = False  # whether the rows had to be sorted into time order
