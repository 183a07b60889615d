"""Creating and looking up the names of columns and variants, and interpreting what they say.

A *variant* is one of the strategies that were tried, and a *sweep* is a set of variants. A *name*
is always text. A *label* is what the user calls a column in Python, and may be an integer or a
tuple.

The patterns at the top of this module are matched against a header in a normal form. Most use the
form that `words` returns, such as "mkt rf". `FRENCH_FACTORS` uses the form that `header_key`
returns, such as "mktrf".
"""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from numbers import Integral, Real
from typing import cast

from luckiest._core import InputError, Option, listed, quoted

# Headers of what a backtest logs besides its result, such as volume, positions and costs.
_AUXILIARY_HEADER = (
    r"\b(volume|turnover|open interest|cash|units|shares|qty|quantity|holdings?|positions?"
    r"|weights?|exposure|leverage|margin|signal|count|trades|costs?|fees?|commissions?|slippage"
    r"|deposits?|drawdown|dd|peak|volatility|sharpe|rf|risk free)( (value|pct|%))?$"
    r"|^(volume|rf|risk free|n|num) "
)
_OPEN_HIGH_LOW = r"^(open|high|low)\b|\b(open|high|low)$"
_COST = r"\b(total ?)?(commissions?|fees?|tax(es)?|swaps?|costs?|slippage)\b"
_NOT_A_COST = r"\d|\b(net|after|before|basis|avg|average|returns?|ret|pnl|profit|equity)\b"
# Each entry has two patterns and a meaning. If any header matches the first pattern, then a header
# that matches the second pattern has that meaning. For example, if a table has a column named
# "strategy", then its column named "returns" is probably the market.
_MEANINGS_BY_CONTEXT = (
    (r"strat(egy)?( daily)?( returns?| ret)?", r"returns?|ret", "probably the market"),
    (
        r"(strat|strategy|portfolio)( \w+)?|equity( curve)?|nav",
        r"spy|(adj )?close|price",
        "the market",
    ),
    (r"equity", r"balance", "the equity without open trades"),
)
# Columns that are not strategies. Each key completes the sentence "This column is ...", and each
# value is the pattern of such a column's header.
_NON_STRATEGY_PATTERNS = {
    "a benchmark": r"\bbench(mark)?\b|\bbuy( and| n)? ?hold\b|^(market|bh|bnh)$"
    r"|\b(market|mkt|index|asset|bh|bnh) (returns?|ret)\b",
    "before costs": r"\bgross (returns?|ret|pnl|equity)\b|(^|(returns?|ret|pnl) )gross$",
    "a cost or a rate": r"^(fees?|costs?|commissions?|slippage|turnover|rf|risk free( rate)?)$",
}
FRENCH_FACTORS = "mktrf|smb|hml|rmw|cma|mom|umd|wml|strev|ltrev"


def column_name(label: object) -> str:
    """A label as text. A tuple from a pandas MultiIndex, such as ("ma", 5), becomes "ma/5"."""
    if isinstance(label, tuple):
        return "/".join(filter(None, map(column_name, label)))
    try:
        return "" if label is None else str(label).strip()
    except ValueError:  # Python will not write an integer of over 4,300 digits
        raise InputError(f"{quoted(label)} cannot name a column. Give its name as text.") from None


def numbered(count: int) -> list[str]:
    """The default names v00, v01, ..., with enough leading zeros that they sort in order."""
    width = max(2, len(str(count - 1)))
    return [f"v{i:0{width}d}" for i in range(count)]


@lru_cache(maxsize=1024)  # cached because several rules examine each name
def words(name: str) -> str:
    """A name in the normal form that the patterns for headers expect.

    >>> words("Net P&L_USD"), words("ExitTime"), words("PnL")
    ('net p l usd', 'exit time', 'pnl')
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|[%#]", spaced.lower()))


@lru_cache(maxsize=1024)
def header_key(name: str) -> str:
    """A header in lower case, without spaces, and without any punctuation but %, # and /.

    This form is used to recognise the files that known backtesters and brokers export.

    >>> header_key("Net P&L %"), header_key("<DEPOSIT LOAD>"), header_key("Date/Time")
    ('netpl%', 'depositload', 'date/time')
    """
    return re.sub(r"[^\w%#/]|_", "", name.lower())


def is_label(value: object) -> bool:
    """Whether the value could be a column's label, as opposed to a series of data."""
    # A tuple is usually a multi-level label, such as ("ma", 5). But a tuple of 10 or more items
    # that includes a float is taken to be a series of returns.
    if isinstance(value, tuple):
        return not any(isinstance(part, float) for part in value) or len(value) < 10
    return isinstance(value, str) or (
        not isinstance(value, Iterable) and isinstance(value, Hashable)
    )


def labels_in(value: object) -> list[object]:
    """The column labels in an option's value, which may be one label or a list of labels.

    The result is empty if `value` is None, or if it is a series of returns and not a label.
    """
    if isinstance(value, list) or type(value).__name__ == "Index":
        labels = list(cast("Iterable[object]", value))
        return labels if all(isinstance(x, str | tuple) and is_label(x) for x in labels) else []
    is_panel = hasattr(value, "benchmarks")  # importing `Panel` here would be circular
    has_no_label = value is None or is_panel or not is_label(value)
    return [] if has_no_label else [value]


class UnknownNameError(InputError):
    """An option names a column or a variant that the data does not have."""


class Names:
    """Finds the columns or variants that an option refers to, as positions in a list of names.

    A name with exactly the same case is preferred. If there is none, case is ignored.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._exact: dict[str, list[int]] = {}
        self._caseless: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            self._exact.setdefault(name, []).append(at)
            self._caseless.setdefault(name.casefold(), []).append(at)

    def named(self, label: object) -> list[int]:
        """The positions of the names that equal this label."""
        name = column_name(label)
        return self._exact.get(name) or self._caseless.get(name.casefold(), [])

    def matching(self, label: object, among: Collection[int] | None = None) -> list[int]:
        """The positions of the names that equal `label` or, failing that, match it as a pattern.

        The pattern is a shell pattern, and is tried only on the positions in `among`, if given.
        """
        pattern = column_name(label).casefold()
        candidates = range(len(self.names)) if among is None else among
        return self.named(label) or [
            at for at in candidates if fnmatchcase(self.names[at].casefold(), pattern)
        ]

    def every(self, option: str, labels: Iterable[object]) -> list[int]:
        """The positions that match these names or patterns. A label with no match is refused."""
        found = []
        for label in labels:
            if not (matches := self.matching(label)):
                raise self._unknown_name_error(option, label)
            found += matches
        return found

    def one(self, option: str, label: object) -> int:
        """The position of the single name equal to `label`. No match, or several, is an error."""
        found = self.named(label)
        if not found:
            raise self._unknown_name_error(option, label)
        if len(found) > 1:
            name = quoted(column_name(label))
            raise InputError(f"{len(found)} columns are named {name}. Rename them.")
        return found[0]

    def _unknown_name_error(self, option: str, label: object) -> InputError:
        return UnknownNameError(
            Option(option),
            f" names {quoted(column_name(label))}, but the columns are {listed(self.names, 12)}.",
        )


def parameters_of(titles: Sequence[object], values: Sequence[object]) -> dict[str, object]:
    """A variant's parameters, from the titles and values of the levels of a multi-level name.

    A level whose title is empty or repeated is called "level 1", "level 2" and so on.
    """
    names = [column_name(title) for title in titles]
    return {
        name if name and names.count(name) == 1 else f"level {at + 1}": _number_or_text(value)
        for at, (name, value) in enumerate(zip(names, values))
    }


def parameters_in(name: str) -> dict[str, object]:
    """The parameters that are written in a name as key=value.

    >>> parameters_in("ma(fast=5, slow_window=20.5, side=long)"), parameters_in("a=1_b=x_c=2")
    ({'fast': 5, 'slow_window': 20.5, 'side': 'long'}, {'a': 1, 'b': 'x', 'c': 2})
    """
    # An underscore ends a value if another parameter's name follows it.
    pairs = re.findall(r"([^\W\d_]\w*) ?= ?([\w.+-]+?)(?=_[^\W\d]\w*=|[^\w.+-]|$)", name[:1000])
    return {key: _number_or_text(value) for key, value in pairs}


def _number_or_text(value: object) -> object:
    """A parameter's value as a number if it can be read as one, and otherwise as text."""
    if isinstance(value, Real) and not isinstance(value, bool):
        return int(value) if isinstance(value, Integral) else float(value)
    text = str(value)
    if re.fullmatch(r"[-+]?\d{1,18}", text):
        return int(text)
    return float(text) if re.fullmatch(r"[-+]?\d*\.?\d+(e[-+]?\d\d?)?", text) else text


def is_auxiliary_column(name: str) -> bool:
    """Whether the header names something that a backtest logs beside its result, such as volume.

    The answer is no for a header with digits, such as "ma 20 signal", since it is likely to name a
    variant by its parameters.
    """
    return re.search(_AUXILIARY_HEADER, words(name)) is not None and not re.search(r"\d", name)


def open_high_low_headers(names: Sequence[str]) -> set[str]:
    """The headers of the open, high and low of price bars, if the table also has a close.

    Without a close, a header such as "low_vol" may name a strategy.
    """
    has_close = any("close" in name.lower() for name in names)
    return {name for name in names if has_close and re.search(_OPEN_HIGH_LOW, words(name))}


def is_cost(name: str) -> bool:
    """Whether a header names a cost, such as "commission".

    The answer is no for a result such as "return after fees", or a variant such as "fee=5".
    """
    return bool(re.search(_COST, words(name)) and not re.search(_NOT_A_COST, words(name)))


def french_factors(names: Sequence[str]) -> list[str]:
    """The names that are Fama-French factors.

    A name such as Mom or CMA could also be a strategy. So the result is empty unless the names
    include Mkt-RF, SMB or HML.
    """
    factors = [name for name in names if re.fullmatch(FRENCH_FACTORS, header_key(name))]
    return factors if {"mktrf", "smb", "hml"} & set(map(header_key, factors)) else []


def non_strategy_columns(names: Sequence[str]) -> dict[str, str]:
    """The names that suggest a column is not a strategy, each mapped to what the column is instead.

    If every name suggests this, the result is empty: the columns must then be the variants after
    all, as when "benchmark" is part of every variant's name.
    """
    found: dict[str, str] = {}
    for context, pattern, meaning in _MEANINGS_BY_CONTEXT:
        if any(re.fullmatch(context, words(name)) for name in names):
            found |= {name: meaning for name in names if re.fullmatch(pattern, words(name))}
    for meaning, pattern in _NON_STRATEGY_PATTERNS.items():
        found |= {name: meaning for name in names if re.search(pattern, words(name))}
    if {"mktrf", "rf"} & set(map(header_key, names)) and (factors := french_factors(names)):
        found |= dict.fromkeys(factors, "a Fama-French factor")
        found |= {name: "the risk-free rate" for name in names if header_key(name) == "rf"}
    return found if len(found) < len(names) else {}
