"""Keeping the periods that a search never saw apart from those that it did."""

import math
from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from luckiest._core import InputError, Option, Unseen, Window, counted
from luckiest._sweep._estimate import VariantEstimate
from luckiest.data import Floats, Panel, compact

_LEAST_PERIODS = 20


class Looks(NamedTuple):
    """A test is a winner's returns with a question. Repeating one reveals nothing new."""

    total: int  # looks so far, this one included
    distinct: int  # the different tests among them, over all sweeps


class TrialStore(ABC):
    """Trials that are kept with some periods held back. The ledger, a later layer, is one."""

    @abstractmethod
    def _open_sweep(self, sweep: str | None) -> tuple[str, Panel]:
        """The name of the sweep that is meant, and its returns over all periods."""

    @abstractmethod
    def _note_look(self, sweep: str, winner: str, question: str) -> Looks:
        """Record that this trial is about to be tested on the unseen periods."""


def with_unseen(panel: Panel, unseen: Window | float | None) -> Panel:
    """The panel with its unseen rows marked: a window in time, or a final share of the periods."""
    if unseen is None:
        return panel
    asked = Unseen.parse(unseen)
    times = panel.require_times("A window of unseen periods") if asked.needs_times else None
    return replace(panel, unseen=asked.rows(panel.periods, times))


def seen_part(panel: Panel) -> Panel:
    """The periods that the search saw: all of them, if none are marked as unseen."""
    if panel.unseen is None:
        return panel
    seen = panel.periods - len(panel.unseen)
    if min(seen, len(panel.unseen)) < _LEAST_PERIODS:
        raise InputError(
            f"Of {panel.periods:,} periods, {len(panel.unseen):,} are unseen. Choosing the winner"
            f" and testing it each need at least {_LEAST_PERIODS}. Give more periods, or another ",
            Option("unseen"),
            ".",
        )
    return without_rows(panel, [panel.unseen])


def without_rows(panel: Panel, holes: Iterable[range]) -> Panel:
    """The other rows, joined up. They keep their times only if they are consecutive."""
    pieces, start = [], 0
    for hole in sorted(holes, key=lambda hole: hole.start):
        pieces.append(range(start, hole.start))
        start = max(start, hole.stop)
    pieces = [piece for piece in [*pieces, range(start, panel.periods)] if piece]
    if len(pieces) == 1:
        return replace(panel.rows(pieces[0]), unseen=None)

    def joined(series: Floats) -> Floats:
        kept = array("d")
        for piece in pieces:
            kept += compact(series[piece.start : piece.stop])
        return kept

    benchmark = None if panel.benchmark is None else joined(panel.benchmark)
    returns = tuple(map(joined, panel.returns))
    return replace(panel, returns=returns, benchmark=benchmark, times=None, unseen=None)


def rows_to_test(unseen: range, periods: int, seen: VariantEstimate) -> range:
    """The unseen rows, less those that still depend on the seen ones beside them.

    With overlapping returns, the first unseen periods repeat moves that the search was scored on.
    So we leave out as many as the winner's own dependence reaches, at each boundary.
    """
    gap = math.ceil(seen.block_length) - 1
    start = unseen.start + gap if unseen.start > 0 else 0
    stop = unseen.stop - gap if unseen.stop < periods else periods
    if stop - start < _LEAST_PERIODS:
        raise InputError(
            f"The winner's returns depend on each other over about {counted(gap, 'period')}, which"
            f" leaves under {_LEAST_PERIODS} of the {len(unseen):,} unseen ones to test it on."
            " Add newer periods, or hold back more."
        )
    return range(start, stop)
