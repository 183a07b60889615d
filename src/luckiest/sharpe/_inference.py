"""Inference on an estimated Sharpe ratio, whether it comes from returns or from a claim.

A *claim* is a Sharpe ratio given with summary figures, such as the length of its record, but with
no returns. PSR and DSR are the probabilistic and deflated Sharpe ratios. MinTRL and MinBTL are the
minimum track record length and the minimum backtest length. `_formulas.py` defines all four.

Report fields that end in `_iid` assume independent returns, as the papers do. Their counterparts
without that suffix use a standard error that is corrected for serial correlation.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from luckiest._core import InputError, Note, Option, total_trials, whole_number
from luckiest._numerics import critical_value, upper_tail
from luckiest._sweep import Estimate, Settings, per_period
from luckiest.data import PanelFacts
from luckiest.sharpe._formulas import (
    MIN_SHARPE,
    expected_max_sharpe,
    min_backtest_length,
    min_track_record_length,
    variance_factor,
)
from luckiest.sharpe._haircuts import Adjustment, adjustments, haircut_at
from luckiest.sharpe._result import SharpeReport

_NORMAL_AND_INDEPENDENT = {"skewness": 0.0, "kurtosis": 3.0, "autocorrelation": 0.0}


class BestEstimate(NamedTuple):
    """The best variant's Sharpe ratio and the inputs for inference on it, all per period."""

    estimate: Estimate
    periods: int
    skewness: float
    kurtosis: float
    trial_variance: float | None  # the variance of all the trials' Sharpe ratios, if known
    adjusted_pvalues: Mapping[Adjustment, float]  # empty if an optimiser chose the variants


def haircut_pvalue(estimate: Estimate | None) -> float:
    """The unadjusted p-value from which a haircut (Harvey and Liu 2015) starts.

    The p-value is two-sided, but is set to 1 if the ratio is not positive. Otherwise a variant with
    a significant loss would count as a discovery. Its small p-value would also make the Holm and
    Benjamini-Yekutieli adjustments more lenient to the other variants.
    """
    if estimate is None or estimate.sharpe <= 0:
        return 1.0
    return 2 * upper_tail(estimate.sharpe / estimate.error, estimate.degrees)


def empty_report(
    facts: PanelFacts, settings: Settings, trials: int, target: float | None
) -> SharpeReport:
    """A report that holds only the data's description and the options.

    `target` is the true per-period Sharpe ratio at which the power will be computed, if any.
    """
    return SharpeReport(
        **facts,
        ddof=settings.ddof,
        annualise=settings.annualise,
        confidence=settings.confidence,
        significance=settings.significance,
        trials=trials,
        target=None if target is None else target * settings.scale,
    )


def with_inference(report: SharpeReport, best: BestEstimate, target: float | None) -> SharpeReport:
    """The report with its interval, PSR, DSR, minimum lengths, power and haircuts.

    These figures need only the summary figures in `best`, and not the returns. They are computed
    per period, and annualised at the end. `target` is the true per-period Sharpe ratio at which to
    compute the power and MinBTL. Without a target, MinBTL uses the observed ratio.
    """
    estimate, trials = best.estimate, report.trials
    sharpe, error, degrees = estimate.sharpe, estimate.error, estimate.degrees
    scale = math.sqrt(report.annualise or 1)
    margin = error * critical_value((1 - report.confidence) / 2, degrees)
    critical_t = critical_value(report.significance, degrees)
    # The expected maximum Sharpe ratio of this many trials, if none has an edge. The DSR tests the
    # observed ratio against that maximum, as the PSR tests it against 0. Both use
    # `estimate.probability_above(x)`, which is the confidence that the true ratio is above x.
    expected_max = estimate.expected_max_sharpe(trials, best.trial_variance)
    report = _with_iid_inference(report, best, scale)

    min_track_record = power = min_backtest = None
    if sharpe > MIN_SHARPE:
        # MinTRL is the length at which the t statistic, sharpe / error, would reach its critical
        # value. The standard error is proportional to 1 / sqrt(periods - 1), so periods - 1 must be
        # multiplied by (critical t / observed t)^2.
        min_track_record = 1 + (best.periods - 1) * (critical_t * error / sharpe) ** 2
    if target is not None:
        power = upper_tail(critical_t - target / error, degrees)
    backtest_target = target or sharpe
    if backtest_target > MIN_SHARPE:
        # The MinBTL formula works in any time unit. So despite the name `annual_target`, a
        # per-period target is valid, and gives a length in periods.
        min_backtest = min_backtest_length(trials, annual_target=backtest_target)
    haircuts = tuple(
        haircut_at(method, pvalue, sharpe * scale, error * scale, degrees)
        for method, pvalue in best.adjusted_pvalues.items()
        if sharpe > 0
    )
    # The DSR uses the larger of the trials' observed variance and the squared standard error.
    trial_variance = estimate.null_trial_variance(best.trial_variance)
    return replace(
        report,
        notes=(*report.notes, *_inference_notes(best, trials, scale)),
        best_periods=best.periods,
        sharpe=sharpe * scale,
        standard_error=error * scale,
        low=(sharpe - margin) * scale,
        high=(sharpe + margin) * scale,
        psr=estimate.probability_above(0),
        min_track_record=min_track_record,
        power=power,
        deflated=estimate.probability_above(expected_max),
        expected_max=expected_max * scale,
        trial_variance=trial_variance * scale**2,
        min_backtest=min_backtest,
        haircuts=haircuts,
        skewness=best.skewness,
        kurtosis=best.kurtosis,
    )


def _with_iid_inference(report: SharpeReport, best: BestEstimate, scale: float) -> SharpeReport:
    """The report with its `_iid` figures, as Bailey and López de Prado (2012, 2014) define them."""
    sharpe = best.estimate.sharpe
    iid = _estimate_from_moments(sharpe, best.periods, best.skewness, best.kurtosis)
    trial_variance = iid.error**2 if best.trial_variance is None else best.trial_variance
    expected_max = expected_max_sharpe(report.trials, trial_variance=trial_variance)
    min_track_record = min_track_record_length(
        sharpe, skewness=best.skewness, kurtosis=best.kurtosis, confidence=1 - report.significance
    )
    return replace(
        report,
        standard_error_iid=iid.error * scale,
        psr_iid=iid.probability_above(0),
        min_track_record_iid=min_track_record,
        deflated_iid=iid.probability_above(expected_max),
        expected_max_iid=expected_max * scale,
        trial_variance_iid=trial_variance * scale**2,
    )


def _inference_notes(best: BestEstimate, trials: int, scale: float) -> list[Note]:
    """Notes on what the inference had to assume or leave out."""
    notes = []
    if trials == 1:
        text = "With one trial nothing is deflated. If this is the best of several, give "
        notes.append(Note("one-trial", text, Option("trials"), "."))
    elif best.trial_variance is None:
        text = (
            "The other trials' Sharpe ratios are unknown, so their standard deviation is assumed to"
            f" equal this ratio's standard error, {best.estimate.error * scale:.3g}."
        )
        notes.append(Note("assumed-variance", text))
    if list(best.adjusted_pvalues) == ["bonferroni"]:
        text = (
            "Only Bonferroni's adjustment is given. The Holm and Benjamini-Yekutieli adjustments"
            " need the results of more than half of the trials."
        )
        notes.append(Note("bonferroni-only", text))
    if best.estimate.sharpe <= 0:
        text = (
            "The Sharpe ratio is not positive, so it has no haircut and no minimum track record"
            " length."
        )
        notes.append(Note("not-positive", text))
    if best.periods < 30:
        text = f"With {best.periods} periods, every figure here is a rough approximation."
        notes.append(Note("few-periods", text))
    return notes


def _estimate_from_moments(
    sharpe: float, periods: int, skewness: float, kurtosis: float, autocorrelation: float = 0.0
) -> Estimate:
    """A Sharpe ratio with a standard error of sqrt(`variance_factor` / (periods - 1))."""
    factor = variance_factor(sharpe, skewness, kurtosis, autocorrelation)
    return Estimate(sharpe, math.sqrt(factor / (periods - 1)), math.inf)


def report_of_claim(
    claim: Mapping[str, float], settings: Settings, target: float | None
) -> SharpeReport:
    """The Sharpe report of a claim. `claim` maps options of `sharpe_report` to their values."""
    annualise, trials = settings.annualise, total_trials(settings.trials, in_data=1)
    if settings.search == "adaptive":
        raise InputError(
            "A claim can be deflated only for a fixed search. Leave out ", Option("search"), "."
        )
    # The ratio may be given per period or per year. An annual ratio is divided by sqrt(annualise).
    sharpe = per_period(
        "sharpe", claim.get("sharpe"), claim.get("annual_sharpe"), annualise, exponent=0.5
    )
    if sharpe is None or "periods" not in claim:
        raise InputError(
            "Give returns, or a claim: ",
            Option("annual_sharpe"),
            " with ",
            Option("annualise"),
            " (or a per-period ",
            Option("sharpe"),
            "), and ",
            Option("periods"),
            ".",
        )
    periods = whole_number("periods", claim["periods"], 2, 10**12)
    variances = claim.get("trial_variance"), claim.get("annual_trial_variance")
    trial_variance = per_period("trial_variance", *variances, annualise, exponent=1)
    figures = {**_NORMAL_AND_INDEPENDENT, **claim}
    skewness, kurtosis = figures["skewness"], figures["kurtosis"]
    estimate = _estimate_from_moments(
        sharpe, periods, skewness, kurtosis, figures["autocorrelation"]
    )
    (adjusted,) = adjustments([haircut_pvalue(estimate)], trials)
    best = BestEstimate(estimate, periods, skewness, kurtosis, trial_variance, adjusted)
    facts = PanelFacts(
        variants=0, periods=periods, first_time=None, last_time=None, observed_periods_a_year=None
    )
    report = empty_report(facts, settings, trials, target)
    return with_inference(replace(report, notes=tuple(_claim_notes(claim))), best, target)


def _claim_notes(claim: Mapping[str, float]) -> list[Note]:
    """Notes on the moments that were assumed, and on a per-period ratio that looks annual."""
    notes = []
    assumed = [
        f"{name} {value:g}" for name, value in _NORMAL_AND_INDEPENDENT.items() if name not in claim
    ]
    if assumed:
        text = f"Assumed {', '.join(assumed)}. Real returns often give a larger standard error."
        notes.append(Note("assumed-moments", text))
    sharpe = float(claim.get("sharpe", 0))
    if abs(sharpe) > 0.5:
        text = f"A Sharpe ratio of {sharpe:g} per period is very high. If it is annual, use "
        notes.append(Note("looks-annual", text, Option("annual_sharpe"), "."))
    return notes
