"""Checks and reports share one budget of error, and what shows figures spends the periods."""

import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

import pytest
from worlds import world

from luckiest import InputError, Ledger, audit, compare, outlook
from luckiest._numerics import block_length, cosine_count
from luckiest._sweep import TrackRecord, VariantEstimate
from luckiest._sweep._holdout import ewc_pvalue
from luckiest.search._looks import share_of

DAYS = [date(2023, 1, 1) + timedelta(day) for day in range(400)]
NOISE = world("normal", 0, variants=6, periods=400)
QUICK = {"blocks": 4, "resamples": 19, "null_draws": 1, "extreme_sharpe": 100}
CHECK = partial(Ledger.check, extreme_sharpe=100)  # short holdouts need huge ratios to pass


def lifted(series, by, rows=range(400)):
    return [value + by * (row in rows) for row, value in enumerate(series)]


def pvalue_of(series):
    return ewc_pvalue(TrackRecord(VariantEstimate(series), series), 1)


def record(ledger, *trials, periods=300, **options):
    for series in trials:
        ledger.record((DAYS[:periods], series[:periods]), **options)
    return ledger


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "research.db", unseen=f"{DAYS[200]}..")


def share(ledger, **options):
    return compare(ledger, resamples=19, **options).unseen.budget_share


def test_the_shares_add_up_to_the_whole_budget():
    assert 0.999 < sum(map(share_of, range(1, 20_000))) < 1


def test_the_pvalue_is_a_t_test_on_cosines():
    upper_tail = pytest.importorskip("scipy.stats").t.sf
    series = lifted(NOISE[0], 0.003)[:150]
    count = cosine_count(150, block_length(series), 40)
    mean, deviation = fmean(series), stdev(series) * math.sqrt(149 / 150)
    sharpe, z = mean / deviation, [(value - mean) / deviation for value in series]
    weight = sharpe * min(1, sharpe * math.sqrt(150) / 4)

    def error(values):
        waves = [
            [math.cos(math.pi * k * (t + 0.5) / 150) for t in range(150)]
            for k in range(1, count + 1)
        ]
        squares = [2 / 150 * sum(map(float.__mul__, wave, values)) ** 2 for wave in waves]
        return math.sqrt(fmean(squares) / 150)

    t = sharpe / max(error(z), error([each - weight * (each**2 - 1) for each in z]), 149**-0.5)
    assert pvalue_of(series) == pytest.approx(upper_tail(t, count))


def test_a_few_winning_trades_are_no_rarer_than_coin_tosses():
    series = [0.01 * (row % 60 == 7) - 0.0001 * (row % 3 == 0) for row in range(300)]
    assert pvalue_of(series) >= 0.5**5


def test_a_rare_trader_that_hides_its_losses_seldom_passes():
    trials = [
        world("about 60 trades, skewed", seed, variants=1, periods=300)[0] for seed in range(600)
    ]
    assert sum(pvalue_of(one) <= 0.045 for one in trials) <= 0.07 * 600


def test_a_no_spends_nothing_and_each_new_test_takes_the_next_share(ledger):
    for at in range(3):
        assert record(ledger, NOISE[at]).check(f"t{at}") is ledger.check(f"t{at}") is False
    test = compare(record(ledger, NOISE[3]), pick="t3").unseen
    assert (test.looks, test.distinct_looks, test.periods + test.gap) == (7, 4, 100)
    assert test.budget_share == pytest.approx(0.1 * (1 / math.sqrt(3) - 1 / 2))
    assert share(ledger, pick="t0") == 0.9


@pytest.mark.parametrize("lift", [0.0005 * step for step in range(8)])
def test_a_check_and_every_later_report_agree(lift, ledger):
    record(ledger, lifted(NOISE[0], lift), lifted(NOISE[1], -0.01))
    is_yes = CHECK(ledger)
    CHECK(ledger, "t1")
    first = audit(ledger, **QUICK)
    again = compare(ledger, seed=1, block_length=7, significance=0.01, resamples=19)
    assert first.edge == is_yes == CHECK(ledger)
    assert first.verdict.edge_pvalue == again.edge_pvalue == min(1, again.unseen.pvalue / 0.9)


@pytest.mark.parametrize("look", [CHECK, compare, lambda ledger: audit(ledger, **QUICK)])
def test_figures_or_a_yes_leave_a_later_trial_only_newer_periods(look, ledger):
    assert look(record(ledger, lifted(NOISE[0], 0.005), NOISE[2]))
    later = lifted(NOISE[1], 0.01)
    report = audit(record(ledger, later), **QUICK)
    assert (report.winner, report.edge, report.comparison) == ("t2", False, None)
    assert "CANNOT TELL" in str(report) and "no-newer-periods" in [n.code for n in report.notes]
    for refused in (compare, CHECK):
        with pytest.raises(InputError, match="only on newer periods"):
            refused(ledger)
    assert len(ledger.trials().looks) == 1

    newer = compare(record(ledger, later, periods=400, sweep="newer"), sweep="newer")
    tested = later[300 + newer.unseen.gap :]
    assert newer.edge and newer.unseen.sharpe == pytest.approx(fmean(tested) / stdev(tested))
    assert "unseen-spent" in [note.code for note in newer.notes]


def test_an_audit_that_cannot_test_shows_nothing_of_the_unseen_periods(tmp_path):
    shown = []
    windows = {"tail": f"{DAYS[250]}..", "cascade": f"..{DAYS[40]}", "annualise": 365}
    for lift in (0.01, -0.01):
        ledger = Ledger(tmp_path / str(lift), unseen=f"{DAYS[200]}..")
        compare(record(ledger, NOISE[0]), resamples=19)
        record(ledger, lifted(lifted(NOISE[1], 0.005), lift, range(200, 400)))
        report = audit(ledger, **windows, **QUICK)
        whole = report.to_html() + str(report.to_dict()) + str(outlook(report, expected=0.05))
        shown.append(whole.replace(report.data_hash, ""))
    assert shown[0] == shown[1]


def test_a_pick_or_a_benchmark_that_figures_may_have_suggested_pays_for_that(ledger):
    assert share(record(ledger, *NOISE[:5]), pick="t0") == 0.9
    assert share(ledger, pick="t1") == share(ledger, pick="t2") == share_of(2) / 5
    falling = lifted(NOISE[5], -0.02, range(200, 400))[:300]
    report = compare(ledger, pick="t0", benchmark=falling, lead="mean")
    assert report.unseen.sharpe > 1 and not report.edge


def test_a_check_takes_the_best_trial_beside_its_benchmark(ledger):
    market = lifted(NOISE[0], 0.006)
    record(ledger, market, [a + b / 10 - 0.001 for a, b in zip(market, NOISE[1])])
    assert ledger.check(benchmark="t0") is False  # it gains only through its beta
    assert share(ledger, benchmark="t0") == 0.9 and ledger.trials().distinct_looks == 1


def test_several_benchmarks_are_one_question_in_any_order(ledger):
    record(ledger, *NOISE[:3])
    assert ledger.check("t2", benchmark=["t0", "t1"]) is ledger.check("t2", benchmark=["t1", "t0"])
    assert ledger.trials().distinct_looks == 1
    ledger.check(benchmark=["t0", "t1"])
    assert ledger.trials().distinct_looks == 1
    with pytest.raises(InputError, match="one row late"):
        ledger.check("t2", benchmark=[0.0, *NOISE[2][:299]])


def test_a_refused_or_interrupted_call_is_no_look(ledger, cli, monkeypatch, tmp_path):
    def fail(error):
        def failing(*_, **__):
            raise error

        return failing

    record(ledger, *NOISE[:2])
    with pytest.raises(InputError, match="block_length"):
        compare(ledger, block_length=90)
    monkeypatch.setattr("luckiest._audit._audit.with_main_pbo", fail(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        audit(ledger, **QUICK)
    monkeypatch.setattr("tempfile.TemporaryFile", fail(OSError(28, "No space left on device")))
    run = cli("compare", [ledger.path, "--html", str(tmp_path / "page.html")])
    assert (run.status, run.out, ledger.trials().looks) == (2, "", ())


def test_no_result_is_shown_if_its_look_cannot_be_written(ledger, cli, monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise InputError("The disk is full.")

    monkeypatch.setattr(Ledger, "_record_look", refuse)
    page = tmp_path / "page.html"
    run = cli("compare", [record(ledger, NOISE[0]).path, "--html", str(page)])
    assert (run.status, run.out, page.exists()) == (2, "", False)


def test_a_winner_that_is_idle_in_the_unseen_periods_tells_nothing_for_free(ledger):
    assert record(ledger, NOISE[0][:200] + [0.0] * 100).check() is False
    with pytest.raises(InputError, match="does not move"):
        compare(ledger)
    assert [look.spent for look in ledger.trials().looks] == [False, True]


def test_two_tests_at_once_never_take_the_same_share(ledger):
    record(ledger, *NOISE)
    with pytest.raises(InputError, match="finished first"):
        compare(ledger, pick="t0", progress=lambda *_: ledger.check("t1"))
    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(ledger.check, ["t2", "t3", "t4", "t5"]))
    assert ledger.trials().distinct_looks == 5


def test_the_best_sweep_is_tested_and_its_winners_parameters_are_shown(ledger, cli):
    record(ledger, NOISE[0], lifted(NOISE[1], 0.005), parameters={"<b>": 5}, sweep="early")
    record(ledger, *NOISE[2:], sweep="late")
    for report in (audit(ledger, **QUICK), compare(ledger)):
        assert report.winner_parameters == report.to_dict()["winner_parameters"] == {"<b>": 5}
        assert "<b>=5" in str(report) and "&lt;b&gt;=5" in report.to_html()
    assert cli("compare --sweep late --json", [ledger.path]).json["variants"] == 4
    with pytest.raises(InputError, match="fixed when the ledger is made"):
        audit(ledger, unseen=0.5, **QUICK)
    assert "this file is a ledger" in cli("compare --percent", [ledger.path]).err


def test_the_commands_record_and_check(tmp_path, cli, save):
    path = str(tmp_path / "research.db")
    files = [
        save("day,r\n" + "\n".join(map("{},{}".format, DAYS, series)), f"{at}.csv")
        for at, series in enumerate([lifted(NOISE[0], -0.001), lifted(NOISE[1], 0.006)])
    ]
    assert "--unseen" in cli("record", [path, files[0]]).err and not os.path.exists(path)
    score = float(cli("record", [path, files[0]], "--unseen 0.5").out)
    assert score == pytest.approx((fmean(NOISE[0][:200]) - 0.001) / stdev(NOISE[0][:200]))
    no = cli("check", [path])
    cli("record", [path, files[1]], "--parameters fast=5 side=long")
    yes = cli("check --extreme-sharpe 100", [path])
    assert (no.status, no.out, yes.status, yes.out) == (1, "no\n", 0, "yes\n")
    assert cli("compare --json", [path]).json["winner_parameters"] == {"fast": 5, "side": "long"}
    assert "no complete trial" in cli("check --pick t9", [path]).err


@pytest.mark.skipif(os.name != "posix", reason="the example is for a POSIX shell")
def test_the_example_loop_stops_at_the_real_edge(tmp_path):
    script = Path(__file__).parents[2] / "examples/research_loop.sh"
    shell = f'luckiest() {{ "{sys.executable}" -m luckiest "$@"; }}; . "{script}"'
    run = subprocess.run(shell, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (
        run.returncode == 0
        and "TRADE, IF ZERO IS THE RIGHT BENCHMARK." in run.stdout
        and "idea=4" in run.stdout
    )
