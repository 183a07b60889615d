"""Whether a table is long, with a row for each variant and time, and which columns name them."""

from collections.abc import Sequence
from typing import Any

from luckiest._core import InputError, Option, Part, listed, quoted
from luckiest.data._columns._roles import Cast, Role
from luckiest.data._columns._timeline import Timeline, show_key
from luckiest.data._options import PanelOptions, also_excluding
from luckiest.data._sheet import Sheet
from luckiest.data._table import Column, Table, are_numbers


def name_columns(
    table: Table,
    cast: Cast,
    timeline: Timeline | None,
    spare_times: list[Column],
    values: list[Column],
    options: PanelOptions,
) -> list[Column]:
    """The columns that name the variants, or none if the table is wide."""
    texts = [table.columns[at] for at in cast.playing(Role.NAME)]
    rows = len(values[0].cells)
    times = len(set(timeline.keys)) if timeline else rows
    names = [column for column in texts if 1 < _count([column]) < rows]
    if times == rows:
        # Variants need share no time, so one series beside names that repeat is still long.
        names = [column for column in names if 2 * _count([column]) <= rows and len(values) == 1]
        if names and timeline is None:
            raise InputError(
                f"Column {quoted(names[0].name)} seems to name variants, but there is no time"
                " column to line them up by. Add one or, if this is one series, use ",
                also_excluding([name.name for name in names], options),
                ".",
            )
    elif timeline and 4 * times <= 3 * rows:
        value = max(values, key=lambda column: _count([column]))
        numbers = [c for c in spare_times if are_numbers(c.cells)] + [
            c for c in values if c is not value
        ]
        numbers = [column for column in numbers if 1 < _count([column]) <= rows // 2]
        names = _telling_apart(timeline.keys, names, numbers)
    if not names:
        return []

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


def plainly_long_by(unselected: list[Column], timeline: Timeline) -> list[Column]:
    """Selecting the column of values must not run the variants together into one series."""
    rows, times = len(timeline.keys), len(set(timeline.keys))
    for column in unselected if times < rows else ():
        is_full_grid = not are_numbers(column.cells) and 4 * times * _count([column]) <= 5 * rows
        if is_full_grid and _count([column], timeline.keys) == rows:
            return [column]
    return []


def _count(columns: Sequence[Column], keys: Sequence[Any] | None = None) -> int:
    """How many different rows these columns have, with or without the times."""
    cells = [column.cells if are_numbers(column.cells) else column.labels() for column in columns]
    if keys is not None:
        cells.append(keys)
    return len(set(cells[0] if len(cells) == 1 else zip(*cells)))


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
