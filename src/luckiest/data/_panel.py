"""The `Panel`, which holds checked returns that are ready for any analysis.

A *variant* is one of the strategies that were tried. A panel has one series of returns for each
variant and for each benchmark, all over the same periods. It is immutable, so a method that changes
it returns a new panel.

The *trials* are all the variants that were tried, including any whose returns are not in the panel.
Their number sets the correction for selection bias. In a *ragged* panel the variants cover
different periods, and a variant's *history* is the periods in which it has returns.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from operator import add, sub
from typing import Any, NotRequired, TypedDict, TypeVar

from luckiest._core import (
    DAY,
    InputError,
    Note,
    Option,
    Part,
    Report,
    counted,
    listed,
    observed_periods_per_year,
    quoted,
)
from luckiest.data._account import Holdings
from luckiest.data._cells import Floats, History, floats, is_missing, known, take
from luckiest.data._kinds import check_one_scale, looks_like_percent, unclear_units_error
from luckiest.data._names import Names, labels_in
from luckiest.data._pairing import line_up_exactly

_Value = TypeVar("_Value")

# A frequency is a number of periods per year. The last two here are for 4-hour and hourly bars.
_USUAL_FREQUENCIES = (1, 2, 4, 12, 26, 52, 252, 365, 2190, 8760)
_FREQUENCY_TOLERANCE = 0.1  # two frequencies agree if they differ by at most this share
# `annualise` is refused if its ratio to the observed frequency is outside these limits, provided
# that the times span at least `_MIN_SPAN_TO_REFUSE`.
_MIN_FREQUENCY_RATIO, _MAX_FREQUENCY_RATIO = 0.5, 1.25
_MIN_SPAN_TO_REFUSE = 60 * DAY


@dataclass(frozen=True, kw_only=True, repr=False)
class PanelReport(Report):
    """A report that begins with a summary of the data that was read.

    Attributes:
        variants: how many variants were read.
        periods: how many periods were read.
        first_time: the time of the first period, or None if the data has no dates.
        last_time: the time of the last period, or None if the data has no dates.
        observed_periods_a_year: the number of periods per year that the times imply, or None.
    """

    variants: int
    periods: int
    first_time: datetime | None
    last_time: datetime | None
    observed_periods_a_year: float | None
    _labels: Mapping[str, Hashable] = field(default_factory=dict, compare=False)

    def label(self, name: str) -> Any:
        """Convert a variant's name to the key or column label that it has in your data.

        A report names each variant by text, such as "ma/5" for the column ("ma", 5) of a frame. Use
        `frame[report.label(name)]` to get that column back.

        Args:
            name: the variant's name in this report.
        """
        return self._labels.get(name, name)


class PanelFacts(TypedDict):
    """The fields that every `PanelReport` opens with."""

    variants: int
    periods: int
    first_time: datetime | None
    last_time: datetime | None
    observed_periods_a_year: float | None
    _labels: NotRequired[Mapping[str, Hashable]]


@dataclass(frozen=True, kw_only=True, repr=False)
class Panel:
    """Returns of several variants over the same periods, oldest first.

    Make one with `read_csv` or `as_panel`.

    Attributes:
        names: the variants' names, in the order given.
        returns: one series for each name: each period's return, as a fraction.
        times: each period's time, or None if the data has no dates.
        index: each period's number, if the data has row numbers but no dates. Otherwise None.
        time_doubt: an error message, if the dates could be read either day first or month first. An
            analysis that needs dates raises that error. Empty if there is no such doubt.
        reordered: whether the rows had to be sorted into time order.
        dropped_periods: how many periods were dropped because they had missing cells. It is 0 if
            the data was prices, since the next return then covers a dropped row's price move.
        notes: what was dropped, filled, converted or reordered during reading.
        dropped: the names of the variants that were left out, for example because they had missing
            cells. They still count as trials in the correction for selection bias.
        is_ragged: whether some variants lack returns in some periods, as `missing="own-history"`
            allows. The missing returns are NaN.
        history_note: the entry of `notes` that reports the unequal lengths of the variants'
            histories. None unless `is_ragged`.
        benchmarks: by name, each benchmark's return in each period, as a fraction.
        risk_free_annual: an annual risk-free rate that has not yet been subtracted, or None. An
            analysis subtracts it once the number of periods per year is known.
        risk_free: the risk-free return that has been subtracted in each period, or None.
        long_short: the variants and benchmarks from which no risk-free rate is subtracted.
        not_trials: the columns whose names suggest that they are not strategies, each mapped to
            what it seems to be, such as "a benchmark". Unless such a column is given as the
            benchmark, an analysis stops with an error that asks what the column is.
        tool: the name of the backtester's or broker's export that was recognised, or None.
        is_export: whether the data came from a file, a data frame or another table, and not from
            plain lists or arrays. To learn whether a known backtester wrote the data, use `tool`.
        scale_stated: whether the unit of the data was stated, by % signs or by an option such as
            `percent`, `returns`, `prices` or `capital`.
        named_percent: whether a column's name and values suggest that it is in percent, although
            no unit was stated.
        labels: by name, a variant's key in the user's data, such as an integer or a tuple. Only
            the keys that differ from the names are included.
        parameters: each variant's parameters, by name. Empty when none are known.
        other_trials: how many further variants were tried but have no returns in this panel.
        adaptive: whether the data's source, such as a ledger of trials, says that an optimiser
            chose the variants.
        unseen: the rows of the holdout, which the parameter search never saw, or None.
        turnover: by name, each variant's turnover per period, as a fraction of capital; or None.
        holdings: the positions or weights from which `from_positions` computed the returns. An
            audit uses them to analyse trading. None for a panel that was made in another way.

    >>> from luckiest import as_panel
    >>> as_panel({"fast": [0.01, -0.02, 0.0], "slow": [0.0, 0.01, -0.01]})
    Panel(2 variants, 3 periods)
    """

    names: tuple[str, ...]
    returns: tuple[Floats, ...]
    times: tuple[datetime, ...] | None = None
    index: Sequence[float] | None = field(default=None, compare=False)
    time_doubt: tuple[Part, ...] = ()
    reordered: bool = False
    dropped_periods: int = 0
    notes: tuple[Note, ...] = ()
    dropped: tuple[str, ...] = ()
    is_ragged: bool = False
    history_note: Note | None = None
    benchmarks: Mapping[str, Floats] = field(default_factory=dict)
    risk_free_annual: float | None = None
    risk_free: Floats | None = None
    long_short: frozenset[str] = frozenset()
    not_trials: Mapping[str, str] = field(default_factory=dict)
    tool: str | None = None
    is_export: bool = False
    scale_stated: bool = False
    named_percent: bool = False
    labels: Mapping[str, Hashable] = field(default_factory=dict)
    parameters: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    other_trials: int = 0
    adaptive: bool = False
    unseen: range | None = None
    turnover: Mapping[str, Floats] | None = None
    holdings: Holdings | None = field(default=None, compare=False)

    @property
    def periods(self) -> int:
        """How many periods each variant has."""
        return len(self.returns[0])

    @property
    def has_holes(self) -> bool:
        """Whether periods were dropped, in which case `observed_periods_a_year` is understated."""
        return self.dropped_periods > 0

    @property
    def trials(self) -> int:
        """How many variants are known to have been tried, including any not in this panel."""
        return len(self.names) + len(self.dropped) + self.other_trials

    @property
    def benchmark_name(self) -> str | None:
        """The benchmark's name, or several names joined by commas. None without a benchmark."""
        return ", ".join(self.benchmarks) or None

    @property
    def benchmark(self) -> Floats | None:
        """The benchmark's returns. None unless there is exactly one."""
        return next(iter(self.benchmarks.values())) if len(self.benchmarks) == 1 else None

    @property
    def spans(self) -> tuple[range, ...] | None:
        """Each variant's longest unbroken run of rows with a return. None unless `is_ragged`."""
        if not self.is_ragged:
            return None
        histories = map(History.within, self.returns)  # None for a variant with no gap
        runs_by_variant = (own.runs if own else [range(self.periods)] for own in histories)
        return tuple(max(runs, key=len, default=range(0)) for runs in runs_by_variant)

    @property
    def delay(self) -> dict[str, Floats] | None:
        """By name, the change in each return if every trade were made one period late.

        It is None unless the panel was made by `from_positions`.
        """
        return self.holdings and {name: self.holdings.delay(name) for name in self.names}

    @property
    def in_excess(self) -> bool:
        """Whether a risk-free rate has been subtracted."""
        return self.risk_free is not None

    def returns_before_risk_free(self, name: str) -> Floats:
        """A variant's returns before any risk-free rate was subtracted, for use in drawdowns."""
        returns = self.returns[self.names.index(name)]
        if self.risk_free is None or name in self.long_short:
            return returns
        return floats(list(map(add, returns, self.risk_free)))

    def __repr__(self) -> str:
        return f"Panel({counted(len(self.names), 'variant')}, {counted(self.periods, 'period')})"

    def facts(self) -> PanelFacts:
        """A summary of the data, as the fields that every `PanelReport` begins with."""
        times = self.times or ()
        return PanelFacts(
            variants=len(self.names),
            periods=self.periods,
            first_time=times[0] if times else None,
            last_time=times[-1] if times else None,
            observed_periods_a_year=observed_periods_per_year(times),
            _labels=self.labels,
        )

    def noted(self, *notes: Note) -> Panel:
        """The panel with these notes added, without duplicates."""
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))

    def rows(self, rows: range) -> Panel:
        """The panel cut to these consecutive periods."""
        unseen = self.unseen or range(0)
        first, stop = max(unseen.start, rows.start), min(unseen.stop, rows.stop)
        return replace(
            self._cut(lambda series: series[rows.start : rows.stop]),
            times=None if self.times is None else self.times[rows.start : rows.stop],
            unseen=range(first - rows.start, stop - rows.start) or None,
        )

    def during(self, history: History) -> Panel:
        """The panel with only the rows that `history` lists. The new panel has no holdout."""
        times = self.times and tuple(self.times[row] for row in chain(*history.runs))
        return replace(self._cut(history.of), times=times, unseen=None)

    def _cut(self, part_of: Callable[[Floats], Floats]) -> Panel:
        """The panel with `part_of` applied to every series that has a value for each period."""
        return replace(
            self,
            returns=tuple(map(part_of, self.returns)),
            index=self.index and part_of(self.index),
            benchmarks={name: part_of(series) for name, series in self.benchmarks.items()},
            risk_free=None if self.risk_free is None else part_of(self.risk_free),
            turnover=self.turnover and {name: part_of(own) for name, own in self.turnover.items()},
            holdings=self.holdings and self.holdings.cut(part_of),
        )

    def complete(self) -> Panel:
        """The panel cut to the periods in which every variant has a return."""
        if not self.is_ragged:
            return self
        row_sums = [sum(row) for row in zip(*self.returns)]  # NaN where any variant has a gap
        history = History.within(row_sums)  # the rows that are not NaN, or None if there is no gap
        return replace(self.during(history) if history else self, is_ragged=False)

    def keeping(self, names: Collection[str]) -> Panel:
        """The panel with only these variants. The others still count as trials."""
        wanted = set(names)
        kept = {name: own for name, own in zip(self.names, self.returns) if name in wanted}
        dropped = (*self.dropped, *(name for name in self.names if name not in kept))
        return replace(self, names=tuple(kept), returns=tuple(kept.values()), dropped=dropped)

    def only(self, name: str) -> Panel:
        """The panel with only this variant, as if nothing else had been tried."""
        at = self.names.index(name)
        return replace(self, names=(name,), returns=(self.returns[at],), dropped=(), other_trials=0)

    def against(self, benchmark: object) -> Panel:
        """The panel with its benchmarks set.

        `benchmark` is either another panel, or the labels of some of this panel's columns. Those
        columns then stop counting as trials. None keeps the current benchmarks.
        """
        if benchmark is None:
            panel = self
        elif isinstance(benchmark, Panel):
            panel = self._against_series(benchmark)
        else:
            panel = self._against_columns(labels_in(benchmark))
        # Unless the user stated the unit, check that the variants and benchmarks share one.
        for series in () if panel.scale_stated else panel.benchmarks.values():
            check_one_scale(panel.returns, series, observed_periods_per_year(panel.times or ()))
        return panel

    def _against_columns(self, labels: Sequence[object]) -> Panel:
        """The panel with these of its own columns as benchmarks, and no longer as variants."""
        columns = {**self.benchmarks, **dict(zip(self.names, self.returns))}
        lookup, benchmarks = Names(columns), {}
        for label in labels:
            if not lookup.named(label):
                raise InputError(
                    f"The benchmark {quoted(label)} is not among {listed(self.names, 12)}. To keep"
                    " a column that is not a variant, give ",
                    Option("benchmark"),
                    " to read_csv or as_panel.",
                )
            position = lookup.one(option="benchmark", label=label)
            name = lookup.names[position]
            has_gaps = self.is_ragged and History.within(columns[name])
            if has_gaps:
                raise InputError(
                    f"The benchmark {quoted(name)} is missing in some periods. Give ",
                    Option("benchmark"),
                    " to read_csv or as_panel instead. They keep only the periods in which the"
                    " benchmark has a return.",
                )
            benchmarks[name] = columns[name]
        if benchmarks.keys() >= set(self.names):
            raise InputError("There is no variant beside the benchmark. Add one.")

        def others(by_name: Mapping[str, _Value]) -> dict[str, _Value]:
            return {name: value for name, value in by_name.items() if name not in benchmarks}

        return replace(
            self.keeping(set(self.names).difference(benchmarks)),
            dropped=self.dropped,  # `keeping` would count the benchmarks as dropped trials
            labels=others(self.labels),
            parameters=others(self.parameters),
            benchmarks=benchmarks,
        )

    def _against_series(self, other: Panel) -> Panel:
        """The panel with the series of `other` as benchmarks, matched to this panel's periods."""
        if self.in_excess:
            raise InputError(
                "The risk-free rate must be subtracted from the benchmark too. Give ",
                Option("benchmark"),
                " to read_csv or as_panel, along with the rate.",
            )
        if other.units_in_doubt() and not looks_like_percent(self.returns):
            raise InputError(
                "The benchmark looks like percent. Pass it as as_panel(series, percent=True)."
            )
        # An unnamed series has the default name v00.
        names = ("benchmark",) if other.names == ("v00",) else other.names
        rows = line_up_exactly(self, other, "the benchmark")
        given = [take(series, rows) for series in other.returns]
        long_short = self.long_short | other.long_short
        panel = replace(self, benchmarks=dict(zip(names, given)), long_short=long_short)
        # Keep the notes that say which tool wrote the benchmark's file, and how it was read.
        how_read = (note for note in other.notes if note.code in ("export", "read"))
        panel = panel.noted(*(Note(note.code, "Benchmark: ", *note.parts) for note in how_read))
        return panel._with_complete_benchmarks()

    def _with_complete_benchmarks(self) -> Panel:
        """The panel without its first period, if a benchmark is missing there.

        `pct_change` leaves such a gap. A gap in any later period is refused.
        """
        panel = self
        if any(is_missing(values[0]) for values in self.benchmarks.values()) and self.periods > 1:
            text = "Dropped the first period, in which the benchmark has no return."
            panel = panel.rows(range(1, self.periods)).noted(Note("dropped-rows", text))
        if any(len(known(values)) < len(values) for values in panel.benchmarks.values()):
            raise InputError(
                "The benchmark is missing in some periods. Make it a column beside the variants,"
                " where ",
                Option("missing"),
                " can handle the gaps.",
            )
        return panel

    def with_annual_rate_subtracted(self, annualise: float | None) -> Panel:
        """The panel with any annual risk-free rate subtracted, given `annualise` periods per year.

        `annualise` is first checked against the frequency of the times, even if there is no rate.
        """
        panel = self
        if annualise is not None and self.times:
            panel = self.noted(*_frequency_notes(self.times, annualise, has_holes=self.has_holes))
        if self.risk_free_annual is None:
            return panel
        if annualise is None:
            raise InputError(
                Option("risk_free_annual"),
                " needs the number of periods in a year: add ",
                Option("annualise"),
                ".",
            )
        self.require_fractions("the risk-free rate")
        annual = self.risk_free_annual
        rate = math.expm1(math.log1p(annual) / annualise)
        text = (
            f"Subtracted a risk-free rate of {annual:.2%} a year, which compounds from"
            f" {rate:.4%} per period."
        )
        return panel.noted(Note("risk-free", text)).less([rate] * self.periods)

    def less(self, rates: Sequence[float]) -> Panel:
        """The panel minus each period's risk-free return. Long-short series are left unchanged."""

        def excess(name: str, series: Floats) -> Floats:
            return series if name in self.long_short else floats(list(map(sub, series, rates)))

        exempt = [name for name in (*self.names, *self.benchmarks) if name in self.long_short]
        text = (
            "No risk-free rate was subtracted from the long-short or excess returns of"
            f" {listed(exempt)}."
        )
        return replace(
            self.noted(Note("long-short", text)) if exempt else self,
            returns=tuple(map(excess, self.names, self.returns)),
            benchmarks={name: excess(name, series) for name, series in self.benchmarks.items()},
            risk_free_annual=None,
            risk_free=rates,
        )

    def units_in_doubt(self) -> bool:
        """Whether the values look like percent or money, and the user has not stated their unit."""
        if self.scale_stated:
            return False
        return self.named_percent or looks_like_percent(
            self.returns, observed_periods_per_year(self.times or ())
        )

    def require_fractions(self, purpose: str) -> None:
        """Refuse values that may be percent or money. `purpose` names what needs fractions."""
        if self.units_in_doubt():
            raise unclear_units_error(purpose)

    def require_times(self, purpose: str) -> tuple[datetime, ...]:
        """Each period's time. Without times, the error says that `purpose` needs them."""
        if self.times is not None:
            return self.times
        advice = ("Add a column of dates, or name it with ", Option("time"), ".")
        raise InputError(f"{purpose} needs the time of each row. ", *(self.time_doubt or advice))


def _agree(observed: float, frequency: float) -> bool:
    """Whether the observed number of periods per year is close to this frequency."""
    return abs(observed / frequency - 1) <= _FREQUENCY_TOLERANCE


def _frequency_notes(times: Sequence[datetime], annualise: float, *, has_holes: bool) -> list[Note]:
    """A note if `annualise` differs from the frequency of the times. A large mismatch is refused.

    `has_holes` says that periods were dropped. The times then understate the frequency, so an
    `annualise` that is far above the observed frequency gets only the note.
    """
    observed = observed_periods_per_year(times)
    if observed is None or _agree(observed, annualise):
        return []
    shown = f"{observed:,.0f}" if observed > 3 else f"{observed:.2g}"
    text = f"The times show {shown} periods a year, but annual figures use {annualise:g}."
    is_too_high = annualise > _MAX_FREQUENCY_RATIO * observed and not has_holes
    is_long_enough = times[-1] - times[0] >= _MIN_SPAN_TO_REFUSE
    if not is_long_enough or not (is_too_high or annualise < _MIN_FREQUENCY_RATIO * observed):
        return [Note("rate-mismatch", text)]

    usual_frequency = next((usual for usual in _USUAL_FREQUENCIES if _agree(observed, usual)), None)
    suggested = usual_frequency or (round(observed) if observed > 3 else round(observed, 2))
    parts: list[Part] = [
        f"{text} Those figures would be wrong. Use ",
        Option("annualise", suggested),
        ".",
    ]
    is_slower_than_weekly = usual_frequency is not None and usual_frequency < 52
    # The user seems to expect daily periods, so also say how to make them.
    if 200 <= annualise <= 366 and not is_slower_than_weekly:
        parts += _daily_advice(times, annualise)
    raise InputError(*parts)


def _daily_advice(times: Sequence[datetime], annualise: float) -> list[Part]:
    """Advice on the options that give one row for each weekday, or for each calendar day."""
    has_weekends = annualise > 300 or any(time.weekday() >= 5 for time in times)
    parts: list[Part] = ["\nOr make each day a period, with 0 for a day that has no row: "]
    if len({time.date() for time in times}) < len(times):
        parts += [Option("every", "day"), " "]
    calendar, periods_per_year = ("daily", 365) if has_weekends else ("weekdays", 252)
    options = Option("calendar", calendar), " ", Option("missing", "zero")
    return [*parts, *options, " ", Option("annualise", periods_per_year), "."]
