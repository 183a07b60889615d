"""A document as HTML and its charts as SVG, with no script and nothing to fetch."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from typing import NamedTuple

from luckiest._core import Note, spell
from luckiest._render._charts import Axis, Chart, Mark, round_step
from luckiest._render._document import (
    Answer,
    Document,
    Facts,
    Item,
    Remark,
    Section,
    Steps,
    Table,
    Text,
    printable,
    shortened,
)

_MOST_COLUMNS_ON_A_PHONE = 3  # a wider table gives each row's name a line of its own there
_CHARACTER = 7.2  # pixels: a generous width for one character of a tick's label
_LONGEST_TICK = 16  # characters
_NARROWEST = 300  # pixels across a figure on a small phone, where labels must still not collide
_LOWEST = 170  # pixels of height in a plot
_LINE = 16  # pixels of height in a label
_AROUND_A_RUN: dict[type, str] = {Chart: '<div class="charts">{}</div>', Note: "<ul>{}</ul>"}

_Ticks = Sequence[tuple[float, str]]


def write_page(document: Document, *, flags: bool) -> str:
    title = document.title
    if document.subject is not None:
        title = f"{shortened(document.subject, 200)} | {title}"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\';'
        " style-src 'unsafe-inline'\">"
        f"<title>{_escaped(title)}</title>"
        "<style>body{max-width:62rem;margin:1rem auto;padding:0 1rem}"
        "@media screen{thead{position:sticky;top:0;background:Canvas}}</style></head>"
        f"<body><main>{write_fragment(document, flags=flags)}</main></body></html>\n"
    )


def write_fragment(document: Document, *, flags: bool) -> str:
    parts = [f"<h1>{_escaped(document.title)}</h1>"]
    parts += [f'<p class="lead">{_escaped(line)}</p>' for line in document.lead]
    parts += [_section(section, flags) for section in document.in_order()]
    # The last two classes keep a notebook from typesetting a name with dollar signs in it.
    classes = "luckiest tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><style>{_STYLE}</style>{"".join(parts)}</div>'


def _section(section: Section, flags: bool) -> str:
    heading, body = _escaped(section.heading), ""
    for kind, run in groupby(section.items, key=type):
        html = "".join(_item(item, flags) for item in run)
        body += _AROUND_A_RUN.get(kind, "{}").format(html)
    if section.is_folded:
        return f"<details><summary>{heading}</summary>{body}</details>"
    return f"<h2>{heading}</h2>{body}" if heading else body


def _item(item: Item, flags: bool) -> str:
    match item:
        case Text():
            return f'<p class="{"answer" if item.is_answer else "plain"}">{_escaped(item.text)}</p>'
        case Answer():
            label, text = _escaped(item.label), _escaped(item.text)
            return f'<div class="verdict {item.state}"><b>{label}</b> {text}</div>'
        case Remark():
            kind = "warning" if item.is_warning else "plain"
            text = _escaped(spell(item.parts, flags=flags))
            return f'<p class="{kind}"><b>{_escaped(item.label)}:</b> {text}</p>'
        case Steps():
            steps = "".join(f"<li>{_escaped(step)}</li>" for step in item.steps)
            return f'<div class="steps"><b>Next steps:</b><ol>{steps}</ol></div>'
        case Note():
            return f"<li>{_escaped(spell(item.parts, flags=flags))}</li>"
        case Facts():
            pairs = zip(map(_escaped, item.rows), map(_escaped, item.rows.values()))
            rows = (f"<dt>{label}</dt><dd>{value}</dd>" for label, value in pairs)
            return f"<dl>{''.join(rows)}</dl>"
        case Table():
            return _table(item)
        case Chart():
            return _figure(item)


def _table(table: Table) -> str:
    head = "".join(
        f'<th scope="col">{_escaped(cell)}</th>' if cell else "<td></td>" for cell in table.header
    )
    rows = []
    for at, (name, *cells) in enumerate(table.rows):
        tones = table.tones[at][1:] if table.tones else [""] * len(cells)
        tags = [f'<td class="{tone}">' if tone else "<td>" for tone in tones]
        figures = "".join(f"{tag}{_escaped(cell)}</td>" for tag, cell in zip(tags, cells))
        name = escape(printable(name), quote=False)
        rows.append(f'<tr><th scope="row">{name}</th>{figures}</tr>')
    kind = "wide" if len(table.header) > _MOST_COLUMNS_ON_A_PHONE else "narrow"
    return (
        f'<table class="{kind}"><caption>{_escaped(table.caption)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    )


def _figure(chart: Chart) -> str:
    legend = (
        f'<span class="legend {mark.tone} {mark.shape}"{_strength(mark)}>{_escaped(label)}</span>'
        for label, mark in {mark.label: mark for mark in chart.marks if mark.label}.items()
    )
    return (
        f'<figure class="{"alone" if chart.is_main else "paired"}"><b>{_escaped(chart.title)}</b>'
        f'<div class="axis">{_escaped(chart.y.label)}</div>{_svg(chart)}'
        f'<div class="axis across">{_escaped(chart.x.label)}</div>{"".join(legend)}'
        f"<figcaption>{_escaped(chart.reading)}</figcaption></figure>"
    )


def _strength(mark: Mark) -> str:
    """The same for a mark and for its key."""
    return f' style="--strength:{mark.strength:.2f}"' if mark.shape == "cells" else ""


class _Scale(NamedTuple):
    """From a value to a percentage: `start` is 0 and `end` is 100."""

    start: float
    end: float

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.end - self.start), 2)


def _svg(chart: Chart) -> str:
    """Inline SVG that stretches to any width while its text keeps its size.

    Places are percentages of the plot. Tick labels hang outside it, in the margins of its frame.
    """
    xs = [x for mark in chart.marks if mark.shape != "horizontal" for x, _ in mark.points]
    ys = [y for m in chart.marks if m.shape not in ("vertical", "zone") for _, y in m.points]
    across, up = _limits(chart.x, xs), _limits(chart.y, ys)
    x, y = _Scale(*across), _Scale(*reversed(up))
    x_ticks, y_ticks = _ticks(chart.x, across), _ticks(chart.y, up)
    left, right, bottom = round(8 + _widest(y_ticks)), 8, 20
    width, height = _NARROWEST - left - right, _LOWEST
    if chart.y.is_categorical:
        height = max(height, (_LINE + 1) * len(y_ticks))

    parts, least_width = list(_y_axis(y_ticks, y, height)), 0
    if chart.x.is_categorical and (_widest(x_ticks) + 8) * len(x_ticks) > width:
        # The labels are turned on end, and if even so they do not fit, the plot scrolls.
        least_width, bottom = (_LINE - 2) * len(x_ticks), round(8 + _widest(x_ticks))
        for value, label in x_ticks:
            parts.append(_label(label, f'class="on-end" x="{x(value)}%" y="100%" dy="5"'))
    else:
        parts += _x_axis(x_ticks, x, width)
    for mark in chart.marks:
        shapes = "".join(_shapes(mark, x, y))
        parts.append(f'<g class="{mark.tone} {mark.shape}"{_strength(mark)}>{shapes}</g>')
    frame = f"padding:8px {right}px {bottom}px {left}px;min-width:{least_width}px"
    return (
        f'<div class="scrolls"><div class="plot" style="{frame}"><svg style="min-height:{height}px"'
        f' role="img" aria-label="{_escaped(f"{chart.title}. {chart.reading}")}">'
        f"{''.join(parts)}</svg></div></div>"
    )


def _widest(ticks: _Ticks) -> float:
    return _CHARACTER * max((len(label) for _, label in ticks), default=0)


def _escaped(text: str) -> str:
    """Text that stays text in HTML or SVG."""
    return escape(printable(text))


def _limits(axis: Axis, values: Sequence[float]) -> tuple[float, float]:
    if axis.limits:
        return axis.limits
    finite = list(filter(math.isfinite, values))
    low, high = min(finite, default=0.0), max(finite, default=0.0)
    margin = max((high - low) / 25, abs(high) / 1e3) or 1.0
    if low == 0 < high:  # bars stand on the axis
        return 0.0, high + margin
    return low - margin, high + margin


def _ticks(axis: Axis, limits: tuple[float, float]) -> _Ticks:
    if axis.ticks:
        return [(at, shortened(printable(text), _LONGEST_TICK)) for at, text in sorted(axis.ticks)]
    low, high = limits
    step = round_step(high - low, most=6)
    values = [step * k for k in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]
    return [(value, f"{value:,.7g}") for value in values]


def _y_axis(ticks: _Ticks, y: _Scale, pixels: float) -> Iterator[str]:
    last = math.inf
    for value, label in ticks:
        if (last - y(value)) * pixels / 100 >= _LINE:
            last = y(value)
            yield _line(0, last, 100, last, ' class="grid"')
            yield _label(label, f'x="-5" y="{last}%" dy="4" text-anchor="end"')


def _x_axis(ticks: _Ticks, x: _Scale, pixels: float) -> Iterator[str]:
    """Those labels that fit side by side when the plot is only `pixels` wide."""
    free_from = -math.inf
    for value, label in ticks:
        place, width = x(value) * pixels / 100, _CHARACTER * len(label)
        anchor, begins = "middle", place - width / 2
        if begins < -8:
            anchor, begins = "start", place
        elif begins + width > pixels + 8:
            anchor, begins = "end", place - width
        if begins >= free_from:
            free_from = begins + width + 4
            yield _line(x(value), 0, x(value), 100, ' class="grid"')
            yield _label(label, f'x="{x(value)}%" y="100%" dy="15" text-anchor="{anchor}"')


def _label(text: str, place: str) -> str:
    return f"<text {place}>{escape(text)}</text>"


def _line(x1: float, y1: float, x2: float, y2: float, more: str = "") -> str:
    return f'<line x1="{x1}%" y1="{y1}%" x2="{x2}%" y2="{y2}%"{more}/>'


def _box(x1: float, y1: float, x2: float, y2: float, name: str = "") -> str:
    return (
        f'<rect x="{min(x1, x2)}%" y="{min(y1, y2)}%" width="{abs(x2 - x1):.2f}%"'
        f' height="{abs(y2 - y1):.2f}%">{_tooltip(name)}</rect>'
    )


def _tooltip(name: str) -> str:
    return f"<title>{_escaped(shortened(name, 80))}</title>" if name else ""


def _shapes(mark: Mark, x: _Scale, y: _Scale) -> Iterator[str]:
    named = zip(mark.points, mark.names or [""] * len(mark.points))
    shown = [(x(a), y(b), name) for (a, b), name in named if math.isfinite(a + b)]
    pairs = [(a, b, c, d) for (a, b, _), (c, d, _) in zip(shown[::2], shown[1::2])]
    match mark.shape:
        case "line" | "band":
            # A list of points cannot hold percentages, so it is drawn in a square that stretches.
            points = " ".join(f"{a:.1f},{b:.1f}" for a, b, _ in shown)
            yield '<svg viewBox="0 0 100 100" preserveAspectRatio="none">'
            yield f'<polyline points="{points}"/></svg>'
        case "dots":
            radius = 2 if len(shown) > 100 else 4
            for a, b, name in dict.fromkeys(shown):
                yield f'<circle cx="{a}%" cy="{b}%" r="{radius}">{_tooltip(name)}</circle>'
        case "vertical":
            yield from (_line(a, 0, a, 100) for a, _, _ in shown)
        case "horizontal":
            yield from (_line(0, b, 100, b) for _, b, _ in shown)
        case "spans":
            yield from (_line(*pair) for pair in pairs)
        case "bars":
            yield from (_box(*pair) for pair in pairs)
        case "zone":
            yield from (_box(a, 0, c, 100) for a, _, c, _ in pairs)
        case "cells":
            for (a, b), (_, _, name) in zip(mark.points, shown):
                yield _box(x(a - 0.5), y(b - 0.5), x(a + 0.5), y(b + 0.5), name)


# Text takes its colour from the host, and the rest reads on light and dark alike, so the same rules
# serve a notebook of either theme. The four parts are for text, verdicts, tables and charts. A
# verdict's three states differ in their sign and their border as well as in colour. Charts share
# rows in pairs, and one that is left over grows to fill its row. Print keeps a short table
# whole, repeats a long one's headings, and opens all that is folded but a table of over 200 rows.
_STYLE = """
.luckiest{font:15px/1.45 system-ui,sans-serif;max-width:62rem;overflow-wrap:anywhere;
--main:#3b82d6;--accent:#dd6b1a;--muted:#8b919b;--second:#9a63d0;--rule:#8884;
print-color-adjust:exact}
.luckiest h1{font-size:1.4em;line-height:1.2;margin:0 0 .2em}
.luckiest h2,.luckiest summary{font-size:1.12em;font-weight:700;margin:1.4em 0 .4em;
padding-top:.7em;border-top:1px solid var(--rule);break-after:avoid}
.luckiest summary{cursor:pointer}
.luckiest p{margin:.5em 0}
.luckiest .lead,.luckiest figcaption,.luckiest .axis{opacity:.8;font-size:.88em;margin:.1em 0}
.luckiest .answer{font-weight:600}
.luckiest .steps{margin:.5em 0;break-inside:avoid}.luckiest ol{margin:.1em 0;padding-left:1.6em}
.luckiest .warning{border-left:4px solid #d9a400;background:#d9a4001f;padding:.3em .7em}

.luckiest .verdict{margin:.7em 0;padding:.5em .9em;border-radius:6px;break-inside:avoid}
.luckiest .verdict b{display:block;font-size:1.2em}
.luckiest .verdict b::before{display:inline-block;width:1.2em}
.luckiest .yes{border:3px solid #2fa05a;background:#2fa05a22}
.luckiest .yes b::before{content:"\\2713"}
.luckiest .no{border:5px double #e05a48;background:#e05a4818}
.luckiest .no b::before{content:"\\2715"}
.luckiest .unknown{border:3px dashed var(--muted);background:#8881}
.luckiest .unknown b::before{content:"?"}

.luckiest dl{display:grid;grid-template-columns:fit-content(45%) minmax(0,1fr);margin:.8em 0}
.luckiest dt,.luckiest dd{font-weight:400;width:auto;float:none;margin:0;padding:.2em .6em .2em 0;
border-bottom:1px solid var(--rule)}
.luckiest dt{opacity:.85;padding-right:min(3em,3vw)}
.luckiest table{width:100%;margin:.7em 0;border-collapse:collapse;table-layout:auto;
font-size:.95em;font-variant-numeric:tabular-nums}
.luckiest caption{caption-side:top;text-align:left;font-weight:700;break-after:avoid}
.luckiest thead{display:table-header-group;break-after:avoid}
.luckiest :is(p,tr,dl,ul),.luckiest table:not(:has(tr:nth-child(16))){break-inside:avoid}
.luckiest p+:is(dl,table,.answer){break-before:avoid}
.luckiest table:not(:has(th:nth-child(3))){max-width:34rem}
.luckiest th{font-weight:600}.luckiest tbody th{font-weight:400}
.luckiest th,.luckiest td{padding:.25em .6em;text-align:right;border-bottom:1px solid var(--rule);
overflow-wrap:break-word}
.luckiest tr>:first-child{text-align:left;padding-left:0;overflow-wrap:anywhere;min-width:6em}
.luckiest td.good{background:#2fa05a38}.luckiest td.bad{background:#e0484838}
.luckiest td.muted{background:#8882}.luckiest td.key{font-weight:700}
@media screen and (max-width:44rem){
.luckiest{font-size:14px}
.luckiest .wide,.luckiest .wide>*{display:block;font-size:12px}
.luckiest .wide tr{display:flex;flex-wrap:wrap;border-bottom:1px solid var(--rule)}
.luckiest .wide th,.luckiest .wide td{flex:1 1 0;min-width:0;border:0;padding:.2em .25em;
overflow-wrap:anywhere}
.luckiest .wide thead th{font-size:11px;font-weight:400}
.luckiest .wide tr>:first-child{flex-basis:100%;font-weight:600}}

.luckiest .charts{display:flex;flex-wrap:wrap;gap:0 2em}
.luckiest figure{flex:1 1 24rem;min-width:0;margin:.8em 0;break-inside:avoid}
.luckiest figure.alone{flex-basis:100%}
.luckiest .scrolls{overflow-x:auto}.luckiest .plot{box-sizing:content-box}
.luckiest .plot>svg{display:block;width:100%;height:170px}
.luckiest .alone .plot>svg{height:min(300px,56vw)}
.luckiest svg{overflow:visible}
.luckiest svg text{fill:currentColor;font-size:11px}
.luckiest .on-end{writing-mode:vertical-rl}
.luckiest .across{text-align:center}
.luckiest .grid{stroke:var(--rule);stroke-width:.6}
.luckiest .main{--ink:var(--main)}.luckiest .accent{--ink:var(--accent)}
.luckiest .muted{--ink:var(--muted)}.luckiest .second{--ink:var(--second)}
.luckiest :is(g,.legend).plain{--ink:currentColor}
.luckiest g{fill:var(--ink);fill-opacity:.75}
.luckiest polyline{vector-effect:non-scaling-stroke;stroke-linejoin:round}
.luckiest g.line,.luckiest g.vertical,.luckiest g.horizontal,.luckiest g.spans{fill:none;
stroke:var(--ink);stroke-width:2}
.luckiest g.vertical,.luckiest g.horizontal,.luckiest g.line.second{stroke-dasharray:5 3;
stroke-width:1.5}
.luckiest g.line.muted{stroke-width:.8;opacity:.7}
.luckiest g.bars{stroke:var(--ink);stroke-width:.6}
.luckiest g.band{fill-opacity:.22}.luckiest g.zone{fill-opacity:.13}
.luckiest g.cells{fill-opacity:var(--strength)}
.luckiest .legend{display:inline-block;margin-right:1em;font-size:.85em}
.luckiest .legend::before{content:"";display:inline-block;width:.9em;height:.8em;margin-right:.35em;
background:var(--ink);opacity:var(--strength,1)}
.luckiest .legend.dots::before{width:.8em;border-radius:50%}
.luckiest .legend.band::before,.luckiest .legend.zone::before{opacity:.3}
.luckiest .legend:is(.line,.spans,.vertical,.horizontal)::before{width:1.3em;height:.3em;
background:none;border-top:2px solid var(--ink)}
.luckiest .legend:is(.vertical,.horizontal,.line.second)::before{border-top-style:dashed}
@media print{.luckiest{font-size:13px}
.luckiest details:not(:has(tr:nth-child(201)))::details-content{content-visibility:visible}
.luckiest summary{list-style:none}
.luckiest .wide:has(th:nth-child(7)) :is(th,td){font-size:10px;padding-left:0}
.luckiest figure{flex-basis:18rem}.luckiest .alone .plot>svg{height:200px}}
"""
