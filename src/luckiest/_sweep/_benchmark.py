"""Each variant's alpha or active return against its benchmarks.

The code calls this series the variant's *lead*, after the public option that selects it:

    lead="alpha"    r[t] - sum(beta * benchmark[t]), whose mean is Jensen's (1968) alpha
    lead="mean"     r[t] - benchmark[t], the active return

The word means how far the variant is ahead of its benchmarks, and never a shift in time. Without a
benchmark, the lead is the variant's own return. A levered copy of a rising benchmark has a positive
active return, but no alpha.

The returns of a fund with stale prices are also correlated with the benchmark's earlier returns,
or *lags*. A beta to the current return alone would leave that exposure in the fund's alpha. So if
any variant's alpha series (the first formula above) is correlated with the lags, all variants are
regressed on the lags too. Each beta is then the sum of the slopes on the current and lagged returns
(Dimson 1979).
"""

import math
from array import array
from collections.abc import Collection, Mapping
from functools import lru_cache
from operator import add
from typing import Literal, NamedTuple

from luckiest._core import InputError, Option, listed, quoted
from luckiest._numerics import critical_value, mean_of, ranks
from luckiest._sweep._estimate import VariantEstimate
from luckiest._sweep._metrics import FLAT
from luckiest._sweep._regression import COPY_TOLERANCE, Centred, Regression
from luckiest.data import Floats, History

LeadChoice = Literal["alpha", "mean"]

# Lags are added three at a time, up to 12. An unnecessary lag does little harm, so there is no need
# to add them singly.
_LAG_STEP, MAX_LAGS = 3, 12
_LAG_SIGNIFICANCE = 0.05  # roughly the chance of adding lags when no variant has stale prices
MIN_PERIODS_PER_BETA = 5  # with fewer periods per slope, the regression would fit much of the noise

# To detect a benchmark that is out of step with the variants, each variant is regressed on both the
# benchmark and a copy shifted by one row. The benchmark is misaligned if two conditions are met:
# 1. The slopes on the shifted copy are over 3 times the slopes on the original. Each set of slopes
#    is standardised, and measured by its root mean square across the variants.
_MISALIGNED_SLOPE_RATIO = 3
# 2. Take the variant with the largest absolute slope on the shifted copy. Its rank correlation with
#    that copy must be over 0.3 in size, and also over 4.5 standard errors from 0. A market-timing
#    rule, or chance, seldom gives so high a correlation. Any other benchmarks are regressed out
#    first.
_MISALIGNED_CORRELATION, _MISALIGNED_T = 0.3, 4.5


class Hedge(NamedTuple):
    """One variant's lead, with the betas that were fitted to it."""

    # The lead is set to zeros if the variant's returns are constant, or if they merely replicate
    # the benchmarks (with or without a constant fee).
    lead: VariantEstimate
    mean: float  # the mean lead, which is kept even where `lead` was set to zeros
    betas: dict[str, float]  # by benchmark; empty if the benchmark is cash

    @property
    def beta(self) -> float | None:
        """The beta to the only benchmark, or None unless there is exactly one."""
        return next(iter(self.betas.values())) if len(self.betas) == 1 else None


class Benchmark:
    """The benchmarks' returns, and each variant's lead over them.

    Attributes:
        is_cash: whether a benchmark is like cash, in that its returns are never negative or are
            constant. No beta to cash is estimated, since it would be noise.
        lead: the kind of lead in use. It is "mean" if the benchmark is cash, which is subtracted in
            full, and otherwise the kind that the user asked for.
        lags: the number of lags in the regression, by benchmark. Each number starts from the `lags`
            argument. If some variant's alpha series is correlated with the next three lags, those
            are added and the check is repeated, up to `MAX_LAGS`.
        hedges: each variant's lead and betas, by name.
    """

    def __init__(
        self,
        returns: Mapping[str, Floats],
        lead: LeadChoice,
        variants: Mapping[str, VariantEstimate],
        lags: Mapping[str, int],
    ) -> None:
        self.returns = returns
        self.is_cash = any(map(_is_cash, returns.values()))
        self.lead: LeadChoice = "mean" if self.is_cash else lead
        self.lags = {name: lags.get(name, 0) for name in returns}
        self.hedges = self._hedge_all(variants)
        while self.lead == "alpha" and (stale := self._needing_more_lags()):
            self.lags |= {name: self.lags[name] + _LAG_STEP for name in stale}
            self.hedges = self._hedge_all(variants)

    def _hedge_all(self, variants: Mapping[str, VariantEstimate]) -> dict[str, Hedge]:
        """Regress every variant on the benchmarks, with the numbers of lags in `self.lags`."""
        terms = [
            (name, lag)
            for lag in range(MAX_LAGS + 1)
            for name, lags in self.lags.items()
            if lag <= lags
        ]
        names = [name for name, _ in terms]
        columns = [_shifted(self.returns[name], lag) for name, lag in terms]

        @lru_cache(maxsize=1)  # variants with the same history share one regression
        def regression_on(history: History | None) -> Regression:
            # A history is the periods in which a variant has returns. None means all periods.
            regressors = columns if history is None else [history.of(column) for column in columns]
            # A short history cannot support every slope, so its longest lags are dropped.
            max_slopes = max(len(self.returns), len(regressors[0]) // MIN_PERIODS_PER_BETA)
            return Regression(list(map(Centred, regressors[:max_slopes])))

        return {
            name: self._hedge(own, regression_on(own.history), names)
            for name, own in variants.items()
        }

    def _hedge(self, own: VariantEstimate, regression: Regression, names: list[str]) -> Hedge:
        """One variant's lead and betas. `names` gives the benchmark behind each regressor."""
        slopes = [] if self.is_cash else regression.slopes(Centred(own.returns))
        betas: dict[str, float] = {}
        for name, slope in zip(names, slopes):
            betas[name] = betas.get(name, 0.0) + slope
        is_alpha = self.lead == "alpha"
        hedge_ratios = slopes if is_alpha else [1.0]  # active return subtracts the whole benchmark
        hedged = array("d", regression.subtract(own.returns, hedge_ratios))
        # The betas are estimates, so they add to the standard error of alpha. The OLS alpha of
        # returns y is the mean of (1 + beta_weights[t]) * y[t]. So `beta_weights` is the extra
        # weight that each period gets from fitting the betas, and the extra error is computed from
        # it.
        lead = VariantEstimate(hedged, regression.beta_weights if is_alpha else None, own.history)
        # If the lead's standard deviation is a tiny share of the variant's, the variant merely
        # copies the benchmarks, and the lead is nothing but rounding error.
        negligible_share = COPY_TOLERANCE if is_alpha else FLAT
        rounding_error = negligible_share * own.deviation
        if own.varies and lead.deviation > rounding_error:
            return Hedge(lead, lead.mean, betas)
        flat = VariantEstimate(array("d", [0.0] * len(hedged)), None, own.history)
        return Hedge(flat, lead.mean, betas)

    def _needing_more_lags(self) -> set[str]:
        """The benchmarks whose first omitted lags are correlated with some variant's alpha series.

        Each alpha series is tested against three series per benchmark. If the regression has lags 1
        to 3, those series are lag 4, the sum of lags 4 and 5, and the sum of lags 4 to 6. Sums are
        used because the bias in alpha depends on the sum of the omitted slopes.
        """
        leads = [hedge.lead for hedge in self.hedges.values() if hedge.lead.varies]
        periods = min(map(len, self.returns.values()))
        slope_count = len(self.lags) + sum(self.lags.values()) + _LAG_STEP
        if not leads or periods < MIN_PERIODS_PER_BETA * slope_count:
            return set()
        lag_sums = []
        for name, lags in self.lags.items():
            lag_sum = (0.0,) * periods
            for lag in range(lags + 1, min(lags + _LAG_STEP, MAX_LAGS) + 1):
                lag_sum = tuple(map(add, lag_sum, _shifted(self.returns[name], lag)))
                lag_sums.append((name, Centred(lag_sum)))
        # A two-sided t test of each correlation, with a Bonferroni correction for all of them.
        tests = _LAG_STEP * len(leads) * len(self.returns)
        degrees = periods - slope_count
        t = critical_value(_LAG_SIGNIFICANCE / 2 / tests, degrees)
        critical_correlation = t / math.sqrt(degrees + t * t)  # the correlation that has this t
        return {
            name
            for lead in map(_on_all_periods, leads)
            for name, lag_sum in lag_sums
            if abs(lead.correlation(lag_sum)) > critical_correlation
        }


def check_benchmarks(
    returns: Mapping[str, Floats], lead: LeadChoice, variants: Collection[VariantEstimate]
) -> None:
    """Refuse benchmarks that would make the lead wrong or ambiguous."""
    if len(returns) > 1:
        _check_several(returns, lead)
    if not any(map(_is_cash, returns.values())):
        _check_alignment(returns, list(variants))


def _check_several(returns: Mapping[str, Floats], lead: LeadChoice) -> None:
    """Refuse a set of two or more benchmarks, unless a beta to each one can be estimated."""
    names, periods = list(returns), min(map(len, returns.values()))
    if lead == "mean":
        raise InputError(Option("lead", "mean"), " subtracts one benchmark in full. Give only one.")
    if cash := [name for name in names if _is_cash(returns[name])]:
        raise InputError(
            f"Among the benchmarks, {listed(cash)} never loses or never moves, so a beta to it"
            " would be noise. Leave it out, or if it is cash, give it as ",
            Option("risk_free_column"),
            ".",
        )
    if periods < MIN_PERIODS_PER_BETA * len(names):
        raise InputError(
            f"{len(names):,} benchmarks are too many for {periods:,} periods, since each beta"
            f" needs {MIN_PERIODS_PER_BETA} periods. Give fewer benchmarks, or a longer history."
        )
    if redundant := Regression(list(map(Centred, returns.values()))).redundant:
        raise InputError(
            "These benchmarks only repeat an earlier one, or a mix of earlier ones, so the betas"
            f" cannot be told apart: {listed([names[at] for at in redundant])}. Leave them out."
        )


def _check_alignment(returns: Mapping[str, Floats], variants: list[VariantEstimate]) -> None:
    """Refuse a benchmark that explains the variants far better when it is shifted by one row."""
    series, benchmark_count = list(map(_on_all_periods, variants)), len(returns)
    for lag, fault, way in ((-1, "late", "earlier"), (1, "early", "later")):
        # Use one joint regression, since a benchmark may correlate with the others and with its own
        # past.
        columns = [*returns.values(), *(_shifted(benchmark, lag) for benchmark in returns.values())]
        regression = Regression(list(map(Centred, columns)))
        slopes_by_variant = map(regression.standard_slopes, series)
        slopes_by_column = list(zip(*slopes_by_variant))
        for at, name in enumerate(returns):
            unshifted, shifted = slopes_by_column[at::benchmark_count]
            limit = max(COPY_TOLERANCE, _MISALIGNED_SLOPE_RATIO * math.hypot(*unshifted))
            if math.hypot(*shifted) <= limit:
                continue
            closest = variants[shifted.index(max(shifted, key=abs))]
            correlation = _correlation_when_shifted(closest, columns, at)
            if abs(correlation) > max(
                _MISALIGNED_CORRELATION, _MISALIGNED_T / math.sqrt(len(closest.returns))
            ):
                raise InputError(
                    f"The benchmark {quoted(name)} is one row {fault}: the variants follow it far"
                    f" more closely once it is moved, with a correlation of {correlation:.2f}."
                    " Left as it is, the misalignment would make exposure to the benchmark look"
                    f" like alpha. Move the benchmark's returns one row {way} in time, as"
                    f" shift({lag}) does in pandas, and drop the row that is left empty."
                )


def _correlation_when_shifted(variant: VariantEstimate, columns: list[Floats], at: int) -> float:
    """Spearman's correlation between one shifted benchmark and a variant's residual returns.

    `columns` holds the benchmarks and then their shifted copies, and `at` is this benchmark's
    position. The residuals are from a regression on the other benchmarks and their shifted copies.
    Ranks are used so that a single trade on the day after a crash cannot give a high correlation.
    """
    others = [Centred(variant.in_own_periods(column)) for column in columns]
    shifted = others.pop(at + len(columns) // 2)
    del others[at]
    regression = Regression(others)
    residuals = regression.subtract(variant.returns, regression.slopes(Centred(variant.returns)))
    return Centred(ranks(residuals)).correlation(Centred(ranks(shifted.values)))


def _on_all_periods(variant: VariantEstimate) -> Centred:
    """The variant over all periods. Gaps are filled with its mean, so they add no covariance."""
    filled_returns = variant.placed(variant.returns, fill=variant.mean)
    return Centred(filled_returns)


def _is_cash(returns: Floats) -> bool:
    """Whether the returns are never negative or are constant, like those of an interest rate."""
    return min(returns) >= 0 or not Centred(returns).norm


def _shifted(returns: Floats, lag: int) -> tuple[float, ...]:
    """The returns delayed by `lag` periods, which may be negative, and padded with their mean."""
    padding = (mean_of(returns),) * abs(lag)
    padded = (*padding, *returns, *padding)
    start = abs(lag) - lag
    return padded[start : start + len(returns)]
