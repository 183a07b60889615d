"""The thresholds of the six gates, from Python or from a TOML file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from luckiest._core import InputError, listed, number, quoted
from luckiest.data import Source, open_text

_WAIVABLE = {3: 3, 5: 5, "pass_b_p10": 3, "fold_correlation": 5}  # by number or by name
_LONGEST_FILE = 20_000  # characters; a dotted key costs the square of its length to parse


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What a candidate must show to be promoted. Every comparison is strict.

    Attributes:
        pass_a_sharpe: gate 1, the annual Sharpe ratio to exceed in Pass A; default 0.
        pass_b_sharpe: gate 2, the annual Sharpe ratio to exceed in Pass B; default 1.
        pass_b_p10: gate 3, the annual Sharpe ratio that Pass B's 10th percentile over seeds must
            exceed; default 0.5.
        max_drawdown: gate 4, the drawdown to stay under, as a fraction; default 0.15.
        fold_correlation: gate 5, the rank correlation to exceed; default 0.5.
        extreme_sharpe: gate 6, the size of annual Sharpe ratio that is too good, or too bad, to
            believe; default 5.
        capital: gate 6, the most gross exposure allowed, as a multiple of capital; default 1.
        pass_b_deflated: gate 7, the deflated Sharpe ratio to exceed in Pass B, from 0 to 1; default
            None, for no such gate, as in the article.
        waive: the gates not to test, out of 3 and 5; default none.
    """

    pass_a_sharpe: float = 0.0
    pass_b_sharpe: float = 1.0
    pass_b_p10: float = 0.5
    max_drawdown: float = 0.15
    fold_correlation: float = 0.5
    extreme_sharpe: float = 5.0
    capital: float = 1.0
    pass_b_deflated: float | None = None
    waive: tuple[int, ...] = ()


def checked_rules(
    source: Rules | Mapping[str, Any] | Source | None, overrides: Mapping[str, Any]
) -> Rules:
    stated = {**_stated(source), **overrides}
    known = [field.name for field in fields(Rules)]
    if unknown := [name for name in stated if name not in known]:
        raise InputError(f"There is no rule {listed(unknown)}. The rules are {listed(known, 9)}.")
    waive = _waived_gates(stated.pop("waive", ()))
    if stated.get("pass_b_deflated") is None:
        stated.pop("pass_b_deflated", None)
    try:
        thresholds = {name: number(name, value) for name, value in stated.items()}
    except InputError as error:  # a rule is spelled the same way in a file as in Python
        raise InputError(f"The rule {error}") from None
    rules = Rules(**thresholds, waive=waive)
    if not 0 < rules.max_drawdown <= 1:
        raise InputError("The rule max_drawdown is a fraction from 0 to 1: write 15% as 0.15.")
    if abs(rules.fold_correlation) > 1 or rules.capital <= 0:
        raise InputError("The rule fold_correlation must lie from -1 to 1, and capital above 0.")
    if rules.pass_b_deflated is not None and not 0 < rules.pass_b_deflated < 1:
        raise InputError("The rule pass_b_deflated lies between 0 and 1: write 90% as 0.9.")
    return rules


def _stated(source: Rules | Mapping[str, Any] | Source | None) -> Mapping[str, Any]:
    if source is None:
        return {}
    if isinstance(source, Rules):
        return asdict(source)
    if isinstance(source, Mapping):
        return source
    return _read_toml(source)


def _read_toml(source: Source) -> dict[str, Any]:
    import tomllib

    with open_text(source, None) as file:
        text = file.read(_LONGEST_FILE + 1)
    if len(text) > _LONGEST_FILE:
        raise InputError(
            f"The rules are longer than the limit of {_LONGEST_FILE:,} characters. Give a TOML file"
            " with a line for each rule, such as max_drawdown = 0.15."
        )
    try:
        stated = tomllib.loads(text.removeprefix("\ufeff"))
        repr(stated)  # some values parse, and then are too deep or too long to quote in a message
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The rules are not valid TOML: {error}.") from None
    except (RecursionError, ValueError):
        raise InputError(
            "The rules hold a value that is nested too deeply, or has thousands of digits. Write"
            " each rule as a plain number, such as max_drawdown = 0.15."
        ) from None
    return stated


def _waived_gates(waive: object) -> tuple[int, ...]:
    if isinstance(waive, list | tuple | set) and all(
        isinstance(gate, int | str) and gate in _WAIVABLE for gate in waive
    ):
        return tuple(sorted({_WAIVABLE[gate] for gate in waive}))
    raise InputError(
        f"Only gates 3 and 5 can be waived, as in waive = [3, 5], not {quoted(waive)}."
    )
