"""Reports as text and as HTML. A presenter says what to show; a writer knows only the format.

The presenter of `XReport` is the function `present` in `_x.py`. It is found by that name, so that
showing one report loads no other analysis. Where text can spare slow work that a page needs, the
module also has `present_text`.
"""

from importlib import import_module

from luckiest._core import Report
from luckiest._render._document import Document, printable

__all__ = ["as_fragment", "as_page", "as_text", "printable"]


def _present(report: Report, *, for_text: bool = False) -> Document:
    subject = type(report).__name__.removesuffix("Report").lower()
    presenter = import_module(f"{__name__}._{subject}")
    is_brief = for_text and hasattr(presenter, "present_text")
    document: Document = presenter.present_text(report) if is_brief else presenter.present(report)
    return document


def as_text(report: Report, *, flags: bool = False) -> str:
    """For a terminal. `flags` spells options as a shell takes them, and not as keywords."""
    from luckiest._render._text import write_text

    return write_text(_present(report, for_text=True), flags=flags)


def as_page(report: Report, *, flags: bool = False) -> str:
    """A whole HTML page."""
    from luckiest._render._html import write_page

    return write_page(_present(report), flags=flags)


def as_fragment(report: Report) -> str:
    """HTML to stand inside another page, such as a notebook."""
    from luckiest._render._html import write_fragment

    return write_fragment(_present(report), flags=False)
