"""Sums over many lags, against the same sums taken one lag at a time."""

import math
from itertools import accumulate
from operator import mul
from random import Random
from statistics import fmean

import pytest

from luckiest import sharpe_report
from luckiest._numerics import LagSums, block_length, longest_block
from luckiest.sharpe import annualising_factor


def overlapping(periods, overlap, level=0.0):
    random = Random(overlap)
    running = list(accumulate(random.gauss(0, 0.001) for _ in range(periods + overlap)))
    return [level + late - early for early, late in zip(running, running[overlap:])]


def autocorrelations(series, lags, *, circular=True):
    """From lag 0."""
    mean = fmean(series)
    centred = [value - mean for value in series]
    later = centred + centred if circular else centred
    products = [math.fsum(map(mul, centred, later[lag:])) for lag in range(lags + 1)]
    return [product / products[0] for product in products]


@pytest.mark.parametrize(("overlap", "level"), [(1, 0), (20, 0), (20, 1000)])
@pytest.mark.parametrize("reach", [1, 2, 37, 300])
def test_lag_sums_match_their_definitions(overlap, level, reach):
    series = overlapping(300, overlap, level)
    r, sums = autocorrelations(series, reach), LagSums(series)
    terms = {k: (reach - k) * r[k] for k in range(1, reach)}
    assert sums.tapered(reach) == pytest.approx(sum(terms.values()), rel=1e-9, abs=1e-9)
    by_lag = sum(k * term for k, term in terms.items())
    assert sums.tapered_by_lag(reach) == pytest.approx(by_lag, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(("periods", "overlap"), [(6000, 8), (6000, 30), (4000, 40), (4100, 40)])
def test_block_length_matches_politis_and_white_lag_by_lag(periods, overlap):
    series, most = overlapping(periods, overlap), math.ceil(math.sqrt(periods)) + 5
    r, noise = autocorrelations(series, most), 2 * math.sqrt(math.log10(periods) / periods)
    last = next(k for k in range(most + 1) if all(abs(x) < noise for x in r[k + 1 : k + 6]))
    window = min(2 * last, most)
    terms = {k: 2 * min(1, 2 - 2 * k / window) * r[k] for k in range(1, window)}
    ratio = sum(k * term for k, term in terms.items()) / (1 + sum(terms.values()))
    expected = ratio ** (2 / 3) * periods ** (1 / 3)
    assert expected < longest_block(periods)
    assert block_length(series) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("annualise", [0.5, 1, 2, 12, 52.18, 252, 525_600])
def test_lo_sharpe_matches_the_factor_from_each_autocorrelation(annualise):
    series = overlapping(1500, 20)
    r = autocorrelations(series, math.ceil(block_length(series)), circular=False)
    report = sharpe_report(series, annualise=annualise)
    factor = annualising_factor(annualise, autocorrelations=r[1:])
    assert report.lo_sharpe == pytest.approx(factor * report.sharpe / annualise**0.5, rel=1e-10)
