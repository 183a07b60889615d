"""Each figure and note of a CSCV report, against the oracle's splits or a worked value."""

import math
import statistics
from collections import Counter
from decimal import Decimal
from itertools import combinations

import pytest
from oracle import naive_cscv, score
from worlds import world

from luckiest import InputError, as_panel, cscv
from luckiest.selection import Dominance
from luckiest.selection._checks import check_cost, count_splits, even_block_counts, fit_to_blocks
from luckiest.selection._splits import all_pairs, blocks_in, sampled_pairs

SWEEP = world("normal", 2, variants=10, periods=60)


def notes(sweep, **options):
    report = cscv(sweep, **{"blocks": 6, "metric": "sharpe", **options})
    return {note["code"]: note["message"] for note in report.to_dict()["notes"]}


@pytest.mark.parametrize(
    ("metric", "scale"), [("mean", 9), ("sharpe", 3), ("sortino", 3), ("omega", 1)]
)
def test_every_summary_follows_from_the_oracles_splits(metric, scale):
    sweep = dict(zip("kcjadhbgfe", SWEEP), copy=SWEEP[4])
    report = cscv(sweep, blocks=6, metric=metric, annualise=9)
    winners, inside, outside, averages, ranks = zip(*naive_cscv(sweep, 6, metric))
    means = report.mean_is_best, report.mean_oos_of_is_best, report.mean_oos_all
    assert means == pytest.approx(
        [scale * statistics.fmean(x) for x in (inside, outside, averages)]
    )
    slope = statistics.linear_regression(inside, outside).slope
    assert report.degradation_slope == pytest.approx(slope)

    logits = [math.log(rank / 12 / (1 - rank / 12)) for rank in ranks]
    assert [row["logit"] for row in report.split_table] == pytest.approx(logits)
    assert report.median_logit == pytest.approx(statistics.median(logits))
    losses = [
        sum(x for row, x in enumerate(sweep[winner]) if row // 10 not in half) < 0
        for winner, half in zip(winners, combinations(range(6), 3))
    ]
    assert report.oos_loss_share == statistics.fmean(losses)

    wins = Counter(winners)
    assert list(report.chosen.items()) == sorted(wins.items(), key=lambda x: (-x[1], x[0]))
    whole = {k: scale * float(score(metric, list(map(Decimal, v)))) for k, v in sweep.items()}
    assert report.table == [
        {"name": name, "score": pytest.approx(whole[name]), "wins": wins[name]} for name in sweep
    ]
    assert report.best == max(sorted(whole), key=whole.get)
    assert report.best_score == pytest.approx(max(whole.values()))


def test_a_function_gives_the_best_on_the_whole_history_and_the_settings_are_kept():
    report = cscv(SWEEP, blocks=6, metric=max, ddof=0, trim="newest", seed=3)
    assert report.best_score == max(map(max, SWEEP))
    assert (report.metric, report.ddof, report.trim, report.seed) == ("max()", 0, "newest", 3)
    assert (report.blocks, report.splits, report.chance) == (6, 20, None)


def test_breaking_even_is_no_loss_and_a_score_that_never_moves_has_no_slope():
    report = cscv([[0.1, 0.2, -0.3] * 4, [-0.1, -0.2, 0.1] * 4], blocks=4, metric="sharpe")
    assert (report.oos_loss_share, report.degradation_slope) == (0, None)


@pytest.mark.parametrize(
    ("winner", "average", "first", "second"),
    [
        ((3, 1), (1, 2), True, True),
        ((2, 2), (3, 0), False, True),
        ((1, 1), (0, 2), False, True),  # the same mean, with less risk
        ((1, 1), (0, 3), False, False),
        ((0, 9), (1, 2), False, False),  # a higher mean, with a worse worst case
        ((1, 2), (1, 2), False, False),
        ((1, 2 + 1e-12), (1, 2), False, False),
        ((1, 2 + 1e-8), (1, 2), True, True),
        ((1 - 1e-12, 3), (1, 2), True, True),
        ((-9 - 1e-12, 0), (-9, -1), True, True),
    ],
)
def test_dominance_on_worked_scores(winner, average, first, second):
    report = cscv(SWEEP, blocks=2, metric="mean")
    vars(report).update(oos_scores=winner, oos_averages=average)
    assert report.dominance == Dominance(first, second)


def test_the_sampling_error_is_that_of_a_mean_of_pairs():
    sweep = {f"v{i}": series for i, series in enumerate(SWEEP)}
    halves = map(frozenset, combinations(range(10), 5))
    overfit = {half: row[-1] <= 5 for half, row in zip(halves, naive_cscv(sweep, 10, "mean"))}
    drawn = [frozenset(blocks_in(half)) for half in sampled_pairs(10, 30, 8)]
    pairs = [(overfit[half] + overfit[frozenset(range(10)) - half]) / 2 for half in drawn]
    report = cscv(sweep, blocks=10, metric="mean", sampled_splits=60, seed=8)
    assert (report.splits, report.pbo) == (60, pytest.approx(statistics.fmean(pairs)))
    assert report.pbo_standard_error == pytest.approx(statistics.stdev(pairs) / math.sqrt(30))


def test_halves_are_listed_in_order_and_sampled_evenly():
    holding_the_first = [list(half) for half in combinations(range(8), 4) if 0 in half]
    assert list(map(blocks_in, all_pairs(8))) == holding_the_first
    counts = Counter(sampled_pairs(4, 1200, 0))
    assert sorted(map(blocks_in, counts)) == list(map(list, combinations(range(4), 2)))
    assert all(abs(count - 200) < 4 * math.sqrt(200) for count in counts.values())


def test_notes_about_the_sweep_start_at_their_limits():
    assert notes(SWEEP) == {} == notes(SWEEP, sampled_splits=18)
    assert list(notes(SWEEP[:9])) == ["few-variants"]
    assert list(notes(SWEEP, sampled_splits=20)) == ["all-splits"]
    copies = notes(SWEEP[:8] + [SWEEP[0]] * 2)
    assert list(copies) == ["duplicates"] and copies["duplicates"].startswith("2 of 10 ")
    # These two have the same sums in every block, and are still not copies.
    assert "duplicates" not in notes([[0.25, -0.5] * 6, [-0.5, 0.25] * 6])


@pytest.mark.parametrize(
    ("metric", "start", "codes"),
    [
        ("sharpe", [0.0] * 30, ["no-variation"]),
        ("sharpe", [0.0] * 29, []),
        ("sharpe", [-0.002] * 30, ["no-variation"]),
        ("sharpe", [0.001] * 20 + [0.002] * 10, []),
        ("sharpe", [0.001] * 10 + [0.002] * 30, ["no-variation"]),
        ("sharpe", [0.002, 0.002 + 1e-9] * 15, []),
        ("mean", [0.0] * 30, []),
        ("sortino", [0.0] * 30, ["no-variation"]),
        ("sortino", [0.0] * 20, []),
        ("sortino", [0.001] * 20, []),
        ("omega", [0.0] * 20 + [0.001] * 10, ["infinite-score"]),
        ("omega", [0.0] * 30 + [0.001] * 10, ["no-variation", "infinite-score"]),
    ],
)
def test_a_score_by_convention_is_noted_only_if_a_whole_half_has_it(metric, start, codes):
    found = notes([*SWEEP[:9], start + SWEEP[9][len(start) :]], metric=metric)
    assert list(found) == codes
    assert all("v09" in message and "v00" not in message for message in found.values())


def test_counts_of_splits_and_blocks():
    assert [count_splits(blocks, None) for blocks in (2, 10, 24)] == [2, 252, 2_704_156]
    assert [count_splits(*job) for job in ((10, 4), (10, 300), (1000, 10**6))] == [4, 252, 10**6]
    assert even_block_counts(240) == [2, 4, 6, 8, 10, 12, 16, 20, 24]
    assert fit_to_blocks(as_panel(SWEEP), 60, None).periods == 60
    assert "oldest 4 periods of 60" in notes(SWEEP, blocks=8, trim="oldest")["trimmed"]


@pytest.mark.parametrize(("is_function", "most"), [(False, 400_000_000), (True, 12_500_000)])
def test_a_job_is_refused_just_past_its_limit(is_function, most):
    check_cost(as_panel(SWEEP), most, is_function=is_function)
    with pytest.raises(InputError, match="limit for this job"):
        check_cost(as_panel(SWEEP), most + 1, is_function=is_function)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"blocks": 0}, "from 2 to 1,000"),
        ({"blocks": 7}, "Use 6 or 8"),
        ({"blocks": 62, "sampled_splits": 4}, "60 periods cannot fill 62"),
        ({"sampled_splits": 2}, "from 4 to 1,000,000"),
        ({"null_draws": 0}, "from 1 to 100,000"),
        ({"ddof": 2}, "from 0 to 1"),
        ({"seed": -1}, "at least 0"),
        ({"trim": "both"}, "must be one of"),
        ({"metric": max, "annualise": 252}, "Annualise inside the metric"),
    ],
)
def test_an_option_out_of_range_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        cscv(SWEEP, **{"blocks": 6, "metric": "mean", **options})
