"""Sweeps of trading rules on real prices, cut into pairs of a past window and the one after it.

The two files are Kenneth R. French's "49 Industry Portfolios" (monthly, CSV), and hourly closes of
Binance perpetual futures, with a column of times and then one column a coin. No rule pays costs,
and each decides on prices that were known before the period that it trades.
"""

import csv
from itertools import accumulate, combinations, groupby, pairwise, product
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

MONTHS_IN_WINDOW, MONTHS_IN_STEP = 120, 12
DAYS_IN_WINDOW, DAYS_IN_STEP = 365, 60


class Case(NamedTuple):
    """Two windows of one sweep. Each maps a variant's name to its returns."""

    past: dict
    future: dict
    annualise: int


def families(french_path, binance_path):
    """The four families that the forecast's constants were chosen on, each as a list of cases."""
    industries = read_industries(french_path, "Average Value Weighted Returns -- Monthly")
    coins = read_coins(binance_path)
    return {
        "36 moving-average rules on each coin": _daily_cases(map(moving_averages, coins)),
        "48 momentum rules across industries": _monthly_cases(momentum(industries)),
        "each industry less the average": _monthly_cases(less_the_average(industries)),
        "80 long-short pairs of industries": _monthly_cases(pairs(industries)),
    }


def other_families(french_path, binance_path):
    """Families that had no part in the choice of the constants."""
    industries = read_industries(french_path, "Average Equal Weighted Returns -- Monthly")
    coins = read_coins(binance_path)
    return {
        "24 one-hour slots of each coin": _daily_cases(map(hours_of_the_day, coins)),
        "20 dip-buying rules on each coin": _daily_cases(map(dip_buying, coins)),
        "trend following in each industry": _monthly_cases(trend_following(industries)),
    }


def read_industries(path, title):
    """Monthly returns from the table under `title`, for the industries with a whole history."""
    lines = [line.strip() for line in Path(path).read_text().splitlines()]
    start = lines.index(title) + 1
    header, *rows = csv.reader(lines[start : lines.index("", start)])
    columns = list(zip(*rows))
    percents = {name.strip(): list(map(float, c)) for name, c in zip(header[1:], columns[1:])}
    return {name: [x / 100 for x in c] for name, c in percents.items() if min(c) > -99}


def read_coins(path):
    """For each coin, the time of each of its hours, as text, and the closes."""
    header, *rows = csv.reader(Path(path).read_text().splitlines())
    return [
        tuple(zip(*[(row[0], float(row[column])) for row in rows if row[column]]))
        for column in range(1, len(header))
    ]


def momentum(industries):
    """Buy the industries that did best over some months, and sell those that did worst."""
    months = list(zip(*industries.values()))
    totals = list(zip(*[accumulate(series, initial=0) for series in industries.values()]))
    sweep = {}
    for lookback, skip in product((1, 3, 6, 9, 12, 24), (0, 1)):
        ranked = []  # each month's returns, from the past loser's to the past winner's
        for month in range(25, len(months)):
            late, early = totals[month - skip], totals[month - skip - lookback]
            gains = [end - start for end, start in zip(late, early)]
            ranked.append([value for _, value in sorted(zip(gains, months[month]))])
        for held in (3, 5, 8, 12):
            name = f"{lookback} months, skip {skip}, hold {held}"
            sweep[name] = [fmean(row[-held:]) - fmean(row[:held]) for row in ranked]
    return sweep


def less_the_average(industries):
    average = list(map(fmean, zip(*industries.values())))
    return {name: _less(series, average) for name, series in industries.items()}


def pairs(industries):
    random = Random(0)
    chosen = [random.sample(pair, 2) for pair in random.sample([*combinations(industries, 2)], 80)]
    return {
        f"{long} - {short}": _less(industries[long], industries[short]) for long, short in chosen
    }


def trend_following(industries):
    """Long an industry after a year's gain, and short after a year's loss."""
    return {
        name: [_sign(sum(series[t - 12 : t])) * series[t] for t in range(12, len(series))]
        for name, series in industries.items()
    }


def moving_averages(coin):
    """Long while the fast average of hourly closes is above the slow one, and otherwise short."""
    _, closes = coin
    fast, slow = (4, 8, 12, 24, 36, 48), (72, 120, 168, 240, 480, 720)
    averages = {hours: _moving_average(closes, hours) for hours in fast + slow}
    positions = {
        f"{short}/{long}": list(map(_sign, _less(averages[short], averages[long])))
        for short, long in product(fast, slow)
    }
    return _daily_returns(coin, positions)


def hours_of_the_day(coin):
    """Long for one hour of each day."""
    times, _ = coin
    hours = [int(time[11:13]) for time in times]
    return _daily_returns(coin, {f"{h}:00": [hour == h for hour in hours] for h in range(24)})


def dip_buying(coin):
    """Long while the close is some way below its moving average."""
    _, closes = coin
    positions = {}
    for hours in (6, 12, 24, 72, 168):
        average = _moving_average(closes, hours)
        for dip in (0.005, 0.01, 0.02, 0.03):
            positions[f"{dip:.1%} below {hours}"] = [
                close < mean * (1 - dip) for close, mean in zip(closes, average)
            ]
    return _daily_returns(coin, positions)


def _moving_average(closes, hours):
    """Over the hours so far, until there are enough."""
    totals = list(accumulate(closes, initial=0))
    return [(totals[t] - totals[max(0, t - hours)]) / min(t, hours) for t in range(1, len(totals))]


def _daily_returns(coin, positions):
    """A position earns the next hour's return. The first month warms the averages up."""
    times, closes = coin
    moves = [late / early - 1 for early, late in pairwise(closes)]
    days = [list(hours) for _, hours in groupby(range(len(moves)), lambda t: times[t + 1][:10])]
    return {
        name: [sum(held[t] * moves[t] for t in day) for day in days[31:-1]]
        for name, held in positions.items()
    }


def _daily_cases(sweeps):
    return [case for sweep in sweeps for case in _cases(sweep, DAYS_IN_WINDOW, DAYS_IN_STEP, 365)]


def _monthly_cases(sweep):
    return _cases(sweep, MONTHS_IN_WINDOW, MONTHS_IN_STEP, 12)


def _cases(sweep, window, step, annualise):
    def window_from(start):
        return {name: series[start : start + window] for name, series in sweep.items()}

    periods = len(next(iter(sweep.values())))
    starts = range(0, periods - 2 * window + 1, step)
    return [Case(window_from(start), window_from(start + window), annualise) for start in starts]


def _less(first, second):
    return [a - b for a, b in zip(first, second)]


def _sign(value):
    return 1 if value > 0 else -1
