"""A sweep made from positions and the returns of the one market that they are held in."""

from contextlib import suppress
from dataclasses import replace
from operator import sub
from typing import Any

from luckiest._core import InputError, Note, Option, listed, number
from luckiest.data._cells import Floats, floats, known
from luckiest.data._names import is_label
from luckiest.data._options import Rows
from luckiest.data._panel import Panel
from luckiest.data._read import as_panel


def from_positions(positions: Any, market: Any, *, cost: float, rows: Rows | None = None) -> Panel:
    """What would these positions have earned, with no look-ahead from a forgotten shift?

    A row's position is decided at its end. It earns the market's return in the next row, less
    `cost` for each unit by which it differs from the position before. Every variant starts flat.
    The panel has the market as its benchmark, and knows the turnover and what a delay would do.

    Args:
        positions: one series a variant, not shifted, in any form that `as_panel` takes. They are
            fractions of capital: 1 is long, 0 is flat and -1 is short.
        market: each row's return, as a fraction: a series, or the name of a column of `positions`.
        cost: for each unit traded, as a fraction: 0.001 is 10 basis points. It has no default.
        rows: whether each row of an array is one of the "periods" or one of the "variants".

    >>> panel = from_positions({"rule": [1, 1, -1, 0]}, [0.05, 0.01, 0.02, -0.03], cost=0.001)
    >>> [round(value, 3) for value in panel.returns[0]], list(panel.turnover["rule"])
    ([0.009, 0.02, 0.028], [1.0, 0.0, 2.0])
    """
    if not 0 <= (cost := number("cost", cost)) < 0.1:
        text = " is a fraction from 0 to under 0.1, so 10 basis points is "
        raise InputError(Option("cost"), text, Option("cost", 0.001), ".")
    if not isinstance(positions, Panel):
        positions = as_panel(positions, rows=rows, returns=True, missing="own-history")
    if positions.periods < 2 or positions.has_holes:
        raise InputError("A position earns the next row's return, so give two or more, unbroken.")
    held = dict(zip(positions.names, positions.returns))
    panel = _with_market(positions, market)
    moves = panel.benchmark or ()
    if gaps := [name for name in panel.names if len(known(held[name])) < positions.periods]:
        raise InputError(f"Positions are missing in {listed(gaps)}. Write 0 where there is none.")

    def earned(during: Floats) -> tuple[Floats, Floats]:
        """The returns and the turnover, from the position that is held during each period."""
        traded = floats([abs(now - before) for now, before in zip(during, [0.0, *during])])
        return floats([x * r - cost * t for x, r, t in zip(during, moves, traded)]), traded

    returns, turnover, delay = [], {}, {}
    for name in panel.names:
        on_time, turnover[name] = earned(held[name][:-1])
        late, _ = earned([0.0, *held[name][:-2]])
        delay[name] = floats(list(map(sub, late, on_time)))
        returns.append(on_time)
    text = (
        f"Each position earns the next row's return, less {10_000 * cost:g} basis points for each"
        " unit traded. So the first row is no period."
    )
    # Only the market's first row can be blank by now, so no variant has a history of its own.
    notes = *(note for note in panel.notes if note != panel.history_note), Note("positions", text)
    panel = replace(panel, is_ragged=False, history_note=None, notes=notes)
    return replace(panel, returns=tuple(returns), turnover=turnover, delay=delay)


def _with_market(positions: Panel, market: Any) -> Panel:
    """The rows after the first, with the market's return in each as their benchmark."""
    later = positions.rows(range(1, positions.periods))
    if is_label(market) and not isinstance(market, Panel):
        later = replace(later.against(market), reordered=False)
        name = later.benchmark_name
        market = {name: positions.returns[positions.names.index(name or "")]}
    try:
        market = market if isinstance(market, Panel) else as_panel(market, missing="own-history")
    except InputError as error:
        raise InputError("In the market's returns: ", *error.args) from None
    if len(market.names) > 1 or market.scale_in_doubt():
        raise InputError("The market must be one series of returns, as fractions: 1% is 0.01.")
    is_dated = market.times and later.times
    if is_dated or market.periods == positions.periods:
        with suppress(InputError):  # whose advice is for a benchmark
            panel = later.against(market if is_dated else market.rows(range(1, market.periods)))
            if panel.periods == later.periods:
                return panel
    raise InputError(
        "The market needs one return for each row of positions, though the first may be blank."
        " Give both the same dates, with no gaps."
    )
