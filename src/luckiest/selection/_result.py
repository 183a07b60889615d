"""The results of every split, and the CSCV report that is computed from them.

CSCV (combinatorially symmetric cross-validation) gives the probability of backtest overfitting
(PBO). A *split* takes one *half* of the history's blocks as in sample and the other half as out of
sample. A *pair* is a split and its mirror image, and a *cell* is one variant in one half (see
`_splits`). A cell's *score* is its value of the metric. The *filter* is the fast method in `_fast`,
which finds PBO without scoring most cells.
"""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from operator import mul, sub
from typing import TYPE_CHECKING, Any, TypeVar

from luckiest._core import LazyFields, WorkerError, Workers, chunks
from luckiest._numerics import mean_of, percentile
from luckiest._sweep import TIE, Trim
from luckiest.data import PanelReport
from luckiest.selection._scores import BlockSums
from luckiest.selection._splits import (
    Ranking,
    RankingTask,
    Scorer,
    are_overfit,
    complements,
    score_every_cell,
)

if TYPE_CHECKING:
    from luckiest.selection._fast import SplitOutcomes

_Item = TypeVar("_Item")
_Task = TypeVar("_Task")
# For up to this many pairs, scoring every cell is faster than the filter. Ten blocks have 126
# pairs.
_FEW_PAIRS = 150
# The number of pairs in one task when the metric is a user's function. Such a metric is slow, so
# even a few pairs are worth sending to a worker.
_PAIRS_PER_FUNCTION_TASK = 32
_MANY_CELLS = 500_000  # scoring this many cells takes about a tenth of a second


class SplitResults:
    """The in-sample winner of every split, and whether it is overfit.

    A winner counts as *overfit* if it ranks at or below the median out of sample. Its exact rank,
    and the mean score of all the variants, are computed only on request.

    A half is stored as a bit mask of its blocks. The list `pairs` names one split from each pair,
    by its in-sample half. Each list of results has one entry per split. If `pairs` is [a, b, c],
    the order is [a, b, c, c', b', a'], where a' is the mirror image of a. When all pairs are used,
    this is the order of `itertools.combinations`.

    The constructor starts the work. The work is cut into the same chunks for any number of workers,
    so every executor gives the same results. Call `finish` before using any result.
    """

    def __init__(self, scorer: Scorer, pairs: list[int], blocks: int, workers: Workers) -> None:
        self.scorer = scorer
        self.pairs = pairs
        self.halves = pairs + complements(pairs[::-1], blocks)  # each split's in-sample half
        self._blocks = blocks
        self._workers = workers
        self._ranking: Ranking | None = None
        self._outcomes: list[SplitOutcomes] = []  # one for each chunk
        # `BlockSums` is the scorer for the built-in metrics. It holds each variant's sums by block.
        if isinstance(scorer, BlockSums) and len(pairs) > _FEW_PAIRS:
            self._finish_filter = self._start_filter(scorer)
        else:
            self._ranking = self._rank_without_filter()

    def finish(self) -> None:
        """Wait for the winner of every split."""
        if self._ranking is None:
            self._outcomes = self._finish_filter()
            del self._finish_filter  # a report must be picklable, and this function is not
            self.winners = _in_split_order(part.winners for part in self._outcomes)
            # The filter only brackets the number of variants that a winner beats out of sample. The
            # bracket's lower end, `fewest`, is enough to tell whether the winner is overfit.
            beaten = _in_split_order(part.beaten.fewest for part in self._outcomes)
        else:
            self.winners, beaten = self._ranking.winners, self._ranking.beaten
        # Identical variants are scored once. `copies` counts the copies of each distinct variant.
        self.overfit = are_overfit(beaten, self.scorer.copies)

    @property
    def are_averages_slow(self) -> bool:
        """Whether it would be slow to compute the mean score of all the variants in every split.

        The averages need every cell. They are slow if the job is large and used the filter, which
        left most cells unscored.
        """
        used_filter, distinct_variants = bool(self._outcomes), len(self.scorer.copies)
        return used_filter and len(self.halves) * distinct_variants >= _MANY_CELLS

    def _start_filter(self, sums: BlockSums) -> "Callable[[], list[SplitOutcomes]]":
        """Start the filter on each chunk, to find the winners and bounds on their ranks."""
        # Imported here, so that a small job starts quickly.
        from luckiest.selection._fast import pairs_in_a_chunk, rank_winners

        tasks = self._chunked(self.halves, pairs_in_a_chunk(len(sums.variants)))
        return self._workers.start("splits", partial(rank_winners, sums), tasks)

    def _rank_without_filter(self) -> Ranking:
        """Every split's winner and exact rank, by scoring every cell."""
        size = len(self.pairs) if isinstance(self.scorer, BlockSums) else _PAIRS_PER_FUNCTION_TASK
        tasks = [RankingTask(chunk, winners=None) for chunk in self._chunked(self.halves, size)]
        parts = self._workers.map("splits", partial(score_every_cell, self.scorer), tasks)
        return _merged_ranking(parts)

    @cached_property
    def winner_scores(self) -> tuple[Sequence[float], Sequence[float]]:
        """The winner's score in each split: in sample, and out of sample."""
        halves, oos_halves = self.halves, self.halves[::-1]
        in_sample, out_of_sample = array("d"), array("d")
        for part in chunks(len(halves), 2**15):
            splits = slice(part.start, part.stop)
            winners = self.winners[splits]
            scores = self.scorer.cells(winners + winners, halves[splits] + oos_halves[splits])
            in_sample.fromlist(scores[: len(part)])
            out_of_sample.fromlist(scores[len(part) :])
        return in_sample, out_of_sample

    def count_losses(self, sums: BlockSums) -> int:
        """The number of splits in which the winner's mean return out of sample is negative."""
        is_built_in_metric = self.scorer is sums
        if is_built_in_metric:
            # A built-in score is below its break-even value exactly when the mean is negative, so
            # the mean itself is needed only where the score ties with break-even.
            _, scores = self.winner_scores
            low, high = sums.metric.break_even - TIE, sums.metric.break_even + TIE
            losses = len([1 for score in scores if score < low])
            unclear = [split for split, score in enumerate(scores) if low <= score <= high]
        else:
            losses, unclear = 0, list(range(len(self.winners)))
        if not unclear:
            return losses
        oos_halves = self.halves[::-1]
        winners = [self.winners[split] for split in unclear]
        means = sums.scored_by_mean().cells(winners, [oos_halves[split] for split in unclear])
        return losses + sum(mean < 0 for mean in means)

    def beaten(self, thresholds: Sequence[int]) -> list[int]:
        """For each split, the number of variants that score below the winner out of sample.

        To save work, a count may be too low. But for each of the `thresholds`, the count returned
        is at or above that threshold if and only if the true count is.
        """
        if self._ranking is not None or not isinstance(self.scorer, BlockSums):
            return self.ranking().beaten
        from luckiest.selection._fast import narrow_brackets

        self._outcomes = self._map_deferred(
            partial(narrow_brackets, self.scorer, thresholds), self._outcomes
        )
        return _in_split_order(part.beaten.fewest for part in self._outcomes)

    def ranking(self) -> Ranking:
        """The exact ranks and average scores. They need every cell, so they are computed once."""
        if self._ranking is None:
            # Chunks must be small enough that every worker gets some. They must also be large
            # enough to justify the cost of the tables of subset sums that `BlockSums.rows` builds
            # for each chunk.
            size = max(1_700, 2 ** min(self._blocks // 2 + 2, 14))
            halves, winners = self._chunked(self.halves, size), self._chunked(self.winners, size)
            tasks = list(map(RankingTask, halves, winners))
            parts = self._map_deferred(partial(score_every_cell, self.scorer), tasks)
            self._ranking = _merged_ranking(parts)
            self._workers = Workers()  # no work remains, so the executor is released
        return self._ranking

    def _map_deferred(self, work: Callable[[_Task], _Item], tasks: list[_Task]) -> list[_Item]:
        """Run tasks for a figure that is requested after the report was made.

        The tasks run on the executor, or in this process if the executor has shut down.
        """
        try:
            return self._workers.map("ranks", work, tasks)
        except WorkerError:  # a report often outlives the `with` block of its pool
            return self._workers._replace(executor=None).map("ranks", work, tasks)

    def _chunked(self, by_split: list[int], size: int) -> list[list[int]]:
        """Cut a list with one item per split into chunks of at most `size` pairs.

        Each chunk has the items of some splits, followed by the items of their mirror images in the
        same order.
        """
        backwards = by_split[::-1]
        return [
            by_split[part.start : part.stop] + backwards[part.start : part.stop]
            for part in chunks(len(self.pairs), size)
        ]


def _merged_ranking(parts: list[Ranking]) -> Ranking:
    """The rankings of all chunks as one, in the order of the splits."""
    winners, beaten, averages = zip(*parts)
    return Ranking(_in_split_order(winners), _in_split_order(beaten), _in_split_order(averages))


def _in_split_order(parts: Iterable[Sequence[_Item]]) -> list[_Item]:
    """Undo `SplitResults._chunked`: join the chunks into one list, in the order of the splits."""
    first_splits: list[_Item] = []
    mirror_splits: list[_Item] = []
    for part in parts:
        middle = len(part) // 2
        first_splits += part[:middle]
        mirror_splits += part[middle:]
    return first_splits + mirror_splits[::-1]


@dataclass(frozen=True)
class Chance:
    """The null distribution of PBO: what it would be if no variant were better than another.

    Each draw is the PBO of a randomised copy of the data, in which some blocks are *flipped*. In a
    flipped block, each variant's deviation from the average of all variants changes sign. Flipping
    blocks at random removes any persistent difference between the variants.

    Attributes:
        pvalue: the probability of a PBO at or below `observed`, if no variant were better than
            another. A small value is evidence that in-sample selection finds variants that are
            really better.
        low: the 5th percentile of the null distribution of PBO, from 0 to 1.
        high: the 95th percentile of the null distribution of PBO, from 0 to 1.
        observed: the PBO of the real data, on the same splits as the null draws. It normally equals
            the report's `pbo`. On a large job the two can differ, because the null draws then use
            only a sample of the splits.
        splits: the number of splits that were used for `observed`, and for each null draw.
        enumerated: whether the test is exact. Each null draw picks a set of blocks. In those
            blocks, it flips the sign of each variant's deviation from the average of all the
            variants. True means that the draws cover every possible set of blocks, and False that
            they are a random sample.
        draws: the PBO of each randomised copy of the data, from 0 to 1.
    """

    pvalue: float
    low: float
    high: float
    observed: float
    splits: int
    enumerated: bool
    draws: tuple[float, ...]


@dataclass(frozen=True)
class Dominance:
    """Do the winner's out-of-sample scores stochastically dominate the average variant's?

    The *average variant's* score in a split is the mean of all the variants' scores. So the average
    variant and the winner each have one score per split. Both criteria compare these two lists of
    scores, after sorting each from worst to best.

    Attributes:
        first_order: whether the winner's score is at least the average variant's at every
            percentile, and higher at some percentile. Any investor would then prefer the winner's
            distribution of scores to the average variant's.
        second_order: whether the mean of the k worst scores is at least as high for the winner as
            for the average variant at every k, and higher at some k. Any risk-averse investor would
            then prefer the winner's distribution.
    """

    first_order: bool
    second_order: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class SelectionReport(PanelReport, LazyFields):
    """What `cscv` found. Scores are annual if `annualise` was given, else per period.

    A split's *winner* is the variant with the best score on its in-sample half.

    Attributes:
        blocks: the number of equal blocks that the history was cut into.
        metric: the name of the score; a function's name ends in "()".
        ddof: 1 for sample standard deviations, or 0 for population standard deviations.
        annualise: the periods in a year, or None if scores are per period.
        trim: the end of the history, "oldest" or "newest", from which any periods that did not fill
            a block were dropped. None if the option was not given.
        gap: how many periods at the start of every block were left out of the splits.
        seed: the seed of the null draws and of any sample of splits.
        splits: the number of splits that were evaluated.
        pbo: the probability of backtest overfitting, from 0 to 1: the share of splits whose winner
            ranked at or below the median out of sample.
        pbo_standard_error: the standard error that sampling the splits adds to `pbo`, or None if
            all splits were used. It does not measure how PBO would vary on other data.
        best: the name of the variant with the best score on the whole history, less any periods
            that `trim` dropped.
        best_score: the score of the variant `best` on the whole history, less any periods that
            `trim` dropped.
        chance: the distribution that PBO would have if no variant were better than another, with a
            p-value. None if `null_draws` was not given.
    """

    blocks: int
    metric: str
    ddof: int
    annualise: float | None
    trim: Trim | None
    gap: int
    seed: int
    splits: int
    pbo: float
    pbo_standard_error: float | None
    best: str
    best_score: float
    chance: Chance | None

    _names: list[str]  # the names of the distinct variants
    _scores: dict[str, float]  # each variant's score on the whole history
    _results: SplitResults
    _sums: BlockSums
    _scale: float  # the factor that turns a score per period into the reported score

    _headline = ("pbo", "splits", "best", "best_score")  # the attributes that `repr` shows
    _detail = ("logits", "ranks", "is_scores", "oos_scores", "oos_averages", "table", "split_table")

    @property
    def best_label(self) -> Any:
        """The key or column label of `best` in the data you gave, such as an integer or a tuple."""
        return self.label(self.best)

    @cached_property
    def mean_is_best(self) -> float | None:
        """The mean in-sample ("is") score of each split's winner; None if any score is infinite."""
        return _finite_mean(self.is_scores)

    @cached_property
    def mean_oos_of_is_best(self) -> float | None:
        """The winner's out-of-sample (OOS) score, averaged over splits; None if any is infinite."""
        return _finite_mean(self.oos_scores)

    @cached_property
    def mean_oos_all(self) -> float | None:
        """The mean out-of-sample score over all variants and splits; None if any is infinite.

        This is the expected score of a variant that is picked at random.
        """
        return _finite_mean(self.oos_averages)

    @cached_property
    def degradation_slope(self) -> float | None:
        """The OLS slope of the winner's out-of-sample score on its in-sample score, over splits.

        A negative slope does not show overfitting. A variant's scores on the two halves average to
        about its score on the whole history. So if one variant wins every split, the slope is
        about -1.

        The slope is None if a score is infinite, or if the in-sample score never varies.
        """
        mean = self.mean_is_best
        if mean is None or self.mean_oos_of_is_best is None:
            return None
        centred = [score - mean for score in self.is_scores]
        if max(map(abs, centred)) <= self._tolerance(self.is_scores):
            return None
        sxy = math.fsum(map(mul, centred, self.oos_scores))
        sxx = math.hypot(*centred) ** 2
        return sxy / sxx

    @cached_property
    def oos_loss_share(self) -> float:
        """The share of splits in which the winner's mean return out of sample is negative."""
        return self._results.count_losses(self._sums) / self.splits

    @property
    def chosen(self) -> dict[str, int]:
        """How many splits each variant won in sample, most first. Those with none are left out."""
        wins = sorted(Counter(self._results.winners).items(), key=lambda item: (-item[1], item[0]))
        return {self._names[variant]: count for variant, count in wins}

    @cached_property
    def median_logit(self) -> float:
        """The median of `logits`: above 0 if the winner usually ranks above the median variant."""
        return percentile(sorted(self.logits), 0.5)

    @cached_property
    def dominance(self) -> Dominance | None:
        """Whether the winner stochastically dominates the average variant out of sample.

        It is None if any out-of-sample score is infinite.
        """
        if self.mean_oos_all is None:
            return None
        # Both samples are the same size, so their quantiles are simply their sorted values.
        differences = list(map(sub, sorted(self.oos_scores), sorted(self.oos_averages)))
        mean_differences = [total / count for count, total in enumerate(accumulate(differences), 1)]
        tie = self._tolerance(self.oos_scores)
        return Dominance(
            first_order=_dominates(differences, tie), second_order=_dominates(mean_differences, tie)
        )

    @cached_property
    def ranks(self) -> tuple[int, ...]:
        """The winner's out-of-sample rank in each split, from 1 (worst) to `variants` (best)."""
        return tuple([beaten + 1 for beaten in self._results.beaten(range(1, self.variants))])

    @cached_property
    def logits(self) -> tuple[float, ...]:
        """The logit of each of `ranks`: ln(w / (1 - w)), where w = rank / (`variants` + 1)."""
        logit = {rank: math.log(rank / (self.variants + 1 - rank)) for rank in set(self.ranks)}
        return tuple(map(logit.__getitem__, self.ranks))

    @cached_property
    def is_scores(self) -> tuple[float, ...]:
        """The winner's in-sample score in each split."""
        in_sample, _ = self._results.winner_scores
        return self._scaled(in_sample)

    @cached_property
    def oos_scores(self) -> tuple[float, ...]:
        """The winner's out-of-sample score in each split."""
        _, out_of_sample = self._results.winner_scores
        return self._scaled(out_of_sample)

    @cached_property
    def oos_averages(self) -> tuple[float, ...]:
        """For each split, the mean of all the variants' out-of-sample scores."""
        return self._scaled(self._results.ranking().averages)

    @property
    def table(self) -> list[dict[str, object]]:
        """One row per variant: `name`, `score` on the whole history, and `wins` (splits won)."""
        wins = self.chosen
        return [
            {"name": name, "score": score, "wins": wins.get(name, 0)}
            for name, score in self._scores.items()
        ]

    @property
    def split_table(self) -> list[dict[str, object]]:
        """One row per split: `winner`, `is_score`, `oos_score`, `oos_average`, `rank` and `logit`.

        Unless the splits were sampled, the rows are in the order in which `itertools.combinations`
        lists their in-sample blocks.
        """
        keys = ("winner", "is_score", "oos_score", "oos_average", "rank", "logit")
        winners = map(self._names.__getitem__, self._results.winners)
        columns = self.is_scores, self.oos_scores, self.oos_averages, self.ranks, self.logits
        return [dict(zip(keys, row)) for row in zip(winners, *columns)]

    def _rank_shares(self, bins: list[range]) -> list[float]:
        """For each bin of ranks, the share of splits whose winner's out-of-sample rank is in it.

        The bins must be in ascending order. This is quicker than `ranks`, since it needs to know
        only which bin each rank is in.
        """
        splits_by_beaten = Counter(self._results.beaten([ranks.start - 1 for ranks in bins]))
        return [sum(splits_by_beaten[rank - 1] for rank in ranks) / self.splits for ranks in bins]

    def _scaled(self, scores: Iterable[float]) -> tuple[float, ...]:
        """Per-period scores in the unit of the report."""
        if self._scale == 1:
            return tuple(scores)
        return tuple([score * self._scale for score in scores])

    def _tolerance(self, scores: tuple[float, ...]) -> float:
        """The largest difference between two of these scores that counts as rounding error."""
        # Rounding error grows with a score's magnitude. `tie_floor` is the least magnitude assumed.
        min_magnitude = self._results.scorer.tie_floor * self._scale
        return TIE * max(min_magnitude, max(scores), -min(scores))


def _dominates(differences: list[float], tie: float) -> bool:
    """Whether no difference is negative and at least one is positive, to a tolerance of `tie`."""
    return min(differences) >= -tie and max(differences) > tie


def _finite_mean(scores: tuple[float, ...]) -> float | None:
    """The mean of the scores, or None if any is infinite."""
    return mean_of(scores) if math.isfinite(sum(scores)) else None
