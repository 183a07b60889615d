"""The winner's own record, and what it leads one to expect."""

import math

from luckiest._audit._choice import Contest
from luckiest._audit._result import Backtest
from luckiest._audit._settings import AuditSettings
from luckiest._numerics import USUAL_POWER, critical_value
from luckiest._outlook import Baseline
from luckiest.comparison import ComparisonReport, Forecast
from luckiest.data import Panel
from luckiest.sharpe import VariantEstimate, drawdown_of


def backtest_of(panel: Panel, contest: Contest, settings: AuditSettings) -> Backtest:
    own, tests = contest.own[contest.winner], settings.tests
    return Backtest(
        periods=len(own.returns),
        sharpe=own.sharpe(tests.ddof) * tests.scale,
        mean=own.mean * (tests.annualise or 1),
        volatility=own.deviation * tests.scale,
        drawdown=None if panel.scale_in_doubt() else drawdown_of(own.returns),
    )


def baseline_of(
    panel: Panel, contest: Contest, comparison: ComparisonReport | None, settings: AuditSettings
) -> Baseline:
    """Futures are drawn from the returns that would be held: the winner's own, on all periods."""
    own = contest.own[contest.winner]
    if panel.unseen is not None:
        own = VariantEstimate.of(panel.only(contest.winner).returns[0])
    forecast = None
    if comparison is not None and comparison.winner.name == contest.winner:
        forecast = _forecast_of_own(own, contest.estimates[contest.winner], panel, comparison)
    return Baseline.of(
        panel,
        contest.winner,
        own,
        forecast,
        annualise=settings.tests.annualise,
        risk_free_annual=settings.risk_free_annual,
    )


def _forecast_of_own(
    own: VariantEstimate, lead: VariantEstimate, panel: Panel, comparison: ComparisonReport
) -> Forecast:
    """A return is its lead plus the benchmark's part. The search could flatter only the lead."""
    winner, scale = comparison.winner, math.sqrt(comparison.annualise or 1)
    of_lead = Forecast(winner.expected / scale, winner.uncertainty / scale)
    if panel.benchmark is None:
        return of_lead
    market = VariantEstimate.of(panel.benchmark)
    share = comparison._benchmark_share
    estimate = market.sharpe_with_error(1)
    market_error = 0.0 if estimate is None else estimate.error * market.deviation
    mean = of_lead.expected * lead.deviation + share * market.mean
    error = math.hypot(of_lead.uncertainty * lead.deviation, share * market_error)
    return Forecast(mean / own.deviation, error / own.deviation)


def periods_to_settle(lead: VariantEstimate, comparison: ComparisonReport) -> int | None:
    """New periods in which the winner, tested alone, would probably prove the forecast ratio."""
    expected = comparison.winner.expected / math.sqrt(comparison.annualise or 1)
    estimate = lead.sharpe_with_error(1)
    if estimate is None or expected < 1e-6:
        return None
    # The ratio must stand this many errors above 0, and errors fall as 1 / sqrt(periods).
    errors = critical_value(comparison.significance) + critical_value(1 - USUAL_POWER)
    return math.ceil(len(lead.returns) * (errors * estimate.error / expected) ** 2)
