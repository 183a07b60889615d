"""Defaults, and the first value on each side of every limit."""

from datetime import datetime, timedelta

import pytest
from test_promotion import GOOD

from luckiest import (
    CombinatorialPurgedCV,
    InputError,
    PurgedKFold,
    WalkForward,
    dual_pass,
    promote,
    run_passes,
)

DAYS = [datetime(2025, 1, 1) + timedelta(day) for day in range(30)]
WINDOWS = {"tail": "2025-01-21..2025-01-28", "cascade": "2025-01-06..2025-01-10"}


def rows(*spans):
    return [row for first, last in spans for row in range(first, last + 1)]


def parts(split):
    return split.train, split.validation, split.test


def test_by_default_a_pass_purges_nothing_and_windows_may_touch():
    passes = dual_pass(DAYS, validation="2025-01-15..2025-01-20", **WINDOWS)
    assert parts(passes.pass_a) == (rows((0, 13)), rows((14, 19)), rows((20, 27)))
    assert parts(passes.pass_b) == (rows((0, 4), (10, 13)), rows((14, 19)), rows((5, 9)))
    with pytest.raises(InputError, match="both sides"):
        dual_pass(DAYS, tail=WINDOWS["tail"], cascade="2025-01-06..2025-01-20")


def test_the_rows_of_both_forms_worked_by_hand():
    options = {"validation": "2025-01-17..2025-01-20", "horizon": 1, "embargo": 1, **WINDOWS}
    strict = dual_pass(DAYS, **options)
    assert parts(strict.pass_a) == (rows((0, 14)), rows((16, 18)), rows((20, 27)))
    assert parts(strict.pass_b) == (rows((0, 3), (12, 14)), rows((16, 18)), rows((5, 9)))
    excluded = dual_pass(DAYS, form="cascade-excluded", test="2025-01-03..2025-01-07", **options)
    assert parts(excluded.pass_b) == (rows((0, 0), (12, 14)), rows((16, 18)), rows((2, 3)))
    assert (strict.form, excluded.form) == ("cascade-strict", "cascade-excluded")


@pytest.mark.parametrize("times", [[], range(30)])
def test_a_pass_needs_dates(times):
    with pytest.raises(InputError, match="a date or a datetime"):
        dual_pass(times, **WINDOWS)


def test_a_date_that_reads_two_ways_is_refused():
    assert len(list(PurgedKFold(2, times=["13/01/2025", "2025-02-03"]).split(2))) == 2
    with pytest.raises(InputError, match="at row 2"):
        list(PurgedKFold(2, times=["13/01/2025", "02/03/2025"]).split(2))


def test_the_splitters_defaults_and_smallest_cases():
    assert [list(test) for _, test in PurgedKFold().split(7)] == [[0, 1], [2, 3], [4], [5], [6]]
    assert CombinatorialPurgedCV().get_n_splits() == 15
    assert list(CombinatorialPurgedCV(2, 1).split(2)) == [([1], [0]), ([0], [1])]
    assert list(WalkForward(train=1, test=1).split(2)) == [([0], [1])]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: PurgedKFold(1), "n_splits"),
        (lambda: list(PurgedKFold(3).split(2)), "cannot fill"),
        (lambda: list(PurgedKFold(2).split(1)), "cannot fill"),
        (lambda: list(PurgedKFold(2, horizon=2).split(4)), "split 1 nothing"),
        (lambda: list(PurgedKFold(2, horizon=-timedelta(1)).split(4)), "horizon"),
        (lambda: list(PurgedKFold(2, label_ends=[0, 0]).split(2)), "ends before"),
        (lambda: list(PurgedKFold(2, horizon=1, label_ends=[0, 1]).split(2)), "not both"),
        (lambda: CombinatorialPurgedCV(3, 3), "n_test_groups"),
        (lambda: CombinatorialPurgedCV(40, 20), "the limit"),
        (lambda: CombinatorialPurgedCV(3, 2).assemble([[1, 2, 3]] * 2), "each of the 3 splits"),
        (lambda: list(WalkForward(train=4, test=1).split(4)), "leaves none"),
    ],
)
def test_the_splitters_refuse_what_lies_beyond(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_seeds_are_counted_from_zero_or_given_once_each():
    seen = []

    def model(train, validation, test, seed):
        seen.append(seed)
        return [0.01 * (row % 3) for row in test]

    passes = dual_pass(DAYS, **WINDOWS)
    run_passes(model, passes, annualise=365)
    assert seen == [0, 1, 2, 3, 4] * 2
    for seeds in (0, [], [1, 1]):
        with pytest.raises(InputError, match="seeds"):
            run_passes(model, passes, annualise=365, seeds=seeds)


@pytest.mark.parametrize(
    ("rule", "last_allowed", "refused"),
    [
        ("max_drawdown", 1, 1.01),
        ("max_drawdown", 0.01, 0),
        ("fold_correlation", -1, -1.01),
        ("capital", 0.01, 0),
    ],
)
def test_the_range_of_each_rule(rule, last_allowed, refused):
    assert getattr(promote([GOOD], **{rule: last_allowed}).rules, rule) == last_allowed
    with pytest.raises(InputError, match="The rule"):
        promote([GOOD], **{rule: refused})


def test_candidates_need_their_own_names_and_known_figures():
    assert promote({"candidate": 7}).closest == "7"
    for bad in ([], [GOOD, GOOD], [{"pass_a_sharpe": 1}], [GOOD | {"sharpe": 1}]):
        with pytest.raises(InputError, match="candidate"):
            promote(bad)
