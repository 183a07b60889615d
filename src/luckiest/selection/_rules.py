"""The selection rules of a walk-forward replay, and the running statistics that they use.

A *rule* turns the variants' past scores and volatilities into portfolio weights. The docstring of
`replay` lists the rules. One of them uses the variants' parameters: a *setting* is one combination
of parameter values, and its *neighbourhood* is the settings near it (see `_neighbours.py`).
"""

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
    NoScoreError,
    Sharpe,
    best_of,
    user_metric_score,
)
from luckiest.data import Floats, Panel
from luckiest.selection._neighbours import Neighbourhood

RuleName = Literal["best", "best-quarter", "all", "neighbourhood"]
Weights = dict[int, float]  # shares of the capital, by variant index
_Key = TypeVar("_Key")

# The cap on a variant's weight, as a multiple of the weight at the median volatility. Without a
# cap, a variant that has hardly traded, and so has almost no volatility, would get nearly all the
# weight.
_MAX_WEIGHT_MULTIPLE = 5
# Returns are summed in batches, to limit memory, since each return takes 32 bytes during the sum.
_RETURNS_PER_BATCH = 50_000


def concatenate_rows(returns: Iterable[Floats], rows: range) -> "array[float]":
    """These rows of every series, one series after another."""
    joined = array("d")
    for series in returns:
        joined.extend(series[rows.start : rows.stop])
    return joined


class RunningStatistics:
    """Each variant's score and volatility over an expanding window of `periods` periods.

    A *score* is a value of the metric, such as the Sharpe ratio. The class keeps running sums, so a
    built-in metric processes each return only once. For a rolling window, the caller makes a new
    instance on each window's rows. The argument `is_rolling` affects only the wording of an error.
    """

    def __init__(
        self, panel: Panel, metric: MetricChoice, ddof: int, *, is_rolling: bool = False
    ) -> None:
        self._panel, self._is_rolling_window = panel, is_rolling
        self._metric = metric
        self._ddof = ddof
        self.periods = 0
        self._totals = [0.0] * len(panel.names)
        self._centred_squares = [0.0] * len(panel.names)
        self._denominators = [0.0] * len(panel.names)

    def extend_to(self, periods: int) -> None:
        """Extend the window to the first `periods` periods of the panel."""
        known, added = self.periods, periods - self.periods  # the counts of old and of new periods
        metric = self._metric
        # The class `Mean` computes the totals and the sums of squares. Only the Sortino and Omega
        # ratios need a further sum, their denominator, which their own classes compute.
        metric_class = Mean if callable(metric) or metric == "sharpe" else METRICS[metric]
        # `summarise` cuts one series into blocks, and sums each block. If the new returns of many
        # variants are concatenated, each variant becomes one block, so one call sums them all.
        returns = self._panel.returns
        # Each list in `new` collects one kind of sum, with one entry for each variant.
        new = Blocks(totals=[], squares=[], spreads=[], denominators=[])
        for part in chunks(len(returns), _RETURNS_PER_BATCH // added):
            joined = concatenate_rows(returns[part.start : part.stop], range(known, periods))
            batch = metric_class(added).summarise(joined, added)
            for sums, batch_sums in zip(new, batch):
                sums.extend(batch_sums)
        # The pairwise update of Chan, Golub and LeVeque (1983), for sums of squares about the mean:
        # S = S_old + S_new + n_old * n_new / n * (mean_old - mean_new)^2. `new.spreads` is S_new.
        weight = known * added / periods
        self._centred_squares = [
            old_squares + new_squares + weight * (total / (known or 1) - new_total / added) ** 2
            for old_squares, new_squares, total, new_total in zip(
                self._centred_squares, new.spreads, self._totals, new.totals
            )
        ]
        self._totals = list(map(add, self._totals, new.totals))
        self._denominators = list(map(add, self._denominators, new.denominators))
        self.periods = periods

    def volatilities(self) -> dict[int, float]:
        """The population standard deviation of each variant whose returns have varied, by index."""
        found = {}
        for variant, (total, squares) in enumerate(zip(self._totals, self._centred_squares)):
            volatility = math.sqrt(squares / self.periods)
            if volatility > FLAT * abs(total / self.periods):  # anything less is rounding error
                found[variant] = volatility
        return found

    def scores(self, volatilities: Mapping[int, float]) -> dict[int, float]:
        """The score of each variant that is in `volatilities`, by index."""
        metric, periods = self._metric, self.periods
        if callable(metric):
            return {variant: self._function_score(metric, variant) for variant in volatilities}
        if metric == "sharpe":
            ratio = Sharpe(periods, self._ddof).ratio
            return {
                variant: ratio(self._totals[variant] / periods, volatility)
                for variant, volatility in volatilities.items()
            }
        # `Metric.scores` takes each sum in two parts, which it adds. The second part is 0 here.
        sums = zip(self._totals, repeat(0.0), self._denominators, repeat(0.0))
        scores = METRICS[metric](periods).scores(sums)
        return {variant: scores[variant] for variant in volatilities}

    def _function_score(self, function: Callable[[list[float]], float], variant: int) -> float:
        """One variant's score by the user's own metric."""
        try:
            return user_metric_score(function, list(self._panel.returns[variant][: self.periods]))
        except NoScoreError as cause:
            which = "a window of" if self._is_rolling_window else "the first"
            raise InputError(
                f"The metric gave no score for {quoted(self._panel.names[variant])} on {which}"
                f" {counted(self.periods, 'period')} ({cause}). It must return a number for any"
                " window of past returns."
            ) from cause.__cause__


class SelectionRules:
    """The rules that apply to one sweep, and the portfolio weights that each rule chooses.

    If two variants tie, the one whose name sorts first is preferred. A score ties with the best
    score if it is within 1e-10 * max(`tie_floor`, |best score|) of it.
    """

    def __init__(
        self, names: Sequence[str], neighbourhoods: Sequence[Neighbourhood], tie_floor: float
    ) -> None:
        self._names = names
        self._in_name_order = sorted(range(len(names)), key=names.__getitem__)
        self._neighbourhoods = neighbourhoods
        self._tie_floor = tie_floor
        self.applicable: list[RuleName] = ["best", "best-quarter", "all", "neighbourhood"]
        if len(names) <= 4:  # the top 25% would hold only the best variant
            self.applicable.remove("best-quarter")
        if not neighbourhoods:
            self.applicable.remove("neighbourhood")

    def weights(
        self, rule: RuleName, scores: Mapping[int, float], volatilities: Mapping[int, float]
    ) -> Weights:
        """The portfolio that a rule holds, given the scores and volatilities so far.

        A variant has a score only once its returns have varied. While no variant has a score, the
        portfolio is empty.
        """
        if not scores:
            return {}
        match rule:
            case "best":
                return {self._best(scores): 1.0}
            case "best-quarter":
                scored = [variant for variant in self._in_name_order if variant in scores]
                ranked = sorted(scored, key=scores.__getitem__, reverse=True)
                best_quarter = ranked[: math.ceil(len(ranked) / 4)]
                return _inverse_volatility_weights(best_quarter, volatilities)
            case "all":
                return _inverse_volatility_weights(list(scores), volatilities)
            case "neighbourhood":
                smoothed = self._neighbourhood_scores(clip_to_finite(scores))
                return {self._best(smoothed): 1.0} if smoothed else {}

    def _best(self, scores: Mapping[int, float]) -> int:
        """The index of the variant with the highest score."""
        by_name = {self._names[variant]: score for variant, score in scores.items()}
        return self._names.index(best_of(by_name, self._tie_floor))

    def _neighbourhood_scores(self, scores: Mapping[int, float]) -> dict[int, float]:
        """Each variant's score, averaged over its own setting and the neighbouring settings.

        If several variants share a setting, that setting's score is their mean score.
        """
        by_setting = {}
        # A neighbourhood's `centre` lists the variants that have exactly its setting.
        for index, (centre, _) in enumerate(self._neighbourhoods):
            if own := [scores[variant] for variant in centre if variant in scores]:
                by_setting[index] = sum(own) / len(own)
        smoothed = {}
        for index in by_setting:
            # `settings` holds the indexes of this setting and of its neighbours.
            centre, settings = self._neighbourhoods[index]
            around = [by_setting[other] for other in settings if other in by_setting]
            for variant in centre:
                if variant in scores:
                    smoothed[variant] = sum(around) / len(around)
        return smoothed


def _inverse_volatility_weights(
    variants: Sequence[int], volatilities: Mapping[int, float]
) -> Weights:
    """Weights that sum to 1, in inverse proportion to each variant's volatility.

    A weight is capped at `_MAX_WEIGHT_MULTIPLE` times the weight at the median volatility.
    """
    median = percentile(sorted(volatilities[variant] for variant in variants), 0.5)
    min_volatility = median / _MAX_WEIGHT_MULTIPLE
    sizes = [1 / max(volatilities[variant], min_volatility) for variant in variants]
    total = math.fsum(sizes)
    return {variant: size / total for variant, size in zip(variants, sizes)}


def clip_to_finite(scores: Mapping[_Key, float]) -> dict[_Key, float]:
    """The scores, clipped to the range of the finite scores, so that they can be averaged."""
    finite = list(filter(math.isfinite, scores.values())) or [0.0]
    low, high = min(finite), max(finite)
    return {key: min(max(x, low), high) for key, x in scores.items()}
