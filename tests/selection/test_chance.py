"""PBO by chance against flipping the returns themselves, and the notes that qualify it."""

import statistics
from types import SimpleNamespace

import pytest
from worlds import world

from luckiest import InputError, cscv
from luckiest._core import stream
from luckiest.selection import _chance
from luckiest.selection._splits import all_pairs

SWEEP = world("student t(4)", 3, variants=12, periods=240)


def flipped(sweep, blocks, metric, pattern):
    """The sweep with each variant's mean mirrored in the average, in the pattern's blocks."""
    length = len(sweep[0]) // blocks
    scales = [statistics.pstdev(series) if metric == "sharpe" else 1 for series in sweep]
    result = [series[:] for series in sweep]
    for block in range(blocks):
        if not pattern >> block & 1:
            continue
        rows = slice(block * length, (block + 1) * length)
        means = {}
        for variant, series in enumerate(sweep):
            sat_out = len(set(series[rows])) == 1 if length > 1 else not any(series[rows])
            if metric == "mean" or not sat_out:
                means[variant] = statistics.fmean(series[rows]) / scales[variant]
        for variant, own in means.items():
            shift = 2 * (statistics.fmean(means.values()) - own) * scales[variant]
            result[variant][rows] = [x + shift for x in sweep[variant][rows]]
    return result


def uneven_sweep(blocks, length):
    """Unequal volatility, copies, blocks that some sat out, and one that all sat out."""
    plain = world("normal", 5, variants=9, periods=blocks * length)
    sweep = [[(x + 0.002) * (1 + v) for x in series] for v, series in enumerate(plain)]
    sweep[1][length : 2 * length] = [0.0] * length
    sweep[2][2 * length : 3 * length] = [0.004] * length
    for series in sweep:
        series[:length] = [0.0] * length
    return sweep + [sweep[3][:] for _ in range(3)]


@pytest.mark.parametrize("metric", ["sharpe", "mean"])
@pytest.mark.parametrize("length", [1, 2, 12])
def test_seeded_draws_equal_flipping_the_returns_themselves(metric, length):
    sweep = uneven_sweep(8, length)
    report = cscv(sweep, blocks=8, metric=metric, null_draws=24, seed=7, rows="variants")
    patterns = [stream(7, "flips", draw).getrandbits(8) for draw in range(24)]
    expected = [
        cscv(flipped(sweep, 8, metric, pattern), blocks=8, metric=metric, rows="variants").pbo
        for pattern in patterns
    ]
    chance = report.chance
    assert list(chance.draws) == expected
    assert (chance.observed, chance.splits, chance.enumerated) == (report.pbo, 70, False)
    assert chance.pvalue == (1 + sum(pbo <= report.pbo for pbo in expected)) / 25
    low, *_, high = statistics.quantiles(expected, n=20, method="inclusive")
    assert (chance.low, chance.high) == pytest.approx((low, high))


@pytest.mark.parametrize("metric", ["sharpe", "mean"])
def test_enumerated_draws_are_every_pattern_but_the_data_itself(metric):
    chance = cscv(SWEEP, blocks=4, metric=metric, null_draws=15).chance
    sweeps = [flipped(SWEEP, 4, metric, pattern) for pattern in range(1, 16)]
    expected = [cscv(sweep, blocks=4, metric=metric).pbo for sweep in sweeps]
    assert chance.enumerated and list(chance.draws) == expected
    assert chance.pvalue == (1 + sum(pbo <= chance.observed for pbo in expected)) / 16
    assert cscv(SWEEP, blocks=4, metric=metric, null_draws=999).chance == chance
    assert not cscv(SWEEP, blocks=4, metric=metric, null_draws=14).chance.enumerated


@pytest.mark.parametrize("pairs", [8, 100])
def test_draws_do_not_depend_on_how_the_work_is_cut(pairs, monkeypatch):
    whole = cscv(SWEEP, blocks=8, metric="sharpe", null_draws=9).chance
    monkeypatch.setattr(_chance, "pairs_in_a_chunk", lambda variants: pairs)
    assert cscv(SWEEP, blocks=8, metric="sharpe", null_draws=9).chance == whole


def test_a_large_job_compares_data_and_draws_on_one_sample_of_splits():
    options = {"blocks": 16, "metric": "sharpe", "null_draws": 3, "seed": 4}
    exact, sampled = cscv(SWEEP, **options), cscv(SWEEP, sampled_splits=2000, **options)
    assert (exact.splits, exact.chance.splits) == (12_870, 2000)
    assert exact.chance == sampled.chance and exact.chance.observed == sampled.pbo
    assert cscv(SWEEP, sampled_splits=2400, **options).chance.splits == 2400


@pytest.mark.parametrize(
    ("blocks", "variants", "draws", "count"),
    [(10, 900, 999, 126), (12, 900, 999, 100), (12, 100, 200, 300), (12, 10, 99, 462)],
)
def test_the_sample_shrinks_with_the_job(blocks, variants, draws, count):
    sums = SimpleNamespace(blocks=blocks, variants=[None] * variants)
    assert len(_chance.affordable_pairs(sums, all_pairs(blocks), draws, 0)) == count


def test_too_many_draws_are_refused_before_any_is_made():
    with pytest.raises(InputError, match="need 6,000,000,000 scores"):
        cscv(SWEEP, blocks=20, metric="mean", null_draws=100_000, sampled_splits=20_000)


@pytest.mark.parametrize(
    ("blocks", "length", "draws", "dependence", "codes"),
    [
        (8, 10, 19, 1, []),
        (6, 10, 19, 1, ["few-blocks"]),
        (8, 10, 18, 1, ["few-draws"]),
        (8, 9, 19, 1, ["short-blocks"]),
        (8, 14, 19, 7, []),
        (8, 13, 19, 7, ["short-blocks"]),
    ],
)
def test_each_note_starts_at_its_limit(blocks, length, draws, dependence, codes, monkeypatch):
    # The typical variant decides, so one with far longer or shorter dependence changes nothing.
    lengths = iter([99, dependence, 0])
    monkeypatch.setattr(_chance, "block_length", lambda series: next(lengths))
    notes = _chance.chance_notes([[0.0] * (blocks * length)] * 3, blocks, draws)
    assert [note.code for note in notes] == codes
