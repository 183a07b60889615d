"""Purged splitters, the two out-of-sample passes, and the gates that promote a candidate."""

from typing import TYPE_CHECKING

from luckiest._core import load_on_use

if TYPE_CHECKING:
    from luckiest.validation._estimators import PredictionMethod, run_estimators
    from luckiest.validation._evidence import Evidence, Form, PassSetting, PassWindow
    from luckiest.validation._gates import Gate, GateStatus
    from luckiest.validation._passes import DualPass, Split, dual_pass
    from luckiest.validation._promotion import promote
    from luckiest.validation._records import read_folds as read_folds, read_gates as read_gates
    from luckiest.validation._result import (
        Candidate,
        PromotionReport,
        Quadrant,
        by_merit as by_merit,
    )
    from luckiest.validation._rules import Rules
    from luckiest.validation._runner import Model, Outcome, run_passes
    from luckiest.validation._runs import read_passes as read_passes
    from luckiest.validation._splitters import CombinatorialPurgedCV, PurgedKFold, WalkForward
    from luckiest.validation._windows import evidence_of as evidence_of, window_evidence
else:
    __getattr__, __dir__ = load_on_use(
        __name__,
        [
            "_evidence",
            "_rules",
            "_gates",
            "_result",
            "_promotion",
            "_windows",
            "_splitters",
            "_passes",
            "_runner",
            "_records",
            "_runs",
            "_estimators",
        ],
    )

__all__ = [
    "Candidate",
    "CombinatorialPurgedCV",
    "DualPass",
    "Evidence",
    "Form",
    "Gate",
    "GateStatus",
    "Model",
    "Outcome",
    "PassSetting",
    "PassWindow",
    "PredictionMethod",
    "PromotionReport",
    "PurgedKFold",
    "Quadrant",
    "Rules",
    "Split",
    "WalkForward",
    "dual_pass",
    "promote",
    "run_estimators",
    "run_passes",
    "window_evidence",
]
