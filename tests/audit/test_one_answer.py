"""One backtest gets an audit, one variant has one p-value, and no seed decides a verdict."""

import math
from random import Random
from statistics import fmean, stdev

import pytest

from luckiest import as_panel, audit, compare

QUICK = {"annualise": 252, "null_draws": 19}


def with_t(seed, t, periods=500):
    """Normal returns whose mean is exactly `t` standard errors."""
    random = Random(seed)
    draws = [random.gauss(0, 0.01) for _ in range(periods)]
    shift = t * stdev(draws) / math.sqrt(periods) - fmean(draws)
    return [draw + shift for draw in draws]


def test_one_backtest_survives_the_tries_that_it_says_and_no_more():
    backtest = with_t(1, 2.6)
    report = audit(backtest, **QUICK)
    assert report.edge and report.selection is None and report.replay is None
    assert 5 <= report.tries_survived <= 25  # a t of 2.6 has a p of 0.005, so about ten

    def best_of(trials):
        return audit(backtest, trials=trials, resamples=report.comparison.resamples, **QUICK)

    assert best_of(report.tries_survived).edge
    assert not best_of(report.tries_survived + 1).edge
    assert best_of(100).comparison.winner.expected < report.comparison.winner.expected


def test_variants_that_share_no_history_are_audited_without_pbo():
    blank = [math.nan] * 250
    halves = {"early": with_t(1, 1, 250) + blank, "late": blank + with_t(2, 0, 250)}
    report = audit(as_panel(halves, missing="own-history"), **QUICK)
    assert report.winner == "early" and report.selection is None
    assert "no-choice" in [note.code for note in report.notes]


def test_after_an_optimiser_only_the_no_of_the_test_for_a_fixed_list_is_used():
    weak, strong = ({"a": with_t(1, t), "b": with_t(2, 0)} for t in (1, 4))
    failed = audit(weak, search="adaptive", **QUICK).verdict
    assert not failed.edge and failed.edge_pvalue == compare(weak).winner.pvalue > 0.05
    untested = audit(strong, search="adaptive", **QUICK).verdict
    assert compare(strong).edge and not untested.edge and untested.edge_pvalue is None


@pytest.mark.parametrize("trials", [None, 30])
@pytest.mark.parametrize("pick", [None, "v2"])
def test_a_variant_has_one_pvalue(trials, pick):
    sweep = {f"v{at}": with_t(at, t) for at, t in enumerate([2.9, 2.4, 2.0, 0, -3, -4])}
    report = audit(sweep, trials=trials, pick=pick, resamples=499, **QUICK)
    found = report.comparison
    in_table = found.adjusted_pvalues[report.winner]
    assert report.verdict.edge_pvalue == found.winner.pvalue == in_table
    assert found.edge_pvalue == min(found.adjusted_pvalues.values())
    assert report.edge == (report.winner in found.significant)


def test_a_close_verdict_gets_more_resamples_and_no_seed_gives_a_firm_opposite():
    def sweep(t):
        return {"a": with_t(1, t), "b": with_t(2, 0)}

    close = [compare(sweep(2.0), seed=seed) for seed in range(8)]
    assert all(0.03 < report.edge_pvalue < 0.07 and report.resamples == 4999 for report in close)
    assert len({report.edge for report in close if not report.borderline}) <= 1
    assert compare(sweep(0.5)).resamples == compare(sweep(5)).resamples == 999
    assert compare(sweep(2.0), resamples=999).resamples == 999


def test_the_compounded_return_and_the_benchmarks_record():
    market, backtest = [0.1, -0.1] * 30, [0.004 + x for x in with_t(1, 0, 60)]
    report = audit(backtest, benchmark=market, annualise=2, extreme_sharpe=50)
    assert report.benchmark.compounded == pytest.approx(-0.01)
    assert report.benchmark.drawdown == pytest.approx(1 - 0.99**30 / 1.1)
    whole = math.prod(1 + x for x in backtest)
    assert (1 + report.backtest.compounded) ** 30 == pytest.approx(whole)
