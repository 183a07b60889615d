"""Metrics of one series of returns, given as fractions."""

from typing import Any, NamedTuple

from luckiest._core import InputError, periods_a_year, whole_number
from luckiest._sweep import (
    Mean,
    Omega,
    Sharpe,
    Sortino,
    drawdown_of,
    mean_and_population_sd,
    score_of_series,
    skewness_and_kurtosis,
)
from luckiest.data import Panel, analysis, checked_series, looks_like_percent, unclear_units_error


class Moments(NamedTuple):
    """The population moments of one series of returns.

    Attributes:
        mean: the mean return, per period.
        deviation: the standard deviation with ddof 0, per period.
        skewness: the skewness, which is 0 for symmetric returns. None if the returns do not vary.
        kurtosis: the raw kurtosis, which is 3 for normal returns. None if the returns do not vary.
    """

    mean: float
    deviation: float
    skewness: float | None
    kurtosis: float | None


# `@analysis` only adds helpful errors for mistaken keywords, such as `annualize`.
@analysis
def mean_return(returns: Any, *, annualise: float | None = None) -> float:
    """What is the mean return per period? With `annualise`, the mean is per year.

    Args:
        returns: one series of per-period returns, as fractions, with none missing: a list, a 1-D
            array, a Series, or a Panel of one variant.
        annualise: the periods in a year, such as 252. Default: the answer is per period.

    >>> mean_return([0.01, 0.03], annualise=12)
    0.24
    """
    values = checked_series(returns)
    return score_of_series(Mean(len(values)), values, periods_a_year(annualise))


@analysis
def sharpe_ratio(returns: Any, *, ddof: int = 1, annualise: float | None = None) -> float | None:
    """What is the Sharpe ratio, the mean return divided by the volatility?

    The ratio is per period. If `annualise` is given, the ratio is multiplied by sqrt(`annualise`).
    The answer is None if the returns do not vary. See Sharpe (1994).

    Args:
        returns, annualise: as for `mean_return`.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population
            standard deviation.

    >>> round(sharpe_ratio([0.01, -0.02, 0.03, 0.02], annualise=12), 3)
    1.604
    """
    values = checked_series(returns)
    metric = Sharpe(len(values), whole_number("ddof", ddof, 0, 1))
    score = score_of_series(metric, values, periods_a_year(annualise))
    _, volatility = mean_and_population_sd(values)
    return score if volatility else None


@analysis
def sortino_ratio(returns: Any, *, annualise: float | None = None) -> float:
    """What is the Sortino ratio, the mean return divided by the downside deviation?

    The downside deviation is the root mean square of min(return, 0) over all periods. The ratio is
    per period. If `annualise` is given, the ratio is multiplied by sqrt(`annualise`). It is 0 if
    all returns are 0, and infinite if there are gains and no losses. See Sortino and Price (1994).

    Args:
        returns, annualise: as for `mean_return`.

    >>> round(sortino_ratio([0.01, -0.02, 0.03, 0.02]), 3)
    1.0
    """
    values = checked_series(returns)
    return score_of_series(Sortino(len(values)), values, periods_a_year(annualise))


@analysis
def omega_ratio(returns: Any) -> float:
    """What is the Omega ratio at a threshold of 0, the sum of gains divided by the sum of losses?

    It has no unit. It is 1 if gains equal losses, or if all returns are 0. It is infinite if there
    are gains and no losses. See Keating and Shadwick (2002).

    Args:
        returns: one series, as for `mean_return`.

    >>> round(omega_ratio([0.01, -0.02, 0.03, 0.02]), 3)
    3.0
    """
    values = checked_series(returns)
    return score_of_series(Omega(len(values)), values)


@analysis
def moments(returns: Any) -> Moments:
    """What are the mean, volatility, skewness and kurtosis of the returns?

    The kurtosis is raw, not excess. You can pass the skewness and kurtosis directly to
    `probabilistic_sharpe_ratio` and the other Sharpe formulas.

    Args:
        returns: one series, as for `mean_return`.

    >>> round(moments([0.01, -0.01, 0.01, -0.01]).kurtosis, 3)
    1.0
    """
    values = checked_series(returns)
    mean, deviation = mean_and_population_sd(values)
    if not deviation:
        return Moments(mean, 0.0, None, None)
    return Moments(mean, deviation, *skewness_and_kurtosis(values, mean, deviation))


@analysis
def max_drawdown(returns: Any) -> float:
    """What was the maximum drawdown of the compounded returns, as a fraction of the peak?

    The starting capital counts as the first peak. A return of -100% or worse is ruin, which gives a
    drawdown of 1.

    Args:
        returns: one series, as for `mean_return`.

    >>> round(max_drawdown([-0.3, 0.05]), 3)
    0.3
    """
    values = checked_series(returns)
    scale_is_stated = getattr(returns, "scale_stated", False)
    # Compounding needs fractions, so values that look like percentages are refused, unless the user
    # stated their unit. Fewer than 20 values are too few to judge.
    if len(values) >= 20 and not scale_is_stated and looks_like_percent([values]):
        error = unclear_units_error(needed_for="a drawdown")
        raise InputError(*error.args, " Give the option to as_panel(returns, ...).")
    # A panel's returns may be net of a risk-free rate, but a drawdown is measured on total returns.
    is_panel = isinstance(returns, Panel)
    return drawdown_of(returns.returns_before_risk_free(returns.names[0]) if is_panel else values)
