"""Purged cross-validation splitters, which work as `cv=` in scikit-learn.

They split by *period*, which is one distinct time, so rows that share a time stay together.
`_timeline` groups the rows into periods, and `_purge` removes the training periods whose labels
overlap the test labels.
"""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import timedelta
from importlib import import_module
from itertools import combinations, pairwise
from numbers import Integral, Real
from typing import Any

from luckiest._core import InputError, Option, count_rows, join_rows, python_items, whole_number
from luckiest.validation._purge import (
    HORIZON_OR_EMBARGO,
    Length,
    Purger,
    checked_length,
    ends_by_period,
    periods_at,
    require_comparable,
)
from luckiest.validation._timeline import (
    Ticks,
    Timeline,
    begins_with_a_date,
    has_time_index,
    is_table,
    timeline_from,
    timeline_in,
    timeline_named,
)

_MAX_SPLITS = 1_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Splitter:
    """The base of the purged splitters: it finds each row's time, and purges each split.

    A subclass implements `_layout`, which gives each split's training and test periods before
    purging.
    """

    horizon: Length = 0
    embargo: Length = 0
    times: Any = field(default=None, repr=False)
    label_ends: Any = field(default=None, repr=False)

    def _layout(self, periods: int) -> Iterator[tuple[range, list[range]]]:
        """Yield each split of this many periods before purging, as (training range, test ranges).

        The training range may include the test periods, since purging removes them later.
        """
        raise NotImplementedError

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Any, Any]]:
        """The training and the test rows of each split, as positions in `X`, in time order.

        Positions start at 0. They come as NumPy arrays if `X` is an array or a frame and NumPy is
        installed, and otherwise as lists. Rows that share a time always stay together.

        Args:
            X: the data, or its number of rows. If you give data, the splitter needs each row's
                time, unless it has `times=False`. If you give only a number and no times, each row
                is one period.
            y: the labels; default None. If the rows' times are not found elsewhere, they are taken
                from the index of `y`.
            groups: the time of each row; default None.
        """
        timeline = self._timeline(X, y, groups)
        rows_in = _array_indexer(timeline) if hasattr(X, "shape") else timeline.rows_in
        for train, test in self._purged_splits(timeline, [range(timeline.periods)]):
            yield rows_in(train), rows_in(test)

    def _purged_splits(
        self, timeline: Timeline, within: list[range]
    ) -> Iterator[tuple[list[range], list[range]]]:
        """Yield the purged training ranges and the test ranges of each split.

        Only the periods in `within` are split, so a caller can split just its training periods.
        The splits are laid out as if those periods were consecutive, and `periods_at` maps them
        back to the real periods. Purging uses the real times, so a gap between two ranges of
        `within` counts toward the horizon and the embargo.
        """
        purger = Purger(timeline, self.horizon, self.embargo, self._label_ends_in(timeline))
        for number, (trainable, tests) in enumerate(self._layout(sum(map(len, within))), 1):
            test = periods_at(tests, within)
            train = purger.purged(periods_at([trainable], within), test)
            if not train:
                # `HORIZON_OR_EMBARGO` is the part of the message that names those two options.
                text = f"Purging leaves split {number} nothing to train on. Shorten "
                raise InputError(text, *HORIZON_OR_EMBARGO, ", or give more rows.")
            yield train, test

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many splits `split` gives. Only `WalkForward` needs to see the data.

        Args:
            X: the data, or its number of rows. You may leave it out if `groups`, or the splitter's
                `times`, lists the time of every row.
            y, groups: as for `split`.
        """
        if X is None:
            X = count_rows(self.times if groups is None else groups)
        return sum(1 for _ in self._layout(self._timeline(X, y, groups).periods))

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn to route `groups` to `split`. Only scikit-learn calls this."""
        routing = sys.modules["sklearn.utils.metadata_routing"]
        request = routing.MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request

    def _label_ends_in(self, timeline: Timeline) -> Sequence[Any] | None:
        """The time at which each period's label ends, or None if `label_ends` was not given."""
        full_timeline = None
        if self.label_ends is not None and count_rows(self.label_ends) != timeline.rows:
            full_timeline = self._stated_timeline()
        if full_timeline is None:
            return ends_by_period(timeline, self.label_ends)
        # In nested cross-validation, this splitter is given only some of the rows that `label_ends`
        # and `times` describe. So each label's end is looked up by the time at which it starts.
        require_comparable(timeline.times, full_timeline.times)
        all_ends = ends_by_period(full_timeline, self.label_ends) or ()
        end_at = dict(zip(full_timeline.times.values, all_ends))
        if not all(time in end_at for time in timeline.times.values):
            raise InputError(Option("times"), " lacks some of the data's times. Give them all.")
        return [end_at[time] for time in timeline.times.values]

    def _stated_timeline(self, data: Any = None) -> Timeline | None:
        """The timeline from the `times` option, if it holds the times themselves.

        The result is None if `times` is unset, False, or the name of a column or an index level.
        """
        if self.times is None or isinstance(self.times, bool | str):
            return None
        if not is_table(self.times):
            return timeline_from("times", self.times, data)
        if (timeline := timeline_in(self.times)) is None:
            raise InputError(Option("times"), " has no level or column of dates. Give one.")
        return timeline

    def _timeline(self, X: Any, y: Any, groups: Any) -> Timeline:
        """The timeline of the data to split: from the `times` option, or else from the data."""
        rows = count_rows(X)
        row_numbers_as_times = Ticks(range(rows), is_dated=False)
        one_period_per_row = Timeline(row_numbers_as_times)
        if self.times is False:
            return one_period_per_row
        if isinstance(self.times, str):
            return timeline_named(self.times, X)
        stated = self._stated_timeline(X)
        if stated is not None and stated.rows == rows:
            return stated
        if (found := self._timeline_from_arguments(X, y, groups)) is not None:
            if found.rows != rows:
                raise InputError(f"There are {found.rows:,} times for {rows:,} rows.")
            return found
        if stated is not None:
            raise InputError(
                Option("times"),
                f" has {stated.rows:,} entries for {rows:,} rows. In nested cross-validation, pass"
                " the times to scikit-learn as ",
                Option("groups"),
                ", which it splits with the data.",
            )
        if isinstance(X, Integral):  # a bare count of periods
            return one_period_per_row
        raise _no_times_error()

    def _timeline_from_arguments(self, X: Any, y: Any, groups: Any) -> Timeline | None:
        """The timeline in the arguments of `split`, or None if they hold no times.

        Normally the first of these sources that has times is used:

        1. `groups`, if it holds dates;
        2. the index or a column of `X`;
        3. the index of `y`;
        4. `groups`, if it holds numbers.
        """
        if groups is not None and is_table(groups):  # a table in `groups` overrides that order
            return timeline_in(groups)
        # If `horizon` or `embargo` is a timedelta, or `label_ends` is set, the index of `X` is
        # preferred to dates in `groups`, which may be coarser. Suppose that hourly rows are grouped
        # by day. The 2-hour label of a row at 23:00 would then seem to start at 00:00, and to end
        # before the next day.
        prefers_index = self._uses_clock_time() and has_time_index(X)
        if groups is not None and begins_with_a_date(groups) and not prefers_index:
            return timeline_from("groups", groups, X)
        if (found := timeline_in(X)) is not None:
            return found
        if hasattr(y, "iloc") and has_time_index(y):
            return timeline_in(y)
        if groups is None:
            return None
        # Numbers in `groups` come last, since they may identify something else, such as assets.
        cells = python_items(groups)
        if not all(isinstance(cell, Real) for cell in cells[:1]):
            raise InputError(
                Option("groups"),
                " must hold the time of each row: datetimes, numbers, or text such as 2024-01-31.",
            )
        return timeline_from("groups", cells, X)

    def _uses_clock_time(self) -> bool:
        """Whether the labels or the embargo are measured in clock time, rather than in periods."""
        horizon = checked_length("horizon", self.horizon)
        embargo = checked_length("embargo", self.embargo)
        has_duration = isinstance(horizon, timedelta) or isinstance(embargo, timedelta)
        return has_duration or self.label_ends is not None


def _no_times_error() -> InputError:
    """The error for data in which no times were found, with the ways to give them."""
    return InputError(
        "The splitter found no times, and without them a date could be both trained and tested"
        " on. (LassoCV and RFECV strip a frame's index.) Give each row's time, or the name of"
        " the level or column that holds it, as ",
        Option("times"),
        ". Or say ",
        Option("times", False),
        " if each row is one period, oldest first.",
    )


def _array_indexer(timeline: Timeline) -> Callable[[list[range]], Any]:
    """A function from ranges of periods to their rows, as a NumPy array if NumPy is installed.

    scikit-learn documents that a splitter yields arrays, and some callers rely on that.
    """
    try:
        numpy = import_module("numpy")
    except ImportError:  # polars and Arrow can be installed without NumPy
        return timeline.rows_in
    is_in_order = isinstance(timeline.order, range)
    order = numpy.arange(timeline.rows) if is_in_order else numpy.array(timeline.order)
    return lambda ranges: numpy.concatenate([order[part] for part in timeline.slices(ranges)])


def _consecutive_groups(periods: int, count: int) -> list[range]:
    """Cut the periods into `count` consecutive groups of nearly equal length.

    As in scikit-learn, the first `periods % count` groups get one extra period each.
    """
    if periods < count:
        raise InputError(f"{periods:,} periods cannot fill {count:,} groups. Use fewer groups.")
    size, extra = divmod(periods, count)
    edges = [group * size + min(group, extra) for group in range(count + 1)]
    return [range(start, stop) for start, stop in pairwise(edges)]


@dataclass(frozen=True, eq=False)
class PurgedKFold(Splitter):
    """K-fold cross-validation in which no training label overlaps a test label.

    This is purged k-fold cross-validation with an embargo, from López de Prado (2018), Advances in
    Financial Machine Learning, chapter 7.

    Attributes:
        n_splits: the number of consecutive folds, each of which is tested once; default 5.
        horizon: how far each label looks ahead, as a number of periods (distinct times) or as a
            timedelta; default 0.
        embargo: the length of the stretch after each test window that is also left out of training.
            It starts when the window's last label ends. Give a number of periods (distinct times)
            or a timedelta. An integer counts periods even if `horizon` is a timedelta. Default 0.
        times: the time of each row, or the name of the column or index level that holds the times,
            or False if each row is one period, oldest first. By default the times are found in the
            data or in `groups`.
        label_ends: the time at which each row's label ends, in place of `horizon`; default None.

    >>> for train, test in PurgedKFold(2, horizon=2).split(10):
    ...     print(train, test)
    [7, 8, 9] [0, 1, 2, 3, 4]
    [0, 1, 2] [5, 6, 7, 8, 9]
    """

    n_splits: int = 5

    def __post_init__(self) -> None:
        whole_number("n_splits", self.n_splits, 2, _MAX_SPLITS)

    def _layout(self, periods: int) -> Iterator[tuple[range, list[range]]]:
        return ((range(periods), [group]) for group in _consecutive_groups(periods, self.n_splits))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits


@dataclass(frozen=True, eq=False)
class CombinatorialPurgedCV(Splitter):
    """Combinatorial purged cross-validation (CPCV), which tests on every combination of groups.

    The history is cut into N consecutive groups of periods, and each split tests on k of those
    groups. That makes C(N, k) splits. Their test results can be joined into C(N - 1, k - 1)
    backtest *paths*, each of which covers the whole history. See López de Prado (2018), chapter 12.

    Attributes:
        n_groups: how many consecutive groups the data is cut into; default 6.
        n_test_groups: how many of the `n_groups` groups each split tests on; default 2.
        horizon, embargo, times, label_ends: as for `PurgedKFold`.

    >>> cv = CombinatorialPurgedCV(4, 2)
    >>> cv.get_n_splits(), cv.paths
    (6, [(0, 0, 1, 2), (1, 3, 3, 4), (2, 4, 5, 5)])
    """

    n_groups: int = 6
    n_test_groups: int = 2

    def __post_init__(self) -> None:
        groups = whole_number("n_groups", self.n_groups, 2, 1_000)
        whole_number("n_test_groups", self.n_test_groups, 1, groups - 1)
        if self.get_n_splits() > _MAX_SPLITS:
            raise InputError(
                f"These groups make {self.get_n_splits():.3g} splits, and the limit is"
                f" {_MAX_SPLITS:,}. Use fewer test groups."
            )

    def _test_groups(self) -> Iterator[tuple[int, ...]]:
        """The numbers of the groups that each split tests on, in the order of the splits."""
        return combinations(range(self.n_groups), self.n_test_groups)

    def _layout(self, periods: int) -> Iterator[tuple[range, list[range]]]:
        groups = _consecutive_groups(periods, self.n_groups)
        return ((range(periods), [groups[at] for at in tested]) for tested in self._test_groups())

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return math.comb(self.n_groups, self.n_test_groups)

    @property
    def paths(self) -> list[tuple[int, ...]]:
        """The backtest paths. Path p takes its results for group g from split `paths[p][g]`."""
        splits_testing: list[list[int]] = [[] for _ in range(self.n_groups)]
        for split, tested in enumerate(self._test_groups()):
            for group in tested:
                splits_testing[group].append(split)
        return list(zip(*splits_testing))

    def assemble(self, results: Iterable[Any]) -> list[Any]:
        """Join the splits' results into whole backtest paths, each of which runs oldest first.

        If the results are frames, the paths are frames with the same index labels. Otherwise the
        paths are lists.

        Args:
            results: one sequence of test results for each split, in the order of the splits. Each
                sequence has one result per test row, in the order in which `split` gave the rows.
                Alternatively, each sequence may have one result per distinct test time.

        >>> cv = CombinatorialPurgedCV(3, 2)
        >>> cv.assemble([["a0", "b0"], ["a1", "c1"], ["b2", "c2"]])
        [['a0', 'b0', 'c1'], ['a1', 'b2', 'c2']]
        """
        results = list(results)
        sizes = self._group_sizes(list(map(len, results)))
        pieces = {}
        for split, (tested, result) in enumerate(zip(self._test_groups(), results)):
            start = 0
            for group in tested:
                pieces[split, group] = result, slice(start, start + sizes[group])
                start += sizes[group]
        return [
            join_rows([pieces[split, group] for group, split in enumerate(path)])
            for path in self.paths
        ]

    def _group_sizes(self, lengths: list[int]) -> list[int]:
        """The number of rows in each group, solved from the number of test rows in each split.

        The groups have nearly equal numbers of periods, but in an unbalanced panel their numbers of
        rows differ. `lengths` holds the number of test rows in each split.
        """
        group_count, tested_per_split = self.n_groups, self.n_test_groups
        # Each group is tested in `splits_per_group` splits, and each pair of groups is tested
        # together in `splits_per_pair` splits. Suppose that one group has `size` rows, out of
        # `rows` in all. Then the lengths of the splits that test this group add up to
        #
        #     total = splits_per_group * size + splits_per_pair * (rows - size)
        #
        # which is solved below for the size.
        splits_per_group = math.comb(group_count - 1, tested_per_split - 1)
        splits_per_pair = (
            math.comb(group_count - 2, tested_per_split - 2) if tested_per_split > 1 else 0
        )
        rows = sum(lengths) // splits_per_group
        totals = [0] * group_count
        for chosen, length in zip(self._test_groups(), lengths):
            for group in chosen:
                totals[group] += length
        sizes = [
            (total - splits_per_pair * rows) // (splits_per_group - splits_per_pair)
            for total in totals
        ]
        expected = [sum(sizes[group] for group in chosen) for chosen in self._test_groups()]
        if lengths != expected or min(sizes) < 1:
            raise InputError(
                f"Give one result for each test row of each of the {len(expected):,} splits, in"
                " order."
            )
        return sizes


@dataclass(frozen=True, eq=False)
class WalkForward(Splitter):
    """Walk-forward validation: train on a rolling or expanding window, and test on what follows.

    No split trains on data that comes after its test, so an embargo has no effect. See Pardo
    (2008).

    Attributes:
        train: the number of periods (distinct times) in each training window. Purging may remove
            some of them.
        test: the number of periods in each test window. The last window may have fewer.
        expanding: whether to train on all the past, in which case `train` is the length of the
            first training window only; default False.
        horizon, embargo, times, label_ends: as for `PurgedKFold`.

    >>> for train, test in WalkForward(train=4, test=2, horizon=1).split(7):
    ...     print(train, test)
    [0, 1, 2] [4, 5]
    [2, 3, 4] [6]
    """

    _: KW_ONLY
    train: int
    test: int
    expanding: bool = False

    def __post_init__(self) -> None:
        whole_number("train", self.train, 1)
        whole_number("test", self.test, 1)

    def _layout(self, periods: int) -> Iterator[tuple[range, list[range]]]:
        """Yield each training window with the test window that follows it."""
        # Register this class as a virtual subclass of TimeSeriesSplit, for the sake of skfolio.
        # skfolio carries holdings from one test window to the next only if the splitter is of that
        # type. Otherwise each test window pays the cost of buying its whole portfolio again.
        # Registering here is early enough, since skfolio checks the type after it has asked for the
        # splits.
        if model_selection := sys.modules.get("sklearn.model_selection"):
            model_selection.TimeSeriesSplit.register(WalkForward)
        if periods <= self.train:
            raise InputError(
                Option("train", self.train), f" leaves none of {periods:,} periods to test."
            )
        for start in range(self.train, periods, self.test):
            trainable = range(0 if self.expanding else start - self.train, start)
            yield trainable, [range(start, min(start + self.test, periods))]
