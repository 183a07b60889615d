"""Rows of units, full-width characters, and arguments that no one would mean."""

from datetime import datetime
from io import StringIO

import pytest

from luckiest import InputError, as_panel, cscv, expected_max_sharpe, read_csv, read_freqtrade
from luckiest._core import spell

HUGE = 10**5000
RETURNS = {"a": [0.01, -0.02, 0.03, -0.01], "b": [0.02, -0.01, 0.0, 0.01]}


def full_width(text):
    return "".join(char if char in ",\n" else chr(ord(char) + 0xFEE0) for char in text)


@pytest.mark.parametrize(
    ("units", "names"),
    [
        (",-,-,-,-,-,-", "a b c d e f"),
        (",-,-,,,,", "a b c d e f"),
        (",USD,USD,,,,", "a/USD b/USD c d e f"),
        (",%,%,%,%,%,%", "a/% b/% c/% d/% e/% f/%"),
    ],
)
def test_a_row_of_units_never_takes_the_place_of_the_names(units, names):
    rows = ["date,a,b,c,d,e,f", units, "2024-01-02" + ",0.01" * 6, "2024-01-03" + ",-0.02" * 6]
    panel = read_csv(StringIO("\n".join(rows)))
    assert panel.names == tuple(names.split())
    assert list(panel.returns[0]) == [0.01, -0.02]


def test_full_width_numbers_and_dates_are_read_and_names_are_kept():
    panel = read_csv(StringIO(full_width("t,a,b\n2024/01/02,-1.5%,2%\n2024/01/03,0.5%,-1%")))
    assert panel.names == (full_width("a"), full_width("b"))
    assert panel.times == (datetime(2024, 1, 2), datetime(2024, 1, 3))
    assert list(panel.returns[0]) == [-0.015, 0.005] and panel.scale_stated


def test_full_width_dates_may_be_in_doubt_too():
    with pytest.raises(InputError, match="Day and month"):
        read_csv(StringIO(full_width("t,a\n01/02/2024,0.01\n02/01/2024,-0.01")))


@pytest.mark.parametrize("read", [read_csv, read_freqtrade])
def test_a_list_without_paths_is_called_that(read):
    with pytest.raises(InputError, match="list of paths is empty"):
        read([])
    with pytest.raises(InputError, match="Expected one or more paths"):
        read([[0.01, 0.02]])


@pytest.mark.parametrize(
    "call",
    [
        lambda: as_panel(RETURNS, time=HUGE),
        lambda: as_panel(RETURNS, columns=HUGE),
        lambda: as_panel(RETURNS, exclude=[HUGE]),
        lambda: as_panel({HUGE: RETURNS["a"]}),
        lambda: cscv(RETURNS, blocks=2, metric="sharpe", seed=HUGE),
        lambda: cscv(RETURNS, blocks=2, metric="sharpe", gap=HUGE),
        lambda: expected_max_sharpe(trials=HUGE, trial_variance=0.01),
    ],
)
def test_an_integer_too_long_to_print_gets_a_message(call):
    with pytest.raises(InputError) as raised:
        call()
    assert "digits" in str(raised.value) and "digits" in spell(raised.value.args, flags=True)
