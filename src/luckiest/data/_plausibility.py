"""Numbers that are probably not each period's return as a fraction."""

import math
import re
from collections.abc import Sequence

from luckiest._core import InputError, Option, listed, quoted
from luckiest.data._options import PanelOptions
from luckiest.data._table import Column, Floats
from luckiest.data._timeline import as_time, holds_clock

_SUMMARY_NAME = r"sharpe( ratio)?|sortino( ratio)?|cagr|total return|max (dd|drawdown)|win rate"


def _in_use(columns: list[Column], options: PanelOptions) -> list[Column]:
    excluded = {str(name).casefold() for name in options.get("exclude") or ()}
    return [c for c in columns if c.name.casefold() not in excluded and not holds_clock(c)]


def refuse_summary(values: list[Column], labels: list[Column], options: PanelOptions) -> None:
    """Without times, a table may have its variants down the side."""
    if len(values) > 2 and all(as_time(column.name) for column in values[-3:]):
        raise InputError(
            f"The columns are times, such as {quoted(values[-1].name)}, so there is one row a"
            " variant. Transpose the table, to have one row a period."
        )
    signs = [c for c in _in_use(labels, options) if len(set(c.cells)) == len(c.cells)] + [
        column
        for column in _in_use(values, options)
        if re.fullmatch(_SUMMARY_NAME, re.sub(r"[\W_]+", " ", column.name.lower()).strip())
    ]
    if signs and not options.get("returns"):
        raise InputError(
            "This looks like a summary with one row a variant: it has no times that can be read,"
            f" and column {quoted(signs[0].name)} starts with {quoted(signs[0].cells[0])}. The"
            " tests need every period's return, with one column a variant and one row a period."
            " If the rows are periods, oldest first, say ",
            Option("returns", True),
            ".",
        )


def refuse_unaligned(values: list[Column], labels: list[Column], options: PanelOptions) -> None:
    """Long form without times would read as all variants joined end to end."""
    names = [c for c in _in_use(labels, options) if 1 < len(set(c.cells)) < len(c.cells)]
    if names and len(values) == 1:
        raise InputError(
            f"Column {quoted(names[0].name)} seems to name variants, but there is no time column"
            " to line them up by. Add one or, if this is one series, use ",
            Option("exclude", [names[0].name]),
            ".",
        )


def refuse_counts(names: Sequence[str], series: Sequence[Floats]) -> None:
    """A position or a number of trades beside real returns would win every test."""
    counts = [n for n, v in zip(names, series) if all(x % 1 == 0 for x in v) and any(v)]
    if counts and any(0 < max(map(abs, values)) < 0.5 for values in series):
        raise InputError(
            f"These hold only whole numbers, beside columns of fractions: {listed(counts)}. If they"
            " are positions or counts, leave them out with ",
            Option("exclude"),
            "; or insist with ",
            Option("returns", True),
            ".",
        )


def refuse_levels(names: Sequence[str], series: Sequence[Floats], *, is_export: bool) -> None:
    """Prices and equity curves give confident nonsense when they are read as returns."""
    levels = [name for name, values in zip(names, series) if _is_level(values, is_export)]
    if not levels and is_export and all(map(_is_small_price, series)):
        levels = list(names)
    if levels:
        raise InputError(
            f"These look like prices or equity curves, not returns: {listed(levels)}."
            " Convert them with ",
            Option("prices", True),
            ", leave them out with ",
            Option("exclude"),
            ", or insist with ",
            Option("returns", True),
            ".",
        )
    sample = _spaced(series, 9)
    if is_export and 2 * sum(map(_is_running_total, sample)) > len(sample):
        raise InputError(
            f"Columns such as {quoted(names[0])} look like cumulative returns or profit: they start"
            " near 0 and wander. Give each period's own return, or add the starting capital and"
            " use ",
            Option("prices", True),
            ", or insist with ",
            Option("returns", True),
            ".",
        )


def _known(values: Sequence[float]) -> list[float]:
    return [value for value in values if value == value]


def _never_loses(values: Floats) -> list[float]:
    """The known values if they are all positive and vary, else nothing."""
    if any(value <= 0 for value in values):
        return []
    known = _known(values)
    return known if len(known) > 2 and min(known) < max(known) else []


def _persistence(values: Sequence[float]) -> float:
    """About the lag-1 correlation, and near 1 for a trend."""
    spread = math.dist(values, [sum(values) / len(values)] * len(values))
    return 1 - (math.dist(values[1:], values[:-1]) / spread) ** 2 / 2 if spread else 0.0


def _is_level(values: Floats, is_export: bool) -> bool:
    known = _never_loses(values)
    if not known or max(known) < 0.5:
        return False
    return (is_export and min(known) > 0.25) or (len(known) >= 20 and _persistence(known) > 0.8)


def _is_small_price(values: Floats) -> bool:
    # One such column beside real returns is a cash rate; a whole file of them is prices.
    known = _never_loses(values)
    return len(known) >= 20 and _persistence(known) > 0.8


def _is_running_total(values: Floats) -> bool:
    known = _known(values[:5000])
    if len(known) < 100:
        return False
    step = math.dist(known[1:], known[:-1]) / math.sqrt(len(known))
    # A random walk gives less than 14 here about 19 times in 20 (Dickey and Fuller 1979).
    return abs(known[0]) <= 3 * step and len(known) * (1 - _persistence(known)) < 14


def _spaced(series: Sequence[Floats], count: int) -> Sequence[Floats]:
    return series[:: math.ceil(len(series) / count)]


def looks_like_percent(series: Sequence[Floats]) -> bool:
    """A typical move of over 20%, or ruin as a routine event."""
    moves = [x for values in _spaced(series, 20) for x in values[-2000:] if x and x == x]
    large, ruins = sum(abs(x) > 0.2 for x in moves), sum(x < -1 for x in moves)
    return len(moves) >= 6 and (2 * large > len(moves) or ruins > max(2, len(moves) / 100))


def percent_error(purpose: str) -> InputError:
    return InputError(
        f"The values look like percent or money, not fractions, which matters for {purpose}. Use ",
        Option("percent", True),
        " if 1.2 means 1.2%, or ",
        Option("returns", True),
        " if it means 120%. Divide money by the capital.",
    )
