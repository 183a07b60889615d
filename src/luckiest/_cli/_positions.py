"""Reads the files of `audit --positions`, and turns the positions into returns after costs.

There are two layouts. For one asset, its returns are a column in the file of positions. For several
assets, the positions are portfolio weights, and the assets' returns come from the `--markets` file.
"""

import math
from dataclasses import replace
from typing import Any, cast

from luckiest._cli._flags import Flags, pop_flags
from luckiest._cli._input import benchmark_from, input_options, read_files
from luckiest._core import InputError, Option
from luckiest.data import (
    Names,
    Panel,
    PanelOptions,
    as_panel,
    from_positions,
    from_weights,
    read_table,
)

# These flags give the unit of the assets' returns. They do not apply to the positions.
_UNIT_FLAGS = ("prices", "returns", "percent", "log")
# These flags describe the file that holds the assets' returns. A separate file of weights uses only
# three of them: `dayfirst`, `monthfirst` and `encoding`.
_LAYOUT_FLAGS = (
    "columns", "exclude", "time", "long", "table", "dayfirst", "monthfirst", "encoding", "end",
    "missing", "workers",
)  # fmt: skip


def read_positions(flags: Flags) -> Panel:
    """The returns of the positions after costs. The flags that are used are popped from `flags`."""
    if not {"positions", "cost"} <= flags.keys():
        raise InputError("Give both ", Option("positions"), " and ", Option("cost"), ".")
    # The value of --positions names the column of the market's returns. With --markets, the flag
    # takes no value, so `market_column` is None.
    paths, market_column = flags.pop("file"), flags.pop("positions")
    markets_path = flags.pop("markets", None)
    if (market_column is None) == (markets_path is None):
        raise InputError(
            "Give either the column of one market's returns, as in ",
            Option("positions", "spy"),
            ", or a file of several assets' returns, as in ",
            Option("positions"),
            " ",
            Option("markets", "returns.csv"),
            ".",
        )
    options, cost = input_options(flags), flags.pop("cost")
    capital = options.pop("capital", None)
    # --start is for one asset only. --benchmark is for several assets only, since a single asset
    # is its own benchmark.
    allowed = (*_UNIT_FLAGS, *_LAYOUT_FLAGS, "start" if market_column else "benchmark")
    if refused := [name for name in options if name not in allowed]:
        raise InputError(Option(refused[0]), " does not apply to these positions. Leave it out.")
    if market_column:
        table = _read_positions_table(paths, market_column, options)
        return from_positions(table, market_column, cost=cost, capital=capital)
    return _read_weights(paths, markets_path, options, cost, capital)


def _read_weights(
    paths: list[str], markets_path: str, options: Flags, cost: Any, capital: float | None
) -> Panel:
    """The returns of portfolios, from a file of weights and a file of the assets' returns."""
    if len(paths) > 1:
        raise InputError("Give the weights in one file, with a column that names the variants.")
    benchmark = None
    if "benchmark" in options:
        benchmark = benchmark_from(options.pop("benchmark"), options)
    try:
        # "own-history" keeps blank cells as NaN, such as those before an asset was listed.
        returns = read_files([markets_path], {"missing": "own-history", **options})
    except InputError as error:
        raise InputError("In the file of assets' returns: ", *error.args) from None
    weights = read_table(paths[0], table=None, encoding=options.get("encoding"))
    date_order = cast(PanelOptions, pop_flags(options, ["dayfirst", "monthfirst"]))
    if isinstance(benchmark, list) and set(benchmark) <= set(returns.names):
        # The benchmark's columns are copied rather than removed, so they remain tradable assets.
        benchmark = returns.keeping(benchmark)
    return from_weights(weights, returns, cost, capital, date_order).against(benchmark)


def _read_positions_table(paths: list[str], market_column: str, options: Flags) -> Panel:
    """The table of positions, with `market_column` converted to returns as fractions."""
    units = pop_flags(options, _UNIT_FLAGS)
    if "columns" in options:
        options["columns"].append(market_column)
    # The reader is told that every column holds returns, so that it leaves all the values as they
    # are. The unit flags are then applied to `market_column` alone.
    table = read_files(paths, {"missing": "own-history", **options, "returns": True})
    # Find the market's column. It is an error if no name matches, or if several do.
    market_index = Names(table.names).one(option="positions", label=market_column)
    name = table.names[market_index]
    series = dict(zip(table.names, table.returns))
    (market,) = as_panel({name: series[name]}, missing="own-history", **units).returns
    padding = [math.nan] * (table.periods - len(market))  # prices give one return fewer
    series[name] = padding + list(market)
    return replace(table, returns=tuple(series.values()))
