"""A message can always be written, whatever value it names."""

import pytest

from luckiest import InputError, as_panel

RETURNS = [0.01, -0.02, 0.03]
VAST = 10**5_000
CASES = {
    "an option": ({"a": RETURNS}, {"capital": VAST}, "capital= must be a finite number"),
    "in a list": ({"a": RETURNS}, {"missing": [VAST]}, "missing= must be one of"),
    "in advice": ({"a": RETURNS}, {"columns": VAST}, "columns= takes a list"),
    "a cell": ({"a": [*RETURNS, VAST]}, {}, "in 'a' at row 4"),
}


@pytest.mark.parametrize("case", CASES)
def test_an_integer_that_python_will_not_print(case):
    data, options, words = CASES[case]
    with pytest.raises(InputError, match=words):
        as_panel(data, **options)
