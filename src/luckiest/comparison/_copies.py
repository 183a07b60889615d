"""Weights that make a variant and all its copies count once, as one piece of evidence."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from luckiest.comparison._observed import Ratio

_DISTINCT = 0.2  # variants this many standard errors apart count in full: a correlation of 0.98
_NEIGHBOURS = 16  # copies have similar Sharpe ratios, so only so many need to be compared


class _Counted(NamedTuple):
    point: tuple[float, ...]
    weight: float


def copy_weights(ratios: Sequence[Ratio], periods: int) -> list[float]:
    """From 1 for a variant that is like no better one, to 0 for an exact or leveraged copy."""
    weights = [0.0] * len(ratios)
    neighbours: deque[_Counted] = deque(maxlen=_NEIGHBOURS)
    for position in sorted(range(len(ratios)), key=lambda i: -ratios[i].sharpe):
        ratio = ratios[position]
        # Two such points are close if both the Sharpe ratios and their noise are.
        point = (ratio.sharpe * periods, *ratio.influence)
        radius = _DISTINCT * math.hypot(*ratio.influence)
        counted = 0.0
        for neighbour in neighbours:
            distance = math.dist(point, neighbour.point)
            if distance < radius:
                counted += neighbour.weight * (1 - (distance / radius) ** 4)
        if counted < 1 - 1e-9:
            weights[position] = 1 - counted
            neighbours.append(_Counted(point, 1 - counted))
    return weights
