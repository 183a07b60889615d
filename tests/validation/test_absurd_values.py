"""A value that no one could mean gets a message, and never a traceback or a quiet leak."""

from datetime import datetime, timedelta

import pytest

from luckiest import InputError, PurgedKFold, dual_pass, promote

DAYS = [datetime(2024, 1, 1) + timedelta(day) for day in range(100)]
RULES = {
    "nested lists": ("capital = " + "[" * 5_000 + "]" * 5_000, "nested too deeply"),
    "nested keys": ("capital" + ".a" * 1_100 + " = 1", ""),  # newer Pythons word this otherwise
    "400 digits": ("capital = " + "9" * 400, "must be a finite number"),
    "5,000 digits": ("capital = " + "9" * 5_000, "thousands of digits"),
    "hexadecimal": ("waive = [0x" + "f" * 5_000 + "]", "thousands of digits"),
    "too long": ("#" * 20_001, "limit of 20,000 characters"),
}


@pytest.mark.parametrize("case", RULES)
def test_a_rules_file(case, cli, save):
    text, words = RULES[case]
    figures = save("candidate,pass_a_sharpe,pass_b_sharpe\na,1,2\n")
    result = cli("gates", [figures, "--rules", save(text, "rules.toml")])
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert words in result.err and "rule" in result.err


def test_a_rules_file_at_the_limit(save):
    rules = save("capital = 2\n".ljust(20_000, "#"), "rules.toml")
    assert promote([{"name": "a"}], rules=rules).rules.capital == 2


def test_a_figure_of_400_digits():
    with pytest.raises(InputError, match="pass_b_sharpe"):
        promote([{"name": "a", "pass_b_sharpe": 10**400}])


@pytest.mark.parametrize("embargo", [10**400, timedelta.max], ids=["periods", "duration"])
def test_a_vast_embargo_is_named_as_the_cause(embargo):
    with pytest.raises(InputError, match="embargo"):
        list(PurgedKFold(3, embargo=embargo, times=DAYS).split(DAYS))
    with pytest.raises(InputError, match="embargo"):
        dual_pass(
            DAYS, tail="2024-04-01..2024-04-09", cascade="2024-02-01..2024-02-09", embargo=embargo
        )


def test_a_numpy_duration_never_shrinks():
    duration = pytest.importorskip("numpy").timedelta64

    def first_training_row(embargo):
        return next(PurgedKFold(2, embargo=embargo, times=DAYS).split(DAYS))[0][0]

    same = [duration(1, "W"), duration(7 * 24 + 1, "h"), duration(7 * 86_400 * 10**9 + 1, "ns")]
    assert list(map(first_training_row, same)) == [57] * 3
    assert first_training_row(duration(1, "M")) == 80
    # The first is just over 2**64 microseconds.
    for embargo in (duration(213_503_983, "D"), duration(5), duration("NaT")):
        with pytest.raises(InputError, match="embargo= must be a duration with a unit"):
            first_training_row(embargo)
