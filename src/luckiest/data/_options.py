"""The input options, defined once for `read_csv`, `as_panel` and every command."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import Any, Final, Literal, ParamSpec, TypedDict, TypeVar, get_args

from luckiest._core import InputError, Option, When, listed, number, one_of

Label = Any  # a column's name, or a frame's column label, such as an integer or a tuple
Rows = Literal["periods", "variants"]
Missing = Literal["refuse", "zero", "drop-rows", "drop-variants", "own-history"]
Calendar = Literal["weekdays", "daily"]
Every = Literal["day", "week", "month"]
Cumulative = Literal["compounded", "summed"]
Per = Literal["period", "year"]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class PanelOptions(TypedDict, total=False):
    """The keywords of `read_csv` and `as_panel` that say how to interpret the columns.

    A *variant* is one of the strategies in the data. The *trials* are all the strategies that were
    tried, and their number sets the size of the correction for selection bias.

    Attributes:
        columns: the variants to use, by name or by a pattern such as "Close/*". The other columns
            do not count as trials in the correction for selection bias. Default: all.
        exclude: columns to leave out, by name or pattern. They do not count as trials in the
            correction for selection bias. Default: none.
        time: the name of the time column. Default: it is detected.
        start: the first date to include. Default: the first row.
        end: the last date to include. A date without a time includes that whole day. Default: the
            last row.
        dayfirst: read 01/02/2024 as 1 February. Default False: the order is inferred from the
            dates.
        monthfirst: read 01/02/2024 as January 2. Default False.
        long: the columns of a long-form table, which has one row for each variant and time. List
            the column or columns that name the variant, then the time column, then the value
            column, as in ["strategy", "date", "return"]. Default: they are detected.
        prices: the values are prices or equity, to be converted to returns. Default False.
        returns: the values are returns as fractions (or profit, with `capital`), whatever they
            look like. This skips the checks that judge a column by its name, or by the size or the
            pattern of its values. Default False.
        percent: the values are returns in percent, so 1.2 is 0.012. Default False.
        capital: the starting capital, or a mapping from variants' names or patterns to capitals.
            The values are then profit in money, and a period's return is its profit divided by its
            opening balance. Default: the values are not money.
        cumulative: "compounded" or "summed", if the values are running totals that start from 0.
            Use "summed" for totals of profit or of log returns. Default: each value covers only its
            own period.
        log: the values are log returns. Default False.
        flows: with `prices`, a column of deposits, in which withdrawals are negative. The equity
            in each row must already include that row's flow. Default: none.
        every: "day", "week" or "month", to resample the rows to that frequency. Default: each row
            is a period.
        missing: what to do with missing cells: "refuse" (the default), "zero", "drop-rows",
            "drop-variants", or "own-history" to judge each variant on its own periods.
        calendar: "weekdays" or "daily", to add a row of missing cells for each weekday, or each
            calendar day, that has no row. Default: no rows are added.
        risk_free_annual: an annual risk-free rate to subtract, as a fraction such as 0.04. Default:
            none.
        risk_free_column: a column of risk-free rates to subtract. Default: none.
        risk_free_per: "period" if `risk_free_column` holds each period's return, or "year" if it
            holds annual rates. By default the column is read as per period, but is refused if it
            adds up to over 10% a year, since it may then hold annual rates.
        long_short: the columns or benchmarks that are already excess returns, by name or pattern.
            No risk-free rate is subtracted from them. Default: only the Fama-French factors, such
            as Mkt-RF, SMB and HML.
        benchmark: the series to test against. Give the name of a column, which then stops being a
            variant. Or give a series in the same unit as the variants. For several benchmarks, give
            a list of names, a frame or a mapping. Default: none.
    """

    columns: Sequence[Label] | None
    exclude: Sequence[Label] | None
    time: Label
    start: When | None
    end: When | None
    dayfirst: bool
    monthfirst: bool
    long: Sequence[Label] | None
    prices: bool
    returns: bool
    percent: bool
    capital: float | Mapping[str, float] | None
    cumulative: Cumulative | None
    log: bool
    flows: Label
    every: Every | None
    missing: Missing
    calendar: Calendar | None
    risk_free_annual: float | None
    risk_free_column: Label
    risk_free_per: Per | None
    long_short: Sequence[Label] | None
    benchmark: object


# The options that state what the values are, or in what unit.
UNITS = ("prices", "returns", "percent", "log", "capital", "cumulative")
# The options that turn a list of trades into one return for each calendar day.
DAILY: dict[str, object] = {"every": "day", "calendar": "daily", "missing": "zero"}

_INPUT_OPTIONS = frozenset([*PanelOptions.__annotations__, "table", "encoding", "turnover"])
LIST_OPTIONS: Final = ("columns", "exclude", "long", "long_short")
_CHOICES = {"calendar": Calendar, "every": Every, "cumulative": Cumulative, "risk_free_per": Per}
# Each option, and the options that cannot be given with it.
_INCOMPATIBLE = {
    "dayfirst": ["monthfirst"],
    "prices": ["returns", "percent", "log", "capital", "cumulative"],
    "capital": ["percent", "log"],
    "risk_free_annual": ["risk_free_column"],
    "long": ["time"],
}


def check_options(options: PanelOptions) -> None:
    """Refuse invalid options. Also turn any array or index of names into a list, in place."""
    known = list(PanelOptions.__annotations__)
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"Unknown option {listed(unknown)}. Choose from {listed(known, most=20)}.")
    for first in filter(options.get, _INCOMPATIBLE):
        if second := next(filter(options.get, _INCOMPATIBLE[first]), None):
            raise InputError("Give ", Option(first), " or ", Option(second), ", not both.")
    _convert_lists(options)
    one_of("missing", options.get("missing", "refuse"), get_args(Missing))
    for name, choices in _CHOICES.items():
        if options.get(name) is not None:
            one_of(name, options.get(name), get_args(choices))
    long = options.get("long")
    if long is not None and (len(long) < 3 or len(set(long)) < len(long)):
        raise InputError(
            Option("long"),
            " takes at least three distinct columns: one or more that name the variant, then the"
            " time column, then the value column.",
        )
    _check_units(options)
    _check_rate(options)


def _convert_lists(options: PanelOptions) -> None:
    """Turn each option that takes several names into a list, in place. A bare string is refused."""
    for key in LIST_OPTIONS:
        if (labels := options.get(key)) is None:
            continue
        if isinstance(labels, str) or not isinstance(labels, Iterable):
            raise InputError(Option(key), " takes a list of names: ", Option(key, [labels]), ".")
        options[key] = list(labels)


def _check_units(options: PanelOptions) -> None:
    """Refuse an invalid capital, or an invalid combination of the options that state the unit."""
    if (capital := options.get("capital")) is not None:
        for amount in capital.values() if isinstance(capital, Mapping) and capital else [capital]:
            number("capital", amount, above=0)
    if options.get("cumulative") == "compounded" and (capital or options.get("log")):
        raise InputError(
            "Profits and log returns are summed, not compounded. Use ",
            Option("cumulative", "summed"),
            ".",
        )
    if options.get("flows") is not None and not options.get("prices"):
        raise InputError(
            Option("flows"), " corrects an equity curve, so add ", Option("prices", True), "."
        )


def _check_rate(options: PanelOptions) -> None:
    """Refuse an invalid risk-free rate, or an invalid combination of the options for it."""
    rate, column = options.get("risk_free_annual"), options.get("risk_free_column")
    if options.get("risk_free_per") and column is None:
        raise InputError(Option("risk_free_per"), " needs ", Option("risk_free_column"), ".")
    if options.get("long_short") and column is None and rate is None:
        rates = Option("risk_free_column"), " or ", Option("risk_free_annual")
        raise InputError(Option("long_short"), " needs ", *rates, ".")
    if rate is not None and abs(number("risk_free_annual", rate)) >= 1:
        raise InputError(
            Option("risk_free_annual"),
            f" is a fraction, so {rate:g}% a year is ",
            Option("risk_free_annual", rate / 100),
            ".",
        )


def stated_units(options: PanelOptions) -> list[str]:
    """The names of the options in `UNITS` that the user has set."""
    return list(filter(options.get, UNITS))


def also_excluding(names: Sequence[str], options: PanelOptions) -> Option:
    """The `exclude` option for an error message to suggest: the user's own list, plus `names`."""
    return Option("exclude", [*(options.get("exclude") or ()), *names])


def analysis(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorate a public function so that two common mistakes in its keywords get a helpful error.

    The mistakes are to pass an input option that belongs to `read_csv` or `as_panel`, and to spell
    `annualise` with a z.
    """
    code = function.__code__
    accepted = set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])

    @wraps(function)
    def checked(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        if "annualize" in keywords and "annualise" in accepted:
            periods_per_year = keywords["annualize"]
            raise InputError(
                "The keyword is spelled with an s: ", Option("annualise", periods_per_year), "."
            )
        for name in keywords:
            if name in _INPUT_OPTIONS and name not in accepted:
                raise InputError(
                    Option(name),
                    f" says how to read the data. Give it to as_panel(data, {name}=...) or"
                    f" read_csv(path, {name}=...), and pass the result to {function.__name__}.",
                )
        return function(*arguments, **keywords)

    return checked
