"""Options in combination: the first screen must stay true, and its advice must work."""

import re
from random import Random
from statistics import fmean

import pytest

from luckiest import InputError, Ledger, as_panel, audit, compare, max_drawdown, monitor

QUICK = {"annualise": 252, "resamples": 199, "null_draws": 19}
DAYS = [f"{2020 + at // 240}-{1 + at % 240 // 20:02}-{1 + at % 20:02}" for at in range(480)]


def noise(seed, mean=0.0, deviation=0.01, periods=480):
    random = Random(seed)
    return [random.gauss(mean, deviation) for _ in range(periods)]


def words(report):
    return " ".join(str(report).split())


MARKET = noise("market", 0.002)
SWEEP = {name: noise(name, mean) for name, mean in (("a", 0.004), ("b", 0.003), ("c", 0))}


def test_the_deepest_fall_ever_takes_in_the_unseen_periods():
    sweep = {name: one[:336] + [x - 0.01 for x in one[336:]] for name, one in SWEEP.items()}
    report = audit(sweep, unseen=0.3, extreme_sharpe=50, **QUICK)
    fall = max_drawdown(sweep[report.winner])
    assert fall > 3 * report.backtest.drawdown
    assert f"The maximum drawdown was {fall:.0%}" in report.to_html() and "Holdout" in words(report)


@pytest.mark.parametrize("analysis", [audit, compare])
@pytest.mark.parametrize("scales", [(100, 1), (1, 100)])
def test_variants_and_a_benchmark_in_different_units_are_refused(analysis, scales):
    sweep = {name: [scales[0] * x for x in one] for name, one in SWEEP.items()}
    market = [scales[1] * x for x in MARKET]
    with pytest.raises(InputError, match="percent"):
        analysis(sweep, benchmark=market, lead="mean")
    with pytest.raises(InputError, match="another scale"):
        analysis(sweep | {"market": market}, benchmark="market", lead="mean")


def test_one_unit_for_both_will_do_whichever_it_is():
    both = {name: [100 * x for x in one] for name, one in (SWEEP | {"market": MARKET}).items()}
    in_percent = compare(both, benchmark="market", lead="mean", resamples=199)
    in_fractions = compare(SWEEP, benchmark=MARKET, lead="mean", resamples=199)
    assert in_percent.spa_pvalue == in_fractions.spa_pvalue


def test_real_alpha_that_loses_unhedged_is_not_to_be_traded_alone():
    sweep = {
        name: [own - 2 * other for own, other in zip(noise(name, 0.001, 0.003), MARKET)]
        for name in "ab"
    }
    report = audit(sweep, benchmark=MARKET, extreme_sharpe=50, **QUICK)
    assert report.verdict.decision == "unprofitable" and "Do not trade it" in words(report)
    hedge = float(re.search(r"with (\S+) units of", words(report))[1])
    assert hedge == pytest.approx(2, abs=0.05)


def test_compare_pays_for_trials_that_are_not_in_the_data_as_the_audit_does():
    shift = 0.0013 - fmean(noise(3))  # a t of about 2.8, which only many trials can explain
    sweep = {"a": noise(3, shift), "c": SWEEP["c"]}
    alone, among_many = compare(sweep), compare(sweep, trials=400)
    assert alone.edge and alone.edge_pvalue == alone.spa_pvalue
    assert among_many.edge_pvalue == pytest.approx(1 - (1 - among_many.spa_pvalue) ** 200)
    assert not among_many.edge and "NOT PROVEN" in words(among_many)
    assert compare(SWEEP, trials=300).edge  # so it drew enough resamples for a yes to be possible


def test_a_poor_pick_does_not_condemn_a_good_sweep():
    assert "Another variant does pass" in words(audit(SWEEP, pick="c", **QUICK))


def test_figures_over_cash_say_so():
    report = audit(as_panel(SWEEP, benchmark=MARKET, risk_free_annual=0.04), **QUICK)
    assert "returns are net of the interest on cash" in words(report)


def test_live_returns_of_a_pick_are_never_held_against_another_variant():
    report, live = audit(SWEEP, pick="b", **QUICK), {"b": noise("live", periods=50)}
    with pytest.raises(InputError, match="They are for 'b', but the backtest's winner is 'a'"):
        monitor(SWEEP, live, annualise=252)
    advised = float(re.search(r"annual_expected=(\d+\.\d)", words(report))[1])
    as_advised = monitor({"b": SWEEP["b"]}, live, annualise=252, annual_expected=advised)
    assert as_advised.expected == pytest.approx(monitor(report, live).expected, abs=0.05)


def test_a_winner_that_the_windows_changed_is_explained_beside_the_verdict():
    lucky = [x + 0.03 * (40 <= at < 100) for at, x in enumerate(noise("lucky"))]
    sweep = {"date": DAYS, "steady": noise("steady", 0.002), "lucky": lucky}
    options = QUICK | {"annualise": 240, "unseen": 0.3}
    assert audit(sweep, **options).winner == "lucky"
    report = audit(sweep, tail="2021-07-01..", cascade="2020-03-01..2020-05-20", **options)
    assert report.winner == "steady"
    assert "winner-without-windows" in [note.code for note in report.caveats]


def test_benchmarks_that_share_a_name_are_different_looks(tmp_path):
    ledger = Ledger(tmp_path / "research.db", unseen=0.3)
    for returns in SWEEP.values():
        ledger.record(returns)
    benchmarks = MARKET, MARKET, noise("another")
    reports = [compare(ledger, benchmark=one, pick="t0", resamples=99) for one in benchmarks]
    assert [report.unseen.distinct_looks for report in reports] == [1, 1, 2]
