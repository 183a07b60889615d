"""Has a Sharpe ratio faded through the history?

A Sharpe ratio that falls leaves the influence series high at first and low later, which is the
shape of the slowest cosine. If nothing changes, that cosine's coefficient is noise like the next
few, so its ratio to their root mean square follows Student's t.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import Any

from luckiest._core import number, periods_a_year, whole_number
from luckiest._numerics import USUAL_POWER, cosine_count, critical_value, upper_tail
from luckiest.data import Panel, PanelReport, analysis
from luckiest.sharpe._difference import influence_series, slow_swings
from luckiest.sharpe._estimate import LEAST_ERROR, MOST_COSINES, Estimate, VariantEstimate
from luckiest.sharpe._single import LEAST_PERIODS, sample_notes, single_panel

_MOST_PARTS = 8


@dataclass(frozen=True, kw_only=True, repr=False)
class DecayReport(PanelReport):
    """What `sharpe_decay` found. Ratios are annual if `annualise` was given, else per period.

    A figure is None if the returns that it rests on do not vary.

    Attributes:
        name: the strategy's own name, or "returns".
        ddof: what was taken from the number of periods in a Sharpe ratio's variance, 0 or 1.
        annualise: the periods in a year, or None if ratios are per period.
        significance: the level of the test behind `faded`, `power` and `detectable_fall`.
        sharpe: the Sharpe ratio of the whole history.
        first_half: the Sharpe ratio of its first half.
        second_half: the Sharpe ratio of its second half.
        parts: the Sharpe ratios of up to eight stretches of about equal length, oldest first.
        fall: how far the Sharpe ratio fell from the first period to the last, if it moved in a
            straight line. It is negative for a rise.
        standard_error: of `fall`.
        pvalue: the chance of a fall at least this large if the true ratio never changed.
        power: the chance that the test would show a steady fade from twice `sharpe` to 0, from 0
            to 1. None also if `sharpe` is not positive.
        detectable_fall: the steady fall that the test would show four times in five.
    """

    name: str
    ddof: int
    annualise: float | None
    significance: float
    sharpe: float | None
    first_half: float | None
    second_half: float | None
    parts: tuple[float | None, ...]
    fall: float | None
    standard_error: float | None
    pvalue: float | None
    power: float | None
    detectable_fall: float | None

    _headline = ("fall", "pvalue", "power")

    @property
    def faded(self) -> bool:
        """Whether the fall is more than luck: `pvalue` is at most `significance`."""
        return self.pvalue is not None and self.pvalue <= self.significance


@analysis
def sharpe_decay(
    returns: Any, *, annualise: float | None = None, significance: float = 0.05, ddof: int = 1
) -> DecayReport:
    """Has a strategy's Sharpe ratio faded through its history by more than luck?

    The test is one-sided, and allows for fat tails and serial dependence by the cosines of Lazarus,
    Lewis, Stock and Watson (2018). It misses most fades in a few years of data, so read `power`
    before taking comfort from it.

    Args:
        returns: one strategy's returns as fractions, oldest first and at least 12: a list, an
            array, a pandas or polars series, or a frame or Panel of one variant.
        annualise: the periods in a year, such as 252. Default: ratios are per period.
        significance: the level of the one-sided test, below 0.5. Default 0.05.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population's.

    >>> from random import Random
    >>> random = Random(0)
    >>> fading = [random.gauss(0.004 * (1 - day / 2000), 0.01) for day in range(2000)]
    >>> sharpe_decay(fading, annualise=252).faded
    True
    """
    annualise = periods_a_year(annualise)
    significance = number("significance", significance, above=1e-12, below=0.5)
    ddof = whole_number("ddof", ddof, 0, 1)
    panel = single_panel(returns, "returns", annualise)
    report = decay_of(
        VariantEstimate.of(panel.returns[0]),
        panel.names[0],
        panel.times,
        annualise=annualise,
        significance=significance,
        ddof=ddof,
    )
    assert report is not None  # a short history has been refused
    return replace(report, notes=(*panel.notes, *report.notes))


def decay_of(
    variant: VariantEstimate,
    name: str,
    times: tuple[datetime, ...] | None,
    *,
    annualise: float | None,
    significance: float,
    ddof: int,
) -> DecayReport | None:
    """`sharpe_decay`, given checked options. None if the history is too short."""
    periods, scale = len(variant.returns), math.sqrt(annualise or 1)
    if periods < LEAST_PERIODS:
        return None

    def sharpes_of_parts(count: int) -> tuple[float | None, ...]:
        edges = [periods * part // count for part in range(count + 1)]
        parts = [VariantEstimate.of(variant.returns[start:stop]) for start, stop in pairwise(edges)]
        return tuple(part.sharpe(ddof) * scale if part.varies else None for part in parts)

    fall = _steady_fall(variant) if variant.varies else None
    power = detectable = None
    if fall is not None:
        critical_t = critical_value(significance, fall.degrees)
        detectable = fall.error * (critical_t + critical_value(1 - USUAL_POWER, fall.degrees))
        if variant.mean > 0:
            power = upper_tail(critical_t - 2 * variant.sharpe(ddof) / fall.error, fall.degrees)
    first_half, second_half = sharpes_of_parts(2)
    return DecayReport(
        **Panel(names=(name,), returns=(variant.returns,), times=times).facts(),
        notes=tuple(sample_notes({name: variant})),
        name=name,
        ddof=ddof,
        annualise=annualise,
        significance=significance,
        sharpe=variant.sharpe(ddof) * scale if variant.varies else None,
        first_half=first_half,
        second_half=second_half,
        parts=sharpes_of_parts(max(2, min(_MOST_PARTS, periods // LEAST_PERIODS))),
        fall=None if fall is None else fall.sharpe * scale,
        standard_error=None if fall is None else fall.error * scale,
        pvalue=None if fall is None else upper_tail(fall.sharpe / fall.error, fall.degrees),
        power=power,
        detectable_fall=None if detectable is None else detectable * scale,
    )


def _steady_fall(variant: VariantEstimate) -> Estimate:
    """The per-period fall, from first to last, of the straight line that gives the same cosine."""
    influence = influence_series(variant)
    periods = len(influence)
    degrees = min(cosine_count(periods, variant.block_length, MOST_COSINES), periods - 2)
    slowest, *others = slow_swings(influence, degrees + 1)
    noise = math.hypot(*others) * math.sqrt(_end_heaviness(influence) / degrees)
    # A line that falls by d has a slowest coefficient of d sqrt(8 periods) / pi^2.
    to_fall = math.pi**2 / math.sqrt(8 * periods)
    return Estimate(slowest * to_fall, max(noise * to_fall, LEAST_ERROR), degrees)


def _end_heaviness(influence: Sequence[float]) -> float:
    """How many times the others' variance the slowest cosine has, and at least 1.

    It weighs the two ends of the history most, so it is the noisier when they are the wilder. Its
    square is (1 + cos 2x) / periods, so the excess is the second coefficient of the squares.
    """
    squares = [value * value for value in influence]
    excess = slow_swings(squares, 2)[1] * math.sqrt(len(squares) / 2)
    return 1 + excess / math.fsum(squares) if excess > 0 else 1.0
