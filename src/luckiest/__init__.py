"""How much of your best backtest is luck?

Start with `audit`, which goes from the returns of every variant that you tried to a verdict.
If your data holds something other than plain returns, such as prices or percentages, convert it
first with `read_csv` or `as_panel`. Less common functions and classes are in the subpackages.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from luckiest import comparison, data, search, selection, sharpe, validation
    from luckiest._audit import (
        Attribution,
        AuditReport,
        Backtest,
        BlockCount,
        Trading,
        Verdict,
        audit,
    )
    from luckiest._core import InputError, Note, Report, Step, WorkerError
    from luckiest._outlook import MonitorReport, OutlookReport, monitor, outlook
    from luckiest.comparison import ComparisonReport, compare
    from luckiest.data import Panel, as_panel, from_positions, read_csv, read_freqtrade
    from luckiest.search import Ledger, RerunReport, rerun_search
    from luckiest.selection import ReplayReport, SelectionReport, cscv, replay
    from luckiest.sharpe import (
        DecayReport,
        DifferenceReport,
        SharpeReport,
        deflated_sharpe_ratio,
        expected_max_sharpe,
        max_drawdown,
        min_backtest_length,
        min_track_record_length,
        omega_ratio,
        probabilistic_sharpe_ratio,
        sharpe_decay,
        sharpe_difference,
        sharpe_ratio,
        sharpe_report,
        sortino_ratio,
    )
    from luckiest.validation import (
        CombinatorialPurgedCV,
        LookaheadReport,
        Outcome,
        PromotionReport,
        PurgedKFold,
        Rules,
        WalkForward,
        dual_pass,
        find_lookahead,
        promote,
        run_estimators,
        run_passes,
    )

__version__ = "0.4.0"

__all__ = [
    "Attribution", "AuditReport", "Backtest", "BlockCount", "CombinatorialPurgedCV",
    "ComparisonReport", "DecayReport", "DifferenceReport", "InputError", "Ledger",
    "LookaheadReport", "MonitorReport", "Note", "Outcome", "OutlookReport", "Panel",
    "PromotionReport", "PurgedKFold", "ReplayReport", "Report", "RerunReport", "Rules",
    "SelectionReport", "SharpeReport", "Step", "Trading", "Verdict", "WalkForward", "WorkerError",
    "as_panel", "audit", "compare", "comparison", "cscv", "data", "deflated_sharpe_ratio",
    "dual_pass", "expected_max_sharpe", "find_lookahead", "from_positions", "max_drawdown",
    "min_backtest_length", "min_track_record_length", "monitor", "omega_ratio", "outlook",
    "probabilistic_sharpe_ratio", "promote", "read_csv", "read_freqtrade", "replay", "rerun_search",
    "run_estimators", "run_passes", "search", "selection", "sharpe", "sharpe_decay",
    "sharpe_difference", "sharpe_ratio", "sharpe_report", "sortino_ratio", "validation",
]  # fmt: skip

# `__getattr__` searches these packages, in this order, for a name in `__all__`. The packages that
# are quickest to import come first.
_LAYERS = (
    "_core",
    "data",
    "selection",
    "sharpe",
    "search",
    "comparison",
    "_outlook",
    "validation",
    "_audit",
)

if not TYPE_CHECKING:  # a type checker that saw `__getattr__` would accept a misspelt name

    def __getattr__(name):
        """Import a package when one of its names is first used, to keep start-up fast."""
        if name in _LAYERS:
            return import_module(f"luckiest.{name}")
        if name in __all__:
            for layer in _LAYERS:
                package = import_module(f"luckiest.{layer}")
                if hasattr(package, name):
                    return globals().setdefault(name, getattr(package, name))
        raise AttributeError(f"module 'luckiest' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
