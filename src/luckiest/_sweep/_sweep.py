"""The `Sweep`: the variants, what they must beat, the search behind them, and its winner.

A public function checks its `Settings`, opens one `Sweep`, and passes it to the function that makes
the report. Each figure here is computed on first use, and then cached for the other reports.

These terms are used throughout:

- A variant's *lead* is its alpha or active return, or its own return if there is no benchmark.
- The *pick* is a variant that the user names, which reports then describe instead of the best one.
- The *holdout* is the periods that the search never saw.
- A *ledger* is a file that records the trials of a search, and hides their returns in the holdout.
- A *look* is one test on a ledger's holdout. A look *spends* the periods that it tested if the test
  passes, or if the user is shown statistics from them. Trials that are recorded afterwards cannot
  be tested on spent periods.
- The audit's two *windows* are optional test periods: a recent one, the *tail*, and one from an
  earlier regime, the *cascade*.
"""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any
from zlib import crc32

from luckiest._core import InputError, Option, Workers, quoted, total_trials, window_rows
from luckiest._sweep._benchmark import Benchmark, Hedge, check_benchmarks
from luckiest._sweep._estimate import VariantEstimate
from luckiest._sweep._histories import (
    largest_balanced_panel,
    min_periods_to_test,
    shrink_short_histories,
    without_short_histories,
)
from luckiest._sweep._holdout import (
    MIN_PERIODS_FOR_A_TEST,
    LookRequest,
    LookTerms,
    TrialStore,
    ewc_pvalue,
    in_sample_part,
    rows_to_test,
    with_holdout,
    without_rows,
)
from luckiest._sweep._metrics import (
    METRICS,
    NoScoreError,
    index_of_best,
    score_of_series,
    tie_floor_of,
    user_metric_score,
)
from luckiest._sweep._notes import benchmark_notes
from luckiest._sweep._search import SearchKind, search_kind
from luckiest._sweep._settings import Settings
from luckiest._sweep._track_record import Exposure, TrackRecord
from luckiest.data import Floats, History, Names, Panel, compact, panel_for, with_benchmark

_MIN_PERIODS_TO_CHOOSE = 4  # choosing a winner needs this many periods outside the audit's windows


def best_of(scores: Mapping[str, float], tie_floor: float) -> str:
    """The name with the highest score. A tie goes to the first by name."""
    names = sorted(scores)
    return names[index_of_best([scores[name] for name in names], tie_floor)]


class Sweep:
    """One search's variants, and all that the reports share. Make one with `open`.

    Estimates, scores and the winner come from the in-sample periods. For figures from the holdout,
    use `holdout`, which has the winner alone, or `rivals_on_holdout`, which has every variant.

    Attributes:
        panel: the checked returns over all periods, with any benchmark and holdout marked.
        settings: the options in force.
        workers: where tasks run.
        store: the ledger that the sweep came from, or None.
        risk_free_annual: the constant annual risk-free rate that was subtracted, or None.
    """

    def __init__(self, panel: Panel, settings: Settings, workers: Workers | None = None) -> None:
        self.panel = panel
        self.settings = settings
        self.workers = workers or Workers()
        self.store: TrialStore | None = None
        self.risk_free_annual: float | None = None
        self._known_lags: Mapping[str, int] = {}  # benchmark lags from the sweep this was cut from

    @classmethod
    def open(
        cls,
        variants: Any,
        settings: Settings,
        rows: str | None = None,
        workers: Workers | None = None,
        *,
        own_history: bool = False,
        takes_ledger: bool = False,
        drops_short_histories: bool = True,
    ) -> "Sweep":
        """Check the user's data, mark its benchmark and holdout, and count the trials.

        Args:
            variants: returns in any form, or a ledger.
            settings: the options, which must have been checked.
            rows: whether the rows of an array are "periods" or "variants".
            workers: where tasks run. Default: in this process.
            own_history: whether each variant may have its own history, with missing periods.
            takes_ledger: whether this analysis accepts a ledger.
            drops_short_histories: whether to leave out variants whose history is too short to
                test. With a benchmark, they are always left out.
        """
        store, name = None, settings.sweep
        if isinstance(variants, TrialStore) and takes_ledger:
            _refuse_another_holdout(settings)
            store = variants
            name, variants = store._open_sweep(name)
        elif name is not None:
            raise InputError(Option("sweep"), " names a sweep in a ledger. Leave it out here.")
        panel = panel_for(variants, rows, settings.annualise, own_history=own_history)
        panel = with_holdout(panel, settings.unseen)
        panel = with_benchmark(panel, settings.benchmark)
        if store is not None:
            panel = store._less_risk_free(panel)
        pick = _name_of_pick(panel, settings.pick)
        benchmarks = list(panel.benchmarks)
        panel = without_short_histories(
            panel, pick, drops_short_histories=drops_short_histories or bool(benchmarks)
        )
        settings = settings._replace(
            trials=total_trials(settings.trials, panel.trials),
            pick=pick,
            sweep=name,
            benchmark=benchmarks if len(benchmarks) > 1 else panel.benchmark_name,
        )
        sweep = cls(panel, settings, workers)
        sweep.store = store
        sweep.risk_free_annual = variants.risk_free_annual if isinstance(variants, Panel) else None
        return sweep.checked()

    def checked(self) -> "Sweep":
        """Return this sweep, after checking that its benchmarks give valid in-sample leads."""
        # `settings.lead` names the kind of lead, such as "alpha". It is None in an analysis that
        # ignores benchmarks.
        if self.panel.benchmarks and self.settings.lead is not None:
            check_benchmarks(self.in_sample.benchmarks, self.settings.lead, self.own.values())
        return self

    # The search

    @property
    def trials(self) -> int:
        """How many variants were tried in all, including any that are not in the data."""
        return self.settings.trials or self.panel.trials

    @property
    def trials_per_variant(self) -> float:
        """The number of trials per variant in the data. It is 1 unless some trials are missing."""
        return self.trials / len(self.panel.names)

    @cached_property
    def in_sample(self) -> Panel:
        """The panel without its holdout: the periods that the search saw."""
        return in_sample_part(self.panel)

    @cached_property
    def search(self) -> SearchKind:
        """Whether the variants were a fixed list or an optimiser's choices, and how we know."""
        return search_kind(self.in_sample, self.own, self.settings.search)

    @property
    def can_be_tested(self) -> bool:
        """Whether a valid test for an edge exists.

        If there is a holdout, enough of it must be unspent. If there is none, the variants must
        have been a fixed list, and not chosen by an optimiser.
        """
        if self.panel.unseen is None:
            return not self.search.is_adaptive
        return self.spent_holdout_message is None

    # The variants, and their leads over the benchmark

    @cached_property
    def own(self) -> dict[str, VariantEstimate]:
        """The estimates for each variant's own returns, over its own history, in panel order."""
        panel = self.in_sample
        estimates = {}
        for name, series in zip(panel.names, panel.returns):
            # `history` is the rows in which the variant has a return, or None if that is every row.
            history = History.within(series) if panel.is_ragged else None
            returns = history.of(series) if history else series
            estimates[name] = VariantEstimate(returns, history=history)
        return estimates

    @property
    def against(self) -> str:
        """What an edge must beat, in words."""
        return self.panel.benchmark_name or ("cash" if self.panel.in_excess else "zero")

    @cached_property
    def benchmark(self) -> Benchmark | None:
        """The in-sample fit to the benchmarks. None if there are none or the analysis uses none."""
        if not self.in_sample.benchmarks or self.settings.lead is None:
            return None
        return Benchmark(self.in_sample.benchmarks, self.settings.lead, self.own, self._known_lags)

    @cached_property
    def hedges(self) -> dict[str, Hedge]:
        """Each variant's lead and betas, by name."""
        if self.benchmark is None:
            return {
                name: Hedge(lead=own, mean=own.mean, betas={}) for name, own in self.own.items()
            }
        return self.benchmark.hedges

    @cached_property
    def leads(self) -> dict[str, VariantEstimate]:
        """The estimates for each variant's lead, by name. With no benchmark, these are `own`."""
        return {name: hedge.lead for name, hedge in self.hedges.items()}

    @cached_property
    def varying_leads(self) -> dict[str, VariantEstimate]:
        """The leads that can be scored and tested, which are those that vary.

        They are sorted by name, to keep the order of the columns from affecting any result.
        """
        return _varying(self.leads)

    @cached_property
    def varying_own_returns(self) -> dict[str, VariantEstimate]:
        """The variants whose own returns vary, sorted by name."""
        return _varying(self.own)

    def track_record(self, name: str) -> TrackRecord:
        """This variant's in-sample record, in the form that the tests for an edge use."""
        benchmark, exposures = self.benchmark, []
        if benchmark is not None and benchmark.lead == "alpha":
            exposures = list(map(Exposure, benchmark.returns.values(), benchmark.lags.values()))
        raw_returns = self.own[name].in_own_periods(self.in_sample.returns_before_risk_free(name))
        return TrackRecord(self.leads[name], account=raw_returns, exposures=exposures)

    @cached_property
    def lead_panel(self) -> Panel:
        """The in-sample leads as a panel, for the analyses that use parts of the history."""
        if self.benchmark is None:
            return self.in_sample
        # `placed` pads each lead to the panel's length, with NaN outside the variant's history.
        returns = tuple(lead.placed(lead.returns, math.nan) for lead in self.leads.values())
        notes = benchmark_notes(self.benchmark)
        return replace(self.in_sample, returns=returns, benchmarks={}).noted(*notes)

    @cached_property
    def balanced(self) -> "Sweep | None":
        """This sweep, cut down to variants and periods with no missing return.

        The probability of backtest overfitting (PBO) and the walk-forward replay both need all
        variants to cover the same periods. If they already do, the result is this sweep. Otherwise
        it is a sweep of the `largest_balanced_panel` of their leads. The result is None
        unless at least two variants have enough periods in common.
        """
        if not self.in_sample.is_ragged:
            return self if len(self.in_sample.names) > 1 else None
        common = largest_balanced_panel(self.lead_panel)
        settings = self.settings._replace(pick=None)
        return None if common is None else Sweep(common, settings, self.workers)

    # The winner

    @property
    def account_returns(self) -> Floats:
        """The winner's in-sample returns, before any risk-free rate was subtracted."""
        return self.track_record(self.winner).account

    @cached_property
    def scores(self) -> dict[str, float]:
        """The score of each lead in `varying_leads`, by the user's metric."""
        return {name: self._score(name, lead) for name, lead in self.varying_leads.items()}

    @cached_property
    def best(self) -> str:
        """The user's pick, or else the variant with the best score on all in-sample periods."""
        pick: str | None = self.settings.pick
        if pick is None:
            return self.top_scorer
        if pick not in self.varying_leads:
            raise InputError(
                f"{quoted(pick)} has no Sharpe ratio, since its returns, or its returns net of"
                " the benchmark, do not vary. Give another ",
                Option("pick"),
                ".",
            )
        return pick

    @cached_property
    def top_scorer(self) -> str:
        """The variant with the best score on all the in-sample periods, ignoring any pick."""
        # If every variant is a copy of the benchmark, no lead has a score, so score their own
        # returns.
        scores = self.scores or {
            name: self._score(name, own) for name, own in self.varying_own_returns.items()
        }
        if not scores:
            raise InputError("No variant's returns vary, so there is no winner. Check the data.")
        if self.in_sample.is_ragged:
            # Histories differ in length. Short ones win more often by luck, so their scores are
            # shrunk.
            periods = {name: len(self.own[name].returns) for name in scores}
            scores = shrink_short_histories(scores, periods, self.settings.metric)
        return best_of(scores, tie_floor_of(self.settings.metric))

    @property
    def winner(self) -> str:
        """The variant that every report is about.

        Without a holdout, the winner is `best`. With a holdout, the user may also have given two
        test windows, the tail and the cascade. The winner is then `best_without_windows`, so that
        the holdout and the windows all test one variant, which was chosen without their periods. If
        `best_without_windows` is None, the winner is `best`.
        """
        best = self.best
        return best if self.panel.unseen is None else self.best_without_windows or best

    @property
    def winner_lead_varies(self) -> bool:
        """Whether the winner's lead varies. It does not if the winner copies the benchmark."""
        return self.winner in self.varying_leads

    @property
    def winner_parameters(self) -> dict[str, object]:
        return dict(self.panel.parameters.get(self.winner, {}))

    @cached_property
    def best_without_windows(self) -> str | None:
        """The best variant on the periods outside the tail, the cascade and the holdout.

        It is None in two cases:

        - The tail and the cascade were not given.
        - The search was adaptive, and part of either window lies outside the holdout. The optimiser
          saw that part, so no variant was chosen independently of it.
        """
        if self.settings.tail is None:
            return None
        times = self.panel.require_times("A window")
        holdout = self.panel.unseen or range(0)
        tail = window_rows("tail", self.settings.tail, times)
        cascade = window_rows("cascade", self.settings.cascade, times)
        if self.panel.periods - len({*tail, *cascade, *holdout}) < _MIN_PERIODS_TO_CHOOSE:
            both = Option("tail"), " and ", Option("cascade")
            raise InputError(*both, " leave no periods to choose the winner on. Narrow them.")
        are_held_out = all(rows[0] in holdout and rows[-1] in holdout for rows in (tail, cascade))
        if self.search.is_adaptive and not are_held_out:
            return None
        rest = without_rows(self.panel, [tail, cascade, holdout])
        rest = without_short_histories(rest, self.settings.pick, drops_short_histories=True)
        return Sweep(rest, self.settings).best

    def _score(self, name: str, series: VariantEstimate) -> float:
        """One series' score by the user's metric. A built-in metric is annualised, if possible."""
        metric, settings = self.settings.metric, self.settings
        if callable(metric):  # a user's function must do its own annualising
            try:
                return user_metric_score(metric, list(series.returns))
            except NoScoreError as cause:
                raise InputError(
                    f"The metric gave no score for {quoted(name)} on the whole history ({cause})."
                    " It must return a number for the whole history, and for every half of it that"
                    " cross-validation scores."
                ) from cause.__cause__
        if metric == "sharpe":  # the estimate already has the mean and the standard deviation
            return series.sharpe(settings.ddof) * settings.scale
        metric_class, periods = METRICS[metric], len(series.returns)
        return score_of_series(metric_class(periods), series.returns, settings.annualise)

    # One variant, on other periods

    def alone(self, name: str, rows: range | None = None) -> "Sweep":
        """A sweep of this variant as if it were the only trial, on `rows` or else on all rows."""
        panel = self.panel.only(name)
        panel = panel if rows is None else panel.rows(rows).complete()
        return self._subset(replace(panel, unseen=None))

    def with_returns(self, name: str, returns: Floats) -> "Sweep":
        """A sweep of this variant alone, with its returns replaced but the same holdout.

        The new returns may, for example, be net of a further cost.
        """
        sweep = self._subset(replace(self.panel.only(name), returns=(returns,)))
        sweep.store = self.store
        return sweep

    def _subset(self, panel: Panel, pick: str | None = None) -> "Sweep":
        """A new sweep of `panel`, which holds part of this sweep's data.

        The new sweep counts as a fixed search. Its alphas are fitted with at least as many lags of
        the benchmark as this sweep's. If `pick` is given, the new sweep has the same number of
        trials as this one. Otherwise it has one trial.
        """
        trials = self.trials if pick else 1
        settings = self.settings._replace(metric="sharpe", trials=trials, pick=pick, search="fixed")
        sweep = Sweep(panel, settings, self.workers)
        sweep._known_lags = self.benchmark.lags if self.benchmark else {}
        return sweep

    # The holdout

    @cached_property
    def look_request(self) -> LookRequest:
        """The hypothesis that a ledger is asked to test: that this winner beats these benchmarks.

        Separate looks may use unrelated benchmarks that have the same name, such as "Close". So
        each name is followed by a checksum of the benchmark's returns.
        """
        panel, against = self.panel, ""
        if panel.benchmarks:
            each = sorted(
                f"{name} ({crc32(compact(returns)):08x})"
                for name, returns in panel.benchmarks.items()
            )
            against = f"{self.settings.lead} against {', '.join(each)}"
        return LookRequest(self.settings.sweep or "", self.winner, against)

    @cached_property
    def look_terms(self) -> LookTerms | None:
        """The holdout rows, and the share of `significance`, that a ledger allows for this look.

        It is None unless there is a ledger with a holdout.
        """
        return self.store._terms(self.look_request) if self.store and self.panel.unseen else None

    @property
    def unspent_rows(self) -> range:
        """The holdout's rows that no look had spent by the time that the winner was recorded."""
        return self.look_terms.rows if self.look_terms else self.panel.unseen or range(0)

    @property
    def is_partly_spent(self) -> bool:
        """Whether a look had spent some of the holdout before the winner was recorded."""
        return self.unspent_rows != (self.panel.unseen or range(0))

    @cached_property
    def rows_to_test(self) -> range:
        """The unspent rows of the holdout, less an embargo next to the in-sample periods."""
        return rows_to_test(self.unspent_rows, self.panel.periods, self.leads[self.winner])

    @property
    def spent_holdout_message(self) -> str | None:
        """A message that says why a ledger cannot test the winner, or None if it can."""
        if not self.is_partly_spent:
            return None
        if len(self.rows_to_test) >= MIN_PERIODS_FOR_A_TEST:
            return None
        can_grow = self.panel.times and self.unspent_rows.stop == self.panel.periods
        where = (
            "sweep that includes those periods"
            if can_grow
            else "ledger with only those periods as its holdout"
        )
        return (
            f"{quoted(self.winner)} was recorded after an audit, a comparison or a passed test had"
            " spent the holdout periods, so it can be tested only on newer periods. Once you have"
            f" enough newer periods, record the trials again in a new {where}. Then run the test."
        )

    @cached_property
    def holdout(self) -> "Sweep":
        """A sweep of the winner alone, on `rows_to_test`. Showing any figure from it is a look."""
        if self.spent_holdout_message is not None:
            raise InputError(self.spent_holdout_message)
        if len(self.rows_to_test) < MIN_PERIODS_FOR_A_TEST:
            raise InputError(
                f"The winner's serial dependence lasts so long that fewer than"
                f" {MIN_PERIODS_FOR_A_TEST} of the {len(self.unspent_rows):,} holdout periods are"
                " left for the test. Add newer periods, or hold back more."
            )
        alone = self.alone(self.winner, self.rows_to_test)
        if alone.panel.periods < (least := min_periods_to_test(self.panel)):
            raise InputError(
                f"The winner, {quoted(self.winner)}, has returns in {alone.panel.periods:,} of the"
                f" holdout periods, and a test needs {least}. Hold back more, or leave out the"
                " variants that ended before them."
            )
        return alone

    @cached_property
    def rivals_on_holdout(self) -> "Sweep | None":
        """A sweep of every variant on `rows_to_test`, if the holdout may have guided the pick.

        The user may have seen every variant's holdout returns before naming a pick. So the pick's
        test must be corrected for multiple testing across all the variants. The result is None if
        no such correction is needed: there is no pick, the pick is the in-sample top scorer, or a
        ledger kept the holdout hidden.
        """
        if self.store is not None or self.settings.pick in (None, self.top_scorer):
            return None
        panel = replace(self.panel.rows(self.rows_to_test), unseen=None)
        panel = without_short_histories(panel, self.winner, drops_short_histories=True)
        return self._subset(panel, pick=self.winner)

    def ledger_pvalues(self, terms: LookTerms) -> tuple[float, float]:
        """The winner's p-value on a ledger's holdout, and that p-value adjusted for the looks.

        Every test on a ledger's holdout uses these p-values. A ledger divides the significance
        level among its looks, and `terms.share` is this look's fraction of it. The adjusted p-value
        is the raw one divided by that fraction, which is a weighted Bonferroni correction.
        """
        name, alone = self.winner, self.holdout
        record = alone.track_record(name)
        # A t test of the mean lead, with an equal-weighted cosine (EWC) standard error.
        pvalue = ewc_pvalue(record, self.leads[name].block_length)
        # `must_beat_zero` is set if earlier results on the holdout were revealed. They could have
        # led the user to a benchmark that is easy to beat, so the winner's own returns must also
        # beat zero.
        if terms.must_beat_zero:
            against_zero = TrackRecord(alone.own[name], record.account)
            pvalue = max(pvalue, ewc_pvalue(against_zero, self.own[name].block_length))
        return pvalue, min(1.0, pvalue / terms.share)

    def record_look(self, *, spends: bool = True) -> None:
        """Record a look at the holdout in the ledger, if there is one."""
        if self.store is not None and self.look_terms is not None:
            self.store._record_look(self.look_request, self.look_terms, spends=spends)


def _refuse_another_holdout(settings: Settings) -> None:
    """Refuse the option `unseen` for a ledger, which has its own holdout."""
    if settings.unseen is not None:
        raise InputError(
            "A ledger's holdout is fixed when the ledger is made, and the trials were scored on"
            " all the other periods. Leave out ",
            Option("unseen"),
            ".",
        )


def _varying(variants: Mapping[str, VariantEstimate]) -> dict[str, VariantEstimate]:
    """The series that vary, in order of name."""
    return {name: variants[name] for name in sorted(variants) if variants[name].varies}


def _name_of_pick(panel: Panel, pick: object) -> str | None:
    """The name of the user's pick, which may be given by name or by its original column label."""
    if pick is None:
        return None
    by_label = {panel.labels[name]: name for name in panel.names if name in panel.labels}
    if isinstance(pick, Hashable) and pick in by_label:
        return by_label[pick]
    return panel.names[Names(panel.names).one("pick", pick)]
