"""The ledger keeps every trial, tells nothing of the unseen periods, and survives a kill."""

import pickle
import shutil
import sqlite3
import subprocess
import sys
from array import array
from contextlib import closing
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import fmean, stdev

import pytest
from worlds import world

from luckiest import InputError, Ledger, audit, compare
from luckiest.search._sweeps import ledger_panel

DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(120)]
FIRST, SECOND, THIRD = world("normal", 0, variants=3, periods=120)
FORMAT_1 = Path(__file__).with_name("format_1.db")


def sharpe(series):
    return fmean(series) / stdev(series)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "research.db"


@pytest.mark.parametrize(
    ("unseen", "seen"),
    [
        (None, FIRST),
        (0.25, FIRST[:90]),
        ("2024-03-31..", FIRST[:90]),
        ("2024-01-11..2024-01-20", FIRST[:10] + FIRST[20:]),
    ],
)
def test_the_score_is_the_sharpe_ratio_of_the_seen_periods(unseen, seen, path):
    Ledger(path, unseen=unseen)
    for returns in ((DAYS, FIRST), dict(zip(DAYS, FIRST))):
        assert Ledger(path).record(returns) == pytest.approx(sharpe(seen))
    assert list(ledger_panel(Ledger(path).path).returns[1]) == FIRST


def test_a_share_becomes_a_boundary_that_later_sweeps_cannot_move(path):
    ledger = Ledger(path, unseen=0.25)
    ledger.record((DAYS[:80], FIRST[:80]))
    assert ledger.record((DAYS, SECOND), sweep="longer") == pytest.approx(sharpe(SECOND[:60]))
    with pytest.raises(InputError, match="need dates"):
        ledger.record(THIRD, sweep="undated")
    with pytest.raises(InputError, match="cannot change"):
        Ledger(path, unseen=0.1)
    with pytest.raises(InputError, match="same periods"):
        ledger.record((DAYS, SECOND))


def test_neither_the_listing_nor_an_error_tells_of_the_unseen_returns(tmp_path, cli):
    listings = []
    for name, unseen in (("good", [0.05, 0.04] * 15), ("bad", [-0.05, -0.04] * 15)):
        ledger = Ledger(tmp_path / name, unseen=0.25)
        ledger.record(FIRST[:90] + unseen, {"fast": 5})
        with pytest.raises(InputError) as raised:
            ledger.record([*FIRST[:90], *unseen[1:], None])
        shown = cli("trials", [ledger.path]).out, cli("trials --json", [ledger.path]).json
        listings.append((*shown, str(raised.value)))
    assert listings[0] == listings[1]
    assert (listings[0][1]["trials"], listings[0][1]["looks"]) == (2, [])


def test_an_optimisers_ledger_without_unseen_periods_gets_no_verdict(path):
    ledger = Ledger(path)
    objective = pickle.loads(pickle.dumps(ledger.objective(dict.popitem)))
    with pytest.raises(KeyError):
        objective({})
    for series in (FIRST, SECOND):
        ledger.record(series, sweep="grid round its winner")
    report = audit(ledger, blocks=4, metric="sharpe")
    assert (report.trials, report.verdict.search, report.comparison) == (3, "adaptive", None)


def test_a_real_optuna_study_counts_pruned_and_failed_trials(path):
    optuna = pytest.importorskip("optuna")

    def backtest(trial):
        weight = trial.suggest_float("weight", 0, 1)
        if trial.number < 2:
            raise (optuna.TrialPruned, ZeroDivisionError)[trial.number]
        return [weight * a + (1 - weight) * b for a, b in zip(FIRST, SECOND)]

    ledger = Ledger(path, unseen=0.25)
    with pytest.raises(InputError, match="maximize"):
        optuna.create_study().optimize(ledger.objective(backtest), n_trials=1)
    study = optuna.create_study(direction="maximize", study_name="mix")
    study.optimize(ledger.objective(backtest), n_trials=8, catch=ZeroDivisionError)
    (sweep,) = ledger.trials().sweeps
    assert (sweep.name, sweep.complete, sweep.pruned, sweep.failed) == ("mix", 6, 1, 1)
    assert sweep.best_score == study.best_value
    winner = compare(ledger).winner.name
    assert ledger_panel(ledger.path).parameters[winner] == study.best_params


def test_frames_and_arrays_can_be_recorded(path):
    np, pd, pl = map(pytest.importorskip, ("numpy", "pandas", "polars"))
    series = pd.Series(FIRST, pd.to_datetime(DAYS))
    ledger = Ledger(path, unseen="2024-03-31..")
    for returns in (series, series.to_frame(), pl.DataFrame({"day": DAYS, "r": FIRST})):
        assert ledger.record(returns, {"n": np.int64(3)}) == pytest.approx(sharpe(FIRST[:90]))
    assert ledger_panel(ledger.path).parameters["t2"] == {"n": 3}


WRITER = """
import sys
from luckiest import Ledger
path, writer, trials = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
ledger = Ledger(path, unseen=0.25)
for trial in range(trials):
    returns = [((row * 7 + trial) % 11 - 5) / 1000 + writer / 1e6 for row in range(2500)]
    ledger.record(returns, {"writer": writer, "trial": trial})
    print(trial, flush=True)
"""


def record_together(path, trials):
    """Four processes write, and one is killed on the way. Gives what each was told is kept."""
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, path, str(n), str(trials if n else 10**6)],
            stdout=subprocess.PIPE,
        )
        for n in range(4)
    ]
    early = [writers[0].stdout.readline() for _ in range(trials // 2)]
    writers[0].kill()
    told = {(0, int(line)) for line in early}
    for number, writer in enumerate(writers):
        with writer:
            told |= {(number, int(line)) for line in writer.stdout}
    assert [writer.returncode for writer in writers[1:]] == [0, 0, 0]
    return told


def test_no_acknowledged_trial_is_lost_when_a_writer_is_killed(path, trials=20):
    told = record_together(path, trials)
    panel = ledger_panel(Ledger(path).path)
    kept = [(one["writer"], one["trial"]) for one in panel.parameters.values()]
    assert len(told) >= 3.5 * trials and told <= set(kept) and len(set(kept)) == len(kept)
    for (writer, trial), returns in zip(kept, panel.returns):
        assert returns[-1] == ((2499 * 7 + trial) % 11 - 5) / 1000 + writer / 1e6


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("date,a\n"), "not a luckiest ledger"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not a luckiest ledger"),
        (lambda path: run_sql(path, "PRAGMA user_version = 3"), "format 3.*Upgrade"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "damaged"),
        (lambda path: run_sql(path, "DELETE FROM trials WHERE id = 2"), "damaged"),
        (lambda path: run_sql(path, "DROP TABLE looks"), "damaged"),
        (lambda path: run_sql(path, "UPDATE trials SET returns = zeroblob(640)"), "damaged"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused_and_left_untouched(spoil, message, path):
    shutil.copy(FORMAT_1, path)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        compare(Ledger(path), sweep="grid")
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_file_of_format_1_opens_whole(path):
    """Every later release must pass this, on the committed file as it is."""
    ledger = Ledger(shutil.copy(FORMAT_1, path))
    listing, grid = ledger.trials(), ledger_panel(ledger.path, "grid")
    states = [(s.name, s.complete, s.pruned, s.failed, s.unfinished) for s in listing.sweeps]
    assert states == [("grid", 3, 0, 0, 0), ("optimiser", 1, 1, 1, 1)]
    assert [sweep.adaptive for sweep in listing.sweeps] == [False, True]
    assert [look.sweep for look in listing.looks] == ["grid"]
    assert (grid.trials, grid.unseen) == (7, range(50, 80))
    assert [time.date() for time in grid.times] == DAYS[:80]
    for k, name in enumerate(grid.names):
        assert grid.parameters[name] == {"window": 5 * (k + 1), "side": "long"}
        random = Random(k)
        expected = [(random.random() - 0.5) / 50 for _ in range(80)]
        assert list(grid.returns[k]) == expected
    ledger.record((DAYS[:80], FIRST[:80]), sweep="grid")
    assert compare(ledger).unseen.looks == 2


def test_a_command_makes_no_ledger_and_never_overwrites_one(path, cli, tmp_path):
    assert "no ledger" in cli("trials", [str(path)]).err and not path.exists()
    shutil.copy(FORMAT_1, path)
    other = shutil.copy(FORMAT_1, tmp_path / "other.ledger")
    assert "overwrite" in cli("trials", [str(path), "--html", str(other)]).err
    assert "ledger" in cli("sharpe", [str(path)]).err


def test_an_equity_curve_is_refused_and_counts_as_a_failed_trial(path):
    ledger = Ledger(path)
    with pytest.raises(InputError, match="prices"):
        ledger.record(list(accumulate(FIRST, initial=100)))
    assert ledger.trials().sweeps[0].failed == 1


def test_an_array_of_numbers_is_refused_as_dates(tmp_path):
    with pytest.raises(InputError, match="Row 1 has no date"):
        Ledger(tmp_path / "research.db").record((array("d", [1, 2, 3]), [0.01, -0.02, 0.03]))
