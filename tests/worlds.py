"""Seeded sweeps of worthless variants, of each kind that breaks a textbook test.

Every series has mean 0 and a deviation near 1%, so `edge` is close to a Sharpe ratio per period.
"""

import math
from itertools import accumulate
from random import Random


def _normal(random, periods):
    return [random.gauss(0, 1) for _ in range(periods)]


def _student(random, periods):
    return [random.gauss(0, 1) / math.sqrt(random.gammavariate(2, 1)) for _ in range(periods)]


def _skewed(random, periods):
    return [1 - random.expovariate(1) for _ in range(periods)]


def _clustered(random, periods):
    """GARCH(1, 1) with weights 0.1 and 0.85."""
    variance, values = 1.0, []
    for shock in _normal(random, periods + 100):
        values.append(shock * math.sqrt(variance))
        variance = 0.05 + 0.1 * values[-1] ** 2 + 0.85 * variance
    return values[100:]


def _autoregressive(random, periods):
    values = accumulate(_normal(random, periods + 20), lambda last, shock: 0.3 * last + shock)
    return [value * math.sqrt(0.91) for value in values][20:]


def _overlapping(random, periods):
    running = list(accumulate(_normal(random, periods + 24)))
    return [(late - early) / math.sqrt(24) for early, late in zip(running, running[24:])]


def _sparse(draw):
    def sparse(random, periods):
        return [x / math.sqrt(0.3) if random.random() < 0.3 else 0.0 for x in draw(random, periods)]

    return sparse


_INDEPENDENT = {
    "normal": _normal,
    "student t(4)": _student,
    "left-skewed": _skewed,
    "volatility clusters": _clustered,
    "AR(1) 0.3": _autoregressive,
    "24-bar overlap": _overlapping,
    "70% zeros": _sparse(_normal),
    "70% zeros, skewed": _sparse(_skewed),
}
KINDS = [*_INDEPENDENT, "correlated 0.9"]

# Too few events for any method to be exact. These show how the tests degrade.
_EXTREME = {
    "about 5 trades": lambda random, periods: [
        random.gauss(0, 14) * (random.random() < 0.005) for _ in range(periods)
    ],
    "premium with about 5 crashes": lambda random, periods: [
        0.07 - 14 * (random.random() < 0.005) + random.gauss(0, 0.01) for _ in range(periods)
    ],
}
EXTREME_KINDS = list(_EXTREME)


def _correlated(random, variants, periods, correlation):
    common = [x * math.sqrt(correlation) for x in _normal(random, periods)]
    own = math.sqrt(1 - correlation)
    return [[x + random.gauss(0, own) for x in common] for _ in range(variants)]


def world(kind, seed, *, variants=20, periods=1000, edge=0.0):
    """One list a variant. `edge` is added to the first variant alone."""
    random = Random(f"{kind}/{seed}")
    if kind == "correlated 0.9":
        sweep = _correlated(random, variants, periods, 0.9)
    elif kind == "near-copies":
        sweep = _correlated(random, variants - 16, periods, 0.99)
        sweep += [_normal(random, periods) for _ in range(16)]
    else:
        sweep = [(_INDEPENDENT | _EXTREME)[kind](random, periods) for _ in range(variants)]
    sweep[0] = [value + edge for value in sweep[0]]
    return [[value / 100 for value in series] for series in sweep]
