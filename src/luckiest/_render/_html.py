"""A document as HTML, with no script and nothing to fetch."""

from html import escape

from luckiest._core import spell
from luckiest._render._document import Chart, Document, Facts, Item, Table, Text, printable
from luckiest._render._svg import write_svg

_MOST_ROWS = 200

# Text takes its colour from the host, and the rest reads on light and dark alike, so the same
# rules serve a notebook of either theme.
_STYLE = """
.luckiest{font:15px/1.5 system-ui,sans-serif;max-width:62rem;overflow-wrap:anywhere;
--main:#3b82d6;--accent:#dd6b1a;--muted:#8b919b;--rule:#8884}
.luckiest h1{font-size:1.5em;line-height:1.2;margin:0 0 .3em}
.luckiest h2{font-size:1.12em;margin:1.5em 0 .4em;padding-top:.7em;border-top:1px solid var(--rule)}
.luckiest p{margin:.5em 0}
.luckiest .lead,.luckiest figcaption{opacity:.8;font-size:.9em;margin:.1em 0}
.luckiest .answer{font-weight:600;border-left:4px solid var(--main);padding:.3em .7em;
background:#3b82d61a}
.luckiest dl{display:grid;grid-template-columns:minmax(0,2fr) minmax(0,3fr);gap:.2em 1em;
max-width:46rem;margin:.8em 0}
.luckiest dt{opacity:.8;font-weight:400;width:auto;float:none}
.luckiest dd{margin:0;width:auto;float:none}
.luckiest .scroll{overflow-x:auto;margin:.8em 0}
.luckiest table{border-collapse:collapse;font-size:.9em;font-variant-numeric:tabular-nums}
.luckiest th,.luckiest td{padding:.25em .6em;text-align:right;border-bottom:1px solid var(--rule);
overflow-wrap:normal}
.luckiest td{white-space:nowrap}
.luckiest tr>:first-child{text-align:left;white-space:normal;overflow-wrap:anywhere;min-width:7em}
.luckiest td.good{background:#2fa05a38}.luckiest td.bad{background:#e0484838}
.luckiest td.muted{background:#8882}
.luckiest figure{display:inline-block;vertical-align:top;width:min(100%,28rem);margin:.8em 0;
padding-right:min(1rem,2vw);box-sizing:border-box}
.luckiest svg{display:block;width:100%;height:auto}
.luckiest svg text{fill:currentColor;font-size:11px}
.luckiest .grid{stroke:var(--rule);stroke-width:.6}
.luckiest .main{--ink:var(--main)}.luckiest .accent{--ink:var(--accent)}
.luckiest .muted{--ink:var(--muted)}
.luckiest g.line,.luckiest g.vertical,.luckiest g.horizontal,.luckiest g.spans{fill:none;
stroke:var(--ink);stroke-width:2}
.luckiest g.vertical,.luckiest g.horizontal{stroke-dasharray:5 3;stroke-width:1.5}
.luckiest g.line.muted{stroke-width:.8;opacity:.6}
.luckiest g.dots{fill:var(--ink);fill-opacity:.75}
.luckiest g.bars{fill:var(--ink);fill-opacity:.75;stroke:var(--ink);stroke-width:.6}
.luckiest .key{display:inline-block;margin-right:1em;font-size:.85em}
.luckiest .key::before{content:"";display:inline-block;width:.8em;height:.8em;margin-right:.35em;
background:var(--ink)}
@media(max-width:44rem){
.luckiest table,.luckiest tbody{display:block;font-size:12px}
.luckiest tr{display:flex;flex-wrap:wrap;border-bottom:1px solid var(--rule)}
.luckiest th,.luckiest td{flex:1 1 0;min-width:0;border:0;padding:.2em .25em;white-space:normal;
overflow-wrap:anywhere}
.luckiest tr>:first-child{flex-basis:100%;font-weight:600}}
"""


def write_page(document: Document, *, flags: bool) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\';'
        " style-src 'unsafe-inline'\">"
        f"<title>{_text(document.title)}</title>"
        "<style>body{max-width:62rem;margin:1.5rem auto;padding:0 1rem}</style></head>"
        f"<body>{write_fragment(document, flags=flags)}</body></html>\n"
    )


def write_fragment(document: Document, *, flags: bool) -> str:
    parts = [f"<h1>{_text(document.title)}</h1>"]
    parts += [f'<p class="lead">{_text(line)}</p>' for line in document.lead]
    for section in document.sections:
        if section.heading:
            parts.append(f"<h2>{_text(section.heading)}</h2>")
        parts += map(_item, section.items)
    if document.notes:
        notes = (f"<li>{_text(spell(note.parts, flags=flags))}</li>" for note in document.notes)
        parts.append(f"<h2>Notes</h2><ul>{''.join(notes)}</ul>")
    # The last two classes keep a notebook from typesetting a name with dollar signs in it.
    classes = "luckiest tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><style>{_STYLE}</style>{"".join(parts)}</div>'


def _text(text: str) -> str:
    return escape(printable(text))


def _item(item: Item) -> str:
    match item:
        case Text():
            return f'<p class="{"answer" if item.is_answer else "plain"}">{_text(item.text)}</p>'
        case Facts():
            rows = (f"<dt>{_text(label)}</dt><dd>{_text(value)}</dd>" for label, value in item.rows)
            return f"<dl>{''.join(rows)}</dl>"
        case Table():
            return _table(item)
        case Chart():
            keys = dict.fromkeys((mark.tone, mark.label) for mark in item.marks if mark.label)
            legend = "".join(
                f'<span class="key {tone}">{_text(text)}</span>' for tone, text in keys
            )
            return (
                f"<figure><b>{_text(item.title)}</b>{write_svg(item)}{legend}"
                f"<figcaption>{_text(item.reading)}</figcaption></figure>"
            )


def _table(table: Table) -> str:
    rows = ["".join(f"<th>{_text(cell)}</th>" for cell in table.header)]
    for at, row in enumerate(table.rows[:_MOST_ROWS]):
        tones = table.tones[at] if table.tones else [""] * len(row)
        rows.append("".join(f'<td class="{t}">{_text(cell)}</td>' for cell, t in zip(row, tones)))
    html = f'<div class="scroll"><table><tr>{"</tr><tr>".join(rows)}</tr></table></div>'
    if len(table.rows) > _MOST_ROWS:
        html += f'<p class="lead">... and {len(table.rows) - _MOST_ROWS:,} more</p>'
    return html
