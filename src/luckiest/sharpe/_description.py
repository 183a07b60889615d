"""The figures that describe the best variant's returns, and decide nothing."""

import math
from operator import mul
from typing import TypedDict

from luckiest._core import Note, Option
from luckiest.sharpe._estimate import VariantEstimate
from luckiest.sharpe._formulas import annualising_factor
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
    correlations = _autocorrelations(variant)
    sortino = whole_score(Sortino(periods), returns, annualise)

    lo_sharpe, notes = None, []
    if annualise is not None:
        factor = annualising_factor(annualise, autocorrelations=correlations)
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
        autocorrelation=correlations[0],
        lo_sharpe=lo_sharpe,
        sortino=sortino,
        omega=whole_score(Omega(periods), returns),
        max_drawdown=None if scale_in_doubt else drawdown_of(returns),
    )
    return fields, notes


def _autocorrelations(variant: VariantEstimate) -> list[float]:
    """From lag 1. A year of daily lags would be mostly noise, so stop where the dependence does."""
    periods = len(variant.returns)
    lags = min(max(11, math.ceil(variant.block_length)), periods // 4)
    z = [(value - variant.mean) / variant.deviation for value in variant.returns]
    return [sum(map(mul, z, z[lag:])) / periods for lag in range(1, lags + 1)]
