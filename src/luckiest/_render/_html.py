"""A document as HTML, with no script and nothing to fetch."""

from collections.abc import Sequence
from itertools import groupby

from luckiest._core import spell
from luckiest._render._document import (
    Answer,
    Chart,
    Document,
    Facts,
    Item,
    Remark,
    Section,
    Table,
    Text,
)
from luckiest._render._style import STYLE
from luckiest._render._svg import escaped, write_svg

_MOST_ROWS = 200
_MOST_COLUMNS_ON_A_PHONE = 3  # a wider table gives each row's name a line of its own there


def write_page(document: Document, *, flags: bool) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\';'
        " style-src 'unsafe-inline'\">"
        f"<title>{escaped(document.title)}</title>"
        "<style>body{max-width:62rem;margin:1rem auto;padding:0 1rem}</style></head>"
        f"<body>{write_fragment(document, flags=flags)}</body></html>\n"
    )


def write_fragment(document: Document, *, flags: bool) -> str:
    parts = [f"<h1>{escaped(document.title)}</h1>"]
    parts += [f'<p class="lead">{escaped(line)}</p>' for line in document.lead]
    parts += [_section(one, flags) for one in document.sections if not one.is_folded]
    if document.notes:
        notes = (f"<li>{escaped(spell(note.parts, flags=flags))}</li>" for note in document.notes)
        parts.append(f"<h2>Notes</h2><ul>{''.join(notes)}</ul>")
    parts += [_section(one, flags) for one in document.sections if one.is_folded]
    # The last two classes keep a notebook from typesetting a name with dollar signs in it.
    classes = "luckiest tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><style>{STYLE}</style>{"".join(parts)}</div>'


def _section(section: Section, flags: bool) -> str:
    body, heading = _items(section.items, flags), escaped(section.heading)
    if section.is_folded:
        return f"<details><summary>{heading}</summary>{body}</details>"
    return f"<h2>{heading}</h2>{body}" if heading else body


def _items(items: Sequence[Item], flags: bool) -> str:
    parts = []
    for are_charts, run in groupby(items, key=lambda item: isinstance(item, Chart)):
        html = "".join(_item(item, flags) for item in run)
        parts.append(f'<div class="charts">{html}</div>' if are_charts else html)
    return "".join(parts)


def _item(item: Item, flags: bool) -> str:
    match item:
        case Text():
            return f'<p class="{"answer" if item.is_answer else "plain"}">{escaped(item.text)}</p>'
        case Answer():
            label, text = escaped(item.label), escaped(item.text)
            return f'<div class="verdict {item.state}"><b>{label}</b> {text}</div>'
        case Remark():
            kind = "warning" if item.is_warning else "plain"
            text = escaped(spell(item.parts, flags=flags))
            return f'<p class="{kind}"><b>{escaped(item.label)}:</b> {text}</p>'
        case Facts():
            rows = (
                f"<dt>{escaped(label)}</dt><dd>{escaped(value)}</dd>" for label, value in item.rows
            )
            return f"<dl>{''.join(rows)}</dl>"
        case Table():
            return _table(item)
        case Chart():
            return _figure(item)


def _table(table: Table) -> str:
    rows = ["".join(f"<th>{escaped(cell)}</th>" for cell in table.header)]
    for at, row in enumerate(table.rows[:_MOST_ROWS]):
        tones = table.tones[at] if table.tones else [""] * len(row)
        rows.append("".join(f'<td class="{t}">{escaped(cell)}</td>' for cell, t in zip(row, tones)))
    kind = "wide" if len(table.header) > _MOST_COLUMNS_ON_A_PHONE else "narrow"
    html = f'<table class="{kind}"><tr>{"</tr><tr>".join(rows)}</tr></table>'
    if len(table.rows) > _MOST_ROWS:
        html += f'<p class="lead">... and {len(table.rows) - _MOST_ROWS:,} more</p>'
    return html


def _figure(chart: Chart) -> str:
    keys = {mark.label: f"{mark.tone} {mark.shape}" for mark in chart.marks if mark.label}
    legend = (
        f'<span class="legend {kind}">{escaped(label)}</span>' for label, kind in keys.items()
    )
    return (
        f'<figure class="{"alone" if chart.is_main else "paired"}"><b>{escaped(chart.title)}</b>'
        f'<div class="axis">{escaped(chart.y.label)}</div>{write_svg(chart)}'
        f'<div class="axis across">{escaped(chart.x.label)}</div>{"".join(legend)}'
        f"<figcaption>{escaped(chart.reading)}</figcaption></figure>"
    )
