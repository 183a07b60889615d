"""Walking forward through a sweep: choose on the past, hold, and see what each rule earned."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from luckiest._core import Note, listed
from luckiest._numerics import critical_value
from luckiest.data import Floats, Panel
from luckiest.selection._cscv import MetricChoice, name_of_metric, tie_floor_of
from luckiest.selection._neighbours import neighbourhoods, parameter_columns
from luckiest.selection._past import Past, end_to_end
from luckiest.selection._replay_result import ReplayedRule, ReplayReport
from luckiest.selection._rules import Chooser, RuleName, Weights
from luckiest.sharpe import VariantEstimate, estimate_difference, pvalue_either_way

LEAST_WARMUP = 10
LEAST_REPLAYED = 30
_USUAL_CHOICES = 12


class ReplaySettings(NamedTuple):
    """The options of `replay`, already checked."""

    metric: MetricChoice = "sharpe"
    ddof: int = 1
    annualise: float | None = None
    significance: float = 0.05
    warmup: int | None = None
    hold: int | None = None

    def choice_periods(self, periods: int) -> range:
        """How many periods are known at each choice."""
        warmup = self.warmup or max(LEAST_WARMUP, periods // 4)
        hold = self.hold or max(1, math.ceil((periods - warmup) / _USUAL_CHOICES))
        return range(warmup, periods, hold)

    @property
    def scale(self) -> float:
        """What multiplies a per-period Sharpe ratio to give the one that is reported."""
        return math.sqrt(self.annualise or 1)


def replay_of(panel: Panel, settings: ReplaySettings) -> ReplayReport | None:
    """`replay`, for a checked panel from a fixed search. None if too short, or of one variant."""
    starts = settings.choice_periods(panel.periods)
    if len(panel.names) < 2 or panel.periods - starts.start < LEAST_REPLAYED:
        return None
    columns = parameter_columns(panel)
    chooser = Chooser(panel.names, neighbourhoods(columns), tie_floor_of(settings.metric))
    past = Past(panel, settings.metric, settings.ddof)
    choices = _choose(past, chooser, [*starts, panel.periods])
    earned = {rule: _earn(panel, starts, choices[rule]) for rule in choices}

    # The last choice knows the whole history, and holds one variant or none.
    winner = next(iter(choices["best"][-1]), None)
    hindsight = None if winner is None else panel.returns[winner]
    notes = [*panel.notes, *_idle_notes(panel, choices["all"][0])]
    if columns and "neighbourhood" not in choices:
        text = (
            "The best neighbourhood was not replayed: too few variants have a neighbour, which is"
            " one that differs only in parameters that are numbers."
        )
        notes.append(Note("no-neighbours", text))
    return ReplayReport(
        **panel.facts(),
        notes=tuple(notes),
        metric=name_of_metric(settings.metric, None),
        ddof=settings.ddof,
        annualise=settings.annualise,
        significance=settings.significance,
        warmup=starts.start,
        hold=starts.step,
        choice_periods=tuple(starts),
        choice_times=tuple(panel.times[start] for start in starts) if panel.times else None,
        rules={rule: _judged(rule, earned, choices[rule], panel, settings) for rule in choices},
        hindsight=None if winner is None else panel.names[winner],
        hindsight_sharpe=_sharpe_from(starts.start, hindsight, settings),
        benchmark=panel.benchmark_name,
        benchmark_sharpe=_sharpe_from(starts.start, panel.benchmark, settings),
    )


def _choose(past: Past, chooser: Chooser, ends: Sequence[int]) -> dict[RuleName, list[Weights]]:
    """Each rule's weights, when the periods before each of `ends` are known."""
    choices: dict[RuleName, list[Weights]] = {rule: [] for rule in chooser.rules}
    for end in ends:
        past.extend_to(end)
        deviations = past.deviations()
        scores = past.scores(deviations)
        for rule in chooser.rules:
            choices[rule].append(chooser.weights(rule, scores, deviations))
    return choices


def _earn(panel: Panel, starts: range, choices: Sequence[Weights]) -> VariantEstimate:
    """The returns from holding each choice until the next."""
    earned: list[float] = []
    for (start, stop), weights in zip(pairwise([*starts, panel.periods]), choices):
        held = end_to_end([panel.returns[variant] for variant in weights], range(start, stop))
        shares, length = list(weights.values()), stop - start
        # Every `length`-th value is one period's return, for each variant that is held.
        earned += [sum(map(mul, shares, held[period::length]), 0.0) for period in range(length)]
    return VariantEstimate.of(earned)


def _judged(
    rule: RuleName,
    earned: Mapping[RuleName, VariantEstimate],
    choices: Sequence[Weights],
    panel: Panel,
    settings: ReplaySettings,
) -> ReplayedRule:
    scale, comparisons = settings.scale, len(earned) - 1
    own = earned[rule].sharpe_with_error(settings.ddof)
    difference = low = high = pvalue = None
    if rule != "best":
        gap = estimate_difference(earned[rule], earned["best"], settings.ddof)
        if gap is not None:
            tail = settings.significance / 2 / comparisons
            margin = gap.error * critical_value(tail, gap.degrees)
            difference = gap.sharpe * scale
            low, high = (gap.sharpe - margin) * scale, (gap.sharpe + margin) * scale
            pvalue = min(1.0, comparisons * pvalue_either_way(gap))
    named = [{panel.names[variant]: x for variant, x in weights.items()} for weights in choices]
    return ReplayedRule(
        name=rule,
        sharpe=None if own is None else own.sharpe * scale,
        standard_error=None if own is None else own.error * scale,
        difference=difference,
        low=low,
        high=high,
        pvalue=pvalue,
        weights=named[-1],
        choices=tuple(named[:-1]),
        returns=tuple(earned[rule].returns),
    )


def _sharpe_from(start: int, returns: Floats | None, settings: ReplaySettings) -> float | None:
    if returns is None:
        return None
    later = VariantEstimate.of(returns[start:])
    return later.sharpe(settings.ddof) * settings.scale if later.varies else None


def _idle_notes(panel: Panel, first_blend: Weights) -> list[Note]:
    idle = [name for at, name in enumerate(panel.names) if at not in first_blend]
    text = f"No rule held these until their returns had begun to vary: {listed(idle)}."
    return [Note("not-yet-varied", text)] if idle else []
