"""The data under analysis, and the estimates that all reports share.

Every report is computed from one `Sweep`, which holds the returns of the variants that a search
tried, and from one `Settings`, which holds the options. Start reading at `_sweep.py`.
"""

from luckiest._sweep._benchmark import Benchmark, LeadChoice
from luckiest._sweep._estimate import (
    MAX_COSINES,
    MIN_ERROR,  # a tiny floor that keeps a standard error above 0
    Estimate,
    VariantEstimate,
    estimate,
    estimate_difference,
    ewc_coefficients,
    expected_maximum,
    influence_series,
    precompute_ewc_terms,
    sample_variance,
    two_sided_pvalue,
)
from luckiest._sweep._histories import shrink_short_histories
from luckiest._sweep._holdout import (
    MIN_PERIODS_FOR_A_TEST,
    LookRequest,  # a *look* is one test of a trial on a holdout
    LookTerms,  # a look's holdout rows, and its share of the significance level
    TrialStore,
    recording_looks,
)
from luckiest._sweep._metrics import (
    FLAT,
    METRICS,
    TIE,
    Blocks,
    Mean,
    Metric,
    MetricChoice,
    NoScoreError,
    Omega,
    Sharpe,
    Sortino,
    index_of_best,
    lowest_tie,
    mean_and_deviation,
    mean_and_population_sd,
    name_of_metric,
    score_of_series,
    skewness_and_kurtosis,
    tie_floor_of,
    user_metric_score,
)
from luckiest._sweep._notes import benchmark_notes, cash_notes, flat_notes, trade_notes
from luckiest._sweep._search import Search, SearchKind
from luckiest._sweep._settings import (
    EXTREME_SHARPE,
    HALF_LIFE,
    METRICS_WITH_PBO_NULL,
    MIN_WARMUP,
    Settings,
    Trim,  # which periods to drop if the history does not divide evenly into blocks
    per_period,
)
from luckiest._sweep._sweep import Sweep, best_of
from luckiest._sweep._track_record import TrackRecord
from luckiest._sweep._wealth import (
    drawdown_of,
    drawdowns_of,
    growth_of,
    log_returns_of,
    total_return,
)
