"""Least squares with an intercept, for many series on the same few regressors."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import mul

from luckiest._sweep._metrics import mean_and_population_sd

# A series counts as a copy of the regressors if its residual's standard deviation is at most this
# share of the series' standard deviation. The tolerance is this large because a levered copy of a
# benchmark can have that much rounding error, if it was saved with few decimals.
COPY_TOLERANCE = 0.005


class Centred:
    """A series, decomposed as mean + norm * unit.

    `norm` is the Euclidean length of the centred series, and `unit` is the centred series scaled to
    a length of 1. For a constant series, `norm` is 0 and `unit` is empty.
    """

    def __init__(self, values: Iterable[float]) -> None:
        self.values = tuple(values)
        mean, deviation = mean_and_population_sd(self.values)
        norm = deviation * math.sqrt(len(self.values))
        self.mean, self.norm = mean, norm
        self.unit = tuple([(value - mean) / norm for value in self.values]) if norm else ()

    def correlation(self, other: "Centred") -> float:
        """Pearson's correlation, or 0 if either series is constant.

        For unit vectors u and v, the correlation is 1 - |u - v|^2 / 2. One call of `math.dist` is
        far quicker than a sum of products in Python.
        """
        return 1 - math.dist(self.unit, other.unit) ** 2 / 2 if self.norm and other.norm else 0.0


class Regression:
    """Ordinary least squares on fixed regressors, factorised once for any number of series.

    Attributes:
        redundant: the positions of the regressors that are constant, or a linear combination of
            earlier ones. Their slopes are 0.
    """

    def __init__(self, regressors: Sequence[Centred]) -> None:
        self._regressors = regressors
        self.redundant: list[int] = []
        # The Cholesky factor of the correlation matrix has one row for each regressor that is kept.
        self._kept: list[Centred] = []
        self._factor: list[list[float]] = []
        for position, regressor in enumerate(regressors):
            row = self._forward([regressor.correlation(other) for other in self._kept])
            unexplained = 1 - math.hypot(*row) ** 2
            if regressor.norm and unexplained > COPY_TOLERANCE**2:
                self._kept.append(regressor)
                self._factor.append([*row, math.sqrt(unexplained)])
            else:
                self.redundant.append(position)

    def standard_slopes(self, series: Centred) -> list[float]:
        """The slopes after scaling the series and each regressor to a standard deviation of 1."""
        slopes = self._solve([series.correlation(regressor) for regressor in self._kept])
        for position in self.redundant:
            slopes.insert(position, 0.0)
        return slopes

    def slopes(self, series: Centred) -> list[float]:
        """The OLS slope of the series on each regressor."""
        pairs = zip(self.standard_slopes(series), self._regressors)
        return [slope * series.norm / (regressor.norm or 1) for slope, regressor in pairs]

    def subtract(self, values: Sequence[float], slopes: Sequence[float]) -> Sequence[float]:
        """Subtract each regressor, times its slope, from `values`. The intercept is left in."""
        for slope, regressor in zip(slopes, self._regressors):
            values = [value - slope * x for value, x in zip(values, regressor.values)]
        return values

    @cached_property
    def beta_weights(self) -> list[float]:
        """Each period's weight in the OLS intercept, minus the weight of 1 in a plain mean.

        The intercept of a series y is the mean of w[t] y[t], with the weights

            w[t] = 1 - m' C^-1 (x[t] - m)

        Here x[t] holds the regressors in period t, m their means and C their covariance. The second
        term is there because the slopes (betas) are estimated. The result is w[t] - 1, after w[t]
        is corrected for degrees of freedom.
        """
        periods = len(self._regressors[0].values)
        weights = [1.0] * periods
        loadings = self._solve([periods * x.mean / x.norm for x in self._kept])
        for loading, x in zip(loadings, self._kept):
            weights = [weight - loading * unit for weight, unit in zip(weights, x.unit)]
        # Each slope after the first fits some more of the noise, which leaves the residuals too
        # small. This degrees-of-freedom correction scales the weights up to compensate.
        widening = math.sqrt((periods - 2) / (periods - 1 - len(self._kept))) if periods > 2 else 1
        return [widening * weight - 1 for weight in weights]

    def _forward(self, targets: Sequence[float]) -> list[float]:
        """Solve L x = `targets` by forward substitution, where L is the Cholesky factor."""
        solved: list[float] = []
        for row, target in zip(self._factor, targets):
            solved.append((target - sum(map(mul, row, solved))) / row[-1])
        return solved

    def _solve(self, targets: Sequence[float]) -> list[float]:
        """Solve R x = `targets`, where R is the correlation matrix of the kept regressors."""
        rest, solved = self._forward(targets), []
        for row in reversed(self._factor):
            last = rest.pop() / row[-1]  # back substitution
            solved.append(last)
            rest = [value - last * entry for value, entry in zip(rest, row)]
        return solved[::-1]
