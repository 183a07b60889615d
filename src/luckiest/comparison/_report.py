"""Builds the in-sample comparison: chooses the blocks, runs the bootstrap and fills the report.

A variant's *lead* is its alpha or active return over the benchmark, and its *own* returns are those
before the benchmark is subtracted. `Sweep.varying_leads` holds the leads that vary.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from luckiest._core import (
    InputError,
    Note,
    Option,
    counted,
    listed,
    quoted,
    sampled_pvalue,
    whole_number,
)
from luckiest._sweep import (
    Sweep,
    VariantEstimate,
    benchmark_notes,
    cash_notes,
    estimate_difference,
    flat_notes,
    precompute_ewc_terms,
    shrink_short_histories,
    trade_notes,
)
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._bootstrap import BootstrapResults, run_bootstrap, sidak_adjusted
from luckiest.comparison._confidence_set import is_in_set
from luckiest.comparison._forecast import (
    SharpeDriftModel,
    TrueSharpeEstimate,
    shortest_first,
    true_ratios_of,
    winner_true_ratio,
)
from luckiest.comparison._observed import ObservedLead, observed_lead_of, observed_sharpe_of
from luckiest.comparison._result import ComparisonReport, VariantComparison, Winner
from luckiest.comparison._winner import corrected_sharpe

# If a p-value that decides the verdict is close to the significance level, the bootstrap draws this
# many times the usual number of resamples.
_CLOSE_VERDICT_MULTIPLE = 5
_MAX_WORK = 25 * 10**10  # the limit on variants x resamples x blocks: several minutes of CPU time

# The test reduces the winner's mean by conservative corrections (see `TrackRecord.tested_mean`).
# The report has a note on the reduction if (corrected mean / plain mean) is at most this limit.
_MIN_SHARE_WITHOUT_NOTE = 0.75


def compare_in_sample(sweep: Sweep, resamples: int) -> ComparisonReport:
    """Test every variant on the sweep's in-sample periods, and forecast each."""
    panel, settings, benchmark = sweep.in_sample, sweep.settings, sweep.benchmark
    varying, drift = _varying_variants(sweep), SharpeDriftModel.of(sweep)
    # Find the winner before the slow work, so that an invalid `pick` option fails early.
    winner_lead_varies = sweep.winner_lead_varies
    # Sharpe ratios get equal-weighted cosine (EWC) standard errors. Histories of equal length share
    # a cached cosine basis, so the variants are sorted by the length of their history.
    names = shortest_first(sweep.varying_leads)
    precompute_ewc_terms([sweep.varying_leads[name] for name in names], sweep.workers)
    blocking, tested, results = bootstrap_sweep(sweep, resamples, names)
    # Estimate the true Sharpe ratio of each lead that varies.
    true_ratios = (
        true_ratios_of(sweep, sweep.leads, picks=sweep.varying_leads) if winner_lead_varies else {}
    )
    forecasts = {
        name: drift.forecast(true_ratio, settings.years) for name, true_ratio in true_ratios.items()
    }
    table = _table(sweep, tested, results, forecasts)

    own = sweep.own[sweep.winner]
    # The benchmark's statistics, over the periods in which the winner has returns.
    market = (
        None if panel.benchmark is None else VariantEstimate(own.in_own_periods(panel.benchmark))
    )
    few_period_notes, difference, unhedged_sharpe_estimate = [], None, None
    if winner_lead_varies:
        winner = _winner(sweep, forecasts[sweep.winner], results)
        few_period_notes = trade_notes(sweep.winner, sweep.leads[sweep.winner], panel)
        # `outlook` simulates the winner's own future returns, so it needs the true Sharpe ratio of
        # those returns, and not of the lead.
        unhedged_sharpe_estimate = (
            true_ratios[sweep.winner] if benchmark is None else winner_true_ratio(sweep, sweep.own)
        )
        if market is not None:
            difference = estimate_difference(own, market, settings.ddof)
    else:
        winner = _benchmark_as_winner(sweep, market)
    return ComparisonReport(
        **panel.facts(),
        notes=(
            *_data_notes(sweep, varying),
            *few_period_notes,
            *(_correction_notes(sweep) if winner_lead_varies else []),
            *_ended_notes(sweep.winner, own),
            *drift.notes(),
            *_untested_notes(sweep, [name for name in varying if name not in tested]),
            *_bootstrap_notes(sweep, blocking, results.resamples),
            *benchmark_notes(benchmark),
            *_no_lead_notes(sweep),
        ),
        annualise=settings.annualise,
        ddof=settings.ddof,
        trials=sweep.trials,
        resamples=results.resamples,
        block_length=blocking.length,
        seed=settings.seed,
        significance=settings.significance,
        fdr=settings.fdr,
        confidence=settings.confidence,
        years=None if drift.periods_per_year is None else settings.years,
        half_life=None if drift.is_constant else drift.half_life,
        benchmark=panel.benchmark_name,
        benchmarks=tuple(panel.benchmarks),
        against=sweep.against,
        lead="mean" if benchmark is None else benchmark.lead,
        benchmark_sharpe=settings.reported_sharpe(market),
        sharpe_difference=None if difference is None else difference.sharpe * settings.scale,
        sharpe_difference_error=None if difference is None else difference.error * settings.scale,
        spa_pvalue=results.spa_pvalue,
        reality_check_pvalue=results.reality_check_pvalue,
        confidence_set=tuple(
            row.name for row in table if is_in_set(row.confidence_set_pvalue, settings.confidence)
        ),
        discoveries=tuple(row.name for row in table if row.name in results.discoveries),
        winner=winner,
        table=table,
        _most_significant=min(
            tested, key=lambda name: (results.adjusted_pvalues[name], -tested[name].t), default=None
        ),
        _unhedged_sharpe_estimate=unhedged_sharpe_estimate,
        _null=results.null,  # the bootstrap's null distribution of the t statistics
        _rests_on_few_periods=bool(few_period_notes),
    )


def bootstrap_sweep(
    sweep: Sweep, resamples: int, sharpe_names: Sequence[str]
) -> tuple[Blocking, dict[str, ObservedLead], BootstrapResults]:
    """Choose the blocks, compute each variant's sample statistics, and run the bootstrap.

    It returns the blocks, the leads that could be tested, and the results. The mean of every
    testable lead is resampled. Sharpe ratios are resampled only for `sharpe_names`.
    """
    settings, leads, workers = sweep.settings, sweep.varying_leads, sweep.workers
    blocking = _blocking(sweep, list(leads.values() or _varying_variants(sweep).values()))
    affordable = _affordable_resamples(len(sweep.in_sample.names), resamples, blocking)
    user_set_resamples = bool(settings.resamples)
    resamples_if_close = (
        resamples
        if user_set_resamples
        else min(_CLOSE_VERDICT_MULTIPLE * (resamples + 1) - 1, affordable)
    )
    records = list(map(sweep.track_record, leads))
    observed = workers.each("means", partial(observed_lead_of, blocking=blocking), records)
    tested = {name: lead for name, lead in zip(leads, observed) if lead}
    work = partial(observed_sharpe_of, blocking=blocking, ddof=settings.ddof)
    sharpe_leads = [leads[name] for name in sharpe_names]
    ratios = dict(zip(sharpe_names, workers.each("ratios", work, sharpe_leads)))
    results = run_bootstrap(tested, ratios, blocking, resamples, resamples_if_close, sweep)
    return blocking, tested, results


def _winner(sweep: Sweep, forecast: TrueSharpeEstimate, results: BootstrapResults) -> Winner:
    """The winner's figures, in the report's units."""
    name, settings, scale = sweep.winner, sweep.settings, sweep.settings.scale
    low, high = forecast.range(settings.confidence)
    largest_error = results.winner_noise  # each resample's largest error in any Sharpe ratio
    hedge = sweep.hedges[name]  # the winner's lead, with its betas to the benchmarks
    return Winner(
        name=name,
        sharpe=sweep.leads[name].sharpe(settings.ddof) * scale,
        corrected=corrected_sharpe(sweep, largest_error) * scale,
        low=low * scale,
        high=high * scale,
        expected=forecast.expected * scale,
        uncertainty=forecast.uncertainty * scale,
        pvalue=results.adjusted_pvalues.get(name, 1.0),
        own_sharpe=settings.reported_sharpe(sweep.own[name]),
        beta=hedge.beta,
        betas=hedge.betas,
    )


def _benchmark_as_winner(sweep: Sweep, market: VariantEstimate | None) -> Winner:
    """A `Winner` that describes the benchmark, used when no variant's lead varies.

    The benchmark's lead over itself is exactly 0.
    """
    return Winner(
        name=sweep.against,  # the benchmark's name
        sharpe=0.0,
        corrected=0.0,
        low=0.0,
        high=0.0,
        expected=0.0,
        uncertainty=0.0,
        pvalue=1.0,
        own_sharpe=sweep.settings.reported_sharpe(market),
        beta=None if sweep.hedges[sweep.winner].beta is None else 1.0,
    )


def _varying_variants(sweep: Sweep) -> dict[str, VariantEstimate]:
    """The variants whose own returns vary, by name. It refuses data that cannot be compared."""
    panel = sweep.in_sample
    if panel.periods < 20:
        raise InputError(
            f"A block bootstrap needs at least 20 periods, not {panel.periods}. Give more."
        )
    if not sweep.varying_own_returns:
        raise InputError(
            "No variant's returns vary, so there is nothing to compare. Check the data."
        )
    return sweep.varying_own_returns


def _blocking(sweep: Sweep, resampled: Collection[VariantEstimate]) -> Blocking:
    """The bootstrap's blocks. Their length is the user's, or else is chosen from these series."""
    periods, length = sweep.in_sample.periods, sweep.settings.block_length
    if length is None:
        return Blocking.automatic(periods, resampled)
    return Blocking.of_length(periods, whole_number("block_length", length, 1, periods // 3))


def _affordable_resamples(variants: int, resamples: int, blocking: Blocking) -> int:
    """The most resamples that may be drawn when a p-value is close to the significance level.

    Those extra resamples are optional, so they are drawn only up to 1/20 of `_MAX_WORK` in total.
    An error is raised if even the usual number, `resamples`, would need more than `_MAX_WORK`.
    """
    # Each resample adds up one number per variant per block. On top of that, drawing a block costs
    # about 30 such additions, and testing a variant costs about 200.
    work = (variants + 30) * (blocking.block_count + 200)
    if work * resamples > _MAX_WORK:
        raise InputError(
            f"{resamples:,} resamples of {blocking.block_count:,} blocks for {variants:,} variants"
            " would take too long. Lower ",
            Option("resamples"),
            " or raise ",
            Option("block_length"),
            ".",
        )
    return _MAX_WORK // 20 // work


def _table(
    sweep: Sweep,
    tested: Mapping[str, ObservedLead],
    results: BootstrapResults,
    forecasts: Mapping[str, TrueSharpeEstimate],
) -> tuple[VariantComparison, ...]:
    """One row per variant, from the highest Sharpe ratio to the lowest.

    A short history is more often lucky. So, for the ordering only, a positive ratio is multiplied
    by sqrt(the variant's periods / the longest history's periods). Variants with no ratio go last.
    """
    settings = sweep.settings
    rows = [
        VariantComparison(
            name=name,
            sharpe=settings.reported_sharpe(hedge.lead),
            mean=hedge.mean * (settings.annualise or 1),
            t=tested[name].t if name in tested else None,
            adjusted_pvalue=results.adjusted_pvalues.get(name),
            confidence_set_pvalue=results.confidence_set_pvalues.get(name),
            own_sharpe=settings.reported_sharpe(sweep.own[name]),
            beta=hedge.beta,
            betas=hedge.betas,
            periods=len(hedge.lead.returns),
            expected=forecasts[name].expected * settings.scale if name in forecasts else None,
        )
        for name, hedge in sorted(sweep.hedges.items())
    ]
    sharpes = {row.name: row.sharpe for row in rows if row.sharpe is not None}
    ranking_scores = shrink_short_histories(
        sharpes, {row.name: row.periods for row in rows}, "sharpe"
    )
    return tuple(sorted(rows, key=lambda row: -ranking_scores.get(row.name, -math.inf)))


def _data_notes(sweep: Sweep, varying: Mapping[str, VariantEstimate]) -> list[Note]:
    """The panel's own notes, and notes on variants that are constant or as steady as cash."""
    panel = sweep.in_sample
    flat = [name for name in panel.names if name not in varying]
    sharpes = [variant.sharpe(sweep.settings.ddof) for variant in varying.values()]
    return [*panel.notes, *flat_notes(flat), *cash_notes(list(varying), sharpes)]


def _no_lead_notes(sweep: Sweep) -> list[Note]:
    """A note if every variant is only a copy of the benchmark."""
    name = listed(list(sweep.panel.benchmarks))
    text = f"No variant's alpha or active return varies, so {name} itself stands as the winner."
    return [] if sweep.varying_leads else [Note("no-lead", text)]


def _correction_notes(sweep: Sweep) -> list[Note]:
    """A note if the winner's closed trades may hide a beta, or if the test discounts its mean.

    A record of closed trades books each profit only on exit, so a regression cannot find its beta.

    The test uses a conservative mean in place of the plain mean: see `TrackRecord.tested_mean`. A
    small discount gets no note.
    """
    record, winner = sweep.track_record(sweep.winner), quoted(sweep.winner)
    if record.return_of_hidden_beta() > 0:
        text = (
            f"The returns of {winner} look like closed trades, which hide their beta. So the test"
            " assumes the highest beta that their volatility permits. For a more powerful test,"
            " give returns that are marked to market."
        )
        return [Note("hidden-beta", text)]
    mean = record.lead.mean
    share_counted = max(0.0, record.tested_mean() / mean) if mean > 0 else 1.0
    if share_counted > _MIN_SHARE_WITHOUT_NOTE:
        return []
    what = "alpha" if record.exposures else "mean return"  # `exposures` lists the hedged benchmarks
    text = (
        f"The test counts only {share_counted:.0%} of the {what} of {winner} as evidence, so its t"
        " is lower than a plain t statistic. The rest could come from exposure or risk that changed"
        " with the market, which can flatter a trading rule that has no edge."
    )
    return [Note("corrected-t", text)]


def _untested_notes(sweep: Sweep, untested: Sequence[str]) -> list[Note]:
    """Notes that say why these variants, whose own returns vary, have no p-value."""
    never_lost = [name for name in untested if not sweep.track_record(name).has_lost]
    constant = [name for name in untested if name not in never_lost]
    notes = []
    if never_lost:
        text = (
            "Not tested, since a record with almost no losses does not show how large a loss can"
            f" be: {listed(never_lost)}. If these are closed trades, mark the open positions to"
            " market."
        )
        if sweep.winner in never_lost:
            notes.append(Note("never-lost", text, is_caveat=True))
        else:
            notes.append(Note("untested", text))
    if constant:
        text = f"Not tested, since their alpha or active return does not vary: {listed(constant)}."
        notes.append(Note("untested", text))
    return notes


def _ended_notes(name: str, own: VariantEstimate) -> list[Note]:
    """A caution if the winner's history ends before the data does."""
    if not own.history:  # the winner has a return in every period
        return []
    data_end, winner_end = own.history.periods, own.history.runs[-1].stop
    periods_after = data_end - winner_end
    text = (
        f"The history of {quoted(name)} ends {counted(periods_after, 'period')} before the data"
        " does. Its forecast starts where its own history ends, and not today."
    )
    return [Note("history-ended", text, is_caveat=True)] if periods_after else []


def _bootstrap_notes(sweep: Sweep, blocking: Blocking, resamples: int) -> list[Note]:
    """Cautions if there are too few blocks, or too few resamples, for a useful test."""
    significance = sweep.settings.significance
    notes = []
    if blocking.block_count < 10:
        text = (
            f"Blocks of {blocking.length:,} periods leave only {blocking.block_count} blocks to"
            " resample, so the tests have little power and their p-values are rough."
        )
        notes.append(Note("few-bootstrap-blocks", text, is_caveat=True))
    smallest_pvalue = sampled_pvalue(as_extreme=0, draws=resamples)
    # The Šidák adjustment accounts for any trials that were run but are not in the data.
    if sidak_adjusted(smallest_pvalue, sweep.trials_per_variant) > significance:
        text = f"With {resamples:,} resamples no p-value can reach {significance:g}. Raise "
        notes.append(Note("few-resamples", text, Option("resamples"), ".", is_caveat=True))
    return notes
