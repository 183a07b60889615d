"""The entry points that read files or Python objects as a panel or as one series.

A *panel* holds the returns of the variants (the strategies that were tried), with one series per
variant. When several files are read together, each file is a *run*: the output of one backtest.
"""

import os
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Unpack

from luckiest._core import (
    InputError,
    Note,
    Option,
    Progress,
    Window,
    Workers,
    listed,
    parse_window,
    quoted,
    window_rows,
)
from luckiest.data._adapters import cells_of, is_sorted_dated_series, to_table
from luckiest.data._build import build_panel
from luckiest.data._cells import Floats, SequenceCache, TextCells, are_finite_and_moderate, compact
from luckiest.data._csv import read_table
from luckiest.data._kinds import Kind, kind_of
from luckiest.data._names import UnknownNameError, labels_in
from luckiest.data._numbers import has_missing_code, numbers_of
from luckiest.data._options import PanelOptions, Rows, check_options, stated_units
from luckiest.data._pairing import line_up_exactly
from luckiest.data._panel import Panel
from luckiest.data._parts import read_in_parts
from luckiest.data._periods import all_dates
from luckiest.data._rows import Source
from luckiest.data._shapes import dataset_of, with_file_name
from luckiest.data._table import RawTable, check_size

if TYPE_CHECKING:
    from concurrent.futures import Executor

Path = str | os.PathLike[str]

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz")


def read_csv(
    path: Source | Sequence[Path],
    *,
    table: int | None = None,
    encoding: str | None = None,
    turnover: Any = None,
    executor: "Executor | None" = None,
    progress: Progress | None = None,
    **options: Unpack[PanelOptions],
) -> Panel:
    """Read returns from a CSV file, which may be in wide or long form, and may be gzipped.

    A file that could be read in two ways raises InputError, naming the option that settles it.

    Args:
        path: a path, "-" for standard input, or an open file. To read one backtest from each of
            several files, give a folder or a list of paths. Each backtest is then named after its
            file. Unless an option says otherwise, each value is a period's return, as a fraction.
        table: which table to read, counting from 1, if the file has several. Default: the file
            must have only one.
        encoding: the text encoding, such as "cp1252". Default UTF-8, or UTF-16 if the file starts
            with its byte-order mark.
        turnover: what each variant traded in each period, as a file laid out like the returns, or
            as data in any form that `as_panel` takes. Default: unknown.
        executor: a `concurrent.futures` executor whose workers can open `path`. They read one
            large, wide file in parallel. Default: none.
        progress: called as `progress(stage, done, total)` after each of several files, or after
            each part of a file that is read in parallel. Default: none.
        options: how to interpret the columns, as `luckiest.data.PanelOptions` lists them.

    >>> from io import StringIO
    >>> panel = read_csv(StringIO("Tag;A;B\\n03.01.2024;1,5%;0%\\n02.01.2024;-0,5%;2%"))
    >>> panel.names, list(panel.returns[0])
    (('A', 'B'), [-0.005, 0.015])
    """
    check_options(options)
    if isinstance(path, str | os.PathLike) and os.path.isdir(path):
        path = [path]
    if isinstance(path, str) or not isinstance(path, Sequence):
        table_from_parts = None
        if executor and isinstance(path, str | os.PathLike) and (table, encoding) == (None, None):
            table_from_parts = read_in_parts(os.fspath(path), Workers(executor, progress))
        panel = panel_from([table_from_parts or read_table(path, table, encoding)], options)
    else:
        files, notes = files_in(path)
        panel = panel_from(_read_runs(files, table, encoding, progress), options).noted(*notes)
    return _with_turnover(panel, turnover, options, encoding=encoding)


def _read_runs(
    files: Sequence[str], table: int | None, encoding: str | None, progress: Progress | None
) -> list[RawTable]:
    """One table from each file, marked with the name of its run."""
    tables, values, pool = [], 0, SequenceCache()
    for file, run in zip(files, run_names(files)):
        try:
            found = read_table(file, table, encoding)
        except InputError as error:
            raise with_file_name(run, error) from None
        tables.append(_with_shared_cells(found, pool)._replace(run=run))
        values += len(found.columns) * len(found.lines or ())
        check_size(values // len(tables), len(tables))
        if progress:
            progress("reading", len(tables), len(files))
    return tables


def _with_shared_cells(table: RawTable, pool: SequenceCache) -> RawTable:
    """The table, with its times and names shared with other files' tables, to save memory."""
    columns = [
        c._replace(cells=pool.shared(at, c.cells))
        if at == 0 or isinstance(c.cells, TextCells)
        else c
        for at, c in enumerate(table.columns)
    ]
    # `spellings` holds the original text of a column of numbers. It is needed only if those numbers
    # name variants, which happens only in a long-form table (one row per variant and time). So it
    # is freed if the table cannot be in long form: if the table has under three columns, or has a
    # text column in which no value repeats.
    is_wide = any(
        isinstance(c.cells, TextCells) and len(set(c.cells)) == len(c.cells) for c in columns
    )
    if is_wide or len(columns) < 3:
        columns = [column._replace(spellings=None) for column in columns]
    return table._replace(columns=columns, lines=pool.shared("lines", table.lines or ()))


def as_panel(
    data: Any, *, rows: Rows | None = None, turnover: Any = None, **options: Unpack[PanelOptions]
) -> Panel:
    """Check and clean returns held in Python, so that any analysis can take them.

    Data that could be read in two ways raises InputError, naming the option that settles it.

    Args:
        data: a list of lists (one per variant), a mapping from name to series, a pandas or polars
            frame, a 2-D array, or one series. Unless an option says otherwise, each value is a
            period's return, as a fraction.
        rows: "periods" if each row of an array, or each inner list, is a period, or "variants" if
            it is a variant. It is required for an array. Default: each inner list is a variant.
        turnover: what each variant traded in each period, as a fraction of capital. It must have
            the same variant names and times as `data`. An audit can then express trading costs per
            unit traded. Default: unknown.
        options: how to interpret the columns, as `luckiest.data.PanelOptions` lists them.

    >>> panel = as_panel({"a": [1.0, None, -2.0], "b": [0.5, -0.5, 0.0]},
    ...                  percent=True, missing="zero")
    >>> list(panel.returns[0])
    [0.01, 0.0, -0.02]
    >>> [note.code for note in panel.notes]
    ['percent', 'filled']
    """
    panel = _with_turnover(_panel_of(data, rows, options), turnover, options, rows=rows)
    benchmarks = {name: compact(series) for name, series in panel.benchmarks.items()}
    return replace(panel, returns=tuple(map(compact, panel.returns)), benchmarks=benchmarks)


def _panel_of(data: Any, rows: str | None, options: PanelOptions) -> Panel:
    """A panel built from a Python object. If the object is already a panel, it is returned."""
    if isinstance(data, Panel):
        if options or rows:
            given = Option(next(iter(options), "rows"))
            raise InputError(
                "This panel is already built. Give ", given, " in the call that reads the data."
            )
        return data
    check_options(options)
    return panel_from([to_table(data, rows)], options)


class UnreadableTableError(InputError):
    """An error in a table's contents. Its message may quote the table's values and dates."""


def panel_from(tables: Sequence[RawTable], options: PanelOptions) -> Panel:
    """The panel of these tables, each of which is one file or one object in Python."""
    options, benchmark = split_benchmark(options)
    rate = options.get("risk_free_column")
    # Kenneth French's library keeps the risk-free rate in the same file as the factors. If that
    # file is the benchmark, then `risk_free_column="RF"` may refer to the benchmark's file, and not
    # to a column of the variants' table.
    # `tool` is set if the file's format was recognised, and `in_excess` if the file had a rate.
    has_french_rate = benchmark and benchmark.tool and benchmark.in_excess
    uses_benchmarks_rate = (
        has_french_rate and str(rate).upper() == "RF" and not tables[0].names().named(rate)
    )
    try:
        data, table_options = dataset_of(
            tables, {**options, "risk_free_column": None} if uses_benchmarks_rate else options
        )
        if uses_benchmarks_rate:
            table_options = {**table_options, "risk_free_column": rate, "risk_free_per": "period"}
        return build_panel(data, table_options, benchmark)
    except UnknownNameError:
        raise
    except InputError as error:
        raise UnreadableTableError(*error.args) from None


def _with_turnover(
    panel: Panel,
    turnover: Any,
    options: PanelOptions,
    *,
    rows: Rows | None = None,
    encoding: str | None = None,
) -> Panel:
    """The panel with its turnover, which is read separately and matched by name and period."""
    if turnover is None:
        return panel
    turnover = _read_turnover(turnover, options, rows, encoding)

    traded = dict(zip(turnover.names, turnover.returns))
    unmatched = [name for name in panel.names if name not in traded]
    if not (options.get("columns") or options.get("exclude")):
        unmatched += sorted(traded.keys() - {*panel.names, *panel.dropped, *panel.benchmarks})
    if unmatched:
        raise InputError(
            "The returns and the turnover must have the same variants, but only one has"
            f" {listed(unmatched)}."
        )
    if options.get("every"):
        text = (
            "Resampled returns would no longer match the turnover's periods. Resample both the"
            " returns and the turnover yourself, and leave out "
        )
        raise InputError(text, Option("every"), ".")
    if options.get("prices") and turnover.periods == panel.periods + 1:
        turnover = turnover.rows(range(1, turnover.periods))  # the first price gave no return
    kept = line_up_exactly(panel, turnover, "the turnover")
    traded = {name: compact([traded[name][row] for row in kept]) for name in panel.names}
    if bad := [name for name in traded if not all(value >= 0 for value in traded[name])]:
        raise InputError(
            f"The turnover of {listed(bad)} is missing or negative in some period. Give the size"
            " of what was traded, and 0 where nothing was."
        )
    return replace(panel, turnover=traded)


def _read_turnover(
    turnover: Any, options: PanelOptions, rows: Rows | None, encoding: str | None
) -> Panel:
    """The turnover as a panel, with its times read as `options` say."""
    if isinstance(turnover, Panel):
        return turnover
    turnover_options = {**_inherited_options(options, "time"), "returns": True}
    try:
        if isinstance(turnover, str | os.PathLike):
            return read_csv(turnover, encoding=encoding, **turnover_options)
        return as_panel(turnover, rows=rows, **turnover_options)
    except InputError as error:
        raise InputError("In the turnover: ", *error.args) from None


def _inherited_options(options: PanelOptions, *names: str) -> dict[str, Any]:
    """The options that a benchmark or a table of turnover takes from the variants' `options`.

    These are the options in `names`, and the order of day and month. If the user fills missing
    cells with 0, that is inherited too. Otherwise `missing` is set to "own-history", which
    keeps missing cells as NaN. Those cells do no harm if they lie outside the variants' periods.
    """
    inherited = {name: options.get(name) for name in (*names, "dayfirst", "monthfirst")}
    return inherited | {"missing": "zero" if options.get("missing") == "zero" else "own-history"}


def build_windows(
    table: RawTable, options: PanelOptions, windows: dict[str, Window]
) -> list[Panel]:
    """One panel for each window of dates. `windows` maps the name of an option to its window.

    Each panel is built separately, so a bad cell outside every window causes no error.
    """
    data, options = dataset_of([table], options)
    panels = []
    for option, window in windows.items():
        # This call only checks the window against the dates. Its result is not needed.
        window_rows(option, window, all_dates(data.sheets, option))
        start, end = parse_window(option, window)
        first, last = start.first if start else None, end.last if end else None
        panels.append(build_panel(data, {**options, "start": first, "end": last}, is_window=True))
    return panels


def split_benchmark(options: PanelOptions) -> tuple[PanelOptions, Panel | None]:
    """Take a benchmark that is given as data out of the options, and return it as a panel.

    A benchmark that is given by name stays in the options, and the panel is then None.
    """
    benchmark = options.get("benchmark")
    is_given_by_name = bool(labels_in(benchmark))
    if benchmark is None or is_given_by_name:
        return options, None
    if not isinstance(benchmark, Panel):
        benchmark = read_benchmark(partial(as_panel, benchmark), options)
    return {**options, "benchmark": None}, benchmark


def read_benchmark(read: Callable[..., Panel], options: PanelOptions) -> Panel:
    """Read a benchmark that is given separately, and resample it in the same way as the variants.

    `read` takes input options as keywords, and returns the benchmark's panel. A file in a
    recognised format, such as one from Kenneth French's library, is read in that format's unit. Any
    other benchmark is read in the unit that `options` state, except that `capital` is ignored.
    """
    period_options = _inherited_options(options, "every", "calendar")
    units = {name: options.get(name) for name in stated_units(options) if name != "capital"}
    with suppress(InputError):
        if units and (benchmark := read(**period_options)).tool:  # the format was recognised
            return benchmark
    try:
        return read(**period_options, **units)
    except InputError as error:
        advice = (
            "\nAny option that you add also applies to the variants. If only the benchmark is"
            " prices, name its column Close, or in Python pass as_panel(series, ...)."
        )
        raise InputError("In the benchmark: ", *error.args, advice) from None


def with_benchmark(panel: Panel, benchmark: object) -> Panel:
    """The panel with `benchmark` attached, which may be column names, returns, or None.

    The final set of variants is known only at this point. So this function also raises an error if
    a remaining variant has a name, such as "market return", which says that it is not a strategy.
    """
    _, series = split_benchmark({"benchmark": benchmark})
    panel = panel.against(benchmark if series is None else series)
    # `not_trials` maps each such name to what its column seems to be, such as "a benchmark".
    others = [name for name in panel.not_trials if name in panel.names]
    if others and len(others) < len(panel.names):
        facts = "; ".join(f"{quoted(name)} is {panel.not_trials[name]}" for name in others[:6])
        raise InputError(
            f"By their names, some columns are not variants: {facts}. Leave them out with ",
            Option("exclude", others),
            ", or in an audit or a comparison, test for alpha against one with ",
            Option("benchmark"),
            ". If each is a strategy that you tried, read the data with ",
            Option("columns", ["*"]),
            ".",
        )
    return panel.noted(*_rate_caveats(panel))


def _rate_caveats(panel: Panel) -> list[Note]:
    """A caveat if alpha may be wrong because of how the risk-free rate was subtracted."""
    # The rate is subtracted from a funded benchmark, such as an index, but not from a long-short
    # factor. Several funded benchmarks may be factors that the user has not declared long-short.
    funded = [name for name in panel.benchmarks if name not in panel.long_short]
    if panel.in_excess and len(funded) > 1:
        text = (
            f"The risk-free rate was subtracted from {listed(funded)}. Name any long-short factor"
            " in "
        )
        return [Note("rate-off-benchmarks", text, Option("long_short"), ".", is_caveat=True)]
    if not panel.in_excess and len(funded) < len(panel.benchmarks):
        text = (
            "The factors are excess returns, but no risk-free rate was subtracted from the"
            " variants. Unless the variants are excess returns too, their alpha includes the rate:"
            " give "
        )
        return [Note("rate-in-alpha", text, Option("risk_free_column"), ".", is_caveat=True)]
    return []


def panel_for(
    data: Any, rows: str | None, annualise: float | None, *, own_history: bool = False
) -> Panel:
    """The panel that an analysis makes of its first argument.

    The panel may refer to the caller's lists without copying them. `own_history` says that the
    analysis accepts variants that cover different periods.
    """
    panel = _for_analysis(data, rows, {})
    if panel.is_ragged and not own_history:
        raise InputError(
            "Only an audit, a comparison and the Sharpe report accept ",
            Option("missing", "own-history"),
            ". This analysis compares variants over the same periods: choose another ",
            Option("missing"),
            ", or a later ",
            Option("start"),
            ".",
        )
    return panel.with_annual_rate_subtracted(annualise)


def _for_analysis(data: Any, rows: str | None, options: PanelOptions) -> Panel:
    """The panel of the data that was passed to an analysis.

    If an error mentions an input option, it also says to give that option to `as_panel`.
    """
    try:
        return _panel_of(data, rows, options)
    except InputError as error:
        names = {part.name for part in error.args if isinstance(part, Option)}
        if names.isdisjoint(PanelOptions.__annotations__):
            raise
        # The analyses take no input options, so say where the options in the message belong.
        raise InputError(*error.args, "\nGive such options to as_panel(data, ...).") from None


def checked_series(data: Any) -> Floats:
    """One complete series of returns, in time order.

    Unlike `as_panel`, this function accepts a series of small gains with no loss. Such a series may
    be costs or counts, but on its own it cannot be picked as the best variant by mistake.
    """
    if _is_flat(data):  # building a panel would take longer than computing the metric
        values = complete_numbers(data, "returns")
        if kind_of(values) is Kind.RETURNS and not has_missing_code(values):
            return values
    if is_sorted_dated_series(data):
        data = data.reset_index(drop=True)  # the dates are not needed, and are slow to convert
    if not isinstance(data, Panel):
        data = list(data) if isinstance(data, Iterator) else data
        panel = _for_analysis(data, None, {"returns": True})
        is_alone = len(panel.names) == 1
        if is_alone and kind_of(panel.returns[0], panel.names[0]) in (Kind.RETURNS, Kind.GAINS):
            return panel.returns[0]
    panel = panel_for(data, None, None)
    if len(panel.names) > 1:
        raise InputError(f"Expected one series, not {len(panel.names):,}. Pick one column.")
    return panel.returns[0]


def _is_flat(data: Any) -> bool:
    """Whether this is a list or an array of floats, with no names and no times."""
    is_plain = isinstance(data, list | tuple | array) or type(data).__name__ == "ndarray"
    return (
        is_plain and getattr(data, "ndim", 1) == 1 and len(data) > 0 and isinstance(data[0], float)
    )


def complete_numbers(data: Any, name: str) -> Floats:
    """A series of numbers, with no check that they are returns. A missing value is refused.

    `name` is a plural noun for the numbers in a message, such as "returns".
    """
    values = numbers_of(name, cells_of(data), lambda row: f"row {row + 1:,}")
    if not values:
        raise InputError(f"The {name} are empty. Give one for each period.")
    if not are_finite_and_moderate(values) and (
        gaps := [i for i, x in enumerate(values) if x != x]
    ):
        raise InputError(
            f"The {name} are missing at row {gaps[0] + 1:,} ({len(gaps):,} in all)."
            " Drop or fill those rows first."
        )
    return values


def checked_paths(given: Any) -> list[str]:
    """One path or several, as a list of text."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    paths = list(given) if is_several else [given]
    if not paths:
        raise InputError("The list of paths is empty. If a pattern made it, no file matched.")
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("Expected one or more paths. For data in Python, use as_panel.")
    return [os.fspath(path) for path in paths]


def files_in(paths: Sequence[Path]) -> tuple[list[str], list[Note]]:
    """The paths, with each folder replaced by its table files, and a note on any other files."""
    files, passed_over = [], []
    for path in checked_paths(paths):
        if not os.path.isdir(path):
            files.append(path)
            continue
        try:
            names = sorted(
                (n for n in os.listdir(path) if not n.startswith(".")), key=_natural_sort_key
            )
        except OSError as error:
            raise InputError(f"{quoted(path)} cannot be read: {error.strerror}.") from None
        tables = [name for name in names if name.lower().endswith(_TABLE_SUFFIXES)]
        if not tables:
            raise InputError(
                f"The folder {quoted(path)} holds no .csv, .tsv or .txt file. Name the files."
            )
        files += [os.path.join(path, name) for name in tables]
        passed_over += [name for name in names if not name.lower().endswith(_TABLE_SUFFIXES)]
    text = f"Skipped entries that are not .csv, .tsv or .txt files: {listed(passed_over)}."
    return files, [Note("ignored-files", text)] if passed_over else []


def _natural_sort_key(name: str) -> list[str]:
    """A key that sorts run2 before run10, so that trials stay in the order in which they ran.

    That order matters because it is used to detect whether an optimiser chose the trials.
    """
    return [part.zfill(30) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def run_names(files: Sequence[str]) -> list[str]:
    """Each file's name without its suffix. If two are equal, every name also gets its folders."""
    paths = [os.path.abspath(file) for file in files]
    keys = list(map(os.path.normcase, paths))  # Windows ignores case
    if len(set(keys)) < len(keys):
        twice = next(file for file, key in zip(files, keys) if keys.count(key) > 1)
        raise InputError(f"{quoted(twice)} is given twice. Give each run once.")
    names = [_without_suffix(os.path.basename(path)) for path in paths]
    if len(set(names)) < len(names):
        # `os.path.commonpath` would refuse paths on different drives.
        path_parts = [path.split(os.sep) for path in paths]
        shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, zip(*path_parts))))
        names = [_without_suffix("/".join(parts[shared:])) for parts in path_parts]
    return names


def _without_suffix(name: str) -> str:
    return re.sub(r"(?i)\.[a-z]+(\.gz)?$", "", name)
