"""From a checked panel to a comparison report: choose the blocks, observe, resample, report."""

import math
from collections.abc import Iterable, Mapping

from luckiest._core import InputError, Note, Option, Workers, listed, whole_number
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._bootstrap import BootstrapResults, run_bootstrap
from luckiest.comparison._confidence_set import is_in_set
from luckiest.comparison._observed import Lead, Ratio, lead_series, observe_leads, observe_ratio
from luckiest.comparison._result import ComparisonReport, VariantComparison, Winner
from luckiest.comparison._settings import ComparisonSettings
from luckiest.comparison._winner import corrected_sharpe
from luckiest.data import Panel
from luckiest.sharpe import VariantEstimate, cash_notes, first_best, flat_notes, trade_notes

_MOST_WORK = 25 * 10**10  # variants x resamples x blocks: several minutes of one core


def comparison_of(
    panel: Panel,
    variants: Mapping[str, VariantEstimate],
    settings: ComparisonSettings,
    workers: Workers,
) -> ComparisonReport:
    """`compare`, given a panel with its benchmark set aside, and `estimate_variants(panel)`."""
    varying = _varying(panel, variants)
    series = lead_series(varying, panel.benchmark)
    blocking = _blocking(panel, [*varying.values(), *series.values()], settings)
    leads = observe_leads(series, blocking)
    ratios = {name: observe_ratio(one, blocking, settings.ddof) for name, one in varying.items()}
    results = run_bootstrap(leads, ratios, blocking, settings, workers)

    benchmark = VariantEstimate.of(panel.benchmark) if panel.benchmark else None
    benchmark_sharpe = None
    if benchmark is not None and benchmark.varies:
        benchmark_sharpe = benchmark.sharpe(settings.ddof) * settings.scale
    winner = _winner(ratios, blocking, results, settings)
    table = _table(variants, benchmark, leads, ratios, results, settings)
    notes = (
        *panel.notes,
        *flat_notes([name for name in variants if name not in varying]),
        *cash_notes(list(ratios), [ratio.sharpe for ratio in ratios.values()]),
        *trade_notes(winner.name, variants[winner.name].returns),
        *_test_notes(panel, [name for name in varying if name not in leads], blocking, settings),
    )
    return ComparisonReport(
        **panel.facts(),
        notes=notes,
        annualise=settings.annualise,
        ddof=settings.ddof,
        resamples=settings.resamples,
        block_length=blocking.length,
        seed=settings.seed,
        significance=settings.significance,
        confidence=settings.confidence,
        benchmark=panel.benchmark_name,
        against=what_to_beat(panel),
        benchmark_sharpe=benchmark_sharpe,
        spa_pvalue=results.spa_pvalue,
        reality_check_pvalue=results.reality_check_pvalue,
        confidence_set=tuple(
            row.name for row in table if is_in_set(row.confidence_set_pvalue, settings.confidence)
        ),
        winner=winner,
        table=table,
    )


def what_to_beat(panel: Panel) -> str:
    return panel.benchmark_name or ("cash" if panel.in_excess else "zero")


def _varying(panel: Panel, variants: Mapping[str, VariantEstimate]) -> dict[str, VariantEstimate]:
    """In order of name, so that the order of the columns cannot settle a tie."""
    if panel.periods < 20:
        raise InputError(
            f"A block bootstrap needs at least 20 periods, not {panel.periods}. Give more."
        )
    varying = {name: variants[name] for name in sorted(variants) if variants[name].varies}
    if not varying:
        raise InputError(
            "No variant's returns vary, so there is nothing to compare. Check the data."
        )
    return varying


def _blocking(
    panel: Panel, resampled: Iterable[VariantEstimate], settings: ComparisonSettings
) -> Blocking:
    if settings.block_length is None:
        dependence = max(series.block_length for series in resampled)
        blocking = Blocking.automatic(panel.periods, dependence)
    else:
        length = whole_number("block_length", settings.block_length, 1, panel.periods // 3)
        blocking = Blocking.of_length(panel.periods, length)
    # Drawing a block costs as much as 30 variants, and testing a variant as much as 200 blocks.
    work = (len(panel.names) + 30) * settings.resamples * (blocking.blocks + 200)
    if work > _MOST_WORK:
        raise InputError(
            f"{settings.resamples:,} resamples of {blocking.blocks:,} blocks for"
            f" {len(panel.names):,} variants would take too long. Lower ",
            Option("resamples"),
            " or raise ",
            Option("block_length"),
            ".",
        )
    return blocking


def _winner(
    ratios: Mapping[str, Ratio],
    blocking: Blocking,
    results: BootstrapResults,
    settings: ComparisonSettings,
) -> Winner:
    best = first_best([ratio.sharpe for ratio in ratios.values()])
    name, scale = list(ratios)[best], settings.scale
    corrected, low, high = corrected_sharpe(
        list(ratios.values()), best, blocking, results.winner_noise, settings.confidence
    )
    return Winner(name, ratios[name].sharpe * scale, corrected * scale, low * scale, high * scale)


def _table(
    variants: Mapping[str, VariantEstimate],
    benchmark: VariantEstimate | None,
    leads: Mapping[str, Lead],
    ratios: Mapping[str, Ratio],
    results: BootstrapResults,
    settings: ComparisonSettings,
) -> tuple[VariantComparison, ...]:
    """Best Sharpe ratio first, and those that have none last."""
    sharpes = {name: ratio.sharpe * settings.scale for name, ratio in ratios.items()}
    benchmark_mean = 0.0 if benchmark is None else benchmark.mean
    return tuple(
        VariantComparison(
            name=name,
            sharpe=sharpes.get(name),
            mean=(variants[name].mean - benchmark_mean) * (settings.annualise or 1),
            t=leads[name].t if name in leads else None,
            adjusted_pvalue=results.adjusted_pvalues.get(name),
            confidence_set_pvalue=results.confidence_set_pvalues.get(name),
        )
        for name in sorted(variants, key=lambda name: (-sharpes.get(name, -math.inf), name))
    )


def _test_notes(
    panel: Panel, untested: list[str], blocking: Blocking, settings: ComparisonSettings
) -> list[Note]:
    notes = []
    if untested:
        text = f"Not tested, since their lead over the benchmark does not vary: {listed(untested)}."
        notes.append(Note("untested", text))
    if blocking.blocks < 10:
        text = (
            f"Blocks of {blocking.length:,} periods leave only {blocking.blocks} to resample, so"
            " the tests are weak and their p-values rough."
        )
        notes.append(Note("few-bootstrap-blocks", text))
    if panel.benchmark:
        text = (
            "The tests ask for a higher mean than the benchmark's, which more risk alone can give."
        )
        notes.append(Note("higher-mean", text))
    if 1 / (settings.resamples + 1) > settings.significance:
        text = (
            f"With {settings.resamples:,} resamples no p-value can reach"
            f" {settings.significance:g}. Raise "
        )
        notes.append(Note("few-resamples", text, Option("resamples"), "."))
    return notes
