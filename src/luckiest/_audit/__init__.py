"""Runs the analyses together, and reaches the verdict."""

from luckiest._audit._audit import audit
from luckiest._audit._result import AuditReport, Backtest, BlockCount, Verdict
from luckiest._audit._settings import DEFAULT_BLOCKS as DEFAULT_BLOCKS

__all__ = ["AuditReport", "Backtest", "BlockCount", "Verdict", "audit"]
