"""A sweep read back whole, for a test, and the record of each such look at the unseen periods.

These are not methods of the ledger: only the analyses call them, so that no look goes unrecorded.
"""

import json

from luckiest._core import InputError, Note, Option, counted, listed, quoted
from luckiest._sweep import Looks
from luckiest.data import Panel
from luckiest.search._store import (
    Holdout,
    damaged,
    digest_of,
    now,
    sweep_periods,
    tests_made,
    transaction,
    trial_name,
    unpack_returns,
)


def chosen_sweep(path: str, sweep: str | None = None) -> str:
    """The name of the sweep asked for, or by default of the one with the latest trial."""
    with transaction(path) as db:
        query = (
            "SELECT name FROM sweeps"
            " ORDER BY (SELECT max(id) FROM trials WHERE sweep = sweeps.id) DESC"
        )
        names: list[str] = [name for (name,) in db.execute(query)]
    if not names:
        raise InputError(f"The ledger {quoted(path)} has no trials yet. Record some first.")
    if sweep is not None and sweep not in names:
        raise InputError(
            Option("sweep"), f" names {quoted(sweep)}, but the sweeps are {listed(names, 12)}."
        )
    return names[0] if sweep is None else sweep


def ledger_panel(path: str, sweep: str | None = None) -> Panel:
    """The complete trials of a sweep, over all periods, in the order in which they were started.

    Call `note_look` before showing anything that depends on the unseen rows.
    """
    sweep = chosen_sweep(path, sweep)
    with transaction(path) as db:
        key, periods, times = sweep_periods(db, path, sweep)
        if periods is None:
            raise InputError(
                f"No trial of sweep {quoted(sweep)} has completed. Record one, or name another ",
                Option("sweep"),
                ".",
            )
        parameters, returns = {}, []
        for number, text, digest, content in db.execute(
            "SELECT number, parameters, digest, returns FROM trials"
            " WHERE sweep = ? AND state = 'complete' ORDER BY number",
            (key,),
        ):
            if not isinstance(content, bytes) or digest_of(content) != digest:
                raise damaged(path)
            try:
                parameters[trial_name(number)] = json.loads(text)
            except ValueError:
                raise damaged(path) from None
            returns.append(unpack_returns(content))
        holdout = Holdout.load(db)
        everywhere, here, last = db.execute(
            "SELECT (SELECT count(*) FROM trials), count(*), max(id) FROM trials WHERE sweep = ?",
            (key,),
        ).fetchone()
        # A grid laid round an optimiser's winner has been fitted to the same noise.
        query = "SELECT 1 FROM trials WHERE adaptive AND id <= ? LIMIT 1"
        is_adaptive = db.execute(query, (last,)).fetchone() is not None
    unseen = holdout.rows(periods, times)
    notes = [_count_note(sweep, len(returns), here - len(returns), everywhere - here)]
    if not unseen and holdout != Holdout():
        text = f"The ledger holds back {holdout.in_words()}, but this sweep covers none of them."
        notes.append(Note("unseen-not-covered", text))
    return Panel(
        names=tuple(parameters),
        returns=tuple(returns),
        times=times,
        notes=tuple(notes),
        parameters=parameters,
        other_trials=everywhere - len(returns),
        adaptive=is_adaptive,
        unseen=unseen or None,
    )


def _count_note(sweep: str, complete: int, incomplete: int, elsewhere: int) -> Note:
    text = f"Sweep {quoted(sweep)} of the ledger has {counted(complete, 'complete trial')}."
    others = []
    if incomplete:
        others.append(f"{incomplete:,} pruned, failed or unfinished")
    if elsewhere:
        others.append(f"{elsewhere:,} in other sweeps")
    if others:
        text += f" Also counted as trials: {' and '.join(others)}."
    return Note("ledger-sweep", text)


def note_look(path: str, sweep: str, winner: str, question: str) -> Looks:
    """Record that the trial named `winner` is about to be tested on the unseen periods.

    `question` is whatever else makes it a different test, such as the benchmark.
    """
    with transaction(path, write=True) as db:
        (trial,) = db.execute(
            "SELECT trials.id FROM trials JOIN sweeps ON sweeps.id = sweep"
            " WHERE name = ? AND number = ?",
            (sweep, int(winner.removeprefix("t"))),
        ).fetchone()
        db.execute(
            "INSERT INTO looks (time, trial, question) VALUES (?, ?, ?)", (now(), trial, question)
        )
        made = tests_made(db)
    return Looks(len(made), len(set(made)))
