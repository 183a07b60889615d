"""Computing each variant's returns from its positions and from the returns of what it holds.

Positions in one market are handled here. Weights on many assets are read by `_weights`, and matched
with the assets' returns by `_portfolios`. In both cases each variant becomes an *account*, from
`_account`, which computes its returns after costs and its turnover.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from luckiest._core import InputError, Note, Option, listed, number, quoted
from luckiest.data._account import Holdings, Portfolio, Position, in_fractions
from luckiest.data._cells import Floats, floats, known
from luckiest.data._names import column_name, is_label
from luckiest.data._options import PanelOptions, Rows
from luckiest.data._panel import Panel
from luckiest.data._portfolios import portfolios_of
from luckiest.data._read import as_panel
from luckiest.data._weights import has_asset_layout, variants_in

_MAX_LEVERAGE = 20  # as a multiple of capital; larger positions are probably percent or money


def from_positions(
    positions: Any,
    market: Any,
    *,
    cost: float | Mapping[Any, float],
    capital: float | None = None,
    rows: Rows | None = None,
) -> Panel:
    """What would these positions have earned, if each is held over the following period?

    A row's positions are set at the end of that row. They earn the returns of the next row, less
    `cost` for each unit traded. This function does the shift, so a forgotten shift cannot cause
    look-ahead. Every variant starts flat. The panel records each variant's turnover, and can
    compute the effect of trading one period late.

    With one market, a trade is a change of position, and the market is the benchmark. With many
    markets, each variant is a portfolio, whose weights drift with prices between rebalancings. A
    trade is then the difference between the drifted weight and the new weight, and the benchmark is
    the equal-weighted mix of the assets.

    Args:
        positions: the position set at the end of each row, as a fraction of capital: 1 is long, 0
            is flat and -1 is short. Do not shift the positions. For one market, give one series per
            variant, in any form that `as_panel` takes. For many markets, there are four forms. (1)
            A mapping from each variant to a table with one column per asset. (2) One table whose
            columns are (variant, asset) pairs. (3) For a single variant, one table with one column
            per asset. (4) A long-form table with a time column and the columns "variant", "asset"
            and "weight".
        market: the market's return in each row, as a fraction. For one market, give a series, or
            the name of a column of `positions`. For many markets, give a table with a column for
            each asset. Leave a cell blank if the asset was not trading then, as before its listing.
            To convert prices, pass `as_panel(prices, prices=True)`.
        cost: the cost per unit traded, as a fraction: 0.001 is 10 basis points. Give one figure, or
            a mapping with a figure for each asset. There is no default.
        capital: the number by which `positions` are divided to give fractions of capital. Use 100
            if they are in percent, or the account's size if they are in money. By default the
            positions are taken as fractions, and leverage above 20 is refused as a likely error of
            unit.
        rows: for an array of positions in one market, "periods" if each row is a period, or
            "variants" if each row is a variant.

    >>> panel = from_positions({"rule": [1, 1, -1, 0]}, [0.05, 0.01, 0.02, -0.03], cost=0.001)
    >>> [round(value, 3) for value in panel.returns[0]], list(panel.turnover["rule"])
    ([0.009, 0.02, 0.028], [1.0, 0.0, 2.0])
    >>> markets = {"stocks": [0.01, 0.25, -0.1], "bonds": [0.02, -0.25, 0.0]}
    >>> weights = {"half each": {"stocks": [0.5, 0.5, 0.5], "bonds": [0.5, 0.5, 0.5]}}
    >>> list(from_positions(weights, markets, cost=0).turnover["half each"])
    [1.0, 0.25]
    """
    is_column_name = is_label(market) and not isinstance(market, Panel)
    market_panel = None if is_column_name else _market_panel(market)
    if has_asset_layout(positions) or (market_panel and len(market_panel.names) > 1):
        if market_panel is None or rows is not None or isinstance(positions, Panel):
            raise InputError(
                "Assets are matched by name, so give their weights and their returns each as a"
                " frame or a mapping."
            )
        return from_weights(positions, market_panel, cost, capital, {})
    return _from_one_market(positions, market_panel or market, cost, capital, rows)


def _from_one_market(
    positions: Any, market: Any, cost: object, capital: float | None, rows: Rows | None
) -> Panel:
    """`from_positions` for one market. `market` is a panel, or names a column of `positions`."""
    if not isinstance(positions, Panel):
        positions = as_panel(positions, rows=rows, returns=True, missing="own-history")
    if positions.periods < 2 or positions.has_holes:  # a hole is a dropped row
        raise InputError(
            "A position earns the next row's return, so give two or more consecutive rows."
        )
    # A panel calls its series `returns`, but this panel's series are positions.
    held = dict(zip(positions.names, positions.returns))
    panel = _with_market(positions, market)
    # `known` drops a series' missing values.
    if gaps := [name for name in panel.names if len(known(held[name])) < positions.periods]:
        raise InputError(f"Positions are missing in {listed(gaps)}. Write 0 where there is none.")
    unit_cost, divisor = _checked_cost(cost), _checked_capital(capital)
    _refuse_portfolio_weights([held[name] for name in panel.names], divisor)
    market_returns = panel.benchmark or ()
    accounts = {
        name: Position(in_fractions(held[name][:-1], divisor), market_returns, unit_cost)
        for name in panel.names
    }
    text = (
        f"Each column is a variant that trades {quoted(panel.benchmark_name)} alone. Each position"
        f" earns the next row's return, less {10_000 * unit_cost:g} bp for each unit traded."
        " So the returns start at the second row."
    )
    return _with_account_returns(panel, accounts, capital).noted(Note("positions", text))


def from_weights(
    weights: Any, markets: Panel, cost: Any, capital: float | None, options: PanelOptions
) -> Panel:
    """The form of `from_positions` for many assets. `options` say how to read the dates."""
    _require_returns(markets)
    if hasattr(cost, "items"):  # a mapping, or a pandas series
        costs = {column_name(asset): _checked_cost(own) for asset, own in cost.items()}
        charge = "each asset's cost"
    else:
        costs = dict.fromkeys(markets.names, _checked_cost(cost))
        charge = f"{10_000 * cost:g} bp"
    variants, divisor = variants_in(weights), _checked_capital(capital)
    panel, accounts = portfolios_of(variants, markets, costs, divisor, options)
    text = (
        "Each row of weights is set at the end of its period, and drifts until the next row. Each"
        f" unit traded is charged {charge}. Unless you give another, the benchmark is the"
        f" equal-weighted mix of the {len(markets.names):,} assets, leaving out any that has no"
        " return in the period."
    )
    return _with_account_returns(panel, accounts, capital).noted(Note("positions", text))


def _with_account_returns(
    panel: Panel, accounts: Mapping[str, Portfolio | Position], capital: float | None
) -> Panel:
    """The panel with each account's returns and turnover in place of its original series."""
    returns, turnover = {}, {}
    for name, account in accounts.items():
        returns[name], turnover[name] = account.run()
        if capital is None:
            _refuse_high_leverage(name, account, turnover[name])
    # The assets may cover different periods, which `history_note` reports. That note is dropped,
    # because it does not apply to the variants. An asset cannot be held while it has no return,
    # unless the holding is already worthless. So every variant has a return in every period.
    notes = [note for note in panel.notes if note != panel.history_note]
    if ruined := [name for name, own in returns.items() if min(own) <= -1]:
        text = (
            "These variants lost everything in one period, and still count as trials:"
            f" {listed(ruined)}."
        )
        notes.append(Note("ruined", text))
    return replace(
        panel,
        names=tuple(accounts),
        returns=tuple(returns.values()),
        turnover=turnover,
        # The panel keeps the accounts, so that an audit can run them again with a delay.
        holdings=Holdings(accounts, rows=floats(range(panel.periods))),
        notes=tuple(notes),
        is_ragged=False,
        history_note=None,
        scale_stated=True,  # the returns are known to be fractions, not percent
    )


def _refuse_high_leverage(name: str, account: Portfolio | Position, turnover: Floats) -> None:
    """Refuse positions so large that they are probably in percent or money, not fractions."""
    # A portfolio's `leverage()` only samples its rows. So the first trade is checked too: it starts
    # from flat, and its size is therefore the first gross exposure.
    opening_trade = next(filter(None, turnover), 0.0)
    leverage = max(opening_trade, account.leverage())
    if leverage > _MAX_LEVERAGE:
        raise InputError(
            f"{quoted(name)} holds {leverage:,.4g} times its capital. If the positions are in"
            " percent, add ",
            Option("capital", 100),
            ". If you mean that leverage, add ",
            Option("capital", 1),
            ".",
        )


def _refuse_portfolio_weights(columns: Sequence[Floats], capital: float) -> None:
    """Refuse one portfolio's weights that were given with a single market, such as an index.

    Each asset would otherwise be read as a variant. A portfolio is recognised by three or more
    columns that add up to the capital in every row that is not all zeros. The positions of separate
    trading rules seldom do that.

    Rules that take turns to hold all of the capital, such as one rule per weekday, also add up in
    this way. So the columns are refused only if some position is strictly between 0 and `capital`.
    """
    rows = (row for row in zip(*columns) if any(row))
    add_up = all(math.isclose(sum(row), capital, rel_tol=1e-3) for row in rows)
    if len(columns) > 2 and add_up and any(0 < size < capital for size in chain(*columns)):
        raise InputError(
            "The positions in each row add up to the capital, so they are one portfolio's"
            " weights. In place of one market, give a table of each asset's returns."
        )


def _checked_cost(cost: object) -> float:
    if not 0 <= (fraction := number("cost", cost)) < 0.1:
        text = " is a fraction from 0 to under 0.1, so 10 basis points is "
        raise InputError(Option("cost"), text, Option("cost", 0.001), ".")
    return fraction


def _checked_capital(capital: float | None) -> float:
    return 1.0 if capital is None else number("capital", capital, above=0)


def _market_panel(market: Any) -> Panel:
    """The markets' returns, which may have blanks."""
    try:
        panel = market if isinstance(market, Panel) else as_panel(market, missing="own-history")
        panel.require_fractions("holding positions")
        return panel
    except InputError as error:
        where = "\nGive such options to as_panel(market, ...), and pass that as the market."
        advice = [where] if any(isinstance(part, Option) for part in error.args) else []
        raise InputError("In the market's returns: ", *error.args, *advice) from None


def _require_returns(markets: Panel) -> None:
    """Refuse market returns that may be percent, or from which a risk-free rate was subtracted."""
    markets.require_fractions("holding positions")
    if markets.in_excess:
        raise InputError(
            "Positions earn raw returns, not excess returns. Do not subtract a risk-free rate from"
            " the markets."
        )


def _with_market(positions: Panel, market: Any) -> Panel:
    """The positions without their first row, and with the market's returns as their benchmark.

    The first row is dropped because no position was held during it. `market` is a panel, or the
    name of a column of `positions`.
    """
    later = positions.rows(range(1, positions.periods))
    if not isinstance(market, Panel):
        # `against` makes the market's column the benchmark. `reordered` marks rows that were sorted
        # by date, and forbids matching them with another series by row number. We clear the mark,
        # because the market's column was sorted together with the positions.
        later = replace(later.against(market), reordered=False)
        name = later.benchmark_name or ""
        market = _market_panel({name: positions.returns[positions.names.index(name)]})
    _require_returns(market)
    # Rows are matched by their labels (times or an index) if both sides have them.
    are_labelled = (market.times and later.times) or (market.index and later.index)
    if are_labelled or market.periods == positions.periods:
        # An error from `against` would give advice on benchmarks, which does not apply here. It is
        # suppressed, and the error at the end of this function is raised instead.
        with suppress(InputError):
            panel = later.against(market if are_labelled else market.rows(range(1, market.periods)))
            if panel.periods == later.periods:
                return panel
    raise InputError(
        "The market needs one return for each row of positions, though the first may be blank."
        " Use the same dates or index for the market and the positions, with no gaps."
    )
