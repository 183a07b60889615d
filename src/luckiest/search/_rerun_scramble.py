"""Markets like the real one, but in which the past says nothing of the next move's direction.

1. Each period's departure from the mean keeps its size and its place, so calm and wild spells stay
   where they were. Only its direction may flip, for all assets at once, to keep correlation.
2. The directions are shuffled among periods with moves of much the same size. A coin toss would
   make large gains as common as large losses, which they are not.
3. Each asset's real returns are then dealt out in the order of its flipped ones. So it has exactly
   its real drift, volatility, skew and total return, and holding it scores as it really did.
"""

import math
from array import array
from collections.abc import Sequence
from random import Random
from statistics import fmean

from luckiest._core import chunks
from luckiest.data import Floats

_GROUP = 16  # periods that swap directions among themselves
_BLUR = 0.5  # of the typical size; without it, gains and losses of one tick would never mix


class _Asset:
    """One series. A return of exactly 0 is left alone, as the market was shut or did not exist."""

    def __init__(self, returns: Floats) -> None:
        self._periods = len(returns)
        moves = {row: value for row, value in enumerate(returns) if value}
        self._ascending = sorted(moves.values())
        self.varies = len(set(self._ascending)) > 1
        mean = fmean(self._ascending) if moves else 0.0
        self.departures = {row: value - mean for row, value in moves.items()}

    def flipped(self, signs: Sequence[int], tie_breaks: Sequence[float]) -> Floats:
        rows = sorted(self.departures, key=tie_breaks.__getitem__)
        rows.sort(key=lambda row: signs[row] * self.departures[row])
        returns = array("d", [0.0]) * self._periods
        for row, value in zip(rows, self._ascending):
            returns[row] = value
        return returns


class Scrambler:
    """Draws scrambled versions of some assets' returns, which all cover the same periods."""

    def __init__(self, returns: Sequence[Floats]) -> None:
        self._assets = [_Asset(series) for series in returns]
        varying = [asset for asset in self._assets if asset.varies]
        self.has_moves = bool(varying)

        common_move = [0.0] * len(returns[0])
        for asset in varying:
            spread = math.hypot(*asset.departures.values())  # so that each asset counts alike
            for row, departure in asset.departures.items():
                common_move[row] += departure / spread
        self._sizes = [abs(move) for move in common_move]
        # Where the assets cancel out, directions alternate, so that those periods flip too.
        self._directions = [
            (1 if move > 0 else -1) if move else (-1) ** row for row, move in enumerate(common_move)
        ]

    def scrambled(self, source: Random) -> list[Floats]:
        rows, blur = range(len(self._sizes)), _BLUR * fmean(self._sizes)
        by_size = sorted(rows, key=lambda row: self._sizes[row] + blur * source.random())
        signs = [1] * len(rows)
        for part in chunks(len(rows), _GROUP):
            group = by_size[part.start : part.stop]
            donors = sorted(group, key=lambda _: source.random())  # `shuffle` varies by version
            for row, donor in zip(group, donors):
                signs[row] = self._directions[row] * self._directions[donor]
        tie_breaks = [source.random() for _ in rows]
        return [asset.flipped(signs, tie_breaks) for asset in self._assets]
