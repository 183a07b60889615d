"""A common interface to a strategy's input and output, whichever library they come from.

`find_lookahead` runs a strategy on all the data and on truncated copies, and compares the outputs.
It uses the `Table` class here to truncate the data, and to match the rows of two outputs.

A *stamp* is a row's time. In a table with no times, it is the row's pandas index label if the
labels are numeric, and otherwise the row's position. Several rows may share a stamp, as in a
long-format table with one row for each date and asset.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from luckiest._core import (
    Field,
    InputError,
    begins_with_a_time,
    columns_of,
    is_one_series,
    iso_time,
    levels_of,
    python_items,
    quoted,
    take_rows,
)


class Table(NamedTuple):
    """One of the tables in the data or the output."""

    name: str  # "weights/" for the table under the key "weights"; empty for a lone table
    source: Any  # the user's own object
    levels: list[Field]  # the levels of its pandas index, if it has one
    columns: list[Field]

    @property
    def rows(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    @property
    def time_field(self) -> Field | None:
        """The first index level that holds times, or else the first column that holds times."""
        fields = (*self.levels, *self.columns)
        # The columns may be a model's features, where "MAR24" could name a futures contract. So
        # `among_features` accepts text as a time only if the year comes first, as in "2024-03-01".
        return next((f for f in fields if begins_with_a_time(f.values, among_features=True)), None)

    def times(self) -> list[Any] | None:
        """Each row's time, or None if the table has none."""
        if (field := self.time_field) is None:
            return None
        index = field.values
        if hasattr(index, "to_pydatetime") and index.tz is None and not index.hasnans:
            return list(index.floor("us").to_pydatetime())  # far quicker than one at a time
        cells = python_items(field.values)
        datetime_of = {cell: iso_time(cell) for cell in set(cells)}
        if unread := [cell for cell, time in datetime_of.items() if time is None]:
            raise InputError(f"{quoted(unread[0])} is not a time. Give each row a datetime.")
        return [datetime_of[cell] for cell in cells]

    def labels(self) -> list[Any] | None:
        """Each row's label in a pandas index, or None without one."""
        return python_items(self.source.index) if hasattr(self.source, "iloc") else None

    def stamps(self) -> list[Any]:
        """Each row's stamp: its time, or else its numeric index label, or else its position."""
        if times := self.times():
            return times
        labels = python_items(self.levels[0].values) if self.levels else []
        is_numeric = labels and all(type(number) in (int, float) for number in labels)
        return labels if is_numeric else list(range(self.rows))

    def keys(self, stamps: list[Any]) -> list[tuple[Any, ...]]:
        """A unique key for each row, by which two outputs are matched.

        If the stamps are unique, the key is (stamp,). If they repeat, as in a long-format table,
        the key is (stamp, *text, n). Here `text` is the row's text cells, such as its ticker, and n
        counts the earlier rows that have the same stamp and text.
        """
        if len(set(stamps)) == len(stamps):
            return list(zip(stamps))
        time = self.time_field
        fields = [python_items(f.values) for f in (*self.levels, *self.columns) if f is not time]
        text_columns = [cells for cells in fields if isinstance(cells[0], str)]
        occurrences: Counter[tuple[Any, ...]] = Counter()
        keys = []
        for key in zip(stamps, *text_columns):
            keys.append((*key, occurrences[key]))
            occurrences[key] += 1
        return keys

    def take(self, rows: list[int]) -> Any:
        """A copy of these rows, in the type that the user gave."""
        if isinstance(self.source, Mapping):
            return {name: take_rows(values, rows) for name, values in self.source.items()}
        return take_rows(self.source, rows)


def tables_in(data: Any, name: str = "") -> list[Table]:
    """The tables in `data`, which is either one table, or a mapping or a tuple of tables."""
    if _holds_several_tables(data):
        parts = data.items() if isinstance(data, Mapping) else enumerate(data)
        return [table for key, part in parts for table in tables_in(part, f"{name}{key}/")]
    levels = levels_of(data) if hasattr(data, "iloc") else []
    return [Table(name, data, levels, _columns_in(data))]


def with_tables(data: Any, tables: Iterator[Any]) -> Any:
    """The reverse of `tables_in`: `data` with its tables replaced, in order, by `tables`."""
    if not _holds_several_tables(data):
        return next(tables)
    if isinstance(data, Mapping):
        return {key: with_tables(part, tables) for key, part in data.items()}
    return tuple(with_tables(part, tables) for part in data)


def _holds_several_tables(data: Any) -> bool:
    """Whether the data holds several tables.

    A dict of plain lists or 1-D arrays is one table, since one of its columns may hold the times
    for all the others. A dict of pandas Series is several tables, since each has its own index.
    """
    if isinstance(data, Mapping):
        return any(hasattr(part, "iloc") or not is_one_series(part) for part in data.values())
    return isinstance(data, tuple) and all(hasattr(part, "__len__") for part in data)


def _columns_in(data: Any) -> list[Field]:
    """The columns of a frame, a mapping, a series, an array, or a list of rows."""
    if (columns := columns_of(data)) is not None:
        return columns
    if isinstance(data, Mapping):
        if len(set(map(len, data.values()))) > 1:
            raise InputError(
                "The series in a mapping must be equally long, with one value for each row."
            )
        return list(map(Field, data, data.values()))
    if getattr(data, "ndim", 1) == 2:
        return list(map(Field, range(data.shape[1]), data.T))
    if not is_one_series(data):
        raise InputError(
            f"Expected a series, a table, or a mapping of them, not {quoted(data)}. The data and"
            " the strategy's output each need a row for each time."
        )
    return _columns_of_rows(data)


def _columns_of_rows(data: Any) -> list[Field]:
    """The columns of a sequence whose rows are mappings, sequences or single values."""
    first = next(iter(data), None)
    if isinstance(first, Mapping):
        return [Field(key, [row.get(key) for row in data]) for key in first]
    if is_one_series(first):
        return [Field(position, column) for position, column in enumerate(zip(*data))]
    return [Field(getattr(data, "name", None), data)]
