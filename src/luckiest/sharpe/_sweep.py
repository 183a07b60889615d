"""The Sharpe report's figures that need the returns themselves."""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import mul

from luckiest._core import InputError, Note, Option, counted, listed, quoted
from luckiest._numerics import block_length
from luckiest.data import Floats, Panel
from luckiest.sharpe._estimate import estimate, sample_variance
from luckiest.sharpe._formulas import annualising_factor
from luckiest.sharpe._haircuts import METHODS, adjust_pvalues
from luckiest.sharpe._inference import two_sided, with_inference
from luckiest.sharpe._metrics import Omega, Sortino, cash_notes, first_best
from luckiest.sharpe._result import SharpeReport, VariantSharpe
from luckiest.sharpe._series import centre_and_deviation, drawdown_of, moments_of, whole_score


def from_returns(report: SharpeReport, panel: Panel) -> SharpeReport:
    spans = panel.spans or [range(panel.periods)] * len(panel.names)
    series = [
        values[s.start : s.stop] if panel.spans else values
        for values, s in zip(panel.returns, spans)
    ]
    if short := [name for name, values in zip(panel.names, series) if len(values) < 4]:
        raise InputError(
            f"Sharpe inference needs at least 4 periods. These have fewer: {listed(short)}."
        )
    estimates = [estimate(values, report.ddof) for values in series]
    pvalues = list(map(two_sided, estimates))
    adjusted = {m: adjust_pvalues(pvalues, method=m, trials=report.trials) for m in METHODS}
    scale = math.sqrt(report.annualise or 1)
    table = tuple(
        VariantSharpe(name, len(values), e and e.sharpe * scale, e and e.error * scale, *ps)
        for name, values, e, *ps in zip(panel.names, series, estimates, pvalues, *adjusted.values())
    )
    notes = [*flat_notes([name for name, e in zip(panel.names, estimates) if e is None])]
    notes += cash_notes(panel.names, [e and e.sharpe for e in estimates])
    report = replace(report, notes=(*report.notes, *notes), table=table)

    defined = sorted((panel.names[at], at, e) for at, e in enumerate(estimates) if e)
    if not defined:
        return report
    sharpes = [e.sharpe for _, _, e in defined]
    name, at, found = defined[first_best(sharpes)]
    shape = moments_of(series[at])
    report = with_inference(
        replace(report, best=name, notes=(*report.notes, *trade_notes(name, series[at]))),
        found,
        periods=len(series[at]),
        skewness=shape.skewness or 0.0,
        kurtosis=shape.kurtosis or 3.0,
        trial_variance=sample_variance(sharpes),
        adjusted={method: values[at] for method, values in adjusted.items()},
    )
    shared = slice(max(span.start for span in spans), min(span.stop for span in spans))
    correlation = _mean_correlation(panel.returns, shared)
    if correlation is not None:
        independent = min(report.trials, correlation + (1 - correlation) * report.trials)
        report = replace(report, mean_correlation=correlation, independent_trials=independent)
    return _described(report, series[at], found.sharpe, scale_in_doubt=panel.scale_in_doubt())


def flat_notes(names: Sequence[str]) -> list[Note]:
    text = f"These do not vary, so they have no Sharpe ratio and cannot win: {listed(names)}."
    return [Note("no-variation", text)] if names else []


def trade_notes(name: str, values: Floats) -> list[Note]:
    trades = len(values) - values.count(0.0)
    text = (
        f"{quoted(name)} moves in only {counted(trades, 'period')}, so its interval is too narrow."
    )
    return [Note("few-trades", text)] if trades < min(30, len(values) / 2) else []


def _described(
    report: SharpeReport, values: Floats, sharpe: float, *, scale_in_doubt: bool
) -> SharpeReport:
    periods, annualise = len(values), report.annualise
    # A year of daily lags would be mostly noise, so stop where the dependence does.
    lags = min(max(11, math.ceil(block_length(values))), max(1, periods // 4))
    correlations = _autocorrelations(values, lags)
    factor = annualise and annualising_factor(annualise, autocorrelations=correlations)
    sortino = whole_score(Sortino(periods), values, annualise)
    notes = []
    if annualise and not factor:
        notes.append(Note("no-lo-sharpe", "Returns reverse too strongly for Lo's annualisation."))
    if math.isinf(sortino):
        notes.append(Note("infinite-score", "With no loss, Sortino and Omega are infinite."))
    elif min(values) <= -1 and not scale_in_doubt:
        notes.append(Note("ruin", "A return of -100% or worse is ruin, so the drawdown is 100%."))
    if scale_in_doubt:
        text = "The values look like percent, so there is no drawdown. Tell as_panel "
        notes.append(
            Note(
                "scale-unknown", text, Option("percent", True), " or ", Option("returns", True), "."
            )
        )
    return replace(
        report,
        notes=(*report.notes, *notes),
        autocorrelation=correlations[0],
        lo_sharpe=factor and factor * sharpe,
        sortino=sortino,
        omega=whole_score(Omega(periods), values),
        max_drawdown=None if scale_in_doubt else drawdown_of(values),
    )


def _autocorrelations(values: Floats, lags: int) -> list[float]:
    mean, deviation = centre_and_deviation(values)
    z = [(value - mean) / deviation for value in values]
    return [sum(map(mul, z, z[lag:])) / len(z) for lag in range(1, lags + 1)]


def _mean_correlation(returns: Sequence[Floats], shared: slice) -> float | None:
    """Over all pairs at once: it fixes the variance of the standardised variants' sum."""
    if shared.stop - shared.start < 4:
        return None
    total, count = [0.0] * (shared.stop - shared.start), 0
    for series in returns:
        values = tuple(series[shared])
        if deviation := centre_and_deviation(values)[1]:
            total = [so_far + value / deviation for so_far, value in zip(total, values)]
            count += 1
    if count < 2:
        return None
    return min(1.0, (centre_and_deviation(total)[1] ** 2 - count) / (count * (count - 1)))
