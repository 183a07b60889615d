"""What PBO would be if no variant were better than another.

In each block, all variants' departures from the block's average change sign together, or none
does. That keeps their correlation, tails and volatility, and removes any lasting difference.
"""

import math
from dataclasses import dataclass
from functools import partial

from luckiest._core import Note, Option, Workers, chunks, sampled_pvalue, stream
from luckiest._numerics import block_length, percentile
from luckiest.data import Floats
from luckiest.selection._fast._judge import judge
from luckiest.selection._run import pairs_in_a_chunk
from luckiest.selection._scores import BlockSums
from luckiest.selection._splits import complements, sampled_pairs
from luckiest.sharpe import FLAT, Blocks, Sharpe, mean_and_deviation


@dataclass(frozen=True)
class Chance:
    """PBO when no variant is better than another."""

    pvalue: float  # the chance of a PBO as low as `observed`
    low: float  # the central 90% of the draws
    high: float
    observed: float  # the data's PBO, on the same splits as the draws
    splits: int
    enumerated: bool  # every sign pattern was used
    draws: tuple[float, ...]


def affordable_pairs(sums: BlockSums, pairs: list[int], draws: int, seed: int) -> list[int]:
    """All pairs for a small job. Otherwise one fixed sample, which keeps the test valid."""
    most = max(100, min(1_000, 6_000_000 // (len(sums.copies) * draws)))
    is_small = sums.blocks <= 10 or len(pairs) <= most
    return pairs if is_small else sampled_pairs(sums.blocks, most, seed)


def by_chance(sums: BlockSums, pairs: list[int], draws: int, seed: int, workers: Workers) -> Chance:
    blocks = sums.blocks
    enumerated = 2**blocks <= draws + 1
    if enumerated:
        flips = list(range(2**blocks))
    else:
        flips = [0] + [stream(seed, "flips", draw).getrandbits(blocks) for draw in range(draws)]
    parts = chunks(len(flips), pairs_in_a_chunk(len(sums.copies)) // len(pairs))
    work = partial(_pbo_after_flips, _with_flipped_blocks(sums), pairs)
    results = workers.map("null draws", work, [flips[part.start : part.stop] for part in parts])
    observed, *drawn = [pbo for result in results for pbo in result]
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
    metric, everything = sums.metric, range(sums.blocks)
    length = metric.periods // sums.size
    # Sharpe ratios are interchangeable only at one volatility, and means only at their own. A
    # block in which a variant sat out has no volatility: its scale is 0, and it stays as it is.
    scales = [[1.0] * sums.blocks] * len(sums.variants)
    if isinstance(metric, Sharpe):
        scales = [_deviations(blocks, length) for blocks in sums.variants]
    averages = []
    for j in everything:
        moving = [
            (b.totals[j] / s[j], n) for b, s, n in zip(sums.variants, scales, sums.copies) if s[j]
        ]
        averages.append(math.fsum([x * n for x, n in moving]) / (sum([n for _, n in moving]) or 1))
    doubled = []
    for blocks, own in zip(sums.variants, scales):
        totals = [2 * m * s - x if s else x for m, s, x in zip(averages, own, blocks.totals)]
        squares = [spread + x * x / length for spread, x in zip(blocks.spreads, totals)]
        flipped = Blocks(totals, squares, blocks.spreads, metric.bottoms([], squares))
        doubled.append(Blocks(*(kept + turned for kept, turned in zip(blocks, flipped))))
    return BlockSums(metric, doubled, sums.copies, sums.size)


def _deviations(blocks: Blocks, length: int) -> list[float]:
    count = len(blocks.totals)
    deviation = mean_and_deviation(blocks, range(count), count * length)[1]
    sizes = zip(blocks.spreads if length > 1 else blocks.squares, blocks.squares)
    return [deviation if spread > FLAT * FLAT * square else 0.0 for spread, square in sizes]


def _pbo_after_flips(doubled: BlockSums, pairs: list[int], flips: list[int]) -> list[float]:
    blocks = doubled.blocks // 2
    overfit = [0] * len(flips)
    for part in chunks(len(pairs), pairs_in_a_chunk(len(doubled.copies))):
        some = pairs[part.start : part.stop]
        halves = [
            (half & ~flip) | (half & flip) << blocks
            for side in (some, complements(some, blocks))
            for flip in flips
            for half in side
        ]
        verdicts = judge(doubled, halves).overfit
        for run, start in enumerate(range(0, len(halves), len(some))):
            overfit[run % len(flips)] += sum(verdicts[start : start + len(some)])
    return [count / (2 * len(pairs)) for count in overfit]


def chance_notes(returns: list[Floats], blocks: int, draws: int) -> list[Note]:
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
    sample = returns[:: math.ceil(len(returns) / 9)]
    reach, length = percentile(sorted(map(block_length, sample)), 0.5), len(sample[0]) // blocks
    if length < max(10, 2 * reach):
        notes.append(
            Note(
                "short-blocks",
                f"Blocks of {length} periods are short for returns whose dependence reaches about"
                f" {reach:.0f}, so a small p-value for PBO overstates the evidence. Use fewer"
                " blocks.",
            )
        )
    return notes
