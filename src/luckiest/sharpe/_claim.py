"""The Sharpe report of a claim: summary figures, with no returns behind them."""

import math
from typing import NamedTuple

from luckiest._core import InputError, Note, Option, number, whole_number
from luckiest.sharpe._estimate import classic_estimate
from luckiest.sharpe._haircuts import adjust_pvalues, defined_adjustments
from luckiest.sharpe._inference import Best, inference_fields, inference_notes, two_sided_pvalue
from luckiest.sharpe._result import SharpeReport
from luckiest.sharpe._settings import SharpeSettings

_NORMAL_AND_INDEPENDENT = {"skewness": 0.0, "kurtosis": 3.0, "autocorrelation": 0.0}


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


def report_of_claim(claim: Claim, settings: SharpeSettings) -> SharpeReport:
    annualise = settings.annualise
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
        method: adjust_pvalues(pvalues, method=method, trials=settings.trials)[0]
        for method in defined_adjustments(1, settings.trials)
    }
    best = Best(estimate, periods, skewness, kurtosis, trial_variance, adjusted)
    return SharpeReport(
        variants=0,
        periods=periods,
        first_time=None,
        last_time=None,
        observed_periods_a_year=None,
        **settings.fields(),
        **inference_fields(best, settings),
        notes=(*_claim_notes(claim), *inference_notes(best, settings)),
    )


def per_period(
    name: str,
    plain: float | None,
    annual: float | None,
    annualise: float | None,
    *,
    power: float,
    above: float = -1e100,
) -> float | None:
    """A figure that has one option for each unit, so that the two cannot be confused.

    The annual figure is the plain one times `annualise` to this `power`.
    """
    if annual is None:
        return None if plain is None else number(name, plain, above)
    if plain is not None:
        raise InputError("Give ", Option(name), " or ", Option(f"annual_{name}"), ", not both.")
    if annualise is None:
        raise InputError(
            Option(f"annual_{name}"), " needs the periods in a year: add ", Option("annualise"), "."
        )
    return number(f"annual_{name}", annual, above) / math.pow(annualise, power)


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
