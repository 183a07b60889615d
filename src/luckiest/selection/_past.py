"""What is known of each variant so far. A replay's choices are made from this, and nothing else."""

import math
from array import array
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from operator import add

from luckiest._core import InputError, counted, quoted
from luckiest.data import Floats, Panel
from luckiest.selection._function import NoScore, score_by
from luckiest.sharpe import FLAT, METRICS, Mean, MetricName, Sharpe


def end_to_end(returns: Iterable[Floats], rows: range) -> "array[float]":
    """These rows of every series, one series after another."""
    joined = array("d")
    for series in returns:
        joined.extend(series[rows.start : rows.stop])
    return joined


class Past:
    """Running sums over the first `periods` periods, so that each return is read only once."""

    def __init__(
        self, panel: Panel, metric: MetricName | Callable[[list[float]], float], ddof: int
    ) -> None:
        self._panel = panel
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
        # Laid end to end, each variant is one block, so that one call sums them all.
        joined = end_to_end(self._panel.returns, range(known, periods))
        new = kind(added).summarise(joined, added)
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
            raise InputError(
                f"The metric gave no score for {quoted(self._panel.names[variant])} on the first"
                f" {counted(self.periods, 'period')} ({cause}). It must return a number for any"
                " past."
            ) from cause.__cause__
