"""A small version of tests/simulations/error_rates.py, with bounds to suit its size."""

import pytest
from rates import near_copy_outcomes, outcomes, shares
from worlds import KINDS

QUICK = {"resamples": 99, "null_draws": 19}
TESTS = ("PBO", "edge", "SPA", "Reality Check", "Romano-Wolf", "deflated")


def test_error_rates_over_all_kinds():
    rows = {kind: [outcomes(kind, seed, **QUICK) for seed in range(25)] for kind in KINDS}
    pooled = shares(row for each in rows.values() for row in each)
    # Three standard errors from the nominal rate, for 225 worlds or more.
    assert all(pooled[test] <= 0.094 for test in TESTS)
    assert pooled["interval"] >= 0.906 and min(pooled["set"], pooled["winner interval"]) >= 0.84
    assert all(shares(each)[test] <= 0.2 for each in rows.values() for test in TESTS)
    assert shares(rows["24-bar overlap"])["classic interval"] < 0.6


def test_near_copies_do_not_lower_the_bar():
    rates = shares(near_copy_outcomes(seed, variants=100) for seed in range(30))
    assert rates["deflated"] <= 0.07


@pytest.mark.parametrize("kind", ["normal", "70% zeros"])
def test_a_strong_edge_is_found(kind):
    rates = shares(outcomes(kind, seed, edge=0.25, **QUICK) for seed in range(5))
    assert all(rates[test] >= 0.8 for test in TESTS)
