"""Writing a `Document` as self-contained HTML, with no scripts or external resources."""

import re
from collections.abc import Sequence
from html import escape
from itertools import groupby

from luckiest._core import Note, spell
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
    Section,
    Steps,
    Table,
    Text,
    printable,
    shortened,
)
from luckiest._render._style import PAGE_STYLE, STYLE
from luckiest._render._svg import escaped, write_chart

_MAX_PHONE_COLUMNS = 3  # on a phone, a wider table gives each row's name a line of its own
_MAX_PRINTED_ROWS = 120  # the most rows of a table that appear when the page is printed
_MAX_NAMES = 120  # the most names shown for one group; the table of variants has the rest
_MAX_NAME_LENGTH = 200  # characters, in a title or a variant's name
# The HTML that encloses each run of consecutive items of these types.
_WRAPPERS: dict[type, str] = {
    Chart: '<div class="charts">{}</div>',
    Note: '<ul class="notes">{}</ul>',
}


def write_page(document: Document, *, flags: bool) -> str:
    """A whole page. If `flags` is True, options appear as command-line flags, not keywords."""
    title = f"{shortened(document.title, _MAX_NAME_LENGTH)} | {document.kind}"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\';'
        " style-src 'unsafe-inline'\">"
        f"<title>{escaped(title)}</title><style>{PAGE_STYLE}</style></head>"
        f"<body><main>{write_fragment(document, flags=flags)}</main></body></html>\n"
    )


def write_fragment(document: Document, *, flags: bool) -> str:
    """The report with its styles, for embedding in another page."""
    header = f'<p class="kind"><b>luckiest</b> {escaped(document.kind)}</p>'
    header += f"<h1>{escaped(shortened(document.title, _MAX_NAME_LENGTH))}</h1>"
    header += "".join(f'<p class="subtitle">{escaped(line)}</p>' for line in document.subtitles)
    body = "".join(_section(section, flags) for section in document.in_order())
    # The last two classes stop a notebook from rendering a name with dollar signs as mathematics.
    classes = "luckiest tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><style>{STYLE}</style><header>{header}</header>{body}</div>'


def _section(section: Section, flags: bool) -> str:
    """A section under its heading. A folded section hides its body until the heading is clicked."""
    heading = f"<h2>{escaped(section.heading)}</h2>" if section.heading else ""
    body = _items(section.items, flags)
    if not section.is_folded:
        return f"<section>{heading}{body}</section>"
    # The body comes after its <details> element, and a style rule hides the body on screen while
    # that element is closed. It cannot go inside, because some browsers never print the contents of
    # a closed <details>.
    toggle = f"<details><summary>{heading}</summary></details>"
    return f'<section class="folded">{toggle}<div>{body}</div></section>'


def _items(items: Sequence[Item], flags: bool) -> str:
    """The items in order. Neighbouring charts share rows, and neighbouring notes share a list."""
    runs = []
    for kind, run in groupby(items, key=type):
        html = "".join(_item(item, flags) for item in run)
        runs.append(_WRAPPERS.get(kind, "{}").format(html))
    return "".join(runs)


def _item(item: Item, flags: bool) -> str:
    """The HTML of any one item."""
    match item:
        case Text():
            return f'<p class="{"answer" if item.is_answer else "prose"}">{escaped(item.text)}</p>'
        case Answer():
            label, text = escaped(item.label), _prose(item.text)
            return f'<div class="verdict {item.state}"><h2>{label}</h2><p>{text}</p></div>'
        case Remark():
            kind = "warning" if item.is_warning else "remark"
            text = _prose(spell(item.parts, flags=flags))
            return f'<p class="{kind}"><b>{escaped(item.label)}:</b> {text}</p>'
        case Steps():
            steps = "".join(f"<li>{escaped(step)}</li>" for step in item.steps)
            return f'<div class="steps"><h2>Next steps</h2><ol>{steps}</ol></div>'
        case Note():
            return f"<li>{escaped(spell(item.parts, flags=flags))}</li>"
        case Facts():
            pairs = zip(map(escaped, item.rows), map(escaped, item.rows.values()))
            rows = "".join(f"<dt>{label}</dt><dd>{value}</dd>" for label, value in pairs)
            return f'<dl class="facts">{rows}</dl>'
        case Names():
            return _names(item)
        case KeyFigures():
            return _key_figures(item)
        case Evidence():
            return _evidence(item)
        case Table():
            return _table(item)
        case Chart():
            return write_chart(item)
        case Columns():
            left, right = _items(item.left, flags), _items(item.right, flags)
            return f'<div class="columns {item.wider}"><div>{left}</div><div>{right}</div></div>'


def _prose(text: str) -> str:
    """The escaped text, with each date marked up so that a line cannot break at its hyphens."""
    return re.sub(r"\b\d{4}-\d\d-\d\d\b", r'<span class="date">\g<0></span>', escaped(text))


def _names(group: Names) -> str:
    """A group of variants: its heading and description, beside the variants' names."""
    shown = group.names[:_MAX_NAMES]
    names = [f"<li>{escaped(shortened(name, _MAX_NAME_LENGTH))}</li>" for name in shown]
    if len(group.names) > _MAX_NAMES:
        names.append(f"<li>and {len(group.names) - _MAX_NAMES:,} more</li>")
    return (
        f'<div class="names {group.tone}"><div><h2>{escaped(group.heading)}</h2>'
        f"<p>{escaped(group.meaning)}</p></div><ul>{''.join(names)}</ul></div>"
    )


def _key_figures(group: KeyFigures) -> str:
    """A row of cards, each with one large figure."""
    cards = ""
    for label, value, lines_below, earlier_value in group.figures:
        earlier = f"<span>{escaped(earlier_value)} &rarr; </span>" if earlier_value else ""
        number = f"<b>{earlier}{escaped(value)}</b>"
        lines = "<br>".join(map(escaped, lines_below)).replace("-&gt;", "&rarr;")
        cards += f"<div><dt>{escaped(label)}</dt><dd>{number} {lines}</dd></div>"
    return f'<div class="figures"><h2>{escaped(group.caption)}</h2><dl>{cards}</dl></div>'


def _evidence(evidence: Evidence) -> str:
    """The evidence as one table, with a <tbody> for each group of findings."""
    groups = []
    for heading, findings in evidence.groups().items():
        rows = [f'<tr><th scope="rowgroup" colspan="4">{heading}</th></tr>']
        for name, value, meaning, result in findings:
            badge = f'<span class="badge {result}">{result}</span>' if result else ""
            rows.append(
                f'<tr><th scope="row">{escaped(name)}</th><td>{escaped(value)}</td>'
                f"<td>{badge}</td><td>{escaped(meaning)}</td></tr>"
            )
        groups.append(f"<tbody>{''.join(rows)}</tbody>")
    return f'<table class="evidence" aria-label="Evidence">{"".join(groups)}</table>'


def _table(table: Table) -> str:
    """A table. A long table is truncated in print, with a line that counts the omitted rows."""
    head = "".join(
        f'<th scope="col">{escaped(cell)}</th>' if cell else "<td></td>" for cell in table.header
    )
    rows = []
    for position, (name, *cells) in enumerate(table.rows):
        tones = table.tones[position][1:] if table.tones else [""] * len(cells)
        tags = [f'<td class="{tone}">' if tone else "<td>" for tone in tones]
        figures = "".join(f"{tag}{escaped(cell)}</td>" for tag, cell in zip(tags, cells))
        row_heading = escape(printable(name), quote=False)  # like `escaped`, but keeps quote marks
        rows.append(f'<tr><th scope="row">{row_heading}</th>{figures}</tr>')
    body = f"<tbody>{''.join(rows[:_MAX_PRINTED_ROWS])}</tbody>"
    if rest := rows[_MAX_PRINTED_ROWS:]:
        omitted = f"{len(rest):,} more rows are left out in print. The page on screen has them all."
        body += f'<tbody class="screen-only">{"".join(rest)}</tbody>'
        body += f'<tbody class="print-only"><tr><td colspan="{len(table.header)}">{omitted}</td>'
        body += "</tr></tbody>"
    content = f"<caption>{escaped(table.caption)}</caption><thead><tr>{head}</tr></thead>{body}"
    if table.is_heat_map:
        return f'<div class="scrolls" tabindex="0"><table class="heat">{content}</table></div>'
    kind = "wide" if len(table.header) > _MAX_PHONE_COLUMNS else "narrow"
    return f'<table class="{kind}">{content}</table>'
