"""Find the trades of a variant that is idle nearly all the time.

An idle period need not show 0. It may show a risk-free rate that came off, or a sliver of a
benchmark. So we go by size: the trades are the few periods that stand far out from all the others.
"""

import math
from collections.abc import Sequence

from luckiest._core import Note, counted, quoted
from luckiest._numerics import percentile
from luckiest.data import Floats

_ENOUGH = 100  # with this many trades, the usual methods hold
_FAR_OUT = 8  # in median distances from the median; 5.4 deviations if returns are normal
_TRADES_SHARE = 2 / 3  # of the variance, at least
_MOST_IDLE_NOISE = 0.45  # a median distance of more deviations leaves the trades no such share


def rare_trades(values: Sequence[float], mean: float, deviation: float) -> tuple[int, ...]:
    """The position of each trade, if the series rests on a few. Otherwise empty."""
    periods = len(values)
    sample = sorted(values[:: max(1, periods // (2 * _ENOUGH))])  # more than half of it is idle
    idle = percentile(sample, 0.5)
    idle_noise = percentile(sorted([abs(value - idle) for value in sample]), 0.5)
    if idle_noise > _MOST_IDLE_NOISE * deviation:
        return ()

    least_move = max(_FAR_OUT * idle_noise, deviation / 2)
    trades = [at for at, value in enumerate(values) if abs(value - idle) > least_move]
    if len(trades) >= min(_ENOUGH, periods / 2):
        return ()
    size = math.hypot(*[values[at] - idle for at in trades])
    if size**2 < _TRADES_SHARE * periods * deviation**2:
        return ()
    # Periods that earn more than the trades' luck could are not idle, however quiet they are.
    idle_profit = periods * mean - sum(values[at] for at in trades)
    return tuple(trades) if idle_profit <= size else ()


def trade_notes(name: str, returns: Floats, trades: Sequence[int]) -> list[Note]:
    """`trades` are the variant's `rare_trades`."""
    # Among a few moves, one may well make most of the variance. Among many, it is suspect.
    moves = len(returns) - returns.count(0.0)
    is_busy = moves >= max(20, min(30, len(returns) / 2))
    extreme = max(min(returns), max(returns), key=abs)
    if is_busy and extreme**2 > math.hypot(*returns) ** 2 / 2:
        text = (
            f"One period decides the result of {quoted(name)}: its return of {extreme:.3g}, in"
            f" period {returns.index(extreme) + 1:,}, makes most of its variance. Check"
            " that it is real."
        )
        return [Note("one-period", text)]
    if not 0 < len(trades) < 30:
        return []
    text = (
        f"The result of {quoted(name)} rests on only {counted(len(trades), 'period')} of its"
        " history. Its range is wider for that, but so few may not show how it can lose."
    )
    return [Note("few-trades", text)]
