"""Cross-validation splitters for labels that span time. They work as `cv=` in scikit-learn."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import combinations, pairwise
from typing import Any, TypeVar

from luckiest._core import InputError, Option, whole_number
from luckiest.validation._purge import Labels, Length, listed_rows

_Item = TypeVar("_Item")
_MOST_SPLITS = 1_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Splitter:
    """Labels span `horizon` past their row, or until `label_ends`. `horizon` and `embargo` are
    numbers of rows or timedeltas. Durations need `times`, or data with a pandas time index."""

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
        """The training and the test rows of each split. `X` is the data, or its number of rows."""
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
        return sum(1 for _ in self._layout(_count_rows(self.times if X is None else X)))


def _count_rows(data: Any) -> int:
    if shape := getattr(data, "shape", None):  # a sparse matrix has no len
        return int(shape[0])
    return len(data) if hasattr(data, "__len__") else whole_number("X", data, 1)


def _groups(rows: int, count: int) -> list[range]:
    """Consecutive groups; the first few take the remainder, as in scikit-learn."""
    if rows < count:
        raise InputError(f"{rows:,} rows cannot fill {count:,} groups. Use fewer.")
    size, extra = divmod(rows, count)
    return [range(*edges) for edges in pairwise(i * size + min(i, extra) for i in range(count + 1))]


@dataclass(frozen=True, eq=False)
class PurgedKFold(Splitter):
    """K-fold cross-validation in which no training label overlaps a test label.

    `horizon` is how many rows, or how long, each label looks ahead. López de Prado (2018).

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

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits


@dataclass(frozen=True, eq=False)
class CombinatorialPurgedCV(Splitter):
    """Purged splits that test every choice of `n_test_groups` out of `n_groups`.

    The test results join into several whole backtest paths. López de Prado (2018), chapter 12.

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

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return math.comb(self.n_groups, self.n_test_groups)

    @property
    def paths(self) -> list[tuple[int, ...]]:
        """For each backtest path, the split (from 0) that supplies each group."""
        suppliers: list[list[int]] = [[] for _ in range(self.n_groups)]
        for split, tested in enumerate(self._tested()):
            for group in tested:
                suppliers[group].append(split)
        return list(zip(*suppliers))

    def assemble(self, results: Sequence[Sequence[_Item]]) -> list[list[_Item]]:
        """Join each split's results, one for each of its test rows, into whole paths.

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

    Training takes the `train` rows before each test, or all of them if `expanding`, less those
    that are purged. The last test may be short. Nothing after a test is trained on, so an embargo
    removes no row. Pardo (2008).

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
