"""The null distribution of the probability of backtest overfitting (PBO), by a randomisation test.

The history is cut into blocks, as for PBO itself. A *half* is a set of half of the blocks, stored
as a bit mask. A *split* takes one half as in sample and the rest as out of sample. A *pair* is a
split and its mirror image, in which the two halves swap roles. One half determines the other, so a
pair is stored as a single bit mask.

The null hypothesis is that no variant is better than another. To *flip* a block is to reflect each
variant's total return in that block about the mean of all the variants' totals, so that its
deviation from that cross-sectional mean changes sign. All the variants are flipped together, which
preserves their correlations, tails and volatilities. Flipping blocks at random removes any
persistent difference between the variants.

A *sign pattern* says which blocks are flipped: bit j is set if block j is flipped. A *null draw* is
the PBO under one sign pattern.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import cycle

from luckiest._core import Note, Option, Workers, chunks, counted, sampled_pvalue, stream
from luckiest._numerics import block_length, percentile
from luckiest._sweep import FLAT, Blocks, Sharpe, mean_and_deviation
from luckiest.data import Floats
from luckiest.selection._fast import pairs_in_a_chunk, rank_winners
from luckiest.selection._result import Chance
from luckiest.selection._scores import BlockSums
from luckiest.selection._splits import are_overfit, complements, sampled_pairs

_MAX_NULL_WORK = 6_000_000  # the budget for variants x pairs x draws; see `affordable_pairs`
_MIN_BLOCK_PERIODS = 10  # with shorter blocks, a note warns that the p-value may be too small


def affordable_pairs(sums: BlockSums, pairs: list[int], draws: int, seed: int) -> list[int]:
    """The pairs of splits on which the data and the null draws are compared.

    With up to 10 blocks, every pair is used. With more blocks, at most
    `_MAX_NULL_WORK` / (variants * draws) pairs are used, except that this limit is never below 100
    or above 1,000. If `pairs` exceeds the limit, a random sample is drawn. The data and every draw
    use the same sample, which keeps the test valid.
    """
    distinct_variants = len(sums.variants)
    within_budget = _MAX_NULL_WORK // (distinct_variants * draws)
    max_pairs = max(100, min(1_000, within_budget))
    if sums.blocks <= 10 or len(pairs) <= max_pairs:
        return pairs
    return sampled_pairs(sums.blocks, max_pairs, seed)


def start_null_draws(
    sums: BlockSums, pairs: list[int], draws: int, seed: int, workers: Workers
) -> Callable[[], Chance]:
    """Start computing the null draws, and return a function that finishes the test.

    The test compares the data's own PBO with the PBO under each sign pattern. Every PBO is computed
    on the given `pairs` of splits.

    The p-value is (1 + k) / (1 + n), where k of the n draws have a PBO at or below the data's.
    Normally n is `draws`. But only 2^blocks - 1 patterns flip at least one block. If `draws` is
    that many or more, each of those patterns is used once instead, and the test is exact.
    """
    # The first pattern flips nothing, so it gives the data's own PBO.
    enumerated = 2**sums.blocks <= draws + 1
    if enumerated:
        patterns = list(range(2**sums.blocks))
    else:
        patterns = [0]
        patterns += [stream(seed, "flips", draw).getrandbits(sums.blocks) for draw in range(draws)]
    pairs_per_task = pairs_in_a_chunk(len(sums.variants))
    patterns_per_task = pairs_per_task // len(pairs)
    tasks = [patterns[part.start : part.stop] for part in chunks(len(patterns), patterns_per_task)]
    work = partial(_pbo_after_flips, _with_flipped_blocks(sums), pairs)
    results = workers.start("null draws", work, tasks)
    return lambda: _chance_from(results(), 2 * len(pairs), enumerated=enumerated)


def _chance_from(results: list[list[float]], splits: int, *, enumerated: bool) -> Chance:
    """The test's result, from each task's PBOs. The first task's first PBO is that of the data."""
    observed, *drawn = [pbo for result in results for pbo in result]
    ordered = sorted(drawn)
    return Chance(
        pvalue=sampled_pvalue(sum(pbo <= observed for pbo in drawn), len(drawn)),
        low=percentile(ordered, 0.05),
        high=percentile(ordered, 0.95),
        observed=observed,
        splits=splits,
        enumerated=enumerated,
        draws=tuple(drawn),
    )


def _with_flipped_blocks(sums: BlockSums) -> BlockSums:
    """The block sums with twice as many blocks: the originals, and then a flipped copy of each.

    Every sign pattern then picks its blocks from this list, so each flip is computed only once.
    """
    periods_per_half = sums.metric.periods
    block_periods = periods_per_half // sums.blocks_per_half
    # If the metric is the Sharpe ratio, the null hypothesis is that the variants have equal mean
    # returns per unit of volatility. So the returns are scaled by their volatility before they are
    # flipped.
    if isinstance(sums.metric, Sharpe):
        scales = [_volatilities(blocks, block_periods) for blocks in sums.variants]
    else:
        scales = [[1.0] * sums.blocks for _ in sums.variants]
    averages = [_cross_sectional_mean(sums, scales, block) for block in range(sums.blocks)]
    with_flips = []
    for blocks, own_scales in zip(sums.variants, scales):
        # A flip reflects the block's total about the cross-sectional mean, and leaves the variance
        # within the block unchanged. The raw sum of squares is then rebuilt from the new total and
        # from `spreads`, the sum of squared deviations from the block's own mean.
        totals = [
            2 * average * scale - total if scale else total
            for average, scale, total in zip(averages, own_scales, blocks.totals)
        ]
        squares = [
            spread + total * total / block_periods for spread, total in zip(blocks.spreads, totals)
        ]
        # The test runs only on the mean and the Sharpe ratio. Their denominators need the sums of
        # squares but not the returns, so no returns are passed.
        denominators = sums.metric.denominators([], squares)
        with_flips.append(
            Blocks(
                blocks.totals + totals,
                blocks.squares + squares,
                blocks.spreads + blocks.spreads,
                blocks.denominators + denominators,
            )
        )
    return BlockSums(sums.metric, with_flips, sums.copies, sums.blocks_per_half)


def _volatilities(blocks: Blocks, block_periods: int) -> list[float]:
    """For each block, the variant's whole-history volatility, or 0 if it was inactive there.

    A variant is *inactive* in a block if its returns do not vary there, as when it has no position.
    Such a block is not flipped.
    """
    count = len(blocks.totals)
    _, volatility = mean_and_deviation(blocks, range(count), count * block_periods)
    # A block's variation is its sum of squared deviations. That is always 0 in a block of one
    # period, so the squared return is used instead: such a block is inactive if its return is 0.
    variations = blocks.spreads if block_periods > 1 else blocks.squares
    # A variation below FLAT^2 times the raw sum of squares is only rounding error.
    return [
        volatility if variation > FLAT * FLAT * square else 0.0
        for variation, square in zip(variations, blocks.squares)
    ]


def _cross_sectional_mean(sums: BlockSums, scales: list[list[float]], block: int) -> float:
    """The mean of the scaled totals in one block, over the variants that were active in it."""
    totals, count = [], 0
    # Identical variants are stored once, and `copies` is how many there are.
    for blocks, own_scales, copies in zip(sums.variants, scales, sums.copies):
        if own_scales[block]:
            totals.append(blocks.totals[block] / own_scales[block] * copies)
            count += copies
    return math.fsum(totals) / count if count else 0.0


def _pbo_after_flips(with_flips: BlockSums, pairs: list[int], patterns: list[int]) -> list[float]:
    """The PBO under each sign pattern.

    The splits of all the patterns are ranked in one batch, because `rank_winners` works on many
    halves at once.
    """
    blocks = with_flips.blocks // 2  # the number of blocks, without the flipped copies
    overfit_counts = [0] * len(patterns)
    for part in chunks(len(pairs), pairs_in_a_chunk(len(with_flips.variants))):
        some_pairs = pairs[part.start : part.stop]
        # A half takes block j as it is, or block j + `blocks` where the pattern flips it.
        halves = [
            (half & ~pattern) | (half & pattern) << blocks
            for side in (some_pairs, complements(some_pairs, blocks))
            for pattern in patterns
            for half in side
        ]
        outcomes = rank_winners(with_flips, halves)
        # `beaten.fewest` is a lower bound on how many variants each in-sample winner beats out of
        # sample. The bound is tight enough to decide whether the winner is above the median.
        overfit = are_overfit(outcomes.beaten.fewest, with_flips.copies)
        # `halves` has one run of splits for each pattern, followed by one run of their complements
        # for each pattern. So the loop cycles through the patterns twice.
        starts = range(0, len(halves), len(some_pairs))
        for position, start in zip(cycle(range(len(patterns))), starts):
            overfit_counts[position] += sum(overfit[start : start + len(some_pairs)])
    return [count / (2 * len(pairs)) for count in overfit_counts]


def chance_notes(returns: list[Floats], blocks: int, draws: int) -> list[Note]:
    """Notes that warn if the p-value can take too few values, or if it overstates the evidence."""
    notes = []
    if blocks < 8:
        notes.append(
            Note(
                "few-blocks",
                f"With {blocks} blocks, PBO takes few values, and there are only {2**blocks} ways"
                " to randomise the blocks' signs. So the p-value is coarse and seldom small. Use 8"
                " blocks or more.",
            )
        )
    if draws < 19:
        text = f"With {draws} draws the p-value cannot reach 0.05. Raise "
        notes.append(Note("few-draws", text, Option("null_draws"), "."))
    sample = returns[:: math.ceil(len(returns) / 9)]  # up to nine variants, evenly spaced
    # How many periods the serial dependence lasts: the median of the bootstrap block lengths.
    dependence = percentile(sorted(map(block_length, sample)), 0.5)
    block_periods = len(returns[0]) // blocks
    if block_periods < max(_MIN_BLOCK_PERIODS, 2 * dependence):
        if 2 * dependence > _MIN_BLOCK_PERIODS:
            needed = (
                "twice as long as the returns' serial dependence, which lasts about"
                f" {dependence:.1f} periods"
            )
        else:
            needed = f"{_MIN_BLOCK_PERIODS} periods long"
        text = (
            f"Each block has only {counted(block_periods, 'period')}, so a small p-value for PBO"
            f" may overstate the evidence. A block should be at least {needed}. Use fewer blocks."
        )
        notes.append(Note("short-blocks", text))
    return notes
