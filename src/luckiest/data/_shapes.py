"""Conversion of wide or long tables to sheets of series in time order.

A *variant* is one of the strategies that were tried. A *wide* table has one column per variant. A
*long* table has one row per variant and time, and one or more *name columns* that say which variant
each row belongs to. A `Sheet` is a set of series that share their rows. So a wide table gives one
sheet, and a long table gives one sheet per variant.

A `Clue` is the reason why a column was taken for a time column, such as that it holds dates. A list
of clues has the strongest first. A row's *key* is its time or period number.
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import accumulate, groupby, islice, pairwise
from operator import lt
from typing import Any

from luckiest._core import (
    InputError,
    Note,
    Option,
    as_time,
    counted,
    format_time,
    listed,
    quoted,
)
from luckiest.data._cells import SequenceCache, are_numbers, distinct_cells, known
from luckiest.data._names import is_cost, parameters_in, parameters_of, words
from luckiest.data._options import PanelOptions, also_excluding, stated_units
from luckiest.data._question import question
from luckiest.data._recognise import recognised, refuse_summary
from luckiest.data._roles import (
    ColumnChoice,
    choose_columns,
    choose_variants,
    excluded_notes,
    no_variant_error,
    value_role,
    with_roles,
)
from luckiest.data._table import (
    Column,
    Dataset,
    RawTable,
    Role,
    Sheet,
    TimeAxis,
    check_size,
    show_key,
)
from luckiest.data._times import Clue, read_timeline
from luckiest.data._trades import CLOSED_TRADES

# Columns of numbers are tried as name columns only if (distinct times) / (rows) is at most this
# ratio. Above it, few times are repeated, and those repeats are probably mistakes.
_MAX_TIMES_PER_ROW = 0.75
# The grid of names by times is full if at least this share of all (name, time) pairs have a row.
_FULL_GRID_SHARE = 0.8
# Variants can share their times without a full grid. Read the variant with the most rows first.
# At least this share of the remaining rows must then repeat a time that has already been seen.
_MIN_SHARED_TIMES = 0.75
# A long table should not repeat a (name, time) pair. In its first `_SAMPLE_ROWS` rows, the number
# of distinct pairs must be at least `_MIN_DISTINCT_PAIRS` times the number of rows.
_SAMPLE_ROWS = 2_000
_MIN_DISTINCT_PAIRS = 0.9
# Matches the header of a column that describes each row of one strategy, such as a trade's side.
_LABEL_HEADER = r"\b(reason|side|direction|action|signal|position|status|outcome|comment)\b"
# Matches the header of a column that names variants.
_VARIANT_HEADER = r"\b(strategy|strat|variant|config|model|system|run|trial|column)\b|^name$"


def dataset_of(tables: Sequence[RawTable], options: PanelOptions) -> tuple[Dataset, PanelOptions]:
    """The series in these tables, and the options with which to convert them to returns.

    The returned options are the user's, plus any that the table's backtester implies. For example,
    an exported equity curve implies `prices`.
    """
    if not all(table.columns and table.columns[0].cells for table in tables):
        raise InputError("The data has no periods. Give one row of returns for each period.")
    # `recognised` rearranges a known backtester's export, and adds the options that it implies.
    tables, options_by_table = zip(*(recognised(table, options) for table in tables))
    if len({tuple(stated_units(own)) for own in options_by_table}) > 1:
        raise InputError("The files come from different tools. Save them all in one unit.")
    # `variant_options` keeps the entries of `columns` and `exclude` that match no column's header.
    # They are matched later against the variants' names, such as those in a long table.
    choices, variant_options = choose_columns(tables, options_by_table[0])
    parts = []
    pool = SequenceCache()  # lets several files share one copy of their times
    for table, choice, own in zip(tables, choices, options_by_table):
        try:
            parts.append(_from_table(table, choice, own, pool))
        except InputError as error:
            # `table.run` is the file's name if several files are being read, and is otherwise "".
            raise with_file_name(table.run, error) from None
    data = parts[0]._replace(
        sheets=[sheet for part in parts for sheet in part.sheets],
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        reordered=any(part.reordered for part in parts),
    )
    return choose_variants(data, variant_options), options_by_table[0]


def with_file_name(run: str, error: InputError) -> InputError:
    """The error, prefixed with the name of its file if several files are being read."""
    if run:
        error.args = (f"In {quoted(run)}: ", *error.args)
    return error


def _from_table(
    table: RawTable, choice: ColumnChoice, options: PanelOptions, pool: SequenceCache
) -> Dataset:
    """One table's series, as one sheet if the table is wide, or one per variant if it is long."""
    if choice.selected is None and table.result_columns and not options.get("long"):
        # The user selected nothing, so select the columns where this backtester writes its results.
        positions = table.names().every("columns", table.result_columns)
        choice = choice._replace(selected=positions)
    table, clues = with_roles(table, choice, options)
    chosen = [table.columns[at] for at in choice.selected or range(len(table.columns))]
    # `value_role` says whether the options call for columns of prices, profits or returns.
    values = [c for c in chosen if c.role is value_role(options) and not c.is_benchmark]
    if not values:
        raise no_variant_error(table.names().names)
    excluded = [table.columns[at] for at in choice.excluded]

    timeline, spare_times = _timeline_of(table, clues, excluded, options, pool)
    # Dates or period numbers show that the rows are periods. Row numbers do not, since a summary
    # with one row of statistics per variant may have row numbers too.
    rows_are_periods = bool(clues) and clues[0][1] < Clue.ROW_NUMBERS  # a lower clue is stronger
    period_axis = timeline if rows_are_periods else None
    if table.is_file_or_frame and (not period_axis or _has_single_time(period_axis)):
        refuse_summary(values, [] if period_axis else table.columns_with_role(Role.NAME), options)

    names = _name_columns(table, period_axis, spare_times, values, excluded, options)
    sheet = _unordered_sheet(table, [column for column in values if column not in names], timeline)
    notes = [*table.notes, *(timeline.notes() if timeline else ())]
    notes += _left_out_notes(table, names, spare_times, options)
    sheets = [sheet]
    if names:
        sheets = _split_by_variant(sheet, names, table)
        text = (
            f"Read {counted(sheet.periods, 'row')} in long form, with names from"
            f" {listed([name.name for name in names])} and values from"
            f" {quoted(sheet.series[0].header)}."
        )
        notes.append(Note("long-form", text))
    sheets, old_order = _in_time_order(sheets, table, options)
    if old_order:
        notes.append(Note("reordered", f"The rows were {old_order}, and were put in time order."))
    if table.run:
        sheets = [_named_after(table.run, one, is_alone=len(sheets) == 1) for one in sheets]
    is_from_trades = CLOSED_TRADES in notes  # the note that profit is booked when a trade closes
    return Dataset(sheets, notes, table, is_from_trades, reordered=bool(old_order))


def _has_single_time(timeline: TimeAxis) -> bool:
    """Whether there are several rows, all at the same time."""
    return timeline.keys.count(timeline.keys[0]) == len(timeline.keys) > 1


def _timeline_of(
    table: RawTable,
    clues: list[tuple[Column, Clue]],
    excluded: list[Column],
    options: PanelOptions,
    pool: SequenceCache,
) -> tuple[TimeAxis | None, list[Column]]:
    """The table's time axis, or None if it has none, and the time columns that were not used."""
    times = [column for column, _ in clues]
    if not clues or clues[0][1] is Clue.INSUFFICIENT:  # such as a month's name with no year
        _refuse_excluded_newest_first(excluded)
        return TimeAxis(table.row_numbers, is_dated=False) if table.row_numbers else None, times
    timeline, spare_times = read_timeline(times, clues[0][1], table, options)
    if table.run:
        # Several files are being read. To save memory, files with equal times share one copy of
        # those times. Each time zone has its own copy, because the same instant may fall on
        # different days in different zones.
        zone = getattr(timeline.keys[0], "tzinfo", None)
        timeline = timeline._replace(keys=pool.shared(zone, timeline.keys))
    return timeline, spare_times


def _left_out_notes(
    table: RawTable, names: list[Column], spare_times: list[Column], options: PanelOptions
) -> list[Note]:
    """Notes on the columns that were not read, with a caveat if one of them is a cost."""
    notes, texts = [], table.columns_with_role(Role.NAME)
    if unused := [c for c in spare_times + texts if not c.is_index and c not in names]:
        shown = listed([column.name or "(unnamed)" for column in unused])
        text = f"Left out columns that hold times, row numbers or text: {shown}."
        notes.append(Note("ignored-columns", text))
    # `Role.OTHER` marks a column that was left out. `settled_costs` names the columns of costs that
    # are known to have been subtracted already.
    others = [c for c in table.columns_with_role(Role.OTHER) if c.name and c not in names]
    if not (options.get("long") or table.result_columns):
        unused_names = [c.name for c in others if c.name not in table.settled_costs]
        notes += excluded_notes(unused_names)
    costs = [c for c in others if is_cost(c.name) and c.name not in table.settled_costs]
    # A column of costs needs no caveat if all its numbers are zero or missing.
    if ignored := [c.name for c in costs if not are_numbers(c.cells) or any(known(c.cells))]:
        text = (
            f"The costs in {listed(ignored)} were not subtracted. Unless the result is net of them"
            " already, every figure is too high."
        )
        notes.append(Note("costs-not-applied", text, is_caveat=True))
    return notes


def _refuse_excluded_newest_first(excluded: list[Column]) -> None:
    """Refuse a table whose excluded column of dates shows that the rows are newest first.

    With no time column to sort them by, those rows would be read backwards.
    """
    for column in excluded:
        first, last = as_time(column.cells[0]), as_time(column.cells[-1])
        if first and last and first.date() > last.date():
            raise InputError(
                f"Column {quoted(column.name)} is left out, but shows that the rows are newest"
                " first. Do not exclude it, since a column of times is never read as a variant."
                " Name it with ",
                Option("time", column.name),
                ".",
            )


def _unordered_sheet(table: RawTable, values: list[Column], timeline: TimeAxis | None) -> Sheet:
    """One sheet of `values`, with any risk-free rate, cash flows and benchmarks, not yet sorted."""
    extras = table.columns_with_role(Role.RATE, Role.FLOWS) + [
        c for c in table.columns if c.is_benchmark
    ]
    numbers = {id(column): number for number, column in enumerate(table.columns, 1)}
    series = []
    for column in values + extras:
        name = column.name or f"column {numbers[id(column)]}"
        parameters = column.parameters or (parameters_in(name) if "=" in name else {})
        series.append(
            column._replace(name=name, header=name, parameters=parameters, spellings=None)
        )
    # The sheet keeps the closure below. If that captured `table`, every cell would stay in memory.
    source = table._replace(columns=[])

    def place(row: int) -> str:
        if timeline and timeline.is_dated:
            return f"{source.place(row)} ({format_time(timeline.keys[row])})"
        return source.place(row)

    return Sheet(series, timeline, place)


def _in_time_order(
    sheets: list[Sheet], table: RawTable, options: PanelOptions
) -> tuple[list[Sheet], str]:
    """Each sheet sorted by time, and a description of the original order if any had to change."""
    ordered: list[Sheet] = []
    old_order = ""
    for sheet in sheets:
        # If a sheet has the same times as the previous sorted sheet, it is already in order.
        # Variants usually do have the same times, so this saves most of the checks.
        is_checked = bool(ordered) and sheet.timeline == ordered[-1].timeline
        keys = sheet.timeline.keys if sheet.timeline and not is_checked else ()
        if sheet.timeline and not all(map(lt, keys, islice(keys, 1, None))):
            _refuse_repeated_time(sheet, sheet.timeline, table, options)
            if sorted(keys) != list(keys):
                is_newest_first = sorted(keys, reverse=True) == list(keys)
                old_order = "newest first" if is_newest_first else "out of order"
                # If the table is newest first, then so are any rows that share a time. The sort is
                # stable, so reversing the rows beforehand puts those rows in order too.
                rows = range(len(keys))[:: -1 if is_newest_first else 1]
                sheet = sheet.only(sorted(rows, key=keys.__getitem__))
        ordered.append(sheet)
    return ordered, old_order


def _named_after(run: str, sheet: Sheet, *, is_alone: bool) -> Sheet:
    """The sheet with its variants named after their file. `run` is the file's name.

    A file's only variant is named `run`. Several variants are each named "`run`/variant".
    `is_alone` says that the file gave no other sheet.
    """
    is_only = is_alone and len(sheet.variants) == 1

    def renamed(series: Column) -> Column:
        name = run if is_only else f"{run}/{series.name}"
        return series._replace(name=name, parameters={**parameters_in(run), **series.parameters})

    return sheet._replace(series=[renamed(s) if s.is_variant else s for s in sheet.series])


def _name_columns(
    table: RawTable,
    timeline: TimeAxis | None,
    spare_times: list[Column],
    values: list[Column],
    excluded: list[Column],
    options: PanelOptions,
) -> list[Column]:
    """The columns that name the variants, or an empty list if the table is wide.

    Without the option `long`, a column of text names variants only if those variants share their
    times. Otherwise the column may be just a label on the rows of one strategy, such as the side of
    a trade or the reason for its exit.
    """
    if long := options.get("long"):
        name_labels = long[:-2]  # the last two labels are those of the time and the value
        return [table.columns[table.names().one("long", label)] for label in name_labels]
    time_count = len(set(timeline.keys)) if timeline else len(values[0].cells)
    names = _candidate_name_columns(table, timeline, time_count, spare_times, values, excluded)
    if not names:
        return []
    titles = [column.name for column in names]
    if timeline is None:
        raise InputError(
            f"Column {quoted(titles[0])} seems to name variants, but there is no time column to"
            " line them up by. Add a time column. Or, if all the rows are one series, use ",
            also_excluding(titles, options),
            ".",
        )
    if _are_variant_names(names, timeline, time_count, table, options):
        if sum(column not in names for column in values) == 1:
            return names
        problem = (
            f"The times repeat. The names are in {listed(titles)}, but there are several columns"
            " of values."
        )
        # `question` builds an error that describes the table and asks how to read it. With
        # `are_trades`, the error also says what to do if the rows are trades.
        raise question(table, options, problem, are_trades=True)
    if all(re.search(_LABEL_HEADER, words(title)) for title in titles):
        return []
    problem = (
        f"The names in {listed(titles)} do not share their times, so they may not be variants."
    )
    advice = " If all the rows are of one strategy, add ", also_excluding(titles, options), "."
    raise question(table, options, problem, *advice, are_trades=True)


def _are_variant_names(
    names: list[Column], timeline: TimeAxis, time_count: int, table: RawTable, options: PanelOptions
) -> bool:
    """Whether the columns in `names` name variants, in a table with `time_count` distinct times.

    They name variants in either of these cases:

    - Splitting the rows by name gives series that have mostly the same times.
    - One of the columns has a header such as "strategy". This counts only if the first column holds
      text, the option `missing` allows gaps, and nothing suggests that the rows are trades.
    """
    may_be_trades = bool(options.get("capital")) or CLOSED_TRADES in table.notes
    has_variant_header = any(re.search(_VARIANT_HEADER, words(column.name)) for column in names)
    expects_gaps = options.get("missing", "refuse") != "refuse" and names[0].role is Role.NAME
    if has_variant_header and expects_gaps and not may_be_trades:
        return True
    # If one account trades many markets, those markets have trades on the same days, and could be
    # mistaken for variants. But on any given day most markets have no trade. So if the rows may be
    # trades, most (name, time) pairs must have a row.
    return _share_times(names, timeline.keys, time_count, needs_grid=may_be_trades)


def _candidate_name_columns(
    table: RawTable,
    timeline: TimeAxis | None,
    time_count: int,
    spare_times: list[Column],
    values: list[Column],
    excluded: list[Column],
) -> list[Column]:
    """The columns that would name the variants if the table were long.

    `time_count` is the number of distinct times, and `spare_times` are the columns that look like
    times but were not used to order the rows.
    """
    rows = len(values[0].cells)
    names = [
        column
        for column in table.columns_with_role(Role.NAME)
        if 1 < _count_distinct([column]) < rows
    ]
    if time_count == rows:
        # No time is repeated, but the table may still stack variants that cover different times.
        names = [c for c in names if len(values) == 1 and _has_repeated_values(c)]
        # A column of remarks, which is blank in most rows, does not name variants.
        names = [c for c in names if c.labels().count("") < rows / 2]
    elif timeline and time_count <= _MAX_TIMES_PER_ROW * rows:
        # The column with the most distinct values is taken to hold the returns or profits. The
        # other columns of numbers may be parameters that identify the variants.
        value = values[0] if len(values) == 1 else max(values, key=lambda c: _count_distinct([c]))
        others = [c for c in spare_times if are_numbers(c.cells)] + values
        parameters = [c for c in others if c is not value and _has_repeated_values(c)]
        names = _identifying_columns(timeline.keys, names, parameters)
    if names or timeline is None or len(values) > 1:
        return [column for column in table.columns if column in names]
    return _unselected_name_column(table, timeline.keys, time_count, excluded)


def _unselected_name_column(
    table: RawTable, keys: Sequence[Any], time_count: int, excluded: list[Column]
) -> list[Column]:
    """The first column of text that the user did not select but that names variants, if any.

    Without this check, selecting only the column of values would merge all the variants into one
    series.
    """
    for column in table.columns_with_role(Role.OTHER):
        if column in excluded or are_numbers(column.cells) or _count_distinct([column]) == 1:
            continue
        if time_count < len(keys) and _share_times([column], keys, time_count, needs_grid=True):
            return [column]
        if re.search(_VARIANT_HEADER, words(column.name)) and _has_repeated_values(column):
            return [column]
    return []


def _share_times(
    names: list[Column], keys: Sequence[Any], time_count: int, *, needs_grid: bool
) -> bool:
    """Whether the variants that these columns would name have one row each at the same times.

    `keys` has the time of each row, and `time_count` is the number of distinct times. If
    `needs_grid` is true, most (name, time) pairs must have a row. Otherwise a variant may start
    late or skip some times.
    """
    rows, sample = len(keys), [column.labels()[:_SAMPLE_ROWS] for column in names]
    if len(set(zip(keys, *sample))) < _MIN_DISTINCT_PAIRS * min(rows, _SAMPLE_ROWS):
        return False
    is_full = rows >= _FULL_GRID_SHARE * time_count * _count_distinct(names)
    if is_full or needs_grid:
        return is_full
    labels = [column.labels() for column in names]
    most_rows = max(Counter(labels[0] if len(names) == 1 else zip(*labels)).values())
    rows_with_repeated_time, rows_of_other_variants = rows - time_count, rows - most_rows
    return rows_with_repeated_time >= _MIN_SHARED_TIMES * rows_of_other_variants


def _has_repeated_values(column: Column) -> bool:
    """Whether a column has several distinct values, which appear at least twice each on average."""
    return 1 < _count_distinct([column]) <= len(column.cells) / 2


def _count_distinct(columns: Sequence[Column], keys: Sequence[Any] | None = None) -> int:
    """The number of distinct rows in these columns. `keys`, if given, counts as one more column."""
    cells = [column.cells if are_numbers(column.cells) else column.labels() for column in columns]
    if keys is not None:
        cells.append(keys)
    return len(distinct_cells(cells[0]) if len(cells) == 1 else set(zip(*cells)))


def _identifying_columns(
    keys: Sequence[Any], texts: list[Column], numbers: list[Column]
) -> list[Column]:
    """The columns that, together with the time, identify each row.

    The candidates are the columns in `texts` and `numbers`. If all of them together cannot identify
    each row, the result is `texts`. Otherwise:

    1. Candidates are dropped one at a time, for as long as the rest still identify each row.
    2. A dropped column is put back if it is constant within each variant, since it then describes
       the variant too. An example is a parameter `slow` that is always four times `fast`.
    """
    candidates = texts + numbers
    has_choice = bool(numbers) or len(texts) > 1
    if not has_choice or _count_distinct(candidates, keys) < len(keys):
        return texts
    needed = candidates
    for column in sorted(candidates, key=lambda c: (c in texts, -_count_distinct([c]))):
        others = [other for other in needed if other is not column]
        if others and _count_distinct(others, keys) == len(keys):
            needed = others
    return [
        column
        for column in candidates
        if _count_distinct([*needed, column]) == _count_distinct(needed)
    ]


def _split_by_variant(sheet: Sheet, names: list[Column], table: RawTable) -> list[Sheet]:
    """A long table as one sheet per variant, in the order in which they first appear."""
    labels = [name.labels() for name in names]
    rows_of = rows_by_name(labels[0] if len(names) == 1 else list(zip(*labels)))
    check_size(1, len(rows_of))
    titles = [column.name for column in names]
    is_plain_name = len(names) == 1 and not are_numbers(names[0].cells)
    is_from_file = bool(table.lines)  # only a file has line numbers
    sheets = []
    for rows in rows_of:
        parts = [column[rows[0]] for column in labels]
        if not any(parts):
            raise InputError(f"There is no variant name on {table.place(rows[0])}. Fill it in.")
        name, own = "/".join(parts), sheet.only(rows)
        variant = own.series[0]._replace(
            name=name,
            label=None if is_from_file else _variant_label_at(rows[0], names),
            parameters=parameters_in(name) if is_plain_name else parameters_of(titles, parts),
        )
        sheets.append(own._replace(series=[variant, *own.series[1:]]))
    return sheets


def rows_by_name(names: Sequence[Hashable]) -> list[Sequence[int]]:
    """The row numbers of each distinct name, in the order in which the names first appear.

    If the names repeat in a fixed cycle, or each name's rows are consecutive, the row numbers are
    returned as ranges, which are quick to slice with.
    """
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


def _variant_label_at(row: int, names: list[Column]) -> Hashable:
    """The original Python value that names this row's variant, such as 5 or the tuple (5, 20)."""
    cells = [column.cells[row] for column in names]
    parts = [int(x) if isinstance(x, float) and x.is_integer() else x for x in cells]
    return tuple(parts) if len(parts) > 1 else parts[0]


def _refuse_repeated_time(
    sheet: Sheet, timeline: TimeAxis, table: RawTable, options: PanelOptions
) -> None:
    """Refuse two rows with the same time, unless the option `every` will resample them into one."""
    keys, series = timeline.keys, sheet.series[0]
    if options.get("every") or len(set(keys)) == len(keys):
        return
    first_row: dict[Any, int] = {}
    row = next(at for at, key in enumerate(keys) if first_row.setdefault(key, at) != at)
    # A place reads like "line 7 (2024-01-31)". Cut off the time, which the message gives once.
    first, second = (sheet.place(at).partition(" (")[0] for at in (first_row[keys[row]], row))
    owner = "" if series.name == series.header else f" for {quoted(series.name)}"
    problem = (
        f"The time {show_key(keys[row])} is repeated{owner}, on {first} and {second}. Each variant"
        " needs one row for each period."
    )
    raise question(table, options, problem, are_trades=timeline.is_dated)
