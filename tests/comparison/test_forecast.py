"""The forecast against its model worked out by hand, and on sweeps whose truth is known."""

import math
from datetime import date, timedelta
from itertools import pairwise, product
from random import Random
from statistics import NormalDist, correlation, fmean, stdev

import pytest
from worlds import world

from luckiest import InputError, as_panel, compare, sharpe_report
from luckiest._sweep import VariantEstimate
from luckiest.comparison._decomposition import (
    Component,
    Dispersion,
    decompose_sweep,
    dot,
    scaled_ewc_coefficients,
)
from luckiest.comparison._forecast import _shrunk_deviation

PERIODS = 400
ERROR = PERIODS**-0.5
NORMAL = NormalDist()
STEADY = [0.01, -0.01] * (PERIODS // 2)  # it has no slow swings, so its error is the least: ERROR


def winner(sweep, **options):
    return compare(sweep, resamples=19, **options).winner


def noise(seed, variants=20, kind="normal", **options):
    return world(kind, seed, variants=variants, periods=PERIODS, **options)


def showing(z, series):
    """The series, moved so that its Sharpe ratio is z standard errors."""
    shift = z * ERROR * stdev(series) - fmean(series)
    return [x + shift for x in series]


def observed(sweep):
    variants = list(map(VariantEstimate, sweep))
    return [one.sharpe(1) for one in variants], [
        scaled_ewc_coefficients(one, 40) for one in variants
    ]


def alone(z, trials=1):
    """The forecast and its uncertainty for one series, in standard errors."""
    found = winner(as_panel([showing(z, STEADY)], returns=True), trials=trials)
    return found.expected / ERROR, found.uncertainty / ERROR


def test_the_level_gives_up_at_most_one_standard_error():
    assert [alone(z)[0] for z in (4, 5)] == pytest.approx([3, 4])
    assert 0.5 < alone(1)[0] < 3 / 4
    assert alone(-2.5)[0] == pytest.approx(-2.1)  # a loss is hardly forgiven


def test_an_offset_is_shrunk_as_in_sweeps_drawn_from_the_prior():
    """Under its own prior, a Bayes forecast is right on average wherever it points."""
    random, pairs = Random(0), []
    for _ in range(1500):
        share = random.choice([0, random.random() * 0.99])
        variance = 1 / (1 - share)
        rest = variance * random.gammavariate(9 / 2, 2)
        if random.random() < 3 / (3 + 11):
            variance *= 16
        truth = random.gauss(0, math.sqrt(variance - 1))
        offset = Component(truth + random.gauss(0, 1), 1.0)
        pairs.append((truth, *_shrunk_deviation(Dispersion(offset, rest, 9, 10), 1e9)))
    for low, high in ((0, 0.3), (0.3, 2), (2, math.inf)):
        misses = [(t - e) * math.copysign(1, e) for t, e, _ in pairs if low <= abs(e) < high]
        assert abs(fmean(misses)) < 3 * stdev(misses) / math.sqrt(len(misses))
    square_error = fmean((truth - expected) ** 2 for truth, expected, _ in pairs)
    assert square_error == pytest.approx(fmean(variance for *_, variance in pairs), rel=0.15)


def test_the_offset_adds_its_uncertainty_to_the_levels():
    """The level and the offset are both in doubt, so together they pass the backtest's error."""
    first, second = noise(18, 2)
    sweep = [showing(4.5, first), showing(0, second)]
    sharpes, noises = observed(sweep)
    level, (dispersion, _) = decompose_sweep(sharpes, noises, [1.0, 1.0])
    both = level.variance + _shrunk_deviation(dispersion, 40)[1]
    assert both > dot(noises[0], noises[0]) > level.variance
    assert winner(sweep).uncertainty == pytest.approx(math.sqrt(both))


def test_the_best_of_many_is_forecast_as_one_try_that_is_as_significant():
    single = NORMAL.inv_cdf(NORMAL.cdf(4) ** 100)
    assert alone(4, 100)[0] == pytest.approx(alone(single)[0])
    assert alone(4, 100)[1] == pytest.approx(math.hypot(alone(single)[1], (4 - single) / 2))


@pytest.mark.parametrize("z", [-3, 0, 0.5, 2, 5, 40])
def test_more_trials_never_raise_a_forecast_or_turn_a_gain_into_a_loss(z):
    forecasts = [alone(z, trials)[0] for trials in (1, 2, 10, 1000, 10**15)]
    assert forecasts == sorted(forecasts, reverse=True)
    assert all(min(0, z) <= expected <= max(0, z) for expected in forecasts)


def test_the_forecast_and_the_sharpe_report_share_one_standard_error():
    series = noise(1, 1, "AR(1) 0.3")
    error = sharpe_report(series).standard_error
    assert error > ERROR and winner(series).uncertainty == pytest.approx(error)


@pytest.mark.parametrize(("families", "members"), [(30, 1), (6, 5), (2, 15)])
def test_variants_that_move_together_count_as_one_way_to_differ(families, members):
    """One sweep's variances are good to about a fifth, so they are averaged over several."""
    found = []
    for seed in range(2, 18, 2):
        pairs = zip(noise(seed, families) * members, noise(seed + 1, 30))
        sharpes, noises = observed([[x + y / 20 for x, y in zip(*pair)] for pair in pairs])
        level, (dispersion, *_) = decompose_sweep(sharpes, noises, [1.0] * 30)
        assert level.value == pytest.approx(fmean(sharpes))
        found.append((level.variance, dispersion.independent_count, dispersion.residual_degrees))
    variance, independent, residual_degrees = map(fmean, zip(*found))
    assert variance == pytest.approx(ERROR**2 / families, rel=0.25)
    assert independent == pytest.approx(families - 1, rel=0.25)
    assert residual_degrees == pytest.approx(families - 2, rel=0.25, abs=0.1)


@pytest.mark.parametrize("kind", ["normal", "AR(1) 0.3"])
def test_on_worthless_sweeps_it_beats_halving_the_backtest(kind):
    """Not if they all share their luck: over half of that is kept, as it would be of a cost."""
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
    assert found.expected < found.sharpe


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
    with pytest.raises(InputError, match="fewer than the 3 trials in the data"):
        winner(sweep, trials=2)


def test_annualising_scales_the_forecast_of_a_world_that_stands_still():
    sweep = noise(15, 3, edge=0.2)
    plain, annual = winner(sweep), winner(sweep, annualise=16, half_life=math.inf)
    assert (annual.expected, annual.uncertainty) == (4 * plain.expected, 4 * plain.uncertainty)


@pytest.mark.parametrize("years", [1, 20])
def test_drift_is_the_regression_of_one_average_on_another(years):
    """Against plain sums of the correlation over every pair of periods."""
    sweep, half_life, rate = noise(15, 3, edge=0.2), 8, 16
    past, ahead = range(-PERIODS, 0), range(years * rate)

    def covariance(first, second):
        return fmean(0.5 ** (abs(a - b) / rate / half_life) for a, b in product(first, second))

    still = winner(sweep, annualise=rate, half_life=math.inf)
    found = winner(sweep, annualise=rate, years=years, half_life=half_life)
    slope = covariance(past, ahead) / covariance(past, past)
    left = covariance(ahead, ahead) - slope * covariance(past, ahead)
    variance = (slope * still.uncertainty) ** 2 + (still.expected**2 / 3 + 0.04) * left

    # The recent years then move it, with half of that half-life.
    returns, drifted = sweep[0], slope * still.expected
    recent = fmean(returns, [0.5 ** (-period / rate / 4) for period in past])
    left_ahead = fmean(0.5 ** ((period + 0.5) / rate / 4) for period in ahead)
    shift = drifted * (recent / fmean(returns) - 1) * left_ahead
    assert abs(shift) > 0.005 and found.expected == pytest.approx(drifted + shift, rel=1e-3)
    assert found.uncertainty == pytest.approx(math.sqrt(variance), rel=1e-3)
    margin = NORMAL.inv_cdf(0.95) * found.uncertainty
    assert (found.low, found.high) == pytest.approx(
        (found.expected - margin, found.expected + margin)
    )


def test_a_loss_does_not_drift_away():
    losers = [showing(-3, series) for series in noise(7, 3)]
    assert winner(losers, annualise=12, years=30).expected == winner(losers).expected * 12**0.5


def test_dates_give_the_length_of_the_backtest_and_without_them_a_note_says_so():
    (series,) = noise(15, 1, edge=0.2)
    weeks = [date(2010, 1, 1) + timedelta(7 * week) for week in range(PERIODS)]
    dated = compare({"date": weeks, "a": series}, resamples=19)
    annual = winner([series], annualise=365.25 / 7)
    assert dated.winner.expected * (365.25 / 7) ** 0.5 == pytest.approx(annual.expected)
    bare = compare([series], resamples=19)
    assert bare.winner.expected > dated.winner.expected and bare.half_life is None
    assert ["no-drift" in {note.code for note in one.notes} for one in (dated, bare)] == [0, 1]
    for option in ({"years": 5}, {"half_life": 3}):
        with pytest.raises(InputError, match="annualise=252"):
            compare([series], **option)


@pytest.mark.parametrize("fastest", [1, 10])
def test_a_cost_lowers_the_forecast_by_at_least_half_as_much_as_the_backtest(fastest):
    """The fastest variant trades so many times as much as the slowest."""
    costs = [0.0005 * (1 + (fastest - 1) * variant / 9) for variant in range(10)]
    backtests = forecasts = 0.0
    for seed in range(8):
        sweep = noise(seed, 10, "correlated 0.9")
        net = [[x - cost for x in series] for series, cost in zip(sweep, costs)]
        before, after = (winner(one, annualise=252, search="fixed") for one in (sweep, net))
        backtests += before.sharpe - after.sharpe
        forecasts += before.expected - after.expected
    assert forecasts >= backtests / 2 > 0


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


def test_a_pick_that_is_not_the_best_is_corrected_as_if_it_were_the_luckiest():
    sweep = noise(17, 10)
    median_luck = NORMAL.inv_cdf(0.5**0.1)  # of the best of 10 independent variants
    errors = {row.name: row.standard_error for row in sharpe_report(sweep).table}
    for row in compare(sweep).table[1:]:
        pick = compare(sweep, pick=row.name).winner
        assert (pick.name, pick.sharpe) == (row.name, row.sharpe)
        error = max(ERROR, errors[pick.name])
        assert (pick.sharpe - pick.corrected) / error == pytest.approx(median_luck, 0.12)
