"""Does the order of the variants show that an optimiser chose them?

An optimiser leaves one of two signs. Its scores climb, or, if it found a peak early, each trial
resembles the leader: the best of the trials before it. A random sweep shows neither. A sweep that
was sorted shows them, and so can a grid, so those two are then ruled out.

The thresholds were set on simulated searches; docs/error-rates.md has the rates on fresh ones.
"""

import math
from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from statistics import StatisticsError, correlation, fmean

from luckiest._core import indices, stream
from luckiest._numerics import ranks
from luckiest.data import Floats

_FEWEST_TRIALS = 12
_CLIMB = 2.5  # standard errors; a random order exceeds it 0.6% of the time
_CROWDING, _CROWDING_NOISE = 0.29, 0.5
_SORTED = 0.97  # a rank correlation with position; sorting gives it, and so can a steady climb
_CLIMBERS_CROWDING = 1.5  # such a climb crowds the leader by about 2.5, a sorted sweep by under 1
_GRID_LAGS, _GRID_SHARE = 4, 0.55

# Samples of these sizes bound the work, however large the sweep is.
_ROWS, _PROBES, _RIVALS, _LAGS, _TOTALS = 500, 64, 48, 256, 200


def shows_optimiser(returns: Sequence[Floats], sharpes: Sequence[float | None]) -> bool:
    """`returns` are in the order given, and `sharpes` are theirs, with None for a flat variant."""
    # A flat variant keeps its place, since a grid is known by its even steps.
    scores = {trial: sharpe for trial, sharpe in enumerate(sharpes) if sharpe is not None}
    if len(scores) < _FEWEST_TRIALS:
        return False
    trials = _Trials(returns, scores)
    trend = _trend(list(scores.values()))
    crowding = _crowding(trials)
    climbs = trend * math.sqrt(len(scores) - 1) > _CLIMB
    crowds = crowding > _CROWDING + _CROWDING_NOISE / math.sqrt(min(len(scores) - 2, _PROBES))
    if not climbs and not crowds:
        return False
    if crowding < _CLIMBERS_CROWDING and _is_sorted(trials, trend):
        return False
    return not _is_grid(trials)


class _Trials:
    """The variants that are not flat: which led when, and how alike any two are."""

    def __init__(self, returns: Sequence[Floats], scores: dict[int, float]) -> None:
        self.returns = returns
        self.order = list(scores)
        self.leader_before: dict[int, int] = {}
        leader = self.order[0]
        for trial in self.order[1:]:
            self.leader_before[trial] = leader
            if scores[trial] > scores[leader]:
                leader = trial
        periods = len(returns[0])
        rows: Sequence[int] = range(periods)
        if periods > _ROWS:  # at random, as an even step could always land on the same idle hour
            rows = indices(stream(0, "signs", 0), _ROWS, periods)
        self._pick_rows = itemgetter(*rows)
        self._samples: dict[int, tuple[Floats, float]] = {}

    def _sample(self, trial: int) -> tuple[Floats, float]:
        if trial not in self._samples:
            values = self._pick_rows(self.returns[trial])
            self._samples[trial] = values, math.hypot(*values)
        return self._samples[trial]

    def likeness(self, first: int, second: int) -> float:
        """The cosine between two variants' returns, which is close to their correlation."""
        (a, a_size), (b, b_size) = self._sample(first), self._sample(second)
        if not a_size or not b_size:
            return 0.0
        # sum(a * b) / (|a| |b|), by the law of cosines, since `dist` is the one fast primitive.
        cosine = (a_size**2 + b_size**2 - math.dist(a, b) ** 2) / (2 * a_size * b_size)
        return round(cosine, 9)  # so that copies tie


def _spread(trials: Sequence[int], most: int) -> Sequence[int]:
    """No more than `most` of the trials, evenly spaced."""
    if len(trials) <= most:
        return trials
    return [trials[len(trials) * i // most] for i in range(most)]


def _trend(values: Sequence[float]) -> float:
    """Spearman's correlation of the values with their position."""
    try:
        return correlation(ranks(values), range(len(values)))
    except StatisticsError:  # they are all equal
        return 0.0


def _crowding(trials: _Trials) -> float:
    """How much more does each trial resemble the leader than the other trials before it?

    If the leader is nothing special, the share p of them that are more alike is uniform, and
    -log(p) - 1 averages 0.
    """
    pool = _spread(trials.order, 2 * _RIVALS)
    probes = _spread(trials.order[2:], _PROBES)
    surprises = []
    for probe in probes:
        leader = trials.leader_before[probe]
        earlier = [trial for trial in pool if trial < probe and trial != leader]
        rivals = [trials.likeness(probe, trial) for trial in _spread(earlier, _RIVALS)]
        own = trials.likeness(probe, leader)
        more_alike = sum(rival > own for rival in rivals) + rivals.count(own) / 2
        surprises.append(-math.log((more_alike + 0.5) / (len(rivals) + 1)) - 1)
        if len(surprises) >= _PROBES // 2 and sum(surprises) < 0:
            break  # most fixed sweeps end here, at a quarter of the cost
    return fmean(surprises)


def _is_sorted(trials: _Trials, trend: float) -> bool:
    """By Sharpe ratio or by profit, either way up."""
    if abs(trend) > _SORTED:
        return True
    totals = [math.fsum(trials.returns[trial]) for trial in _spread(trials.order, _TOTALS)]
    return abs(_trend(totals)) > _SORTED


def _is_grid(trials: _Trials) -> bool:
    """In a grid, the earlier variant that is most like each one lies at one of a few fixed lags.

    So it does when one parameter is tuned at a time. But each new scan then sets out from the
    leader, wherever that lies, which a grid cannot do.
    """
    probes = _spread(trials.order[len(trials.order) // 4 :], 2 * _PROBES)
    nearest_lags: Counter[int] = Counter()
    lags_to_leader = set()
    for probe in probes:
        lags = range(1, min(probe, _LAGS) + 1)
        likenesses = [trials.likeness(probe, probe - lag) for lag in lags]
        lag = lags[likenesses.index(max(likenesses))]
        nearest_lags[lag] += 1
        if probe - lag == trials.leader_before[probe]:
            lags_to_leader.add(lag)
    at_fixed_lags = sum(count for _, count in nearest_lags.most_common(_GRID_LAGS))
    return at_fixed_lags > _GRID_SHARE * len(probes) and len(lags_to_leader) <= _GRID_LAGS
