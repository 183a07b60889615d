"""The arithmetic under the statistics, against the plain formulas and published tables."""

import math
from statistics import fmean, quantiles

import pytest
from worlds import world

from luckiest._numerics import (
    bins_of,
    block_length,
    cosine_coefficients,
    cosine_count,
    critical_value,
    percentile,
    ranks,
    upper_tail,
)


def politis_white(series):
    """Straight from the paper, with circular autocovariances."""
    n, mean = len(series), fmean(series)
    most = min(math.ceil(math.sqrt(n)) + 5, n // 2)
    centred = [x - mean for x in series]
    covariances = [
        fmean(centred[t] * centred[(t + lag) % n] for t in range(n)) for lag in range(most + 1)
    ]
    is_noise = [abs(c / covariances[0]) < 2 * math.sqrt(math.log10(n) / n) for c in covariances]
    last = next(m for m in range(most + 1) if all(is_noise[m + 1 : m + 6]))
    window = min(2 * max(last, 1), most)
    lags = range(-window, window + 1)
    terms = [min(1, 2 * (1 - abs(k) / window)) * covariances[abs(k)] for k in lags]
    g = sum(abs(k) * term for k, term in zip(lags, terms))
    best = (2 * g**2 / (2 * sum(terms) ** 2)) ** (1 / 3) * n ** (1 / 3)
    return max(1, min(best, 3 * math.sqrt(n), n / 3))


@pytest.mark.parametrize("kind", ["normal", "AR(1) 0.3", "24-bar overlap"])
@pytest.mark.parametrize("periods", [8, 12, 40, 150, 700])
def test_block_length_equals_the_papers_formula(kind, periods):
    for series in world(kind, 0, variants=6, periods=periods):
        assert block_length(series) == pytest.approx(politis_white(series))


def test_block_length_finds_an_echo_five_lags_back_but_not_six():
    (noise,) = world("normal", 0, variants=1, periods=900)
    for lag in (5, 6):
        echoed = [now + earlier for now, earlier in zip(noise[lag:], noise)]
        assert block_length(echoed) == pytest.approx(politis_white(echoed))


def test_block_length_at_its_limits():
    assert block_length([0.01] * 50) == block_length([1, 2, 3, 4, 5, 6, 7]) == 1
    (noise,) = world("normal", 0, variants=1, periods=401)
    reversing = [now - last for now, last in zip(noise[1:], noise)]  # no long-run variance
    assert block_length(reversing) == pytest.approx(politis_white(reversing))


@pytest.mark.parametrize("width", [1, 7])
def test_cosine_coefficients_are_dot_products_at_the_middle_of_each_bin(width):
    (series,) = world("normal", 0, variants=1, periods=100)
    sums = list(map(sum, bins_of(series, width)))
    middles = [fmean(rows) + 0.5 for rows in bins_of(range(100), width)]
    expected = [
        math.sqrt(2 / 100) * sum(x * math.cos(math.pi * j * t / 100) for x, t in zip(sums, middles))
        for j in (1, 2, 3)
    ]
    assert cosine_coefficients(sums, 100, width, 3) == pytest.approx(expected)
    assert cosine_coefficients([0.0] * 100, 100, 1, 2) == [0, 0]


@pytest.mark.parametrize(
    ("periods", "block", "count"), [(300, 10, 20), (300, 100, 8), (300, 1, 40), (6, 1, 5)]
)
def test_cosine_count(periods, block, count):
    assert cosine_count(periods, block, 40) == count


@pytest.mark.parametrize("t", [-30, -1.9, -0.2, 0, 0.7, 1.7, 1.8, 12, 4000])
def test_students_tail_equals_its_closed_forms(t):
    assert upper_tail(t, 1) == pytest.approx(math.atan2(1, t) / math.pi, rel=1e-11)
    assert upper_tail(t, 2) == pytest.approx(0.5 - t / (2 * math.sqrt(2 + t * t)), rel=1e-7)


@pytest.mark.parametrize(
    ("tail", "degrees", "t"),
    [(0.025, 1, 12.706205), (0.05, 30, 1.697261), (0.995, 5, -4.032143), (0.5, 9, 0)],
)
def test_critical_values_equal_the_published_table(tail, degrees, t):
    assert critical_value(tail, degrees) == pytest.approx(t, abs=1e-6)


def test_percentiles_and_ranks():
    ordered = sorted(world("normal", 0, variants=1, periods=23)[0])
    deciles = [percentile(ordered, tenth / 10) for tenth in range(1, 10)]
    assert deciles == pytest.approx(quantiles(ordered, n=10, method="inclusive"))
    assert percentile([1.0, math.inf, math.inf], 0.75) == math.inf
    assert ranks([0.3, 0.1, 0.3, 0.2]) == [3.5, 1, 3.5, 2]
