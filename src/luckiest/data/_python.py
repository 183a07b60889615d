"""Data held in Python, as a panel or as one series."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Unpack

from luckiest._core import InputError, Option
from luckiest.data._adapters import cells_of, to_table
from luckiest.data._build import build_panel
from luckiest.data._options import PanelOptions, Rows, check_options
from luckiest.data._panel import Panel
from luckiest.data._table import Column, Floats, compact, is_ordinary
from luckiest.data._values import numbers_of


def as_panel(data: Any, *, rows: Rows | None = None, **options: Unpack[PanelOptions]) -> Panel:
    """Check and clean returns held in Python, so that any analysis can take them.

    Data that could be read in two ways raises InputError, naming the option that settles it.

    Args:
        data: a list of lists (one a variant), a mapping from name to series, a pandas or polars
            frame, a 2-D array, or one series. Values are each period's return, as a fraction.
        rows: whether each row of an array, or each inner list, is one of the "periods" or one of
            the "variants". An array needs it. Default: each inner list is a variant.
        columns: the variants to use, by name; the others are not trials. Default: all.
        exclude: columns to leave out, by name; they are not trials. Default: none.
        time: the name of the time column. Default: it is found.
        start: the first date to use, included. Default: the first row.
        end: the last date to use; a bare date is the whole day. Default: the last row.
        dayfirst: read 01/02/2024 as 1 February. Default False: the dates must show which.
        monthfirst: read 01/02/2024 as January 2. Default False.
        long: the name, time and value columns of a table with one row for each variant and
            time. Default: they are found.
        prices: the values are prices or equity, to be converted to returns. Default False.
        returns: the values are returns as fractions, whatever they look like. Default False.
        percent: the values are returns in percent, so 1.2 is 0.012. Default False.
        missing: what to do with missing cells: "refuse" (the default), "zero", "drop-rows",
            "drop-variants", or "own-history" to keep each variant's own span.
        calendar: "weekdays" or "daily", to add the dates that have no row as missing cells.
            Default: none are added.
        risk_free_annual: a rate to take off, as a fraction a year, such as 0.04. Default: none.
        risk_free_column: a column of per-period returns to take off. Default: none.
        benchmark: a column to test against, which is then no variant. Default: none.

    >>> panel = as_panel({"a": [1.0, None, -2.0], "b": [0.5, -0.5, 0.0]},
    ...                  percent=True, missing="zero")
    >>> list(panel.returns[0])
    [0.01, 0.0, -0.02]
    >>> [note.code for note in panel.notes]
    ['percent', 'filled']
    """
    panel = _checked(data, rows, options)
    benchmark = panel.benchmark and compact(panel.benchmark)
    return replace(panel, returns=tuple(map(compact, panel.returns)), benchmark=benchmark)


def _checked(data: Any, rows: str | None, options: PanelOptions) -> Panel:
    if isinstance(data, Panel):
        if options or rows:
            raise InputError("This panel is already built. Give the options where it is read.")
        return data
    check_options(options)
    return build_panel(to_table(data, rows), options)


@contextmanager
def _pointing_to_as_panel() -> Iterator[None]:
    """The analyses take no input options, so say where those in a message belong."""
    try:
        yield
    except InputError as error:
        names = {part.name for part in error.args if isinstance(part, Option)}
        if names.isdisjoint(PanelOptions.__annotations__):
            raise
        raise InputError(*error.args, "\nGive such options to as_panel(data, ...).") from None


def panel_for(
    data: Any, rows: str | None, annualise: float | None, *, own_history: bool = False
) -> Panel:
    """What an analysis makes of its first argument. It may share the caller's lists."""
    with _pointing_to_as_panel():
        panel = _checked(data, rows, {})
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
    """One complete series of numbers, taken as it is."""
    if isinstance(data, Panel) or hasattr(data, "iloc") or hasattr(data, "columns"):
        panel = panel_for(data, None, None)
        if len(panel.names) > 1:
            raise InputError(f"Expected one series, not {len(panel.names):,}. Pick one column.")
        return panel.returns[0]
    return complete_numbers(data, "returns")


def complete_numbers(data: Any, name: str) -> Floats:
    values = numbers_of(Column(name, cells_of(data)), lambda row: f"row {row + 1:,}")
    if not values:
        raise InputError(f"The {name} are empty. Give one for each period.")
    if not is_ordinary(values) and (gaps := [i for i, x in enumerate(values) if x != x]):
        raise InputError(
            f"The {name} are missing at row {gaps[0] + 1:,} ({len(gaps):,} in all)."
            " Drop or fill those rows first."
        )
    return values
