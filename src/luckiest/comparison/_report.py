"""From a checked panel to a comparison report: choose the blocks, observe, resample, report."""

import math
from collections.abc import Iterable, Mapping

from luckiest._core import InputError, Option, Workers, total_trials, whole_number
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._bootstrap import BootstrapResults, run_bootstrap
from luckiest.comparison._confidence_set import is_in_set
from luckiest.comparison._forecast import Forecast, forecast
from luckiest.comparison._leads import Benchmark, Leads, estimate_leads
from luckiest.comparison._notes import benchmark_notes, bootstrap_notes
from luckiest.comparison._observed import Lead, beta_noises, observe_leads, observe_ratio
from luckiest.comparison._pick import benchmark_as_winner, choose, describe_pick
from luckiest.comparison._result import ComparisonReport, VariantComparison
from luckiest.comparison._settings import ComparisonSettings
from luckiest.data import Panel
from luckiest.sharpe import (
    VariantEstimate,
    cash_notes,
    estimate_difference,
    first_best,
    flat_notes,
    trade_notes,
)

_MOST_WORK = 25 * 10**10  # variants x resamples x blocks: several minutes of one core


def comparison_of(
    panel: Panel,
    variants: Mapping[str, VariantEstimate],
    settings: ComparisonSettings,
    workers: Workers,
    chosen: str | None = None,
    known_leads: Mapping[str, VariantEstimate] | None = None,
) -> ComparisonReport:
    """`compare`, given a panel with its benchmark set aside, and `estimate_variants(panel)`.

    `chosen` is the exact name of the variant to report on, if not the best by Sharpe ratio.
    `known_leads` saves measuring the leads again: see `estimate_leads`.
    """
    trials = total_trials(settings.trials, panel.trials)
    tries = trials / len(panel.names)
    varying = _varying(panel, variants)
    benchmark = None if panel.benchmark is None else Benchmark(panel.benchmark, settings.lead)
    leads = estimate_leads(variants, benchmark, known_leads)
    blocking = _blocking(panel, [*varying.values(), *leads.series.values()], settings)
    noises = beta_noises(leads.series, benchmark, blocking)
    tested = observe_leads(leads.series, blocking, noises)
    ratios = {
        name: observe_ratio(series, blocking, settings.ddof, noises.get(name))
        for name, series in leads.series.items()
    }
    held = choose(ratios, chosen)
    results = run_bootstrap(tested, ratios, blocking, settings, workers)
    table = _table(variants, leads, tested, results, settings)

    market = None if panel.benchmark is None else VariantEstimate.of(panel.benchmark)
    against = what_to_beat(panel)
    notes = [
        *panel.notes,
        *flat_notes([name for name in variants if name not in varying]),
        *cash_notes(list(varying), [one.sharpe(settings.ddof) for one in varying.values()]),
    ]
    difference = None
    if held is not None:
        winner = describe_pick(
            held,
            leads.series,
            ratios,
            blocking,
            results.winner_noise,
            tries,
            settings,
            pvalue=results.spa_pvalues.get(held, 1.0),
            own_sharpe=_sharpe(variants[held], settings),
            beta=leads.betas[held],
        )
        notes += trade_notes(held, leads.series[held].returns, leads.series[held].rare_trades)
        if market is not None:
            difference = estimate_difference(variants[held], market, settings.ddof)
    else:
        beta = None if benchmark is None or benchmark.is_cash else 1.0
        winner = benchmark_as_winner(against, _sharpe(market, settings), beta)
    untested = [name for name in varying if name not in tested]
    notes += bootstrap_notes(untested, blocking, tries, settings)
    notes += benchmark_notes(panel.benchmark_name, benchmark, any_lead=bool(ratios))
    return ComparisonReport(
        **panel.facts(),
        notes=tuple(notes),
        annualise=settings.annualise,
        ddof=settings.ddof,
        trials=trials,
        resamples=settings.resamples,
        block_length=blocking.length,
        seed=settings.seed,
        significance=settings.significance,
        confidence=settings.confidence,
        benchmark=panel.benchmark_name,
        against=against,
        lead="mean" if benchmark is None else benchmark.lead,
        benchmark_sharpe=_sharpe(market, settings),
        sharpe_difference=None if difference is None else difference.sharpe * settings.scale,
        sharpe_difference_error=None if difference is None else difference.error * settings.scale,
        spa_pvalue=min(results.spa_pvalues.values(), default=1.0),
        reality_check_pvalue=results.reality_check_pvalue,
        confidence_set=tuple(
            row.name for row in table if is_in_set(row.confidence_set_pvalue, settings.confidence)
        ),
        winner=winner,
        table=table,
        _most_significant=min(
            tested, key=lambda name: (results.spa_pvalues[name], -tested[name].t), default=None
        ),
    )


def forecast_of_best(
    panel: Panel, variants: Mapping[str, VariantEstimate], trials: int | None
) -> Forecast:
    """What `compare` forecasts by default, with no benchmark. That needs no resamples."""
    tries = total_trials(trials, panel.trials) / len(panel.names)
    varying = _varying(panel, variants).values()
    dependences = [variant.block_length for variant in varying]
    blocking = Blocking.automatic(panel.periods, max(dependences))
    ratios = [observe_ratio(variant, blocking, ddof=1) for variant in varying]
    best = first_best([ratio.sharpe for ratio in ratios])
    return forecast(ratios, dependences, best, blocking, tries)


def what_to_beat(panel: Panel) -> str:
    return panel.benchmark_name or ("cash" if panel.in_excess else "zero")


def _varying(panel: Panel, variants: Mapping[str, VariantEstimate]) -> dict[str, VariantEstimate]:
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


def _sharpe(series: VariantEstimate | None, settings: ComparisonSettings) -> float | None:
    if series is None or not series.varies:
        return None
    return series.sharpe(settings.ddof) * settings.scale


def _table(
    variants: Mapping[str, VariantEstimate],
    leads: Leads,
    tested: Mapping[str, Lead],
    results: BootstrapResults,
    settings: ComparisonSettings,
) -> tuple[VariantComparison, ...]:
    """Best Sharpe ratio first, and those that have none last."""
    rows = [
        VariantComparison(
            name=name,
            sharpe=_sharpe(leads.series.get(name), settings),
            mean=leads.means[name] * (settings.annualise or 1),
            t=tested[name].t if name in tested else None,
            adjusted_pvalue=results.adjusted_pvalues.get(name),
            confidence_set_pvalue=results.confidence_set_pvalues.get(name),
            own_sharpe=_sharpe(variants[name], settings),
            beta=leads.betas[name],
        )
        for name in sorted(variants)
    ]
    return tuple(sorted(rows, key=lambda row: math.inf if row.sharpe is None else -row.sharpe))
