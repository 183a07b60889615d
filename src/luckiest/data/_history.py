"""Some of a panel's rows, such as those in which one variant has returns."""

import re
from array import array
from math import isnan
from typing import NamedTuple

from luckiest.data._table import Floats, compact, floats


class History(NamedTuple):
    """Unbroken runs of rows, in order, among so many periods."""

    runs: tuple[range, ...]
    periods: int

    @classmethod
    def without(cls, is_left_out: bytes) -> "History":
        """From a byte for each row."""
        runs = [range(*run.span()) for run in re.finditer(b"\0+", is_left_out)]
        return cls(tuple(runs), len(is_left_out))

    @classmethod
    def within(cls, series: Floats) -> "History | None":
        """The rows that are not missing, or None if that is all of them."""
        is_missing = bytes(map(isnan, series))
        return cls.without(is_missing) if 1 in is_missing else None

    def of(self, series: Floats) -> Floats:
        """Its values in these rows, joined up."""
        joined = array("d")
        for run in self.runs:
            joined += compact(series[run.start : run.stop])
        return joined

    def placed(self, values: Floats, fill: float) -> Floats:
        """The reverse of `of`, with `fill` in the other rows."""
        series, used = floats([fill]) * self.periods, 0
        for run in self.runs:
            series[run.start : run.stop] = compact(values[used : used + len(run)])
            used += len(run)
        return series
