"""The thresholds of the six gates, and one candidate held against them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from luckiest._core import InputError, listed, number, quoted
from luckiest.validation._evidence import Evidence

GATES = (
    "pass_a_sharpe",
    "pass_b_sharpe",
    "pass_b_p10",
    "max_drawdown",
    "fold_correlation",
    "flags",
)
PASSED, FAILED, NO_EVIDENCE, WAIVED = "passed", "failed", "no evidence", "waived"
_WAIVABLE = {3: 3, 5: 5, "pass_b_p10": 3, "fold_correlation": 5}


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Every comparison is strict. Sharpe ratios are annual."""

    pass_a_sharpe: float = 0.0
    pass_b_sharpe: float = 1.0
    pass_b_p10: float = 0.5
    max_drawdown: float = 0.15
    fold_correlation: float = 0.5
    extreme_sharpe: float = 5.0
    capital: float = 1.0  # the most gross exposure allowed
    waive: tuple[int, ...] = ()


def checked_rules(stated: Mapping[str, Any]) -> Rules:
    known = [field.name for field in fields(Rules)]
    if unknown := [name for name in stated if name not in known]:
        raise InputError(f"There is no rule {listed(unknown)}. The rules are {listed(known, 9)}.")
    waive = stated.get("waive", ())
    if not isinstance(waive, list | tuple | set) or any(
        not isinstance(gate, int | str) or gate not in _WAIVABLE for gate in waive
    ):
        raise InputError(
            f"Only gates 3 and 5 can be waived, as in waive = [3, 5], not {quoted(waive)}."
        )
    try:
        limits: Any = {
            name: number(name, value) for name, value in stated.items() if name != "waive"
        }
    except InputError as error:  # a rule is spelled the same way in a file as in Python
        raise InputError(f"The rule {error}") from None
    if not 0 < limits.get("max_drawdown", 1) <= 1:
        raise InputError("The rule max_drawdown is a fraction from 0 to 1: write 15% as 0.15.")
    if abs(limits.get("fold_correlation", 0)) > 1 or limits.get("capital", 1) <= 0:
        raise InputError("The rule fold_correlation must lie from -1 to 1, and capital above 0.")
    return Rules(**limits, waive=tuple(sorted({_WAIVABLE[gate] for gate in waive})))


@dataclass(frozen=True)
class Gate:
    number: int
    name: str
    status: str  # "passed", "failed", "no evidence" or "waived"
    value: float | None  # for gate 6, the number of flags
    threshold: float

    @property
    def passed(self) -> bool:
        return self.status == PASSED


def tidied(evidence: Evidence, rules: Rules, annualise: float | None) -> Evidence:
    """NaN as None, the drawdown as a depth, standard errors where possible, and all flags."""
    figures: dict[str, Any] = {}
    for name in (f.name for f in fields(Evidence) if f.name not in ("name", "flags", "setting")):
        value = getattr(evidence, name)
        is_absent = value is None or (isinstance(value, float) and not math.isfinite(value))
        figures[name] = None if is_absent else value if type(value) is int else number(name, value)
    if figures["max_drawdown"] is not None:
        figures["max_drawdown"] = abs(figures["max_drawdown"])
    if abs(figures["fold_correlation"] or 0) > 1:
        raise InputError(f"The fold_correlation of {quoted(evidence.name)} must lie from -1 to 1.")

    flags = evidence.flags
    if isinstance(flags, str):
        flags = [] if flags.strip().lower() == "none" else [flags] if flags.strip() else None
    elif not isinstance(flags, list | tuple | set):
        flags = None
    raised = list(flags or ())
    exposure = abs(evidence.gross_exposure or 0)
    if math.isnan(exposure):  # measured, and the measurement failed
        flags = None
    if exposure > rules.capital or (figures["max_drawdown"] or 0) > 1:
        raised.append("OVER_CAPITAL")
    for side in ("pass_a", "pass_b"):
        sharpe, periods = figures[f"{side}_sharpe"], figures[f"{side}_periods"]
        if periods is not None and periods < 2:
            raise InputError(f"The {side}_periods of {quoted(evidence.name)} must be at least 2.")
        if None not in (sharpe, periods, annualise) and evidence.setting is None:
            assumed = math.sqrt((annualise + sharpe**2 / 2) / periods)  # Lo (2002)
            figures[f"{side}_error"] = figures[f"{side}_error"] or assumed
        if abs(sharpe or 0) - (figures[f"{side}_error"] or 0) > rules.extreme_sharpe:
            raised.append("EXTREME_SR")
    known = tuple(dict.fromkeys(raised)) if raised or flags is not None else None
    return replace(evidence, **figures, flags=known)


def gates_of(evidence: Evidence, rules: Rules) -> tuple[Gate, ...]:
    gates = []
    for at, name in enumerate(GATES, 1):
        value, threshold = getattr(evidence, name), getattr(rules, name, 1)
        if name == "flags" and value is not None:
            value = len(value)
        if at in rules.waive:
            status = WAIVED
        elif value is None:
            status = NO_EVIDENCE
        else:
            holds = value < threshold if name in ("max_drawdown", "flags") else value > threshold
            status = PASSED if holds else FAILED
        gates.append(Gate(at, name, status, value, threshold))
    return tuple(gates)
