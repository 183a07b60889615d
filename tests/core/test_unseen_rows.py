"""Which rows a share or a window holds back."""

from datetime import datetime

import pytest

from luckiest._core import HoldoutOption, InputError

JANUARY = [datetime(2024, 1, day) for day in range(1, 32)]


def test_a_share_is_the_last_periods_and_needs_no_times():
    unseen = HoldoutOption.parse(0.3)
    assert not unseen.needs_times and unseen.rows(31, None) == range(22, 31)


def test_a_window_includes_both_its_days():
    unseen = HoldoutOption.parse("2024-01-10..2024-01-12")
    assert unseen.needs_times and unseen.rows(31, JANUARY) == range(9, 12)


@pytest.mark.parametrize("option", [0, 1, True, "0.3", "2025..", "2024-01-20..2024-03-01"])
def test_what_holds_nothing_back_or_leaves_the_data_is_refused(option):
    with pytest.raises(InputError, match="unseen="):
        HoldoutOption.parse(option).rows(31, JANUARY)
