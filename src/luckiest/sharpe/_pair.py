"""One call from two strategies' returns to whether their Sharpe ratios differ."""

import math
from dataclasses import dataclass
from typing import Any

from luckiest._core import (
    InputError,
    format_time,
    number,
    periods_a_year,
    whole_number,
)
from luckiest._numerics import critical_value
from luckiest.data import Panel, PanelReport, analysis
from luckiest.sharpe._difference import estimate_difference, pvalue_either_way
from luckiest.sharpe._estimate import VariantEstimate
from luckiest.sharpe._single import sample_notes, single_panel

_ALIGN = 'Give both on the same periods. In pandas, `a, b = a.align(b, join="inner")` keeps those.'


@dataclass(frozen=True, kw_only=True, repr=False)
class DifferenceReport(PanelReport):
    """What `sharpe_difference` found. Ratios are annual if `annualise` was given, else per period.

    The last five figures are None if the returns of either strategy do not vary.

    Attributes:
        ddof: what was taken from the number of periods in a Sharpe ratio's variance, 0 or 1.
        annualise: the periods in a year, or None if ratios are per period.
        confidence: the coverage of the interval from `low` to `high`.
        significance: the level of the test behind `differs`.
        name_a: the first strategy's own name, or "a".
        name_b: the second strategy's own name, or "b".
        sharpe_a: the first strategy's Sharpe ratio, or None if its returns do not vary.
        sharpe_b: the second strategy's Sharpe ratio, or None if its returns do not vary.
        difference: `sharpe_a` less `sharpe_b`.
        standard_error: of `difference`.
        low: the lower end of the interval for the true difference.
        high: the upper end of that interval.
        pvalue: the chance of a difference this large, either way, if the true ratios are equal.
    """

    ddof: int
    annualise: float | None
    confidence: float
    significance: float
    name_a: str
    name_b: str
    sharpe_a: float | None
    sharpe_b: float | None
    difference: float | None
    standard_error: float | None
    low: float | None
    high: float | None
    pvalue: float | None

    _headline = ("difference", "low", "high", "pvalue")

    @property
    def differs(self) -> bool:
        """Whether the difference is more than luck: `pvalue` is at most `significance`."""
        return self.pvalue is not None and self.pvalue <= self.significance


@analysis
def sharpe_difference(
    a: Any,
    b: Any,
    *,
    annualise: float | None = None,
    confidence: float = 0.95,
    significance: float = 0.05,
    ddof: int = 1,
) -> DifferenceReport:
    """Do two strategies on the same periods differ in Sharpe ratio by more than luck?

    The test of Ledoit and Wolf (2008), with an error that allows for the strategies' correlation,
    for fat tails and for serial dependence. It takes the two as named beforehand: if one is the
    best of many, use `compare`.

    Args:
        a: the first strategy's returns as fractions, at least 12: a list, an array, a pandas or
            polars series, or a frame or Panel of one variant.
        b: the second's, on the same periods. Dates or indexes that differ are refused.
        annualise: the periods in a year, such as 252. Default: ratios are per period.
        confidence: the coverage of the two-sided interval from `low` to `high`. Default 0.95.
        significance: the level of the two-sided test, below 0.5. Default 0.05.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population's.

    >>> from random import Random
    >>> random = Random(0)
    >>> old = [random.gauss(0.0005, 0.01) for _ in range(1000)]
    >>> new = [day + random.gauss(0.0003, 0.002) for day in old]
    >>> sharpe_difference(new, old, annualise=252).differs
    True
    """
    annualise = periods_a_year(annualise)
    confidence = number("confidence", confidence, above=0, below=1)
    significance = number("significance", significance, above=1e-12, below=0.5)
    ddof = whole_number("ddof", ddof, 0, 1)
    first, second = single_panel(a, "a", annualise), single_panel(b, "b", annualise)
    _require_same_periods(a, b, first, second)
    if first.in_excess != second.in_excess:
        raise InputError("A risk-free rate was taken off only one series. Give it for both.")

    names = (*first.names, *second.names) if first.names != second.names else ("a", "b")
    one, other = VariantEstimate.of(first.returns[0]), VariantEstimate.of(second.returns[0])
    gap, scale = estimate_difference(one, other, ddof), math.sqrt(annualise or 1)
    margin = 0.0 if gap is None else gap.error * critical_value((1 - confidence) / 2, gap.degrees)
    pair = Panel(
        names=names, returns=(one.returns, other.returns), times=first.times or second.times
    )
    notes = [*first.notes, *second.notes, *sample_notes(dict(zip(names, (one, other))))]
    return DifferenceReport(
        **pair.facts(),
        notes=tuple(dict.fromkeys(notes)),
        ddof=ddof,
        annualise=annualise,
        confidence=confidence,
        significance=significance,
        name_a=names[0],
        name_b=names[1],
        sharpe_a=one.sharpe(ddof) * scale if one.varies else None,
        sharpe_b=other.sharpe(ddof) * scale if other.varies else None,
        difference=None if gap is None else gap.sharpe * scale,
        standard_error=None if gap is None else gap.error * scale,
        low=None if gap is None else (gap.sharpe - margin) * scale,
        high=None if gap is None else (gap.sharpe + margin) * scale,
        pvalue=None if gap is None else pvalue_either_way(gap),
    )


def _require_same_periods(a: Any, b: Any, first: Panel, second: Panel) -> None:
    """Periods are paired by position, so whatever labels they have must agree."""
    if first.periods != second.periods:
        raise InputError(f"`a` has {first.periods:,} periods and `b` {second.periods:,}. {_ALIGN}")
    if first.times and second.times:
        for row, (one, other) in enumerate(zip(first.times, second.times), 1):
            if one != other:
                raise InputError(
                    f"Period {row:,} is {format_time(one)} in `a` but {format_time(other)} in `b`."
                    f" {_ALIGN}"
                )
    elif hasattr(a, "iloc") and hasattr(b, "iloc"):
        if not a.index.equals(b.index):
            raise InputError(
                "`a` and `b` have different indexes. Give both the same index, in the same order,"
                " or pass lists to pair them by position."
            )
    elif any(note.code == "reordered" for note in (*first.notes, *second.notes)):
        raise InputError(
            "One series had to be put in time order, and the other has no dates to follow it. Give"
            " dates for both, or put both in time order first."
        )
