"""Evidence for the promotion gates, from returns that the user has already computed.

`promote` accepts or rejects a *candidate* strategy by comparing some figures, the *evidence*, with
thresholds, the *gates*. The returns behind those figures come in one of two forms:

- A table of *fixed rules* has one column per rule. A fixed rule has nothing to train.
- A *file of runs* holds trained models. A *run* is one candidate, trained with one random seed.

Each candidate is judged in two out-of-sample *passes*. Pass A covers the window `tail`, which is
the latest data. Pass B covers the window `cascade`, which is an earlier regime such as a crash.
With `form="cascade-excluded"`, Pass B instead covers the window `test`, without any periods that
are also in `cascade`. That can leave Pass B's returns in two *pieces*, one on each side of the gap.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from operator import add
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
    analysis,
    as_panel,
    build_windows,
    check_options,
    compact,
    is_missing,
    panel_for,
    read_table,
)
from luckiest.validation._evidence import (
    Evidence,
    FoldScore,
    Form,
    PassSetting,
    PassWindow,
    Pieces,
    SeedRun,
    checked_annualise_and_overlap,
    evidence_from_runs,
    refuse_evident_overlap,
)
from luckiest.validation._passes import tested_windows
from luckiest.validation._records import normalised_heading, read_folds, unused_column_notes

_REQUIRED_COLUMNS = ("candidate", "pass", "seed", "time", "return")
_ALIASES = {"date": "time", "returns": "return", "gross_exposure": "exposure"}
# This module applies these input options itself, so they are not passed on to `as_panel`.
_OPTIONS_APPLIED_HERE = ("columns", "exclude", "time", "long")


class _RunInfo(NamedTuple):
    """What is known of a run besides its returns."""

    candidate: str
    peak_exposure: float | None = None
    has_every_exposure: bool = False


class _PassReturns(NamedTuple):
    """The returns of one pass, with a series for each run. A run is a candidate with one seed."""

    pieces: list[Panel]  # two panels if the cascade was cut from the middle, and otherwise one
    # Each run's candidate and exposure, by the name of the run's series. It is empty for fixed
    # rules: they have no seeds or exposures, and each series is a candidate in its own right.
    runs: Mapping[str, _RunInfo] = {}


@analysis
def window_evidence(
    variants: Any,
    *,
    tail: Window,
    cascade: Window,
    annualise: float,
    overlap: int | None = None,
    form: Form = "cascade-strict",
    test: Window | None = None,
) -> tuple[Evidence, ...]:
    """How did trading rules that need no training perform in the two test windows?

    Pass A judges each rule on the window `tail`, which is the latest data. Pass B judges it on the
    window `cascade`, which is an earlier regime. The result holds each rule's `Evidence`, ready for
    `promote`. The method is from the article "Dual-pass OOS: one backtest is not enough".

    Args:
        variants: each rule's returns, with their times: a `Panel`, a frame or a mapping. If a panel
            has a benchmark, the evidence keeps it, and `promote` uses it to test for alpha.
        tail: Pass A's window, at the end of the history, as "FROM..TO" or a pair of dates. Both
            ends are included.
        cascade: the window of an earlier regime, such as a crash, as "FROM..TO" or a pair of dates.
            Pass B tests on this window unless `form` is "cascade-excluded".
        annualise: periods in a year, such as 252.
        overlap: how many periods each return spans, such as 24 for a 24-hour return that is
            recorded on every hourly row. The default is 1. You must give it if the returns are
            strongly autocorrelated.
        form: which periods Pass B tests on. With "cascade-strict" (the default), it tests on the
            window `cascade`. With "cascade-excluded", it tests on the window `test`, without any
            periods that are also in `cascade`.
        test: the window that Pass B tests on if `form` is "cascade-excluded". Default None.

    >>> days = [f"2025-01-{day:02d}" for day in range(1, 11)]
    >>> rule = [0.01, 0.02, -0.01, 0.01, 0.0, 0.0, -0.02, 0.01, -0.01, 0.0]
    >>> (found,) = window_evidence({"date": days, "rule": rule}, annualise=365,
    ...                            tail="2025-01-07..2025-01-10", cascade="2025-01-01..2025-01-04")
    >>> round(found.pass_a_sharpe, 1), round(found.pass_b_sharpe, 1)
    (-7.4, 11.4)
    """
    annualise, _ = checked_annualise_and_overlap(annualise, overlap)
    windows = tested_windows(tail, cascade, form, test)
    panel = panel_for(variants, None, annualise)
    times = panel.require_times("A window")
    in_a, in_b = (panel.rows(window_rows(name, window, times)) for name, window in windows.items())
    excluded = cascade if form == "cascade-excluded" else None
    pass_b = _PassReturns(_without_cascade(in_b, excluded))
    check_windows_apart(tail, cascade)
    return _build_evidence(_PassReturns([in_a]), pass_b, {}, annualise, overlap, form)


def read_evidence(
    path: Source,
    options: PanelOptions,
    *,
    tail: Window,
    cascade: Window,
    annualise: float,
    overlap: int | None = None,
    form: Form = "cascade-strict",
    test: Window | None = None,
    folds: Source | None = None,
    table: int | None = None,
    encoding: str | None = None,
) -> tuple[Evidence, ...]:
    """Like `window_evidence`, but for a file, which may hold models' runs or fixed rules.

    `folds` is an optional file of cross-validation results. For each candidate and fold, it gives
    the Sharpe ratio and the score that training maximises.
    """
    windows = tested_windows(tail, cascade, form, test)
    excluded = cascade if form == "cascade-excluded" else None
    raw_table = read_table(path, table, encoding)
    check_options(options)
    check_windows_apart(tail, cascade)
    if options.get("start") or options.get("end"):
        raise InputError(
            "The windows already set the dates. Leave out ",
            Option("start"),
            " and ",
            Option("end"),
            ".",
        )
    headings = {normalised_heading(column.name) for column in raw_table.columns}
    if "pass" in headings and ("candidate" in headings or options.get("long")):
        runs = _RunsFile(raw_table, options)
        option_and_window_a, option_and_window_b = windows.items()  # such as ("tail", tail)
        pass_a = runs.one_pass("A", *option_and_window_a, excluded=None)
        pass_b = runs.one_pass("B", *option_and_window_b, excluded=excluded)
    else:
        in_a, in_b = build_windows(raw_table, options, windows)
        pass_a, pass_b = _PassReturns([in_a]), _PassReturns(_without_cascade(in_b, excluded))
    scores, fold_notes = ({}, []) if folds is None else read_folds(folds, encoding)
    evidence = _build_evidence(pass_a, pass_b, scores, annualise, overlap, form)
    return tuple(replace(one, notes=(*one.notes, *fold_notes)) for one in evidence)


def _without_cascade(panel: Panel, cascade: Window | None) -> list[Panel]:
    """The pieces of the panel before and after `cascade`. With no cascade, the whole panel."""
    if cascade is None:
        return [panel]
    hole = parse_window("cascade", cascade).rows(panel.require_times("A pass"))
    sides = [range(hole.start), range(max(hole.start, hole.stop), panel.periods)]
    if not any(sides):
        raise InputError(Option("test"), " lies wholly within ", Option("cascade"), ". Widen it.")
    return [panel.rows(side) for side in sides if side]


def _build_evidence(
    pass_a: _PassReturns,
    pass_b: _PassReturns,
    folds: Mapping[str, Sequence[FoldScore]],
    annualise: float,
    overlap: int | None,
    form: Form,
) -> tuple[Evidence, ...]:
    """Every candidate's evidence, from its returns in both passes and its entry in `folds`."""
    annualise, overlap_periods = checked_annualise_and_overlap(annualise, overlap)
    # `panel_for` checks `annualise` against the dates. Each piece is checked separately, since the
    # gap between two pieces would make the dates imply too few periods per year.
    in_a = [panel_for(piece, None, annualise) for piece in pass_a.pieces]
    in_b = [panel_for(piece, None, annualise) for piece in pass_b.pieces]
    runs_a, pieces_a, window_a = _by_candidate(in_a, pass_a)
    runs_b, pieces_b, window_b = _by_candidate(in_b, pass_b)
    if in_one_pass := sorted(set(runs_a) ^ set(runs_b)):
        text = (
            f"These have returns in only one pass: {listed(in_one_pass)}. Add their returns in the"
            " other pass, or leave them out with "
        )
        raise InputError(text, Option("exclude"), ".")
    if overlap is None:
        for name in runs_a:
            refuse_evident_overlap(name, runs_a[name], runs_b[name])
    windows_overlap = window_a.first <= window_b.last and window_b.first <= window_a.last
    if form == "cascade-excluded" and windows_overlap:
        raise InputError(Option("tail"), " and ", Option("test"), " overlap. Move one of them.")
    setting = PassSetting(
        annualise=annualise,
        overlap=overlap_periods,
        pass_a=window_a,
        pass_b=window_b,
        form=form,
        dropped=in_a[0].dropped,  # candidates left out for missing values, which count as trials
    )
    notes = tuple(dict.fromkeys(note for piece in in_a + in_b for note in piece.notes))
    if without_returns := [name for name in folds if name not in runs_a]:
        notes += (
            Note("unused-folds", f"These have folds but no returns: {listed(without_returns)}."),
        )
    return tuple(
        evidence_from_runs(
            name,
            runs_a[name],
            runs_b[name],
            folds.get(name, ()),
            setting,
            dated_returns=(pieces_a[name], pieces_b[name]),
            notes=notes,
        )
        for name in runs_a
    )


def _by_candidate(
    pieces: list[Panel], source: _PassReturns
) -> tuple[dict[str, list[SeedRun]], dict[str, Pieces], PassWindow]:
    """Regroup one pass by candidate.

    The result has three parts:

    1. each candidate's runs, with the pieces joined end to end;
    2. for each candidate, the pieces as dated panels that hold only that candidate's runs;
    3. the window that the pieces cover.
    """
    for piece in pieces:
        piece.require_fractions("the drawdown")
    risk_free = [rate for piece in pieces for rate in piece.risk_free or ()]
    runs: dict[str, list[SeedRun]] = {}
    columns: dict[str, list[int]] = {}
    for at, name in enumerate(pieces[0].names):
        candidate, peak, has_every_exposure = source.runs.get(name, _RunInfo(name))
        returns = [value for piece in pieces for value in piece.returns[at]]
        before_risk_free = list(map(add, returns, risk_free)) if risk_free else None
        run = SeedRun(returns, peak, has_every_exposure, returns_before_risk_free=before_risk_free)
        runs.setdefault(candidate, []).append(run)
        columns.setdefault(candidate, []).append(at)

    def with_columns(piece: Panel, positions: list[int]) -> Panel:
        names, returns = zip(*((piece.names[at], piece.returns[at]) for at in positions))
        float_arrays = tuple(map(compact, returns))
        return replace(piece, names=names, returns=float_arrays)

    pieces_of: dict[str, Pieces] = {
        candidate: [with_columns(piece, positions) for piece in pieces]
        for candidate, positions in columns.items()
    }
    times = [time for piece in pieces for time in piece.require_times("A pass")]
    return runs, pieces_of, PassWindow(times[0], times[-1], len(times))


class _RunsFile:
    """A file of models' runs in long format, with one row per candidate, pass, seed and time.

    The *role* of a column is what it holds: "candidate", "pass", "seed", "time", "return" or
    "exposure".
    """

    def __init__(self, table: RawTable, options: PanelOptions) -> None:
        if options.get("missing") == "drop-variants":
            why = (
                " would drop individual seeds, which would flatter their candidate. Drop the"
                " candidate with "
            )
            raise InputError(Option("missing", "drop-variants"), why, Option("exclude"), ".")
        if options.get("benchmark"):
            text = " takes a file of its own here, since a file of runs has no column for it."
            raise InputError(Option("benchmark"), text)
        self._table, self._options = table, options
        self._columns, self._unused_notes = _columns_by_role(table, options)
        self._candidates = self._columns["candidate"].labels()
        self._seeds = self._columns["seed"].labels()
        self._rows = self._rows_by_pass()

    def one_pass(
        self, letter: str, option: str, window: Window, excluded: Window | None
    ) -> _PassReturns:
        """The runs of one pass within `window`, except for the periods in `excluded`.

        `letter` is "A" or "B". `option` names the option that gave `window`, such as "tail". It is
        used in error messages.
        """
        times, rows_of = self._index_rows(letter)

        def series(role: str) -> dict[str, list[Any]]:
            """Each run's cells in the column with this role, with NaN where the run has no row."""
            cells = self._columns[role].cells
            return {
                run: [cells[rows[time]] if time in rows else math.nan for time in times]
                for run, rows in rows_of.items()
            }

        dates = {"time": list(times.values())}
        returns = series("return")
        # Each end of the window is None if it is open, or else a span of time, such as a whole day.
        start, end = parse_window(option, window)
        within: PanelOptions = {"start": start and start.first, "end": end and end.last}
        # `window_rows` is called only to refuse a window that is empty or reaches outside the data.
        # It needs parsed and sorted times, which come from building a panel of the first run.
        first_run = next(iter(returns))
        all_times_panel = self._unchecked_panel(dates | {first_run: returns[first_run]}, {})
        window_rows(option, window, all_times_panel.require_times("A pass"))
        if self._options.get("missing", "refuse") == "refuse":
            for run, cells in returns.items():
                if any(map(is_missing, cells)):
                    is_gap = [float(is_missing(cell)) for cell in cells]
                    _refuse_gaps(run, self._unchecked_panel(dates | {run: is_gap}, within))
        pieces = _without_cascade(self._returns_panel(dates | returns, within), excluded)

        exposures, peaks = {}, {}
        if "exposure" in self._columns:
            exposures = series("exposure")
            exposure_panel = self._unchecked_panel(dates | exposures, within)
            peaks = _peak_exposures(exposures, _without_cascade(exposure_panel, excluded))
        runs = {}
        for run, rows in rows_of.items():
            candidate = self._candidates[min(rows.values())]
            has_every_exposure = run in peaks and _has_every_exposure(returns[run], exposures[run])
            runs[run] = _RunInfo(candidate, peaks.get(run), has_every_exposure)
        return _PassReturns(pieces, runs)

    def _returns_panel(self, columns: dict[str, list[Any]], within: PanelOptions) -> Panel:
        """The runs' returns as a panel, read with the user's options and the usual checks.

        `within` holds the options `start` and `end`, which select the pass's window.
        """
        options: Any = {
            name: value
            for name, value in self._options.items()
            if name not in _OPTIONS_APPLIED_HERE
        }
        notes = [*self._table.notes, *self._unused_notes]
        if self._columns["return"].in_percent:  # `read_table` already converted them to fractions
            options |= {"percent": False, "returns": not options.get("prices")}
            notes.append(Note("percent", "Converted percent to fractions."))
        return as_panel(columns, time="time", **options | within).noted(*notes)

    def _unchecked_panel(self, columns: dict[str, list[Any]], within: PanelOptions) -> Panel:
        """A panel of any numbers, such as exposures, in time order and with 0 for each blank."""
        day_month: Any = {key: self._options.get(key, False) for key in ("dayfirst", "monthfirst")}
        return as_panel(columns, time="time", returns=True, missing="zero", **day_month | within)

    def _rows_by_pass(self) -> dict[str, list[int]]:
        """The row numbers of pass "A" and of pass "B", for the candidates that the user chose."""
        wanted = _chosen_candidates(list(dict.fromkeys(self._candidates)), self._options)
        passes = self._columns["pass"].labels()
        letters = {
            cell: normalised_heading(cell).removeprefix("pass_").upper() for cell in set(passes)
        }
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
        if empty := [letter for letter, pass_rows in rows.items() if not pass_rows]:
            raise InputError(f"The file has no rows for pass {empty[0]}. Add them.")
        return rows

    def _index_rows(self, letter: str) -> tuple[dict[Any, Any], dict[str, dict[Any, int]]]:
        """Index the rows of one pass, as two mappings.

        1. `times[time]` is the first cell of the file that holds this time, as it was written.
        2. `rows_of[run][time]` is the row of the file that holds this run's return at this time.
        """
        cells, cached_as_time = self._columns["time"].cells, cache(as_time)
        times: dict[Any, Any] = {}
        rows_of: dict[str, dict[Any, int]] = {}
        for row in self._rows[letter]:
            cell, run = cells[row], f"{self._candidates[row]}, seed {self._seeds[row]}"
            if is_missing(cell):
                raise InputError(f"The time is missing on {self._table.place(row)}. Fill it in.")
            time = cached_as_time(cell) or cell  # parsed, since one time may be written in two ways
            times.setdefault(time, cell)
            if rows_of.setdefault(run, {}).setdefault(time, row) != row:
                raise InputError(
                    f"The time {quoted(cell)} is repeated for {quoted(run)}, on"
                    f" {self._table.place(row)}. Keep one row for each run and time."
                )
        if len(times) * len(rows_of) > MAX_VALUES:
            raise InputError(
                "In one pass, the number of runs multiplied by the number of times is more than"
                f" the limit of {MAX_VALUES:,} values. Give every run the same times, or resample"
                " to a lower frequency."
            )
        return times, rows_of


def _refuse_gaps(run: str, gaps: Panel) -> None:
    """Refuse a run that lacks a return. `gaps` holds 1 at each time whose return is missing.

    The usual error for a panel with gaps is not used, because it suggests options that are refused
    for a file of runs.
    """
    for time, is_gap in zip(gaps.require_times("A pass"), gaps.returns[0]):
        if is_gap:
            raise InputError(
                f"{quoted(run)} has no return at {format_time(time)}. Add it, or say ",
                Option("missing", "zero"),
                " if a gap means no trade, or ",
                Option("missing", "drop-rows"),
                " to leave such times out for every run.",
            )


def _peak_exposures(cells: dict[str, list[Any]], pieces: list[Panel]) -> dict[str, float]:
    """The largest absolute exposure of each run, for the runs that report exposures."""
    return {
        run: max(max(map(abs, piece.returns[at])) for piece in pieces)
        for at, run in enumerate(pieces[0].names)
        if not all(map(is_missing, cells[run]))
    }


def _has_every_exposure(returns: list[Any], exposures: list[Any]) -> bool:
    """Whether a run has an exposure in every period in which it has a return other than 0."""
    without_exposure = (
        value for value, exposure in zip(returns, exposures) if is_missing(exposure)
    )
    return all(value == 0 or is_missing(value) for value in without_exposure)


def _columns_by_role(
    table: RawTable, options: PanelOptions
) -> tuple[dict[str, Column], list[Note]]:
    """The column that holds each role, such as "seed", and a note on any that are unused.

    A role goes to the first of these that exists:

    1. the column that the user's options name for it;
    2. the column whose heading is the role, such as "time";
    3. a column whose heading is an alias of the role, such as "date".
    """
    position_of = _stated_roles(table, options)
    headings = [normalised_heading(column.name) for column in table.columns]
    known = (*_REQUIRED_COLUMNS, "exposure")
    for wanted, role in [*zip(known, known), *_ALIASES.items()]:
        unassigned = [
            at
            for at, heading in enumerate(headings)
            if heading == wanted and at not in position_of.values()
        ]
        if unassigned and role not in position_of:
            if len(unassigned) > 1:
                raise InputError(f"Two columns are named {quoted(wanted)}. Keep one.")
            position_of[role] = unassigned[0]
    if absent := [role for role in _REQUIRED_COLUMNS if role not in position_of]:
        raise InputError(
            f"A file of runs needs the columns {listed(_REQUIRED_COLUMNS)}. Add {listed(absent)}."
        )
    unused = [heading for at, heading in enumerate(headings) if at not in position_of.values()]
    columns = {role: table.columns[at] for role, at in position_of.items()}
    return columns, unused_column_notes(unused, known)


def _stated_roles(table: RawTable, options: PanelOptions) -> dict[str, int]:
    """The positions of the columns that the `long` or `time` option names, by role."""
    if long := options.get("long"):
        if len(long) != 3:
            raise InputError(
                "In a file of runs, ", Option("long"), " names the candidate, time and return."
            )
        places = [table.names().one("long", name) for name in long]
        return dict(zip(("candidate", "time", "return"), places))
    time = options.get("time")
    return {} if time is None else {"time": table.names().one("time", time)}


def _chosen_candidates(candidates: list[str], options: PanelOptions) -> set[str]:
    """The candidates to judge. In a file of runs, `columns` and `exclude` name candidates."""
    known = Names(candidates)
    chosen = {candidates[known.one("columns", name)] for name in options.get("columns") or ()}
    excluded = {candidates[known.one("exclude", name)] for name in options.get("exclude") or ()}
    return (chosen or set(candidates)) - excluded
