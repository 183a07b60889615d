"""A walk-forward replay, which compares rules for selecting among the variants of a search.

After a *warm-up*, each rule makes a *choice* at regular intervals: it sets portfolio weights on the
variants, using only past returns. It then holds that portfolio, out of sample, until its next
choice. `_rules.py` defines the rules.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from operator import mul
from typing import Any, ClassVar

from luckiest._core import InputError, Note, Option, counted, listed
from luckiest._numerics import critical_value
from luckiest._sweep import (
    MIN_WARMUP,
    MetricChoice,
    Search,
    SearchKind,
    Settings,
    Sweep,
    VariantEstimate,
    estimate_difference,
    name_of_metric,
    tie_floor_of,
    two_sided_pvalue,
)
from luckiest.data import Floats, Panel, PanelReport, Rows, analysis
from luckiest.selection._checks import MAX_FUNCTION_READS, require_a_choice
from luckiest.selection._neighbours import neighbourhoods, parameter_columns
from luckiest.selection._rules import (
    RuleName,
    RunningStatistics,
    SelectionRules,
    Weights,
    concatenate_rows,
)

_MAX_SCORES = 2_000_000  # the limit on variants x choices; the report keeps a weight for each
# The most returns to read with a rolling window: variants x choices x the window's length. A replay
# of this size takes a few minutes.
_MAX_READS = 10**9

_MIN_REPLAYED = 30  # at least this many periods must follow the warm-up
_DEFAULT_CHOICE_COUNT = 12  # by default, `hold` is set to give about this many choices

# What each rule holds, in words.
RULE_DESCRIPTIONS = {
    "best": "the best variant so far",
    "best-quarter": "a blend of the top 25% of the variants",
    "all": "a blend of all the variants",
    "neighbourhood": "the centre of the best neighbourhood",
}


@dataclass(frozen=True, kw_only=True)
class ReplayedRule:
    """What one selection rule would have earned. Ratios are annual if `annualise` was given.

    `difference`, `low`, `high` and `pvalue` compare this rule with the rule "best", which holds the
    best variant so far. They are None for "best" itself, and when the returns of either rule do not
    vary.

    Attributes:
        name: which rule this is. The rule "best" holds the variant with the best score so far.
            The rule "best-quarter" holds an inverse-volatility blend of the top 25% of the
            variants. The rule "all" holds such a blend of all the variants. The rule
            "neighbourhood" holds the variant that scores best when its score is averaged with those
            of its neighbours in parameter space.
        sharpe: the Sharpe ratio of the rule's returns after the warm-up, or None if those returns
            do not vary.
        standard_error: the standard error of `sharpe`, or None if `sharpe` is None.
        difference: `sharpe` minus the Sharpe ratio of the rule "best".
        low: the lower end of the confidence interval for `difference`. The intervals of all the
            rules have a joint coverage of at least 1 - `significance`.
        high: the upper end of the confidence interval for `difference`.
        pvalue: the two-sided p-value of `difference`, with a Bonferroni correction: it is
            multiplied by the number of rules that are compared with "best", and capped at 1.
        weights: the portfolio that the rule would choose at the end of the history, as a mapping
            from each variant's name to its fraction of the capital.
        choices: the portfolio weights that the rule chose at each of the report's `choice_periods`.
            They are left out of `to_dict`.
        returns: the rule's return in each period after the warm-up, as a fraction. The returns are
            left out of `to_dict`.
    """

    name: RuleName
    sharpe: float | None
    standard_error: float | None
    difference: float | None
    low: float | None
    high: float | None
    pvalue: float | None
    weights: Mapping[str, float] = field(repr=False)
    choices: tuple[Mapping[str, float], ...] = field(repr=False)
    returns: tuple[float, ...] = field(repr=False)

    _detail: ClassVar[tuple[str, ...]] = ("choices", "returns")


@dataclass(frozen=True, kw_only=True, repr=False)
class ReplayReport(PanelReport):
    """What `replay` found. Sharpe ratios are annual if `annualise` was given, else per period.

    Attributes:
        metric: the name of the score that the rules chose by; a function's name ends in "()".
        ddof: 1 for sample standard deviations, or 0 for population standard deviations.
        annualise: the periods in a year, or None if ratios are per period.
        significance: the family-wise false-positive rate of the comparisons with the rule "best".
        warmup: how many periods came before the rules chose their first portfolios.
        hold: how many periods each portfolio was held for. The last holding period may be shorter.
        window: the length in periods of the rolling window from which each portfolio was chosen, or
            None if each was chosen from the whole past.
        choice_periods: the row at which each holding period starts, counted from 0. The rules
            choose their portfolios from earlier rows only.
        choice_times: the time of the first period of each holding period, or None if the data has
            no dates.
        rules: the result of each rule, by its name, with "best" first.
        hindsight: the name of the variant with the best score on the whole history, or None if
            every variant's returns are constant.
        hindsight_sharpe: the Sharpe ratio of the variant `hindsight` after the warm-up, or None if
            its returns do not vary there. This ratio has look-ahead bias.
        benchmark: the name of the benchmark, or None if there is none. Several names are joined by
            commas.
        benchmark_sharpe: the benchmark's Sharpe ratio after the warm-up. None if there is no
            benchmark, if there are several, or if the benchmark's returns do not vary.
        stitched: each rule's returns after the warm-up, as a `Panel` that has one variant for each
            rule and keeps the dates and any benchmarks. You can pass it to `audit`. It is left out
            of `to_dict`.
    """

    metric: str
    ddof: int
    annualise: float | None
    significance: float
    warmup: int
    hold: int
    window: int | None
    choice_periods: tuple[int, ...]
    choice_times: tuple[datetime, ...] | None
    rules: Mapping[RuleName, ReplayedRule]
    hindsight: str | None
    hindsight_sharpe: float | None
    benchmark: str | None
    benchmark_sharpe: float | None
    stitched: Panel = field(compare=False)

    _detail = ("stitched",)
    _headline = ("better", "worse", "warmup", "hold")

    @property
    def better(self) -> tuple[RuleName, ...]:
        """The rules whose Sharpe ratio is significantly above that of the rule "best"."""
        return tuple(name for name, rule in self.rules.items() if (rule.low or 0) > 0)

    @property
    def worse(self) -> tuple[RuleName, ...]:
        """The rules whose Sharpe ratio is significantly below that of the rule "best"."""
        return tuple(name for name, rule in self.rules.items() if (rule.high or 0) < 0)


@analysis
def replay(
    variants: Any,
    *,
    metric: MetricChoice = "sharpe",
    annualise: float | None = None,
    warmup: int | None = None,
    hold: int | None = None,
    window: int | None = None,
    benchmark: object = None,
    search: Search | None = None,
    significance: float = 0.05,
    ddof: int = 1,
    rows: Rows | None = None,
) -> ReplayReport:
    """Should you hold the best variant, or a blend? What does each earn in a walk-forward test?

    At regular intervals, each selection rule chooses a portfolio from past returns alone, and holds
    it until the next choice. The rules are:

    - "best": the variant with the best score so far;
    - "best-quarter", if there are at least five variants: an inverse-volatility blend of the top
      25% of them;
    - "all": an inverse-volatility blend of all the variants;
    - "neighbourhood", if the variants' parameters are known: the variant that scores best when its
      score is averaged with those of its neighbours in parameter space.

    Each of the other rules is compared with "best" by the test of `sharpe_difference`, which
    follows Ledoit and Wolf (2008), with a Bonferroni correction. The replay assumes that switching
    has no transaction cost.

    Args:
        variants: the returns of every variant that was tried, oldest first: a `Panel`, or anything
            that `as_panel` takes. It needs at least two variants and 40 periods.
        metric: the score to choose by: "sharpe" (the default), "mean", "sortino", "omega", or a
            function from a list of returns in time order to a score, where higher is better. The
            rules are always judged by their Sharpe ratios.
        annualise: the periods in a year, such as 252. Default: ratios are per period.
        warmup: how many periods come before the rules choose their first portfolios, at least 10.
            Default: `window` if that is given, and otherwise a quarter of the history or 10
            periods, whichever is more.
        hold: how many periods each portfolio is held for before the rules choose again. Default: a
            twelfth of the periods after the warm-up, rounded up.
        window: the length in periods of the rolling window from which each portfolio is chosen, at
            least 10. Default: each portfolio is chosen from the whole past.
        benchmark: a column or a series, or several, as in `compare`. No rule holds the benchmark,
            and it is not subtracted from the variants' returns. The report only shows it beside the
            rules, and keeps its returns with theirs in `report.stitched`. Default: the panel's own
            benchmark.
        search: "fixed" if the variants were listed in advance, or "adaptive" if an optimiser chose
            them. An adaptive search raises an `InputError`. By default a search counts as adaptive
            if the data's metadata says that an optimiser ran, or if the columns, in order, look
            like an optimiser's successive trials.
        significance: the family-wise false-positive rate of the comparisons with the rule "best".
            It must be below 0.5. Default 0.05.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population
            standard deviation.
        rows: whether the rows of an array or of nested lists are "periods" or "variants". It is
            required for an array. For nested lists, each inner list is a variant by default.

    >>> from random import Random
    >>> random = Random(1)
    >>> sweep = [[random.gauss(0.001, 0.01) for _ in range(1000)] for _ in range(20)]
    >>> replay(sweep, annualise=252).better
    ('best-quarter', 'all')
    """
    settings = Settings(
        metric=metric,
        annualise=annualise,
        warmup=warmup,
        hold=hold,
        window=window,
        benchmark=benchmark,
        search=search,
        significance=significance,
        ddof=ddof,
    ).checked()
    sweep = Sweep.open(variants, settings, rows)
    require_a_choice(sweep.panel)  # refuses a single variant
    _require_fixed(sweep.search)
    _require_affordable(sweep.panel, settings)
    report = replay_of(sweep)
    if report is None:
        raise _too_short_error(sweep.panel.periods)
    return report


def _require_fixed(kind: SearchKind) -> None:
    """Refuse a sweep from an adaptive search, whose variants depend on the whole history."""
    if kind.is_adaptive:
        raise InputError(
            f"{kind.cause} A replay is not valid after an adaptive search: the optimiser made these"
            " variants from the whole history, so even an early choice has look-ahead bias."
            " Instead, replay a grid or a random sample of the same parameters, or backtest these"
            " variants on a holdout and replay those returns.",
            *kind.how_to_overrule(),
        )


def _require_affordable(panel: Panel, settings: Settings) -> None:
    """Refuse a replay that would take too much memory, or more than a few minutes."""
    choices = len(_choice_periods(panel.periods, settings))
    max_scores = _MAX_SCORES
    if callable(settings.metric):
        # `MAX_FUNCTION_READS` is the most returns to pass to a user's metric, over all its calls.
        max_scores = min(max_scores, MAX_FUNCTION_READS // panel.periods)
    elif settings.window:
        max_scores = min(max_scores, _MAX_READS // min(settings.window, panel.periods))
    if len(panel.names) * choices > max_scores:
        raise InputError(
            f"{len(panel.names):,} variants at {counted(choices, 'choice')} need more than the"
            f" {max_scores:,} scores that this replay allows. Give fewer variants, or a longer ",
            Option("hold"),
            ".",
        )


def _too_short_error(periods: int) -> InputError:
    """The error for a history, or a warm-up, that leaves too few periods to replay."""
    longest_warmup = periods - _MIN_REPLAYED
    if longest_warmup < MIN_WARMUP:
        return InputError(
            f"A replay needs at least {MIN_WARMUP + _MIN_REPLAYED} periods, and there are"
            f" {periods}. Give a longer history."
        )
    return InputError(
        f"The warm-up must leave {_MIN_REPLAYED} of the {periods:,} periods to replay. Use ",
        Option("warmup", longest_warmup),
        " or less.",
    )


def _choice_periods(periods: int, settings: Settings) -> range:
    """For each choice, how many periods precede it: `warmup`, `warmup` + `hold`, and so on."""
    warmup = settings.warmup or settings.window or max(MIN_WARMUP, periods // 4)
    hold = settings.hold or max(1, math.ceil((periods - warmup) / _DEFAULT_CHOICE_COUNT))
    return range(warmup, periods, hold)


def replay_of(sweep: Sweep) -> ReplayReport | None:
    """Replay a sweep whose variants were listed in advance, and not chosen by an optimiser.

    Returns None if the history is too short, or if there is only one variant. If the sweep tests
    its variants against a benchmark, their returns net of that benchmark are replayed.
    """
    # `lead_panel` holds the in-sample returns, net of any benchmark that the sweep tests against.
    panel, settings = sweep.lead_panel, sweep.settings
    starts = _choice_periods(panel.periods, settings)
    if len(panel.names) < 2 or panel.periods - starts.start < _MIN_REPLAYED:
        return None
    parameters = parameter_columns(panel)  # the variants' values of each parameter
    tie_floor = tie_floor_of(settings.metric)  # sets the tolerance for ties between scores near 0
    rules = SelectionRules(panel.names, neighbourhoods(parameters), tie_floor)
    choices = _walk_forward(panel, settings, rules, [*starts, panel.periods])
    earned = {rule: _portfolio_returns(panel, starts, choices[rule]) for rule in choices}

    # The best variant in hindsight is what the rule "best" would choose from the whole history.
    # Without a rolling window, that is the rule's last choice.
    on_whole_history = choices
    if settings.window:
        on_whole_history = _walk_forward(
            panel, settings._replace(window=None), rules, [panel.periods]
        )
    best_weights = on_whole_history["best"][-1]  # one variant, or none if all returns are constant
    winner = next(iter(best_weights), None)
    hindsight_returns = None if winner is None else panel.returns[winner]
    notes = [*panel.notes, *_inactive_notes(panel, choices["all"][0])]
    if parameters and "neighbourhood" not in choices:
        text = (
            'The rule "neighbourhood" was not replayed, because too few variants have a neighbour.'
            " Two variants can be neighbours only if all their non-numeric parameters are the same."
        )
        notes.append(Note("no-neighbours", text))
    return ReplayReport(
        **panel.facts(),
        notes=tuple(notes),
        metric=name_of_metric(settings.metric),
        ddof=settings.ddof,
        annualise=settings.annualise,
        significance=settings.significance,
        warmup=starts.start,
        hold=starts.step,
        window=settings.window,
        choice_periods=tuple(starts),
        choice_times=tuple(panel.times[start] for start in starts) if panel.times else None,
        rules={
            rule: _rule_result(rule, earned, choices[rule], panel, settings) for rule in choices
        },
        hindsight=None if winner is None else panel.names[winner],
        hindsight_sharpe=_sharpe_since(starts.start, hindsight_returns, settings),
        benchmark=panel.benchmark_name,
        benchmark_sharpe=_sharpe_since(starts.start, panel.benchmark, settings),
        stitched=_stitched_panel(panel.rows(range(starts.start, panel.periods)), earned),
    )


def _stitched_panel(replayed: Panel, earned: Mapping[RuleName, VariantEstimate]) -> Panel:
    """A panel of each rule's out-of-sample returns, with the replayed dates and benchmarks."""
    return Panel(
        names=tuple(earned),
        returns=tuple(rule.returns for rule in earned.values()),
        times=replayed.times,
        dropped_periods=replayed.dropped_periods,
        benchmarks=replayed.benchmarks,
        risk_free=replayed.risk_free,
        scale_stated=replayed.scale_stated,  # whether the user stated the unit, such as percent
    )


def _walk_forward(
    panel: Panel, settings: Settings, rules: SelectionRules, ends: Sequence[int]
) -> dict[RuleName, list[Weights]]:
    """Each rule's weights at each period in `ends`, chosen from the earlier periods only."""
    choices: dict[RuleName, list[Weights]] = {rule: [] for rule in rules.applicable}
    statistics = RunningStatistics(panel, settings.metric, settings.ddof)
    for end in ends:
        start = max(0, end - settings.window) if settings.window else 0
        if start > 0:  # the window has dropped its oldest periods, so the running sums start afresh
            statistics = RunningStatistics(
                panel.rows(range(start, end)), settings.metric, settings.ddof, is_rolling=True
            )
        statistics.extend_to(end - start)
        volatilities = statistics.volatilities()
        scores = statistics.scores(volatilities)
        for rule in rules.applicable:
            choices[rule].append(rules.weights(rule, scores, volatilities))
    return choices


def _portfolio_returns(panel: Panel, starts: range, choices: Sequence[Weights]) -> VariantEstimate:
    """The returns from holding each choice until the next.

    `VariantEstimate` holds any series of `returns`, and estimates its Sharpe ratio and error.
    """
    earned: list[float] = []
    for (start, stop), weights in zip(pairwise([*starts, panel.periods]), choices):
        held = concatenate_rows([panel.returns[variant] for variant in weights], range(start, stop))
        shares, length = list(weights.values()), stop - start
        # `held` lists the variants one after another, so `held[period::length]` is the return of
        # each held variant in one period.
        earned += [sum(map(mul, shares, held[period::length]), 0.0) for period in range(length)]
    return VariantEstimate(earned)


def _rule_result(
    rule: RuleName,
    earned: Mapping[RuleName, VariantEstimate],
    choices: Sequence[Weights],
    panel: Panel,
    settings: Settings,
) -> ReplayedRule:
    """One rule's Sharpe ratio, and its comparison with the rule "best".

    The test is that of `sharpe_difference`, with a Bonferroni correction for the number of rules
    that are compared. The last of `choices` is made after the history ends, and is never held.
    """
    scale, comparisons = settings.scale, len(earned) - 1
    own = earned[rule].sharpe_with_error(settings.ddof)
    difference = low = high = pvalue = None
    if rule != "best":
        estimate = estimate_difference(earned[rule], earned["best"], settings.ddof)
        if estimate is not None:
            tail = settings.significance / 2 / comparisons
            margin = estimate.error * critical_value(tail, estimate.degrees)
            difference = estimate.sharpe * scale
            low, high = (estimate.sharpe - margin) * scale, (estimate.sharpe + margin) * scale
            pvalue = min(1.0, comparisons * two_sided_pvalue(estimate))
    *held, current = [
        {panel.names[variant]: weight for variant, weight in weights.items()} for weights in choices
    ]
    return ReplayedRule(
        name=rule,
        sharpe=None if own is None else own.sharpe * scale,
        standard_error=None if own is None else own.error * scale,
        difference=difference,
        low=low,
        high=high,
        pvalue=pvalue,
        weights=current,
        choices=tuple(held),
        returns=tuple(earned[rule].returns),
    )


def _sharpe_since(start: int, returns: Floats | None, settings: Settings) -> float | None:
    """The reported Sharpe ratio from period `start` on, or None if there are no returns."""
    return None if returns is None else settings.reported_sharpe(VariantEstimate(returns[start:]))


def _inactive_notes(panel: Panel, first_blend: Weights) -> list[Note]:
    """A note on any variants whose returns were still constant at the first choice.

    `first_blend` is the first choice of the rule "all", which holds all the other variants.
    """
    idle = [name for index, name in enumerate(panel.names) if index not in first_blend]
    text = (
        "A rule can hold a variant only if its past returns vary. These variants had constant"
        " returns in the periods used for the first choice, so no rule held them at the start:"
        f" {listed(idle)}."
    )
    return [Note("not-yet-varied", text)] if idle else []
