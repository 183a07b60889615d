"""The options of a comparison, once they are checked."""

import math
from typing import NamedTuple, get_args

from luckiest._core import number, one_of, periods_a_year, whole_number
from luckiest.comparison._leads import LeadChoice
from luckiest.data import Panel


class ComparisonSettings(NamedTuple):
    """Make one with `checked`. `compare` explains the fields."""

    annualise: float | None
    resamples: int
    block_length: int | None  # its limit depends on the data, so it is checked with them
    significance: float
    confidence: float
    ddof: int
    seed: int
    trials: int | None  # None for the panel's own; it too is checked with the data
    lead: LeadChoice

    @classmethod
    def checked(
        cls,
        *,
        annualise: float | None,
        resamples: int,
        block_length: int | None,
        significance: float,
        confidence: float,
        ddof: int,
        seed: int,
        trials: int | None = None,
        lead: LeadChoice = "alpha",
    ) -> "ComparisonSettings":
        one_of("lead", lead, get_args(LeadChoice))
        return cls(
            annualise=periods_a_year(annualise),
            resamples=whole_number("resamples", resamples, 19, 10**6),
            block_length=block_length,
            significance=number("significance", significance, above=0, below=1),
            confidence=number("confidence", confidence, above=0.5, below=1 - 1e-9),
            ddof=whole_number("ddof", ddof, 0, 1),
            seed=whole_number("seed", seed, 0),
            trials=trials,
            lead=lead,
        )

    @property
    def scale(self) -> float:
        """What multiplies a per-period Sharpe ratio to give the one that is reported."""
        return math.sqrt(self.annualise or 1)


def enough_resamples(panel: Panel, trials: int, significance: float) -> int:
    """So many that the least p-value, once all trials are paid for, is a fifth of the level."""
    trials_a_variant = 1 if panel.unseen else trials / len(panel.names)
    needed = math.ceil(5 * trials_a_variant / significance)
    return min(max(999, needed), 19_999)
