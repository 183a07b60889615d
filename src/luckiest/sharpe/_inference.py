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
from luckiest.sharpe._haircuts import Adjustment, adjustments, haircut_at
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

    track_record = power = backtest = None
    if ours.sharpe > LEAST_LEAD:  # t is critical by then: the error falls as 1 / sqrt(periods - 1)
        track_record = 1 + (best.periods - 1) * (critical_t * ours.error / ours.sharpe) ** 2
    if target is not None:
        power = upper_tail(critical_t - target / ours.error, ours.degrees)
    if (aim := target or ours.sharpe) > LEAST_LEAD:
        # The formula holds in any unit of time, so a per-period target gives periods.
        backtest = min_backtest_length(trials, annual_target=aim)
    haircuts = tuple(
        haircut_at(method, pvalue, ours.sharpe * scale, ours.error * scale, ours.degrees)
        for method, pvalue in best.adjusted_pvalues.items()
        if ours.sharpe > 0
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
        min_track_record=track_record,
        min_track_record_iid=classic_track_record,
        power=power,
        deflated=ours.above(luck),
        deflated_iid=classic.above(classic_luck),
        expected_max=luck * scale,
        expected_max_iid=classic_luck * scale,
        trial_variance=ours.luck_variance(best.trial_variance) * scale**2,
        trial_variance_iid=classic_variance * scale**2,
        min_backtest=backtest,
        haircuts=haircuts,
        skewness=best.skewness,
        kurtosis=best.kurtosis,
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


def report_of_claim(
    claim: Mapping[str, float], settings: Settings, target: float | None
) -> SharpeReport:
    """The Sharpe report of summary figures, which `claim` has by the names of their options."""
    annualise, trials = settings.annualise, total_trials(settings.trials, 1)
    if settings.search == "adaptive":
        raise InputError(
            "A claim can be deflated only for a fixed search. Leave out ", Option("search"), "."
        )
    sharpe = per_period(
        "sharpe", claim.get("sharpe"), claim.get("annual_sharpe"), annualise, power=0.5
    )
    if sharpe is None or "periods" not in claim:
        annual = Option("annual_sharpe"), " with ", Option("annualise")
        others = " (or a per-period ", Option("sharpe"), "), and ", Option("periods")
        raise InputError("Give returns, or a claim: ", *annual, *others, ".")
    periods = whole_number("periods", claim["periods"], 2, 10**12)
    variances = claim.get("trial_variance"), claim.get("annual_trial_variance")
    trial_variance = per_period("trial_variance", *variances, annualise, power=1)
    figures = {**_NORMAL_AND_INDEPENDENT, **claim}
    skewness, kurtosis = figures["skewness"], figures["kurtosis"]
    estimate = classic_estimate(sharpe, periods, skewness, kurtosis, figures["autocorrelation"])
    (adjusted,) = adjustments([two_sided_pvalue(estimate)], trials)
    best = Best(estimate, periods, skewness, kurtosis, trial_variance, adjusted)
    facts = PanelFacts(
        variants=0, periods=periods, first_time=None, last_time=None, observed_periods_a_year=None
    )
    report = blank_report(facts, settings, trials, target)
    return with_inference(replace(report, notes=tuple(_claim_notes(claim))), best, target)


def _claim_notes(claim: Mapping[str, float]) -> list[Note]:
    notes = []
    assumed = [
        f"{name} {value:g}" for name, value in _NORMAL_AND_INDEPENDENT.items() if name not in claim
    ]
    if assumed:
        text = f"Assumed {', '.join(assumed)}. Real returns often make a Sharpe ratio less sure."
        notes.append(Note("assumed-moments", text))
    if abs(sharpe := float(claim.get("sharpe", 0))) > 0.5:
        text = f"A Sharpe ratio of {sharpe:g} for each period is very high. If it is annual, use "
        notes.append(Note("looks-annual", text, Option("annual_sharpe"), "."))
    return notes
