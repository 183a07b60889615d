"""Files about candidates: their runs, folds and gate figures, and the rules that judge them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from luckiest._errors import InputError, Note, Option, counted, listed, quoted
from luckiest._panel import Panel
from luckiest._panel._build import build_windows
from luckiest._panel._options import PanelOptions, check_options
from luckiest._panel._roles import label_text
from luckiest._panel._table import Column, Table, find, take
from luckiest._reading._numbers import parse_number
from luckiest._reading._rows import read_rows
from luckiest._reading._source import Source, open_text
from luckiest._times import Window, check_windows_apart

_RUN_COLUMNS = ("candidate", "pass", "seed", "time", "return")
_FIGURES = ("pass_a_sharpe", "pass_b_sharpe", "pass_b_p10", "max_drawdown", "fold_correlation")
_PERIODS = ("pass_a_periods", "pass_b_periods")
_MOST_RECORDS = 100_000


class PassRuns(NamedTuple):
    """One pass: a series for each candidate and seed."""

    returns: Panel
    exposures: Panel | None
    candidate_of: dict[str, str]  # by the series' name


def read_passes(
    table: Table, options: PanelOptions, tail: Window, cascade: Window
) -> list[PassRuns]:
    """Passes A and B, from the runs of trained models or else from the returns of fixed rules."""
    check_options(options)
    check_windows_apart(tail, cascade)
    windows = {"tail": tail, "cascade": cascade}
    columns = {_key(column.name): column for column in table.columns}
    if not {"candidate", "pass"} <= set(columns):
        panels = build_windows(table, options, windows)
        return [PassRuns(panel, None, {name: name for name in panel.names}) for panel in panels]
    if absent := [name for name in _RUN_COLUMNS if name not in columns]:
        raise InputError(
            f"A file of runs needs the columns {listed(_RUN_COLUMNS)}. Add {listed(absent)}."
        )
    passes = [_key(label_text(cell)).removeprefix("pass_") for cell in columns["pass"].cells]
    for row, cell in enumerate(passes):
        if cell not in ("a", "b"):
            raise InputError(f"The pass on {table.place(row)} is {quoted(cell)}. Write A or B.")
    candidates = list(map(label_text, columns["candidate"].cells))
    wanted = _chosen(candidates, options)
    return [
        _one_pass(
            table,
            columns,
            [
                row
                for row, cell in enumerate(passes)
                if cell == letter and candidates[row] in wanted
            ],
            {**options, "columns": None, "exclude": None, "long": ["run", "time", "value"]},
            {option: window},
        )
        for letter, (option, window) in zip("ab", windows.items())
    ]


def _chosen(candidates: list[str], options: PanelOptions) -> set[str]:
    known = [Column(name, ()) for name in dict.fromkeys(candidates)]
    kept, left = (
        {known[find(known, option, name)].name for name in names or ()}
        for option, names in [
            ("columns", options.get("columns")),
            ("exclude", options.get("exclude")),
        ]
    )
    return (kept or set(candidates)) - left


def _one_pass(
    table: Table,
    columns: dict[str, Column],
    rows: list[int],
    options: PanelOptions,
    window: dict[str, Window],
) -> PassRuns:
    if not rows:
        raise InputError(
            "The file has no rows for the pass that tests ", Option(*window), ". Add them."
        )
    runs = list(zip(take(columns["candidate"].cells, rows), take(columns["seed"].cells, rows)))
    if blank := [row for row, run in zip(rows, runs) if any(cell != cell for cell in run)]:
        raise InputError(
            f"The candidate or the seed is missing on {table.place(blank[0])}. Fill it in."
        )
    names = {run: "{}, seed {}".format(*map(label_text, run)) for run in dict.fromkeys(runs)}
    keys = [
        Column("run", tuple(map(names.__getitem__, runs))),
        Column("time", take(columns["time"].cells, rows)),
    ]

    def panel_of(column: Column, options: PanelOptions) -> Panel:
        value = column._replace(name="value", cells=take(column.cells, rows))
        lines = table.lines and [table.lines[row] for row in rows]
        (panel,) = build_windows(
            table._replace(columns=[*keys, value], lines=lines), options, window
        )
        return replace(panel, notes=tuple(note for note in panel.notes if note.code != "long-form"))

    returns = panel_of(columns["return"], options)
    if (outside := len(rows) - len(returns.names) * returns.periods) > 0:
        text = f"Left out {counted(outside, 'row')} beyond "
        returns = returns.noted(Note("date-range", text, Option(*window), "."))
    exposures = None
    if "exposure" in columns:  # a blank is an exposure that was not given
        plain: Any = {key: options.get(key) for key in ("long", "dayfirst", "monthfirst")}
        exposures = panel_of(columns["exposure"], plain | {"returns": True, "missing": "zero"})
    return PassRuns(returns, exposures, {name: label_text(run[0]) for run, name in names.items()})


def read_gates(path: Source, encoding: str | None = None) -> list[dict[str, Any]]:
    """One record a candidate. An empty cell or an absent column is no evidence."""
    records = []
    for line, cells in _records(
        path, encoding, ("candidate", *_FIGURES[:2]), (*_FIGURES, *_PERIODS, "flags")
    ):
        flags = re.findall(r"[^\s,;|+]+", cells.get("flags", "").upper())
        record: dict[str, Any] = {
            key: _figure(line, key, cells[key]) for key in (*_FIGURES, *_PERIODS) if key in cells
        }
        is_known = flags and (flags == ["NONE"] or parse_number(cells["flags"], ".") is None)
        record["flags"] = [flag for flag in flags if flag != "NONE"] if is_known else None
        records.append({"name": cells["candidate"], **record})
    return records


def read_folds(path: Source, encoding: str | None = None) -> dict[str, list[tuple[float, float]]]:
    """For each candidate, the objective and the Sharpe ratio on each fold's held-out rows."""
    folds: dict[str, list[tuple[float, float]]] = {}
    seen = set()
    for line, cells in _records(path, encoding, ("candidate", "objective", "sharpe"), ("fold",)):
        fold = cells["candidate"], cells.get("fold", line)
        if fold in seen:
            raise InputError(
                f"Line {line:,} repeats a fold of {quoted(fold[0])}. Keep one row a fold."
            )
        seen.add(fold)
        pair = (
            _figure(line, "objective", cells["objective"]),
            _figure(line, "sharpe", cells["sharpe"]),
        )
        folds.setdefault(cells["candidate"], []).append(pair)
    return folds


def read_rules(path: Source) -> dict[str, Any]:
    import tomllib

    with open_text(path, None) as text:
        try:
            return tomllib.loads(text.read().removeprefix("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"The rules are not valid TOML: {error}.") from None


def _key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _records(
    path: Source, encoding: str | None, required: tuple[str, ...], optional: tuple[str, ...]
) -> Iterator[tuple[int, dict[str, str]]]:
    with open_text(path, encoding) as text:
        rows = read_rows(text)
        keys = next(
            (k for _, cells in rows if set(required) <= set(k := list(map(_key, cells)))), None
        )
        if keys is None:
            raise InputError(
                f"The file needs a header with the columns {listed(required)}. It may also have"
                f" {listed([key for key in optional if key not in required], 9)}."
            )
        if twice := [key for key in (*required, *optional) if keys.count(key) > 1]:
            raise InputError(f"Two columns are named {quoted(twice[0])}. Keep one.")
        for count, (line, cells) in enumerate(rows):
            record = dict(zip(keys, [*map(str.strip, cells), *[""] * len(keys)]))
            if count == _MOST_RECORDS:
                raise InputError(f"The file has more than the limit of {_MOST_RECORDS:,} rows.")
            if any(map(str.strip, cells[len(keys) :])) or not record["candidate"] or len(cells) < 2:
                raise InputError(
                    f"Line {line:,} does not fit the header: it needs a candidate, and"
                    f" {len(keys)} cells. Correct it, or delete it."
                )
            yield line, record


def _figure(line: int, key: str, cell: str) -> float:
    # These figures never reach a thousand, so a comma in one is a decimal comma.
    value = parse_number(cell, "," if "," in cell and key not in _PERIODS else ".")
    if value is None:
        raise InputError(f"{quoted(cell)} in {key!r} on line {line:,} is not a number. Correct it.")
    return value
