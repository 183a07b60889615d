"""CSCV with the start of every block left out."""

from statistics import fmean

import pytest
from oracle import naive_cscv
from worlds import world

from luckiest import InputError, cscv

SWEEP = dict(zip("abcdefg", world("24-bar overlap", 0, variants=7, periods=60)))
# One is the best only thanks to periods in the gaps, and is a copy of another outside them.
SWEEP["h"] = [0.2 + row / 1e3 if row % 10 < 3 else x for row, x in enumerate(SWEEP["a"])]
KEPT = {name: [x for row, x in enumerate(one) if row % 10 >= 3] for name, one in SWEEP.items()}


def average(returns):
    return fmean(returns)


@pytest.mark.parametrize("metric", ["mean", "sharpe", "sortino", "omega", average])
def test_splits_are_the_oracles_on_the_kept_periods(metric):
    report = cscv(SWEEP, blocks=6, metric=metric, gap=3)
    expected = naive_cscv(KEPT, 6, "mean" if metric is average else metric)
    columns = ("winner", "is_score", "oos_score", "oos_average", "rank")
    found = [tuple(row[column] for column in columns) for row in report.split_table]
    assert found == [pytest.approx(row) for row in expected]
    assert report.pbo == fmean(row[-1] <= 4 for row in expected)


@pytest.mark.parametrize("metric", ["mean", "sharpe", "sortino", "omega", average])
def test_the_best_and_the_scores_stay_on_the_whole_history(metric):
    report, whole = (cscv(SWEEP, blocks=6, metric=metric, gap=gap) for gap in (3, 0))
    assert (report.best, report.best_score, report.periods) == (whole.best, whole.best_score, 60)
    assert [row["score"] for row in report.table] == [row["score"] for row in whole.table]
    assert cscv(KEPT, blocks=6, metric=metric).best_score != report.best_score


@pytest.mark.parametrize("metric", ["mean", "sharpe"])
def test_null_draws_never_see_the_gaps(metric):
    report = cscv(SWEEP, blocks=6, metric=metric, gap=3, null_draws=39)
    assert report.chance == cscv(KEPT, blocks=6, metric=metric, null_draws=39).chance
    assert report.chance != cscv(SWEEP, blocks=6, metric=metric, null_draws=39).chance


def test_blocks_are_cut_after_trimming():
    longer = {name: [0.5, -0.5, *series] for name, series in SWEEP.items()}
    report = cscv(longer, blocks=6, metric="sharpe", gap=3, trim="oldest")
    assert report.oos_scores == cscv(KEPT, blocks=6, metric="sharpe").oos_scores
    assert [note.code for note in report.notes[:2]] == ["trimmed", "gap"]


def test_a_gap_must_leave_something_and_the_advice_works():
    with pytest.raises(InputError, match="at most gap=8"):
        cscv(SWEEP, blocks=6, metric="sharpe", gap=9)
    assert cscv(SWEEP, blocks=6, metric="sharpe", gap=8).gap == 8
    with pytest.raises(InputError, match="gap= must be a whole number"):
        cscv(SWEEP, blocks=6, metric="sharpe", gap=-1)


def test_the_command_takes_a_gap_and_states_it(cli, article):
    command = ["selection", [article("equal")], "--blocks 10 --metric sharpe --gap 5"]
    text = " ".join(cli(*command).out.split())
    assert "10 blocks with a gap of 5" in text and "use 950 of the 1,000 periods" in text
    assert cli(*command, "--json").json["gap"] == 5
