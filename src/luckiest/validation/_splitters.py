"""Cross-validation splitters for labels that span time. They work as `cv=` in scikit-learn."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import combinations, pairwise
from typing import Any

from luckiest._core import InputError, Option, whole_number
from luckiest.validation._frames import join_rows
from luckiest.validation._splitting import Splitter

_MOST_SPLITS = 1_000_000


def _groups(periods: int, count: int) -> list[range]:
    """Consecutive groups; the first few take the remainder, as in scikit-learn."""
    if periods < count:
        raise InputError(f"{periods:,} periods cannot fill {count:,} groups. Use fewer.")
    size, extra = divmod(periods, count)
    edges = [group * size + min(group, extra) for group in range(count + 1)]
    return [range(start, stop) for start, stop in pairwise(edges)]


@dataclass(frozen=True, eq=False)
class PurgedKFold(Splitter):
    """K-fold cross-validation in which no training label overlaps a test label.

    López de Prado (2018), chapter 7.

    Attributes:
        n_splits: how many consecutive folds, each tested once; default 5.
        horizon: how far each label looks ahead, in distinct times or as a timedelta; default 0.
        embargo: how much more to drop after a test, in the same units; default 0.
        times: the time of each row, or the name of the level or column that holds it, or False if
            each row is one period, oldest first. By default it is found in the data or `groups`.
        label_ends: the time at which each row's label ends, in place of `horizon`; default None.

    >>> for train, test in PurgedKFold(2, horizon=2).split(10):
    ...     print(train, test)
    [7, 8, 9] [0, 1, 2, 3, 4]
    [0, 1, 2] [5, 6, 7, 8, 9]
    """

    n_splits: int = 5

    def __post_init__(self) -> None:
        whole_number("n_splits", self.n_splits, 2, _MOST_SPLITS)

    def _layout(self, periods: int) -> Iterator[tuple[range, list[range]]]:
        return ((range(periods), [group]) for group in _groups(periods, self.n_splits))

    def _count_splits(self, X: Any, y: Any, groups: Any) -> int:
        return self.n_splits


@dataclass(frozen=True, eq=False)
class CombinatorialPurgedCV(Splitter):
    """Purged splits that test every choice of `n_test_groups` out of `n_groups`.

    The test results join into several whole backtest paths. López de Prado (2018), chapter 12.

    Attributes:
        n_groups: how many consecutive groups the data is cut into; default 6.
        n_test_groups: how many of them each split tests on; default 2.
        horizon: how far each label looks ahead, in distinct times or as a timedelta; default 0.
        embargo: how much more to drop after a test, in the same units; default 0.
        times: the time of each row, or the name of the level or column that holds it, or False if
            each row is one period, oldest first. By default it is found in the data or `groups`.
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

    def _layout(self, periods: int) -> Iterator[tuple[range, list[range]]]:
        groups = _groups(periods, self.n_groups)
        return ((range(periods), [groups[at] for at in tested]) for tested in self._tested())

    def _count_splits(self, X: Any, y: Any, groups: Any) -> int:
        return math.comb(self.n_groups, self.n_test_groups)

    @property
    def paths(self) -> list[tuple[int, ...]]:
        """For each backtest path, the split (from 0) that supplies each group."""
        suppliers: list[list[int]] = [[] for _ in range(self.n_groups)]
        for split, tested in enumerate(self._tested()):
            for group in tested:
                suppliers[group].append(split)
        return list(zip(*suppliers))

    def assemble(self, results: Iterable[Any]) -> list[Any]:
        """Join the splits' results into whole backtest paths, each of which runs oldest first.

        Frames give frames, which keep their index. Anything else gives lists.

        Args:
            results: for each split in turn, one result for each of its test rows, in the order
                that `split` gave them; or one for each of its distinct times.

        >>> cv = CombinatorialPurgedCV(3, 2)
        >>> cv.assemble([["a0", "b0"], ["a1", "c1"], ["b2", "c2"]])
        [['a0', 'b0', 'c1'], ['a1', 'b2', 'c2']]
        """
        results = list(results)
        sizes = self._group_sizes(list(map(len, results)))
        pieces = {}
        for split, (tested, result) in enumerate(zip(self._tested(), results)):
            start = 0
            for group in tested:
                pieces[split, group] = result, slice(start, start + sizes[group])
                start += sizes[group]
        return [
            join_rows([pieces[split, group] for group, split in enumerate(path)])
            for path in self.paths
        ]

    def _group_sizes(self, lengths: list[int]) -> list[int]:
        """The rows in each group, which differ in a ragged panel, from the length of each split."""
        groups, tested = self.n_groups, self.n_test_groups
        # A group is tested in `alone` splits, and in `together` of those with any one other group.
        # So its splits hold: alone * its size + together * (all rows - its size).
        alone = math.comb(groups - 1, tested - 1)
        together = math.comb(groups - 2, tested - 2) if tested > 1 else 0
        rows = sum(lengths) // alone
        totals = [0] * groups
        for chosen, length in zip(self._tested(), lengths):
            for group in chosen:
                totals[group] += length
        sizes = [(total - together * rows) // (alone - together) for total in totals]
        expected = [sum(sizes[group] for group in chosen) for chosen in self._tested()]
        if lengths != expected or min(sizes) < 1:
            raise InputError(
                f"Give one result for each test row of each of the {len(expected):,} splits, in"
                " order."
            )
        return sizes


@dataclass(frozen=True, eq=False)
class WalkForward(Splitter):
    """Train on the past and test on the `test` periods that follow, again and again.

    Nothing after a test is trained on, so an embargo removes no row. Pardo (2008).

    Attributes:
        train: how many distinct times before each test to train on, less those that are purged.
        test: how many distinct times each test has. The last may have fewer.
        expanding: whether to train on all the past, so that `train` is only the first length;
            default False.
        horizon: how far each label looks ahead, in distinct times or as a timedelta; default 0.
        embargo: how much more to drop after a test, in the same units; default 0.
        times: the time of each row, or the name of the level or column that holds it, or False if
            each row is one period, oldest first. By default it is found in the data or `groups`.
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

    def _layout(self, periods: int) -> Iterator[tuple[range, list[range]]]:
        if periods <= self.train:
            raise InputError(
                Option("train", self.train), f" leaves none of {periods:,} periods to test."
            )
        for start in range(self.train, periods, self.test):
            pool = range(0 if self.expanding else start - self.train, start)
            yield pool, [range(start, min(start + self.test, periods))]
