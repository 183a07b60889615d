"""Tests of a difference between two strategies' Sharpe ratios, and of decay in a Sharpe ratio."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from luckiest._core import InputError, Note, format_time, listed
from luckiest._numerics import USUAL_POWER, cosine_count, critical_value, upper_tail
from luckiest._sweep import (
    MAX_COSINES,
    MIN_ERROR,
    Estimate,
    Settings,
    Sweep,
    VariantEstimate,
    estimate_difference,
    ewc_coefficients,
    influence_series,
    two_sided_pvalue,
)
from luckiest.data import Panel, PanelReport, analysis, panel_for

_ALIGN_ADVICE = (
    'Give both on the same periods. In pandas, `a, b = a.align(b, join="inner")` keeps the periods'
    " that they share."
)

# `DecayReport.parts` has one subperiod for every 12 periods, but at least 2 and at most 8.
_PERIODS_PER_SUBPERIOD = 12
_MAX_SUBPERIODS = 8

MIN_TEST_PERIODS = 12  # both tests need at least this many periods


@dataclass(frozen=True, kw_only=True, repr=False)
class DifferenceReport(PanelReport):
    """What `sharpe_difference` found. Ratios are annual if `annualise` was given, else per period.

    `difference`, `standard_error`, `low`, `high` and `pvalue` are None if the returns of either
    strategy do not vary.

    Attributes:
        ddof: 1 for sample standard deviations, or 0 for population standard deviations.
        annualise: the periods in a year, or None if ratios are per period.
        confidence: the coverage of the interval from `low` to `high`.
        significance: the level of the test behind `differs`.
        name_a: the first strategy's name, such as its column's. It is "a" if the series has no
            name, or if both series have the same name.
        name_b: the second strategy's name, such as its column's. It is "b" if the series has no
            name, or if both series have the same name.
        sharpe_a: the first strategy's Sharpe ratio, or None if its returns do not vary.
        sharpe_b: the second strategy's Sharpe ratio, or None if its returns do not vary.
        difference: `sharpe_a` minus `sharpe_b`.
        standard_error: the standard error of `difference`.
        low: the lower end of the interval for the true difference.
        high: the upper end of the interval for the true difference.
        pvalue: the two-sided p-value, under the null hypothesis that the true ratios are equal.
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
        """Whether the difference is significant: `pvalue` is at most `significance`."""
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
    """Do two strategies on the same periods differ significantly in Sharpe ratio?

    The standard error follows the delta method of Ledoit and Wolf (2008), and accounts for the
    strategies' correlation, for fat tails and for serial dependence. In place of that paper's
    kernel estimate or bootstrap, this test uses the equal-weighted cosine (EWC) estimate of
    long-run variance, and Student's t. So its p-values differ from the paper's.

    The test assumes that both strategies were chosen beforehand. If one is the best of many, use
    `compare`.

    Args:
        a: the first strategy's returns as fractions, for at least 12 periods: a list, an array, a
            pandas or polars series, or a frame or Panel of one variant.
        b: the second strategy's returns, on the same periods. Dates or indexes that differ from
            those of `a` are refused.
        annualise: the periods in a year, such as 252. Default: ratios are per period.
        confidence: the coverage of the two-sided interval from `low` to `high`. Default 0.95.
        significance: the level of the two-sided test, below 0.5. Default 0.05.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population
            standard deviation.

    >>> from random import Random
    >>> random = Random(0)
    >>> old = [random.gauss(0.0005, 0.01) for _ in range(1000)]
    >>> new = [day + random.gauss(0.0003, 0.002) for day in old]
    >>> sharpe_difference(new, old, annualise=252).differs
    True
    """
    settings = Settings(
        annualise=annualise, confidence=confidence, significance=significance, ddof=ddof
    ).checked()
    first = _single_panel(a, "a", settings.annualise)
    second = _single_panel(b, "b", settings.annualise)
    _require_same_periods(a, b, first, second)
    if first.in_excess != second.in_excess:
        raise InputError("A risk-free rate was subtracted from only one series. Give it for both.")
    return _difference_report(first, second, settings)


def _difference_report(first: Panel, second: Panel, settings: Settings) -> DifferenceReport:
    """The report of `sharpe_difference`, for two panels of one variant on the same periods."""
    names = (*first.names, *second.names) if first.names != second.names else ("a", "b")
    one, other = VariantEstimate(first.returns[0]), VariantEstimate(second.returns[0])
    estimate = estimate_difference(one, other, settings.ddof)
    difference = standard_error = low = high = pvalue = None
    if estimate is not None:
        per_period_gap, scale = estimate.sharpe, settings.scale
        margin = estimate.error * critical_value((1 - settings.confidence) / 2, estimate.degrees)
        difference, standard_error = per_period_gap * scale, estimate.error * scale
        low, high = (per_period_gap - margin) * scale, (per_period_gap + margin) * scale
        pvalue = two_sided_pvalue(estimate)
    pair = Panel(
        names=names, returns=(one.returns, other.returns), times=first.times or second.times
    )
    notes = [*first.notes, *second.notes, *_sample_notes(dict(zip(names, (one, other))))]
    return DifferenceReport(
        **pair.facts(),  # the fields that describe the data, such as its length and its dates
        notes=tuple(dict.fromkeys(notes)),
        ddof=settings.ddof,
        annualise=settings.annualise,
        confidence=settings.confidence,
        significance=settings.significance,
        name_a=names[0],
        name_b=names[1],
        sharpe_a=settings.reported_sharpe(one),
        sharpe_b=settings.reported_sharpe(other),
        difference=difference,
        standard_error=standard_error,
        low=low,
        high=high,
        pvalue=pvalue,
    )


def _require_same_periods(a: Any, b: Any, first: Panel, second: Panel) -> None:
    """Refuse two series whose lengths, dates or indexes differ, since the test pairs by position.

    `a` and `b` are the series as the user gave them, and `first` and `second` are their panels.
    """
    if first.periods != second.periods:
        raise InputError(
            f"`a` has {first.periods:,} periods and `b` {second.periods:,}. {_ALIGN_ADVICE}"
        )
    if first.times and second.times:
        for row, (one, other) in enumerate(zip(first.times, second.times), 1):
            if one != other:
                raise InputError(
                    f"Period {row:,} is {format_time(one)} in `a` but {format_time(other)} in `b`."
                    f" {_ALIGN_ADVICE}"
                )
    elif hasattr(a, "iloc") and hasattr(b, "iloc"):
        if not a.index.equals(b.index):
            raise InputError(
                "`a` and `b` have different indexes. Give both the same index, in the same order,"
                " or pass lists to pair them by position."
            )
    elif first.reordered or second.reordered:
        raise InputError(
            "One series had to be put in time order, but the other has no dates to sort by, so"
            " their periods cannot be paired. Give dates for both, or put both in time order first."
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class DecayReport(PanelReport):
    """What `sharpe_decay` found. Ratios are annual if `annualise` was given, else per period.

    A figure is None if the returns from which it is computed do not vary.

    Attributes:
        name: the strategy's name, such as its column's, or "returns" if the series has no name.
        ddof: 1 for sample standard deviations, or 0 for population standard deviations.
        annualise: the periods in a year, or None if ratios are per period.
        significance: the level of the test behind `faded`, `power` and `detectable_fall`.
        sharpe: the Sharpe ratio of the whole history.
        first_half: the Sharpe ratio of the first half of the history.
        second_half: the Sharpe ratio of the second half of the history.
        parts: the Sharpe ratios of two to eight subperiods of about equal length, oldest first.
        fall: how far a linear trend in the Sharpe ratio falls from the first period to the last.
            It is negative if the ratio rises.
        standard_error: the standard error of `fall`.
        pvalue: the one-sided p-value, under the null hypothesis that the true ratio is constant.
        power: the chance, from 0 to 1, that the test would detect the complete decay of the edge.
            In that scenario the true ratio falls linearly from twice `sharpe` to 0, and so averages
            `sharpe`. None unless `sharpe` is positive.
        detectable_fall: the smallest linear decay that the test detects with 80% power.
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
        """Whether the decay is significant: `pvalue` is at most `significance`."""
        return self.pvalue is not None and self.pvalue <= self.significance

    @property
    def _is_nearly_significant(self) -> bool:
        """Whether the decay is borderline: `pvalue` is one to two times `significance`."""
        return self.pvalue is not None and self.significance < self.pvalue <= 2 * self.significance


@analysis
def sharpe_decay(
    returns: Any, *, annualise: float | None = None, significance: float = 0.05, ddof: int = 1
) -> DecayReport:
    """Has a strategy's Sharpe ratio decayed significantly over its history?

    The test is one-sided. To account for fat tails and serial dependence, it uses the
    equal-weighted cosine (EWC) estimate of long-run variance, from Lazarus, Lewis, Stock and Watson
    (2018). The test has little power on a few years of data, so read `power` before you conclude
    that there is no decay.

    Args:
        returns: one strategy's returns as fractions, oldest first, for at least 12 periods: a list,
            an array, a pandas or polars series, or a frame or Panel of one variant.
        significance: the level of the one-sided test, below 0.5. Default 0.05.
        annualise, ddof: as for `sharpe_difference`.

    >>> from random import Random
    >>> random = Random(0)
    >>> decaying = [random.gauss(0.004 * (1 - day / 2000), 0.01) for day in range(2000)]
    >>> sharpe_decay(decaying, annualise=252).faded
    True
    """
    settings = Settings(annualise=annualise, significance=significance, ddof=ddof).checked()
    panel = _single_panel(returns, "returns", settings.annualise)
    report = decay_of(Sweep(panel, settings), panel.names[0])
    return replace(report, notes=(*panel.notes, *report.notes))


def decay_of(sweep: Sweep, name: str) -> DecayReport:
    """The decay test of one variant, net of any benchmark. It needs `MIN_TEST_PERIODS` periods."""
    variant = sweep.leads[name]  # a variant's *lead* is its returns net of any benchmark
    settings = sweep.settings
    periods = len(variant.returns)
    scale, ddof = settings.scale, settings.ddof

    def subperiod_sharpes(count: int) -> tuple[float | None, ...]:
        edges = [periods * part // count for part in range(count + 1)]
        parts = [VariantEstimate(variant.returns[start:stop]) for start, stop in pairwise(edges)]
        return tuple(map(settings.reported_sharpe, parts))

    fall = standard_error = pvalue = power = detectable = None
    if variant.varies:
        per_period_fall, error, degrees = _linear_decay(variant)
        fall, standard_error = per_period_fall * scale, error * scale
        pvalue = upper_tail(per_period_fall / error, degrees)
        critical_t = critical_value(settings.significance, degrees)
        power_quantile = critical_value(1 - USUAL_POWER, degrees)  # the 80th percentile of t
        detectable = error * (critical_t + power_quantile) * scale
        if variant.mean > 0:
            power = upper_tail(critical_t - 2 * variant.sharpe(ddof) / error, degrees)
    first_half, second_half = subperiod_sharpes(2)
    return DecayReport(
        **Panel(names=(name,), returns=(variant.returns,), times=sweep.in_sample.times).facts(),
        notes=tuple(_sample_notes({name: variant})),
        name=name,
        ddof=ddof,
        annualise=settings.annualise,
        significance=settings.significance,
        sharpe=settings.reported_sharpe(variant),
        first_half=first_half,
        second_half=second_half,
        parts=subperiod_sharpes(max(2, min(_MAX_SUBPERIODS, periods // _PERIODS_PER_SUBPERIOD))),
        fall=fall,
        standard_error=standard_error,
        pvalue=pvalue,
        power=power,
        detectable_fall=detectable,
    )


def _linear_decay(variant: VariantEstimate) -> Estimate:
    """The linear decay of the per-period Sharpe ratio from first period to last, with its error.

    1. The influence series holds each period's first-order effect on the Sharpe ratio. We take its
       discrete cosine transform. If the ratio decays, the series is high at first and low later,
       like the first (lowest-frequency) cosine.
    2. So we find the straight line that has the same first cosine coefficient as the series. The
       estimate is how far that line falls.
    3. If the ratio is constant, the first coefficient and the next few are all noise of the same
       size. So the root mean square of the next few coefficients estimates the standard error of
       the first coefficient. This is the equal-weighted cosine (EWC) estimate. The first
       coefficient divided by this standard error follows Student's t.
    """
    influence = influence_series(variant)
    periods = len(influence)
    degrees = min(cosine_count(periods, variant.block_length, MAX_COSINES), periods - 2)
    first, *others = ewc_coefficients(influence, degrees + 1)
    first_error = math.hypot(*others) * math.sqrt(_heteroskedasticity_factor(influence) / degrees)
    # A line that falls by d has a first coefficient of d * sqrt(8 * periods) / pi^2.
    coefficient_to_decay = math.pi**2 / math.sqrt(8 * periods)
    return Estimate(
        first * coefficient_to_decay, max(first_error * coefficient_to_decay, MIN_ERROR), degrees
    )


def _heteroskedasticity_factor(influence: Sequence[float]) -> float:
    """The ratio of the first cosine coefficient's variance to the other coefficients', at least 1.

    The first cosine gives most weight to the two ends of the history, so its coefficient is noisier
    when volatility is higher there. To find how much noisier, write the first cosine as cos x, with
    x running from 0 to pi over the history. A period's variance then enters the coefficient's
    variance with a weight of (1 + cos 2x) / periods. So the ratio is

        1 + sum(influence^2 cos 2x) / sum(influence^2).

    Since cos 2x is the second cosine, the numerator is the second cosine coefficient of the squared
    influence series, times sqrt(periods / 2).
    """
    squares = [value * value for value in influence]
    numerator = ewc_coefficients(squares, 2)[1] * math.sqrt(len(squares) / 2)
    return 1 + numerator / math.fsum(squares) if numerator > 0 else 1.0


def _single_panel(series: Any, argument: str, annualise: float | None) -> Panel:
    """The series as a panel of one variant.

    `argument` is the name of the parameter that received the series. It is used in error messages,
    and as the variant's name if the series has none.
    """
    try:
        panel = panel_for(series, None, annualise)
    except InputError as error:
        raise InputError(f"In `{argument}`: ", *error.args) from None
    if len(panel.names) > 1:
        raise InputError(f"`{argument}` must be one series, not {len(panel.names):,}. Pick one.")
    if panel.benchmarks:
        raise InputError(f"`{argument}` has a benchmark, which this test cannot use. Leave it out.")
    if panel.periods < MIN_TEST_PERIODS:
        raise InputError(
            f"This test needs at least {MIN_TEST_PERIODS} periods, and `{argument}` has"
            f" {panel.periods}. Give a longer history."
        )
    is_table = isinstance(series, Panel | Mapping) or hasattr(series, "columns")
    has_name = is_table or getattr(series, "name", None) not in (None, "")
    return panel if has_name else replace(panel, names=(argument,))


def _sample_notes(variants: Mapping[str, VariantEstimate]) -> list[Note]:
    """A note that explains why a test of these series is undefined or only approximate."""
    if flat := [name for name, variant in variants.items() if not variant.varies]:
        text = f"These do not vary, so there is no Sharpe ratio to test: {listed(flat)}."
        return [Note("no-variation", text)]
    periods = min(len(variant.returns) for variant in variants.values())
    text = f"With {periods} periods, the test is a rough approximation."
    return [Note("few-periods", text)] if periods < 30 else []
