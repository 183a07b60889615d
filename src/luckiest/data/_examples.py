"""Synthetic sweeps (sets of strategy variants) for `luckiest example`.

The same seed always gives the same returns.
"""

from datetime import date, timedelta
from itertools import accumulate, product
from random import Random

from luckiest.data._names import numbered

CASES = ("equal", "edge")

_FAST, _SLOW = (2, 4, 7, 10, 15), (20, 30, 45, 70, 100, 150)
_DAYS = 2_000
_COST = 0.0002  # the cost per unit traded


def article_sweep(case: str, seed: int = 20260922) -> dict[str, list[float]]:
    """The daily returns used in the article "Your Best Backtest Is the Luckiest One You Tried".

    The sweep has 20 variants, each with 1,000 days. If `case` is "equal", all the variants have the
    same true mean. If `case` is "edge", the variant v07 has a higher true mean than the others.
    """
    random = Random(seed)
    sweep = {}
    for name in numbered(20):
        mean = 0.0009 if case == "edge" and name == "v07" else 0.0002
        sweep[name] = [round(random.gauss(mean, 0.01), 10) for _ in range(1000)]
    return sweep


def example_grid(seed: int = 0) -> dict[str, list[str] | list[float]]:
    """The daily returns of thirty moving-average crossovers on a synthetic market.

    The market's trends last about two months.
    """
    random, trend, market = Random(seed), 0.0, []
    for _ in range(max(_SLOW) + _DAYS):
        trend = 0.975 * trend + random.gauss(0, 0.0004)
        market.append(trend + random.gauss(0, 0.008))
    days = (date(2018, 1, 1) + timedelta(day) for day in range(2 * _DAYS))
    weekdays = [day.isoformat() for day in days if day.weekday() < 5]
    rules = {f"fast={f} slow={s}": _crossover(market, f, s) for f, s in product(_FAST, _SLOW)}
    return {"date": weekdays[:_DAYS], **rules}


def _crossover(market: list[float], fast: int, slow: int) -> list[float]:
    """The net returns of a moving-average crossover, with windows of `fast` and `slow` days.

    The rule is long when the fast average is above the slow average, and is short otherwise.
    """
    totals = list(accumulate(accumulate(market), initial=0.0))  # running sums of the log price

    def average(day: int, window: int) -> float:
        """The moving average of the log price over the `window` days before `day`."""
        return (totals[day] - totals[day - window]) / window

    returns, held = [], 0
    for day in range(len(market) - _DAYS, len(market)):
        position = 1 if average(day, fast) > average(day, slow) else -1
        returns.append(round(position * market[day] - _COST * abs(position - held), 6))
        held = position
    return returns
