"""The built-in metrics that score a variant: the mean, and the Sharpe, Sortino and Omega ratios.

Combinatorially symmetric cross-validation (CSCV) cuts the history into blocks of consecutive
periods, and scores every variant on many subsets of those blocks. So each metric is computed from
per-block sums. A whole series is scored as a single block.

Among variants whose returns vary, every metric gives the same ranking as a simpler quantity, the
metric's *key*:

    key = total / denominator**power

The total is the sum of returns, and each metric's class defines its denominator and power. The
total and the denominator of any subset of blocks are sums of per-block values, so CSCV can rank the
variants on a subset without going back to their returns.
"""

import math
import struct
from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import starmap
from math import inf, nan, sqrt
from typing import ClassVar, Literal, NamedTuple

from luckiest._core import InputError, Option
from luckiest._numerics import bins_of

MetricName = Literal["mean", "sharpe", "sortino", "omega"]
MetricChoice = MetricName | Callable[[list[float]], float]

TIE = 1e-10  # scores this close, relative to their size, differ only by rounding
FLAT = 1e-10  # a standard deviation this small, relative to the mean, is only rounding error
# The centred sum of squares is normally found as sum(x^2) - sum(x)^2 / n. If the result is below
# this share of sum(x^2), too many digits have cancelled, so it is recomputed from centred values.
_CANCELLATION_LIMIT = 0.01

# A *cell* holds the sums that are needed to score one variant on one subset of the blocks. CSCV
# builds each subset as the union of two smaller subsets, or *parts*, so a cell is
#     (total of part 1, total of part 2, denominator of part 1, denominator of part 2).
# `scores` adds the two parts itself, since a separate pass would slow CSCV's innermost loop.
Cells = Iterable[tuple[float, float, float, float]]


class Blocks(NamedTuple):
    """One variant's sums. Each list has one item per block."""

    totals: list[float]  # the sum of returns
    squares: list[float]  # the sum of squared returns
    spreads: list[float]  # the sum of squared deviations from the block's own mean
    denominators: list[float]  # the block's term of the key's denominator


class Metric:
    """A way to score a series of returns whose length is `periods`. A higher score is better."""

    power: ClassVar[float] = 0.0  # the exponent of the denominator in the key
    annual_power: ClassVar[float] = 0.0  # annual score = score * (periods per year) ** annual_power
    break_even: ClassVar[float] = 0.0  # the score of returns that sum to 0
    # Two scores tie if they differ by at most TIE * max(tie_floor, |score|). A metric that is a
    # ratio needs a positive floor, because its rounding error does not shrink as it nears 0.
    tie_floor: ClassVar[float] = 1.0

    def __init__(self, periods: int, ddof: int = 1) -> None:
        self.periods = periods

    def denominators(self, blocks: list[Sequence[float]], squares: list[float]) -> list[float]:
        """Each block's term of the key's denominator, from its returns or its sum of squares."""
        return squares

    def scores(self, cells: Cells) -> list[float]:
        """The score of each cell.

        A NaN means that too much precision was lost. The caller must then get that cell's score
        from the method `score`, which is slower.
        """
        raise NotImplementedError

    def key(self, score: float) -> float:
        """The total / denominator**power that gives this score."""
        raise NotImplementedError

    def score(self, blocks: Blocks, members: Sequence[int]) -> float:
        """The score of the combined blocks whose positions are in `members`."""
        total = math.fsum([blocks.totals[j] for j in members])
        denominator = math.fsum([blocks.denominators[j] for j in members])
        return self.scores([(total, 0.0, denominator, 0.0)])[0]

    def summarise(self, returns: Sequence[float], length: int) -> Blocks:
        """Cut the returns into blocks of `length` periods, and take the sums of each."""
        blocks: list[Sequence[float]]
        if isinstance(returns, array):
            blocks = list(struct.iter_unpack(f"{length}d", returns))
        else:
            blocks = bins_of(returns, length)
        totals = list(map(sum, blocks))
        squares = [norm * norm for norm in starmap(math.hypot, blocks)]
        if max(squares) > 1e200:  # in a block of up to 1e8 periods, a value then exceeds 1e96
            raise InputError("A value of over 1e96 cannot be a return. Correct it.")
        spreads = [square - total * total / length for total, square in zip(totals, squares)]
        # If the mean dwarfs the standard deviation, that subtraction loses precision, so recompute
        # it from centred values.
        if min(spreads) < _CANCELLATION_LIMIT * max(squares):
            for j, block in enumerate(blocks):
                if spreads[j] < _CANCELLATION_LIMIT * squares[j]:
                    totals[j] = math.fsum(block)
                    spreads[j] = math.dist(block, (totals[j] / length,) * length) ** 2
        return Blocks(totals, squares, spreads, self.denominators(blocks, squares))


class Mean(Metric):
    """The mean return, total / periods.

    The key's power is 0, so its denominator does not affect the ranking. The denominator is the sum
    of squares, and is used only to recognise a total that is mere rounding error.
    """

    annual_power = 1.0
    tie_floor = 0.0

    def scores(self, cells: Cells) -> list[float]:
        # A total that is tiny next to its terms, such as 0.1 + 0.2 - 0.3, is rounding error, so it
        # scores 0.
        n, noise = self.periods, 1e-28 * self.periods
        return [
            total / n
            if (total := total_1 + total_2) * total > noise * (squares_1 + squares_2)
            else 0.0
            for total_1, total_2, squares_1, squares_2 in cells
        ]

    def key(self, score: float) -> float:
        return score * self.periods


class Sharpe(Metric):
    """The Sharpe ratio, mean / standard deviation.

    The key's denominator is the number of periods times the sum of squares. The key is then
    mean / root mean square, which rises with the Sharpe ratio. Unlike a variance, the sum of
    squares adds up over blocks.
    """

    power = annual_power = 0.5

    def __init__(self, periods: int, ddof: int = 1) -> None:
        if periods < max(2, ddof + 1):
            raise InputError(
                f"A Sharpe ratio needs at least {max(2, ddof + 1)} periods with ",
                Option("ddof", ddof),
                f", but would have {periods}. Give more periods.",
            )
        super().__init__(periods, ddof)
        self._correction = sqrt((periods - ddof) / periods)

    def denominators(self, blocks: list[Sequence[float]], squares: list[float]) -> list[float]:
        return [self.periods * square for square in squares]

    def scores(self, cells: Cells) -> list[float]:
        # The score is correction * total / sqrt(denominator - total**2). It is 0 if all returns are
        # 0, and NaN if the subtraction would cancel most of the digits.
        correction, root, limit = self._correction, sqrt, _CANCELLATION_LIMIT
        return [
            correction * total / root(centred)
            if (centred := (denom := denom_1 + denom_2) - (total := total_1 + total_2) * total)
            > limit * denom
            else (nan if denom else 0.0)
            for total_1, total_2, denom_1, denom_2 in cells
        ]

    def key(self, score: float) -> float:
        return score / math.hypot(self._correction, score)

    def score(self, blocks: Blocks, members: Sequence[int]) -> float:
        return self.ratio(*mean_and_deviation(blocks, members, self.periods))

    def ratio(self, mean: float, deviation: float) -> float:
        """The Sharpe ratio from a mean and a population standard deviation; 0 with no variation."""
        return self._correction * mean / deviation if deviation else 0.0


class Sortino(Metric):
    """The Sortino ratio with a target of 0, total / sqrt(periods * denominator).

    The key's denominator is the sum of squared losses.
    """

    power = annual_power = 0.5

    def denominators(self, blocks: list[Sequence[float]], squares: list[float]) -> list[float]:
        return [math.hypot(*_losses(block)) ** 2 for block in blocks]

    def scores(self, cells: Cells) -> list[float]:
        n = self.periods
        return [
            (total_1 + total_2) / sqrt(n * denom)
            if (denom := denom_1 + denom_2)
            else (inf if total_1 + total_2 > 0 else 0.0)
            for total_1, total_2, denom_1, denom_2 in cells
        ]

    def key(self, score: float) -> float:
        return score * sqrt(self.periods)


class Omega(Metric):
    """The Omega ratio with a threshold of 0, gains / losses = 1 + total / denominator.

    The key's denominator is the sum of the losses, as a positive number.
    """

    power = break_even = 1.0

    def denominators(self, blocks: list[Sequence[float]], squares: list[float]) -> list[float]:
        return [abs(sum(_losses(block), 0.0)) for block in blocks]

    def scores(self, cells: Cells) -> list[float]:
        return [
            1 + (total_1 + total_2) / denom
            if (denom := denom_1 + denom_2)
            else (inf if total_1 + total_2 > 0 else 1.0)
            for total_1, total_2, denom_1, denom_2 in cells
        ]

    def key(self, score: float) -> float:
        return score - 1


METRICS: dict[str, type[Metric]] = {
    "mean": Mean,
    "sharpe": Sharpe,
    "sortino": Sortino,
    "omega": Omega,
}


def _losses(block: Sequence[float]) -> list[float]:
    return [value for value in block if value < 0.0]


def mean_and_deviation(blocks: Blocks, members: Sequence[int], periods: int) -> tuple[float, float]:
    """The mean and population standard deviation of the returns in some of the blocks.

    `members` holds those blocks' positions, and `periods` is the number of returns in them.

    The variance comes from the within-block sum of squares plus the between-block sum of squares.
    Neither term is negative, so no precision is lost to cancellation. The standard deviation is 0
    if the returns vary only by rounding.
    """
    length = periods // len(members)
    totals = [blocks.totals[j] for j in members]
    mean = math.fsum(totals) / periods
    between = math.dist(totals, [mean * length] * len(totals)) ** 2 / length
    within = math.fsum([blocks.spreads[j] for j in members])
    deviation = sqrt((within + between) / periods)
    return mean, deviation if deviation > FLAT * abs(mean) else 0.0


def lowest_tie(score: float, floor: float) -> float:
    """The lowest score that ties with `score`. `floor` is the metric's `tie_floor`."""
    return score - TIE * max(floor, abs(score)) if score < inf else inf


def index_of_best(scores: Sequence[float], floor: float = 1.0) -> int:
    """The position of the first score that ties with the highest."""
    threshold = lowest_tie(max(scores), floor)
    return next(i for i, score in enumerate(scores) if score >= threshold)


def score_of_series(
    metric: Metric, values: Sequence[float], annualise: float | None = None
) -> float:
    """The score of a whole series, which is annual if `annualise` is given."""
    scale: float = (annualise or 1) ** metric.annual_power
    return scale * metric.score(metric.summarise(values, len(values)), [0])


def mean_and_population_sd(values: Sequence[float]) -> tuple[float, float]:
    """The mean and the population standard deviation of a whole series.

    The standard deviation is 0 if the values vary only by rounding.
    """
    periods = len(values)
    return mean_and_deviation(Mean(periods).summarise(values, periods), [0], periods)


def skewness_and_kurtosis(
    values: Sequence[float], mean: float, deviation: float
) -> tuple[float, float]:
    """The third and fourth standardised moments. A normal distribution's kurtosis is 3."""
    standardised = [(value - mean) / deviation for value in values]
    skewness = math.fsum([z * z * z for z in standardised]) / len(values)
    kurtosis = math.hypot(*[z * z for z in standardised]) ** 2 / len(values)
    return skewness, kurtosis


def tie_floor_of(metric: MetricChoice) -> float:
    """The metric's `Metric.tie_floor`, or 0 for a user's function."""
    return 0.0 if callable(metric) else METRICS[metric].tie_floor


def name_of_metric(metric: MetricChoice) -> str:
    """The metric's name for a report. A user's function is shown as "name()"."""
    return f"{getattr(metric, '__name__', type(metric).__name__)}()" if callable(metric) else metric


class NoScoreError(Exception):
    """The user's metric gave no score. The caller adds the variant and periods to the message."""


def user_metric_score(function: Callable[[list[float]], float], returns: list[float]) -> float:
    """The score that the user's own function gives these returns."""
    try:
        score = float(function(returns))
    except Exception as error:
        raise NoScoreError(f"{type(error).__name__}: {error}") from error
    if math.isnan(score):
        raise NoScoreError("it returned NaN")
    return score
