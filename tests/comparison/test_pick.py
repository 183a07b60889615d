"""A comparison that is about the user's own choice."""

import pytest
from naive_comparison import NaiveComparison
from worlds import world

from luckiest import InputError, compare

SWEEP = world("normal", 0, variants=4, periods=300, edge=0.3)


def test_a_pick_has_its_own_pvalue_and_changes_no_test():
    best, naive = compare(SWEEP, resamples=99), NaiveComparison(SWEEP)
    naive.spa_and_romano_wolf()
    assert best.winner.pvalue == best.spa_pvalue == 0.01
    assert compare(SWEEP, resamples=99, pick="v00") == best
    for v in (1, 2, 3):
        report = compare(SWEEP, resamples=99, pick=f"v0{v}")
        assert (report.winner.name, report.winner.pvalue) == (f"v0{v}", naive.own_pvalues[v])
        assert report.winner.sharpe == pytest.approx(naive.sharpes[v])
        assert (report.spa_pvalue, report.table) == (best.spa_pvalue, best.table)


@pytest.mark.parametrize("labels", [(3, 2, 0, 1), (0.5, 1.0, 1.5, 2.0), [(5, n) for n in range(4)]])
def test_a_pick_may_be_the_users_own_label(labels):
    report = compare(dict(zip(labels, SWEEP)), pick=labels[2], resamples=19)
    assert report.winner_label == labels[2]
    assert compare(dict(zip(labels, SWEEP)), pick=report.winner.name, resamples=19) == report


@pytest.mark.parametrize(
    ("pick", "message"), [("v9", "v00"), ("v04", "no Sharpe ratio"), ("v03", "pick")]
)
def test_a_pick_must_be_a_variant_that_varies(pick, message):
    with pytest.raises(InputError, match=message):
        compare([*SWEEP, [0.0] * 300], benchmark="v03", pick=pick)
