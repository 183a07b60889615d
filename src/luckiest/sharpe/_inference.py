"""What follows from an estimate, whether it came from returns or from a claim."""

from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from luckiest._core import Note, Option
from luckiest._numerics import critical_value, upper_tail
from luckiest.sharpe._estimate import Estimate, classic_estimate
from luckiest.sharpe._formulas import (
    LEAST_LEAD,
    expected_max_sharpe,
    min_backtest_length,
    min_track_record_length,
)
from luckiest.sharpe._haircuts import Adjustment, Haircut, haircut_at
from luckiest.sharpe._settings import SharpeSettings


class Best(NamedTuple):
    """What is known of the best Sharpe ratio, all per period."""

    estimate: Estimate
    periods: int
    skewness: float
    kurtosis: float
    trial_variance: float | None  # of all the trials' Sharpe ratios, if known
    adjusted_pvalues: Mapping[Adjustment, float]


class InferenceFields(TypedDict):
    """The fields of `SharpeReport` that need no returns."""

    best_periods: int
    sharpe: float
    standard_error: float
    standard_error_iid: float
    low: float
    high: float
    psr: float
    psr_iid: float
    min_track_record: float | None
    min_track_record_iid: float | None
    power: float | None
    deflated: float
    deflated_iid: float
    expected_max: float
    expected_max_iid: float
    trial_variance: float
    trial_variance_iid: float
    min_backtest: float | None
    haircuts: tuple[Haircut, ...]
    skewness: float
    kurtosis: float


def two_sided_pvalue(estimate: Estimate | None) -> float:
    """Harvey and Liu's p-value, except that a sure loser is no discovery to help the others."""
    if estimate is None or estimate.sharpe <= 0:
        return 1.0
    return 2 * upper_tail(estimate.sharpe / estimate.error, estimate.degrees)


def inference_fields(best: Best, settings: SharpeSettings) -> InferenceFields:
    """Everything is worked out per period, and scaled last."""
    ours, scale, trials = best.estimate, settings.scale, settings.trials
    margin = ours.error * critical_value((1 - settings.confidence) / 2, ours.degrees)
    critical_t = critical_value(settings.significance, ours.degrees)
    luck = ours.luck(trials, best.trial_variance)

    classic = classic_estimate(ours.sharpe, best.periods, best.skewness, best.kurtosis)
    classic_variance = classic.error**2 if best.trial_variance is None else best.trial_variance
    classic_luck = expected_max_sharpe(trials, trial_variance=classic_variance)
    classic_track_record = min_track_record_length(
        ours.sharpe,
        skewness=best.skewness,
        kurtosis=best.kurtosis,
        confidence=1 - settings.significance,
    )
    return InferenceFields(
        best_periods=best.periods,
        sharpe=ours.sharpe * scale,
        standard_error=ours.error * scale,
        standard_error_iid=classic.error * scale,
        low=(ours.sharpe - margin) * scale,
        high=(ours.sharpe + margin) * scale,
        psr=ours.above(0),
        psr_iid=classic.above(0),
        min_track_record=_track_record(ours, best.periods, critical_t),
        min_track_record_iid=classic_track_record,
        power=_power(ours, settings.target, critical_t),
        deflated=ours.above(luck),
        deflated_iid=classic.above(classic_luck),
        expected_max=luck * scale,
        expected_max_iid=classic_luck * scale,
        trial_variance=ours.luck_variance(best.trial_variance) * scale**2,
        trial_variance_iid=classic_variance * scale**2,
        min_backtest=_backtest_periods(trials, settings.target or ours.sharpe),
        haircuts=_haircuts(best, scale),
        skewness=best.skewness,
        kurtosis=best.kurtosis,
    )


def _track_record(estimate: Estimate, periods: int, critical_t: float) -> float | None:
    """The length at which t would be critical, since the error falls as 1 / sqrt(periods - 1)."""
    if estimate.sharpe <= LEAST_LEAD:
        return None
    return 1 + (periods - 1) * (critical_t * estimate.error / estimate.sharpe) ** 2


def _power(estimate: Estimate, target: float | None, critical_t: float) -> float | None:
    if target is None:
        return None
    return upper_tail(critical_t - target / estimate.error, estimate.degrees)


def _backtest_periods(trials: int, target: float) -> float | None:
    # The formula holds in any unit of time, so a per-period target gives periods.
    return min_backtest_length(trials, annual_target=target) if target > LEAST_LEAD else None


def _haircuts(best: Best, scale: float) -> tuple[Haircut, ...]:
    sharpe, error, degrees = best.estimate
    if sharpe <= 0:
        return ()
    return tuple(
        haircut_at(method, pvalue, sharpe * scale, error * scale, degrees)
        for method, pvalue in best.adjusted_pvalues.items()
    )


def inference_notes(best: Best, settings: SharpeSettings) -> list[Note]:
    notes = []
    if settings.trials == 1:
        text = "With one trial nothing is deflated. If this is the best of several, give "
        notes.append(Note("one-trial", text, Option("trials"), "."))
    elif best.trial_variance is None:
        text = (
            "The other trials' Sharpe ratios are unknown, so their variance is assumed to be this"
            f" one's sampling variance: a deviation of {best.estimate.error * settings.scale:.3g}."
        )
        notes.append(Note("assumed-variance", text))
    if "holm" not in best.adjusted_pvalues:
        text = (
            "Holm's and Benjamini and Yekutieli's adjustments need the other trials' results, and"
            " too few of those are here. Only Bonferroni's is given."
        )
        notes.append(Note("bonferroni-only", text))
    if best.estimate.sharpe <= 0:
        text = (
            "The Sharpe ratio is not positive, so it has no haircut, and no track record suffices."
        )
        notes.append(Note("not-positive", text))
    if best.periods < 30:
        text = f"With {best.periods} periods, every figure here is a rough approximation."
        notes.append(Note("few-periods", text))
    return notes
