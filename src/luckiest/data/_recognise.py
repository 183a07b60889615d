"""Recognising tables of three known kinds.

- An *export* is a table from one of the backtesters or brokers that `_exports` lists. Each entry of
  that list says which column holds the *result* (the strategy's performance), and in what unit.
- A *grid* has one row per year and one column per month. It is unfolded into one monthly series.
- A *summary* has one row of statistics for each variant (each strategy that was tried). It is
  refused, since the statistical tests need each period's return.
"""

import re

from luckiest._core import InputError, Note, Option, as_time, listed, quoted
from luckiest.data._cells import MixedCells, are_numbers, floats, is_missing, known, take
from luckiest.data._exports import Export, columns_matching, export_of, results_of
from luckiest.data._kinds import looks_like_percent, stays_positive
from luckiest.data._names import is_cost, words
from luckiest.data._options import PanelOptions, stated_units
from luckiest.data._roles import columns_left, named_by
from luckiest.data._table import WIDEST_EXPORT, Column, RawTable
from luckiest.data._times import FIRST_YEAR, LAST_YEAR, has_calendar_steps, holds_times
from luckiest.data._trades import as_trades

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SUMMARY = r"sharpe( ratio)?|sortino( ratio)?|cagr|total return( %)?|max (dd|drawdown)|win rate"


def recognised(table: RawTable, options: PanelOptions) -> tuple[RawTable, PanelOptions]:
    """The table, rearranged if it is of a known kind, and the options with which to read it."""
    if not table.is_file_or_frame:
        return table, options
    headers = [words(column.name) for column in table.columns[:WIDEST_EXPORT]]
    if {"datetime start", "datetime complete"} <= set(headers):
        raise InputError(
            "This is Optuna's summary, with one row per trial. The tests need every period's"
            " return. Save those returns from within your objective function, in a table with one"
            " column per trial and one row per period."
        )
    if _are_whole_within(table.columns[0], FIRST_YEAR, LAST_YEAR):
        table = _unfolded_grid(table, headers) or _with_date_parts_named(table)
    if len(table.columns) > WIDEST_EXPORT:
        return table, options
    export = export_of(table.columns)
    # `as_trades` reads a list of closed trades, and leaves any other table unchanged.
    if export and export.unit != "trades":
        return _as_series(table, export, options) or as_trades(table, None, options)
    return as_trades(table, export, options)


def _as_series(
    table: RawTable, export: Export, options: PanelOptions
) -> tuple[RawTable, PanelOptions] | None:
    """The table and options for an export that has one row per period, rather than per trade.

    The returned table records which columns hold the result, and the returned options state the
    result's unit. The function returns None if the user has overridden the export in any way:

    - by choosing a different column, or stating a different unit
    - by excluding the result
    - by editing the table
    """
    # Set aside the columns that the user excluded, or named in one of these three options.
    columns = columns_left(table, options, "benchmark", "risk_free_column", "flows")
    results = results_of(export, columns)
    chosen = named_by(table, options, "columns", "long")  # the user's choice, by either option
    chose_other_column = any(column not in results for column in chosen)
    other_units = set(stated_units(options)) - {export.unit}
    if not results or chose_other_column or other_units or _was_edited(table, columns, export):
        return None

    implied: PanelOptions = {} if chosen else export.options.copy()
    if export.unit == "prices":
        implied["prices"] = True
    elif export.unit == "percent":
        # Kenneth French's files are in percent, but a user's copy may have been divided by 100.
        implied["percent"] = looks_like_percent([c.cells for c in results if are_numbers(c.cells)])
        if (rates := columns_matching(columns, "rf")) and options.get("risk_free_annual") is None:
            implied |= {"risk_free_column": rates[0].name, "risk_free_per": "period"}
    if len(times := columns_matching(columns, export.time)) == 1:
        implied["time"] = times[0].name
    names = [column.name for column in chosen or results]
    # The result is already net of these costs, so no warning about them is needed.
    costs = [column.name for column in columns if is_cost(column.name)]
    table = table._replace(tool=export.tool, result_columns=names, settled_costs=costs)
    note = Note("export", f"This is {export.tool}, with the result in {listed(names)}.")
    # The implied options override the user's only where the user's are None, False or empty.
    given = {name: value for name, value in options.items() if value}
    return table.noted(note), {**options, **implied, **given}  # type: ignore[typeddict-item]


def _was_edited(table: RawTable, columns: list[Column], export: Export) -> bool:
    """Whether a user has added numeric columns to an export, or turned its prices into returns."""
    results = results_of(export, columns)
    expected = results + columns_matching(columns, export.others)  # the tool's own numeric columns
    added = [c for c in columns if c not in expected and are_numbers(c.cells)]
    # `known` drops the missing values.
    prices = [known(c.cells) for c in results if export.unit == "prices" and are_numbers(c.cells)]
    # `stays_positive` also accepts an account that is wiped out and never recovers.
    are_prices = all(min(own, default=0) >= 0 and stays_positive(own) for own in prices)
    return not are_prices or not all(holds_times(column, table) for column in added)


def _are_whole_within(column: Column, low: int, high: int) -> bool:
    """Whether every cell is a whole number from `low` to `high`."""
    return are_numbers(column.cells) and all(low <= x <= high and x % 1 == 0 for x in column.cells)


def _with_date_parts_named(table: RawTable) -> RawTable:
    """The table with its first two or three columns renamed as the parts of a date.

    The first becomes "year", and the second "month" or "quarter". The third may become "day".

    In pandas, `groupby([dates.year, dates.month])` gives the year and the month the same header,
    such as "date". A table is changed only if its first two headers are equal in this way.
    """
    if len(table.columns) < 3 or table.columns[0].name != table.columns[1].name:
        return table
    year, month_or_quarter, *others = table.columns
    if not _are_whole_within(month_or_quarter, 1, 12):
        return table
    is_quarters = max(month_or_quarter.cells) == 4 and len(set(year.cells)) > 1
    month_or_quarter = month_or_quarter._replace(name="quarter" if is_quarters else "month")
    if others[0].name == year.name and _are_whole_within(others[0], 1, 31):
        others[0] = others[0]._replace(name="day")
    return table._replace(columns=[year._replace(name="year"), month_or_quarter, *others])


def _unfolded_grid(table: RawTable, headers: list[str]) -> RawTable | None:
    """A grid of years by months as one series, or None for any other table.

    `headers` are the table's headers, in the normal form that `words` gives.
    """
    year = table.columns[0]
    month_names, short_headers = list(_MONTHS), [header[:3] for header in headers]
    # The months may be numbered 1 to 12, unless a 0 or a 13 shows that the numbers are not months.
    if "jan" not in short_headers and "0" not in headers and "13" not in headers:
        month_names, short_headers = [str(number) for number in range(1, 13)], headers
    if not set(month_names) <= set(short_headers):
        return None
    months = [table.columns[short_headers.index(name)] for name in month_names]
    entries = [
        (f"{year.cells[row]:.0f}-{number:02d}", month.cells[row], row)
        for row in sorted(range(len(year.cells)), key=year.cells.__getitem__)
        for number, month in enumerate(months, 1)
    ]
    filled = [at for at, (_, cell, _) in enumerate(entries) if not is_missing(cell)]
    if not filled:
        return None
    times, cells, rows = zip(*entries[filled[0] : filled[-1] + 1])
    values = (
        floats(cells) if all(are_numbers(month.cells) for month in months) else MixedCells(cells)
    )
    series = Column("return", values, in_percent=any(month.in_percent for month in months))
    text = f"Read a grid of years by months as one series, from {times[0]} to {times[-1]}."
    if unused := [c.name for c in table.columns[1:] if c not in months]:
        text += f" Left out {listed(unused)}."
    lines = take(table.lines, rows) if table.lines else None
    unfolded = table._replace(columns=[Column("date", MixedCells(times)), series], lines=lines)
    return unfolded.noted(Note("month-grid", text))


def refuse_summary(values: list[Column], texts: list[Column], options: PanelOptions) -> None:
    """Refuse a table whose rows are variants and not periods.

    The caller has found that the rows have no times, or all have the same time. `values` are the
    columns that would be read as variants, and `texts` are the columns of text that could name a
    variant in each row.
    """
    header_times = list(filter(None, (as_time(column.name) for column in values[-3:])))
    if len(header_times) == 3 and has_calendar_steps(header_times) and not options.get("columns"):
        raise InputError(
            f"The columns are times, such as {quoted(values[-1].name)}, so there is one row per"
            " variant. Transpose the table, to have one row per period. If those headers are"
            " really the names of variants, select the columns with ",
            Option("columns"),
            ".",
        )
    statistics = [column for column in values if re.fullmatch(_SUMMARY, words(column.name))]
    names = [column for column in texts if len(set(column.labels())) == len(column.cells)]
    if evidence := statistics + names:
        column = evidence[0]
        raise InputError(
            "This looks like a summary with one row per variant: its rows have no times of their"
            f" own, and column {quoted(column.name)} starts with {quoted(column.cells[0])}."
            " Save each period's returns, with one column per variant and one row per period. If"
            " the rows are periods, oldest first, add a column that numbers them, named 'period'."
        )
