"""Writing a `Document` as plain text, for a terminal of 80 columns."""

import textwrap
from collections.abc import Iterator, Sequence
from unicodedata import combining, east_asian_width

from luckiest._core import Note, listed, spell
from luckiest._render._charts import Chart
from luckiest._render._document import (
    Answer,
    Columns,
    Document,
    Evidence,
    Facts,
    Item,
    KeyFigures,
    Names,
    Remark,
    Steps,
    Table,
    Text,
    printable,
)

_WIDTH = 80
_MAX_NAMES = 60  # the most names shown for one group of variants
_FULL_BAR_WIDTH = 50  # characters in a chart's bar for a share of 100%
# The width of a table's first column, if the other columns leave too little room for its heading.
_FALLBACK_NAME_WIDTH = 24


def write_text(document: Document, *, flags: bool) -> str:
    """The report as text. If `flags` is True, options appear as command-line flags."""
    lines = _wrapped(f"{document.kind}: {document.title}")
    for subtitle in document.subtitles:
        lines += _wrapped(subtitle)
    for section in document.in_order():  # the sections that HTML folds away come last
        body = [line for item in section.items for line in _lines(item, flags)]
        if body:  # a section that holds only charts has no text
            lines += ["", *_wrapped(section.heading), *body]
    return "\n".join(line.rstrip() for line in lines).replace("\n\n\n", "\n\n")


def _wrapped(text: str, prefix: str = "") -> list[str]:
    """The text wrapped to the screen. It starts after `prefix`, with a hanging indent."""
    lines = textwrap.wrap(
        printable(text).replace("(p = ", "(p\0=\0"),  # NUL stands in for a non-breaking space
        _WIDTH,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_on_hyphens=False,
    )
    if not lines and prefix.strip():  # a label whose text is empty
        return [prefix]
    return [line.replace("\0", " ") for line in lines]


def _lines(item: Item, flags: bool) -> Iterator[str]:
    """The lines of one item. A chart gives no lines, unless it has `text_bars`."""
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
            yield from _labelled_rows(list(item.rows.items()))
        case Names():
            yield from _wrapped(f"{item.heading}. {item.meaning}", "  ")
            yield from _wrapped(listed(item.names, _MAX_NAMES), "    ")
        case KeyFigures():
            rows = [
                (label, f"{old_value} -> {value}" if old_value else value, "; ".join(context))
                for label, value, context, old_value in item.figures
            ]
            yield from ("", *_wrapped(item.caption), *_labelled_rows(rows))
        case Evidence():
            yield from _evidence(item)
        case Table():
            yield from _wrapped(f"{item.caption}:", "  ")
            yield from _table_lines([item.header, *item.rows[: item.rows_in_text]])
            if len(item.rows) > item.rows_in_text:
                yield f"  ... and {len(item.rows) - item.rows_in_text:,} more"
        case Chart() if item.text_bars:
            yield from _wrapped(item.caption, "  ")
            width = max(len(label) for label, _ in item.text_bars)
            for label, share in item.text_bars:
                yield f"    {label:>{width}} {share:6.1%} {'#' * round(_FULL_BAR_WIDTH * share)}"
        case Columns():
            for inner in (*item.left, *item.right):
                yield from _lines(inner, flags)


def _evidence(evidence: Evidence) -> Iterator[str]:
    """Each group of findings under its heading. The columns line up across the groups."""
    name_width = max(len(finding.name) for finding in evidence.findings)
    value_width = max(len(finding.value) for finding in evidence.findings)
    for heading, findings in evidence.groups().items():
        yield f"  {heading}:"
        for name, value, meaning, result in findings:
            text = f"{result.upper()}. {meaning}" if result else meaning
            yield from _wrapped(text, f"  {name:{name_width}}  {value:{value_width}}  ")


def _labelled_rows(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Rows in aligned columns. Only the last column wraps."""
    leading = [[printable(cell) for cell in row[:-1]] for row in rows]
    widths = [max(map(len, column)) for column in zip(*leading)]
    for cells, row in zip(leading, rows):
        prefix = "".join(f"{cell:{width}}  " for cell, width in zip(cells, widths))
        yield from _wrapped(row[-1], f"  {prefix}")


def _table_lines(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """A table with its figures aligned at the right.

    A long name gets a line of its own, so that the figures stay in line within the screen.
    """
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(_display_width, column)) for column in zip(*cells)]
    name_room = _WIDTH - 2 - sum(width + 2 for width in widths[1:])
    if name_room < _display_width(cells[0][0]):  # not even the first heading fits
        name_room = max(_display_width(cells[0][0]), _FALLBACK_NAME_WIDTH)
    widths[0] = min(widths[0], name_room)
    for row in cells:
        if _display_width(row[0]) > name_room:
            yield from _wrapped(row[0], "  ")
            row[0] = ""
        gaps = [" " * (width - _display_width(cell)) for cell, width in zip(row, widths)]
        figures = [gap + cell for gap, cell in zip(gaps[1:], row[1:])]
        yield "  " + "  ".join([row[0] + gaps[0], *figures])


def _display_width(text: str) -> int:
    """The text's width in a terminal. A combining accent counts as 0, and a CJK character as 2."""
    letters = [char for char in text if not combining(char)]
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in letters)
