"""What the tests observe in the data: the mean and the Sharpe ratio of each variant's lead.

The noise in either is the mean of a series (the lead itself, or the Sharpe ratio's influence
series), so the bootstrap needs only that series' block sums. Where a lead rests on an estimated
beta, that estimate's noise is added to both.
"""

import math
from array import array
from collections.abc import Mapping, Sequence
from operator import add
from typing import NamedTuple

from luckiest._sweep import FLAT, Benchmark, VariantEstimate
from luckiest.comparison._blocks import Blocking
from luckiest.data import Floats


class Lead(NamedTuple):
    """The mean of a variant's lead."""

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
    influence: Floats  # its total in each bin


def beta_noises(
    series: Mapping[str, VariantEstimate], benchmark: Benchmark | None, blocking: Blocking
) -> dict[str, list[float]]:
    """Each lead's `Benchmark.beta_noise`, as a total in each bin. Empty if no beta came off."""
    if benchmark is None or benchmark.lead == "mean":
        return {}
    return {
        name: list(map(sum, blocking.bins(benchmark.beta_noise(lead))))
        for name, lead in series.items()
    }


def observe_leads(
    series: Mapping[str, VariantEstimate],
    blocking: Blocking,
    noises: Mapping[str, Sequence[float]] | None = None,
) -> dict[str, Lead]:
    """Only those whose blocks differ, since the others have no t to test."""
    leads = {}
    for name, lead in series.items():
        totals = list(map(sum, blocking.bins(lead.returns)))
        sums = blocking.centred_sums(list(map(add, totals, noises[name])) if noises else totals)
        error = blocking.error_of_mean(sums)
        if error > FLAT * abs(lead.mean):
            trades = len(totals) - totals.count(0)
            if lead.rare_trades:  # its idle periods may not be 0
                trades = min(trades, len(set(map(blocking.bin_of, lead.rare_trades))))
            leads[name] = Lead(lead.mean, error, array("d", sums), trades)
    return leads


def observe_ratio(
    variant: VariantEstimate,
    blocking: Blocking,
    ddof: int,
    beta_noise: Sequence[float] | None = None,
) -> Ratio:
    influence = variant.influence(blocking.bins(variant.returns))
    if beta_noise is not None:
        influence = [own + noise / variant.deviation for own, noise in zip(influence, beta_noise)]
    if variant.rare_trades:
        # A search favours the variant that has missed its large losses so far. The effect of such
        # skew on a mean of k trades falls as 1 / sqrt(k).
        widening = 1 + 1 / math.sqrt(len(variant.rare_trades))
        influence = [widening * total for total in influence]
    sums = blocking.centred_sums(influence)
    error = blocking.error_of_mean(sums)
    return Ratio(variant.sharpe(ddof), error, array("d", sums), array("d", influence))
