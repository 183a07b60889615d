"""The bootstrap's null distribution, kept so that a test can be repeated without resampling.

The test is repeated to find whether a variant would still pass after a trading cost. A cost lowers
each variant's observed t statistic. It does not change the resamples, because they are centred on
zero. So the same resamples give the p-value for any cost.

A variant's *lead* is its alpha or active return over the benchmark. In Hansen's test for superior
predictive ability (SPA), a variant whose observed t is very negative gets a *handicap*: its
observed t is added to each of its resampled t statistics. `Spa`, in `_tests.py`, says why.

The variance in the denominator of a resampled t statistic has a floor. `Studentiser`, in
`_tests.py`, says why. An *unfloored* t is computed without that floor.
"""

import math
from array import array
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from luckiest._core import sampled_pvalue
from luckiest._numerics import critical_value
from luckiest._sweep import TrackRecord
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._observed import ObservedLead, observed_lead_of
from luckiest.comparison._tests import exceedance_pvalue, handicap_threshold


class UpperTails:
    """The t statistics in each resample that are high enough to decide a test."""

    def __init__(self, significance: float) -> None:
        # Only t statistics of at least `_min_t` are kept. It is the normal critical value at twice
        # the significance level, since the bootstrap's critical value may be below the normal one.
        self._min_t = critical_value(min(0.5, 2 * significance))
        # For each resample, the positions of the variants with a high t, and those t statistics.
        self.resamples: list[tuple[Sequence[int], Sequence[float]]] = []

    def add(self, t: Sequence[float]) -> None:
        min_t = self._min_t
        positions = [position for position, value in enumerate(t) if value >= min_t]
        self.resamples.append((array("i", positions), array("f", map(t.__getitem__, positions))))

    def merge(self, other: "UpperTails") -> None:
        self.resamples += other.resamples


class NullDistribution(NamedTuple):
    """The distribution of a sweep's t statistics under the null hypothesis of no edge.

    Attributes:
        leads: the observed statistics of each tested variant, in the order used in the resamples.
        blocking: how the history was cut into blocks.
        maxima: the SPA statistic of each resample, in ascending order. That statistic is the
            resample's largest t after handicaps, or 0 if that t is negative.
        tails: the high t statistics of each resample.
        unfloored: for each variant, the t statistics that the floor lowered, as they would have
            been without it. Typically they come from resamples that missed the variant's large
            losses. They give a lower bound on its p-value.
        level: the highest p-value that is significant. It is the user's significance level, lowered
            to correct for any trials that are not in the data.
    """

    leads: Mapping[str, ObservedLead]
    blocking: Blocking
    maxima: Sequence[float]
    tails: UpperTails
    unfloored: Mapping[str, Sequence[float]]
    level: float

    @property
    def critical_t(self) -> float:
        """The bootstrap's critical value: the highest observed t is significant if above this."""
        # A t is significant if no more than this many of the resampled maxima are as high as it is.
        max_exceedances = math.floor(self.level * (len(self.maxima) + 1) + 1e-9) - 1
        return self.maxima[-1 - max_exceedances] if max_exceedances >= 0 else math.inf

    def pvalue_at_cost(self, name: str, charged: TrackRecord, costs: Mapping[str, float]) -> float:
        """The stepwise SPA p-value (Hsu, Hsu and Kuan 2010) of one variant, after a further cost.

        Only the high resampled t statistics were kept, in `tails`. They are enough to compute any
        p-value up to the significance level. A p-value above that level may be understated.

        Args:
            name: the variant.
            charged: its track record, net of the cost.
            costs: for each tested variant, the amount by which the cost lowers its mean return per
                period.
        """
        observed = observed_lead_of(charged, self.blocking)
        if observed is None or observed.t <= 0:
            return 1.0
        # The p-value counts the resamples in which some variant's resampled t, plus its handicap,
        # is at least the observed t of `name`. A variant with a higher observed t is ignored,
        # because the stepwise test removes that variant before it tests `name`.
        threshold = handicap_threshold(self.blocking.periods)
        t_to_reach = []
        for rival, lead in self.leads.items():
            t = observed.t if rival == name else lead.t_after(costs[rival])
            handicap = t if t < threshold else 0.0
            t_to_reach.append(observed.t - handicap if t <= observed.t else math.inf)
        reached = sum(
            any(map(float.__ge__, t_values, map(t_to_reach.__getitem__, positions)))
            for positions, t_values in self.tails.resamples
        )
        resamples = len(self.maxima)
        # The p-value has two lower bounds. The first counts the resamples in which the floor
        # lowered this variant's t, and the unfloored t reaches the observed t.
        unfloored_share = exceedance_pvalue(self.unfloored.get(name, ()), observed.t, resamples)
        # The second is 0.5^k for a variant with only k trades. It is 0 unless trades are rare.
        sign_test_pvalue = observed.least_pvalue
        return max(sampled_pvalue(reached, resamples), unfloored_share, sign_test_pvalue)
