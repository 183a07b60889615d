"""Reads live returns, and checks that they are a valid continuation of the backtest.

They must belong to the same variant, come after the backtest, and have the same frequency and unit.
The `baseline` holds what is known about the backtest, and the *winner* is the variant that was
chosen from it. A *gap* is the time between two consecutive periods.

Most error messages here are shown after the prefix "Live returns:". So "they" and "them" in a
message mean the live returns.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from luckiest._core import DAY, InputError, Note, Option, Span, counted, format_time, listed, quoted
from luckiest._outlook._baseline import Baseline
from luckiest.data import OTHER_UNIT_FACTOR, Panel, as_panel, typical_move, unclear_units_error

_OTHER_FREQUENCY_FACTOR = 1.5  # gaps that differ by this factor indicate different frequencies
_GAP_SLACK = 2 * DAY  # holidays may make a live gap this much longer than any gap in the backtest
_SPAN_SLACK = 7 * DAY  # holidays may add this much to the time that the live returns span


def _gaps(times: Sequence[datetime]) -> list[timedelta]:
    """The intervals between consecutive times, shortest first."""
    return sorted([late - early for early, late in pairwise(times)])


class Schedule(NamedTuple):
    """The frequency of a backtest's periods, which the live periods must match."""

    usual_gap: timedelta  # the median gap
    mean_gap: timedelta  # longer than the median if the market is sometimes closed
    longest_gap: timedelta
    is_regular: bool  # false if the periods are unevenly spaced, as in a list of trades

    @classmethod
    def of(cls, times: Sequence[datetime]) -> "Schedule":
        """The schedule of two or more times, which are in order."""
        gaps = _gaps(times)
        usual = gaps[len(gaps) // 2]
        # The times are regular if nine gaps in ten are at least 0.85 times the median gap. The
        # limit is low enough for monthly data, in which February is 0.9 times a 31-day month.
        is_regular = gaps[len(gaps) // 10] >= 0.85 * usual
        return cls(usual, (times[-1] - times[0]) / len(gaps), gaps[-1], is_regular)

    def fits(self, times: Sequence[datetime]) -> bool:
        """Whether these times could have the backtest's frequency.

        A record that is too short to show its frequency is accepted.
        """
        if len(times) < 2:
            return True
        return self._has_similar_count(times) and (
            not self.is_regular or self._has_similar_gaps(times)
        )

    def _has_similar_count(self, times: Sequence[datetime]) -> bool:
        """Whether there are about as many periods as the backtest would have in the same time.

        Over a long enough span, this distinguishes a five-day week from a seven-day week. An
        irregular list of trades gets wide limits, since the number of trades is random.
        """
        span, slack = times[-1] - times[0], self.longest_gap + _SPAN_SLACK
        min_count, max_count = (span - slack) / self.mean_gap, (span + slack) / self.mean_gap
        if self.is_regular:
            return min_count / 1.2 <= len(times) - 1 <= max_count * 1.2
        # Allow a third to twice the expected count, plus a margin for chance in a small count.
        return min_count / 3 - 3 <= len(times) - 1 <= 2 * max_count + 3 * math.sqrt(max_count)

    def _has_similar_gaps(self, times: Sequence[datetime]) -> bool:
        """Whether the gaps between these times are like the backtest's.

        There are two conditions:

        - The shortest gap must not be much longer than the backtest's usual gap.
        - The median gap must not be much shorter than the backtest's usual gap.

        The first condition is relaxed for a very short record, if the backtest has pauses such as
        weekends. For example, a daily record of just Friday and Monday has only a three-day gap.
        """
        gaps = _gaps(times)
        allowed = _OTHER_FREQUENCY_FACTOR * self.usual_gap
        # In so short a record, every gap could be a pause: a weekend, a holiday or an idle day.
        is_very_short = len(gaps) <= (4 if self.usual_gap >= DAY else 2)
        if is_very_short and self.longest_gap > allowed:
            allowed = self.longest_gap + _GAP_SLACK
        return (
            gaps[0] <= allowed and gaps[len(gaps) // 2] >= self.usual_gap / _OTHER_FREQUENCY_FACTOR
        )


class LiveError(InputError):
    """An input error in the live returns, rather than in the backtest."""

    def __str__(self) -> str:
        has_options = any(isinstance(part, Option) for part in self.args)
        hint = "\nGive such options to as_panel(live, ...)." if has_options else ""
        return f"Live returns: {super().__str__()}{hint}"


def live_panel(live: Any, baseline: Baseline) -> Panel:
    """The live returns as a panel of one series, checked against the backtest.

    Returns in another unit or at another frequency are refused, not converted.
    """
    _refuse_benchmark(baseline.benchmark)
    try:
        panel = _one_column(as_panel(live), baseline.name)
        _refuse_benchmark(panel.benchmark_name)
        _check_same_variant(panel.names[0], baseline)
        _check_times(panel, baseline)
        _check_not_a_copy(panel, baseline)
        _check_live_unit(panel, baseline)
        panel = _match_risk_free_rate(panel, baseline)
    except InputError as error:
        raise LiveError(*error.args) from None
    notes = [Note("live-input", "Live returns: ", *note.parts) for note in panel.notes]
    if panel.times is None or baseline.times is None:
        text = (
            "The backtest or the live returns have no dates, so we cannot check that the live"
            " returns come after the backtest and have the same frequency."
        )
        notes.append(Note("live-times-unchecked", text))
    _check_backtest_unit(panel, baseline)
    return replace(panel, notes=tuple(notes))


def _refuse_benchmark(name: str | None) -> None:
    """Refuse a benchmark. `name` is the benchmark's name, or None if there is no benchmark.

    The monitor tests unhedged returns, so a rising market could hide the loss of the alpha that the
    user wants to watch.
    """
    if name is not None:
        raise InputError(
            f"The monitor cannot watch alpha against {quoted(name)}. To watch the winner's own"
            " returns, give those alone as its backtest. To watch alpha, subtract beta times the"
            " benchmark from both the backtest and the live returns. Either way, set ",
            Option("annual_expected"),
            " to the audit's forecast Sharpe ratio for the series that you watch.",
        )


def _one_column(panel: Panel, winner: str) -> Panel:
    """The live panel cut to one column: its only column, or else the one with the winner's name."""
    if panel.spans is not None:  # some column lacks returns for part of the history
        advice = "Each period needs a return. Change the option "
        alternative = ", or choose one column with the option "
        raise InputError(advice, Option("missing"), alternative, Option("columns"), ".")
    if len(panel.names) == 1:
        return panel
    if winner not in panel.names:
        raise InputError(
            f"None of {listed(panel.names)} has the name of the backtest's {quoted(winner)}. Say"
            " which to watch, as in ",
            Option("columns", [panel.names[0]]),
            ".",
        )
    return replace(panel, names=(winner,), returns=(panel.returns[panel.names.index(winner)],))


def _check_same_variant(name: str, baseline: Baseline) -> None:
    """Refuse live returns that have the name of a backtested variant other than the winner.

    An unnamed series gets the default name v00, so that name is never refused.
    """
    if name in baseline.names and name not in (baseline.name, "v00"):
        raise InputError(
            f"They are for {quoted(name)}, but the backtest's winner is {quoted(baseline.name)}."
            f" Either give an audit that picks {quoted(name)}, or give that variant's backtest"
            " alone and state the Sharpe ratio that you expect."
        )


def _check_times(panel: Panel, baseline: Baseline) -> None:
    """Refuse live returns that overlap the backtest, or that have another frequency."""
    if panel.times is None or baseline.times is None:
        return
    schedule, last = Schedule.of(baseline.times), baseline.times[-1]
    up_to_backtest_end = Span.between(None, last)
    overlapping = len(up_to_backtest_end.rows(panel.times))
    if overlapping:
        problem = (
            f"They begin on {format_time(panel.times[0])}, but the backtest runs to"
            f" {format_time(last)}, and in-sample periods prove nothing."
        )
        if overlapping == panel.periods:
            raise InputError(problem, " Give the backtest first, and then later returns.")
        start = Option("start", format_time(panel.times[overlapping]))
        raise InputError(problem, f" Leave out {counted(overlapping, 'period')} with ", start, ".")
    if not schedule.fits(panel.times):
        raise _frequency_error(panel.times, schedule)


def _frequency_error(times: tuple[datetime, ...], schedule: Schedule) -> InputError:
    """The error for live returns at another frequency, with advice if days seem to be missing."""
    gap = (times[-1] - times[0]) / (len(times) - 1)
    text = (
        f"They come every {_duration(gap)} on average, but the backtest's come every"
        f" {_duration(schedule.mean_gap)}. Give both at the same frequency."
    )
    if schedule.usual_gap != DAY or gap <= schedule.mean_gap:
        return InputError(text)
    calendar = Option("calendar", "daily" if schedule.mean_gap < 1.2 * DAY else "weekdays")
    text += " If days without a trade have no row, add them with "
    return InputError(text, calendar, " and ", Option("missing", "zero"), ".")


def _duration(gap: timedelta) -> str:
    """A duration in words, in the largest unit that it fills, such as "1.4 days"."""
    for unit in ("days", "hours", "minutes"):
        if (count := gap / timedelta(**{unit: 1})) >= 1:
            return f"{count:.1f} {unit}"
    return f"{gap.total_seconds():.3g} seconds"


def _check_not_a_copy(panel: Panel, baseline: Baseline) -> None:
    """Refuse undated live returns that begin with the backtest's own first returns."""
    head = list(baseline.variant.returns[:100])
    if panel.times is None and len(set(head)) > 10 and list(panel.returns[0][:100]) == head:
        raise InputError("They begin with the backtest's own returns. Give only later returns.")


def _check_live_unit(panel: Panel, baseline: Baseline) -> None:
    """If the backtest is in fractions, refuse live returns that look like percent or money."""
    backtest_in_fractions, live_unit_stated = baseline.compounds, panel.scale_stated
    if not backtest_in_fractions or live_unit_stated:
        return
    variant = baseline.variant
    active_share = 1 - variant.returns.count(0.0) / len(variant.returns)
    # The root mean square of the backtest's returns, over the periods in which it traded.
    # `deviation` is the standard deviation of the returns.
    backtest_move = math.hypot(variant.mean, variant.deviation) / math.sqrt(active_share)
    live_move = typical_move(panel.returns[0], count=None)  # the median size of all nonzero returns
    is_huge = live_move > OTHER_UNIT_FACTOR * backtest_move  # more than leverage could explain
    if is_huge or panel.units_in_doubt():
        raise unclear_units_error("a comparison with the backtest")


def _check_backtest_unit(panel: Panel, baseline: Baseline) -> None:
    """If the live returns are fractions, refuse a backtest that looks like percent or money."""
    if baseline.compounds:  # the backtest is in fractions
        return
    live = panel.returns[0]
    backtest_move = typical_move(baseline.variant.returns, count=None)
    is_tiny = typical_move(live, count=None) * OTHER_UNIT_FACTOR < backtest_move
    if panel.scale_stated or (is_tiny and len(live) - live.count(0.0) >= 3):
        raise InputError(
            "The backtest: ", *unclear_units_error("a comparison with live returns").args
        )


def _match_risk_free_rate(panel: Panel, baseline: Baseline) -> Panel:
    """The live panel, with a risk-free rate subtracted if one was subtracted from the backtest.

    A rate that is subtracted from the live returns alone is an error.
    """
    # `in_excess` means that a risk-free rate has already been subtracted.
    has_own_rate = panel.in_excess or panel.risk_free_annual is not None
    if has_own_rate and not baseline.in_excess:
        raise InputError(
            "A risk-free rate is subtracted from them, but not from the backtest. Subtract it"
            " from both, or from neither."
        )
    if baseline.in_excess and not has_own_rate:
        if baseline.risk_free_annual is None:
            raise InputError(
                "A risk-free rate was subtracted from the backtest, so it must be subtracted from"
                " the live returns too. Use ",
                Option("risk_free_column"),
                " or ",
                Option("risk_free_annual"),
                ".",
            )
        panel = replace(panel, risk_free_annual=baseline.risk_free_annual)
    # `with_annual_rate_subtracted` also checks that the dates imply about `annualise` periods a
    # year. A short live record could wrongly fail that check, so the dates are removed to skip it.
    # `_check_times` has already checked the frequency.
    undated = replace(panel, times=None).with_annual_rate_subtracted(baseline.annualise)
    return replace(undated, times=panel.times)
