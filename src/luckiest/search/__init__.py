"""Searches that learn: the signs of an optimiser, the ledger, and running a search again."""

from typing import TYPE_CHECKING

from luckiest._core import load_on_use

if TYPE_CHECKING:
    from luckiest.search._ledger import Ledger, open_ledger as open_ledger
    from luckiest.search._rerun import rerun_search
    from luckiest.search._rerun_result import RerunReport
    from luckiest.search._source import SweepSource as SweepSource, open_sweep as open_sweep
    from luckiest.search._store import is_ledger as is_ledger
    from luckiest.search._sweeps import ledger_panel as ledger_panel
    from luckiest.search._trials import Look, SweepSummary, TrialsReport
    from luckiest.search._unseen import (
        rows_to_test as rows_to_test,
        seen_part as seen_part,
        without_rows as without_rows,
    )
else:
    __getattr__, __dir__ = load_on_use(
        __name__, ["_store", "_unseen", "_sweeps", "_trials", "_ledger", "_source", "_rerun"]
    )

__all__ = ["Ledger", "Look", "RerunReport", "SweepSummary", "TrialsReport", "rerun_search"]
