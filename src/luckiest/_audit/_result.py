"""The report of an audit.

The *winner* is the variant that was chosen. It *passes* the test for an edge if its past result is
significant after allowing for all the trials. The *holdout* is the periods that the search never
saw. A *ledger* is a store of trials that hides its holdout until an analysis uses, or *spends*, it.
"""

from dataclasses import dataclass
from typing import Any

from luckiest._audit._chart_series import ChartSeries
from luckiest._audit._decision import Decision, LatestThird
from luckiest._audit._portfolio import Attribution
from luckiest._audit._steps import steps_of
from luckiest._core import LazyFields, Note, Step
from luckiest._outlook import Baseline, OutlookReport
from luckiest._sweep import Search, SearchKind
from luckiest.comparison import ComparisonReport
from luckiest.data import PanelReport
from luckiest.selection import ParameterMap, ReplayReport, SelectionReport
from luckiest.sharpe import DecayReport, Extreme, SharpeReport, ranked
from luckiest.validation import PromotionReport


@dataclass(frozen=True, kw_only=True)
class Verdict(LazyFields):
    """The audit's answers. In them, False means "not proven", and not "disproved".

    Attributes:
        decision: whether to trade the winner. It is the first of the following values that applies.
            "check-backtest" means that the backtest is too good, or too bad, to be true.
            "cannot-tell" means that no valid test exists. "not-proven" means that luck could
            explain the result. In the remaining cases, the winner passes the test for an edge.
            "faded" means that its Sharpe ratio has decayed significantly, and that the latest third
            of the tested periods shows no significant edge. "unprofitable" means that its median
            compounded return in the outlook is not positive. "conditional" means that you must
            first confirm the points in the report's `steps`. "trade" means that there is no such
            condition.
        edge: whether the decision is "conditional" or "trade". The test's own result is
            `edge_pvalue`.
        plausible: false if the winner's annual Sharpe ratio, in absolute value, is clearly above
            the audit's `extreme_sharpe` option. There is then no p-value and no forecast. None if
            the ratio cannot be annualised, which needs `annualise` or dates.
        borderline: whether `edge_pvalue` is within 20% of `significance`, so that a small change
            could reverse the result of the test for an edge.
        selection: whether there is evidence that the variants which win in sample are really
            better. It is True if `selection_pvalue` is significant. None if there is no choice to
            judge, or no such test.
        held_up: the result in your two test windows, `tail` (the end of the history) and `cascade`
            (an earlier regime). True if the variant that was best outside the windows had a
            positive Sharpe ratio in both. None if the windows were not given, or if an optimiser
            saw them. With a ledger, it is also None if this audit did not test the holdout, or if
            the holdout was spent before the winner was recorded.
        search: "fixed" if the audit assumed that all the variants were listed before any was run,
            or "adaptive" if an optimiser chose them.
        edge_pvalue: the chance of a result this good with no edge, given all the trials. None if no
            valid test exists. An adaptive search with no holdout is a special case. It is tested as
            if it were fixed, which is too lenient. So the p-value is given only if the winner fails
            even that test.
        selection_pvalue: the chance that the probability of backtest overfitting (PBO) would be
            this low if no variant were better than another.
        significance: the highest p-value that passes.
        against: what an edge must beat: "zero", "cash", or the benchmark's name.
    """

    decision: Decision
    edge: bool
    borderline: bool
    plausible: bool | None
    selection: bool | None
    held_up: bool | None
    search: Search
    edge_pvalue: float | None
    selection_pvalue: float | None
    significance: float
    against: str

    @property
    def _passes(self) -> bool:
        """Whether the past result was more than luck, whatever the decision about trading now."""
        return self.edge_pvalue is not None and self.edge_pvalue <= self.significance


@dataclass(frozen=True)
class BlockCount:
    """PBO at one block count, to show how much PBO depends on that count.

    Attributes:
        blocks: how many blocks the history was cut into.
        pbo: the probability of backtest overfitting, from 0 to 1.
        standard_error: the standard error of `pbo` if it was estimated from a sample of the splits
            of the blocks into two halves. None if every split was used.
    """

    blocks: int
    pbo: float
    standard_error: float | None


@dataclass(frozen=True, kw_only=True)
class Backtest:
    """Summary statistics of the winner's or the benchmark's returns, in sample or on the holdout.

    The winner's returns are its own, and are not hedged against any benchmark.

    Attributes:
        periods: the number of periods.
        sharpe: the Sharpe ratio, annual if `annualise` was given.
        mean: the arithmetic mean return, in the unit of the returns; annual if `annualise` was
            given.
        compounded: the geometric mean return; annual if `annualise` was given. None whenever
            `drawdown` is None.
        volatility: the population standard deviation of the returns; annual if `annualise` was
            given.
        drawdown: the maximum drawdown, as a fraction. None if the returns seem to be in percent or
            in money, and not fractions.
        worst: the lowest return of any one period, in the unit of the returns.
        gain_share: the share of periods with a return above 0.
    """

    periods: int
    sharpe: float
    mean: float
    compounded: float | None
    volatility: float
    drawdown: float | None
    worst: float
    gain_share: float
    _flat_share: float  # the share of periods with a return of exactly 0, as when out of the market


@dataclass(frozen=True, kw_only=True)
class Trading:
    """The extra costs and delay that the winner can bear, beyond those already in its returns.

    With a benchmark, figures describe the winner's alpha or active return. They come from the
    holdout if it was tested. Costs are fractions: 0.001 is 10 basis points. `breakeven_cost` and
    `proven_cost` are infinite if nothing is traded, since no cost then has any effect.

    Attributes:
        breakeven_cost: the extra cost per unit traded at which the winner's mean return falls to 0.
            With a benchmark, it is the alpha or active return that falls to 0. The figure is
            infinite if costs do not lower that mean. None if turnover is unknown, or if there is no
            gain.
        proven_cost: the extra cost per unit traded up to which the edge stays proven. At a higher
            cost, the test for an edge fails. The figure is accurate to about 10%. It can exceed
            `breakeven_cost`, since a variant that trades less may become the winner as costs rise.
            None if turnover is unknown, or if the winner did not pass.
        breakeven_drag: the fixed deduction from returns at which the winner's mean return falls to
            zero. With a benchmark, it is the alpha or active return that falls to 0. The deduction
            is per year if `annualise` was given, or else per period. It is reported in place of
            `breakeven_cost` if turnover is unknown.
        proven_drag: the fixed deduction from returns up to which the edge stays proven, in the unit
            of `breakeven_drag`. It is reported in place of `proven_cost` if turnover is unknown.
        late_sharpe: the Sharpe ratio if every trade came a period late, annual if
            `annualise` was given. With a benchmark, it is the ratio of the alpha or active return.
            None unless the sweep came from `from_positions`.
        portfolio: the winner's gain by asset, its exposure and its turnover. None unless
            `from_positions` was given many assets.
    """

    breakeven_cost: float | None
    proven_cost: float | None
    breakeven_drag: float | None
    proven_drag: float | None
    late_sharpe: float | None
    _on_time_sharpe: float | None  # the Sharpe ratio with no delay and no extra cost
    # Like `proven_cost` or `proven_drag`, but no other variant may take over as costs rise.
    _proven_cost_same_winner: float | None
    _cost_curve: list[tuple[float, float]]  # points of (cost, Sharpe ratio), for the chart
    _has_turnover: bool
    portfolio: Attribution | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditReport(PanelReport, LazyFields):
    """What `audit` found, with all that is needed to repeat it.

    Attributes:
        verdict: the answers, and the p-values behind them.
        winner: the name of the variant that the audit is about: your `pick`, or the best by your
            `metric`. With a benchmark, every analysis judges the variants' alpha or active return.
            If there is a holdout, the winner is chosen without the holdout's periods, and also
            without any `tail` and `cascade` windows that no optimiser saw. If there is no holdout,
            the winner is chosen on all the periods, including those windows.
        winner_parameters: its parameters, by name. Empty if none are known.
        backtest: statistics of the winner's in-sample returns, with no benchmark subtracted.
        benchmark: statistics of the benchmark's in-sample returns, on the periods of `backtest`.
            None unless there is exactly one.
        holdout: like `backtest`, but on the holdout periods that were tested. The decision and the
            forecast rest on those periods. None unless a holdout was tested.
        holdout_benchmark: the benchmark's statistics on the holdout periods that were tested, or
            None.
        tries_survived: for a backtest that was audited as your only trial, how many trials you
            could have run and still have it pass. It is 0 if the backtest did not pass. With the
            default options it is at most about 250, since `resamples` limits how small a p-value
            can be. None unless the audit tested a single trial, with no holdout.
        trading: the extra trading costs that the winner can bear, and the effect of trading late.
        outlook: the winner's expected returns and drawdowns over `years`, as `outlook` gives them.
            With neither `annualise` nor dates, the horizon is a quarter of the history. None
            without a forecast.
        decay: the test for decay in the winner's Sharpe ratio, as `sharpe_decay` gives it, or None.
            It uses the holdout if that was tested.
        periods_to_settle: how many new periods a test of the winner alone needs for 80% power, if
            the forecast is right. None unless the forecast is a gain.
        trials: how many variants were tried in all.
        seed: the seed of the random draws.
        version: the version of luckiest that made this report.
        data_hash: the SHA-256 of the names, times and returns that were analysed.
        settings: the options in force. `audit(data, **report.settings)` repeats the run.
        selection: the probability of backtest overfitting (PBO) and its null distribution, as
            `cscv` gives them. None unless at least two variants have enough periods in common.
        comparison: the bootstrap tests and the winner, as `compare` gives them. None in three
            cases: the search was adaptive and has no holdout; a ledger's holdout is spent; or the
            backtest is implausible.
        sharpe: the deflated Sharpe ratio and related statistics, as `sharpe_report` gives them.
        windows: the results in the `tail` and `cascade` windows, as `promote` gives them. None
            whenever `verdict.held_up` is None.
        block_counts: PBO for several numbers of blocks. The list includes the audit's main PBO. The
            other entries use each even number from 4 to 24 that divides `selection.periods`
            exactly. If there are fewer than three such divisors, PBO is also given for 8, 12 and 16
            blocks.
        replay: what each rule for choosing among the variants would have earned in a walk-forward
            test, as `replay` gives it. None after an adaptive search, with under 40 periods, or if
            `selection` is None.
        parameters: how the score varies with the parameters, or None if none are known to vary.
    """

    verdict: Verdict
    winner: str
    winner_parameters: dict[str, object]
    backtest: Backtest
    benchmark: Backtest | None
    holdout: Backtest | None
    holdout_benchmark: Backtest | None
    tries_survived: int | None
    trading: Trading
    outlook: OutlookReport | None
    decay: DecayReport | None
    periods_to_settle: int | None
    trials: int
    seed: int
    version: str
    data_hash: str
    settings: dict[str, Any]
    selection: SelectionReport | None
    comparison: ComparisonReport | None
    sharpe: SharpeReport
    windows: PromotionReport | None
    block_counts: tuple[BlockCount, ...]
    replay: ReplayReport | None
    parameters: ParameterMap | None
    _search: SearchKind
    _extreme: Extreme | None
    _latest_third: LatestThird | None
    _spent_holdout_message: str | None  # why a ledger's holdout could not be tested
    _is_ragged: bool  # whether histories differ, so that PBO and the replay use only a common part
    _has_holdout: bool  # whether a holdout exists, tested or not
    _chart_series: ChartSeries
    _baseline: Baseline  # what `outlook` and `monitor` take from an audit

    _headline = ("edge", "winner")  # shown by `repr`
    _detail = ("table", "edge")  # left out of `to_dict`

    @property
    def steps(self) -> tuple[Step, ...]:
        """What to do next, in order. Each has a stable `code` and its `text`."""
        return tuple(steps_of(self))

    @property
    def caveats(self) -> tuple[Note, ...]:
        """The `notes` that could change the verdict, or the advice that comes with it."""
        return tuple(note for note in self.notes if note.is_caveat)

    @property
    def winner_label(self) -> Any:
        """Your own label for the winner, such as an integer or a tuple, to index your data with."""
        return self.label(self.winner)

    @property
    def edge(self) -> bool:
        """Short for `verdict.edge`."""
        return self.verdict.edge

    @property
    def table(self) -> list[dict[str, object]]:
        """One row per variant, from the highest Sharpe ratio to the lowest.

        The rows include test results only if every variant was tested, which is never so with a
        holdout. PBO splits the history into two halves in many ways, and "wins" is the number of
        those splits in which the variant was best in sample.
        """
        if self.comparison is None or self.comparison.unseen is not None:
            rows = [{"name": row.name, "sharpe": row.sharpe} for row in ranked(self.sharpe.table)]
        else:
            rows = [vars(row) for row in self.comparison.table]
        wins = self.selection.chosen if self.selection else {}
        return [{**row, "wins": wins.get(str(row["name"]), 0)} for row in rows]
