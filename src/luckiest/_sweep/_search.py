"""Detects an adaptive search, in which each trial learnt from those before it.

Every correction for multiple testing assumes that the variants were fixed in advance. An optimiser
fits each new variant to the same noise, so its best variant is luckier than the best variant in a
fixed list of the same length.

An optimiser usually leaves one of two signs in the order of the trials. Two trials *resemble* each
other if their returns are highly correlated.

1. Following the leader: each trial resembles the *leader*, which is the best of the earlier trials.
2. Learning. This sign is a weighted sum of two measures:
   - *inheritance*: trials tend to resemble earlier trials that had high Sharpe ratios;
   - *clustering*: trials that resemble each other tend to be close together in the order.

To save time, the signs are computed on an evenly spaced sample of the trials, called *probes*.

Unrelated variants show neither sign, except by chance. A parameter grid, or a sweep that was sorted
afterwards, can show the signs without any optimiser, so those cases are recognised and excluded.

Each sign is scaled roughly as a z-score. The thresholds were set on simulated searches, and
docs/measurements.md has the error rates on fresh simulations.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from operator import itemgetter
from typing import Literal, NamedTuple

from luckiest._core import InputError, Option, Part, indices, stream
from luckiest._numerics import ranks
from luckiest._sweep._estimate import VariantEstimate
from luckiest.data import Floats, Panel

Search = Literal["fixed", "adaptive"]

_MIN_TRIALS = 12  # with fewer trials that vary, no optimiser is inferred
_RELATED_THRESHOLD = 2.5  # the threshold of `_are_related`, in standard errors of a correlation
_FOLLOWING_THRESHOLD = 4.0  # the threshold of `_leader_following`
_NEIGHBOURS = 8  # a probe's neighbours are this many probes on each side of it in the order
# The trials show learning if this sum exceeds _LEARNING_THRESHOLD:
#     (the z-score of inheritance) + _CLUSTERING_WEIGHT * (the z-score of clustering).
_LEARNING_THRESHOLD, _CLUSTERING_WEIGHT = 5.3, 1.25
_NEARLY_SORTED, _FULLY_SORTED = 0.97, 0.9999  # thresholds of `_sortedness`
# The trials are taken to be sorted by a parameter if `_clustering` exceeds
#     _SORTED_CLUSTERING + _TREND_ALLOWANCE * (the z-score of `_score_trend`).
_SORTED_CLUSTERING, _TREND_ALLOWANCE = 0.69, 0.024
# A *lag* here is the distance between two trials in the order. For each trial, `_is_grid` finds the
# lag to the earlier trial that it most resembles. In a grid, the 4 commonest of those lags account
# for over 55% of the trials.
_GRID_LAGS, _GRID_SHARE = 4, 0.55
_RANK_VARIANCE = 1 / 3  # with no optimiser, `_relative_rank` is uniform between -1 and 1

# To bound the work on a large sweep, we use at most this many periods, probes and lags.
_MAX_ROWS, _MAX_PROBES, _MAX_LAGS = 500, 128, 256


class SearchKind(NamedTuple):
    """Whether a search was fixed or adaptive, and what to tell the user about it.

    Attributes:
        kind: "fixed" or "adaptive".
        cause: a sentence that says why the search is taken as adaptive. Ignore it if `kind` is
            "fixed".
        is_inferred: whether the search is taken as adaptive only because of the order of the
            columns.
    """

    kind: Search
    cause: str = ""
    is_inferred: bool = False

    @property
    def is_adaptive(self) -> bool:
        return self.kind == "adaptive"

    def how_to_overrule(self) -> tuple[Part, ...]:
        """Advice on how to overrule the inference. It is empty if nothing was inferred."""
        if not self.is_inferred:
            return ()
        return (
            " If you listed all the variants before running any, say ",
            Option("search", "fixed"),
            ".",
        )

    def how_to_test(self) -> tuple[Part, ...]:
        """Advice on how the winner of an adaptive search can still be tested."""
        return (
            "To test the winner, audit it on periods that the search never saw, with ",
            Option("unseen"),
            " or a Ledger; or run the whole search again on scrambled markets, with rerun_search.",
            *self.how_to_overrule(),
        )

    def refusal(self, consequence: str) -> InputError:
        """The error for an analysis that is invalid after an adaptive search."""
        return InputError(f"{self.cause} {consequence} ", *self.how_to_test())


def search_kind(
    panel: Panel, variants: Mapping[str, VariantEstimate], stated: Search | None
) -> SearchKind:
    """Classify the search as fixed or adaptive.

    If the user gave the option `search`, `stated` is its value and is the answer. Otherwise the
    search is adaptive if the panel records an optimiser, or if the order of the columns shows one.
    That order is examined only if all the variants cover the same periods.
    """
    if stated is not None:
        return SearchKind(stated, "You said that an optimiser chose these variants.")
    if panel.adaptive:
        return SearchKind("adaptive", "An optimiser chose these variants.")
    sharpes = [one.mean / one.deviation if one.varies else None for one in variants.values()]
    cover_same_periods = panel.spans is None
    if cover_same_periods and shows_optimiser(panel.returns, sharpes):
        cause = "The order of the variants shows that an optimiser chose them."
        return SearchKind("adaptive", cause, is_inferred=True)
    return SearchKind("fixed")


def shows_optimiser(returns: Sequence[Floats], sharpes: Sequence[float | None]) -> bool:
    """Whether the order of the variants shows either sign of an optimiser.

    `returns` holds each variant's returns, in the user's order. `sharpes` holds their Sharpe
    ratios, with None for a *flat* variant, whose returns do not vary.
    """
    # Flat variants are left out. The others are not renumbered, since a grid is recognised by its
    # regular spacing.
    scores = {trial: sharpe for trial, sharpe in enumerate(sharpes) if sharpe is not None}
    if len(scores) < _MIN_TRIALS:
        return False
    trials = _Trials(returns, scores)
    if not _are_related(trials):
        return False
    # Sorting by score puts similar variants side by side, which can look like following the leader.
    # So the threshold is doubled for a fully sorted sweep. A hill-climbing optimiser that recorded
    # only its improvements also gives a fully sorted sweep. It is still detected, because its
    # trials follow the leader closely enough to exceed the doubled threshold.
    threshold = _FOLLOWING_THRESHOLD * (2 if _sortedness(trials) > _FULLY_SORTED else 1)
    shows_a_sign = _leader_following(trials) > threshold or _shows_learning(trials)
    return shows_a_sign and not _is_grid(trials)


class _Trials:
    """The trials that are not flat, each identified by its position in the sweep.

    Attributes:
        scores: each trial's Sharpe ratio.
        order: the trials' positions, from first to last.
        leader_before: for each trial but the first, the best of the trials before it.
        probes: an evenly spaced sample of the trials, on which the signs are computed.
        correlations: for each probe, its correlation with each of the other probes, in order.
    """

    def __init__(self, returns: Sequence[Floats], scores: dict[int, float]) -> None:
        self.returns = returns
        self.scores = scores
        self.order = list(scores)
        self.leader_before: dict[int, int] = {}
        leader = self.order[0]
        for trial in self.order[1:]:
            self.leader_before[trial] = leader
            if scores[trial] > scores[leader]:
                leader = trial
        periods = len(returns[0])
        rows: Sequence[int] = range(periods)
        # Sample at random, since evenly spaced rows might all fall in an hour with no trading.
        if periods > _MAX_ROWS:
            rows = indices(stream(seed=0, purpose="signs", draw=0), count=_MAX_ROWS, below=periods)
        self.row_count = len(rows)
        self._pick_rows = itemgetter(*rows)
        self._samples: dict[int, Floats] = {}
        self.probes = _even_sample(self.order, _MAX_PROBES)
        self.correlations: dict[int, dict[int, float]] = {probe: {} for probe in self.probes}
        for first, second in combinations(self.probes, 2):
            correlation = self.correlation(first, second)
            self.correlations[first][second] = self.correlations[second][first] = correlation

    def _sample(self, trial: int) -> Floats:
        """A trial's standardised returns on the sampled rows."""
        if trial not in self._samples:
            self._samples[trial] = _standardised(self._pick_rows(self.returns[trial]))
        return self._samples[trial]

    def correlation(self, first: int, second: int) -> float:
        """The correlation of two variants' returns."""
        return _correlation(self._sample(first), self._sample(second))


def _standardised(values: Floats) -> Floats:
    """The values centred, and scaled to a vector of length 1. Empty if they do not vary."""
    mean = math.fsum(values) / len(values)
    length = math.dist(values, (mean,) * len(values))
    return tuple([(value - mean) / length for value in values]) if length else ()


def _correlation(a: Floats, b: Floats) -> float:
    """The correlation of two standardised series. It is rounded, so that copies tie."""
    if not a or not b:
        return 0.0
    # This is sum(a * b) by the law of cosines, which is faster because `math.dist` runs in C.
    return round(1 - math.dist(a, b) ** 2 / 2, 9)


def _trend(values: Floats) -> float:
    """The correlation of the values with their position."""
    return _correlation(_standardised(values), _standardised(range(len(values))))


def _median(values: Collection[float]) -> float:
    """The upper median. It avoids `statistics`, whose import would slow start-up."""
    return sorted(values)[len(values) // 2]


def _even_sample(trials: Sequence[int], max_size: int) -> Sequence[int]:
    """An evenly spaced sample of at most `max_size` trials."""
    if len(trials) <= max_size:
        return trials
    return [trials[len(trials) * i // max_size] for i in range(max_size)]


def _are_related(trials: _Trials) -> bool:
    """Whether a typical trial closely resembles some other trial.

    For each probe, take its highest correlation with another probe, minus its median correlation
    with the other probes. The trials are related if the median of those gaps is significantly
    above 0.
    """

    def fisher_z(correlation: float) -> float:
        """Fisher's transformation, whose standard error is 1 / sqrt(rows) for any correlation."""
        return math.atanh(correlation * (1 - 1e-9))  # the factor keeps a correlation of 1 finite

    rows = [correlations.values() for correlations in trials.correlations.values()]
    gaps = [fisher_z(max(row)) - fisher_z(_median(row)) for row in rows]
    return _median(gaps) * math.sqrt(trials.row_count) > _RELATED_THRESHOLD


def _relative_rank(value: float, others: Sequence[float]) -> float:
    """A value's rank among the others, from about -1 if it is lowest to about 1 if highest."""
    return sum((value > other) - (value < other) for other in others) / (len(others) + 1)


def _leader_following(trials: _Trials) -> float:
    """A z-score of how closely the trials follow the leader, which is the best earlier trial.

    For each probe, we ask whether it resembles the leader more than it resembles its neighbours in
    the order: its correlation with the leader is ranked among its correlations with the neighbours.
    Those ranks are summed.

    Early trials get more weight. Late trials mostly share one leader, whereas the leader changes
    often early in a search, so the ranks of early trials are closer to independent.
    """
    total = variance = 0.0
    for at, probe in enumerate(trials.probes[1:], 1):
        leader = trials.leader_before[probe]
        around = trials.probes[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
        rivals = [
            trials.correlations[probe][other] for other in around if other not in (probe, leader)
        ]
        total += _relative_rank(trials.correlation(probe, leader), rivals) / math.sqrt(at)
        variance += _RANK_VARIANCE / at
    return total / math.sqrt(variance)


def _score_trend(trials: _Trials) -> float:
    """The rank correlation of the scores with their position."""
    return _trend(ranks([trials.scores[probe] for probe in trials.probes]))


def _sortedness(trials: _Trials) -> float:
    """How nearly the trials are sorted by Sharpe ratio or by total return, in either direction.

    It is an absolute rank correlation with position, so it is 1 if they are fully sorted.
    """
    profits = [math.fsum(trials.returns[probe]) for probe in trials.probes]
    return max(abs(_score_trend(trials)), abs(_trend(ranks(profits))))


def _shows_learning(trials: _Trials) -> bool:
    """Whether inheritance and clustering add up to learning. False if the trials seem sorted."""
    if _sortedness(trials) > _NEARLY_SORTED:
        return False
    # Sorting by a parameter gives more clustering than an optimiser does, so clustering above a
    # limit is put down to sorting. But an optimiser can also give strong clustering while its
    # scores rise, so that limit is higher if the scores trend upwards.
    clustering, standard_error = _clustering(trials), 1 / math.sqrt(len(trials.probes))
    if clustering > _SORTED_CLUSTERING + _TREND_ALLOWANCE * _score_trend(trials) / standard_error:
        return False
    learning = _inheritance(trials) + _CLUSTERING_WEIGHT * clustering / standard_error
    return learning > _LEARNING_THRESHOLD


def _clustering(trials: _Trials) -> float:
    """The correlation of a trial's position with the positions of the trials that resemble it."""
    count = len(trials.probes)
    position_sums = dict.fromkeys(trials.probes, 0.0)
    # `position_sums[p]` is a weighted sum of the other probes' positions, counted from the middle.
    # A probe's weight in that sum is highest if p is the probe that it most resembles.
    for at, correlations in enumerate(trials.correlations.values()):
        position = at - (count - 1) / 2
        closest_first = ranks([-correlation for correlation in correlations.values()])
        for other, rank in zip(correlations, closest_first):
            weight = math.log(count / rank) - 1  # these weights average about 0
            position_sums[other] += position * weight
    return _trend(list(position_sums.values()))


def _inheritance(trials: _Trials) -> float:
    """A z-score of the tendency of trials to resemble earlier trials that scored well.

    A trial's *parent* is the earlier trial that it most resembles. Each parent's score is ranked
    among the scores of the other earlier trials, and those ranks are summed.
    """
    total = 0.0
    for at, probe in enumerate(trials.probes[2:], 2):
        earlier = trials.probes[:at]
        parent = max(earlier, key=trials.correlations[probe].__getitem__)
        others = [trials.scores[other] for other in earlier if other != parent]
        total += _relative_rank(trials.scores[parent], others)
    return total / math.sqrt(_RANK_VARIANCE * len(trials.probes))


def _is_grid(trials: _Trials) -> bool:
    """Whether the variants form a parameter grid.

    A trial's *match* is the earlier trial that it most resembles, and the *lag* is how many places
    earlier that match lies. In a grid, a few lags account for most matches. In a 10 by 10 grid, for
    example, a trial's match is usually 1 or 10 places earlier.

    The same is true of an optimiser that tunes one parameter at a time. But such an optimiser
    keeps returning to the leader (the best trial so far), which lies ever further back in the
    order. So the leader is a match at many distinct lags, which does not happen in a grid.
    """
    probes = _even_sample(trials.order[len(trials.order) // 4 :], _MAX_PROBES)
    nearest_lags: Counter[int] = Counter()
    lags_to_leader = set()
    for probe in probes:
        lags = range(1, min(probe, _MAX_LAGS) + 1)
        correlations = [trials.correlation(probe, probe - lag) for lag in lags]
        lag = lags[correlations.index(max(correlations))]
        nearest_lags[lag] += 1
        if probe - lag == trials.leader_before[probe]:
            lags_to_leader.add(lag)
    at_fixed_lags = sum(count for _, count in nearest_lags.most_common(_GRID_LAGS))
    return at_fixed_lags > _GRID_SHARE * len(probes) and len(lags_to_leader) <= _GRID_LAGS
