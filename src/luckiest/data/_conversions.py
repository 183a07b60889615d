"""Formulas that turn one series of prices, profits, totals or rates into each period's return.

A *level* is a price or an account's equity. *Flows* are deposits and withdrawals. A missing value
is NaN.
"""

import math
from collections.abc import Iterable
from itertools import accumulate, chain
from math import isnan, nan

from luckiest._core import (
    InputError,
    Option,
    quoted,
)
from luckiest.data._cells import Floats, are_finite_and_moderate, floats, known
from luckiest.data._kinds import (
    changes,
)
from luckiest.data._table import Place

_MAX_RATE_AS_FRACTION = 0.5  # an annual rate above this is assumed to be written in percent


def increments(totals: Floats, divisor: float | None) -> Floats:
    """Each period's gain or loss, recovered from a running total that starts at 0.

    For a summed total, `divisor` is None, and the gain is the change in the total. For a compounded
    total, `divisor` is the value that stands for 100%, such as 1 for fractions or 100 for percent.
    The gain is then

        (total - previous total) * divisor / (divisor + previous total)
    """
    pairs = zip(totals, _previous_values(totals, 0.0))
    if divisor is None:
        return floats([total - last for total, last in pairs])
    return floats(
        [
            (total - last) * divisor / (divisor + last) if divisor + last > 0 else 0.0
            for total, last in pairs
        ]
    )


def _previous_values(values: Floats, start: float) -> Iterable[float]:
    """For each row, the latest earlier value that is not missing, or `start` if there is none."""
    if are_finite_and_moderate(values):  # a quick test that rules out missing values
        return chain([start], values)
    return accumulate(values, lambda last, value: last if isnan(value) else value, initial=start)


def returns_from_profits(profits: Iterable[float], capital: float) -> Floats:
    """Each profit divided by the balance before it, where the balance starts at `capital`.

    Once the balance has fallen to 0 or below, all later returns are 0.
    """
    returns, balance = [], capital
    for profit in profits:
        returns.append(profit / balance if balance > 0 else 0.0)
        if balance > 0 and profit == profit:  # not NaN
            balance += profit
    return floats(returns)


def returns_from_prices(prices: Floats) -> Floats:
    """The return to each price from the latest earlier price that is not missing.

    The first return is missing. After a price of 0 or less, the return is 0.
    """
    pairs = zip(prices, _previous_values(prices, nan))
    return floats([0.0 if last <= 0 else price / last - 1 for price, last in pairs])


def returns_from_logs(name: str, logs: Floats) -> Floats:
    """Simple returns from log returns."""
    if max(known(logs), default=0) > 200:
        raise InputError(
            f"{quoted(name)} is too large for log returns. Leave out ", Option("log", True), "."
        )
    return floats(list(map(math.expm1, logs)))


def annual_to_per_period(name: str, annual: Floats, periods_a_year: float) -> Floats:
    """Each period's return from an annual rate: (1 + rate)^(1 / periods_a_year) - 1."""
    if max(map(abs, known(annual)), default=0) > _MAX_RATE_AS_FRACTION:
        raise InputError(f"{quoted(name)} seems to be in percent. Write 4% a year as 0.04 or 4%.")
    return floats([math.expm1(math.log1p(rate) / periods_a_year) for rate in annual])


def without_flows(name: str, levels: Floats, flows: Floats, place: Place) -> Floats:
    """The equity curve with the effect of the flows removed, rescaled to start at 1.

    The returns of this curve are the account's time-weighted returns. A row's level includes that
    row's flow, so in each row the curve is multiplied by (level - flow) / previous level.

    `place(row)` describes a row for an error message, as in "line 12".
    """
    _refuse_cumulative_flows(name, levels, flows)
    # `paid` is the sum of the flows since the last row that had a level.
    curve, value, last_level, paid = [], 1.0, nan, 0.0
    for row, (level, flow) in enumerate(zip(levels, flows)):
        if not isnan(flow):  # a blank means that nothing was paid
            paid += flow
        if level != level:  # NaN
            curve.append(nan)
            continue
        if last_level > 0:
            if paid and level <= paid:
                raise InputError(
                    f"{quoted(name)} is {level:g} at {place(row)}, no more than the {paid:g} just"
                    " paid in. A row's equity must include its flow. Correct the equity or the"
                    " flow."
                )
            value *= (level - paid) / last_level
        curve.append(value)
        last_level, paid = level, 0.0
    return floats(curve)


def _refuse_cumulative_flows(name: str, levels: Floats, flows: Floats) -> None:
    """Refuse flows that are the total paid in so far, rather than each row's own payment.

    The flows are read in both ways. A reading's *misfit* is the movement in the balance that it
    fails to explain:

        as payments:  sum of |change in balance - flow|
        as a total:   sum of |change in balance - change in flow|

    The flows are refused if the first misfit is over three times the second. This test is run only
    if the flow is positive in every row after the first, as a total paid in would be.
    """
    rows = [(level, flow) for level, flow in zip(levels, flows) if not isnan(level + flow)]
    if len(rows) < 3 or any(flow <= 0 for _, flow in rows[1:]):
        return
    balances, paid = zip(*rows)
    as_payments = sum(abs(step - flow) for step, flow in zip(changes(balances), paid[1:]))
    as_total = sum(abs(step - flow) for step, flow in zip(changes(balances), changes(paid)))
    if as_payments > 3 * as_total:
        raise InputError(
            f"The flows look like the total paid in so far, since {quoted(name)} does not rise by"
            " those amounts. Save a column of each row's own payment, which is the change in that"
            " total, and name it with ",
            Option("flows"),
            ".",
        )
