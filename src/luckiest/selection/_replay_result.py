"""The report of a replay."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

from luckiest.data import PanelReport
from luckiest.selection._rules import RuleName


@dataclass(frozen=True, kw_only=True)
class ReplayedRule:
    """What one way of choosing would have earned. Ratios are annual if `annualise` was given.

    The last four figures compare the rule with holding the best so far. They are None for that
    rule itself, and when the returns of either do not vary.

    Attributes:
        name: "best", the variant with the best score so far; "best-quarter", an equal-risk blend of
            the best quarter; "all", an equal-risk blend of all; or "neighbourhood", the variant
            whose own and neighbouring settings have the best mean score.
        sharpe: the Sharpe ratio of `returns`, or None if they do not vary.
        standard_error: of `sharpe`, or None with it.
        difference: `sharpe` less that of the best so far.
        low: the lower end of the interval for `difference`. The intervals of all the rules hold
            together with a chance of at least 1 - `significance`.
        high: the upper end of that interval.
        pvalue: the two-sided p-value of `difference`, times the number of comparisons
            (Bonferroni), and at most 1.
        weights: what the rule would hold now, given the whole history: shares of the capital, by
            name.
        choices: the weights that it took at each of the report's `choice_periods`. They are left
            out of `to_dict`.
        returns: what it earned in each period after the warm-up, as fractions. They are left out
            of `to_dict`.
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
        ddof: what was taken from the number of periods in a Sharpe ratio's variance, 0 or 1.
        annualise: the periods in a year, or None if ratios are per period.
        significance: the chance that was allowed of telling any rule from the best so far by luck.
        warmup: how many periods came before the first choice.
        hold: how many periods each choice was held for. The last may be shorter.
        choice_periods: for each choice, how many periods were known when it was made.
        choice_times: the time of the first period that each choice was held for, or None if the
            data has no dates.
        rules: the result of each rule, by its name, with "best" first.
        hindsight: the name of the variant with the best score on the whole history, or None if no
            variant varies.
        hindsight_sharpe: its Sharpe ratio after the warm-up, which nobody could have counted on,
            or None if it does not vary there.
        benchmark: the name of the benchmark, or None.
        benchmark_sharpe: its Sharpe ratio after the warm-up, or None if it has none.
    """

    metric: str
    ddof: int
    annualise: float | None
    significance: float
    warmup: int
    hold: int
    choice_periods: tuple[int, ...]
    choice_times: tuple[datetime, ...] | None
    rules: Mapping[RuleName, ReplayedRule]
    hindsight: str | None
    hindsight_sharpe: float | None
    benchmark: str | None
    benchmark_sharpe: float | None

    _headline = ("better", "worse", "warmup", "hold")

    @property
    def better(self) -> tuple[RuleName, ...]:
        """The rules whose Sharpe ratio is above that of the best so far by more than luck."""
        return tuple(name for name, rule in self.rules.items() if (rule.low or 0) > 0)

    @property
    def worse(self) -> tuple[RuleName, ...]:
        """The rules whose Sharpe ratio is below that of the best so far by more than luck."""
        return tuple(name for name, rule in self.rules.items() if (rule.high or 0) < 0)
