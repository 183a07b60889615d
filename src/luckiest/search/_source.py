"""What `audit` and `compare` are given: returns in any form, or a ledger."""

from typing import Any, NamedTuple

from luckiest._core import InputError, Option, Window
from luckiest.data import Panel, Rows, panel_for
from luckiest.search._ledger import Ledger
from luckiest.search._sweeps import Looks, chosen_sweep, ledger_panel, note_look
from luckiest.search._unseen import with_unseen


class SweepSource(NamedTuple):
    """Where a panel came from, if that is a ledger."""

    ledger: Ledger
    sweep: str

    def look(self, winner: str, question: str) -> Looks:
        return note_look(self.ledger, self.sweep, winner, question)


def open_sweep(
    variants: Any,
    *,
    sweep: str | None,
    unseen: Window | float | None,
    rows: Rows | None,
    annualise: float | None,
) -> tuple[Panel, SweepSource | None]:
    """The checked panel, with its unseen rows marked."""
    if not isinstance(variants, Ledger):
        if sweep is not None:
            raise InputError(Option("sweep"), " names a sweep in a ledger. Leave it out here.")
        return with_unseen(panel_for(variants, rows, annualise), unseen), None
    if unseen is not None:
        raise InputError(
            "A ledger's unseen periods are fixed when it is made, and its scores used all the"
            " others. Leave out ",
            Option("unseen"),
            ".",
        )
    source = SweepSource(variants, chosen_sweep(variants, sweep))
    return panel_for(ledger_panel(*source), rows, annualise), source
