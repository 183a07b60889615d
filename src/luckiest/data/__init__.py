"""The `Panel`, and all that makes one: the one place where input is cleaned and checked.

A source (`_csv`, `_adapters`) gives a table of cells. `_roles` says what each column is, `_shapes`
puts the series in time order, and `_build` turns them into a panel. `_read` holds the ways in.
"""

from luckiest.data._build import build_windows
from luckiest.data._csv import read_table
from luckiest.data._examples import CASES, article_sweep, example_grid
from luckiest.data._freqtrade import read_freqtrade
from luckiest.data._names import find
from luckiest.data._numbers import MISSING, decimal_mark, parse_number
from luckiest.data._options import (
    Calendar,
    Every,
    Missing,
    PanelOptions,
    Rows,
    analysis,
    check_options,
)
from luckiest.data._panel import Panel, PanelFacts, PanelReport
from luckiest.data._plausibility import OTHER_UNIT, looks_like_percent, percent_error, typical_move
from luckiest.data._read import (
    as_panel,
    complete_numbers,
    files_in,
    one_series,
    panel_for,
    read_csv,
    with_benchmark,
)
from luckiest.data._rows import Source, likely_mark, open_text, read_rows
from luckiest.data._table import MAX_VALUES, Column, Floats, RawTable, compact
from luckiest.data._times import as_time

__all__ = [
    "CASES",
    "MAX_VALUES",
    "MISSING",
    "OTHER_UNIT",
    "Calendar",
    "Column",
    "Every",
    "Floats",
    "Missing",
    "Panel",
    "PanelFacts",
    "PanelOptions",
    "PanelReport",
    "RawTable",
    "Rows",
    "Source",
    "analysis",
    "article_sweep",
    "as_panel",
    "as_time",
    "build_windows",
    "check_options",
    "compact",
    "complete_numbers",
    "decimal_mark",
    "example_grid",
    "files_in",
    "find",
    "likely_mark",
    "looks_like_percent",
    "one_series",
    "open_text",
    "panel_for",
    "parse_number",
    "percent_error",
    "read_csv",
    "read_freqtrade",
    "read_rows",
    "read_table",
    "typical_move",
    "with_benchmark",
]
