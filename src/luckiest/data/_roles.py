"""The rules that give each column of a table its role, such as a time, a name or returns.

docs/input.md has the guide for users. A *variant* is one of the strategies that were tried.

The options `columns` and `benchmark`, among others, refer to series by name. A name is looked up
first among the table's columns. If no column has that name, it is taken as the name of a file, or
of a variant in a long table (a table with one row per variant and time).
"""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from datetime import timedelta
from itertools import filterfalse
from typing import Any, NamedTuple

from luckiest._core import InputError, Note, listed, quoted
from luckiest.data._cells import TextCells, are_numbers, distinct_cells, is_missing
from luckiest.data._names import Names, labels_in
from luckiest.data._options import LIST_OPTIONS, PanelOptions
from luckiest.data._table import Column, Dataset, RawTable, Role
from luckiest.data._times import Clue, is_time_name, time_clue

# Matches a number in a form that cannot be parsed, such as "12 bps". A column of such cells
# must raise an error. So it does not count as text, since a column of text may just be left out.
_ALMOST_NUMBER = (
    r"(?!.*, )\W{0,3}[\d.,' ]+(e-?\d+)? ?(\W{0,2}|bps?|pct|[a-z]{3})|[a-z]{3} \W?[\d.,]+"
)


class ColumnChoice(NamedTuple):
    """The indexes of the columns that the options `columns` and `exclude` name in one table."""

    selected: Collection[int] | None  # None means every column, as when `columns` is not given
    excluded: Collection[int]


def value_role(options: PanelOptions) -> Role:
    """The role of the variants' values. The role depends on the options, and never on the values.

    For a file from a known backtester or broker, options such as `prices` have already been set.
    """
    if options.get("prices"):
        return Role.LEVEL
    return Role.PROFIT if options.get("capital") else Role.RETURNS


def with_roles(
    table: RawTable, choice: ColumnChoice, options: PanelOptions
) -> tuple[RawTable, list[tuple[Column, Clue]]]:
    """The table with each column's role set, and a list of its time columns.

    Each time column comes with its *clue*, which is the evidence that it holds times. The column
    with the strongest clue is first.
    """
    option_names_a_column = any(options.get(name) is not None for name in ("time", "long", "flows"))
    is_list_or_array = not table.is_named
    if is_list_or_array and not (option_names_a_column or choice.selected or choice.excluded):
        role = value_role(options)
        return table._replace(columns=[c._replace(role=role) for c in table.columns]), []
    names = table.names()
    stated = _stated_roles(names, options)
    # If a benchmark's name matches no column, it may still match a variant of a long table, or a
    # file. `choose_variants` looks it up there.
    columns_named = names.named  # gives the indexes of the columns with a name, if there are any
    labels_of_columns = filter(columns_named, labels_in(options.get("benchmark")))
    # `names.one` gives the index of the column with a name, and refuses a missing or shared name.
    benchmarks = [names.one("benchmark", label) for label in labels_of_columns]
    stated = dict.fromkeys(benchmarks, value_role(options)) | stated
    columns, times = [], []
    for at, column in enumerate(table.columns):
        role, clue = _role_of(table, at, stated.get(at), choice, options)
        columns.append(column._replace(role=role, is_benchmark=at in benchmarks))
        if clue is not None:
            times.append((columns[at], clue))

    def priority(time: tuple[Column, Clue]) -> tuple[Clue, int]:
        """A sort key that puts the strongest clue first.

        A *counter* is a column such as 0, 1, 2, 0, 1, 2, which may number each variant's periods.
        A column of random seeds can look like a counter too, but usually has fewer distinct values.
        So counters are sorted with the most distinct values first.
        """
        column, clue = time
        return clue, -len(set(column.cells)) if clue is Clue.COUNTER else 0

    return table._replace(columns=columns), sorted(times, key=priority)


def _role_of(
    table: RawTable, at: int, stated: Role | None, choice: ColumnChoice, options: PanelOptions
) -> tuple[Role, Clue | None]:
    """A column's role, by the first rule that fits, and its clue if it is a column of times.

    `at` is the column's index, and `stated` is the role that an option gives it, if any.
    """
    column = table.columns[at]
    if stated is not None:
        return stated, Clue.STATED if stated is Role.TIME else None
    if at in choice.excluded or options.get("long"):
        return Role.OTHER, None
    is_selected = choice.selected is not None and at in choice.selected
    # A selected column of numbers counts as times only if it has a header such as "date".
    clue = time_clue(
        column, table, prices=bool(options.get("prices")), needs_time_header=is_selected
    )
    if clue is not None:
        return Role.TIME, clue
    if choice.selected is not None and not is_selected:
        return Role.OTHER, None
    if column.is_index or (table.is_file_or_frame and holds_text(column)):
        return Role.NAME, None
    return value_role(options), None


def _stated_roles(names: Names, options: PanelOptions) -> dict[int, Role]:
    """The roles that options give to columns, by the index of the column."""
    stated = {}
    if long := options.get("long"):  # the columns of a long table, as in [strategy, date, return]
        roles = [Role.NAME] * (len(long) - 2) + [Role.TIME, value_role(options)]
        stated = {names.one("long", label): role for label, role in zip(long, roles)}
    for option, role in (("time", Role.TIME), ("flows", Role.FLOWS)):
        if (label := options.get(option)) is not None:
            stated[names.one(option, label)] = role
    # If the risk-free rate's name matches no column, it may still match a variant of a long table,
    # or a file. `choose_variants` looks it up there.
    if (label := options.get("risk_free_column")) is not None and names.named(label):
        stated[names.one("risk_free_column", label)] = Role.RATE
    return stated


def holds_text(column: Column) -> bool:
    """Whether most of a column's distinct cells are text.

    A timedelta counts as text, since it cannot be a return. A number with a unit, such as "12 bps",
    does not count as text.
    """
    if are_numbers(column.cells):
        return False
    kinds = {str} if isinstance(column.cells, TextCells) else set(map(type, column.cells))
    if not all(issubclass(kind, str | float | timedelta) for kind in kinds):
        return False
    known = [cell for cell in distinct_cells(column.cells) if not is_missing(cell)]
    numbers = sum(
        isinstance(cell, float) or bool(re.fullmatch(_ALMOST_NUMBER, str(cell).lower()))
        for cell in known
    )
    return not numbers or 2 * numbers < len(known)


def named_by(table: RawTable, options: PanelOptions, *keys: str) -> list[Column]:
    """The columns that the options in `keys` name, exactly or by pattern, in the order given."""
    labels: list[Any] = []
    for key in keys:
        given: Any = options.get(key)
        labels += (given or ()) if key in LIST_OPTIONS else labels_in(given)
    (indexes,), _ = _find_columns([table], labels)
    return [table.columns[at] for at in indexes]


def columns_left(table: RawTable, options: PanelOptions, *keys: str) -> list[Column]:
    """The table's columns, except those named by the option `exclude` or an option in `keys`."""
    named = named_by(table, options, "exclude", *keys)
    return [column for column in table.columns if column not in named]


def choose_columns(
    tables: Sequence[RawTable], options: PanelOptions
) -> tuple[list[ColumnChoice], PanelOptions]:
    """The columns that are chosen in each table, and the options that remain to be applied.

    In the returned options, `columns` and `exclude` keep only the names that matched no column.
    `choose_variants` later matches those names against variants and files.
    """
    if options.get("long"):  # `long` chooses the columns, so `columns` and `exclude` name variants
        return [ColumnChoice(None, ())] * len(tables), options
    selected, unmatched_columns = _find_columns(tables, options.get("columns") or ())
    excluded, unmatched_exclude = _find_columns(tables, options.get("exclude") or ())
    choices = [
        ColumnChoice(own_selected if any(selected) else None, own_excluded)
        for own_selected, own_excluded in zip(selected, excluded)
    ]
    return choices, {**options, "columns": unmatched_columns, "exclude": unmatched_exclude}


def _find_columns(
    tables: Sequence[RawTable], labels: Sequence[Hashable]
) -> tuple[list[dict[int, None]], list[Hashable]]:
    """The indexes of the columns that the labels match in each table, and the unmatched labels.

    Each table's indexes are the keys of a dict, which serves as an ordered set.
    """
    positions, unmatched = [], dict.fromkeys(labels)
    for table in tables:
        names, found = table.names(), []
        # A pattern matches only columns of values, so "d*" never selects the dates.
        values = [
            at
            for at, column in enumerate(table.columns)
            if are_numbers(column.cells) and not column.is_index and not is_time_name(column.name)
        ]
        # If there is only one column of values, patterns are not matched against it. They must be
        # meant for the variants of a long table, or for the names of files.
        if len(values) == 1:
            values = []
        for label in labels:
            if matches := names.matching(label, values):
                found += matches
                unmatched.pop(label, None)
        positions.append(dict.fromkeys(found))
    return positions, list(unmatched)


def choose_variants(data: Dataset, options: PanelOptions) -> Dataset:
    """The data with only the variants that the options choose. A duplicate name is refused."""
    has_benchmark_or_rate = any(
        options.get(name) is not None for name in ("benchmark", "risk_free_column")
    )
    if has_benchmark_or_rate or options.get("columns") or options.get("exclude"):
        data = _apply_variant_names(data, options)
    names = [variant.name for sheet in data.sheets for variant in sheet.variants]
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise InputError(f"{count} variants are named {quoted(name)}. Give each its own name.")
    return data


def _apply_variant_names(data: Dataset, options: PanelOptions) -> Dataset:
    """The data after applying the options that name variants rather than columns."""
    series = [one for sheet in data.sheets for one in sheet.series]
    names = Names(one.name for one in series)
    _mark_benchmarks_and_rate(series, names, options)

    # `names.every` gives the indexes of all the series that match these names or patterns.
    excluded = set(names.every("exclude", options.get("exclude") or ()))
    selected = names.every("columns", options.get("columns") or ()) or range(len(series))
    variants = [at for at in selected if series[at].is_variant and at not in excluded]
    if not variants:
        raise no_variant_error(names.names)
    left_out = sorted({at for at, one in enumerate(series) if one.is_variant} - set(variants))

    # A sheet is a set of series that share their rows, such as those of one file. Its flows
    # (deposits and withdrawals) belong to its own variants. So if all those variants are left out,
    # the flows are left out too.
    sheet_of = [number for number, sheet in enumerate(data.sheets) for _ in sheet.series]
    emptied = {sheet_of[at] for at in left_out} - {sheet_of[at] for at in variants}
    non_variants = [
        at
        for at, one in enumerate(series)
        if not one.is_variant and not (one.role is Role.FLOWS and sheet_of[at] in emptied)
    ]

    # Each sheet keeps its own series. Sheets and series are put in the order that the user asked
    # for.
    kept = dict.fromkeys(variants + non_variants)
    sheets = {sheet_of[at]: data.sheets[sheet_of[at]]._replace(series=[]) for at in kept}
    for at in kept:
        sheets[sheet_of[at]].series.append(series[at])
    notes = [*data.notes, *excluded_notes([series[at].name for at in left_out])]
    return data._replace(sheets=list(sheets.values()), notes=notes)


def no_variant_error(known: Sequence[str]) -> InputError:
    return InputError(
        f"No column of returns is left among {listed(known)}."
        " The data needs one column of numbers for each variant."
    )


def _mark_benchmarks_and_rate(series: list[Column], names: Names, options: PanelOptions) -> None:
    """Mark, in place, the series that the options name as benchmarks or as the risk-free rate."""
    # `with_roles` has marked some benchmarks already. They are recognised by their column's header,
    # because a series may since have been renamed after its file.
    already_marked = Names(one.header for one in series if one.is_benchmark)
    for label in filterfalse(already_marked.named, labels_in(options.get("benchmark"))):
        at = names.one("benchmark", label)
        series[at] = series[at]._replace(is_benchmark=True)
    label = options.get("risk_free_column")
    if label is not None and not any(one.role is Role.RATE for one in series):
        at = names.one("risk_free_column", label)
        series[at] = series[at]._replace(role=Role.RATE)


def excluded_notes(names: Sequence[str]) -> list[Note]:
    """A note on what the user left out, if anything."""
    text = f"Left out as asked, and not counted as trials: {listed(names)}."
    return [Note("excluded", text)] if names else []
