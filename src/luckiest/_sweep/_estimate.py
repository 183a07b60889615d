"""The standard error of a Sharpe ratio, corrected for skewness, fat tails and serial correlation.

By the delta method, a Sharpe ratio's sampling error is the mean of its *influence series*,

    z - SR (z^2 - 1) / 2,    where z is the standardised return and SR is the Sharpe ratio.

The variance of that mean is the equal-weighted cosine (EWC) estimate of long-run variance (Lazarus,
Lewis, Stock and Watson 2018; see `_numerics/_longrun.py`). The bootstrap in `comparison` resamples
the same influence series.

A *variant* is one of the strategies that were tried, and the *sweep* is all of them.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from operator import sub
from typing import NamedTuple

from luckiest._core import Workers
from luckiest._numerics import (
    autocorrelations,
    bins_of,
    block_length,
    cosine_coefficients,
    cosine_count,
    critical_value,
    longest_block,
    percentile,
    upper_tail,
)
from luckiest._sweep._long_memory import long_variance_ratio
from luckiest._sweep._metrics import Sharpe, mean_and_population_sd, skewness_and_kurtosis
from luckiest.data import Floats, History

# A function that cuts a series into *bins*, each of which is a few consecutive periods.
Cut = Callable[[Sequence[float]], list[Sequence[float]]]

_EULER_GAMMA = 0.5772156649015329
MAX_COSINES = 40  # the most cosines in an EWC estimate; each gives it one degree of freedom
# A floor on standard errors. Without it, the standard error would be 0 for a series that alternates
# between two values, and for the difference between two identical series.
MIN_ERROR = 1e-12

# These constants define a strategy with few trades; see `rare_trades`.
_ENOUGH_TRADES = 100  # with at least this many trades, no correction is needed
# A period counts as a trade only if its return is more than this many median absolute deviations
# (MAD) from the median. For normal returns, that is 5.4 standard deviations.
_TRADE_MADS = 8
_TRADES_VARIANCE_SHARE = 2 / 3  # the trades must account for at least this share of the variance
# A series is ruled out at once if its MAD exceeds this share of its standard deviation. Normal
# noise with such a MAD would make up over 1/3 of the variance, leaving too little for the trades.
_MAX_IDLE_MAD = 0.45
# A few trades are too few to estimate their skewness, so it is assumed to be no higher than this.
_TRADE_SKEWNESS = -2


class Estimate(NamedTuple):
    """A per-period Sharpe ratio, or a difference of two, with its standard error.

    (sharpe - true ratio) / error is taken to follow Student's t with `degrees` degrees of freedom.
    """

    sharpe: float
    error: float
    degrees: float

    def probability_above(self, benchmark: float) -> float:
        """The probabilistic Sharpe ratio: the confidence that the true ratio beats `benchmark`."""
        return upper_tail((benchmark - self.sharpe) / self.error, self.degrees)

    def null_trial_variance(self, trial_variance: float | None) -> float:
        """The null variance of the trials' Sharpe ratios, for the deflated Sharpe ratio.

        `trial_variance` is the observed variance of the trials' ratios. If the trials are near
        copies of each other, it is far smaller than the sampling variance of any one ratio. So the
        result is floored at that sampling variance, which is `error` squared.
        """
        return max(trial_variance or 0.0, self.error**2)

    def expected_max_sharpe(self, trials: int, trial_variance: float | None) -> float:
        """The expected maximum Sharpe ratio of this many trials with no edge."""
        return expected_maximum(trials, self.null_trial_variance(trial_variance))


def expected_maximum(trials: float, variance: float) -> float:
    """The expected maximum of N independent normal draws with mean 0 and this variance.

    Bailey and López de Prado (2014) approximate it, with the Euler-Mascheroni constant g, by

        sqrt(variance) ((1 - g) Phi^-1(1 - 1 / N) + g Phi^-1(1 - 1 / (N e)))
    """
    if trials == 1:
        return 0.0
    lower = critical_value(1 / trials)
    upper = critical_value(1 / (trials * math.e))
    # The approximation dips below 0 for fewer than 1.28 trials; an expected maximum cannot.
    return math.sqrt(variance) * max(0.0, (1 - _EULER_GAMMA) * lower + _EULER_GAMMA * upper)


class VariantEstimate:
    """The moments, serial dependence and Sharpe ratio error of one series, each computed once.

    The series is a variant's own returns, or its *lead*, which is its alpha or active return.

    If a strategy has few trades, all of them may have won by chance. Three members correct for
    that: `influence` raises the standard error, `degrees` lowers the degrees of freedom, and
    `skewness` is lower than the sample skewness.

    Attributes:
        returns: the series, over its own history.
        mean: its mean.
        deviation: its population standard deviation; 0 if the returns vary only by rounding.
        rare_trades: the indices in `returns` of the trades, if the strategy has few trades.
            Otherwise empty.
        beta_weights: None unless the series is an alpha. The OLS alpha of returns y is the mean of
            (1 + beta_weights[t]) y[t]. The weights carry the error in beta into alpha's error.
        history: which of the sweep's periods the returns cover. None if they cover every period.
    """

    def __init__(
        self,
        returns: Floats,
        beta_weights: Sequence[float] | None = None,
        history: History | None = None,
    ) -> None:
        values = tuple(returns)
        self.returns, self.beta_weights, self.history = returns, beta_weights, history
        self.mean, self.deviation = mean_and_population_sd(values)
        self.rare_trades = rare_trades(values, self.mean, self.deviation) if self.varies else ()

    @cached_property
    def block_length(self) -> float:
        """Politis and White's (2004) optimal block length: a measure of serial dependence.

        It takes longer to compute than all the other figures together, and many analyses never
        need it.
        """
        return block_length(self.returns) if self.varies else 1.0

    @cached_property
    def autocorrelation(self) -> float:
        """The first-order autocorrelation, corrected for bias. The returns must vary.

        Kendall's (1954) correction adds (1 + 3 r) / n to a sample autocorrelation r of n returns.
        """
        (sample,) = autocorrelations(self.returns, 1)
        return sample + (1 + 3 * sample) / len(self.returns)

    @cached_property
    def long_variance_ratio(self) -> float:
        """The factor by which long memory may raise the mean's variance. The returns must vary.

        Long memory here means weak autocorrelation at many lags.
        """
        return long_variance_ratio(self.returns, self.mean, self.deviation)

    @property
    def varies(self) -> bool:
        return self.deviation > 0

    def sharpe(self, ddof: int) -> float:
        """The per-period Sharpe ratio, or 0 if the returns do not vary."""
        return Sharpe(len(self.returns), ddof).ratio(self.mean, self.deviation)

    def placed(self, values: Floats, fill: float) -> Floats:
        """Extend `values` from this variant's own periods to all the sweep's periods.

        The periods outside the variant's history get the value `fill`.
        """
        return values if self.history is None else self.history.placed(values, fill)

    def in_own_periods(self, series: Floats) -> Floats:
        """Restrict a series that covers all the sweep's periods to this variant's own periods."""
        return series if self.history is None else self.history.of(series)

    def beta_estimation_noise(self, cut: Cut) -> list[float] | None:
        """Each bin's contribution to the error in alpha that comes from estimating beta.

        `cut` divides the sweep's periods into bins. The result is None if no beta was estimated.
        """
        if self.beta_weights is None:
            return None
        mean = self.mean
        errors = [(lead - mean) * weight for lead, weight in zip(self.returns, self.beta_weights)]
        return list(map(sum, cut(tuple(self.placed(errors, 0.0)))))

    def influence(self, cut: Cut) -> list[float]:
        """The sum of the influence series in each bin.

        A bin is a few consecutive periods, and `cut` divides the sweep's periods into bins.
        """
        mean, deviation = self.mean, self.deviation
        bins = cut(tuple(self.placed(self.returns, mean)))  # z is 0 outside its history
        half_sharpe = mean / deviation / 2
        # A bin's total is sum(z) - SR (sum(z^2) - count) / 2. Here sum(z^2) is the squared
        # Euclidean distance between the bin's returns and the mean, divided by the variance.
        # `math.dist` computes that distance in C, so no Python arithmetic is needed per period.
        counts = list(map(len, bins))
        centres = {count: (mean,) * count for count in set(counts)}
        distances = map(math.dist, bins, map(centres.__getitem__, counts))
        z_totals = [
            (total - count * mean) / deviation for total, count in zip(map(sum, bins), counts)
        ]
        own_counts: Iterable[float] = counts
        if self.history is not None:
            own_counts = map(sum, cut(tuple(self.placed([1.0] * len(self.returns), 0.0))))
        totals = [
            z_total - half_sharpe * ((distance / deviation) ** 2 - count)
            for z_total, distance, count in zip(z_totals, distances, own_counts)
        ]
        # If a strategy's few trades all won, the terms in z and z^2 partly cancel, which halves the
        # standard error in exactly the samples where the strategy was luckiest. So for a strategy
        # with few trades, the standard error is floored at its value for a Sharpe ratio of 0. In
        # that case the influence series is z alone.
        if self.rare_trades and math.hypot(*z_totals) > math.hypot(*totals):
            totals = z_totals
        if beta_estimation_noise := self.beta_estimation_noise(cut):
            totals = [
                total + noise / deviation for total, noise in zip(totals, beta_estimation_noise)
            ]
        return totals

    @cached_property
    def influence_coefficients(self) -> tuple[float, ...]:
        """The cosine coefficients of the influence series, each divided by sqrt(periods).

        The lowest frequency comes first. The coefficients behave like nearly independent draws of
        the sampling error in the per-period Sharpe ratio. Of the first `cosine_count` coefficients:

        - their mean square estimates the Sharpe ratio's variance;
        - their mean product with another variant's coefficients estimates the covariance of the two
          Sharpe ratios.

        If the variant covers only some of the sweep's periods, its influence series is padded with
        zeros. The coefficients then give valid correlations, but not a valid variance. Use `error`
        for that.
        """
        periods = len(self.returns) if self.history is None else self.history.periods
        width = _bin_width(periods)
        influence = self.influence(partial(bins_of, width=width))
        count, root = min(MAX_COSINES, periods - 1), math.sqrt(periods)
        return tuple([x / root for x in cosine_coefficients(influence, periods, width, count)])

    @property
    def cosine_count(self) -> int:
        """How many `influence_coefficients` the EWC estimate uses.

        The longer the serial dependence lasts, the fewer coefficients are used.
        """
        periods = len(self.returns)
        # With enough periods, even the longest possible block length gives the maximum count. The
        # slow `block_length` is then not needed.
        if cosine_count(periods, longest_block(periods), MAX_COSINES) == MAX_COSINES:
            return MAX_COSINES
        return cosine_count(periods, self.block_length, MAX_COSINES)

    def degrees(self, nominal: float) -> float:
        """Limit the degrees of freedom of a variance, if the strategy has few trades.

        `nominal` is the usual number, such as the number of cosines. With only k trades, the result
        is at most max(2, k - 1).
        """
        return min(nominal, max(2, len(self.rare_trades) - 1)) if self.rare_trades else nominal

    def strict_degrees(self, nominal: float) -> float:
        """Like `degrees`, but stricter, for a figure that depends on the size of the losses.

        With only k trades, the result is at most max(2, k / 4). The divisor is 4 because estimating
        a variance to a given precision takes four times as many observations from an exponential
        distribution, which is assumed for the losses, as from a normal distribution.
        """
        return min(nominal, max(2, len(self.rare_trades) / 4)) if self.rare_trades else nominal

    @property
    def skewness(self) -> float:
        """The sample skewness, which is made more negative if the strategy has few trades.

        Among many strategies with few trades, the best has often had no large loss yet. Its sample
        skewness is then too high. So the trades are taken to have a skewness of at most -2, which
        is the skewness of a negated exponential distribution.
        """
        own, _ = skewness_and_kurtosis(self.returns, self.mean, self.deviation)
        if not self.rare_trades:
            return own
        # Idle periods between the trades multiply the skewness by about sqrt(periods per trade).
        periods_per_trade = len(self.returns) / len(self.rare_trades)
        return min(own, _TRADE_SKEWNESS * math.sqrt(periods_per_trade))

    @cached_property
    def error(self) -> float:
        """The standard error of the per-period Sharpe ratio. The returns must vary."""
        if self.history is not None:
            return VariantEstimate(self.returns, self.beta_weights).error
        count = self.cosine_count
        norm = math.hypot(*self.influence_coefficients[:count])
        return max(norm / math.sqrt(count), MIN_ERROR)

    def sharpe_with_error(self, ddof: int) -> Estimate | None:
        """The per-period Sharpe ratio with its error, or None if the returns do not vary."""
        if not self.varies:
            return None
        return Estimate(self.sharpe(ddof), self.error, self.degrees(self.cosine_count))


def precompute_ewc_terms(variants: Sequence[VariantEstimate], workers: Workers) -> None:
    """Compute and cache each series' `block_length` and `influence_coefficients` in parallel.

    Every series must vary. Without an executor this does nothing, and the two attributes are
    computed on first use.
    """
    if workers.executor is None:
        return
    progress_label = "noise"
    results = workers.each(progress_label, _block_length_and_coefficients, variants)
    for variant, result in zip(variants, results):
        variant.block_length, variant.influence_coefficients = result


def _block_length_and_coefficients(variant: VariantEstimate) -> tuple[float, tuple[float, ...]]:
    return variant.block_length, variant.influence_coefficients


def _bin_width(periods: int) -> int:
    """How many periods to sum into a bin, such that each cosine is nearly constant within it."""
    return max(1, periods // (4 * MAX_COSINES))


def estimate(returns: Floats, ddof: int = 1) -> Estimate | None:
    """The per-period Sharpe ratio of one series, with its error. None if it does not vary."""
    return VariantEstimate(returns).sharpe_with_error(ddof)


def sample_variance(values: Sequence[float]) -> float | None:
    """The unbiased sample variance, or None for fewer than two values."""
    if len(values) < 2:
        return None
    mean = sum(values) / len(values)
    return math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)


def rare_trades(values: Sequence[float], mean: float, deviation: float) -> tuple[int, ...]:
    """The indices of the periods with a trade, if the strategy has few trades. Otherwise empty.

    A strategy with few trades is *idle*, or out of the market, most of the time. An idle period's
    return need not be 0: it may be minus the risk-free rate, or a small multiple of a benchmark's
    return. So trades are identified by size, as the periods whose returns lie far from the median.
    """
    periods = len(values)
    step = max(1, periods // (2 * _ENOUGH_TRADES))
    # A long series is subsampled to save time, keeping at least 200 periods. If there are under 100
    # trades, most of those periods are idle, so their median is still an idle period's return.
    sample = sorted(values[::step])
    idle_return = percentile(sample, 0.5)
    idle_mad = percentile(sorted([abs(value - idle_return) for value in sample]), 0.5)
    if idle_mad > _MAX_IDLE_MAD * deviation:
        return ()

    trade_threshold = max(_TRADE_MADS * idle_mad, deviation / 2)
    trades = [at for at, value in enumerate(values) if abs(value - idle_return) > trade_threshold]
    if len(trades) >= min(_ENOUGH_TRADES, periods / 2):
        return ()
    trades_norm = math.hypot(*[values[at] - idle_return for at in trades])
    if trades_norm**2 < _TRADES_VARIANCE_SHARE * periods * deviation**2:
        return ()
    # A strategy that earns much between its supposed trades is not idle then. So its profit in
    # those periods may be at most `trades_norm`, the standard error of the trades' total return.
    idle_profit = periods * mean - sum(values[at] for at in trades)
    return tuple(trades) if idle_profit <= trades_norm else ()


def estimate_difference(a: VariantEstimate, b: VariantEstimate, ddof: int = 1) -> Estimate | None:
    """The per-period Sharpe ratio of `a` less that of `b`. None if either does not vary.

    The two must cover the same periods. To first order, the sampling error is the mean of the
    difference of their influence series (Ledoit and Wolf 2008). Shared noise cancels in that
    difference. So for two similar strategies, the gap between the ratios is known far more
    precisely than either one.
    """
    if len(a.returns) != len(b.returns):
        raise ValueError("Two Sharpe ratios can be compared only on the same periods.")
    if not (a.varies and b.varies):
        return None
    gaps = list(map(sub, influence_series(a), influence_series(b)))
    # The difference can be serially dependent even when neither series seems to be, so its own
    # block length also limits the number of cosines.
    block = max(a.block_length, b.block_length, block_length(gaps))
    count = cosine_count(len(gaps), block, MAX_COSINES)
    error = math.hypot(*ewc_coefficients(gaps, count)) / math.sqrt(count * len(gaps))
    # An error estimated from a few trades has few degrees of freedom, whatever the cosine count.
    degrees = min(count, _effective_periods(a), _effective_periods(b))
    return Estimate(a.sharpe(ddof) - b.sharpe(ddof), max(error, MIN_ERROR), degrees)


def two_sided_pvalue(difference: Estimate) -> float:
    """The two-sided p-value for the null hypothesis that the true difference is 0."""
    return 2 * upper_tail(abs(difference.sharpe) / difference.error, difference.degrees)


def _effective_periods(variant: VariantEstimate) -> float:
    """The effective sample size for a variance: the number of periods divided by the kurtosis.

    It is about k if k equal returns account for all the variance, and n / 3 for n normal returns.
    """
    _, kurtosis = skewness_and_kurtosis(variant.returns, variant.mean, variant.deviation)
    return len(variant.returns) / kurtosis


def influence_series(variant: VariantEstimate) -> list[float]:
    """What each period adds to the Sharpe ratio's sampling error. The returns must vary."""
    half_sharpe = variant.mean / variant.deviation / 2
    standardised = [(value - variant.mean) / variant.deviation for value in variant.returns]
    return [z - half_sharpe * (z * z - 1) for z in standardised]


def ewc_coefficients(series: Sequence[float], count: int) -> list[float]:
    """The first `count` cosine coefficients of a centred series, lowest frequency first.

    Their mean square is the EWC estimate of the series' long-run variance.
    """
    width = _bin_width(len(series))
    return cosine_coefficients(list(map(sum, bins_of(series, width))), len(series), width, count)
