"""The check for an implausibly high Sharpe ratio, shared by `audit`, `compare` and `Ledger`.

A *sweep* is the variants that one search tried, and its *winner* is the variant that was chosen. A
variant's *lead* is its alpha or active return against the benchmark.
"""

import math
from typing import NamedTuple

from luckiest._core import InputError, Option, observed_periods_per_year
from luckiest._sweep import EXTREME_SHARPE, Sweep, VariantEstimate, two_sided_pvalue
from luckiest.sharpe._haircuts import pvalue_of_best

_FALSE_POSITIVE_RATE = 0.01  # the limit on the chance of flagging a sweep that has no edge
_CASH_VOLATILITY = 0.02  # an annual volatility that bills and money-market funds stay below


class Extreme(NamedTuple):
    """An annual Sharpe ratio that is too high, or too low, to be plausible."""

    sharpe: float
    is_lead: bool  # true for the ratio of the winner's lead, and false for that of its own returns
    is_like_cash: bool  # whether the returns are so steady that they may be interest on cash
    is_on_holdout: bool = False  # whether the ratio was measured on the holdout


def periods_per_year_of(sweep: Sweep) -> float | None:
    """The periods per year, from `annualise` or else from the dates, or None if both are missing.

    `implausible_sharpe_of` needs this number, because `extreme_sharpe` is an annual ratio. If the
    number is unknown and the user changed `extreme_sharpe` from its default, this function raises
    InputError.
    """
    periods_per_year = sweep.settings.annualise or observed_periods_per_year(
        sweep.panel.times or ()
    )
    if periods_per_year is None and sweep.settings.extreme_sharpe != EXTREME_SHARPE:
        raise InputError(
            Option("extreme_sharpe"),
            " is an annual ratio. Add ",
            Option("annualise"),
            ", or give returns with dates.",
        )
    return periods_per_year


def implausible_sharpe_of(sweep: Sweep, periods_per_year: float) -> Extreme | None:
    """The winner's in-sample Sharpe ratio if it is implausible, and otherwise None.

    The ratio of the winner's own returns is checked first, and then the ratio of its lead. A ratio
    is implausible if both of these hold:

    - Its absolute value exceeds `extreme_sharpe` by more than one standard error.
    - It is significant at 1% after a Šidák correction for the number of trials. The best of many
      trials on a short history can meet the first condition by chance.
    """
    own, scale = sweep.own[sweep.winner], math.sqrt(periods_per_year)
    for series in _series_to_check(sweep):
        estimate = series.sharpe_with_error(sweep.settings.ddof)
        if estimate is None:
            continue
        sidak_pvalue = pvalue_of_best(two_sided_pvalue(estimate), sweep.trials)
        if sidak_pvalue > _FALSE_POSITIVE_RATE:
            continue
        sharpe, error = estimate.sharpe * scale, estimate.error * scale
        if abs(sharpe) - error > sweep.settings.extreme_sharpe:
            has_low_volatility = own.deviation * scale < _CASH_VOLATILITY
            is_raw_return = sweep.against == "zero"  # no benchmark, and no risk-free rate
            is_like_cash = sharpe > 0 and has_low_volatility and is_raw_return
            return Extreme(sharpe, series is not own, is_like_cash)
    return None


def _series_to_check(sweep: Sweep) -> list[VariantEstimate]:
    """The series whose Sharpe ratios are checked: the winner's own returns, and its lead.

    The lead is checked only if its mean is positive. A very negative Sharpe ratio is plausible for
    a lead: an index fund, for example, trails its index steadily by its fee.

    If the benchmark is cash, the winner's own returns are not checked. They include the interest on
    cash, which inflates their Sharpe ratio.
    """
    own, lead = sweep.own[sweep.winner], sweep.leads[sweep.winner]
    if sweep.benchmark is None:
        return [own]
    candidates = [lead] if sweep.benchmark.is_cash else [own, lead]
    return [series for series in candidates if series is own or series.mean > 0]
