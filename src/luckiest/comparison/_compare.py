"""`compare`, which tests a sweep's variants in sample, or tests its winner on a holdout.

A variant's *lead* is its alpha or active return over the benchmark. A *ledger* records the trials
of a search, and hides a holdout from that search. Each test on that holdout is a *look*, and the
ledger counts the looks. A look by `compare` *spends* the holdout: a trial that is recorded after
that look can be tested only on newer periods.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from luckiest._core import InputError, Note, Progress, Window, Workers, counted, number, quoted
from luckiest._sweep import HALF_LIFE, LeadChoice, Search, Settings, Sweep, recording_looks
from luckiest.comparison._null import NullDistribution
from luckiest.comparison._report import bootstrap_sweep, compare_in_sample
from luckiest.comparison._result import ComparisonReport, UnseenTest
from luckiest.data import Rows, analysis
from luckiest.sharpe import implausible_sharpe_of, periods_per_year_of

if TYPE_CHECKING:
    from concurrent.futures import Executor


@analysis
def compare(
    variants: Any,
    *,
    annualise: float | None = None,
    benchmark: object = None,
    lead: LeadChoice = "alpha",
    pick: object = None,
    trials: int | None = None,
    search: Search | None = None,
    unseen: Window | float | None = None,
    sweep: str | None = None,
    years: float = 1,
    half_life: float = HALF_LIFE,
    resamples: int | None = None,
    block_length: int | None = None,
    significance: float = 0.05,
    fdr: float = 0.1,
    confidence: float = 0.9,
    ddof: int = 1,
    seed: int = 0,
    rows: Rows | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> ComparisonReport:
    """Does any variant beat the benchmark after allowing for the search, and what Sharpe ratio
    should you expect from the best?

    It runs White's (2000) Reality Check, Hansen's (2005) test for superior predictive ability
    (SPA), the Romano-Wolf (2005) stepdown and Benjamini-Hochberg (1995). The confidence set follows
    Edwards and Hsu (1983), and the winner's-curse correction follows Andrews, Kitagawa and
    McCloskey (2024). `docs/methods/edge.md` lists the differences from those papers.

    Args:
        variants: each variant's returns, over at least 20 periods, with gains positive. Give a
            Panel, a Ledger, or anything that `as_panel` takes.
        annualise: the periods in a year, such as 252. Default: figures are per period.
        benchmark: what to beat: the name of a column, which then does not count as a variant, or a
            series of returns as fractions. Give several benchmarks as a list of names, a frame or a
            mapping. Default: the panel's own benchmark, or else zero.
        lead: how outperformance of the benchmark is measured. "alpha" (the default) is the
            variant's return minus its beta times the benchmark's return. "mean" is the active
            return: the variant's return minus the benchmark's. If the benchmark is like cash, in
            that its return is never negative or never varies, the active return is always used.
        pick: the variant that you intend to trade. Give its name, or the key or column label that
            it has in your data, such as the tuple (10, 50). The report's `winner` then describes
            that variant. Default: the variant with the best Sharpe ratio. If histories differ in
            length, positive ratios are ranked by ratio times sqrt(periods).
        trials: how many variants were tried in all. Trials that are not in the data lower the
            winner's forecast and raise `edge_pvalue`. Default: the number in the data.
        search: "fixed" if all the variants were listed before any was run, or "adaptive" if an
            optimiser chose each variant from the results of earlier ones. An adaptive search needs
            a holdout. The default is "adaptive" if the data's metadata says that an optimiser ran,
            or if the order of the columns looks like an optimiser's successive trials. Otherwise it
            is "fixed".
        unseen: the holdout, which the search never saw: a window such as "2025-01-01..", or a share
            of the history, such as 0.3 for the last 30%. The winner is chosen on the other periods,
            and is tested and forecast on the holdout. Default: none. If `variants` is a Ledger with
            a holdout, that holdout is used. Trials that the Ledger records after this call can then
            be tested only on newer periods.
        sweep: the name of the ledger's sweep to compare. Default: the sweep with the best score.
        years: how many years ahead the forecast looks. Default 1.
        half_life: how fast the forecast assumes that a true Sharpe ratio decays: the number of
            years over which its autocorrelation falls to one half. Give `inf` for a ratio that
            never changes. Default 12. To set `years` or a finite `half_life`, you need `annualise`
            or dates.
        resamples: how many histories the bootstrap draws, from 19 to a million. A bootstrap p-value
            is never below 1 / (resamples + 1). Default: 999, or 4,999 for a single trial with no
            holdout. The default is raised if it is too few to reach `significance` after the
            correction for `trials`. It is also raised if a p-value that decides the verdict is
            close to `significance`.
        block_length: how many consecutive periods are resampled together, up to a third of the
            history. Default: chosen from the serial correlation of the returns.
        significance: the highest p-value that counts as significant. Default 0.05.
        fdr: the false discovery rate: the share of `discoveries` that may have no edge, on average.
            It must be below 0.5. Default 0.1.
        confidence: the confidence level of the forecast's range, and of the set of variants that
            may be the best. It must be above 0.5. Default 0.9.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population's.
        seed: the bootstrap's random seed, a whole number. The same seed gives the same resamples,
            with or without an `executor`. Default 0.
        rows: "periods" if each row of an array is a period, or "variants" if each row is a variant.
            It is required for an array. For a list of lists, the default is "variants".
        executor: a `concurrent.futures` executor, to draw the resamples in parallel. Default: none.
        progress: called as `progress(stage, done, total)` after each task. Default: none.

    >>> from random import Random
    >>> random = Random(1)
    >>> sweep = {name: [random.gauss(mean, 0.01) for _ in range(500)]
    ...          for name, mean in [("real", 0.003), ("noise", 0), ("more noise", 0)]}
    >>> report = compare(sweep)
    >>> report.spa_pvalue, report.confidence_set
    (0.001, ('real',))
    """
    settings = Settings(
        annualise=annualise,
        benchmark=benchmark,
        lead=lead,
        pick=pick,
        trials=trials,
        search=search,
        unseen=unseen,
        sweep=sweep,
        years=years,
        half_life=half_life,
        resamples=resamples,
        block_length=block_length,
        significance=significance,
        fdr=fdr,
        confidence=confidence,
        ddof=ddof,
        seed=seed,
    ).checked()
    opened = Sweep.open(
        variants, settings, rows, Workers(executor, progress), takes_ledger=True, own_history=True
    )
    if opened.panel.unseen is None and opened.search.is_adaptive:
        consequence = (
            "The optimiser has fitted the noise in these periods, so no test on them is valid."
        )
        raise opened.search.refusal(consequence)
    report = comparison_of(opened)
    return replace(report, notes=(*report.notes, *_too_good_notes(opened, report)))


def _too_good_notes(sweep: Sweep, report: ComparisonReport) -> list[Note]:
    """A caution if the winner's Sharpe ratio is so extreme that an audit would question it."""
    periods_per_year = periods_per_year_of(sweep)
    if periods_per_year is None:
        return []
    extreme = implausible_sharpe_of(sweep, periods_per_year)
    if extreme is None and report.unseen is not None:
        extreme = implausible_sharpe_of(sweep.holdout, periods_per_year)
    if extreme is None:
        return []
    text = (
        f"{quoted(sweep.winner)} has an annual Sharpe ratio of {extreme.sharpe:,.1f}"
        f"{' net of the benchmark' if extreme.is_lead else ''}, which is too"
        f" {'good' if extreme.sharpe > 0 else 'bad'} to be true. Look for look-ahead, missing costs"
        " or stale prices before you rely on any figure here."
    )
    return [Note("too-good", text, is_caveat=True)]


def comparison_of(sweep: Sweep) -> ComparisonReport:
    """Compare a sweep's variants, or test its winner on the holdout if it has one.

    If the holdout belongs to a ledger, this function records the look in that ledger. So any report
    that shows figures from a holdout must call this function.

    The look is recorded only when the outermost `with recording_looks()` block ends without an
    error. A caller that computes more from the holdout must wrap all its work in such a block, so
    that a failure in that work does not count as a look.
    """
    number("confidence", sweep.settings.confidence, above=0.5, below=1 - 1e-9)
    resamples = resamples_for(sweep)
    # A winner that only copies the benchmark has nothing to test. In that case the holdout is not
    # read, and the in-sample report explains why.
    if sweep.panel.unseen is not None and sweep.varying_leads and sweep.winner_lead_varies:
        with recording_looks() as looks:
            report = _on_holdout(sweep, resamples)
            looks.append(sweep.record_look)  # to be called when the outermost block ends
    else:
        report = compare_in_sample(sweep, resamples)
    return replace(
        report, winner_parameters=sweep.winner_parameters if sweep.winner_lead_varies else {}
    )


def resamples_for(sweep: Sweep) -> int:
    """The number of resamples to draw: the user's, or else from 999 to 19,999.

    The smallest possible p-value is 1 / (resamples + 1), and the adjustment for trials that are not
    in the data makes it larger. The default aims for enough resamples to keep that smallest
    adjusted p-value below `significance` / 5.
    """
    trials_per_variant = 1 if sweep.panel.unseen else sweep.trials_per_variant
    needed = math.ceil(5 * trials_per_variant / sweep.settings.significance)
    # For a single trial, an audit says how large a search its result would survive. That needs a
    # p-value that can be very small, and so needs more resamples.
    if sweep.trials == 1 and not sweep.panel.unseen:
        needed = max(needed, 4_999)
    return sweep.settings.resamples or min(max(999, needed), 19_999)


def _on_holdout(sweep: Sweep, resamples: int) -> ComparisonReport:
    """Test the in-sample winner alone on the holdout.

    The search never saw the holdout, so the winner's returns there are fresh evidence, and the
    p-value normally needs no adjustment for the number of trials. It is adjusted in only two cases:

    - With a ledger, the p-value is adjusted for the other looks at the holdout.
    - Without a ledger, the user may have seen the holdout before naming a `pick`. So if the pick is
      not the in-sample top scorer, its p-value is adjusted for all the variants, by a bootstrap of
      their holdout returns.
    """
    winner_only = sweep.holdout  # a sweep of the winner alone, on the holdout periods
    terms = sweep.look_terms  # the ledger's rules for this look, or None without a ledger
    own_returns = winner_only.own[sweep.winner]
    if not own_returns.varies:
        sweep.record_look()  # like a result, this error reveals something about the holdout
        raise InputError(
            f"The winner, {quoted(sweep.winner)}, does not move in the holdout, so there is"
            " nothing to test. Add newer periods, in which it trades."
        )
    report = compare_in_sample(winner_only, resamples)
    pvalue = report.spa_pvalue
    notes = []
    if terms is not None:
        # A ledger uses a t test. With a bootstrap, the user could retry a failure with a new seed.
        pvalue, adjusted = sweep.ledger_pvalues(terms)  # raw, and adjusted for the looks
        report = _with_adjusted_pvalue(report, adjusted, null=None)
    elif (rivals := sweep.rivals_on_holdout) is not None and rivals.winner_lead_varies:
        # The pick is not the top scorer. `rivals` is a sweep of all the variants on the holdout.
        *_, results = bootstrap_sweep(rivals, resamples_for(rivals), [sweep.winner])
        adjusted = max(pvalue, results.adjusted_pvalues.get(sweep.winner, 1.0))
        report = _with_adjusted_pvalue(report, adjusted, results.null)
        notes.append(_pick_note(sweep))

    # `rows_to_test` is the unspent part of the holdout, less an embargo beside the in-sample rows.
    embargoed_periods = len(sweep.unspent_rows) - len(sweep.rows_to_test)
    test = UnseenTest(
        first_time=report.first_time,
        last_time=report.last_time,
        periods=report.periods,
        gap=embargoed_periods,
        sharpe=report.winner.sharpe,
        pvalue=pvalue,
        looks=terms.looks if terms else None,
        distinct_looks=terms.distinct_looks if terms else None,
        budget_share=terms.share if terms else None,  # this look's share of `significance`
    )
    winner = report.winner
    # The winner is reported with its in-sample Sharpe ratio. But if it only copied the benchmark on
    # the holdout, `report.winner` is a placeholder for the benchmark, and is left as it is.
    if winner_only.winner_lead_varies:
        in_sample_sharpe = sweep.leads[sweep.winner].sharpe(sweep.settings.ddof)
        winner = replace(winner, sharpe=in_sample_sharpe * sweep.settings.scale)
    return replace(
        report,
        **sweep.panel.facts(),
        notes=(*report.notes, *notes, *_holdout_notes(test)),
        trials=sweep.trials,
        confidence_set=(),
        discoveries=(),
        winner=winner,
        unseen=test,
    )


def _with_adjusted_pvalue(
    report: ComparisonReport, pvalue: float, null: NullDistribution | None
) -> ComparisonReport:
    """A one-variant report with each p-value replaced by `pvalue`.

    `null` is the bootstrap distribution that gave `pvalue`, or None if a t test gave it.
    """
    (row,) = report.table
    if row.adjusted_pvalue is not None:
        row = replace(row, adjusted_pvalue=pvalue)
    return replace(
        report,
        spa_pvalue=pvalue,
        reality_check_pvalue=pvalue,
        winner=replace(report.winner, pvalue=pvalue),
        table=(row,),
        _null=null,
    )


def _pick_note(sweep: Sweep) -> Note:
    """The caution for a pick that the holdout may have guided."""
    text = (
        f"Your pick is not the in-sample winner, {quoted(sweep.top_scorer)}, so the holdout may"
        " have guided your choice. The pick's p-value is adjusted for all the trials, but its"
        " forecast is not."
    )
    return Note("pick-saw-holdout", text, is_caveat=True)


def _holdout_notes(test: UnseenTest) -> list[Note]:
    """Notes on the periods that were embargoed, and on how the test spends a ledger's holdout."""
    notes = []
    if test.gap:
        text = (
            f"Left out {counted(test.gap, 'holdout period')} next to the in-sample periods, since"
            " serial dependence can carry across the boundary."
        )
        notes.append(Note("unseen-gap", text))
    if test.looks is not None:
        text = (
            "These figures have spent the holdout periods. A trial that is recorded from now on can"
            " be tested only on newer ones. Next time, use `Ledger.check`, which gives only a pass"
            " or a fail. A fail leaves the periods unspent."
        )
        notes.append(Note("unseen-spent", text))
    if test.distinct_looks is not None and test.distinct_looks > 1:
        text = (
            f"The holdout has now judged {test.distinct_looks:,} different choices. The"
            " p-value is adjusted for that, but the forecast cannot be, so it tends to be too high."
        )
        notes.append(Note("repeated-looks", text, is_caveat=True))
    return notes
