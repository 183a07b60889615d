"""What follows from an estimate, whether it came from returns or from a claim."""

import math
from dataclasses import replace

from luckiest._core import Note, Option
from luckiest._numerics import critical_value, upper_tail
from luckiest.sharpe._estimate import Estimate, classic_estimate
from luckiest.sharpe._formulas import (
    expected_max_sharpe,
    min_backtest_length,
    min_track_record_length,
)
from luckiest.sharpe._haircuts import cut
from luckiest.sharpe._result import SharpeReport


def two_sided(found: Estimate | None) -> float:
    """Harvey and Liu's p-value, except that a sure loser is no discovery to help the others."""
    if found is None or found.sharpe <= 0:
        return 1.0
    return 2 * upper_tail(found.sharpe / found.error, found.degrees)


def with_inference(
    report: SharpeReport,
    found: Estimate,
    *,
    periods: int,
    skewness: float,
    kurtosis: float,
    trial_variance: float | None,
    adjusted: dict[str, float],
) -> SharpeReport:
    """Fill in the winner's figures. The arguments are per period; the report may be annual."""
    sharpe, error, degrees = found
    scale, trials = math.sqrt(report.annualise or 1), report.trials
    classic = classic_estimate(sharpe, periods, skewness, kurtosis)
    classic_variance = classic.error**2 if trial_variance is None else trial_variance
    classic_luck = expected_max_sharpe(trials, trial_variance=classic_variance)
    luck = found.luck(trials, trial_variance)
    margin = error * critical_value((1 - report.confidence) / 2, degrees)
    critical = critical_value(report.significance, degrees)
    target = None if report.target is None else report.target / scale
    aim = target or sharpe

    notes = []
    if trials > 1 and trial_variance is None:
        text = (
            "The other trials' Sharpe ratios are unknown, so their variance is assumed to be this"
            f" one's sampling variance: a deviation of {error * scale:.3g}."
        )
        notes.append(Note("assumed-variance", text))
    if trials == 1:
        text = "With one trial nothing is deflated. If this is the best of several, give "
        notes.append(Note("one-trial", text, Option("trials"), "."))
    if sharpe <= 0:
        text = (
            "The Sharpe ratio is not positive, so it has no haircut, and no track record suffices."
        )
        notes.append(Note("not-positive", text))
    if periods < 30:
        text = f"With {periods} periods, every figure here is a rough approximation."
        notes.append(Note("few-periods", text))
    haircuts = [
        cut(method, sharpe, error, p, degrees) for method, p in adjusted.items() if sharpe > 0
    ]
    return replace(
        report,
        notes=(*report.notes, *notes),
        best_periods=periods,
        sharpe=sharpe * scale,
        standard_error=error * scale,
        standard_error_iid=classic.error * scale,
        low=(sharpe - margin) * scale,
        high=(sharpe + margin) * scale,
        psr=found.above(0),
        psr_iid=classic.above(0),
        min_track_record=1 + (periods - 1) * (critical * error / sharpe) ** 2
        if sharpe > 1e-100
        else None,
        min_track_record_iid=min_track_record_length(
            sharpe, skewness=skewness, kurtosis=kurtosis, confidence=1 - report.significance
        ),
        power=target and upper_tail(critical - target / error, degrees),
        deflated=found.above(luck),
        deflated_iid=classic.above(classic_luck),
        expected_max=luck * scale,
        expected_max_iid=classic_luck * scale,
        trial_variance=found.luck_variance(trial_variance) * scale**2,
        trial_variance_iid=classic_variance * scale**2,
        # The formula holds in any unit of time, so a per-period target gives periods.
        min_backtest=min_backtest_length(trials, annual_target=aim) if aim > 1e-100 else None,
        haircuts=tuple(replace(one, sharpe=one.sharpe * scale) for one in haircuts),
        skewness=skewness,
        kurtosis=kurtosis,
    )
