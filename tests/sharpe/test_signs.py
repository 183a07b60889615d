"""Telling an optimiser's trials from a fixed sweep, by their order alone."""

from itertools import accumulate, product
from random import Random
from statistics import fmean

import pytest
from worlds import world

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


def evolve(seed, size=15, generations=8):
    """Each generation is drawn around the average of the last one's better half."""
    random, backtest = Random(seed), backtester(seed, size)
    centre, sweep = [0.0] * size, []
    for _ in range(generations):
        points = [[weight + random.gauss(0, 1) for weight in centre] for _ in range(12)]
        sweep += map(backtest, points)
        points.sort(key=lambda point: sharpe_ratio(backtest(point)))
        centre = [fmean(weights) for weights in zip(*points[6:])]
    return sweep


def random_points(seed):
    random = Random(seed)
    return [[random.gauss(0, 1) for _ in range(5)] for _ in range(50)]


def is_flagged(sweep):
    return sharpe_report(sweep, rows="variants").search == "adaptive"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_hill_climb_is_recognised(seed):
    assert is_flagged(climb(seed))


@pytest.mark.parametrize("seed", SEEDS)
def test_an_evolving_population_is_recognised(seed):
    assert is_flagged(evolve(seed))


def test_a_search_is_recognised_from_a_sample_of_its_trials():
    assert is_flagged(climb(0, trials=400))


def test_it_is_recognised_in_a_long_history_and_among_flat_trials():
    sweep = climb(0, periods=700)
    sweep[::7] = [[0.0] * 700] * len(sweep[::7])
    assert is_flagged(sweep)


def test_a_search_that_starts_at_its_peak_is_known_by_following_the_leader():
    random, backtest = Random(0), backtester(0, 10)
    peak = [fmean(backtest([row == at for row in range(10)])) * 1000 for at in range(10)]
    near = [[weight + random.gauss(0, 0.4) for weight in peak] for _ in range(50)]
    assert is_flagged([backtest(weights) for weights in [peak, *near]])


@pytest.mark.parametrize("seed", SEEDS)
def test_random_and_sorted_sweeps_are_fixed(seed):
    sweep = list(map(backtester(seed, 5), random_points(seed)))
    assert not is_flagged(sweep)
    for key, reverse in product([sharpe_ratio, sum], [False, True]):
        assert not is_flagged(sorted(sweep, key=key, reverse=reverse))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_grid_whose_score_climbs_is_fixed(seed):
    backtest, steps = backtester(seed, 3), [step / 4 for step in range(8)]
    sweep = [[x + a / 400 for x in backtest([1, a, b])] for a, b in product(steps, steps)]
    assert fmean(map(sharpe_ratio, sweep[32:])) > fmean(map(sharpe_ratio, sweep[:32]))
    assert not is_flagged(sweep)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_sweep_sorted_by_the_parameter_that_matters_is_fixed(seed):
    backtest = backtester(seed, 5)
    sweep = [[x + point[0] / 400 for x in backtest(point)] for point in sorted(random_points(seed))]
    assert fmean(map(sharpe_ratio, sweep[25:])) > fmean(map(sharpe_ratio, sweep[:25]))
    assert not is_flagged(sweep)


@pytest.mark.parametrize("kind", ["near-copies", "correlated 0.9", "premium with about 5 crashes"])
def test_variants_that_owe_nothing_to_each_other_are_fixed(kind):
    assert not any(is_flagged(world(kind, seed)) for seed in range(10_000, 10_010))


def test_unrelated_variants_are_fixed_even_if_their_scores_climb():
    sweep = world("normal", 10_000, variants=40, periods=250)
    assert not is_flagged([[x + at / 20_000 for x in series] for at, series in enumerate(sweep)])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_grid_of_moving_averages_is_fixed(seed):
    (market,) = world("normal", seed, variants=1, periods=400)
    prices = list(accumulate(market))

    def crossover(fast, slow):
        gaps = (fmean(prices[t - fast : t]) - fmean(prices[t - slow : t]) for t in range(120, 400))
        return [x if gap > 0 else -x for gap, x in zip(gaps, market[120:])]

    windows = product([2, 5, 10, 15, 20], [30, 40, 50, 60, 90, 120])
    assert not is_flagged([crossover(fast, slow) for fast, slow in windows])


def test_too_few_trials_and_mere_copies_show_nothing():
    sweep = climb(0)
    assert not is_flagged(sweep[:11])
    assert not is_flagged([sweep[0]] * 30)
