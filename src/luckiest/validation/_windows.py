"""Evidence from returns that exist already, with no model to run."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from luckiest._core import (
    InputError,
    Note,
    Option,
    Window,
    check_windows_apart,
    listed,
    parse_window,
    rows_between,
    window_rows,
)
from luckiest.data import Panel, analysis, panel_for
from luckiest.validation._evidence import (
    Evidence,
    FoldScore,
    Form,
    PassSetting,
    PassWindow,
    SeedRun,
    check_form,
    checked_rate,
    weigh,
)


class PassReturns(NamedTuple):
    """One pass: a series for each candidate and seed. The rest goes by the series' name."""

    pieces: list[Panel]  # two if the cascade was cut from the middle, and otherwise one
    candidates: Mapping[str, str]
    peak_exposures: Mapping[str, float]
    with_every_exposure: Collection[str]


def of_fixed_rules(pieces: list[Panel]) -> PassReturns:
    """A rule with nothing to train has no seeds, so each series is a candidate."""
    return PassReturns(pieces, {name: name for name in pieces[0].names}, {}, ())


def outside(panel: Panel, cascade: Window | None) -> list[Panel]:
    """What lies before the cascade, and what lies after it."""
    if cascade is None:
        return [panel]
    hole = rows_between(panel.require_times("A pass"), *parse_window("cascade", cascade))
    sides = [range(hole.start), range(max(hole.start, hole.stop), panel.periods)]
    if not any(sides):
        raise InputError(Option("test"), " lies wholly within ", Option("cascade"), ". Widen it.")
    return [panel.rows(side) for side in sides if side]


@analysis
def window_evidence(
    variants: Any,
    *,
    tail: Window,
    cascade: Window,
    annualise: float,
    overlap: int = 1,
    form: Form = "cascade-strict",
    test: Window | None = None,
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
        form: "cascade-strict" (the default), or "cascade-excluded", in which Pass B is judged on
            `test` with the cascade left out.
        test: Pass B's window in the cascade-excluded form; default None.

    >>> days = [f"2025-01-{day:02d}" for day in range(1, 11)]
    >>> rule = [0.01, 0.02, -0.01, 0.01, 0.0, 0.0, -0.02, 0.01, -0.01, 0.0]
    >>> (found,) = window_evidence({"date": days, "rule": rule}, annualise=365,
    ...                            tail="2025-01-07..2025-01-10", cascade="2025-01-01..2025-01-04")
    >>> round(found.pass_a_sharpe, 1), round(found.pass_b_sharpe, 1)
    (-7.4, 11.4)
    """
    annualise, overlap = checked_rate(annualise, overlap)
    check_form(form, test)
    panel = panel_for(variants, None, annualise)
    times = panel.require_times("A window")
    in_a = [panel.rows(window_rows("tail", tail, times))]
    if test is None:
        in_b = [panel.rows(window_rows("cascade", cascade, times))]
    else:
        in_b = outside(panel.rows(window_rows("test", test, times)), cascade)
    check_windows_apart(tail, cascade)
    pass_a, pass_b = of_fixed_rules(in_a), of_fixed_rules(in_b)
    return evidence_of(pass_a, pass_b, {}, annualise=annualise, overlap=overlap, form=form)


def evidence_of(
    pass_a: PassReturns,
    pass_b: PassReturns,
    folds: Mapping[str, Sequence[FoldScore]],
    *,
    annualise: float,
    overlap: int = 1,
    form: Form = "cascade-strict",
) -> tuple[Evidence, ...]:
    """Every candidate's evidence. `folds` go by the candidate's name."""
    annualise, overlap = checked_rate(annualise, overlap)
    # Piece by piece, since across the gap the times would show too few periods a year.
    in_a = [panel_for(piece, None, annualise) for piece in pass_a.pieces]
    in_b = [panel_for(piece, None, annualise) for piece in pass_b.pieces]
    runs_a, runs_b = _by_candidate(in_a, pass_a), _by_candidate(in_b, pass_b)
    if lopsided := sorted(set(runs_a) ^ set(runs_b)):
        raise InputError(
            f"These have returns in only one pass: {listed(lopsided)}. Add the other, or use ",
            Option("exclude"),
            ".",
        )
    window_a, window_b = _window(in_a), _window(in_b)
    if form == "cascade-excluded" and _overlap(window_a, window_b):
        raise InputError(Option("tail"), " and ", Option("test"), " overlap. Move one of them.")
    setting = PassSetting(
        annualise=annualise,
        overlap=overlap,
        pass_a=window_a,
        pass_b=window_b,
        form=form,
        dropped=in_a[0].dropped,
    )
    notes = tuple(dict.fromkeys(note for piece in in_a + in_b for note in piece.notes))
    if strangers := [name for name in folds if name not in runs_a]:
        notes += (Note("unused-folds", f"These have folds but no returns: {listed(strangers)}."),)
    return tuple(
        weigh(name, runs_a[name], runs_b[name], folds.get(name, ()), setting, notes=notes)
        for name in runs_a
    )


def _window(pieces: list[Panel]) -> PassWindow:
    times = [time for piece in pieces for time in piece.require_times("A pass")]
    return PassWindow(times[0], times[-1], len(times))


def _overlap(one: PassWindow, other: PassWindow) -> bool:
    return one.first <= other.last and other.first <= one.last


def _by_candidate(pieces: list[Panel], source: PassReturns) -> dict[str, list[SeedRun]]:
    for piece in pieces:
        piece.require_fractions("the drawdown")
    runs: dict[str, list[SeedRun]] = {}
    for at, name in enumerate(pieces[0].names):
        returns = [value for piece in pieces for value in piece.returns[at]]
        run = SeedRun(returns, source.peak_exposures.get(name), name in source.with_every_exposure)
        runs.setdefault(source.candidates[name], []).append(run)
    return runs
