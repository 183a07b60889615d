"""`sharpe_report`, which builds a Sharpe report from returns or from a claim.

A *claim* is a Sharpe ratio given with summary figures, but with no returns. A variant's *lead* is
the series whose Sharpe ratio is reported: its alpha or active return, or its own return if there is
no benchmark. A *sweep* is the variants that one search tried, and its *winner* is the best one.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from operator import mul
from typing import Any

from luckiest._core import InputError, Note, Option, lazy, listed
from luckiest._numerics import LagSums
from luckiest._sweep import (
    Estimate,
    Omega,
    Search,
    SearchKind,
    Settings,
    Sortino,
    Sweep,
    VariantEstimate,
    cash_notes,
    drawdown_of,
    flat_notes,
    mean_and_population_sd,
    per_period,
    sample_variance,
    score_of_series,
    skewness_and_kurtosis,
    trade_notes,
)
from luckiest.data import Panel, Rows, analysis
from luckiest.sharpe._formulas import lo_factor
from luckiest.sharpe._haircuts import Adjustment, adjustments
from luckiest.sharpe._inference import (
    BestEstimate,
    empty_report,
    haircut_pvalue,
    report_of_claim,
    with_inference,
)
from luckiest.sharpe._result import SharpeReport, VariantSharpe

_MIN_PERIODS = 4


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
    """How significant is the best Sharpe ratio here, given its standard error and the number of
    trials?

    The report has the probabilistic and deflated Sharpe ratios and the minimum track record length
    of Bailey and López de Prado (2012, 2014), the annualisation of Lo (2002), and the haircuts of
    Harvey and Liu (2015).

    Give one series or a whole sweep as `variants`. To check a claimed Sharpe ratio for which you
    have no returns, leave `variants` out. Give `periods` and either `sharpe` or `annual_sharpe`,
    and add `skewness`, `kurtosis`, `autocorrelation` and the trials' variance if you know them.

    Args:
        variants: each variant's returns as fractions, for at least 4 periods: a Panel, or anything
            that `as_panel` takes. If a panel has a benchmark, each variant's alpha is used in place
            of its returns. Leave this out to check a claimed Sharpe ratio that has no returns.
        annualise: the periods in a year, such as 252. Default: results are per period.
        trials: how many variants were tried in all, including any that are not in the data.
            Default: the number in the data, or 1 if `variants` is not given.
        search: "fixed" if all the variants were listed before any was run, or "adaptive" if an
            optimiser chose each from the results so far. By default a search counts as adaptive if
            the data's metadata says that an optimiser ran, or if the columns, in order, look like
            an optimiser's successive trials. After an adaptive search, no deflated Sharpe ratio is
            reported.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population
            standard deviation.
        confidence: the coverage of the two-sided interval from `low` to `high`. Default 0.95.
        significance: the level of the one-sided test that the minimum track record length and the
            power refer to. It must be below 0.5. Default 0.05.
        target: a hypothetical true Sharpe ratio, per period and above 0, at which to compute the
            test's power and the minimum backtest length. Default: none.
        annual_target: `target` as an annual ratio; it needs `annualise`. Default: none.
        rows: whether the rows of an array or of nested lists are "periods" or "variants". It is
            required for an array. For nested lists, each inner list is a variant by default.
        sharpe: a claimed per-period Sharpe ratio to check, in place of `variants`. Default: none.
        annual_sharpe: a claimed annual Sharpe ratio to check, in place of `variants`. It needs
            `annualise`. Default: none.
        periods: the length of the track record behind a claimed Sharpe ratio, in periods. It is
            required with `sharpe` or `annual_sharpe`.
        skewness: the skewness of the per-period returns behind a claimed Sharpe ratio. Default: 0
            is assumed.
        kurtosis: the raw kurtosis of the per-period returns behind a claimed Sharpe ratio.
            Default: 3 is assumed, as for normal returns.
        autocorrelation: the lag-1 autocorrelation of the returns behind a claimed Sharpe ratio.
            Default: 0 is assumed.
        trial_variance: for a claimed Sharpe ratio, the variance of the per-period ratios of all the
            trials. By default it is taken to equal the sampling variance of the claimed ratio.
        annual_trial_variance: for a claimed Sharpe ratio, the variance of the annual ratios of all
            the trials. It replaces `trial_variance`, and needs `annualise`. Default: none.

    >>> claim = sharpe_report(annual_sharpe=2.5, periods=1250, annualise=250, trials=100,
    ...                       annual_trial_variance=0.5, skewness=-3, kurtosis=10)
    >>> round(claim.deflated, 4)
    0.9004
    """
    settings = Settings(
        annualise=annualise,
        trials=trials,
        search=search,
        ddof=ddof,
        confidence=confidence,
        significance=significance,
        lead="alpha",  # with a benchmark, use alpha and not active return
    ).checked()
    # An annual target is divided by annualise**0.5. Either form of the target must be above 0.
    target = per_period("target", target, annual_target, settings.annualise, exponent=0.5, above=0)
    figures = {
        "sharpe": sharpe,
        "annual_sharpe": annual_sharpe,
        "periods": periods,
        "skewness": skewness,
        "kurtosis": kurtosis,
        "autocorrelation": autocorrelation,
        "trial_variance": trial_variance,
        "annual_trial_variance": annual_trial_variance,
    }
    claim = {name: figure for name, figure in figures.items() if figure is not None}
    if variants is None:
        return report_of_claim(claim, settings, target)
    if claim:
        first_given = next(iter(claim))
        raise InputError(
            Option(first_given), " describes a claim. Give a claim or returns, not both."
        )
    # The variants may cover different periods, and a variant with a short history is kept.
    sweep = Sweep.open(variants, settings, rows, own_history=True, drops_short_histories=False)
    # Values that look like percentages are refused if they came from a file or a data frame. If
    # they came from plain lists or arrays, the report only omits the drawdown, with a note.
    is_from_file_or_frame = sweep.panel.is_export  # true of any table, whichever tool wrote it
    if is_from_file_or_frame:
        sweep.panel.require_fractions("the drawdown")
    return sharpe_report_of(sweep, target)


def sharpe_report_of(sweep: Sweep, target: float | None = None) -> SharpeReport:
    """The Sharpe report of a sweep. `target` is per period.

    Returns that look like percentages instead of fractions are accepted, since their scale does not
    affect a Sharpe ratio. Percentages cannot be compounded, so the report then has a note in place
    of the maximum drawdown.
    """
    panel, leads, settings = sweep.lead_panel, sweep.leads, sweep.settings
    if short := [name for name, lead in leads.items() if len(lead.returns) < _MIN_PERIODS]:
        raise InputError(
            f"Sharpe inference needs at least {_MIN_PERIODS} periods. These have fewer:"
            f" {listed(short)}."
        )
    estimates = {name: lead.sharpe_with_error(settings.ddof) for name, lead in leads.items()}
    sharpes = {name: estimate.sharpe for name, estimate in estimates.items() if estimate}
    adjusted: dict[str, dict[Adjustment, float]] = {name: {} for name in leads}
    if not sweep.search.is_adaptive:  # no multiple-testing adjustment is valid after an optimiser
        pvalues = list(map(haircut_pvalue, estimates.values()))  # not yet adjusted for the trials
        adjusted = dict(zip(leads, adjustments(pvalues, sweep.trials)))
    report = replace(
        empty_report(panel.facts(), settings, sweep.trials, target),
        table=tuple(
            _variant_row(name, len(lead.returns), estimates[name], adjusted[name], settings.scale)
            for name, lead in leads.items()
        ),
        notes=(
            *panel.notes,
            *flat_notes([name for name in leads if name not in sharpes]),
            # A caution about any variant that is steady enough to be an interest rate.
            *cash_notes(list(sharpes), sharpes.values()),
        ),
    )
    if sharpes and (estimate := estimates[sweep.winner]):
        winner = leads[sweep.winner]
        skewness, kurtosis = skewness_and_kurtosis(winner.returns, winner.mean, winner.deviation)
        best = BestEstimate(
            estimate=estimate,
            periods=len(winner.returns),
            skewness=skewness,
            kurtosis=kurtosis,
            trial_variance=sample_variance(list(sharpes.values())),
            adjusted_pvalues=adjusted[sweep.winner],
        )
        report = _with_winner(report, sweep)
        report = with_inference(report, best, target)
        report = _with_descriptive_statistics(report, sweep)
    if sweep.search.is_adaptive:
        report = _without_deflation(report, sweep.search)
    # The mean correlation is a lazy field. It is added last, because a later `replace` would access
    # every field and so force its computation.
    return report if report.best is None else _with_correlation(report, sweep)


def _with_winner(report: SharpeReport, sweep: Sweep) -> SharpeReport:
    """The report with the winner's name, and a note if its result rests on very few periods."""
    notes = trade_notes(sweep.winner, sweep.leads[sweep.winner], sweep.in_sample)
    return replace(report, notes=(*report.notes, *notes), best=sweep.winner)


def _with_correlation(report: SharpeReport, sweep: Sweep) -> SharpeReport:
    """The report with the mean correlation among the variants, and the trial count it implies.

    Both fields are wrapped in `lazy`, so that the command line can skip computing them if its
    output does not show them. Outside the command line, `lazy` computes its value at once.
    """
    correlation = cache(lambda: _mean_correlation(sweep.lead_panel, sweep.leads))
    return replace(
        report,
        mean_correlation=lazy(correlation),
        independent_trials=lazy(lambda: _independent_trials(sweep.trials, correlation())),
    )


def _without_deflation(report: SharpeReport, search: SearchKind) -> SharpeReport:
    """The report without its multiple-testing corrections, and with a note that says why.

    Deflation assumes that the trials were fixed in advance. An optimiser can reach a Sharpe ratio
    far above the expected maximum of an equal number of fixed trials.
    """
    why_adaptive = search.cause  # a whole sentence
    text = f"{why_adaptive} Nothing can be deflated for such a search. "
    return replace(
        report,
        search="adaptive",
        deflated=None,
        deflated_iid=None,
        expected_max=None,
        expected_max_iid=None,
        min_backtest=None,
        notes=(*report.notes, Note("adaptive-search", text, *search.how_to_test())),
    )


def _variant_row(
    name: str,
    periods: int,
    estimate: Estimate | None,
    adjusted: Mapping[Adjustment, float],
    scale: float,
) -> VariantSharpe:
    """One variant's row of the table. `scale` is sqrt(periods per year), or 1 if not annual."""
    return VariantSharpe(
        name=name,
        periods=periods,
        sharpe=None if estimate is None else estimate.sharpe * scale,
        standard_error=None if estimate is None else estimate.error * scale,
        pvalue=haircut_pvalue(estimate),
        bonferroni=adjusted.get("bonferroni"),
        holm=adjusted.get("holm"),
        benjamini_yekutieli=adjusted.get("benjamini-yekutieli"),
    )


def _mean_correlation(panel: Panel, variants: Mapping[str, VariantEstimate]) -> float | None:
    """The mean pairwise correlation of the variants, over the periods that they all share.

    The pairwise correlations are not computed one by one. Instead, each series is scaled to unit
    variance, and the series are summed. For n series with a mean correlation of rho,

        variance of the sum = n + n (n - 1) rho.

    This equation is solved for rho. The result is None if fewer than two variants vary, or if the
    variants share too few periods.
    """
    # `panel.spans` holds each variant's range of rows. It is None if all variants cover every row.
    spans = panel.spans or [range(panel.periods)]
    start, stop = max(span.start for span in spans), min(span.stop for span in spans)
    if stop - start < _MIN_PERIODS:
        return None
    total, count = [0.0] * (stop - start), 0
    for name, series in zip(panel.names, panel.returns):
        values = series[start:stop]
        deviation = mean_and_population_sd(values)[1] if panel.spans else variants[name].deviation
        if deviation:
            total = [so_far + value / deviation for so_far, value in zip(total, values)]
            count += 1
    if count < 2:
        return None
    variance = mean_and_population_sd(total)[1] ** 2
    return min(1.0, (variance - count) / (count * (count - 1)))


def _independent_trials(trials: int, correlation: float | None) -> float | None:
    """The effective number of independent trials, rho + (1 - rho) * trials.

    Here rho is the mean correlation (Bailey and López de Prado 2014). The number is 1 if the
    variants are duplicates, and `trials` if rho is 0 or negative.
    """
    if correlation is None:
        return None
    return min(trials, correlation + (1 - correlation) * trials)


def _with_descriptive_statistics(report: SharpeReport, sweep: Sweep) -> SharpeReport:
    """The report with the winner's descriptive statistics.

    They are the autocorrelation, the Sharpe ratio with Lo's annualisation, the Sortino and Omega
    ratios, and the maximum drawdown.
    """
    variant, settings = sweep.leads[sweep.winner], sweep.settings
    units_in_doubt = sweep.lead_panel.units_in_doubt()
    returns, annualise = variant.returns, settings.annualise
    periods = len(returns)
    z = [(value - variant.mean) / variant.deviation for value in returns]
    sortino = score_of_series(Sortino(periods), returns, annualise)

    # With no benchmark, the drawdown is computed on the winner's returns before any risk-free rate
    # is subtracted. With a benchmark, it is computed on the returns net of that benchmark.
    drawdown_returns = sweep.account_returns if sweep.benchmark is None else returns

    lo_sharpe, notes = None, []
    if annualise is not None:
        factor = _annualising_factor(z, variant.block_length, annualise)
        if factor is None:
            text = "The autocorrelation is too negative for Lo's annualisation."
            notes.append(Note("no-lo-sharpe", text))
        else:
            lo_sharpe = factor * variant.sharpe(settings.ddof)
    if math.isinf(sortino):
        notes.append(Note("infinite-score", "With no loss, Sortino and Omega are infinite."))
    if units_in_doubt:
        text = "The values look like percent, so the drawdown was not computed. Call as_panel with "
        advice = Option("percent", True), " or ", Option("returns", True), "."
        notes.append(Note("scale-unknown", text, *advice))
    elif min(returns) <= -1:
        notes.append(Note("ruin", "A return of -100% or worse is ruin, so the drawdown is 100%."))

    return replace(
        report,
        notes=(*report.notes, *notes),
        autocorrelation=sum(map(mul, z, z[1:])) / periods,
        lo_sharpe=lo_sharpe,
        sortino=sortino,
        omega=score_of_series(Omega(periods), returns),
        max_drawdown=None if units_in_doubt else drawdown_of(drawdown_returns),
    )


def _annualising_factor(z: list[float], block_length: float, annualise: float) -> float | None:
    """Lo's (2002) annualising factor, from the standardised returns `z`.

    Lo's formula has an autocorrelation for every lag within a year. For daily returns, most of
    those estimates would be noise. So only the first max(11, `block_length`) lags are used.
    `block_length` estimates how many periods the serial dependence lasts, and 11 lags cover a year
    of monthly returns. The number of lags is also kept below the number of periods in a year, and
    is capped at a quarter of the history.
    """
    lags = min(max(11, math.ceil(block_length)), len(z) // 4, math.ceil(annualise) - 1)
    if not lags:
        return lo_factor(annualise, 0.0)
    # `LagSums` is circular, so pad with zeros to keep the end from wrapping round to the start.
    sums = LagSums(z + [0.0] * lags)
    # Each of the next three lines is a weighted sum of the autocorrelations at lags 1 to `lags`.
    tapered = sums.tapered(lags)  # lag k has a weight of lags - k
    untapered = sums.tapered(lags + 1) - tapered  # every lag has a weight of 1
    weighted = tapered + (annualise - lags) * untapered  # lag k has a weight of annualise - k
    return lo_factor(annualise, weighted)
