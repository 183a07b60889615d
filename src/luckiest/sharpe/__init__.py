"""Metrics of one series, and how sure a Sharpe ratio is once the search for it is counted."""

from luckiest.sharpe._formulas import (
    annualising_factor,
    deflated_sharpe_ratio,
    expected_max_sharpe,
    min_backtest_length,
    min_track_record_length,
    probabilistic_sharpe_ratio,
    sharpe_power,
    sharpe_standard_error,
)
from luckiest.sharpe._haircuts import Haircut, adjust_pvalues, haircut_sharpe
from luckiest.sharpe._report import sharpe_report
from luckiest.sharpe._result import SharpeReport, VariantSharpe
from luckiest.sharpe._series import (
    Moments,
    max_drawdown,
    mean_return,
    moments,
    omega_ratio,
    sharpe_ratio,
    sortino_ratio,
)

__all__ = [
    "Haircut", "Moments", "SharpeReport", "VariantSharpe", "adjust_pvalues", "annualising_factor",
    "deflated_sharpe_ratio", "expected_max_sharpe", "haircut_sharpe", "max_drawdown", "mean_return",
    "min_backtest_length", "min_track_record_length", "moments", "omega_ratio",
    "probabilistic_sharpe_ratio", "sharpe_power", "sharpe_ratio", "sharpe_report",
    "sharpe_standard_error", "sortino_ratio",
]  # fmt: skip
