"""A Sharpe ratio with a standard error that holds on real returns, and the bar that luck sets.

To first order, a Sharpe ratio's error is the mean of its *influence series*, z - SR (z^2 - 1) / 2,
where z is the standardised return. So any method for the error of a mean gives the error of a
Sharpe ratio: cosines here, and a block bootstrap in `comparison`.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from luckiest._core import InputError
from luckiest._numerics import (
    bins_of,
    block_length,
    cosine_coefficients,
    cosine_count,
    longest_block,
    upper_tail,
)
from luckiest.data import Floats, Panel
from luckiest.sharpe._formulas import expected_max_sharpe, variance_factor
from luckiest.sharpe._metrics import Sharpe, first_best
from luckiest.sharpe._series import centre_and_deviation
from luckiest.sharpe._trades import rare_trades

MOST_COSINES = 40
LEAST_ERROR = 1e-12  # a series that only alternates, or a gap between copies, would give 0


class Estimate(NamedTuple):
    """(sharpe - truth) / error follows Student's t with `degrees` of freedom."""

    sharpe: float
    error: float
    degrees: float

    def above(self, benchmark: float) -> float:
        """The confidence that the true ratio is above `benchmark`."""
        return upper_tail((benchmark - self.sharpe) / self.error, self.degrees)

    def luck_variance(self, trial_variance: float | None) -> float:
        """Near-copies shrink the trials' variance, but luck is never less than one's own noise."""
        return max(trial_variance or 0.0, self.error**2)

    def luck(self, trials: int, trial_variance: float | None) -> float:
        """The Sharpe ratio that the luckiest of so many worthless trials is expected to show."""
        return expected_max_sharpe(trials, trial_variance=self.luck_variance(trial_variance))


@dataclass(frozen=True)
class VariantEstimate:
    """What every analysis needs to know of one series. It is measured once, and shared."""

    returns: Floats
    mean: float
    deviation: float  # of the population; 0 if the returns vary only by rounding
    rare_trades: tuple[int, ...]  # the periods in which it trades, if they are few; or else empty

    @classmethod
    def of(cls, returns: Floats) -> "VariantEstimate":
        values = tuple(returns)
        mean, deviation = centre_and_deviation(values)
        trades = rare_trades(values, mean, deviation) if deviation else ()
        return cls(returns, mean, deviation, trades)

    @cached_property
    def block_length(self) -> float:
        """Politis and White's measure of how long dependence lasts, in periods.

        It costs more than all the other figures together, and many analyses never ask for it.
        """
        return block_length(self.returns) if self.varies else 1.0

    @property
    def varies(self) -> bool:
        return self.deviation > 0

    def sharpe(self, ddof: int) -> float:
        return Sharpe(len(self.returns), ddof).ratio(self.mean, self.deviation)

    def influence(self, bins: list[Sequence[float]]) -> list[float]:
        """The influence series' total in each bin of returns."""
        mean, deviation = self.mean, self.deviation
        half_sharpe = mean / deviation / 2
        # sum(z) - SR (sum(z^2) - count) / 2, where sum(z^2) is the squared distance from the bin to
        # the mean, in deviations. That leaves no Python arithmetic to do for each period.
        counts = list(map(len, bins))
        centres = {count: (mean,) * count for count in set(counts)}
        distances = map(math.dist, bins, map(centres.__getitem__, counts))
        z_totals = [
            (total - count * mean) / deviation for total, count in zip(map(sum, bins), counts)
        ]
        totals = [
            z_total - half_sharpe * ((distance / deviation) ** 2 - count)
            for z_total, distance, count in zip(z_totals, distances, counts)
        ]
        # A few trades that all went one way make the two terms cancel, which halves the error just
        # when luck was greatest. So a rare trader gets at least the error of a true ratio of 0.
        if self.rare_trades and math.hypot(*z_totals) > math.hypot(*totals):
            return z_totals
        return totals

    def sharpe_with_error(self, ddof: int) -> Estimate | None:
        """By the cosines of Lazarus, Lewis, Stock and Watson (2018). None if nothing varies."""
        if not self.varies:
            return None
        periods = len(self.returns)
        degrees = cosine_count(periods, longest_block(periods), MOST_COSINES)
        if degrees < MOST_COSINES:  # a long history has room for them all, whatever its dependence
            degrees = cosine_count(periods, self.block_length, MOST_COSINES)
        width = max(1, periods // (4 * MOST_COSINES))  # slow cosines barely change within a bin
        influence = self.influence(bins_of(tuple(self.returns), width))
        # The mean square of the coefficients is the long-run variance of one period's influence.
        coefficients = cosine_coefficients(influence, periods, width, degrees)
        error = max(math.hypot(*coefficients) / math.sqrt(degrees * periods), LEAST_ERROR)
        if self.rare_trades:  # however many cosines see them, a few trades tell only so much
            degrees = min(degrees, max(2, len(self.rare_trades) - 1))
        return Estimate(self.sharpe(ddof), error, degrees)


def estimate_variants(panel: Panel) -> dict[str, VariantEstimate]:
    """By name, in the panel's order, and each over its own history."""
    histories = panel.returns
    if panel.spans:
        histories = tuple(
            series[span.start : span.stop] for series, span in zip(histories, panel.spans)
        )
    return {name: VariantEstimate.of(series) for name, series in zip(panel.names, histories)}


def best_variant(variants: Mapping[str, VariantEstimate]) -> str:
    """The name of the highest Sharpe ratio. A tie goes to the first by name."""
    names = sorted(name for name, variant in variants.items() if variant.varies)
    if not names:
        raise no_winner_error()
    return names[first_best([variants[name].sharpe(1) for name in names])]


def no_winner_error() -> InputError:
    return InputError("No variant's returns vary, so there is no winner. Check the data.")


def estimate(returns: Floats, ddof: int = 1) -> Estimate | None:
    """The per-period Sharpe ratio of one series, with its error. None if it does not vary."""
    return VariantEstimate.of(returns).sharpe_with_error(ddof)


def classic_estimate(
    sharpe: float, periods: int, skewness: float, kurtosis: float, autocorrelation: float = 0.0
) -> Estimate:
    """The papers' standard error, from moments alone."""
    factor = variance_factor(sharpe, skewness, kurtosis, autocorrelation)
    return Estimate(sharpe, math.sqrt(factor / (periods - 1)), math.inf)


def sample_variance(values: Sequence[float]) -> float | None:
    """None for fewer than two values."""
    if len(values) < 2:
        return None
    mean = sum(values) / len(values)
    return math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)
