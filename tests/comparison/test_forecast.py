"""The forecast against its model worked out by hand, and on sweeps whose truth is known."""

import math
from itertools import pairwise, product
from random import Random
from statistics import NormalDist, correlation, fmean, stdev

import pytest
from worlds import world

from luckiest import InputError, as_panel, compare
from luckiest._sweep import Estimate, VariantEstimate, estimate
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._forecast import _real_level, _real_offset, forecast, forecast_alone
from luckiest.comparison._observed import observe_ratio
from luckiest.comparison._spread import Component, Spread, dot, measure_noise, split_sweep

PERIODS = 400
ERROR = PERIODS**-0.5
NORMAL = NormalDist()


def winner(sweep, **options):
    return compare(sweep, resamples=19, **options).winner


def noise(seed, variants=20, kind="normal", **options):
    return world(kind, seed, variants=variants, periods=PERIODS, **options)


def showing(z, series):
    """The series, moved so that its Sharpe ratio is z standard errors."""
    shift = z * ERROR * stdev(series) - fmean(series)
    return [x + shift for x in series]


def observed(sweep):
    blocking = Blocking.automatic(len(sweep[0]), 1.0)
    return [observe_ratio(VariantEstimate(series), blocking, 1) for series in sweep], blocking


def alone(z, trials=1):
    return forecast_alone(Estimate(z, 1.0, math.inf), trials)


@pytest.mark.parametrize("z", [-1.2, 0.3, 1.0, 4.0, 6.0])
def test_a_lone_forecast_is_the_mean_of_the_truth_under_the_prior(z):
    """Bayes' rule over the truth itself, with none of the normal model's shortcuts."""
    truths = [i / 20 for i in range(-200, 300)]
    shares = [(i + 0.5) / 200 for i in range(200)]
    priors = [NormalDist(0, math.sqrt(share / (1 - share))) for share in shares]
    weights = [fmean(p.pdf(truth) for p in priors) * NORMAL.pdf(z - truth) / 20 for truth in truths]
    total = sum(weights) + NORMAL.pdf(z)  # a truth of exactly 0 is as likely as all the others
    mean = dot(weights, truths) / total
    deviation = math.sqrt(dot(weights, [truth**2 for truth in truths]) / total - mean**2)
    assert alone(z) == pytest.approx((mean, max(1, deviation)), abs=0.005)


def test_the_level_gives_up_at_most_one_standard_error():
    assert [alone(z).expected for z in (-2.5, 2, 3)] == pytest.approx([-1.5, 1, 2])


def test_an_offset_is_shrunk_as_in_sweeps_drawn_from_the_prior():
    """Under its own prior, a Bayes forecast is right on average wherever it points."""
    random, pairs = Random(0), []
    for _ in range(1500):
        share = random.choice([0, random.random() * 0.99])
        variance = 1 / (1 - share)
        rest = variance * random.gammavariate(9 / 2, 2)
        if random.random() < 1.5 / (1.5 + 11):
            variance *= 16
        truth = random.gauss(0, math.sqrt(variance - 1))
        offset = Component(truth + random.gauss(0, 1), 1.0, 1e9)
        pairs.append((truth, *_real_offset(Spread(offset, rest, 9, 10))))
    for low, high in ((0, 0.3), (0.3, 2), (2, math.inf)):
        misses = [(t - e) * math.copysign(1, e) for t, e, _ in pairs if low <= abs(e) < high]
        assert abs(fmean(misses)) < 3 * stdev(misses) / math.sqrt(len(misses))
    square_error = fmean((truth - expected) ** 2 for truth, expected, _ in pairs)
    assert square_error == pytest.approx(fmean(spread**2 for *_, spread in pairs), rel=0.15)


def test_the_offset_adds_its_uncertainty_to_the_levels():
    """The level and the offset are both in doubt, so together they pass the backtest's error."""
    first, second = noise(18, 2)
    ratios, blocking = observed([showing(4.5, first), showing(0, second)])
    sharpes = [ratio.sharpe for ratio in ratios]
    level, spread = split_sweep(sharpes, measure_noise(ratios, blocking, 1.0), [1.0, 1.0], 0)
    parts = _real_level(level).uncertainty, _real_offset(spread).uncertainty
    error = math.hypot(*measure_noise(ratios, blocking, 1.0).series[0])
    assert math.hypot(*parts) > error > parts[0]
    assert forecast(ratios, [1.0, 1.0], 0, blocking, 1).uncertainty == math.hypot(*parts)


def test_the_best_of_many_is_forecast_as_one_try_that_is_as_significant():
    single = NORMAL.inv_cdf(NORMAL.cdf(4) ** 100)
    assert alone(4, 100).expected == pytest.approx(alone(single).expected)
    assert alone(4, 100).uncertainty == pytest.approx(
        math.hypot(alone(single).uncertainty, (4 - single) / 2)
    )


@pytest.mark.parametrize("z", [-3, 0, 0.5, 2, 5, 40, 1e6])
def test_more_trials_never_raise_a_forecast_or_turn_a_gain_into_a_loss(z):
    forecasts = [alone(z, trials).expected for trials in (1, 2, 10, 1000, 10**15)]
    assert forecasts == sorted(forecasts, reverse=True)
    assert all(min(0, z) <= expected <= max(0, z) for expected in forecasts)


@pytest.mark.parametrize("dependence", [1.0, 2.2, 7.0])
def test_noise_series_give_the_covariance_of_weighted_blocks(dependence):
    ratios, blocking = observed(noise(1, 2, "AR(1) 0.3"))
    length = 1.7 * dependence
    weights = [min(1, length - lag) for lag in range(math.ceil(length))]
    first, second = (
        [dot(weights, (2 * ratio.influence)[start:]) for start in range(PERIODS)]
        for ratio in ratios
    )
    long_run = dot(first, second) / PERIODS / (dot(weights, weights) - length**2 / PERIODS)
    measured = dot(*measure_noise(ratios, blocking, dependence).series)
    assert measured == pytest.approx(long_run / PERIODS)


@pytest.mark.parametrize(("families", "members"), [(30, 1), (6, 5), (2, 15)])
def test_variants_that_move_together_count_as_one_way_to_differ(families, members):
    pairs = zip(noise(2, families) * members, noise(3, 30))
    ratios, blocking = observed([[x + y / 20 for x, y in zip(*pair)] for pair in pairs])
    sharpes = [ratio.sharpe for ratio in ratios]
    level, spread = split_sweep(sharpes, measure_noise(ratios, blocking, 1.0), [1.0] * 30, 0)
    assert level.value == pytest.approx(fmean(sharpes))
    assert level.variance == pytest.approx(ERROR**2 / families, rel=0.25)
    assert spread.independent == pytest.approx(families - 1, rel=0.25)
    assert spread.rest_degrees == pytest.approx(families - 2, rel=0.25, abs=0.1)


@pytest.mark.parametrize("trials", [1, 100])
def test_a_sweep_of_one_is_forecast_as_a_lone_series(trials):
    series = showing(4, noise(4, 1)[0])
    own = forecast_alone(Estimate(estimate(series).sharpe, ERROR, PERIODS), trials)
    found = winner([series], trials=trials)
    assert (found.expected, found.uncertainty) == pytest.approx(own, abs=0.2 * ERROR)


@pytest.mark.parametrize("kind", ["normal", "AR(1) 0.3", "correlated 0.9"])
def test_on_worthless_sweeps_it_beats_halving_the_backtest(kind):
    winners = [winner(noise(seed, kind=kind)) for seed in range(10)]
    assert math.hypot(*(w.expected for w in winners)) < math.hypot(*(w.sharpe / 2 for w in winners))
    assert all(w.low <= w.expected <= w.high for w in winners)


def test_a_standout_keeps_its_edge_and_a_shared_edge_keeps_its_level():
    standout = winner([showing(7, noise(5, 1)[0]), *noise(6)])
    assert 0.85 * standout.sharpe < standout.expected < standout.sharpe
    shared = winner([[x + 3 * ERROR / 100 for x in series] for series in noise(6)])
    assert shared.expected == pytest.approx(3 * ERROR, abs=0.6 * ERROR)


def test_the_best_of_losers_is_not_forecast_to_gain():
    found = winner([showing(z, series) for z, series in zip((-1, -4, -6), noise(7, 3))])
    assert -2 * ERROR < found.expected < 0 and found.low <= found.expected <= found.high


def test_a_losing_level_cannot_lift_the_forecast_above_the_backtest():
    base, tweak = noise(8, 2)
    better = showing(0.1, [x + y / 4 for x, y in zip(base, tweak)])
    found = winner([showing(-2, base), better])
    assert found.expected == pytest.approx(found.sharpe)


@pytest.mark.parametrize("variants", [1, 2, 10])
def test_copies_change_nothing_and_near_copies_little(variants):
    sweep = [showing(3.2, noise(9, 1)[0]), *noise(10)][:variants]
    plain = winner(sweep).expected
    copies = [[3 * x for x in series] for series in (sweep[0], sweep[-1])] * 10
    assert winner(sweep + copies).expected == pytest.approx(plain)
    near_copy = [x + y / 30 for x, y in zip(sweep[0], noise(11, 1)[0])]
    assert correlation(near_copy, sweep[0]) < 0.9995
    assert winner([*sweep, near_copy]).expected == pytest.approx(plain, abs=0.15 * ERROR)


def test_the_forecast_does_not_jump_as_a_rival_overtakes_the_winner():
    leader, rival, *rest = noise(12)
    steps = [2.5 + step / 10 + 1e-6 for step in range(11)]
    winners = [winner([showing(3, leader), showing(z, rival), *rest]) for z in steps]
    assert {found.name for found in winners} == {"v00", "v01"}
    assert max(abs(a.expected - b.expected) for a, b in pairwise(winners)) < 0.3 * ERROR


def test_hidden_trials_lower_the_forecast_and_the_interval_but_not_the_correction():
    best = sorted(noise(13, 200), key=lambda series: fmean(series) / stdev(series))[-5:]
    fooled, told = winner(best), winner(best, trials=200)
    assert told.low < 0 <= told.expected < 0.5 * ERROR < 1.5 * ERROR < fooled.expected
    assert told.corrected == fooled.corrected


def test_trials_default_to_the_panels_and_cannot_be_fewer():
    sweep = noise(14, 3, edge=0.2)
    panel = as_panel([*sweep, [None, *sweep[0][1:]]], missing="drop-variants")
    assert winner(panel) == winner(sweep, trials=4) != winner(sweep)
    with pytest.raises(InputError, match="fewer than the 3 in the data"):
        winner(sweep, trials=2)


def test_annualising_scales_the_forecast():
    sweep = noise(15, 3, edge=0.2)
    plain, annual = winner(sweep), winner(sweep, annualise=16)
    assert (annual.expected, annual.uncertainty) == (4 * plain.expected, 4 * plain.uncertainty)


def test_the_interval_holds_the_truth_for_the_best_of_rare_traders():
    winners = [winner(world("about 5 trades", seed, variants=10)) for seed in range(20)]
    assert sum(found.low <= 0 <= found.high for found in winners) >= 18


def test_three_winning_trades_earn_no_more_trust_than_their_sharpe_ratio():
    trader = [0.0] * PERIODS
    trader[50], trader[200], trader[350] = 0.010, 0.011, 0.012
    found = winner([trader])
    assert found.expected < found.sharpe / 2 and found.uncertainty >= ERROR
    assert found.high - found.low >= 2 * 1.64 * ERROR


@pytest.mark.parametrize(
    "sweep",
    [
        [[0.01, -0.01] * 10],
        [[0.02, -0.01] * 10, [-0.02, 0.01] * 10],
        [[0.0] * 19 + [0.01], [0.01] + [0.0] * 19, [0.0] * 20],
        [[0.01 + x / 1e4 for x in series] for series in noise(16, 3)],
    ],
    ids=["alternating", "mirrored", "one trade each", "like cash"],
)
def test_awkward_sweeps_get_a_finite_forecast_inside_the_interval(sweep):
    for trials, block_length in product((None, 1000), (None, 2)):
        found = winner(as_panel(sweep, returns=True), trials=trials, block_length=block_length)
        assert found.low <= found.expected <= found.high < math.inf
        assert found.expected <= max(0, found.sharpe) and 0 <= found.uncertainty < math.inf


def test_a_pick_that_is_not_the_best_gets_an_interval_that_holds_for_all_at_once():
    sweep = noise(17, 10)
    # Among 10 independent variants, these follow from the normal distribution.
    margin, median_luck = NORMAL.inv_cdf((1 + 0.9**0.1) / 2), NORMAL.inv_cdf(0.5**0.1)
    for row in compare(sweep).table[1:]:
        pick = compare(sweep, pick=row.name, block_length=2).winner
        assert (pick.name, pick.sharpe) == (row.name, row.sharpe)
        distances = (pick.high - pick.sharpe, pick.sharpe - pick.low, pick.sharpe - pick.corrected)
        assert [x / ERROR for x in distances] == pytest.approx([margin, margin, median_luck], 0.12)
        assert 0 < pick.expected / pick.sharpe < 1
