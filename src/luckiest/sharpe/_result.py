"""The results of `sharpe_report`: the best variant's figures, and a row for every variant."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from luckiest._core import LazyFields
from luckiest._sweep import Search
from luckiest.data import PanelReport
from luckiest.sharpe._haircuts import Haircut


@dataclass(frozen=True)
class VariantSharpe:
    """One variant's row in `SharpeReport.table`. Its p-values are two-sided, but are set to 1 if
    the variant's Sharpe ratio is not positive.

    The adjusted p-values are None after an adaptive search, in which an optimiser chose the
    variants.

    Attributes:
        name: the variant's name.
        periods: the length of the variant's history, in periods.
        sharpe: the variant's Sharpe ratio, annual if `annualise` was given. None if its returns do
            not vary.
        standard_error: the standard error of `sharpe`, corrected for serial correlation. None if
            the variant's returns do not vary.
        pvalue: the p-value under the null hypothesis of a true ratio of 0, not adjusted for the
            other trials.
        bonferroni: `pvalue` times the number of trials, capped at 1.
        holm: `pvalue` adjusted by Holm's method, which is never harsher than Bonferroni's. None
            unless you supplied the returns of over half of all the trials.
        benjamini_yekutieli: `pvalue` adjusted to control the false discovery rate.
            None whenever `holm` is None.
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
    """The rows from the highest Sharpe ratio to the lowest. Rows with no ratio come last."""
    return sorted(table, key=lambda row: math.inf if row.sharpe is None else -row.sharpe)


@dataclass(frozen=True, kw_only=True, repr=False)
class SharpeReport(PanelReport, LazyFields):
    """What `sharpe_report` found about the best variant.

    Ratios, their standard errors and their variances are annual if `annualise` was given.
    `standard_error` is corrected for serial correlation, and so are the figures derived from it.
    `min_backtest` and the figures that end in `_iid` assume independent periods, as the papers do.

    If every variant's returns are constant, the figures are None. If you gave only a Sharpe ratio,
    with no returns, the figures that need returns are None.

    Attributes:
        ddof: 1 for sample standard deviations, or 0 for population standard deviations.
        annualise: the periods in a year, or None if figures are per period.
        confidence: the coverage of the interval from `low` to `high`.
        significance: the level of the one-sided test that `min_track_record` and `power` refer to.
        trials: how many variants were tried in all.
        search: "fixed", or "adaptive" if an optimiser chose the variants. After an adaptive search,
            the figures that correct for multiple testing, such as `deflated`, are None.
        best: the name of the variant with the highest Sharpe ratio. A tie goes to the name that
            sorts first. If the histories differ in length, variants with positive ratios are ranked
            by Sharpe ratio * sqrt(periods). In an audit, `best` is the audit's winner.
        best_periods: the length of the best variant's history, in periods.
        sharpe: the best variant's Sharpe ratio.
        standard_error: the standard error of `sharpe`, corrected for serial correlation.
        standard_error_iid: the standard error of `sharpe`, assuming i.i.d. returns.
        low: the lower end of the two-sided confidence interval for the true Sharpe ratio. The
            interval is not corrected for selection bias.
        high: the upper end of the two-sided confidence interval for the true Sharpe ratio.
        psr: the probabilistic Sharpe ratio, which is the confidence that the true ratio is above 0.
        psr_iid: the probabilistic Sharpe ratio, assuming i.i.d. returns.
        min_track_record: the minimum track record length, which is the number of periods needed for
            `sharpe` to be significantly above 0. None unless `sharpe` is positive.
        min_track_record_iid: the minimum track record length, assuming i.i.d. returns.
        target: the true Sharpe ratio that `power` assumes, or None if none was given.
        power: the chance that a record of this length has a significantly positive Sharpe ratio, if
            the true ratio is `target`.
        deflated: the deflated Sharpe ratio, which is the confidence that the true ratio is above
            `expected_max`.
        deflated_iid: the deflated Sharpe ratio, assuming i.i.d. returns. Its benchmark is
            `expected_max_iid`.
        expected_max: the expected maximum Sharpe ratio of the trials, if every true ratio is 0.
        expected_max_iid: the expected maximum Sharpe ratio of the trials, computed from
            `trial_variance_iid` instead of `trial_variance`.
        trial_variance: the variance of the trials' Sharpe ratios, floored at `standard_error`
            squared.
        trial_variance_iid: the variance of the trials' Sharpe ratios, with no floor. If that
            variance is unknown, `standard_error_iid` squared is used in its place.
        min_backtest: the minimum backtest length, in periods. At this length, the best of `trials`
            variants with no edge is expected to have a Sharpe ratio of `target`, or of `sharpe` if
            no target was given. None unless that ratio is positive.
        haircuts: one `Haircut` for each multiple-testing adjustment. The tuple is empty after an
            adaptive search, or if `sharpe` is not positive. If you supplied the returns of only
            half of the trials or fewer, the tuple has only Bonferroni's haircut.
        mean_correlation: the mean pairwise correlation of the variants' returns. None unless the
            variants share at least 4 periods, and at least two variants vary over those periods.
        independent_trials: the effective number of independent trials that `mean_correlation`
            implies. It is for information, and is not used in `deflated`.
        skewness: the skewness of the best variant's per-period returns.
        kurtosis: the raw kurtosis of the best variant's returns, which is 3 if they are normal.
        autocorrelation: the autocorrelation of the best variant's returns at lag 1.
        lo_sharpe: the Sharpe ratio annualised with Lo's (2002) correction for serial correlation.
            None without `annualise`, or if the autocorrelations are so negative that the implied
            annual variance is not positive.
        sortino: the mean return divided by the downside deviation. It is infinite if there is no
            loss.
        omega: the sum of gains divided by the sum of losses. It is infinite if there is no loss.
        max_drawdown: the best variant's maximum drawdown, as a fraction. None if the returns seem
            to be in percent, since they then cannot be compounded.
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
        """The key or column label that the best variant has in your data, such as the tuple
        (10, 50). Use it to index your data, since `best` is always a string.
        """
        return None if self.best is None else self.label(self.best)
