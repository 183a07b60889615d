"""Each variant's *lead*: what is left of its returns once the benchmark's part is taken off.

For "alpha" that part is the variant's own beta times the benchmark, so leverage alone earns no
lead. For "mean" it is the whole benchmark.
"""

from array import array
from collections.abc import Mapping
from dataclasses import replace
from operator import mul
from typing import Literal, NamedTuple

from luckiest.data import Floats, Panel
from luckiest.sharpe import FLAT, VariantEstimate, centre_and_deviation

LeadChoice = Literal["alpha", "mean"]

# A levered copy that was saved with few decimals leaves up to this share of its deviation.
_COPY = 0.005


class Benchmark:
    """A benchmark's returns, and how to take them off a variant's.

    Attributes:
        is_cash: it never loses or never moves, so a beta to it would be noise.
        lead: the lead that was asked for, except that cash always comes off whole.
    """

    def __init__(self, returns: Floats, lead: LeadChoice) -> None:
        self.returns = returns
        self._mean, self._deviation = centre_and_deviation(returns)
        self._centred = [value - self._mean for value in returns]
        self.is_cash = not self._deviation or min(returns) >= 0
        self.lead: LeadChoice = "mean" if self.is_cash else lead

    def beta(self, returns: Floats) -> float | None:
        """The least-squares slope of these returns on the benchmark's."""
        if self.is_cash:
            return None
        products: float = sum(map(mul, returns, self._centred))
        return products / (len(returns) * self._deviation**2)

    def lead_of(self, returns: Floats, beta: float | None) -> Floats:
        share = beta if self.lead == "alpha" and beta is not None else 1.0
        return array("d", [own - share * other for own, other in zip(returns, self.returns)])

    def leaves_a_lead(self, own_deviation: float, lead_deviation: float) -> bool:
        """A variant that is flat, or is the benchmark less a fee, has no lead to judge."""
        least = _COPY if self.lead == "alpha" else FLAT
        return lead_deviation > least * own_deviation > 0

    def beta_noise(self, lead: VariantEstimate) -> list[float]:
        """What each period adds to the error of the mean lead, because beta is estimated.

        An error in beta moves alpha by minus the benchmark's mean times as much. A period's part in
        that error is its residual times its centred benchmark return, over the latter's variance.
        """
        alpha, factor = lead.mean, -self._mean / self._deviation**2
        return [factor * (own - alpha) * other for own, other in zip(lead.returns, self._centred)]


class Leads(NamedTuple):
    """By the name of the variant."""

    series: dict[str, VariantEstimate]  # only the leads that can be judged
    means: dict[str, float]
    betas: dict[str, float | None]


def estimate_leads(
    variants: Mapping[str, VariantEstimate],
    benchmark: Benchmark | None,
    known: Mapping[str, VariantEstimate] | None = None,
) -> Leads:
    """In order of name, so that the order of the columns cannot settle a tie.

    `known` holds the estimates of `leads_of`, if they have been made already.
    """
    leads = Leads({}, {}, {})
    for name in sorted(variants):
        variant = lead = variants[name]
        beta, is_judged = None, variant.varies
        if benchmark is not None:
            beta = benchmark.beta(variant.returns)
            if known is not None and known[name].varies:  # the others were replaced by zeros
                lead = known[name]
            else:
                lead = VariantEstimate.of(benchmark.lead_of(variant.returns, beta))
            is_judged = benchmark.leaves_a_lead(variant.deviation, lead.deviation)
        leads.means[name], leads.betas[name] = lead.mean, beta
        if is_judged:
            leads.series[name] = lead
    return leads


def leads_of(panel: Panel, lead: LeadChoice) -> Panel:
    """The leads that `compare` judges, as a panel with no benchmark left to take off.

    A variant that has no lead to judge is all zeros. Without a benchmark, this is `panel` itself.
    """
    if panel.benchmark is None:
        return panel
    benchmark, leads = Benchmark(panel.benchmark, lead), []
    for returns in panel.returns:
        left = benchmark.lead_of(returns, benchmark.beta(returns))
        is_judged = benchmark.leaves_a_lead(
            centre_and_deviation(returns)[1], centre_and_deviation(left)[1]
        )
        leads.append(left if is_judged else array("d", [0.0] * len(left)))
    return replace(panel, returns=tuple(leads), benchmark=None, benchmark_name=None)
