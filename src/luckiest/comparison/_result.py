"""The report of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from luckiest._sweep import LeadChoice
from luckiest.comparison._bootstrap import sidak_adjusted
from luckiest.comparison._forecast import TrueSharpeEstimate
from luckiest.comparison._null import NullDistribution
from luckiest.data import PanelReport


def is_borderline(pvalue: float, significance: float) -> bool:
    """Whether a p-value is within 20% of `significance`, so the seed might decide the result."""
    # A bootstrap p-value often lies exactly on a bound, where rounding error must not exclude it.
    return 0.8 <= round(pvalue / significance, 9) <= 1.2


@dataclass(frozen=True)
class Winner:
    """The chosen variant, and a forecast of its Sharpe ratio that is corrected for the search.

    Ratios are annual if `annualise` was given. With a benchmark they are those of the variant's
    alpha or active return, except for `own_sharpe`. With a holdout, `sharpe` is in-sample and every
    other figure comes from the holdout.

    Attributes:
        name: the variant given as the option `pick`, or else the one with the highest Sharpe ratio
            (in an audit, the best by `metric`). If histories differ in length, positive Sharpe
            ratios are ranked by ratio times sqrt(periods). A tie goes to the name that sorts first.
            If every variant's alpha or active return is constant, as for copies of the benchmark,
            `name` is the benchmark's name, and `sharpe` and the forecast are 0.
        sharpe: the Sharpe ratio that its backtest shows.
        corrected: an estimate of its true Sharpe ratio in the past, corrected for the winner's
            curse (Andrews, Kitagawa and McCloskey 2024). Without a holdout, it is never above
            `sharpe`. For the variant with the highest ratio, the estimate is roughly
            median-unbiased, but noisy. It is not corrected for trials that are not in the data.
        low: the low end of the forecast's range, at the report's `confidence`.
        high: the high end of the forecast's range, at the report's `confidence`.
        expected: the forecast: the expected true Sharpe ratio, averaged over the next `years`. This
            is the figure to act on.
        uncertainty: the standard deviation of the future true Sharpe ratio about `expected`. The
            realised ratio will vary by more, since it has sampling noise as well.
        pvalue: the one-sided p-value of its mean return, alpha or active return, or 1 if it was not
            tested. An audit's verdict rests on this p-value. Without a holdout, it is adjusted for
            all the trials. On a Ledger's holdout, it is adjusted for the other tests on that
            holdout. On any other holdout, the in-sample winner's p-value is not adjusted. A `pick`
            of another variant is adjusted for all the trials, since the holdout may have guided
            that choice.
        own_sharpe: the Sharpe ratio of its own returns, with no benchmark subtracted. None if they
            do not vary.
        beta: its beta to the benchmark. None if there is no benchmark, if the benchmark is cash, or
            if there are several benchmarks.
        betas: its multiple-regression beta to each benchmark, by name. Empty if there is no
            benchmark, or if the benchmark is cash.
    """

    name: str
    sharpe: float
    corrected: float
    low: float
    high: float
    expected: float
    uncertainty: float
    pvalue: float
    own_sharpe: float | None
    beta: float | None
    betas: dict[str, float] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class VariantComparison:
    """One variant's results. With a benchmark, they describe its alpha or active return.

    Attributes:
        name: the variant's name.
        sharpe: the Sharpe ratio of its returns, or with a benchmark, of its alpha or active return.
            It is annual if `annualise` was given, and None if that series does not vary.
        mean: its mean return, or with a benchmark, its mean alpha or active return. It is a
            fraction, and is annual if `annualise` was given.
        t: the test statistic: the mean divided by its standard error. It can be lower than a plain
            t statistic, because the mean is first corrected for two upward biases. One comes from a
            misestimated beta. The other arises if a rule takes more risk in drawdowns, as by
            averaging down. A lucky history with only shallow drawdowns then has both a high mean
            and a low variance. None if the variant was not tested.
        adjusted_pvalue: the one-sided p-value of the mean, adjusted for all the trials, including
            any that are not in the data. None if the variant was not tested.
        confidence_set_pvalue: the p-value of the hypothesis that this variant is the best. The
            variant is in the confidence set if this is at least 1 - `confidence`. None if it has no
            Sharpe ratio.
        own_sharpe: the Sharpe ratio of its own returns, in the same unit as `sharpe`. None if they
            do not vary.
        beta: its beta to the benchmark. None if there is no benchmark, if the benchmark is cash, or
            if there are several benchmarks.
        betas: its multiple-regression beta to each benchmark, by name. Empty if there is no
            benchmark, or if the benchmark is cash.
        periods: how many periods its own history has.
        expected: its forecast Sharpe ratio, by the same method as the winner's. None if it has no
            Sharpe ratio.
    """

    name: str
    sharpe: float | None
    mean: float
    t: float | None
    adjusted_pvalue: float | None
    confidence_set_pvalue: float | None
    own_sharpe: float | None
    beta: float | None
    betas: dict[str, float] = field(compare=False)
    periods: int
    expected: float | None


@dataclass(frozen=True, kw_only=True)
class UnseenTest:
    """The test of the winner on the holdout.

    Attributes:
        first_time: the time of the first period tested, or None if the data has no dates.
        last_time: the time of the last period tested, or None if the data has no dates.
        periods: how many periods were tested.
        gap: the embargo: how many holdout periods were left out next to the in-sample periods.
        sharpe: the winner's Sharpe ratio on the periods tested, annual if `annualise` was given.
        pvalue: the p-value of this test alone, with no adjustment. The adjusted p-value is
            `winner.pvalue`, which can be higher in two cases. With a Ledger, `winner.pvalue` is
            `pvalue` / `budget_share`, up to 1. Without a Ledger, `winner.pvalue` is adjusted for
            all the trials if `pick` is not the in-sample winner, since the holdout may have guided
            that choice.
        looks: how many tests have been run on a Ledger's holdout, including this one. None without
            a Ledger.
        distinct_looks: how many distinct hypotheses have been tested on a Ledger's holdout. A
            repeat of the same test counts once. None without a Ledger.
        budget_share: the share of the significance level that a Ledger allotted to this test, from
            0 to 1. A Ledger divides that level among all its tests. None without a Ledger.
    """

    first_time: datetime | None
    last_time: datetime | None
    periods: int
    gap: int
    sharpe: float
    pvalue: float
    looks: int | None
    distinct_looks: int | None
    budget_share: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class ComparisonReport(PanelReport):
    """What `compare` found. Means and Sharpe ratios are annual if `annualise` was given.

    Attributes:
        annualise: the periods in a year, or None if figures are per period.
        ddof: 1 for sample standard deviations, or 0 for population standard deviations.
        trials: how many variants were tried in all.
        resamples: how many histories the bootstrap drew. This includes any extra ones that were
            drawn because a p-value was close to `significance`.
        block_length: the periods in each resampled block, whether you gave that number or it was
            chosen from the data.
        seed: the bootstrap's random seed.
        significance: the highest p-value that counts as significant.
        fdr: the share of `discoveries` that may be false, on average.
        confidence: the confidence level of `confidence_set` and of the forecast's range.
        years: how many years ahead the forecast looks. None if there are no dates and `annualise`
            was not given.
        half_life: the half-life, in years, with which the forecast assumes that a true Sharpe ratio
            decays. None if the forecast assumes no decay.
        benchmark: the name of the benchmark, or the names joined by commas. None if there is none.
        benchmarks: each benchmark's name.
        against: what the variants were tested against. It is the benchmark's name if there is a
            benchmark. Otherwise it is "cash" if a risk-free rate was subtracted, or else "zero".
        lead: how outperformance was measured. It is "alpha" if each variant's beta times the
            benchmark's return was subtracted. It is "mean" if the benchmark's return was subtracted
            in full, or if there is no benchmark.
        benchmark_sharpe: the benchmark's Sharpe ratio over the winner's periods. None unless there
            is exactly one benchmark and its returns vary.
        sharpe_difference: the winner's `own_sharpe` minus `benchmark_sharpe`, or None if either is
            None. It is not corrected for the search.
        sharpe_difference_error: the standard error of `sharpe_difference`, or None if that is None.
        spa_pvalue: the p-value of Hansen's test for superior predictive ability (SPA): the chance
            that the best t would be this high if no variant truly beat `against`. It is adjusted
            only for the variants in the data, whereas `edge_pvalue` is adjusted for all the trials.
        reality_check_pvalue: the p-value of White's Reality Check, which tests the best mean, and
            so is dominated by volatile variants.
        confidence_set: the variants whose Sharpe ratio is not significantly below the best, best
            first.
        discoveries: the variants that pass the Benjamini-Hochberg test, best first. On average, a
            share of up to `fdr` of them may have no edge. The list `significant` is stricter: it is
            unlikely to contain any false positive.
        winner: the chosen variant and its forecast. The variant is the `pick`, or else normally the
            one with the best Sharpe ratio.
        table: one row for each variant, best Sharpe ratio first. If histories differ in length,
            variants with a positive ratio are ranked by ratio times sqrt(periods). The winner is
            chosen by the same ranking.
        unseen: the test on the holdout, or None if there was no holdout. With a holdout, the
            p-values, the forecast and `table` describe the winner alone on the holdout periods.
            `winner.sharpe` is still in-sample, and `confidence_set` and `discoveries` are empty. On
            a Ledger's holdout, there is no bootstrap: `winner.pvalue`, `spa_pvalue` and
            `reality_check_pvalue` all come from one t test.
        winner_parameters: the winner's parameters, by name. Empty if none are known.
    """

    annualise: float | None
    ddof: int
    trials: int
    resamples: int
    block_length: int
    seed: int
    significance: float
    fdr: float
    confidence: float
    years: float | None
    half_life: float | None
    benchmark: str | None
    benchmarks: tuple[str, ...]
    against: str
    lead: LeadChoice
    benchmark_sharpe: float | None
    sharpe_difference: float | None
    sharpe_difference_error: float | None
    spa_pvalue: float
    reality_check_pvalue: float
    confidence_set: tuple[str, ...]
    discoveries: tuple[str, ...]
    winner: Winner
    table: tuple[VariantComparison, ...]
    _most_significant: str | None  # the variant behind `spa_pvalue`, which need not be the winner
    # An estimate of the winner's true Sharpe ratio over the backtest, with no benchmark subtracted.
    _unhedged_sharpe_estimate: TrueSharpeEstimate | None = field(compare=False)
    # The null distribution of the bootstrap that decided the result.
    _null: NullDistribution | None = field(compare=False)
    # Whether a note warns that the winner's result depends on only a few periods.
    _rests_on_few_periods: bool
    unseen: UnseenTest | None = None
    winner_parameters: dict[str, object] = field(default_factory=dict, hash=False)

    _headline = ("spa_pvalue", "reality_check_pvalue", "against")

    @property
    def edge_pvalue(self) -> float:
        """`spa_pvalue`, adjusted for any trials that are not in the data. It decides `edge`."""
        # Šidák's correction treats the absent trials as further searches of the same size as the
        # one in the data. A test on a holdout needs no such correction.
        searches = 1 if self.unseen else self.trials / self.variants
        return sidak_adjusted(self.spa_pvalue, searches)

    @property
    def borderline(self) -> bool:
        """Whether `edge_pvalue` is within 20% of `significance`, so that `edge` is a close call."""
        return is_borderline(self.edge_pvalue, self.significance)

    @property
    def edge(self) -> bool:
        """Whether some variant beats `against` by more than the luck of the whole search."""
        return self.edge_pvalue <= self.significance

    @property
    def _null_maxima(self) -> Sequence[float]:
        """The null distribution of the best t: the largest t of each resample, in ascending order.

        It is empty in three cases, in which these maxima would not explain the winner's result:

        - A ledger's t test was used in place of the bootstrap.
        - The winner was not tested.
        - The winner passed with a t below the critical t of these maxima, or failed with a t above
          it. The Romano-Wolf stepdown can pass a lower t. A higher t can fail if the winner has few
          trades or few losses, because its p-value then has a floor.
        """
        if self._null is None or self._winner_t is None:
            return ()
        passes = self.winner.pvalue <= self.significance
        return self._null.maxima if passes == (self._winner_t > self._null.critical_t) else ()

    @property
    def _critical_t(self) -> float | None:
        """The t that the winner must exceed, or None without a bootstrap."""
        return None if self._null is None else self._null.critical_t

    @property
    def _winner_t(self) -> float | None:
        """The winner's t, to compare with `_null_maxima`. None if the winner was not tested."""
        # `leads` holds the observed mean and t of each variant that was tested.
        observed = self._null.leads.get(self.winner.name) if self._null else None
        return None if observed is None else observed.t

    @property
    def _hedge_ratios(self) -> dict[str, float]:
        """The hedge ratios: the units of each benchmark subtracted per unit of the winner."""
        return self.winner.betas if self.lead == "alpha" else dict.fromkeys(self.benchmarks, 1.0)

    @property
    def winner_label(self) -> Any:
        """The key or column label that the winner has in your data, such as the tuple (10, 50)."""
        return self.label(self.winner.name)

    @property
    def adjusted_pvalues(self) -> dict[str, float | None]:
        """Each variant's p-value for an edge, adjusted for all the trials, by name."""
        return {row.name: row.adjusted_pvalue for row in self.table}

    @property
    def significant(self) -> tuple[str, ...]:
        """The variants that beat `against`, with a family-wise error rate of `significance`."""
        return tuple(
            name
            for name, pvalue in self.adjusted_pvalues.items()
            if pvalue is not None and pvalue <= self.significance
        )
