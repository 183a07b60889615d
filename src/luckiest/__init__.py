"""How much of your best backtest is luck?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from luckiest._audit import AuditReport, audit
    from luckiest._comparison import ComparisonReport, compare
    from luckiest._errors import InputError
    from luckiest._panel import Panel, as_panel
    from luckiest._reading import read_csv
    from luckiest.selection import SelectionReport, cscv
    from luckiest.sharpe import (
        SharpeReport,
        deflated_sharpe_ratio,
        expected_max_sharpe,
        max_drawdown,
        min_backtest_length,
        min_track_record_length,
        omega_ratio,
        probabilistic_sharpe_ratio,
        sharpe_ratio,
        sharpe_report,
        sortino_ratio,
    )
    from luckiest.validation import (
        CombinatorialPurgedCV,
        PromotionReport,
        PurgedKFold,
        WalkForward,
        dual_pass,
        promote,
        run_passes,
    )

__version__ = "0.1.0"

__all__ = [
    "AuditReport", "CombinatorialPurgedCV", "ComparisonReport", "InputError", "Panel",
    "PromotionReport", "PurgedKFold", "SelectionReport", "SharpeReport", "WalkForward", "as_panel",
    "audit", "compare", "cscv", "deflated_sharpe_ratio", "dual_pass", "expected_max_sharpe",
    "max_drawdown", "min_backtest_length", "min_track_record_length", "omega_ratio",
    "probabilistic_sharpe_ratio", "promote", "read_csv", "run_passes", "sharpe_ratio",
    "sharpe_report", "sortino_ratio",
]  # fmt: skip

# A small job is mostly start-up, so a layer loads only when a name is first looked for in it.
_LAYERS = (
    "_errors",
    "_panel",
    "_reading",
    "selection",
    "sharpe",
    "validation",
    "_comparison",
    "_audit",
)


def __dir__() -> list[str]:
    return list(__all__)


def _load(name: str) -> Any:
    if name in ("selection", "sharpe", "validation"):
        return import_module(f"luckiest.{name}")
    for layer in _LAYERS if name in __all__ else ():
        if hasattr(module := import_module(f"luckiest.{layer}"), name):
            return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module 'luckiest' has no attribute {name!r}")


if not TYPE_CHECKING:  # hidden, so that a type checker still reports a misspelt name
    __getattr__ = _load
