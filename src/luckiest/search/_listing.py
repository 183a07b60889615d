"""The listing of a ledger's trials, and of its *looks*, which are its tests on the holdout.

A *ledger* is a file that records every *trial*, or backtest, and a *sweep* is the trials of one
search. The *holdout* is the periods that are left out of every trial's score. The listing shows no
figure from the holdout.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from luckiest._core import Report
from luckiest.search._store import Holdout, check_integrity, sweep_periods, transaction, trial_name

if TYPE_CHECKING:
    from sqlite3 import Connection


@dataclass(frozen=True)
class SweepSummary:
    """The trials of one search.

    Attributes:
        name: the sweep's name.
        trials: how many trials were started: `complete` + `pruned` + `failed` + `unfinished`.
        complete: how many trials finished, and had their returns recorded.
        pruned: how many trials the optimiser stopped early.
        failed: how many trials raised an error, or gave returns that the ledger refused as invalid.
        unfinished: how many trials crashed, were interrupted, or are still running.
        adaptive: whether any of its own trials was recorded as adaptive, which means chosen in the
            light of earlier scores. An audit also treats the sweep as adaptive if any of its trials
            came after an adaptive trial in another sweep, but this attribute does not show that.
        periods: how many periods each trial has, in-sample and holdout; 0 until a trial completes.
        unseen_periods: how many of each trial's periods are in the holdout.
        first_time: the time of the first period, or None without dates.
        last_time: the time of the last period, or None without dates.
        best: the name of the trial with the highest in-sample Sharpe ratio, or None until a trial
            completes.
        best_score: the in-sample Sharpe ratio of the `best` trial, per period, or None until a
            trial completes.
    """

    name: str
    trials: int
    complete: int
    pruned: int
    failed: int
    unfinished: int
    adaptive: bool
    periods: int
    unseen_periods: int
    first_time: datetime | None
    last_time: datetime | None
    best: str | None
    best_score: float | None


@dataclass(frozen=True)
class Look:
    """One test on a ledger's holdout. The ledger does not store the test's statistics.

    Attributes:
        time: when the test was run, in UTC.
        sweep: the name of the sweep that was tested.
        winner: the name of the trial that was tested.
        question: the benchmark in the question "does the trial beat this benchmark?", as a
            description. It is an empty string if the test had no benchmark.
        spent: whether the test used up the holdout. If it did, trials that are recorded later can
            be tested only on newer periods. Every test uses up the holdout, except a call to
            `Ledger.check` that returns False.
    """

    time: datetime
    sweep: str
    winner: str
    question: str
    spent: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class TrialsReport(Report):
    """What `Ledger.trials` found.

    Attributes:
        unseen: the ledger's holdout, in words, such as "the periods from 2025-01-01 on".
        trials: how many trials were started, over all sweeps.
        sweeps: each sweep, oldest first.
        looks: each test on the holdout, oldest first.
        distinct_looks: how many distinct tests were run on the holdout. A repeated test counts
            once.
    """

    unseen: str
    trials: int
    sweeps: tuple[SweepSummary, ...]
    looks: tuple[Look, ...]
    distinct_looks: int

    _headline = ("trials", "unseen", "distinct_looks")


def trials_report(path: str) -> TrialsReport:
    """Read the summary of every sweep, and every look, from the ledger at `path`."""
    with transaction(path) as db:
        check_integrity(db, path)
        holdout = Holdout.load(db)
        names = db.execute("SELECT name FROM sweeps ORDER BY id").fetchall()
        sweeps = tuple(_summary(db, path, name, holdout) for (name,) in names)
        # The `spent` column says whether a look used up the holdout. File format 1 lacks that
        # column, since every look in that format used up the holdout.
        spent_column = "1" if db.execute("PRAGMA user_version").fetchone() == (1,) else "spent"
        looks = db.execute(
            f"SELECT time, name, number, question, {spent_column}, digest, times_digest FROM looks"
            " JOIN trials ON trials.id = trial JOIN sweeps ON sweeps.id = sweep ORDER BY looks.id"
        ).fetchall()
    return TrialsReport(
        unseen=holdout.in_words(),
        trials=sum(sweep.trials for sweep in sweeps),
        sweeps=sweeps,
        looks=tuple(
            Look(datetime.fromisoformat(time), sweep, trial_name(number), question, bool(spent))
            for time, sweep, number, question, spent, *_ in looks
        ),
        # Two looks are the same test if they have the same benchmark, returns and times.
        distinct_looks=len({(question, *digests) for _, _, _, question, _, *digests in looks}),
    )


def _summary(db: Connection, path: str, name: str, holdout: Holdout) -> SweepSummary:
    """The summary of the sweep with this name."""
    sweep_id, periods, times = sweep_periods(db, path, name)
    query = "SELECT number, state, adaptive, score FROM trials WHERE sweep = ? ORDER BY number"
    trials = db.execute(query, (sweep_id,)).fetchall()
    states = Counter(state for _, state, _, _ in trials)
    scores = {trial_name(number): score for number, _, _, score in trials if score is not None}
    best = max(scores, key=scores.__getitem__, default=None)
    return SweepSummary(
        name=name,
        trials=len(trials),
        complete=states["complete"],
        pruned=states["pruned"],
        failed=states["failed"],
        unfinished=states["started"],
        adaptive=any(is_adaptive for _, _, is_adaptive, _ in trials),
        periods=periods or 0,
        unseen_periods=len(holdout.rows(periods, times)) if periods else 0,
        first_time=times[0] if times else None,
        last_time=times[-1] if times else None,
        best=best,
        best_score=None if best is None else scores[best],
    )
