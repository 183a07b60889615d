"""Published formulas for Sharpe inference, from summary figures.

Inputs are per period unless their name starts with `annual_`. Kurtosis is raw, not excess, so
it is 3 for normal returns. SR is the Sharpe ratio.
"""

import math
from collections.abc import Iterable

from luckiest._core import InputError, Option, number, whole_number
from luckiest._numerics import critical_value, upper_tail
from luckiest._sweep import expected_maximum

# A Sharpe ratio must exceed its benchmark by more than this. With a smaller margin, the minimum
# track record length could overflow.
MIN_SHARPE = 1e-100


def variance_factor(
    sharpe: float, skewness: float, kurtosis: float, autocorrelation: float = 0.0
) -> float:
    """The asymptotic variance of an estimated Sharpe ratio SR, times the number of periods.

    For i.i.d. returns, Mertens (2002) gives

        1 - skewness * SR + (kurtosis - 1) / 4 * SR^2.

    For AR(1) returns with autocorrelation r, López de Prado, Lipton and Zoonekynd (2025) multiply
    each of those three terms by a function of r.
    """
    sharpe, skewness = number("sharpe", sharpe), number("skewness", skewness)
    r = number("autocorrelation", autocorrelation, above=-1, below=1)
    min_kurtosis = 1 + skewness**2
    if number("kurtosis", kurtosis) < min_kurtosis * (1 - 1e-9):
        raise InputError(
            Option("kurtosis", kurtosis),
            f" is impossible: with this skewness it is at least {min_kurtosis:g}. Give raw"
            " kurtosis, which is 3 for normal returns, or excess kurtosis plus 3.",
        )
    factor = (
        (1 + r) / (1 - r)
        - (1 + r + r * r) / (1 - r * r) * skewness * sharpe
        + (1 + r * r) / (1 - r * r) * (kurtosis - 1) * sharpe**2 / 4
    )
    if factor < -1e-9:
        raise InputError(
            "These moments and this autocorrelation imply a negative variance. Check them."
        )
    return max(factor, 1e-24)  # the factor can be exactly 0 if the returns take only two values


def sharpe_standard_error(
    sharpe: float,
    *,
    periods: int,
    skewness: float = 0,
    kurtosis: float = 3,
    autocorrelation: float = 0,
) -> float:
    """What is the standard error of a per-period Sharpe ratio?

    For i.i.d. normal returns it is sqrt((1 + SR^2 / 2) / periods), from Lo (2002). The general
    form, with skewness, kurtosis and autocorrelation, is from López de Prado, Lipton and Zoonekynd
    (2025).

    Args:
        sharpe: the observed Sharpe ratio, per period.
        periods: the length of the record, in periods; at least 2.
        skewness: the skewness of the per-period returns. Default 0.
        kurtosis: the raw kurtosis of the per-period returns. Default 3, as for normal returns.
        autocorrelation: the returns' autocorrelation at lag 1, between -1 and 1. Default 0.

    >>> round(sharpe_standard_error(1.5, periods=60), 4)
    0.1882
    """
    factor = variance_factor(sharpe, skewness, kurtosis, autocorrelation)
    return math.sqrt(factor / whole_number("periods", periods, 2))


def probabilistic_sharpe_ratio(
    sharpe: float, *, periods: int, benchmark: float = 0, skewness: float = 0, kurtosis: float = 3
) -> float:
    """How sure can we be that the true Sharpe ratio exceeds `benchmark`? This is the probabilistic
    Sharpe ratio (PSR).

    The PSR is one minus a p-value, and assumes i.i.d. returns. `sharpe` (SR) and `benchmark` are
    per period. With Phi the normal distribution function, Bailey and López de Prado (2012) give

        PSR = Phi((SR - benchmark) * sqrt((periods - 1) / V)),
        V = 1 - skewness * SR + (kurtosis - 1) / 4 * SR^2.

    Args:
        sharpe, periods, skewness, kurtosis: as for `sharpe_standard_error`.
        benchmark: the per-period Sharpe ratio to beat. Default 0.

    >>> round(probabilistic_sharpe_ratio(0.5 / 252**0.5, periods=252), 4)
    0.6911
    """
    factor = variance_factor(sharpe, skewness, kurtosis)
    variance = factor / (whole_number("periods", periods, 2) - 1)
    return upper_tail((number("benchmark", benchmark) - sharpe) / math.sqrt(variance))


def expected_max_sharpe(trials: float, *, trial_variance: float) -> float:
    """What is the expected maximum Sharpe ratio of `trials` variants whose true ratios are all 0?

    The answer is per period. With N trials, Z the normal quantile function and g the
    Euler-Mascheroni constant, Bailey and López de Prado (2014) give

        sqrt(trial_variance) * ((1 - g) * Z(1 - 1 / N) + g * Z(1 - 1 / (N * e))).

    Args:
        trials: how many variants were tried; at least 1.
        trial_variance: the variance of the trials' per-period Sharpe ratios.

    >>> round(expected_max_sharpe(100, trial_variance=1), 4)
    2.5306
    """
    if number("trials", trials) < 1 or number("trial_variance", trial_variance) < 0:
        raise InputError(
            Option("trials"), " must be at least 1, and ", Option("trial_variance"), " at least 0."
        )
    return expected_maximum(trials, trial_variance)


def deflated_sharpe_ratio(
    sharpe: float,
    *,
    periods: int,
    trials: float,
    trial_variance: float,
    skewness: float = 0,
    kurtosis: float = 3,
) -> float:
    """How sure can we be that the best of `trials` Sharpe ratios exceeds what luck would give? This
    is the deflated Sharpe ratio (DSR).

    The DSR is the `probabilistic_sharpe_ratio` with `expected_max_sharpe` as its benchmark, and
    assumes i.i.d. returns. It is from Bailey and López de Prado (2014). If you have the returns,
    `sharpe_report` estimates the arguments from them.

    Args:
        sharpe, periods, skewness, kurtosis: as for `sharpe_standard_error`.
        trials, trial_variance: as for `expected_max_sharpe`.

    >>> round(deflated_sharpe_ratio(2.5 / 250**0.5, periods=1250, trials=100,
    ...                             trial_variance=0.5 / 250, skewness=-3, kurtosis=10), 4)
    0.9004
    """
    expected_max = expected_max_sharpe(trials, trial_variance=trial_variance)
    return probabilistic_sharpe_ratio(
        sharpe, periods=periods, benchmark=expected_max, skewness=skewness, kurtosis=kurtosis
    )


def min_track_record_length(
    sharpe: float,
    *,
    benchmark: float = 0,
    skewness: float = 0,
    kurtosis: float = 3,
    confidence: float = 0.95,
) -> float | None:
    """How many periods does it take for this per-period Sharpe ratio to be significantly above
    `benchmark`? This is the minimum track record length (MinTRL).

    With V as in `probabilistic_sharpe_ratio`, and z the normal quantile at `confidence`, Bailey and
    López de Prado (2012) give

        MinTRL = 1 + V * (z / (SR - benchmark))^2.

    The answer is None if `sharpe` is not above `benchmark`, since no track record would then be
    long enough.

    Args:
        sharpe, skewness, kurtosis: as for `sharpe_standard_error`.
        benchmark: the per-period Sharpe ratio to beat. Default 0.
        confidence: the one-sided confidence level, between 0.5 and 1. Default 0.95.

    >>> round(min_track_record_length(0.1), 1)
    272.9
    """
    factor = variance_factor(sharpe, skewness, kurtosis)
    z = critical_value(1 - number("confidence", confidence, above=0.5, below=1))
    margin = sharpe - number("benchmark", benchmark)
    return 1 + factor * (z / margin) ** 2 if margin > MIN_SHARPE else None


def min_backtest_length(trials: float, *, annual_target: float) -> float:
    """If none of `trials` variants has an edge, how many years of history does it take to keep
    their expected maximum Sharpe ratio below `annual_target`? This is the minimum backtest length
    (MinBTL).

    With E the expected maximum of `trials` standard normal draws, Bailey, Borwein, López de Prado
    and Zhu (2014) give

        MinBTL = (E / annual_target)^2.

    Args:
        trials: how many variants were tried; at least 1.
        annual_target: the annual Sharpe ratio that the expected maximum must stay below.

    >>> round(min_backtest_length(45, annual_target=1.0), 1)
    5.0
    """
    target = number("annual_target", annual_target, above=0)
    return (expected_max_sharpe(trials, trial_variance=1) / target) ** 2


def sharpe_power(
    target: float,
    *,
    periods: int,
    benchmark: float = 0,
    skewness: float = 0,
    kurtosis: float = 3,
    autocorrelation: float = 0,
    significance: float = 0.05,
) -> float:
    """If the true per-period Sharpe ratio is `target`, how likely is the observed ratio to be
    significantly above `benchmark`? This is the power of the test.

    With Phi the normal distribution function, z the test's critical value and se the
    `sharpe_standard_error`, López de Prado, Lipton and Zoonekynd (2025) give

        power = 1 - Phi((benchmark + z * se(benchmark) - target) / se(target)).

    Args:
        target: the true Sharpe ratio to detect, per period.
        periods, skewness, kurtosis, autocorrelation: as for `sharpe_standard_error`.
        benchmark: the per-period Sharpe ratio to beat. Default 0.
        significance: the level of the one-sided test. Default 0.05.

    >>> round(sharpe_power(1 / 252**0.5, periods=5 * 252), 2)
    0.72
    """
    moments = {"skewness": skewness, "kurtosis": kurtosis, "autocorrelation": autocorrelation}
    error_at_null = sharpe_standard_error(benchmark, periods=periods, **moments)
    error_at_target = sharpe_standard_error(target, periods=periods, **moments)
    z = critical_value(number("significance", significance, above=0, below=1))
    return upper_tail((benchmark + z * error_at_null - target) / error_at_target)


def annualising_factor(annualise: float, *, autocorrelations: Iterable[float]) -> float | None:
    """What factor annualises a per-period Sharpe ratio, if returns are serially correlated?

    With q periods per year, and r_k the autocorrelation at lag k, Lo (2002) gives

        q / sqrt(q + 2 * sum((q - k) * r_k)),  for k from 1 to q - 1.

    The answer is None if the autocorrelations imply a variance that is not positive.

    Args:
        annualise: the periods in a year, such as 252.
        autocorrelations: the returns' autocorrelations at lags 1, 2, 3 and so on. The
            autocorrelation at any later lag is taken to be 0.

    >>> round(annualising_factor(12, autocorrelations=[0.5**k for k in range(1, 12)]), 4)
    2.1213
    """
    q = number("annualise", annualise, above=0)
    lags = zip(range(1, math.ceil(q)), autocorrelations)
    return lo_factor(q, sum((q - k) * number("autocorrelations", r) for k, r in lags))


def lo_factor(q: float, weighted_correlations: float) -> float | None:
    """Lo's (2002) annualising factor for `q` periods per year, or None if it is undefined.

    `weighted_correlations` is the sum over lags k of (q - k) times the autocorrelation at lag k.
    """
    variance = q + 2 * weighted_correlations
    return q / math.sqrt(variance) if variance > 0 else None
