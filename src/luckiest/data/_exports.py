"""Tables of a known kind: a grid of years by months, a summary of results, a list of trades."""

import re

from luckiest._core import InputError, Note, Option, Part, counted, listed, quoted
from luckiest.data._names import Names, column_name, words
from luckiest.data._options import PanelOptions
from luckiest.data._table import Column, Mixed, RawTable, are_numbers, floats, is_missing, take
from luckiest.data._times import FIRST_YEAR, LAST_YEAR, as_time, has_calendar_steps

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WIDEST_EXPORT = 100  # columns; only a sweep has more
_SUMMARY = r"sharpe( ratio)?|sortino( ratio)?|cagr|total return( %)?|max (dd|drawdown)|win rate"

_PROFIT = r"(net |realized |realised )?(profit|pnl|p l|p and l)( abs| net| [a-z]{3,4})?"
_CLOSING_TIME = r"(exit|close|closing) (date|time|datetime|date time|timestamp)"
# Tools that write the profit before costs: a column that marks the tool, and its costs' signs.
_COSTS = {
    "swap": {"commission": 1, "fee": 1, "taxes": 1, "swap": 1},  # MetaTrader
    "iswin": {"fees": -1},  # QuantConnect
}

CLOSED_TRADES = Note(
    "closed-trades",
    "Profit is booked when a trade closes. That hides the losses of open trades, so the true"
    " drawdown is deeper, and the Sharpe ratio may be lower.",
    is_caveat=True,
)


def recognised(table: RawTable, options: PanelOptions) -> tuple[RawTable, PanelOptions]:
    """The table in a form that the rules for roles can read, and the options to read it with."""
    if not table.is_export:
        return table, options
    headers = [words(column.name) for column in table.columns[:_WIDEST_EXPORT]]
    if {"datetime start", "datetime complete"} <= set(headers):
        raise InputError(
            "This is Optuna's summary, with one row a trial. The tests need every period's"
            " return: keep them in the objective, with one column a trial and one row a period."
        )
    if _are_whole_within(table.columns[0], FIRST_YEAR, LAST_YEAR):
        table = _unfolded_grid(table, headers) or _with_named_parts(table)
    return as_trades(table, options) if len(table.columns) <= _WIDEST_EXPORT else (table, options)


def _are_whole_within(column: Column, low: int, high: int) -> bool:
    return are_numbers(column.cells) and all(low <= x <= high and x % 1 == 0 for x in column.cells)


def _with_named_parts(table: RawTable) -> RawTable:
    """Grouping by year and month gives two levels that have no name, or both the date's."""
    if len(table.columns) < 3 or table.columns[0].name != table.columns[1].name:
        return table
    year, within, *others = table.columns
    if not _are_whole_within(within, 1, 12):
        return table
    is_quarters = max(within.cells) == 4 and len(set(year.cells)) > 1
    within = within._replace(name="quarter" if is_quarters else "month")
    if others[0].name == year.name and _are_whole_within(others[0], 1, 31):
        others[0] = others[0]._replace(name="day")
    return table._replace(columns=[year._replace(name="year"), within, *others])


def _unfolded_grid(table: RawTable, headers: list[str]) -> RawTable | None:
    """One row a year and one column a month, as one series."""
    year = table.columns[0]
    titles, starts = list(_MONTHS), [header[:3] for header in headers]
    if "jan" not in starts and "0" not in headers and "13" not in headers:
        titles, starts = [str(number) for number in range(1, 13)], headers
    if not set(titles) <= set(starts):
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
    lines = take(table.lines, rows) if table.lines else None
    unfolded = table._replace(columns=[Column("date", Mixed(times)), series], lines=lines)
    return unfolded.noted(Note("month-grid", text))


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


def as_trades(table: RawTable, options: PanelOptions) -> tuple[RawTable, PanelOptions]:
    """A list of trades with one row a trade, and the options that book each at its exit.

    Any other table comes back as it is.
    """
    profit = _profit_column(table, options)
    if profit is None:
        return table, options
    closing = _called(table, _CLOSING_TIME)
    time = closing or _called(table, r"date( and)? time|date|time")
    if time is None:
        return table, options
    is_money = not profit.in_percent and any(abs(cell) > 1 for cell in profit.cells)
    repeats = len(set(time.cells)) < len(time.cells)
    is_bare_list = repeats and len(table.columns) == 2
    is_metatrader = _called(table, "swap") and _called(table, "commission")
    if is_metatrader or set(_kind_of_each_row(table)) == {"entry", "exit"}:
        table = _only_trades(table)
    elif closing and not (is_money or repeats or options.get("capital")):
        return table, options  # bars have a closing time too
    elif not closing and not (is_money and is_bare_list):
        return table, options

    excluded = Names(map(column_name, options.get("exclude") or ()))
    selected = Names(map(column_name, options.get("columns") or ()))
    others = [c for c in table.columns if not excluded.named(c.name)]
    numbers = [c for c in others if are_numbers(c.cells) and c.name != time.name and not c.is_index]
    # vectorbt and NinjaTrader can list the trades of several variants together.
    owner = _called(table._replace(columns=others), "column|strategy")
    if options.get("long") or (owner and len(set(owner.labels())) == 1):
        owner = None
    is_chosen = len(numbers) == 1 or options.get("columns") or options.get("long")
    reads_money = is_money and (not options.get("columns") or selected.named(profit.name))
    has_unit = any(map(options.get, ("capital", "percent", "returns", "prices")))
    lacks_periods = is_bare_list and not options.get("every")
    if owner or not is_chosen or lacks_periods or (reads_money and not has_unit):
        raise _whole_command(profit, time, owner, options)
    if closing in others and options.get("time") is None and not options.get("long"):
        options = {**options, "time": time.name}
    return _after_costs(table).noted(CLOSED_TRADES), options


def _called(table: RawTable, pattern: str) -> Column | None:
    return next((c for c in table.columns if re.fullmatch(pattern, words(c.name))), None)


def _profit_column(table: RawTable, options: PanelOptions) -> Column | None:
    money = _called(table, "profit abs") or _called(table, _PROFIT + "(?<! pct)")
    percent = _called(table, _PROFIT + " %")
    profit = (percent or money) if options.get("percent") else (money or percent)
    return profit if profit and are_numbers(profit.cells) else None


def _kind_of_each_row(table: RawTable) -> list[str]:
    column = _called(table, "type")
    return [text.partition(" ")[0].lower() for text in column.labels()] if column else []


def _only_trades(table: RawTable) -> RawTable:
    """TradingView gives a trade two rows, each with its profit. MetaTrader adds the deposits."""
    kinds = _kind_of_each_row(table) or [""] * len(table.columns[0].cells)
    if "balance" in kinds[1:]:
        raise InputError(
            f"There is a deposit or withdrawal on {table.place(kinds.index('balance', 1))}, which"
            " is no profit. Delete it, or give the balance with ",
            Option("prices"),
            " and ",
            Option("flows"),
            ".",
        )
    rows = [row for row, kind in enumerate(kinds) if kind not in ("entry", "balance")]
    if "entry" in kinds:
        text = f"Each trade has two rows. Read {counted(len(rows), 'trade')}, each at its exit."
        table = table.noted(Note("exit-rows", text))
    elif "balance" in kinds:
        table = table.noted(Note("skipped-lines", "Left out the deposit in the first row."))
    # Where the entry and the exit have columns of one name, such as "Time", the exit's is the last.
    columns = {
        column.name: column._replace(cells=take(column.cells, rows), spellings=None)
        for column in table.columns
        if words(column.name) != "type"
    }
    lines = take(table.lines, rows) if table.lines else None
    return table._replace(columns=list(columns.values()), lines=lines)


def _after_costs(table: RawTable) -> RawTable:
    signs = next((signs for mark, signs in _COSTS.items() if _called(table, mark)), {})
    costs = [c for c in table.columns if words(c.name) in signs and are_numbers(c.cells)]
    gross = _called(table, "profit|p l")
    if not costs or gross is None:
        return table
    net = gross.cells
    for cost in costs:
        sign = signs[words(cost.name)]
        net = floats([profit + sign * amount for profit, amount in zip(net, cost.cells)])
    columns = [c._replace(cells=net) if c is gross else c for c in table.columns]
    text = f"Counted the costs in {listed([cost.name for cost in costs])} in each trade's profit."
    return table._replace(columns=columns).noted(Note("closed-trades", text, is_caveat=True))


def _whole_command(
    profit: Column, time: Column, owner: Column | None, options: PanelOptions
) -> InputError:
    is_percent = profit.in_percent or "%" in profit.name
    command = [Option("columns", [profit.name])]
    if owner:
        command = [Option("long", [owner.name, time.name, profit.name])]
    elif re.fullmatch(_CLOSING_TIME, words(time.name)):
        command.insert(0, Option("time", time.name))
    capital = Option("capital", options.get("capital") or 100000)
    command.append(Option("percent", True) if is_percent else capital)
    command += [Option("every", "day"), Option("calendar", "daily"), Option("missing", "zero")]
    parts: list[Part] = ["This is a list of trades. To read it as a return for each day, use\n "]
    for option in command:
        parts += [" ", option]
    own = "" if is_percent or options.get("capital") else "your own starting capital and "
    return InputError(*parts, f"\nwith {own}", Option("annualise", 365), " for annual figures.")
