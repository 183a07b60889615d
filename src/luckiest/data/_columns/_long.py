"""Long tables, with a row for each variant and time: which columns name them, and the split."""

from collections.abc import Hashable, Sequence
from itertools import accumulate, groupby, islice, pairwise
from typing import Any

from luckiest._core import InputError, Option, Part, listed, quoted
from luckiest.data._columns._roles import Cast, Choice, Role
from luckiest.data._columns._timeline import TimeAxis, show_key
from luckiest.data._names import find, parameters_in, parameters_of
from luckiest.data._options import PanelOptions, also_excluding
from luckiest.data._sheet import Sheet
from luckiest.data._table import Column, RawTable, are_numbers, check_size, distinct_cells

_MOST_TIMES = 0.75  # distinct times for each row; with more, the few repeats are mistakes
_FULL_GRID = 0.8  # rows for each pair of a name and a time


def name_columns(
    table: RawTable,
    cast: Cast,
    choice: Choice,
    timeline: TimeAxis | None,
    spare_times: list[Column],
    values: list[Column],
    options: PanelOptions,
) -> list[Column]:
    """The columns that name the variants, or none if the table is wide."""
    if long := options.get("long"):
        return [table.columns[find(table.columns, "long", label)] for label in long[:-2]]
    texts = [table.columns[at] for at in cast.playing(Role.NAME)]
    rows = len(values[0].cells)
    times = len(set(timeline.keys)) if timeline else rows
    names = [column for column in texts if 1 < _count([column]) < rows]
    if times == rows:
        # Variants need share no time, so one series beside names that repeat is still long.
        # A remark, which most rows leave blank, names nothing.
        names = [c for c in names if len(values) == 1 and _repeats(c)]
        names = [c for c in names if c.labels().count("") < rows / 2]
        if names and timeline is None:
            raise InputError(
                f"Column {quoted(names[0].name)} seems to name variants, but there is no time"
                " column to line them up by. Add one or, if this is one series, use ",
                also_excluding([name.name for name in names], options),
                ".",
            )
    elif timeline and times <= _MOST_TIMES * rows:
        value = values[0] if len(values) == 1 else max(values, key=lambda c: _count([c]))
        numbers = [column for column in spare_times if are_numbers(column.cells)]
        numbers += [column for column in values if column is not value]
        names = _telling_apart(timeline.keys, names, list(filter(_repeats, numbers)))
    if not names:
        # Selecting the column of values must not run the variants together into one series.
        if timeline is None or times == rows or len(values) > 1:
            return []
        others = [table.columns[at] for at in cast.playing(Role.OTHER) if at not in choice.excluded]
        return [column for column in others if _fills_grid(column, timeline.keys)][:1]

    names = [column for column in table.columns if column in names]
    values = [column for column in values if column not in names]
    may_be_trades = bool(options.get("capital")) and times * _count(names) != rows
    if len(values) > 1 or may_be_trades:
        time = table.columns[cast.times[0]].name
        raise InputError(
            f"The times repeat, or {listed([name.name for name in names])} may name variants. If"
            " each row is one variant at one time, name the columns, as in ",
            Option("long", [*(name.name for name in names), time, values[0].name]),
            ". If not, use ",
            also_excluding([name.name for name in names], options),
            ".",
        )
    return names


def _fills_grid(names: Column, keys: Sequence[Any]) -> bool:
    """Is this text, with one row for nearly every pair of a name and a time?"""
    is_full = len(keys) >= _FULL_GRID * len(set(keys)) * _count([names])
    return is_full and not are_numbers(names.cells) and _count([names], keys) == len(keys)


def _repeats(column: Column) -> bool:
    return 1 < _count([column]) <= len(column.cells) / 2


def _count(columns: Sequence[Column], keys: Sequence[Any] | None = None) -> int:
    """How many different rows these columns have, with or without the times."""
    cells = [column.cells if are_numbers(column.cells) else column.labels() for column in columns]
    if keys is not None:
        cells.append(keys)
    return len(distinct_cells(cells[0]) if len(cells) == 1 else set(zip(*cells)))


def _telling_apart(keys: Sequence[Any], texts: list[Column], numbers: list[Column]) -> list[Column]:
    """The fewest columns that tell apart the rows of one time, and those that follow from them."""
    candidates = texts + numbers
    if not candidates or (len(texts) == 1 and not numbers):
        return texts
    if _count(candidates, keys) < len(keys):
        return texts
    needed = candidates
    for column in sorted(candidates, key=lambda c: (c in texts, -_count([c]))):
        others = [other for other in needed if other is not column]
        if others and _count(others, keys) == len(keys):
            needed = others
    return [column for column in candidates if _count([*needed, column]) == _count(needed)]


def split(sheet: Sheet, names: list[Column], table: RawTable) -> list[Sheet]:
    """A long table as one sheet a variant, in the order in which they first appear."""
    labels = [name.labels() for name in names]
    rows_of = _rows_by_name(labels[0] if len(names) == 1 else list(zip(*labels)))
    check_size(1, len(rows_of))
    titles = [column.name for column in names]
    is_plain_name = len(names) == 1 and not are_numbers(names[0].cells)
    sheets = []
    for rows in rows_of:
        parts = [column[rows[0]] for column in labels]
        if not any(parts):
            raise InputError(f"There is no variant name on {table.place(rows[0])}. Fill it in.")
        name, own = "/".join(parts), sheet.only(rows)
        variant = own.series[0]._replace(
            name=name,
            label=None if table.lines else _label_in(rows[0], names),
            parameters=parameters_in(name) if is_plain_name else parameters_of(titles, parts),
        )
        sheets.append(own._replace(series=[variant, *own.series[1:]]))
    return sheets


def _rows_by_name(names: Sequence[Hashable]) -> list[Sequence[int]]:
    """Each name's rows. The two usual orders give ranges, which are far quicker to take."""
    distinct = distinct_cells(names)
    count, each = len(distinct), len(names) // len(distinct)
    if len(names) == count * each and names[count:] == names[:-count]:
        return [range(at, len(names), count) for at in range(count)]
    runs = [len(list(run)) for _, run in islice(groupby(names), count + 1)]
    if len(runs) == count:
        return [range(*ends) for ends in pairwise(accumulate(runs, initial=0))]
    rows_of: dict[Hashable, list[int]] = {name: [] for name in distinct}
    for row, name in enumerate(names):
        rows_of[name].append(row)
    return list(rows_of.values())


def _label_in(row: int, names: list[Column]) -> Hashable:
    cells = [column.cells[row] for column in names]
    parts = [int(x) if isinstance(x, float) and x.is_integer() else x for x in cells]
    return tuple(parts) if len(parts) > 1 else parts[0]


def repeated_time_error(sheet: Sheet) -> InputError:
    keys = sheet.timeline.keys if sheet.timeline else ()
    first_row: dict[Any, int] = {}
    row = next(at for at, key in enumerate(keys) if first_row.setdefault(key, at) != at)
    first, second = (sheet.place(at).partition(" (")[0] for at in (first_row[keys[row]], row))
    series = sheet.series[0]
    owner = "" if series.name == series.header else f" for {quoted(series.name)}"
    parts: list[Part] = [
        f"The time {show_key(keys[row])} is repeated{owner}, on {first} and {second}."
        " Keep one row for each variant and time"
    ]
    if sheet.timeline and sheet.timeline.is_dated:
        parts += ["; or, if the rows are trades, join them with ", Option("every", "day")]
    parts += ["; or, if more columns name the variants, list them all in ", Option("long")]
    return InputError(*parts, ", followed by the time and the value.")
