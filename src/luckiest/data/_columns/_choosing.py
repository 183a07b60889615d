"""What `columns`, `exclude`, `benchmark` and `risk_free_column` name.

Each may name a column of a table. Failing that, it names a variant: one of a long table, or a file.
"""

from collections import Counter
from collections.abc import Hashable, Sequence

from luckiest._core import InputError, Note, listed, quoted
from luckiest.data._columns._clues import is_time_name
from luckiest.data._columns._roles import Choice, Role
from luckiest.data._names import Names
from luckiest.data._options import PanelOptions
from luckiest.data._sheet import Dataset
from luckiest.data._table import RawTable, are_numbers


def choose_columns(
    tables: Sequence[RawTable], options: PanelOptions
) -> tuple[list[Choice], PanelOptions]:
    """Each table's choice, and the options with only those names that fit no column."""
    if options.get("long") or not (options.get("columns") or options.get("exclude")):
        return [Choice(None, ())] * len(tables), options
    selected, other_columns = _find_columns(tables, options.get("columns") or ())
    excluded, other_exclude = _find_columns(tables, options.get("exclude") or ())
    choices = [
        Choice(own if any(selected) else None, left) for own, left in zip(selected, excluded)
    ]
    return choices, {**options, "columns": other_columns, "exclude": other_exclude}


def _find_columns(
    tables: Sequence[RawTable], labels: Sequence[Hashable]
) -> tuple[list[dict[int, None]], list[Hashable]]:
    """The positions that the labels name in each table, in order, and the labels that name none."""
    positions, unmatched = [], dict.fromkeys(labels)
    for table in tables:
        names, found = Names(column.name for column in table.columns), []
        # A pattern chooses among columns of values, so "d*" never takes the dates.
        values = [
            at
            for at, column in enumerate(table.columns)
            if are_numbers(column.cells) and not column.is_index and not is_time_name(column.name)
        ]
        if len(values) == 1:  # nothing to choose, so a pattern is for variants or files
            values = []
        for label in labels:
            if matches := names.matching(label, values):
                found += matches
                unmatched.pop(label, None)
        positions.append(dict.fromkeys(found))
    return positions, list(unmatched)


def choose_variants(data: Dataset, options: PanelOptions) -> Dataset:
    has_extra = any(options.get(name) is not None for name in ("benchmark", "risk_free_column"))
    if has_extra or options.get("columns") or options.get("exclude"):
        data = _chosen(data, options)
    names = [variant.name for sheet in data.sheets for variant in sheet.variants]
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise InputError(f"{count} variants are named {quoted(name)}. Give each its own name.")
    return data


def _chosen(data: Dataset, options: PanelOptions) -> Dataset:
    series = [one for sheet in data.sheets for one in sheet.series]
    names = Names(one.name for one in series)
    if (label := options.get("benchmark")) is not None and not any(s.is_benchmark for s in series):
        at = names.one("benchmark", label)
        series[at] = series[at]._replace(is_benchmark=True)
    label = options.get("risk_free_column")
    if label is not None and not any(one.role is Role.RATE for one in series):
        at = names.one("risk_free_column", label)
        series[at] = series[at]._replace(role=Role.RATE)

    excluded = set(names.every("exclude", options.get("exclude") or ()))
    selected = names.every("columns", options.get("columns") or ()) or range(len(series))
    variants = [at for at in selected if series[at].is_variant and at not in excluded]
    if not variants:
        raise no_variant_error(names.names)
    extras = [at for at, one in enumerate(series) if not one.is_variant]

    # Each sheet keeps its own series, and both come in the order in which they were asked for.
    sheet_of = [number for number, sheet in enumerate(data.sheets) for _ in sheet.series]
    kept = dict.fromkeys(variants + extras)
    sheets = {sheet_of[at]: data.sheets[sheet_of[at]]._replace(series=[]) for at in kept}
    for at in kept:
        sheets[sheet_of[at]].series.append(series[at])
    left = [one.name for at, one in enumerate(series) if at not in kept]
    return data._replace(sheets=list(sheets.values()), notes=[*data.notes, *excluded_notes(left)])


def no_variant_error(known: Sequence[str]) -> InputError:
    return InputError(
        f"No column of returns is left among {listed(known)}."
        " The data needs one column of numbers for each variant."
    )


def excluded_notes(names: Sequence[str]) -> list[Note]:
    text = f"Left out as asked, and not counted as trials: {listed(names)}."
    return [Note("excluded", text)] if names else []
