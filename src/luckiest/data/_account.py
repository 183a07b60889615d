"""The returns and turnover that follow from holding positions, with costs and optional delay.

An *account* is the positions of one variant (one strategy that was tried), together with its
markets' returns. It is a `Portfolio` if it has weights on named assets, and a `Position` if it
trades a single market.

Periods are counted from 0. Weights that are set at the end of period 4 first earn a return in
period 5, so period 5 is called their *start*. A `lag` of 1 makes every trade one period late.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import dist, hypot
from operator import mul, sub
from typing import NamedTuple

from luckiest.data._cells import Floats, compact, floats, take


class AssetReturns(NamedTuple):
    """The return of each asset in one period. These are also called the period's *moves*."""

    returns: Sequence[float]  # 0 for an asset whose return is missing
    growth: Sequence[float]  # 1 plus each return, which saves an addition in the inner loop
    norm: float  # the Euclidean norm of `returns`

    @classmethod
    def of(cls, returns: Sequence[float]) -> "AssetReturns":
        return cls(tuple(returns), [1 + value for value in returns], hypot(*returns))

    def earned_by(self, weights: Sequence[float]) -> float:
        """The portfolio's return before costs, which is the sum of weights w times returns r.

        This uses the identity 2 w.r = |w|^2 + |r|^2 - |w - r|^2. `hypot` and `dist` compute the
        norms in C, which takes half as long as summing the products.
        """
        return (hypot(*weights) ** 2 + self.norm**2 - dist(weights, self.returns) ** 2) / 2


class Portfolio(NamedTuple):
    """One variant's weights on its assets. The first four fields have an entry for each asset."""

    assets: Sequence[str]
    weights: Sequence[Floats]  # the asset's target weights, one for each entry of `starts`
    costs: Sequence[float]  # the cost per unit traded
    columns: Sequence[int]  # the asset's index in `AssetReturns.returns`; these indexes ascend
    moves_by_period: Sequence[AssetReturns]  # the returns of all assets, shared by all variants
    equal_weighted_mix: Floats  # each period's mean return, over all assets that have a return
    starts: Sequence[int]  # the period in which each set of target weights is first held

    def moves(self) -> Iterable[AssetReturns]:
        """The returns of this portfolio's assets in each period."""
        if len(self.columns) == len(self.moves_by_period[0].returns):
            return self.moves_by_period
        return (
            AssetReturns.of(take(moves.returns, self.columns)) for moves in self.moves_by_period
        )

    def periods(self, lag: int = 0) -> Iterator[tuple[float, float, Sequence[float]]]:
        """Each period's return after costs, its turnover, and its opening weights after any trade.

        Between trades, each weight w changes as prices move:

            next w = w (1 + the asset's return) / (1 + the portfolio's return after costs)

        Costs are paid from cash, which earns nothing.
        """
        targets, starts = zip(*self.weights), {start + lag for start in self.starts}
        has_uniform_cost = len(set(self.costs)) == 1
        flat: Sequence[float] = (0.0,) * len(self.assets)
        held, last_growth, net_return = flat, flat, 0.0
        for period, moves in enumerate(self.moves()):
            if net_return <= -1:  # a ruined account holds nothing, and never trades again
                held, net_return, starts = flat, 0.0, set()
            # `grown` times `scale` gives the weights before any trade, by the formula above.
            grown, scale = map(mul, held, last_growth), 1 / (1 + net_return)
            turnover = fee = 0.0
            if period not in starts:
                held = tuple([value * scale for value in grown])
            elif has_uniform_cost:  # the same as the `else` branch, but faster, as no list is built
                held = next(targets)
                for target, value in zip(held, grown):
                    turnover += abs(target - value * scale)
                fee = turnover * self.costs[0]
            else:
                held = next(targets)
                trades = [abs(target - value * scale) for target, value in zip(held, grown)]
                turnover, fee = sum(trades), sum(map(mul, trades, self.costs))
            net_return, last_growth = moves.earned_by(held) - fee, moves.growth
            yield net_return, turnover, held

    def run(self, lag: int = 0) -> tuple[Floats, Floats]:
        """Each period's return after costs, and its turnover."""
        returns, turnover = zip(*(period[:2] for period in self.periods(lag)))
        return floats(returns), floats(turnover)

    def leverage(self) -> float:
        """The highest gross exposure among at most 50 evenly spaced rows of weights."""
        step = 1 + len(self.starts) // 50
        rows = zip(*(own[::step] for own in self.weights))
        return max((sum(map(abs, row)) for row in rows), default=0.0)


class Position(NamedTuple):
    """One variant's position in a single market, given for every period.

    Only a change in the given position counts as a trade, so a constant position such as -1 or 0.5
    has no turnover after it is opened. A `Portfolio` of one asset would also count the trades that
    bring the weight back to -1 or 0.5 after the price has moved.
    """

    held: Floats  # the position held during each period
    market: Floats  # the market's return in each period
    cost: float  # the cost per unit traded

    def run(self, lag: int = 0) -> tuple[Floats, Floats]:
        """Each period's return after costs, and its turnover."""
        held, cost = [0.0] * lag + list(self.held[: len(self.held) - lag]), self.cost
        traded = floats([abs(now - before) for now, before in zip(held, [0.0, *held])])
        return floats([x * r - cost * t for x, r, t in zip(held, self.market, traded)]), traded

    def leverage(self) -> float:
        """The largest absolute position."""
        return max(map(abs, self.held))


class Holdings(NamedTuple):
    """The accounts from which a panel's returns were computed.

    An audit uses them to recompute the best variant's returns, for example with late trades.
    """

    accounts: Mapping[str, Portfolio | Position]  # by variant
    # For each period of the panel, its index in the returns from `account.run()`. The indexes are
    # stored as floats, so that they can be cut like any other series of the panel.
    rows: Floats

    def cut(self, part_of: Callable[[Floats], Floats]) -> "Holdings":
        """The holdings for some of the periods. `part_of` cuts any series down to those periods."""
        return self._replace(rows=part_of(self.rows))

    def delay(self, name: str) -> Floats:
        """The change in each of a variant's returns if every trade were made one period late."""
        account = self.accounts[name]
        differences = list(map(sub, account.run(lag=1)[0], account.run()[0]))
        return floats([differences[int(row)] for row in self.rows])


def in_fractions(positions: Floats, capital: float) -> Floats:
    """Each position divided by `capital`, as an array. If `capital` is 1, no array is copied."""
    return compact(positions) if capital == 1 else floats([size / capital for size in positions])
