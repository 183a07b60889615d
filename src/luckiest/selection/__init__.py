"""Does choosing the best variant in sample choose a good one out of sample?"""

from typing import TYPE_CHECKING

from luckiest._core import load_on_use

if TYPE_CHECKING:
    from luckiest.selection._chance import Chance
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
    )
    from luckiest.selection._result import Dominance, SelectionReport
else:
    __getattr__, __dir__ = load_on_use(__name__, ["_checks", "_chance", "_result", "_cscv"])

__all__ = ["Chance", "Dominance", "MetricChoice", "SelectionReport", "Trim", "cscv"]
