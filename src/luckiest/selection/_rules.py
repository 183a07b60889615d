"""The ways of choosing what to hold, each from scores and deviations that are already known."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, TypeVar

from luckiest._numerics import percentile
from luckiest.selection._neighbours import Neighbourhood
from luckiest.sharpe import lowest_tie

RuleName = Literal["best", "best-quarter", "all", "neighbourhood"]
Weights = dict[int, float]  # shares of the capital, by a variant's position
_Key = TypeVar("_Key")

# A variant that has hardly traded looks calm, and equal risk would put nearly everything on it.
_MOST_OVERWEIGHT = 5


class Chooser:
    """Applies each rule that makes sense for this sweep. The first name wins a tie."""

    def __init__(
        self, names: Sequence[str], neighbourhoods: Sequence[Neighbourhood], tie_floor: float
    ) -> None:
        self._names = names
        self._in_name_order = sorted(range(len(names)), key=names.__getitem__)
        self._neighbourhoods = neighbourhoods
        self._tie_floor = tie_floor
        self.rules: list[RuleName] = ["best", "best-quarter", "all", "neighbourhood"]
        if len(names) <= 4:  # the best quarter would be the best alone
            self.rules.remove("best-quarter")
        if not neighbourhoods:
            self.rules.remove("neighbourhood")

    def weights(
        self, rule: RuleName, scores: Mapping[int, float], deviations: Mapping[int, float]
    ) -> Weights:
        """Only variants that have varied have a score. Until one has, nothing is held."""
        if not scores:
            return {}
        match rule:
            case "best":
                return {self._best(scores): 1.0}
            case "best-quarter":
                scored = [variant for variant in self._in_name_order if variant in scores]
                ranked = sorted(scored, key=scores.__getitem__, reverse=True)
                return _equal_risk(ranked[: math.ceil(len(ranked) / 4)], deviations)
            case "all":
                return _equal_risk(list(scores), deviations)
            case "neighbourhood":
                surroundings = self._surroundings(within_finite(scores))
                return {self._best(surroundings): 1.0} if surroundings else {}

    def _best(self, scores: Mapping[int, float]) -> int:
        bar = lowest_tie(max(scores.values()), self._tie_floor)
        tied = [variant for variant, score in scores.items() if score >= bar]
        return min(tied, key=self._names.__getitem__)

    def _surroundings(self, scores: Mapping[int, float]) -> dict[int, float]:
        """For each variant at the centre of a neighbourhood, the mean score of its settings."""
        by_setting = {}
        for at, (centre, _) in enumerate(self._neighbourhoods):
            if own := [scores[variant] for variant in centre if variant in scores]:
                by_setting[at] = sum(own) / len(own)
        surroundings = {}
        for at in by_setting:
            centre, settings = self._neighbourhoods[at]
            around = [by_setting[other] for other in settings if other in by_setting]
            for variant in centre:
                if variant in scores:
                    surroundings[variant] = sum(around) / len(around)
        return surroundings


def _equal_risk(variants: Sequence[int], deviations: Mapping[int, float]) -> Weights:
    """Weights that add up to 1, in inverse proportion to each variant's deviation."""
    median = percentile(sorted(deviations[variant] for variant in variants), 0.5)
    calmest = median / _MOST_OVERWEIGHT
    sizes = [1 / max(deviations[variant], calmest) for variant in variants]
    total = math.fsum(sizes)
    return {variant: size / total for variant, size in zip(variants, sizes)}


def within_finite(scores: Mapping[_Key, float]) -> dict[_Key, float]:
    """An infinite score counts as the nearest finite one, so that scores can be averaged."""
    finite = list(filter(math.isfinite, scores.values())) or [0.0]
    low, high = min(finite), max(finite)
    return {key: min(max(x, low), high) for key, x in scores.items()}
