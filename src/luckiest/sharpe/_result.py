"""The Sharpe report."""

from dataclasses import dataclass

from luckiest.data import PanelReport
from luckiest.sharpe._haircuts import Haircut


@dataclass(frozen=True)
class VariantSharpe:
    """One variant. P-values are two-sided, and 1 where the Sharpe ratio is not positive."""

    name: str
    periods: int
    sharpe: float | None
    standard_error: float | None
    pvalue: float
    bonferroni: float
    holm: float
    benjamini_yekutieli: float


@dataclass(frozen=True, kw_only=True, repr=False)
class SharpeReport(PanelReport):
    """What `sharpe_report` found about the best variant.

    Ratios, their errors and their variances are annual if `annualise` was given. Figures allow
    for serial correlation, except those that end in `_iid`, which are the papers' own.
    """

    ddof: int
    annualise: float | None
    confidence: float
    significance: float
    trials: int

    best: str | None = None
    best_periods: int | None = None
    sharpe: float | None = None
    standard_error: float | None = None
    standard_error_iid: float | None = None
    low: float | None = None
    high: float | None = None
    psr: float | None = None  # confidence that the true ratio is above 0
    psr_iid: float | None = None
    min_track_record: float | None = None  # in periods
    min_track_record_iid: float | None = None
    target: float | None = None
    power: float | None = None  # to find a true ratio of `target`

    deflated: float | None = None  # confidence that the true ratio is above `expected_max`
    deflated_iid: float | None = None
    expected_max: float | None = None  # what the luckiest of the trials would show
    expected_max_iid: float | None = None
    trial_variance: float | None = None
    trial_variance_iid: float | None = None
    min_backtest: float | None = None  # periods until luck would fall short of `target` or `sharpe`
    haircuts: tuple[Haircut, ...] = ()
    mean_correlation: float | None = None
    independent_trials: float | None = None  # shown only; it does not lower the bar

    skewness: float | None = None
    kurtosis: float | None = None
    autocorrelation: float | None = None  # at lag 1
    lo_sharpe: float | None = None  # annualised under serial correlation
    sortino: float | None = None
    omega: float | None = None
    max_drawdown: float | None = None
    table: tuple[VariantSharpe, ...] = ()

    _headline = ("best", "sharpe", "deflated", "trials")
