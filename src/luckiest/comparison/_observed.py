"""What the tests observe in the data: the mean and the Sharpe ratio of each variant's lead.

A variant's *lead* is its alpha or active return over the benchmark, or its own return if there is
no benchmark.

The sampling error of each statistic can be written as the mean of a centred series. For the mean
lead, that series is the lead itself. For the Sharpe ratio, it is the *influence series*, which
holds each period's first-order effect on the ratio. So the bootstrap needs only the sums of those
two series over blocks of consecutive periods. Each block's sum is built from the sums of shorter
runs of periods, called *bins*. If a lead depends on an estimated beta, the sampling error of that
beta is added to both series.

All variants are resampled at the same dates (Fama and French 2010), and a lead counts as 0 outside
its own history. A short history's block sums are then 0 at some dates and nonzero at others. The
zeros add to the variance of the block sums, which has two effects:

- A history that spans few blocks cannot have a high observed t, however steady it looks.
- A resample that draws only a few blocks from a short history cannot give it a high resampled t.
  Without the zeros, that t could be extreme (Harvey and Liu 2022).
"""

import math
from array import array
from operator import add
from typing import NamedTuple

from luckiest._sweep import FLAT, MIN_ERROR, TrackRecord, VariantEstimate
from luckiest.comparison._blocks import Blocking
from luckiest.data import Floats


class ObservedLead(NamedTuple):
    """The mean of a variant's lead over its own periods, and the standard error of that mean."""

    mean: float  # after the conservative corrections of `TrackRecord.tested_mean`
    error: float
    block_sums: Floats  # the centred sum of each block that the bootstrap can draw
    share_of_periods: float  # the share of the sweep's periods that this variant's history covers
    # A lower bound on the p-value. For a variant with few trades, k in all, the bound is 0.5^k: the
    # chance that all k trades win by luck. For a variant that trades often, the bound is 0.
    least_pvalue: float

    @property
    def t(self) -> float:
        return self.mean / self.error

    def t_after(self, cost: float) -> float:
        """The approximate t statistic after subtracting `cost` from each period's return."""
        return (self.mean - cost) / self.error


class ObservedSharpe(NamedTuple):
    """The per-period Sharpe ratio of a variant's lead."""

    sharpe: float
    error: float
    block_sums: Floats  # the centred sum of the influence series in each block


def observed_lead_of(record: TrackRecord, blocking: Blocking) -> ObservedLead | None:
    """Measure a lead's mean, standard error and block sums.

    It returns None if the lead cannot be tested, because the variant has had no material loss, or
    because its block sums do not vary.
    """
    lead = record.lead
    if not (lead.varies and record.has_lost):
        return None
    padded = lead.placed(lead.returns, fill=0.0)  # extended to all the sweep's periods
    totals = list(map(sum, blocking.bins(padded)))
    beta_estimation_noise = lead.beta_estimation_noise(blocking.bins)
    sums = blocking.centred_sums(
        list(map(add, totals, beta_estimation_noise)) if beta_estimation_noise else totals
    )
    # Short blocks capture only a share of the long-run variance, so divide by that share.
    block_error = blocking.error_of_mean(sums) / math.sqrt(blocking.variance_kept(lead))
    if block_error <= FLAT * abs(lead.mean):  # the block sums vary only by rounding
        return None
    share_of_periods = len(lead.returns) / blocking.periods
    # The standard error may not fall below the i.i.d. standard error. If the block length was
    # chosen automatically, that floor is raised for any long memory, which such blocks would miss.
    standard_error_floor = record.standard_error_floor(allows_for_long_memory=blocking.is_automatic)
    error = max(block_error / share_of_periods, standard_error_floor)
    least_pvalue = 0.5 ** len(lead.rare_trades) if lead.rare_trades else 0.0
    return ObservedLead(
        record.tested_mean(), error, array("d", sums), share_of_periods, least_pvalue
    )


def observed_sharpe_of(variant: VariantEstimate, blocking: Blocking, ddof: int) -> ObservedSharpe:
    """Measure a Sharpe ratio, its standard error, and its influence series' block sums."""
    influence_by_bin = variant.influence(blocking.bins)
    sums = blocking.centred_sums(influence_by_bin)
    # `variant.history` is set if the variant covers only some of the sweep's periods. It may then
    # span too few blocks to give a standard error. So its block sums are rescaled until they give
    # the standard error that was estimated, without blocks, from the variant's own periods.
    if variant.history is not None:
        error = max(variant.error, 1 / math.sqrt(len(variant.returns)))
        scale = error / max(blocking.error_of_mean(sums), MIN_ERROR)
        sums = [scale * total for total in sums]
    return ObservedSharpe(variant.sharpe(ddof), blocking.error_of_mean(sums), array("d", sums))
