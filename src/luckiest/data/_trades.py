"""Reading a list of trades: which rows are closed trades, when each closed, and its net profit.

A *known export* is a table that matches an entry in `_exports.EXPORTS`, and its *tool* is the
backtester or broker that wrote it. Any other list of trades is read by the rules in `OTHER_TRADES`.
`as_trades` takes these steps:

1. Find the column of exit times. A table that has none is not a list of trades.
2. Find the column of profits.
3. Keep only the rows of closed trades.
4. If the profits are in money, subtract any costs that they do not yet include (`_trade_costs`).
"""

import math
import re
from datetime import UTC, datetime
from itertools import accumulate, pairwise
from operator import eq

from luckiest._core import InputError, Note, Option, as_time, counted, listed, quoted
from luckiest.data._cells import Floats, are_numbers, floats, is_missing, take
from luckiest.data._exports import OTHER_TRADES, Export, columns_matching, export_of, results_of
from luckiest.data._kinds import changes, typical_move
from luckiest.data._options import DAILY, PanelOptions, stated_units
from luckiest.data._question import offer, question
from luckiest.data._roles import columns_left, named_by
from luckiest.data._table import Column, RawTable
from luckiest.data._times import holds_times, time_clue
from luckiest.data._trade_costs import after_costs

# The next two patterns match a header in lower case, without spaces or most punctuation, so that
# "Net P&L" is "netpl". The first pattern matches any header that suggests a list of trades. The
# second matches the header of each trade's profit in money after costs.
_TRADE_HEADER = ".*(profit|pnl|entry).*|(net|reali[sz]ed)?p/?l([a-z]{3})?|exitreason"
_NET_PROFIT = (
    r"(?!.*(cum|running|%|pct|percent))(?=.*(profit|pn?l|p/l)).*(net|after|comm|fee|cost).*"
)
# *Row labels* say whether a row is an entry, an exit, a deposit and so on. These columns hold row
# labels, and some exports cannot be recognised without them. See `_refuse_unlabelled_export`.
_LABEL_COLUMNS = ("type", "DataDiscriminator")

CLOSED_TRADES = Note(
    "closed-trades",
    "Profit is booked when a trade closes. That hides the losses of open trades, so the true"
    " drawdown is deeper, and the Sharpe ratio may be lower.",
    is_caveat=True,
)


def as_trades(
    table: RawTable, export: Export | None, options: PanelOptions
) -> tuple[RawTable, PanelOptions]:
    """The table with one row per closed trade, and the options that date each trade by its exit.

    `export` describes the tool that wrote the list, if that is known. The table is returned
    unchanged if it is not a list of trades, or if the options say that it holds prices.
    """
    if options.get("prices"):
        return table, options
    if export is None:
        _refuse_unlabelled_export(table)
    columns = columns_left(table, options)
    time = _exit_time(table, columns, export, options)
    if time is None:
        return table, options
    # If the entry and exit times have the same header, only the exit column is kept.
    table = table._replace(columns=[c for c in table.columns if c is time or c.name != time.name])
    export = export or OTHER_TRADES
    # By default, we read the column in which the tool writes its profit in money. There is no such
    # default if the user gives an option that rules out money: `percent`, `log` or `cumulative`.
    may_be_money = set(stated_units(options)) <= {"capital", "returns"}
    tool_columns = results_of(export, columns)  # the columns in which the tool writes its profit
    tool_profits = [c for c in tool_columns if may_be_money and not c.in_percent]
    profit = _profit_column(table, columns, tool_profits, options)
    reads_tool_profit = profit in tool_profits
    result_columns = [profit.name] if reads_tool_profit else []
    table = table._replace(tool=export.tool, result_columns=result_columns)
    if export.tool:
        _require_row_labels(table, export)
    table, deposit = _closed_trades(table, export, time, profit)
    if reads_tool_profit or (may_be_money and options.get("capital") and not profit.in_percent):
        table = _net_money_trades(table, export, time.name, profit.name, deposit, options)
    elif options.get("every") and not (options.get("long") or options.get("cumulative")):
        _refuse_overlap(table, time.name, options)
    if options.get("time") is None and not options.get("long") and time.name:
        options = {**options, "time": time.name}
    return table, options


def _net_money_trades(
    table: RawTable,
    export: Export,
    time_name: str,
    profit_name: str,
    deposit: float | None,
    options: PanelOptions,
) -> RawTable:
    """The table of closed trades, with costs subtracted from profits that are in money.

    `deposit` is the opening deposit, if the list had one. A known export needs certain options,
    such as `capital`, and an error is raised if the user has not given them.
    """
    columns = columns_left(table, options)
    by_name = {column.name: column for column in reversed(table.columns)}
    time, profit = by_name[time_name], by_name[profit_name]
    _refuse_mixed_currencies(columns)
    variant_columns = [
        c for c in columns_matching(columns, export.variants) if len(set(c.labels())) > 1
    ]
    # A running total of the profits would show whether they are net of costs. Any column may be
    # such a total, unless the list mixes the trades of several variants (strategies).
    possible_totals = [] if variant_columns or options.get("long") else columns
    reads_tool_profit = bool(table.result_columns)
    net_or_gross = export.costs if reads_tool_profit else "unknown"
    # If the running total is the account's balance, it also gives the starting capital.
    table, capital = after_costs(
        table, profit, _sort_keys(time), columns, possible_totals, net_or_gross
    )
    if not reads_tool_profit:
        return table
    _require_options(export, profit, time, variant_columns, capital or deposit, options)
    return table.noted(Note("export", f"This is {export.tool}."))


def _refuse_overlap(table: RawTable, time_name: str, options: PanelOptions) -> None:
    """Refuse to compound the returns of trades that were open at the same time.

    Compounding assumes that each trade used the whole account, but such trades shared the account.
    """
    closes = _sort_keys(next(c for c in table.columns if c.name == time_name))
    for entry in columns_matching(columns_left(table, options), ".*(entry|open|buy).*"):
        if not holds_times(entry, table):
            continue
        spans = sorted(zip(_sort_keys(entry), closes))
        are_spans = all(start <= end < math.inf for start, end in spans)
        if are_spans and any(start < end for (_, end), (start, _) in pairwise(spans)):
            raise InputError(
                "Some of these trades were open at the same time, so their returns do not compound"
                " to the account's. Give each trade's profit in money with ",
                Option("capital"),
                ", or the account's daily value with ",
                Option("prices"),
                ". If you are sure that each return is already a share of the whole account, skip"
                " this check with ",
                Option("exclude", [entry.name]),
                ".",
            )


def _exit_time(
    table: RawTable, columns: list[Column], export: Export | None, options: PanelOptions
) -> Column | None:
    """The column of the times at which trades closed, or None if the rows are not trades."""
    if export and (stated := columns_matching(columns, export.time)):
        return stated[-1]
    has_money, is_paired = bool(options.get("capital")), _has_two_rows_per_trade(columns)
    if not (is_paired or columns_matching(columns, _TRADE_HEADER)):
        return None
    for column in columns_matching(columns, OTHER_TRADES.time):
        # Price bars have a closing time too, so a header such as "close time" does not show that
        # the rows are trades. We also need the option `capital`, or a header such as "exit time".
        is_exit = (
            has_money
            or columns_matching([column], ".*(exit|sell).*")
            or columns_matching(columns, "e(ntry|xit).*")
        )
        if is_exit and holds_times(column, table):
            return column
    if has_money or is_paired:
        return _inferred_exit_time(table, columns, is_paired=is_paired)
    return None


def _inferred_exit_time(
    table: RawTable, columns: list[Column], *, is_paired: bool
) -> Column | None:
    """The column of exit times, in a table where no header says that it holds exits.

    The result is None unless the rows look like trades, which they do in any of these cases:

    - They come in pairs of an entry and an exit, at different times.
    - The table has only two columns, and some of its times are repeated.
    - Every row has a side, such as "buy".
    """
    times = [column for column in columns if holds_times(column, table)]
    if not times:
        return None
    stem = times[0].name.partition(".")[0]  # pandas renames a second Time to Time.1
    time = [column for column in times if column.name.partition(".")[0] == stem][-1]
    is_paired = is_paired and time.cells[::2] != time.cells[1::2]
    is_bare_list = len(columns) == 2 and len(set(time.cells)) < len(time.cells)
    side_header, _ = OTHER_TRADES.trade_rows  # matches "side", "action", "type" and the like
    sides = _rows_matching(columns, (side_header, "(buy|sell|entry|exit).*"))
    return time if is_paired or is_bare_list or (sides and all(sides)) else None


def _has_two_rows_per_trade(columns: list[Column]) -> bool:
    """Whether some column counts 1, 1, 2, 2 and so on, upwards or downwards.

    TradingView numbers its trades in this way, whatever the language of its headers.
    """
    numbers = (c.cells for c in columns if are_numbers(c.cells) and len(c.cells) >= 4)
    return any(
        cells[0] == cells[1]
        and cells[::2] == cells[1::2]
        and set(changes(cells[::2])) in ({1}, {-1})  # `changes` gives first differences
        for cells in numbers
    )


def _profit_column(
    table: RawTable, columns: list[Column], tool_profits: list[Column], options: PanelOptions
) -> Column:
    """The profit column: the user's choice, else the tool's own, else the only numeric column.

    `tool_profits` are the columns in which the known tool writes its profit. The table may also
    have a column such as "Profit after fees", which the user must have added. The tool's column is
    then not used by default, and the user is asked which column to read.
    """
    numbers = [
        column
        for column in columns
        if float in map(type, column.cells)
        and time_clue(column, table, needs_time_header=False) is None
    ]
    # For a table in long form, the option `long` names the columns of variant, time and value.
    chosen = named_by(table, options, "long")[-1:] or named_by(table, options, "columns")
    net_profits = columns_matching(numbers, _NET_PROFIT)
    user_added_net_profit = any(column not in tool_profits[:1] for column in net_profits)
    if user_added_net_profit:
        tool_profits = []
    found = [column for column in chosen if column in numbers] or tool_profits
    if found or len(numbers) == 1:
        return (found or numbers)[0]
    problem = "This is a list of trades. Say which column holds each trade's result after costs."
    raise question(table, options, problem, are_trades=True)


def _rows_matching(columns: list[Column], rule: tuple[str, str]) -> list[bool]:
    """For each row, whether it matches `rule`, which is a pair of regular expressions.

    The first expression finds columns by their header, and the second must match the row's cell in
    one of those columns. For example, ("status", "open") finds the open trades. The list is empty
    if no column has such a header.
    """
    header, cell = rule
    labels = zip(*(column.labels() for column in columns_matching(columns, header)))
    return [any(re.fullmatch(cell, label.lower()) for label in row) for row in labels]


def _require_row_labels(table: RawTable, export: Export) -> None:
    """Refuse a known export that has lost a column which says which rows are closed trades.

    An export may have up to three such columns. The column that tells trades from other rows must
    mark at least one row as a trade. The columns that mark entries and open trades need only have
    some text, since a valid list may have no entry rows and no open trades.
    """
    checks = (
        (export.trade_rows, "a row that is not a trade, such as a deposit,"),
        ((export.entry_rows[0], ".+"), "the entry into a trade"),
        ((export.open_rows[0], ".+"), "a trade that is still open"),
    )
    for (header, cell), other_row in checks:
        if header and not any(_rows_matching(table.columns, (header, cell))):
            raise _no_row_labels_error(export, header.partition("|")[0], other_row)


def _refuse_unlabelled_export(table: RawTable) -> None:
    """Refuse an export that was not recognised only because its column of row labels is gone."""
    for name in _LABEL_COLUMNS:
        restored = [*table.columns, Column(name, ())]
        export = export_of(restored)
        if export and export.unit == "trades":
            rules = export.trade_rows, export.entry_rows, export.open_rows
            headers = [export.time, *(header for header, _ in rules if header)]
            if all(columns_matching(restored, header) for header in headers):
                raise _no_row_labels_error(export, name, "a row of another kind")


def _no_row_labels_error(export: Export, column: str, other_row: str) -> InputError:
    """The error for an export that lacks `column`.

    `other_row` describes the kind of row that could be mistaken for a closed trade as a result.
    """
    return InputError(
        f"This is {export.tool}, but its column {quoted(column)} is missing or does not say what"
        f" the rows are. So {other_row} would be read as a closed trade. Export the table again"
        " with that column. Or, if there is no such row, give that column the value 'closed' in"
        " every row."
    )


def _entry_rows(table: RawTable, export: Export, time: Column, profit: Column) -> set[int]:
    """The rows that record the entry into a trade.

    They are found by their row labels, such as "Entry long". If no label matches, the list may
    still have two rows per trade that both show its profit. The earlier row is then the entry.
    """
    entries = {
        row for row, fits in enumerate(_rows_matching(table.columns, export.entry_rows)) if fits
    }
    count = len(time.cells)
    repeats_profit = sum(map(eq, profit.cells[::2], profit.cells[1::2])) > count / 4
    if entries or not (repeats_profit and _has_two_rows_per_trade(table.columns)):
        return entries
    sort_keys = _sort_keys(time)
    return {min(row + 1, row, key=sort_keys.__getitem__) for row in range(0, count, 2)}


def _trade_flags(table: RawTable, export: Export, count: int) -> list[bool]:
    """For each of the `count` rows, whether it is a trade rather than, say, a deposit."""
    is_trade = _rows_matching(table.columns, export.trade_rows)
    # In a list from an unknown tool, a column named "type" may hold something else, such as order
    # types. So the column is ignored if it marks under a third of the rows as trades.
    is_usable = is_trade and (export.tool or 3 * sum(is_trade) >= count)
    return is_trade if is_usable else [True] * count


def _closed_trades(
    table: RawTable, export: Export, time: Column, profit: Column
) -> tuple[RawTable, float | None]:
    """A table of only the closed trades, and the opening deposit if there is one.

    The table gains notes on the rows that were left out.
    """
    count, sort_keys = len(time.cells), _sort_keys(time)
    entries = _entry_rows(table, export, time, profit)
    is_open = _rows_matching(table.columns, export.open_rows) or [False] * count
    is_trade = _trade_flags(table, export, count)
    first_trade_time = min(key for key, fits in zip(sort_keys, is_trade) if fits)
    rows, left_out, deposit, amounts = [], [], 0.0, list(profit.cells)
    for row, amount in enumerate(amounts):
        has_money = isinstance(amount, float) and abs(amount) > 0
        if row in entries or not (is_trade[row] or has_money):
            # An entry row may repeat the profit of its exit. Dropping such a row loses nothing, so
            # it needs no note.
            neighbours = amounts[max(0, row - 1) : row] + amounts[row + 1 : row + 2]
            if has_money and amount not in neighbours:
                left_out.append(f"an entry on {table.place(row)}")
        elif is_open[row] or not re.search(r"\d", str(time.cells[row])):
            left_out.append(f"an open trade on {table.place(row)}")
        elif is_missing(amount):
            left_out.append(f"a row with no profit on {table.place(row)}")
        elif is_trade[row]:
            rows.append(row)
        else:
            _require_opening_deposit(
                table, export, row, is_first=sort_keys[row] <= first_trade_time
            )
            left_out.append(f"the deposit on {table.place(row)}")
            deposit += amount
    if not rows:
        raise InputError("This is a list of trades, but none has closed with a profit or loss.")
    trades = table._replace(
        columns=[_column_with_rows(column, rows) for column in table.columns],
        lines=table.lines and take(table.lines, rows),
    ).noted(*_row_notes(len(rows), bool(entries), left_out), CLOSED_TRADES)
    return trades, deposit if deposit > 0 else None


def _require_opening_deposit(table: RawTable, export: Export, row: int, *, is_first: bool) -> None:
    """Refuse a cash movement that is not a trade, unless it funds the account at the start."""
    kind = columns_matching(table.columns, export.trade_rows[0])[0].labels()[row].lower()
    if not (is_first and kind.startswith(("balance", "deposit"))):
        raise InputError(
            f"There is a row of type {quoted(kind)} on {table.place(row)}. It has an amount, but"
            " it is not a trade. If it is a deposit or withdrawal, give the balance with ",
            Option("prices"),
            " and ",
            Option("flows"),
            ". Otherwise, delete the row.",
        )


def _row_notes(trades: int, has_entries: bool, left_out: list[str]) -> list[Note]:
    """Notes on the rows of a list of trades that were not read."""
    notes = []
    if has_entries:
        text = f"Entries have rows of their own. Read {counted(trades, 'trade')}, each at its exit."
        notes.append(Note("exit-rows", text))
    if left_out:
        more = f"; and {len(left_out) - 5:,} more" if left_out[5:] else ""
        text = f"Left out rows that are not closed trades: {'; '.join(left_out[:5])}{more}."
        notes.append(Note("not-trades", text))
    return notes


def _sort_keys(time: Column) -> list[float]:
    """Each row's time as a number. An open trade has no exit time, so it sorts last."""
    return [_sort_key(cell if isinstance(cell, float) else as_time(cell)) for cell in time.cells]


def _sort_key(time: datetime | float | None) -> float:
    """A time as a number, which is infinite if the time is missing."""
    if isinstance(time, datetime):
        # A time with no zone is taken as UTC. In the machine's local zone, daylight saving could
        # reorder the times, and Windows would refuse any time before 1970.
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return time if time and not math.isnan(time) else math.inf


def _column_with_rows(column: Column, rows: list[int]) -> Column:
    """The column with only these rows.

    The column becomes numeric if all its text, such as "cancelled", was in the other rows.
    """
    cells = take(column.cells, rows)
    if not are_numbers(cells) and set(map(type, cells)) == {float}:
        cells = floats(cells)
    return column._replace(cells=cells, spellings=column.spellings and take(column.spellings, rows))


def _refuse_mixed_currencies(columns: list[Column]) -> None:
    """Refuse profits in several currencies, which cannot be added up.

    Only an Interactive Brokers statement is checked, which is known by its "DataDiscriminator"
    column.
    """
    for column in (
        columns_matching(columns, "currency")
        if columns_matching(columns, "datadiscriminator")
        else ()
    ):
        if len(currencies := sorted(set(column.labels()))) > 1:
            raise InputError(
                f"The trades are in {listed(currencies)}, so their profits do not add up. Keep the"
                " rows of one currency, or give the account's daily value with ",
                Option("prices"),
                ".",
            )


def _require_options(
    export: Export,
    profit: Column,
    time: Column,
    variants: list[Column],
    capital: float | None,
    options: PanelOptions,
) -> None:
    """Require the options that a known list of trades needs, and suggest them if any is missing.

    The list needs `capital`. It also needs `every` if some trades close at the same time, and
    `long` if it has several variants.
    """
    has_distinct_periods = options.get("every") or len(set(time.cells)) == len(time.cells)
    if options.get("capital") and has_distinct_periods and (options.get("long") or not variants):
        return
    # The options to suggest. A value of None removes that option from those the user gave.
    suggested: dict[str, object] = {"time": time.name, "columns": [profit.name], "returns": None}
    if variants or options.get("long"):
        long = options.get("long") or [variants[0].name, time.name, profit.name]
        suggested |= {"time": None, "columns": None, "long": long}
    known_capital = options.get("capital") or capital
    # `offer` prints "If <condition>, use <options>".
    condition = (
        "each day is a period" if known_capital else "you replace this capital with your own"
    )
    suggested["capital"] = known_capital or _placeholder_capital(profit.cells)
    suggested |= DAILY  # the options that give one return for each calendar day
    raise InputError(
        f"This is {export.tool}, with the profit in {quoted(profit.name)}. The options below turn"
        " the trades into a return for each calendar day, so annual figures need ",
        Option("annualise", 365),
        ".",
        *offer(condition, suggested, options),
    )


def _placeholder_capital(profits: Floats) -> int:
    """A capital to suggest when none is known: a power of ten that the losses would not use up."""
    typical_profit = typical_move(profits) or 1  # the median size of the first nonzero profits
    # Start five orders of magnitude above a typical profit, but at no more than 100,000.
    power = min(5, math.floor(math.log10(typical_profit)) + 5)
    if (lowest := min(accumulate(profits))) < 0:
        power = max(power, math.ceil(math.log10(-2 * lowest)))
    return int(10 ** max(0, power))
