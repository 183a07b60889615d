"""The report of a CSCV run."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from operator import mul, sub

from luckiest._numerics import percentile
from luckiest.data import PanelReport
from luckiest.selection._chance import Chance
from luckiest.selection._run import Run
from luckiest.selection._scores import BlockSums
from luckiest.sharpe import TIE


@dataclass(frozen=True)
class Dominance:
    """Do the winner's out-of-sample scores stochastically dominate the average variant's?"""

    first_order: bool
    second_order: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class SelectionReport(PanelReport):
    """What `cscv` found. Scores are annual if `annualise` was given, else per period."""

    blocks: int
    metric: str
    ddof: int
    annualise: float | None
    trim: str | None
    seed: int
    splits: int
    pbo: float  # the share of splits whose winner ranked no better than the middle out of sample
    pbo_standard_error: float | None  # from sampling the splits; None when all were used
    best: str  # on the whole history
    best_score: float
    chance: Chance | None

    _names: list[str]  # of the distinct variants
    _scores: dict[str, float]
    _run: Run
    _sums: BlockSums
    _scale: float

    _headline = ("pbo", "splits", "best", "best_score")
    _detail = ("logits", "ranks", "is_scores", "oos_scores", "oos_averages", "table", "split_table")

    @cached_property
    def mean_is_best(self) -> float | None:
        """The winner's score in sample, averaged over splits."""
        return _mean(self.is_scores)

    @cached_property
    def mean_oos_of_is_best(self) -> float | None:
        """The winner's score out of sample, averaged over splits."""
        return _mean(self.oos_scores)

    @cached_property
    def mean_oos_all(self) -> float | None:
        """The average variant's score out of sample: what choosing at random gives."""
        return _mean(self.oos_averages)

    @cached_property
    def degradation_slope(self) -> float | None:
        """The winner's out-of-sample score regressed on its in-sample one.

        A winner that never changes gives about -1, so this is no evidence of overfitting.
        """
        if self.mean_is_best is None or self.mean_oos_of_is_best is None:
            return None
        inside = [score - self.mean_is_best for score in self.is_scores]
        if max(map(abs, inside)) <= self._tolerance(self.is_scores):
            return None
        return math.fsum(map(mul, inside, self.oos_scores)) / math.hypot(*inside) ** 2

    @cached_property
    def oos_loss_share(self) -> float:
        """The share of splits in which the winner's mean return out of sample is negative."""
        means = self._run.winner_scores(self._sums.of_means(), in_sample=False)
        return sum([mean < 0 for mean in means]) / self.splits

    @property
    def chosen(self) -> dict[str, int]:
        """How many splits each winner won, most first."""
        wins = sorted(Counter(self._run.winners).items(), key=lambda item: (-item[1], item[0]))
        return {self._names[variant]: count for variant, count in wins}

    @cached_property
    def median_logit(self) -> float:
        return percentile(sorted(self.logits), 0.5)

    @cached_property
    def dominance(self) -> Dominance | None:
        if self.mean_oos_all is None:
            return None
        # With equally many points in both, comparing distributions is comparing sorted values.
        gaps = list(map(sub, sorted(self.oos_scores), sorted(self.oos_averages)))
        areas = [total / count for count, total in enumerate(accumulate(gaps), 1)]
        tie = self._tolerance(self.oos_scores)
        return Dominance(*(min(each) >= -tie and max(each) > tie for each in (gaps, areas)))

    @cached_property
    def ranks(self) -> tuple[int, ...]:
        """The winner's out-of-sample rank in each split, from 1 (worst) to `variants`."""
        return tuple([beaten + 1 for beaten in self._run.detail().beaten])

    @cached_property
    def logits(self) -> tuple[float, ...]:
        """For each split, ln(w / (1 - w)), where w is the rank over `variants` + 1."""
        logit = {rank: math.log(rank / (self.variants + 1 - rank)) for rank in set(self.ranks)}
        return tuple(map(logit.__getitem__, self.ranks))

    @cached_property
    def is_scores(self) -> tuple[float, ...]:
        """The winner's in-sample score in each split."""
        return self._scaled(self._run.winner_scores(self._run.scorer, in_sample=True))

    @cached_property
    def oos_scores(self) -> tuple[float, ...]:
        """The winner's out-of-sample score in each split."""
        return self._scaled(self._run.winner_scores(self._run.scorer, in_sample=False))

    @cached_property
    def oos_averages(self) -> tuple[float, ...]:
        """The average variant's out-of-sample score in each split."""
        return self._scaled(self._run.detail().averages)

    @property
    def table(self) -> list[dict[str, object]]:
        """One row a variant: its score on the whole history, and the splits that it won."""
        wins = self.chosen
        return [{"name": k, "score": v, "wins": wins.get(k, 0)} for k, v in self._scores.items()]

    @property
    def split_table(self) -> list[dict[str, object]]:
        """One row a split, with in-sample blocks in the order of `itertools.combinations`."""
        keys = ("winner", "is_score", "oos_score", "oos_average", "rank", "logit")
        winners = map(self._names.__getitem__, self._run.winners)
        columns = self.is_scores, self.oos_scores, self.oos_averages, self.ranks, self.logits
        return [dict(zip(keys, row)) for row in zip(winners, *columns)]

    def _scaled(self, scores: list[float]) -> tuple[float, ...]:
        return tuple([score * self._scale for score in scores])

    def _tolerance(self, scores: tuple[float, ...]) -> float:
        return TIE * max(self._run.scorer.tie_floor * self._scale, max(scores), -min(scores))


def _mean(scores: tuple[float, ...]) -> float | None:
    return math.fsum(scores) / len(scores) if math.isfinite(sum(scores)) else None
