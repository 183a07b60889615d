"""Lists of trades: which rows are closed trades, when each closed, and its profit after costs."""

import math
import re
from collections import Counter
from datetime import datetime
from itertools import filterfalse, islice, pairwise, product
from math import nan
from operator import eq

from luckiest._core import InputError, Note, Option, as_time, counted, listed, quoted
from luckiest.data._cells import Floats, are_numbers, floats, is_missing, known, take
from luckiest.data._looks import (
    MANY,
    changes,
    changes_among,
    in_money,
    is_balance,
    is_named_percent,
    typical_move,
)
from luckiest.data._names import Names, column_name, words
from luckiest.data._numbers import numbers_of
from luckiest.data._options import PanelOptions, Reading, Unclear
from luckiest.data._table import Column, RawTable
from luckiest.data._times import is_time_name

# After the word may come a currency, but nothing that makes it another figure.
_PROFIT = (
    r"(net |realized |realised |trade )?(profit( loss)?|pnl(comm)?|p l|p and l)"
    r"( (?!pct|perc|ratio|rate|factor|target|pips|points|ticks|gross)[a-z]{3,7})?"
)
_NET = r"\b(net|abs)\b|comm"
_TOTAL = (
    r"(cum|cumulative|running) .*(profit|pnl|p l).*(?<!%)(?<!pct)|(account |exit )?balance( after)?"
)
_COST = r"(.* )?(commissions?|fees?|taxes|swap|costs?|slippage)"
_CLOSING_TIME = r"\b(exit|close|closed|closing|sell)\b"
_KIND = r"(trade |order )?type|action|side"
_TRADE_KINDS = r"buy|sell|long|short|exit|clos|cover|stop|take|\b(tp|sl)\b|liquidat"
# Tools that write the profit before costs: a column that marks the tool, and its costs' sign.
_SIGNS_OF_COSTS = {"swap": 1, "iswin": -1}  # MetaTrader, QuantConnect
_DAILY: dict[str, object] = {"every": "day", "calendar": "daily", "missing": "zero"}
_MOST_MISSES = 20  # rows; a column that differs from the profits in more is not their total

CLOSED_TRADES = Note(
    "closed-trades",
    "Profit is booked when a trade closes. That hides the losses of open trades, so the true"
    " drawdown is deeper, and the Sharpe ratio may be lower.",
    is_caveat=True,
)


def as_trades(table: RawTable, options: PanelOptions) -> tuple[RawTable, PanelOptions]:
    """A list of trades with one row a closed trade, and the options that book each at its exit.

    Any other table comes back as it is.
    """
    excluded = Names(map(column_name, options.get("exclude") or ()))
    columns = [column for column in table.columns if not excluded.named(column.name)]
    times = [column for column in columns if _holds_times(column)]
    if not times or options.get("prices"):
        return table, options
    exits = [column for column in times if re.search(_CLOSING_TIME, words(column.name))]
    # Without a name that says so, the exit is the last of its name, as in Time and Time.1.
    stem = times[0].name.partition(".")[0]
    time = exits[0] if exits else [c for c in times if c.name.partition(".")[0] == stem][-1]
    trades = table._replace(columns=[c for c in columns if c is time or c.name != time.name])
    is_doubled = _is_doubled(trades, time)
    profit = _profit_column(trades, options, by_values=is_doubled)
    has_entries = exits and any(re.search("entry", words(column.name)) for column in times)
    if profit is None and has_entries and not (options.get("columns") or options.get("long")):
        raise InputError(
            "This is a list of trades, but no column is named as their profit. Name it 'profit', or"
            " add it."
        )
    if profit is None:
        return table, options

    amounts = [x for x in profit.cells if isinstance(x, float)]
    is_money = not _is_share(profit) and any(abs(x) > 1 for x in amounts)
    repeats = len(set(time.cells)) < len(time.cells)
    is_bare_list = repeats and is_money and len(table.columns) == 2
    first_words = {kind.partition(" ")[0] for kind in _kinds(trades)}
    has_kinds = {"entry", "exit"} <= first_words or {"buy", "sell"} == first_words
    has_exits = has_entries or (exits and (is_money or repeats or options.get("capital")))
    # Bars have a closing time too, so that alone shows nothing.
    if not (is_doubled or is_bare_list or has_kinds or has_exits or _called(trades, "swap")):
        return table, options

    names = time.name, profit.name
    trades = _closed_trades(trades, time, profit, is_doubled)
    time, profit = (next(c for c in trades.columns if c.name == name) for name in names)
    # vectorbt and NinjaTrader can list the trades of several variants together.
    owner = next((c for c in _called(trades, "column|strategy") if len(set(c.labels())) > 1), None)
    trades, capital = _after_costs(
        trades, profit, time, has_one_total=not (owner or options.get("long"))
    )
    trades = trades.noted(CLOSED_TRADES)

    numbers = [
        c for c in trades.columns if are_numbers(c.cells) and c is not time and not c.is_index
    ]
    selected = Names(map(column_name, options.get("columns") or ()))
    is_chosen = options.get("long") or (not owner and (len(numbers) == 1 or selected.names))
    reads_money = is_money and (not selected.names or selected.named(profit.name))
    lacks_unit = reads_money and not (options.get("capital") or options.get("percent"))
    if not is_chosen or lacks_unit or (is_bare_list and not options.get("every")):
        raise Unclear(
            f"This is a list of trades, with the profit in {quoted(profit.name)}. It is read as a"
            " return for each day, so annual figures need ",
            Option("annualise", 365),
            ".",
            readings=[_daily_reading(profit, time, owner, capital, options)],
        )
    # The columns left out come back empty, so that the option still finds its names.
    blank = floats([nan]) * len(time.cells)
    left_out = [Column(c.name, blank) for c in table.columns if c not in columns]
    if options.get("time") is None and not options.get("long") and time.name:
        options = {**options, "time": time.name}
    return trades._replace(columns=trades.columns + left_out), options


def _called(table: RawTable, pattern: str) -> list[Column]:
    return [column for column in table.columns if re.fullmatch(pattern, words(column.name))]


def _is_share(profit: Column) -> bool:
    return profit.in_percent or re.search(r"%|pct|percent", words(profit.name)) is not None


def _holds_times(column: Column) -> bool:
    if are_numbers(column.cells):  # such as an epoch, but no count of days in a trade
        return is_time_name(column.name) and max(known(column.cells[:MANY]), default=0) > 10_000
    return any(map(as_time, islice(filterfalse(is_missing, column.cells), 3)))


def _kinds(table: RawTable) -> list[str]:
    """Each row's kind, if a column tells buys, sells and exits from other rows."""
    for column in _called(table, _KIND):
        kinds = [label.lower() for label in column.labels()]
        if 3 * sum(bool(re.search(_TRADE_KINDS, kind)) for kind in kinds) >= len(kinds):
            return kinds
    return []


def _is_doubled(table: RawTable, time: Column) -> bool:
    """Has each trade a numbered row for its entry and one for its exit, in any language?"""
    numbers = (c.cells for c in table.columns if are_numbers(c.cells) and len(c.cells) >= 4)
    numbered = (
        cells[::2] == cells[1::2] and set(map(abs, changes(cells[::2]))) == {1} for cells in numbers
    )
    return any(numbered) and time.cells[::2] != time.cells[1::2]


def _profit_column(table: RawTable, options: PanelOptions, *, by_values: bool) -> Column | None:
    """By its name, with the net one first. Or else the column that adds up to another."""
    money = sorted(_called(table, _PROFIT), key=lambda c: not re.search(_NET, words(c.name)))
    percent = _called(table, f"({_PROFIT}|(net )?return) (%|pct|percent)")
    named = percent + money if options.get("percent") else money + percent
    found = [column for column in named if float in map(type, column.cells)]
    if not found and by_values:
        halves = [c._replace(cells=c.cells[::2]) for c in table.columns if are_numbers(c.cells)]
        turned = [column._replace(cells=column.cells[::-1]) for column in halves]
        parts = {pair.part.name for pair in changes_among(halves) + changes_among(turned)}
        found = [column for column in table.columns if column.name in parts]
        found.sort(key=lambda column: ("%" in column.name) != bool(options.get("percent")))
    return found[0] if found else None


def _closed_trades(table: RawTable, time: Column, profit: Column, is_doubled: bool) -> RawTable:
    """Only the rows known to be closed trades. Any other with money in it is named, or refused."""
    count = len(time.cells)
    kinds = _kinds(table) or ["exit"] * count
    entries = {row for row, kind in enumerate(kinds) if kind.startswith(("entry", "open"))}
    twins = sum(map(eq, profit.cells[::2], profit.cells[1::2]))
    if is_doubled and not entries and twins > count / 4:
        # An open trade has no time for its exit, which counts as the latest.
        keys = _order_of(time)
        entries = {min(row + 1, row, key=keys.__getitem__) for row in range(0, count, 2)}
    states = zip(*(c.labels() for c in _called(table, "status|signal|state")), [""] * count)
    rows, left_out, repeats = [], [], Counter(profit.cells)
    for row, (kind, state, amount) in enumerate(zip(kinds, states, profit.cells)):
        has_money = isinstance(amount, float) and abs(amount) > 0
        is_open = "open" in map(str.lower, state) or not re.search(r"\d", str(time.cells[row]))
        if row in entries:
            if has_money and repeats[amount] == 1:  # or else its exit has the same profit
                left_out.append(f"an entry on {table.place(row)}")
        elif is_open:
            left_out.append(f"an open trade on {table.place(row)}")
        elif is_missing(amount):
            left_out.append(f"a row with no profit on {table.place(row)}")
        elif re.search(_TRADE_KINDS, kind):
            rows.append(row)
        elif has_money and row == 0 and kind.startswith(("balance", "deposit")):
            left_out.append(f"the deposit on {table.place(row)}")
        elif has_money:
            raise InputError(
                f"There is a row of the kind {quoted(kind)} on {table.place(row)}, with {amount:g}"
                " that is no trade's profit. If it is a deposit or withdrawal, give the balance"
                " with ",
                Option("prices"),
                " and ",
                Option("flows"),
                ". Or else delete the row.",
            )
    if not rows:
        raise InputError("This is a list of trades, but none has closed with a profit or loss.")
    if entries:
        text = f"Each trade has two rows. Read {counted(len(rows), 'trade')}, each at its exit."
        table = table.noted(Note("exit-rows", text))
    if left_out:
        shown = "; ".join(left_out[:5]) + (
            f"; and {len(left_out) - 5:,} more" if left_out[5:] else ""
        )
        table = table.noted(Note("not-trades", f"Left out what is no closed trade: {shown}."))
    columns = [_only(column, rows) for column in table.columns]
    return table._replace(columns=columns, lines=table.lines and take(table.lines, rows))


def _order_of(time: Column) -> list[float]:
    times = (cell if isinstance(cell, float) else as_time(cell) for cell in time.cells)
    return [
        t.timestamp() if isinstance(t, datetime) else t if t and t == t else math.inf for t in times
    ]


def _only(column: Column, rows: list[int]) -> Column:
    """A column is numbers again, once the rows with words such as "cancelled" have gone."""
    cells = take(column.cells, rows)
    if not are_numbers(cells) and set(map(type, cells)) == {float}:
        cells = floats(cells)
    return column._replace(cells=cells, spellings=column.spellings and take(column.spellings, rows))


def _after_costs(
    table: RawTable, profit: Column, time: Column, *, has_one_total: bool
) -> tuple[RawTable, float | None]:
    """With the net profits, and the starting capital if the list has a balance.

    A running total or a balance shows whether costs have come off. Without one, the tool does.
    """
    if not are_numbers(profit.cells) or _is_share(profit):
        return table, None
    costs = [c for c in _called(table, _COST) if are_numbers(c.cells) and any(known(c.cells))]
    ways: list[tuple[list[Column], int]] = [([], 1)]
    ways += [(some, sign) for some in [costs, *([c] for c in costs)] if some for sign in (1, -1)]

    def net(way: tuple[list[Column], int]) -> Floats:
        blank_as_zero = ([x if x == x else 0.0 for x in cost.cells] for cost in way[0])
        return floats([x + way[1] * sum(paid) for x, *paid in zip(profit.cells, *blank_as_zero)])

    sign = next((sign for mark, sign in _SIGNS_OF_COSTS.items() if _called(table, mark)), None)
    for cost in _called(table, _COST) if sign else ():
        numbers_of(cost.name, cost.cells, table.place)  # a cost that is text must not pass for none
    way, capital = (
        (costs, sign) if sign and not re.search(_NET, words(profit.name)) else ways[0],
        None,
    )
    if has_one_total and (found := _adding_up(table, profit, time, list(map(net, ways)))):
        way, capital = ways[found[0]], found[1]
    if way[0]:
        text = f"Counted the costs in {listed([c.name for c in way[0]])} in each trade's profit."
        columns = [c._replace(cells=net(way)) if c is profit else c for c in table.columns]
        table = table._replace(columns=columns).noted(Note("closed-trades", text, is_caveat=True))
    return table, capital


def _adding_up(
    table: RawTable, profit: Column, time: Column, nets: list[Floats]
) -> tuple[int, float | None] | None:
    """Which of `nets` adds up to the list's own total, and from what balance. None without one."""
    rows, named = range(len(profit.cells)), _called(table, _TOTAL)
    orders = [rows, rows[::-1], sorted(rows, key=_order_of(time).__getitem__)]
    rounding = 0.02 * min(1, typical_move(known(profit.cells)))
    moves = len(rows) - profit.cells.count(0.0)
    checks = []
    for total in table.columns:
        if total is profit or not are_numbers(total.cells) or len(known(total.cells)) < len(rows):
            continue
        sums = total.cells
        slack = rounding if any(x % 1 for x in sums) else max(rounding, total in named)
        for (at, net), order in product(enumerate(nets), orders):
            steps = pairwise(order)
            missed = (b for a, b in steps if not abs(sums[b] - sums[a] - net[b]) <= slack)
            misses = list(islice(missed, _MOST_MISSES))
            if total in named or len(misses) < min(_MOST_MISSES, moves / 2 - 2):
                start = round(sums[order[0]] - net[order[0]], 2)
                checks.append((len(misses), sum(known(net)), -start, at, misses, total))
    if not checks:
        return None
    # Of two totals that both add up, the lower is the one after costs.
    _, _, start, at, misses, total = min(checks, key=lambda check: check[:4])
    if misses:
        levels = {
            **_DAILY,
            "time": time.name,
            "columns": [total.name],
            "prices": True,
            "capital": None,
        }
        lacks_costs = 2 * len(misses) > min(len(rows), _MOST_MISSES) and is_balance(
            -start, nets[at]
        )
        raise Unclear(
            f"The profits in {quoted(profit.name)} do not add up to {quoted(total.name)}. The first"
            f" row that differs is {table.place(misses[0])}, with a profit of"
            f" {nets[at][misses[0]]:g} and a total of {total.cells[misses[0]]:.10g}. Look for a"
            " missing trade, a cost or a deposit there. Only if that column is no total of these"
            " trades, leave it out with ",
            Option("exclude"),
            ".",
            readings=[Reading("the balance is right", levels)] if lacks_costs else [],
        )
    return at, -start if is_balance(-start, nets[at]) else None


def _daily_reading(
    profit: Column, time: Column, owner: Column | None, capital: float | None, options: PanelOptions
) -> Reading:
    changed: dict[str, object] = {
        "time": time.name or None,
        "columns": [profit.name],
        "returns": None,
    }
    if owner or options.get("long"):
        long = options.get("long") or [owner and owner.name, time.name, profit.name]
        changed |= {"time": None, "columns": None, "long": long}
    condition = "each day is a period"
    if _is_share(profit):
        condition = "each trade's percent is of the whole account"
        is_percent = "%" in profit.name or is_named_percent(profit._replace(header=profit.name))
        changed |= {"percent": is_percent, "capital": None}
    elif options.get("capital") or capital:
        changed |= {"percent": None, "capital": options.get("capital") or capital}
    else:
        condition, money = in_money([x for x in profit.cells if isinstance(x, float) and x == x])
        changed |= {"percent": None, **money}
    return Reading(condition, changed | _DAILY)
