"""Screening candidates through the six gates."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any

from luckiest._core import (
    InputError,
    Note,
    Option,
    Report,
    listed,
    periods_a_year,
    quoted,
    total_trials,
)
from luckiest._numerics import upper_tail
from luckiest.sharpe import Estimate, sample_variance
from luckiest.validation._evidence import LEAST_FOLDS, Evidence, Setting
from luckiest.validation._records import read_rules
from luckiest.validation._rules import (
    NO_EVIDENCE,
    PASSED,
    WAIVED,
    Gate,
    Rules,
    checked_rules,
    gates_of,
    tidied,
)


@dataclass(frozen=True, kw_only=True)
class Candidate(Evidence):
    """A candidate's evidence, and what the gates made of it."""

    quadrant: str  # "both", "A only", "B only", "neither", or "unknown"
    regime_bet: bool  # positive in both passes, but short of gate 2
    pass_b_deflated: float | None
    gates: tuple[Gate, ...]
    promoted: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class PromotionReport(Report):
    """What `promote` found. Sharpe ratios are annual."""

    candidates: tuple[Candidate, ...]
    rules: Rules
    trials: int
    setting: Setting | None  # None when the figures were given ready-made

    _headline = ("promoted", "closest", "positive_in_both")
    _detail = ("table",)

    @property
    def promoted(self) -> tuple[str, ...]:
        return tuple(one.name for one in self.candidates if one.promoted)

    @property
    def closest(self) -> str | None:
        """Of those not promoted, the one through most gates, and then best in Pass B."""
        return next((one.name for one in by_merit(self.candidates) if not one.promoted), None)

    @property
    def positive_in_both(self) -> int:
        return sum(one.quadrant == "both" for one in self.candidates)

    @property
    def positive_in_both_by_chance(self) -> float:
        return len(self.candidates) / 4

    @property
    def through_sharpe_gates(self) -> int:
        """How many clear gates 1 and 2."""
        return sum(one.gates[0].passed and one.gates[1].passed for one in self.candidates)

    @property
    def through_sharpe_gates_by_chance(self) -> float | None:
        """How many worthless candidates with these standard errors would."""
        a, b = self.rules.pass_a_sharpe, self.rules.pass_b_sharpe
        chances = [
            upper_tail(a / one.pass_a_error) * upper_tail(b / one.pass_b_error)
            for one in self.candidates
            if one.pass_a_error and one.pass_b_error
        ]
        return sum(chances) if len(chances) == len(self.candidates) else None

    @property
    def table(self) -> list[dict[str, object]]:
        """One flat row a candidate."""
        names = [
            field.name for field in fields(Candidate) if field.name not in ("gates", "setting")
        ]
        return [
            {name: getattr(one, name) for name in names}
            | {f"gate_{gate.number}": gate.status for gate in one.gates}
            for one in self.candidates
        ]


def by_merit(candidates: Iterable[Candidate]) -> list[Candidate]:
    def shortfall(one: Candidate) -> tuple[int, float]:
        sharpe = -math.inf if one.pass_b_sharpe is None else one.pass_b_sharpe
        return -sum(gate.passed for gate in one.gates), -sharpe

    return sorted(candidates, key=shortfall)


def promote(
    candidates: Iterable[Evidence | Mapping[str, Any]],
    *,
    rules: Mapping[str, Any] | str | PathLike[str] | None = None,
    trials: int | None = None,
    annualise: float | None = None,
    **thresholds: Any,
) -> PromotionReport:
    """Which candidates clear all six gates? A gate without evidence is never a pass.

    `candidates` come from `run_passes` or `window_evidence`, or are mappings with the fields of
    `Evidence`; Sharpe ratios are annual. `rules` is a TOML file or a mapping with the fields of
    `Rules`, and keywords such as `waive=[3, 5]` override it. `trials` is the total screened.
    `annualise` turns stated numbers of periods into standard errors.

    From the article "Dual-pass OOS: one backtest is not enough".

    >>> report = promote([{"name": "STRAT-08", "pass_a_sharpe": 3.13, "pass_b_sharpe": 0.87}])
    >>> report.candidates[0].regime_bet, report.promoted
    (True, ())
    """
    stated = rules or {} if isinstance(rules, Mapping | None) else read_rules(rules)
    limits, annualise = checked_rules({**stated, **thresholds}), periods_a_year(annualise)
    given = [candidates] if isinstance(candidates, Evidence | Mapping) else candidates
    evidence = [tidied(_as_evidence(one), limits, annualise) for one in given]
    if not evidence:
        raise InputError("There is no candidate to judge. Give at least one.")
    name, count = Counter(one.name for one in evidence).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} candidates are named {quoted(name)}. Give each its own name.")
    dropped = {name for one in evidence if one.setting for name in one.setting.dropped}
    trials = total_trials(trials, len(evidence) + len(dropped))
    variance = sample_variance(
        [one.pass_b_sharpe for one in evidence if one.pass_b_sharpe is not None]
    )
    judged = tuple(_judge(one, limits, trials, variance) for one in evidence)
    settings = {one.setting for one in evidence}
    notes = [note for one in evidence if one.setting for note in one.setting.notes]
    return PromotionReport(
        notes=(*dict.fromkeys(notes), *_notes(judged, limits)),
        candidates=judged,
        rules=limits,
        trials=trials,
        setting=settings.pop() if len(settings) == 1 else None,
    )


def _as_evidence(one: Evidence | Mapping[str, Any]) -> Evidence:
    if isinstance(one, Evidence):
        return one
    known = [field.name for field in fields(Evidence)]
    given = (
        {"name" if k == "candidate" else k: v for k, v in one.items()}
        if isinstance(one, Mapping)
        else {}
    )
    if "name" not in given or not set(given) <= set(known):
        raise InputError(
            f"A candidate needs a name, and may have {listed(known[1:], 7)}; not {quoted(one)}."
        )
    given["name"] = str(given["name"])
    return Evidence(**given)


def _judge(one: Evidence, rules: Rules, trials: int, variance: float | None) -> Candidate:
    gates, a, b = gates_of(one, rules), one.pass_a_sharpe, one.pass_b_sharpe
    quadrant = "unknown"
    if a is not None and b is not None:
        quadrant = ("both" if b > 0 else "A only") if a > 0 else "B only" if b > 0 else "neither"
    deflated = None
    if b is not None and one.pass_b_error:
        found = Estimate(b, one.pass_b_error, one.pass_b_degrees or math.inf)
        deflated = found.above(found.luck(trials, variance))
    return Candidate(
        **{field.name: getattr(one, field.name) for field in fields(Evidence)},
        quadrant=quadrant,
        regime_bet=quadrant == "both" and not gates[1].passed,
        pass_b_deflated=deflated,
        gates=gates,
        promoted=all(gate.status in (PASSED, WAIVED) for gate in gates),
    )


def _notes(candidates: tuple[Candidate, ...], rules: Rules) -> list[Note]:
    notes = []
    if rules.waive:
        gates = " and ".join(map(str, rules.waive))
        notes.append(Note("waived", f"Waived by the rules, and so not tested: gate {gates}."))
    if any(one.gates[at].status == NO_EVIDENCE for one in candidates for at in (2, 4)):
        text = (
            f"Gate 3 needs at least 2 seeds, and gate 5 at least {LEAST_FOLDS} folds with an"
            " objective. For a rule with nothing to train, put waive = [3, 5] in "
        )
        notes.append(Note("no-evidence", text, Option("rules"), "."))
    if lucky := [c.name for c in candidates if c.promoted and (c.pass_b_deflated or 1) < 0.5]:
        text = (
            "Promoted, yet below what the luckiest of these trials is expected to show in Pass B:"
            f" {listed(lucky)}. The gates are a checklist, and noise can clear them."
        )
        notes.append(Note("within-luck", text))
    if deep := [one.name for one in candidates if (one.max_drawdown or 0) > 1]:
        text = f"A drawdown above 1 is more than all capital: {listed(deep)}. Write 12% as 0.12."
        notes.append(Note("drawdown-above-capital", text))
    if idle := [
        c.name for c in candidates if c.setting and None in (c.pass_a_error, c.pass_b_error)
    ]:
        text = f"These do not vary in a pass, and score 0 there: {listed(idle)}."
        notes.append(Note("no-variation", text))
    if any(one.setting is None and one.pass_b_error is None for one in candidates):
        text = "Standard errors need the periods of each pass, and "
        notes.append(Note("no-standard-error", text, Option("annualise"), "."))
    return notes
