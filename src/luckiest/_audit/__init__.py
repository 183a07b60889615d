"""Runs the analyses together, and reaches the verdict."""

from luckiest._audit._run import AuditReport, BlockCount, Verdict, audit

__all__ = ["AuditReport", "BlockCount", "Verdict", "audit"]
