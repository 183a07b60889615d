"""The `Panel`, and all that makes one: the one place where input is cleaned and checked."""

from typing import TYPE_CHECKING

from luckiest._core import load_on_use

if TYPE_CHECKING:
    from luckiest.data._article import CASES as CASES, article_sweep as article_sweep
    from luckiest.data._build import build_windows as build_windows
    from luckiest.data._csv._numbers import (
        MISSING as MISSING,
        decimal_mark as decimal_mark,
        parse_number as parse_number,
    )
    from luckiest.data._csv._returns import read_csv, read_table as read_table
    from luckiest.data._csv._rows import likely_mark as likely_mark, read_rows as read_rows
    from luckiest.data._csv._source import Source as Source, open_text as open_text
    from luckiest.data._options import (
        Calendar,
        Missing,
        PanelOptions,
        Rows,
        check_options as check_options,
    )
    from luckiest.data._panel import Facts as Facts, Panel, PanelReport as PanelReport
    from luckiest.data._plausibility import (
        looks_like_percent as looks_like_percent,
        percent_error as percent_error,
    )
    from luckiest.data._python import (
        as_panel,
        complete_numbers as complete_numbers,
        one_series as one_series,
        panel_for as panel_for,
    )
    from luckiest.data._table import (
        Column as Column,
        Floats as Floats,
        Table as Table,
        compact as compact,
        find as find,
        take as take,
    )
    from luckiest.data._timeline import as_time as as_time
else:
    __getattr__, __dir__ = load_on_use(
        __name__,
        [
            "_table",
            "_options",
            "_panel",
            "_plausibility",
            "_timeline",
            "_build",
            "_python",
            "_csv._source",
            "_csv._numbers",
            "_csv._rows",
            "_csv._returns",
            "_article",
        ],
    )

__all__ = ["Calendar", "Missing", "Panel", "PanelOptions", "Rows", "as_panel", "read_csv"]
