"""Purged splitters, the two out-of-sample passes, and the gates that promote a candidate."""

from luckiest.validation._evidence import Evidence, window_evidence
from luckiest.validation._passes import DualPass, Split, dual_pass
from luckiest.validation._promotion import Candidate, PromotionReport, promote
from luckiest.validation._rules import Gate, Rules
from luckiest.validation._runner import Outcome, run_passes
from luckiest.validation._splitters import CombinatorialPurgedCV, PurgedKFold, WalkForward

__all__ = [
    "Candidate", "CombinatorialPurgedCV", "DualPass", "Evidence", "Gate", "Outcome",
    "PromotionReport", "PurgedKFold", "Rules", "Split", "WalkForward", "dual_pass", "promote",
    "run_passes", "window_evidence",
]  # fmt: skip
