"""Subtracting costs from the profits in a list of trades.

Some tools write each profit net of costs, and others gross. If the list has a running total or a
balance, the profits are reconciled with that column, which shows what costs remain to be
subtracted. A *balance* starts from the account's capital, whereas a plain total starts from 0.
"""

import math
import re
from collections.abc import Sequence
from itertools import islice, pairwise, product
from typing import NamedTuple

from luckiest._core import InputError, Note, Option, listed, quoted
from luckiest.data._cells import Floats, are_numbers, floats, known
from luckiest.data._kinds import is_balance, typical_move
from luckiest.data._names import is_cost, words
from luckiest.data._numbers import numbers_of
from luckiest.data._table import Column, RawTable

# Matches the header of a running total of money. The header is first normalised by `words`, which
# turns "Cum. P&L" into "cum p l".
_RUNNING_TOTAL = (
    r"(cum|cumulative|running) .*(profit|pnl|p l).*(?<!%)(?<!pct)|(account |exit )?balance( after)?"
)


def after_costs(
    table: RawTable,
    profit: Column,
    exit_times: list[float],
    columns: list[Column],
    totals: list[Column],
    tool_basis: str,
) -> tuple[RawTable, float | None]:
    """The table with each profit net of costs, and the starting capital if it has a balance.

    `exit_times` has each trade's exit time as a number, by which the trades can be sorted.

    `columns` are the table's columns, less any that the user excluded.

    `totals` are the columns that may be running totals of the profit. A total that matches the
    profits shows which costs remain to be subtracted.

    `tool_basis` is "net", "gross" or "unknown", and says whether the backtester or broker writes
    its profits after or before costs. If the list has no total, costs are subtracted only if
    `tool_basis` is "gross".
    """
    profit_cells = numbers_of(profit.name, profit.cells, table.place)
    costs = [column for column in columns if is_cost(column.name) and column is not profit]
    if tool_basis == "gross":
        # Raise an error for any cell of text among the costs. Otherwise the filter below would
        # silently drop that whole column of costs.
        for cost in costs:
            numbers_of(cost.name, cost.cells, table.place)
    # Keep the numeric columns that have a nonzero cost. `known` drops the missing values.
    costs = [cost for cost in costs if are_numbers(cost.cells) and any(known(cost.cells))]
    # Choice 0 subtracts no costs, choice 1 subtracts all, and each later choice subtracts one cost.
    choices = [[], costs, *([cost] for cost in costs)]
    nets = [_net_profits(profit_cells, choice) for choice in choices]
    chosen_index, capital = 1 if tool_basis == "gross" else 0, None
    is_fully_net = tool_basis != "unknown"  # whether the chosen profits are known to be fully net
    if found := _reconcile(table, profit, exit_times, [c for c in totals if c is not profit], nets):
        chosen_index, capital = found
        # A matching total may itself be gross of costs. So the total is trusted to be net only if
        # it is the account's balance, or if a recognised backtester or broker wrote the profits.
        total_is_balance = capital is not None
        is_from_known_tool = bool(table.result_columns)  # set when a tool's export is recognised
        is_fully_net = is_fully_net or total_is_balance or is_from_known_tool
    if applied := [cost.name for cost in choices[chosen_index]]:
        text = f"Subtracted the costs in {listed(applied)} from each trade's profit."
        table = table.noted(Note("costs", text))
    net = profit._replace(cells=nets[chosen_index])
    costs_included_in_net = [cost.name for cost in costs] if is_fully_net else applied
    return table._replace(
        columns=[net if column is profit else column for column in table.columns],
        settled_costs=costs_included_in_net,
    ), capital


def _net_profits(profits: Floats, costs: Sequence[Column]) -> Floats:
    """The profits after these costs.

    Some tools write costs as positive amounts and others as negative ones, so the sign of a
    column's sum decides whether the column is subtracted or added. A swap (overnight interest) is
    negative when paid and positive when earned, so a column of swaps is always added.
    """
    for cost in costs:
        is_signed = "swap" in words(cost.name) or sum(known(cost.cells)) < 0
        amounts = [x if x == x else 0.0 for x in cost.cells]
        profits = floats([x + paid if is_signed else x - paid for x, paid in zip(profits, amounts)])
    return profits


class _Comparison(NamedTuple):
    """How well the profits, after one choice of costs, add up to one column of totals."""

    total: Column
    choice: int  # the index of the choice of costs
    opening: float  # the total before the first trade
    misses: list[int]  # the rows in which the change in the total differs from the profit


def _reconcile(
    table: RawTable,
    profit: Column,
    exit_times: list[float],
    totals: list[Column],
    nets: list[Floats],
) -> tuple[int, float | None] | None:
    """The index of the series in `nets` that adds up to one of `totals`, and the opening balance.

    `nets` has the profits after each choice of costs. The result is None if no column is a running
    total. The opening balance is None if the total starts from 0.

    An error is raised in two cases:

    - A column has a header such as "Cum. profit" and a number in every row, but the profits add up
      to none of the totals. A trade or a cost must then be missing.
    - Two totals match, but each with different costs subtracted. The user must then choose one.
    """
    comparisons = _compare_with_totals(profit, exit_times, totals, nets)
    if not comparisons:
        return None
    # Prefer the fewest misses, then the lowest net profit, and then the highest opening balance.
    best = min(comparisons, key=lambda m: (len(m.misses), sum(nets[m.choice]), -m.opening))
    if best.misses:
        raise _mismatch_error(table, profit, best, nets[best.choice])
    capital = best.opening if is_balance(best.opening, nets[best.choice]) else None

    # Totals may match with different costs, such as before and after tax. The user must then choose
    # between them. But if the best match is a balance, only another balance counts as its rival.
    exact = [one for one in comparisons if not one.misses]
    agreeing = list(dict.fromkeys(m.total.name for m in exact if m.choice == best.choice))
    rivals = [m.total.name for m in exact if not capital or is_balance(m.opening, nets[m.choice])]
    if others := [name for name in dict.fromkeys(rivals) if name not in agreeing]:
        # `others` and `agreeing` are names of columns of totals. If the user excludes one group,
        # only the other group is left to match, and that settles which costs are subtracted.
        raise InputError(
            f"The profits in {quoted(profit.name)} add up to {listed(others)}. With more costs"
            f" subtracted, they add up to {listed(agreeing)}. To subtract those costs, add ",
            Option("exclude", others),
            ". To ignore them, add ",
            Option("exclude", agreeing),
            ".",
        )
    return best.choice, capital


def _compare_with_totals(
    profit: Column, exit_times: list[float], totals: list[Column], nets: list[Floats]
) -> list[_Comparison]:
    """Compare each column in `totals` with each series of net profits in `nets`.

    Each pair is compared in three orders of the rows: as given, reversed, and sorted by time. A
    column with a blank or text cell is skipped. Otherwise, all the comparisons are returned for a
    column with a header such as "Cum. profit" or "Balance". Without such a header, a comparison is
    returned only if every row matches. At least five trades must then also have a nonzero profit,
    since fewer could match by chance.
    """
    rows = range(len(profit.cells))
    orders = [rows, rows[::-1], sorted(rows, key=exit_times.__getitem__)]
    has_enough_trades = len(rows) - profit.cells.count(0.0) > 4
    comparisons = []
    for total in totals:
        if not are_numbers(sums := total.cells) or len(known(sums)) < len(rows):
            continue
        is_named = re.fullmatch(_RUNNING_TOTAL, words(total.name)) is not None
        tolerance = _rounding_tolerance(sums, profit.cells, is_named=is_named)
        for (choice, net), order in product(enumerate(nets), orders):
            missed = (
                row
                for previous, row in pairwise(order)
                if not abs(sums[row] - sums[previous] - net[row]) <= tolerance
            )
            misses = list(islice(missed, None if is_named else 1))
            if is_named and _starts_at_zero(sums, net) and _ends_agree(sums, net, order, tolerance):
                misses = []
            if is_named or (has_enough_trades and not misses):
                opening = round(sums[order[0]] - net[order[0]], 2)
                comparisons.append(_Comparison(total, choice, opening, misses))
    return comparisons


def _mismatch_error(table: RawTable, profit: Column, match: _Comparison, net: Floats) -> InputError:
    """The error for net profits that do not add up to a column that is named as their total."""
    total, row = match.total, match.misses[0]
    as_balance: list[str | Option] = [
        " If that column is the account's balance, read it with ",
        *(Option("columns", [total.name]), " ", Option("prices", True), " "),
        *(Option("every", "day"), "."),
    ]
    return InputError(
        f"The profits in {quoted(profit.name)} do not add up to {quoted(total.name)}. The first"
        f" row that differs is {table.place(row)}, with a profit of {net[row]:g} and a total of"
        f" {total.cells[row]:.10g}. Look for a missing trade, a cost or a deposit there.",
        *([] if _starts_at_zero(floats(total.cells), net) else as_balance),
        f" If you are sure that {quoted(total.name)} has nothing to do with these trades, leave it"
        " out with ",
        Option("exclude", [total.name]),
        ".",
    )


def _starts_at_zero(sums: Floats, profits: Floats) -> bool:
    """Whether a running total starts from 0, and so is not a balance.

    The rows may be newest first, so the start may be in the first row or in the last.
    """
    starts = (abs(sums[end] - profits[end]) for end in (0, -1))
    return not is_balance(min(starts), profits)


def _ends_agree(sums: Floats, profits: Floats, order: Sequence[int], tolerance: float) -> bool:
    """Whether the profits add up to the change in a running total from its first row to its last.

    If so, no trade or cost is missing, even if some rows do not match. That happens in
    TradingView's lists when a position closes in parts: the total lags behind at the first exit,
    and catches up by the last exit.

    TradingView's totals also keep only the seven digits of single precision. The term with 2**-22
    widens the tolerance to cover that rounding.
    """
    first, last = sums[order[0]], sums[order[-1]]
    gap = last - first - math.fsum(profits[row] for row in order[1:])
    profit_rounding_error = min(tolerance, 0.01) * math.sqrt(len(order))
    return abs(gap) <= tolerance + profit_rounding_error + 2**-22 * abs(last)


def _rounding_tolerance(sums: Floats, profits: Floats, *, is_named: bool) -> float:
    """How far a profit may differ from the change in its running total, as both are rounded.

    `is_named` says that `sums` has a header such as "Cum. profit" or "Balance". The result is:

        tolerance = max(1.5 units of the last printed digit, floor)
        floor = min(0.02, 2% of the typical profit)

    If `is_named` is false, the column may not be a total at all. If it also has fewer than two
    decimals, 1.5 units of its last digit could let it match by chance, so only the floor is used.
    """
    printed = [*sums[:50], *profits[:50]] if is_named else sums[:50]
    decimals = next((n for n in range(9) if all(round(x, n) == x for x in printed)), 9)
    if is_named and not any(x % 1 for x in sums):
        decimals = 0  # the total is rounded to whole numbers, even if the profits are not
    last_digit = 10.0**-decimals if is_named or decimals > 1 else 0.0
    return max(1.5 * last_digit, 0.02 * min(1, typical_move(profits)))
