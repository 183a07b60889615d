"""Sharpe formulas against published values, and the report against plain arithmetic."""

import math
import statistics
from itertools import combinations

import pytest
from worlds import world

from luckiest import InputError, as_panel, read_csv, sharpe
from luckiest._numerics._distributions import critical_value, upper_tail
from luckiest._numerics._longrun import block_length
from luckiest._sweep._settings import Settings
from luckiest._sweep._sweep import Sweep
from luckiest.sharpe import sharpe_report

SWEEP = world("left-skewed", 0, variants=8, periods=600, edge=0.12)


def six(value):
    return pytest.approx(value, abs=5.1e-7)


@pytest.mark.parametrize(
    ("trials", "skewness", "kurtosis", "luck", "deflated"),
    [
        (100, -3, 10, 0.113172, 0.900397),
        (46, -3, 10, 0.100362, 0.950502),
        (88, 0, 3, 0.111146, 0.950491),
    ],
)
def test_deflated_sharpe_2014(trials, skewness, kurtosis, luck, deflated, cli):
    shape = {"periods": 1250, "trials": trials, "skewness": skewness, "kurtosis": kurtosis}
    assert sharpe.expected_max_sharpe(trials, trial_variance=0.5 / 250) == six(luck)
    assert sharpe.deflated_sharpe_ratio(2.5 / 250**0.5, trial_variance=0.5 / 250, **shape) == six(
        deflated
    )
    flags = " ".join(f"--{key} {value}" for key, value in shape.items())
    claim = cli(
        "sharpe --annual-sharpe 2.5 --annualise 250 --annual-trial-variance 0.5 --json", flags
    ).json
    assert claim["deflated"] == claim["deflated_iid"] == six(deflated)


@pytest.mark.parametrize(
    ("trials", "value"), [(1, 0), (1.2, 0), (2, 0.519755), (10, 1.574598), (100, 2.530603)]
)
def test_expected_maximum(trials, value):
    assert sharpe.expected_max_sharpe(trials, trial_variance=1) == six(value)


def test_probabilistic_sharpe_2012():
    psr, shape = sharpe.probabilistic_sharpe_ratio, {"skewness": -2.4477158, "kurtosis": 10.1642034}
    assert [psr(0.4576066, periods=t, **shape) for t in (24, 36)] == six([0.913255, 0.953425])
    assert psr(0.4576066, periods=24) == six(0.981602)
    assert round(psr(0.5 / 252**0.5, periods=252), 4) == 0.6911
    assert round(psr(0.5, periods=13), 4) == 0.9488
    assert 0 < psr(-0.5, periods=1000) < 1e-40


@pytest.mark.parametrize(
    ("rate", "shape", "years"),
    [
        (252, {}, 2.730984),
        (52, {}, 2.828834),
        (12, {}, 3.239801),
        (12, {"skewness": -0.72, "kurtosis": 5.78}, 4.991258),
    ],
)
def test_minimum_track_record(rate, shape, years):
    assert sharpe.min_track_record_length(
        2 / rate**0.5, benchmark=1 / rate**0.5, **shape
    ) / rate == six(years)


def test_minimum_lengths():
    assert round(sharpe.min_track_record_length(0.1), 1) == 272.9
    assert sharpe.min_track_record_length(0.1, benchmark=0.1) is None
    assert [sharpe.min_backtest_length(n, annual_target=1) for n in (7, 45)] == six(
        [1.923143, 4.998087]
    )
    claim = sharpe_report(annual_sharpe=1, periods=500, annualise=252, trials=45)
    assert claim.min_backtest / 252 == six(4.998087)


def test_lo_2002():
    assert [sharpe.sharpe_standard_error(x, periods=60) for x in (1.5, 3)] == six(
        [0.188193, 0.302765]
    )
    factors = [
        sharpe.annualising_factor(12, autocorrelations=[r**k for k in range(1, 12)])
        for r in (0.9, 0.5, 0.2, -0.2, -0.5)
    ]
    assert factors == six([1.207038, 2.121288, 2.878849, 4.170848, 5.692169])


@pytest.mark.parametrize(
    ("r", "level", "error", "psr", "miss"),
    [(0, 0.05, 0.328589, 0.987207, 0.315208), (0.2, 0.1, 0.379490, 0.965832, 0.323708)],
)
def test_lopez_de_prado_lipton_zoonekynd_2025(r, level, error, psr, miss):
    ratio, shape = (
        0.036 / 0.079,
        {"periods": 24, "skewness": -2.448, "kurtosis": 10.164, "autocorrelation": r},
    )
    assert sharpe.sharpe_standard_error(ratio, **shape) == six(error)
    assert 1 - upper_tail(ratio / sharpe.sharpe_standard_error(0, **shape)) == six(psr)
    assert 1 - sharpe.sharpe_power(0.5, significance=level, **shape) == six(miss)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("bonferroni", [0.03, 0.054, 0.0768, 0.081, 0.27, 0.36]),
        ("holm", [0.03, 0.045, 0.0512, 0.0512, 0.09, 0.09]),
        ("benjamini-yekutieli", [0.0496125] * 4 + [0.1323, 0.147]),
    ],
)
def test_harvey_liu_adjustments(method, expected):
    pvalues = [0.005, 0.009, 0.0128, 0.0135, 0.045, 0.06]
    assert sharpe.adjust_pvalues(pvalues[::-1], method=method) == pytest.approx(expected[::-1])
    padded = sharpe.adjust_pvalues(pvalues + [1] * 4, method=method)[:6]
    assert sharpe.adjust_pvalues(pvalues, method=method, trials=10) == pytest.approx(padded)


def test_harvey_liu_haircut():
    alone, best = (sharpe.haircut_sharpe(0.75 / 12**0.5, periods=240, trials=n) for n in (1, 200))
    assert (alone.pvalue, best.pvalue, best.sharpe * 12**0.5) == six((0.000796, 0.147268, 0.324062))


@pytest.mark.parametrize(
    ("tail", "degrees", "t"),
    [(0.05, 1, 6.313752), (0.025, 8, 2.306004), (0.4, 40, 0.255039), (0.001, 200, 3.131480)],
)
def test_student_tables(tail, degrees, t):
    assert critical_value(tail, degrees) == six(t)


def test_block_length_approaches_the_ar1_optimum():
    series = world("AR(1) 0.3", 0, variants=5, periods=50_000)
    optimum = (0.6 / 0.91) ** (2 / 3) * 50_000 ** (1 / 3)
    assert statistics.median(map(block_length, series)) == pytest.approx(optimum, rel=0.1)


def test_metrics_of_one_series():
    values = SWEEP[0]
    assert sharpe.sharpe_ratio(values) == pytest.approx(
        statistics.fmean(values) / statistics.stdev(values)
    )
    assert sharpe.sharpe_ratio([0.002] * 300) is None
    assert (sharpe.sortino_ratio([0, 0]), sharpe.omega_ratio([0, 0])) == (0, 1)
    assert sharpe.sortino_ratio([0, 0.1]) == sharpe.omega_ratio([0, 0.1]) == math.inf
    assert sharpe.max_drawdown([-0.3, 0.05]) == pytest.approx(0.3)
    assert sharpe.max_drawdown([0.1, -0.5, 0.5, -0.5, 3]) == pytest.approx(0.625)
    assert sharpe.max_drawdown([0.1, -1.5, -2]) == 1
    with pytest.raises(InputError, match="missing at row 601"):
        sharpe.sharpe_ratio([*values, math.nan])
    with pytest.raises(InputError, match="percent"):
        sharpe.max_drawdown([100 * value for value in values])


def test_the_standard_error_equals_the_unbinned_cosine_estimate():
    for values in world("AR(1) 0.3", 0, variants=3, periods=1003):
        mean, deviation, count = statistics.fmean(values), statistics.pstdev(values), len(values)
        noise = [(z := (x - mean) / deviation) - mean / deviation * (z * z - 1) / 2 for x in values]
        squares = [
            2
            / count
            * sum(x * math.cos(math.pi * j * (t + 0.5) / count) for t, x in enumerate(noise)) ** 2
            for j in range(1, 41)
        ]
        expected = math.sqrt(statistics.fmean(squares) / count)
        assert sharpe_report(values).standard_error == pytest.approx(expected, rel=0.06)


def test_serial_correlation_widens_the_error_by_default():
    report = sharpe_report(
        world("24-bar overlap", 0, variants=1, periods=5000, edge=0.1), annualise=8760
    )
    assert 3.5 < report.standard_error / report.standard_error_iid < 6.5
    assert report.psr < report.psr_iid and report.lo_sharpe < report.sharpe / 3


def test_a_sweep_takes_trials_and_their_variance_from_the_data():
    report, ratios = (
        sharpe_report(SWEEP, trials=50, annualise=252),
        list(map(sharpe.sharpe_ratio, SWEEP)),
    )
    _, _, skewness, kurtosis = sharpe.moments(SWEEP[0])
    expected = sharpe.deflated_sharpe_ratio(
        max(ratios),
        periods=600,
        trials=50,
        trial_variance=statistics.variance(ratios),
        skewness=skewness,
        kurtosis=kurtosis,
    )
    assert (report.best, report.deflated_iid) == ("v00", pytest.approx(expected))
    correlation = statistics.fmean(statistics.correlation(*pair) for pair in combinations(SWEEP, 2))
    assert report.mean_correlation == pytest.approx(correlation)
    assert sharpe_report(SWEEP, trials=50).deflated == pytest.approx(report.deflated)
    assert sharpe_report(SWEEP).trials == 8


def test_copies_do_not_lower_the_bar():
    copies, alone = sharpe_report([SWEEP[0]] * 50), sharpe_report(SWEEP[0], trials=50)
    assert copies.deflated == alone.deflated < copies.deflated_iid
    assert (copies.trials, copies.independent_trials) == (50, pytest.approx(1))
    assert "assumed-variance" in [note.code for note in alone.notes]


def test_a_constant_series_has_no_sharpe_and_cannot_win():
    assert sharpe_report([[0.002] * 600, SWEEP[1]]).best == "v01"
    report = sharpe_report([0.002] * 300)
    assert report.sharpe is report.deflated is None and "no Sharpe ratio" in str(report)


def test_one_excess_series_feeds_every_ratio():
    rate = 1.04 ** (1 / 252) - 1
    stated = sharpe_report(as_panel(SWEEP, risk_free_annual=0.04), annualise=252)
    by_hand = sharpe_report([[x - rate for x in series] for series in SWEEP], annualise=252)
    for name in ("sharpe", "psr", "deflated", "sortino", "omega"):
        assert getattr(stated, name) == pytest.approx(getattr(by_hand, name))
    # A drawdown is the account's, which earns the rate too.
    assert stated.max_drawdown == pytest.approx(sharpe_report(SWEEP).max_drawdown)


def test_power_grows_with_the_target_from_the_significance():
    powers = [sharpe_report(SWEEP[1], target=target).power for target in (1e-9, 0.1, 0.3)]
    assert powers[0] == pytest.approx(0.05) and 0.5 < powers[1] < 0.9 < powers[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variants": SWEEP, "trials": 7}, "fewer than the 8"),
        ({"variants": SWEEP, "periods": 9}, "not both"),
        ({"variants": as_panel(SWEEP, risk_free_annual=0.04)}, "annualise="),
        ({"variants": [0.1, -0.1]}, "at least 4"),
        ({"annual_sharpe": 1, "periods": 99}, "annualise="),
        ({"annual_sharpe": 1, "sharpe": 0.1, "periods": 99, "annualise": 12}, "not both"),
        ({"sharpe": 0.5, "periods": 13, "kurtosis": 0}, "raw kurtosis"),
        ({"sharpe": math.nan, "periods": 13}, "finite"),
        ({}, "Give returns"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        sharpe_report(**options)


def test_pvalues_in_an_array_or_a_sorted_series_are_taken_in_the_order_given():
    pandas = pytest.importorskip("pandas")
    ascending = pandas.Series([0.5, 0.01, 0.02]).sort_values()
    named = ascending.set_axis(["b", "c", "a"])
    for pvalues in (ascending, named, ascending.to_numpy(), iter(ascending)):
        assert sharpe.adjust_pvalues(pvalues, method="holm") == [0.03, 0.04, 0.5]
    for labelled in (pandas.DataFrame([0.5, 0.01]), {0: 0.5, 1: 0.01}, {0.5, 0.01}, 0.5):
        with pytest.raises(InputError, match="a list, a 1-D array or a Series"):
            sharpe.adjust_pvalues(labelled, method="holm")


def test_only_the_public_report_refuses_a_file_that_looks_like_percent(save):
    panel = read_csv(save("a\n" + "\n".join(f"{100 * x:.4f}" for x in SWEEP[0])))
    with pytest.raises(InputError, match="percent"):
        sharpe_report(panel)
    report = sharpe.sharpe_report_of(Sweep(panel, Settings()))
    assert report.sharpe == pytest.approx(sharpe.sharpe_ratio(SWEEP[0]), abs=1e-4)
    assert report.max_drawdown is None
