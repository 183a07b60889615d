"""Patterns in a series of numbers that returns do not show. Each looks at a sample if it can."""

import math
from itertools import accumulate, groupby, islice
from operator import mul, sub

from luckiest.data._table import Floats

MANY = 20  # periods, before a pattern counts as evidence
LONG = 100  # periods, before one series can be told from a random walk

# n(1 - persistence) is about n for returns, and under this for 99 random walks in 100 (Dickey and
# Fuller 1979).
_RANDOM_WALK = 20
_SHORTEST_OVERLAP = 60  # periods, before an overlap can be told from chance
_LONGEST_LAG = 500


def thinned(values: Floats, count: int) -> Floats:
    """About `count` values, evenly spaced."""
    return values[:: max(1, len(values) // count)]


def changes(values: Floats) -> list[float]:
    return list(map(sub, values[1:], values))


def first_moves(values: Floats, count: int | None = 2 * MANY) -> list[float]:
    """The sizes of the first values that are not 0, from small to large."""
    return sorted(map(abs, islice(filter(None, values), count)))


def typical_move(values: Floats, count: int | None = 2 * MANY) -> float:
    """The median size of the first `count` values that are not 0, or with None of them all."""
    sizes = first_moves(values, count)
    return sizes[(len(sizes) - 1) // 2] if sizes else 0.0


def persistence(values: Floats) -> float:
    """About the correlation of each value with the next: 0 for returns, and near 1 for a level."""
    if len(values) < 3 or values.count(values[0]) == len(values):
        return 0.0
    spread = math.dist(values, [sum(values) / len(values)] * len(values))
    return 1 - (math.dist(values[1:], values[:-1]) / spread) ** 2 / 2


def similarity(first: Floats, second: Floats) -> float:
    """The cosine between two series: their correlation, if both centre on 0."""
    size = math.hypot(*first) * math.hypot(*second)
    return sum(map(mul, first, second)) / size if size else 0.0


def never_loses(values: Floats) -> bool:
    """It varies, gains in many periods, and loses in none."""
    if any(value < 0 for value in values):
        return False
    return len(values) - values.count(0.0) >= MANY and min(values) < max(values)


def longest_gain(values: Floats) -> int:
    """The most gains in a row, not counting periods without a move."""
    runs = groupby(filter(None, values), lambda value: value > 0)
    return max((len(list(run)) for gains, run in runs if gains), default=0)


def wanders(values: Floats) -> bool:
    """Does it drift from its mean like a random walk, rather than keep coming back?"""
    if len(values) < LONG:
        return False
    samples = (thinned(values, count) for count in (50, 400))  # the first only saves time
    return all(len(sample) * (1 - persistence(sample)) < _RANDOM_WALK for sample in samples)


def starts_from_zero(values: Floats) -> bool:
    """Is the first value about as small as a step, as in a running total?"""
    steps = first_moves(changes(values[:1000]), MANY)
    return 2 * len(steps) >= MANY and abs(values[0]) <= 1.2 * steps[-1]


def overlaps(values: Floats) -> bool:
    """Are these returns over several periods, booked in each? They wander too.

    What enters such a return leaves it a fixed number of periods later, so its changes have a
    correlation near -0.5 at that lag. A level forgets nothing.
    """
    if len(values) < _SHORTEST_OVERLAP:
        return False
    steps = changes(thinned(values, 3 * _LONGEST_LAG))
    lags = range(1, min(_LONGEST_LAG, max(25, len(steps) // 3)) + 1)
    # Between chance and -0.5; a short series needs more, since chance reaches further there.
    limit = -0.38 if len(values) < LONG else -max(0.15, min(0.3, 5 / math.sqrt(len(steps))))
    return any(similarity(steps[lag:], steps[:-lag]) < limit for lag in lags)


def overlap_odds(values: Floats) -> float:
    """How many times likelier a short series is as overlapping returns than as a total from 0.

    Both are sums of normal shocks of unknown size, and each length of overlap is equally likely.
    """
    count, steps = len(values), changes(values)
    if 0 in steps:  # idle periods are nothing like normal shocks
        return 0.0
    as_total = math.hypot(values[0], *steps) ** 2
    odds = []
    for length in range(2, count):
        # A step is the shock that enters less the one that leaves. So the steps give each chain of
        # shocks `length` apart, but for its level; and the first value is the sum of their starts.
        chains = [list(accumulate(steps[at::length], initial=0.0)) for at in range(length)]
        means = [sum(chain) / len(chain) for chain in chains]
        leeway = sum(1 / len(chain) for chain in chains)
        squares = sum((x - mean) ** 2 for chain, mean in zip(chains, means) for x in chain)
        squares += (values[0] + sum(means)) ** 2 / leeway
        fit = as_total / max(squares, as_total / 1000)  # the bound keeps the power finite
        odds.append(math.sqrt(fit**count / (leeway * math.prod(map(len, chains)))))
    return sum(odds) / len(odds)


def accumulates(total: Floats, parts: Floats) -> bool:
    """Does `total` change by `parts` in each period, added or compounded?"""
    start = next((row for row, value in enumerate(parts) if value), 0)
    stop = start + 3 * MANY
    own, steps = parts[start + 1 : stop], changes(total[start:stop])
    # One crash that both share would be enough for the correlation, so the signs must agree too.
    agreements = [part * step >= 0 for part, step in zip(own, steps) if part]
    is_usual = 2 * len(agreements) >= MANY and sum(agreements) >= 0.85 * len(agreements)
    return is_usual and similarity(own, steps) > 0.98
