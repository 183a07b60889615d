"""A document as plain text."""

import textwrap
from collections.abc import Iterator, Sequence
from unicodedata import combining, east_asian_width

from luckiest._core import Note, spell
from luckiest._render._charts import Chart
from luckiest._render._document import (
    Answer,
    Document,
    Facts,
    Item,
    Remark,
    Steps,
    Table,
    Text,
    printable,
)

_WIDTH = 80
_SHORT_NAME = 24


def write_text(document: Document, *, flags: bool) -> str:
    lines = [document.title]
    for text in document.lead:
        lines += _wrapped(text)
    for section in document.in_order():
        if body := [line for item in section.items for line in _lines(item, flags)]:
            lines += ["", *_wrapped(section.heading), *body]  # not if all that it holds is charts
    return "\n".join(line.rstrip() for line in lines)


def _wrapped(text: str, lead: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
    )


def _lines(item: Item, flags: bool) -> Iterator[str]:
    match item:
        case Text():
            yield from _wrapped(item.text, "  ")
        case Answer():
            yield from _wrapped(f"{item.label.upper()}. {item.text}", "  ")
        case Remark():
            text = f"{item.label}: {spell(item.parts, flags=flags)}"
            yield from _wrapped(text, "! " if item.is_warning else "  ")
        case Steps():
            yield "  Next steps:"
            for number, step in enumerate(item.steps, 1):
                yield from _wrapped(step, f"  {number}. ")
        case Note():
            yield from _wrapped(spell(item.parts, flags=flags), "  - ")
        case Facts():
            width = max(map(len, item.rows))
            for label, value in item.rows.items():
                yield from _wrapped(value, f"  {label:{width}}  ")
        case Table():
            yield from _aligned([item.header, *item.rows[: item.rows_in_text]])
            if len(item.rows) > item.rows_in_text:
                yield f"  ... and {len(item.rows) - item.rows_in_text:,} more"
        case Chart() if item.text_bars:
            yield f"  {item.title}"
            width = max(len(label) for label, _ in item.text_bars)
            for label, part in item.text_bars:
                yield f"    {label:>{width}} {part:6.1%} {'#' * round(50 * part)}"


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(_columns, column)) for column in zip(*cells)]
    # Long names get lines of their own, so that the figures stay in line within the screen.
    room = _WIDTH - 2 - sum(width + 2 for width in widths[1:])
    if room < _columns(cells[0][0]):  # the table is too wide for the screen even so
        room = max(_columns(cells[0][0]), _SHORT_NAME)
    widths[0] = min(widths[0], room)
    for row in cells:
        if _columns(row[0]) > room:
            yield from _wrapped(row[0], "  ")
            row[0] = ""
        gaps = [" " * (width - _columns(cell)) for cell, width in zip(row, widths)]
        figures = [gap + cell for gap, cell in zip(gaps[1:], row[1:])]
        yield "  " + "  ".join([row[0] + gaps[0], *figures])


def _columns(text: str) -> int:
    """How wide the text is in a terminal: an accent takes no column, and a CJK character two."""
    letters = [char for char in text if not combining(char)]
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in letters)
