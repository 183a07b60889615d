"""The three sequential tests that `monitor` runs on live returns.

They test for a mean below the forecast (a *shortfall*), for a mean above zero (an *edge*), and for
a change in volatility. Each is a mixture sequential probability ratio test (Robbins 1970), so its
p-value stays valid however often it is checked.

Let S be a running sum whose terms have mean zero under the null hypothesis, and let V be the
variance of S. The likelihood ratio for a positive mean, averaged over a half-normal prior, is the
e-value

    2 sqrt(r / (V + r)) exp(S^2 / (2 (V + r))) Phi(S / sqrt(V + r))

where Phi is the normal distribution function, and r is a tuning constant, called `mixing` below.
Under the null, the probability that the e-value *ever* reaches 1 / significance is at most the
significance (Ville's inequality). The bound assumes normal terms with a known variance, so it is
approximate for real returns. The bound holds for any r. The choice of r sets the number of live
periods at which the test is most sensitive.
"""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from luckiest._numerics import critical_value, solve, upper_tail
from luckiest._sweep import VariantEstimate, ewc_coefficients

# A strategy has *few trades* if it holds a position in fewer than this many periods a year, and
# also in fewer than half of all periods.
_FEW_TRADES_PER_YEAR = 20
# The variance of squared returns is dominated by rare extreme periods, which most backtests miss.
# So a backtest's estimate of that variance is multiplied by this factor.
_TAIL_ALLOWANCE = 3
# We assume that a year of returns estimates volatility at least as precisely as this many
# independent normal returns would.
_MIN_EFFECTIVE_SAMPLE_PER_YEAR = 12
_LARGE_CHANGE = 1.5  # a rise or fall in volatility by this factor counts as a large change


class Boundary(NamedTuple):
    """The one-sided normal-mixture boundary: the sum S at which a test rejects, for each V.

    In the methods, `total` is S and `variance` is V, as defined in the module's docstring.
    """

    mixing: float  # the tuning constant r, in the same unit as V
    significance: float

    def log_evalue(self, total: float, variance: float) -> float:
        """The logarithm of the e-value of a sum. A sum that is not positive is no evidence."""
        if total <= 0:
            return -math.inf
        mixed = variance + self.mixing
        z = total / math.sqrt(mixed)
        return z * z / 2 + math.log(2 * math.sqrt(self.mixing / mixed) * upper_tail(-z))

    def pvalue(self, total: float, variance: float) -> float:
        """The anytime-valid p-value of a sum: the reciprocal of its e-value, at most 1."""
        return math.exp(-max(0.0, self.log_evalue(total, variance)))

    def height(self, variance: float) -> float:
        """The boundary at this variance: the sum whose e-value is 1 / significance."""
        mixed = variance + self.mixing
        # For a positive sum, Phi is at least 1/2. Replacing it by 1/2 and solving for the sum
        # therefore gives an upper bound on the boundary.
        upper_bound = math.sqrt(
            mixed * (math.log(mixed / self.mixing) - 2 * math.log(self.significance))
        )
        target = math.log(self.significance)
        return solve(lambda total: -self.log_evalue(total, variance), target, 0, upper_bound)

    def median_delay(self, total: float, variance: float, drift: float) -> int:
        """The median number of periods until the sum crosses the boundary.

        The sum starts at `total`, with this `variance`. Each period adds `drift` to the sum on
        average, and adds 1 to its variance.

        The boundary is nearly straight, so for each time t we replace it by its tangent at t.
        Suppose that a Brownian motion starts at a distance `a` below that line, and that the
        distance shrinks by `m` per period on average. By the Bachelier-Lévy formula, the motion has
        crossed the line by time t with probability

            Q((a - m t) / sqrt(t)) + exp(2 a m) Q((a + m t) / sqrt(t))

        where Q is the upper tail of the normal distribution.
        """

        def chance_not_crossed(log_periods: float) -> float:
            """One minus the probability above, at t = exp(log_periods)."""
            periods = math.exp(log_periods)
            height = self.height(variance + periods)
            slope = (self.height(variance + 1.01 * periods) - height) / (0.01 * periods)
            distance = height - slope * periods - total  # the formula's a
            closing_speed = drift - slope  # the formula's m
            ends_beyond = upper_tail((distance - closing_speed * periods) / math.sqrt(periods))
            # The formula's second term is the chance of crossing the line and then coming back.
            second_tail = upper_tail((distance + closing_speed * periods) / math.sqrt(periods))
            came_back = (
                math.exp(2 * distance * closing_speed + math.log(second_tail))
                if second_tail
                else 0.0
            )
            return 1 - ends_beyond - came_back

        return math.ceil(math.exp(solve(chance_not_crossed, 0.5, 0, 40)))


class LiveRecord(NamedTuple):
    """The running sums of the live returns, and the result of the shortfall test on them.

    The tests divide each sum by the long-run standard deviation of a return, which includes the
    effect of autocorrelation. After that division, a sum of n returns has variance n.
    """

    totals: list[float]  # the running sum of the returns, after each period
    long_run_sds: list[float]  # item t is estimated after t live periods; item 0 is the backtest's
    alarm_period: int | None  # counted from 1
    pvalue: float


class SequentialTests(NamedTuple):
    """The three tests of live returns, with their parameters calibrated on a backtest."""

    backtest: VariantEstimate  # its `deviation` is the standard deviation of its returns
    expected_mean: float  # the mean return per period, under the shortfall test's null hypothesis
    variance_ratio: float  # the long-run variance of the returns, divided by their variance
    squares_variance: float  # the long-run variance of the squared, standardised returns
    # what `squares_variance` would be with sampling error alone, and no volatility regimes
    squares_sampling_variance: float
    boundary: Boundary

    @classmethod
    def of(
        cls,
        backtest: VariantEstimate,
        sharpe: float,
        periods_per_year: float | None,
        significance: float,
    ) -> "SequentialTests":
        """Calibrate the tests on a backtest.

        `sharpe` is the per-period Sharpe ratio to expect. If `periods_per_year` is None, 252 is
        assumed.
        """
        periods, periods_per_year = len(backtest.returns), periods_per_year or 252
        estimate = backtest.sharpe_with_error(ddof=1)
        assert estimate is not None  # returns that do not vary have been refused
        # The squared standard error of the Sharpe ratio is about variance_ratio / periods, so we
        # estimate the variance ratio as periods * error^2. It is 1 for independent returns, and is
        # lower if returns tend to reverse. We floor it at 1, because a backtest's reversals, such
        # as bid-ask bounce, may not recur in live trading.
        estimated_ratio = periods * estimate.error**2 * _student_inflation(estimate.degrees)
        variance_ratio = max(1.0, estimated_ratio)

        squares_variance, sampling_variance = _variances_of_squares(
            backtest, variance_ratio, periods_per_year
        )
        mean = sharpe * backtest.deviation
        boundary = Boundary(mixing=periods_per_year / 4, significance=significance)
        return cls(backtest, mean, variance_ratio, squares_variance, sampling_variance, boundary)

    def run_shortfall_test(self, live: Sequence[float]) -> LiveRecord:
        """Run the shortfall test after each live period.

        Each period's test uses no later data, so new returns never change the time of an alarm.

        The long-run standard deviation is computed from the backtest's volatility or the live
        volatility, whichever is higher. The live volatility leaves out the period that is being
        tested. Otherwise a crash would inflate the standard deviation by which that same crash is
        judged, and might not raise the alarm.
        """
        backtest_variance = self.backtest.deviation**2
        threshold = -math.log(self.boundary.significance)
        totals, long_run_sds = [], [self._backtest_long_run_sd()]
        total = live_mean = squares = max_log_evalue = 0.0
        alarm_period = None
        for period, value in enumerate(live, 1):
            total += value
            totals.append(total)
            shortfall = period * self.expected_mean - total
            log_evalue = self.boundary.log_evalue(shortfall / long_run_sds[-1], period)
            if log_evalue > max_log_evalue:
                max_log_evalue = log_evalue
                if alarm_period is None and log_evalue >= threshold:
                    alarm_period = period
            squares += (value - live_mean) * (value - total / period)  # about the mean (Welford)
            live_mean = total / period
            variance = max(backtest_variance, squares / period)
            long_run_sds.append(math.sqrt(self.variance_ratio * variance))
        return LiveRecord(totals, long_run_sds, alarm_period, math.exp(-max_log_evalue))

    def _backtest_long_run_sd(self) -> float:
        return math.sqrt(self.variance_ratio) * self.backtest.deviation

    def alarm_level(self, record: LiveRecord, period: int) -> float:
        """The sum of live returns at or below which the alarm is raised in this period."""
        allowed_shortfall = self.boundary.height(period) * record.long_run_sds[period - 1]
        return period * self.expected_mean - allowed_shortfall

    def edge_pvalue(self, record: LiveRecord, period: int) -> float:
        """The anytime-valid p-value of a positive mean, from the live returns up to `period`.

        Unlike the shortfall test, this test includes the latest period in its standard deviation.
        Otherwise a single large gain could be mistaken for proof of an edge.
        """
        return self.boundary.pvalue(record.totals[period - 1] / record.long_run_sds[period], period)

    def periods_to_alarm_if_no_edge(self, record: LiveRecord | None = None) -> int | None:
        """The median number of periods until an alarm if the true mean is 0.

        The count starts at the end of `record`. Without a `record`, it starts when live trading
        begins. The result is None if no gain is expected.
        """
        if self.expected_mean <= 0:
            return None
        if record is None:
            drift = self.expected_mean / self._backtest_long_run_sd()
            return self.boundary.median_delay(0.0, 0, drift)
        periods, long_run_sd = len(record.totals), record.long_run_sds[-1]
        shortfall = periods * self.expected_mean - record.totals[-1]
        drift = self.expected_mean / long_run_sd
        return self.boundary.median_delay(shortfall / long_run_sd, periods, drift)

    def volatility_changed(self, deviation: float, periods: int) -> bool:
        """Whether live volatility differs significantly from the backtest's, in either direction.

        `deviation` is the standard deviation of the live returns, and `periods` is their number.

        The test applies `boundary` to the squared live returns. A small change is judged against
        `squares_variance`, so an ordinary shift in the market's volatility regime is not flagged.
        A large change, by a factor of `_LARGE_CHANGE` or more, is judged against sampling error
        alone. Such a change should be flagged even if a new regime caused it, because the position
        then carries far more or less risk than it was sized for.
        """
        ratio = deviation / self.backtest.deviation
        is_small_change = 1 / _LARGE_CHANGE < ratio < _LARGE_CHANGE
        term_variance = self.squares_variance if is_small_change else self.squares_sampling_variance
        # The natural statistic is the sum of z^2 - 1, where z is a live return standardised by the
        # backtest's volatility. Its size is about periods * |ratio^2 - 1|, which to first order
        # equals `total`. We use `total` because its distribution is far less skewed.
        total = 2 * periods * abs(ratio - 1)
        # The factor in brackets adds the error in the backtest's own estimate of volatility.
        variance = periods * (1 + periods / len(self.backtest.returns))
        pvalue = self.boundary.pvalue(total / math.sqrt(term_variance), variance)
        return 2 * pvalue <= self.boundary.significance  # doubled, since the test is two-sided


def _variances_of_squares(
    backtest: VariantEstimate, variance_ratio: float, periods_per_year: float
) -> tuple[float, float]:
    """Two estimates of the long-run variance of the squared, standardised returns.

    1. The first includes volatility regimes. It is the equal-weighted cosine (EWC) estimate: the
       mean square of the series' lowest-frequency cosine coefficients.
    2. The second includes only sampling error, and is never above the first.

    For i.i.d. normal returns, both would be 2 before they are multiplied by `_TAIL_ALLOWANCE`.
    """
    z_scores = [(value - backtest.mean) / backtest.deviation for value in backtest.returns]
    coefficient_count = backtest.cosine_count
    coefficients = ewc_coefficients([z * z - 1 for z in z_scores], coefficient_count)
    ewc_variance = math.hypot(*coefficients) ** 2 / len(coefficients)
    variance = _TAIL_ALLOWANCE * max(2.0, ewc_variance)
    # `active_share` estimates the share of periods with a position. If that share is p, and the
    # returns in those periods are normal, then the mean of |z| is sqrt(2 p / pi).
    active_share = math.pi / 2 * fmean(map(abs, z_scores)) ** 2
    # One crash, or years of calm, can make a real backtest's squared returns so noisy that no
    # change in volatility would ever be significant. The test would then miss a mistake in position
    # size, which is the most important thing for it to catch. So the variance is capped, except for
    # a strategy with few trades. The cap is the variance that `_MIN_EFFECTIVE_SAMPLE_PER_YEAR`
    # independent normal returns a year would give.
    if active_share >= min(0.5, _FEW_TRADES_PER_YEAR / periods_per_year):
        variance = min(variance, 2 * max(1.0, periods_per_year / _MIN_EFFECTIVE_SAMPLE_PER_YEAR))
    # Sampling error is larger when there are fewer independent returns. Periods without a position
    # (a low `active_share`) and autocorrelation (a high `variance_ratio`) both have that effect.
    sampling_variance = 2 * _TAIL_ALLOWANCE * variance_ratio / active_share
    return variance, min(variance, sampling_variance)


def _student_inflation(degrees: float) -> float:
    """The factor that inflates an estimated variance, to correct for its few degrees of freedom.

    It is (t / z)^2, for the 1% critical values of Student's t and the normal distribution.
    """
    return (critical_value(0.01, degrees) / critical_value(0.01)) ** 2
