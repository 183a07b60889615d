"""What Sharpe ratio will a chosen variant earn from now on?

Its backtest is the sweep's level plus its own offset from that level (see `_spread.py`). Each is
part truth and part noise, and the best forecast keeps the *real share* of each: the share of its
variance that is not noise. We do not know those shares, so we average over them, by Bayes' rule.
Bayes' rule holds however the variant was chosen, so long as it was chosen on these returns.

`docs/forecast.md` explains the constants, and how they were chosen.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from luckiest._numerics import critical_value, upper_tail
from luckiest._sweep import Estimate
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._observed import Ratio
from luckiest.comparison._spread import (
    Component,
    Spread,
    copy_weights,
    dot,
    measure_noise,
    split_sweep,
)
from luckiest.sharpe import pvalue_of_best

_ALL_NOISE = 0.5  # the prior chance that a real share is 0; all other shares are equally likely
_STANDOUT_ODDS = 1.5  # the prior odds that one of the independent variants is unlike the rest
_STANDOUT_VARIANCE = 16  # such a variant strays 4 times as far from the level as the rest do

_HIGHEST_Z = 35  # a normal tail underflows soon after this
_MOST_DEGREES = 1e9  # stands for infinitely many
_STEPS = 100
_PRIOR = {0.0: _ALL_NOISE} | {(i + 0.5) / _STEPS: (1 - _ALL_NOISE) / _STEPS for i in range(_STEPS)}


class Forecast(NamedTuple):
    """The Sharpe ratio to expect, and how far the true one may be from it.

    Attributes:
        expected: the forecast of the true Sharpe ratio, per period.
        uncertainty: the standard deviation of the true Sharpe ratio about `expected`, per period.
            What a later window shows has that window's own noise on top.
    """

    expected: float
    uncertainty: float


class _Case(NamedTuple):
    """One value that a real share may have, and how well it fits the prior and the evidence."""

    share: float
    log_weight: float


def forecast_alone(estimate: Estimate, trials: int) -> Forecast:
    """What Sharpe ratio should be expected of one series, whose rivals' returns are not known?

    Shrinkage after James and Stein (1961), with the amount averaged over by Bayes' rule.

    Args:
        estimate: the series' per-period Sharpe ratio, with its standard error.
        trials: how many were tried, of which it was the best. Give 1 for a series that was
            measured on periods that played no part in choosing it.

    >>> backtest = Estimate(sharpe=0.12, error=0.03, degrees=40)
    >>> [round(forecast_alone(backtest, trials).expected, 2) for trials in (1, 100)]
    [0.09, 0.05]
    """
    error, degrees = estimate.error, min(estimate.degrees, _MOST_DEGREES)
    sharpe = _discounted(estimate.sharpe, error, trials)
    shrunk = _real_level(Component(sharpe, error**2, degrees))
    return _with_margin(shrunk, error, discount=estimate.sharpe - sharpe)


def forecast(
    ratios: Sequence[Ratio],
    dependences: Sequence[float],
    pick: int,
    blocking: Blocking,
    tries: float,
) -> Forecast:
    """For the variant at position `pick`.

    `dependences` holds how many periods each variant's serial correlation reaches. `tries` is the
    number of trials for each variant that is here: 1, unless some are not in the data.
    """
    weights = copy_weights(ratios, blocking.periods)
    # The tests allow for the longest dependence that any variant shows. In a large sweep that is
    # often a fluke, and it leaves too few blocks to tell a standout from noise.
    dependence = max(dot(weights, dependences) / math.fsum(weights), dependences[pick])
    noise = measure_noise(ratios, blocking, dependence)
    errors = [math.hypot(*series) for series in noise.series]
    sharpes = [_discounted(ratio.sharpe, error, tries) for ratio, error in zip(ratios, errors)]

    level, spread = split_sweep(sharpes, noise, weights, pick)
    real_level, real_offset = _real_level(level), _real_offset(spread)
    # Forgiving a losing level while trusting the offset could promise what no backtest showed.
    expected = min(real_level.expected + real_offset.expected, max(0.0, *sharpes))
    shrunk = Forecast(expected, math.hypot(real_level.uncertainty, real_offset.uncertainty))
    return _with_margin(shrunk, errors[pick], discount=ratios[pick].sharpe - sharpes[pick])


def _discounted(sharpe: float, error: float, tries: float) -> float:
    """The Sharpe ratio that one try would need, to be as significant as this best of `tries`.

    This is the haircut of Harvey and Liu (2015). It never turns a gain into a loss.
    """
    if tries <= 1 or sharpe <= 0 or error == 0:
        return sharpe
    z = min(sharpe / error, _HIGHEST_Z)
    pvalue = min(pvalue_of_best(upper_tail(z), tries), 0.5)
    return sharpe * critical_value(pvalue) / z


def _real_level(level: Component) -> Forecast:
    cases = [_Case(share, math.log(prior) + _fit(level, share)) for share, prior in _PRIOR.items()]
    expected, uncertainty = _real_part(level, cases)
    # The level is one figure, with no others to show that the prior suits it. So it gives up at
    # most one standard error, which bounds the harm where it is real (Efron and Morris 1971).
    error = math.sqrt(level.variance)
    return Forecast(min(max(expected, level.value - error), level.value + error), uncertainty)


def _real_offset(spread: Spread) -> Forecast:
    """Whatever the real share of the rest, the pick is either one of them or a standout."""
    standout_odds = _STANDOUT_ODDS / (spread.independent + 1)
    cases = []
    for share, prior in _PRIOR.items():
        standout_share = 1 - (1 - share) / _STANDOUT_VARIANCE
        for own_share, odds in ((share, 1.0), (standout_share, standout_odds)):
            fit = _fit_of_rest(spread, share) + _fit(spread.offset, own_share)
            cases.append(_Case(own_share, math.log(prior * odds) + fit))
    return _real_part(spread.offset, cases)


def _fit(component: Component, share: float) -> float:
    """The log likelihood of a real share, up to a constant, by Student's t.

    A real share s multiplies the variance of what is seen by 1 / (1 - s).
    """
    t_squared = (1 - share) * component.value**2 / component.variance
    return (
        math.log(1 - share) - (component.degrees + 1) * math.log1p(t_squared / component.degrees)
    ) / 2


def _fit_of_rest(spread: Spread, share: float) -> float:
    """The same for the rest, by the chi-square distribution."""
    return (spread.rest_degrees * math.log(1 - share) - (1 - share) * spread.rest_chi_square) / 2


def _real_part(component: Component, cases: Sequence[_Case]) -> Forecast:
    """Given its share, the truth is normal, with mean share * value and share * variance."""
    highest = max(case.log_weight for case in cases)
    weights = [math.exp(case.log_weight - highest) for case in cases]
    total = math.fsum(weights)
    chances = [(case.share, weight / total) for case, weight in zip(cases, weights)]
    mean_share = math.fsum(chance * share for share, chance in chances)
    share_variance = math.fsum(chance * (share - mean_share) ** 2 for share, chance in chances)
    variance = mean_share * component.variance + share_variance * component.value**2
    return Forecast(mean_share * component.value, math.sqrt(variance))


def _with_margin(shrunk: Forecast, error: float, discount: float) -> Forecast:
    """The model's own uncertainty is too small where its prior is wrong, so we add to it.

    Shrinking never earns more precision than the backtest's own `error`. And the `discount` for
    hidden trials is a guess: we take half of it as its standard deviation.
    """
    uncertainty = math.hypot(max(shrunk.uncertainty, error), discount / 2)
    return Forecast(shrunk.expected, uncertainty)
