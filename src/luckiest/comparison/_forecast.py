"""Forecasts the Sharpe ratio that a chosen variant will earn, by Bayesian shrinkage and decay.

The *sweep* is the set of all the variants, and the *sweep's mean* is their mean Sharpe ratio. In
this module, the *pick* is whichever variant is being forecast.

1. Shrink the pick's ratio towards the sweep's mean. Its backtest Sharpe ratio is the sweep's mean
   plus the pick's own deviation from that mean (see `_decomposition.py`). The deviation is
   multiplied by a *shrinkage factor*, the share of its variance that is not noise. That factor is
   unknown, so we average over its posterior. The posterior is valid no matter how the pick was
   chosen, provided that the choice used only these returns.
2. Subtract the luck that all the variants share. What remains is an estimate of the true Sharpe
   ratio over the backtest.
3. Project that ratio over the years ahead. The true ratio is modelled as an Ornstein-Uhlenbeck
   process that reverts to zero. Here *drift* means this random change in the true ratio, and not
   the mean of a return.
4. Adjust the forecast towards the performance in the most recent years of the backtest.

A *standout* is a variant whose true ratio is drawn from a wider distribution than the other
variants' true ratios.

`docs/methods/forecast.md` explains the constants, and how they were chosen.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from operator import mul
from statistics import fmean
from typing import NamedTuple

from luckiest._core import InputError, Note, Option, observed_periods_per_year
from luckiest._numerics import critical_value, upper_tail
from luckiest._sweep import HALF_LIFE, Sweep, VariantEstimate
from luckiest.comparison._decomposition import (
    Component,
    Dispersion,
    decompose_sweep,
    dot,
    scaled_ewc_coefficients,
    uniqueness_weights,
)
from luckiest.sharpe import pvalue_of_best

# The prior probability that the shrinkage factor is 0. The rest of the prior is uniform on (0, 1).
_PRIOR_ALL_NOISE = 0.5
# With v independent variants, the prior odds that the pick is a standout are 3 / (v + 1).
_STANDOUT_ODDS = 3
_STANDOUT_VARIANCE = 16  # a standout deviates from the sweep's mean 4 times as far as the rest do
# The forecast keeps about this share of the sweep's mean, and subtracts the rest as luck (see
# `_shared_luck`). The share is high because a trading cost lowers every variant alike, and so shows
# up in the sweep's mean. Most of that cost should stay in the forecast.
_MEAN_KEPT = 0.75
# Some luck is subtracted from a positive ratio even if the sweep's mean is 0 or below. That minimum
# deduction is at most this many standard errors of the sweep's mean.
_MAX_FLOOR_SIZE = 0.4

# The stationary variance of a drifting true ratio is
#     _DRIFT_VARIANCE_SHARE * ratio^2 + _DRIFT_BASE_VARIANCE
# The base is in annual units: it is a standard deviation of 0.2 in the annual Sharpe ratio.
_DRIFT_VARIANCE_SHARE, _DRIFT_BASE_VARIANCE = 1 / 3, 0.2**2
# Step 4 weights the backtest's periods exponentially. The half-life of those weights is this share
# of the drift's half-life.
_RECENCY_HALF_LIFE_SHARE = 0.5

_HIGHEST_Z = 35  # a normal tail underflows soon after this
_GRID_SIZE = 100  # the number of positive shrinkage factors at which the posterior is evaluated
# The prior probability of each shrinkage factor.
_PRIOR = {0.0: _PRIOR_ALL_NOISE} | {
    (i + 0.5) / _GRID_SIZE: (1 - _PRIOR_ALL_NOISE) / _GRID_SIZE for i in range(_GRID_SIZE)
}


@dataclass(frozen=True)
class TrueSharpeEstimate:
    """An estimate of the true Sharpe ratio, averaged over `periods`. Figures are per period."""

    expected: float
    uncertainty: float  # its standard deviation about `expected`
    periods: int
    # The returns from which the ratio over the backtest was estimated. This field is None in a
    # forecast that includes drift.
    backtest: VariantEstimate | None = field(default=None, compare=False, repr=False)

    def range(self, confidence: float) -> tuple[float, float]:
        """The central normal interval with this coverage."""
        margin = critical_value((1 - confidence) / 2) * self.uncertainty
        return self.expected - margin, self.expected + margin


def winner_true_ratio(sweep: Sweep, variants: Mapping[str, VariantEstimate]) -> TrueSharpeEstimate:
    """The winner's true ratio over its backtest.

    `variants` holds one series for each variant, with that series' sample statistics. The series
    are either the variants' own returns, or their returns net of the benchmark.
    """
    return true_ratios_of(sweep, variants, [sweep.winner])[sweep.winner]


def true_ratios_of(
    sweep: Sweep, variants: Mapping[str, VariantEstimate], picks: Collection[str]
) -> dict[str, TrueSharpeEstimate]:
    """The true ratio of each of the `picks` over its own backtest.

    This is steps 1 and 2 of the module's docstring, after a haircut for any trials that are not in
    the data.
    """
    names = shortest_first(variants)
    # `noises` holds a vector of equal-weighted cosine (EWC) coefficients for each variant. The
    # vector's norm is the standard error of that variant's Sharpe ratio.
    noises = [
        scaled_ewc_coefficients(variants[name], variants[sweep.winner].cosine_count)
        for name in names
    ]
    errors = [math.hypot(*noise) for noise in noises]
    backtest_sharpes = [variants[name].sharpe(sweep.settings.ddof) for name in names]
    sharpes = [
        _haircut(sharpe, error, sweep.trials_per_variant)
        for sharpe, error in zip(backtest_sharpes, errors)
    ]
    mean_periods = fmean(len(variants[name].returns) for name in names)
    relative_lengths = [len(variants[name].returns) / mean_periods for name in names]
    # A variant and its near copies count once, and a longer history counts for more.
    weights = list(map(mul, relative_lengths, uniqueness_weights(backtest_sharpes, noises)))
    # `sweep_mean` has a value and a sampling variance. `dispersions[i]` holds variant i's deviation
    # from that mean, and a chi-square statistic for the remaining scatter among the variants.
    sweep_mean, dispersions = decompose_sweep(sharpes, noises, weights)

    ratios = {}
    for at, name in enumerate(names):
        if name not in picks:
            continue
        # The standard error has one degree of freedom per cosine. `strict_degrees` lowers that
        # number for a strategy with few trades, whose record says little about its losses.
        cosine_count = min(variants[name].cosine_count, len(noises[at]))
        degrees = variants[name].strict_degrees(cosine_count)
        deviation, deviation_variance = _shrunk_deviation(
            dispersions[at], degrees, relative_lengths[at]
        )
        before_shared_luck = sweep_mean.value + deviation
        expected = before_shared_luck - _shared_luck(sweep_mean, before_shared_luck, degrees)
        # A wrong prior would make the posterior overconfident. So we use at least the backtest's
        # sampling variance. The haircut is uncertain too, with a standard error of half its size.
        variance = max(sweep_mean.variance + deviation_variance, errors[at] ** 2)
        variance += ((backtest_sharpes[at] - sharpes[at]) / 2) ** 2
        backtest = variants[name]
        ratios[name] = TrueSharpeEstimate(
            expected, math.sqrt(variance), len(backtest.returns), backtest
        )
    return ratios


def shortest_first(variants: Mapping[str, VariantEstimate]) -> list[str]:
    """The names of the series that vary, shortest first.

    Series of equal length are kept together so that they can share one cached cosine basis, which
    is slow to compute.
    """
    names = (name for name, variant in variants.items() if variant.varies)
    return sorted(names, key=lambda name: (len(variants[name].returns), name))


def _haircut(sharpe: float, error: float, trials: float) -> float:
    """A Sharpe ratio after the multiple-testing haircut of Harvey and Liu (2015).

    `sharpe` is taken to be the best of `trials` independent trials, and its p-value is adjusted for
    them. The result is the Sharpe ratio that would have that adjusted p-value in a single trial.
    The haircut never makes a positive ratio negative.
    """
    if trials <= 1 or sharpe <= 0 or error == 0:
        return sharpe
    z = min(sharpe / error, _HIGHEST_Z)
    pvalue = min(pvalue_of_best(upper_tail(z), trials), 0.5)
    return sharpe * critical_value(pvalue) / z


def _shrunk_deviation(
    dispersion: Dispersion, degrees: float, relative_length: float = 1.0
) -> tuple[float, float]:
    """The posterior mean and variance of the pick's true deviation from the sweep's mean.

    The other variants share one shrinkage factor. For each possible value of that factor, the prior
    has two *cases*: the pick is like the others, or it is a standout. Each case gives the pick its
    own factor s, and the pick's true deviation is then normal, with

        mean = s * the observed deviation,
        variance = s * the sampling variance of that deviation.

    `degrees` is the degrees of freedom of the sampling variance. `relative_length` is the length of
    the pick's history, divided by the mean length of all the variants' histories.
    """
    # The residuals are the scatter among the variants that remains after the pick's deviation.
    # `independent_count` is the effective number of independent variants.
    deviation, residual_chi_square, residual_degrees, independent_count = dispersion
    t_squared = deviation.value**2 / deviation.variance
    factors, cases = _prior_cases(relative_length, _STANDOUT_ODDS / (independent_count + 1))
    # With a shrinkage factor of s, the total variance is the noise variance divided by 1 - s. The
    # likelihood is chi-square for the residuals (the first term below), and Student's t for the
    # pick's deviation (the second).
    twice_log_posteriors = [
        (residual_degrees * log_others_noise_share - others_noise_share * residual_chi_square)
        + (constant - (degrees + 1) * math.log1p(pick_noise_share * t_squared / degrees))
        for others_noise_share, log_others_noise_share, pick_noise_share, constant in cases
    ]
    highest = max(twice_log_posteriors)
    weights = [math.exp((each - highest) / 2) for each in twice_log_posteriors]
    factor = fmean(factors, weights)
    factor_variance = fmean([(each - factor) ** 2 for each in factors], weights)
    variance = factor * deviation.variance + factor_variance * deviation.value**2
    return factor * deviation.value, variance


@lru_cache(maxsize=1)  # variants of equal length share the result
def _prior_cases(
    relative_length: float, standout_odds: float
) -> tuple[list[float], list[tuple[float, ...]]]:
    """Two lists, with one item for each case of the prior.

    A *case* is one value of the other variants' shrinkage factor, with the pick either a standout
    or not. `standout_odds` is the prior odds that the pick is a standout. `relative_length` is the
    length of the pick's history, divided by the mean length of all the variants' histories.

    The first list holds the pick's shrinkage factor. The second holds the four terms of the log
    posterior that do not depend on the observed Sharpe ratios:

    1. the share of the other variants' variance that is noise;
    2. the logarithm of that share;
    3. the share of the pick's variance that is noise;
    4. the constant 2 log(the case's prior weight) + log(term 3). Its second part comes from the
       normalising constant of the pick's likelihood.
    """
    factors: list[float] = []
    cases: list[tuple[float, ...]] = []
    for factor, prior in _PRIOR.items():
        # Noise makes up more of the variance when the history is short.
        usual_noise_share = (1 - factor) / (1 - factor + factor * relative_length)
        for pick_noise_share, weight in (
            (usual_noise_share, prior),
            (usual_noise_share / _STANDOUT_VARIANCE, prior * standout_odds),
        ):
            factors.append(1 - pick_noise_share)
            constant = math.log(pick_noise_share * weight * weight)  # term 4, as one logarithm
            cases.append((1 - factor, math.log(1 - factor), pick_noise_share, constant))
    return factors, cases


def _shared_luck(sweep_mean: Component, ratio: float, degrees: float) -> float:
    """The part of the pick's `ratio` that comes from luck shared by the whole sweep.

    Let `mean` be the sweep's mean, `error` its standard error, and d the `degrees` of freedom. Then

        share = 1 - 0.75 d / (d + 2)
        floor = sign(ratio) * min(share * |ratio|, 0.4 * error)
        luck = min(error, max(share * mean, floor))

    - The luck is normally share * mean. The share is always at least a quarter.
    - The cap of one standard error is the limited translation rule of Efron and Morris (1971). It
      limits the damage if the sweep's mean is a true edge and not luck.
    - Trading costs can pull the sweep's mean to 0 or below, which hides the shared luck. So a
      positive ratio is always lowered by at least `floor`.
    - If the ratio and the sweep's mean are both negative, the luck is negative, and subtracting it
      raises the ratio. The loss may come from costs and not from bad luck, so the ratio is raised
      by at most |floor|.
    """
    error = math.sqrt(sweep_mean.variance)
    share = 1 - _MEAN_KEPT * degrees / (degrees + 2)  # larger if the standard error is uncertain
    floor = math.copysign(min(share * abs(ratio), _MAX_FLOOR_SIZE * error), ratio)
    return min(error, max(share * sweep_mean.value, floor))


class SharpeDriftModel(NamedTuple):
    """How a true Sharpe ratio changes: as an Ornstein-Uhlenbeck process about zero.

    The ratio's autocorrelation is 1/2 at a lag of one half-life, 1/4 at two, and so on.
    """

    periods_per_year: float | None  # if this is None, no drift is modelled
    half_life: float  # in years

    @classmethod
    def of(cls, sweep: Sweep) -> "SharpeDriftModel":
        """The drift for a sweep. The periods per year come from `annualise`, or else the dates."""
        settings = sweep.settings
        periods_per_year = settings.annualise or observed_periods_per_year(sweep.panel.times or ())
        return cls(periods_per_year, settings.half_life).checked(settings.years)

    def checked(self, years: float) -> "SharpeDriftModel":
        """Return this drift, after checking that its options can be used.

        If the number of periods per year is unknown, `years` must be 1, and `half_life` must be its
        default or infinite. Any other value is an error.
        """
        if self.periods_per_year is None and (
            years != 1 or self.half_life not in (HALF_LIFE, math.inf)
        ):
            option = Option("years" if years != 1 else "half_life")
            advice = Option("annualise", 252), ", or give returns with dates."
            raise InputError(
                option, " needs the number of periods per year. Add, for example, ", *advice
            )
        return self

    @property
    def is_constant(self) -> bool:
        """Whether the true ratio is taken to be constant."""
        return self.periods_per_year is None or self.half_life == math.inf

    def notes(self) -> list[Note]:
        """A note if drift could not be modelled, because the periods per year are unknown."""
        if self.periods_per_year is not None or self.half_life == math.inf:
            return []
        text = (
            "The backtest's length in years is unknown, so the forecast assumes that the true"
            " Sharpe ratio never decays. That is too optimistic for real markets. Give dates, or "
        )
        return [Note("no-drift", text, Option("annualise"), ".")]

    def forecast(self, true_ratio: TrueSharpeEstimate, years: float) -> TrueSharpeEstimate:
        """Forecast the average true ratio over the next `years`.

        This is steps 3 and 4 of the module's docstring. Step 3 regresses the future average on the
        true ratio's average over the backtest.
        """
        if self.periods_per_year is None or self.is_constant:
            return true_ratio
        decay_rate = math.log(2) / self.half_life
        # The lengths of the backtest and of the forecast, in years times the decay rate.
        backtest_length = decay_rate * true_ratio.periods / self.periods_per_year
        horizon = decay_rate * years
        # These variances and this covariance are for a process with a variance of 1.
        covariance = mean_of_exponential_decay(backtest_length) * mean_of_exponential_decay(horizon)
        slope = covariance / _variance_of_average(backtest_length)
        unexplained = _variance_of_average(horizon) - slope * covariance
        drift_variance = (
            _DRIFT_VARIANCE_SHARE * true_ratio.expected**2
            + _DRIFT_BASE_VARIANCE / self.periods_per_year
        )
        variance = (slope * true_ratio.uncertainty) ** 2 + drift_variance * max(0.0, unexplained)
        # A negative ratio is not shrunk towards zero, since it may come from trading costs, which
        # persist.
        expected = slope * true_ratio.expected if true_ratio.expected > 0 else true_ratio.expected
        periods = max(1, round(years * self.periods_per_year))
        recency_half_life = _RECENCY_HALF_LIFE_SHARE * self.half_life * self.periods_per_year
        expected += _recent_shift(true_ratio, expected, recency_half_life, periods)
        return TrueSharpeEstimate(expected, math.sqrt(variance), periods)


def _recent_shift(
    true_ratio: TrueSharpeEstimate, expected: float, half_life: float, ahead: int
) -> float:
    """The amount to add to the per-period forecast `expected`, for the backtest's recent years.

    1. Find how much the backtest's Sharpe ratio changes when its mean return is exponentially
       weighted. `half_life` is the half-life of the weights, in periods.
    2. Shrink that change as the forecast was shrunk: multiply it by
       min(1, expected / backtest ratio).
    3. Let the result decay with the same half-life, and average it over the next `ahead` periods.
    """
    backtest = true_ratio.backtest
    if backtest is None or expected <= 0:
        return 0.0
    weights = _exponential_weights(len(backtest.returns), half_life)
    standard_deviation = backtest.deviation
    change = (dot(weights, backtest.returns) - backtest.mean) / standard_deviation
    # The backtest's ratio may be near 0, so the divisor has a floor: the true ratio's uncertainty.
    shrinkage = min(1.0, expected / max(backtest.sharpe(0), true_ratio.uncertainty))
    return change * shrinkage * mean_of_exponential_decay(math.log(2) * ahead / half_life)


@lru_cache(maxsize=1)  # variants of equal length share the result
def _exponential_weights(periods: int, half_life: float) -> list[float]:
    """Exponential weights that add up to 1, oldest period first."""
    weights = [0.5 ** (age / half_life) for age in reversed(range(periods))]
    total = math.fsum(weights)
    return [weight / total for weight in weights]


def mean_of_exponential_decay(length: float) -> float:
    """The mean of exp(-t), for t from 0 to `length`."""
    return -math.expm1(-length) / length if length else 1.0


def _variance_of_average(length: float) -> float:
    """The variance of a process's average over `length`, if its autocovariance is exp(-lag)."""
    if length < 1e-4:  # the exact formula would lose precision here
        return 1 - length / 3
    return 2 * (1 - mean_of_exponential_decay(length)) / length
