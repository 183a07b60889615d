"""What follows from an estimate, whether it came from returns or from a claim."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from luckiest._core import InputError, Note, Option, total_trials, whole_number
from luckiest._numerics import critical_value, upper_tail
from luckiest._sweep import Estimate, Settings, per_period
from luckiest.data import PanelFacts
from luckiest.sharpe._formulas import (
    LEAST_LEAD,
    expected_max_sharpe,
    min_backtest_length,
    min_track_record_length,
    variance_factor,
)
from luckiest.sharpe._haircuts import (
    Adjustment,
    Haircut,
    adjust_pvalues,
    defined_adjustments,
    haircut_at,
)
from luckiest.sharpe._result import SharpeReport

_NORMAL_AND_INDEPENDENT = {"skewness": 0.0, "kurtosis": 3.0, "autocorrelation": 0.0}


class Best(NamedTuple):
    """What is known of the best Sharpe ratio, all per period."""

    estimate: Estimate
    periods: int
    skewness: float
    kurtosis: float
    trial_variance: float | None  # of all the trials' Sharpe ratios, if known
    adjusted_pvalues: Mapping[Adjustment, float]  # none after an adaptive search


def two_sided_pvalue(estimate: Estimate | None) -> float:
    """Harvey and Liu's p-value, except that a sure loser is no discovery to help the others."""
    if estimate is None or estimate.sharpe <= 0:
        return 1.0
    return 2 * upper_tail(estimate.sharpe / estimate.error, estimate.degrees)


def blank_report(
    facts: PanelFacts, settings: Settings, trials: int, target: float | None
) -> SharpeReport:
    """What was read and what was asked, with no figures yet. `target` is per period."""
    return SharpeReport(
        **facts,
        ddof=settings.ddof,
        annualise=settings.annualise,
        confidence=settings.confidence,
        significance=settings.significance,
        trials=trials,
        target=None if target is None else target * settings.scale,
    )


def with_inference(report: SharpeReport, best: Best, target: float | None) -> SharpeReport:
    """With the figures that need no returns. All are worked out per period, and scaled last."""
    ours, scale, trials = best.estimate, math.sqrt(report.annualise or 1), report.trials
    margin = ours.error * critical_value((1 - report.confidence) / 2, ours.degrees)
    critical_t = critical_value(report.significance, ours.degrees)
    luck = ours.luck(trials, best.trial_variance)

    classic = classic_estimate(ours.sharpe, best.periods, best.skewness, best.kurtosis)
    classic_variance = classic.error**2 if best.trial_variance is None else best.trial_variance
    classic_luck = expected_max_sharpe(trials, trial_variance=classic_variance)
    classic_track_record = min_track_record_length(
        ours.sharpe,
        skewness=best.skewness,
        kurtosis=best.kurtosis,
        confidence=1 - report.significance,
    )
    return replace(
        report,
        notes=(*report.notes, *_inference_notes(best, trials, scale)),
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
        power=_power(ours, target, critical_t),
        deflated=ours.above(luck),
        deflated_iid=classic.above(classic_luck),
        expected_max=luck * scale,
        expected_max_iid=classic_luck * scale,
        trial_variance=ours.luck_variance(best.trial_variance) * scale**2,
        trial_variance_iid=classic_variance * scale**2,
        min_backtest=_backtest_periods(trials, target or ours.sharpe),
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


def _inference_notes(best: Best, trials: int, scale: float) -> list[Note]:
    notes = []
    if trials == 1:
        text = "With one trial nothing is deflated. If this is the best of several, give "
        notes.append(Note("one-trial", text, Option("trials"), "."))
    elif best.trial_variance is None:
        text = (
            "The other trials' Sharpe ratios are unknown, so their variance is assumed to be this"
            f" one's sampling variance: a deviation of {best.estimate.error * scale:.3g}."
        )
        notes.append(Note("assumed-variance", text))
    if list(best.adjusted_pvalues) == ["bonferroni"]:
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


def classic_estimate(
    sharpe: float, periods: int, skewness: float, kurtosis: float, autocorrelation: float = 0.0
) -> Estimate:
    """The papers' standard error, from moments alone."""
    factor = variance_factor(sharpe, skewness, kurtosis, autocorrelation)
    return Estimate(sharpe, math.sqrt(factor / (periods - 1)), math.inf)


class Claim(NamedTuple):
    """The options of `sharpe_report` that stand in for returns, as the user gave them."""

    sharpe: float | None
    annual_sharpe: float | None
    periods: int | None
    skewness: float | None
    kurtosis: float | None
    autocorrelation: float | None
    trial_variance: float | None
    annual_trial_variance: float | None

    def given(self) -> dict[str, float]:
        return {name: value for name, value in zip(self._fields, self) if value is not None}


def report_of_claim(claim: Claim, settings: Settings, target: float | None) -> SharpeReport:
    """The Sharpe report of summary figures, with no returns behind them."""
    annualise, trials = settings.annualise, total_trials(settings.trials, 1)
    if settings.search == "adaptive":
        raise InputError(
            "A claim can be deflated only for a fixed search. Leave out ", Option("search"), "."
        )
    sharpe = per_period("sharpe", claim.sharpe, claim.annual_sharpe, annualise, power=0.5)
    if sharpe is None or claim.periods is None:
        raise InputError(
            "Give returns, or a claim: ", Option("annual_sharpe"), " with ", Option("annualise"),
            " (or a per-period ", Option("sharpe"), "), and ", Option("periods"), ".",
        )  # fmt: skip
    periods = whole_number("periods", claim.periods, 2, 10**12)
    trial_variance = per_period(
        "trial_variance", claim.trial_variance, claim.annual_trial_variance, annualise, power=1
    )
    figures = _NORMAL_AND_INDEPENDENT | claim.given()
    skewness, kurtosis = figures["skewness"], figures["kurtosis"]
    estimate = classic_estimate(sharpe, periods, skewness, kurtosis, figures["autocorrelation"])
    pvalues = [two_sided_pvalue(estimate)]
    adjusted = {
        method: adjust_pvalues(pvalues, method=method, trials=trials)[0]
        for method in defined_adjustments(1, trials)
    }
    best = Best(estimate, periods, skewness, kurtosis, trial_variance, adjusted)
    facts = PanelFacts(
        variants=0, periods=periods, first_time=None, last_time=None, observed_periods_a_year=None
    )
    report = blank_report(facts, settings, trials, target)
    return with_inference(replace(report, notes=tuple(_claim_notes(claim))), best, target)


def _claim_notes(claim: Claim) -> list[Note]:
    given, notes = claim.given(), []
    assumed = [
        f"{name} {value:g}" for name, value in _NORMAL_AND_INDEPENDENT.items() if name not in given
    ]
    if assumed:
        text = f"Assumed {', '.join(assumed)}. Real returns often make a Sharpe ratio less sure."
        notes.append(Note("assumed-moments", text))
    if claim.sharpe is not None and abs(claim.sharpe) > 0.5:
        text = (
            f"A Sharpe ratio of {float(claim.sharpe):g} for each period is very high. If it is"
            " annual, use "
        )
        notes.append(Note("looks-annual", text, Option("annual_sharpe"), "."))
    return notes
