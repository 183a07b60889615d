"""The error that asks the user how to read a table whose meaning is in doubt.

The error is raised if it is unclear which columns or rows to read, or what unit the values are in.
For example, the values may look like prices when returns were expected. The message lists the
columns. It then says how to name the *result* (the column that holds the performance), the result's
unit, and the *variants* (the strategies that were tried).

The message may end with an *offer*: a condition, and a complete set of options to copy if the
condition is true. An example is "If each column is the equity or price of a strategy that you
tried, use --prices".

Most offers need evidence from the values, and are withheld if a column's name contradicts that
evidence. The offers for log returns and for Fama-French factors rest on the columns' names instead,
because the values cannot reveal either case.

A `Change` is a finding that one column, its `part`, is the row-to-row change in another column, its
`total`. For example, `part` may hold the returns or the profits of the equity curve in `total`.
Its `unit` holds the options that are needed to read `part`, such as `percent` or `capital`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse, islice

from luckiest._core import (
    InputError,
    Option,
    Part,
    as_time,
    format_time,
    listed,
    quoted,
    time_from_object,
)
from luckiest.data._cells import are_numbers, is_missing, known
from luckiest.data._kinds import (
    Change,
    Kind,
    changes,
    changes_among,
    is_balance,
    is_named_percent,
    is_price_curve,
    is_running_total,
    kind_of,
    looks_like_percent,
)
from luckiest.data._names import (
    french_factors,
    header_key,
    is_auxiliary_column,
    non_strategy_columns,
    words,
)
from luckiest.data._options import DAILY, UNITS, PanelOptions, stated_units
from luckiest.data._roles import columns_left, holds_text
from luckiest.data._table import WIDEST_EXPORT, Column, RawTable
from luckiest.data._times import time_clue

Offer = tuple[str, dict[str, object]]  # a condition in words, and the options to change

# The options that an offer writes out, in this order. An offer leaves all other options unchanged.
_OFFERED_OPTIONS = (
    "time", "long", "columns", "exclude", "prices", "percent", "log", "capital", "cumulative",
    "flows", "returns", "risk_free_column", "every", "calendar", "missing", "dayfirst",
    "monthfirst",
)  # fmt: skip
_NO_UNIT: dict[str, object] = dict.fromkeys(UNITS)  # cancels any unit that the user stated
# The message has a line for each column. With more columns than this, similar columns share a line.
_MAX_LISTING_LINES = 12
# The words in a header that say what its column measures. Columns are offered as variants only if
# their headers agree on this word, so "equity" and "price" are not offered together.
_MEASURE = r"\b(equity|balance|nav|value|capital|price|close|pnl|p l|profit)\b"
_MARKET = r"\b(close|price|spy)\b"

_NAME_THE_RESULT = (
    "\nName the result of each variant with {columns}, or leave others out with {exclude}. Orders,"
    " sizes, costs and the prices of fills are not results."
    "\nThen say its unit, unless it is returns as fractions: {percent}; {log}; {prices} for equity,"
    " with {flows} for deposits; or {capital} and the starting capital for money. For a running"
    " total from 0, add {cumulative} summed or compounded."
)
_NAME_THE_VARIANTS = (
    "\nIf a column names the variants, list that column, the time column and the result column in"
    " {long}."
)
_USE_POSITIONS = (
    "\nTo compute returns from weights or positions, use `luckiest audit --positions`, or"
    " `from_positions` in Python."
)


def question(
    table: RawTable,
    options: PanelOptions,
    *problem: Part,
    series: Sequence[Column] = (),
    kinds: Mapping[str, Kind] = {},
    are_trades: bool = False,
) -> InputError:
    """An error that states `problem`, describes the table, and asks how to read it.

    `series` are the columns of values in time order. `kinds` says, by header, what each of them
    holds, such as returns or price levels. Either argument may be empty if it is not yet known.
    `are_trades` says that the rows may be trades rather than periods.
    """
    columns = columns_left(table, options)  # all but those that the user excluded
    # The numeric columns that do not look like times or row numbers.
    values = [
        column._replace(header=column.name)
        for column in columns
        if are_numbers(column.cells) and time_clue(column, table, needs_time_header=False) is None
    ]
    numbers = {one.header: one.cells for one in [*values, *series] if one.header not in kinds}
    kinds = {header: kind_of(known(cells), header) for header, cells in numbers.items()} | {**kinds}
    differences = changes_among(series or values)  # columns that are the change in another column
    meanings = non_strategy_columns([column.name for column in values])
    described = [
        (column, _describe(column, table, kinds, differences, meanings.get(column.name)))
        for column in columns
    ]
    parts = [*problem, *_listing(described), *_instructions(columns, kinds, options, are_trades)]
    offers = [*_french_offer(series, options), *_unit_offers(series, kinds, options)]
    for condition, changed in offers or _single_run_offers(differences, kinds):
        # `DAILY` holds the options that turn a list of trades into daily returns.
        parts += offer(condition, changed | (DAILY if are_trades else {}), options)
    return InputError(*parts)


def offer(condition: str, changed: Mapping[str, object], options: PanelOptions) -> list[Part]:
    """An offer, as the parts of a message: "If `condition`, use", and then a line of options.

    The line holds the user's own `options`, updated with those in `changed`.
    """
    merged = {**options, **changed}
    parts: list[Part] = [f"\nIf {condition}, use"]
    if dropped := [name for name in _OFFERED_OPTIONS if options.get(name) and not merged.get(name)]:
        parts += [", in place of ", Option(dropped[0]), ","]
    parts.append("\n ")
    for name in filter(merged.get, _OFFERED_OPTIONS):
        parts += [" ", Option(name, merged[name])]
    return parts


def _describe(
    column: Column,
    table: RawTable,
    kinds: Mapping[str, Kind],
    differences: list[Change],
    meaning: str | None,
) -> str:
    """A description of what a column holds, judged by its values, its name and the other columns.

    `meaning` is what the name says that the column is, such as "a benchmark".
    """
    if column.name not in kinds or not are_numbers(column.cells):
        if time_clue(column, table, needs_time_header=False):
            return "times or row numbers"
        return "text" if holds_text(column) else "cells that are not all numbers"
    kind = kinds[column.name]
    # LARGE means too large for returns as fractions. GAINS means a running total that never falls.
    if kind is Kind.RETURNS and looks_like_percent([column.cells]):
        kind = Kind.LARGE
    elif kind is Kind.TOTAL and min(changes(known(column.cells)), default=0) >= 0:
        kind = Kind.GAINS
    facts = [kind.value, f"by its name, {meaning}"] if meaning else [kind.value]
    if totals := [one.total.header for one in differences if one.part.header == column.name]:
        facts.append(f"the change in {listed(totals, 2)}")
    if len(table.columns) <= _MAX_LISTING_LINES and len(known(column.cells)) < len(column.cells):
        facts.append("with blanks")
    return "; ".join(facts)


def _listing(described: list[tuple[Column, str]]) -> list[str]:
    """A line for each column or, if there are many columns, for each distinct description."""
    groups = [(text, [column]) for column, text in described]
    if len(groups) > _MAX_LISTING_LINES:
        texts = dict.fromkeys(text for _, text in described)
        groups = [(text, [c for c, own in described if own == text]) for text in texts]
    # A backtester's export of one run has at most `WIDEST_EXPORT` columns. Its result may be in any
    # of them, so many names are listed. For a wider table, a few names are enough.
    may_be_one_backtest = len(described) <= WIDEST_EXPORT
    max_names = 40 if may_be_one_backtest else 10
    lines = [
        f"\n  {listed([c.name for c in group], max_names)} ({_first_values(group[0])}): {text}"
        for text, group in groups[:_MAX_LISTING_LINES]
    ]
    rest = [column.name for _, group in groups[_MAX_LISTING_LINES:] for column in group]
    return [*lines, f"\n  Also {listed(rest, max_names)}."] if rest else lines


def _first_values(column: Column) -> str:
    """The first few cells of a column that are not missing, as text."""

    def shown(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:.8g}"
        time = time_from_object(cell)
        return format_time(time) if time else quoted(cell)

    count = 3 if are_numbers(column.cells) else 2
    return ", ".join(map(shown, islice(filterfalse(is_missing, column.cells), count))) or "empty"


def _instructions(
    columns: list[Column], kinds: Mapping[str, Kind], options: PanelOptions, are_trades: bool
) -> list[Part]:
    """Advice on naming the result, its unit and the variants, limited to what this table needs."""
    values = [c for c in columns if c.name in kinds and are_numbers(c.cells)]
    parts = _message_parts(_NAME_THE_RESULT)
    if are_trades or any(holds_text(c) and not as_time(c.cells[0]) for c in columns):
        parts += _message_parts(_NAME_THE_VARIANTS)
    if are_trades and not options.get("every"):
        daily = (part for item in DAILY.items() for part in (" ", Option(*item)))
        parts += ["\nIf each row is a trade, make each day a period with", *daily]
        parts += _message_parts(", and name the exit time with {time}.")
    elif "missing" not in options and any(len(known(c.cells)) < len(c.cells) for c in values):
        parts += _message_parts("\nIf the result has blanks, add {missing} drop-rows or zero.")
    if values and all(re.fullmatch("weights?|positions?", words(c.name)) for c in values):
        parts.append(_USE_POSITIONS)
    elif not (are_trades or options.get("prices")) and _may_all_be_returns(values, kinds, options):
        parts += [
            "\nAdd ",
            Option("returns", True),
            " only if each value is one period's own return.",
        ]
    return parts


def _message_parts(text: str) -> list[Part]:
    """The text as the parts of a message, with each name in braces turned into an `Option`."""
    pieces = re.split("[{}]", text)
    return [Option(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def _may_all_be_returns(
    values: list[Column], kinds: Mapping[str, Kind], options: PanelOptions
) -> bool:
    """Whether every column could be returns after all.

    Overlapping returns, or returns that are never negative, can be mistaken for price levels or
    running totals. So a column of those kinds may be returns, if none of its values exceeds 100% in
    size. The answer is no if a header names something other than a strategy, such as a benchmark.
    """
    levels_and_totals = [c for c in values if kinds[c.name] in (Kind.LEVEL, Kind.TOTAL)]
    largest = max((abs(x) for c in levels_and_totals for x in known(c.cells)), default=0)
    return largest <= (100 if options.get("percent") else 1) and not non_strategy_columns(
        list(kinds)
    )


def _unit_offers(
    series: Sequence[Column], kinds: Mapping[str, Kind], options: PanelOptions
) -> Iterator[Offer]:
    """Offers for a table in which all variants are of one kind, and only the unit is unknown."""
    variants = [one for one in series if one.is_variant]
    headers = list(dict.fromkeys(one.header for one in variants))
    measures = {tuple(re.findall(_MEASURE, words(header))[:1]) for header in headers}
    if (
        len(measures) != 1
        or non_strategy_columns(headers)
        or any(map(is_auxiliary_column, headers))
    ):
        return
    found, units = {kinds[header] for header in headers}, stated_units(options)
    each = "each column is" if len(headers) > 1 else f"{quoted(headers[0])} is"
    if Kind.LEVEL in found and "prices" not in units and all(map(is_price_curve, series)):
        yield (
            f"{each} the equity or price of a strategy that you tried",
            _NO_UNIT | {"prices": True},
        )
    elif found == {Kind.LOG}:
        yield f"{each} the log return of a strategy that you tried", {"log": True}
    elif "cumulative" not in units and all(map(is_running_total, series)):
        yield from _cumulative_offers(variants, units, each)


def _cumulative_offers(variants: list[Column], units: list[str], subject: str) -> Iterator[Offer]:
    """Offers for running totals, unless they may be in percent and no unit was stated.

    `units` lists the unit options that the user gave, such as "percent". `subject` begins each
    offer's condition.
    """
    steps = [changes(known(one.cells)) for one in variants]
    may_be_percent = looks_like_percent(steps) or any(map(is_named_percent, variants))
    units_besides_prices = set(units) - {"prices"}  # the offers below cancel `prices`
    if may_be_percent and not units_besides_prices:
        return
    is_additive = "capital" in units or "log" in units
    for how in ["summed"] if is_additive else ["compounded", "summed"]:
        condition = f"{subject} the {how} total of a strategy that you tried"
        yield condition, {"cumulative": how, "prices": None}


def _french_offer(series: Sequence[Column], options: PanelOptions) -> Iterator[Offer]:
    """The offer for a table that has returns, Fama-French factors and a risk-free rate."""
    headers = [one.header for one in series if one.is_variant]
    factors = french_factors(headers)
    rates = [header for header in headers if header_key(header) == "rf"]
    funds = [one for one in series if one.is_variant and one.header not in factors + rates]
    are_returns = all(kind_of(known(one.cells), one.header) is Kind.RETURNS for one in funds)
    names = [one.header for one in funds]
    if factors and rates and funds and are_returns and not non_strategy_columns(names):
        is_percent = options.get("percent") or looks_like_percent([one.cells for one in funds])
        changed = {"columns": names, "risk_free_column": rates[0], "percent": is_percent}
        yield f"the risk-free rate has not yet been subtracted from {listed(names)}", changed


def _single_run_offers(differences: list[Change], kinds: Mapping[str, Kind]) -> list[Offer]:
    """The offer for a table that records a single backtest, or an empty list.

    A column is taken to be the result if it has some losses, and is exactly the change in a column
    of equity or of running totals. No offer is made if another column could also be the result.
    """
    non_strategies = non_strategy_columns(list(kinds))

    def may_be_result(header: str) -> bool:
        is_market = re.search(_MARKET, words(header))
        return not (header in non_strategies or is_auxiliary_column(header) or is_market)

    def identifies_result(change: Change) -> bool:
        are_results = may_be_result(change.part.header) and may_be_result(change.total.header)
        return are_results and change.is_exact and min(known(change.part.cells)) < 0

    matches = list(filter(identifies_result, differences))
    explained = {one.header for change in matches for one in (change.part, change.total)}
    possible = (Kind.RETURNS, Kind.LOG, Kind.LEVEL, Kind.TOTAL)
    rivals = [h for h in kinds if h not in explained and kinds[h] in possible and may_be_result(h)]
    # A running sum from 0 may not reveal whether its `part` is in returns or in money. If the unit
    # is unknown, that `part` cannot be offered. Among the rest, prefer returns to profits, since
    # returns need no starting capital. Then prefer the `part` that needs the fewest options.
    usable = [change for change in matches if _unit_of(change) is not None]
    best = min(
        usable, key=lambda change: ("capital" in change.unit, len(change.unit)), default=None
    )
    if best is None or rivals or not all(_are_one_strategy(best, change) for change in matches):
        return []
    changed = {**_NO_UNIT, **(_unit_of(best) or {}), "columns": [best.part.header]}
    if is_missing(best.part.cells[0]) and len(known(best.part.cells)) == len(best.part.cells) - 1:
        changed["missing"] = "drop-rows"  # the first row has no earlier total
    return [(f"{quoted(best.total.header)} is your strategy's equity or running total", changed)]


def _are_one_strategy(one: Change, other: Change) -> bool:
    """Whether two changes describe the same strategy.

    Two conditions must hold:

    - Their `part` columns never have opposite signs in the same row.
    - The changes share a column, or are in different units, as a return and a profit are. If they
      do neither, as with two equity curves that each have a column of returns, they may be two
      strategies.
    """
    pairs = zip(one.part.cells[1:], other.part.cells[1:])
    return not any(a * b < 0 for a, b in pairs) and (
        one.part is other.part or one.total is other.total or one.unit.keys() != other.unit.keys()
    )


def _unit_of(change: Change) -> dict[str, float] | None:
    """The options for reading `change.part`, or None if the total does not reveal its unit.

    An empty result means returns as fractions, which need no option.
    """
    if "capital" not in change.unit:
        return change.unit
    # Here the total is a running sum of `part`, and `capital` is its value before the first row. If
    # that value is an opening balance, `part` is in money. A value of 1 is not taken for a balance,
    # since returns are often summed from 1.
    capital = change.unit["capital"]
    if capital != 1 and is_balance(capital, change.part.cells):
        return change.unit
    return None if looks_like_percent([change.part.cells]) or is_named_percent(change.part) else {}
