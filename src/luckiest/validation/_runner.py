"""Running a user's model in both out-of-sample passes and in each fold, once per random seed.

Pass A tests on the latest data, and Pass B on an earlier regime. `dual_pass` has already chosen the
rows of each pass. This module calls each *candidate* model on those rows, and turns its returns
into `Evidence`: the figures that `promote` checks against its *gates*, or thresholds.

A *period* is one distinct time, and may have many rows, such as one for each asset.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime
from functools import partial
from itertools import islice
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsFloat, SupportsIndex

from luckiest._core import InputError, Option, Progress, Workers, quoted, whole_number
from luckiest._sweep import VariantEstimate
from luckiest.data import Floats, Panel, compact, complete_numbers, looks_like_percent
from luckiest.validation._evidence import (
    Evidence,
    FoldScore,
    PassSetting,
    PassWindow,
    Pieces,
    SeedRun,
    annual_estimate,
    checked_annualise_and_overlap,
    evidence_from_runs,
    refuse_evident_overlap,
    unstated_overlap_error,
)
from luckiest.validation._passes import DualPass, Split, SplitPeriods, folds_of, split_of
from luckiest.validation._splitters import CombinatorialPurgedCV
from luckiest.validation._timeline import Timeline

if TYPE_CHECKING:
    from concurrent.futures import Executor

Model = Callable[[list[int], list[int], list[int], int], Any]  # train, validation, test, seed


class Outcome(NamedTuple):
    """The result of a model that reports exposures or an objective as well as its returns.

    Attributes:
        returns: the return on each test row, as a fraction of the whole account's capital. The
            returns of rows that share a time are added up. You may instead give one return for each
            distinct time, oldest first.
        exposures: the gross exposure, long plus short, as a multiple of capital. Give one for each
            test row, or one for each distinct time. The exposures of rows that share a time are
            added up. Default None.
        objective: the score that training maximises, measured on the test rows; default None.
    """

    returns: Collection[SupportsFloat]
    exposures: Collection[SupportsFloat] | None = None
    objective: SupportsFloat | None = None


class _Stage(NamedTuple):
    """A pass or a fold, with the rows that a model is given in it."""

    name: str
    split: Split
    rows_per_period: list[int]  # the number of rows in each test period


def run_passes(
    candidates: Model | Mapping[str, Model],
    passes: DualPass,
    *,
    annualise: float,
    seeds: SupportsIndex | Iterable[SupportsIndex] = 5,
    splitter: Any = None,
    overlap: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> tuple[Evidence, ...]:
    """How does each model perform out of sample, in both passes and with every random seed?

    Pass A tests on the latest data, and Pass B on an earlier regime. The result holds each
    candidate's `Evidence`, ready for `promote`. The method is from the article "Dual-pass OOS: one
    backtest is not enough".

    Args:
        candidates: a function `(train, validation, test, seed)`, or a mapping from names to such
            functions. The function takes three lists of row numbers and a random seed. It returns
            either a sequence with one return for each test row, or an `Outcome`. The returns of
            rows that share a time are added up.
        passes: what `dual_pass` returned.
        annualise: periods in a year, such as 252.
        seeds: how many seeds to run, or the seeds themselves. The default, 5, runs seeds 0 to 4.
        splitter: a splitter, such as `PurgedKFold(5)`, that cuts Pass A's training rows into folds.
            Gate 5 of `promote` needs folds, because it correlates the model's objective with its
            Sharpe ratio across them. With a `CombinatorialPurgedCV`, the evidence also has the
            Sharpe ratio of each backtest path. Default None, for no folds.
        overlap: how many periods each return spans, such as 24 for a 24-hour return that is
            recorded on every hourly row. The default is 1. You must give it if the labels look more
            than one period ahead, or if the returns are strongly autocorrelated.
        executor: a `concurrent.futures` executor to run the models on. By default they run in the
            calling thread.
        progress: a function that is called as `progress(stage, done, total)`; default None.

    >>> from luckiest import dual_pass
    >>> days = [f"2025-01-{day:02d}" for day in range(1, 21)]
    >>> passes = dual_pass(days, tail="2025-01-17..2025-01-20", cascade="2025-01-05..2025-01-08")
    >>> def model(train, validation, test, seed):
    ...     return [0.01 * (row % 3 - 0.9) for row in test]
    >>> (evidence,) = run_passes(model, passes, annualise=365, seeds=3)
    >>> evidence.name, round(evidence.pass_a_sharpe, 2)
    ('model', 2.34)
    """
    annualise, overlap_periods = checked_annualise_and_overlap(annualise, overlap)
    if callable(candidates):
        candidates = {getattr(candidates, "__name__", "candidate"): candidates}
    if not isinstance(candidates, Mapping) or not isinstance(passes, DualPass):
        raise InputError(
            "The first argument must be a function, or a mapping from names to functions. The"
            " second must be the result of dual_pass."
        )
    # The purger drops training rows whose labels overlap the test rows, so it knows their spans.
    if overlap is None and (horizon := passes._purger.longest_horizon()) > 1:
        raise unstated_overlap_error(f"The labels look up to {horizon:,} periods ahead.", horizon)
    seed_list = _checked_seeds(seeds)
    timeline = passes._purger.timeline
    stages = _stages(passes, splitter)
    tasks = [(str(name), model, stage) for name, model in candidates.items() for stage in stages]
    results = iter(Workers(executor, progress).map("passes", partial(_run_seeds, seed_list), tasks))
    setting = PassSetting(
        annualise=annualise,
        overlap=overlap_periods,
        pass_a=_test_window(passes._periods_a, timeline),
        pass_b=_test_window(passes._periods_b, timeline),
        form=passes.form,  # the option of `dual_pass` that says which periods Pass B tests on
    )

    times_a = _test_times(passes._periods_a, timeline)
    times_b = _test_times(passes._periods_b, timeline)
    evidence = []
    for name in candidates:
        in_a, in_b, *in_folds = [next(results) for _ in stages]
        if overlap is None:
            refuse_evident_overlap(str(name), in_a, in_b)
        folds = [_fold_score(runs, setting) for runs in in_folds]
        paths = _path_sharpes(splitter, in_folds, setting)
        dated = _dated_pieces(in_a, times_a), _dated_pieces(in_b, times_b)
        evidence.append(
            evidence_from_runs(
                str(name), in_a, in_b, folds, setting, dated_returns=dated, path_sharpes=paths
            )
        )
    return tuple(evidence)


def _stages(passes: DualPass, splitter: Any) -> list[_Stage]:
    """The stages that every candidate runs: Pass A, Pass B, and then the splitter's folds."""
    timeline = passes._purger.timeline
    periods_by_stage = {"pass A": passes._periods_a, "pass B": passes._periods_b}
    if splitter is not None:
        for number, fold in enumerate(folds_of(passes, splitter), 1):
            periods_by_stage[f"fold {number}"] = fold
    return [
        _Stage(name, split_of(periods, timeline), timeline.rows_per_period(periods.test))
        for name, periods in periods_by_stage.items()
    ]


def _test_window(periods: SplitPeriods, timeline: Timeline) -> PassWindow:
    """The times of a pass's first and last test periods, and how many test periods it has."""
    test, time_of = periods.test, timeline.times.datetime_at
    return PassWindow(time_of(test[0][0]), time_of(test[-1][-1]), sum(map(len, test)))


def _test_times(periods: SplitPeriods, timeline: Timeline) -> list[tuple[datetime, ...]]:
    """The times of each unbroken stretch of a pass's test periods."""
    return [tuple(map(timeline.times.datetime_at, stretch)) for stretch in periods.test]


def _dated_pieces(runs: list[SeedRun], stretches: list[tuple[datetime, ...]]) -> Pieces:
    """One dated panel for each unbroken stretch of periods, with a column of returns per seed."""
    names = tuple(f"seed {at}" for at in range(len(runs)))
    pieces = []
    start = 0
    for times in stretches:
        returns = tuple(run.returns[start : start + len(times)] for run in runs)
        pieces.append(Panel(names=names, returns=returns, times=times))
        start += len(times)
    return pieces


def _checked_seeds(seeds: object) -> list[Any]:
    """The list of seeds to run. The user gives either a count or the seeds themselves."""
    if not isinstance(seeds, Iterable):
        return list(range(whole_number("seeds", seeds, 1, 10_000)))
    given = list(seeds)
    if not given or len(set(given)) < len(given):
        raise InputError(Option("seeds"), " must hold at least one seed, and none twice.")
    return given


def _annual_sharpe(returns: Floats, setting: PassSetting) -> float:
    return annual_estimate(VariantEstimate(returns), setting).sharpe


def _fold_score(runs: list[SeedRun], setting: PassSetting) -> FoldScore:
    """One fold's objective and annual Sharpe ratio, each as the median over seeds."""
    objectives = [run.objective for run in runs]
    objective = math.nan if any(map(math.isnan, objectives)) else median(objectives)
    sharpes = [_annual_sharpe(run.returns, setting) for run in runs]
    return FoldScore(objective, median(sharpes))


def _path_sharpes(
    splitter: object, in_folds: list[list[SeedRun]], setting: PassSetting
) -> tuple[float, ...]:
    """The annual Sharpe ratio of each CPCV path, as the median over seeds. Empty without CPCV."""
    if not isinstance(splitter, CombinatorialPurgedCV):
        return ()
    by_seed = []
    for folds in zip(*in_folds):
        paths = splitter.assemble(fold.returns for fold in folds)
        by_seed.append([_annual_sharpe(path, setting) for path in paths])
    return tuple(map(median, zip(*by_seed)))


def _run_seeds(seeds: list[Any], task: tuple[str, Model, _Stage]) -> list[SeedRun]:
    """Run one candidate in one pass or fold with each seed. An error names the run that failed."""
    name, model, (stage, split, rows_per_period) = task
    runs = []
    for seed in seeds:
        try:
            # The model gets copies of the lists, so that shuffling them cannot affect the next run.
            result = model(split.train[:], split.validation[:], split.test[:], seed)
            runs.append(_seed_run(as_outcome(result), rows_per_period))
        except Exception as error:
            raise InputError(
                f"Candidate {quoted(name)} failed in {stage} with seed {seed}."
                f" {type(error).__name__}: {error}"
            ) from error
    return runs


def _seed_run(outcome: Outcome, rows_per_period: list[int]) -> SeedRun:
    """A model's outcome, validated and summed to one return for each period."""
    values = compact(complete_numbers(outcome.returns, "returns"))
    if looks_like_percent([values]):
        raise InputError("Its returns look like percent. Give fractions of capital.")
    peak_exposure = None
    if outcome.exposures is not None:
        absolute_exposures = list(map(abs, complete_numbers(outcome.exposures, "exposures")))
        peak_exposure = max(_summed_by_period(absolute_exposures, rows_per_period))
    returns = _summed_by_period(values, rows_per_period)
    objective = math.nan if outcome.objective is None else float(outcome.objective)
    # A model reports its exposure in every period or in none.
    has_every_exposure = peak_exposure is not None
    return SeedRun(returns, peak_exposure, has_every_exposure, objective)


def as_outcome(result: Any) -> Outcome:
    """A model's result as an `Outcome`. The result may be bare returns, a tuple or a mapping."""
    if isinstance(result, Mapping):
        return Outcome(**result)
    is_tuple_of_series = isinstance(result, tuple) and result and hasattr(result[0], "__len__")
    return Outcome(*result) if is_tuple_of_series else Outcome(result)


def _summed_by_period(values: Floats, rows_per_period: list[int]) -> Floats:
    """Sum the values of each period's rows, unless there is already one value per period."""
    periods, rows = len(rows_per_period), sum(rows_per_period)
    if len(values) == periods:
        return values
    if len(values) != rows:
        times = f" at {periods:,} distinct times" if periods < rows else ""
        raise InputError(f"It gave {len(values):,} values for {rows:,} test rows{times}.")
    remaining = iter(values)
    return compact([math.fsum(islice(remaining, count)) for count in rows_per_period])
