"""CSCV against the article's figures, and on the inputs that other tools get wrong."""

import math
import pickle
import statistics
from itertools import accumulate, pairwise

import pytest
from worlds import world

from luckiest import InputError, as_panel, cscv, sharpe_report
from luckiest.data import article_sweep
from luckiest.selection import Dominance

# Overfit splits, winner in, winner out, all out, best score, slope, losing splits, best, deflated.
ARTICLE = {
    "equal": (190, 1.726015, 0.212831, 0.497915, 1.258573, -0.560410, 75, "v10", 0.743978),
    "edge": (98, 2.011671, 0.770710, 0.553008, 1.742088, -0.151267, 40, "v07", 0.909660),
}
SWEEP = world("normal", 0, variants=12, periods=240)


def codes(report):
    return [note.code for note in report.notes]


@pytest.mark.parametrize("case", ARTICLE)
@pytest.mark.parametrize("annual", [False, True])
@pytest.mark.parametrize("route", ["library", "command"])
def test_article_figures(case, annual, route, cli, article):
    overfit, *scores, slope, losses, best, _ = ARTICLE[case]
    if route == "library":
        options = {"ddof": 1, "annualise": 252} if annual else {}
        found = cscv(
            list(article_sweep(case).values()), blocks=10, metric="sharpe", **options
        ).to_dict()
    else:
        flags = "--blocks 10 --metric sharpe --json" + " --ddof 1 --annualise 252" * annual
        found = cli("selection", [article(case)], flags).json
    keys = ("mean_is_best", "mean_oos_of_is_best", "mean_oos_all", "best_score")
    assert [round(found[key] * (1 if annual else 252**0.5), 6) for key in keys] == scores
    assert (found["pbo"], found["oos_loss_share"]) == (overfit / 252, losses / 252)
    assert (round(found["degradation_slope"], 6), found["best"]) == (slope, best)
    assert case == "equal" or next(iter(found["chosen"].items())) == ("v07", 130)


@pytest.mark.parametrize("case", ARTICLE)
def test_article_deflated_sharpe(case):
    assert round(sharpe_report(article_sweep(case)).deflated_iid, 6) == ARTICLE[case][-1]


def test_ten_identical_columns_are_always_overfit():
    report = cscv([SWEEP[0]] * 10, blocks=6, metric="sharpe")
    assert (report.pbo, report.chosen) == (1, {"v00": 20})
    assert "duplicates" in codes(report)
    assert report.dominance == Dominance(False, False)


def test_a_constant_winner_has_logit_ln_n_and_slope_near_minus_one():
    report = cscv([[x + 0.009 for x in SWEEP[0]], *SWEEP[1:5]], blocks=6, metric="sharpe")
    assert set(report.logits) == {math.log(5)} == {report.median_logit}
    assert report.degradation_slope == pytest.approx(-1, abs=0.1)
    assert report.dominance == Dominance(True, True)
    assert "few-variants" in codes(report)


def test_dominance_follows_its_definition():
    seen = set()
    for seed in range(40):
        report = cscv(world("normal", seed, variants=3, periods=60), blocks=6, metric="mean")
        winner, average = report.oos_scores, report.oos_averages
        points = sorted(winner + average)
        gaps = [sum(x <= at for x in average) - sum(x <= at for x in winner) for at in points]
        areas = list(accumulate(gap * (b - a) for gap, (a, b) in zip(gaps, pairwise(points))))
        assert report.dominance == Dominance(min(gaps) >= 0, min(areas) >= 0)
        seen.add(report.dominance)
    assert {Dominance(True, True), Dominance(False, False)} <= seen


def test_the_least_bad_loser_has_low_pbo_and_always_loses():
    losers = [[x - 0.01 for x in SWEEP[0]]] + [[x - 0.03 for x in s] for s in SWEEP[1:]]
    report = cscv(losers, blocks=6, metric="omega")
    assert (report.pbo, report.oos_loss_share) == (0, 1)


def test_a_constant_variant_scores_zero_and_a_steady_one_is_named():
    report = cscv([[0.002] * 240, *SWEEP], blocks=6, metric="sharpe")
    assert "v00" not in report.chosen
    assert "no-variation" in codes(report)
    cash = [0.003 + x / 10 for x in SWEEP[0]]
    assert "steady-as-cash" in codes(cscv([cash, *SWEEP], blocks=6, metric="mean"))


def test_infinite_scores_rank_on_top_and_leave_means_undefined():
    panel = as_panel([[abs(x) for x in SWEEP[0]], *SWEEP], returns=True)
    report = cscv(panel, blocks=6, metric="sortino")
    assert report.pbo == 0
    assert report.mean_is_best is report.mean_oos_all is report.dominance is None
    assert report.to_dict()["best_score"] is None
    assert "infinite-score" in codes(report)
    assert "undefined" in str(report) and "nan" not in report.to_html().replace("domina", "")


@pytest.mark.parametrize(("metric", "factor"), [("mean", 252), ("sortino", 252**0.5), ("omega", 1)])
def test_annualising_scales_scores_and_not_probabilities(metric, factor):
    plain, annual = (cscv(SWEEP, blocks=6, metric=metric, annualise=rate) for rate in (None, 252))
    assert annual.mean_oos_all == pytest.approx(plain.mean_oos_all * factor)
    assert annual.logits == plain.logits


def test_a_function_sees_rows_in_time_order_and_matches_the_built_in():
    own = cscv(SWEEP, blocks=6, metric=lambda r: statistics.fmean(r) / statistics.pstdev(r))
    built_in = cscv(SWEEP, blocks=6, metric="sharpe", ddof=0)
    assert (own.pbo, own.logits, own.oos_loss_share) == (
        built_in.pbo,
        built_in.logits,
        built_in.oos_loss_share,
    )
    assert own.mean_oos_all == pytest.approx(built_in.mean_oos_all)
    rising = [[row / 100 for row in range(8)]] * 2
    assert cscv(rising, blocks=4, metric=lambda r: r == sorted(r)).mean_is_best == 1


def test_trim_drops_the_stated_end_and_says_so():
    for end, kept in (("oldest", slice(2, None)), ("newest", slice(238))):
        report = cscv(SWEEP, blocks=14, metric="mean", trim=end, sampled_splits=50)
        same = cscv([s[kept] for s in SWEEP], blocks=14, metric="mean", sampled_splits=50)
        assert (report.periods, report.is_scores) == (238, same.is_scores)
        assert "trimmed" in codes(report)


def test_a_report_is_lazy_frozen_picklable_and_safe_from_later_edits():
    sweep = [series[:] for series in SWEEP]
    report, panel = cscv(sweep, blocks=12, metric="sharpe"), as_panel(sweep)
    assert len(repr(report)) < 100 and report._results._ranking is None
    sweep[0][:] = [1.0] * 240
    assert (
        pickle.loads(pickle.dumps(report)).to_dict()
        == cscv(panel, blocks=12, metric="sharpe").to_dict()
    )
    with pytest.raises(AttributeError):
        report.pbo = 0


def test_sampled_splits_estimate_the_exact_pbo_within_their_error():
    exact = cscv(SWEEP, blocks=16, metric="sharpe")
    samples = [
        cscv(SWEEP, blocks=16, metric="sharpe", sampled_splits=200, seed=s) for s in range(60)
    ]
    scatter = math.dist([s.pbo for s in samples], [exact.pbo] * 60) / 60**0.5
    assert scatter == pytest.approx(
        statistics.fmean(s.pbo_standard_error for s in samples), rel=0.25
    )
    assert exact.pbo_standard_error is None


@pytest.mark.parametrize("blocks", [20, 40, 120])
def test_many_blocks_agree_with_the_plain_ranks(blocks):
    report = cscv(SWEEP, blocks=blocks, metric="sharpe", sampled_splits=300, null_draws=19)
    assert report.pbo == sum(logit <= 0 for logit in report.logits) / 300 == report.chance.observed


def test_chance_finds_a_better_variant_and_warns_of_weak_designs():
    better = cscv(world("normal", 0, edge=0.2), blocks=10, metric="sharpe", null_draws=199).chance
    assert better.pvalue == 1 / 200 and better.observed < better.low < 0.5 < better.high
    assert "few-blocks" in codes(cscv(SWEEP, blocks=4, metric="mean", null_draws=199))
    overlapping = world("24-bar overlap", 0)
    assert "short-blocks" in codes(
        cscv(overlapping, blocks=20, metric="mean", null_draws=19, sampled_splits=20)
    )


@pytest.mark.parametrize("idle", [1, 20])
def test_chance_still_moves_variants_that_sat_out_half_the_history(idle):
    sweep = world("normal", 0, edge=0.5)
    for series in sweep[:idle]:
        series[:500] = [0.0] * 500
    chance = cscv(sweep, blocks=10, metric="sharpe", null_draws=199).chance
    assert chance.pvalue < 0.1 and chance.high > 0.6


def test_seeded_draws_are_the_same_on_every_python():
    report = cscv(
        article_sweep("equal"), blocks=20, metric="sharpe", sampled_splits=100, null_draws=19
    )
    assert (report.pbo, report.chance.pvalue) == (0.72, 0.85)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (SWEEP, {"blocks": 7}, "must be even"),
        (SWEEP, {"blocks": None}, "whole number"),
        (SWEEP, {"blocks": 26}, "10,400,600 splits"),
        (SWEEP, {"blocks": 14}, "(?s)2 are left over.*trim='oldest'.*10, 12, 16"),
        (SWEEP, {"metric": "calmar"}, "must be one of"),
        (SWEEP, {"annualise": True}, "annualise=252"),
        (SWEEP, {"metric": "omega", "null_draws": 99}, "not 'omega'"),
        (SWEEP, {"metric": lambda r: math.nan}, "'v00' on blocks"),
        (SWEEP, {"sampled_splits": 5}, "pairs"),
        (SWEEP[:1], {}, "one variant"),
        ([SWEEP[0], SWEEP[1][1:]], {}, "'v01' has 239 periods"),
        ([[0.1, 0.2, math.nan, 0.1], [0.1] * 4], {}, "'v00' at row 3"),
        ([[0.1] * 4, [0.1, math.inf, 0.2, 0.1]], {}, "inf in 'v01' at row 2"),
        ([[0.1] * 4, [0.1, 1e200, -1e200, 0.1]], {}, "cannot be a return"),
        ([[0.1] * 4, [0.1, "0.3", 0.2, 0.1]], {}, "'0.3' in 'v01' at row 2 is not a number"),
        ({1: SWEEP[0], "1": SWEEP[1]}, {}, "2 variants are named '1'"),
        ([[0.1, 0.2], [0.2, 0.1]], {}, "at least 2 periods"),
        (list(zip(*SWEEP)), {}, "rows='periods'"),
        ("returns.csv", {}, "read_csv"),
        ([], {}, "empty"),
        ([[0.01, -0.01] * 12] * 2000, {"blocks": 24, "rows": "variants"}, "5,408,312,000 scores"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(InputError, match=message) as raised:
        cscv(data, **{"blocks": 2, "metric": "sharpe", **options})
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
