"""Choosing the training, validation and test rows of the two passes and of the folds.

A *pass* is one out-of-sample test of a model. Pass A tests on the *tail*, the latest part of the
history. Pass B tests on the *cascade*, an earlier regime such as a crash. With the option
`form="cascade-excluded"`, Pass B instead tests on a third window, `test`, without the periods of
the cascade and those that are purged or embargoed around the cascade.

The *folds* are cross-validation splits of Pass A's training rows.

A *period* is one distinct time, and may have many rows. All the splits are made in whole periods,
and are turned into rows at the end.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple, get_args

from luckiest._core import InputError, Option, Window, check_windows_apart, one_of, window_rows
from luckiest.data import Panel
from luckiest.validation._evidence import MIN_PERIODS, Form
from luckiest.validation._purge import (
    HORIZON_OR_EMBARGO,
    Length,
    Purger,
    ends_by_period,
    ranges_of,
    without,
)
from luckiest.validation._splitters import Splitter
from luckiest.validation._timeline import (
    Timeline,
    begins_with_a_date,
    is_table,
    timeline_from,
    timeline_in,
)


class SplitPeriods(NamedTuple):
    """The training, validation and test periods of a pass or a fold, each as a list of ranges."""

    train: list[range]
    validation: list[range]
    test: list[range]


@dataclass(frozen=True, repr=False)
class Split:
    """The rows of one pass. Each list holds row positions in the data, from 0, in time order.

    Attributes:
        train: the rows to fit a model on.
        validation: the rows for tuning the model, or for early stopping.
        test: the rows to judge the model on.
    """

    train: list[int]
    validation: list[int]
    test: list[int]

    def __repr__(self) -> str:
        sizes = map(len, (self.train, self.validation, self.test))
        return "Split({:,} train, {:,} validation, {:,} test)".format(*sizes)


@dataclass(frozen=True, repr=False)
class DualPass:
    """The rows of both passes, as `dual_pass` laid them out.

    Attributes:
        pass_a: the rows of Pass A, which tests on the latest data.
        pass_b: the rows of Pass B, which tests on the window that `form` chooses.
        form: which periods Pass B tests on. "cascade-strict" means the window `cascade`, an earlier
            regime such as a crash. "cascade-excluded" means a separate window, given as the option
            `test`, without the periods of `cascade` and those that are purged or embargoed around
            `cascade`.
    """

    pass_a: Split
    pass_b: Split
    form: Form
    _purger: Purger  # kept so that the folds are purged by the same rule as the passes
    _periods_a: SplitPeriods
    _periods_b: SplitPeriods

    def __repr__(self) -> str:
        return f"DualPass(pass_a={self.pass_a}, pass_b={self.pass_b})"


def dual_pass(
    times: Any,
    *,
    tail: Window,
    cascade: Window,
    validation: Window | None = None,
    horizon: Length = 0,
    embargo: Length = 0,
    label_ends: Any = None,
    form: Form = "cascade-strict",
    test: Window | None = None,
) -> DualPass:
    """Which rows are for training, validation and testing in each of two out-of-sample passes?

    Pass A tests on the window `tail`, which is the latest data, and trains on the history before
    it. Pass B tests on the window `cascade`, which is an earlier regime such as a crash, and trains
    on the rest of the history before `tail`. The method is from the article "Dual-pass OOS: one
    backtest is not enough".

    Args:
        times: the time of each row, or a frame, an index or a `Panel` that holds those times. Rows
            may come in any order, and rows that share a time stay together.
        tail: the window that Pass A tests on, at the end of the history, as "FROM..TO" or a pair
            of dates. Every window includes both its ends.
        cascade: the window of an earlier regime, such as a crash, as "FROM..TO" or a pair of dates.
            Pass B never trains on this window, and tests on it unless `form` is "cascade-excluded".
        validation: a window for tuning the model. Its rows are kept out of training, and it must
            end before `tail` begins. Default None.
        horizon: how far each label looks ahead, as a number of periods (distinct times) or as a
            timedelta; default 0.
        embargo: the length of the stretch after each test window that is also left out of training.
            It starts when the window's last label ends. Give a number of periods (distinct times)
            or a timedelta. An integer counts periods even if `horizon` is a timedelta. Default 0.
        label_ends: the time at which each row's label ends, in place of `horizon`; default None.
        form: which periods Pass B tests on. With "cascade-strict" (the default), it tests on the
            window `cascade`. With "cascade-excluded", it tests on the window `test`, without the
            periods of `cascade` and those that are purged or embargoed around `cascade`. In neither
            form does Pass B train on `cascade`.
        test: the window that Pass B tests on if `form` is "cascade-excluded". Default None.

    >>> days = [f"2025-01-{day:02d}" for day in range(1, 21)]
    >>> passes = dual_pass(days, tail="2025-01-17..2025-01-20", cascade="2025-01-05..2025-01-08",
    ...                    validation="2025-01-14..2025-01-16", horizon=1)
    >>> passes.pass_b.train, passes.pass_b.validation, passes.pass_b.test
    ([0, 1, 2, 9, 10, 11], [13, 14], [4, 5, 6, 7])
    """
    tested_windows(tail, cascade, form, test)  # refuses a `form` and a `test` that do not agree
    timeline = _dated_timeline(times)
    purger = Purger(timeline, horizon, embargo, ends_by_period(timeline, label_ends))
    everything = range(timeline.periods)
    period_times = list(map(timeline.times.datetime_at, everything))
    stated = {"tail": tail, "cascade": cascade, "validation": validation, "test": test}
    windows = {
        name: window_rows(name, window, period_times)
        for name, window in stated.items()
        if window is not None
    }
    check_windows_apart(tail, cascade)
    _check_no_overlap(windows)

    tail_onwards = range(windows["tail"].start, timeline.periods)
    validation_windows = [windows["validation"]] if validation is not None else []
    cascade_periods = windows["cascade"]
    if test is None:
        test_b = [cascade_periods]
    else:
        # `purged(a, b)` is `a` without `b`, and without the periods purged or embargoed around `b`.
        test_b = purger.purged([windows["test"]], [cascade_periods])

    in_a = _pass_periods("A", purger, [windows["tail"]], validation_windows, barred=[tail_onwards])
    in_b = _pass_periods(
        "B", purger, test_b, validation_windows, barred=[tail_onwards, cascade_periods, *test_b]
    )
    if test is None and not in_b.train[0].start < cascade_periods.start < in_b.train[-1].stop:
        text = " must leave training data on both sides. Move it, or shorten "
        raise InputError(Option("cascade"), text, *HORIZON_OR_EMBARGO, ".")
    return DualPass(split_of(in_a, timeline), split_of(in_b, timeline), form, purger, in_a, in_b)


def _pass_periods(
    name: str,
    purger: Purger,
    test: list[range],
    validation_windows: list[range],
    *,
    barred: list[range],
) -> SplitPeriods:
    """The purged periods of one pass.

    `validation_windows` holds the validation window, or is empty if there is none. The pass may
    neither train nor validate on the `barred` periods. Purging and the embargo apply around the
    barred periods, just as they do around a test window.
    """
    everything = [range(purger.timeline.periods)]
    usable = purger.purged(everything, barred)
    train = purger.purged(usable, validation_windows)
    outside_validation = without(everything, validation_windows)
    validation = without(usable, outside_validation)
    needed = {"training": train, "test": test}
    if validation_windows:
        needed["validation"] = validation
    for part, ranges in needed.items():
        if not ranges:
            text = f"Pass {name} has no {part} rows once labels are purged. Move or widen the"
            raise InputError(text, " windows, or shorten ", *HORIZON_OR_EMBARGO, ".")
    return SplitPeriods(train, validation, test)


def tested_windows(
    tail: Window, cascade: Window, form: Form, test: Window | None
) -> dict[str, Window]:
    """The test windows of Pass A and Pass B, in that order, keyed by option name.

    The first key is "tail". The second is "cascade", or "test" in the cascade-excluded form.
    """
    one_of("form", form, get_args(Form))
    if (form == "cascade-excluded") != (test is not None):
        raise InputError(
            Option("test"), " and ", Option("form", "cascade-excluded"), " go together."
        )
    return {"tail": tail} | ({"cascade": cascade} if test is None else {"test": test})


def split_of(periods: SplitPeriods, timeline: Timeline) -> Split:
    """Convert the training, validation and test periods to row numbers."""
    return Split(*map(timeline.rows_in, periods))


def _dated_timeline(times: Any) -> Timeline:
    """The timeline of the `times` argument of `dual_pass`, which must hold dates."""
    timeline: Timeline | None
    if isinstance(times, Panel):
        timeline = timeline_from("times", times.require_times("A pass"))
    elif is_table(times):
        timeline = timeline_in(times)
    elif hasattr(times, "iloc") and not begins_with_a_date(times):  # such as `y`, indexed by date
        timeline = timeline_in(times) or timeline_from("times", times)
    else:
        timeline = timeline_from("times", times)
    if timeline is None or not timeline.times.is_dated:
        raise InputError(Option("times"), " must hold a date or a datetime for each row.")
    return timeline


def _check_no_overlap(windows: dict[str, range]) -> None:
    """Refuse overlapping windows. Also refuse a validation window that follows the tail."""
    for (name, window), (other_name, other) in combinations(windows.items(), 2):
        overlaps = max(window.start, other.start) < min(window.stop, other.stop)
        # `cascade` may overlap `test`, since Pass B tests on `test` with the cascade removed.
        if overlaps and (name, other_name) != ("cascade", "test"):
            raise InputError(
                Option(name), " and ", Option(other_name), " overlap. Move one of them."
            )
    if windows.get("validation", range(0)).stop > windows["tail"].start:
        raise InputError(Option("validation"), " must end before ", Option("tail"), " begins.")


def folds_of(passes: DualPass, splitter: Any) -> Iterator[SplitPeriods]:
    """Yield the folds that a splitter makes of Pass A's training periods.

    Besides any purging that the splitter does, each fold is purged with the horizon and the embargo
    that were given to `dual_pass`.
    """
    if not hasattr(splitter, "split") or isinstance(splitter, str):
        raise InputError(Option("splitter"), " must be a splitter, such as PurgedKFold(5).")
    timeline, training = passes._purger.timeline, passes._periods_a.train
    if isinstance(splitter, Splitter):
        splitter_timeline = splitter._stated_timeline() or timeline
        # `order` lists the rows by time, and `edges` says where each period starts in that list.
        has_same_order = list(splitter_timeline.order) == list(timeline.order)
        has_same_periods = list(splitter_timeline.edges) == list(timeline.edges)
        if not (has_same_order and has_same_periods):
            text = f" must have the same {timeline.rows:,} times as the passes. Leave out its "
            raise InputError(Option("splitter"), text, Option("times"), ".")
        splits = splitter._purged_splits(splitter_timeline, training)
    else:
        # A splitter from another library is given periods rather than rows, so that it cannot put
        # rows with the same time in both training and test.
        periods = [period for span in training for period in span]
        splits = (
            (_ranges_at(periods, train), _ranges_at(periods, test))
            for train, test in splitter.split(periods)
        )
    for train, test in splits:
        if sum(map(len, test)) < MIN_PERIODS:
            raise InputError(
                Option("splitter"),
                f" makes a fold with fewer than {MIN_PERIODS} test periods. Use fewer folds.",
            )
        yield SplitPeriods(passes._purger.purged(train, test), passes._periods_a.validation, test)


def _ranges_at(periods: list[int], positions: Iterable[int]) -> list[range]:
    """The periods at these positions in the list, as ranges."""
    return ranges_of(sorted({periods[at] for at in positions}))
