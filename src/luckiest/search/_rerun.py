"""The Monte Carlo permutation test of a whole search.

The search is run on the real market, and then *rerun* on scrambled markets, whose direction cannot
be predicted (see `_market.py`).
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from statistics import median
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from luckiest._core import (
    InputError,
    Note,
    Option,
    Progress,
    Report,
    Workers,
    counted,
    number,
    quoted,
    sampled_pvalue,
    stream,
    whole_number,
)
from luckiest.data import analysis
from luckiest.search._market import Market, Scrambler

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from typing import SupportsFloat

_Returns = TypeVar("_Returns")
_STAGE = "searches"  # the name under which progress is reported
_SAME_SCORE = Note(
    "same-score",
    "Every rerun gave the same score as the real market. Either the best rule is buy-and-hold, or"
    " the search ignores the returns passed to it, and uses data or results from elsewhere.",
)


def is_tie(rerun_score: float, score: float) -> bool:
    """Whether two scores differ only by rounding.

    Ties are common. Scrambling only reorders an asset's returns, so buying and holding that asset
    has the same Sharpe ratio and total return on a scrambled market as on the real one.
    """
    return math.isclose(rerun_score, score, rel_tol=1e-9)


def count_as_good(rerun_scores: Sequence[float], score: float) -> int:
    """How many of the reruns scored at least as well as the real search."""
    return sum(other > score or is_tie(other, score) for other in rerun_scores)


@dataclass(frozen=True, kw_only=True, repr=False)
class RerunReport(Report):
    """What `rerun_search` found.

    Attributes:
        pvalue: the probability that the search would score this well on an unpredictable market.
            The test stops early once the p-value is certain to exceed `significance`, and the
            p-value is then less precise.
        score: the search's best score on the real market, in the search's own unit.
        rerun_scores: the search's best score on each scrambled market, in the order drawn.
        draws: the maximum number of reruns.
        significance: the highest p-value that counts as a pass.
        periods: how many periods the market has.
        assets: how many series of returns the market has.
        seed: the seed from which the scrambled markets were drawn.
    """

    pvalue: float
    score: float
    rerun_scores: tuple[float, ...]
    draws: int
    significance: float
    periods: int
    assets: int
    seed: int

    _headline = ("edge", "pvalue", "score")

    @property
    def edge(self) -> bool:
        """Whether the real score is significantly above the scores on scrambled markets. False
        means "not proven".
        """
        return self.pvalue <= self.significance

    @property
    def reruns(self) -> int:
        """How many reruns were used: fewer than `draws` if the test stopped early."""
        return len(self.rerun_scores)

    @property
    def as_good(self) -> int:
        """How many reruns scored at least as well as the real search."""
        return count_as_good(self.rerun_scores, self.score)

    @property
    def luck_score(self) -> float:
        """The median of `rerun_scores`: the score to expect on an unpredictable market."""
        return median(self.rerun_scores)


@analysis  # gives a helpful error for a misplaced or misspelt keyword
def rerun_search(
    search: Callable[[_Returns], SupportsFloat],
    market_returns: _Returns,
    *,
    draws: int = 99,
    significance: float = 0.05,
    seed: int = 0,
    rows: Literal["periods", "assets"] | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> RerunReport:
    """Does the search score better on the real market than on scrambled, unpredictable copies?

    This is a Monte Carlo permutation test. It runs the search on the real returns, and then on
    scrambled returns that keep each asset's mean and volatility, but whose direction cannot be
    forecast. Each rerun can overfit just as the real search can, so the test is valid for any
    optimiser, and needs no holdout. The test stops early once so many reruns have scored as well as
    the real search that the p-value is certain to exceed `significance`.

    The test follows Masters (2020), "Permutation and Randomization Tests for Trading System
    Development". The early stop is from Besag and Clifford (1991), "Sequential Monte Carlo
    p-values".

    Args:
        search: your whole search, as a function from market returns to the best score that it
            finds. A higher score must be better. The function must start afresh on each call, and
            work out every price and signal from the returns that it is handed.
        market_returns: the return of each period, as fractions, for one asset or several. Give a
            list, a tuple, a dict, a NumPy array, or a pandas or polars series or frame. Each call
            of the search gets a fresh copy of the same type, with any index or dates unchanged.
        draws: the maximum number of reruns. No p-value can be below 1 / (draws + 1). Default 99.
        significance: the highest p-value that counts as a pass. It must be below 0.5. Default 0.05.
        seed: a whole number that fixes the random scrambling of the market, whichever executor is
            used. It does not seed your optimiser. Default 0.
        rows: "periods" if each row of an array, or each inner list, is a period, or "assets" if it
            is an asset. By default a dimension shorter than 20 is taken to be the assets. If
            neither dimension is that short, you must give `rows`.
        executor: a `concurrent.futures` executor to run several searches at once. For a pool of
            processes, define `search` at the top level of a module. Default: none.
        progress: called as `progress(stage, done, total)` after each search. Default: none.

    >>> from random import Random
    >>> random = Random(1)
    >>> noise = [random.gauss(0.001, 0.01) for _ in range(500)]
    >>> def best_profit(returns):  # each rule is long if the market rose `lag` periods ago
    ...     return max(
    ...         sum(now for before, now in zip(returns, returns[lag:]) if before > 0)
    ...         for lag in range(1, 11)
    ...     )
    >>> report = rerun_search(best_profit, noise)
    >>> report.score > 0, report.edge
    (True, False)
    """
    if not callable(search):
        raise InputError(f"The search comes first, and must be a function, not {quoted(search)}.")
    significance = number("significance", significance, above=1e-6, below=0.5)
    draws = whole_number("draws", draws, 1, 10**6)
    lowest_pvalue = sampled_pvalue(as_extreme=0, draws=draws)
    if lowest_pvalue > significance:
        text = f"With {counted(draws, 'rerun')}, no p-value can be as low as {significance:g}. Use "
        raise InputError(text, Option("draws", math.ceil(1 / significance) - 1), " or more.")
    seed = whole_number("seed", seed, 0)
    market = Market(market_returns, rows)
    scrambler = Scrambler(market.returns)
    if not scrambler.varies:
        raise InputError("The market's returns do not vary, so there is nothing to scramble.")

    run = partial(_score_on, search, market, scrambler, seed)
    scores = _scores_in_order(run, draws + 1, Workers(executor, progress))
    score = next(scores)
    pvalue, rerun_scores = _sequential_pvalue(score, scores, draws, significance)
    return RerunReport(
        notes=(_SAME_SCORE,) if all(is_tie(other, score) for other in rerun_scores) else (),
        pvalue=pvalue,
        score=score,
        rerun_scores=tuple(rerun_scores),
        draws=draws,
        significance=significance,
        periods=market.periods,
        assets=len(market.returns),
        seed=seed,
    )


def _sequential_pvalue(
    score: float, reruns: Generator[float, None, None], draws: int, significance: float
) -> tuple[float, list[float]]:
    """The sequential Monte Carlo p-value (Besag and Clifford 1991), and the scores that it used.

    A rerun is a *hit* if it scores at least as well as the real search. Of n = `draws` reruns,
    h = floor(significance * n) + 1 hits are enough to rule out a pass, so sampling stops there.

        p = h / L                if the h-th hit comes in rerun number L
        p = (g + 1) / (n + 1)    if the n reruns give g hits in all, with g < h
    """
    hits_to_stop = math.floor(significance * draws) + 1  # h
    rerun_scores = []
    hits = 0
    for rerun_score in reruns:
        rerun_scores.append(rerun_score)
        hits += count_as_good([rerun_score], score)
        if hits == hits_to_stop:
            reruns.close()
            return hits / len(rerun_scores), rerun_scores
    return sampled_pvalue(hits, draws), rerun_scores


def _score_on(
    search: Callable[[Any], object], market: Market, scrambler: Scrambler, seed: int, draw: int
) -> float | InputError:
    """The search's score on one market. Draw 0 is the real market, and the rest are scrambled.

    If the search fails, the error is returned and not raised. An executor may run draws beyond the
    point at which the test stops, and an error in such a draw must not change the outcome.
    """
    where, returns = "the real market", market.returns
    if draw:
        where = f"scrambled market {draw:,}"
        random_generator = stream(seed, "rerun", draw)
        returns = scrambler.scrambled(random_generator)
    data = market.with_returns(returns)
    advice = "If no trial is usable, have the search return a finite score below any real one."
    try:
        score = search(data)
    except Exception as error:
        failure = InputError(
            f"The search raised {type(error).__name__} on {where}: {error}\nIt must finish on"
            f" every market. {advice}"
        )
        failure.__cause__ = error
        return failure
    if getattr(score, "ndim", None) == 0 and hasattr(score, "item"):  # NumPy, PyTorch, JAX
        score = score.item()
    if not isinstance(score, Real) or isinstance(score, bool):
        return InputError(
            f"The search gave {quoted(score)} on {where}. Have it return its best score, as one"
            " number, such as Optuna's study.best_value."
        )
    if not math.isfinite(score):
        return InputError(f"The search gave a score of {score} on {where}. {advice}")
    return float(score)


def _scores_in_order(
    run: Callable[[int], float | InputError], total: int, workers: Workers
) -> Generator[float, None, None]:
    """Yield the score of each draw in order.

    Draw 0 is the search on the real market, and each later draw is a rerun. Without an executor, a
    draw is run only when its score is needed. With an executor, draws are run in batches, so some
    may go unused if the test stops early.
    """
    done = 0

    def count_finished(*_: object) -> None:
        nonlocal done
        done += 1
        workers.report_progress(_STAGE, done, total)

    try:
        while done < total:
            # Batches double in size, so a large pool is soon busy. After the first batch, an early
            # stop wastes at most half of the work.
            size = 1 if workers.executor is None else max(os.cpu_count() or 1, done)
            batch = range(done, min(done + size, total))
            # `map` would report progress within this batch. `count_finished` reports it overall.
            batch_workers = Workers(workers.executor, progress=count_finished)
            for result in batch_workers.map(_STAGE, run, batch):
                if isinstance(result, InputError):
                    raise result
                yield result
    except GeneratorExit:
        if done < total:  # an early stop, so let a progress bar finish
            workers.report_progress(_STAGE, done, done)
