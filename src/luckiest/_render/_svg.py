"""A chart as inline SVG that stretches to any width while its text keeps its size.

The *plot* is the area inside the axes, and a *mark* is something drawn there, such as a line or a
set of bars. Every position is a percentage of the plot's width or height. The labels of ticks and
lines lie outside the plot, in the padding of its frame.

Labels are laid out twice: once for a *tight* figure, as on a phone, and once for a *roomy* figure.
The style sheet shows the set that fits, since the page has no script to measure its width.
"""

import math
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple

from luckiest._render._charts import Axis, Chart, Mark, Tick, round_values
from luckiest._render._document import printable, shortened

# Lengths are in pixels, unless noted.

# Labels are laid out for figures of these two widths. A figure is roomy if it is at least 480 wide.
_TIGHT_WIDTH, _ROOMY_WIDTH = 290, 480
_HEIGHT, _MAIN_HEIGHT = 180, 250  # a main chart is taller than the others
_CHAR_WIDTH, _LINE_HEIGHT = 7, 15  # generous estimates for a label's text
_MAX_LABEL_LENGTH = 22  # characters
_MIN_LABEL_GAP = 6  # between neighbouring labels on the x axis
_MIN_RIGHT_PADDING = 10  # a label on the x axis may overhang the plot by this much
_MIN_CATEGORICAL_HEIGHT = 90  # of a chart that has a row for each category

# These two are percentages of the plot.
_MIN_END_FOR_RIGHT_LABEL = 75  # a line that ends further left is labelled in the legend instead
_THINNEST_BAR = 0.8  # the minimum height of a non-zero bar, so that its colour is visible

# These shapes span the plot's height, so they have no y values, and their labels go above the plot.
_FULL_HEIGHT_SHAPES = ("vertical", "zone")


class _Scale(NamedTuple):
    """A map from values to percentages of the plot, in which `start` is 0 and `end` is 100."""

    start: float
    end: float

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.end - self.start), 2)


def escaped(text: str) -> str:
    """The text, escaped for HTML or SVG."""
    return escape(printable(text))


def write_chart(chart: Chart) -> str:
    """The chart as a figure, with its title, legend and caption."""
    labelled = [mark for mark in chart.marks if mark.label]
    legend = f'<span class="axis">{escaped(chart.y.label)}</span>' if chart.y.label else ""
    on_x = [mark for mark in chart.marks if mark.shape != "horizontal"]
    x = _Scale(*_limits(chart.x, [value for mark in on_x for value, _ in mark.points]))
    legend += "".join(_legend_entry(mark, x) for mark in labelled)
    caption = f"<figcaption>{escaped(chart.caption)}</figcaption>" if chart.caption else ""
    row_class = "alone" if chart.is_main else "paired"  # a main chart has a row to itself
    return (
        f'<figure class="{row_class}"><h3>{escaped(chart.title)}</h3>'
        f'<div class="key">{legend}</div>{_plot(chart, labelled, x)}'
        f"{caption}</figure>"
    )


def _is_labelled_at_right(mark: Mark, x: _Scale) -> bool:
    """Whether the mark's label goes at the right of the plot.

    That is so for a horizontal reference line, and for a line that ends near the right edge.
    """
    if not mark.points:
        return False
    if mark.shape == "line":
        return x(mark.points[-1][0]) >= _MIN_END_FOR_RIGHT_LABEL
    return mark.shape == "horizontal"


def _legend_entry(mark: Mark, x: _Scale) -> str:
    """A mark's entry in the legend.

    A mark that is labelled above the plot has no entry. If a mark is labelled at the right of the
    plot, its entry is shown only in a tight figure, which has no room for that label.
    """
    if mark.shape in _FULL_HEIGHT_SHAPES:
        return ""
    layout_class = " tight" if _is_labelled_at_right(mark, x) else ""
    return f'<span class="legend {_classes(mark)}{layout_class}">{escaped(mark.label)}</span>'


def _classes(mark: Mark) -> str:
    return f"{mark.tone} {mark.shape} {mark.style}".strip()


def _plot(chart: Chart, labelled: Sequence[Mark], x: _Scale) -> str:
    """The plot and the x axis's title. The plot's frame is padded to leave room for the labels."""
    on_y = [mark for mark in chart.marks if mark.shape not in _FULL_HEIGHT_SHAPES]
    # A "values" mark prints text above or below its points, which needs extra padding.
    has_values = any(mark.shape == "values" for mark in on_y)
    heights = [y for mark in on_y for _, y in mark.points]
    y_limits = _limits(chart.y, heights, padding=0.14 if has_values else 0.05)
    y = _Scale(*reversed(y_limits))  # in SVG, y increases downwards
    x_ticks, y_ticks = _ticks(chart.x, (x.start, x.end)), _ticks(chart.y, y_limits)
    at_right = [mark for mark in labelled if _is_labelled_at_right(mark, x)]
    above = [mark for mark in labelled if mark.shape in _FULL_HEIGHT_SHAPES]

    height = _MAIN_HEIGHT if chart.is_main else _HEIGHT
    if chart.y.is_categorical:
        height = max(_MIN_CATEGORICAL_HEIGHT, (_LINE_HEIGHT + 4) * len(y_ticks))
    # The frame's padding on three sides: a small margin, plus the room that the labels need.
    left = 8 + _max_label_width([label for _, label in y_ticks])
    right = _MIN_RIGHT_PADDING + _max_label_width([mark.label for mark in at_right])
    top = 8 + _LINE_HEIGHT * len(above)

    tight = _x_axis(x_ticks, x, _TIGHT_WIDTH - left)
    roomy = _x_axis(x_ticks, x, _ROOMY_WIDTH - left - right) + _right_labels(at_right, y, height)
    parts = [*_y_axis(y_ticks, y, height)]
    for mark in chart.marks:
        parts.append(f'<g class="{_classes(mark)}">{"".join(_shapes(mark, x, y))}</g>')
    parts += [f'<g class="tight">{tight}</g><g class="roomy">{roomy}</g>', *_top_labels(above, x)]
    description = escaped(f"{chart.title}. {chart.caption}")
    sides = f"padding-left:{left}px;--right:{right}px"
    x_title = f'<div class="axis across" style="{sides}">{escaped(chart.x.label)}</div>'
    return (
        f'<div class="plot" style="padding-top:{top}px;{sides}">'
        f'<svg style="height:{height}px" role="img" aria-label="{description}">'
        f"{''.join(parts)}</svg></div>{x_title if chart.x.label else ''}"
    )


def _short_label(label: str) -> str:
    return shortened(printable(label), _MAX_LABEL_LENGTH)


def _max_label_width(labels: Sequence[str]) -> int:
    return _CHAR_WIDTH * max((len(_short_label(label)) for label in labels), default=0)


def _limits(axis: Axis, values: Sequence[float], padding: float = 0.05) -> tuple[float, float]:
    """The axis's own limits, or else the range of the values, padded by the share `padding`.

    An end that lies at 0 is not padded.
    """
    if axis.limits:
        return axis.limits
    finite = list(filter(math.isfinite, values))
    low, high = min(finite, default=0.0), max(finite, default=0.0)
    margin = max(padding * (high - low), abs(high) / 1e3) or 1.0  # never 0, even for equal values
    lower_limit = 0.0 if low == 0 < high else low - margin
    upper_limit = 0.0 if low < 0 == high else high + margin
    return lower_limit, upper_limit


def _ticks(axis: Axis, limits: tuple[float, float]) -> list[Tick]:
    """The axis's own ticks, or else ticks at round numbers.

    If over a twelfth of the axis is negative but that part has no tick, the ticks are made denser.
    """
    if axis.ticks:
        return sorted(axis.ticks)
    low, high = limits
    values = round_values(low, high)
    if low < -(high - low) / 12 and values[0] >= 0:
        values = round_values(low, high, max_steps=12)
    if axis.is_percent:
        return [(value, f"{100 * value:z,.7g}%") for value in values]
    return [(value, f"{value:z,.7g}") for value in values]


def _y_axis(ticks: Sequence[Tick], y: _Scale, pixels: int) -> Iterator[str]:
    """A grid line and a label at each tick whose label would not overlap the label below."""
    place_below = math.inf
    for value, label in ticks:
        place = y(value)
        gap_in_pixels = (place_below - place) * pixels / 100
        if gap_in_pixels >= _LINE_HEIGHT - 1:
            yield _line(0, place, 100, place, ' class="grid"')
            yield _text(label, f'x="-6" y="{place}%" dy="4" text-anchor="end"')
            place_below = place


def _x_axis(ticks: Sequence[Tick], x: _Scale, pixels: int) -> str:
    """The x axis's ticks and labels, thinned until the labels fit in a width of `pixels`."""
    places = [x(value) for value, _ in ticks]
    min_gap = min((after - before for before, after in pairwise(places)), default=100)
    label_width = _max_label_width([label for _, label in ticks])
    # The width that a label needs, as a multiple of the distance between ticks.
    crowding = (label_width + _MIN_LABEL_GAP) / (max(min_gap, 0.1) * pixels / 100)
    # One tick in every `stride` is kept. The stride is a power of two, so that quarterly ticks thin
    # out to half-years and then years.
    stride = 2 ** max(0, math.ceil(math.log2(crowding)))
    placed = [(place, label) for place, (_, label) in zip(places, ticks)]
    choices = [placed[first::stride] for first in range(min(stride, len(placed)))]
    labels = []
    for place, label in max(choices, key=_roundness, default=[]):
        half_width = _CHAR_WIDTH * len(_short_label(label)) / 2
        room_at_right = (100 - place) * pixels / 100
        if half_width - room_at_right <= _MIN_RIGHT_PADDING:
            labels.append(_line(place, 98.5, place, 100, ' class="tick"'))
            labels.append(_text(label, f'x="{place}%" y="100%" dy="18" text-anchor="middle"'))
    return "".join(labels)


def _roundness(ticks: Sequence[tuple[float, str]]) -> int:
    """How many of the labels are round: a January, or a number that ends in 0, such as a decade.

    When the ticks are thinned, the subset with the most round labels is kept.
    """
    return sum(label.startswith("Jan") or label.rstrip("%").endswith("0") for _, label in ticks)


def _right_labels(marks: Sequence[Mark], y: _Scale, pixels: int) -> str:
    """Each mark's label, at the height where the mark ends, moved just enough to avoid overlap."""
    gap = 100 * _LINE_HEIGHT / pixels
    from_top = sorted(marks, key=lambda mark: y(mark.points[-1][1]))
    labels, first_free = [], 0.0
    for position, mark in enumerate(from_top, 1):
        lowest = 100 - gap * (len(from_top) - position)  # leaves room for the labels below
        place = round(min(max(y(mark.points[-1][1]), first_free), lowest), 2)
        labels.append(
            _text(mark.label, f'class="{mark.tone} name" x="100%" y="{place}%" dx="7" dy="4"')
        )
        first_free = place + gap
    return "".join(labels)


def _top_labels(marks: Sequence[Mark], x: _Scale) -> Iterator[str]:
    """The marks' labels above the plot, each on its own row so that no two can overlap."""
    for row, mark in enumerate(marks):
        place = round((x(mark.points[0][0]) + x(mark.points[-1][0])) / 2, 2)
        anchor = "start" if place < 20 else "end" if place > 80 else "middle"
        where = f'x="{place}%" y="{-5 - _LINE_HEIGHT * row}" text-anchor="{anchor}"'
        yield _text(mark.label, f'class="{mark.tone} name" {where}')


def _text(label: str, attributes: str) -> str:
    return f"<text {attributes}>{escape(_short_label(label))}</text>"


def _line(x1: float, y1: float, x2: float, y2: float, attributes: str = "") -> str:
    return f'<line x1="{x1}%" y1="{y1}%" x2="{x2}%" y2="{y2}%"{attributes}/>'


def _box(x1: float, y1: float, x2: float, y2: float, name: str = "") -> str:
    return (
        f'<rect x="{min(x1, x2)}%" y="{min(y1, y2)}%" width="{abs(x2 - x1):.2f}%"'
        f' height="{abs(y2 - y1):.2f}%">{_tooltip(name)}</rect>'
    )


def _tooltip(name: str) -> str:
    return f"<title>{escaped(shortened(name, 80))}</title>" if name else ""


def _shapes(mark: Mark, x: _Scale, y: _Scale) -> Iterator[str]:
    """The SVG elements of one mark.

    The shapes "values", "bars" and "zone" need finite points. The others skip any that are not.
    """
    names = mark.names or [""] * len(mark.points)
    places = [(x(x_value), y(y_value)) for x_value, y_value in mark.points]
    finite = [place for place in places if math.isfinite(sum(place))]
    match mark.shape:
        case "line" | "band":
            # SVG allows no percentages in a polyline's points. So the polyline is drawn in a nested
            # 100 x 100 viewBox, which stretches to fill the plot.
            points = " ".join(f"{left:.1f},{top:.1f}" for left, top in finite)
            yield '<svg viewBox="0 0 100 100" preserveAspectRatio="none">'
            yield f'<polyline points="{points}"/></svg>'
        case "dots":
            radius = 4 if len(places) <= 40 else 3 if len(places) <= 100 else 2
            name_at = dict(zip(places, names))  # dots that coincide are drawn once
            for (left, top), name in name_at.items():
                if math.isfinite(left + top):
                    yield f'<circle cx="{left}%" cy="{top}%" r="{radius}">{_tooltip(name)}</circle>'
        case "values":
            for (left, top), (_, value), name in zip(places, mark.points, names):
                where = f'x="{left}%" y="{top}%" dy="{13 if value < 0 else -5}"'
                yield _text(name, f'class="roomy" {where} text-anchor="middle"')
        case "vertical":
            yield from (_line(left, 0, left, 100) for left, _ in finite)
        case "horizontal":
            yield from (_line(0, top, 100, top) for _, top in finite)
        case "spans":  # each pair of points gives the ends of a line segment
            yield from (_line(*start, *end) for start, end in zip(finite[::2], finite[1::2]))
        case "bars":  # each pair of points gives the opposite corners of a bar
            for at, name in zip(range(0, len(places) - 1, 2), names):
                (left, base), (right, top) = places[at : at + 2]
                (_, base_value), (_, value) = mark.points[at : at + 2]
                starts_at_zero = base_value == 0 and value != 0
                if starts_at_zero and abs(top - base) < _THINNEST_BAR:
                    top = round(base - math.copysign(_THINNEST_BAR, value), 2)
                yield _box(left, base, right, top, name)
        case "zone":  # a shaded strip between the x values of two points
            yield _box(places[0][0], 0, places[1][0], 100)
