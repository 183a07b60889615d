"""When a backtest's periods came, so that live periods can be held to the same rhythm."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from luckiest._core import DAY

_APART = 1.5  # gaps that differ by this factor belong to different rates
_LONG_WEEKEND = 2 * DAY  # what holidays may add to the longest pause that a backtest shows
_LONG_HOLIDAY = 7 * DAY


def _gaps(times: Sequence[datetime]) -> list[timedelta]:
    """From each time to the next, shortest first."""
    return sorted([late - early for early, late in pairwise(times)])


class Schedule(NamedTuple):
    last: datetime
    usual_gap: timedelta
    mean_gap: timedelta  # longer than the usual one where markets close
    longest_gap: timedelta
    is_regular: bool  # false for a list of trades, which come at any time

    @classmethod
    def of(cls, times: Sequence[datetime]) -> "Schedule":
        """From two or more times, in order."""
        gaps = _gaps(times)
        usual = gaps[len(gaps) // 2]
        is_regular = gaps[len(gaps) // 10] >= 0.85 * usual  # February is 0.9 of a month
        return cls(times[-1], usual, (times[-1] - times[0]) / len(gaps), gaps[-1], is_regular)

    def fits(self, times: Sequence[datetime]) -> bool:
        """Could these times come at our rate? A short record has the benefit of the doubt."""
        if len(times) < 2:
            return True
        return self._fits_in_number(times) and (not self.is_regular or self._fits_in_gaps(times))

    def _fits_in_number(self, times: Sequence[datetime]) -> bool:
        """Given long enough, this also tells five days a week from seven."""
        span, slack = times[-1] - times[0], self.longest_gap + _LONG_HOLIDAY
        fewest, most = (span - slack) / self.mean_gap, (span + slack) / self.mean_gap
        if self.is_regular:
            return fewest / 1.2 <= len(times) - 1 <= most * 1.2
        return fewest / 3 - 3 <= len(times) - 1 <= 2 * most + 3 * math.sqrt(most)

    def _fits_in_gaps(self, times: Sequence[datetime]) -> bool:
        gaps = _gaps(times)
        allowed = _APART * self.usual_gap
        pauses_in_a_row = 4 if self.usual_gap >= DAY else 2  # weekends, holidays and idle days
        if len(gaps) <= pauses_in_a_row and self.longest_gap > allowed:
            allowed = self.longest_gap + _LONG_WEEKEND
        return gaps[0] <= allowed and gaps[len(gaps) // 2] >= self.usual_gap / _APART
