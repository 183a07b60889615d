"""Running a user's model through both passes, over seeds and folds."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsFloat, SupportsIndex

from luckiest._core import InputError, Option, Progress, Workers, quoted, whole_number
from luckiest.data import Floats, compact, complete_numbers, looks_like_percent
from luckiest.validation._evidence import (
    LEAST_PERIODS,
    Evidence,
    FoldScore,
    PassSetting,
    SeedRun,
    annual_estimate,
    checked_rate,
    weigh,
    window_of,
)
from luckiest.validation._passes import DualPass, Split
from luckiest.validation._purge import runs_of
from luckiest.validation._splitters import Splitter

if TYPE_CHECKING:
    from concurrent.futures import Executor

Model = Callable[[list[int], list[int], list[int], int], Any]  # train, validation, test, seed


class Outcome(NamedTuple):
    """What a model may give back, if it has more to say than its returns.

    Attributes:
        returns: the return on each test row, as a fraction of capital.
        exposures: the total of long and short positions on each test row, as a multiple of
            capital; default None.
        objective: what training maximised, measured on the test rows; default None.
    """

    returns: Collection[SupportsFloat]
    exposures: Collection[SupportsFloat] | None = None
    objective: SupportsFloat | None = None


class _Task(NamedTuple):
    name: str
    model: Model
    stage: str
    split: Split
    seeds: list[Any]


def run_passes(
    candidates: Model | Mapping[str, Model],
    passes: DualPass,
    *,
    annualise: float,
    seeds: SupportsIndex | Iterable[SupportsIndex] = 5,
    splitter: Any = None,
    overlap: int = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> tuple[Evidence, ...]:
    """What evidence does each candidate give the gates, over both passes and every seed?

    Pass the result to `promote`. From the article "Dual-pass OOS: one backtest is not enough".

    Args:
        candidates: a function `(train, validation, test, seed)`, or a mapping of them by name. It
            takes three lists of row numbers, and gives a return for each test row or an `Outcome`.
        passes: what `dual_pass` returned.
        annualise: periods in a year, such as 252.
        seeds: how many seeds to run, or the seeds themselves; default 5, which is 0 to 4.
        splitter: cuts Pass A's training rows into folds for gate 5; default None, for no folds.
        overlap: how many periods each return spans, if it is booked in every one; default 1.
        executor: a `concurrent.futures` executor to run the models on; default this thread.
        progress: a function that is told `(stage, done, total)`; default None.

    >>> from luckiest import dual_pass
    >>> days = [f"2025-01-{day:02d}" for day in range(1, 21)]
    >>> passes = dual_pass(days, tail="2025-01-17..2025-01-20", cascade="2025-01-05..2025-01-08")
    >>> def model(train, validation, test, seed):
    ...     return [0.01 * (row % 3 - 0.9) for row in test]
    >>> (evidence,) = run_passes(model, passes, annualise=365, seeds=3)
    >>> evidence.name, round(evidence.pass_a_sharpe, 2)
    ('model', 2.34)
    """
    annualise, overlap = checked_rate(annualise, overlap)
    if callable(candidates):
        candidates = {getattr(candidates, "__name__", "candidate"): candidates}
    if not isinstance(candidates, Mapping) or not isinstance(passes, DualPass):
        raise InputError(
            "Give a function or a mapping of them by name, then what dual_pass returned."
        )
    seed_list = _checked_seeds(seeds)
    stages = {"pass A": passes.pass_a, "pass B": passes.pass_b}
    if splitter is not None:
        stages |= {f"fold {i}": fold for i, fold in enumerate(_folds(passes, splitter), 1)}
    tasks = [
        _Task(str(name), model, stage, split, seed_list)
        for name, model in candidates.items()
        for stage, split in stages.items()
    ]
    results = iter(Workers(executor, progress).map("passes", _run_seeds, tasks))
    times = passes._labels.starts
    setting = PassSetting(
        annualise=annualise,
        overlap=overlap,
        pass_a=window_of([times[row] for row in passes.pass_a.test]),
        pass_b=window_of([times[row] for row in passes.pass_b.test]),
    )

    evidence = []
    for name in candidates:
        in_a, in_b, *in_folds = [next(results) for _ in stages]
        folds = [_fold_score(runs, setting) for runs in in_folds]
        evidence.append(weigh(str(name), in_a, in_b, folds, setting))
    return tuple(evidence)


def _checked_seeds(seeds: object) -> list[Any]:
    if not isinstance(seeds, Iterable):
        return list(range(whole_number("seeds", seeds, 1, 10_000)))
    given = list(seeds)
    if not given or len(set(given)) < len(given):
        raise InputError(Option("seeds"), " must hold at least one seed, and none twice.")
    return given


def _fold_score(runs: list[SeedRun], setting: PassSetting) -> FoldScore:
    """The median objective and Sharpe ratio over seeds."""
    objectives = [run.objective for run in runs]
    objective = math.nan if any(map(math.isnan, objectives)) else median(objectives)
    return FoldScore(objective, median(annual_estimate(r.returns, setting).sharpe for r in runs))


def _folds(passes: DualPass, splitter: Any) -> Iterator[Split]:
    """Splits of Pass A's training rows, purged by the passes' rule whatever the splitter's own."""
    rows, labels = passes.pass_a.train, passes._labels
    if isinstance(splitter, Splitter):
        times = list(labels.starts if splitter.times is None else splitter.times)
        ends = None if splitter.label_ends is None else list(splitter.label_ends)
        if {len(times), len(ends or times)} != {labels.rows}:
            raise InputError(Option("splitter"), f" must describe all {labels.rows:,} rows.")
        splitter = replace(
            splitter,
            times=[times[row] for row in rows],
            label_ends=ends and [ends[row] for row in rows],
        )
    for train_at, test_at in splitter.split(rows):
        train, test = (sorted(rows[at] for at in part) for part in (train_at, test_at))
        if len(test) < LEAST_PERIODS:
            raise InputError(
                Option("splitter"), f" makes a fold of under {LEAST_PERIODS} rows. Use fewer folds."
            )
        kept = labels.purged(runs_of(train), runs_of(test))
        yield Split([row for run in kept for row in run], passes.pass_a.validation, test)


def _run_seeds(task: _Task) -> list[SeedRun]:
    runs = []
    for seed in task.seeds:
        train, validation, test = task.split.train, task.split.validation, task.split.test
        try:  # copies, so that a model which shuffles its rows cannot touch the next run's
            runs.append(_checked(task.model(train[:], validation[:], test[:], seed), len(test)))
        except Exception as error:
            raise InputError(
                f"Candidate {quoted(task.name)} failed in {task.stage} with seed {seed}."
                f" {type(error).__name__}: {error}"
            ) from error
    return runs


def _checked(result: Any, rows: int) -> SeedRun:
    outcome = _as_outcome(result)
    returns = _one_a_row(outcome.returns, "returns", rows)
    if looks_like_percent([returns]):
        raise InputError("Its returns look like percent. Give fractions of capital.")
    return SeedRun(
        returns,
        None if outcome.exposures is None else _one_a_row(outcome.exposures, "exposures", rows),
        math.nan if outcome.objective is None else float(outcome.objective),
    )


def _as_outcome(result: Any) -> Outcome:
    if isinstance(result, Mapping):
        return Outcome(**result)
    is_tuple_of_series = isinstance(result, tuple) and result and hasattr(result[0], "__len__")
    return Outcome(*result) if is_tuple_of_series else Outcome(result)


def _one_a_row(series: object, name: str, rows: int) -> Floats:
    values = compact(complete_numbers(series, name))
    if len(values) != rows:
        raise InputError(f"It gave {len(values):,} values for {rows:,} test rows.")
    return values
