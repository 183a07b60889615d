"""Purged splitters, the two out-of-sample passes, and the gates that promote a candidate."""

from luckiest.validation._evidence import (
    Evidence,
    Setting as Setting,
    evidence_of as evidence_of,
    window_evidence,
)
from luckiest.validation._passes import DualPass, Split, dual_pass
from luckiest.validation._promotion import Candidate, PromotionReport, by_merit as by_merit, promote
from luckiest.validation._records import read_folds as read_folds, read_gates as read_gates
from luckiest.validation._rules import Gate, Rules
from luckiest.validation._runner import Outcome, run_passes
from luckiest.validation._runs import read_passes as read_passes
from luckiest.validation._splitters import CombinatorialPurgedCV, PurgedKFold, WalkForward

__all__ = [
    "Candidate",
    "CombinatorialPurgedCV",
    "DualPass",
    "Evidence",
    "Gate",
    "Outcome",
    "PromotionReport",
    "PurgedKFold",
    "Rules",
    "Split",
    "WalkForward",
    "dual_pass",
    "promote",
    "run_passes",
    "window_evidence",
]
