"""Bootstrap tests across variants, and the winner's corrected Sharpe ratio."""

from luckiest._comparison._compare import compare
from luckiest._comparison._result import ComparisonReport

__all__ = ["ComparisonReport", "compare"]
