"""What presenters say and writers draw, free of any format."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from luckiest._core import Note, Part

Point = tuple[float, float]
State = Literal["yes", "no", "unknown"]
Shape = Literal["line", "dots", "bars", "spans", "vertical", "horizontal", "band", "zone", "cells"]


class Text(NamedTuple):
    text: str
    is_answer: bool = False


class Answer(NamedTuple):
    """A verdict. Each state has its own look, and `label` says it in a word or two."""

    state: State
    label: str
    text: str


class Remark(NamedTuple):
    """A short paragraph under a label, such as "Next step". It may advise options."""

    label: str
    parts: Sequence[Part]
    is_warning: bool = False


class Facts(NamedTuple):
    rows: Sequence[tuple[str, str]]


class Table(NamedTuple):
    """The first column names the row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    tones: Sequence[Sequence[str]] = ()  # "good", "bad", "muted", "key" or "", for each cell
    rows_in_text: int = 5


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


Item = Text | Answer | Remark | Facts | Table | Chart


class Section(NamedTuple):
    heading: str
    items: Sequence[Item]
    is_folded: bool = False  # a page shows only the heading until it is opened


class Document(NamedTuple):
    title: str
    lead: Sequence[str]  # what was read
    sections: Sequence[Section]
    notes: Sequence[Note]


def printable(text: str) -> str:
    """Control and direction codes, spelled out so that a user's name cannot act on the display."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shortened(text: str, most: int) -> str:
    """With its middle left out, since names often differ only at their ends."""
    if len(text) <= most:
        return text
    kept = most - 3
    return text[: kept - kept // 2] + "..." + text[len(text) - kept // 2 :]
