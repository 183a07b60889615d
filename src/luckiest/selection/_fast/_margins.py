"""Winners and exact ranks, found by comparing all the variants at once against a single score.

A *half* is a set of half of the history's blocks, and a *cell* is one variant in one half (see
`_splits`). A cell is *in doubt* if this method cannot settle its comparison. Such cells get *plain
scoring*, in ordinary floating point.

The module `_filter` does the same job faster, on thousands of halves at once, but it needs a linear
approximation of the metric. This method takes one half at a time and needs no such approximation.
It leaves about a hundredth as many cells in doubt.

A *score* is a value of the metric, such as the Sharpe ratio. Every variant is compared with one
score, the *cutoff*, such as the score of the winner. Scores are in the same order as their *keys*,
total / denominator^power. The total is the sum of the returns, and each metric defines its own
denominator and power (see `_keys`).

Let k be the cutoff's key. Keys are compared by their squares, which avoids a square root when the
power is 1/2. A variant has |key| > |k| if its *margin* is positive:

    margin = total^2 - k^2 * divisor,    where divisor = denominator^(2 * power).

The sign of the margin and the sign of the total together place the variant above or below the
cutoff.

The margins of all the variants are computed at once, in one Python int that has a 32-bit *lane* for
each variant. Each variant's numbers are scaled to fill its lane, which does not change the sign of
its margin. The results are exact only if the following bound on the rounding error holds.

1. The total, its square and the divisor are each computed as a sum of terms that were rounded down
   to whole numbers. So each is too low by less than its number of terms. Let m be the number of
   terms in the square, and n the number in the divisor.
2. The cutoff's k^2 is scaled too, to at most 2^15, and is rounded down to a whole number, u.
3. With `square` and `divisor` as computed, the true margin therefore lies between

       upper = square - u * divisor + m,
       lower = square - u * divisor - u * n - (the largest possible divisor).

4. The inputs to the sums, and the plain scores, have floating-point errors. After scaling, those
   errors are far below 1. To cover them, each bound is moved outwards by 1 (`_FLOATING_POINT`).
5. Two scores tie if they differ by less than a small tolerance. After scaling, that tolerance must
   also be far below 1. Tiny keys would be scaled up too far, so `Margins` limits the scale by
   putting a floor on its `largest_key`.

Constant returns have a Sharpe ratio of 0 by convention, whatever their key. So a variant whose
returns may be constant in some half (see `may_be_flat`) is always left in doubt.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from math import floor

from luckiest._numerics import Lanes, percentile
from luckiest._sweep import Blocks, index_of_best, lowest_tie
from luckiest.selection._fast._keys import finest_step, may_be_flat
from luckiest.selection._scores import BlockSums
from luckiest.selection._splits import subset_sums

_MAX_SHARE_IN_DOUBT = 0.08  # with more of the cells in doubt, scoring them all is quicker
_TOP_BIT = 2**31  # the highest bit of a lane
_LARGEST_SQUARE = 2**30 - 2**10  # the limit on a scaled total^2; twice this still fits a lane
_LARGEST_U = 2**15  # the limit on u, the cutoff's squared key as a whole number
_LARGEST_DIVISOR = _LARGEST_SQUARE // _LARGEST_U + 1
_FLOATING_POINT = 1  # the allowance for floating-point error, in a lane's units
# The floor on `largest_key` (see step 5 above), as a multiple of `finest_step`. That step is a gap
# between two keys that is safely wider than a tie.
_MIN_STEPS = 2**10
_TINY_TOTAL = 1e-100  # below this, squares may have lost precision by underflow
_HUGE_KEY = 1e40  # above this, scaling a divisor could overflow

Columns = Sequence[Sequence[float]]  # for each block, a number for each variant


def count_beaten(sums: BlockSums, halves: list[int], winners: list[int]) -> list[int] | None:
    """For each i, how many variants score strictly below `winners[i]` in `halves[i]`.

    Returns None if plain scoring of every cell would be quicker.
    """
    if not is_worthwhile(sums, halves):
        return None
    scores = sums.cells(winners, halves)  # the score of `winners[i]` in `halves[i]`, for each i
    # Each cutoff is the lowest score that still ties with the winner's, since a tie is not a win.
    # `tie_floor` sets the tolerance for ties between scores near 0.
    cutoffs = [lowest_tie(score, sums.tie_floor) for score in scores]
    margins = Margins(sums, _typical_key_limit(sums, cutoffs[::7]))  # a sample is enough
    # `sums` holds identical variants only once, but every copy counts towards a rank.
    variant_count, extra_copies = sum(sums.copies), _extra_copies(sums.copies)
    winner_masks = {winner: mask_of(winner) for winner in set(winners)}
    beaten: list[int] = []
    # For each cell in doubt, `rivals` has its variant and `positions` has its index in `halves`.
    rivals: list[int] = []
    positions: list[int] = []
    for position, (half, winner, cutoff) in enumerate(zip(halves, winners, cutoffs)):
        above, not_below = margins.compare(half, cutoff)
        # Count the variants that are surely below the cutoff. Those in doubt are scored later.
        beaten.append(variant_count - not_below.bit_count())
        for extra, mask in extra_copies:
            beaten[position] -= extra * (not_below & mask).bit_count()
        in_doubt = above ^ not_below
        # The winner is usually the only variant in doubt, since the cutoff comes from its score.
        if in_doubt != winner_masks[winner]:
            without_winner = (in_doubt | winner_masks[winner]) ^ winner_masks[winner]
            rivals += variants_in(without_winner)
            positions += [position] * (len(rivals) - len(positions))
            if _too_many_in_doubt(len(rivals), sums, position, len(halves)):
                return None
    rival_scores = sums.cells(rivals, [halves[position] for position in positions])
    for rival, position, score in zip(rivals, positions, rival_scores):
        if score < cutoffs[position]:
            beaten[position] += sums.copies[rival]
    return beaten


def pick_winners(sums: BlockSums, halves: list[int]) -> list[int] | None:
    """The in-sample winner of each half: the first variant that ties with the best score there.

    Similar halves have similar winners. So in each half we first score a few guesses:

    - up to three recent winners;
    - the winner of the latest half that had the same *tail*. A half's tail says which of the last
      eight blocks of the history it holds.

    The highest score among the guesses is the cutoff. Usually few variants can reach that cutoff,
    and only those few are scored. Returns None if plain scoring of every cell would be quicker.
    """
    if not is_worthwhile(sums, halves):
        return None
    # The best score in each of about 16 halves. `sums.rows` gives every variant's score in a half.
    sampled_best = list(map(max, sums.rows(halves[:: len(halves) // 16 + 1])))
    margins = Margins(sums, 1.5 * _typical_key_limit(sums, sampled_best))
    winners: list[int] = []
    recent_winners = [0]
    winner_by_tail: dict[int, int] = {}
    scored = 0
    for position, half in enumerate(halves):
        tail = tail_of(half, sums.blocks)
        guesses = list({*recent_winners, winner_by_tail.get(tail, recent_winners[0])})
        cutoff = lowest_tie(max(sums.scores_in_half(guesses, half)), sums.tie_floor)
        _, may_win = margins.compare(half, cutoff)
        contenders = variants_in(may_win)
        winner = contenders[0]
        if len(contenders) > 1:
            winner = contenders[
                index_of_best(sums.scores_in_half(contenders, half), sums.tie_floor)
            ]
            scored += len(contenders)
            if _too_many_in_doubt(scored, sums, position, len(halves)):
                return None
        winners.append(winner)
        winner_by_tail[tail] = winner
        if winner not in recent_winners:
            recent_winners = [winner, *recent_winners[:2]]
    return winners


def is_worthwhile(sums: BlockSums, halves: list[int]) -> bool:
    """Whether this module's method is quicker than scoring every variant in these halves."""
    return cost_of_ranking(sums, halves) < len(halves) * len(sums.variants)


def cost_of_ranking(sums: BlockSums, halves: list[int]) -> float:
    """The estimated cost of ranking these halves, by the quicker of margins and plain scoring.

    Costs are relative to plain scoring, which costs 1 per cell. The constants come from timings,
    and affect only the speed.
    """
    variants = len(sums.variants)
    table_cost = variants * sums.blocks**2 / 2
    cost_per_half = 25 + variants / 12
    # A half's *head* is the blocks that it holds, leaving out the last eight blocks of the history.
    # `SquaredSums` rebuilds its tables whenever the head differs from the previous half's. The cost
    # of rebuilding is expressed as an equivalent number of extra halves.
    extra_halves = count_heads(halves, sums.blocks) * (sums.blocks / 8) ** 2
    by_margins = table_cost + (len(halves) + extra_halves) * cost_per_half
    return min(by_margins, len(halves) * variants)


def _too_many_in_doubt(cells: int, sums: BlockSums, position: int, half_count: int) -> bool:
    """Whether so many cells are in doubt that plain scoring of every cell would be quicker.

    `cells` is the number in doubt so far, up to and including the half at index `position`. The
    number allowed is proportional to the halves done. At least a tenth of all the halves are
    counted as done, so that a few early halves with many cells in doubt do not end the attempt.
    """
    halves_done = max(position + 1, half_count / 10)
    return cells > _MAX_SHARE_IN_DOUBT * len(sums.variants) * halves_done


def _typical_key_limit(sums: BlockSums, scores: list[float]) -> float:
    """An upper bound on |key| that holds for most of these scores. It affects only speed."""
    magnitudes = sorted(abs(sums.metric.key(score)) for score in scores if score < math.inf)
    return min(magnitudes[-1], 2 * percentile(magnitudes, 0.9)) if magnitudes else 0.0


def _extra_copies(copies: list[int]) -> list[tuple[int, int]]:
    """The duplicated variants, as pairs (n, mask of the variants that have n extra copies)."""
    masks: dict[int, int] = defaultdict(int)
    for variant, count in enumerate(copies):
        if count > 1:
            masks[count - 1] |= mask_of(variant)
    return list(masks.items())


class Margins:
    """Compares all the variants with a cutoff, in one half at a time.

    The integers are scaled for a cutoff with |key| <= `largest_key`. A more extreme cutoff still
    gives a correct result, but leaves more in doubt: every variant whose key has the cutoff's sign
    and an absolute value above `largest_key`.

    A set of variants is returned as a *mask*, in which the top bit of each member's lane is set.
    """

    def __init__(self, sums: BlockSums, largest_key: float) -> None:
        self._key = sums.metric.key
        self._largest_key = max(min(largest_key, _HUGE_KEY), _MIN_STEPS * finest_step(sums))
        lanes = Lanes(len(sums.variants))
        scaled = [_scaled_to_lane(sums, blocks, self._largest_key) for blocks in sums.variants]
        zeros = [0.0] * sums.blocks
        totals, divisors = zip(*[pair or (zeros, zeros) for pair in scaled])
        totals_by_block, divisors_by_block = list(zip(*totals)), list(zip(*divisors))
        # With a power of 1, the divisor is the square of a sum. With 1/2, it is a plain sum.
        divisor_kind = SquaredSums if sums.metric.power == 1 else Sums
        self._divisors = divisor_kind(lanes, divisors_by_block)
        self._all_variants = _TOP_BIT * lanes.ones

        # Each total and each margin is stored as its upper bound plus `_TOP_BIT`. A lane's top bit
        # is therefore set exactly when the true number may be 0 or more.
        total_error = Sums.terms(sums.blocks_per_half) + _FLOATING_POINT
        self._totals = Sums(lanes, totals_by_block, _TOP_BIT + total_error)
        # Subtracting a stored total from this number gives the negated total, stored the same way.
        self._negation_base = (2 * _TOP_BIT + total_error + _FLOATING_POINT) * lanes.ones
        square_error = SquaredSums.terms(sums.blocks_per_half) + _FLOATING_POINT
        self._squares = SquaredSums(lanes, totals_by_block, _TOP_BIT + square_error)
        # The gap between a margin's upper and lower bounds, indexed by u.bit_length(). See step 3
        # in the module's docstring.
        min_gap = square_error + _LARGEST_DIVISOR + _FLOATING_POINT
        self._bound_gaps = [
            (min_gap + 2**bits * divisor_kind.terms(sums.blocks_per_half)) * lanes.ones
            for bits in range(_LARGEST_U.bit_length() + 1)
        ]

    def compare(self, half: int, cutoff: float) -> tuple[int, int]:
        """Two masks: the variants that are surely above the cutoff, and those that may reach it."""
        scaled_key = self._key(cutoff) / self._largest_key
        is_clamped = not -1 <= scaled_key <= 1
        u = _LARGEST_U if is_clamped else int(scaled_key * scaled_key * _LARGEST_U)
        # A variant is *beyond* the cutoff if its key has the same sign as the cutoff's key, and is
        # further from 0. So beyond means above a positive key, but below a negative key.
        margins = self._squares.over(half) - u * self._divisors.over(half)
        totals = self._totals.over(half)
        signed_totals = self._negation_base - totals if scaled_key < 0 else totals
        same_sign = signed_totals & self._all_variants
        maybe_beyond = margins & same_sign
        surely_beyond = (
            0 if is_clamped else (margins - self._bound_gaps[u.bit_length()]) & same_sign
        )
        if scaled_key < 0:
            return maybe_beyond ^ self._all_variants, surely_beyond ^ self._all_variants
        return surely_beyond, maybe_beyond


def mask_of(variant: int) -> int:
    """The mask that holds this variant alone."""
    return _TOP_BIT << 32 * variant


def variants_in(mask: int) -> list[int]:
    """The members of a mask, in order."""
    members = []
    while mask:
        top = mask.bit_length() - 1
        members.append(top // 32)
        mask ^= 1 << top
    return members[::-1]


def _scaled_to_lane(
    sums: BlockSums, blocks: Blocks, largest_key: float
) -> tuple[list[float], list[float]] | None:
    """A variant's total and denominator in each block, scaled to the units of its lane.

    Returns None if the variant's numbers are too tiny to square, or if its returns may be constant
    in some half. Its lane then holds zeros, so the variant is always left in doubt.
    """
    power = sums.metric.power
    # With a power of 0, the divisor is 1. So each block of a half gets an equal share of 1.
    denominators = blocks.denominators if power else [1 / sums.blocks_per_half] * sums.blocks
    exponent = 2 if power == 1 else 1  # the divisor is the sum of the denominators to this power
    # `sums.extremes` gives the lowest and the highest sum that any half can have.
    largest_total = max(map(abs, [*sums.extremes(blocks.totals), *blocks.totals]))
    largest_divisor = sums.extremes(denominators)[1] ** exponent
    largest = max(largest_total, largest_key * math.sqrt(largest_divisor))
    if largest < _TINY_TOTAL or may_be_flat(sums, blocks):
        return None
    scale = math.sqrt(_LARGEST_SQUARE) / largest
    divisor_scale = (scale * largest_key / math.sqrt(_LARGEST_U)) ** (2 / exponent)
    return [total * scale for total in blocks.totals], [d * divisor_scale for d in denominators]


# Packed sums. The code below computes sums over a half's blocks, and their squares, for every
# variant at once. One Python int holds a whole number for each variant, in that variant's lane (see
# `Lanes`).
#
# A half's *tail* is the blocks that it holds among the last eight of the history, and its *head* is
# its other blocks. Many halves have the same head or the same tail, so the sums for each are
# cached.
#
# Every term is rounded down to a whole number. So a sum of n terms is never too high, and is too
# low by less than n. Each class gives its n as `terms(size)`.


def count_heads(halves: Sequence[int], blocks: int) -> int:
    """The number of runs of consecutive halves that have the same head.

    Each run needs new tables, which cost as much as comparing several halves.
    """
    head_mask = 2 ** _head_blocks(blocks) - 1
    return sum(1 for _ in groupby([half & head_mask for half in halves]))


def tail_of(half: int, blocks: int) -> int:
    """Which of the history's last eight blocks the half holds, as a mask of eight bits."""
    return half >> _head_blocks(blocks)


class Sums:
    """Every variant's sum over a half's blocks, plus an `offset` in every lane."""

    def __init__(self, lanes: Lanes, columns: Columns, offset: int = 0) -> None:
        self._head_mask = 2 ** _head_blocks(len(columns)) - 1
        packed = [lanes.pack(map(floor, column)) for column in columns]
        self._of_heads = _SubsetSums(packed, offset * lanes.ones)
        self._of_tails = _SubsetSums(packed)

    @staticmethod
    def terms(size: int) -> int:
        """The number of rounded terms in a sum over `size` blocks, which bounds its error."""
        return size

    def over(self, half: int) -> int:
        """The packed sums over this half."""
        head = half & self._head_mask
        return self._of_heads[head] + self._of_tails[half - head]


class SquaredSums:
    """The square of every variant's sum over a half's blocks, plus an `offset` in every lane.

    Two packed integers cannot be multiplied lane by lane. But the square of a sum expands into a
    sum of products, (x_1 + ... + x_n)^2 = sum of x_i * x_j over all i and j. Those products are
    computed and packed in advance, so that only additions remain.
    """

    def __init__(self, lanes: Lanes, columns: Columns, offset: int = 0) -> None:
        self._offset = offset * lanes.ones
        self._head_blocks = _head_blocks(len(columns))
        self._head_mask = 2**self._head_blocks - 1
        # Adding block j to a sum of earlier blocks raises the square by x_j^2, plus 2 * x_i * x_j
        # for each earlier block i in the sum. `_added_by[j]` gives that increase for any subset.
        self._added_by = []
        for block, own in enumerate(columns):
            products = [
                lanes.pack([floor(2 * x * y) for x, y in zip(own, earlier)])
                for earlier in columns[:block]
            ]
            self._added_by.append(_SubsetSums([*products, lanes.pack([floor(x * x) for x in own])]))
        self._squares = {0: 0}
        self._build_tables(head=0)

    @staticmethod
    def terms(size: int) -> int:
        """The number of rounded products in a squared sum, which bounds its error."""
        return size * (size + 1) // 2

    def over(self, half: int) -> int:
        """The packed squares of the sums over this half."""
        head, tail = half & self._head_mask, half >> self._head_blocks
        if head != self._head:
            self._build_tables(head)
        return self._square(half - head) + self._first_four[tail & 15] + self._last_four[tail >> 4]

    def _build_tables(self, head: int) -> None:
        """Build the tables that serve every half with this head."""
        # (head + tail)^2 = tail^2 + (head^2 + 2 * head * tail). For a fixed head, the term
        # 2 * head * tail is a sum over the tail's blocks. So the part in parentheses comes from two
        # tables of subset sums: one for the first four of the eight tail blocks, and one for the
        # last four.
        self._head = head
        with_head = [added[head] for added in self._added_by[self._head_blocks :]]
        self._first_four = subset_sums(self._square(head), with_head[:4])
        self._last_four = subset_sums(self._offset, with_head[4:])

    def _square(self, subset: int) -> int:
        """The squared sum over a subset of the blocks, memoised."""
        if subset not in self._squares:
            last, rest = _last_and_rest(subset)
            self._squares[subset] = self._square(rest) + self._added_by[last][subset]
        return self._squares[subset]


class _SubsetSums(dict[int, int]):
    """A mapping from a subset of the blocks, as a bit mask, to its sum. It is filled on demand."""

    def __init__(self, values: list[int], start: int = 0) -> None:
        super().__init__({0: start})
        self._values = values

    def __missing__(self, subset: int) -> int:
        last, rest = _last_and_rest(subset)
        self[subset] = total = self[rest] + self._values[last]
        return total


def _head_blocks(blocks: int) -> int:
    """How many of the history's blocks a head is drawn from: all but the last eight."""
    return max(0, blocks - 8)


def _last_and_rest(subset: int) -> tuple[int, int]:
    """The last block of a subset, and the subset without it."""
    last = subset.bit_length() - 1
    return last, subset - 2**last
