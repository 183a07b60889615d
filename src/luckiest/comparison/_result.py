"""The report of a comparison."""

from dataclasses import dataclass

from luckiest.data import PanelReport


@dataclass(frozen=True)
class Winner:
    """The best Sharpe ratio, and what to expect of it given that it was picked as the best."""

    name: str
    sharpe: float
    corrected: float
    low: float
    high: float


@dataclass(frozen=True)
class VariantComparison:
    """One variant. `mean` and `t` are of its return less the benchmark's."""

    name: str
    sharpe: float | None
    mean: float
    t: float | None
    adjusted_pvalue: float | None
    confidence_set_pvalue: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class ComparisonReport(PanelReport):
    """What `compare` found. Means and Sharpe ratios are annual if `annualise` was given."""

    annualise: float | None
    ddof: int
    resamples: int
    block_length: int
    seed: int
    significance: float
    confidence: float
    benchmark: str | None  # the column; None for zero or cash
    against: str  # "zero", "cash", or the benchmark's name
    benchmark_sharpe: float | None
    spa_pvalue: float  # the chance of a best result this good if no mean beats the benchmark's
    reality_check_pvalue: float
    confidence_set: tuple[str, ...]  # Sharpe ratios that cannot be told from the best, best first
    winner: Winner
    table: tuple[VariantComparison, ...]  # best Sharpe ratio first

    _headline = ("spa_pvalue", "reality_check_pvalue", "against")

    @property
    def adjusted_pvalues(self) -> dict[str, float | None]:
        """Romano-Wolf: each variant's p-value against the benchmark, given the whole search."""
        return {row.name: row.adjusted_pvalue for row in self.table}

    @property
    def significant(self) -> tuple[str, ...]:
        """The variants whose mean beats the benchmark's at `significance`."""
        return tuple(k for k, p in self.adjusted_pvalues.items() if p and p <= self.significance)
