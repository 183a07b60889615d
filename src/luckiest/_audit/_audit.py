"""`audit`, which runs every analysis on one sweep and reaches a verdict.

These terms are used throughout the package:

- A *sweep* holds the returns of the variants that a search tried. The *winner* is the variant that
  was chosen from them.
- A variant's *lead* is its alpha or active return, or its own return if there is no benchmark.
- The *trials* are all the variants that were tried, including any that are not in the data.
- The *test for an edge* asks whether the winner's mean lead is above 0. The winner *passes* if the
  result is significant after allowing for all the trials.
- A search is *fixed* if its variants were listed before any was run, and *adaptive* if an optimiser
  chose each variant from the results so far.
- The *holdout* is the periods that the search never saw. A *ledger* is a store of trials that hides
  its holdout and records each test on it. Periods that a ledger has revealed are *spent*, which
  means that they cannot be used in a new test.
- The *tail* and the *cascade* are two test windows that the user may give: the end of the history,
  and an earlier market regime.
- *PBO* is the probability of backtest overfitting.
- The *replay* is a walk-forward test of several rules for choosing among the variants.
"""

from __future__ import annotations

import hashlib
import inspect
import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from luckiest import __version__
from luckiest._audit._chart_series import chart_series_of
from luckiest._audit._choice import (
    choice_notes,
    start_block_counts,
    start_pbo,
    start_replay,
    with_main_pbo,
)
from luckiest._audit._decision import (
    Findings,
    LatestThird,
    cautions_after_a_pass,
    has_faded,
    holdout_drop_notes,
    latest_third_of,
)
from luckiest._audit._parts import (
    backtest_of,
    benchmark_of,
    best_periods_notes,
    periods_to_settle,
    search_notes,
    trials_survived,
    windows_of,
)
from luckiest._audit._result import AuditReport, Verdict
from luckiest._audit._trading import trading_of
from luckiest._core import Note, Progress, Window, Workers, lazy, start_lazily
from luckiest._outlook import Baseline, OutlookReport, outlook_of
from luckiest._sweep import (
    EXTREME_SHARPE,
    HALF_LIFE,
    METRICS_WITH_PBO_NULL,
    MIN_PERIODS_FOR_A_TEST,
    LeadChoice,
    MetricChoice,
    Search,
    Settings,
    Sweep,
    Trim,
    name_of_metric,
    recording_looks,
)
from luckiest.comparison import ComparisonReport, comparison_of, is_borderline
from luckiest.data import Panel, Rows, analysis, compact
from luckiest.selection import SelectionReport, parameter_map
from luckiest.sharpe import (
    MIN_TEST_PERIODS,
    DecayReport,
    Extreme,
    decay_of,
    implausible_sharpe_of,
    periods_per_year_of,
    sharpe_report_of,
)
from luckiest.validation import PromotionReport

if TYPE_CHECKING:
    from concurrent.futures import Executor

DEFAULT_BLOCKS = 10


@analysis
def audit(
    variants: Any,
    *,
    annualise: float | None = None,
    metric: MetricChoice = "sharpe",
    pick: object = None,
    blocks: int | None = None,
    trials: int | None = None,
    benchmark: object = None,
    lead: LeadChoice = "alpha",
    search: Search | None = None,
    unseen: Window | float | None = None,
    sweep: str | None = None,
    tail: Window | None = None,
    cascade: Window | None = None,
    overlap: int | None = None,
    ddof: int = 1,
    trim: Trim | None = None,
    null_draws: int | None = None,
    sampled_splits: int | None = None,
    years: float = 1,
    half_life: float = HALF_LIFE,
    extreme_sharpe: float = EXTREME_SHARPE,
    resamples: int | None = None,
    block_length: int | None = None,
    significance: float = 0.05,
    fdr: float = 0.1,
    confidence: float = 0.9,
    seed: int = 0,
    rows: Rows | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> AuditReport:
    """Is the best variant's result more than luck, is the choice of it overfitted, and what Sharpe
    ratio should be expected from it?

    `report.verdict.decision` says whether to trade the winner now, and `report.steps` says what to
    do next. The audit combines the reports of `compare`, `cscv` and `sharpe_report`, whose
    docstrings name the papers.

    Args:
        variants: each period's return for every variant that was tried, as fractions: a Panel, a
            Ledger, or anything that `as_panel` takes. With one backtest, give `trials` too.
        annualise: the periods in a year, such as 252. Default: figures are per period.
        metric: what you would choose the winner by: "sharpe" (the default), "mean", "sortino",
            "omega", or a function of one list of returns, where higher is better.
        pick: the variant that you would hold. Give its name, or its key or column label in your
            data, such as the tuple (10, 50). Default: the best by `metric`.
        blocks: how many equal blocks to cut the history into for the probability of backtest
            overfitting (PBO): an even number. Default: 10, and the oldest periods are dropped if
            they do not fill a block.
        trials: how many variants were tried in all. Default: those in the data.
        benchmark: what to beat. Give one benchmark as the name of a column, or as a series of
            returns in fractions. Give several as a list of names, a frame or a mapping. Default:
            the panel's own benchmark, or else zero.
        lead: what is tested against a benchmark: "alpha" (the default), or "mean" for the active
            return, as in `compare`.
        search: "fixed" if all the variants were listed before any was run, or "adaptive" if an
            optimiser chose each from the results so far. Default: "adaptive" if the data's metadata
            says that an optimiser ran, or if the columns, read in order, look like an optimiser's
            successive trials. Otherwise "fixed". Without a holdout, an adaptive search cannot pass.
        unseen: the holdout, which the search never saw: a window such as "2025-01-01..", or a share
            of the history, such as 0.3 for the last 30%. The winner is chosen on the other periods,
            and is tested and forecast on the holdout. Default: none. Leave it out for a ledger: the
            audit tests the ledger's own holdout, and the ledger records those periods as spent.
        sweep: if `variants` is a ledger, the name of the recorded search to audit. Default: the
            search that has the best-scoring trial.
        tail: a test window at the end of the history, as "FROM..TO" or a pair of dates. The audit
            chooses the best variant on the periods outside `tail` and `cascade`, and checks that
            its Sharpe ratio is positive in each window. This option needs `cascade` and
            `annualise`. Default: none.
        cascade: a test window to pair with `tail`, from an earlier and different market regime.
            Default: none.
        overlap: for overlapping returns, how many periods each return spans. Only the tests in the
            `tail` and `cascade` windows use it. It is required if the returns in those windows
            clearly overlap. Otherwise the default is 1.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population's.
        trim: the end, "oldest" or "newest", from which PBO drops periods that do not fill a block.
            If you leave out `blocks`, the default is "oldest". If you give `blocks`, there is no
            default, and leftover periods raise an `InputError`.
        null_draws: how many draws to make of PBO's null distribution. Default: 199, or more if
            `significance` needs it.
        sampled_splits: how many splits to draw at random for PBO. A split takes half of the blocks
            as in sample. Default: every split is used.
        years: the horizon of the forecast and of the outlook, in years. Default 1.
        half_life: how slowly the true Sharpe ratio drifts: the lag, in years, at which its
            autocorrelation is 0.5. Use `inf` for a constant ratio. Default 12. Both `years` and
            `half_life` need `annualise` or dates.
        extreme_sharpe: the limit on a plausible annual Sharpe ratio, in absolute value. A backtest
            that clearly exceeds the limit cannot pass, and gets no forecast. Default 5. This check
            needs `annualise` or dates.
        resamples: how many histories the bootstrap draws. Default: 999, or 4,999 for a single trial
            with no holdout. The default is raised if it is too few to reach `significance` after
            the correction for `trials`, or if the verdict is close.
        block_length: how many consecutive periods the bootstrap resamples together. Default:
            chosen from the serial correlation of the returns.
        significance: the highest p-value that passes, below 0.5. Default 0.05.
        fdr: the false discovery rate: the expected share of `comparison.discoveries` that may have
            no edge. Default 0.1.
        confidence: the coverage of the model confidence set and of the intervals, above 0.5.
            Default 0.9. The outlook's ranges cover at most 0.99. The replay's intervals do not
            depend on `confidence`, and have a joint coverage of 1 - `significance`.
        seed: a whole number that fixes all random draws, with any executor. Default 0.
        rows: what the rows of an array are: "periods" or "variants". It is required for an array.
            For a list of lists, the default is "variants".
        executor: a `concurrent.futures` executor to share out the work. Default: none.
        progress: called as `progress(stage, done, total)` after each task. Default: none.

    >>> from random import Random
    >>> random = Random(2)
    >>> sweep = [[random.gauss(0.002, 0.01) for _ in range(500)] for _ in range(10)]
    >>> verdict = audit(sweep).verdict
    >>> verdict.decision, verdict.selection  # all are good, so the choice among them is pointless
    ('trade', False)
    """
    if blocks is None:  # a user's own `blocks` must divide the history, unless `trim` is given
        blocks, trim = DEFAULT_BLOCKS, trim or "oldest"
    settings = Settings(
        annualise=annualise,
        metric=metric,
        pick=pick,
        blocks=blocks,
        trials=trials,
        benchmark=benchmark,
        lead=lead,
        search=search,
        unseen=unseen,
        sweep=sweep,
        tail=tail,
        cascade=cascade,
        overlap=overlap,
        ddof=ddof,
        trim=trim,
        null_draws=null_draws,
        sampled_splits=sampled_splits,
        years=years,
        half_life=half_life,
        extreme_sharpe=extreme_sharpe,
        resamples=resamples,
        block_length=block_length,
        significance=significance,
        fdr=fdr,
        confidence=confidence,
        seed=seed,
    ).checked()
    if null_draws is None:
        settings = settings._replace(null_draws=enough_null_draws(metric, settings.significance))
    workers = Workers(executor, progress)
    # An audit accepts a ledger, and variants whose histories cover different periods.
    return audit_of(
        Sweep.open(variants, settings, rows, workers, takes_ledger=True, own_history=True)
    )


def enough_null_draws(metric: MetricChoice, significance: float) -> int | None:
    """The default number of draws from PBO's null distribution.

    The smallest p-value that n draws can give is 1 / (n + 1). So n solves 1 / (n + 1) =
    significance / 2, but is at least 199 and at most 1,999. The result is None if PBO has no
    significance test for this metric.
    """
    has_null_distribution = metric in METRICS_WITH_PBO_NULL
    if not has_null_distribution:
        return None
    needed = math.ceil(2 / significance) - 1
    return min(max(199, needed), 1_999)


@recording_looks()  # a ledger records a test on its holdout only if the audit finishes
def audit_of(sweep: Sweep) -> AuditReport:
    """Run the five stages of an audit on one sweep, and gather their results in a report."""
    settings, winner = sweep.settings, sweep.winner

    # 1. Does choosing in sample tell the variants apart?
    finish_pbo = start_pbo(sweep)

    # 2. Is the winner's result more than luck?
    test = _test_for_edge(sweep)

    # Stages 3 to 5 run in this process. To keep the workers busy meanwhile, start the rest of stage
    # 1 now: PBO at other numbers of blocks, and the replay. `start_lazily` postpones its work only
    # if the caller may never read the result.
    finish_other_pbos = start_lazily(lambda: start_block_counts(sweep))
    finish_replay = start_replay(sweep)

    # 3. What is the winner's record, and did it hold up in the user's two windows?
    record = _visible_record(sweep, test)

    # 4. What should be expected from now on?
    prospects = _prospects_of(test, record.sweep)

    # 5. What costs and delay would it survive, and what is the decision?
    trading, trading_notes = trading_of(sweep, test.comparison, has_passed=test.passes)
    selection = finish_pbo()
    notes = [*choice_notes(sweep, selection), *test.notes, *prospects.notes, *trading_notes]
    notes += _whole_audit_notes(sweep, test, record, prospects)
    findings = _findings(sweep, test, prospects, notes)

    comparison, valid_comparison = test.comparison, test.valid_comparison
    return AuditReport(
        **sweep.panel.facts(),
        notes=tuple(dict.fromkeys(notes)),
        verdict=_verdict(
            sweep,
            findings,
            selection,
            record.held_up,
            knows_periods_per_year=test.knows_periods_per_year,
        ),
        winner=winner,
        winner_parameters=sweep.winner_parameters,
        backtest=backtest_of(sweep),
        benchmark=benchmark_of(sweep),
        holdout=backtest_of(test.tested) if test.is_on_holdout else None,
        holdout_benchmark=benchmark_of(test.tested) if test.is_on_holdout else None,
        tries_survived=test.trials_survived,
        trading=trading,
        outlook=prospects.outlook,
        decay=prospects.decay,
        periods_to_settle=periods_to_settle(sweep, valid_comparison) if valid_comparison else None,
        trials=sweep.trials,
        seed=settings.seed,
        version=__version__,
        data_hash=lazy(lambda: _data_hash(sweep.panel)),
        settings=_options_to_repeat(sweep, comparison),
        selection=selection,
        comparison=comparison,
        # `sharpe_report_of` refuses a short history. The user must get that error from `audit`, and
        # not on first reading the field. If the comparison ran, the history is long enough, so only
        # then is the field lazy.
        sharpe=lazy(lambda: sharpe_report_of(sweep)) if comparison else sharpe_report_of(sweep),
        windows=record.windows,
        # The PBO in `selection` is listed along with the PBOs at other numbers of blocks.
        block_counts=lazy(lambda: with_main_pbo(finish_other_pbos(), selection))
        if selection
        else (),
        replay=finish_replay(),
        parameters=parameter_map(sweep.lead_panel, sweep.scores, winner),
        _search=sweep.search,
        _extreme=test.extreme,
        _latest_third=prospects.latest_third,
        _spent_holdout_message=sweep.spent_holdout_message,
        _is_ragged=sweep.panel.is_ragged,
        _has_holdout=sweep.panel.unseen is not None,
        # `sweep.own` holds each variant's unhedged in-sample returns.
        _chart_series=lazy(lambda: chart_series_of(record.sweep, winner, sweep.own)),
        _baseline=prospects.baseline,
    )


class _EdgeTest(NamedTuple):
    """The outcome of an audit's test for an edge.

    Attributes:
        sweep: the sweep that is being audited.
        comparison: the bootstrap tests, or None if no valid test exists or the backtest is
            implausible.
        pvalue: the p-value that the decision rests on, or None if there is no valid one.
        extreme: the Sharpe ratio that made the backtest implausible, or None.
        knows_periods_per_year: whether the number of periods per year is known. Plausibility
            cannot be judged without it.
        notes: the comparison's notes. They are kept even if the comparison itself is discarded
            because the Sharpe ratio on the holdout is implausible.
    """

    sweep: Sweep
    comparison: ComparisonReport | None
    pvalue: float | None
    extreme: Extreme | None
    knows_periods_per_year: bool
    notes: tuple[Note, ...]

    @property
    def passes(self) -> bool:
        return self.pvalue is not None and self.pvalue <= self.sweep.settings.significance

    @property
    def is_on_holdout(self) -> bool:
        return self.comparison is not None and self.comparison.unseen is not None

    @property
    def tested(self) -> Sweep:
        """The data behind the verdict: the holdout if it was tested, or else the whole sweep."""
        return self.sweep.holdout if self.is_on_holdout else self.sweep

    @property
    def valid_comparison(self) -> ComparisonReport | None:
        """The comparison that supplies the forecast, or None if its test was not valid."""
        return None if self.pvalue is None else self.comparison

    @property
    def trials_survived(self) -> int | None:
        """The largest number of independent trials for which this backtest would still pass.

        The report calls it `tries_survived`. It is None unless exactly one trial was run, with a
        valid test and no holdout.
        """
        comparison = self.valid_comparison
        return trials_survived(self.sweep, comparison) if comparison else None


def _test_for_edge(sweep: Sweep) -> _EdgeTest:
    """Test the winner for an edge, if a valid test exists.

    The test is part of the *comparison*, the report that `compare` gives. There are three special
    cases:

    - If the winner only copies the benchmark, the comparison is run even without a valid test, so
      that the report can say that the winner is a copy.
    - If the winner's in-sample Sharpe ratio is implausible, no test is run, so the holdout is not
      spent.
    - If its Sharpe ratio on the holdout is implausible, the result of the test is discarded.
    """
    periods_per_year = periods_per_year_of(sweep)
    extreme = implausible_sharpe_of(sweep, periods_per_year) if periods_per_year else None
    comparison = None
    if not extreme and (sweep.can_be_tested or not sweep.winner_lead_varies):
        comparison = comparison_of(sweep)
    notes = comparison.notes if comparison else ()
    if periods_per_year and comparison and comparison.unseen:
        holdout_extreme = implausible_sharpe_of(sweep.holdout, periods_per_year)
        if holdout_extreme:
            extreme, comparison = holdout_extreme._replace(is_on_holdout=True), None
    pvalue = None if extreme else _edge_pvalue(sweep, comparison)
    return _EdgeTest(
        sweep,
        comparison,
        pvalue,
        extreme,
        knows_periods_per_year=periods_per_year is not None,
        notes=notes,
    )


class _VisibleRecord(NamedTuple):
    """The history that an audit may show, and the results in the tail and the cascade.

    Attributes:
        sweep: the whole sweep, or only its in-sample part if a ledger's holdout stays hidden.
        can_test_windows: false if a ledger's holdout is hidden or partly spent.
        windows: the result in the tail and the cascade, or None if they were not tested.
    """

    sweep: Sweep
    can_test_windows: bool
    windows: PromotionReport | None

    @property
    def held_up(self) -> bool | None:
        """Whether the Sharpe ratio was positive in both windows. None if they were not tested."""
        if self.windows is None:
            return None
        return self.windows.positive_in_both == 1  # a count of variants, and only one was tested


def _visible_record(sweep: Sweep, test: _EdgeTest) -> _VisibleRecord:
    """The history that the report may show. A ledger's holdout is hidden unless it was tested."""
    has_ledger_holdout = sweep.look_terms is not None  # a ledger's terms for testing its holdout
    if has_ledger_holdout and not test.is_on_holdout:
        # The new sweep might choose another winner, so name this one as its `pick`. That is not
        # possible if the winner's lead is constant, since such a `pick` is refused.
        pick = sweep.winner if sweep.winner_lead_varies else None
        in_sample = Sweep(sweep.in_sample, sweep.settings._replace(pick=pick))
        return _VisibleRecord(in_sample, can_test_windows=False, windows=None)
    if sweep.is_partly_spent:
        return _VisibleRecord(sweep, can_test_windows=False, windows=None)
    return _VisibleRecord(sweep, can_test_windows=True, windows=windows_of(sweep))


class _Prospects(NamedTuple):
    """What an audit expects of the winner from now on.

    Attributes:
        baseline: the winner's returns and the estimate of its true Sharpe ratio, which `outlook`
            and `monitor` need.
        outlook: the winner's simulated returns and drawdowns, or None without a forecast.
        decay: the test for a decaying Sharpe ratio, or None if the history is too short.
        latest_third: the winner's result in the latest third of the tested periods, or None.
    """

    baseline: Baseline
    outlook: OutlookReport | None
    decay: DecayReport | None
    latest_third: LatestThird | None

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.outlook.notes if self.outlook else ()


def _prospects_of(test: _EdgeTest, visible: Sweep) -> _Prospects:
    """Simulate the outlook, and test for decay in the periods that the verdict rests on."""
    settings = test.sweep.settings
    comparison = test.valid_comparison
    baseline = Baseline.of(visible, comparison._unhedged_sharpe_estimate if comparison else None)
    outlook = None
    has_forecast = baseline.true_ratio is not None  # an estimate of the true Sharpe ratio
    if has_forecast:
        confidence = min(settings.confidence, 0.99)  # the most that `outlook` accepts
        outlook = outlook_of(baseline, baseline.horizon, seed=settings.seed, confidence=confidence)
    decay = _winner_decay(test.tested)
    return _Prospects(baseline, outlook, decay, latest_third_of(test.tested) if decay else None)


def _whole_audit_notes(
    sweep: Sweep, test: _EdgeTest, record: _VisibleRecord, prospects: _Prospects
) -> list[Note]:
    """The notes that belong to the audit as a whole, and to no single analysis."""
    notes = []
    if test.passes:
        has_benchmark = sweep.benchmark is not None
        notes += cautions_after_a_pass(prospects.decay, record.held_up, has_benchmark=has_benchmark)
        if test.is_on_holdout:
            notes += holdout_drop_notes(sweep)
    # The comparison may already have cautioned that a few periods decide the result.
    if test.comparison is None or not test.comparison._rests_on_few_periods:
        notes += best_periods_notes(sweep.winner, sweep.leads[sweep.winner])
    notes += search_notes(sweep)
    if sweep.spent_holdout_message is not None:
        notes.append(Note("no-newer-periods", sweep.spent_holdout_message))
    if sweep.settings.tail is not None and not record.can_test_windows:
        text = "The windows were not tested, since the ledger's holdout is spent or still hidden."
        notes.append(Note("windows-seen", text, is_caveat=True))
    return notes


def _findings(sweep: Sweep, test: _EdgeTest, prospects: _Prospects, notes: list[Note]) -> Findings:
    """Gather the findings that the decision rests on."""
    significance = sweep.settings.significance
    return Findings(
        is_extreme=test.extreme is not None,
        pvalue=test.pvalue,
        significance=significance,
        has_faded=has_faded(prospects.decay, prospects.latest_third),
        outlook=prospects.outlook,
        is_borderline=test.pvalue is not None and is_borderline(test.pvalue, significance),
        is_single_trial=test.trials_survived is not None,
        cautions={note.code for note in notes if note.is_caveat},
    )


def _winner_decay(sweep: Sweep) -> DecayReport | None:
    """Test the winner's Sharpe ratio for decay. None if its history is too short."""
    winner_panel = sweep.in_sample.only(sweep.winner).complete()
    if winner_panel.periods < MIN_TEST_PERIODS:
        return None
    # The report gets the winner's own dates, which may differ from the sweep's.
    return replace(decay_of(sweep, sweep.winner), **winner_panel.facts())


def _edge_pvalue(sweep: Sweep, comparison: ComparisonReport | None) -> float | None:
    """The p-value that the decision rests on, or None if no valid test exists."""
    if comparison is not None:
        # A record with almost no losses does not show its risk, so its test is not valid.
        has_never_lost = any(note.code == "never-lost" for note in comparison.notes)
        return None if has_never_lost else comparison.winner.pvalue
    if sweep.panel.unseen is not None or sweep.panel.periods < MIN_PERIODS_FOR_A_TEST:
        return None
    # In the remaining case, an optimiser chose the variants, and there is no holdout. Run the test
    # for a fixed search, and return its p-value only if the winner fails. That test is too lenient
    # here, so a pass proves nothing. But a winner that fails it would also fail a valid test.
    fixed_search_pvalue = _edge_pvalue(sweep, comparison_of(sweep))
    if fixed_search_pvalue and fixed_search_pvalue > sweep.settings.significance:
        return fixed_search_pvalue
    return None


def _verdict(
    sweep: Sweep,
    findings: Findings,
    selection: SelectionReport | None,
    held_up: bool | None,
    *,
    knows_periods_per_year: bool,
) -> Verdict:
    """The decision, with the answers and p-values behind it."""
    significance, decision = findings.significance, findings.decision()

    def selection_pvalue() -> float | None:
        # `chance` compares PBO with its null distribution.
        return selection.chance.pvalue if selection and selection.chance else None

    def selection_passes() -> bool | None:
        pvalue = selection_pvalue()
        return None if pvalue is None else pvalue <= significance

    return Verdict(
        decision=decision,
        edge=decision in ("conditional", "trade"),
        borderline=findings.is_borderline,
        plausible=not findings.is_extreme if knows_periods_per_year else None,
        selection=lazy(selection_passes),
        held_up=held_up,
        search=sweep.search.kind,
        edge_pvalue=findings.pvalue,
        selection_pvalue=lazy(selection_pvalue),
        significance=significance,
        against=sweep.against,
    )


def _options_to_repeat(sweep: Sweep, comparison: ComparisonReport | None) -> dict[str, Any]:
    """The keyword arguments with which `audit` would repeat this run, as plain data."""
    keywords = inspect.signature(audit).parameters
    options = {name: value for name, value in sweep.settings._asdict().items() if name in keywords}
    options["metric"] = name_of_metric(sweep.settings.metric)
    if comparison:
        options["resamples"] = comparison.resamples
    if options["half_life"] == math.inf:  # strict JSON cannot hold infinity
        options["half_life"] = "inf"
    for name in ("unseen", "tail", "cascade"):
        if isinstance(options[name], tuple | list):
            options[name] = "..".join("" if end is None else str(end) for end in options[name])
    return options


def _data_hash(panel: Panel) -> str:
    """The SHA-256 of the panel's names, times, returns and benchmarks."""
    labels = panel.names, panel.benchmark_name, [time.isoformat() for time in panel.times or ()]
    digest = hashlib.sha256(ascii(labels).encode())
    for series in (*panel.returns, *panel.benchmarks.values()):
        digest.update(compact(series))
    return digest.hexdigest()
