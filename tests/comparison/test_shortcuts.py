"""Each quicker way to a figure gives what the plain way gives."""

from random import Random

import pytest

from luckiest import audit, compare, outlook
from luckiest.comparison import _resampler


def sweep(variants, periods):
    random = Random(4)
    market = [random.gauss(0.0005, 0.01) for _ in range(periods)]
    own = {f"v{i}": [x + random.gauss(0.0003, 0.005) for x in market] for i in range(variants)}
    return own | {"copy": [2 * x for x in market], "flat": [0.0] * periods}, market


def test_grouping_repeated_blocks_changes_nothing(monkeypatch):
    variants, _ = sweep(6, 300)
    plain = compare(variants, resamples=99).to_dict()
    monkeypatch.setattr(_resampler, "_WORTH_GROUPING", 0)
    assert compare(variants, resamples=99).to_dict() == plain


@pytest.mark.parametrize("trials", [None, 500])
def test_an_outlook_has_the_forecast_of_a_whole_comparison(trials):
    variants, _ = sweep(6, 600)
    winner = compare(variants, trials=trials).winner
    ahead = outlook(variants, trials=trials, periods=5)
    assert ahead.name == winner.name
    assert (ahead.expected, ahead.uncertainty) == (winner.expected, winner.uncertainty)


@pytest.mark.parametrize("lead", ["alpha", "mean"])
def test_an_audit_that_shares_its_leads_compares_as_compare_does(lead):
    variants, market = sweep(6, 200)
    options = {"benchmark": market, "lead": lead, "resamples": 99}
    shared = audit(variants, blocks=4, metric="sharpe", **options).comparison
    alone = compare(variants, **options)
    assert (shared.table, shared.winner) == (alone.table, alone.winner)
