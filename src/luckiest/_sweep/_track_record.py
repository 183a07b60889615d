"""Conservative measures of a variant's record, which every test for an edge uses.

The textbook tests assume stationary returns. A trading rule's returns often are not, since its
exposure depends on past prices and on its own past results. Even on an unpredictable market, that
can mislead a test in six ways, and `TrackRecord` guards against each:

1. A beta that is fitted on the whole history has look-ahead bias.
2. A return that is booked late, as at a trade's exit or in an appraisal, hides its beta.
3. A rule that raises its risk in drawdowns shows its lowest volatility on the price paths where it
   happened to win. Its t statistic is then too high.
4. Losses that were won back cancel within a bootstrap block, which hides the risk that was taken.
5. A record whose losses are all negligible says nothing about how large a loss can be.
6. Weak autocorrelation at many lags (long memory) is missed by the bootstrap's block length, which
   makes the standard error too small.

Each correction can only lower a t statistic. The alpha and beta in reports are not changed.

The series that is tested is the variant's *lead*: its alpha or active return, or its own return if
there is no benchmark. A record of *closed trades* books each trade's whole profit in the period of
its exit, and shows no return while the trade is open.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import mul, sub
from typing import NamedTuple

from luckiest._numerics import bins_of, centred, mean_of
from luckiest._sweep._benchmark import MAX_LAGS
from luckiest._sweep._estimate import VariantEstimate
from luckiest._sweep._metrics import mean_and_population_sd
from luckiest._sweep._real_time_hedge import hedged_in_real_time
from luckiest._sweep._regression import Centred
from luckiest.data import Floats

# The thresholds of `TrackRecord.has_lost`. The profit factor is total gains over total losses.
_MAX_PROFIT_FACTOR, _MAX_PROFIT_FACTOR_OF_CLOSED_TRADES = 20, 5
_MIN_LOSSES = 3
# A return smaller than this counts as 0, since adding back a risk-free rate leaves rounding error.
_ZERO_TOLERANCE = 1e-12
# To save time, a long history is summed into at least this many bins of consecutive periods. Little
# is lost, since the effects that are measured on the bins change slowly.
_MIN_BINS = 500
# `_return_of_late_beta` normally examines lags up to this multiple of the longest lag in the
# regression that estimated beta. So if that regression has 3 lags, lags 4 to 12 are examined.
_LAG_MULTIPLE = 4
# The longest lag that `_return_of_late_beta` ever examines. A sum of more lags would mostly pick up
# slow changes in the edge itself, and mistake them for exposure to the benchmark.
_MAX_DELAY = 400
# A record counts as closed trades if more than this share of its sum of squared returns comes from
# periods that directly follow a return of 0.
_AFTER_IDLE_SHARE = 0.5
# The threshold of `_holds_benchmark`, on the cosine similarity of two series of absolute returns.
# That similarity is 1 for a fixed position in the benchmark, and 0.64 for unrelated normal returns.
_MIN_COSINE_SIMILARITY = 0.9

# A rule takes more risk in drawdowns if its variance-weighted mean drawdown exceeds its plain mean
# drawdown by this many standard deviations of the total return. A steady exposure seldom crosses
# this threshold. Scaling into a falling market or doubling up after a loss usually does.
_EXCESS_DRAWDOWN = 0.06
_VOLATILITY_LOOKBACK_DIVISOR = 25  # trailing volatility looks back over about 1/25 of the history
# This share of the mean variance is added to the trailing variance, to cap leverage in quiet times.
_ADDED_VARIANCE_SHARE = 0.1


class Exposure(NamedTuple):
    """A benchmark that a variant's alpha is measured against."""

    returns: Floats  # over all the sweep's periods
    lags: int  # how many lags of the benchmark the regression includes


class TrackRecord(NamedTuple):
    """One variant's history, as evidence of an edge.

    Attributes:
        lead: the variant's alpha or active return, or its own return with no benchmark. It must
            vary. `lead.deviation` is its population standard deviation.
        account: the variant's own returns over the same periods, before any benchmark or risk-free
            rate was subtracted.
        exposures: the benchmarks whose betas were estimated. Empty unless the lead is an alpha.
    """

    lead: VariantEstimate
    account: Floats
    exposures: Sequence[Exposure] = ()

    @property
    def has_lost(self) -> bool:
        """Whether the account has had material losses, and not only fees and break-even trades.

        A rule with a near profit target and a distant stop wins every trade until the stop is hit.
        Until then, no test can distinguish that rule from one with an edge. Losses are material if
        either of these is true:

        - at least three losses each exceed a quarter of the mean absolute nonzero return;
        - the profit factor (total gains over total losses) is at most 20. For a record of closed
          trades the limit is 5, because a losing trade can be kept open until it recovers.
        """
        net, gross = sum(self.account), sum(map(abs, self.account))
        gains, losses = (gross + net) / 2, (gross - net) / 2
        if gains <= _MAX_PROFIT_FACTOR_OF_CLOSED_TRADES * losses:
            return True
        if gains <= _MAX_PROFIT_FACTOR * losses and not _is_closed_trades(self.account):
            return True
        typical_return = _typical_return(self.account)
        return sum(value < -typical_return / 4 for value in self.account) >= _MIN_LOSSES

    def standard_error_floor(self, *, allows_for_long_memory: bool = True) -> float:
        """The floor on the standard error of the mean lead, in any test.

        The floor is at least the standard error for independent returns. A rule that doubles its
        stake after a loss makes a small net gain in almost every block of periods. A block
        bootstrap would therefore find it steady, although each stake was at risk.

        With `allows_for_long_memory`, the floor is higher if the returns have long memory, which an
        automatic block length misses.
        """
        # `long_variance_ratio` is the factor by which long memory raises the mean's variance.
        variance_ratio = self.lead.long_variance_ratio if allows_for_long_memory else 1.0
        return self.lead.deviation * math.sqrt(variance_ratio / (len(self.lead.returns) - 1))

    def t_statistic(self, error: float) -> float:
        """The conservative t statistic, given a test's own standard error of the mean lead.

        It is minus infinity, which fails any test, if the record has no material losses.
        """
        return (
            self.tested_mean() / max(error, self.standard_error_floor())
            if self.has_lost
            else -math.inf
        )

    def tested_mean(self) -> float:
        """The part of the mean lead that counts as evidence, per period.

        It is the lowest of three means:

        - the plain mean;
        - the mean after hedging with betas from earlier periods only. If the rule takes more risk
          in drawdowns, this mean is rescaled to give the t statistic that the hedged returns would
          have under volatility targeting;
        - the plain mean, minus the return that could come from a beta which the regression missed.
          That return is the larger of `_return_of_late_beta` (summed over the benchmarks) and
          `return_of_hidden_beta`.
        """
        mean = self.lead.mean
        if mean <= 0:  # the test fails anyway, so no correction is needed
            return mean
        periods = len(self.lead.returns)
        width = max(1, periods // _MIN_BINS)

        hedged = _binned(self.lead.returns, width)
        if self.exposures:
            # Each benchmark is cut to the periods in which this variant has a return.
            benchmarks = [
                _binned(self.lead.in_own_periods(one.returns), width) for one in self.exposures
            ]
            hedged = hedged_in_real_time(hedged, benchmarks)
        real_time_mean = sum(hedged) / periods
        if real_time_mean > 0 and _takes_risk_in_drawdowns(hedged):
            t_at_constant_risk = _self_normalised_sum(_at_constant_risk(hedged))
            real_time_mean *= t_at_constant_risk / _self_normalised_sum(hedged)

        late_beta_return = sum(map(self._return_of_late_beta, self.exposures))
        missed_beta_return = max(late_beta_return, self.return_of_hidden_beta())
        return min(mean, real_time_mean, mean - missed_beta_return)

    def return_of_hidden_beta(self) -> float:
        """The most that a record of closed trades could have earned by holding a benchmark.

        Such a record does not show when the trades were open, so no regression can recover their
        beta. We use an upper bound instead. A correlation is at most 1, so beta is at most the
        lead's volatility divided by the benchmark's. The hidden exposure earns beta times the
        benchmark's mean. That return is therefore at most the lead's volatility times the
        benchmark's Sharpe ratio.

        An estimate of beta would not be safe. Picking the best alpha favours the records whose beta
        is most underestimated.

        The result is 0 unless the lead is an alpha and the record is one of closed trades. A
        benchmark is ignored if its mean is not positive. It is also ignored if the rule trades that
        benchmark itself for one period at a time, which hides no beta (see `_holds_benchmark`).
        """
        if not (self.exposures and _is_closed_trades(self.account)):
            return 0.0
        best_sharpe = 0.0
        for exposure in self.exposures:
            benchmark = self.lead.in_own_periods(exposure.returns)
            mean, deviation = mean_and_population_sd(benchmark)
            if deviation > 0 and not _holds_benchmark(self.account, benchmark):
                best_sharpe = max(best_sharpe, mean / deviation)
        return self.lead.deviation * best_sharpe

    def _return_of_late_beta(self, exposure: Exposure) -> float:
        """The part of the mean lead that comes from benchmark lags beyond those in the regression.

        An appraised price absorbs each market move over many periods, and so does a book of many
        overlapping trades that are recorded at their exits. The record is then exposed to many lags
        of the benchmark, and the slope on any one lag is too small for the regression to detect. So
        we estimate one slope on the sum of the omitted lags, and multiply it by that sum's mean.

        The result is 0 unless there is a sign of delay: either the regression already needed some
        lags, or the lead has long memory.
        """
        periods = len(exposure.returns)
        has_long_memory = self.lead.long_variance_ratio > 1
        delay_may_be_long = exposure.lags == MAX_LAGS or has_long_memory
        max_lag = _MAX_DELAY if delay_may_be_long else _LAG_MULTIPLE * exposure.lags
        first_lag, last_lag = exposure.lags + 1, min(max_lag, periods // 4)
        if last_lag < first_lag:
            return 0.0
        # A lag that reaches back before the first period is filled with the benchmark's mean, as it
        # is in the regression. After centring, that mean is 0.
        running_totals = [0.0] * last_lag + list(accumulate(centred(exposure.returns), initial=0.0))
        lag_count = last_lag - first_lag + 1
        # For each period t, the sum of the centred returns from t - last_lag to t - first_lag.
        lag_sums = list(map(sub, running_totals[lag_count : lag_count + periods], running_totals))
        # `Centred` holds a series' `mean`, and the `norm` of its deviations from that mean.
        lead, lagged = Centred(self.lead.returns), Centred(self.lead.in_own_periods(lag_sums))
        slope = lead.correlation(lagged) * lead.norm / (lagged.norm or 1)
        # The sums are of centred returns, so the benchmark's mean is added back for each lag.
        return slope * (lagged.mean + lag_count * mean_of(exposure.returns))


def _binned(values: Sequence[float], width: int) -> Sequence[float]:
    """The sum of each run of `width` consecutive values."""
    return values if width == 1 else list(map(sum, bins_of(values, width)))


def _takes_risk_in_drawdowns(returns: Sequence[float]) -> bool:
    """Whether a rule tends to take more risk when it is in a drawdown.

    It does if the mean drawdown is clearly deeper when each period is weighted by its squared
    return than when all periods are weighted equally.
    """
    equity = list(accumulate(returns[:-1], initial=0.0))  # as each period begins
    drawdowns = list(map(sub, accumulate(equity, max), equity))
    variances = list(map(mul, returns, returns))
    total_variance = sum(variances)
    excess = sum(map(mul, drawdowns, variances)) / total_variance - mean_of(drawdowns)
    return excess > _EXCESS_DRAWDOWN * math.sqrt(total_variance)


def _at_constant_risk(returns: Sequence[float]) -> list[float]:
    """Each return divided by its trailing volatility, as volatility targeting would give.

    A rule that adds to losing positions has a low variance on exactly the price paths where it won,
    so its t statistic gives too many false positives. The scaling uses only past returns, so on an
    unpredictable market the scaled returns still have no edge. But their variance is steadier, so
    by the martingale central limit theorem their t statistic is closer to normal.
    """
    weight = min(0.5, _VOLATILITY_LOOKBACK_DIVISOR / len(returns))
    added_variance = _ADDED_VARIANCE_SHARE * math.hypot(*returns) ** 2 / len(returns)
    variance, scaled = 0.0, []
    for value in returns:
        scaled.append(value / math.sqrt(variance + added_variance))
        variance += weight * (value * value - variance)
    return scaled


def _self_normalised_sum(returns: Sequence[float]) -> float:
    """sum(r) / sqrt(sum(r^2)): close to a t statistic, but finite for a constant gain too."""
    return sum(returns) / math.hypot(*returns)


def _typical_return(account: Floats) -> float:
    """The mean absolute value of the nonzero returns."""
    nonzero_count = sum(abs(value) > _ZERO_TOLERANCE for value in account)
    return sum(map(abs, account)) / max(1, nonzero_count)


def _is_closed_trades(account: Floats) -> bool:
    """Whether a record looks like closed trades, each booked whole in a single period.

    It does if most of its sum of squares comes from periods that directly follow a return of 0.
    """
    after_idle = [value for before, value in pairwise(account) if abs(before) <= _ZERO_TOLERANCE]
    return math.hypot(*after_idle) ** 2 > _AFTER_IDLE_SHARE * math.hypot(*account) ** 2


def _holds_benchmark(account: Floats, benchmark: Sequence[float]) -> bool:
    """Whether a rule seems to hold the benchmark itself, for one period at a time.

    Such a rule is flat between its trades, so its returns look like a record of closed trades. But
    its beta is not hidden, since each return is booked in the period of the benchmark's move.

    Long or short, the rule's absolute returns are nearly proportional to the benchmark's in the
    same periods, and that is what is tested. Small returns are left out, because some of them are
    only the transaction cost of an exit.
    """
    cutoff = _typical_return(account) / 2
    sizes = [abs(value) * (abs(value) > cutoff) for value in account]
    moves = [abs(move) * (size > 0) for size, move in zip(sizes, benchmark)]
    dot_product = sum(map(mul, sizes, moves))
    return dot_product > _MIN_COSINE_SIMILARITY * math.hypot(*sizes) * math.hypot(*moves)
