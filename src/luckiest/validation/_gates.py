"""The thresholds of the promotion gates, and the test of one candidate against them.

A *candidate* is a strategy that has been tested out of sample twice: in Pass A on the latest data,
and in Pass B on an earlier regime. It is *promoted*, which means accepted, if it clears the gates.

A *gate* compares one figure in a candidate's `Evidence` with a threshold from `Rules`. Gate 6
differs from the others: it counts *flags*, which are the names of faults, and it fails if there is
even one flag. The evidence may come with flags, and this module can add two:

- "OVER_CAPITAL", if the gross exposure is above `Rules.capital`, or the drawdown is above 100%;
- "EXTREME_SR", if |Sharpe ratio| - standard error > `Rules.extreme_sharpe` in either pass.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal

from luckiest._core import InputError, listed, number, quoted
from luckiest._sweep import EXTREME_SHARPE
from luckiest.data import MISSING, Source, open_text
from luckiest.validation._evidence import Evidence, exceeds

GateStatus = Literal["passed", "failed", "no evidence", "unchecked", "waived"]

# These figures must be below their thresholds. All other figures must be above theirs.
_LOWER_IS_BETTER = ("max_drawdown", "flags")
_WAIVABLE = {3: 3, 5: 5, "pass_b_p10": 3, "fold_correlation": 5}  # number or name -> gate number
# A rules file's length is capped, since `tomllib` takes quadratic time on a long key like a.b.c.d.
_MAX_RULES_CHARACTERS = 20_000
# The fields of `Evidence` that do not hold a single number.
_NON_NUMERIC_FIELDS = (
    "name",
    "flags",
    "path_sharpes",
    "setting",
    "notes",
    "_dated_returns",
    "_corrected_t",
)
# The ways in which a cell of text may say that there are no flags.
_NO_FLAGS = ("none", "no flags", "no", "clean", "ok", "false", "0", "0.0")
_EMPTY_LIST = r"[a-z]*[\[({][\s\[\](){}'\"]*[\])}]|character\(0\)"  # [], set(), R's character(0)


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The thresholds that a candidate must clear to be promoted.

    The figures come from two out-of-sample tests: Pass A on the latest data, and Pass B on an
    earlier regime. A figure that equals its threshold, to within rounding, fails its gate. Gate 6
    is the exception: a figure may equal the limit `capital` or `extreme_sharpe`.

    Attributes:
        pass_a_sharpe: gate 1, the annual Sharpe ratio to exceed in Pass A; default 0.
        pass_b_sharpe: gate 2, the annual Sharpe ratio to exceed in Pass B; default 1.
        pass_b_p10: gate 3, the value that the 10th percentile of Pass B's annual Sharpe ratios must
            exceed; default 0.5. The percentile is taken over the random seeds.
        max_drawdown: gate 4, the drawdown to stay under, as a fraction; default 0.15.
        fold_correlation: gate 5, the rank correlation to exceed; default 0.5. The correlation is
            between the model's training objective and its Sharpe ratio, across the folds.
        extreme_sharpe: gate 6 has two limits, and this one is the largest believable annual Sharpe
            ratio, in absolute value; default 5. The gate fails if the ratio in either pass is more
            than one standard error beyond this limit.
        capital: gate 6's limit on gross exposure, as a multiple of capital; default 1.
        pass_b_deflated: gate 7, the deflated Sharpe ratio to exceed in Pass B, from 0 to 1. This
            gate is an optional addition to the standard six. The default, None, leaves it out.
        waive: the numbers of the gates to skip; default none. Only gate 3 (`pass_b_p10`) and gate 5
            (`fold_correlation`) can be waived.
    """

    pass_a_sharpe: float = 0.0
    pass_b_sharpe: float = 1.0
    pass_b_p10: float = 0.5
    max_drawdown: float = 0.15
    fold_correlation: float = 0.5
    extreme_sharpe: float = EXTREME_SHARPE
    capital: float = 1.0
    pass_b_deflated: float | None = None
    waive: tuple[int, ...] = ()


def checked_rules(
    source: Rules | Mapping[str, Any] | Source | None, overrides: Mapping[str, Any]
) -> Rules:
    """The validated rules from an object, a mapping or a TOML file, with `overrides` applied."""
    stated = {**_rules_as_mapping(source), **overrides}
    known = [field.name for field in fields(Rules)]
    if unknown := [name for name in stated if name not in known]:
        raise InputError(f"There is no rule {listed(unknown)}. The rules are {listed(known, 9)}.")
    waive = _waived_gates(stated.pop("waive", ()))
    if stated.get("pass_b_deflated") is None:
        stated.pop("pass_b_deflated", None)
    try:
        thresholds = {name: number(name, value) for name, value in stated.items()}
    except InputError as error:
        # The command line would print the rule's name in `error` as a flag, such as --max-drawdown.
        # No such flag exists. Putting `error` in an f-string keeps the name as max_drawdown.
        raise InputError(f"The rule {error}") from None
    rules = Rules(**thresholds, waive=waive)
    _check_ranges(rules)
    return rules


def _check_ranges(rules: Rules) -> None:
    """Refuse a threshold outside its range, such as a percentage where a fraction is needed."""
    if not 0 < rules.max_drawdown <= 1:
        raise InputError("The rule max_drawdown is a fraction from 0 to 1: write 15% as 0.15.")
    if abs(rules.fold_correlation) > 1 or rules.capital <= 0:
        raise InputError(
            "The rule fold_correlation must lie from -1 to 1, and capital must be above 0."
        )
    if rules.pass_b_deflated is not None and not 0 < rules.pass_b_deflated < 1:
        raise InputError("The rule pass_b_deflated lies between 0 and 1: write 90% as 0.9.")


def _rules_as_mapping(source: Rules | Mapping[str, Any] | Source | None) -> Mapping[str, Any]:
    """The rules that the user stated, by name, whichever form they came in."""
    if source is None:
        return {}
    if isinstance(source, Rules):
        return asdict(source)
    if isinstance(source, Mapping):
        return source
    return _read_toml(source)


def _read_toml(source: Source) -> dict[str, Any]:
    """Read the rules from a TOML file, and refuse a file that is too long."""
    import tomllib

    with open_text(source, None) as file:
        text = file.read(_MAX_RULES_CHARACTERS + 1)
    if len(text) > _MAX_RULES_CHARACTERS:
        raise InputError(
            f"The rules are longer than the limit of {_MAX_RULES_CHARACTERS:,} characters. Give a"
            " TOML file with a line for each rule, such as max_drawdown = 0.15."
        )
    try:
        stated = tomllib.loads(text.removeprefix("\ufeff"))
        # A value may parse, and yet be so deeply nested or so long that `repr` fails on it. A later
        # error message that quotes the value would then crash. So `repr` is called now, while the
        # `except` clause below can explain the cause.
        repr(stated)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The rules are not valid TOML: {error}.") from None
    except (RecursionError, ValueError):
        raise InputError(
            "The rules hold a value that is nested too deeply, or has thousands of digits. Write"
            " each rule as a plain number, such as max_drawdown = 0.15."
        ) from None
    return stated


def _waived_gates(waive: object) -> tuple[int, ...]:
    """The numbers of the waived gates, which the user may give by number or by name."""
    if isinstance(waive, list | tuple | set) and all(
        isinstance(gate, int | str) and gate in _WAIVABLE for gate in waive
    ):
        return tuple(sorted({_WAIVABLE[gate] for gate in waive}))
    raise InputError(
        f"Only gates 3 and 5 can be waived, as in waive = [3, 5], not {quoted(waive)}."
    )


@dataclass(frozen=True)
class Gate:
    """The result of one gate for one candidate.

    Attributes:
        number: the gate's number, from 1.
        name: the name of the figure that the gate judges, such as `pass_a_sharpe`.
        status: "passed", "failed", "no evidence", "waived" or "unchecked". Only gate 6 can be
            "unchecked": no fault was found, but some gross exposures are missing, so the limit on
            capital could not be checked. An unchecked gate does not stop a promotion.
        value: the figure that the gate judges, or None if there is no evidence. For gate 6, it is
            the number of faults that were flagged.
        threshold: the value that the figure must exceed. In gates 4 and 6, the figure must instead
            stay under this value. For gate 6 it is 1, so no fault is allowed.
    """

    number: int
    name: str
    status: GateStatus
    value: float | None
    threshold: float

    @property
    def passed(self) -> bool:
        """Whether the gate was tested and passed. It is False for a waived or unchecked gate."""
        return self.status == "passed"


def gates_of(
    evidence: Evidence, rules: Rules, deflated: float | None, capital_checked: bool
) -> tuple[Gate, ...]:
    """Each gate's result for one candidate, whose evidence has been through `checked_evidence`.

    `deflated` is the candidate's deflated Sharpe ratio in Pass B. `capital_checked` says whether
    all its gross exposures were reported, so that the limit on capital could be checked.
    """

    def gate(gate_number: int, name: str, value: float | None, threshold: float) -> Gate:
        """The result of the gate with this number, for one figure and its threshold."""
        status: GateStatus
        if gate_number in rules.waive:
            status = "waived"
        elif value is None:
            status = "no evidence"
        elif not _clears(name, value, threshold):
            status = "failed"
        elif name == "flags" and not capital_checked:
            status = "unchecked"
        else:
            status = "passed"
        return Gate(gate_number, name, status, value, threshold)

    flag_count = None if evidence.flags is None else len(evidence.flags)
    standard_gates = (
        gate(1, "pass_a_sharpe", evidence.pass_a_sharpe, rules.pass_a_sharpe),
        gate(2, "pass_b_sharpe", evidence.pass_b_sharpe, rules.pass_b_sharpe),
        gate(3, "pass_b_p10", evidence.pass_b_p10, rules.pass_b_p10),
        gate(4, "max_drawdown", evidence.max_drawdown, rules.max_drawdown),
        gate(5, "fold_correlation", evidence.fold_correlation, rules.fold_correlation),
        gate(6, "flags", flag_count, 1),
    )
    if rules.pass_b_deflated is None:
        return standard_gates
    return (*standard_gates, gate(7, "pass_b_deflated", deflated, rules.pass_b_deflated))


def _clears(name: str, value: float, threshold: float) -> bool:
    """Whether a figure is on the passing side of its gate's threshold, by more than rounding."""
    return exceeds(threshold, value) if name in _LOWER_IS_BETTER else exceeds(value, threshold)


def checked_evidence(given: Evidence, rules: Rules, annualise: float | None) -> Evidence:
    """Validate the evidence, and add the flags and standard errors that its figures imply."""
    evidence = _checked_figures(given)
    # `setting` says how the passes were run. Only evidence that was computed from returns has one.
    figures_are_from_user = evidence.setting is None
    if figures_are_from_user and annualise is not None:
        error_a = _iid_standard_error(evidence.pass_a_sharpe, evidence.pass_a_periods, annualise)
        error_b = _iid_standard_error(evidence.pass_b_sharpe, evidence.pass_b_periods, annualise)
        evidence = replace(
            evidence,
            pass_a_error=evidence.pass_a_error or error_a,
            pass_b_error=evidence.pass_b_error or error_b,
        )
    # The exposure is taken from `given`, because `_checked_figures` turns an infinite exposure into
    # None, and an infinite exposure must be flagged as over capital.
    return replace(evidence, flags=_all_flags(evidence, abs(given.gross_exposure or 0), rules))


def _checked_figures(given: Evidence) -> Evidence:
    """Validate the figures. Each NaN or infinity becomes None, and the drawdown loses its sign."""
    names = [field.name for field in fields(Evidence) if field.name not in _NON_NUMERIC_FIELDS]
    figures: dict[str, Any] = {name: _checked_figure(name, getattr(given, name)) for name in names}
    if figures["max_drawdown"] is not None:
        figures["max_drawdown"] = abs(figures["max_drawdown"])
    if exceeds(abs(figures["fold_correlation"] or 0), 1):
        raise InputError(f"The fold_correlation of {quoted(given.name)} must lie from -1 to 1.")
    for name in ("pass_a_periods", "pass_b_periods"):
        if figures[name] is not None and figures[name] < 2:
            raise InputError(f"The {name} of {quoted(given.name)} must be at least 2.")
    paths = tuple(number("path_sharpes", sharpe) for sharpe in given.path_sharpes)
    return replace(given, **figures, path_sharpes=paths)


def _checked_figure(name: str, value: object) -> float | None:
    """A validated figure, or None if it is missing or not finite. A count stays an integer."""
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    checked = number(name, value)
    return value if type(value) is int else checked


def _iid_standard_error(
    sharpe: float | None, periods: float | None, annualise: float
) -> float | None:
    """The standard error of an annual Sharpe ratio of i.i.d. normal returns (Lo 2002).

    It is sqrt((q + SR^2 / 2) / T), for T periods in the sample and q periods in a year.
    """
    if sharpe is None or periods is None:
        return None
    return math.sqrt((annualise + sharpe**2 / 2) / periods)


def _all_flags(evidence: Evidence, exposure: float, rules: Rules) -> tuple[str, ...] | None:
    """The flags that the user reported, together with those that the figures raise.

    If there is no flag, the result is normally an empty tuple. It is instead None, which means no
    evidence, if the user did not say whether there are flags, or if the exposure is NaN.
    """
    parsed = flags_in(evidence.flags) if isinstance(evidence.flags, str) else evidence.flags
    reported_flags = parsed if isinstance(parsed, list | tuple | set) else None
    flags = list(reported_flags or ())
    if exceeds(exposure, rules.capital) or exceeds(evidence.max_drawdown or 0, 1):
        flags.append("OVER_CAPITAL")
    for sharpe, error in (
        (evidence.pass_a_sharpe, evidence.pass_a_error),
        (evidence.pass_b_sharpe, evidence.pass_b_error),
    ):
        if exceeds(abs(sharpe or 0) - (error or 0), rules.extreme_sharpe):
            flags.append("EXTREME_SR")
    if flags:
        return tuple(dict.fromkeys(flags))
    # A NaN exposure means that the user tried to measure it and failed.
    if reported_flags is None or math.isnan(exposure):
        return None
    return ()


def flags_in(cell: str) -> list[str] | None:
    """The flags that a cell of text lists, whether a person or a program wrote it.

    The result is empty if the cell says that there are no flags, and None if the value is missing.

    >>> flags_in("['OVER_CAPITAL', 'leak']"), flags_in("[]"), flags_in("n/a")
    (['OVER_CAPITAL', 'LEAK'], [], None)
    """
    text = cell.strip().lower()
    if text in _NO_FLAGS or re.fullmatch(_EMPTY_LIST, text):
        return []
    if text in MISSING or not re.search(r"\w", text):  # such as "n/a", or only a dash
        return None
    return re.findall(r"[^\s,;|+\[\](){}'\"]+", text.upper())
