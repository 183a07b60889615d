"""Metrics of one series, and inference on Sharpe ratios.

The inference includes standard errors, the probabilistic and deflated Sharpe ratios, and haircuts.
"""

from luckiest._sweep import Search
from luckiest.sharpe._extreme import Extreme, implausible_sharpe_of, periods_per_year_of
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
from luckiest.sharpe._haircuts import (
    Adjustment,
    Haircut,
    adjust_pvalues,
    haircut_sharpe,
    pvalue_of_best,
)
from luckiest.sharpe._report import sharpe_report, sharpe_report_of
from luckiest.sharpe._result import SharpeReport, VariantSharpe, ranked
from luckiest.sharpe._series import (
    Moments,
    max_drawdown,
    mean_return,
    moments,
    omega_ratio,
    sharpe_ratio,
    sortino_ratio,
)
from luckiest.sharpe._two_ratios import (
    MIN_TEST_PERIODS,
    DecayReport,
    DifferenceReport,
    decay_of,
    sharpe_decay,
    sharpe_difference,
)

__all__ = [
    "Adjustment",
    "DecayReport",
    "DifferenceReport",
    "Haircut",
    "Moments",
    "Search",
    "SharpeReport",
    "VariantSharpe",
    "adjust_pvalues",
    "annualising_factor",
    "deflated_sharpe_ratio",
    "expected_max_sharpe",
    "haircut_sharpe",
    "max_drawdown",
    "mean_return",
    "min_backtest_length",
    "min_track_record_length",
    "moments",
    "omega_ratio",
    "probabilistic_sharpe_ratio",
    "sharpe_decay",
    "sharpe_difference",
    "sharpe_power",
    "sharpe_ratio",
    "sharpe_report",
    "sharpe_standard_error",
    "sortino_ratio",
]
