"""The `Panel` of returns, and the code that builds it. All input is cleaned and checked here.

A panel has one series of returns for each *variant*, which is one of the strategies that were
tried. The entry points are in `_read`. The input goes through four steps:

1. `_csv` reads a file, or `_adapters` converts a Python object, into a table of cells.
2. `_roles` decides what each column is: a time, a name, a variant's values, and so on.
3. `_shapes` splits the table into series, and puts them in time order.
4. `_build` converts the series to returns, and makes the panel.

A table's values could be returns, prices, profits or running totals. Which they are is decided in
one of three ways:

- A *known export* is the output of a tool that `_exports` lists. `_recognise` reads it by that
  tool's conventions.
- A *plain* table holds only returns, only prices or only running totals, as judged by the rules in
  `_kinds`. `_plain` accepts returns by default. It accepts prices only with the option `prices`,
  and running totals only with the option `cumulative`.
- For any other table, `_question` builds an error that asks the user how to read it.
"""

from luckiest.data._account import Portfolio
from luckiest.data._cells import Floats, History, compact, is_missing, known
from luckiest.data._csv import read_table
from luckiest.data._examples import CASES, article_sweep, example_grid
from luckiest.data._freqtrade import read_freqtrade
from luckiest.data._kinds import (
    OTHER_UNIT_FACTOR,
    looks_like_percent,
    typical_move,
    unclear_units_error,
)
from luckiest.data._names import Names, labels_in
from luckiest.data._numbers import MISSING, decimal_mark, parse_number
from luckiest.data._options import (
    UNITS,
    Calendar,
    Every,
    Missing,
    PanelOptions,
    Rows,
    analysis,
    check_options,
)
from luckiest.data._pairing import line_up, line_up_exactly
from luckiest.data._panel import Panel, PanelFacts, PanelReport
from luckiest.data._positions import from_positions, from_weights
from luckiest.data._read import (
    UnreadableTableError,
    as_panel,
    build_windows,
    checked_series,
    complete_numbers,
    files_in,
    panel_for,
    read_benchmark,
    read_csv,
    with_benchmark,
)
from luckiest.data._rows import Source, likely_decimal_mark, open_text, read_rows
from luckiest.data._table import MAX_VALUES, Column, RawTable

__all__ = [
    "Calendar",
    "Every",
    "Missing",
    "Panel",
    "PanelOptions",
    "Rows",
    "as_panel",
    "from_positions",
    "read_csv",
    "read_freqtrade",
]
