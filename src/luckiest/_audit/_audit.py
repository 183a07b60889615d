"""One call from a sweep to an audit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from luckiest._audit._result import AuditReport
from luckiest._audit._run import run_audit
from luckiest._audit._settings import (
    AuditSettings,
    checked_windows,
    enough_null_draws,
    pbo_settings,
)
from luckiest._core import Progress, Window, Workers, number, periods_a_year, total_trials
from luckiest.comparison import ComparisonSettings, LeadChoice, enough_resamples, name_of_pick
from luckiest.data import Panel, Rows, analysis, with_benchmark
from luckiest.search import open_sweep
from luckiest.selection import MetricChoice, Trim
from luckiest.sharpe import Search

if TYPE_CHECKING:
    from concurrent.futures import Executor


@analysis
def audit(
    variants: Any,
    *,
    annualise: float | None = None,
    metric: MetricChoice = "sharpe",
    pick: object = None,
    blocks: int | None = None,
    trials: int | None = None,
    benchmark: object = None,
    lead: LeadChoice = "alpha",
    search: Search | None = None,
    unseen: Window | float | None = None,
    sweep: str | None = None,
    tail: Window | None = None,
    cascade: Window | None = None,
    overlap: int = 1,
    ddof: int = 1,
    trim: Trim | None = None,
    null_draws: int | None = None,
    sampled_splits: int | None = None,
    resamples: int | None = None,
    block_length: int | None = None,
    significance: float = 0.05,
    confidence: float = 0.9,
    seed: int = 0,
    rows: Rows | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> AuditReport:
    """Is the best result more than luck, can choosing tell the variants apart, and what Sharpe
    ratio should be expected?

    It runs `compare`, `cscv` and `sharpe_report`, whose docstrings name the papers.

    Args:
        variants: each period's return for every variant that was tried, as fractions: a Panel, a
            Ledger, or anything that `as_panel` takes.
        annualise: the periods in a year, such as 252. Default: figures are per period.
        metric: what you would choose the winner by: "sharpe" (the default), "mean", "sortino",
            "omega", or a function of one list of returns, where higher is better.
        pick: the variant that you would hold, by its name or your own label for it. Default: the
            best by `metric`.
        blocks: how many equal blocks to cut the history into for PBO: an even number. Default: 10,
            on the newest periods that fit.
        trials: how many variants were tried in all. Default: those in the data.
        benchmark: what to beat: the name of a column, or a series of returns as fractions.
            Default: the panel's own, or else zero.
        lead: "alpha" (the default) or "mean": what is tested against a benchmark, as in `compare`.
        search: "fixed" if all the variants were listed before any was run, or "adaptive" if an
            optimiser chose each from the results so far. Default: adaptive if the source says so
            or the order of the columns shows it. Without unseen periods, the audit then says
            that it cannot tell.
        unseen: periods that the search never saw: a window such as "2025-01-01..", or a final
            share such as 0.3. The winner is chosen on the rest, and tested and forecast on these.
            Default: a ledger's own, or else none.
        sweep: which of a ledger's sweeps to take. Default: the latest.
        tail: a window at the end of the history, as "FROM..TO" or a pair of dates, in which the
            variant that is best without the windows should be positive. It needs
            `cascade` and `annualise`. Default: none.
        cascade: an earlier window of another regime, likewise. Default: none.
        overlap: how many periods each return spans, if it is booked in each of them. Only the two
            windows use it. Default 1.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population's.
        trim: the end, "oldest" or "newest", from which PBO drops periods that do not fill a block.
            Default: with `blocks`, such a remainder is refused.
        null_draws: how many draws to make of PBO by chance. Default: 199, or more if
            `significance` needs it.
        sampled_splits: how many splits to draw at random for PBO. Default: all are used.
        resamples: how many histories the bootstrap draws. Default: 999, or more if `trials` and
            `significance` need it.
        block_length: how many consecutive periods the bootstrap resamples together. Default:
            chosen from the serial correlation of the returns.
        significance: the highest p-value that counts as a yes, below 0.5. Default 0.05.
        confidence: the coverage of the winner's interval and the confidence set. Default 0.9.
        seed: a whole number that fixes all random draws, with any executor. Default 0.
        rows: whether each row of an array is one of the "periods" or one of the "variants". An
            array needs it. Default: each inner list is a variant.
        executor: a `concurrent.futures` executor to share out the work. Default: none.
        progress: called as `progress(stage, done, total)` after each task. Default: none.

    >>> from random import Random
    >>> random = Random(2)
    >>> sweep = [[random.gauss(0.002, 0.01) for _ in range(500)] for _ in range(10)]
    >>> verdict = audit(sweep).verdict
    >>> verdict.edge, verdict.selection  # all are good, so the choice among them is pointless
    (True, False)
    """
    annualise = periods_a_year(annualise)
    significance = number("significance", significance, above=1e-12, below=0.5)
    windows = checked_windows(tail, cascade, overlap, annualise)
    panel, source = open_sweep(variants, sweep=sweep, unseen=unseen, rows=rows, annualise=annualise)
    panel = with_benchmark(panel, benchmark)
    trials = total_trials(trials, panel.trials)
    if resamples is None:
        resamples = enough_resamples(panel, trials, significance)
    if null_draws is None:
        null_draws = enough_null_draws(metric, significance)
    tests = ComparisonSettings.checked(
        annualise=annualise,
        resamples=resamples,
        block_length=block_length,
        significance=significance,
        confidence=confidence,
        ddof=ddof,
        seed=seed,
        trials=trials,
        lead=lead,
    )
    settings = AuditSettings(
        trials=trials,
        pick=name_of_pick(panel, pick),
        search=search,
        unseen=unseen,
        sweep=None if source is None else source.sweep,
        pbo=pbo_settings(blocks, metric, trim, null_draws, sampled_splits),
        tests=tests,
        windows=windows,
        risk_free_annual=variants.risk_free_annual if isinstance(variants, Panel) else None,
    )
    return run_audit(panel, source, settings, Workers(executor, progress))
