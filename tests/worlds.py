"""Seeded sweeps of worthless variants, of each kind that breaks a textbook test.

Every series has mean 0 and a deviation near 1%, so `edge` is close to a Sharpe ratio per period.
"""

import math
from itertools import accumulate, product
from operator import mul
from random import Random

FACTORS = ["mkt", "size", "value"]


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
# The trades to expect in 1,000 periods, and how each is drawn.
RARE = {
    f"about {count} trades{label}": (count, draw)
    for count in (5, 15, 30, 60)
    for label, draw in (("", _normal), (", skewed", _skewed))
}
KINDS = [*_INDEPENDENT, "correlated 0.9", "about 5 trades", "about 30 trades, skewed"]

# Too few events for any method to be exact. These show how the tests degrade.
_EXTREME = {
    "premium with about 5 crashes": lambda random, periods: [
        0.07 - 14 * (random.random() < 0.005) + random.gauss(0, 0.01) for _ in range(periods)
    ],
}
EXTREME_KINDS = list(_EXTREME)


def _correlated(random, variants, periods, correlation):
    common = [x * math.sqrt(correlation) for x in _normal(random, periods)]
    own = math.sqrt(1 - correlation)
    return [[x + random.gauss(0, own) for x in common] for _ in range(variants)]


def smooth_grid(seed, *, side=10, periods=1000, peak=0.05):
    """A square grid of two parameters, and each variant's true Sharpe ratio.

    Neighbours are correlated about 0.98. The true ratio falls away from `peak` at a random point.
    """
    random = Random(f"grid/{seed}")
    knots = [(x / 3, y / 3) for x in range(4) for y in range(4)]
    shocks = list(zip(*[_student(random, periods) for _ in knots]))
    top, sweep, truths = (random.random(), random.random()), [], []
    for point in product([step / (side - 1) for step in range(side)], repeat=2):
        weights = [math.exp(-((math.dist(point, knot) / 0.6) ** 2)) for knot in knots]
        size = math.hypot(*weights)
        truths.append(peak * math.exp(-((math.dist(point, top) / 0.5) ** 2)))
        sweep.append([(sum(map(mul, weights, row)) / size + truths[-1]) / 100 for row in shocks])
    return sweep, truths


def market_world(
    seed, *, variants=10, periods=1000, market="normal", sharpe=0.06, betas=(0.5, 3), alpha=0.0
):
    """Copies of a rising market plus noise, and the "market". No `betas` means long-or-flat rules.

    `alpha` is for the first variant alone, which then has a beta of 0.45.
    """
    random = Random(f"market/{seed}")
    moves = [(sharpe + shock) / 100 for shock in _INDEPENDENT[market](random, periods)]
    totals, sweep = list(accumulate(moves, initial=0.0)), {"market": moves}
    for v in range(variants):
        if betas is None:  # long if the market rose over the last so many periods
            rose = [totals[t] > totals[max(0, t - 5 - 10 * v)] for t in range(periods)]
            sweep[f"v{v:02}"] = [move if is_long else 0.0 for move, is_long in zip(moves, rose)]
        else:
            beta, mean = (0.45, alpha) if alpha and v == 0 else (random.uniform(*betas), 0)
            sweep[f"v{v:02}"] = [beta * move + random.gauss(mean, 0.003) for move in moves]
    return sweep


def smoothed_funds(seed, weights, *, funds=5, periods=120, sharpe=0.15, noise=0.3, alpha=0.0):
    """The "market", and funds that hold it and report a moving average of their true returns.

    `noise` is each fund's own, and `alpha` the first fund's, in deviations of the market.
    """
    random, extra = Random(f"smoothed/{seed}"), len(weights) - 1
    market = [(sharpe + shock) / 100 for shock in _student(random, periods + extra)]
    sweep = {"market": market[extra:]}
    for v in range(funds):
        true = [move + random.gauss(0 if v else alpha, noise) / 100 for move in market]
        sweep[f"v{v:02}"] = [
            sum(weight * true[t - lag] for lag, weight in enumerate(weights))
            for t in range(extra, periods + extra)
        ]
    return sweep


def ragged_library(seed, *, variants=30, real=0, sharpe=0.3, kind="student t(4)", periods=240):
    """Variants correlated 0.3, with from 36 periods to all, and None in the others.

    One in four has a gap. The first `real` have this true Sharpe ratio.
    """
    random, library = Random(f"library/{seed}"), {}
    common = _INDEPENDENT[kind](random, periods)
    for v in range(variants):
        own, length = _INDEPENDENT[kind](random, periods), random.randint(36, periods)
        gap = min(12, periods - length) if v % 4 == 3 else 0
        start = random.randint(0, periods - length - gap)
        rows = {start + t + gap * (t >= length // 2) for t in range(length)}
        library[f"v{v:02}"] = [
            (0.55 * common[t] + 0.835 * own[t] + sharpe * (v < real)) / 100 if t in rows else None
            for t in range(periods)
        ]
    return library


def factor_mixes(seed, *, variants=10, periods=120):
    """Worthless mixes of three related, rising, fat-tailed factors; and those factors."""
    random = Random(f"factors/{seed}")
    first, *others = (_student(random, periods) for _ in range(3))
    shocks = [first, *([0.4 * a + 0.9 * b for a, b in zip(first, own)] for own in others)]
    factors = {name: [(0.2 + x) / 100 for x in own] for name, own in zip(FACTORS, shocks)}
    mixes = {}
    for v in range(variants):
        betas = [random.uniform(0, 1.5) for _ in FACTORS]
        rows = zip(zip(*factors.values()), _student(random, periods))
        mixes[f"v{v:02}"] = [sum(map(mul, betas, row)) + noise / 200 for row, noise in rows]
    return mixes, factors


def _rare_trader(random, kind, periods, edge):
    """It earns its edge in its trades alone, so its Sharpe ratio is `rare_sharpe`."""
    count, draw = RARE[kind]
    rate = count / 1000
    trades = [x / math.sqrt(rate) + edge / rate for x in draw(random, periods)]
    return [trade / 100 if random.random() < rate else 0.0 for trade in trades]


def rare_sharpe(kind, edge):
    return edge / math.sqrt(1 + edge**2 * (1000 / RARE[kind][0] - 1))


def world(kind, seed, *, variants=20, periods=1000, edge=0.0):
    """One list a variant. `edge` is added to the first variant alone."""
    random = Random(f"{kind}/{seed}")
    if kind in RARE:
        return [_rare_trader(random, kind, periods, 0 if v else edge) for v in range(variants)]
    if kind == "correlated 0.9":
        sweep = _correlated(random, variants, periods, 0.9)
    elif kind == "near-copies":
        sweep = _correlated(random, variants - 16, periods, 0.99)
        sweep += [_normal(random, periods) for _ in range(16)]
    else:
        sweep = [(_INDEPENDENT | _EXTREME)[kind](random, periods) for _ in range(variants)]
    sweep[0] = [value + edge for value in sweep[0]]
    return [[value / 100 for value in series] for series in sweep]
