"""What presenters say and writers draw, free of any format."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Self

from luckiest._core import Note, Part
from luckiest._render._charts import Chart

State = Literal["yes", "no", "unknown"]


class Text(NamedTuple):
    text: str
    is_answer: bool = False


class Answer(NamedTuple):
    """A verdict. Each state has its own look, and `label` says it in a word or two."""

    state: State
    label: str
    text: str


class Remark(NamedTuple):
    """A short paragraph under a label, such as "Assumes". It may advise options."""

    label: str
    parts: Sequence[Part]
    is_warning: bool = False


class Steps(NamedTuple):
    """What to do, in order."""

    steps: Sequence[str]


class Facts(NamedTuple):
    rows: Mapping[str, str]  # each value, by its label


class Table(NamedTuple):
    """The first column names the row."""

    caption: str  # on a page only
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    tones: Sequence[Sequence[str]] = ()  # "good", "bad", "muted", "key" or "", for each cell
    rows_in_text: int = 5

    @classmethod
    def by_column(cls, caption: str, columns: Mapping[str, list[str]], in_text: int = 5) -> Self:
        return cls(caption, list(columns), list(zip(*columns.values())), (), in_text)


Item = Text | Answer | Remark | Steps | Facts | Table | Chart | Note


class Section(NamedTuple):
    heading: str
    items: Sequence[Item]
    is_folded: bool = False  # a page shows only the heading until it is opened


class Document(NamedTuple):
    title: str
    lead: Sequence[str]  # what was read
    sections: Sequence[Section]
    notes: Sequence[Note]
    subject: str | None = None  # the winner's name, which tells one page's tab from another's

    def in_order(self) -> list[Section]:
        """The open sections, then the notes, then the folded sections."""
        notes = [Section("Notes", self.notes)] if self.notes else []
        return sorted([*self.sections, *notes], key=lambda section: section.is_folded)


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
