"""Who wins each split in sample, and how the winner does out of sample.

Work comes as a list of halves whose second part holds the complements of its first. Each half
is the in-sample side of one split, and its *mate* is that split's out-of-sample side.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import compress, repeat
from math import inf
from operator import or_, xor
from typing import NamedTuple, TypeVar

from luckiest.selection._fast import _planes as planes
from luckiest.selection._fast._keys import Keys, approximate_keys
from luckiest.selection._fast._planes import Planes
from luckiest.selection._scores import BlockSums, Scorer
from luckiest.sharpe import first_best, lowest_tie

_Item = TypeVar("_Item")
_PLAIN_SHARE = 0.1  # with more of the cells in doubt than this, whole rows are quicker


class Verdicts(NamedTuple):
    winners: list[int]
    overfit: list[bool]


class Detail(NamedTuple):
    """What only a pass over every cell can tell, for each split."""

    winners: list[int]
    beaten: list[int]  # variants strictly below the winner, out of sample
    averages: list[float]  # the average variant's score, out of sample


def mates(items: Sequence[_Item]) -> list[_Item]:
    middle = len(items) // 2
    return [*items[middle:], *items[:middle]]


def least_to_beat(copies: Sequence[int]) -> int:
    """A winner that beats fewer has a rank of at most (N + 1) / 2, so a logit of at most 0."""
    return (sum(copies) + 1) // 2


def score_every_cell(scorer: Scorer, task: tuple[list[int], list[int]]) -> Detail:
    """The plain computation. The winners are found here unless the task brings them."""
    halves, known = task
    middle, floor = len(halves) // 2, scorer.tie_floor
    copies, count = scorer.copies, sum(scorer.copies)
    repeated = [(variant, n - 1) for variant, n in enumerate(copies) if n > 1]
    detail = Detail([0] * len(halves), [0] * len(halves), [0.0] * len(halves))
    rows = scorer.rows([half for pair in zip(halves, halves[middle:]) for half in pair])
    for lane, (first, second) in enumerate(zip(rows, rows)):
        for at, inside, outside in ((lane, first, second), (middle + lane, second, first)):
            winner = detail.winners[at] = known[at] if known else first_best(inside, floor)
            bar = lowest_tie(outside[winner], floor)
            if repeated:
                outside = outside + [outside[v] for v, extra in repeated for _ in range(extra)]
            detail.beaten[at] = len([1 for score in outside if score < bar])
            detail.averages[at] = sum(outside) / count
    return detail


def judge(sums: BlockSums, halves: list[int]) -> Verdicts:
    """What `score_every_cell` would conclude, scoring only the cells that keys leave open."""
    every = (1 << len(halves)) - 1
    keys = approximate_keys(sums, halves)
    winners = keys and _winners(sums, halves, keys, every)
    overfit = keys and winners and _overfit(sums, halves, keys, mates(winners), every)
    if winners and overfit:
        return Verdicts(winners, mates(overfit))
    detail = score_every_cell(sums, (halves, winners or []))
    needed = least_to_beat(sums.copies)
    return Verdicts(detail.winners, [beaten < needed for beaten in detail.beaten])


def _reaching(bar: Planes, every: int) -> Callable[[Planes], int]:
    """A test for the lanes where keys exceed `bar`. All do where it was held at 0."""
    inverted, held = planes.invert(bar, every), reduce(or_, bar) ^ every
    if held:
        return lambda keys: planes.exceeds(keys, inverted) | held
    return lambda keys: planes.exceeds(keys, inverted)


def _winners(sums: BlockSums, halves: list[int], keys: Keys, every: int) -> list[int] | None:
    reached = planes.maximum(
        [
            band.below(planes.maximum([keys.of[v] for v in variants], every), every)
            for band, variants in keys.bands
        ],
        every,
    )
    contends, least = [0] * len(keys.of), planes.lowest(reached, every)
    for band, variants in keys.bands:
        reaches = _reaching(band.below(reached, every), every)
        for variant in variants:
            if keys.ceilings[variant] >= least:
                contends[variant] = reaches(keys.of[variant])

    seen = contested = 0
    for mask in contends:
        contested |= seen & mask
        seen |= mask
    doubts = _settle(sums, halves, [mask & contested for mask in contends])
    if doubts is None:
        return None
    bits = range((len(contends) - 1).bit_length())
    index = [reduce(or_, [m for v, m in enumerate(contends) if v >> bit & 1]) for bit in bits]
    winners = planes.to_ints(index, len(halves))
    best: dict[int, float] = {}
    for _, lane, score in doubts:
        if score > best.get(lane, -inf):
            best[lane] = score
    bars = dict(zip(best, map(lowest_tie, best.values(), repeat(sums.tie_floor))))
    for variant, lane, score in reversed(doubts):  # the first of a tie is written last
        if score >= bars[lane]:
            winners[lane] = variant
    return winners


def _overfit(
    sums: BlockSums, halves: list[int], keys: Keys, winners: list[int], every: int
) -> list[bool] | None:
    """For each half, whether the variant given for it fails to rank above the middle there."""
    width = len(keys.of[0])
    is_winner = planes.equal_masks(planes.from_ints(winners, len(keys.of).bit_length()), every)
    lows, highs = [], []
    for band, variants in keys.bands:
        own = planes.select([(is_winner[v], keys.of[v]) for v in variants], width)
        lanes = reduce(or_, [is_winner[v] for v in variants])
        lows.append((lanes, band.below(own, every)))
        highs.append((lanes, band.above(own, every)))
    low, high = planes.select(lows, width), planes.select(highs, width)

    below, close = [0] * len(keys.of), [0] * len(keys.of)
    for band, variants in keys.bands:
        reaches = _reaching(band.below(low, every), every)
        ceiling = planes.invert(band.above(high, every), every)
        for variant in variants:
            not_below = reaches(keys.of[variant])
            below[variant] = not_below ^ every
            close[variant] = not_below ^ planes.exceeds(keys.of[variant], ceiling)

    needed = least_to_beat(sums.copies)
    surely = planes.tally(below, sums.copies)
    possibly = planes.add(surely, planes.tally(map(xor, close, is_winner), sums.copies))
    too_few = planes.invert(planes.constant(needed - 1, len(surely), every), every)
    passes = planes.exceeds(surely, too_few)
    open_lanes = planes.exceeds(possibly, too_few) ^ passes
    doubts = _settle(sums, halves, [mask & open_lanes for mask in close])
    if doubts is None:
        return None
    beaten = planes.to_ints(surely, len(halves))
    bars = {lane: lowest_tie(x, sums.tie_floor) for v, lane, x in doubts if v == winners[lane]}
    for variant, lane, score in doubts:
        if score < bars[lane]:
            beaten[lane] += sums.copies[variant]
    return [count < needed for count in beaten]


def _settle(
    sums: BlockSums, halves: list[int], masks: list[int]
) -> list[tuple[int, int, float]] | None:
    """Variant, lane and plain score wherever a variant's mask is set. None if that is too often."""
    variants: list[int] = []
    lanes: list[int] = []
    for variant in compress(range(len(masks)), masks):
        lanes += planes.lanes_of(masks[variant])
        variants += [variant] * (len(lanes) - len(variants))
        if len(lanes) > _PLAIN_SHARE * max(variant + 1, len(masks) / 4) * len(halves):
            return None
    return list(zip(variants, lanes, sums.cells(variants, [halves[lane] for lane in lanes])))
