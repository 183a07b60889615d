"""Does choosing the best variant in sample choose a good one out of sample?"""

from luckiest.selection._chance import Chance
from luckiest.selection._cscv import cscv
from luckiest.selection._result import Dominance, SelectionReport

__all__ = ["Chance", "Dominance", "SelectionReport", "cscv"]
