"""Arithmetic that knows nothing of returns: Student's t, long-run variance, ranks and lanes."""

from luckiest._numerics._lags import LagSums
from luckiest._numerics._lanes import LIMIT, Lanes
from luckiest._numerics._longrun import (
    bins_of,
    block_length,
    cosine_coefficients,
    cosine_count,
    cosines,
    longest_block,
)
from luckiest._numerics._ranks import percentile, ranks
from luckiest._numerics._student import USUAL_POWER, critical_value, solve, upper_tail

__all__ = [
    "LIMIT",
    "USUAL_POWER",
    "LagSums",
    "Lanes",
    "bins_of",
    "block_length",
    "cosine_coefficients",
    "cosine_count",
    "cosines",
    "critical_value",
    "longest_block",
    "percentile",
    "ranks",
    "solve",
    "upper_tail",
]
