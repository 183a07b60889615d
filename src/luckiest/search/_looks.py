"""Reads a ledger's trials for a test, and applies the alpha-spending rules to its holdout.

A *ledger* is a file that records every *trial*, or backtest, and a *sweep* is the trials of one
search. A *look* is one test of a trial on the holdout.

Each look gets a *share*, which is a fraction of the significance level. A look passes if its
p-value is at most its share times the level. The shares come from an infinite sequence that adds up
to 1 (see `share_of`). So the family-wise error rate over the ledger's whole life is at most the
significance level. The rules are:

1. Each new test takes the next share. As long as every test has failed, the only answer that the
   user has seen is "fail". So the user could have listed in advance all the tests up to the first
   pass, by assuming that each would fail. The union bound therefore applies, even though the user
   chose the tests one at a time (Dwork and others 2015, SparseValidate).
2. A look *spends*, or uses up, the holdout of its sweep if its test passes, or if it shows the user
   any holdout statistics. A trial that is recorded afterwards is tested only on newer periods.
3. A trial that was recorded before the holdout was spent is still tested on the spent periods. But
   the user may have picked that trial because of what was shown by the *spending look*, the look
   that spent those periods. So a spending look sets one extra share aside, and divides it equally
   among all the trials that are complete at the time (Bonferroni). For example, with 100 complete
   trials, a later test of one of them uses 1/100 of the extra share.
4. In rule 3, the user may also have picked the benchmark because of what the spending look showed.
   Bonferroni cannot correct for that choice, since there is no list of all possible benchmarks. So
   the trial must pass a test against zero as well as the test against the benchmark.
5. A repeated test gets the same holdout rows and the same share as it did the first time, and so it
   gives the same answer.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from luckiest._core import InputError, Note, Option, Span, counted, listed, quoted
from luckiest._sweep import LookRequest, LookTerms
from luckiest.data import Floats, Panel
from luckiest.search._store import (
    Holdout,
    damaged_ledger_error,
    decode_returns,
    digest_of,
    replaced_ledger_error,
    sweep_periods,
    trial_name,
)

if TYPE_CHECKING:
    from sqlite3 import Connection

# Most ledgers are tested once, so the first test gets most of the significance level. A share of
# 0.9 instead of 1 lowers that test's power by 2 percentage points.
_FIRST_SHARE = 0.9
_TRIALS_WITH_SWEEPS = "trials JOIN sweeps ON sweeps.id = sweep"


def chosen_sweep(db: Connection, path: str, sweep: str | None) -> str:
    """The name of the requested sweep, or by default of the sweep with the best score.

    If several sweeps share the best score, the default is the latest of them.
    """
    best = "SELECT max(score) FROM trials WHERE sweep = sweeps.id"
    query = f"SELECT name FROM sweeps ORDER BY ({best}) DESC, id DESC"
    names: list[str] = [name for (name,) in db.execute(query)]
    if not names:
        raise InputError(f"The ledger {quoted(path)} has no trials yet. Record some first.")
    if sweep is not None and sweep not in names:
        raise InputError(
            Option("sweep"), f" names {quoted(sweep)}, but the sweeps are {listed(names, 12)}."
        )
    return names[0] if sweep is None else sweep


def best_trial(db: Connection, sweep: str) -> str:
    """The name of the sweep's best-scoring trial. Ties go by alphabetical order, as in an audit."""
    query = (
        "SELECT 't' || number AS trial FROM trials"
        " WHERE sweep = (SELECT id FROM sweeps WHERE name = ?) ORDER BY score DESC, trial LIMIT 1"
    )
    return str(next(db.execute(query, (sweep,)), ["t0"])[0])


def ledger_panel(db: Connection, path: str, sweep: str, only: Sequence[str] = ()) -> Panel:
    """A panel of a sweep's complete trials, in the order in which they were started.

    If `only` names any trials, the panel holds just those trials.
    """
    sweep_id, periods, times = sweep_periods(db, path, sweep)
    if periods is None:
        raise InputError(
            f"No trial of sweep {quoted(sweep)} has completed. Record one, or name another ",
            Option("sweep"),
            ".",
        )
    parameters, returns = _complete_trials(db, path, sweep_id, only)
    for name in only:
        if name not in parameters:
            raise InputError(
                f"Sweep {quoted(sweep)} has no complete trial {quoted(name)}. Trials are named t0,"
                " t1 and so on within their sweep."
            )
    holdout = Holdout.load(db)
    ledger_trials, sweep_trials, last_id = db.execute(
        "SELECT (SELECT count(*) FROM trials), count(*), max(id) FROM trials WHERE sweep = ?",
        (sweep_id,),
    ).fetchone()
    # A trial is *adaptive* if it may have been chosen in the light of earlier scores. This sweep is
    # adaptive if any of its own trials is. It is also adaptive if an adaptive trial of another
    # sweep started before this sweep's last trial. The reason is that even a fixed grid may have
    # been built around an optimiser's winner, and so be fitted to the same noise as that winner.
    query = "SELECT 1 FROM trials WHERE adaptive AND id <= ? LIMIT 1"
    is_adaptive = not only and db.execute(query, (last_id,)).fetchone() is not None
    holdout_rows = holdout.rows(periods, times)
    complete = len(returns)
    notes = [_count_note(sweep, complete, sweep_trials - complete, ledger_trials - sweep_trials)]
    if not holdout_rows and holdout.was_requested:
        text = f"The ledger holds back {holdout.in_words()}, but this sweep covers none of them."
        notes.append(Note("unseen-not-covered", text))
    return Panel(
        names=tuple(parameters),
        returns=tuple(returns),
        times=times,
        notes=tuple(notes),
        parameters=parameters,
        other_trials=ledger_trials - complete,
        adaptive=is_adaptive,
        unseen=holdout_rows or None,
    )


def _complete_trials(
    db: Connection, path: str, sweep_id: int, only: Sequence[str]
) -> tuple[dict[str, Any], list[Floats]]:
    """The parameters of a sweep's complete trials by name, and their returns in the same order.

    The returns are verified against their digests.
    """
    parameters = {}
    returns: list[Floats] = []
    name_filter = f"AND number IN ({', '.join('?' * len(only))})" if only else ""
    for number, text, digest, content in db.execute(
        "SELECT number, parameters, digest, returns FROM trials"
        f" WHERE sweep = ? AND state = 'complete' {name_filter} ORDER BY number",
        (sweep_id, *(name.removeprefix("t") for name in only)),
    ):
        if not isinstance(content, bytes) or digest_of(content) != digest:
            raise damaged_ledger_error(path)
        try:
            parameters[trial_name(number)] = json.loads(text)
        except ValueError:
            raise damaged_ledger_error(path) from None
        returns.append(decode_returns(content))
    return parameters, returns


def _count_note(sweep: str, complete: int, incomplete: int, elsewhere: int) -> Note:
    """A note that says which of the ledger's trials the multiple-testing correction counts."""
    text = f"Sweep {quoted(sweep)} of the ledger has {counted(complete, 'complete trial')}."
    others = []
    if incomplete:
        others.append(f"{incomplete:,} pruned, failed or unfinished")
    if elsewhere:
        others.append(f"{elsewhere:,} in other sweeps")
    if others:
        text += f" Also counted as trials: {' and '.join(others)}."
    return Note("ledger-sweep", text)


class _TestKey(NamedTuple):
    """What makes one test differ from another: the returns, their times and the benchmark."""

    # A hash of the returns is used in place of the trial's id, so that testing an identical copy of
    # a trial does not count as a new test.
    returns_digest: bytes
    times_digest: bytes | None
    benchmark: str  # empty for a test against zero


class _Look(NamedTuple):
    """One test on the holdout, whether recorded already or about to be made."""

    test: _TestKey
    sweep: str
    looks_before: int  # how many looks the ledger had when the tested trial completed
    spent: bool  # whether this look spent the holdout


def share_of(k: int) -> float:
    """The k-th share of the significance level, with k counted from 1.

        share(1) = 0.9
        share(k) = 0.1 (1 / sqrt(k - 1) - 1 / sqrt(k))    for k > 1

    The series telescopes, so all the shares add up to 1.
    """
    if k == 1:
        return _FIRST_SHARE
    return float((1 - _FIRST_SHARE) * ((k - 1) ** -0.5 - k**-0.5))


def _shares_used(looks: Sequence[_Look]) -> int:
    """How many shares these looks used.

    Each distinct test uses one share. A test that spent the holdout uses one more (rule 3).
    """
    return len({look.test for look in looks}) + len({look.test for look in looks if look.spent})


def terms_of(db: Connection, path: str, request: LookRequest) -> tuple[int, LookTerms]:
    """The id of the trial to be tested, and the holdout rows and share that its test may use."""
    found = db.execute(
        f"SELECT trials.id, digest, times_digest, looks_before FROM {_TRIALS_WITH_SWEEPS}"
        " WHERE name = ? AND number = ? AND state = 'complete'",
        (request.sweep, request.trial.removeprefix("t")),
    ).fetchone()
    if found is None:
        raise replaced_ledger_error(path)
    trial_id, returns_digest, times_digest, looks_before = found
    test = _TestKey(returns_digest, times_digest, request.benchmark)
    asked = _Look(test, request.sweep, looks_before, spent=False)
    looks = _recorded_looks(db)
    spending = _AlphaSpending(db, path, request.sweep, looks)
    rows, share, must_beat_zero = spending.allot(asked, looks)
    distinct = len({look.test for look in (*looks, asked)})
    return trial_id, LookTerms(rows, share, must_beat_zero, len(looks) + 1, distinct)


def _recorded_looks(db: Connection) -> list[_Look]:
    """Every look in the ledger, oldest first. The column `question` identifies the benchmark."""
    rows = db.execute(
        "SELECT digest, times_digest, question, name, looks_before, spent"
        f" FROM looks CROSS JOIN {_TRIALS_WITH_SWEEPS} WHERE trials.id = trial ORDER BY looks.id"
    )
    return [_Look(_TestKey(*test), sweep, before, spent) for *test, sweep, before, spent in rows]


class _AlphaSpending:
    """The module's five rules, applied to the holdout of one sweep."""

    def __init__(self, db: Connection, path: str, sweep: str, looks: Sequence[_Look]) -> None:
        self._db = db
        _, periods, times = sweep_periods(db, path, sweep)
        self._holdout = Holdout.load(db).rows(periods or 0, times)
        # Sweeps can cover the same dates. So a look that spent the holdout of any sweep S has also
        # spent this sweep's holdout rows, up to the last date of S. If either sweep has no dates,
        # the look has spent all of this sweep's holdout rows. `_spent_until[S]` is the first row of
        # this sweep that such a look leaves unspent.
        self._spent_until: dict[str, int] = {}
        for other in {look.sweep for look in looks if look.spent}:
            _, _, other_times = sweep_periods(db, path, other)
            if times and other_times:
                self._spent_until[other] = Span.between(None, other_times[-1]).rows(times).stop
            else:
                self._spent_until[other] = self._holdout.stop

    def allot(self, look: _Look, earlier: list[_Look]) -> tuple[range, float, bool]:
        """Apply the five rules to a look, given the `earlier` looks.

        The result has three parts: the holdout rows that the look may use, its share of the
        significance level, and whether the trial must beat zero as well as the benchmark.
        """
        for at, other in enumerate(earlier):
            if other.test == look.test:  # rule 5
                return self.allot(other, earlier[:at])

        looks_before_trial = earlier[: look.looks_before]
        spent_ends = [self._spent_until[other.sweep] for other in looks_before_trial if other.spent]
        rows = range(max([self._holdout.start, *spent_ends]), self._holdout.stop)  # rule 2

        spending_look_number = self._first_spending_look_number(rows, earlier)
        if spending_look_number is None:  # rule 1
            return rows, share_of(_shares_used(earlier) + 1), False
        if not look.test.benchmark:  # rule 3
            # Count the trials that completed before the spending look.
            query = "SELECT count(*) FROM trials WHERE looks_before < ?"
            (trials_sharing,) = self._db.execute(query, (spending_look_number,)).fetchone()
            # The extra share is the last one that had been used when that look ended.
            extra_share = share_of(_shares_used(earlier[:spending_look_number]))
            return rows, extra_share / trials_sharing, False

        # Rule 4. Find the share that this trial would get against zero. The ledger's k-th distinct
        # test with a benchmark gets the fraction share_of(k) of that share.
        against_zero = look._replace(test=look.test._replace(benchmark=""))
        rows, share, _ = self.allot(against_zero, earlier)
        tests_with_benchmark = len({other.test for other in earlier if other.test.benchmark})
        return rows, share * share_of(tests_with_benchmark + 1), True

    def _first_spending_look_number(self, rows: range, looks: list[_Look]) -> int | None:
        """The position, counted from 1, of the first look that spent any of these rows, or None."""
        for number, look in enumerate(looks, 1):
            if look.spent and self._spent_until[look.sweep] > rows.start:
                return number
        return None
