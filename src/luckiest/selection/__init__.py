"""Does choosing the best variant work? This package has three analyses of that question.

- `cscv` gives the probability of backtest overfitting (PBO), by combinatorially symmetric
  cross-validation (CSCV).
- `replay` is a walk-forward test. It shows what each of several rules would have earned, such as
  holding the best variant so far, or holding a blend of all the variants.
- `parameter_map` shows how the variants' scores depend on their parameters.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from luckiest._sweep import MetricChoice, Trim
from luckiest.selection._checks import count_splits, even_block_counts, fit_to_blocks
from luckiest.selection._cscv import cscv, selection_of, start_selection
from luckiest.selection._result import Chance, Dominance, SelectionReport

if TYPE_CHECKING:
    from luckiest.selection._parameter_map import (
        ParameterEffect,
        ParameterLevel,
        ParameterMap,
        parameter_map,
    )
    from luckiest.selection._replay import (
        RULE_DESCRIPTIONS,
        ReplayedRule,
        ReplayReport,
        replay,
        replay_of,
    )
    from luckiest.selection._rules import RuleName
else:

    def __getattr__(name):
        """Import the modules `_replay` and `_parameter_map` on first use.

        Importing them with the package would make the command `luckiest selection` about 8% slower
        on a small input.
        """
        if name not in (*__all__, "RULE_DESCRIPTIONS", "parameter_map", "replay_of"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "_parameter_map" if name.lower().startswith("parameter") else "_replay"
        return getattr(import_module(f"{__name__}.{module}"), name)


__all__ = [
    "Chance",
    "Dominance",
    "MetricChoice",
    "ParameterEffect",
    "ParameterLevel",
    "ParameterMap",
    "ReplayReport",
    "ReplayedRule",
    "RuleName",
    "SelectionReport",
    "Trim",
    "cscv",
    "replay",
]
