"""The ledger, which records trials and tests them without revealing a figure from the holdout.

A *trial* is one backtest, and a *sweep* is the trials of one search. The *holdout* is the periods
that are left out of every trial's score, and a *look* is one test on those periods.

The significance level is divided among all the looks, by an alpha-spending rule. `_looks.py` sets
the *terms* of each look: the holdout rows that it may use, and its share of the significance level.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

from luckiest._core import InputError, Option, Window, number, one_of, periods_a_year, quoted
from luckiest._sweep import (
    EXTREME_SHARPE,
    LookRequest,
    LookTerms,
    Search,
    Settings,
    Sweep,
    TrialStore,
)
from luckiest.data import Panel, labels_in, with_benchmark
from luckiest.search._listing import TrialsReport, trials_report
from luckiest.search._looks import best_trial, chosen_sweep, ledger_panel, terms_of
from luckiest.search._recording import Recorder, Trial, parameters_as_json
from luckiest.search._store import (
    Holdout,
    check_integrity,
    create,
    now,
    stored_holdout,
    transaction,
)
from luckiest.sharpe import implausible_sharpe_of, periods_per_year_of

if TYPE_CHECKING:
    from sqlite3 import Connection

Direction = Literal["maximize", "minimize"]
_DEFAULT_SWEEP = "main"


class Ledger(TrialStore):
    """One file that keeps every trial of your research, and withholds a holdout from the search.

    A search can overfit only the periods that it is scored on. So a test on the holdout is valid,
    no matter how the winner was found. `check` and `audit(ledger)` run that test. Several processes
    and threads may record at once.

    Args:
        path: the SQLite file. The path alone is enough to open an existing ledger, since the other
            options are fixed when the ledger is created.
        unseen: the holdout. You must give it when you create a ledger. It may be a window of dates,
            such as "2025-01-01..". It may be a fraction, such as 0.3 for the last 30% of the
            history. The first trial that is recorded then fixes where the holdout starts. Give
            "none" for no holdout.
        risk_free_annual: an annual rate such as 0.04, which is subtracted from every trial and
            benchmark, in the scores and in the tests. It needs `annualise`. Default: none.
        annualise: the periods in a year, such as 252. It converts `risk_free_annual` to a rate per
            period, so give both of these options or neither.

    Attributes:
        path: the file's absolute path.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ledger = Ledger(f"{folder}/research.db", unseen=0.4)
    ...     round(ledger.record([0.01, 0.02, 0.03, -0.5, -0.5]), 3)  # the losses are held out
    2.0
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        unseen: Window | float | None = None,
        risk_free_annual: float | None = None,
        annualise: float | None = None,
    ) -> None:
        requested = _requested_holdout(unseen, risk_free_annual, annualise)
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"A ledger needs the path of its file, not {quoted(path)}.")
        self.path = os.path.realpath(path)
        self._recorder = Recorder(self.path)
        stored = stored_holdout(self.path)
        if stored is None and unseen is None:
            raise InputError(
                f"There is no ledger at {quoted(os.fspath(path))}. Check the path. To make one, say"
                " which periods to hold back, such as ",
                Option("unseen", 0.3),
                ", or else ",
                Option("unseen", "none"),
                ".",
            )
        stored = stored or create(self.path, requested)
        if unseen is not None and stored.as_requested() != requested.as_requested():
            raise _fixed_option_error(self.path, f"holds back {stored.in_words()}", "unseen")
        has_same_rate = (
            stored.risk_free_annual == requested.risk_free_annual
            and stored.annualise == requested.annualise
        )
        if risk_free_annual is not None and not has_same_rate:
            raise _fixed_option_error(
                self.path, "was not made with that risk-free rate", "risk_free_annual"
            )

    def __repr__(self) -> str:
        return f"Ledger({self.path!r})"

    def record(
        self,
        returns: Any,
        parameters: Mapping[str, Any] | None = None,
        *,
        sweep: str | None = None,
        search: Search = "adaptive",
    ) -> float:
        """Record one trial, and return its in-sample score.

        The score is the Sharpe ratio per period, or 0 if the in-sample returns do not vary. The
        trial is on disk by the time that this call returns. If the returns are invalid, the call
        raises InputError, and the trial is recorded as failed.

        Args:
            returns: the return of every period, in-sample and holdout, as fractions, oldest first.
                Without dates, give a list, an array, or a pandas or polars series. With dates,
                give a pandas series, a frame of dates and returns, a mapping from date to return,
                or the pair (dates, returns).
            parameters: the trial's parameter values, by name. By default none are recorded.
            sweep: the name of the search that the trial belongs to, by default "main". All the
                trials of one search must cover the same periods.
            search: "fixed" if all the trials were listed before any was run. The default is
                "adaptive", since the score of one trial can influence the choice of the next.
        """
        one_of("search", search, get_args(Search))
        text = parameters_as_json({} if parameters is None else parameters)
        trial = Trial(_sweep_name(sweep), text, is_adaptive=search == "adaptive")
        return self._recorder.complete(trial, returns)

    def objective(
        self,
        backtest: Callable[..., Any],
        *,
        sweep: str | None = None,
        direction: Direction | None = None,
    ) -> Callable[..., float]:
        """Wrap a backtest as an optimiser's objective, which records and scores each trial.

        With Optuna, create the study with `direction="maximize"`, and then call
        `study.optimize(ledger.objective(backtest), n_trials=200)`. A trial is recorded before it
        runs, so it still counts if it is pruned, fails or crashes. Every trial is marked as
        adaptive, as it is by `record(..., search="adaptive")`.

        Args:
            backtest: a function that runs one trial. Its first argument comes from the optimiser,
                and is an Optuna trial, a mapping of parameters or a vector of parameters. Further
                arguments, such as SciPy's `args`, are passed on but not recorded. The function's
                result must be the trial's returns, in a form that `record` accepts.
            sweep: the name of this search. Default: the Optuna study's name, or else "main". If
                Optuna generated the study's name, the default is "study-" and the first eight
                characters of the UUID in that name.
            direction: what the optimiser does with the objective: "maximize" or "minimize". With
                "minimize", which SciPy's optimisers need, the objective gives the negated score.
                You may leave `direction` out only for an Optuna study that maximises all its
                objectives, or when you call the objective on an Optuna trial that has finished.
        """
        if direction is not None:
            one_of("direction", direction, get_args(Direction))
        if not callable(backtest):
            raise InputError(f"The backtest must be a function, not {quoted(backtest)}.")
        name = None if sweep is None else _sweep_name(sweep)
        return partial(_run_trial, self._recorder, backtest, name, direction)

    def check(
        self,
        pick: str | None = None,
        sweep: str | None = None,
        benchmark: object = None,
        *,
        annualise: float | None = None,
        extreme_sharpe: float = EXTREME_SHARPE,
    ) -> bool:
        """Does this trial pass the test for an edge on the holdout? It returns only True or False.

        A pass *spends*, or uses up, the holdout: trials that are recorded afterwards can be tested
        only on newer periods. A failure does not spend the holdout, so a loop may check hundreds of
        trials. To see the figures behind a pass, call `audit(ledger)` with the same `pick`, `sweep`
        and `benchmark`. An audit that tests the holdout spends it, whether the winner passes or
        fails.

        All the tests in the ledger's life share one significance level of 5%, which is the limit on
        the probability of any false positive (Dwork and others 2015). So each failed test makes the
        next test stricter. This method raises InputError if too few holdout periods are left on
        which to test the trial.

        Args:
            pick: the trial's name, such as "t7". Default: the trial that an audit would choose,
                which has the best in-sample Sharpe ratio in its search. If there is a benchmark,
                the trials are ranked by the Sharpe ratio of their alpha.
            sweep: the name of the search that the trial belongs to. Default: the search that holds
                the trial with the best in-sample Sharpe ratio.
            benchmark: what the trial's alpha is measured against: a series of returns, or another
                trial's name. You may give several, as in `compare`. By default the trial must beat
                zero, or must beat the risk-free rate if the ledger has one.
            annualise: the periods in a year, such as 252. It is needed to compare the trial's
                Sharpe ratio with `extreme_sharpe`, which is annual. Default: the value that the
                ledger was created with, or else the frequency inferred from the dates.
            extreme_sharpe: the highest plausible annual Sharpe ratio, as in `audit`. A trial whose
                in-sample ratio is clearly higher is too good to be true, and fails without a test
                on the holdout. Default 5.
        """
        with transaction(self.path) as db:
            name = chosen_sweep(db, self.path, sweep)
            if annualise is None:
                annualise = Holdout.load(db).annualise
            panel = ledger_panel(db, self.path, name, _trials_to_load(db, name, pick, benchmark))
        settings = Settings(
            sweep=name, lead="alpha", annualise=annualise, extreme_sharpe=extreme_sharpe
        ).checked()
        # `with_annual_rate_subtracted` is called for its check of `annualise` against the dates. It
        # finds no rate to subtract, since the risk-free rate is stored in the ledger and not in the
        # panel. `_less_risk_free` then subtracts the ledger's rate.
        panel = panel.with_annual_rate_subtracted(settings.annualise)
        panel = self._less_risk_free(with_benchmark(panel, benchmark))
        # The loop repeats only if another thread or process changed this test's terms, by recording
        # a look while the test ran.
        while True:
            tested = Sweep(panel, settings).checked()
            tested.store = self
            if panel.unseen is None:
                raise InputError(
                    f"The ledger holds back no period of sweep {quoted(name)}, so no trial can be"
                    " checked. Record trials that cover the holdout. If this ledger has no holdout,"
                    " make a new ledger."
                )
            # A trial cannot pass if its returns are constant, or are a copy of the benchmark's.
            # A trial's *lead* is its return net of any benchmark, and is constant in both cases.
            if not tested.varying_leads:
                return False
            if tested.look_terms is None:  # cannot happen, since a holdout was found above
                return False
            periods_per_year = periods_per_year_of(tested)
            # A trial fails untested if its in-sample Sharpe ratio is too good to be true.
            if periods_per_year and implausible_sharpe_of(tested, periods_per_year):
                return False
            _, adjusted_pvalue = tested.ledger_pvalues(tested.look_terms)
            passes = adjusted_pvalue <= tested.settings.significance
            with suppress(_ConcurrentLookError):
                tested.record_look(spends=passes)
                return passes

    def trials(self) -> TrialsReport:
        """What has been tried, and how many times was the holdout tested?

        The report reveals nothing about the returns in the holdout, so it does not count as a test
        on the holdout.
        """
        return trials_report(self.path)

    # The methods below implement `TrialStore`, through which an audit reads and tests a ledger.
    # Their argument `question` names the sweep, the trial and the benchmark of one test.

    def _open_sweep(self, sweep: str | None) -> tuple[str, Panel]:
        """A sweep's name and its complete trials. The default is the sweep with the best score."""
        with transaction(self.path) as db:
            check_integrity(db, self.path)
            name = chosen_sweep(db, self.path, sweep)
            return name, ledger_panel(db, self.path, name)

    def _less_risk_free(self, panel: Panel) -> Panel:
        """The panel with the ledger's risk-free rate subtracted, if the ledger has such a rate."""
        with transaction(self.path) as db:
            holdout = Holdout.load(db)
        return holdout.less_risk_free(panel)

    def _terms(self, question: LookRequest) -> LookTerms:
        """The holdout rows and the share of the significance level that a test may use."""
        # Nothing is written here, but the look must be recorded after the test. Asking for write
        # access now means that a read-only ledger fails before the test is run.
        with transaction(self.path, write=True) as db:
            _trial_id, terms = terms_of(db, self.path, question)
            return terms

    def _record_look(self, question: LookRequest, terms: LookTerms, *, spends: bool = True) -> None:
        """Record a look at the holdout.

        Raises `_ConcurrentLookError` if `terms` are out of date, because another look has been
        recorded since they were computed.
        """
        with transaction(self.path, write=True) as db:
            trial, current = terms_of(db, self.path, question)
            if current != terms:
                raise _ConcurrentLookError(
                    "Another test of this ledger finished first. Run this one again."
                )
            # Despite its name, the SQL column `question` stores only the benchmark's description.
            db.execute(
                "INSERT INTO looks (time, trial, question, spent) VALUES (?, ?, ?, ?)",
                (now(), trial, question.benchmark, spends),
            )


def open_ledger(path: str | os.PathLike[str]) -> Ledger:
    """Open an existing ledger, for a command that cannot create one.

    It differs from `Ledger(path)` only in its error for a missing ledger, which gives no advice on
    how to create one.
    """
    if not os.path.isfile(path) or not os.path.getsize(path):
        raise InputError(f"There is no ledger at {quoted(os.fspath(path))}. Check the path.")
    return Ledger(path)


class _ConcurrentLookError(InputError):
    """Another look was recorded first, so this one's share of the significance level changed."""


def _requested_holdout(
    unseen: Window | float | None, risk_free_annual: float | None, annualise: float | None
) -> Holdout:
    """The validated holdout and risk-free rate that the options of `Ledger` ask for."""
    holdout = Holdout.parse(unseen)
    if (risk_free_annual is None) != (annualise is None):
        both = Option("risk_free_annual"), " and ", Option("annualise")
        raise InputError("Give a ledger both ", *both, ", or neither.")
    if risk_free_annual is None:
        return holdout
    rate = number("risk_free_annual", risk_free_annual, above=-1, below=1)
    return holdout._replace(risk_free_annual=rate, annualise=periods_a_year(annualise))


def _fixed_option_error(path: str, fact: str, option: str) -> InputError:
    """The error for an option that differs from the one that the ledger was made with."""
    text = f"The ledger {quoted(path)} {fact}, which cannot change once it is made. Leave out "
    return InputError(text, Option(option), " to keep using this ledger.")


def _trials_to_load(db: Connection, sweep: str, pick: str | None, benchmark: object) -> list[str]:
    """The names of the trials that a check must read. An empty list means all of them."""
    if pick is None:
        if benchmark is not None:
            # The winner is chosen by alpha. The stored scores do not measure alpha, so every
            # trial's returns are needed to find the winner.
            return []
        pick = best_trial(db, sweep)
    return [str(name) for name in (pick, *labels_in(benchmark))]


def _run_trial(
    recorder: Recorder,
    backtest: Callable[..., Any],
    sweep: str | None,
    direction: Direction | None,
    proposal: Any,
    *args: Any,
) -> float:
    """Run and record one trial for an optimiser, and return the value that it is to optimise.

    `proposal` is what the optimiser passed: an Optuna trial, or a mapping or vector of parameters.
    This function is not a closure, so that an objective can be pickled for other processes.
    """
    sign = -1 if _direction_of(proposal, direction) == "minimize" else 1
    sweep = sweep or _sweep_name(_study_name(recorder.path, proposal))
    trial = recorder.start(Trial(sweep, _parameters_of(proposal), is_adaptive=True))
    # Optuna draws each parameter only when the backtest asks for it. So the parameters are read
    # again after the backtest has run.
    try:
        returns = backtest(proposal, *args)
    except Exception as error:
        is_pruned = any(kind.__name__ == "TrialPruned" for kind in type(error).__mro__)
        state = "pruned" if is_pruned else "failed"
        recorder.abandon(trial._replace(parameters=_parameters_of(proposal)), state)
        raise
    return sign * recorder.complete(trial._replace(parameters=_parameters_of(proposal)), returns)


def _direction_of(proposal: Any, stated: Direction | None) -> Direction:
    """Whether the optimiser maximises or minimises, as stated or as its Optuna study says.

    If neither says, this function raises an error and does not guess. Most optimisers minimise, and
    one that was given the plain score would seek the worst strategy. The exception is a finished
    Optuna trial: no optimiser is running it, so the default is "maximize".
    """
    study = getattr(proposal, "study", None)
    directions = {direction.name.lower() for direction in getattr(study, "directions", ())}
    if stated is None and (directions == {"maximize"} or _is_finished_optuna_trial(proposal)):
        return "maximize"
    if stated is not None and (stated in directions or not directions):
        return stated
    raise InputError(
        "The score is a Sharpe ratio, so higher is better. Tell `objective` what the optimiser"
        " does with the score: ",
        Option("direction", "minimize"),
        " for SciPy's, or ",
        Option("direction", "maximize"),
        ". With Optuna, this must match the direction that the study has for the score.",
    )


def _is_finished_optuna_trial(proposal: Any) -> bool:
    """Whether this is a finished Optuna trial, such as `study.best_trial`, which has no study."""
    return hasattr(proposal, "params") and not hasattr(proposal, "study")


def _study_name(path: str, proposal: Any) -> str | None:
    """A name for the sweep, taken from an Optuna trial's study. None for any other optimiser."""
    name: str | None = getattr(getattr(proposal, "study", None), "study_name", None)
    if _is_finished_optuna_trial(proposal):
        # A finished trial has no study, so use the latest sweep that tried the same parameters.
        with transaction(path) as db:
            latest = "SELECT sweep FROM trials WHERE parameters = ? ORDER BY id DESC LIMIT 1"
            query = f"SELECT (SELECT name FROM sweeps WHERE id = ({latest}))"
            (name,) = db.execute(query, (_parameters_of(proposal),)).fetchone()
    if name and name.startswith("no-name-"):  # Optuna's default name, which ends in a UUID
        return "study-" + name.removeprefix("no-name-")[:8]
    return name


def _parameters_of(proposal: Any) -> str:
    """The parameters that an optimiser chose, as JSON. A vector is stored under the name "x"."""
    parameters = getattr(proposal, "params", proposal)
    return parameters_as_json(parameters if isinstance(parameters, Mapping) else {"x": parameters})


def _sweep_name(sweep: object) -> str:
    """The validated name of a sweep, or the default name for None."""
    if sweep is None:
        return _DEFAULT_SWEEP
    if not isinstance(sweep, str) or not sweep.strip() or not sweep.isprintable():
        raise InputError(Option("sweep"), f" must be a name, such as 'ma', not {quoted(sweep)}.")
    return sweep
