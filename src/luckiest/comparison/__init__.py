"""Bootstrap tests across variants, and what to expect of the winner."""

from luckiest.comparison._compare import compare, comparison_of
from luckiest.comparison._forecast import (
    SharpeDriftModel,
    TrueSharpeEstimate,
    mean_of_exponential_decay,
    winner_true_ratio,
)
from luckiest.comparison._result import (
    ComparisonReport,
    UnseenTest,
    VariantComparison,
    Winner,
    is_borderline,
)
from luckiest.comparison._tiers import Tier, tiers_of

__all__ = ["ComparisonReport", "UnseenTest", "VariantComparison", "Winner", "compare"]
