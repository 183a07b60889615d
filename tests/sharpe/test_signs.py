"""Telling an optimiser's trials from a fixed sweep, by their order alone."""

from itertools import product
from random import Random
from statistics import fmean

import pytest

from luckiest import sharpe_ratio, sharpe_report

SEEDS = range(8)


def backtester(seed, size, periods=120):
    """Weights on signals of pure noise."""
    random = Random(f"signals/{seed}")
    rows = [[random.gauss(0, 0.01) for _ in range(size)] for _ in range(periods)]
    return lambda weights: [sum(w * x for w, x in zip(weights, row)) for row in rows]


def climb(seed, size=10, trials=60, periods=120):
    random, backtest = Random(seed), backtester(seed, size, periods)
    best = [random.gauss(0, 1) for _ in range(size)]
    sweep = [backtest(best)]
    best_score = sharpe_ratio(sweep[0])
    for _ in range(trials - 1):
        weights = [weight + random.gauss(0, 0.4) for weight in best]
        sweep.append(backtest(weights))
        if (score := sharpe_ratio(sweep[-1])) > best_score:
            best, best_score = weights, score
    return sweep


def random_sweep(seed):
    random, backtest = Random(seed), backtester(seed, 5)
    return [backtest([random.gauss(0, 1) for _ in range(5)]) for _ in range(50)]


def is_flagged(sweep):
    return sharpe_report(sweep, rows="variants").search == "adaptive"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_hill_climb_is_recognised(seed):
    assert is_flagged(climb(seed))


def test_it_is_recognised_in_a_long_history_and_among_flat_trials():
    sweep = climb(0, periods=700)
    sweep[::7] = [[0.0] * 700] * len(sweep[::7])
    assert is_flagged(sweep)


def test_a_search_that_starts_at_its_peak_is_known_by_its_crowding():
    random, backtest = Random(0), backtester(0, 10)
    peak = [fmean(backtest([row == at for row in range(10)])) * 1000 for at in range(10)]
    near = [[weight + random.gauss(0, 0.4) for weight in peak] for _ in range(50)]
    assert is_flagged([backtest(weights) for weights in [peak, *near]])


@pytest.mark.parametrize("seed", SEEDS)
def test_random_and_sorted_sweeps_are_fixed(seed):
    sweep = random_sweep(seed)
    assert not is_flagged(sweep)
    for key, reverse in product([sharpe_ratio, sum], [False, True]):
        assert not is_flagged(sorted(sweep, key=key, reverse=reverse))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_grid_whose_score_climbs_is_fixed(seed):
    backtest, steps = backtester(seed, 3), [step / 4 for step in range(8)]
    sweep = [[x + a / 400 for x in backtest([1, a, b])] for a, b in product(steps, steps)]
    assert fmean(map(sharpe_ratio, sweep[32:])) > fmean(map(sharpe_ratio, sweep[:32]))
    assert not is_flagged(sweep)


def test_too_few_trials_and_mere_copies_show_nothing():
    sweep = climb(0)
    assert not is_flagged(sweep[:11])
    assert not is_flagged([sweep[0]] * 30)
