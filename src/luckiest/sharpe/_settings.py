"""The options of a Sharpe report, once they are checked."""

import math
from typing import NamedTuple, TypedDict

from luckiest._core import number, periods_a_year, whole_number


class SettingFields(TypedDict):
    """The settings as `SharpeReport` repeats them."""

    ddof: int
    annualise: float | None
    confidence: float
    significance: float
    trials: int
    target: float | None


class SharpeSettings(NamedTuple):
    """Make one with `checked`. `sharpe_report` explains the fields."""

    trials: int  # the total, as `total_trials` gives it
    annualise: float | None
    ddof: int
    confidence: float
    significance: float
    target: float | None  # per period

    @classmethod
    def checked(
        cls,
        *,
        trials: int,
        annualise: float | None,
        ddof: int,
        significance: float,
        confidence: float = 0.95,
        target: float | None = None,
    ) -> "SharpeSettings":
        return cls(
            trials=whole_number("trials", trials, 1),
            annualise=periods_a_year(annualise),
            ddof=whole_number("ddof", ddof, 0, 1),
            confidence=number("confidence", confidence, above=0, below=1),
            significance=number("significance", significance, above=1e-12, below=0.5),
            target=None if target is None else number("target", target, above=0),
        )

    @property
    def scale(self) -> float:
        """What multiplies a per-period Sharpe ratio to give the one that is reported."""
        return math.sqrt(self.annualise or 1)

    def fields(self) -> SettingFields:
        return SettingFields(
            ddof=self.ddof,
            annualise=self.annualise,
            confidence=self.confidence,
            significance=self.significance,
            trials=self.trials,
            target=None if self.target is None else self.target * self.scale,
        )
