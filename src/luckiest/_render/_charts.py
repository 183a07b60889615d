"""A chart, free of any format, and the parts that several charts share."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Point = tuple[float, float]
Shape = Literal["line", "dots", "bars", "spans", "vertical", "horizontal", "band", "zone", "cells"]


class Axis(NamedTuple):
    label: str
    ticks: Sequence[tuple[float, str]] = ()  # round numbers if there are none
    limits: tuple[float, float] | None = None


class Mark(NamedTuple):
    """Something drawn on a chart. A label puts it in the legend.

    line                  through the points
    dots                  at each point
    bars, spans           a box or a stroke between each pair of points
    vertical, horizontal  a rule at each point
    band                  the area that the points enclose
    zone                  the chart's whole height, between the x of each pair of points
    cells                 a unit square about each point, as strong as its `strengths` (0 to 1)
    """

    shape: Shape
    points: Sequence[Point]
    tone: str = "main"  # or "accent", "second" or "muted"
    label: str = ""
    names: Sequence[str] = ()  # of the dots or the cells, shown on hover
    strengths: Sequence[float] = ()


class Chart(NamedTuple):
    title: str
    reading: str  # one sentence on how to read it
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
