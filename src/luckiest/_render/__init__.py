"""Reports as text and as HTML. A presenter says what to show; a writer knows only the format."""

from importlib import import_module

from luckiest._render._document import Document
from luckiest._report import Report

# By name, so that showing one report loads no other analysis.
_PRESENTERS = {
    "SelectionReport": "_selection",
    "SharpeReport": "_sharpe",
    "ComparisonReport": "_comparison",
    "PromotionReport": "_promotion",
    "AuditReport": "_audit",
}


def _present(report: Report) -> Document:
    document: Document = import_module(f"{__name__}.{_PRESENTERS[type(report).__name__]}").present(
        report
    )
    return document


def as_text(report: Report, *, flags: bool = False) -> str:
    from luckiest._render._text import write_text

    return write_text(_present(report), flags=flags)


def as_page(report: Report, *, flags: bool = False) -> str:
    from luckiest._render._html import write_page

    return write_page(_present(report), flags=flags)


def as_fragment(report: Report) -> str:
    from luckiest._render._html import write_fragment

    return write_fragment(_present(report), flags=False)
