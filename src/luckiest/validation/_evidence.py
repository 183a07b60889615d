"""From a candidate's test returns to the figures that the gates judge."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from statistics import correlation, median
from typing import Any, NamedTuple

from luckiest._core import (
    InputError,
    Note,
    Option,
    Window,
    check_windows_apart,
    listed,
    number,
    periods_a_year,
    whole_number,
    window_rows,
)
from luckiest._numerics import percentile, ranks
from luckiest.data import Floats, Panel, panel_for
from luckiest.sharpe import Estimate, drawdown_of, estimate
from luckiest.validation._runs import PassRuns

LEAST_FOLDS = 4  # with three, a perfect rank correlation is one chance in six

Folds = Sequence[tuple[float, float]]  # each fold's objective and Sharpe ratio


@dataclass(frozen=True)
class Span:
    """The rows that a pass was tested on."""

    first: datetime
    last: datetime
    periods: int


@dataclass(frozen=True, kw_only=True)
class Setting:
    """How the evidence was gathered."""

    annualise: float
    overlap: int
    pass_a: Span
    pass_b: Span
    dropped: tuple[str, ...] = ()  # left out for missing cells; they were still tried
    notes: tuple[Note, ...] = ()

    _detail = ("notes",)


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What is known of one candidate. Sharpe ratios are annual; None or NaN is no evidence."""

    name: str
    pass_a_sharpe: float | None = None  # the median over seeds
    pass_b_sharpe: float | None = None
    pass_b_p10: float | None = None
    max_drawdown: float | None = None  # a fraction, of either sign; the worst of all runs
    fold_correlation: float | None = None
    flags: Sequence[str] | None = None  # empty if checked and clean
    gross_exposure: float | None = None  # the largest, as a multiple of capital
    pass_a_error: float | None = None  # standard errors
    pass_b_error: float | None = None
    pass_b_degrees: float | None = None
    pass_a_periods: float | None = None
    pass_b_periods: float | None = None
    fold_sharpe: float | None = None  # the median over folds
    seeds: int | None = None
    folds: int | None = None
    setting: Setting | None = None

    _detail = ("setting",)


class Run(NamedTuple):
    returns: Floats
    exposures: Floats | None = None


def checked_rate(annualise: float | None, overlap: int) -> tuple[float, int]:
    if annualise is None:
        raise InputError("The passes use annual Sharpe ratios. Give ", Option("annualise"), ".")
    return number("annualise", periods_a_year(annualise)), whole_number("overlap", overlap, 1)


def annual_estimate(returns: Floats, annualise: float, overlap: int) -> Estimate:
    """A return booked `overlap` times is not that many bets. A run with no trade scores 0."""
    found, scale = estimate(returns), math.sqrt(annualise / overlap)
    if found is None:
        return Estimate(0.0, math.nan, math.inf)
    return Estimate(found.sharpe * scale, found.error * scale, found.degrees)


def weigh(
    name: str, a: Sequence[Run], b: Sequence[Run], folds: Folds, setting: Setting
) -> Evidence:
    """One candidate's evidence, from its runs in each pass, one for each seed."""
    if min(len(run.returns) for run in (*a, *b)) < 4:
        raise InputError("A pass needs at least 4 periods to test on. Widen its window.")
    found_a, found_b = (
        sorted(annual_estimate(run.returns, setting.annualise, setting.overlap) for run in runs)
        for runs in (a, b)
    )
    booked = [[x / setting.overlap for x in run.returns] for run in (*a, *b)]
    lost_all = any(min(*run, *accumulate(run)) <= -1 for run in booked)
    exposures = [max(map(abs, run.exposures)) for run in (*a, *b) if run.exposures]
    return Evidence(
        name=name,
        pass_a_sharpe=median(found.sharpe for found in found_a),
        pass_b_sharpe=median(found.sharpe for found in found_b),
        pass_b_p10=percentile([found.sharpe for found in found_b], 0.1) if len(b) > 1 else None,
        max_drawdown=max(map(drawdown_of, booked)),
        fold_correlation=_rank_correlation(folds),
        flags=("OVER_CAPITAL",) * lost_all,
        gross_exposure=max(exposures, default=None),
        pass_a_error=_typical([found.error for found in found_a]),
        pass_b_error=_typical([found.error for found in found_b]),
        pass_b_degrees=min(found.degrees for found in found_b),
        pass_a_periods=setting.pass_a.periods,
        pass_b_periods=setting.pass_b.periods,
        fold_sharpe=_typical([sharpe for _, sharpe in folds]),
        seeds=len(b),
        folds=len(folds),
        setting=setting,
    )


def _typical(values: list[float]) -> float | None:
    known = [value for value in values if value == value]
    return median(known) if known else None


def _rank_correlation(folds: Folds) -> float | None:
    if len(folds) < LEAST_FOLDS or any(value != value for pair in folds for value in pair):
        return None
    objectives, sharpes = map(ranks, zip(*folds))
    if min(len(set(objectives)), len(set(sharpes))) < 2:
        return None
    return round(correlation(objectives, sharpes), 12)  # exactly 0.5 must not pass by rounding


def span_of(times: Sequence[datetime]) -> Span:
    return Span(times[0], times[-1], len(times))


def window_evidence(
    variants: Any, *, tail: Window, cascade: Window, annualise: float, overlap: int = 1
) -> tuple[Evidence, ...]:
    """How did fixed rules, with nothing to train, do in the two windows?

    `variants` need times. Sharpe ratios come out annual. `overlap` is how many periods each
    return spans when it is booked in every period. Pass the result to `promote`.

    >>> days = [f"2025-01-{day:02d}" for day in range(1, 11)]
    >>> rule = [0.01, 0.02, -0.01, 0.01, 0.0, 0.0, -0.02, 0.01, -0.01, 0.0]
    >>> (found,) = window_evidence({"date": days, "rule": rule}, annualise=365,
    ...                            tail="2025-01-07..2025-01-10", cascade="2025-01-01..2025-01-04")
    >>> round(found.pass_a_sharpe, 1), round(found.pass_b_sharpe, 1)
    (-7.4, 11.4)
    """
    panel = panel_for(variants, None, checked_rate(annualise, overlap)[0])
    times = panel.require_times("A window")
    windows = [window_rows("tail", tail, times), window_rows("cascade", cascade, times)]
    check_windows_apart(tail, cascade)
    passes = [PassRuns.of_fixed_rules(panel.rows(rows)) for rows in windows]
    return evidence_of(passes, {}, annualise=annualise, overlap=overlap)


def evidence_of(
    passes: list[PassRuns], folds: Mapping[str, Folds], *, annualise: float, overlap: int
) -> tuple[Evidence, ...]:
    """Every candidate's evidence, from the series of passes A and B."""
    annualise, overlap = checked_rate(annualise, overlap)
    panels = [panel_for(runs.returns, None, annualise) for runs in passes]
    a, b = (_by_candidate(panel, runs) for panel, runs in zip(panels, passes))
    if lopsided := sorted(set(a) ^ set(b)):
        raise InputError(
            f"These have returns in only one pass: {listed(lopsided)}. Add the other, or use ",
            Option("exclude"),
            ".",
        )
    spans = [span_of(panel.require_times("A pass")) for panel in panels]
    notes = tuple(dict.fromkeys(note for panel in panels for note in panel.notes))
    if strangers := [name for name in folds if name not in a]:
        notes += (Note("unused-folds", f"These have folds but no returns: {listed(strangers)}."),)
    setting = Setting(
        annualise=annualise,
        overlap=overlap,
        pass_a=spans[0],
        pass_b=spans[1],
        dropped=panels[0].dropped,
        notes=notes,
    )
    return tuple(weigh(name, a[name], b[name], folds.get(name, ()), setting) for name in a)


def _by_candidate(panel: Panel, runs: PassRuns) -> dict[str, list[Run]]:
    panel.require_fractions("the drawdown")
    exposures = dict(zip(runs.exposures.names, runs.exposures.returns)) if runs.exposures else {}
    grouped: dict[str, list[Run]] = {}
    for name, returns in zip(panel.names, panel.returns):
        grouped.setdefault(runs.candidate_of[name], []).append(Run(returns, exposures.get(name)))
    return grouped
