"""Which column is the time, which are variants, and whether the table is wide or long."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from luckiest._core import InputError, Note, Option, counted, format_time, listed, quoted
from luckiest.data._options import PanelOptions
from luckiest.data._plausibility import refuse_summary, refuse_unaligned
from luckiest.data._table import NUMERIC, Column, Table, check_size, find, floats, is_missing, take
from luckiest.data._timeline import (
    Timeline,
    holds_clock,
    holds_row_numbers,
    holds_times,
    is_time_name,
    read_timeline,
)


class Wide(NamedTuple):
    """One column a series and one row a period, oldest first."""

    columns: list[Column]
    others: list[Column]  # times, row numbers and labels
    timeline: Timeline | None
    places: Sequence[int] | None  # each row's position in the table; None for long form and lists
    notes: list[Note]

    @property
    def times(self) -> Sequence[datetime] | None:
        return self.timeline.keys if self.timeline and self.timeline.is_dated else None


def to_wide(table: Table, options: PanelOptions) -> Wide:
    if not table.columns or not table.columns[0].cells:
        raise InputError("The data has no periods. Give one row of returns for each period.")
    if long := options.get("long"):
        name, time, value = (table.columns[find(table.columns, "long", part)] for part in long)
        return _pivot(table, name, read_timeline(time, table, options), value)
    if not table.is_named and options.get("time") is None:
        return Wide(table.columns, [], None, None, [])

    values, labels, counters, times = _sort_columns(table, options)
    notes = []
    if times:
        time = times[0]
        if clock := next(filter(holds_clock, labels), None):
            labels.remove(clock)
            time = time._replace(cells=tuple(map(_joined, time.cells, clock.cells)))
    elif table.is_export:
        refuse_summary(values, labels, options)
    timeline = read_timeline(time, table, options) if times else None
    repeating = [column for column in counters if len(set(column.cells)) < len(column.cells)]
    if timeline is None and labels and len(repeating) == 1:
        timeline = Timeline(repeating.pop().cells, is_dated=False)

    if timeline is None:
        refuse_unaligned(values, labels, options)
    elif len(set(timeline.keys)) < len(timeline.keys):
        name, value = _long_roles(table, timeline, values, labels + repeating)
        return _pivot(table, name, timeline, value)
    others = times + counters + labels
    if unused := [c.name or "(unnamed)" for c in others[bool(times) :] if not c.is_index]:
        text = f"Left out as times, row numbers or text, not returns: {listed(unused)}."
        notes.append(Note("ignored-columns", text))
    places: Sequence[int] = range(len(table.columns[0].cells))
    if timeline:
        order = sorted(places, key=timeline.keys.__getitem__)
        if order != list(places):
            was = "newest first" if order[::-1] == list(places) else "out of order"
            notes.append(Note("reordered", f"The rows were {was}, and were put in time order."))
            values = [column._replace(cells=take(column.cells, order)) for column in values]
            timeline, places = timeline._replace(keys=take(timeline.keys, order)), order
    return Wide(values, others, timeline, places, notes)


def _joined(day: Any, clock: Any) -> str:
    return (
        f"{day:.0f} {clock}" if isinstance(day, float) else f"{str(day).split(' 00:')[0]} {clock}"
    )


def _sort_columns(table: Table, options: PanelOptions) -> tuple[list[Column], ...]:
    """Values, labels, row numbers and times."""
    values, labels, counters, times = groups = tuple[list[Column], ...](([], [], [], []))
    stated = options.get("time")
    time_at = None if stated is None else find(table.columns, "time", stated)
    asked = {str(name).casefold() for name in options.get("columns") or ()}
    for at, column in enumerate(table.columns):
        is_asked = column.name.casefold() in asked and not is_time_name(column.name)
        if at == time_at:
            times.insert(0, column)
        elif is_asked and isinstance(column.cells, NUMERIC):
            values.append(column)
        elif holds_times(column, table, options):
            times.append(column)
        elif holds_row_numbers(column, table, options):
            counters.append(column)
        elif column.is_index or (table.is_export and _holds_labels(column)):
            labels.append(column)
        else:
            values.append(column._replace(name=column.name or f"column {at + 1}"))
    if time_at is None:
        times.sort(key=lambda column: isinstance(column.cells, NUMERIC))  # spelled dates are surer
    return groups


def _holds_labels(column: Column) -> bool:
    """Text, as opposed to numbers in a spelling that we cannot read, which must be refused."""
    if isinstance(column.cells, NUMERIC):
        return False
    almost_number = r"\W{0,3}[\d.,' ]+(e-?\d+)? ?(\W{0,2}|bps?|pct|[a-z]{3})|[a-z]{3} \W?[\d.,]+"
    is_text = all(isinstance(cell, str) or is_missing(cell) for cell in column.cells)
    return holds_clock(column) or (
        is_text and not any(re.fullmatch(almost_number, x.lower()) for x in set(column.labels()))
    )


def _long_roles(
    table: Table, timeline: Timeline, values: list[Column], labels: list[Column]
) -> tuple[Column, Column]:
    """The name and the value column of a table whose times repeat."""
    names = [column for column in labels if len(set(column.cells)) > 1]
    if not names and len(values) == 2:
        names = [c for c in values if all(not isinstance(x, float) or x % 1 == 0 for x in c.cells)]
        values = [column for column in values if all(column is not name for name in names)]
    if len(names) == len(values) == 1:
        return names[0], values[0]
    first_row: dict[Any, int] = {}
    row = next(i for i, key in enumerate(timeline.keys) if first_row.setdefault(key, i) != i)
    key = timeline.keys[row]
    raise InputError(
        f"The time {show_key(key)} is repeated, on {table.place(first_row[key])} and"
        f" {table.place(row)}. Keep one row a period or, if each row is one variant at one time,"
        " name the columns with ",
        Option("long", ["NAME", "TIME", "VALUE"]),
        ". A time that is spread over several columns must be joined into one.",
    )


def show_key(key: Any) -> str:
    return f"{key:.15g}" if isinstance(key, float) else format_time(key)


def _pivot(table: Table, name: Column, timeline: Timeline, value: Column) -> Wide:
    keys = sorted(set(timeline.keys))
    row_of = {key: row for row, key in enumerate(keys)}
    cells: dict[Any, list[Any]] = {}
    absent = float("nan")  # its own object, to tell a cell that was never set from a missing one
    for at, (label, key, cell) in enumerate(zip(name.labels(), timeline.keys, value.cells)):
        if label not in cells:
            if not label:
                raise InputError(f"{table.place(at).capitalize()} has no variant name. Fill it in.")
            check_size(len(keys), len(cells) + 1)
            cells[label] = [absent] * len(keys)
        series, row = cells[label], row_of[key]
        if series[row] is not absent:
            raise InputError(
                f"The time {show_key(key)} is repeated for {quoted(label)}, on {table.place(at)}."
                " Keep one row for each variant and time."
            )
        series[row] = cell
    store = floats if isinstance(value.cells, NUMERIC) else tuple
    columns = [
        value._replace(name=label, cells=store(series), spellings=None)
        for label, series in cells.items()
    ]
    text = (
        f"Read {counted(len(name.cells), 'row')} in long form, with names from {quoted(name.name)}"
        f" and values from {quoted(value.name)}."
    )
    return Wide(columns, [], timeline._replace(keys=tuple(keys)), None, [Note("long-form", text)])
