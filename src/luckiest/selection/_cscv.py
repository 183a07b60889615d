"""Combinatorially symmetric cross-validation, from returns to a report."""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import eq
from typing import TYPE_CHECKING, Any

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
from luckiest.data import Floats, Panel, compact, panel_for
from luckiest.selection import _checks as checks
from luckiest.selection._chance import affordable_pairs, by_chance, chance_notes
from luckiest.selection._result import SelectionReport
from luckiest.selection._run import Run
from luckiest.selection._scores import BlockSums, FunctionScores, Scorer
from luckiest.selection._splits import all_pairs, sampled_pairs
from luckiest.sharpe import METRICS, Blocks, Mean, Metric, Sharpe, cash_notes, first_best

if TYPE_CHECKING:
    from concurrent.futures import Executor

MetricChoice = str | Callable[[list[float]], float]
METRICS_WITH_CHANCE = ("sharpe", "mean")


def cscv(
    variants: Any,
    *,
    blocks: int,
    metric: MetricChoice,
    ddof: int = 1,
    annualise: float | None = None,
    trim: str | None = None,
    rows: str | None = None,
    null_draws: int | None = None,
    sampled_splits: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> SelectionReport:
    """How often does the variant that looks best on half the history fall to the middle or below
    on the other half? That share is the probability of backtest overfitting, `pbo`.

    The history is cut into an even number of `blocks`, and every way to pick half of them is one
    split. `metric` is "mean", "sharpe", "sortino", "omega", or a function of one list of returns.
    Scores are per period unless `annualise` gives the periods in a year. `trim` ("oldest" or
    "newest") drops periods that do not fill a block. `null_draws` adds what PBO would be by
    chance, and `sampled_splits` uses a seeded sample of the splits.

    Bailey, Borwein, López de Prado and Zhu (2017), "The probability of backtest overfitting".

    >>> early = [0.03, 0.01, -0.02, 0.00]
    >>> late = [-0.02, 0.00, 0.03, 0.01]
    >>> cscv({"early": early, "late": late}, blocks=2, metric="sharpe").pbo
    1.0
    """
    splits = checks.count_splits(blocks, sampled_splits)
    blocks, ddof = int(blocks), whole_number("ddof", ddof, 0, 1)
    seed, annualise = whole_number("seed", seed, 0), periods_a_year(annualise)
    name = _metric_name(metric, annualise, null_draws)
    panel = panel_for(variants, rows, annualise)
    if len(panel.names) < 2:
        raise InputError(
            f"There is one variant, {quoted(panel.names[0])}, so nothing to choose between. Give"
            " every variant that was tried, or use the Sharpe report for one series."
        )
    panel = checks.fit_to_blocks(panel, blocks, trim)
    checks.check_cost(panel, splits, is_function=callable(metric))

    length, size, everything = panel.periods // blocks, blocks // 2, range(blocks)
    kind = Mean if callable(metric) else METRICS[metric]
    in_half = kind(length * size, ddof)
    groups, returns, summaries = _distinct(panel, in_half, length)
    names, copies = [group[0] for group in groups], list(map(len, groups))
    sums = BlockSums(in_half, summaries, copies, size)
    scorer: Scorer = sums
    if callable(metric):
        scorer = FunctionScores(metric, names, list(map(compact, returns)), copies, length)
        whole = next(scorer.rows([2**blocks - 1]))
    else:
        in_whole = kind(panel.periods, ddof)
        whole = [in_whole.score(one, everything) for one in summaries]

    is_sample = splits < math.comb(blocks, size)
    pairs = sampled_pairs(blocks, splits // 2, seed) if is_sample else all_pairs(blocks)
    workers = Workers(executor, progress)
    in_sharpe = Sharpe(panel.periods, ddof)
    sharpes = whole if kind is Sharpe else [in_sharpe.score(s, everything) for s in summaries]
    notes = [*checks.variant_notes(groups), *checks.half_notes(sums, groups)]
    notes += cash_notes(names, sharpes)
    chance = None
    if null_draws is not None:
        compared = pairs if sampled_splits else affordable_pairs(sums, pairs, null_draws, seed)
        # A draw skips the pass over every cell, so it costs at most a quarter as much.
        checks.check_cost(panel, 2 * len(compared) * null_draws // 4, is_function=False)
        chance = by_chance(sums, compared, null_draws, seed, workers)
        notes += chance_notes(returns, blocks, null_draws)
    if sampled_splits is not None and not is_sample:
        notes.append(Note("all-splits", f"There are only {splits:,} splits, so all were used."))

    run = Run(scorer, pairs, blocks, workers)
    scale = (annualise or 1) ** kind.annual_power
    best = first_best(whole, scorer.tie_floor)
    score_of = {name: score * scale for group, score in zip(groups, whole) for name in group}
    return SelectionReport(
        **panel.facts(),
        notes=(*panel.notes, *notes),
        blocks=blocks,
        metric=name,
        ddof=ddof,
        annualise=annualise,
        trim=trim,
        seed=seed,
        splits=splits,
        pbo=sum(run.overfit) / splits,
        pbo_standard_error=_sampling_error(run.overfit) if is_sample else None,
        best=names[best],
        best_score=whole[best] * scale,
        chance=chance,
        _names=names,
        _scores={name: score_of[name] for name in panel.names},
        _run=run,
        _sums=sums,
        _scale=scale,
    )


def _metric_name(metric: MetricChoice, annualise: float | None, null_draws: int | None) -> str:
    if callable(metric):
        name = f"{getattr(metric, '__name__', type(metric).__name__)}()"
        if annualise is not None:
            raise InputError(
                Option("annualise"), f" cannot know how {name} scales. Annualise inside it."
            )
    else:
        one_of("metric", name := metric, METRICS)
    if null_draws is not None:
        whole_number("null_draws", null_draws, 1, 100_000)
        if metric not in METRICS_WITH_CHANCE:
            raise InputError(
                Option("null_draws"),
                f" works for 'sharpe' and 'mean', not {quoted(name)}, which block sums cannot"
                " rebuild after a sign flip. Leave it out, or change the metric.",
            )
    return name


def _distinct(
    panel: Panel, metric: Metric, length: int
) -> tuple[list[list[str]], list[Floats], list[Blocks]]:
    """Identical variants grouped, and the groups in name order, which settles ties."""
    groups: list[list[str]] = []
    returns: list[Floats] = []
    summaries: list[Blocks] = []
    alike: dict[tuple[float, ...], list[int]] = {}
    for name, series in sorted(zip(panel.names, panel.returns)):
        summary = metric.summarise(series, length)
        candidates = alike.setdefault((sum(summary.totals), sum(summary.squares[::2])), [])
        twin = next((at for at in candidates if all(map(eq, returns[at], series))), None)
        if twin is None:
            candidates.append(len(groups))
            groups.append([name])
            returns.append(series)
            summaries.append(summary)
        else:
            groups[twin].append(name)
    return groups, returns, summaries


def _sampling_error(overfit: list[bool]) -> float:
    """Pairs are drawn independently; the two splits of a pair are not."""
    count = len(overfit) // 2
    pairs = [(first + second) / 2 for first, second in zip(overfit[:count], reversed(overfit))]
    return math.dist(pairs, [sum(pairs) / count] * count) / math.sqrt(count * (count - 1))
