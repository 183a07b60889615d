"""What is known of each variant so far, and the ways of choosing what to hold from that alone."""

import math
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import repeat
from operator import add
from typing import Literal, TypeVar

from luckiest._core import InputError, chunks, counted, quoted
from luckiest._numerics import percentile
from luckiest._sweep import (
    FLAT,
    METRICS,
    Blocks,
    Mean,
    MetricChoice,
    NoScore,
    Sharpe,
    best_of,
    score_by,
)
from luckiest.data import Floats, Panel
from luckiest.selection._neighbours import Neighbourhood

RuleName = Literal["best", "best-quarter", "all", "neighbourhood"]
Weights = dict[int, float]  # shares of the capital, by a variant's position
_Key = TypeVar("_Key")

# A variant that has hardly traded looks calm, and equal risk would put nearly everything on it.
_MOST_OVERWEIGHT = 5
_SUMMED_AT_ONCE = 50_000  # returns, each of which takes 32 bytes meanwhile


def end_to_end(returns: Iterable[Floats], rows: range) -> "array[float]":
    """These rows of every series, one series after another."""
    joined = array("d")
    for series in returns:
        joined.extend(series[rows.start : rows.stop])
    return joined


class Past:
    """Running sums over the first `periods` periods, so that each return is read only once."""

    def __init__(
        self, panel: Panel, metric: MetricChoice, ddof: int, *, is_window: bool = False
    ) -> None:
        self._panel, self._is_window = panel, is_window
        self._metric = metric
        self._ddof = ddof
        self.periods = 0
        self._totals = [0.0] * len(panel.names)
        self._spreads = [0.0] * len(panel.names)  # squares about the mean so far
        self._denominators = [0.0] * len(panel.names)

    def extend_to(self, periods: int) -> None:
        """Let more of the history become known."""
        known, added = self.periods, periods - self.periods
        metric = self._metric
        kind = Mean if callable(metric) or metric == "sharpe" else METRICS[metric]
        # Laid end to end, each variant is one block, so that one call sums many.
        new, returns = Blocks([], [], [], []), self._panel.returns
        for part in chunks(len(returns), _SUMMED_AT_ONCE // added):
            joined = end_to_end(returns[part.start : part.stop], range(known, periods))
            for sums, more in zip(new, kind(added).summarise(joined, added)):
                sums += more
        # Two parts' spreads add up, along with that of their two means (Chan, Golub and LeVeque).
        weight = known * added / periods
        self._spreads = [
            spread + more + weight * (total / (known or 1) - new_total / added) ** 2
            for spread, more, total, new_total in zip(
                self._spreads, new.spreads, self._totals, new.totals
            )
        ]
        self._totals = list(map(add, self._totals, new.totals))
        self._denominators = list(map(add, self._denominators, new.denominators))
        self.periods = periods

    def deviations(self) -> dict[int, float]:
        """By position, for the variants whose returns have varied."""
        found = {}
        for variant, (total, spread) in enumerate(zip(self._totals, self._spreads)):
            deviation = math.sqrt(spread / self.periods)
            if deviation > FLAT * abs(total / self.periods):
                found[variant] = deviation
        return found

    def scores(self, deviations: Mapping[int, float]) -> dict[int, float]:
        """The score of each variant in `deviations()`."""
        metric, periods = self._metric, self.periods
        if callable(metric):
            return {variant: self._called(metric, variant) for variant in deviations}
        if metric == "sharpe":
            ratio = Sharpe(periods, self._ddof).ratio
            return {v: ratio(self._totals[v] / periods, own) for v, own in deviations.items()}
        cells = zip(self._totals, repeat(0.0), self._denominators, repeat(0.0))
        scores = METRICS[metric](periods).scores(cells)
        return {variant: scores[variant] for variant in deviations}

    def _called(self, function: Callable[[list[float]], float], variant: int) -> float:
        try:
            return score_by(function, list(self._panel.returns[variant][: self.periods]))
        except NoScore as cause:
            which = "a window of" if self._is_window else "the first"
            raise InputError(
                f"The metric gave no score for {quoted(self._panel.names[variant])} on {which}"
                f" {counted(self.periods, 'period')} ({cause}). It must return a number for any"
                " past."
            ) from cause.__cause__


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
        by_name = {self._names[variant]: score for variant, score in scores.items()}
        return self._names.index(best_of(by_name, self._tie_floor))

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
