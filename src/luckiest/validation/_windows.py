"""Evidence from returns that exist already, with no model to run."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from luckiest._core import (
    InputError,
    Note,
    Option,
    Window,
    check_windows_apart,
    listed,
    window_rows,
)
from luckiest.data import Floats, Panel, panel_for
from luckiest.validation._evidence import (
    Evidence,
    FoldScore,
    PassSetting,
    SeedRun,
    checked_rate,
    weigh,
    window_of,
)


class PassReturns(NamedTuple):
    """One pass: a series for each candidate and seed. The mappings go by the series' name."""

    panel: Panel
    candidates: Mapping[str, str]
    exposures: Mapping[str, Floats]


def of_fixed_rules(panel: Panel) -> PassReturns:
    """A rule with nothing to train has no seeds, so each series is a candidate."""
    return PassReturns(panel, candidates={name: name for name in panel.names}, exposures={})


def window_evidence(
    variants: Any, *, tail: Window, cascade: Window, annualise: float, overlap: int = 1
) -> tuple[Evidence, ...]:
    """How did fixed rules, with nothing to train, do in the two windows?

    Pass the result to `promote`. From the article "Dual-pass OOS: one backtest is not enough".

    Args:
        variants: each rule's returns, with their times: a `Panel`, a frame or a mapping.
        tail: Pass A's window, at the end of the history, as "FROM..TO" or a pair of dates. Both
            ends are included.
        cascade: Pass B's window, an earlier regime, in the same form.
        annualise: periods in a year, such as 252.
        overlap: how many periods each return spans, if it is booked in every one; default 1.

    >>> days = [f"2025-01-{day:02d}" for day in range(1, 11)]
    >>> rule = [0.01, 0.02, -0.01, 0.01, 0.0, 0.0, -0.02, 0.01, -0.01, 0.0]
    >>> (found,) = window_evidence({"date": days, "rule": rule}, annualise=365,
    ...                            tail="2025-01-07..2025-01-10", cascade="2025-01-01..2025-01-04")
    >>> round(found.pass_a_sharpe, 1), round(found.pass_b_sharpe, 1)
    (-7.4, 11.4)
    """
    annualise, overlap = checked_rate(annualise, overlap)
    panel = panel_for(variants, None, annualise)
    times = panel.require_times("A window")
    pass_a = of_fixed_rules(panel.rows(window_rows("tail", tail, times)))
    pass_b = of_fixed_rules(panel.rows(window_rows("cascade", cascade, times)))
    check_windows_apart(tail, cascade)
    return evidence_of(pass_a, pass_b, {}, annualise=annualise, overlap=overlap)


def evidence_of(
    pass_a: PassReturns,
    pass_b: PassReturns,
    folds: Mapping[str, Sequence[FoldScore]],
    *,
    annualise: float,
    overlap: int = 1,
) -> tuple[Evidence, ...]:
    """Every candidate's evidence. `folds` go by the candidate's name."""
    annualise, overlap = checked_rate(annualise, overlap)
    panel_a = panel_for(pass_a.panel, None, annualise)
    panel_b = panel_for(pass_b.panel, None, annualise)
    runs_a, runs_b = _by_candidate(panel_a, pass_a), _by_candidate(panel_b, pass_b)
    if lopsided := sorted(set(runs_a) ^ set(runs_b)):
        raise InputError(
            f"These have returns in only one pass: {listed(lopsided)}. Add the other, or use ",
            Option("exclude"),
            ".",
        )
    setting = PassSetting(
        annualise=annualise,
        overlap=overlap,
        pass_a=window_of(panel_a.require_times("A pass")),
        pass_b=window_of(panel_b.require_times("A pass")),
        dropped=panel_a.dropped,
    )
    notes = tuple(dict.fromkeys(panel_a.notes + panel_b.notes))
    if strangers := [name for name in folds if name not in runs_a]:
        notes += (Note("unused-folds", f"These have folds but no returns: {listed(strangers)}."),)
    return tuple(
        weigh(name, runs_a[name], runs_b[name], folds.get(name, ()), setting, notes)
        for name in runs_a
    )


def _by_candidate(panel: Panel, source: PassReturns) -> dict[str, list[SeedRun]]:
    panel.require_fractions("the drawdown")
    runs: dict[str, list[SeedRun]] = {}
    for name, returns in zip(panel.names, panel.returns):
        run = SeedRun(returns, source.exposures.get(name))
        runs.setdefault(source.candidates[name], []).append(run)
    return runs
