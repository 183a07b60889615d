"""Bootstrap tests across variants, and the winner's corrected Sharpe ratio."""

from luckiest.comparison._compare import compare
from luckiest.comparison._result import ComparisonReport, VariantComparison, Winner

__all__ = ["ComparisonReport", "VariantComparison", "Winner", "compare"]
