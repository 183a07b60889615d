"""Each variant's *lead*: what is left of its returns once the benchmark's part is taken off.

For "alpha" that part is the variant's own beta times the benchmark, so leverage alone earns no
lead. For "mean" it is the whole benchmark.
"""

from array import array
from operator import mul
from typing import Literal, NamedTuple

from luckiest._sweep._estimate import VariantEstimate
from luckiest._sweep._metrics import FLAT, centre_and_deviation
from luckiest.data import Floats

LeadChoice = Literal["alpha", "mean"]

# A levered copy that was saved with few decimals leaves up to this share of its deviation.
_COPY = 0.005


class Hedge(NamedTuple):
    """One variant, with the benchmark's part taken off."""

    lead: VariantEstimate  # all zeros if it is flat, or is the benchmark less a fee
    mean: float  # of what was left, even then
    beta: float | None  # None against cash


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
        # An error in beta moves alpha by minus the benchmark's mean times as much. A period's part
        # in that error is its residual times its centred benchmark return, over their variance.
        self._beta_weights = None
        if self.lead == "alpha":
            self._beta_weights = [-self._mean / self._deviation**2 * x for x in self._centred]

    def hedge(self, own: VariantEstimate) -> Hedge:
        """Take the benchmark's part off one variant."""
        beta = None
        if not self.is_cash:  # the least-squares slope
            products: float = sum(map(mul, own.returns, self._centred))
            beta = products / (len(own.returns) * self._deviation**2)
        share = beta if self.lead == "alpha" and beta is not None else 1.0
        left = array("d", [mine - share * other for mine, other in zip(own.returns, self.returns)])
        lead = VariantEstimate(left, self._beta_weights)
        least = _COPY if self.lead == "alpha" else FLAT
        if lead.deviation > least * own.deviation > 0:
            return Hedge(lead, lead.mean, beta)
        return Hedge(VariantEstimate(array("d", [0.0] * len(left))), lead.mean, beta)
