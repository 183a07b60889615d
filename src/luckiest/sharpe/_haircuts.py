"""Multiple-testing adjustments, and the haircut Sharpe ratios of Harvey and Liu (2015)."""

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, SupportsFloat, get_args

from luckiest._core import InputError, number, one_of, total_trials, whole_number
from luckiest._numerics import critical_value, upper_tail

Adjustment = Literal["bonferroni", "holm", "benjamini-yekutieli"]
ADJUSTMENTS: tuple[Adjustment, ...] = get_args(Adjustment)


@dataclass(frozen=True)
class Haircut:
    """What is left of a Sharpe ratio once its p-value is adjusted for the number of trials.

    Attributes:
        method: the multiple-testing adjustment: "bonferroni", "holm", "benjamini-yekutieli", or
            "independent" for Šidák's correction, which is exact for independent trials.
        pvalue: the adjusted p-value, two-sided.
        sharpe: the haircut Sharpe ratio, which is the ratio whose p-value in a single test would be
            `pvalue`. It is annual if the original ratio was annual, and otherwise per period.
        haircut: the share of the original Sharpe ratio that the adjustment removes, from 0 to 1.
    """

    method: Adjustment | Literal["independent"]
    pvalue: float
    sharpe: float
    haircut: float


def adjustments(pvalues: list[float], trials: int) -> list[dict[Adjustment, float]]:
    """For each p-value, a mapping from the name of each adjustment to the adjusted p-value.

    Bonferroni's adjustment needs only the number of trials. The Holm and Benjamini-Yekutieli
    adjustments rank the p-values, so they are made only if p-values are known for more than half of
    the trials.
    """
    methods = ADJUSTMENTS if 2 * len(pvalues) > trials else ADJUSTMENTS[:1]
    columns = [adjust_pvalues(pvalues, method=method, trials=trials) for method in methods]
    return [dict(zip(methods, row)) for row in zip(*columns)]


def adjust_pvalues(
    pvalues: Iterable[SupportsFloat], *, method: Adjustment, trials: int | None = None
) -> list[float]:
    """What are these p-values after adjustment for multiple testing?

    The results are in the same order as `pvalues`. The index of a Series is ignored. With M trials,
    and p(i) the i-th smallest p-value, these are the formulas of Harvey and Liu (2015), each capped
    at 1:

        Bonferroni           M p(i)
        Holm                 the maximum over j <= i of (M - j + 1) p(j)
        Benjamini-Yekutieli  the minimum over j >= i of M c(M) p(j) / j, with c(M) = 1 + ... + 1/M

    Args:
        pvalues: one for each test, from 0 to 1: a list, a 1-D array or a Series.
        method: "bonferroni" or "holm", which control the family-wise error rate, or
            "benjamini-yekutieli", which controls the false discovery rate.
        trials: how many tests were run in all. A test that is not in `pvalues` counts as having a
            p-value of 1. Default: the number of `pvalues`.

    >>> adjust_pvalues([0.01, 0.02, 0.5], method="holm")
    [0.03, 0.04, 0.5]
    """
    one_of("method", method, ADJUSTMENTS)
    raw = _checked_pvalues(pvalues)
    total = total_trials(trials, len(raw))
    order = sorted(range(len(raw)), key=raw.__getitem__)
    ascending = [raw[position] for position in order]
    if method == "bonferroni":
        adjusted = [total * p for p in ascending]
    elif method == "holm":
        scaled = [(total - smaller_count) * p for smaller_count, p in enumerate(ascending)]
        adjusted = list(accumulate(scaled, max))  # none may fall below an earlier one
    else:
        factor = total * _harmonic(total)
        scaled = [factor * p / rank for rank, p in enumerate(ascending, 1)]
        adjusted = list(accumulate(reversed(scaled), min))[::-1]  # none may exceed a later one
    by_position = dict(zip(order, adjusted))
    return [min(1.0, by_position[position]) for position in range(len(raw))]


def _checked_pvalues(pvalues: Iterable[SupportsFloat]) -> list[float]:
    """The p-values as a list of floats. They must be a sequence of numbers from 0 to 1."""
    # A mapping or a frame is refused, because iterating over it yields its keys or column labels.
    # Labels such as 0 and 1 would then be mistaken for p-values.
    is_labelled = isinstance(pvalues, Mapping) or hasattr(type(pvalues), "columns")
    if is_labelled or isinstance(pvalues, Set) or not isinstance(pvalues, Iterable):
        raise InputError("Give the p-values as a list, a 1-D array or a Series.")
    values = [number("pvalues", p) for p in pvalues]
    if not all(0 <= p <= 1 for p in values):
        raise InputError("Every p-value must lie from 0 to 1.")
    return values


def _harmonic(count: int) -> float:
    """The harmonic number 1 + 1/2 + ... + 1/count."""
    # Only the first 100,000 terms are summed. The rest are approximated, to ten digits, by the
    # integral of 1/x, which is a logarithm.
    summed = min(count, 100_000)
    return math.fsum(1 / k for k in range(1, summed + 1)) + math.log((count + 0.5) / (summed + 0.5))


def pvalue_of_best(pvalue: float, trials: float) -> float:
    """Šidák's correction: the chance that any of `trials` independent p-values is this low."""
    # 1 - (1 - pvalue) ** trials, in a form that stays accurate for a tiny p-value
    return -math.expm1(trials * math.log1p(-pvalue)) if pvalue < 1 else 1.0


def haircut_at(
    method: Adjustment | Literal["independent"],
    pvalue: float,
    sharpe: float,
    error: float,
    degrees: float,
) -> Haircut:
    """The haircut that an adjusted two-sided p-value implies.

    `sharpe` is the ratio before the haircut, `error` is its standard error, and `degrees` is the
    degrees of freedom of its t statistic. The haircut Sharpe ratio is the ratio that would have
    `pvalue` in a single test.
    """
    # If the p-value underflows, the haircut is negligible, so the ratio is left as it is.
    adjusted_sharpe = error * critical_value(pvalue / 2, degrees) if pvalue > 1e-300 else sharpe
    return Haircut(method, pvalue, adjusted_sharpe, 1 - adjusted_sharpe / sharpe)


def haircut_sharpe(sharpe: float, *, periods: int, trials: int) -> Haircut:
    """What is the haircut Sharpe ratio of the best of `trials` independent tests?

    The two-sided p-value p of the observed ratio is adjusted to 1 - (1 - p)^trials. The haircut
    Sharpe ratio is the ratio that would have the adjusted p-value in a single test. The method is
    from Harvey and Liu (2015), and assumes i.i.d. normal returns.

    Args:
        sharpe: the best Sharpe ratio, per period and above 0.
        periods: the length of the record, in periods.
        trials: how many variants were tried.

    >>> round(haircut_sharpe(0.75 / 12**0.5, periods=240, trials=200).sharpe * 12**0.5, 2)
    0.32
    """
    error = 1 / math.sqrt(whole_number("periods", periods, 2))
    single_pvalue = 2 * upper_tail(number("sharpe", sharpe, above=0) / error)
    adjusted = pvalue_of_best(single_pvalue, whole_number("trials", trials, 1))
    return haircut_at("independent", adjusted, sharpe, error, math.inf)
