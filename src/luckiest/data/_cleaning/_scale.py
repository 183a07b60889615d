"""Percent or fractions? It is asked only where the answer changes a figure."""

import math
import re
from collections.abc import Sequence

from luckiest._core import InputError, Option, listed
from luckiest.data._cleaning._patterns import typical_move
from luckiest.data._cleaning._values import known
from luckiest.data._options import PanelOptions
from luckiest.data._sheet import Series, Sheet
from luckiest.data._table import Floats

_LARGE_MOVE = 0.2
_LARGE_A_YEAR = 1.5  # as a volatility, provided that the moves exceed `_ORDINARY_MOVE`
_ORDINARY_MOVE = 0.03
_LARGE_UNDER_NAME = 0.04  # enough under a name that says percent
OTHER_UNIT = 25  # percent is 100 times a fraction, and leverage is never even this much


def is_scale_stated(options: PanelOptions) -> bool:
    return any(map(options.get, ("returns", "percent", "prices", "capital")))


def check_scale(sheets: Sequence[Sheet], options: PanelOptions) -> None:
    """Refuse a scale that is in doubt, where the columns differ or a conversion rests on it."""
    if is_scale_stated(options):
        return
    series = [one for sheet in sheets for one in sheet.series]
    bare = [one for one in series if not one.in_percent]
    if len(bare) < len(series):
        if names := [one.name for one in bare if any(known(one.values))]:
            raise InputError(
                f"Some columns have % signs and these have none: {listed(names)}. Say ",
                Option("percent", True),
                " if they are percent too, or ",
                Option("returns", True),
                " if they are fractions.",
            )
    elif options.get("every") or options.get("log"):
        is_large = looks_like_percent([one.values for one in series])
        if is_large or any(map(is_named_percent, series)):
            raise percent_error("compounding")


def looks_like_percent(series: Sequence[Floats], periods_a_year: float | None = None) -> bool:
    """A typical move of over 20%, or one that makes 150% a year, or ruin as a routine event."""
    sample = series[:: math.ceil(len(series) / 20)]
    values = [x for one in sample for x in one[-2000:] if x == x]
    moves = len(values) - values.count(0.0)
    large, ruins = sum(abs(x) > _LARGE_MOVE for x in values), sum(x < -1 for x in values)
    if moves >= 6 and (2 * large > moves or ruins > max(2, moves / 100)):
        return True
    if not periods_a_year or len(values) < 60:
        return False
    limit = max(_ORDINARY_MOVE, _LARGE_A_YEAR / math.sqrt(periods_a_year))
    return 2 * sum(abs(x) > limit for x in values) > len(values)


def check_one_scale(
    variants: Sequence[Floats], benchmark: Floats, periods_a_year: float | None
) -> None:
    """Beside variants in percent, a benchmark in fractions would all but vanish from the test."""
    ours = max(typical_move(one) for one in variants[:: math.ceil(len(variants) / 20)])
    theirs = typical_move(benchmark)
    larger = variants if ours > theirs else [benchmark]
    is_far_apart = max(ours, theirs) > OTHER_UNIT * min(ours, theirs) > 0
    if is_far_apart and looks_like_percent(larger, periods_a_year):
        raise mixed_units_error()


def mixed_units_error() -> InputError:
    return InputError(
        "Of the variants and the benchmark, one looks like percent or money, and the other like"
        " fractions. Give both in one unit. If they are already, say which with ",
        Option("percent", True),
        " or ",
        Option("returns", True),
        ".",
    )


def is_named_percent(series: Series) -> bool:
    """A name such as "return_pct" often stands over fractions, so the size must agree."""
    # Beside a number, as in "3% stop" or "stop_pct=3", the word belongs to a parameter.
    if series.in_percent or not re.search(r"(?i)(?<!\d)(%|pct|percent)(?![=_ ]?\d)", series.header):
        return False
    is_large = typical_move(known(series.values)) > _LARGE_UNDER_NAME
    return is_large and "change" not in series.header.lower()


def percent_error(purpose: str) -> InputError:
    return InputError(
        f"The values look like percent or money, not fractions, which matters for {purpose}. Use ",
        Option("percent", True),
        " if 1.2 means 1.2%, ",
        Option("returns", True),
        " if it means 120%, or ",
        Option("capital"),
        " with the starting capital if it is money.",
    )
