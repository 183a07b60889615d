"""One call from returns, or from a claim, to a Sharpe report."""

import math
from typing import Any

from luckiest._core import (
    InputError,
    Note,
    Option,
    number,
    periods_a_year,
    total_trials,
    whole_number,
)
from luckiest.data import Facts, panel_for
from luckiest.sharpe._estimate import classic_estimate
from luckiest.sharpe._haircuts import METHODS, adjust_pvalues
from luckiest.sharpe._inference import two_sided, with_inference
from luckiest.sharpe._result import SharpeReport
from luckiest.sharpe._sweep import from_returns


def sharpe_report(
    variants: Any = None,
    *,
    annualise: float | None = None,
    trials: int | None = None,
    ddof: int = 1,
    confidence: float = 0.95,
    significance: float = 0.05,
    target: float | None = None,
    annual_target: float | None = None,
    rows: str | None = None,
    sharpe: float | None = None,
    annual_sharpe: float | None = None,
    periods: int | None = None,
    skewness: float | None = None,
    kurtosis: float | None = None,
    autocorrelation: float | None = None,
    trial_variance: float | None = None,
    annual_trial_variance: float | None = None,
) -> SharpeReport:
    """How sure is the best Sharpe ratio here, once its noise and the search for it are counted?

    Give one series or a whole sweep as `variants`, with `trials` if more were tried. Or check a
    claim: leave `variants` out and give `sharpe` or `annual_sharpe`, `periods`, and whichever
    later options are known. `target` is a true Sharpe ratio to report the power against. Inputs
    are per period unless named `annual_`; results are annual if `annualise` is given.

    Bailey and López de Prado (2012, 2014), Lo (2002), Harvey and Liu (2015).

    >>> claim = sharpe_report(annual_sharpe=2.5, periods=1250, annualise=250, trials=100,
    ...                       annual_trial_variance=0.5, skewness=-3, kurtosis=10)
    >>> round(claim.deflated, 4)
    0.9004
    """
    annualise = periods_a_year(annualise)
    claim = {
        "sharpe": sharpe,
        "annual_sharpe": annual_sharpe,
        "periods": periods,
        "skewness": skewness,
        "kurtosis": kurtosis,
        "autocorrelation": autocorrelation,
        "trial_variance": trial_variance,
        "annual_trial_variance": annual_trial_variance,
    }
    given = {name: value for name, value in claim.items() if value is not None}
    aim = _per_period("target", target, annual_target, annualise, power=0.5, above=0)

    def blank(facts: Facts, notes: tuple[Note, ...], seen: int) -> SharpeReport:
        return SharpeReport(
            **facts,
            notes=notes,
            ddof=whole_number("ddof", ddof, 0, 1),
            annualise=annualise,
            confidence=number("confidence", confidence, above=0, below=1),
            significance=number("significance", significance, above=1e-12, below=0.5),
            trials=total_trials(trials, seen),
            target=aim and aim * math.sqrt(annualise or 1),
        )

    if variants is not None:
        if given:
            raise InputError(
                Option(next(iter(given))), " describes a claim. Give that or returns, not both."
            )
        panel = panel_for(variants, rows, annualise, own_history=True)
        if panel.is_export:
            panel.require_fractions("the drawdown")
        return from_returns(blank(panel.facts(), panel.notes, panel.trials), panel)

    ratio = _per_period("sharpe", sharpe, annual_sharpe, annualise, power=0.5)
    if ratio is None or periods is None:
        raise InputError(
            "Give returns, or a claim: ", Option("annual_sharpe"), " with ", Option("annualise"),
            " (or a per-period ", Option("sharpe"), "), and ", Option("periods"), ".",
        )  # fmt: skip
    facts = Facts(
        variants=0,
        periods=whole_number("periods", periods, 2, 10**12),
        first_time=None,
        last_time=None,
        observed_periods_a_year=None,
    )
    variance = _per_period(
        "trial_variance", trial_variance, annual_trial_variance, annualise, power=1
    )
    return _from_claim(blank(facts, _claim_notes(given, ratio), 1), ratio, variance, given)


def _per_period(
    name: str,
    plain: float | None,
    annual: float | None,
    annualise: float | None,
    *,
    power: float,
    above: float = -1e100,
) -> float | None:
    """A figure that has one option for each unit, so that the two cannot be confused."""
    if annual is None:
        return None if plain is None else number(name, plain, above)
    if plain is not None:
        raise InputError("Give ", Option(name), " or ", Option(f"annual_{name}"), ", not both.")
    if annualise is None:
        raise InputError(
            Option(f"annual_{name}"), " needs the periods in a year: add ", Option("annualise"), "."
        )
    return number(f"annual_{name}", annual, above) / math.pow(annualise, power)


def _claim_notes(given: dict[str, float], ratio: float) -> tuple[Note, ...]:
    usual = {"skewness": 0, "kurtosis": 3, "autocorrelation": 0}
    assumed = [f"{name} {value}" for name, value in usual.items() if name not in given]
    notes = []
    if assumed:
        text = f"Assumed {', '.join(assumed)}. Real returns often make a Sharpe ratio less sure."
        notes.append(Note("assumed-moments", text))
    if "sharpe" in given and abs(ratio) > 0.5:
        text = f"A Sharpe ratio of {ratio:g} for each period is very high. If it is annual, use "
        notes.append(Note("looks-annual", text, Option("annual_sharpe"), "."))
    return tuple(notes)


def _from_claim(
    report: SharpeReport, ratio: float, trial_variance: float | None, given: dict[str, float]
) -> SharpeReport:
    skewness, kurtosis = given.get("skewness", 0.0), given.get("kurtosis", 3.0)
    found = classic_estimate(
        ratio, report.periods, skewness, kurtosis, given.get("autocorrelation", 0.0)
    )
    alone = [two_sided(found)]
    return with_inference(
        report,
        found,
        periods=report.periods,
        skewness=skewness,
        kurtosis=kurtosis,
        trial_variance=trial_variance,
        adjusted={m: adjust_pvalues(alone, method=m, trials=report.trials)[0] for m in METHODS},
    )
