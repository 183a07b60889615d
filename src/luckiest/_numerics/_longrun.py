"""How far serial dependence reaches, and the variance of a mean that allows for it."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat


def block_length(values: Sequence[float]) -> float:
    """The stationary bootstrap's best block length, at least 1.

    Politis and White (2004), as corrected by Patton, Politis and White (2009), with circular
    autocorrelations.
    """
    series, count = tuple(values), len(values)
    spread = math.dist(series, (sum(series) / count,) * count)
    if count < 8 or spread == 0:
        return 1.0
    correlations = [1.0]

    def correlation(lag: int) -> float:
        while len(correlations) <= lag:
            shift = len(correlations) % count
            # The distance between a series and its rotation needs no centred copy.
            gap = math.dist(series, series[shift:] + series[:shift]) / spread
            correlations.append(1 - gap * gap / 2)
        return correlations[lag]

    quiet_run, noise = 5, 2 * math.sqrt(math.log10(count) / count)
    most = min(math.ceil(math.sqrt(count)) + quiet_run, count // 2)
    last_loud, lag = 0, 1
    while lag <= min(last_loud + quiet_run, most):
        if abs(correlation(lag)) >= noise:
            last_loud = lag
        lag += 1
    window = min(2 * max(last_loud, 1), most)
    terms = {k: 2 * min(1, 2 - 2 * k / window) * correlation(k) for k in range(1, window)}
    reach, density = sum(k * term for k, term in terms.items()), 1 + sum(terms.values())
    best = abs(reach / density) ** (2 / 3) * count ** (1 / 3) if density else math.inf
    return max(1.0, min(best, 3 * math.sqrt(count), count / 3))


def bins_of(values: Sequence[float], width: int) -> list[Sequence[float]]:
    return [values[start : start + width] for start in range(0, len(values), width)]


def cosine_count(periods: int, block: float, most: int) -> int:
    """How many cosines are slow enough to see the long-run variance: the degrees of freedom."""
    return min(max(8, int(periods / (1.5 * block))), most, periods - 1)


@lru_cache(maxsize=8)
def cosines(periods: int, width: int, count: int) -> list[tuple[float, ...]]:
    """The `count` slowest cosines, of unit length, at the middle of each bin of `width` periods."""
    middles = [(start + min(start + width, periods)) / 2 for start in range(0, periods, width)]
    height = math.sqrt(2 / periods)
    return [
        tuple([height * math.cos(step * middle) for middle in middles])
        for step in (math.pi * j / periods for j in range(1, count + 1))
    ]


def cosine_coefficients(bins: Sequence[float], periods: int, width: int, count: int) -> list[float]:
    """The slowest cosine coefficients of a centred series, from its sums over bins.

    Their mean square estimates the long-run variance with `count` degrees of freedom (Lazarus,
    Lewis, Stock and Watson 2018).
    """
    size = math.hypot(*bins)
    if size == 0:
        return [0.0] * count
    unit = tuple([value / size for value in bins])
    waves = cosines(periods, width, count)
    # A dot product from three lengths: several times faster than summing products in Python.
    return [
        size * (1 + math.hypot(*wave) ** 2 - gap * gap) / 2
        for wave, gap in zip(waves, map(math.dist, waves, repeat(unit)))
    ]
