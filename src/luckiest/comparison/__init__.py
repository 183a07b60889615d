"""Bootstrap tests across variants, and the winner's corrected Sharpe ratio."""

from luckiest.comparison._compare import compare
from luckiest.comparison._report import comparison_of as comparison_of
from luckiest.comparison._result import ComparisonReport, VariantComparison, Winner
from luckiest.comparison._settings import ComparisonSettings as ComparisonSettings

__all__ = ["ComparisonReport", "VariantComparison", "Winner", "compare"]
