"""Does choosing the best variant in sample choose a good one out of sample?"""

from typing import TYPE_CHECKING

from luckiest._core import load_on_use

if TYPE_CHECKING:
    from luckiest.selection._checks import (
        Trim,
        count_splits as count_splits,
        fit_to_blocks as fit_to_blocks,
        fitting_blocks as fitting_blocks,
    )
    from luckiest.selection._cscv import (
        METRICS_WITH_CHANCE as METRICS_WITH_CHANCE,
        MetricChoice,
        cscv,
        tie_floor_of as tie_floor_of,
        whole_scores as whole_scores,
    )
    from luckiest.selection._parameter_map import (
        ParameterEffect,
        ParameterLevel,
        ParameterMap,
        parameter_map as parameter_map,
    )
    from luckiest.selection._replay import replay
    from luckiest.selection._replay_result import ReplayedRule, ReplayReport
    from luckiest.selection._result import Chance, Dominance, SelectionReport
    from luckiest.selection._rules import RuleName
    from luckiest.selection._walk import ReplaySettings as ReplaySettings, replay_of as replay_of
else:
    __getattr__, __dir__ = load_on_use(
        __name__, ["_checks", "_result", "_cscv", "_walk", "_replay", "_parameter_map"]
    )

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
