"""Does choosing the best variant in sample choose a good one out of sample?"""

from luckiest._sweep import MetricChoice, Trim
from luckiest.selection._checks import count_splits, fit_to_blocks, fitting_blocks
from luckiest.selection._cscv import cscv, selection_of
from luckiest.selection._parameter_map import (
    ParameterEffect,
    ParameterLevel,
    ParameterMap,
    parameter_map,
)
from luckiest.selection._replay import replay, replay_of
from luckiest.selection._replay_result import ReplayedRule, ReplayReport
from luckiest.selection._result import Chance, Dominance, SelectionReport
from luckiest.selection._rules import RuleName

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
    "count_splits",
    "cscv",
    "fit_to_blocks",
    "fitting_blocks",
    "parameter_map",
    "replay",
    "replay_of",
    "selection_of",
]
