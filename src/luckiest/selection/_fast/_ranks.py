"""Winners and exact ranks from margins, scoring plainly only the cells that stay in doubt.

This goes half by half, so it is slower than the filter. But it leaves about a hundredth as much in
doubt, and needs no line. Where plain scoring is quicker, the result is None.
"""

import math
from collections import defaultdict

from luckiest._numerics import percentile
from luckiest.selection._fast._margins import Margins, mask_of, variants_in
from luckiest.selection._fast._packed import count_heads, tail_of
from luckiest.selection._scores import BlockSums
from luckiest.sharpe import first_best, lowest_tie

_PLAIN_SHARE = 0.08  # with more of the cells in doubt than this, whole rows are quicker


def count_beaten(sums: BlockSums, halves: list[int], winners: list[int]) -> list[int] | None:
    """For each half, how many variants score strictly below the winner that is given for it."""
    if not is_worthwhile(sums, halves):
        return None
    scores = sums.cells(winners, halves)
    bars = [lowest_tie(score, sums.tie_floor) for score in scores]
    margins = Margins(sums, _usual_limit(sums, bars[::7]))
    variants, extra_copies = sum(sums.copies), _extra_copies(sums.copies)
    own_masks = {winner: mask_of(winner) for winner in set(winners)}
    beaten: list[int] = []
    rivals: list[int] = []  # each one that is in doubt, and the place of its half
    places: list[int] = []
    for place, (half, winner, bar) in enumerate(zip(halves, winners, bars)):
        above, not_below = margins.beside(half, bar)
        beaten.append(variants - not_below.bit_count())
        for extra, mask in extra_copies:
            beaten[place] -= extra * (not_below & mask).bit_count()
        in_doubt = above ^ not_below
        if in_doubt != own_masks[winner]:
            rivals += variants_in((in_doubt | own_masks[winner]) ^ own_masks[winner])
            places += [place] * (len(rivals) - len(places))
            if _are_too_many(len(rivals), sums, place, len(halves)):
                return None
    rival_scores = sums.cells(rivals, [halves[place] for place in places])
    for rival, place, score in zip(rivals, places, rival_scores):
        if score < bars[place]:
            beaten[place] += sums.copies[rival]
    return beaten


def pick_winners(sums: BlockSums, halves: list[int]) -> list[int] | None:
    """For each half, the first variant that ties with the best score there.

    Like halves have like winners, so the best of a few recent winners makes a high bar. Only the
    variants that may reach it are scored.
    """
    if not is_worthwhile(sums, halves):
        return None
    some_best = list(map(max, sums.rows(halves[:: len(halves) // 16 + 1])))
    margins = Margins(sums, 1.5 * _usual_limit(sums, some_best))
    winners: list[int] = []
    recent = [0]
    last_with_tail: dict[int, int] = {}
    scored = 0
    for place, half in enumerate(halves):
        tail = tail_of(half, sums.blocks)
        guesses = list({*recent, last_with_tail.get(tail, recent[0])})
        bar = lowest_tie(max(sums.in_half(guesses, half)), sums.tie_floor)
        _, may_win = margins.beside(half, bar)
        contenders = variants_in(may_win)
        winner = contenders[0]
        if len(contenders) > 1:
            winner = contenders[first_best(sums.in_half(contenders, half), sums.tie_floor)]
            scored += len(contenders)
            if _are_too_many(scored, sums, place, len(halves)):
                return None
        winners.append(winner)
        last_with_tail[tail] = winner
        if winner not in recent:
            recent = [winner, *recent[:2]]
    return winners


def is_worthwhile(sums: BlockSums, halves: list[int]) -> bool:
    """Are margins quicker than scoring every variant in these halves?"""
    return cost_of_ranking(sums, halves) < len(halves) * len(sums.variants)


def cost_of_ranking(sums: BlockSums, halves: list[int]) -> float:
    """By margins or by whole rows, whichever is quicker. The unit is one cell of a whole row.

    The constants come from timings, and affect speed alone.
    """
    variants = len(sums.variants)
    tables = variants * sums.blocks**2 / 2
    one_half = 25 + variants / 12
    halves_worth_of_heads = count_heads(halves, sums.blocks) * (sums.blocks / 8) ** 2
    by_margins = tables + (len(halves) + halves_worth_of_heads) * one_half
    return min(by_margins, len(halves) * variants)


def _are_too_many(cells: int, sums: BlockSums, done: int, halves: int) -> bool:
    """Give up early, but not on the evidence of less than a tenth of the halves."""
    return cells > _PLAIN_SHARE * len(sums.variants) * max(done + 1, halves / 10)


def _usual_limit(sums: BlockSums, scores: list[float]) -> float:
    """A size that few of these scores' keys exceed. It affects speed alone."""
    sizes = sorted(abs(sums.metric.key(score)) for score in scores if score < math.inf)
    return min(sizes[-1], 2 * percentile(sizes, 0.9)) if sizes else 0.0


def _extra_copies(copies: list[int]) -> list[tuple[int, int]]:
    """Each number of further copies that some variants stand for, with the mask of those."""
    masks: dict[int, int] = defaultdict(int)
    for variant, count in enumerate(copies):
        if count > 1:
            masks[count - 1] |= mask_of(variant)
    return list(masks.items())
