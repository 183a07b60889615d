"""A real Optuna study, from its first trial to a verdict. THE MARKETS ARE SYNTHETIC.

pip install optuna && python examples/optuna_study.py

The same rule is tuned on two markets: one of pure noise, and one in which moves tend to go on.
"""

import math
import tempfile
from datetime import date, timedelta
from random import Random

import optuna

from luckiest import Ledger, audit

DAYS = [date(2020, 1, 1) + timedelta(day) for day in range(1827)]
LAGS = 10


def market(momentum):
    random, moves = Random(0), [0.0]
    for _ in DAYS:
        moves.append(momentum * moves[-1] + random.gauss(0, 0.01))
    return moves[1:]


def research(moves, path, trials=60):
    def backtest(trial):
        """Trade on a weighted sum of the last few days' moves."""
        weights = [trial.suggest_float(f"lag {lag}", -1, 1) for lag in range(1, LAGS + 1)]
        returns = [0.0] * LAGS  # no position until there are enough days to look back on
        for day in range(LAGS, len(DAYS)):
            signal = sum(weight * moves[day - lag] for lag, weight in enumerate(weights, 1))
            returns.append(math.tanh(100 * signal) * moves[day])
        return DAYS, returns

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    ledger = Ledger(path, unseen="2023-07-01..")
    study.optimize(ledger.objective(backtest, sweep="lags"), n_trials=trials)
    return audit(ledger, annualise=365)


def main():
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        noise = research(market(0), f"{folder}/noise.db")
        trend = research(market(0.25), f"{folder}/trend.db")
    print(noise, trend, sep="\n\n")
    return noise, trend


if __name__ == "__main__":
    main()
