"""Data held in Python, as a panel or as one series."""

from array import array
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from luckiest._core import InputError, Option
from luckiest.data._adapters import cells_of, in_order_already, to_table
from luckiest.data._build import build_panel
from luckiest.data._cleaning._patterns import persistence, wanders
from luckiest.data._cleaning._plausibility import NeverLoses
from luckiest.data._cleaning._values import numbers_of
from luckiest.data._columns._shapes import dataset_of
from luckiest.data._names import is_label
from luckiest.data._options import PanelOptions, Rows, check_options
from luckiest.data._panel import Panel
from luckiest.data._table import Floats, RawTable, compact, is_ordinary

_PERSISTENT = 0.5  # between returns, at about 0, and a running total, at about 1
_SHARED_WITH_BENCHMARK = ("prices", "returns", "percent", "log", "every", "dayfirst", "monthfirst")


def as_panel(data: Any, *, rows: Rows | None = None, **options: Unpack[PanelOptions]) -> Panel:
    """Check and clean returns held in Python, so that any analysis can take them.

    Data that could be read in two ways raises InputError, naming the option that settles it.

    Args:
        data: a list of lists (one a variant), a mapping from name to series, a pandas or polars
            frame, a 2-D array, or one series. Values are each period's return, as a fraction.
        rows: whether each row of an array, or each inner list, is one of the "periods" or one of
            the "variants". An array needs it. Default: each inner list is a variant.
        columns: the variants to use, by name or by a pattern such as "Close/*"; the others are
            not trials. Default: all.
        exclude: columns to leave out, by name or pattern; they are not trials. Default: none.
        time: the name of the time column. Default: it is found.
        start: the first date to use, included. Default: the first row.
        end: the last date to use; a bare date is the whole day. Default: the last row.
        dayfirst: read 01/02/2024 as 1 February. Default False: the dates must show which.
        monthfirst: read 01/02/2024 as January 2. Default False.
        long: the columns of a table with one row for each variant and time: one or more that name
            the variant, then the time, then the value. Default: they are found.
        prices: the values are prices or equity, to be converted to returns. Default False.
        returns: the values are returns as fractions (or profit, with `capital`), whatever they
            look like. Default False.
        percent: the values are returns in percent, so 1.2 is 0.012. Default False.
        capital: the starting capital. The values are then profit in money, and a return is a
            period's profit over the balance before it. Default: the values are not money.
        log: the values are log returns. Default False.
        flows: with `prices`, a column of money paid in (or out, if negative), which that row's
            level includes. Default: none.
        every: "day", "week" or "month", to join rows into such periods. Default: a row is a period.
        missing: what to do with missing cells: "refuse" (the default), "zero", "drop-rows",
            "drop-variants", or "own-history" to keep each variant's own span.
        calendar: "weekdays" or "daily", to add the dates that have no row as missing cells.
            Default: none are added.
        risk_free_annual: a rate to take off, as a fraction a year, such as 0.04. Default: none.
        risk_free_column: a column of per-period returns to take off. Default: none.
        benchmark: what to test against: a column, which is then no variant, or a series in the
            same unit as the values. Default: none.

    >>> panel = as_panel({"a": [1.0, None, -2.0], "b": [0.5, -0.5, 0.0]},
    ...                  percent=True, missing="zero")
    >>> list(panel.returns[0])
    [0.01, 0.0, -0.02]
    >>> [note.code for note in panel.notes]
    ['percent', 'filled']
    """
    panel = _checked(data, rows, options)
    benchmark = None if panel.benchmark is None else compact(panel.benchmark)
    return replace(panel, returns=tuple(map(compact, panel.returns)), benchmark=benchmark)


def _checked(data: Any, rows: str | None, options: PanelOptions) -> Panel:
    if isinstance(data, Panel):
        if options or rows:
            raise InputError("This panel is already built. Give the options where it is read.")
        return data
    check_options(options)
    return panel_from([to_table(data, rows)], options)


def panel_from(tables: Sequence[RawTable], options: PanelOptions) -> Panel:
    options, benchmark = split_benchmark(options)
    return build_panel(dataset_of(tables, options)._replace(benchmark=benchmark), options)


def split_benchmark(options: PanelOptions) -> tuple[PanelOptions, Panel | None]:
    """A benchmark that is a series, and so names no column, is read apart from the data."""
    benchmark = options.get("benchmark")
    if benchmark is None or (is_label(benchmark) and not isinstance(benchmark, Panel)):
        return options, None
    shared: Any = {name: options.get(name) for name in _SHARED_WITH_BENCHMARK}
    return {**options, "benchmark": None}, benchmark_panel(benchmark, shared)


def benchmark_panel(series: object, options: PanelOptions) -> Panel:
    try:
        panel = series if isinstance(series, Panel) else as_panel(series, **options)
    except InputError as error:
        where = "\nTo give it options of its own, pass as_panel(series, ...) as the benchmark."
        raise InputError("In the benchmark: ", *error.args, where) from None
    if len(panel.names) > 1:
        raise InputError(f"The benchmark must be one series, not {len(panel.names):,}. Pick one.")
    return panel


def panel_for(
    data: Any, rows: str | None, annualise: float | None, *, own_history: bool = False
) -> Panel:
    """What an analysis makes of its first argument. It may share the caller's lists."""
    try:
        panel = _checked(data, rows, {})
    except InputError as error:
        names = {part.name for part in error.args if isinstance(part, Option)}
        if names.isdisjoint(PanelOptions.__annotations__):
            raise
        # The analyses take no input options, so say where those in the message belong.
        raise type(error)(*error.args, "\nGive such options to as_panel(data, ...).") from None
    if panel.spans is not None and not own_history:
        raise InputError(
            "Only the Sharpe report accepts ",
            Option("missing", "own-history"),
            ". This analysis compares variants over the same periods: choose another ",
            Option("missing"),
            ", or a later ",
            Option("start"),
            ".",
        )
    return panel.at_rate(annualise)


def one_series(data: Any) -> Floats:
    """One complete series of returns, in time order."""
    if _is_flat(data):
        values = complete_numbers(data, "returns")
        if any(value < 0 for value in values) and not wanders(values):
            return values  # no rule refuses these, and a panel would take longer than the metric
    if in_order_already(data):
        data = data.reset_index(drop=True)
    try:
        panel = panel_for(data, None, None)
    except NeverLoses:
        # Among variants it would win unnoticed. Alone it misleads nobody, unless it is a total.
        panel = _checked(data, None, {"returns": True})
        if persistence(panel.returns[0]) > _PERSISTENT:
            raise
    if len(panel.names) > 1:
        raise InputError(f"Expected one series, not {len(panel.names):,}. Pick one column.")
    return panel.returns[0]


def _is_flat(data: Any) -> bool:
    """A list or an array of floats, with no names and no times."""
    is_plain = isinstance(data, list | tuple | array) or type(data).__name__ == "ndarray"
    return (
        is_plain and getattr(data, "ndim", 1) == 1 and len(data) > 0 and isinstance(data[0], float)
    )


def complete_numbers(data: Any, name: str) -> Floats:
    """Numbers of any kind, taken as they are."""
    values = numbers_of(name, cells_of(data), lambda row: f"row {row + 1:,}")
    if not values:
        raise InputError(f"The {name} are empty. Give one for each period.")
    if not is_ordinary(values) and (gaps := [i for i, x in enumerate(values) if x != x]):
        raise InputError(
            f"The {name} are missing at row {gaps[0] + 1:,} ({len(gaps):,} in all)."
            " Drop or fill those rows first."
        )
    return values
