"""One call from returns, or from a claim, to a Sharpe report."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from luckiest._core import InputError, Option, periods_a_year, total_trials
from luckiest.data import analysis, panel_for
from luckiest.sharpe._claim import Claim, per_period, report_of_claim
from luckiest.sharpe._estimate import estimate_variants
from luckiest.sharpe._result import SharpeReport
from luckiest.sharpe._search import Search, search_kind
from luckiest.sharpe._settings import SharpeSettings
from luckiest.sharpe._sweep import sharpe_report_of

if TYPE_CHECKING:
    from luckiest.data import Rows


@analysis
def sharpe_report(
    variants: Any = None,
    *,
    annualise: float | None = None,
    trials: int | None = None,
    search: Search | None = None,
    ddof: int = 1,
    confidence: float = 0.95,
    significance: float = 0.05,
    target: float | None = None,
    annual_target: float | None = None,
    rows: Rows | None = None,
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

    Give one series or a whole sweep as `variants`. Or check a claim: leave `variants` out, and give
    `sharpe` or `annual_sharpe`, `periods`, and whichever later options are known.

    Bailey and López de Prado (2012, 2014), Lo (2002), Harvey and Liu (2015).

    Args:
        variants: returns as fractions, at least 4 periods of each: a Panel, or anything that
            `as_panel` takes. Default: none, for a claim.
        annualise: the periods in a year, such as 252. Default: results are per period.
        trials: how many variants were tried in all, here or not. Default: those in the data, or 1
            for a claim.
        search: "fixed" if all the variants were listed before any was run, or "adaptive" if an
            optimiser chose each from the results so far. Default: adaptive if the source says so
            or the order of the columns shows it. Nothing is deflated after an adaptive search.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population's.
        confidence: the coverage of the two-sided interval from `low` to `high`. Default 0.95.
        significance: the level of the one-sided test behind the printed answer, the track record
            and the power, below 0.5. Default 0.05.
        target: a true per-period Sharpe ratio, above 0, for which to report the power and the
            minimum backtest length. Default: none.
        annual_target: `target` as an annual ratio; it needs `annualise`. Default: none.
        rows: whether each row of an array is one of the "periods" or one of the "variants". An
            array needs it. Default: each inner list is a variant.
        sharpe: the claimed Sharpe ratio, per period. Default: none.
        annual_sharpe: the claimed ratio, annual; it needs `annualise`. Default: none.
        periods: the length of the claimed record, in periods. A claim needs it.
        skewness: of the claim's per-period returns. Default: 0 is assumed.
        kurtosis: of the claim's per-period returns; raw, so 3 if normal. Default: 3 is assumed.
        autocorrelation: of the claim's returns, at lag 1. Default: 0 is assumed.
        trial_variance: the variance of the per-period Sharpe ratios of the claim's trials.
            Default: the claimed ratio's own sampling variance is assumed.
        annual_trial_variance: the variance of their annual ratios; it needs `annualise`.
            Default: none.

    >>> claim = sharpe_report(annual_sharpe=2.5, periods=1250, annualise=250, trials=100,
    ...                       annual_trial_variance=0.5, skewness=-3, kurtosis=10)
    >>> round(claim.deflated, 4)
    0.9004
    """
    annualise = periods_a_year(annualise)
    target = per_period("target", target, annual_target, annualise, power=0.5, above=0)
    claim = Claim(
        sharpe=sharpe,
        annual_sharpe=annual_sharpe,
        periods=periods,
        skewness=skewness,
        kurtosis=kurtosis,
        autocorrelation=autocorrelation,
        trial_variance=trial_variance,
        annual_trial_variance=annual_trial_variance,
    )
    panel = None
    if variants is not None:
        if claimed := list(claim.given()):
            advice = " describes a claim. Give that or returns, not both."
            raise InputError(Option(claimed[0]), advice)
        panel = panel_for(variants, rows, annualise, own_history=True)
        if panel.is_export:
            panel.require_fractions("the drawdown")
    settings = SharpeSettings.checked(
        trials=total_trials(trials, 1 if panel is None else panel.trials),
        annualise=annualise,
        ddof=ddof,
        significance=significance,
        confidence=confidence,
        target=target,
    )
    if panel is None:
        if search not in (None, "fixed"):
            raise InputError(
                "A claim can be deflated only for a fixed search. Leave out ", Option("search"), "."
            )
        return report_of_claim(claim, settings)
    estimates = estimate_variants(panel)
    return sharpe_report_of(panel, estimates, settings, search_kind(panel, estimates, search))
