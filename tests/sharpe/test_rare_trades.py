"""Variants that rest on a few trades."""

import pytest
from worlds import KINDS, RARE, rare_sharpe, world

from luckiest import as_panel, sharpe_report
from luckiest._sweep import VariantEstimate


@pytest.mark.parametrize("edge", [0, 0.035])
@pytest.mark.parametrize("kind", ["about 5 trades", "about 15 trades, skewed"])
def test_the_interval_holds(kind, edge):
    reports = [sharpe_report(world(kind, seed, variants=1, edge=edge)) for seed in range(100)]
    held = [r.low <= rare_sharpe(kind, edge) <= r.high for r in reports if r.sharpe is not None]
    assert sum(held) / len(held) >= 0.9


@pytest.mark.parametrize("reading", [{}, {"risk_free_annual": 0.001}])
def test_three_wins_are_about_as_likely_as_three_heads(reading):
    wins = [0.02 if row in (100, 400, 700) else 0.0 for row in range(1000)]
    report = sharpe_report(as_panel(wins, **reading), annualise=252)
    assert 1 - report.psr == pytest.approx(1 / 8, abs=0.03)


def test_trades_are_found_beside_any_quiet_level():
    drifting = [-row / 1e7 + (0.01 if row in (3, 500, 998) else 0) for row in range(1000)]
    assert VariantEstimate(drifting).rare_trades == (3, 500, 998)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in RARE])
def test_dense_returns_are_not_rare_traders(kind):
    assert not any(VariantEstimate(series).rare_trades for series in world(kind, 0))
