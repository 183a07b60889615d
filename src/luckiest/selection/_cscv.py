"""Combinatorially symmetric cross-validation, from returns to a report."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from luckiest._core import (
    InputError,
    Note,
    Option,
    Progress,
    Workers,
    one_of,
    periods_a_year,
    quoted,
    whole_number,
)
from luckiest.data import Floats, Panel, Rows, analysis, compact, panel_for
from luckiest.selection._checks import Trim, check_cost, count_splits, fit_to_blocks, without_gaps
from luckiest.selection._function import FunctionScores
from luckiest.selection._result import SelectionReport, SplitResults
from luckiest.selection._scores import (
    BlockSums,
    Distinct,
    distinct_variants,
    half_notes,
    variant_notes,
)
from luckiest.selection._splits import Scorer, all_pairs, error_of_mean, sampled_pairs
from luckiest.sharpe import (
    METRICS,
    Mean,
    Metric,
    MetricName,
    Sharpe,
    cash_notes,
    first_best,
    whole_score,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

MetricChoice = MetricName | Callable[[list[float]], float]
METRICS_WITH_CHANCE = ("sharpe", "mean")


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
    """How often does the variant that looks best on half the history fall to the middle or below
    on the other half? That share is the probability of backtest overfitting, `pbo`.

    The history is cut into equal blocks, and every way to pick half of them is one split. This is
    combinatorially symmetric cross-validation, from Bailey, Borwein, López de Prado and Zhu (2017),
    "The probability of backtest overfitting". Equally good variants give a PBO of about 0.5, with
    a wide scatter, so add `null_draws` to see what chance alone would give.

    Args:
        variants: the returns of every variant that was tried, oldest first: a `Panel`, a mapping
            from name to series, a list with one series a variant, a pandas or polars frame, or a
            2-D array.
        blocks: how many equal blocks to cut the history into: an even number from 2 to 24, or to
            1,000 with `sampled_splits`. It has no default, since it changes the answer.
        metric: the score by which a winner is chosen: "mean", "sharpe", "sortino", "omega", or a
            function of one list of returns in time order, where higher is better. It has no
            default. A function is far slower.
        ddof: a Sharpe ratio's variance divides by the number of periods less this, 0 or 1. The
            default is 1. It scales all Sharpe ratios alike, and other metrics ignore it.
        annualise: the periods in a year, such as 252, to report annual scores. By default scores
            are per period. A function must do its own annualising.
        trim: the end, "oldest" or "newest", from which to drop periods that do not fill a block.
            By default such a remainder is refused.
        gap: how many periods to leave out at the start of every block, so that a trade or a label
            that straddles two blocks cannot join the halves. Give the longest such span, less one.
            `best` and `best_score` still use every period. The default is 0.
        rows: what the rows of an array or of nested lists are, "periods" or "variants". An array
            needs it; by default each inner list is a variant.
        null_draws: how many draws to make of PBO by chance, from 1 to 100,000; 199 is a good
            start. It works for "sharpe" and "mean". By default none are made.
        sampled_splits: how many splits to draw at random, an even number from 4 to 1,000,000. By
            default all splits are used.
        seed: a whole number from 0 that fixes the null draws and any sample of splits. The default
            is 0.
        executor: a `concurrent.futures` executor to share the work; the results are the same. By
            default all work is done in this process.
        progress: a function that is called as `progress(stage, done, total)` after each task. By
            default nothing is called.

    >>> early = [0.03, 0.01, -0.02, 0.00]
    >>> late = [-0.02, 0.00, 0.03, 0.01]
    >>> cscv({"early": early, "late": late}, blocks=2, metric="sharpe").pbo
    1.0
    """
    splits = count_splits(blocks, sampled_splits)
    blocks = int(blocks)
    ddof = whole_number("ddof", ddof, 0, 1)
    gap = whole_number("gap", gap, 0)
    seed = whole_number("seed", seed, 0)
    annualise = periods_a_year(annualise)
    metric_name = name_of_metric(metric, annualise)
    _check_null_draws(null_draws, metric_name)
    panel = panel_for(variants, rows, annualise)
    require_a_choice(panel)
    panel = fit_to_blocks(panel, blocks, trim)
    check_cost(panel, splits, is_function=callable(metric))

    judged = without_gaps(panel, blocks, gap)
    whole = _scoring(panel, blocks, metric, ddof)
    scoring = _scoring(judged, blocks, metric, ddof) if gap else whole
    is_sample = splits < math.comb(blocks, blocks // 2)
    pairs = sampled_pairs(blocks, splits // 2, seed) if is_sample else all_pairs(blocks)
    workers = Workers(executor, progress)
    notes = _data_notes(scoring)
    chance = None
    if null_draws is not None:
        # Only now, since start-up matters.
        from luckiest.selection._chance import affordable_pairs, by_chance, chance_notes

        compared = pairs
        if sampled_splits is None:
            compared = affordable_pairs(scoring.sums, pairs, null_draws, seed)
        # A draw skips the pass over every cell, so it costs at most a quarter as much.
        check_cost(panel, 2 * len(compared) * null_draws // 4, is_function=False)
        chance = by_chance(scoring.sums, compared, null_draws, seed, workers)
        notes += chance_notes(scoring.distinct.returns, blocks, null_draws)
    if sampled_splits is not None and not is_sample:
        notes.append(Note("all-splits", f"There are only {splits:,} splits, so all were used."))

    results = SplitResults(scoring.scorer, pairs, blocks, workers)
    scale = (annualise or 1) ** scoring.sums.metric.annual_power
    best = whole.distinct.names[first_best(whole.whole_scores, whole.scorer.tie_floor)]
    score_of = {
        name: score * scale
        for group, score in zip(whole.distinct.groups, whole.whole_scores)
        for name in group
    }
    return SelectionReport(
        **panel.facts(),
        notes=(*judged.notes, *notes),
        blocks=blocks,
        metric=metric_name,
        ddof=ddof,
        annualise=annualise,
        trim=trim,
        gap=gap,
        seed=seed,
        splits=splits,
        pbo=sum(results.overfit) / splits,
        pbo_standard_error=_sampling_error(results.overfit) if is_sample else None,
        best=best,
        best_score=score_of[best],
        chance=chance,
        _names=scoring.distinct.names,
        _scores={name: score_of[name] for name in panel.names},
        _results=results,
        _sums=scoring.sums,
        _scale=scale,
    )


def name_of_metric(metric: MetricChoice, annualise: float | None) -> str:
    """Check the metric, and give its name for the report."""
    if not callable(metric):
        one_of("metric", metric, METRICS)
        return metric
    name = f"{getattr(metric, '__name__', type(metric).__name__)}()"
    if annualise is not None:
        raise InputError(
            Option("annualise"), f" cannot know how {name} scales. Annualise inside it."
        )
    return name


def tie_floor_of(metric: MetricChoice) -> float:
    """Ties are judged relative to a score's size, which counts as at least this."""
    return FunctionScores.tie_floor if callable(metric) else METRICS[metric].tie_floor


def _check_null_draws(null_draws: int | None, metric_name: str) -> None:
    if null_draws is None:
        return
    whole_number("null_draws", null_draws, 1, 100_000)
    if metric_name not in METRICS_WITH_CHANCE:
        raise InputError(
            Option("null_draws"),
            f" works for 'sharpe' and 'mean', not {quoted(metric_name)}, which block sums cannot"
            " rebuild after a sign flip. Leave it out, or change the metric.",
        )


def require_a_choice(panel: Panel) -> None:
    if len(panel.names) < 2:
        raise InputError(
            f"There is one variant, {quoted(panel.names[0])}, so nothing to choose between. Give"
            " every variant that was tried, or use the Sharpe report for one series."
        )


class _Scoring(NamedTuple):
    """The distinct variants, ready to be scored in any half."""

    distinct: Distinct
    sums: BlockSums
    scorer: Scorer  # the sums, unless the metric is a function
    whole_scores: list[float]  # on the whole history, per period
    whole_sharpes: list[float]


def _scoring(panel: Panel, blocks: int, metric: MetricChoice, ddof: int) -> _Scoring:
    length, size = panel.periods // blocks, blocks // 2
    # Whatever a function scores, the report needs each half's mean for `oos_loss_share`.
    kind = Mean if callable(metric) else METRICS[metric]
    in_half = kind(length * size, ddof)
    distinct = distinct_variants(panel, in_half, length)
    sums = BlockSums(in_half, distinct.summaries, distinct.copies, size)

    def on_whole_history(kind: type[Metric]) -> list[float]:
        in_whole = kind(panel.periods, ddof)
        return [in_whole.score(summary, range(blocks)) for summary in distinct.summaries]

    sharpes = on_whole_history(Sharpe)
    if callable(metric):
        returns: list[Floats] = [compact(series) for series in distinct.returns]
        scorer = FunctionScores(metric, distinct.names, returns, distinct.copies, length)
        every_block = 2**blocks - 1
        return _Scoring(distinct, sums, scorer, next(scorer.rows([every_block])), sharpes)
    scores = sharpes if kind is Sharpe else on_whole_history(kind)
    return _Scoring(distinct, sums, sums, scores, sharpes)


def whole_scores(
    panel: Panel, metric: MetricChoice, ddof: int, annualise: float | None
) -> dict[str, float]:
    """Each variant's score on all of its periods. A function is left to do its own annualising."""
    name_of_metric(metric, None)
    if callable(metric):
        names, copies = list(panel.names), [1] * len(panel.names)
        scorer = FunctionScores(metric, names, list(panel.returns), copies, panel.periods)
        return dict(zip(names, next(scorer.rows([1]))))  # the history as one block
    in_whole = METRICS[metric](panel.periods, ddof)
    scores = (whole_score(in_whole, series, annualise) for series in panel.returns)
    return dict(zip(panel.names, scores))


def _data_notes(scoring: _Scoring) -> list[Note]:
    return [
        *variant_notes(scoring.distinct.groups),
        *half_notes(scoring.sums, scoring.distinct.groups),
        *cash_notes(scoring.distinct.names, scoring.whole_sharpes),
    ]


def _sampling_error(overfit: list[bool]) -> float:
    """The standard error of a mean over pairs: they are independent, and their splits are not."""
    count = len(overfit) // 2
    shares = [(first + second) / 2 for first, second in zip(overfit[:count], reversed(overfit))]
    return error_of_mean(shares)
