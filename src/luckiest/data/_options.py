"""The input options, defined once for `read_csv`, `as_panel` and every command."""

from collections.abc import Sequence
from typing import TypedDict

from luckiest._core import InputError, Option, When, listed, number, one_of

MISSING_CHOICES = ("refuse", "zero", "drop-rows", "drop-variants", "own-history")
CALENDARS = ("weekdays", "daily")


class PanelOptions(TypedDict, total=False):
    """What to make of the columns. `docs/input.md` describes each option."""

    columns: Sequence[str] | None
    exclude: Sequence[str] | None
    time: str | None
    start: When | None
    end: When | None
    dayfirst: bool
    monthfirst: bool
    long: Sequence[str] | None
    prices: bool
    returns: bool
    percent: bool
    missing: str
    calendar: str | None
    risk_free_annual: float | None
    risk_free_column: str | None
    benchmark: str | None


_EXCLUSIVE = [
    ("dayfirst", "monthfirst"),
    ("prices", "returns"),
    ("prices", "percent"),
    ("risk_free_annual", "risk_free_column"),
    ("long", "time"),
]


def check_options(options: PanelOptions) -> None:
    known = list(PanelOptions.__annotations__)
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"Unknown option {listed(unknown)}. Choose from {listed(known, 20)}.")
    for first, second in _EXCLUSIVE:
        if options.get(first) and options.get(second):
            raise InputError("Give ", Option(first), " or ", Option(second), ", not both.")
    for name in ("columns", "exclude", "long"):
        if isinstance(text := options.get(name), str):
            raise InputError(Option(name), " takes a list of names: ", Option(name, [text]), ".")
    one_of("missing", options.get("missing", "refuse"), MISSING_CHOICES)
    if options.get("calendar") is not None:
        one_of("calendar", options["calendar"], CALENDARS)
    if (long := options.get("long")) is not None and len(set(long)) != 3:
        raise InputError(Option("long"), " takes three columns: the name, the time and the value.")
    rate = options.get("risk_free_annual")
    if rate is not None and abs(number("risk_free_annual", rate)) >= 1:
        raise InputError(
            Option("risk_free_annual"),
            f" is a fraction, so {rate:g}% a year is ",
            Option("risk_free_annual", rate / 100),
            ".",
        )
