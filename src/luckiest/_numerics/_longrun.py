"""Estimators for serially correlated series: the long-run variance, and the best block length.

The mean of n serially correlated returns has a variance of about (*long-run variance*) / n. We use
the equal-weighted cosine (EWC) estimate of Lazarus, Lewis, Stock and Watson (2018). For a centred
series x of n periods, and v cosines,

    c[j] = sqrt(2 / n) sum(x[t] cos(pi j (t + 1/2) / n) for t in 0 .. n - 1)
    long-run variance = sum(c[j]^2 for j in 1 .. v) / v

In large samples, the t statistic of the mean then follows Student's t with v degrees of freedom.
To save work, the series may first be summed over *bins*, which are runs of consecutive periods.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import mul, sub

_INSIGNIFICANT_RUN = 5  # this many insignificant lags in a row mark the end of serial dependence
# A set of cosines is cached if it has at most this many values in all. A larger set is generated
# one cosine at a time.
_MAX_CACHED_VALUES = 250_000
_MAX_DIRECT_LAGS = 48  # up to this many lags, computing each one is quicker than using `LagSums`


class LagSums:
    """Weighted sums of a series' autocorrelations, in O(n) time for any number of lags.

    Overlapping returns can have hundreds of autocorrelations that matter, and each would take one
    pass over the series. So this class instead finds the variance of a sum of m consecutive values,
    which takes a single pass. The weighted sum of m - 1 autocorrelations then follows from:

        variance of a sum / variance of one value = m + 2 sum((m - k) r(k) for k in 1 .. m - 1)

    r(k) is the circular autocorrelation: the correlation of the series with a copy that is rotated
    by k periods. In this class, *variance ratio* means the left side of this equation. It is m
    times Lo and MacKinlay's variance ratio. Each method's argument `window` is m, and may be from 1
    to the series' length. The series must not be constant.
    """

    def __init__(self, values: Sequence[float]) -> None:
        for _ in range(2):  # centring twice removes the first mean's rounding error
            mean = sum(values) / len(values)
            values = [value - mean for value in values]
        self._sum_of_squares = math.hypot(*values) ** 2
        # The sum over a window is the difference of two running totals. The values are centred, so
        # the last total is 0, and the difference is right even if the window wraps around the end.
        self._running = tuple(accumulate(values))

    def _rotated(self, lag: int) -> tuple[float, ...]:
        return self._running[lag:] + self._running[:lag]

    def tapered(self, window: int) -> float:
        """sum((window - k) * r(k) for k in range(1, window))"""
        squared_sums = math.dist(self._rotated(window), self._running) ** 2
        variance_ratio = squared_sums / self._sum_of_squares
        return (variance_ratio - window) / 2

    def tapered_by_lag(self, window: int) -> float:
        """sum(k * (window - k) * r(k) for k in range(1, window))"""
        # Let ratio_sum be the sum of the variance ratios for m = 1 .. window. Adding up the class's
        # equation over those m gives
        #     ratio_sum = window (window + 1) / 2 + sum((window + 1 - k) (window - k) r(k))
        #               = (window + 1) (window / 2 + tapered(window)) - tapered_by_lag(window)
        # So it is enough to find ratio_sum. If S is the running total, one variance ratio is
        #     2 sum(S[t] (S[t] - S[t + m]) for all t) / sum of squares
        # Adding those up over m needs only the moving sum
        #     following[t] = S[t + 1] + ... + S[t + window]
        running, changes = self._running, map(sub, self._rotated(window), self._running)
        following = accumulate(changes, initial=math.fsum(running[:window]))
        next(following)  # skip the initial value, which is the moving sum for t = -1
        products = math.fsum(map(mul, running, following))
        ratio_sum = 2 * (window * math.hypot(*running) ** 2 - products) / self._sum_of_squares
        return (window + 1) * (self.tapered(window) + window / 2) - ratio_sum


class _Autocorrelations:
    """A series' circular autocorrelations, each computed when it is first needed."""

    def __init__(self, series: tuple[float, ...], norm: float) -> None:
        self._series = series
        self._norm = norm  # the square root of the sum of squares about the mean
        self._known: dict[int, float] = {}

    def at(self, lag: int) -> float:
        """The correlation of the series with itself, rotated by `lag` periods."""
        if lag not in self._known:
            series = self._series
            # For the series x and its rotation y, |x - y|^2 = 2 norm^2 (1 - correlation). The mean
            # cancels in x - y, so the series need not be centred.
            distance = math.dist(series, series[lag:] + series[:lag]) / self._norm
            self._known[lag] = 1 - distance * distance / 2
        return self._known[lag]

    def last_significant(self, threshold: float, max_lag: int) -> int:
        """The last lag whose absolute autocorrelation reaches `threshold`, or 0 if there is none.

        The search stops after `_INSIGNIFICANT_RUN` insignificant lags in a row, or at `max_lag`.
        """
        last = 0
        while True:
            # Test the furthest lag first: if it is significant, the earlier lags do not matter.
            ahead = range(min(last + _INSIGNIFICANT_RUN, max_lag), last, -1)
            found = next((lag for lag in ahead if abs(self.at(lag)) >= threshold), None)
            if found is None:
                return last
            last = found

    def flat_top_sums(self, window: int) -> tuple[float, float]:
        """The sums of w(k) r(k) and of w(k) |k| r(k), over all positive and negative lags k.

        Lag 0 is left out. r is the autocorrelation, and w is the flat-top kernel of Politis and
        Romano (1995): min(1, 2 - 2 |k| / window) for |k| < window, and 0 beyond.
        """
        if window <= _MAX_DIRECT_LAGS:
            terms = {k: 2 * min(1, 2 - 2 * k / window) * self.at(k) for k in range(1, window)}
            return sum(terms.values()), sum(k * term for k, term in terms.items())
        # The flat-top kernel is 2 / window times the difference of two triangular kernels:
        #     max(0, window - |k|) - max(0, window / 2 - |k|)
        # `flat_top` uses a factor of 4 / window, since `LagSums` covers only the positive lags.
        sums = LagSums(self._series)
        # If window / 2 is not an integer, average the triangles of the two nearest widths.
        halves = {window // 2, (window + 1) // 2}

        def flat_top(triangle: Callable[[int], float]) -> float:
            return 4 / window * (triangle(window) - sum(map(triangle, halves)) / len(halves))

        return flat_top(sums.tapered), flat_top(sums.tapered_by_lag)


def block_length(values: Sequence[float]) -> float:
    """The optimal bootstrap block length, which also measures how long serial dependence lasts.

    This is the rule of Politis and White (2004), as corrected by Patton, Politis and White (2009),
    for the stationary bootstrap and with circular autocorrelations r(k):

        length = (G / g(0))^(2/3) n^(1/3),   G = sum(w(k) |k| r(k)),   g(0) = sum(w(k) r(k))

    Here n is the number of periods, w is the flat-top kernel, and the sums run over negative, zero
    and positive lags k. The result is from 1 to `longest_block`.
    """
    series, periods = tuple(values), len(values)
    norm = math.dist(series, (sum(series) / periods,) * periods)
    if periods < 8 or norm <= 1e-9 * abs(series[0]):  # too short, or constant up to rounding
        return 1.0
    correlations = _Autocorrelations(series, norm)

    # 1. Find the last significant lag. The kernel's window is twice that lag, up to `max_lag`.
    threshold = 2 * math.sqrt(math.log10(periods) / periods)
    max_lag = min(math.ceil(math.sqrt(periods)) + _INSIGNIFICANT_RUN, periods // 2)
    window = min(2 * max(correlations.last_significant(threshold, max_lag), 1), max_lag)

    # 2. Sum the autocorrelations in that window, with the kernel's weights.
    weighted_sum, lag_weighted_sum = correlations.flat_top_sums(window)  # `lag_weighted_sum` is G
    g0 = 1 + weighted_sum  # g(0), which is long-run variance / variance

    # 3. Compute the length that balances bias against variance, from 1 to `longest_block`.
    if g0 == 0:
        return longest_block(periods)
    best = abs(lag_weighted_sum / g0) ** (2 / 3) * periods ** (1 / 3)
    return max(1.0, min(best, longest_block(periods)))


def autocorrelations(values: Sequence[float], lags: int) -> list[float]:
    """The circular autocorrelations at lags 1 to `lags`. The series must not be constant."""
    series = tuple(values)
    norm = math.dist(series, (sum(series) / len(series),) * len(series))
    return list(map(_Autocorrelations(series, norm).at, range(1, lags + 1)))


def longest_block(periods: int) -> float:
    """The upper limit of `block_length` for a series of this length."""
    return max(1.0, min(3 * math.sqrt(periods), periods / 3))


def bins_of(values: Sequence[float], width: int) -> list[Sequence[float]]:
    """Consecutive pieces of `width` values. The last may be shorter."""
    return [values[start : start + width] for start in range(0, len(values), width)]


def cosine_count(periods: int, block: float, most: int) -> int:
    """The number of cosines for an EWC estimate, which is also its degrees of freedom.

    The count is periods / (1.5 block), where `block` is the series' `block_length`. Even the
    fastest cosine then takes three blocks for one cycle, so it is slow compared with the serial
    dependence. A test with fewer than 8 cosines has little power, so a smaller count is raised to
    8. Finally, the count is capped at `most` and at periods - 1.
    """
    count = int(periods / (1.5 * block))
    return min(max(8, count), most, periods - 1)


def cosines(periods: int, width: int, count: int) -> Iterable[tuple[float, ...]]:
    """The `count` lowest-frequency cosines, each sampled once in every bin of `width` periods.

    The sample is taken at the middle of the bin. With a `width` of 1, each cosine has a norm of 1.
    """
    if count * periods / width > _MAX_CACHED_VALUES:
        return _basis(periods, width, count)
    return _cached_basis(periods, width, count)


@lru_cache(maxsize=8)
def _cached_basis(periods: int, width: int, count: int) -> list[tuple[float, ...]]:
    return list(_basis(periods, width, count))


def _basis(periods: int, width: int, count: int) -> Iterator[tuple[float, ...]]:
    """Yield the cosines of the EWC estimate, lowest frequency first."""
    middles = [(start + min(start + width, periods)) / 2 for start in range(0, periods, width)]
    height = math.sqrt(2 / periods)
    for half_cycles in range(1, count + 1):
        frequency = math.pi * half_cycles / periods
        yield tuple([height * math.cos(frequency * middle) for middle in middles])


def cosine_coefficients(bins: Sequence[float], periods: int, width: int, count: int) -> list[float]:
    """A centred series' first `count` cosine coefficients, c[1] to c[count].

    The series has `periods` values, and `bins` holds their sum in each bin of `width` periods.
    """
    norm = math.hypot(*bins)
    if norm == 0:
        return [0.0] * count
    unit = tuple([value / norm for value in bins])
    # Each coefficient is the dot product of `bins` with a cosine w. For u = bins / |bins|,
    #     u . w = (1 + |w|^2 - |u - w|^2) / 2
    # Computing those two norms is several times faster than summing products in Python.
    return [
        norm * (1 + math.hypot(*wave) ** 2 - math.dist(wave, unit) ** 2) / 2
        for wave in cosines(periods, width, count)
    ]
