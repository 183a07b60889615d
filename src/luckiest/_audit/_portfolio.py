"""Where a winning portfolio's gain came from, how much it held, and how much it traded.

The *winner* is the variant that was chosen. A *caution* is a note that could change the verdict, or
the advice that comes with it.
"""

from array import array
from dataclasses import dataclass
from itertools import repeat
from operator import sub
from statistics import fmean, linear_regression

from luckiest._core import Note, quoted
from luckiest._sweep import Sweep
from luckiest.data import Panel, Portfolio


@dataclass(frozen=True, kw_only=True)
class Attribution:
    """The winner's gain by asset, its exposure and its turnover, if it holds many assets.

    Attributes:
        gains: each held asset's contribution to the mean return, net of its costs, largest first.
            The contributions add up to the mean return before any benchmark is subtracted. They are
            annual if `annualise` was given.
        gross_exposure: the mean of long plus short holdings, divided by capital. 1 is 100%.
        net_exposure: the mean of long minus short holdings, divided by capital.
        turnover: purchases plus sales, divided by capital. It is per year if `annualise` was given,
            or else per period.
    """

    gains: dict[str, float]
    gross_exposure: float
    net_exposure: float
    turnover: float


def attribution_of(panel: Panel, name: str, periods_per_year: float) -> Attribution | None:
    """One variant's attribution over the panel's periods, or None unless it is a portfolio.

    In each period, an asset contributes its weight times its return, less the cost of rebalancing.
    That cost is charged on the difference between the new weight and the *drifted* weight, which is
    the previous weight after prices have moved. Give 1 as `periods_per_year` for figures per
    period.
    """
    if panel.holdings is None:
        return None
    account = panel.holdings.accounts[name]  # the variant's simulated trading account
    rows_in_panel = set(panel.holdings.rows)  # the panel may cover only part of the simulation
    if not isinstance(account, Portfolio):
        return None
    gross, net, turnover = [], [], []
    totals = [0.0] * len(account.assets)
    drifted = [0.0] * len(account.assets)
    for row, (period, moves) in enumerate(zip(account.periods(), account.moves())):
        # For each asset, `moves.returns` holds its return, and `moves.growth` 1 plus that return.
        net_return, period_turnover, weights = period
        if row in rows_in_panel:
            for asset_index, weight in enumerate(weights):
                rebalanced = abs(weight - drifted[asset_index]) if period_turnover else 0.0
                fee = account.costs[asset_index] * rebalanced
                totals[asset_index] += weight * moves.returns[asset_index] - fee
            gross.append(sum(map(abs, weights)))
            net.append(sum(weights))
            turnover.append(period_turnover)
        if net_return > -1:  # after ruin, there is no capital to divide by
            drifted = [
                weight * growth / (1 + net_return) for weight, growth in zip(weights, moves.growth)
            ]
    largest_first = sorted(zip(account.assets, totals), key=lambda pair: -pair[1])
    return Attribution(
        gains={
            asset: periods_per_year * total / len(rows_in_panel)
            for asset, total in largest_first
            if total
        },
        gross_exposure=fmean(gross),
        net_exposure=round(fmean(net), 12),  # a neutral book's weights sum to 0 only to rounding
        turnover=periods_per_year * fmean(turnover),
    )


def concentration_notes(name: str, attribution: Attribution | None) -> list[Note]:
    """A caution if one asset gives over half of the gain.

    If the portfolio holds only two assets, the limit is three quarters, because one of two always
    gives at least half. A variant that holds only one asset gets no caution.
    """
    gains = attribution.gains if attribution else {}
    total = sum(gains.values())
    if len(gains) < 2 or total <= 0:
        return []
    asset, gain = next(iter(gains.items()))  # the largest comes first
    if gain / total <= (0.75 if len(gains) == 2 else 0.5):
        return []
    share = "all" if gain >= total else f"{gain / total:.0%}"
    text = (
        f"One of the {len(gains):,} assets that {quoted(name)} holds, {quoted(asset)}, gives"
        f" {share} of its gain. The result may be due to that asset, and not to the rule."
    )
    return [Note("one-asset", text, is_caveat=True)]


def universe_notes(tested: Sweep) -> list[Note]:
    """A caution if a passive holding of the winner's assets explains over a third of its alpha.

    Today's well-known stocks have beaten their index, because they are the survivors. Almost any
    long rule on such stocks then has alpha.

    Let the *mix* be the winner's assets in equal weights, or its one asset. We hedge the mix
    against the same benchmarks as the winner, and regress the winner's alpha series on the mix's.
    The part that is explained is the slope times the mix's mean alpha. There is no caution if the
    mix is itself the benchmark, as it is by default.

    `tested` holds the periods that the test for an edge used.
    """
    name, panel = tested.winner, tested.panel
    if panel.holdings is None:
        return []
    account = panel.holdings.accounts[name]
    if isinstance(account, Portfolio):
        holding, held_returns = "all the assets in equal weights", account.equal_weighted_mix
    else:
        holding, held_returns = "the traded asset", account.market
    mix = [held_returns[int(row)] for row in panel.holdings.rows]
    excess_mix = array("d", map(sub, mix, panel.risk_free or repeat(0.0)))
    alpha = tested.leads[name]  # `leads` holds each variant's returns, net of any benchmark
    mix_in_place_of_winner = tested.with_returns(name, excess_mix)
    alpha_of_mix = mix_in_place_of_winner.leads[name]
    if not alpha_of_mix.varies:
        return []
    explained = linear_regression(alpha_of_mix.returns, alpha.returns).slope * alpha_of_mix.mean
    if not 0 < alpha.mean < 3 * explained:
        return []
    share = "all" if explained >= alpha.mean else f"{explained / alpha.mean:.0%}"
    text = (
        f"Simply holding {holding} explains {share} of the edge of {quoted(name)}. The edge may be"
        " due to the choice of assets, and not to the rule."
    )
    return [Note("asset-list", text, is_caveat=True)]
