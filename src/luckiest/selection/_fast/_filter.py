"""The filter, which decides splits from approximate keys and scores only the cells left in doubt.

A *split* divides the history's blocks into an in-sample and an out-of-sample *half*. A *cell* is
one variant in one half. Its *score* is its value of the metric, such as the Sharpe ratio, and its
*key* is a simpler number that orders the variants as their scores do. A cell is *in doubt* if its
approximate key is too imprecise to settle a comparison.

A *mask* is an integer with one bit for each half, and a half's bit position is its *lane* (see
`_planes`). `all_lanes` is the mask in which every lane is set. `Planes` hold one number for each
lane, as one mask for each bit of those numbers.

Each variant has a *band*, which is a margin of error for its keys (see `_keys`). The true key lies
strictly inside the band around the approximate key. Likewise, the approximate key lies strictly
inside the band around the true key. So this test proves that variant B scores below variant A:

1. Take A's approximate key, and go down to the lower edge of A's band. A's true key is above this
   point.
2. From that point, go down to the lower edge of B's band. If B's true key were as high as A's, then
   B's approximate key would be above this second point.
3. If B's approximate key is not above the second point, B surely scores below A.
"""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import compress
from math import inf
from operator import or_, xor

from luckiest._sweep import lowest_tie
from luckiest.selection._fast import _planes as planes
from luckiest.selection._fast._keys import Keys
from luckiest.selection._fast._margins import cost_of_ranking
from luckiest.selection._fast._planes import Planes
from luckiest.selection._scores import BlockSums
from luckiest.selection._splits import min_to_beat

# Scoring a cell by itself costs this many times as much as scoring it with the rest of its half.
_LONE_CELL_COST = 5

_Cell = tuple[int, int, float]  # a variant, a lane, and the variant's exact score in that lane


class Brackets:
    """For each split, a lower and an upper bound on the out-of-sample rank of its winner.

    The winner of split i beats at least `fewest[i]` variants out of sample, and at most `most[i]`.

    The probability of backtest overfitting (PBO) and a histogram of ranks both ask only whether the
    number beaten reaches a threshold. They need the exact count only where a bracket *straddles* a
    threshold, that is, where fewest < threshold <= most.
    """

    def __init__(self, fewest: Iterable[int], most: Iterable[int]) -> None:
        self.fewest = array("I", fewest)
        self.most = array("I", most)

    def straddling(self, thresholds: Sequence[int]) -> list[int]:
        """The splits whose count may lie on either side of one of these ascending thresholds."""
        # `reached[count]` is the number of thresholds that are at or below `count`.
        reached = [bisect_right(thresholds, count) for count in range(max(self.most) + 1)]
        return [
            split
            for split, (fewest, most) in enumerate(zip(self.fewest, self.most))
            if reached[fewest] != reached[most]
        ]

    def with_counts(self, splits: Iterable[int], counts: Iterable[int]) -> "Brackets":
        """A copy in which both bounds of each of these splits equal its exact count."""
        narrowed = Brackets(self.fewest, self.most)
        for split, count in zip(splits, counts):
            narrowed.fewest[split] = narrowed.most[split] = count
        return narrowed


def find_winners(sums: BlockSums, halves: list[int], keys: Keys) -> list[int] | None:
    """The in-sample winner of each half: the first variant that ties with the best score there.

    Returns None if so many cells stay in doubt that it would be quicker to use the method in
    `_margins`, or to score every cell.
    """
    # A *contender* in a lane is a variant that may have the best score there.
    contender_lanes = _contenders(keys, all_lanes=(1 << len(halves)) - 1)
    with_contender = contested = 0  # the lanes with at least one contender, and with at least two
    for lanes in contender_lanes:
        contested |= with_contender & lanes
        with_contender |= lanes
    in_doubt = [lanes & contested for lanes in contender_lanes]
    cost_of_every_cell = len(sums.variants) * len(halves)
    if _cost_of_scoring(in_doubt) > cost_of_every_cell / 2:
        return None
    cells = _exact_scores(sums, halves, in_doubt)

    # A lane with one contender is won by that contender, whose index `from_masks` gives. In a
    # contested lane that index is meaningless, and is overwritten below from the exact scores.
    winners = planes.to_ints(planes.from_masks(contender_lanes), len(halves))
    best: dict[int, float] = {}
    for _, lane, score in cells:
        if score > best.get(lane, -inf):
            best[lane] = score
    cutoffs = {lane: lowest_tie(score, sums.tie_floor) for lane, score in best.items()}
    for variant, lane, score in reversed(cells):  # so the first tied variant is written last
        if score >= cutoffs[lane]:
            winners[lane] = variant
    return winners


def bracket_ranks(
    sums: BlockSums, halves: list[int], keys: Keys, winners: list[int]
) -> tuple[Brackets, bool]:
    """For each i, a bracket on how many variants score strictly below `winners[i]` in `halves[i]`.

    PBO needs the exact count wherever a bracket straddles the median rank. Normally each such count
    is found here, by scoring the cells in doubt, and the result is (brackets, True).

    If too many cells are in doubt, it is quicker for the caller to rank those halves by another
    method. The straddling brackets are then left as they are, and the result is (brackets, False).
    """
    all_lanes = (1 << len(halves)) - 1
    winner_planes = planes.from_ints(winners, len(keys.by_variant).bit_length())
    winner_lanes = planes.masks_by_value(winner_planes, all_lanes)  # a mask for each variant
    below, close = _compare_with_winner(keys, winner_lanes, all_lanes)

    # The winner beats every variant that is surely below it. It may also beat the close rivals,
    # which are the variants whose keys are too near its own to tell.
    close_rivals = map(xor, close, winner_lanes)
    # `tally` counts the variants in each lane, including each variant's identical `copies`.
    fewest = planes.tally(below, sums.copies)
    most = planes.add(fewest, planes.tally(close_rivals, sums.copies))
    brackets = Brackets(planes.to_ints(fewest, len(halves)), planes.to_ints(most, len(halves)))

    # A winner that beats at most `too_few` variants ranks at or below the median. So a bracket
    # straddles the median if fewest <= too_few < most.
    too_few = planes.constant(min_to_beat(sums.copies) - 1, len(fewest), all_lanes)
    inverted_too_few = planes.invert(too_few, all_lanes)  # the form that `exceeds` takes
    maybe_above_median = planes.exceeds(most, inverted_too_few)
    surely_above_median = planes.exceeds(fewest, inverted_too_few)
    straddles = maybe_above_median ^ surely_above_median
    in_doubt = [lanes & straddles for lanes in close]
    straddling_halves = [halves[lane] for lane in planes.lanes_of(straddles)]
    if _cost_of_scoring(in_doubt) > cost_of_ranking(sums, straddling_halves):
        return brackets, False
    cells = _exact_scores(sums, halves, in_doubt)
    cutoffs = {
        lane: lowest_tie(score, sums.tie_floor)
        for variant, lane, score in cells
        if variant == winners[lane]
    }
    beaten = {lane: brackets.fewest[lane] for lane in cutoffs}
    for variant, lane, score in cells:
        if score < cutoffs[lane]:
            beaten[lane] += sums.copies[variant]
    return brackets.with_counts(beaten.keys(), beaten.values()), True


def _contenders(keys: Keys, all_lanes: int) -> list[int]:
    """For each variant, the lanes in which it may have the best score, or tie with it."""
    # `keys.bands` groups the variants that share a band. `band.below(x)` is the lower edge of the
    # band around x.
    lower_edges = [
        band.below(
            planes.maximum([keys.by_variant[variant] for variant in variants], all_lanes), all_lanes
        )
        for band, variants in keys.bands
    ]
    best_at_least = planes.maximum(lower_edges, all_lanes)
    # In every lane, the best true key is at least `lowest_best`. A variant's *ceiling* is an upper
    # bound on its true key in all lanes. So a variant whose ceiling is below `lowest_best` cannot
    # win, and is skipped.
    lowest_best = planes.lowest(best_at_least, all_lanes)
    contender_lanes = [0] * len(keys.by_variant)
    for band, variants in keys.bands:
        may_reach = _lanes_above(band.below(best_at_least, all_lanes), all_lanes)
        for variant in variants:
            if keys.ceilings[variant] >= lowest_best:
                contender_lanes[variant] = may_reach(keys.by_variant[variant])
    return contender_lanes


def _compare_with_winner(
    keys: Keys, winner_lanes: list[int], all_lanes: int
) -> tuple[list[int], list[int]]:
    """Compare each variant with each lane's winner, and return two lists with one mask per variant.

    The first mask has the lanes in which the variant is surely below the winner. The second has the
    lanes in which the two are too close to tell apart.
    """
    width = keys.grid.width  # the number of bits in a key
    lower_edges, upper_edges = [], []
    for band, variants in keys.bands:
        won = reduce(or_, [winner_lanes[variant] for variant in variants])
        choices = [(winner_lanes[variant], keys.by_variant[variant]) for variant in variants]
        # `select` takes (mask, numbers) pairs, and fills each mask's lanes from its numbers.
        winner_keys = planes.select(choices, width)
        lower_edges.append((won, band.below(winner_keys, all_lanes)))
        upper_edges.append((won, band.above(winner_keys, all_lanes)))
    winner_at_least = planes.select(lower_edges, width)
    winner_at_most = planes.select(upper_edges, width)

    below, close = [0] * len(keys.by_variant), [0] * len(keys.by_variant)
    for band, variants in keys.bands:
        may_reach = _lanes_above(band.below(winner_at_least, all_lanes), all_lanes)
        inverted_upper_edge = planes.invert(band.above(winner_at_most, all_lanes), all_lanes)
        for variant in variants:
            not_below = may_reach(keys.by_variant[variant])
            surely_above = planes.exceeds(keys.by_variant[variant], inverted_upper_edge)
            below[variant] = not_below ^ all_lanes
            close[variant] = not_below ^ surely_above
    return below, close


def _lanes_above(edge: Planes, all_lanes: int) -> Callable[[Planes], int]:
    """A function that gives the lanes in which a variant's keys exceed `edge`.

    `edge` is the lower edge of a band. Keys and edges are stored as unsigned numbers, so an edge
    that would be negative is clamped to 0. An edge of 0 therefore cannot rule out any key, and its
    lane is always included.
    """
    inverted = planes.invert(edge, all_lanes)
    clamped = reduce(or_, edge) ^ all_lanes
    if clamped:
        return lambda keys: planes.exceeds(keys, inverted) | clamped
    return lambda keys: planes.exceeds(keys, inverted)


def _cost_of_scoring(masks: list[int]) -> int:
    """The cost of scoring each variant in the lanes of its mask.

    As in `cost_of_ranking`, the unit is the cost of one cell when a whole half is scored at once.
    """
    return _LONE_CELL_COST * sum([mask.bit_count() for mask in masks])


def _exact_scores(sums: BlockSums, halves: list[int], masks: list[int]) -> list[_Cell]:
    """The exact score of each variant in each lane of its mask, in order of variant."""
    variants: list[int] = []
    lanes: list[int] = []
    for variant in compress(range(len(masks)), masks):
        own_lanes = planes.lanes_of(masks[variant])
        lanes += own_lanes
        variants += [variant] * len(own_lanes)
    scores = sums.cells(variants, [halves[lane] for lane in lanes])
    return list(zip(variants, lanes, scores))
