"""A benchmark that is out of step, and funds whose prices are stale."""

from statistics import fmean

import pytest
from worlds import factor_mixes, market_world, smoothed_funds

from luckiest import InputError, audit, compare


def against_market(sweep, **options):
    return compare(sweep, benchmark="market", resamples=99, **options)


def has_lags(report):
    return "benchmark-lags" in [note.code for note in report.notes]


@pytest.mark.parametrize("betas", [(0.5, 3), (-2, -1), None])
@pytest.mark.parametrize(("shift", "words"), [(1, r"late.*\(-1\)"), (-1, r"early.*\(1\)")])
def test_a_benchmark_a_row_out_of_step_is_refused(shift, words, betas):
    sweep = market_world(0, variants=3, periods=120, betas=betas)
    market = sweep["market"]
    with pytest.raises(InputError, match=f"'market' is one row {words}"):
        audit(sweep | {"market": market[-shift:] + market[:-shift]}, benchmark="market")


def test_the_one_benchmark_of_several_that_is_out_of_step_is_named():
    mixes, factors = factor_mixes(0, periods=240)
    with pytest.raises(InputError, match="'size' is one row late"):
        compare(mixes, benchmark=factors | {"size": [0.0, *factors["size"][:-1]]})


def test_a_stale_fund_does_not_put_a_similar_benchmark_out_of_step():
    for seed in range(20):
        sweep = smoothed_funds(seed, (0.5, 0.5), funds=1, periods=240)
        market, similar = sweep.pop("market"), smoothed_funds(seed, (1, 0), periods=240)["v01"]
        assert has_lags(compare(sweep, benchmark={"a": market, "b": similar}, resamples=19))


def test_honest_timing_rules_are_not_refused():
    for seed in range(20):
        market = market_world(seed, variants=0, periods=100, market="volatility clusters")["market"]
        market[50:52] = -0.2, 0.04
        pairs = list(zip([0.0, *market], market))
        follows = [now if before > 0 else -now for before, now in pairs]
        buys_the_crash = [now if before < -0.1 else 0.0 for before, now in pairs]
        for rule in (follows, buys_the_crash):
            assert against_market({"rule": rule, "market": market}).winner.name == "rule"


def test_one_late_fund_among_others_gets_lags_and_no_refusal():
    sweep = smoothed_funds(0, (1, 0)) | {"late": smoothed_funds(0, (0, 1))["v00"]}
    report = against_market(sweep)
    assert has_lags(report)
    assert [row.beta for row in report.table] == pytest.approx([1] * 6, abs=0.2)


def test_alpha_beta_and_t_are_those_of_least_squares_on_the_lags():
    np = pytest.importorskip("numpy")
    sweep = smoothed_funds(1, (0.5, 0.3, 0.2), funds=1, sharpe=0.5)
    market, fund = np.array(sweep["market"]), np.array(sweep["v00"])
    padded = np.r_[[market.mean()] * 3, market]
    design = np.column_stack([np.ones(120), *(padded[3 - lag :][:120] for lag in range(4))])
    weights = np.linalg.pinv(design)
    alpha, *slopes = weights @ fund
    error = np.linalg.norm(weights[0] * (fund - design @ weights @ fund))
    error *= np.sqrt(120 / 119 * 118 / 115)
    (row,) = against_market(sweep, block_length=1).table
    assert (row.mean, row.beta, row.t) == pytest.approx((alpha, sum(slopes), alpha / error))


@pytest.mark.parametrize("weights", [(0.5, 0.5), (0.25,) * 4])
def test_the_market_smoothed_is_no_edge(weights):
    worlds = [smoothed_funds(seed, weights, funds=1, sharpe=0.4, noise=0.05) for seed in range(20)]
    reports = list(map(against_market, worlds))
    assert all(map(has_lags, reports)) and fmean(report.edge for report in reports) <= 0.15


def test_lags_reach_as_far_as_the_smoothing():
    sweep = smoothed_funds(0, (1 / 8,) * 8, funds=1, periods=500, noise=0.05)
    assert against_market(sweep).winner.beta == pytest.approx(1, abs=0.05)


def test_lags_found_on_the_seen_periods_hold_on_the_unseen():
    stale, fresh = smoothed_funds(0, (0.5, 0.5)), smoothed_funds(1, (1,))
    assert not has_lags(against_market(fresh))
    both = {name: stale[name] + fresh[name] for name in stale}
    assert has_lags(against_market(both, unseen=0.5))
