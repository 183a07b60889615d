"""Running a user's model through both passes, over seeds and folds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

from luckiest._core import InputError, Option, Progress, Workers, quoted, whole_number
from luckiest.data import compact, complete_numbers, looks_like_percent
from luckiest.validation._evidence import (
    Evidence,
    Run,
    Setting,
    annual_estimate,
    checked_rate,
    span_of,
    weigh,
)
from luckiest.validation._passes import DualPass, Split
from luckiest.validation._purge import runs_of
from luckiest.validation._splitters import Splitter

if TYPE_CHECKING:
    from concurrent.futures import Executor

Model = Callable[[list[int], list[int], list[int], int], Any]


class Outcome(NamedTuple):
    """What a model may give back, if it has more to say than its returns."""

    returns: Sequence[float]  # a fraction of capital for each test row
    exposures: Sequence[float] | None = None  # gross, as a multiple of capital, for each test row
    objective: float | None = None  # what training maximised, measured on the test rows


class _Task(NamedTuple):
    name: str
    model: Model
    stage: str
    split: Split
    seeds: list[int]


def run_passes(
    candidates: Model | Mapping[str, Model],
    passes: DualPass,
    *,
    annualise: float,
    seeds: int | Iterable[int] = 5,
    splitter: Any = None,
    overlap: int = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> tuple[Evidence, ...]:
    """What evidence does each candidate give the gates, over both passes and every seed?

    A candidate is a function `(train, validation, test, seed)`, of row numbers, that gives one
    return for each test row, or an `Outcome`. `splitter` cuts Pass A's training rows into folds
    for gate 5. `overlap` is how many rows each return spans. Sharpe ratios are annual, and the
    median over `seeds` (a count, or the seeds themselves). Pass the result to `promote`.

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
    each = list(
        seeds if isinstance(seeds, Iterable) else range(whole_number("seeds", seeds, 1, 10_000))
    )
    if not each or len(set(each)) < len(each):
        raise InputError(Option("seeds"), " must hold at least one seed, and none twice.")
    stages = {"pass A": passes.pass_a, "pass B": passes.pass_b}
    if splitter is not None:
        stages |= {f"fold {i}": fold for i, fold in enumerate(_folds(passes, splitter), 1)}
    tasks = [
        _Task(str(name), model, stage, split, each)
        for name, model in candidates.items()
        for stage, split in stages.items()
    ]
    results = iter(Workers(executor, progress).map("passes", _run_seeds, tasks))
    times = passes.labels.starts
    a, b = (span_of([times[row] for row in s.test]) for s in (passes.pass_a, passes.pass_b))
    setting = Setting(annualise=annualise, overlap=overlap, pass_a=a, pass_b=b)

    evidence = []
    for name in candidates:
        in_a, in_b, *in_folds = (next(results) for _ in stages)
        runs = [
            [Run(outcome.returns, outcome.exposures) for outcome in each] for each in (in_a, in_b)
        ]
        evidence.append(
            weigh(str(name), runs[0], runs[1], [_fold(f, setting) for f in in_folds], setting)
        )
    return tuple(evidence)


def _fold(outcomes: list[Outcome], setting: Setting) -> tuple[float, float]:
    """The median objective and Sharpe ratio over seeds."""
    objectives = [math.nan if o.objective is None else o.objective for o in outcomes]
    sharpes = [
        annual_estimate(o.returns, setting.annualise, setting.overlap).sharpe for o in outcomes
    ]
    return math.nan if math.isnan(sum(objectives)) else median(objectives), median(sharpes)


def _folds(passes: DualPass, splitter: Any) -> Iterator[Split]:
    """Splits of Pass A's training rows, purged by the passes' rule whatever the splitter's own."""
    rows, labels = passes.pass_a.train, passes.labels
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
        if len(test) < 4:
            raise InputError(Option("splitter"), " makes a fold of under 4 rows. Use fewer folds.")
        kept = labels.purged(runs_of(train), runs_of(test))
        yield Split([row for run in kept for row in run], passes.pass_a.validation, test)


def _run_seeds(task: _Task) -> list[Outcome]:
    outcomes = []
    for seed in task.seeds:
        train, validation, test = task.split.train, task.split.validation, task.split.test
        try:  # copies, so that a model which shuffles its rows cannot touch the next run's
            outcomes.append(_checked(task.model(train[:], validation[:], test[:], seed), len(test)))
        except Exception as error:
            raise InputError(
                f"Candidate {quoted(task.name)} failed in {task.stage} with seed {seed}."
                f" {type(error).__name__}: {error}"
            ) from error
    return outcomes


def _checked(result: Any, rows: int) -> Outcome:
    if isinstance(result, Mapping):
        result = Outcome(**result)
    elif isinstance(result, tuple) and result and hasattr(result[0], "__len__"):
        result = Outcome(*result)
    else:
        result = Outcome(result)
    returns = compact(complete_numbers(result.returns, "returns"))
    exposures = None
    if result.exposures is not None:
        exposures = compact(complete_numbers(result.exposures, "exposures"))
    for values in filter(None, (returns, exposures)):
        if len(values) != rows:
            raise InputError(f"It gave {len(values):,} values for {rows:,} test rows.")
    if looks_like_percent([returns]):
        raise InputError("Its returns look like percent. Give fractions of capital.")
    return Outcome(
        returns, exposures, None if result.objective is None else float(result.objective)
    )
