"""How far each forecast of the winner's Sharpe ratio misses, as the tables in docs/forecast.md.

python tests/simulations/forecasts.py FRENCH.csv BINANCE.csv [WORLDS [FIRST_SEED]]

It exits with 1 if a figure misses its bound. `real_sweeps.py` describes the two files.
"""

import math
import sys
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

from real_sweeps import families, other_families
from worlds import world

from luckiest import compare
from luckiest.comparison import Winner
from luckiest.sharpe import sharpe_ratio

YEAR, DAYS = 252, 1000
RESAMPLES = 199  # the forecast uses none, and the interval needs few
GRID = list(product(range(-3, 4), repeat=2))
FORECASTS = {
    "backtest": lambda winner: winner.sharpe,
    "corrected": lambda winner: winner.corrected,
    "half": lambda winner: winner.sharpe / 2,
    "zero": lambda winner: 0.0,
    "expected": lambda winner: winner.expected,
}


class Outcome(NamedTuple):
    winner: Winner
    target: float  # the true annual Sharpe ratio, or the one in the next window
    noise: float = 0.0  # the standard error of the target itself


def outcome_in(noise, truths, *, shown=None):
    """Give series of deviation 1% these annual Sharpe ratios, and show `compare` the best few."""
    sweep = [[x + truth / YEAR**0.5 / 100 for x in series] for series, truth in zip(noise, truths)]
    kept = range(len(sweep))
    if shown:
        kept = sorted(kept, key=lambda i: sharpe_ratio(sweep[i]))[-shown:]
    variants = {str(i): sweep[i] for i in kept}
    winner = compare(
        variants, annualise=YEAR, trials=len(sweep), resamples=RESAMPLES, search="fixed"
    ).winner
    return Outcome(winner, truths[int(winner.name)])


def fixed(truths, seed, *, kind="normal", shown=None):
    return outcome_in(world(kind, seed, variants=len(truths), periods=DAYS), truths, shown=shown)


def scattered(seed, *, shown=None):
    random = Random(f"truths/{seed}")
    return fixed([random.gauss(0, 0.5) for _ in range(50)], seed, shown=shown)


def grid(surface, seed):
    """Each step along either side of the grid multiplies the correlation by 0.9."""
    noise = dict(zip(GRID, world("normal", seed, variants=len(GRID), periods=DAYS)))
    for step_x, step_y in ((1, 0), (0, 1)):
        for x, y in GRID:
            if neighbour := noise.get((x - step_x, y - step_y)):
                noise[x, y] = [0.9 * a + 0.19**0.5 * b for a, b in zip(neighbour, noise[x, y])]
    return outcome_in(noise.values(), [surface(x * x + y * y) for x, y in GRID])


WORLDS = {
    "50 at 0": partial(fixed, [0] * 50),
    "20 at 0.32": partial(fixed, [0.32] * 20),
    "50 at 1.5": partial(fixed, [1.5] * 50),
    "50 spread with deviation 0.5": scattered,
    "one at 1.43 among 19 at 0.32": partial(fixed, [1.43] + [0.32] * 19),
    "one at 2.5 among 49 at 0": partial(fixed, [2.5] + [0] * 49),
    "7 x 7 grid at 0": partial(grid, lambda squared_radius: 0),
    "grid, a slope from 0 up to 1": partial(grid, lambda squared_radius: 1 - squared_radius / 18),
    "grid, one bump of 1.5": partial(
        grid, lambda squared_radius: 1.5 / math.e ** (squared_radius / 2)
    ),
}
OTHER_WORLDS = {
    "a lone variant at 1": partial(fixed, [1]),
    "one at 1 and one at 0": partial(fixed, [1, 0]),
    "20 at 0, 24-bar overlap": partial(fixed, [0] * 20, kind="24-bar overlap"),
    "20 at 0, about 5 trades": partial(fixed, [0] * 20, kind="about 5 trades"),
    "50 at 0, best 1 shown": partial(fixed, [0] * 50, shown=1),
    "50 at 0, best 10 shown": partial(fixed, [0] * 50, shown=10),
    "50 spread, best 1 shown": partial(scattered, shown=1),
}


def outcome_of(case):
    winner = compare(
        case.past, annualise=case.annualise, resamples=RESAMPLES, search="fixed"
    ).winner
    future = case.future[winner.name]
    noise = math.sqrt(case.annualise / len(future))
    return Outcome(winner, sharpe_ratio(future, annualise=case.annualise), noise)


def score(outcomes):
    """The mean square error of each forecast, and how often each range holds the target."""
    scores = {
        name: fmean((forecast(winner) - target) ** 2 for winner, target, _ in outcomes)
        for name, forecast in FORECASTS.items()
    }
    scores["interval"] = fmean(
        winner.low <= target <= winner.high for winner, target, _ in outcomes
    )
    scores["uncertainty"] = fmean(
        abs(winner.expected - target) <= 1.645 * math.hypot(winner.uncertainty, noise)
        for winner, target, noise in outcomes
    )
    return scores


def error_ratio(scores, rival):
    return math.sqrt(scores["expected"] / scores[rival])


def table(title, groups, ranges):
    """Print a row for each group of outcomes, and one in which each group weighs the same."""
    columns = ["cases", *FORECASTS, "expected / corrected", *ranges]
    print(f"\n| {title} | {' | '.join(columns)} |\n| --- |{' ---: |' * len(columns)}")

    def show(name, cases, scores):
        cells = [f"{math.sqrt(scores[forecast]):.2f}" for forecast in FORECASTS]
        cells += [f"{error_ratio(scores, 'corrected'):.2f}"]
        cells += [f"{scores[column]:.0%}" for column in ranges]
        print(f"| {name} | {cases:,} | {' | '.join(cells)} |", flush=True)

    rows, cases = {}, 0
    for name, outcomes in groups:
        rows[name] = score(outcomes)
        cases += len(outcomes)
        show(name, len(outcomes), rows[name])
    pooled = {column: fmean(row[column] for row in rows.values()) for column in rows[name]}
    show("pooled", cases, pooled)
    return rows, pooled


def simulated_table(title, worlds, seeds):
    groups = ((name, list(map(draw, seeds))) for name, draw in worlds.items())
    return table(title, groups, ["interval", "uncertainty"])


def real_table(title, cases_by_family):
    """The interval is for the true ratio, which real prices do not reveal, so it has no column."""
    groups = ((name, list(map(outcome_of, cases))) for name, cases in cases_by_family.items())
    return table(title, groups, ["uncertainty"])


def main(french_path, binance_path, worlds=400, first_seed=10_000):
    seeds = range(int(first_seed), int(first_seed) + int(worlds))
    real, real_pooled = real_table("Real sweeps", families(french_path, binance_path))
    other_real, _ = real_table("Other real sweeps", other_families(french_path, binance_path))
    simulated, simulated_pooled = simulated_table("Simulated worlds", WORLDS, seeds)
    other_simulated, _ = simulated_table("Other worlds", OTHER_WORLDS, seeds)

    misses = []
    print()
    for name, pooled in (("real", real_pooled), ("simulated", simulated_pooled)):
        to_corrected, to_half = error_ratio(pooled, "corrected"), error_ratio(pooled, "half")
        print(f"Pooled {name} error: {to_corrected:.2f} of corrected's, {to_half:.2f} of half's")
        if to_corrected > 0.75 or to_half >= 1:
            misses.append(f"pooled {name} error")
    for name, scores in (real | other_real | simulated | other_simulated).items():
        if error_ratio(scores, "corrected") > 1.5:
            misses.append(f"error in {name}")
    for name, scores in (simulated | other_simulated).items():
        if scores["interval"] < 0.88:
            misses.append(f"interval in {name}")
    print("Outside their bounds:", misses or "none")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 3 <= len(sys.argv) <= 5 else __doc__)
