"""What `columns`, `exclude`, `benchmark` and `risk_free_column` name.

Each may name a column of a table. Failing that, it names a variant: one of a long table, or a file.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from luckiest._core import InputError, Note, listed, quoted
from luckiest.data._columns._clues import is_time_name
from luckiest.data._columns._roles import Choice, Role
from luckiest.data._names import Names
from luckiest.data._options import PanelOptions
from luckiest.data._sheet import Dataset, Series
from luckiest.data._table import Table, are_numbers


class Wanted(NamedTuple):
    """Names and patterns."""

    columns: Sequence[Hashable]
    exclude: Sequence[Hashable]

    @classmethod
    def of(cls, options: PanelOptions) -> "Wanted":
        return cls(options.get("columns") or (), options.get("exclude") or ())


def choose_columns(tables: Sequence[Table], options: PanelOptions) -> tuple[list[Choice], Wanted]:
    """Each table's choice, and the names that are left for the variants."""
    wanted = Wanted.of(options)
    if options.get("long") or not any(wanted):
        return [Choice(None, ())] * len(tables), wanted
    chosen = [_matches(table, wanted.columns) for table in tables]
    excluded = [_matches(table, wanted.exclude) for table in tables]
    selects = any(chosen)
    choices = [
        Choice(_positions(kept) if selects else None, _positions(left))
        for kept, left in zip(chosen, excluded)
    ]
    return choices, Wanted(_unmatched(wanted.columns, chosen), _unmatched(wanted.exclude, excluded))


def _matches(table: Table, labels: Sequence[Hashable]) -> dict[Hashable, list[int]]:
    """A pattern chooses among columns of values, so "d*" never takes the dates."""
    names = Names(column.name for column in table.columns)
    values = [
        at
        for at, column in enumerate(table.columns)
        if are_numbers(column.cells) and not column.is_index and not is_time_name(column.name)
    ]
    among = values if len(values) > 1 else []
    return {label: found for label in labels if (found := names.matching(label, among))}


def _positions(matches: dict[Hashable, list[int]]) -> dict[int, None]:
    return dict.fromkeys(at for found in matches.values() for at in found)


def _unmatched(
    labels: Sequence[Hashable], matches: list[dict[Hashable, list[int]]]
) -> list[Hashable]:
    return [label for label in labels if not any(label in found for found in matches)]


def choose_variants(data: Dataset, wanted: Wanted, options: PanelOptions) -> Dataset:
    series = [one for sheet in data.sheets for one in sheet.series]
    names = Names(one.name for one in series)
    if (label := options.get("benchmark")) is not None and not any(s.is_benchmark for s in series):
        at = names.one("benchmark", label)
        series[at] = series[at]._replace(is_benchmark=True)
    label = options.get("risk_free_column")
    if label is not None and not any(one.role is Role.RATE for one in series):
        at = names.one("risk_free_column", label)
        series[at] = series[at]._replace(role=Role.RATE)

    def positions(option: str, labels: Sequence[Hashable]) -> list[int]:
        found = []
        for label in labels:
            if not (matches := names.matching(label)):
                raise names.absent(option, label)
            found += matches
        return found

    excluded = set(positions("exclude", wanted.exclude))
    selected = positions("columns", wanted.columns) or range(len(series))
    variants = [at for at in selected if series[at].is_variant and at not in excluded]
    extras = [at for at, one in enumerate(series) if not one.is_variant]
    rank = {at: place for place, at in enumerate(dict.fromkeys(variants + extras))}
    _check_names([series[at] for at in rank if series[at].is_variant], names.names)

    sheets, start = [], 0
    for sheet in data.sheets:
        own = sorted(rank.keys() & range(start, start + len(sheet.series)), key=rank.__getitem__)
        start += len(sheet.series)
        if own:
            sheets.append((rank[own[0]], sheet._replace(series=[series[at] for at in own])))
    left = [one.name for at, one in enumerate(series) if at not in rank]
    return data._replace(
        sheets=[sheet for _, sheet in sorted(sheets, key=lambda pair: pair[0])],
        notes=[*data.notes, *excluded_notes(left)],
    )


def _check_names(variants: list[Series], known: Sequence[str]) -> None:
    if not variants:
        raise no_variant_error(known)
    name, count = Counter(variant.name for variant in variants).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} variants are named {quoted(name)}. Give each its own name.")


def no_variant_error(known: Sequence[str]) -> InputError:
    return InputError(
        f"No column of returns is left among {listed(known)}."
        " The data needs one column of numbers for each variant."
    )


def excluded_notes(names: Sequence[str]) -> list[Note]:
    text = f"Left out as asked, and not counted as trials: {listed(names)}."
    return [Note("excluded", text)] if names else []
