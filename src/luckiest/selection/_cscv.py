"""Combinatorially symmetric cross-validation (CSCV), from returns to a report.

The history is cut into equal *blocks*. A *split* takes one *half* of the blocks as in sample, and
the other half as out of sample. A *pair* is a split and its mirror image, in which the halves swap
roles (see `_splits`). A *null draw* is one value of the probability of backtest overfitting (PBO)
on data that was randomised so that no variant is better than another. The report's `chance` is the
distribution of those draws.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from luckiest._core import InputError, Note, Option, Progress, Workers, lazy, quoted, start_lazily
from luckiest._sweep import (
    METRICS,
    Mean,
    Metric,
    MetricChoice,
    NoScoreError,
    Settings,
    Sharpe,
    Sweep,
    Trim,
    best_of,
    cash_notes,
    name_of_metric,
    tie_floor_of,
    user_metric_score,
)
from luckiest.data import Floats, Panel, Rows, analysis, compact
from luckiest.selection._checks import (
    check_cost,
    count_splits,
    fit_to_blocks,
    purge_block_starts,
    require_a_choice,
)
from luckiest.selection._result import Chance, SelectionReport, SplitResults
from luckiest.selection._scores import (
    BlockSums,
    DistinctVariants,
    distinct_variants,
    variant_notes,
    zero_denominator_notes,
)
from luckiest.selection._splits import (
    Scorer,
    all_pairs,
    blocks_in,
    sampled_pairs,
    standard_error_of_mean,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor


@analysis
def cscv(
    variants: Any,
    *,
    blocks: int,
    metric: MetricChoice,
    ddof: int = 1,
    annualise: float | None = None,
    trim: Trim | None = None,
    gap: int = 0,
    rows: Rows | None = None,
    null_draws: int | None = None,
    sampled_splits: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> SelectionReport:
    """What is the probability of backtest overfitting (PBO)? It is the share of splits in which the
    best variant in sample ranks at or below the median out of sample.

    The history is cut into equal blocks, and every way to pick half of them is one split. This is
    combinatorially symmetric cross-validation (CSCV), from Bailey, Borwein, López de Prado and Zhu
    (2017), "The probability of backtest overfitting". Equally good variants give a PBO of about
    0.5, but with a wide scatter. To see that null distribution, give `null_draws`.

    Args:
        variants: the returns of every variant that was tried, oldest first: a `Panel`, a mapping
            from name to series, a list with one series per variant, a pandas or polars frame, or a
            2-D array. If a panel has a benchmark, the metric is applied to each variant's alpha:
            its returns minus beta times the benchmark's returns.
        blocks: how many equal blocks to cut the history into: an even number from 2 to 24, or up to
            1,000 with `sampled_splits`. It has no default, since it changes the answer.
        metric: the score by which a winner is chosen: "mean", "sharpe", "sortino", "omega", or a
            function from a list of returns in time order to a score, where higher is better. A
            function is far slower than a named metric. There is no default.
        ddof: 1 (the default) to use the sample standard deviation in a Sharpe ratio, or 0 to use
            the population standard deviation. The choice scales all Sharpe ratios alike, so it does
            not change PBO. Other metrics ignore `ddof`.
        annualise: the periods in a year, such as 252, to report annual scores. By default scores
            are per period. If `metric` is a function, leave this out, and annualise inside it.
        trim: the end, "oldest" or "newest", from which to drop periods that do not fill a block.
            By default, leftover periods raise an `InputError`.
        gap: how many periods to leave out at the start of every block. A trade or machine-learning
            label that straddles two blocks could otherwise leak between the in-sample and
            out-of-sample halves. Give the length in periods of the longest trade or label, minus 1.
            The gap does not affect the report's `best` or `best_score`. The default is 0.
        rows: whether the rows of an array or of nested lists are "periods" or "variants". It is
            required for an array. For nested lists, each inner list is a variant by default.
        null_draws: how many draws to make from the distribution that PBO would have if no variant
            were better than another. Give 1 to 100,000; 199 is a good start. The metric must be
            "sharpe" or "mean". By default no draws are made.
        sampled_splits: how many splits to draw at random, an even number from 4 to 1,000,000. By
            default all splits are used.
        seed: a non-negative whole number that fixes the null draws and any sample of splits. The
            default is 0.
        executor: a `concurrent.futures` executor to share the work; the results are the same. By
            default all work is done in this process.
        progress: a function that is called as `progress(stage, done, total)` after each task. By
            default nothing is called.

    >>> early = [0.03, 0.01, -0.02, 0.00]
    >>> late = [-0.02, 0.00, 0.03, 0.01]
    >>> cscv({"early": early, "late": late}, blocks=2, metric="sharpe").pbo
    1.0
    """
    count_splits(blocks, sampled_splits)  # refuses an impossible job before the data is read
    settings = Settings(
        blocks=blocks,
        metric=metric,
        ddof=ddof,
        annualise=annualise,
        trim=trim,
        gap=gap,
        null_draws=null_draws,
        sampled_splits=sampled_splits,
        seed=seed,
        lead="alpha",  # if there is a benchmark, score each variant's alpha
    ).checked()
    if callable(metric) and annualise is not None:
        advice = f" cannot know how {name_of_metric(metric)} scales. Annualise inside the metric."
        raise InputError(Option("annualise"), advice)
    return selection_of(Sweep.open(variants, settings, rows, Workers(executor, progress)))


def selection_of(sweep: Sweep) -> SelectionReport:
    """Run CSCV on a sweep, which holds the variants' returns and the user's options."""
    return start_selection(sweep)()


def start_selection(sweep: Sweep) -> Callable[[], SelectionReport]:
    """Check the job and start it on the workers. Returns a function that waits for the report."""
    settings, workers = sweep.settings, sweep.workers
    splits = count_splits(settings.blocks, settings.sampled_splits)
    blocks = int(settings.blocks)
    metric, ddof = settings.metric, settings.ddof
    gap, seed, null_draws = settings.gap, settings.seed, settings.null_draws
    annualise = None if callable(metric) else settings.annualise
    require_a_choice(sweep.panel)
    # `lead_panel` holds the variants' returns without any holdout periods, and net of the benchmark
    # if there is one.
    panel = fit_to_blocks(sweep.lead_panel, blocks, settings.trim)
    check_cost(panel, splits, is_function=callable(metric))

    # The splits leave out the gap at the start of each block, but the best variant is chosen on
    # every period. So with a gap, the block sums are computed twice: once on every period, and once
    # with the gap periods removed.
    split_panel = purge_block_starts(panel, blocks, gap)
    whole_history = _prepare_scoring(panel, blocks, metric, ddof)
    scoring = _prepare_scoring(split_panel, blocks, metric, ddof) if gap else whole_history
    is_sampled = splits < math.comb(blocks, blocks // 2)
    pairs = sampled_pairs(blocks, splits // 2, seed) if is_sampled else all_pairs(blocks)
    notes = _data_notes(scoring)
    finish_chance = None
    if null_draws is not None:
        finish_chance, chance_notes = _start_chance(sweep, panel, scoring, pairs, null_draws)
        notes += chance_notes
    if settings.sampled_splits is not None and not is_sampled:
        notes.append(Note("all-splits", f"There are only {splits:,} splits, so all were used."))

    results = SplitResults(scoring.scorer, pairs, blocks, workers)
    # `annual_power` is 0.5 for a Sharpe ratio, and 1 for a mean.
    scale = (annualise or 1) ** scoring.sums.metric.annual_power
    distinct_scores = dict(zip(whole_history.distinct.names, whole_history.whole_scores))
    best = best_of(distinct_scores, tie_floor_of(metric))
    score_of = {
        name: score * scale
        for group, score in zip(whole_history.distinct.groups, whole_history.whole_scores)
        for name in group
    }

    def finish() -> SelectionReport:
        results.finish()
        return SelectionReport(
            **panel.facts(),
            notes=(*split_panel.notes, *notes),
            blocks=blocks,
            metric=name_of_metric(metric),
            ddof=ddof,
            annualise=annualise,
            trim=settings.trim,
            gap=gap,
            seed=seed,
            splits=splits,
            pbo=sum(results.overfit) / splits,
            pbo_standard_error=_sampling_error(results.overfit) if is_sampled else None,
            best=best,
            best_score=score_of[best],
            chance=lazy(finish_chance) if finish_chance else None,
            _names=scoring.distinct.names,
            _scores={name: score_of[name] for name in panel.names},
            _results=results,
            _sums=scoring.sums,
            _scale=scale,
        )

    return finish


class _Scoring(NamedTuple):
    """The distinct variants, ready to be scored in any half."""

    distinct: DistinctVariants
    sums: BlockSums
    scorer: Scorer  # the same object as `sums`, unless the metric is a function
    whole_scores: list[float]  # each variant's score on the whole history, per period
    whole_sharpes: list[float]  # each variant's Sharpe ratio on the whole history, per period


def _prepare_scoring(panel: Panel, blocks: int, metric: MetricChoice, ddof: int) -> _Scoring:
    """Sum each distinct variant over the blocks, and score it on the whole history."""
    block_periods, half_blocks = panel.periods // blocks, blocks // 2
    # If the metric is a function, it is called on the returns themselves. Block sums are then
    # needed only for the mean return in each half, which the report's `oos_loss_share` uses.
    metric_class = Mean if callable(metric) else METRICS[metric]
    half_metric = metric_class(block_periods * half_blocks, ddof)
    distinct = distinct_variants(panel, half_metric, block_periods)
    sums = BlockSums(half_metric, distinct.summaries, distinct.copies, half_blocks)

    def on_whole_history(metric_class: type[Metric]) -> list[float]:
        whole_metric = metric_class(panel.periods, ddof)
        return [whole_metric.score(summary, range(blocks)) for summary in distinct.summaries]

    sharpes = on_whole_history(Sharpe)
    if callable(metric):
        returns: list[Floats] = [compact(series) for series in distinct.returns]
        scorer = FunctionScores(metric, distinct.names, returns, distinct.copies, block_periods)
        every_block = 2**blocks - 1
        return _Scoring(distinct, sums, scorer, next(scorer.rows([every_block])), sharpes)
    scores = sharpes if metric_class is Sharpe else on_whole_history(metric_class)
    return _Scoring(distinct, sums, sums, scores, sharpes)


def _start_chance(
    sweep: Sweep, panel: Panel, scoring: _Scoring, pairs: list[int], draws: int
) -> tuple[Callable[[], Chance], list[Note]]:
    """Start the null draws.

    Returns a function that waits for the null distribution of PBO, and any notes on the reliability
    of its p-value.
    """
    # Imported here, so that a job without null draws starts quickly.
    from luckiest.selection._chance import affordable_pairs, chance_notes, start_null_draws

    sums, seed, workers = scoring.sums, sweep.settings.seed, sweep.workers
    if sweep.settings.sampled_splits is None:
        pairs = affordable_pairs(sums, pairs, draws, seed)
    # Each null draw has 2 * len(pairs) splits. A null draw skips most scores, so each of its splits
    # is counted as a quarter of the cost of an ordinary split.
    check_cost(panel, 2 * len(pairs) * draws // 4, is_function=False)
    # The draws normally start now. Inside a `with deferring()` block, they start only when
    # `report.chance` is accessed.
    finish = start_lazily(lambda: start_null_draws(sums, pairs, draws, seed, workers))
    return finish, chance_notes(scoring.distinct.returns, sums.blocks, draws)


def _data_notes(scoring: _Scoring) -> list[Note]:
    """Notes on duplicates, on scores whose denominator is 0, and on cash-like variants."""
    return [
        *variant_notes(scoring.distinct.groups),
        *zero_denominator_notes(scoring.sums, scoring.distinct.groups),
        *cash_notes(scoring.distinct.names, scoring.whole_sharpes),
    ]


def _sampling_error(overfit: list[bool]) -> float:
    """The standard error that sampling the splits adds to PBO.

    Each split is drawn together with its mirror image, in which the halves swap roles. The two
    results are dependent, but different pairs are independent. So each pair is averaged first, and
    the error is computed from those averages. In `overfit`, the i-th split from the start is paired
    with the i-th split from the end.
    """
    count = len(overfit) // 2
    by_pair = [(first + second) / 2 for first, second in zip(overfit[:count], reversed(overfit))]
    return standard_error_of_mean(by_pair)


class FunctionScores:
    """A `Scorer` that calls the user's own metric once for each variant in each half."""

    def __init__(
        self,
        function: Callable[[list[float]], float],
        names: list[str],
        returns: list[Floats],
        copies: list[int],
        length: int,
    ) -> None:
        self.function = function
        self.tie_floor = tie_floor_of(function)
        self.names = names
        self.returns = returns
        self.copies = copies
        self.length = length  # periods in a block

    def rows(self, halves: Sequence[int]) -> Iterator[list[float]]:
        for blocks in map(blocks_in, halves):
            yield [self._score(variant, blocks) for variant in range(len(self.names))]

    def cells(self, variants: Sequence[int], halves: Sequence[int]) -> list[float]:
        return list(map(self._score, variants, map(blocks_in, halves)))

    def _score(self, variant: int, blocks: list[int]) -> float:
        """The function's value on one variant's returns in these blocks, in time order."""
        series: list[float] = []
        for block in blocks:
            series += self.returns[variant][block * self.length : (block + 1) * self.length]
        try:
            return user_metric_score(self.function, series)
        except NoScoreError as cause:
            raise InputError(
                f"The metric gave no score for {quoted(self.names[variant])} on blocks"
                f" {[block + 1 for block in blocks]} ({cause}). It must return a number for every"
                " half."
            ) from cause.__cause__
