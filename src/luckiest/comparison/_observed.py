"""What the tests observe in the data: each variant's lead over the benchmark, and its Sharpe ratio.

The noise in either is the mean of a series (the lead itself, or the Sharpe ratio's influence
series), so the bootstrap needs only that series' block sums.
"""

from array import array
from collections.abc import Mapping
from operator import sub
from typing import NamedTuple

from luckiest.comparison._blocks import Blocking
from luckiest.data import Floats
from luckiest.sharpe import FLAT, VariantEstimate


class Lead(NamedTuple):
    """A variant's return less the benchmark's."""

    mean: float
    error: float
    block_sums: Floats  # centred, for the block at each start
    trades: int  # bins in which the lead is not 0

    @property
    def t(self) -> float:
        return self.mean / self.error


class Ratio(NamedTuple):
    """A variant's per-period Sharpe ratio."""

    sharpe: float
    error: float
    block_sums: Floats  # of the influence series: centred, for the block at each start
    influence: Floats  # its total in each bin


def lead_series(
    variants: Mapping[str, VariantEstimate], benchmark: Floats | None
) -> dict[str, VariantEstimate]:
    """Each variant's return less the benchmark's, where that varies by more than rounding."""
    if benchmark is None:
        return dict(variants)
    leads = {}
    for name, variant in variants.items():
        lead = VariantEstimate.of(array("d", map(sub, variant.returns, benchmark)))
        if lead.deviation > FLAT * variant.deviation:
            leads[name] = lead
    return leads


def observe_leads(series: Mapping[str, VariantEstimate], blocking: Blocking) -> dict[str, Lead]:
    """Only those whose blocks differ, since the others have no t to test."""
    leads = {}
    for name, lead in series.items():
        totals = list(map(sum, blocking.bins(lead.returns)))
        sums = blocking.centred_sums(totals)
        error = blocking.error_of_mean(sums)
        if error > FLAT * abs(lead.mean):
            trades = len(totals) - totals.count(0)
            leads[name] = Lead(lead.mean, error, array("d", sums), trades)
    return leads


def observe_ratio(variant: VariantEstimate, blocking: Blocking, ddof: int) -> Ratio:
    influence = variant.influence(blocking.bins(variant.returns))
    sums = blocking.centred_sums(influence)
    error = blocking.error_of_mean(sums)
    return Ratio(variant.sharpe(ddof), error, array("d", sums), array("d", influence))
