"""The figures that describe the best variant's returns, and decide nothing."""

import math
from operator import mul
from typing import TypedDict

from luckiest._core import Note, Option
from luckiest._numerics import LagSums
from luckiest.sharpe._estimate import VariantEstimate
from luckiest.sharpe._formulas import lo_factor
from luckiest.sharpe._metrics import Omega, Sortino
from luckiest.sharpe._series import drawdown_of, whole_score
from luckiest.sharpe._settings import SharpeSettings


class DescriptionFields(TypedDict):
    """The fields of `SharpeReport` that need the best variant's returns."""

    autocorrelation: float
    lo_sharpe: float | None
    sortino: float
    omega: float
    max_drawdown: float | None


def describe(
    variant: VariantEstimate, settings: SharpeSettings, *, scale_in_doubt: bool
) -> tuple[DescriptionFields, list[Note]]:
    returns, periods, annualise = variant.returns, len(variant.returns), settings.annualise
    z = [(value - variant.mean) / variant.deviation for value in returns]
    sortino = whole_score(Sortino(periods), returns, annualise)

    lo_sharpe, notes = None, []
    if annualise is not None:
        factor = _annualising_factor(z, variant.block_length, annualise)
        if factor is None:
            text = "Returns reverse too strongly for Lo's annualisation."
            notes.append(Note("no-lo-sharpe", text))
        else:
            lo_sharpe = factor * variant.sharpe(settings.ddof)
    if math.isinf(sortino):
        notes.append(Note("infinite-score", "With no loss, Sortino and Omega are infinite."))
    if scale_in_doubt:
        text = "The values look like percent, so there is no drawdown. Tell as_panel "
        advice = Option("percent", True), " or ", Option("returns", True), "."
        notes.append(Note("scale-unknown", text, *advice))
    elif min(returns) <= -1:
        notes.append(Note("ruin", "A return of -100% or worse is ruin, so the drawdown is 100%."))

    fields = DescriptionFields(
        autocorrelation=sum(map(mul, z, z[1:])) / periods,
        lo_sharpe=lo_sharpe,
        sortino=sortino,
        omega=whole_score(Omega(periods), returns),
        max_drawdown=None if scale_in_doubt else drawdown_of(returns),
    )
    return fields, notes


def _annualising_factor(z: list[float], block_length: float, annualise: float) -> float | None:
    """Lo's (2002) factor, from the standardised returns `z`.

    A year of daily lags would be mostly noise, so we stop where the dependence does. Months keep
    all 11 lags of their year, unless the history is short.
    """
    lags = min(max(11, math.ceil(block_length)), len(z) // 4, math.ceil(annualise) - 1)
    if not lags:
        return lo_factor(annualise, 0.0)
    sums = LagSums(z + [0.0] * lags)  # the zeros keep the last periods from meeting the first
    tapered = sums.tapered(lags)  # each lag k weighs lags - k
    untapered = sums.tapered(lags + 1) - tapered  # each weighs 1
    return lo_factor(annualise, tapered + (annualise - lags) * untapered)  # weighs annualise - k
