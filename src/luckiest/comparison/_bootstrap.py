"""One pass over the resamples that feeds every test.

Each start's block sums, for all variants, are packed into one integer, so a resample of every
variant is one sum of a few hundred integers.
"""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, compress
from operator import add, lt, mul
from typing import NamedTuple

from luckiest._core import Workers, chunks, sampled_pvalue
from luckiest._numerics import LIMIT, Lanes, critical_value
from luckiest.comparison._blocks import Blocking


class Statistic(NamedTuple):
    """One variant's mean or Sharpe ratio, with the centred block sums that its noise comes from."""

    value: float
    error: float
    sums: Sequence[float]
    least_pvalue: float = 0.0  # k trades cannot be rarer than k coin tosses


class Outcome(NamedTuple):
    spa: float
    reality_check: float
    adjusted: list[float]  # Romano-Wolf, in the order of the means
    set_pvalues: list[float]  # model confidence set, in the order of the Sharpe ratios
    largest_noise: list[float]  # in each resample, of any Sharpe ratio, in standard errors
    largest_noise_either_way: list[float]


class _Job(NamedTuple):
    """All that a worker needs. Lanes hold the means' sums, their squares, then the Sharpe sums."""

    blocking: Blocking
    seed: int
    packed: list[int]
    t: list[float]  # ascending
    floors: list[float]  # the least variance that a resample is studentised by, in lane units
    mean_units: list[float]
    best_mean: float
    gaps: list[float]  # below the best Sharpe ratio, ascending, in lane units
    noise_units: list[float]


class _Counts(NamedTuple):
    spa: list[float]
    fragile: list[int]
    reality_check: int
    t_changes: list[int]
    gap_changes: list[int]
    noise: list[tuple[float, float]]


def run_bootstrap(
    means: list[Statistic],
    sharpes: list[Statistic],
    blocking: Blocking,
    resamples: int,
    seed: int,
    workers: Workers,
) -> Outcome:
    by_t = sorted(range(len(means)), key=lambda v: means[v].value / means[v].error)
    by_sharpe = sorted(range(len(sharpes)), key=lambda v: -sharpes[v].value)
    job = _prepare([means[v] for v in by_t], [sharpes[v] for v in by_sharpe], blocking, seed)
    parts = workers.map("resamples", partial(_count, job), chunks(resamples, 250))
    spa, fragile, reality_check, t_changes, gap_changes, noise = zip(*parts)
    # A variant that rests on a few blocks is held to its own unfloored draws as well.
    least = {
        v: max(means[v].least_pvalue, sampled_pvalue(sum(counts), resamples))
        for v, counts in zip(by_t, zip(*fragile))
    }
    maxima = sorted(value for part in spa for value in part)
    spa_pvalues = [
        max(least[v], sampled_pvalue(resamples - bisect_left(maxima, t), resamples))
        for v, t in zip(by_t, job.t)
    ]

    def stepdown(changes: Iterable[list[int]], order: list[int]) -> list[float]:
        counts = list(accumulate(map(sum, zip(*changes))))[:-1]
        # From the most extreme step on, a p-value can only rise.
        rising = list(accumulate(reversed(counts), max))[::-1]
        return [sampled_pvalue(count, resamples) for _, count in sorted(zip(order, rising))]

    return Outcome(
        spa=min(spa_pvalues, default=1.0),
        reality_check=sampled_pvalue(sum(reality_check), resamples),
        adjusted=[max(p, least[v]) for v, p in enumerate(stepdown(t_changes, by_t))],
        set_pvalues=stepdown(gap_changes, by_sharpe),
        largest_noise=sorted(high for part in noise for high, _ in part),
        largest_noise_either_way=sorted(max(high, -low) for part in noise for high, low in part),
    )


def small_sample_widening(degrees: float) -> float:
    return critical_value(0.05, degrees) / critical_value(0.05)


def _prepare(
    means: list[Statistic], sharpes: list[Statistic], blocking: Blocking, seed: int
) -> _Job:
    count = blocking.blocks
    top = LIMIT // count - 1  # the most that one block may add to a lane
    # Draws that are not studentised must allow for their scale being an estimate.
    widening = small_sample_widening(count - 1) * math.sqrt(count / (count - 1))
    to_mean = 1 / math.sqrt(count * blocking.length * blocking.periods)

    peaks = [max(map(abs, mean.sums)) for mean in means]
    scaled = [array("i", [round(x * top / peak) for x in m.sums]) for m, peak in zip(means, peaks)]
    squares = [array("i", [(x * x + top // 2) // top for x in sums]) for sums in scaled]
    unit = max(max(map(abs, sharpe.sums)) for sharpe in sharpes) / top or 1.0
    influences = [array("i", [round(x / unit) for x in sharpe.sums]) for sharpe in sharpes]
    # A resample that misses a variant's few large blocks has almost no variance, and its huge t
    # would drown every other variant. Ordinary resamples very seldom fall below this share.
    share = count / (count + 10) / 4
    lanes = Lanes(2 * len(means) + len(sharpes))
    return _Job(
        blocking=blocking,
        seed=seed,
        packed=list(map(lanes.pack, zip(*scaled, *squares, *influences))),
        t=[mean.value / mean.error for mean in means],
        floors=[share * count * top * sum(own) / len(own) for own in squares],
        mean_units=[widening * to_mean * peak / top for peak in peaks],
        best_mean=max((mean.value for mean in means), default=-math.inf),
        # Ratios that differ only by rounding have no gap.
        gaps=[
            math.floor((sharpes[0].value - sharpe.value) / (widening * to_mean * unit))
            for sharpe in sharpes
        ],
        noise_units=[to_mean * unit / sharpe.error if sharpe.error else 0.0 for sharpe in sharpes],
    )


def _count(job: _Job, draws: range) -> _Counts:
    tested, count = len(job.t), job.blocking.blocks
    lanes = Lanes(2 * tested + len(job.gaps))
    top, root = float(LIMIT // count - 1), math.sqrt
    correction = math.sqrt((count - 1) / count)
    # Hansen's recentring: a variant this far below the benchmark keeps its handicap.
    poor = bisect_left(job.t, -math.sqrt(2 * math.log(math.log(job.blocking.periods))))
    handicaps, spa, fragile, reality_check = job.t[:poor], [], [0] * tested, 0
    t_changes, gap_changes = [0] * (tested + 1), [0] * (len(job.gaps) + 1)
    noise = []
    for draw in draws:
        row = lanes.unpack(sum(map(job.packed.__getitem__, job.blocking.resample(job.seed, draw))))
        sums, influences = row[:tested], row[2 * tested :]
        variances = [q * top - s * s / count for s, q in zip(map(float, sums), row[tested:])]
        for v in compress(range(tested), map(lt, variances, job.floors)):
            fragile[v] += correction * sums[v] >= job.t[v] * root(max(0.0, variances[v]))
            variances[v] = job.floors[v]
        t = [correction * s / root(variance) for s, variance in zip(sums, variances)]
        spa.append(max([0.0, *map(add, t, handicaps), *t[poor:]]))
        reality_check += max(map(mul, sums, job.mean_units), default=0.0) >= job.best_mean
        _mark(t_changes, job.t, _running_highs(t))
        _mark(gap_changes, job.gaps, _running_ranges(influences))
        standard = list(map(mul, influences, job.noise_units))
        noise.append((max(standard), min(standard)))
    return _Counts(spa, fragile, reality_check, t_changes, gap_changes, noise)


def _running_highs(values: Sequence[float]) -> list[tuple[int, float]]:
    """Where the maximum so far changes, and to what."""
    records, high = [], -math.inf
    for at, value in enumerate(values):
        if value > high:
            records.append((at, high := value))
    return records


def _running_ranges(values: Sequence[int]) -> list[tuple[int, float]]:
    """Where the maximum less the minimum so far changes, and to what."""
    records: list[tuple[int, float]] = [(0, 0)]
    low = high = values[0]
    for at, value in enumerate(values):
        if not low <= value <= high:
            low, high = min(low, value), max(high, value)
            records.append((at, high - low))
    return records


def _mark(changes: list[int], observed: Sequence[float], records: list[tuple[int, float]]) -> None:
    """Count the steps whose observed statistic this resample reaches, as changes in the count."""
    stops = [at for at, _ in records[1:]] + [len(observed)]
    for (start, value), stop in zip(records, stops):
        changes[start] += 1
        changes[bisect_right(observed, value, start, stop)] -= 1
