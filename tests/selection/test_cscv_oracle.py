"""CSCV against a naive oracle, and its fast filter against its own plain pass."""

from random import Random

import pytest
from hypothesis import given, settings, strategies as st
from oracle import naive_cscv
from worlds import KINDS, RARE, world

from luckiest import as_panel, cscv
from luckiest.selection import _fast, _result
from luckiest.selection._fast import _filter, _margins

METRICS = ["mean", "sharpe", "sortino", "omega"]
TRICKS = [
    "coarse",
    "copy",
    "leveraged",
    "shuffled",
    "zeros",
    "outlier",
    "scaled",
    "high",
    "flat",
    "plain",
]


def awkward_sweep(seed, tricks, blocks, length):
    random = Random(seed)
    sweep = [[random.gauss(0, 0.01) for _ in range(blocks * length)]]
    for trick in tricks:
        other = random.choice(sweep)
        series = [random.gauss(0, 0.01) for _ in other]
        cut = length * random.randrange(1, blocks)
        if trick == "coarse":
            series = [random.choice([-0.3, -0.1, 0.0, 0.1, 0.2]) for _ in other]
        elif trick == "copy":
            series = other[:]
        elif trick == "leveraged":
            series = [3 * value for value in other]
        elif trick == "shuffled":
            pieces = [other[at : at + length] for at in range(0, len(other), length)]
            series = [value for piece in pieces for value in random.sample(piece, length)]
        elif trick in ("zeros", "flat"):
            series[:cut] = [0.002 * (trick == "flat")] * cut
        elif trick == "outlier":
            series[cut] = random.choice([-1e4, 1e4])
        elif trick == "scaled":
            scale = 10.0 ** random.randint(-9, 9)
            series = [value * scale for value in random.choice([series, other])]
        elif trick == "high":
            series = [value + 100 for value in series]
        sweep.append(series)
    return {f"v{i:03d}": series for i, series in enumerate(sweep)}


def assert_equals_oracle(sweep, blocks, metric):
    """Both as so small a job is done, and through the filter."""
    panel, expected = as_panel(sweep, returns=True), naive_cscv(sweep, blocks, metric)
    assert_report_is(cscv(panel, blocks=blocks, metric=metric), expected, sweep, metric)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_result, "_FEW_PAIRS", 0)
        assert_report_is(cscv(panel, blocks=blocks, metric=metric), expected, sweep, metric)


def assert_report_is(report, expected, sweep, metric):
    size = max(abs(x) for series in sweep.values() for x in series) if metric == "mean" else 100
    assert report.ranks == tuple(rank for *_, rank in expected)  # before any pass over every cell
    assert len(report.split_table) == len(expected)
    for row, (winner, inside, outside, average, rank) in zip(report.split_table, expected):
        assert (row["winner"], row["rank"]) == (winner, rank)
        found = row["is_score"], row["oos_score"], row["oos_average"]
        assert found == pytest.approx((inside, outside, average), rel=1e-9, abs=1e-13 * size)
    overfit = [2 * rank <= len(sweep) + 1 for *_, rank in expected]
    assert report._results.overfit == overfit
    assert report.pbo == sum(overfit) / len(overfit)


@settings(max_examples=300)
@given(
    st.integers(0, 10**6),
    st.lists(st.sampled_from(TRICKS), min_size=1, max_size=9),
    st.sampled_from([2, 4, 6]),
    st.integers(2, 6),
    st.sampled_from(METRICS),
)
def test_awkward_data_equals_the_oracle(seed, tricks, blocks, length, metric):
    assert_equals_oracle(awkward_sweep(seed, tricks, blocks, length), blocks, metric)


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.lists(st.sampled_from(TRICKS), min_size=1, max_size=4),
    st.sampled_from(METRICS),
    st.integers(-9, 9),
)
def test_awkward_variants_among_ordinary_ones_equal_the_oracle(seed, tricks, metric, power):
    """Enough ordinary variants that the packed filter runs, and not plain rows."""
    sweep = awkward_sweep(seed, ["plain"] * 40 + tricks, 6, 25)
    assert_equals_oracle({k: [x * 10.0**power for x in v] for k, v in sweep.items()}, 6, metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in RARE])
def test_the_filter_decides_every_split_as_plain_scoring_does(kind, metric, monkeypatch):
    sweep = world(kind, 1, variants=60, periods=1200, edge=0.03)
    with monkeypatch.context() as patch:
        patch.setattr(_filter, "_LONE_CELL_COST", 0)  # the fast ways must finish by themselves
        patch.setattr(_margins, "_MAX_SHARE_IN_DOUBT", 1)
        patch.setattr(_fast, "count_beaten_by_scoring_all", None)
        patch.setattr(_fast, "score_every_cell", None)
        fast = cscv(sweep, blocks=12, metric=metric)._results
    monkeypatch.setattr(_fast, "approximate_keys", lambda *_: None)
    monkeypatch.setattr(_margins, "is_worthwhile", lambda *_: False)
    plain = cscv(sweep, blocks=12, metric=metric)._results
    assert (fast.winners, fast.overfit) == (plain.winners, plain.overfit)


@given(
    st.integers(0, 10**6), st.lists(st.sampled_from(TRICKS), min_size=1), st.sampled_from(METRICS)
)
def test_reordering_named_variants_changes_nothing(seed, tricks, metric):
    sweep = awkward_sweep(seed, tricks, 4, 5)
    shuffled = dict(Random(seed).sample(sorted(sweep.items()), len(sweep)))
    panels = (as_panel(data, returns=True) for data in (sweep, shuffled))
    first, second = (cscv(panel, blocks=4, metric=metric) for panel in panels)
    assert first.to_dict() == second.to_dict()
    assert first.split_table == second.split_table
