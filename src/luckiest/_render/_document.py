"""What presenters say and writers draw, free of any format."""

from collections.abc import Sequence
from typing import NamedTuple

from luckiest._core import Note

Point = tuple[float, float]


class Text(NamedTuple):
    text: str
    is_answer: bool = False


class Facts(NamedTuple):
    rows: Sequence[tuple[str, str]]


class Table(NamedTuple):
    """The first column names the row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    tones: Sequence[Sequence[str]] = ()  # "good", "bad", "muted" or "", for each cell
    rows_in_text: int = 5


class Axis(NamedTuple):
    label: str
    ticks: Sequence[tuple[float, str]] = ()  # round numbers if there are none
    limits: tuple[float, float] | None = None


class Mark(NamedTuple):
    """A "line" through points, "dots", "bars" and "spans" between pairs of points, or a
    "vertical" or "horizontal" rule at a point. A label puts it in the legend."""

    shape: str
    points: Sequence[Point]
    tone: str = "main"  # or "accent" or "muted"
    label: str = ""
    names: Sequence[str] = ()  # of the dots


class Chart(NamedTuple):
    title: str
    reading: str  # one sentence on how to read it
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    text_bars: Sequence[tuple[str, float]] = ()  # shares to draw in a terminal, if any


Item = Text | Facts | Table | Chart


class Section(NamedTuple):
    heading: str
    items: Sequence[Item]


class Document(NamedTuple):
    title: str
    lead: Sequence[str]  # what was read, and the settings
    sections: Sequence[Section]
    notes: Sequence[Note]


def printable(text: str) -> str:
    """Control and direction codes, spelled out so that a user's name cannot act on the display."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
