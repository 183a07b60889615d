"""Every figure and note of the Sharpe report, against the methods written out naively."""

import math
from itertools import accumulate, combinations
from operator import mul
from statistics import NormalDist, correlation, fmean, pstdev, variance

import pytest
from worlds import world

from luckiest import InputError, as_panel, sharpe, sharpe_report
from luckiest._numerics import block_length, critical_value, upper_tail

NORMAL = NormalDist()
NOISE = world("normal", 0, variants=2, periods=100, edge=0.3)


def standardised(values):
    mean, deviation = fmean(values), pstdev(values)
    return [(x - mean) / deviation for x in values]


def naive_estimate(values, ddof=1):
    """The Sharpe ratio, its standard error by cosines, and the degrees of freedom."""
    periods, ratio = len(values), fmean(values) / pstdev(values)
    influence = [z - ratio * (z * z - 1) / 2 for z in standardised(values)]
    degrees = min(max(8, int(periods / 1.5 / block_length(values))), 40, periods - 1)
    width = max(1, periods // 160)
    starts = [t - t % width for t in range(periods)]
    middles = [(start + min(start + width, periods)) / 2 / periods for start in starts]
    coefficients = [
        sum(x * math.cos(math.pi * j * middle) for x, middle in zip(influence, middles))
        for j in range(1, degrees + 1)
    ]
    error = math.sqrt(2 * fmean(c * c for c in coefficients)) / periods
    return ratio * math.sqrt(1 - ddof / periods), error, degrees


def expected_maximum(trials):
    near, far = NORMAL.inv_cdf(1 - 1 / trials), NORMAL.inv_cdf(1 - 1 / trials / math.e)
    return 0.4227843351 * near + 0.5772156649 * far


def naive_adjustments(pvalues, trials):
    """Bonferroni, Holm and Benjamini-Yekutieli for each p-value, from their definitions."""
    ranked = list(enumerate(sorted(pvalues), 1))
    harmonic = sum(1 / k for k in range(1, trials + 1))
    return [
        (
            min(1, trials * own),
            min(1, max((trials - rank + 1) * p for rank, p in ranked if p <= own)),
            min(1, min(trials * harmonic * p / rank for rank, p in ranked if p >= own)),
        )
        for own in pvalues
    ]


def naive_inference(ratio, error, degrees, periods, skewness, kurtosis, spread, options):
    """`spread` is the variance of the trials' per-period Sharpe ratios."""
    year, trials = options.get("annualise", 1), options["trials"]
    root, significance = math.sqrt(year), options.get("significance", 0.05)
    target = options.get("annual_target", 0) / root or options.get("target")
    margin = error * critical_value((1 - options.get("confidence", 0.95)) / 2, degrees)
    critical = critical_value(significance, degrees)
    factor = 1 - skewness * ratio + (kurtosis - 1) / 4 * ratio**2
    classic = math.sqrt(factor / (periods - 1))
    ours, theirs = max(spread or 0, error**2), spread or classic**2
    luck, classic_luck = (math.sqrt(v) * expected_maximum(trials) for v in (ours, theirs))
    return {
        "best_periods": periods,
        "trials": trials,
        "sharpe": ratio * root,
        "standard_error": error * root,
        "standard_error_iid": classic * root,
        "low": (ratio - margin) * root,
        "high": (ratio + margin) * root,
        "psr": 1 - upper_tail(ratio / error, degrees),
        "psr_iid": NORMAL.cdf(ratio / classic),
        "min_track_record": 1 + (periods - 1) * error**2 * critical**2 / ratio**2,
        "min_track_record_iid": 1 + factor * NORMAL.inv_cdf(significance) ** 2 / ratio**2,
        "target": target and target * root,
        "power": target and 1 - upper_tail(target / error - critical, degrees),
        "deflated": 1 - upper_tail((ratio - luck) / error, degrees),
        "deflated_iid": NORMAL.cdf((ratio - classic_luck) / classic),
        "expected_max": luck * root,
        "expected_max_iid": classic_luck * root,
        "trial_variance": ours * year,
        "trial_variance_iid": theirs * year,
        "min_backtest": (expected_maximum(trials) / (target or ratio)) ** 2,
        "skewness": skewness,
        "kurtosis": kurtosis,
    }


def naive_description(values, ratio, year):
    z, periods = standardised(values), len(values)
    lags = min(max(11, math.ceil(block_length(values))), periods // 4)
    rho = {k: sum(z[t] * z[t - k] for t in range(k, periods)) / periods for k in range(1, lags + 1)}
    wealth = list(accumulate([1 + x for x in values], mul, initial=1))
    expected = {
        "autocorrelation": rho[1],
        "lo_sharpe": None,
        "sortino": fmean(values) * math.sqrt((year or 1) / fmean(min(x, 0) ** 2 for x in values)),
        "omega": sum(x for x in values if x > 0) / -sum(x for x in values if x < 0),
        "max_drawdown": max(1 - now / peak for now, peak in zip(wealth, accumulate(wealth, max))),
    }
    if year:
        annual_variance = year + 2 * sum((year - k) * rho[k] for k in rho if k < year)
        expected["lo_sharpe"] = ratio * year / math.sqrt(annual_variance)
    return expected


def assert_fields(record, expected):
    assert {name: getattr(record, name) for name in expected} == pytest.approx(expected)


METHODS = ["bonferroni", "holm", "benjamini-yekutieli"]


def assert_haircuts(report, pvalues, degrees):
    assert [cut.method for cut in report.haircuts] == METHODS[: len(pvalues)]
    for cut, pvalue in zip(report.haircuts, pvalues):
        left = report.standard_error * critical_value(pvalue / 2, degrees)
        assert_fields(cut, {"pvalue": pvalue, "sharpe": left, "haircut": 1 - left / report.sharpe})


@pytest.mark.parametrize(
    ("kind", "periods", "edge", "options"),
    [
        ("left-skewed", 483, 0.15, {"annualise": 252, "trials": 9, "annual_target": 1.5}),
        ("correlated 0.9", 200, 0.03, {"trials": 5, "ddof": 0, "target": 0.1, "confidence": 0.8}),
        ("24-bar overlap", 700, 0.6, {"annualise": 365, "trials": 6, "significance": 0.1}),
        ("AR(1) 0.3", 31, 0.9, {"annualise": 12, "trials": 7}),
    ],
)
def test_a_sweep_equals_the_oracle(kind, periods, edge, options):
    sweep = world(kind, 3, variants=5, periods=periods, edge=edge)[::-1]
    report, root = sharpe_report(sweep, **options), math.sqrt(options.get("annualise", 1))
    estimates = [naive_estimate(values, options.get("ddof", 1)) for values in sweep]
    pvalues = [2 * upper_tail(x / error, v) if x > 0 else 1 for x, error, v in estimates]
    adjusted = naive_adjustments(pvalues, options["trials"])
    for at, (ratio, error, _) in enumerate(estimates):
        row = (f"v0{at}", periods, ratio * root, error * root, pvalues[at], *adjusted[at])
        assert tuple(vars(report.table[at]).values()) == pytest.approx(row)

    best = estimates.index(max(estimates))
    shape = [fmean(z**power for z in standardised(sweep[best])) for power in (3, 4)]
    spread = variance(ratio for ratio, _, _ in estimates)
    assert_fields(report, naive_inference(*estimates[best], periods, *shape, spread, options))
    assert_fields(report, naive_description(sweep[best], estimates[best][0], report.annualise))
    assert_haircuts(report, adjusted[best], estimates[best][2])
    mean = fmean(correlation(*pair) for pair in combinations(sweep, 2))
    independent = min(report.trials, mean + (1 - mean) * report.trials)
    assert_fields(
        report, {"best": f"v0{best}", "mean_correlation": mean, "independent_trials": independent}
    )


@pytest.mark.parametrize("spread", [None, 0.0001, 0.01])
def test_a_claim_equals_the_oracle(spread):
    options = {"annualise": 12, "trials": 4, "target": 0.2}
    shape = {"periods": 121, "skewness": -1, "kurtosis": 5, "autocorrelation": 0.2}
    report = sharpe_report(sharpe=0.3, trial_variance=spread, **shape, **options)
    error = math.sqrt((1.2 / 0.8 + 1.24 / 0.96 * 0.3 + 1.04 / 0.96 * 0.09) / 120)
    assert_fields(report, naive_inference(0.3, error, math.inf, 121, -1, 5, spread, options))
    assert_haircuts(report, [4 * 2 * NORMAL.cdf(-0.3 / error)], math.inf)
    assert (report.variants, report.periods, report.best, report.table) == (0, 121, None, ())
    normal = sharpe_report(sharpe=0.3, periods=121)
    assert normal.standard_error == pytest.approx(math.sqrt(1.045 / 120))


def test_each_variant_is_judged_on_its_own_history():
    first, second = NOISE
    ragged = {"a": [None] * 10 + first[10:], "b": second[:80] + [None] * 20}
    report = sharpe_report(as_panel(ragged, missing="own-history"))
    for row, values in zip(report.table, (first[10:], second[:80])):
        assert (row.sharpe, row.standard_error) == pytest.approx(naive_estimate(values)[:2])
    assert (report.best_periods, [row.periods for row in report.table]) == (90, [90, 80])
    assert report.mean_correlation == pytest.approx(correlation(first[10:80], second[10:80]))


@pytest.mark.parametrize("shared", [3, 4])
def test_a_correlation_needs_four_shared_periods_and_two_variants_that_vary(shared):
    first, second = NOISE
    ragged = [[None] * 50 + first[50:], second[: 50 + shared] + [None] * (50 - shared)]
    report = sharpe_report(as_panel(ragged, missing="own-history"))
    assert (report.mean_correlation is None) == (shared < 4)
    assert sharpe_report([first, [0.001] * 100]).mean_correlation is None


def test_a_tie_goes_to_the_first_name_and_a_flat_variant_has_no_figures():
    report = sharpe_report({"z": NOISE[0], "flat": [0.001] * 100, "a": NOISE[0]})
    assert report.best == "a"
    assert tuple(vars(report.table[1]).values()) == ("flat", 100, None, None, 1, 1, 1, 1)


def test_a_loser_has_no_haircut_and_no_track_record():
    report = sharpe_report(sharpe=-0.1, periods=100, trials=5)
    assert report.min_track_record is report.min_track_record_iid is report.min_backtest is None
    assert report.haircuts == ()


def test_ranked_adjustments_need_most_of_the_trials():
    sweep = world("normal", 0, variants=3, periods=100, edge=0.4)
    most, half = sharpe_report(sweep, trials=5), sharpe_report(sweep, trials=6)
    assert [cut.method for cut in most.haircuts] == METHODS and "Holm p" in str(most)
    assert [cut.method for cut in half.haircuts] == ["bonferroni"] and "Bonferroni p" in str(half)
    assert half.table[0].holm is half.table[0].benjamini_yekutieli is None


def traded(count, periods):
    return [math.copysign(0.01, x) for x in NOISE[0][:count]] + [0.0] * (periods - count)


CLAIM = {"sharpe": 0.1, "periods": 99}
SEESAW = [0.001 + 0.01 * (-1) ** t for t in range(100)]
PERCENT = [100 * x for x in NOISE[0]]


@pytest.mark.parametrize(
    ("code", "noted", "not_noted"),
    [
        ("one-trial", CLAIM, CLAIM | {"trials": 2}),
        ("assumed-variance", CLAIM | {"trials": 2}, CLAIM),
        ("assumed-variance", CLAIM | {"trials": 2}, CLAIM | {"trials": 2, "trial_variance": 1}),
        ("bonferroni-only", CLAIM | {"trials": 2}, CLAIM),
        ("assumed-moments", CLAIM, CLAIM | {"skewness": 0, "kurtosis": 3, "autocorrelation": 0}),
        ("not-positive", CLAIM | {"sharpe": 0}, CLAIM | {"sharpe": 0.001}),
        ("few-periods", CLAIM | {"periods": 29}, CLAIM | {"periods": 30}),
        ("looks-annual", CLAIM | {"sharpe": -0.51}, CLAIM | {"sharpe": 0.5}),
        ("looks-annual", CLAIM | {"sharpe": 2}, {"annual_sharpe": 2, "annualise": 1, "periods": 9}),
        ("no-variation", [NOISE[0], [0.0] * 100], NOISE),
        ("steady-as-cash", [0.001, 0.021, 0.001, 0.021, 0.011], [0.0, 0.02, 0.0, 0.02, 0.009]),
        ("few-trades", traded(29, 100), traded(30, 100)),
        ("few-trades", traded(19, 40), traded(20, 40)),
        ("infinite-score", [0.0, 0.01, 0.02, 0.0], [-0.001, 0.01, 0.02, 0.0]),
        ("ruin", [*NOISE[0], -1.0], [*NOISE[0], -0.99]),
        ("ruin", as_panel(PERCENT, returns=True), PERCENT),
        ("scale-unknown", PERCENT, NOISE),
        ("no-lo-sharpe", {"variants": SEESAW, "annualise": 252}, SEESAW),
        ("no-lo-sharpe", {"variants": SEESAW, "annualise": 252}, CLAIM | {"annualise": 252}),
    ],
)
def test_each_note_appears_only_past_its_threshold(code, noted, not_noted):
    def codes(case):
        report = sharpe_report(**case) if isinstance(case, dict) else sharpe_report(case)
        return [note.code for note in report.notes]

    assert code in codes(noted) and code not in codes(not_noted)


def test_values_that_look_like_percent_have_no_drawdown():
    assert sharpe_report(PERCENT).max_drawdown is None
    assert sharpe.max_drawdown(PERCENT[:19]) > 0.5
    assert sharpe.max_drawdown(as_panel(PERCENT, returns=True)) == 1


def test_worked_metrics_of_one_series():
    values = [0.01, -0.02, 0.03, 0.02]
    assert sharpe.mean_return(values, annualise=12) == pytest.approx(0.12)
    assert sharpe.sortino_ratio(values, annualise=9) == pytest.approx(3)
    assert sharpe.omega_ratio(values) == pytest.approx(3)
    assert sharpe.sharpe_ratio(values, ddof=0, annualise=14) == pytest.approx(2)
    assert sharpe.moments(values) == pytest.approx((0.01, 3.5**0.5 / 100, -4.5 / 3.5**1.5, 2))
    assert sharpe.moments([0.01] * 5) == (0.01, 0, None, None)
    assert sharpe.mean_return([0.1, 0.2, -0.3]) == 0


def test_worked_formulas():
    at_null, at_target = math.sqrt(1.005 / 100), math.sqrt(1.045 / 100)
    power = NORMAL.cdf((0.3 - 0.1 - 1.6448536 * at_null) / at_target)
    assert sharpe.sharpe_power(0.3, periods=100, benchmark=0.1) == pytest.approx(power)
    assert sharpe.min_backtest_length(45, annual_target=2) == pytest.approx(4.998087 / 4)
    assert sharpe.annualising_factor(2, autocorrelations=[-1]) is None
    assert sharpe.annualising_factor(2, autocorrelations=[0.5, 0.9]) == pytest.approx(2 / 3**0.5)
    harmonic = math.log(1e7) + 0.5772156649
    adjusted = sharpe.adjust_pvalues([1e-10], method="benjamini-yekutieli", trials=10**7)
    assert adjusted == pytest.approx([1e-3 * harmonic])
    certain = sharpe.haircut_sharpe(5, periods=1000, trials=10)
    assert (certain.sharpe, certain.haircut) == (5, 0)


@pytest.mark.parametrize(
    ("function", "first", "options"),
    [
        (sharpe.adjust_pvalues, [1.01], {"method": "holm"}),
        (sharpe.adjust_pvalues, [-0.01], {"method": "holm"}),
        (sharpe.adjust_pvalues, [0.5], {"method": "sidak"}),
        (sharpe.expected_max_sharpe, 0.9, {"trial_variance": 1}),
        (sharpe.expected_max_sharpe, 2, {"trial_variance": -0.1}),
        (sharpe.sharpe_standard_error, 0.1, {"periods": 1}),
        (sharpe.sharpe_standard_error, 0.1, {"periods": 9, "skewness": 2, "kurtosis": 4.9}),
        (sharpe.sharpe_standard_error, 2, {"periods": 9, "skewness": 1, "autocorrelation": 1}),
        (sharpe.min_track_record_length, 0.1, {"confidence": 0.5}),
        (sharpe.sharpe_ratio, [0.1], {}),
        (sharpe_report, [0.1, -0.1, 0.2], {}),
        (sharpe_report, NOISE, {"ddof": 2}),
        (sharpe_report, NOISE, {"significance": 0.5}),
        (sharpe_report, NOISE, {"target": 0}),
    ],
)
def test_values_just_out_of_range_are_refused(function, first, options):
    with pytest.raises(InputError):
        function(first, **options)
