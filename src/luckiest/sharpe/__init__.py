"""Metrics of one series, and how sure a Sharpe ratio is once the search for it is counted."""

from typing import TYPE_CHECKING

from luckiest._core import load_on_use

if TYPE_CHECKING:
    from luckiest.sharpe._cash import cash_notes as cash_notes
    from luckiest.sharpe._decay import DecayReport, decay_of as decay_of, sharpe_decay
    from luckiest.sharpe._difference import (
        estimate_difference as estimate_difference,
        pvalue_either_way as pvalue_either_way,
    )
    from luckiest.sharpe._estimate import (
        Estimate as Estimate,
        VariantEstimate as VariantEstimate,
        best_variant as best_variant,
        estimate as estimate,
        estimate_variants as estimate_variants,
        no_winner_error as no_winner_error,
        sample_variance as sample_variance,
    )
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
        pvalue_of_best as pvalue_of_best,
    )
    from luckiest.sharpe._metrics import (
        FLAT as FLAT,
        METRICS as METRICS,
        TIE as TIE,
        Blocks as Blocks,
        Mean as Mean,
        Metric as Metric,
        MetricName as MetricName,
        Sharpe as Sharpe,
        first_best as first_best,
        lowest_tie as lowest_tie,
        mean_and_deviation as mean_and_deviation,
    )
    from luckiest.sharpe._pair import DifferenceReport, sharpe_difference
    from luckiest.sharpe._report import sharpe_report
    from luckiest.sharpe._result import SharpeReport, VariantSharpe, ranked as ranked
    from luckiest.sharpe._search import Search, SearchKind as SearchKind, search_kind as search_kind
    from luckiest.sharpe._series import (
        Moments,
        centre_and_deviation as centre_and_deviation,
        drawdown_of as drawdown_of,
        max_drawdown,
        mean_return,
        moments,
        omega_ratio,
        sharpe_ratio,
        sortino_ratio,
        whole_score as whole_score,
    )
    from luckiest.sharpe._settings import SharpeSettings as SharpeSettings
    from luckiest.sharpe._sweep import (
        flat_notes as flat_notes,
        sharpe_report_of as sharpe_report_of,
    )
    from luckiest.sharpe._trades import trade_notes as trade_notes
else:
    __getattr__, __dir__ = load_on_use(
        __name__,
        [
            "_metrics",
            "_cash",
            "_series",
            "_formulas",
            "_trades",
            "_estimate",
            "_haircuts",
            "_search",
            "_result",
            "_settings",
            "_sweep",
            "_report",
            "_difference",
            "_decay",
            "_pair",
        ],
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
