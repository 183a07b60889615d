"""The report of a search that was run again, and which reruns count as its equal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from luckiest._core import Report


def is_tie(rerun_score: float, score: float) -> bool:
    """Holding the market scores alike on every rerun, and rounding must not make that a win."""
    return math.isclose(rerun_score, score, rel_tol=1e-9)


def count_as_good(rerun_scores: Sequence[float], score: float) -> int:
    return sum(other > score or is_tie(other, score) for other in rerun_scores)


@dataclass(frozen=True, kw_only=True, repr=False)
class RerunReport(Report):
    """What `rerun_search` found.

    Attributes:
        pvalue: the chance that the search scores this well where there is nothing to find. It is
            rough if the reruns stopped early.
        score: the search's best score on the real market, in the search's own unit.
        rerun_scores: its best score on each scrambled market, in the order drawn.
        draws: the most reruns that were allowed.
        significance: the highest p-value that counts as a yes.
        periods: how many periods the market has.
        assets: how many series of returns it has.
        seed: what fixed the scrambled markets.
    """

    pvalue: float
    score: float
    rerun_scores: tuple[float, ...]
    draws: int
    significance: float
    periods: int
    assets: int
    seed: int

    _headline = ("edge", "pvalue", "score")

    @property
    def edge(self) -> bool:
        """The search found more than luck and drift give it. False means "not proven"."""
        return self.pvalue <= self.significance

    @property
    def reruns(self) -> int:
        """How many reruns count: fewer than `draws` if the answer was plain before then."""
        return len(self.rerun_scores)

    @property
    def as_good(self) -> int:
        """How many reruns scored at least as well as the real search."""
        return count_as_good(self.rerun_scores, self.score)

    @property
    def luck_score(self) -> float:
        """The median of `rerun_scores`: what this search gets from luck and drift alone."""
        return median(self.rerun_scores)
