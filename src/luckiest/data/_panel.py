"""Checked returns, ready for any analysis."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypedDict

from luckiest._core import InputError, Note, Option, Report, counted, listed, observed_rate, quoted
from luckiest.data._plausibility import looks_like_percent, percent_error
from luckiest.data._table import Column, Floats, find, floats


@dataclass(frozen=True, kw_only=True, repr=False)
class PanelReport(Report):
    """A report that opens with what was read.

    Attributes:
        variants: how many variants were read.
        periods: how many periods each has.
        first_time: the time of the first period, or None if the data has no dates.
        last_time: the time of the last period, or None.
        observed_periods_a_year: the periods in a year as the times show them, or None.
    """

    variants: int
    periods: int
    first_time: datetime | None
    last_time: datetime | None
    observed_periods_a_year: float | None


class Facts(TypedDict):
    variants: int
    periods: int
    first_time: datetime | None
    last_time: datetime | None
    observed_periods_a_year: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Panel:
    """Returns of several variants over the same periods, oldest first.

    Make one with `read_csv` or `as_panel`.

    Attributes:
        names: the variants' names, in the order given.
        returns: one series for each name: each period's return, as a fraction.
        times: each period's time, or None if the data has no dates.
        notes: what was dropped, filled, converted or reordered on the way.
        dropped: variants left out for missing cells. They still count as trials.
        spans: the rows of each variant's own history, or None if all have every row.
        benchmark_name: the name of the benchmark, or None.
        benchmark: the benchmark's return in each period, as a fraction, or None.
        risk_free_annual: a fraction a year that comes off once the periods in a year are known.
        in_excess: whether a risk-free rate has come off.
        is_export: whether the data came from a file or a frame.
        scale_stated: whether the user has said that the values are percent or fractions.
        labels: the user's own column label, by name, where it is not the name itself.
        parameters: each variant's parameters, by name. Empty when none are known.
        other_trials: how many more variants were tried, which have no returns here.
        adaptive: whether the source says that an optimiser chose the variants.
        unseen: the rows that the search never saw, or None.

    >>> from luckiest import as_panel
    >>> as_panel({"fast": [0.01, -0.02, 0.0], "slow": [0.0, 0.01, -0.01]})
    Panel(2 variants, 3 periods)
    """

    names: tuple[str, ...]
    returns: tuple[Floats, ...]
    times: tuple[datetime, ...] | None = None
    notes: tuple[Note, ...] = ()
    dropped: tuple[str, ...] = ()
    spans: tuple[range, ...] | None = None
    benchmark_name: str | None = None
    benchmark: Floats | None = None
    risk_free_annual: float | None = None
    in_excess: bool = False
    is_export: bool = False
    scale_stated: bool = False
    labels: Mapping[str, Hashable] = field(default_factory=dict)
    parameters: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    other_trials: int = 0
    adaptive: bool = False
    unseen: range | None = None

    @property
    def periods(self) -> int:
        """How many periods each variant has."""
        return len(self.returns[0])

    @property
    def trials(self) -> int:
        """How many variants are known to have been tried, with returns here or not."""
        return len(self.names) + len(self.dropped) + self.other_trials

    def __repr__(self) -> str:
        return f"Panel({counted(len(self.names), 'variant')}, {counted(self.periods, 'period')})"

    def facts(self) -> Facts:
        times = self.times or ()
        return Facts(
            variants=len(self.names),
            periods=self.periods,
            first_time=times[0] if times else None,
            last_time=times[-1] if times else None,
            observed_periods_a_year=observed_rate(times),
        )

    def noted(self, *notes: Note) -> Panel:
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))

    def rows(self, rows: range) -> Panel:
        """Only these consecutive periods."""
        part = slice(rows.start, rows.stop)
        return replace(
            self,
            returns=tuple(series[part] for series in self.returns),
            times=self.times and self.times[part],
            benchmark=self.benchmark and self.benchmark[part],
        )

    def against(self, benchmark: str | None) -> Panel:
        """Set one column aside as the benchmark, so that it is neither a variant nor a trial."""
        if benchmark is None or str(benchmark).casefold() == str(self.benchmark_name).casefold():
            return self
        try:
            at = find([Column(name, ()) for name in self.names], "benchmark", benchmark)
        except InputError:
            raise InputError(
                f"The benchmark {quoted(benchmark)} is not among {listed(self.names, 12)}. To keep"
                " a column that is not a variant, give ",
                Option("benchmark"),
                " to read_csv or as_panel.",
            ) from None
        if len(self.names) == 1:
            raise InputError("There is no variant beside the benchmark. Add one.")
        return replace(
            self,
            names=self.names[:at] + self.names[at + 1 :],
            returns=self.returns[:at] + self.returns[at + 1 :],
            benchmark_name=self.names[at],
            benchmark=self.returns[at],
        )

    def at_rate(self, annualise: float | None) -> Panel:
        """Take off any annual risk-free rate, and hold `annualise` against the times."""
        panel = (
            self if self.risk_free_annual is None else self._less(self.risk_free_annual, annualise)
        )
        observed = observed_rate(self.times or ())
        if annualise is None or observed is None or abs(observed / annualise - 1) <= 0.1:
            return panel
        text = (
            f"The times show {observed:,.0f} periods a year, but annual figures use {annualise:g}."
        )
        if not observed < annualise <= 366:
            return panel.noted(Note("rate-mismatch", text))
        advice = " If days without a trade have no row, add them with "
        options = Option("calendar", "weekdays"), " and ", Option("missing", "zero")
        return panel.noted(Note("rate-mismatch", text, advice, *options, "."))

    def _less(self, annual: float, annualise: float | None) -> Panel:
        if annualise is None:
            raise InputError(
                Option("risk_free_annual"),
                " needs the periods in a year: add ",
                Option("annualise"),
                ".",
            )
        self.require_fractions("the risk-free rate")
        rate = math.expm1(math.log1p(annual) / annualise)
        text = f"Returns are in excess of {annual:.2%} a year, compounded: {rate:.4%} a period."
        return replace(
            self.noted(Note("risk-free", text)),
            returns=tuple(floats([x - rate for x in series]) for series in self.returns),
            benchmark=self.benchmark and floats([x - rate for x in self.benchmark]),
            risk_free_annual=None,
            in_excess=True,
        )

    def scale_in_doubt(self) -> bool:
        return not self.scale_stated and looks_like_percent(self.returns)

    def require_fractions(self, purpose: str) -> None:
        if self.scale_in_doubt():
            raise percent_error(purpose)

    def require_times(self, purpose: str) -> tuple[datetime, ...]:
        if self.times is not None:
            return self.times
        doubts = [note.parts for note in self.notes if note.code == "ambiguous-dates"]
        advice = (
            doubts[0]
            if doubts
            else ("Add a column of dates, or name it with ", Option("time"), ".")
        )
        raise InputError(f"{purpose} needs the time of each row. ", *advice)
