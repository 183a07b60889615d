"""From tables, wide or long, to sheets of series in time order."""

from collections.abc import Sequence
from itertools import islice
from operator import lt

from luckiest._core import InputError, Note, Option, counted, format_time, listed, quoted
from luckiest.data._columns._choosing import (
    choose_columns,
    choose_variants,
    excluded_notes,
    no_variant_error,
)
from luckiest.data._columns._clues import Clue, as_time
from luckiest.data._columns._exports import recognised, refuse_summary
from luckiest.data._columns._long import name_columns, repeated_time_error, split
from luckiest.data._columns._roles import Cast, Choice, Role, cast_of, value_role
from luckiest.data._columns._timeline import TimeAxis, read_timeline
from luckiest.data._names import parameters_in
from luckiest.data._options import PanelOptions
from luckiest.data._sheet import Dataset, Series, Sheet
from luckiest.data._table import Column, RawTable


def dataset_of(tables: Sequence[RawTable], options: PanelOptions) -> Dataset:
    if not all(table.columns and table.columns[0].cells for table in tables):
        raise InputError("The data has no periods. Give one row of returns for each period.")
    tables, own_options = zip(*(recognised(table, options) for table in tables))
    choices, remaining = choose_columns(tables, options)
    parts = []
    for table, choice, own in zip(tables, choices, own_options):
        try:
            parts.append(_from_table(table, choice, own))
        except InputError as error:
            raise in_run(table.run, error) from None
    data = parts[0]._replace(
        sheets=[sheet for part in parts for sheet in part.sheets],
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
    )
    return choose_variants(data, remaining)


def in_run(run: str, error: InputError) -> InputError:
    return InputError(f"In {quoted(run)}: ", *error.args) if run else error


def _from_table(table: RawTable, choice: Choice, options: PanelOptions) -> Dataset:
    cast = cast_of(table, choice, options)
    values = [at for at in cast.playing(value_role(options)) if at != cast.benchmark]
    if choice.selected is not None:
        place_of = {at: place for place, at in enumerate(choice.selected)}
        values.sort(key=place_of.__getitem__)
    if not values:
        raise no_variant_error([column.name for column in table.columns])

    def columns(positions: Sequence[int]) -> list[Column]:
        return [table.columns[at] for at in positions]

    timeline, spare = None, columns(cast.times)
    if cast.clue is not None:
        timeline, spare = read_timeline(spare, cast.clue, table, options)
    else:
        _refuse_hidden_order(columns(list(choice.excluded)))
    texts = columns(cast.playing(Role.NAME))
    has_periods = cast.clue not in (None, Clue.ROW_NUMBERS)
    if table.is_export and not has_periods and not options.get("returns"):
        refuse_summary(columns(values), texts)

    periods = timeline if has_periods else None
    names = name_columns(table, cast, choice, periods, spare, columns(values), options)
    values = [at for at in values if table.columns[at] not in names]
    sheet = _whole_sheet(table, cast, values, timeline)
    notes = [*table.notes, *(timeline.notes() if timeline else ())]
    if unused := [c for c in spare + texts if not c.is_index and c not in names]:
        shown = listed([column.name or "(unnamed)" for column in unused])
        text = f"Left out as times, row numbers or text, not returns: {shown}."
        notes.append(Note("ignored-columns", text))
    if names:
        sheets = _each_in_order(split(sheet, names, table), options)
        text = (
            f"Read {counted(sheet.periods, 'row')} in long form, with names from"
            f" {listed([name.name for name in names])} and values from"
            f" {quoted(sheet.series[0].header)}."
        )
        notes.append(Note("long-form", text))
    else:
        sheet, order_notes = _in_order(sheet, options)
        sheets, notes = [sheet], notes + order_notes
    if not options.get("long"):
        left_out = columns(cast.playing(Role.OTHER))
        notes += excluded_notes([c.name for c in left_out if c.name and c not in names])
    if table.run:
        sheets = [_named_after(table.run, one, is_alone=len(sheets) == 1) for one in sheets]
    split_by = [] if options.get("long") else [name.name for name in names]
    return Dataset(sheets, notes, table.is_export, table.is_named, bool(table.lines), split_by)


def _refuse_hidden_order(excluded: list[Column]) -> None:
    """People leave out the dates because they are no variant, not to read the rows backwards."""
    for column in excluded:
        first, last = as_time(column.cells[0]), as_time(column.cells[-1])
        if first and last and first.date() > last.date():
            raise InputError(
                f"Column {quoted(column.name)} is left out, but shows that the rows are newest"
                " first. It is never a variant, so name it with ",
                Option("time", column.name),
                ".",
            )


def _whole_sheet(
    table: RawTable, cast: Cast, values: list[int], timeline: TimeAxis | None
) -> Sheet:
    extras = cast.playing(Role.RATE, Role.FLOWS)
    if cast.benchmark is not None:
        extras.append(cast.benchmark)
    series = []
    for at in values + extras:
        column = table.columns[at]
        name = column.name or f"column {at + 1}"
        parameters = column.parameters or (parameters_in(name) if "=" in name else {})
        series.append(
            Series(
                name,
                cast.roles[at],
                column.cells,
                header=name,
                in_percent=column.in_percent,
                label=column.label,
                parameters=parameters,
                is_benchmark=at == cast.benchmark,
            )
        )
    source = table._replace(columns=[])  # the cells need not outlive their cleaning

    def place(row: int) -> str:
        if timeline and timeline.is_dated:
            return f"{source.place(row)} ({format_time(timeline.keys[row])})"
        return source.place(row)

    return Sheet(series, timeline, place)


def _in_order(sheet: Sheet, options: PanelOptions) -> tuple[Sheet, list[Note]]:
    """The one rule: rows are sorted by their time, whatever holds it."""
    if sheet.timeline is None:
        return sheet, []
    keys = sheet.timeline.keys
    if all(map(lt, keys, islice(keys, 1, None))):
        return sheet, []
    if not options.get("every") and len(set(keys)) < len(keys):
        raise repeated_time_error(sheet)
    if sorted(keys) == list(keys):
        return sheet, []
    if sorted(keys, reverse=True) == list(keys):
        was, order = "newest first", list(reversed(range(len(keys))))  # ties are reversed too
    else:
        was, order = "out of order", sorted(range(len(keys)), key=keys.__getitem__)
    note = Note("reordered", f"The rows were {was}, and were put in time order.")
    return sheet.only(order), [note]


def _each_in_order(sheets: list[Sheet], options: PanelOptions) -> list[Sheet]:
    """Variants usually share their times, and then one look at the order serves for all."""
    ordered: list[Sheet] = []
    for sheet in sheets:
        if not ordered or sheet.timeline != ordered[-1].timeline:
            sheet, _ = _in_order(sheet, options)
        ordered.append(sheet)
    return ordered


def _named_after(run: str, sheet: Sheet, *, is_alone: bool) -> Sheet:
    """A file's only variant takes the file's name. Several keep their own, after it."""
    is_only = is_alone and len(sheet.variants) == 1

    def renamed(series: Series) -> Series:
        name = run if is_only else f"{run}/{series.name}"
        return series._replace(name=name, parameters={**parameters_in(run), **series.parameters})

    return sheet._replace(series=[renamed(s) if s.is_variant else s for s in sheet.series])
