"""Tests for adaptive searches, in which each trial is chosen in the light of earlier scores.

`Ledger` records every trial, and keeps a holdout that the search cannot see. `rerun_search` is a
permutation test. It repeats the whole search on scrambled copies of the market's returns, whose
direction cannot be predicted.
"""

from luckiest.search._ledger import Ledger, open_ledger
from luckiest.search._listing import Look, SweepSummary, TrialsReport
from luckiest.search._rerun import RerunReport, rerun_search
from luckiest.search._store import is_ledger

__all__ = ["Ledger", "Look", "RerunReport", "SweepSummary", "TrialsReport", "rerun_search"]
