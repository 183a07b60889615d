"""Each option is accepted at its documented limit, and refused just beyond it."""

import pytest
from worlds import world

from luckiest import InputError, compare, cscv, sharpe, sharpe_ratio, sharpe_report

SWEEP = world("normal", 0, variants=2, periods=24)
CALLS = {
    "compare": lambda **given: compare(SWEEP, **{"resamples": 19} | given),
    "cscv": lambda **given: cscv(SWEEP, **{"blocks": 4, "metric": "sharpe"} | given),
    "report": lambda **given: sharpe_report(SWEEP, **given),
    "claim": lambda **given: sharpe_report(**{"sharpe": 0.1, "periods": 50} | given),
    "ratio": lambda **given: sharpe_ratio(SWEEP[0], **given),
    "error": lambda **given: sharpe.sharpe_standard_error(0.1, **{"periods": 50} | given),
    "psr": lambda **given: sharpe.probabilistic_sharpe_ratio(0.1, **given),
    "haircut": lambda **given: sharpe.haircut_sharpe(0.1, **{"periods": 50, "trials": 2} | given),
    "power": lambda **given: sharpe.sharpe_power(0.1, periods=50, **given),
    "backtest": lambda **given: sharpe.min_backtest_length(5, **given),
}
LIMITS = [
    ("compare cscv report ratio", "ddof", [0, 1], [-1, 2]),
    ("compare cscv", "seed", [0], [-1]),
    ("compare cscv report ratio", "annualise", [0.5], [0]),
    ("compare", "resamples", [19], [18, 10**6 + 1]),
    ("compare", "block_length", [1, 8], [0, 9]),
    ("power", "significance", [0.01, 0.99], [0, 1]),
    ("compare report", "significance", [2e-12, 0.49], [1e-12, 0.5]),
    ("compare", "confidence", [0.51, 0.999], [0.5, 1]),
    ("report", "confidence", [0.01, 0.999], [0, 1]),
    ("report", "target", [0.001], [0]),
    ("cscv", "null_draws", [1], [0, 100_001]),
    ("cscv", "sampled_splits", [4, 1_000_000], [2, 1_000_002]),
    ("claim error psr haircut", "periods", [2], [1]),
    ("claim", "periods", [10**12], [10**12 + 1]),
    ("claim haircut", "trials", [1], [0]),
    ("claim error", "autocorrelation", [-0.99, 0.99], [-1, 1]),
    ("backtest", "annual_target", [0.01], [0]),
]


@pytest.mark.parametrize(("calls", "option", "accepted", "refused"), LIMITS)
def test_limits(calls, option, accepted, refused):
    for call in map(CALLS.get, calls.split()):
        for value in accepted:
            assert call(**{option: value}) is not None
        for value in refused:
            with pytest.raises(InputError, match=option):
                call(**{option: value})
