"""What the tests observe in the data: the mean and the Sharpe ratio of each variant's lead.

The noise in either is the mean of a series (the lead itself, or the Sharpe ratio's influence
series), so the bootstrap needs only that series' block sums. Where a lead rests on an estimated
beta, that estimate's noise is added to both.

All variants are resampled at the same times (Fama and French 2010), and a lead is 0 outside its own
history. So a history that spans few blocks cannot have a high t, however steady it looks, and the
resamples that draw it thinly (Harvey and Liu 2022) are measured just as the data is.
"""

import math
from array import array
from operator import add
from typing import NamedTuple

from luckiest._sweep import FLAT, LEAST_ERROR, VariantEstimate
from luckiest.comparison._blocks import Blocking
from luckiest.data import Floats


class Lead(NamedTuple):
    """The mean of a variant's lead, over all the sweep's periods."""

    mean: float
    error: float
    block_sums: Floats  # centred, for the block at each start
    trades: int  # bins in which the lead is not idle

    @property
    def t(self) -> float:
        return self.mean / self.error


class Ratio(NamedTuple):
    """The per-period Sharpe ratio of a variant's lead."""

    sharpe: float
    error: float
    block_sums: Floats  # of the influence series: centred, for the block at each start


def observe_lead(lead: VariantEstimate, blocking: Blocking) -> Lead | None:
    """None if its blocks do not differ, since it then has no t to test."""
    totals = list(map(sum, blocking.bins(lead.placed(lead.returns, 0.0))))
    beta_noise = lead.beta_noise(blocking.bins)
    sums = blocking.centred_sums(list(map(add, totals, beta_noise)) if beta_noise else totals)
    error = blocking.error_of_mean(sums)
    if error <= FLAT * abs(lead.mean):
        return None
    trades = len(totals) - totals.count(0)
    if lead.rare_trades:  # its idle periods may not be 0
        trades = min(trades, len(set(map(blocking.bin_of, lead.rare_trades))))
    mean = lead.mean * (len(lead.returns) / blocking.periods)
    return Lead(mean, error, array("d", sums), trades)


def observe_ratio(variant: VariantEstimate, blocking: Blocking, ddof: int) -> Ratio:
    sums = blocking.centred_sums(variant.influence(blocking.bins))
    if variant.history is not None:  # it may span too few blocks for them to show its error
        error = max(variant.error, 1 / math.sqrt(len(variant.returns)))
        scale = error / max(blocking.error_of_mean(sums), LEAST_ERROR)
        sums = [scale * total for total in sums]
    return Ratio(variant.sharpe(ddof), blocking.error_of_mean(sums), array("d", sums))
