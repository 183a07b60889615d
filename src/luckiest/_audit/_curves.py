"""The running totals that an audit's chart draws."""

import math
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from luckiest.data import Panel

_MOST_CURVES = 30
_STEPS = 200


class Curves(NamedTuple):
    """Running totals of returns, thinned for drawing."""

    rows: list[int]  # how many periods each point has summed
    times: list[datetime]  # empty if the data has none
    totals: dict[str, list[float]]


def curves_of(panel: Panel, ranked: Sequence[str]) -> Curves:
    """The first of the `ranked` variants, and others spread evenly down the ranking."""
    rows = sorted({panel.periods * step // _STEPS for step in range(_STEPS + 1)})
    totals = {}
    for name in ranked[:: math.ceil(len(ranked) / _MOST_CURVES)]:
        running = list(accumulate(panel.returns[panel.names.index(name)], initial=0.0))
        totals[name] = [running[row] for row in rows]
    times = [panel.times[max(0, row - 1)] for row in rows] if panel.times else []
    return Curves(rows, times, totals)
