"""Searches that learn: the ledger, and running a search again."""

from luckiest.search._ledger import Ledger, Look, SweepSummary, TrialsReport, open_ledger
from luckiest.search._rerun import RerunReport, rerun_search
from luckiest.search._source import SweepSource, open_sweep
from luckiest.search._store import is_ledger
from luckiest.search._sweeps import Looks, chosen_sweep, ledger_panel, note_look
from luckiest.search._unseen import rows_to_test, seen_part, without_rows

__all__ = [
    "Ledger",
    "Look",
    "Looks",
    "RerunReport",
    "SweepSource",
    "SweepSummary",
    "TrialsReport",
    "chosen_sweep",
    "is_ledger",
    "ledger_panel",
    "note_look",
    "open_ledger",
    "open_sweep",
    "rerun_search",
    "rows_to_test",
    "seen_part",
    "without_rows",
]
