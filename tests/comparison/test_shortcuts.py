"""Each quicker way to a figure gives what the plain way gives."""

from random import Random

from luckiest import compare
from luckiest.comparison import _resampler


def sweep(variants, periods):
    random = Random(4)
    market = [random.gauss(0.0005, 0.01) for _ in range(periods)]
    own = {f"v{i}": [x + random.gauss(0.0003, 0.005) for x in market] for i in range(variants)}
    return own | {"copy": [2 * x for x in market], "flat": [0.0] * periods}, market


def test_grouping_repeated_blocks_changes_nothing(monkeypatch):
    variants, _ = sweep(6, 300)
    plain = compare(variants, resamples=99).to_dict()
    monkeypatch.setattr(_resampler, "_WORTH_GROUPING", 0)
    assert compare(variants, resamples=99).to_dict() == plain
