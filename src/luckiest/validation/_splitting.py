"""What the three splitters share: finding the times, purging, and scikit-learn's protocol."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from importlib import import_module
from numbers import Real
from typing import Any

from luckiest._core import InputError, Option
from luckiest.validation._finding import (
    begins_with_a_time,
    has_several_levels,
    has_time_index,
    is_table,
    timeline_from,
    timeline_in,
    timeline_named,
)
from luckiest.validation._frames import count_rows
from luckiest.validation._purge import (
    Labels,
    Length,
    checked_length,
    ends_by_period,
    require_alike,
)
from luckiest.validation._ticks import Ticks, cells_in
from luckiest.validation._timeline import Timeline

_NO_TIMES = (
    "The splitter found no times, so it takes each row as one period, oldest first. If rows share a"
    " time or are out of order, THE SPLITS LEAK: give it times=, or pass the times as groups=."
    " (LassoCV and RFECV strip a frame's index.) If not, say times=False."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Splitter:
    """What every splitter knows of the labels, in order to purge them."""

    horizon: Length = 0
    embargo: Length = 0
    times: Any = field(default=None, repr=False)
    label_ends: Any = field(default=None, repr=False)

    def _layout(self, periods: int) -> Iterator[tuple[range, list[range]]]:
        """For each split, the periods that it may train on, and the runs that it tests on."""
        raise NotImplementedError

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Any, Any]]:
        """The training and the test rows of each split, numbered from 0, oldest first.

        They are NumPy arrays if `X` is an array or a frame, and otherwise lists. Rows that share
        a time always stay together.

        Args:
            X: the data, or its number of rows.
            y: the labels, whose index gives the times if nothing else does; default None.
            groups: the time of each row; default None.
        """
        timeline = self._timeline(X, y, groups)
        labels = self._labels(timeline)
        rows_in = _as_arrays(timeline) if hasattr(X, "shape") else timeline.rows_in
        for number, (pool, tests) in enumerate(self._layout(timeline.periods), 1):
            train = labels.purged([pool], tests)
            if not train:
                raise nothing_to_train_on(number)
            yield rows_in(train), rows_in(tests)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many splits `split` gives. Only `WalkForward` needs to see the data.

        Args:
            X: the data, or its number of rows; default as many as `groups` or `times` has.
            y: as for `split`.
            groups: as for `split`.
        """
        return self._count_splits(X, y, groups)

    def _count_splits(self, X: Any, y: Any, groups: Any) -> int:
        if X is None:
            X = count_rows(self.times if groups is None else groups)
        return sum(1 for _ in self._layout(self._timeline(X, y, groups).periods))

    def get_metadata_routing(self) -> Any:
        """Asks scikit-learn for `groups`, when its metadata routing is on. It alone calls this."""
        routing = sys.modules["sklearn.utils.metadata_routing"]
        request = routing.MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request

    def _labels(self, timeline: Timeline) -> Labels:
        return Labels(timeline, self.horizon, self.embargo, self._ends(timeline))

    def _ends(self, timeline: Timeline) -> Sequence[Any] | None:
        whole = None
        if self.label_ends is not None and count_rows(self.label_ends) != timeline.rows:
            whole = self._stated_timeline()
        if whole is None:
            return ends_by_period(timeline, self.label_ends)
        # Nested cross-validation has given us some of the rows, so look their ends up by time.
        require_alike(timeline.times, whole.times)
        end_at = dict(zip(whole.times.values, ends_by_period(whole, self.label_ends) or ()))
        if not all(time in end_at for time in timeline.times.values):
            raise InputError(Option("times"), " lacks some of the data's times. Give them all.")
        return [end_at[time] for time in timeline.times.values]

    def _stated_timeline(self, data: Any = None) -> Timeline | None:
        """From `times`, if that holds the times themselves."""
        if self.times is None or isinstance(self.times, bool | str):
            return None
        if not is_table(self.times):
            return timeline_from("times", self.times, data)
        if (timeline := timeline_in(self.times)) is None:
            raise InputError(Option("times"), " has no level or column of dates. Give one.")
        return timeline

    def _timeline(self, X: Any, y: Any, groups: Any) -> Timeline:
        rows = count_rows(X)
        by_row = Timeline(Ticks(range(rows), is_dated=False))
        if self.times is False:
            return by_row
        if isinstance(self.times, str):
            return timeline_named(self.times, X)
        stated = self._stated_timeline(X)
        if stated is not None and stated.rows == rows:
            return stated
        if (found := self._timeline_in_the_call(X, y, groups)) is not None:
            if found.rows != rows:
                raise InputError(f"There are {found.rows:,} times for {rows:,} rows.")
            return found
        if stated is not None:
            raise InputError(
                Option("times"),
                f" has {stated.rows:,} entries for {rows:,} rows. In nested cross-validation, pass"
                " the times to scikit-learn as ",
                Option("groups"),
                ", which it cuts along with the data.",
            )
        if has_several_levels(X):
            raise InputError(
                "No level of the index holds dates. Name the one that counts time, with ",
                Option("times"),
                ", or say ",
                Option("times", False),
                " if each row is one period, oldest first.",
            )
        if len(getattr(X, "shape", ())) > 1:
            warnings.warn(_NO_TIMES, stacklevel=3)
        return by_row

    def _timeline_in_the_call(self, X: Any, y: Any, groups: Any) -> Timeline | None:
        if groups is not None and is_table(groups):
            return timeline_in(groups)
        # Groups may be coarser than the index, and then a duration would start too early.
        index_first = self._counts_in_time() and has_time_index(X)
        if groups is not None and begins_with_a_time(groups) and not index_first:
            return timeline_from("groups", groups, X)
        if (found := timeline_in(X)) is not None:
            return found
        if hasattr(y, "iloc") and has_time_index(y):
            return timeline_in(y)
        if groups is None:
            return None
        # Numbers come last, since they may be there for something else, such as assets.
        cells = cells_in(groups)
        if not all(isinstance(cell, Real) for cell in cells[:1]):
            raise InputError(
                Option("groups"),
                " must hold the time of each row: datetimes, numbers, or text such as 2024-01-31.",
            )
        return timeline_from("groups", cells, X)

    def _counts_in_time(self) -> bool:
        lengths = checked_length("horizon", self.horizon), checked_length("embargo", self.embargo)
        return self.label_ends is not None or any(isinstance(one, timedelta) for one in lengths)


def nothing_to_train_on(split: int) -> InputError:
    return InputError(
        f"Purging leaves split {split} nothing to train on. Shorten ",
        Option("horizon"),
        " or ",
        Option("embargo"),
        ", or give more rows.",
    )


def _as_arrays(timeline: Timeline) -> Callable[[list[range]], Any]:
    """scikit-learn promises arrays to those who call a splitter, and some rely on it."""
    try:
        numpy = import_module("numpy")
    except ImportError:  # polars and Arrow can do without it
        return timeline.rows_in
    is_in_order = isinstance(timeline.order, range)
    order = numpy.arange(timeline.rows) if is_in_order else numpy.array(timeline.order)
    return lambda runs: numpy.concatenate([order[part] for part in timeline.slices(runs)])
