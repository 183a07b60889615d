"""The promotion report."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Literal

from luckiest._core import Report
from luckiest._numerics import upper_tail
from luckiest.validation._evidence import Evidence, PassSetting
from luckiest.validation._gates import Gate
from luckiest.validation._rules import Rules

Quadrant = Literal["both", "A only", "B only", "neither", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Candidate(Evidence):
    """A candidate's `Evidence`, and what the gates made of it.

    Attributes:
        quadrant: the passes in which its Sharpe ratio is positive: "both", "A only", "B only" or
            "neither"; "unknown" if it lacks one.
        regime_bet: whether it is positive in both passes, but short of gate 2.
        pass_b_deflated: the deflated Sharpe ratio in Pass B, from 0 to 1: how sure we are that it
            beats the luckiest of the trials. None without a standard error.
        path_median: the median of `path_sharpes`; None without CPCV paths.
        path_worst: the lowest of `path_sharpes`; None without CPCV paths.
        capital_checked: whether gate 6 had every exposure to hold against the capital.
        gates: each gate's finding, in order: six, or seven if the rules ask for `pass_b_deflated`.
        promoted: whether every gate is passed or waived.
    """

    quadrant: Quadrant
    regime_bet: bool
    pass_b_deflated: float | None
    path_median: float | None
    path_worst: float | None
    capital_checked: bool
    gates: tuple[Gate, ...]
    promoted: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class PromotionReport(Report):
    """What `promote` found. Sharpe ratios are annual.

    Attributes:
        candidates: every candidate, in the order given.
        rules: the thresholds and waivers that were applied.
        trials: how many candidates were screened in all.
        setting: how the passes were run; None if the figures were given ready-made, or if the
            candidates were run in different ways.
    """

    candidates: tuple[Candidate, ...]
    rules: Rules
    trials: int
    setting: PassSetting | None

    _headline = ("promoted", "closest", "positive_in_both")
    _detail = ("table",)

    @property
    def promoted(self) -> tuple[str, ...]:
        """The names of those that clear every gate that is not waived."""
        return tuple(one.name for one in self.candidates if one.promoted)

    @property
    def closest(self) -> str | None:
        """Of those not promoted, the one through most gates, and then best in Pass B."""
        return next((one.name for one in by_merit(self.candidates) if not one.promoted), None)

    @property
    def positive_in_both(self) -> int:
        """How many have a positive Sharpe ratio in both passes."""
        return sum(one.quadrant == "both" for one in self.candidates)

    @property
    def positive_in_both_by_chance(self) -> float:
        """How many worthless candidates would be positive in both, on average: a quarter."""
        return len(self.candidates) / 4

    @property
    def through_sharpe_gates(self) -> int:
        """How many clear gates 1 and 2."""
        return sum(one.gates[0].passed and one.gates[1].passed for one in self.candidates)

    @property
    def through_sharpe_gates_by_chance(self) -> float | None:
        """How many worthless candidates with these standard errors would clear gates 1 and 2.

        None unless every candidate has a standard error in both passes.
        """
        chances = []
        for one in self.candidates:
            if not one.pass_a_error or not one.pass_b_error:
                return None
            through_gate_1 = upper_tail(self.rules.pass_a_sharpe / one.pass_a_error)
            through_gate_2 = upper_tail(self.rules.pass_b_sharpe / one.pass_b_error)
            chances.append(through_gate_1 * through_gate_2)
        return sum(chances)

    @property
    def table(self) -> list[dict[str, object]]:
        """One flat row a candidate, ready for a data frame."""
        nested = ("gates", "path_sharpes", "setting", "notes")
        names = [field.name for field in fields(Candidate) if field.name not in nested]
        return [
            {name: getattr(one, name) for name in names}
            | {f"gate_{gate.number}": gate.status for gate in one.gates}
            for one in self.candidates
        ]


def by_merit(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those through most gates first, and among them the best in Pass B."""

    def merit(one: Candidate) -> tuple[int, float]:
        sharpe = -math.inf if one.pass_b_sharpe is None else one.pass_b_sharpe
        return sum(gate.passed for gate in one.gates), sharpe

    return sorted(candidates, key=merit, reverse=True)
