"""Splits as bit masks: bit j of a half is set when the half holds block j.

Splits come in complementary pairs, which share their two halves. We list one half of each pair.
"""

import math
from array import array
from typing import TypeVar

from luckiest._core import stream

_Items = TypeVar("_Items", list[int], "array[int]")


def all_pairs(blocks: int) -> list[int]:
    """Every half that holds the first block, in the order of `itertools.combinations`."""
    size = blocks // 2
    # Work back from the last block, keeping the subsets of the blocks seen so far by their size.
    # A subset that the remaining blocks could not fill to a half is dropped.
    subsets: dict[int, list[int]] = {0: [0]}
    for block in range(blocks - 1, 0, -1):
        bit, grown = 1 << block, {}
        for count in range(max(0, size - block), size):
            with_block = [mask | bit for mask in subsets.get(count - 1, [])]
            grown[count] = with_block + subsets.get(count, [])
        subsets = grown
    return [mask | 1 for mask in subsets[size - 1]]


def sampled_pairs(blocks: int, count: int, seed: int) -> list[int]:
    """One half of each of `count` pairs, drawn uniformly and independently."""
    halves = []
    for draw in range(count):
        random = stream(seed, "splits", draw).random
        # Unlike `shuffle`, `random` is promised to give the same on every version of Python.
        shuffled = sorted(range(blocks), key=lambda _: random())
        halves.append(sum(1 << block for block in shuffled[: blocks // 2]))
    return halves


def error_of_mean(by_pair: list[float]) -> float:
    """The standard error of a figure's mean over pairs that were drawn independently."""
    count = len(by_pair)
    root_sum_of_squares = math.dist(by_pair, [sum(by_pair) / count] * count)
    return root_sum_of_squares / math.sqrt(count * (count - 1))


def complements(halves: list[int], blocks: int) -> list[int]:
    """For each half, the blocks that it leaves out."""
    everything = (1 << blocks) - 1
    return [half ^ everything for half in halves]


def of_complements(by_half: _Items) -> _Items:
    """Given items for some halves and then for their complements, each one's complement's item."""
    middle = len(by_half) // 2
    return by_half[middle:] + by_half[:middle]


def members(half: int) -> list[int]:
    """The blocks that a half holds, in time order."""
    return [block for block in range(half.bit_length()) if half >> block & 1]
