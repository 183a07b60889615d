"""The Sharpe report."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from luckiest._sweep import Search
from luckiest.data import PanelReport
from luckiest.sharpe._haircuts import Haircut


@dataclass(frozen=True)
class VariantSharpe:
    """One variant. P-values are two-sided, and 1 where the Sharpe ratio is not positive.

    The adjusted p-values are None after an adaptive search.

    Attributes:
        name: the variant's name.
        periods: the length of its history, in periods.
        sharpe: its Sharpe ratio, annual if `annualise` was given. None if it does not vary.
        standard_error: of `sharpe`, in the same unit, allowing for serial correlation; or None.
        pvalue: against a true ratio of 0, as if nothing else had been tried.
        bonferroni: `pvalue` times the number of trials, and at most 1.
        holm: `pvalue` adjusted by Holm's method, which is never harsher than Bonferroni's. None
            unless most of the trials are in the data.
        benjamini_yekutieli: `pvalue` adjusted to limit the expected share of false discoveries.
            None when `holm` is.
    """

    name: str
    periods: int
    sharpe: float | None
    standard_error: float | None
    pvalue: float
    bonferroni: float | None
    holm: float | None
    benjamini_yekutieli: float | None


def ranked(table: Iterable[VariantSharpe]) -> list[VariantSharpe]:
    """Best Sharpe ratio first, and those that have none last."""
    return sorted(table, key=lambda row: math.inf if row.sharpe is None else -row.sharpe)


@dataclass(frozen=True, kw_only=True, repr=False)
class SharpeReport(PanelReport):
    """What `sharpe_report` found about the best variant.

    Ratios, their errors and their variances are annual if `annualise` was given. Figures allow
    for serial correlation, except those that end in `_iid`, which are the papers' own. If no
    variant varies, the figures are None. So are those that need returns, in a claim's report.

    Attributes:
        ddof: 1 if deviations are the sample's, or 0 if the population's.
        annualise: the periods in a year, or None if figures are per period.
        confidence: the coverage of the interval from `low` to `high`.
        significance: the level of the one-sided test behind the track record and the power.
        trials: how many variants were tried in all.
        search: "fixed", or "adaptive" if an optimiser chose the variants. Then the figures that
            allow for the search, such as `deflated`, are None.
        best: the name of the variant with the highest Sharpe ratio. A tie goes to the first by
            name. In an audit, it is the audit's winner.
        best_periods: the length of its history, in periods.
        sharpe: its Sharpe ratio.
        standard_error: the typical distance from `sharpe` to the true ratio.
        standard_error_iid: the same, if periods are independent.
        low: the low end of the two-sided interval, before allowing for any search.
        high: the high end of that interval.
        psr: the probabilistic Sharpe ratio, or the confidence that the true ratio is above 0.
        psr_iid: the same, if periods are independent.
        min_track_record: the periods needed for this ratio to be significant. None unless it is
            positive.
        min_track_record_iid: the same, if periods are independent.
        target: the true Sharpe ratio that `power` is for, or None if none was given.
        power: the chance that a record this long finds a true ratio of `target` to be above 0.
        deflated: the deflated Sharpe ratio, or the confidence that the true ratio is above
            `expected_max`.
        deflated_iid: the same, if periods are independent.
        expected_max: the Sharpe ratio that the luckiest of the trials would show if all were
            worthless.
        expected_max_iid: the same, from `trial_variance_iid`.
        trial_variance: the variance of the trials' Sharpe ratios, or `standard_error` squared if
            that is more.
        trial_variance_iid: their variance as it is, or `standard_error_iid` squared if it is
            unknown.
        min_backtest: the periods after which luck is expected to fall short of `target`, or else of
            `sharpe`, if periods are independent. None unless that is positive.
        haircuts: what is left of `sharpe` after each adjustment. Empty unless it is positive, and
            only Bonferroni's unless most of the trials are in the data.
        mean_correlation: of the returns, over all pairs of variants. None without two that vary
            over 4 shared periods.
        independent_trials: the number of unrelated trials that this correlation implies. It is
            shown only, and does not lower the bar.
        skewness: of the best variant's per-period returns.
        kurtosis: of those returns; raw, so 3 if normal.
        autocorrelation: of those returns, at lag 1.
        lo_sharpe: the ratio annualised under serial correlation, by Lo (2002). None without
            `annualise`, or if returns reverse too strongly.
        sortino: the mean return over the root mean square of losses; infinite with no loss.
        omega: the sum of gains over the sum of losses; infinite with no loss.
        max_drawdown: the deepest fall from a peak, as a fraction. None if values look like percent.
        table: one row for each variant, in the order given.
    """

    ddof: int
    annualise: float | None
    confidence: float
    significance: float
    trials: int
    search: Search = "fixed"

    best: str | None = None
    best_periods: int | None = None
    sharpe: float | None = None
    standard_error: float | None = None
    standard_error_iid: float | None = None
    low: float | None = None
    high: float | None = None
    psr: float | None = None
    psr_iid: float | None = None
    min_track_record: float | None = None
    min_track_record_iid: float | None = None
    target: float | None = None
    power: float | None = None

    deflated: float | None = None
    deflated_iid: float | None = None
    expected_max: float | None = None
    expected_max_iid: float | None = None
    trial_variance: float | None = None
    trial_variance_iid: float | None = None
    min_backtest: float | None = None
    haircuts: tuple[Haircut, ...] = ()
    mean_correlation: float | None = None
    independent_trials: float | None = None

    skewness: float | None = None
    kurtosis: float | None = None
    autocorrelation: float | None = None
    lo_sharpe: float | None = None
    sortino: float | None = None
    omega: float | None = None
    max_drawdown: float | None = None
    table: tuple[VariantSharpe, ...] = ()

    _headline = ("best", "sharpe", "deflated", "trials")

    @property
    def best_label(self) -> Any:
        """Your own label for `best`, such as an integer or a tuple, to index your data with."""
        return None if self.best is None else self.label(self.best)
