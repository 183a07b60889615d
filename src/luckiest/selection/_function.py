"""Scores by the user's own function, which needs the returns themselves and not their sums."""

import math
from collections.abc import Callable, Iterator, Sequence

from luckiest._core import InputError, quoted
from luckiest.data import Floats
from luckiest.selection._splits import members


class FunctionScores:
    """A `Scorer` that calls the function once for each cell."""

    tie_floor = 0.0

    def __init__(
        self,
        function: Callable[[list[float]], float],
        names: list[str],
        returns: list[Floats],
        copies: list[int],
        length: int,
    ) -> None:
        self.function = function
        self.names = names
        self.returns = returns
        self.copies = copies
        self.length = length  # periods in a block

    def rows(self, halves: Sequence[int]) -> Iterator[list[float]]:
        for blocks in map(members, halves):
            yield [self._score(variant, blocks) for variant in range(len(self.names))]

    def cells(self, variants: Sequence[int], halves: Sequence[int]) -> list[float]:
        return list(map(self._score, variants, map(members, halves)))

    def _score(self, variant: int, blocks: list[int]) -> float:
        series: list[float] = []
        for block in blocks:
            series += self.returns[variant][block * self.length : (block + 1) * self.length]
        try:
            return score_by(self.function, series)
        except NoScore as cause:
            raise InputError(
                f"The metric gave no score for {quoted(self.names[variant])} on blocks"
                f" {[block + 1 for block in blocks]} ({cause}). It must return a number for every"
                " half."
            ) from cause.__cause__


class NoScore(Exception):
    """Why the user's function gave no score. The caller says for which variant and periods."""


def score_by(function: Callable[[list[float]], float], returns: list[float]) -> float:
    """The score that the user's own function gives these returns."""
    try:
        score = float(function(returns))
    except Exception as error:
        raise NoScore(f"{type(error).__name__}: {error}") from error
    if math.isnan(score):
        raise NoScore("it returned NaN")
    return score
