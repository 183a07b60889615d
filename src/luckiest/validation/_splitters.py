"""Cross-validation splitters for labels that span time. They work as `cv=` in scikit-learn."""

import math
from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY, dataclass, field
from itertools import combinations, pairwise
from typing import Any, TypeVar

from luckiest._core import InputError, Option, whole_number
from luckiest.validation._purge import Labels, Length, listed_rows

_Item = TypeVar("_Item")
_MOST_SPLITS = 1_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Splitter:
    """What every splitter knows of the labels, in order to purge them.

    Attributes:
        horizon: how far each row's label looks ahead, in rows or as a timedelta; default 0.
        embargo: how much more to drop after a test, in rows or as a timedelta; default 0.
        times: the time of each row, which durations need; default the data's pandas time index.
        label_ends: the time at which each row's label ends, in place of `horizon`; default None.
    """

    horizon: Length = 0
    embargo: Length = 0
    times: Any = field(default=None, repr=False)
    label_ends: Any = field(default=None, repr=False)

    def _layout(self, rows: int) -> Iterator[tuple[range, list[range]]]:
        """For each split, where training rows may come from, and the runs of test rows."""
        raise NotImplementedError

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[list[int], list[int]]]:
        """The training and the test rows of each split, numbered from 0.

        Args:
            X: the data, or its number of rows.
            y: not used; scikit-learn passes it.
            groups: not used; scikit-learn passes it.
        """
        rows, times = _count_rows(X), self.times
        if times is None and type(getattr(X, "index", None)).__name__ == "DatetimeIndex":
            times = X.index
        labels = Labels(rows, times, self.horizon, self.embargo, self.label_ends)
        numbers = list(range(rows))
        for number, (pool, tests) in enumerate(self._layout(rows), 1):
            train = labels.purged([pool], tests)
            if not train:
                raise InputError(
                    f"Purging leaves split {number} nothing to train on. Shorten ",
                    Option("horizon"),
                    " or ",
                    Option("embargo"),
                    ", or give more rows.",
                )
            yield listed_rows(train, numbers), listed_rows(tests, numbers)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many splits `split` gives.

        Args:
            X: the data, or its number of rows. Only `WalkForward` needs it, and only without
                `times`.
            y: not used; scikit-learn passes it.
            groups: not used; scikit-learn passes it.
        """
        return self._count_splits(self.times if X is None else X)

    def _count_splits(self, data: Any) -> int:
        return sum(1 for _ in self._layout(_count_rows(data)))


def _count_rows(data: Any) -> int:
    if shape := getattr(data, "shape", None):  # a sparse matrix has no len
        return int(shape[0])
    return len(data) if hasattr(data, "__len__") else whole_number("X", data, 1)


def _groups(rows: int, count: int) -> list[range]:
    """Consecutive groups; the first few take the remainder, as in scikit-learn."""
    if rows < count:
        raise InputError(f"{rows:,} rows cannot fill {count:,} groups. Use fewer.")
    size, extra = divmod(rows, count)
    edges = [group * size + min(group, extra) for group in range(count + 1)]
    return [range(start, stop) for start, stop in pairwise(edges)]


@dataclass(frozen=True, eq=False)
class PurgedKFold(Splitter):
    """K-fold cross-validation in which no training label overlaps a test label.

    López de Prado (2018), chapter 7.

    Attributes:
        n_splits: how many consecutive folds, each tested once; default 5.
        horizon: how far each row's label looks ahead, in rows or as a timedelta; default 0.
        embargo: how much more to drop after a test, in rows or as a timedelta; default 0.
        times: the time of each row, which durations need; default the data's pandas time index.
        label_ends: the time at which each row's label ends, in place of `horizon`; default None.

    >>> for train, test in PurgedKFold(2, horizon=2).split(10):
    ...     print(train, test)
    [7, 8, 9] [0, 1, 2, 3, 4]
    [0, 1, 2] [5, 6, 7, 8, 9]
    """

    n_splits: int = 5

    def __post_init__(self) -> None:
        whole_number("n_splits", self.n_splits, 2, _MOST_SPLITS)

    def _layout(self, rows: int) -> Iterator[tuple[range, list[range]]]:
        return ((range(rows), [group]) for group in _groups(rows, self.n_splits))

    def _count_splits(self, data: Any) -> int:
        return self.n_splits


@dataclass(frozen=True, eq=False)
class CombinatorialPurgedCV(Splitter):
    """Purged splits that test every choice of `n_test_groups` out of `n_groups`.

    The test results join into several whole backtest paths. López de Prado (2018), chapter 12.

    Attributes:
        n_groups: how many consecutive groups the data is cut into; default 6.
        n_test_groups: how many of them each split tests on; default 2.
        horizon: how far each row's label looks ahead, in rows or as a timedelta; default 0.
        embargo: how much more to drop after a test, in rows or as a timedelta; default 0.
        times: the time of each row, which durations need; default the data's pandas time index.
        label_ends: the time at which each row's label ends, in place of `horizon`; default None.

    >>> cv = CombinatorialPurgedCV(4, 2)
    >>> cv.get_n_splits(), cv.paths
    (6, [(0, 0, 1, 2), (1, 3, 3, 4), (2, 4, 5, 5)])
    """

    n_groups: int = 6
    n_test_groups: int = 2

    def __post_init__(self) -> None:
        groups = whole_number("n_groups", self.n_groups, 2, 1_000)
        whole_number("n_test_groups", self.n_test_groups, 1, groups - 1)
        if self.get_n_splits() > _MOST_SPLITS:
            raise InputError(
                f"These groups make {self.get_n_splits():.3g} splits, and the limit is"
                f" {_MOST_SPLITS:,}. Test fewer groups."
            )

    def _tested(self) -> Iterator[tuple[int, ...]]:
        return combinations(range(self.n_groups), self.n_test_groups)

    def _layout(self, rows: int) -> Iterator[tuple[range, list[range]]]:
        groups = _groups(rows, self.n_groups)
        return ((range(rows), [groups[at] for at in tested]) for tested in self._tested())

    def _count_splits(self, data: Any) -> int:
        return math.comb(self.n_groups, self.n_test_groups)

    @property
    def paths(self) -> list[tuple[int, ...]]:
        """For each backtest path, the split (from 0) that supplies each group."""
        suppliers: list[list[int]] = [[] for _ in range(self.n_groups)]
        for split, tested in enumerate(self._tested()):
            for group in tested:
                suppliers[group].append(split)
        return list(zip(*suppliers))

    def assemble(self, results: Collection[Collection[_Item]]) -> list[list[_Item]]:
        """Join the splits' results into whole backtest paths, each with a result for every row.

        Args:
            results: for each split in turn, one result for each of its test rows.

        >>> cv = CombinatorialPurgedCV(3, 2)
        >>> cv.assemble([["a0", "b0"], ["a1", "c1"], ["b2", "c2"]])
        [['a0', 'b0', 'c1'], ['a1', 'b2', 'c2']]
        """
        paths = self.paths
        groups = _groups(sum(map(len, results)) // len(paths), self.n_groups)
        sizes = [sum(len(groups[at]) for at in tested) for tested in self._tested()]
        if list(map(len, results)) != sizes:
            raise InputError(
                f"Give one result for each test row of each of the {len(sizes):,} splits, in order."
            )
        pieces = {}
        for split, (tested, result) in enumerate(zip(self._tested(), results)):
            items = iter(result)
            for group in tested:
                pieces[split, group] = [next(items) for _ in groups[group]]
        return [
            [x for group, split in enumerate(path) for x in pieces[split, group]] for path in paths
        ]


@dataclass(frozen=True, eq=False)
class WalkForward(Splitter):
    """Train on the past and test on the `test` rows that follow, again and again.

    Nothing after a test is trained on, so an embargo removes no row. Pardo (2008).

    Attributes:
        train: how many rows before each test to train on, less those that are purged.
        test: how many rows each test has. The last may have fewer.
        expanding: whether to train on all the past, so that `train` is only the first length;
            default False.
        horizon: how far each row's label looks ahead, in rows or as a timedelta; default 0.
        embargo: how much more to drop after a test, in rows or as a timedelta; default 0.
        times: the time of each row, which durations need; default the data's pandas time index.
        label_ends: the time at which each row's label ends, in place of `horizon`; default None.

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

    def _layout(self, rows: int) -> Iterator[tuple[range, list[range]]]:
        if rows <= self.train:
            raise InputError(Option("train", self.train), f" leaves none of {rows:,} rows to test.")
        for start in range(self.train, rows, self.test):
            pool = range(0 if self.expanding else start - self.train, start)
            yield pool, [range(start, min(start + self.test, rows))]
