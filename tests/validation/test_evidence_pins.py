"""Every figure of the evidence and the report, against a naive oracle or a worked value."""

import math
import statistics
from datetime import datetime, timedelta
from statistics import NormalDist

import pytest
from test_promotion import GOOD as CLEARS_EVERY_GATE
from worlds import world

from luckiest import InputError, Outcome, PurgedKFold, dual_pass, promote, run_passes, sharpe_report
from luckiest.validation import window_evidence

DAYS = [datetime(2024, 1, 1) + timedelta(day) for day in range(400)]
WINDOWS = {"tail": "2024-12-01..2025-01-31", "cascade": "2024-03-01..2024-06-28"}
TAIL, CASCADE = slice(335, 397), slice(60, 180)
PASSES = dual_pass(DAYS, **WINDOWS)
SERIES = world("normal", 0, variants=5, periods=400)
NORMAL = NormalDist()
GOOD = CLEARS_EVERY_GATE | {"pass_a_error": 0.5, "pass_b_error": 0.5, "gross_exposure": 0.5}


def seeded(train, validation, test, seed):
    return [SERIES[seed][row] for row in test]


def evidence(model, **options):
    return run_passes(model, PASSES, **{"annualise": 365} | options)[0]


def judged(change, **options):
    return promote([GOOD | change], **options).candidates[0]


def codes(candidates, **options):
    """Less the note that every promotion without a benchmark has."""
    notes = promote(candidates, **options).notes
    return [note.code for note in notes if note.code != "no-benchmark"]


def naive_sharpe(returns):
    return statistics.fmean(returns) / statistics.stdev(returns) * math.sqrt(365)


def naive_deflated(sharpe, error, spread, trials):
    """Bailey and López de Prado (2014), equations 1 and 2."""
    euler, quantile = 0.5772156649, NORMAL.inv_cdf
    best = (1 - euler) * quantile(1 - 1 / trials) + euler * quantile(1 - 1 / (trials * math.e))
    return NORMAL.cdf((sharpe - spread * best) / error)


@pytest.mark.parametrize("overlap", [1, 9])
def test_each_pass_has_the_median_sharpe_ratio_and_error_shrunk_by_the_overlap(overlap):
    found = evidence(seeded, overlap=overlap)
    for rows, sharpe, error in (
        (TAIL, found.pass_a_sharpe, found.pass_a_error),
        (CASCADE, found.pass_b_sharpe, found.pass_b_error),
    ):
        runs = [series[rows] for series in SERIES]
        errors = [row.standard_error for row in sharpe_report(runs, annualise=365).table]
        assert sharpe == pytest.approx(statistics.median(map(naive_sharpe, runs)) / overlap**0.5)
        assert error == pytest.approx(statistics.median(errors) / overlap**0.5)
        assert error == pytest.approx((365 / len(runs[0]) / overlap) ** 0.5, rel=0.25)


def test_the_degrees_of_freedom_are_the_fewest_of_any_seed_in_pass_b():
    slow = [statistics.fmean(SERIES[0][max(0, row - 20) : row + 1]) for row in range(400)]
    data = {"date": DAYS, "slow": slow, "quick": SERIES[1]}
    few, many = (
        one.pass_b_degrees for one in window_evidence(data, annualise=365, overlap=1, **WINDOWS)
    )
    mixed = evidence(
        lambda _, __, test, seed: [(SERIES[1], slow)[seed][r] for r in test], seeds=2, overlap=1
    )
    assert mixed.pass_b_degrees == few < many


def test_the_counts_and_the_setting():
    found = evidence(seeded, seeds=[4, 2], splitter=PurgedKFold(3), overlap=2)
    assert (found.pass_a_periods, found.pass_b_periods) == (62, 120)
    assert (found.seeds, found.folds, found.gross_exposure, found.flags) == (2, 3, None, ())
    low, high = sorted(naive_sharpe(SERIES[seed][CASCADE]) / 2**0.5 for seed in (2, 4))
    assert found.pass_b_p10 == pytest.approx(0.9 * low + 0.1 * high)
    assert promote([found]).to_dict()["setting"] == {
        "annualise": 365,
        "overlap": 2,
        "pass_a": {"first": "2024-12-01", "last": "2025-01-31", "periods": 62},
        "pass_b": {"first": "2024-03-01", "last": "2024-06-28", "periods": 120},
        "form": "cascade-strict",
        "dropped": [],
    }
    other = run_passes({"other": seeded}, PASSES, annualise=365)
    assert promote([found, *other]).setting is None


def folds_that_score(objectives, sharpes):
    """Seeds 0, 1 and 2 scatter unevenly, so that only their median gives the stated scores."""
    firsts = [int(test[0]) for _, test in PurgedKFold(len(sharpes)).split(335)]

    def model(train, validation, test, seed):
        if test[0] not in firsts:
            return seeded(train, validation, test, seed)
        fold = firsts.index(test[0])
        scatter = (0, -1, 50 * (len(sharpes) - fold))[seed]
        noise = SERIES[0][: len(test)]
        shift = (sharpes[fold] + scatter - naive_sharpe(noise)) * statistics.stdev(noise) / 365**0.5
        return Outcome([x + shift for x in noise], objective=objectives[fold] + scatter)

    return evidence(model, seeds=3, splitter=PurgedKFold(len(sharpes)))


def test_gate_5_correlates_ranks():
    # Ranks differ by 1, 1, 0, 1, 1, so rho = 1 - 6 * 4 / (5 * 24). Pearson's r is 0.2.
    found = folds_that_score([1, 2, 3, 4, 100], [0.2, 0.1, 0.3, 3.0, 0.9])
    assert (found.fold_correlation, found.folds) == (0.8, 5)
    assert found.fold_sharpe == pytest.approx(0.3)
    assert folds_that_score([1, 2, 3, 4], [4, 3, 2, 1]).fold_correlation == -1
    assert folds_that_score([1, 1, 2, 2], [1, 2, 3, 4]).fold_correlation == pytest.approx(0.8**0.5)


@pytest.mark.parametrize("objectives", [[1, 1, 1, 1], [1, 2, 3, math.nan], [1, 2, 3]])
def test_gate_5_has_no_evidence_from_flat_absent_or_few_objectives(objectives):
    assert folds_that_score(objectives, range(len(objectives))).fold_correlation is None


@pytest.mark.parametrize("first_row", [TAIL.start, CASCADE.start])
@pytest.mark.parametrize(
    ("opening", "overlap", "drawdown", "flags"),
    [
        ([0.1, -0.2, -0.1], 1, 0.28, ()),
        ([0.1, -0.2, -0.1], 2, 0.145, ()),
        ([-0.25] * 4, 1, 1 - 0.75**4, ("OVER_CAPITAL",)),
        ([-0.25] * 4, 2, 1 - 0.875**4, ()),
        ([0.25, -1], 1, 1, ("OVER_CAPITAL",)),
    ],
)
def test_the_worst_run_of_either_pass_sets_the_risk(first_row, opening, overlap, drawdown, flags):
    def model(train, validation, test, seed):
        if (seed, test[0]) != (1, first_row):
            return Outcome([0.001] * len(test), [0.2] * len(test))
        rest = len(test) - len(opening)
        return Outcome(opening + [0.001] * rest, [-0.7] * len(opening) + [0.1] * rest)

    found = evidence(model, seeds=3, overlap=overlap)
    assert found.max_drawdown == pytest.approx(drawdown)
    assert (found.flags, found.gross_exposure) == (flags, 0.7)


def test_a_pass_or_a_fold_needs_four_periods():
    data, cascade = {"date": DAYS, "rule": SERIES[0]}, WINDOWS["cascade"]
    (found,) = window_evidence(data, tail="2025-01-01..2025-01-04", cascade=cascade, annualise=365)
    assert found.pass_a_sharpe == pytest.approx(naive_sharpe(SERIES[0][366:370]))
    with pytest.raises(InputError, match="at least 4 periods"):
        window_evidence(data, tail="2025-01-01..2025-01-03", cascade=cascade, annualise=365)
    assert evidence(seeded, seeds=1, splitter=PurgedKFold(83)).folds == 83  # 335 rows
    with pytest.raises(InputError, match="fewer folds"):
        evidence(seeded, seeds=1, splitter=PurgedKFold(84))


@pytest.mark.parametrize(
    ("a", "b", "quadrant", "regime_bet"),
    [
        (0.1, 1.1, "both", False),
        (0.1, 1.0, "both", True),
        (0.1, 0.1, "both", True),
        (0.1, 0, "A only", False),
        (0, 0.1, "B only", False),
        (0, 0, "neither", False),
        (None, 2, "unknown", False),
        (2, None, "unknown", False),
    ],
)
def test_quadrants(a, b, quadrant, regime_bet):
    one = judged({"pass_a_sharpe": a, "pass_b_sharpe": b})
    assert (one.quadrant, one.regime_bet) == (quadrant, regime_bet)


def test_each_gate_records_its_figure_and_threshold():
    one = judged({"pass_a_sharpe": 2.5, "max_drawdown": -0.1, "flags": ["X", "Y", "X"]})
    assert [(g.number, g.name, g.value, g.threshold, g.passed) for g in one.gates] == [
        (1, "pass_a_sharpe", 2.5, 0, True),
        (2, "pass_b_sharpe", 1.5, 1, True),
        (3, "pass_b_p10", 1.0, 0.5, True),
        (4, "max_drawdown", 0.1, 0.15, True),
        (5, "fold_correlation", 0.8, 0.5, True),
        (6, "flags", 2, 1, False),
    ]
    waived = judged({"fold_correlation": -1}, waive=["fold_correlation"])
    assert waived.promoted and waived.gates[4].status == "waived" and not waived.gates[4].passed
    assert judged({}, waive=["pass_b_p10"]).gates[2].status == "waived"


@pytest.mark.parametrize(
    ("change", "rules", "flags"),
    [
        ({"gross_exposure": 1}, {}, ()),
        ({"gross_exposure": 2}, {"capital": 2}, ()),
        ({"gross_exposure": 0.6}, {"capital": 0.5}, ("OVER_CAPITAL",)),
        ({"gross_exposure": None}, {"capital": 0.5}, ()),
        ({"max_drawdown": 1}, {}, ()),
        ({"max_drawdown": -1.01}, {}, ("OVER_CAPITAL",)),
        ({"pass_a_sharpe": 5.5}, {}, ()),
        ({"pass_a_sharpe": -5.6}, {}, ("EXTREME_SR",)),
        ({"pass_b_sharpe": 3.6}, {"extreme_sharpe": 3}, ("EXTREME_SR",)),
        ({"pass_b_sharpe": 5.6, "pass_b_error": 1}, {}, ()),
        ({"flags": " None "}, {}, ()),
        ({"flags": "LOOKAHEAD"}, {}, ("LOOKAHEAD",)),
        ({"flags": " "}, {}, None),
    ],
)
def test_flags(change, rules, flags):
    assert judged(change, **rules).flags == flags


def test_stated_periods_give_the_standard_error_of_lo_2002():
    periods = {"pass_a_periods": 100, "pass_b_periods": 400, "pass_b_sharpe": 4}
    one = judged(periods | {"pass_a_error": None, "pass_b_error": None}, annualise=12)
    assert (one.pass_a_error, one.pass_b_error) == pytest.approx((0.13125**0.5, 0.05**0.5))
    assert judged(periods, annualise=12).pass_b_error == 0.5
    assert judged({"pass_a_periods": 2, "fold_correlation": 1}).promoted
    for bad in ({"pass_b_periods": 1}, {"fold_correlation": -1.1}):
        with pytest.raises(InputError, match="must"):
            judged(bad)


def test_pass_b_is_deflated_by_the_trials_and_the_wider_of_their_spread_and_its_error():
    stated = [(3, 0.5), (1, 4), (-1, None)]  # the Sharpe ratios have a deviation of 2
    field = [GOOD | {"name": b, "pass_b_sharpe": b, "pass_b_error": error} for b, error in stated]
    report = promote(field, trials=10)
    assert [one.pass_b_deflated for one in report.candidates] == [
        pytest.approx(naive_deflated(3, 0.5, 2, 10)),
        pytest.approx(naive_deflated(1, 4, 4, 10)),
        None,
    ]
    assert (report.trials, promote(field).trials) == (10, 3)
    # Student's t with one degree of freedom is Cauchy's distribution, and t is 3.
    cauchy = 0.5 + math.atan(3) / math.pi
    assert judged({"pass_b_degrees": 1}).pass_b_deflated == pytest.approx(cauchy)


def test_the_counts_and_what_chance_would_give():
    stated = [("a", 2, 2, 0.5, 1), ("b", 2, 0.7, 1, 2), ("c", 0.1, 3, 2, 0.5), ("d", -1, 2, 1, 1)]
    keys = ("name", "pass_a_sharpe", "pass_b_sharpe", "pass_a_error", "pass_b_error")
    field = [GOOD | dict(zip(keys, row)) for row in stated]
    report = promote(field, pass_a_sharpe=0.5)
    chances = [NORMAL.cdf(-0.5 / a) * NORMAL.cdf(-1 / b) for *_, a, b in stated]
    assert report.through_sharpe_gates_by_chance == pytest.approx(sum(chances))
    assert (report.positive_in_both, report.positive_in_both_by_chance) == (3, 1)
    whole = {"name": "a", "pass_a_sharpe": 1, "pass_b_sharpe": 1}
    assert promote([whole, {"name": "b", "pass_a_sharpe": 1}]).positive_in_both_by_chance == 0.25
    assert (report.through_sharpe_gates, report.promoted, report.closest) == (1, ("a",), "c")
    assert report.rules.pass_a_sharpe == 0.5
    row = report.table[1]
    assert (row["name"], row["gate_1"], row["gate_2"]) == ("b", "passed", "failed")
    assert {"gates", "setting", "notes"}.isdisjoint(row)
    for error in keys[3:]:
        assert promote([*field, GOOD | {error: None}]).through_sharpe_gates_by_chance is None


def test_the_closest_is_through_most_gates_and_then_best_in_pass_b():
    two_short = GOOD | {"name": "two", "pass_b_sharpe": 4, "pass_b_p10": 0, "max_drawdown": 0.5}
    unknown = GOOD | {"name": "unknown", "pass_b_sharpe": None}
    losing = GOOD | {"name": "losing", "pass_b_sharpe": -2}
    assert promote([two_short, unknown, losing, GOOD]).closest == "losing"
    assert promote([GOOD]).closest is None


@pytest.mark.parametrize(
    ("change", "options", "expected"),
    [
        ({}, {}, []),
        ({"pass_b_p10": None}, {"waive": [3]}, ["waived"]),
        ({"pass_b_p10": None}, {}, ["no-evidence"]),
        ({"fold_correlation": None}, {}, ["no-evidence"]),
        ({"max_drawdown": None, "flags": None}, {}, []),
        # Three standard errors in both passes have a chance of 0.00135^2, or 5% in 28,149 trials.
        ({}, {"trials": 28_000}, []),
        ({}, {"trials": 28_300}, ["within-luck"]),
        ({"pass_a_sharpe": -1}, {"trials": 28_300}, []),
        ({"max_drawdown": 1}, {}, []),
        ({"max_drawdown": 1.2}, {}, ["drawdown-above-capital"]),
        ({"pass_b_error": None}, {}, ["no-standard-error"]),
        ({"pass_a_error": None}, {}, []),
        ({"gross_exposure": None}, {}, ["capital-unchecked"]),
        ({"gross_exposure": None, "flags": ["X"]}, {}, []),
    ],
)
def test_each_note_appears_only_under_its_condition(change, options, expected):
    assert codes([GOOD | change], **options) == expected


@pytest.mark.parametrize("rows", [TAIL, CASCADE])
def test_a_pass_without_a_trade_scores_zero_and_is_noted(rows):
    idle = list(SERIES[0])
    idle[rows] = [0.0] * len(idle[rows])
    (found,) = window_evidence({"date": DAYS, "idle": idle}, annualise=365, **WINDOWS)
    one = promote([found], annualise=365).candidates[0]
    side = "pass_a" if rows is TAIL else "pass_b"
    assert (getattr(one, f"{side}_sharpe"), getattr(one, f"{side}_error")) == (0, None)
    assert codes([found]) == ["no-evidence", "capital-unchecked", "no-variation"]
    assert codes([evidence(seeded)]) == ["no-evidence", "capital-unchecked"]
