"""One call from returns to a comparison report."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from luckiest._core import Progress, Window, Workers, total_trials
from luckiest.comparison._leads import LeadChoice, leads_of
from luckiest.comparison._pick import name_of_pick
from luckiest.comparison._report import comparison_of
from luckiest.comparison._result import ComparisonReport
from luckiest.comparison._settings import ComparisonSettings, enough_resamples
from luckiest.comparison._unseen import comparison_on_unseen
from luckiest.data import analysis, with_benchmark
from luckiest.search import open_sweep, seen_part
from luckiest.sharpe import Search, best_variant, estimate_variants, search_kind

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from luckiest.data import Rows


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
    resamples: int | None = None,
    block_length: int | None = None,
    significance: float = 0.05,
    confidence: float = 0.9,
    ddof: int = 1,
    seed: int = 0,
    rows: Rows | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> ComparisonReport:
    """Does any variant beat the benchmark, given the search, and what Sharpe ratio should be
    expected from the best?

    White (2000), Hansen (2005), Romano and Wolf (2005), Edwards and Hsu (1983), and Andrews,
    Kitagawa and McCloskey (2024). `docs/comparison.md` lists our departures.

    Args:
        variants: returns, not losses, over at least 20 periods: a Panel, a Ledger, or anything
            that `as_panel` takes.
        annualise: the periods in a year, such as 252. Default: figures are per period.
        benchmark: what to beat: the name of a column, which is then no variant, or a series of
            returns as fractions. Default: the panel's own benchmark, or else zero.
        lead: what is judged against a benchmark. "alpha" (the default) is the return left after the
            variant's own beta times the benchmark's, and "mean" is its return less the benchmark's.
        pick: the variant that you would hold, by its name or your own label for it. `winner` is
            then about it. Default: the one with the best Sharpe ratio.
        trials: how many variants were tried in all, here or not. Those that are not here lower the
            winner's forecast and its interval, and raise `edge_pvalue`. Default: those in the data.
        search: "fixed" if all the variants were listed before any was run, or "adaptive" if an
            optimiser chose each from the results so far. Default: adaptive if the source says so
            or the order of the columns shows it. That is refused without unseen periods.
        unseen: periods that the search never saw: a window such as "2025-01-01..", or a final
            share such as 0.3. The winner is chosen on the rest, and tested and forecast on these.
            Default: a ledger's own, or else none.
        sweep: which of a ledger's sweeps to take. Default: the latest.
        resamples: how many histories the bootstrap draws, from 19 to a million. No p-value can be
            below 1 / (resamples + 1). Default: 999, or more if the trials and `significance` need
            it.
        block_length: how many consecutive periods are resampled together, up to a third of all.
            Default: chosen from the serial correlation of the returns.
        significance: the highest p-value that counts as significant. Default 0.05.
        confidence: the coverage of the confidence set and of the winner's interval, above 0.5.
            Default 0.9.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population's.
        seed: a whole number that fixes the resamples, with any executor. Default 0.
        rows: whether each row of an array is one of the "periods" or one of the "variants". An
            array needs it. Default: each inner list is a variant.
        executor: a `concurrent.futures` executor to share out the resamples. Default: none.
        progress: called as `progress(stage, done, total)` after each task. Default: none.

    >>> from random import Random
    >>> random = Random(1)
    >>> sweep = {name: [random.gauss(mean, 0.01) for _ in range(500)]
    ...          for name, mean in [("real", 0.003), ("noise", 0), ("more noise", 0)]}
    >>> report = compare(sweep)
    >>> report.spa_pvalue, report.confidence_set
    (0.001, ('real',))
    """
    settings = ComparisonSettings.checked(
        annualise=annualise,
        resamples=999 if resamples is None else resamples,
        block_length=block_length,
        significance=significance,
        confidence=confidence,
        ddof=ddof,
        seed=seed,
        trials=trials,
        lead=lead,
    )
    panel, source = open_sweep(
        variants, sweep=sweep, unseen=unseen, rows=rows, annualise=settings.annualise
    )
    panel = with_benchmark(panel, benchmark)
    if resamples is None:
        enough = enough_resamples(panel, total_trials(trials, panel.trials), settings.significance)
        settings = settings._replace(resamples=enough)
    workers = Workers(executor, progress)
    seen = seen_part(panel)
    estimates = estimate_variants(seen)
    kind = search_kind(seen, estimates, search)
    chosen = name_of_pick(panel, pick)
    if panel.unseen is not None:
        leads = estimates if seen.benchmark is None else estimate_variants(leads_of(seen, lead))
        winner = chosen
        if winner is None and any(one.varies for one in leads.values()):
            winner = best_variant(leads)
        # With no lead to test, the unseen periods stay shut, and the seen ones show why.
        if winner is not None and leads[winner].varies:
            return comparison_on_unseen(panel, winner, leads[winner], source, settings, workers)
    elif kind.is_adaptive:
        raise kind.refusal("It has fitted their noise, so no test on the same periods is valid.")
    return comparison_of(seen, estimates, settings, workers, chosen)
