"""Order statistics."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence


def percentile(ordered: Sequence[float], share: float) -> float:
    """Interpolated between neighbours, and never outside the data.

    >>> percentile([1.0, 2.0, 4.0], 0.75)
    3.0
    """
    below, part = divmod(share * (len(ordered) - 1), 1)
    low = ordered[int(below)]
    high = ordered[int(below) + 1] if part else low
    return low if low == high else (1 - part) * low + part * high


def ranks(values: Sequence[float]) -> list[float]:
    """From 1 upwards; ties share their average rank."""
    ordered = sorted(values)
    return [(bisect_left(ordered, x) + bisect_right(ordered, x) + 1) / 2 for x in values]
