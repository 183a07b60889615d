"""The `Panel`, and all that makes one: the one place where input is cleaned and checked.

A source (`_csv`, `_adapters`) gives a table of cells. `_columns` gives each column its role, and
makes sheets of series in time order. `_build` takes those through the steps in `_cleaning` to a
panel. A format that needs no guessing, such as `_freqtrade`, makes its sheets directly.
"""

from typing import TYPE_CHECKING

from luckiest._core import load_on_use

if TYPE_CHECKING:
    from luckiest.data._article import CASES as CASES, article_sweep as article_sweep
    from luckiest.data._build import build_windows as build_windows
    from luckiest.data._cleaning._patterns import typical_move as typical_move
    from luckiest.data._cleaning._scale import (
        OTHER_UNIT as OTHER_UNIT,
        looks_like_percent as looks_like_percent,
        percent_error as percent_error,
    )
    from luckiest.data._columns._clues import as_time as as_time
    from luckiest.data._csv._numbers import (
        MISSING as MISSING,
        decimal_mark as decimal_mark,
        parse_number as parse_number,
    )
    from luckiest.data._csv._returns import read_csv, read_table as read_table
    from luckiest.data._csv._rows import likely_mark as likely_mark, read_rows as read_rows
    from luckiest.data._csv._source import Source as Source, open_text as open_text
    from luckiest.data._entry import analysis as analysis
    from luckiest.data._example_grid import example_grid as example_grid
    from luckiest.data._files import files_in as files_in
    from luckiest.data._freqtrade import read_freqtrade
    from luckiest.data._names import find as find
    from luckiest.data._options import (
        Calendar,
        Every,
        Missing,
        PanelOptions,
        Rows,
        check_options as check_options,
    )
    from luckiest.data._panel import Panel, PanelFacts as PanelFacts, PanelReport as PanelReport
    from luckiest.data._python import (
        as_panel,
        complete_numbers as complete_numbers,
        one_series as one_series,
        panel_for as panel_for,
    )
    from luckiest.data._table import (
        MAX_VALUES as MAX_VALUES,
        Column as Column,
        Floats as Floats,
        RawTable as RawTable,
        compact as compact,
    )
else:
    __getattr__, __dir__ = load_on_use(
        __name__,
        [
            "_table",
            "_options",
            "_entry",
            "_names",
            "_columns._clues",
            "_panel",
            "_cleaning._patterns",
            "_cleaning._scale",
            "_build",
            "_python",
            "_csv._source",
            "_csv._numbers",
            "_csv._rows",
            "_csv._returns",
            "_article",
            "_example_grid",
            "_freqtrade",
        ],
    )

__all__ = [
    "Calendar",
    "Every",
    "Missing",
    "Panel",
    "PanelOptions",
    "Rows",
    "as_panel",
    "read_csv",
    "read_freqtrade",
]
