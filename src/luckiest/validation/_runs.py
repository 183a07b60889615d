"""The returns of the two passes, from a file: of fixed rules, or of models run with each seed."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from luckiest._core import (
    InputError,
    Note,
    Option,
    Window,
    as_time,
    check_windows_apart,
    format_time,
    listed,
    parse_window,
    quoted,
    window_rows,
)
from luckiest.data import (
    MAX_VALUES,
    Column,
    Names,
    Panel,
    PanelOptions,
    RawTable,
    Source,
    as_panel,
    build_windows,
    check_options,
    read_table,
)
from luckiest.validation._evidence import Form, PassReturns, check_form, of_fixed_rules, outside
from luckiest.validation._records import key_of, unused_notes

_REQUIRED = ("candidate", "pass", "seed", "time", "return")
_ALIASES = {"date": "time", "returns": "return", "gross_exposure": "exposure"}
_ABOUT_THE_FILE = ("columns", "exclude", "time", "long")  # options that this module applies itself


class _Places(NamedTuple):
    """Where one pass lies in the file."""

    times: list[Any]  # each distinct time, as it was written
    rows: dict[str, list[int | None]]  # for each run, its row at each of those times
    candidates: dict[str, str]  # for each run


def read_passes(
    path: Source,
    options: PanelOptions,
    *,
    tail: Window,
    cascade: Window,
    form: Form = "cascade-strict",
    test: Window | None = None,
    table: int | None = None,
    encoding: str | None = None,
) -> tuple[PassReturns, PassReturns]:
    """Passes A and B, from a file of runs or of fixed rules' returns."""
    check_form(form, test)
    cells = read_table(path, table, encoding)
    check_options(options)
    check_windows_apart(tail, cascade)
    if options.get("start") or options.get("end"):
        raise InputError(
            "The windows choose the dates. Leave out ", Option("start"), " and ", Option("end"), "."
        )
    option_b, window_b = ("cascade", cascade) if test is None else ("test", test)
    cut = None if test is None else cascade
    if not _holds_runs(cells, options):
        in_a, in_b = build_windows(cells, options, {"tail": tail, option_b: window_b})
        return of_fixed_rules([in_a]), of_fixed_rules(outside(in_b, cut))
    runs = _RunsFile(cells, options)
    return runs.one_pass("A", "tail", tail, None), runs.one_pass("B", option_b, window_b, cut)


def _holds_runs(table: RawTable, options: PanelOptions) -> bool:
    keys = {key_of(column.name) for column in table.columns}
    return "pass" in keys and ("candidate" in keys or bool(options.get("long")))


class _RunsFile:
    """A row for each candidate, pass, seed and time. A run is one candidate with one seed."""

    def __init__(self, table: RawTable, options: PanelOptions) -> None:
        _check_options_fit_runs(options)
        self._table, self._options = table, options
        self._columns, self._unused = _columns_by_role(table, options)
        self._candidates = self._columns["candidate"].labels()
        self._seeds = self._columns["seed"].labels()
        self._rows = self._rows_by_pass()

    def one_pass(self, letter: str, option: str, window: Window, cut: Window | None) -> PassReturns:
        places = self._places(letter)
        returns = self._series("return", places)
        start, end = parse_window(option, window)
        within: PanelOptions = {"start": start and start.first, "end": end and end.last}
        first_run = next(iter(returns))
        every_time = self._unjudged(places, {first_run: returns[first_run]}, {})
        window_rows(option, window, every_time.require_times("A pass"))
        if self._options.get("missing", "refuse") == "refuse":
            self._refuse_gaps(places, returns, within)

        options: Any = {
            name: value for name, value in self._options.items() if name not in _ABOUT_THE_FILE
        }
        notes = [*self._table.notes, *self._unused]
        if self._columns["return"].in_percent:  # and so fractions by now
            options |= {"percent": False, "returns": not options.get("prices")}
            notes.append(Note("percent", "Converted percent to fractions."))
        panel = as_panel({"time": places.times} | returns, time="time", **options | within)
        pieces = outside(panel.noted(*notes), cut)
        if "exposure" not in self._columns:
            return PassReturns(pieces, places.candidates, {}, ())
        exposures = self._series("exposure", places)
        peaks = _peaks(exposures, outside(self._unjudged(places, exposures, within), cut))
        complete = {run for run in peaks if _has_every_exposure(returns[run], exposures[run])}
        return PassReturns(pieces, places.candidates, peaks, complete)

    def _refuse_gaps(
        self, places: _Places, returns: dict[str, list[Any]], within: PanelOptions
    ) -> None:
        """A panel's own refusal would advise options that a file of runs cannot take."""
        for run, cells in returns.items():
            if not any(map(_is_blank, cells)):
                continue
            gaps = self._unjudged(places, {run: [float(_is_blank(cell)) for cell in cells]}, within)
            for time, is_gap in zip(gaps.require_times("A pass"), gaps.returns[0]):
                if is_gap:
                    raise InputError(
                        f"{quoted(run)} has no return at {format_time(time)}. Add it, or say ",
                        Option("missing", "zero"),
                        " if a gap means no trade, or ",
                        Option("missing", "drop-rows"),
                        " to leave such times out for every run.",
                    )

    def _unjudged(
        self, places: _Places, series: dict[str, list[float]], within: PanelOptions
    ) -> Panel:
        """The values in time order, whatever they look like, with 0 for a blank."""
        options = within.copy()
        options["dayfirst"] = self._options.get("dayfirst", False)
        options["monthfirst"] = self._options.get("monthfirst", False)
        options.update({"time": "time", "returns": True, "missing": "zero"})
        return as_panel({"time": places.times} | series, **options)

    def _rows_by_pass(self) -> dict[str, list[int]]:
        wanted = _wanted(list(dict.fromkeys(self._candidates)), self._options)
        passes = self._columns["pass"].labels()
        letters = {cell: key_of(cell).removeprefix("pass_").upper() for cell in set(passes)}
        rows: dict[str, list[int]] = {"A": [], "B": []}
        for row, (candidate, cell, seed) in enumerate(zip(self._candidates, passes, self._seeds)):
            if letters[cell] not in rows:
                place = self._table.place(row)
                raise InputError(f"The pass on {place} is {quoted(cell)}. Write A or B.")
            if not candidate or not seed:
                place = self._table.place(row)
                raise InputError(f"The candidate or the seed is missing on {place}. Fill it in.")
            if candidate in wanted:
                rows[letters[cell]].append(row)
        if empty := [letter for letter, own in rows.items() if not own]:
            raise InputError(f"The file has no rows for pass {empty[0]}. Add them.")
        return rows

    def _places(self, letter: str) -> _Places:
        cells = self._columns["time"].cells
        times: list[Any] = []
        period_of_cell: dict[Any, int] = {}
        period_of_time: dict[Any, int] = {}  # one time may be spelled in two ways
        for row in self._rows[letter]:
            cell = cells[row]
            if cell in period_of_cell:
                continue
            if _is_blank(cell):
                raise InputError(f"The time is missing on {self._table.place(row)}. Fill it in.")
            period_of_cell[cell] = period_of_time.setdefault(as_time(cell) or cell, len(times))
            if period_of_cell[cell] == len(times):
                times.append(cell)

        places = _Places(times, rows={}, candidates={})
        for row in self._rows[letter]:
            run = f"{self._candidates[row]}, seed {self._seeds[row]}"
            if run not in places.rows:
                _check_size(len(times) * (len(places.rows) + 1))
                places.rows[run] = [None] * len(times)
                places.candidates[run] = self._candidates[row]
            own_rows, period = places.rows[run], period_of_cell[cells[row]]
            if own_rows[period] is not None:
                raise InputError(
                    f"The time {quoted(cells[row])} is repeated for {quoted(run)}, on"
                    f" {self._table.place(row)}. Keep one row for each run and time."
                )
            own_rows[period] = row
        return places

    def _series(self, role: str, places: _Places) -> dict[str, list[Any]]:
        cells = self._columns[role].cells
        return {
            run: [math.nan if row is None else cells[row] for row in rows]
            for run, rows in places.rows.items()
        }


def _is_blank(cell: object) -> bool:
    """The reader gives NaN for an empty cell, and nothing else differs from itself."""
    return cell != cell


def _peaks(cells: dict[str, list[Any]], pieces: list[Panel]) -> dict[str, float]:
    """The largest exposure of each run that has any."""
    return {
        run: max(max(map(abs, piece.returns[at])) for piece in pieces)
        for at, run in enumerate(pieces[0].names)
        if not all(map(_is_blank, cells[run]))
    }


def _has_every_exposure(returns: list[Any], exposures: list[Any]) -> bool:
    """A blank means no position only where there is no return either."""
    without_exposure = (value for value, exposure in zip(returns, exposures) if _is_blank(exposure))
    return all(value == 0 or _is_blank(value) for value in without_exposure)


def _check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(
            f"The runs and times of a pass make more than the limit of {MAX_VALUES:,} values."
            " Give every run the same times, or use longer periods."
        )


def _check_options_fit_runs(options: PanelOptions) -> None:
    if options.get("missing") == "drop-variants":
        raise InputError(
            Option("missing", "drop-variants"),
            " would drop single seeds, and flatter their candidate. Leave it out whole, with ",
            Option("exclude"),
            ".",
        )


def _columns_by_role(
    table: RawTable, options: PanelOptions
) -> tuple[dict[str, Column], list[Note]]:
    """The options come first, then the usual names, then their aliases."""
    place_of = _stated_roles(table, options)
    keys = [key_of(column.name) for column in table.columns]
    known = (*_REQUIRED, "exposure")
    for key, role in [*zip(known, known), *_ALIASES.items()]:
        free = [at for at, own in enumerate(keys) if own == key and at not in place_of.values()]
        if free and role not in place_of:
            if len(free) > 1:
                raise InputError(f"Two columns are named {quoted(key)}. Keep one.")
            place_of[role] = free[0]
    if absent := [role for role in _REQUIRED if role not in place_of]:
        raise InputError(
            f"A file of runs needs the columns {listed(_REQUIRED)}. Add {listed(absent)}."
        )
    unused = [key for at, key in enumerate(keys) if at not in place_of.values()]
    return {role: table.columns[at] for role, at in place_of.items()}, unused_notes(unused, known)


def _stated_roles(table: RawTable, options: PanelOptions) -> dict[str, int]:
    if long := options.get("long"):
        if len(long) != 3:
            raise InputError(
                "In a file of runs, ", Option("long"), " names the candidate, time and return."
            )
        places = [table.names().one("long", name) for name in long]
        return dict(zip(("candidate", "time", "return"), places))
    time = options.get("time")
    return {} if time is None else {"time": table.names().one("time", time)}


def _wanted(candidates: list[str], options: PanelOptions) -> set[str]:
    """In a file of runs, `columns` and `exclude` name candidates."""
    chosen = _named("columns", options.get("columns") or (), candidates)
    excluded = _named("exclude", options.get("exclude") or (), candidates)
    return (chosen or set(candidates)) - excluded


def _named(option: str, names: Sequence[str], candidates: list[str]) -> set[str]:
    known = Names(candidates)
    return {candidates[known.one(option, name)] for name in names}
