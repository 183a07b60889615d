"""The running totals that an audit's chart draws."""

import math
from collections.abc import Mapping
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from luckiest.data import Floats, Panel
from luckiest.sharpe import VariantEstimate

_MOST_CURVES = 30
_STEPS = 200


class Curves(NamedTuple):
    """Running totals of returns, thinned for drawing."""

    rows: list[int]  # how many periods each point has summed
    times: list[datetime]  # empty if the data has none
    winner: list[float]
    others: list[list[float]]  # they stop where the unseen periods begin
    benchmark: list[float] | None
    unseen: range | None


def curves_of(panel: Panel, winner: str, variants: Mapping[str, VariantEstimate]) -> Curves:
    """The winner, and a crowd that is spread evenly down the ranking."""
    rows = sorted({panel.periods * step // _STEPS for step in range(_STEPS + 1)})
    returns = dict(zip(panel.names, panel.returns))

    def totals(series: Floats) -> list[float]:
        running = list(accumulate(series, initial=0.0))
        return [running[row] for row in rows if row < len(running)]

    ranked = sorted(variants.keys() - {winner}, key=lambda name: (-variants[name].sharpe(1), name))
    crowd = ranked[:: math.ceil(len(ranked) / _MOST_CURVES)]
    stop = panel.periods if panel.unseen is None else panel.unseen.start
    return Curves(
        rows=rows,
        times=[panel.times[max(0, row - 1)] for row in rows] if panel.times else [],
        winner=totals(returns[winner]),
        others=[totals(returns[name][:stop]) for name in crowd],
        benchmark=None if panel.benchmark is None else totals(panel.benchmark),
        unseen=panel.unseen,
    )
