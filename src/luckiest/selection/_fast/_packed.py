"""Sums over a half's blocks, and their squares, for every variant at once.

Here a lane is a variant: one Python int holds a whole number for each of them (see `Lanes`). A
half's *tail* is its share of the last eight blocks, and its *head* is the rest. What is known of
each part is kept for the other halves that have it. Every term is rounded down, so a result is
never too high, and is too low by less than its number of `terms`.
"""

from collections.abc import Sequence
from itertools import groupby
from math import floor

from luckiest._numerics import Lanes
from luckiest.selection._scores import every_sum

Columns = Sequence[Sequence[float]]  # for each block, a number for each variant


def count_heads(halves: Sequence[int], blocks: int) -> int:
    """How many runs of halves share a head. Each new one costs as much as several halves."""
    in_head = 2 ** _head_blocks(blocks) - 1
    return sum(1 for _ in groupby([half & in_head for half in halves]))


def tail_of(half: int, blocks: int) -> int:
    return half >> _head_blocks(blocks)


class Sums:
    """The sum of the blocks' numbers, plus an `offset` in every lane, which costs nothing here."""

    def __init__(self, lanes: Lanes, columns: Columns, offset: int = 0) -> None:
        self._in_head = 2 ** _head_blocks(len(columns)) - 1
        packed = [lanes.pack(map(floor, column)) for column in columns]
        self._of_heads = _SubsetSums(packed, offset * lanes.ones)
        self._of_tails = _SubsetSums(packed)

    @staticmethod
    def terms(size: int) -> int:
        return size

    def over(self, half: int) -> int:
        head = half & self._in_head
        return self._of_heads[head] + self._of_tails[half - head]


class SquaredSums:
    """The square of the sum of the blocks' numbers, plus an `offset` in every lane.

    Lanes cannot be multiplied by one another. But a squared sum is the sum of the products of every
    two blocks, and those are multiplied out beforehand.
    """

    def __init__(self, lanes: Lanes, columns: Columns, offset: int = 0) -> None:
        self._offset = offset * lanes.ones
        self._head_blocks = _head_blocks(len(columns))
        self._in_head = 2**self._head_blocks - 1
        # What block j adds to the square of a sum of earlier blocks: 2 x_i x_j for each, and x_j^2.
        self._added_by = []
        for block, own in enumerate(columns):
            products = [
                lanes.pack([floor(2 * x * y) for x, y in zip(own, earlier)])
                for earlier in columns[:block]
            ]
            self._added_by.append(_SubsetSums([*products, lanes.pack([floor(x * x) for x in own])]))
        self._squares = {0: 0}
        self._start(head=0)

    @staticmethod
    def terms(size: int) -> int:
        return size * (size + 1) // 2

    def over(self, half: int) -> int:
        head, tail = half & self._in_head, half >> self._head_blocks
        if head != self._head:
            self._start(head)
        return self._square(half - head) + self._first_four[tail & 15] + self._last_four[tail >> 4]

    def _start(self, head: int) -> None:
        # (head + tail)^2 = tail^2 + (head^2 + 2 * head * tail). For one head, the last term is a
        # sum over the tail's blocks, so two small tables give all that is in the brackets.
        self._head = head
        with_head = [added[head] for added in self._added_by[self._head_blocks :]]
        self._first_four = every_sum(self._square(head), with_head[:4])
        self._last_four = every_sum(self._offset, with_head[4:])

    def _square(self, subset: int) -> int:
        if subset not in self._squares:
            last, rest = _last_and_rest(subset)
            self._squares[subset] = self._square(rest) + self._added_by[last][subset]
        return self._squares[subset]


class _SubsetSums(dict[int, int]):
    """The total of any subset of the blocks' values, worked out when it is first asked for."""

    def __init__(self, values: list[int], start: int = 0) -> None:
        super().__init__({0: start})
        self._values = values

    def __missing__(self, subset: int) -> int:
        last, rest = _last_and_rest(subset)
        self[subset] = total = self[rest] + self._values[last]
        return total


def _head_blocks(blocks: int) -> int:
    return max(0, blocks - 8)


def _last_and_rest(subset: int) -> tuple[int, int]:
    """The last block of a subset, and the subset without it."""
    last = subset.bit_length() - 1
    return last, subset - 2**last
