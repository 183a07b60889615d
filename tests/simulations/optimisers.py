"""Seeded markets, trading rules with 3 or 15 parameters, and the searches that tune them."""

import warnings
from itertools import product

import numpy as np
import optuna

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)

OPTIMISERS = ["TPE", "CMA-ES", "NSGA", "hill climber"]
SIZES = [3, 15]
RULES = ["weights", "crossovers"]
MARKETS = ["normal", "fat tails", "volatility clusters", "drift"]
SKEWED_MARKETS = ["drift, left-skewed", "drift, right-skewed"]
DRIFT = 0.08  # a Sharpe ratio per period, or 1.3 a year


def market(kind, seed, periods, *, momentum=0.0):
    """Returns with a deviation near 1%. Without `momentum`, the past says nothing of the future."""
    random = np.random.default_rng([[*MARKETS, *SKEWED_MARKETS].index(kind), seed])
    if kind == "fat tails":
        returns = random.standard_t(4, periods) / np.sqrt(2)
    elif kind in SKEWED_MARKETS:  # a skewness of 1, either way
        returns = (random.gamma(4, size=periods) - 4) / (-2 if "left" in kind else 2)
    else:
        returns = random.standard_normal(periods)
    if kind == "volatility clusters":  # GARCH(1, 1) with weights 0.1 and 0.85
        variance = 1.0
        for row in range(periods):
            returns[row] *= np.sqrt(variance)
            variance = 0.05 + 0.1 * returns[row] ** 2 + 0.85 * variance
    if momentum:
        for row in range(3, periods):
            returns[row] += momentum * returns[row - 3 : row].sum()
    return (returns + DRIFT * kind.startswith("drift")) / 100


def backtester(returns, rule, size, *, long_only=False):
    """A function from `size` parameters, each between 0 and 1, to the rule's returns."""
    returns = np.asarray(returns)
    lagged = np.array([np.r_[np.zeros(lag), returns[:-lag]] for lag in range(1, size + 1)])
    prices = np.r_[np.zeros(121), returns.cumsum()[:-1]]  # as known before each period
    totals = prices.cumsum()

    def average(window):
        return (totals[120:] - totals[120 - window : -window]) / window

    def weights(point):
        """A position from a weighted sum of the last few returns."""
        return np.tanh(100 * (2 * point - 1) @ lagged)

    def crossovers(point):
        """Votes of moving-average crossovers, each with two windows and a neutral band."""
        votes = 0
        for fast, slow, band in point.reshape(-1, 3):
            gap = average(round(40**fast)) - average(round(2 * 60**slow))
            votes = votes + np.sign(gap) * (abs(gap) > band / 200)
        return votes / (size // 3)

    def backtest(point):
        position = {"weights": weights, "crossovers": crossovers}[rule](np.asarray(point))
        return (np.maximum(position, 0) if long_only else position) * returns

    return backtest


def sharpe(returns):
    deviation = returns.std(ddof=1)
    return float(returns.mean() / deviation) if deviation else 0.0


def optimise(optimiser, score, size, trials, seed):
    """Maximise `score(point)`, and return the best score."""
    if optimiser == "hill climber":
        return _climb(score, size, trials, seed)

    def objective(trial):
        return score(np.array([trial.suggest_float(f"x{i}", 0, 1) for i in range(size)]))

    study = optuna.create_study(direction="maximize", sampler=_sampler(optimiser, trials, seed))
    study.optimize(objective, n_trials=trials)
    return study.best_value


def _sampler(optimiser, trials, seed):
    if optimiser == "TPE":
        return optuna.samplers.TPESampler(seed=seed)
    if optimiser == "CMA-ES":
        return optuna.samplers.CmaEsSampler(seed=seed)
    # NSGA-III with 30 to a generation, as freqtrade has it; a short search needs smaller ones.
    return optuna.samplers.NSGAIIISampler(seed=seed, population_size=min(30, trials // 4))


def _climb(score, size, trials, seed):
    random = np.random.default_rng([99, seed])
    best_point = random.random(size)
    best = score(best_point)
    for _ in range(trials - 1):
        point = np.clip(best_point + random.normal(0, 0.12, size), 0, 1)
        if (value := score(point)) > best:
            best_point, best = point, value
    return best


def searched_sweep(optimiser, backtest, size, trials, seed):
    """The returns of every trial, in the order tried."""
    sweep = []

    def score(point):
        sweep.append(backtest(point))
        return sharpe(sweep[-1])

    optimise(optimiser, score, size, trials, seed)
    return np.array(sweep)


FIXED_KINDS = [
    "random",
    "random, sorted by a parameter",
    "sorted up",
    "sorted down",
    "sorted by profit",
    "grid",
    "climbing grid",
]


def fixed_sweep(kind, backtest, size, seed):
    """The returns of variants that were all chosen before any was run."""
    random = np.random.default_rng([98, seed])
    if "grid" in kind:
        return _grid(backtest, size, random, is_climbing=kind == "climbing grid")
    points = random.random((random.choice([40, 100, 200]), size))
    if kind == "random, sorted by a parameter":
        points = points[points[:, random.integers(size)].argsort()]
    sweep = [backtest(point) for point in points]
    if kind.startswith("sorted"):
        key = np.sum if kind == "sorted by profit" else sharpe
        sweep.sort(key=key, reverse=kind == "sorted down")
    return np.array(sweep)


def _grid(backtest, size, random, *, is_climbing):
    shapes = [(60,), (10, 10), (20, 5), (4, 25), (5, 5, 5), (8, 4, 3), (3, 6, 8), (3, 3, 3, 4)]
    shapes = [shape for shape in shapes if len(shape) <= size]
    shape = shapes[random.integers(len(shapes))]
    varied, point = random.permutation(size)[: len(shape)], random.random(size)
    sweep = []
    for values in product(*(np.linspace(0.02, 0.98, steps) for steps in shape)):
        point[varied] = values
        sweep.append(backtest(point))
    slabs = np.array(sweep).reshape(shape[0], -1, len(sweep[0]))
    if is_climbing:  # run the outer parameter the better way, and let costs fall along it
        half = shape[0] // 2
        if slabs[:half].mean() > slabs[-half:].mean():
            slabs = slabs[::-1]
        costs = np.linspace(random.uniform(0, 0.15), 0, shape[0])
        slabs = slabs - costs[:, None, None] * abs(slabs).mean(axis=2, keepdims=True)
    return slabs.reshape(len(sweep), -1)
