"""A chart as inline SVG that stretches to any width while its text keeps its size.

Places are percentages of the plot. Tick labels hang outside it, in the margins of its frame.
"""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from luckiest._render._document import Axis, Chart, Mark, printable, shortened

_CHARACTER = 7.2  # pixels: a generous width for one character of a tick's label
_LONGEST_TICK = 10  # characters
_NARROWEST = 300  # pixels across a figure on a small phone, where labels must still not collide
_LOWEST = 170  # pixels of height in a plot
_LINE = 16  # pixels of height in a label

_Ticks = Sequence[tuple[float, str]]


class _Scale(NamedTuple):
    """From a value to a percentage: `start` is 0 and `end` is 100."""

    start: float
    end: float

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.end - self.start), 2)


def write_svg(chart: Chart) -> str:
    xs = [x for mark in chart.marks if mark.shape != "horizontal" for x, _ in mark.points]
    ys = [y for m in chart.marks if m.shape not in ("vertical", "zone") for _, y in m.points]
    across, up = _limits(chart.x, xs), _limits(chart.y, ys)
    x, y = _Scale(*across), _Scale(*reversed(up))
    x_ticks, y_ticks = _ticks(chart.x, across), _ticks(chart.y, up)
    left = round(8 + _CHARACTER * max((len(label) for _, label in y_ticks), default=0))
    right = 8

    parts = [*_y_axis(y_ticks, y), *_x_axis(x_ticks, x, _NARROWEST - left - right)]
    for mark in chart.marks:
        parts.append(f'<g class="{mark.tone} {mark.shape}">{"".join(_shapes(mark, x, y))}</g>')
    return (
        f'<div class="plot" style="padding-left:{left}px;padding-right:{right}px">'
        f'<svg role="img" aria-label="{escaped(chart.title)}">{"".join(parts)}</svg></div>'
    )


def escaped(text: str) -> str:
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
    if not axis.ticks:
        return _round_ticks(*limits, most=6)
    return [(at, shortened(printable(label), _LONGEST_TICK)) for at, label in sorted(axis.ticks)]


def _round_ticks(low: float, high: float, most: int) -> _Ticks:
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * k for k in (1, 2, 5, 10, 20) if (high - low) / (power * k) <= most)
    values = [step * k for k in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]
    return [(value, f"{value:.5g}") for value in values]


def _y_axis(ticks: _Ticks, y: _Scale) -> Iterator[str]:
    last = math.inf
    for value, label in ticks:
        if (last - y(value)) * _LOWEST / 100 >= _LINE:
            last = y(value)
            yield _line(0, last, 100, last, ' class="grid"')
            yield f'<text x="-5" y="{last}%" dy="4" text-anchor="end">{escape(label)}</text>'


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
            yield (
                f'<text x="{x(value)}%" y="100%" dy="15" text-anchor="{anchor}">'
                f"{escape(label)}</text>"
            )


def _line(x1: float, y1: float, x2: float, y2: float, more: str = "") -> str:
    return f'<line x1="{x1}%" y1="{y1}%" x2="{x2}%" y2="{y2}%"{more}/>'


def _box(x1: float, y1: float, x2: float, y2: float, more: str = "", name: str = "") -> str:
    return (
        f'<rect x="{min(x1, x2)}%" y="{min(y1, y2)}%" width="{abs(x2 - x1):.2f}%"'
        f' height="{abs(y2 - y1):.2f}%"{more}>{_tooltip(name)}</rect>'
    )


def _tooltip(name: str) -> str:
    return f"<title>{escaped(shortened(name, 80))}</title>" if name else ""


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
            for (a, b), (_, _, name), strength in zip(mark.points, shown, mark.strengths):
                corners = x(a - 0.5), y(b - 0.5), x(a + 0.5), y(b + 0.5)
                yield _box(*corners, f' fill-opacity="{0.06 + 0.84 * strength:.2f}"', name)
