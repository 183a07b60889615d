"""The returns of the two passes: of fixed rules, or of trained models with a run for each seed."""

from dataclasses import replace
from typing import Any, NamedTuple

from luckiest._core import InputError, Note, Option, Window, check_windows_apart, listed, quoted
from luckiest.data import (
    Column,
    Panel,
    PanelOptions,
    Table,
    build_windows,
    check_options,
    find,
    take,
)
from luckiest.validation._records import key_of, unused_notes

_REQUIRED = ("candidate", "pass", "seed", "time", "return")
_ALIASES = {"date": "time", "returns": "return", "gross_exposure": "exposure"}


class PassRuns(NamedTuple):
    """One pass: a series for each candidate and seed."""

    returns: Panel
    exposures: Panel | None
    candidate_of: dict[str, str]  # by the series' name

    @classmethod
    def of_fixed_rules(cls, panel: Panel) -> "PassRuns":
        return cls(panel, None, {name: name for name in panel.names})


def read_passes(
    table: Table, options: PanelOptions, tail: Window, cascade: Window
) -> list[PassRuns]:
    """Passes A and B."""
    check_options(options)
    check_windows_apart(tail, cascade)
    windows = {"tail": tail, "cascade": cascade}
    columns = {key_of(column.name): column for column in table.columns}
    if not {"candidate", "pass"} <= set(columns):
        return list(map(PassRuns.of_fixed_rules, build_windows(table, options, windows)))
    for alias, key in (_ALIASES | {key_of(options.get("time") or "time"): "time"}).items():
        if alias in columns and key not in columns:
            columns[key] = columns.pop(alias)
    if absent := [name for name in _REQUIRED if name not in columns]:
        raise InputError(
            f"A file of runs needs the columns {listed(_REQUIRED)}. Add {listed(absent)}."
        )
    if options.get("missing") == "drop-variants":
        raise InputError(
            Option("missing", "drop-variants"),
            " would drop single seeds, and flatter their candidate. Leave it out whole, with ",
            Option("exclude"),
            ".",
        )
    table = table._replace(notes=(*table.notes, *unused_notes(columns, (*_REQUIRED, "exposure"))))
    rows = _rows_by_pass(table, columns, options)
    options = {**options, "columns": None, "exclude": None, "time": None}
    return [
        _one_pass(table, columns, own, options, dict([window]))
        for own, window in zip(rows, windows.items())
    ]


def _rows_by_pass(
    table: Table, columns: dict[str, Column], options: PanelOptions
) -> list[list[int]]:
    candidates = columns["candidate"].labels()
    known = [Column(name, ()) for name in dict.fromkeys(candidates)]
    kept = {known[find(known, "columns", name)].name for name in options.get("columns") or ()}
    left = {known[find(known, "exclude", name)].name for name in options.get("exclude") or ()}
    rows: dict[str, list[int]] = {"a": [], "b": []}
    letters, seeds = columns["pass"].labels(), columns["seed"].labels()
    rows_of = {letter: rows.get(key_of(letter).removeprefix("pass_")) for letter in set(letters)}
    for row, (name, letter, seed) in enumerate(zip(candidates, letters, seeds)):
        own = rows_of[letter]
        if own is None:
            raise InputError(f"The pass on {table.place(row)} is {quoted(letter)}. Write A or B.")
        if not name or not seed:
            raise InputError(
                f"The candidate or the seed is missing on {table.place(row)}. Fill it in."
            )
        if name not in left and (name in kept or not kept):
            own.append(row)
    if empty := [letter.upper() for letter, own in rows.items() if not own]:
        raise InputError(f"The file has no rows for pass {empty[0]}. Add them.")
    return list(rows.values())


def _one_pass(
    table: Table,
    columns: dict[str, Column],
    rows: list[int],
    options: PanelOptions,
    window: dict[str, Window],
) -> PassRuns:
    candidates, seeds = columns["candidate"].labels(), columns["seed"].labels()
    runs = [(candidates[row], seeds[row]) for row in rows]
    names = {run: "{}, seed {}".format(*run) for run in dict.fromkeys(runs)}
    keys = [
        Column("run", tuple(map(names.__getitem__, runs))),
        Column("time", take(columns["time"].cells, rows)),
    ]
    lines = table.lines and [table.lines[row] for row in rows]

    def panel_of(column: Column, options: PanelOptions) -> Panel:
        value = Column("value", take(column.cells, rows), in_percent=column.in_percent)
        part = table._replace(columns=[*keys, value], lines=lines)
        (panel,) = build_windows(part, {**options, "long": ["run", "time", "value"]}, window)
        return replace(panel, notes=tuple(note for note in panel.notes if note.code != "long-form"))

    returns = panel_of(columns["return"], options)
    if len(set(keys[1].cells)) > returns.periods:
        text = "Some times in the file were not used: a pass is judged only within "
        returns = returns.noted(Note("date-range", text, Option(*window), "."))
    exposures = None
    if "exposure" in columns:  # a blank is an exposure that was not given
        dates: Any = {key: options.get(key) for key in ("dayfirst", "monthfirst")}
        exposures = panel_of(columns["exposure"], dates | {"returns": True, "missing": "zero"})
    return PassRuns(returns, exposures, {name: run[0] for run, name in names.items()})
