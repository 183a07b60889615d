"""Recording trials and listing them, without a word of the returns in the unseen periods."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from luckiest._core import InputError, Option, Report, Window, quoted
from luckiest._sweep import Looks, TrialStore
from luckiest.data import Panel, panel_for
from luckiest.search._backtest import (
    Calendar,
    CalendarReader,
    checked_returns,
    parameters_as_json,
    split_times,
)
from luckiest.search._store import (
    FileError,
    Holdout,
    check_whole,
    create_tables,
    damaged,
    digest_of,
    is_blank,
    now,
    pack_returns,
    refuse_other_files,
    sweep_periods,
    tests_made,
    transaction,
    trial_name,
)
from luckiest.search._sweeps import chosen_sweep, ledger_panel, note_look
from luckiest.sharpe import sharpe_ratio

if TYPE_CHECKING:
    from sqlite3 import Connection

_DEFAULT_SWEEP = "main"


class Ledger(TrialStore):
    """One file that keeps every trial of your research, and holds some periods back from it.

    A search can fit only what it is scored on. So the winner can be tested honestly on the
    periods held back, however it was found: `audit(ledger)` does that. Several processes and
    threads may record at once.

    Args:
        path: the SQLite file. It is made if it does not exist.
        unseen: the periods to hold back: a window such as "2025-01-01..", or a final share of the
            first trial's periods, such as 0.3. They are fixed when the file is made, so opening
            it again needs only `path`. By default a new ledger holds nothing back.

    Attributes:
        path: the file's absolute path.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ledger = Ledger(f"{folder}/research.db", unseen=0.4)
    ...     round(ledger.record([0.01, 0.02, 0.03, -0.5, -0.5]), 3)  # the losses are unseen
    2.0
    """

    def __init__(
        self, path: str | os.PathLike[str], *, unseen: Window | float | None = None
    ) -> None:
        asked = Holdout.parse(unseen)
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"A ledger needs the path of its file, not {quoted(path)}.")
        self.path = os.path.realpath(path)
        self._calendars = CalendarReader()
        refuse_other_files(self.path)
        held = self._existing_holdout() or self._create(asked)
        if unseen is not None and held.as_asked() != asked:
            raise InputError(
                f"The ledger {quoted(self.path)} holds back {held.in_words()}, which cannot change"
                " once it is made. Leave out ",
                Option("unseen"),
                " to go on with it.",
            )

    def __repr__(self) -> str:
        return f"Ledger({self.path!r})"

    def _existing_holdout(self) -> Holdout | None:
        with transaction(self.path, create=True) as db:
            if is_blank(db):
                return None
            check_whole(db, self.path)
            try:
                return Holdout.load(db)
            except (TypeError, ValueError):
                raise damaged(self.path) from None

    def _create(self, holdout: Holdout) -> Holdout:
        with transaction(self.path, write=True) as db:
            if is_blank(db):  # another process may have been quicker
                create_tables(db)
                holdout.save(db)
            return Holdout.load(db)

    def record(
        self, returns: Any, parameters: Mapping[str, Any] | None = None, *, sweep: str | None = None
    ) -> float:
        """Keep one trial. How good is it, on the periods that the search may see?

        The score is the Sharpe ratio per period, or 0 if the seen returns do not vary. The trial
        is on the disk once this returns. One whose returns are refused counts as failed.

        Args:
            returns: the return of every period, seen and unseen, as fractions, oldest first: a
                pandas or polars series, a list or an array; or, with dates, a pandas series, a
                frame of dates and returns, a mapping from date to return, or (dates, returns).
            parameters: what was tried, by name. By default nothing is noted.
            sweep: the search that the trial belongs to, by default "main". The trials of one
                sweep must cover the same periods.
        """
        text = parameters_as_json({} if parameters is None else parameters)
        trial = _Trial(_sweep_name(sweep), text, is_adaptive=False)
        return self._complete(trial, returns)

    def objective(
        self, backtest: Callable[[Any], Any], *, sweep: str | None = None
    ) -> Callable[[Any], float]:
        """A function for an optimiser to maximise, which records each trial and gives its score.

        With Optuna, create the study with `direction="maximize"`, and then call
        `study.optimize(ledger.objective(backtest), n_trials=200)`. A trial is noted before it
        runs, so one that is pruned, fails or crashes still counts. The sweep is marked adaptive.

        Args:
            backtest: takes what the optimiser passes, which is an Optuna trial, a mapping of
                parameters or a vector of them, and gives returns as `record` takes them.
            sweep: the name of this search. By default it is the Optuna study's, or else "main".
        """
        if not callable(backtest):
            raise InputError(f"The backtest must be a function, not {quoted(backtest)}.")
        return _Objective(self, backtest, None if sweep is None else _sweep_name(sweep))

    def trials(self) -> TrialsReport:
        """What has been tried, and how often were the unseen periods opened?

        The report tells nothing of the returns in those periods, so it is not a look at them.
        """
        return _trials_report(self.path)

    def _open_sweep(self, sweep: str | None) -> tuple[str, Panel]:
        name = chosen_sweep(self.path, sweep)
        return name, ledger_panel(self.path, name)

    def _note_look(self, sweep: str, winner: str, question: str) -> Looks:
        return note_look(self.path, sweep, winner, question)

    def _start(self, trial: _Trial) -> _Trial:
        with transaction(self.path, write=True) as db:
            return trial._replace(row=_row_of(db, trial))

    def _abandon(self, trial: _Trial, state: str) -> None:
        with transaction(self.path, write=True) as db:
            db.execute(
                "UPDATE trials SET state = ?, parameters = ? WHERE id = ?",
                (state, trial.parameters, _row_of(db, trial)),
            )

    def _complete(self, trial: _Trial, returns: Any) -> float:
        try:
            times, values = split_times(returns)
            calendar = None if times is None else self._calendars.read(times)
            with transaction(self.path, write=True) as db:
                return _score_and_keep(
                    db, trial, values, calendar, is_checked=isinstance(returns, Panel)
                )
        except FileError:
            raise  # nothing more may be written
        except InputError:
            self._abandon(trial, "failed")
            raise


def open_ledger(path: str | os.PathLike[str]) -> Ledger:
    """A ledger that must exist already, so that a slip in its path makes no file."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        raise InputError(f"There is no ledger at {quoted(os.fspath(path))}. Check the path.")
    return Ledger(path)


class _Trial(NamedTuple):
    sweep: str
    parameters: str  # as JSON
    is_adaptive: bool
    row: int | None = None  # in the table of trials, once it is there


class _Objective:
    """A class, so that it can be pickled for other processes."""

    def __init__(self, ledger: Ledger, backtest: Callable[[Any], Any], sweep: str | None) -> None:
        self.ledger, self.backtest, self.sweep = ledger, backtest, sweep

    def __call__(self, choice: Any) -> float:
        _refuse_minimising(choice)
        sweep = self.sweep or _sweep_name(_study_name(choice))
        trial = self.ledger._start(_Trial(sweep, _parameters_of(choice), is_adaptive=True))
        # Optuna draws the parameters as the backtest asks for them, so they are read again.
        try:
            returns = self.backtest(choice)
        except Exception as error:
            is_pruned = any(kind.__name__ == "TrialPruned" for kind in type(error).__mro__)
            trial = trial._replace(parameters=_parameters_of(choice))
            self.ledger._abandon(trial, "pruned" if is_pruned else "failed")
            raise
        return self.ledger._complete(trial._replace(parameters=_parameters_of(choice)), returns)


def _refuse_minimising(choice: Any) -> None:
    """Optuna minimises unless it is told otherwise, and would then seek the worst strategy."""
    directions = getattr(getattr(choice, "study", None), "directions", ())
    if [direction.name for direction in directions] == ["MINIMIZE"]:
        raise InputError(
            "The score is a Sharpe ratio, but this study minimises."
            " Create it with direction='maximize'."
        )


def _study_name(choice: Any) -> str | None:
    name: str | None = getattr(getattr(choice, "study", None), "study_name", None)
    if name and name.startswith("no-name-"):  # followed by a UUID
        return "study-" + name.removeprefix("no-name-")[:8]
    return name


def _parameters_of(choice: Any) -> str:
    parameters = getattr(choice, "params", choice)
    return parameters_as_json(parameters if isinstance(parameters, Mapping) else {"x": parameters})


def _sweep_name(sweep: object) -> str:
    if sweep is None:
        return _DEFAULT_SWEEP
    if not isinstance(sweep, str) or not sweep.strip() or not sweep.isprintable():
        raise InputError(Option("sweep"), f" must be a name, such as 'ma', not {quoted(sweep)}.")
    return sweep


def _row_of(db: Connection, trial: _Trial) -> int | None:
    """The trial's row, which is added as started if it has none yet."""
    if trial.row is not None:
        return trial.row
    db.execute("INSERT OR IGNORE INTO sweeps (name) VALUES (?)", (trial.sweep,))
    (sweep,) = db.execute("SELECT id FROM sweeps WHERE name = ?", (trial.sweep,)).fetchone()
    (last,) = db.execute("SELECT max(number) FROM trials WHERE sweep = ?", (sweep,)).fetchone()
    return db.execute(
        "INSERT INTO trials (sweep, number, started, adaptive, state, parameters)"
        " VALUES (?, ?, ?, ?, 'started', ?)",
        (sweep, 0 if last is None else last + 1, now(), trial.is_adaptive, trial.parameters),
    ).lastrowid


def _score_and_keep(
    db: Connection, trial: _Trial, values: Any, calendar: Calendar | None, *, is_checked: bool
) -> float:
    """A refusal undoes the whole transaction, so a refused trial fixes no boundary."""
    row = _row_of(db, trial)
    periods, times = len(values), calendar.times if calendar else None
    before = Holdout.load(db)
    holdout = before.fixed_by(periods, times)
    returns, seen = checked_returns(values, holdout.rows(periods, times))
    if not is_checked:
        panel_for({"returns": seen}, None, None)  # refuses equity, which would score high
    _join_sweep(db, trial.sweep, periods, calendar)
    if holdout != before:
        holdout.save(db)
    score = sharpe_ratio(seen) or 0.0
    content = pack_returns(returns)
    db.execute(
        "UPDATE trials SET state = 'complete', score = ?, parameters = ?, digest = ?, returns = ?,"
        " looks_before = (SELECT count(*) FROM looks) WHERE id = ?",
        (score, trial.parameters, digest_of(content), content, row),
    )
    return score


def _join_sweep(db: Connection, sweep: str, periods: int, calendar: Calendar | None) -> None:
    """The first trial to complete sets the sweep's periods, and the others must match them."""
    digest, text = (calendar.digest, calendar.text) if calendar else (None, None)
    held = db.execute(
        "SELECT periods, times_digest FROM sweeps WHERE name = ?", (sweep,)
    ).fetchone()
    if held == (None, None):
        db.execute(
            "UPDATE sweeps SET periods = ?, times_digest = ?, times = ? WHERE name = ?",
            (periods, digest, text, sweep),
        )
    elif held != (periods, digest):
        raise InputError(
            f"This trial does not cover the same periods as the earlier ones of sweep"
            f" {quoted(sweep)}. Give a return for every period, with 0 while the strategy warms up"
            " or is out of the market. If the data has changed, name a new ",
            Option("sweep"),
            ".",
        )


@dataclass(frozen=True)
class SweepSummary:
    """The trials of one search.

    Attributes:
        name: the sweep's name.
        trials: how many were started, which is the sum of the next four.
        complete: how many have returns.
        pruned: how many the optimiser stopped early.
        failed: how many raised an error, or gave returns that were refused.
        unfinished: how many crashed, were interrupted, or are still running.
        adaptive: whether any came from an optimiser, through `Ledger.objective`.
        periods: the periods in each trial, seen and unseen; 0 until one completes.
        unseen_periods: how many of those are held back.
        first_time: the time of the first period, or None without dates.
        last_time: the time of the last period, or None without dates.
        best: the name of the trial with the highest score, or None until one completes.
        best_score: its Sharpe ratio on the seen periods, per period.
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
    """One opening of the unseen periods. Its result is not kept.

    Attributes:
        time: when it was, in UTC.
        sweep: the name of the sweep that was tested.
        winner: the name of the trial that was tested.
        question: what else set the test apart, such as a benchmark; it may be empty.
    """

    time: datetime
    sweep: str
    winner: str
    question: str


@dataclass(frozen=True, kw_only=True, repr=False)
class TrialsReport(Report):
    """What `Ledger.trials` found.

    Attributes:
        unseen: the periods that the ledger holds back, in words.
        trials: how many were started, over all sweeps.
        sweeps: each sweep, oldest first.
        looks: each opening of the unseen periods, oldest first.
        distinct_looks: how many different tests those amount to.
    """

    unseen: str
    trials: int
    sweeps: tuple[SweepSummary, ...]
    looks: tuple[Look, ...]
    distinct_looks: int

    _headline = ("trials", "unseen", "distinct_looks")


def _trials_report(path: str) -> TrialsReport:
    with transaction(path) as db:
        holdout = Holdout.load(db)
        names = db.execute("SELECT name FROM sweeps ORDER BY id").fetchall()
        sweeps = tuple(_summary(db, path, name, holdout) for (name,) in names)
        looks = db.execute(
            "SELECT time, name, number, question FROM looks JOIN trials ON trials.id = trial"
            " JOIN sweeps ON sweeps.id = sweep ORDER BY looks.id"
        ).fetchall()
        distinct = len(set(tests_made(db)))
    return TrialsReport(
        unseen=holdout.in_words(),
        trials=sum(sweep.trials for sweep in sweeps),
        sweeps=sweeps,
        looks=tuple(
            Look(datetime.fromisoformat(time), sweep, trial_name(number), question)
            for time, sweep, number, question in looks
        ),
        distinct_looks=distinct,
    )


def _summary(db: Connection, path: str, name: str, holdout: Holdout) -> SweepSummary:
    key, periods, times = sweep_periods(db, path, name)
    query = "SELECT number, state, adaptive, score FROM trials WHERE sweep = ? ORDER BY number"
    trials = db.execute(query, (key,)).fetchall()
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
