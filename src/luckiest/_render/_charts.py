"""A chart, free of any format, and the parts that several charts share."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

Point = tuple[float, float]
Shape = Literal["line", "dots", "bars", "spans", "vertical", "horizontal", "band", "zone", "cells"]


class Axis(NamedTuple):
    label: str
    ticks: Sequence[tuple[float, str]] = ()  # round numbers if there are none
    limits: tuple[float, float] | None = None
    is_categorical: bool = False  # no label may be left out, since none follows from the rest


class Mark(NamedTuple):
    """Something drawn on a chart. A label puts it in the legend.

    line                  through the points
    dots                  at each point
    bars, spans           a box or a stroke between each pair of points
    vertical, horizontal  a rule at each point
    band                  the area that the points enclose
    zone                  the chart's whole height, between the x of each pair of points
    cells                 a unit square about each point, as strong as `strength` (0 to 1)
    """

    shape: Shape
    points: Sequence[Point]
    tone: str = "main"  # or "accent", "second", "muted" or "plain"
    label: str = ""
    names: Sequence[str] = ()  # of the dots or the cells, shown on hover
    strength: float = 1


class Chart(NamedTuple):
    title: str
    reading: str  # one sentence on what this one shows, for those who cannot see it too
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    text_bars: Sequence[tuple[str, float]] = ()  # shares to draw in a terminal, if any
    is_main: bool = False  # taller, and on a row of its own


X_IS_ZERO = Mark("vertical", [(0, 0)], "muted")
Y_IS_ZERO = Mark("horizontal", [(0, 0)], "muted")


def two_rows(upper: str, lower: str, label: str = "") -> Axis:
    """An axis with a named row at height 1, and another at 0."""
    return Axis(label, [(1, upper), (0, lower)], (-0.7, 1.7))


def sum_axis(compounded: bool) -> tuple[Axis, float]:
    """The axis of a running sum of returns, and what multiplies a sum to put it there."""
    return (Axis("sum of returns, %"), 100) if compounded else (Axis("sum of returns"), 1)


def time_axis(times: Sequence[tuple[float, datetime | None]], limits: Point | None = None) -> Axis:
    """An axis of periods, labelled with three of their `times` if those are known."""
    known = [(period, time) for period, time in times if time]
    if len(known) < 2:
        return Axis("period", limits=limits)
    days = (known[-1][1] - known[0][1]).days
    form = "%Y-%m" if days > 365 else "%Y-%m-%d" if days > 4 else "%m-%d %H:%M"
    ticks = sorted({known[0], known[len(known) // 2], known[-1]})
    return Axis("date", [(period, format(time, form)) for period, time in ticks], limits)


def histogram(values: Sequence[float], low: float, span: float, label: str) -> Mark:
    """The percentage of the values in each twentieth of the span."""
    counts = Counter(min(19, int(20 * (value - low) / span)) for value in values)
    corners: list[Point] = []
    for at, count in sorted(counts.items()):
        left = low + span * at / 20
        corners += [(left, 0), (left + span / 20, 100 * count / len(values))]
    return Mark("bars", corners, "muted", label)


def round_step(span: float, most: int) -> float:
    """The least round number of which `most` cover the span."""
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(power * k for k in (1, 2, 5, 10, 20) if span / (power * k) <= most)
