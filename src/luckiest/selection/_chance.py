"""What PBO would be if no variant were better than another.

In each block, all variants' departures from the block's average change sign together, or none
does. That keeps their correlation, tails and volatility, and removes any lasting difference.
A *sign pattern* says which blocks change: bit j is set when block j is flipped.
"""

import math
from functools import partial
from itertools import cycle

from luckiest._core import Note, Option, Workers, chunks, sampled_pvalue, stream
from luckiest._numerics import block_length, percentile
from luckiest._sweep import FLAT, Blocks, Sharpe, mean_and_deviation
from luckiest.data import Floats
from luckiest.selection._fast import judge, pairs_in_a_chunk
from luckiest.selection._result import Chance
from luckiest.selection._scores import BlockSums
from luckiest.selection._splits import are_overfit, complements, sampled_pairs

_CELLS_FOR_ALL_DRAWS = 6_000_000  # variants x pairs x draws, beyond which the pairs are sampled


def affordable_pairs(sums: BlockSums, pairs: list[int], draws: int, seed: int) -> list[int]:
    """All pairs for a small job. Otherwise one fixed sample, which keeps the test valid."""
    within_budget = _CELLS_FOR_ALL_DRAWS // (len(sums.copies) * draws)
    most = max(100, min(1_000, within_budget))
    if sums.blocks <= 10 or len(pairs) <= most:
        return pairs
    return sampled_pairs(sums.blocks, most, seed)


def by_chance(sums: BlockSums, pairs: list[int], draws: int, seed: int, workers: Workers) -> Chance:
    """Compare the data's PBO on these pairs of splits with its PBO under other sign patterns."""
    # The first pattern flips nothing, so it gives the data's own PBO.
    enumerated = 2**sums.blocks <= draws + 1
    if enumerated:
        patterns = list(range(2**sums.blocks))
    else:
        patterns = [0]
        patterns += [stream(seed, "flips", draw).getrandbits(sums.blocks) for draw in range(draws)]
    patterns_in_a_task = pairs_in_a_chunk(len(sums.copies)) // len(pairs)
    tasks = [patterns[part.start : part.stop] for part in chunks(len(patterns), patterns_in_a_task)]
    work = partial(_pbo_after_flips, _with_flipped_blocks(sums), pairs)
    observed, *drawn = [pbo for result in workers.map("null draws", work, tasks) for pbo in result]
    ordered = sorted(drawn)
    return Chance(
        pvalue=sampled_pvalue(sum(pbo <= observed for pbo in drawn), len(drawn)),
        low=percentile(ordered, 0.05),
        high=percentile(ordered, 0.95),
        observed=observed,
        splits=2 * len(pairs),
        enumerated=enumerated,
        draws=tuple(drawn),
    )


def _with_flipped_blocks(sums: BlockSums) -> BlockSums:
    """Each block as it is, then each block flipped. A draw's halves choose among these."""
    length = sums.metric.periods // sums.size
    # Sharpe ratios are interchangeable only at one volatility, and means only at their own.
    if isinstance(sums.metric, Sharpe):
        scales = [_volatilities(blocks, length) for blocks in sums.variants]
    else:
        scales = [[1.0] * sums.blocks for _ in sums.variants]
    averages = [_average_total(sums, scales, block) for block in range(sums.blocks)]
    doubled = []
    for blocks, own_scales in zip(sums.variants, scales):
        # A flip mirrors the total in the average, and keeps the spread within the block.
        totals = [
            2 * average * scale - total if scale else total
            for average, scale, total in zip(averages, own_scales, blocks.totals)
        ]
        squares = [spread + total * total / length for spread, total in zip(blocks.spreads, totals)]
        doubled.append(
            Blocks(
                blocks.totals + totals,
                blocks.squares + squares,
                blocks.spreads + blocks.spreads,
                blocks.denominators + sums.metric.denominators([], squares),
            )
        )
    return BlockSums(sums.metric, doubled, sums.copies, sums.size)


def _volatilities(blocks: Blocks, length: int) -> list[float]:
    """For each block, the variant's deviation over the whole history, or 0 if it sat that out."""
    count = len(blocks.totals)
    _, deviation = mean_and_deviation(blocks, range(count), count * length)
    # One period cannot vary, so there only a return of 0 shows that the variant sat out.
    activity = blocks.spreads if length > 1 else blocks.squares
    return [
        deviation if active > FLAT * FLAT * square else 0.0
        for active, square in zip(activity, blocks.squares)
    ]


def _average_total(sums: BlockSums, scales: list[list[float]], block: int) -> float:
    """The mean of the scaled totals in one block, over the variants that did not sit it out."""
    totals, count = [], 0
    for blocks, own_scales, copies in zip(sums.variants, scales, sums.copies):
        if own_scales[block]:
            totals.append(blocks.totals[block] / own_scales[block] * copies)
            count += copies
    return math.fsum(totals) / count if count else 0.0


def _pbo_after_flips(doubled: BlockSums, pairs: list[int], patterns: list[int]) -> list[float]:
    """The PBO under each sign pattern. They are judged together, to fill the filter's lanes."""
    blocks = doubled.blocks // 2
    counts = [0] * len(patterns)
    for part in chunks(len(pairs), pairs_in_a_chunk(len(doubled.copies))):
        some_pairs = pairs[part.start : part.stop]
        # A half takes block j as it is, or block j + `blocks` where the pattern flips it.
        halves = [
            (half & ~pattern) | (half & pattern) << blocks
            for side in (some_pairs, complements(some_pairs, blocks))
            for pattern in patterns
            for half in side
        ]
        overfit = are_overfit(judge(doubled, halves).beaten.fewest, doubled.copies)
        # The splits come pattern by pattern, and then once more for the complements.
        starts = range(0, len(halves), len(some_pairs))
        for position, start in zip(cycle(range(len(patterns))), starts):
            counts[position] += sum(overfit[start : start + len(some_pairs)])
    return [count / (2 * len(pairs)) for count in counts]


def chance_notes(returns: list[Floats], blocks: int, draws: int) -> list[Note]:
    """Say when the p-value is too coarse to be small, or is smaller than it should be."""
    notes = []
    if blocks < 8:
        notes.append(
            Note(
                "few-blocks",
                f"With {blocks} blocks, PBO takes few values and there are only {2**blocks} sign"
                " patterns, so the p-value is coarse and seldom small. Use 8 blocks or more.",
            )
        )
    if draws < 19:
        text = f"With {draws} draws the p-value cannot reach 0.05. Raise "
        notes.append(Note("few-draws", text, Option("null_draws"), "."))
    sample = returns[:: math.ceil(len(returns) / 9)]  # up to nine variants, evenly spaced
    dependence = percentile(sorted(map(block_length, sample)), 0.5)  # in periods
    length = len(returns[0]) // blocks
    if length < max(10, 2 * dependence):
        notes.append(
            Note(
                "short-blocks",
                f"Blocks of {length} periods are short for returns whose dependence reaches about"
                f" {dependence:.0f}, so a small p-value for PBO overstates the evidence. Use"
                " fewer blocks.",
            )
        )
    return notes
