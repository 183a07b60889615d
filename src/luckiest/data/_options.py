"""The input options, defined once for `read_csv`, `as_panel` and every command."""

from collections.abc import Sequence
from typing import Literal, TypedDict, get_args

from luckiest._core import InputError, Option, When, listed, number, one_of

Rows = Literal["periods", "variants"]
Missing = Literal["refuse", "zero", "drop-rows", "drop-variants", "own-history"]
Calendar = Literal["weekdays", "daily"]


class PanelOptions(TypedDict, total=False):
    """The keywords of `read_csv` and `as_panel` that say what to make of the columns.

    Attributes:
        columns: the variants to use, by name; the others are not trials. Default: all.
        exclude: columns to leave out, by name; they are not trials. Default: none.
        time: the name of the time column. Default: it is found.
        start: the first date to use, included. Default: the first row.
        end: the last date to use; a bare date is the whole day. Default: the last row.
        dayfirst: read 01/02/2024 as 1 February. Default False: the dates must show which.
        monthfirst: read 01/02/2024 as January 2. Default False.
        long: the name, time and value columns of a table with one row for each variant and
            time. Default: they are found.
        prices: the values are prices or equity, to be converted to returns. Default False.
        returns: the values are returns as fractions, whatever they look like. Default False.
        percent: the values are returns in percent, so 1.2 is 0.012. Default False.
        missing: what to do with missing cells: "refuse" (the default), "zero", "drop-rows",
            "drop-variants", or "own-history" to keep each variant's own span.
        calendar: "weekdays" or "daily", to add the dates that have no row as missing cells.
            Default: none are added.
        risk_free_annual: a rate to take off, as a fraction a year, such as 0.04. Default: none.
        risk_free_column: a column of per-period returns to take off. Default: none.
        benchmark: a column to test against, which is then no variant. Default: none.
    """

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
    missing: Missing
    calendar: Calendar | None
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
    one_of("missing", options.get("missing", "refuse"), get_args(Missing))
    if options.get("calendar") is not None:
        one_of("calendar", options["calendar"], get_args(Calendar))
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
