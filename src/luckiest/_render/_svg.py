"""A chart as inline SVG. Users' names appear only in tooltips, where they cannot overlap."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from luckiest._render._document import Axis, Chart, Mark, printable

_WIDTH, _HEIGHT = 360, 240
_TOP, _RIGHT, _BOTTOM = 10, 34, 42
_CHARACTER = 6.8  # a generous width for one character of a tick's label


class _Scale(NamedTuple):
    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        part = (value - self.low) / (self.high - self.low)
        return round(self.start + part * (self.end - self.start), 1)


def write_svg(chart: Chart) -> str:
    xs = [x for mark in chart.marks if mark.shape != "horizontal" for x, _ in mark.points]
    ys = [y for mark in chart.marks if mark.shape != "vertical" for _, y in mark.points]
    across, up = _limits(chart.x, xs), _limits(chart.y, ys)
    y_ticks = chart.y.ticks or _round_ticks(*up, most=6)
    left = 26 + _CHARACTER * max(len(label) for _, label in y_ticks)
    x, y = _Scale(*across, left, _WIDTH - _RIGHT), _Scale(*up, _HEIGHT - _BOTTOM, _TOP)
    parts = []
    for value, label in y_ticks:
        parts.append(f'<path class="grid" d="M{x.start} {y(value)}H{x.end}"/>')
        parts.append(_label(label, x.start - 5, y(value) + 4, "end"))
    room = -math.inf
    for value, label in chart.x.ticks or _round_ticks(*across, most=6):
        parts.append(f'<path class="grid" d="M{x(value)} {y.start}V{y.end}"/>')
        half = _CHARACTER * len(label) / 2
        if room <= x(value) - half and x(value) + half <= _WIDTH + 1:
            parts.append(_label(label, x(value), y.start + 18, "middle"))
            room = x(value) + half + 4
    for mark in chart.marks:
        parts.append(f'<g class="{mark.tone} {mark.shape}">{"".join(_shapes(mark, x, y))}</g>')
    parts.append(_label(chart.x.label, (x.start + x.end) / 2, _HEIGHT - 6, "middle"))
    turned = _label(chart.y.label, -(y.start + y.end) / 2, 13, "middle")
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(chart.title)}">'
        f'{"".join(parts)}<g transform="rotate(-90)">{turned}</g></svg>'
    )


def _label(text: str, x: float, y: float, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _limits(axis: Axis, values: Sequence[float]) -> tuple[float, float]:
    if axis.limits:
        return axis.limits
    finite = list(filter(math.isfinite, values))
    low, high = min(finite, default=0.0), max(finite, default=0.0)
    margin = max((high - low) / 25, abs(high) / 1e3) or 1.0
    if low == 0 < high:  # bars stand on the axis
        return 0.0, high + margin
    return low - margin, high + margin


def _round_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * k for k in (1, 2, 5, 10, 20) if (high - low) / (power * k) <= most)
    values = [step * k for k in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]
    return [(value, f"{value:.5g}") for value in values]


def _shapes(mark: Mark, x: _Scale, y: _Scale) -> Iterator[str]:
    named = zip(mark.points, mark.names or [""] * len(mark.points))
    shown = [(x(a), y(b), name) for (a, b), name in named if math.isfinite(a + b)]
    if mark.shape == "line":
        yield f'<polyline points="{" ".join(f"{a},{b}" for a, b, _ in shown)}"/>'
    elif mark.shape == "dots":
        for a, b, name in dict.fromkeys(shown):
            tip = f"<title>{escape(printable(name))}</title>" if name else ""
            yield f'<circle cx="{a}" cy="{b}" r="{2 if len(shown) > 100 else 3.5}">{tip}</circle>'
    elif mark.shape in ("vertical", "horizontal"):
        for a, b, _ in shown:
            path = (
                f"M{a} {y.start}V{y.end}" if mark.shape == "vertical" else f"M{x.start} {b}H{x.end}"
            )
            yield f'<path d="{path}"/>'
    else:
        for (a, b, _), (c, d, _) in zip(shown[::2], shown[1::2]):
            path = f"M{a} {b}H{c}V{d}H{a}z" if mark.shape == "bars" else f"M{a} {b}L{c} {d}"
            yield f'<path d="{path}"/>'
