"""The Sharpe report of a sweep of returns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from luckiest._core import InputError, Note, listed
from luckiest.data import Panel
from luckiest.sharpe._cash import cash_notes
from luckiest.sharpe._description import describe
from luckiest.sharpe._estimate import Estimate, VariantEstimate, best_variant, sample_variance
from luckiest.sharpe._haircuts import Adjustment, adjust_pvalues, defined_adjustments
from luckiest.sharpe._inference import Best, inference_fields, inference_notes, two_sided_pvalue
from luckiest.sharpe._result import SharpeReport, VariantSharpe
from luckiest.sharpe._search import SearchKind
from luckiest.sharpe._series import centre_and_deviation, skewness_and_kurtosis
from luckiest.sharpe._settings import SharpeSettings
from luckiest.sharpe._trades import trade_notes

_LEAST_PERIODS = 4


def sharpe_report_of(
    panel: Panel,
    variants: Mapping[str, VariantEstimate],
    settings: SharpeSettings,
    search: SearchKind,
    chosen: str | None = None,
) -> SharpeReport:
    """`sharpe_report`, given `estimate_variants(panel)`.

    Values that look like percent are not refused here: they get a note in place of a drawdown.
    `chosen` names the variant to report on, if not the one with the best Sharpe ratio.
    """
    report = _for_fixed_variants(panel, variants, settings, chosen)
    return _without_allowance_for_luck(report, search) if search.is_adaptive else report


def _without_allowance_for_luck(report: SharpeReport, search: SearchKind) -> SharpeReport:
    """An optimiser can climb far above the luck of as many fixed trials, so no bar holds."""
    text = f"{search.cause} Nothing can be deflated for such a search. "
    notes = [note for note in report.notes if note.code != "bonferroni-only"]
    return replace(
        report,
        search="adaptive",
        deflated=None,
        deflated_iid=None,
        expected_max=None,
        expected_max_iid=None,
        min_backtest=None,
        haircuts=(),
        table=tuple(
            replace(row, bonferroni=None, holm=None, benjamini_yekutieli=None)
            for row in report.table
        ),
        notes=(*notes, Note("adaptive-search", text, *search.ways_out())),
    )


def _for_fixed_variants(
    panel: Panel,
    variants: Mapping[str, VariantEstimate],
    settings: SharpeSettings,
    chosen: str | None,
) -> SharpeReport:
    short = [name for name, variant in variants.items() if len(variant.returns) < _LEAST_PERIODS]
    if short:
        raise InputError(
            f"Sharpe inference needs at least {_LEAST_PERIODS} periods. These have fewer:"
            f" {listed(short)}."
        )
    estimates = {name: one.sharpe_with_error(settings.ddof) for name, one in variants.items()}
    defined = {name: estimate for name, estimate in estimates.items() if estimate is not None}
    adjusted = _adjusted_pvalues(estimates, settings.trials)
    table = tuple(
        _row(name, len(variant.returns), estimates[name], adjusted[name], settings.scale)
        for name, variant in variants.items()
    )
    notes = [
        *panel.notes,
        *flat_notes([name for name in variants if name not in defined]),
        *cash_notes(list(defined), [estimate.sharpe for estimate in defined.values()]),
    ]
    if not defined:
        return SharpeReport(**panel.facts(), **settings.fields(), table=table, notes=tuple(notes))

    name = chosen if chosen in defined else best_variant(variants)
    winner = variants[name]
    skewness, kurtosis = skewness_and_kurtosis(winner.returns, winner.mean, winner.deviation)
    best = Best(
        estimate=defined[name],
        periods=len(winner.returns),
        skewness=skewness,
        kurtosis=kurtosis,
        trial_variance=sample_variance([estimate.sharpe for estimate in defined.values()]),
        adjusted_pvalues=adjusted[name],
    )
    description, caveats = describe(winner, settings, scale_in_doubt=panel.scale_in_doubt())
    notes += [
        *trade_notes(name, winner.returns, winner.rare_trades),
        *inference_notes(best, settings),
        *caveats,
    ]
    correlation = _mean_correlation(panel, variants)
    return SharpeReport(
        **panel.facts(),
        **settings.fields(),
        **inference_fields(best, settings),
        **description,
        best=name,
        mean_correlation=correlation,
        independent_trials=_independent_trials(settings.trials, correlation),
        table=table,
        notes=tuple(notes),
    )


def _adjusted_pvalues(
    estimates: Mapping[str, Estimate | None], trials: int
) -> dict[str, dict[Adjustment, float]]:
    """By variant, then by method."""
    pvalues = [two_sided_pvalue(estimate) for estimate in estimates.values()]
    methods = defined_adjustments(len(pvalues), trials)
    columns = [adjust_pvalues(pvalues, method=method, trials=trials) for method in methods]
    return {name: dict(zip(methods, row)) for name, row in zip(estimates, zip(*columns))}


def _row(
    name: str,
    periods: int,
    estimate: Estimate | None,
    adjusted: Mapping[Adjustment, float],
    scale: float,
) -> VariantSharpe:
    return VariantSharpe(
        name=name,
        periods=periods,
        sharpe=None if estimate is None else estimate.sharpe * scale,
        standard_error=None if estimate is None else estimate.error * scale,
        pvalue=two_sided_pvalue(estimate),
        bonferroni=adjusted["bonferroni"],
        holm=adjusted.get("holm"),
        benjamini_yekutieli=adjusted.get("benjamini-yekutieli"),
    )


def _mean_correlation(panel: Panel, variants: Mapping[str, VariantEstimate]) -> float | None:
    """Over the periods that all share, and with no work for each pair.

    The sum of n series of unit variance has variance n + n (n - 1) times their mean correlation.
    """
    spans = panel.spans or [range(panel.periods)]
    start, stop = max(span.start for span in spans), min(span.stop for span in spans)
    if stop - start < _LEAST_PERIODS:
        return None
    total, count = [0.0] * (stop - start), 0
    for name, series in zip(panel.names, panel.returns):
        values = series[start:stop]
        deviation = centre_and_deviation(values)[1] if panel.spans else variants[name].deviation
        if deviation:
            total = [so_far + value / deviation for so_far, value in zip(total, values)]
            count += 1
    if count < 2:
        return None
    variance = centre_and_deviation(total)[1] ** 2
    return min(1.0, (variance - count) / (count * (count - 1)))


def _independent_trials(trials: int, correlation: float | None) -> float | None:
    """From 1 for copies to `trials` for unrelated variants (Bailey and López de Prado 2014)."""
    if correlation is None:
        return None
    return min(trials, correlation + (1 - correlation) * trials)


def flat_notes(names: Sequence[str]) -> list[Note]:
    text = f"These do not vary, so they have no Sharpe ratio and cannot win: {listed(names)}."
    return [Note("no-variation", text)] if names else []
