"""P-values adjusted for many tests, and the Sharpe ratios that they leave (Harvey and Liu 2015)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from luckiest._core import InputError, number, one_of, total_trials, whole_number
from luckiest._numerics import critical_value, upper_tail

METHODS = ("bonferroni", "holm", "benjamini-yekutieli")


@dataclass(frozen=True)
class Haircut:
    """A two-sided p-value adjusted by `method`, and the Sharpe ratio that a lone test with that
    p-value would have shown. `haircut` is the share of the raw ratio that is lost."""

    method: str
    pvalue: float
    sharpe: float
    haircut: float


def adjust_pvalues(
    pvalues: Sequence[float], *, method: str, trials: int | None = None
) -> list[float]:
    """What are these p-values worth, given that `trials` tests were run?

    `method` is "bonferroni", "holm" or "benjamini-yekutieli". Trials that are not listed count as
    having found nothing. Harvey and Liu (2015).

    >>> adjust_pvalues([0.01, 0.02, 0.5], method="holm")
    [0.03, 0.04, 0.5]
    """
    one_of("method", method, METHODS)
    if not all(0 <= number("pvalues", p) <= 1 for p in pvalues):
        raise InputError("Every p-value must lie from 0 to 1.")
    total = total_trials(trials, len(pvalues))
    order = sorted(range(len(pvalues)), key=lambda i: pvalues[i])
    ranked = [pvalues[i] for i in order]
    if method == "bonferroni":
        adjusted = [total * p for p in ranked]
    elif method == "holm":
        adjusted = list(accumulate([(total - i) * p for i, p in enumerate(ranked)], max))
    else:
        scale = total * _harmonic(total)
        scaled = [scale * p / rank for rank, p in enumerate(ranked, 1)]
        adjusted = list(accumulate(reversed(scaled), min))[::-1]
    return [min(1.0, p) for _, p in sorted(zip(order, adjusted))]


def _harmonic(count: int) -> float:
    summed = min(count, 100_000)  # beyond this the integral is right to ten digits
    return math.fsum(1 / k for k in range(1, summed + 1)) + math.log((count + 0.5) / (summed + 0.5))


def pvalue_of_best(pvalue: float, tries: float) -> float:
    """The chance that at least one of so many independent tries does this well."""
    return -math.expm1(tries * math.log1p(-pvalue)) if pvalue < 1 else 1.0


def cut(method: str, sharpe: float, error: float, pvalue: float, degrees: float) -> Haircut:
    # A p-value that underflows leaves a cut too small to see.
    left = error * critical_value(pvalue / 2, degrees) if pvalue > 1e-300 else sharpe
    return Haircut(method, pvalue, left, 1 - left / sharpe)


def haircut_sharpe(sharpe: float, *, periods: int, trials: int) -> Haircut:
    """What is left of the best positive per-period Sharpe ratio of `trials` independent tests?

    With normal tails and independent periods. Harvey and Liu (2015).

    >>> round(haircut_sharpe(0.75 / 12**0.5, periods=240, trials=200).sharpe * 12**0.5, 2)
    0.32
    """
    error = 1 / math.sqrt(whole_number("periods", periods, 2))
    alone = 2 * upper_tail(number("sharpe", sharpe, above=0) / error)
    adjusted = pvalue_of_best(alone, whole_number("trials", trials, 1))
    return cut("independent", sharpe, error, adjusted, math.inf)
