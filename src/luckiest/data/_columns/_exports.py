"""Tables of a known kind: a grid of years by months, a list of trades, a summary of results."""

import re
from collections.abc import Sequence

from luckiest._core import InputError, Note, Option, Part, counted, listed, quoted
from luckiest.data._columns._clues import as_time, has_calendar_steps
from luckiest.data._names import Names, words
from luckiest.data._options import PanelOptions
from luckiest.data._table import Column, Mixed, Table, are_numbers, floats, is_missing, take

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PROFIT = r"(net |realized |realised )?(profit|pnl|p l|p and l)( abs| net| [a-z]{3,4})?"
_SUMMARY = r"sharpe( ratio)?|sortino( ratio)?|cagr|total return( %)?|max (dd|drawdown)|win rate"

CLOSED_TRADES = Note(
    "closed-trades",
    "Profit is booked when a trade closes. That hides the losses of open trades, so the true"
    " drawdown is deeper, and the Sharpe ratio may be lower.",
)


def recognised(table: Table, options: PanelOptions) -> tuple[Table, PanelOptions]:
    """The table in a form that the rules for roles can read, and the options to read it with."""
    if not table.is_export:
        return table, options
    if len(table.columns) <= 100:
        headers = [words(column.name) for column in table.columns]
        if {"datetime start", "datetime complete"} <= set(headers):
            raise InputError(
                "This is Optuna's summary, with one row a trial. The tests need every period's"
                " return: keep them in the objective, with one column a trial and one row a period."
            )
        table = _unfolded_grid(table, headers) or table
        table, options = _as_trades(table, options)
    return _with_named_parts(table), options


def _are_whole_within(column: Column, low: int, high: int) -> bool:
    return are_numbers(column.cells) and all(low <= x <= high and x % 1 == 0 for x in column.cells)


def _with_named_parts(table: Table) -> Table:
    """Grouping by year and month gives two levels that have no name, or both the date's."""
    if len(table.columns) < 3 or table.columns[0].name != table.columns[1].name:
        return table
    year, within, *others = table.columns
    if not (_are_whole_within(year, 1800, 2200) and _are_whole_within(within, 1, 12)):
        return table
    is_quarters = max(within.cells) == 4 and len(set(year.cells)) > 1
    within = within._replace(name="quarter" if is_quarters else "month")
    if others[0].name == year.name and _are_whole_within(others[0], 1, 31):
        others[0] = others[0]._replace(name="day")
    return table._replace(columns=[year._replace(name="year"), within, *others])


def _unfolded_grid(table: Table, headers: list[str]) -> Table | None:
    """One row a year and one column a month, as one series."""
    year = table.columns[0]
    titles, starts = list(_MONTHS), [header[:3] for header in headers]
    if "jan" not in starts and "0" not in headers and "13" not in headers:
        titles, starts = [str(number) for number in range(1, 13)], headers
    if not set(titles) <= set(starts) or not _are_whole_within(year, 1800, 2200):
        return None
    months = [table.columns[starts.index(title)] for title in titles]
    entries = [
        (f"{year.cells[row]:.0f}-{number:02d}", month.cells[row], row)
        for row in sorted(range(len(year.cells)), key=year.cells.__getitem__)
        for number, month in enumerate(months, 1)
    ]
    known = [at for at, (_, cell, _) in enumerate(entries) if not is_missing(cell)]
    if not known:
        return None
    times, cells, rows = zip(*entries[known[0] : known[-1] + 1])
    values = floats(cells) if all(are_numbers(month.cells) for month in months) else Mixed(cells)
    series = Column("return", values, in_percent=any(month.in_percent for month in months))
    text = f"Read a grid of years by months as one series, from {times[0]} to {times[-1]}."
    if left := [c.name for c in table.columns[1:] if c not in months]:
        text += f" Left out {listed(left)}."
    lines = table.lines and take(table.lines, rows)
    unfolded = table._replace(columns=[Column("date", Mixed(times)), series], lines=lines)
    return unfolded.noted(Note("month-grid", text))


def _as_trades(table: Table, options: PanelOptions) -> tuple[Table, PanelOptions]:
    """A list of trades has a profit, with closing times or with nothing but times that repeat."""

    def first(pattern: str) -> Column | None:
        return next((c for c in table.columns if re.fullmatch(pattern, words(c.name))), None)

    money = first(_PROFIT + "(?<! pct)")
    profit = first("profit abs") or money or first(_PROFIT + " %")
    closing = first(r"(exit|close|closing) (date|time|datetime|date time)")
    time = closing or first(r"date( and)? time|date|time")
    if profit is None or time is None or not are_numbers(profit.cells):
        return table, options
    exits = _exit_rows(table)
    is_money = not profit.in_percent and any(abs(cell) > 1 for cell in profit.cells)
    repeats = exits is None and len(set(time.cells)) < len(time.cells)
    if exits is not None:
        table = _only_exits(table, exits)
    elif closing is None:
        if not (is_money and repeats and len(table.columns) == 2):
            return table, options
    elif not (is_money or repeats or options.get("capital")):
        return table, options  # bars have a closing time too

    if closing and options.get("time") is None and not options.get("long"):
        excluded = Names(map(str, options.get("exclude") or ()))
        if not excluded.named(closing.name):
            options = {**options, "time": closing.name}
    numbers = [
        c for c in table.columns if are_numbers(c.cells) and c is not time and not c.is_index
    ]
    is_chosen = len(numbers) == 1 or any(map(options.get, ("columns", "exclude", "long")))
    lacks_periods = repeats and len(table.columns) == 2 and not options.get("every")
    has_unit = any(map(options.get, ("capital", "percent", "returns", "prices")))
    is_profit_chosen = Names(map(str, options.get("columns") or [profit.name])).named(profit.name)
    if not is_chosen or lacks_periods or (is_money and is_profit_chosen and not has_unit):
        raise _trades_error(profit, closing, options)
    return table.noted(CLOSED_TRADES), options


def _exit_rows(table: Table) -> list[int] | None:
    """TradingView writes an entry row and an exit row for each trade, both with its profit."""
    for column in table.columns:
        if words(column.name) == "type" and not are_numbers(column.cells):
            kinds = [text.partition(" ")[0].lower() for text in column.labels()]
            if set(kinds) == {"entry", "exit"}:
                return [row for row, kind in enumerate(kinds) if kind == "exit"]
    return None


def _only_exits(table: Table, exits: Sequence[int]) -> Table:
    text = f"Each trade has two rows. Read {counted(len(exits), 'trade')}, each at its exit."
    columns = [
        column._replace(cells=take(column.cells, exits), spellings=None)
        for column in table.columns
        if words(column.name) != "type"
    ]
    kept = table._replace(columns=columns, lines=table.lines and take(table.lines, exits))
    return kept.noted(Note("exit-rows", text))


def _trades_error(profit: Column, closing: Column | None, options: PanelOptions) -> InputError:
    is_percent = profit.in_percent or "%" in profit.name
    command = [Option("time", closing.name)] if closing else []
    command += [
        Option("columns", [profit.name]),
        Option("percent", True)
        if is_percent
        else Option("capital", options.get("capital") or 100000),
        Option("every", "day"),
        Option("calendar", "daily"),
        Option("missing", "zero"),
    ]
    parts: list[Part] = ["This is a list of trades. To read it as a return for each day, use\n "]
    for option in command:
        parts += [" ", option]
    own = "" if is_percent or options.get("capital") else "your own starting capital and "
    return InputError(*parts, f"\nwith {own}", Option("annualise", 365), " for annual figures.")


def refuse_summary(values: list[Column], texts: list[Column]) -> None:
    """Without times, a table may have its variants down the side."""
    headers = list(filter(None, (as_time(column.name) for column in values[-3:])))
    if len(headers) == 3 and has_calendar_steps(headers):
        raise InputError(
            f"The columns are times, such as {quoted(values[-1].name)}, so there is one row a"
            " variant. Transpose the table, to have one row a period. If they are names, say ",
            Option("returns", True),
            ".",
        )
    signs = [column for column in texts if len(set(column.labels())) == len(column.cells)]
    signs += [column for column in values if re.fullmatch(_SUMMARY, words(column.name))]
    if signs:
        raise InputError(
            "This looks like a summary with one row a variant: it has no times that can be read,"
            f" and column {quoted(signs[0].name)} starts with {quoted(signs[0].cells[0])}. The"
            " tests need every period's return, with one column a variant and one row a period."
            " If the rows are periods, oldest first, say ",
            Option("returns", True),
            ".",
        )
