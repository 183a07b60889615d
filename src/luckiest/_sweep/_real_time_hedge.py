"""A hedge whose betas use only earlier periods, by recursive least squares.

A beta that is fitted on the whole history gives a spurious alpha to a rule that buys more as the
price falls, even on a random walk. The cause is that the rule's exposure depends on the price
level, so the error in its beta is correlated with the benchmark's mean return. The same bias arises
in Dickey and Fuller's regression, and in predictive regressions (Stambaugh 1999). Betas that are
estimated only from earlier periods do not have it.

Older periods get exponentially less weight. With equal weights, the beta would lag behind a slowly
rising exposure, and the unhedged part of a rising market's return would count as alpha.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import mul
from typing import NamedTuple

_LOOKBACK_DIVISOR = 5  # the betas look back over about 1/5 of the history
_MIN_LOOKBACK = 10  # the lookback is at least this many periods per benchmark
# With k benchmarks, hedging starts after k + 4 periods. Earlier betas are too noisy.
_EXTRA_WARMUP_PERIODS = 4
_PRIOR_VARIANCE = 1e6  # each coefficient's prior variance, so large that the prior hardly matters


class _Step(NamedTuple):
    """One period's regressors and Kalman gain. They depend only on the benchmarks."""

    regressors: list[float]  # each benchmark's scaled return, and then 1 for the intercept
    gain: list[float]  # how far each coefficient moves for each unit of forecast error


def hedged_in_real_time(
    returns: Sequence[float], benchmarks: Sequence[Sequence[float]]
) -> list[float]:
    """Each return, hedged against the benchmarks with the betas estimated before that period.

    The first few periods have no reliable betas yet, so their hedged returns are set to 0.
    """
    coefficients, hedged = [0.0] * (len(benchmarks) + 1), []
    for value, (regressors, gain) in zip(returns, _steps(tuple(map(tuple, benchmarks)))):
        error = value - sum(map(mul, coefficients, regressors))
        hedged.append(error + coefficients[-1])  # the intercept is the alpha, so it stays in
        coefficients = [old + error * move for old, move in zip(coefficients, gain)]
    warmup = min(len(hedged), len(benchmarks) + _EXTRA_WARMUP_PERIODS)
    return [0.0] * warmup + hedged[warmup:]


# Variants that cover the same periods share these steps. The cache holds two sets of steps, because
# `luckiest.promote` tests each variant in two windows of time, and so alternates between two sets.
@lru_cache(maxsize=2)
def _steps(benchmarks: tuple[tuple[float, ...], ...]) -> list[_Step]:
    """Each period's regressors and gain, for recursive least squares with a forgetting factor.

    With regressors z, the coefficients' covariance P and the forgetting factor f, each period has

        gain   = P z / (f + z' P z)
        next P = (P - gain z' P) / f
    """
    periods, size = len(benchmarks[0]), len(benchmarks) + 1
    forgetting = 1 - 1 / max(_MIN_LOOKBACK * len(benchmarks), periods / _LOOKBACK_DIVISOR)
    # Each benchmark is scaled to a root mean square of 1, so that one prior suits any units.
    scales = [math.hypot(*returns) / math.sqrt(periods) or 1.0 for returns in benchmarks]
    covariance = [[_PRIOR_VARIANCE * (i == j) for j in range(size)] for i in range(size)]
    steps = []
    for row in zip(*benchmarks):
        z = [*(value / scale for value, scale in zip(row, scales)), 1.0]
        pz = [sum(map(mul, line, z)) for line in covariance]
        total = forgetting + sum(map(mul, z, pz))
        covariance = [
            [(entry - a * b / total) / forgetting for entry, b in zip(line, pz)]
            for line, a in zip(covariance, pz)
        ]
        steps.append(_Step(z, [value / total for value in pz]))
    return steps
