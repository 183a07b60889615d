"""Order statistics."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence


def percentile(ordered: Sequence[float], share: float) -> float:
    """Interpolated between neighbours, and never outside the data.

    >>> percentile([1.0, 2.0, 4.0], 0.75)
    3.0
    """
    position = share * (len(ordered) - 1)
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    if below == above:  # they may be infinite
        return below
    weight = position % 1
    return (1 - weight) * below + weight * above


def ranks(values: Sequence[float]) -> list[float]:
    """From 1 upwards; ties share their average rank."""
    ordered = sorted(values)
    return [(bisect_left(ordered, x) + bisect_right(ordered, x) + 1) / 2 for x in values]
