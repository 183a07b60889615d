"""A seeded grid of moving-average rules with dates, to show every part of an audit."""

from datetime import date, timedelta
from itertools import accumulate, product
from random import Random

_FAST, _SLOW = (2, 4, 7, 10, 15), (20, 30, 45, 70, 100, 150)
_DAYS = 2_000
_COST = 0.0002  # of each unit traded


def example_grid(seed: int = 0) -> dict[str, list[str] | list[float]]:
    """Thirty rules on one synthetic market, whose trends are real and last about two months."""
    random, trend, moves = Random(seed), 0.0, []
    for _ in range(max(_SLOW) + _DAYS):
        trend = 0.975 * trend + random.gauss(0, 0.0004)
        moves.append(trend + random.gauss(0, 0.008))
    days = (date(2018, 1, 1) + timedelta(day) for day in range(2 * _DAYS))
    weekdays = [day.isoformat() for day in days if day.weekday() < 5]
    rules = {f"fast={f} slow={s}": _crossover(moves, f, s) for f, s in product(_FAST, _SLOW)}
    return {"date": weekdays[:_DAYS], **rules}


def _crossover(moves: list[float], fast: int, slow: int) -> list[float]:
    """Long while the fast average is above the slow one, and short otherwise."""
    totals = list(accumulate(accumulate(moves), initial=0.0))  # of the log price

    def average(day: int, window: int) -> float:
        """Of the prices before `day`."""
        return (totals[day] - totals[day - window]) / window

    returns, held = [], 0
    for day in range(len(moves) - _DAYS, len(moves)):
        position = 1 if average(day, fast) > average(day, slow) else -1
        returns.append(round(position * moves[day] - _COST * abs(position - held), 6))
        held = position
    return returns
