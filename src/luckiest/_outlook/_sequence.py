"""A test that may be repeated after every period: Robbins's (1970) normal mixture.

Let S be a running sum whose terms should average zero, and V its variance. The *evidence* that they
average more is their likelihood ratio, averaged over a half-normal spread of alternatives:

    2 sqrt(r / (V + r)) exp(S^2 / (2 (V + r))) Phi(S / sqrt(V + r))

If they do average zero, the chance that it *ever* reaches 1 / significance is at most the
significance. The `mixing` variance r sets only when the test is keenest.
"""

import math
from typing import NamedTuple

from luckiest._numerics import solve, upper_tail


class Boundary(NamedTuple):
    mixing: float
    significance: float

    def log_evidence(self, total: float, variance: float) -> float:
        """Of a positive sum. Any other is no evidence."""
        if total <= 0:
            return -math.inf
        mixed = variance + self.mixing
        z = total / math.sqrt(mixed)
        return z * z / 2 + math.log(2 * math.sqrt(self.mixing / mixed) * upper_tail(-z))

    def pvalue(self, total: float, variance: float) -> float:
        return math.exp(-max(0.0, self.log_evidence(total, variance)))

    def height(self, variance: float) -> float:
        """The sum that is just significant."""
        mixed = variance + self.mixing
        # Phi is at least a half, so the evidence is enough by here.
        enough = math.sqrt(
            mixed * (math.log(mixed / self.mixing) - 2 * math.log(self.significance))
        )
        target = math.log(self.significance)
        return solve(lambda total: -self.log_evidence(total, variance), target, 0, enough)

    def median_delay(self, total: float, variance: float, drift: float) -> int:
        """Periods until a sum is significant, if each adds `drift` to it, and 1 to its variance.

        The boundary is nearly straight, and a drifting walk's chance of having crossed a straight
        line is known (Bachelier and Lévy). So we take the tangent at each time in its place.
        """

        def chance_not_crossed(log_periods: float) -> float:
            periods = math.exp(log_periods)
            height = self.height(variance + periods)
            slope = (self.height(variance + 1.01 * periods) - height) / (0.01 * periods)
            gap = height - slope * periods - total  # from the sum to the tangent, now
            gain = drift - slope  # on the tangent, in each period
            beyond = upper_tail((gap - gain * periods) / math.sqrt(periods))
            mirrored = upper_tail((gap + gain * periods) / math.sqrt(periods))
            came_back = math.exp(2 * gap * gain + math.log(mirrored)) if mirrored else 0.0
            return 1 - beyond - came_back

        return math.ceil(math.exp(solve(chance_not_crossed, 0.5, 0, 40)))
