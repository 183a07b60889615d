"""One candidate's evidence, held against the rules."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from operator import gt, lt
from typing import Any, Literal

from luckiest._core import InputError, number, quoted
from luckiest.data import MISSING
from luckiest.validation._evidence import Evidence
from luckiest.validation._rules import Rules

GateStatus = Literal["passed", "failed", "no evidence", "waived"]

_NOT_FIGURES = ("name", "flags", "path_sharpes", "setting", "notes")
_NO_FLAGS = ("none", "no flags", "no", "clean", "ok", "false", "0", "0.0")
_EMPTY_LIST = r"[a-z]*[\[({][\s\[\](){}'\"]*[\])}]|character\(0\)"  # [], set(), R's character(0)


@dataclass(frozen=True)
class Gate:
    """What one gate made of one candidate.

    Attributes:
        number: the gate's number, from 1.
        name: the name of the figure that it judges.
        status: "passed", "failed", "no evidence" or "waived".
        value: the figure, or None without evidence; for gate 6, the number of flags.
        threshold: what the figure must exceed or, in gates 4 and 6, stay under.
    """

    number: int
    name: str
    status: GateStatus
    value: float | None
    threshold: float

    @property
    def passed(self) -> bool:
        """Whether the gate was tested and passed. A waived gate was not."""
        return self.status == "passed"


def gates_of(evidence: Evidence, rules: Rules, deflated: float | None) -> tuple[Gate, ...]:
    """`evidence` must have been through `completed`."""

    def gate(
        position: int,
        name: str,
        value: float | None,
        holds: Callable[[float, float], bool],
        threshold: float,
    ) -> Gate:
        status: GateStatus
        if position in rules.waive:
            status = "waived"
        elif value is None:
            status = "no evidence"
        else:
            status = "passed" if holds(value, threshold) else "failed"
        return Gate(position, name, status, value, threshold)

    flags = None if evidence.flags is None else len(evidence.flags)
    six = (
        gate(1, "pass_a_sharpe", evidence.pass_a_sharpe, gt, rules.pass_a_sharpe),
        gate(2, "pass_b_sharpe", evidence.pass_b_sharpe, gt, rules.pass_b_sharpe),
        gate(3, "pass_b_p10", evidence.pass_b_p10, gt, rules.pass_b_p10),
        gate(4, "max_drawdown", evidence.max_drawdown, lt, rules.max_drawdown),
        gate(5, "fold_correlation", evidence.fold_correlation, gt, rules.fold_correlation),
        gate(6, "flags", flags, lt, 1),
    )
    if rules.pass_b_deflated is None:
        return six
    return (*six, gate(7, "pass_b_deflated", deflated, gt, rules.pass_b_deflated))


def completed(given: Evidence, rules: Rules, annualise: float | None) -> Evidence:
    """The evidence checked, with standard errors where they can be had, and with all its flags."""
    evidence = _checked(given)
    if evidence.setting is None and annualise is not None:
        error_a = _assumed_error(evidence.pass_a_sharpe, evidence.pass_a_periods, annualise)
        error_b = _assumed_error(evidence.pass_b_sharpe, evidence.pass_b_periods, annualise)
        evidence = replace(
            evidence,
            pass_a_error=evidence.pass_a_error or error_a,
            pass_b_error=evidence.pass_b_error or error_b,
        )
    # The exposure as it was given, since an infinite one is over any capital.
    return replace(evidence, flags=_all_flags(evidence, abs(given.gross_exposure or 0), rules))


def _checked(given: Evidence) -> Evidence:
    """With None for each figure that is not finite, and the drawdown as a depth."""
    names = [field.name for field in fields(Evidence) if field.name not in _NOT_FIGURES]
    figures: dict[str, Any] = {name: _figure(name, getattr(given, name)) for name in names}
    if figures["max_drawdown"] is not None:
        figures["max_drawdown"] = abs(figures["max_drawdown"])
    if abs(figures["fold_correlation"] or 0) > 1:
        raise InputError(f"The fold_correlation of {quoted(given.name)} must lie from -1 to 1.")
    for name in ("pass_a_periods", "pass_b_periods"):
        if figures[name] is not None and figures[name] < 2:
            raise InputError(f"The {name} of {quoted(given.name)} must be at least 2.")
    paths = tuple(number("path_sharpes", sharpe) for sharpe in given.path_sharpes)
    return replace(given, **figures, path_sharpes=paths)


def _figure(name: str, value: object) -> float | None:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    checked = number(name, value)
    return value if type(value) is int else checked


def _assumed_error(sharpe: float | None, periods: float | None, annualise: float) -> float | None:
    """Lo (2002): the standard error of an annual Sharpe ratio of independent, normal returns."""
    if sharpe is None or periods is None:
        return None
    return math.sqrt((annualise + sharpe**2 / 2) / periods)


def _all_flags(evidence: Evidence, exposure: float, rules: Rules) -> tuple[str, ...] | None:
    """Those that were given, and those that the figures raise. None is no evidence."""
    stated = _stated_flags(evidence.flags)
    flags = list(stated or ())
    if exposure > rules.capital or (evidence.max_drawdown or 0) > 1:
        flags.append("OVER_CAPITAL")
    for sharpe, error in (
        (evidence.pass_a_sharpe, evidence.pass_a_error),
        (evidence.pass_b_sharpe, evidence.pass_b_error),
    ):
        if abs(sharpe or 0) - (error or 0) > rules.extreme_sharpe:
            flags.append("EXTREME_SR")
    if flags:
        return tuple(dict.fromkeys(flags))
    if stated is None or math.isnan(exposure):  # nobody looked, or the measurement failed
        return None
    return ()


def _stated_flags(flags: object) -> list[str] | None:
    if isinstance(flags, list | tuple | set):
        return list(flags)
    return flags_in(flags) if isinstance(flags, str) else None


def flags_in(cell: str) -> list[str] | None:
    """The flags that a cell of text lists, as a person or a program would write them.

    >>> flags_in("['OVER_CAPITAL', 'leak']"), flags_in("[]"), flags_in("n/a")
    (['OVER_CAPITAL', 'LEAK'], [], None)
    """
    text = cell.strip().lower()
    if text in _NO_FLAGS or re.fullmatch(_EMPTY_LIST, text):
        return []
    if text in MISSING or not re.search(r"\w", text):  # such as a dash, or a question mark
        return None
    return re.findall(r"[^\s,;|+\[\](){}'\"]+", text.upper())
