"""Markets like the real one, but in which the past says nothing of the next move's direction.

Each period's departure from the mean keeps its size and its place, so calm and wild spells stay
where they were. Only its direction may be flipped, for all assets at once, so that they still
move together.

A coin toss for each period would make large gains as common as large losses, and a score that
likes the real market's skew would then pass for skill. So the directions are instead shuffled
among periods whose moves are of much the same size.
"""

import math
from array import array
from collections.abc import Sequence
from random import Random
from statistics import fmean

from luckiest._core import chunks
from luckiest.data import Floats

LARGEST_FLIPPED = 0.75  # a larger gain, once flipped, could lose more than everything
_GROUP = 16  # periods that swap directions among themselves


class _Asset:
    """One series. A return of exactly 0 is left alone, as the market was shut or did not exist."""

    def __init__(self, returns: Floats) -> None:
        self.returns = returns
        is_fractions = min(returns) >= -1
        largest = LARGEST_FLIPPED if is_fractions else math.inf
        self.too_large = sum(abs(value) > largest for value in returns)
        self.rows = [row for row, value in enumerate(returns) if 0 < abs(value) <= largest]
        if len({returns[row] for row in self.rows}) < 2:
            self.rows = []
        self.mean = fmean([returns[row] for row in self.rows]) if self.rows else 0.0
        self.departures = array("d", [returns[row] - self.mean for row in self.rows])
        self.spread = math.hypot(*self.departures)

    def flipped(self, signs: Sequence[int]) -> Floats:
        """With exactly the real mean and variance, so that holding it scores as it really did."""
        returns = array("d", self.returns)
        if not self.rows:
            return returns
        moves = [signs[row] * departure for row, departure in zip(self.rows, self.departures)]
        centre = fmean(moves)
        spread = math.hypot(*(move - centre for move in moves))
        if spread > 1e-6 * self.spread:  # a handful of moves can all come out alike
            scale = self.spread / spread
            for row, move in zip(self.rows, moves):
                returns[row] = self.mean + (move - centre) * scale
        return returns


class Scrambler:
    """Draws scrambled versions of some assets' returns, which all cover the same periods."""

    def __init__(self, returns: Sequence[Floats]) -> None:
        self._assets = [_Asset(series) for series in returns]
        self.too_large = sum(asset.too_large for asset in self._assets)
        self.has_moves = any(asset.rows for asset in self._assets)

        common_move = [0.0] * len(returns[0])  # each asset counts alike, whatever its volatility
        for asset in self._assets:
            for row, departure in zip(asset.rows, asset.departures):
                common_move[row] += departure / asset.spread
        # Where the assets cancel out, directions alternate, so that those periods flip too.
        self._directions = [
            (1 if move > 0 else -1) if move else (-1) ** row for row, move in enumerate(common_move)
        ]
        by_size = sorted(range(len(common_move)), key=lambda row: abs(common_move[row]))
        self._groups = [by_size[part.start : part.stop] for part in chunks(len(by_size), _GROUP)]

    def scrambled(self, source: Random) -> list[Floats]:
        signs = [1] * len(self._directions)
        for group in self._groups:
            donors = sorted(group, key=lambda _: source.random())  # `shuffle` varies by version
            for row, donor in zip(group, donors):
                signs[row] = self._directions[row] * self._directions[donor]
        return [asset.flipped(signs) for asset in self._assets]
