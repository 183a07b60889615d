"""Series that share their rows, oldest first: what every step of cleaning takes and gives."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from luckiest._core import InputError, Note, Option
from luckiest.data._columns._roles import Role
from luckiest.data._columns._timeline import TimeAxis, show_key
from luckiest.data._table import take

_NEVER_VARIANTS = (Role.RATE, Role.FLOWS)


class Series(NamedTuple):
    name: str
    role: Role
    values: Sequence[Any]  # cells as they came, then numbers, and at last returns
    header: str = ""  # of its column, which in a long table or a folder is not its name
    in_percent: bool = False  # the cells had % signs, and are fractions already
    label: Hashable = None
    parameters: Mapping[str, object] = {}
    is_benchmark: bool = False

    @property
    def is_variant(self) -> bool:
        return self.role not in _NEVER_VARIANTS and not self.is_benchmark


class Sheet(NamedTuple):
    series: list[Series]
    timeline: TimeAxis | None
    place: Callable[[int], str]  # where a row came from, for a message

    @classmethod
    def on(cls, timeline: TimeAxis, series: list[Series]) -> "Sheet":
        """For rows that no longer match lines of a file, so that only their time places them."""
        return cls(series, timeline, lambda row: show_key(timeline.keys[row]))

    @property
    def periods(self) -> int:
        return len(self.series[0].values)

    @property
    def variants(self) -> list[Series]:
        return [series for series in self.series if series.is_variant]

    def holding(self, values: Iterable[Sequence[Any]]) -> "Sheet":
        """The same series with other values."""
        pairs = zip(self.series, values)
        series = [s if new is s.values else s._replace(values=new) for s, new in pairs]
        return self._replace(series=series)

    def only(self, rows: Sequence[int]) -> "Sheet":
        if rows == range(self.periods):
            return self
        place = self.place  # not `self`, which would keep the other rows in memory
        part = self.holding(take(series.values, rows) for series in self.series)
        timeline = self.timeline.only(rows) if self.timeline else None
        return Sheet(part.series, timeline, lambda row: place(rows[row]))

    def dates(self, option: str) -> Sequence[datetime]:
        """The times, for an option that needs them."""
        if self.timeline and self.timeline.is_dated:
            return self.timeline.keys
        if self.timeline and self.timeline.doubt:
            raise InputError(*self.timeline.doubt)
        raise InputError(
            Option(option), " needs a column of dates. Name it with ", Option("time"), "."
        )


class Dataset(NamedTuple):
    """All the series of one input. A wide table gives one sheet, a long one a sheet a variant."""

    sheets: list[Sheet]
    notes: Sequence[Note] = ()
    is_export: bool = True  # from a file or a frame, which may hold more than returns
    is_named: bool = True  # lists and arrays have no names, and hold nothing but variants
    is_file: bool = False
    split_by: Sequence[str] = ()  # the columns that were taken, unasked, to name variants
    benchmark: object = None  # a series given apart from the data
