"""Data held in Python, as a panel or as one series."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Unpack

from luckiest._core import InputError, Option
from luckiest.data._adapters import cells_of, to_table
from luckiest.data._build import build_panel
from luckiest.data._options import PanelOptions, check_options
from luckiest.data._panel import Panel
from luckiest.data._table import Column, Floats, compact, is_ordinary
from luckiest.data._values import numbers_of


def as_panel(data: Any, *, rows: str | None = None, **options: Unpack[PanelOptions]) -> Panel:
    """Check returns held in Python, with the same options as `read_csv`.

    `data` is a list of lists (one a variant), a mapping from name to series, a pandas or polars
    frame, a 2-D array, or one series. `rows` is "periods" or "variants"; an array needs it.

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
