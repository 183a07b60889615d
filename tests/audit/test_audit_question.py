"""The audit is about the variant that the user would hold, against what they would compare."""

from datetime import datetime, timedelta
from statistics import fmean, linear_regression, stdev

import pytest
from worlds import market_world, world

from luckiest import InputError, as_panel, audit, compare, cscv, replay, sharpe_report

NOISE = world("normal", 0, variants=6, periods=403)
QUICK = {"resamples": 199, "null_draws": 3}
STEADY, WILD = [x + 0.003 for x in NOISE[0]], [20 * x + 0.02 for x in NOISE[1]]
SWEEP = {"steady": STEADY, "wild": WILD, "noise": NOISE[2]}


def test_with_no_option_pbo_has_ten_blocks_of_the_newest_periods(cli, article):
    report = audit(NOISE, **QUICK)
    newest = [series[3:] for series in NOISE]
    assert report.selection.pbo == cscv(newest, blocks=10, metric="sharpe").pbo
    assert (report.periods, report.comparison.periods, report.selection.periods) == (403, 403, 400)
    assert cli("audit --check", [article("edge")]).status == 0
    with pytest.raises(InputError, match="3 are left over"):
        audit(NOISE, blocks=10)


def test_other_block_counts_stand_beside_it_even_if_none_divides_the_history():
    sweep = [series[:130] for series in NOISE]
    counts = audit(sweep, **QUICK).block_counts
    assert [one.blocks for one in counts] == [8, 10, 12, 16]
    assert counts[0].pbo == cscv([s[2:] for s in sweep], blocks=8, metric="sharpe").pbo


@pytest.mark.parametrize(
    ("options", "winner"),
    [
        ({}, "steady"),
        ({"metric": "mean"}, "wild"),
        ({"metric": max}, "wild"),
        ({"pick": "noise"}, "noise"),
    ],
)
def test_every_figure_is_of_the_best_by_the_metric_or_of_the_pick(options, winner):
    report = audit(SWEEP, **options, resamples=199)
    assert report.winner == report.comparison.winner.name == report.sharpe.best == winner
    assert report.sharpe.sharpe == pytest.approx(fmean(SWEEP[winner]) / stdev(SWEEP[winner]))
    assert report.verdict.edge_pvalue == compare(SWEEP, pick=winner, resamples=199).winner.pvalue


def test_a_rivals_edge_is_not_the_picks():
    no_gain = [x - fmean(SWEEP["noise"]) for x in SWEEP["noise"]]
    report = audit(SWEEP | {"noise": no_gain}, pick="noise", **QUICK)
    assert report.comparison.spa_pvalue <= 0.05 and not report.verdict.edge
    with pytest.raises(InputError, match="pick"):
        audit({**SWEEP, "idle": [0.0] * 403}, pick="idle")


def test_with_a_benchmark_every_figure_is_of_the_alphas():
    sweep = market_world(0, variants=4, periods=400, sharpe=0.3)
    market = sweep.pop("market")
    alphas = {}
    for name, series in sweep.items():
        sweep[name] = [x - 0.001 for x in series]  # each trails the market, by a fee
        beta = linear_regression(market, sweep[name]).slope
        alphas[name] = [x - beta * m for x, m in zip(sweep[name], market)]
    days = [datetime(2023, 1, 1) + timedelta(day) for day in range(400)]
    options = {"tail": "2023-11-01..", "cascade": "2023-03-01..2023-06-30", "annualise": 365}
    plain = audit({"date": days, **sweep}, **options, **QUICK)
    assert plain.verdict.edge and plain.verdict.held_up and plain.sharpe.deflated > 0.99

    report = audit({"date": days, **sweep}, benchmark=market, **options, **QUICK)
    assert (report.verdict.edge, report.verdict.held_up) == (False, False)
    hedged = sharpe_report(alphas, annualise=365)
    assert report.sharpe.sharpe == pytest.approx(hedged.sharpe)
    assert report.sharpe.standard_error != hedged.standard_error  # it allows for the error in beta
    assert report.selection.pbo == cscv(alphas, blocks=10, metric="sharpe").pbo
    expected = replay(alphas, annualise=365).rules["best"].sharpe
    assert report.replay.rules["best"].sharpe == pytest.approx(expected)


def test_exact_levered_copies_of_the_benchmark_have_no_edge():
    sweep = {f"x{k}": [k * x - 1e-5 for x in STEADY] for k in (1, 2, 3)}
    report = audit({**sweep, "market": STEADY}, benchmark="market", **QUICK)
    assert (report.verdict.edge, report.verdict.edge_pvalue, report.winner) == (False, 1, "x3")
    assert report.to_html() and str(report) and report.to_dict()


def test_parameters_are_mapped_and_only_a_fixed_search_is_replayed():
    names = [f"fast={fast},slow={slow}" for fast in (5, 10) for slow in (20, 40, 80)]
    lifts = [0, 0, 0, 0.01, 0.01, 0.01]
    panel = as_panel({k: [x + lift for x in s] for k, s, lift in zip(names, NOISE, lifts)})
    report = audit(panel, **QUICK)
    assert report.parameters.effects[0].name == "fast" and report.replay is not None
    assert audit(panel, search="adaptive", **QUICK).replay is None
