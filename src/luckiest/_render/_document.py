"""The parts of a report, independent of the output format.

A `Document` is a list of `Section`s, and each section is a list of `Item`s, such as paragraphs,
tables and charts. The presenter of each report builds these parts, and `_text` or `_html` writes
them out.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Self

from luckiest._core import Note, Part
from luckiest._render._charts import Chart, Tone

# The kind of conclusion that an `Answer` gives, which selects its colour and icon. "yes" is good
# news and "no" is bad news, whatever the wording of the question.
State = Literal[
    "yes", "conditional", "no", "faded", "unprofitable", "suspect", "unknown", "neutral"
]  # fmt: skip
# The outcome of one check in the table of evidence. It is "" for a figure that is only context.
Result = Literal["pass", "fail", "caution", "untested", ""]


class Text(NamedTuple):
    """A paragraph. It is shown in bold if it answers its section's question."""

    text: str
    is_answer: bool = False


class Answer(NamedTuple):
    """A report's conclusion, which is shown prominently.

    Attributes:
        state: selects the colour and the icon. It is "neutral" for a conclusion that says nothing
            about whether to trade.
        label: the conclusion in a few words, such as "Not proven".
        text: the reason for the conclusion.
    """

    state: State
    label: str
    text: str


class Remark(NamedTuple):
    """A short paragraph after a label, such as "Assumes".

    Each of its `parts` is either text, or an option that it recommends to the user.
    """

    label: str
    parts: Sequence[Part]
    is_warning: bool = False


class Steps(NamedTuple):
    """What to do next, in order."""

    steps: Sequence[str]


class KeyFigure(NamedTuple):
    """One large figure, with its name above it and a few words of context below."""

    label: str
    value: str
    context: Sequence[str] = ()  # short lines of text; in HTML, any "->" becomes an arrow
    before: str = ""  # an earlier value, from which an arrow leads to `value`


class KeyFigures(NamedTuple):
    """The few figures that a reader should remember."""

    caption: str
    figures: Sequence[KeyFigure]


class Finding(NamedTuple):
    """A row of the evidence table. `result` is empty unless the finding affects the decision."""

    name: str
    value: str
    meaning: str
    result: Result = ""


class Evidence(NamedTuple):
    """A table of findings, in which those that affect the decision are grouped first."""

    findings: Sequence[Finding]

    def groups(self) -> dict[str, list[Finding]]:
        """The findings, grouped by heading. A heading with no findings is left out."""
        groups = {
            "What decides": [finding for finding in self.findings if finding.result],
            "For context only": [finding for finding in self.findings if not finding.result],
        }
        return {heading: findings for heading, findings in groups.items() if findings}


class Names(NamedTuple):
    """A group of variants, with a sentence on what they have in common."""

    heading: str
    meaning: str
    names: Sequence[str]
    tone: Tone


class Facts(NamedTuple):
    """A list of labelled values."""

    rows: Mapping[str, str]


class Table(NamedTuple):
    """A table whose first column names the row.

    Attributes:
        tones: each cell's styles, separated by spaces. The styles are "good", "bad", "muted", "key"
            (emphasised) and the shades that `heat` returns. A plain cell has "".
        rows_in_text: how many rows the text report shows. An HTML page shows them all.
        is_heat_map: whether it is a grid of shaded values. Such a table stays a grid on a phone,
            where other wide tables reflow.
    """

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    tones: Sequence[Sequence[str]] = ()
    rows_in_text: int = 5
    is_heat_map: bool = False

    @classmethod
    def by_column(
        cls, caption: str, columns: Mapping[str, list[str]], rows_in_text: int = 5
    ) -> Self:
        """The table built from a mapping of each column's heading to its cells."""
        return cls(caption, list(columns), list(zip(*columns.values())), (), rows_in_text)


class Columns(NamedTuple):
    """Two columns of items, which are stacked on a narrow screen. `wider` names the wider one."""

    left: Sequence[Item]
    right: Sequence[Item]
    wider: Literal["left", "right", "neither"] = "neither"


_Words = Text | Answer | Remark | Steps | Names | Note
_Figures = KeyFigures | Evidence | Facts | Table | Chart
Item = _Words | _Figures | Columns


class Section(NamedTuple):
    """Items under a heading. In HTML, a folded section shows only its heading until clicked."""

    heading: str
    items: Sequence[Item]
    is_folded: bool = False


class Document(NamedTuple):
    """A whole report.

    Attributes:
        kind: what kind of report this is, such as "Audit".
        title: what it is about, such as the winner's name.
        subtitles: lines that describe the input data and the units of the figures.
    """

    kind: str
    title: str
    subtitles: Sequence[str]
    sections: Sequence[Section]
    notes: Sequence[Note]

    def in_order(self) -> list[Section]:
        """The open sections, then the notes, then the folded sections."""
        notes = [Section("Notes", self.notes)] if self.notes else []
        return sorted([*self.sections, *notes], key=lambda section: section.is_folded)


def heat(value: float, largest: float, smallest: float = 0) -> str:
    """The tone of a heat map's cell, from "gain-0" to "gain-4" or from "loss-0" to "loss-4".

    The digit is the shade. It rises as the absolute value goes from `smallest` to `largest`.
    """
    shade = int(5 * (abs(value) - smallest) / (largest - smallest)) if largest > smallest else 0
    return f"{'loss' if value < 0 else 'gain'}-{min(4, shade)}"


def printable(text: str) -> str:
    """The text with control characters escaped, so that a name cannot alter the display."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shortened(text: str, max_length: int) -> str:
    """The text, shortened to at most `max_length` characters.

    The middle is cut out, since names often differ only at their ends.
    """
    if len(text) <= max_length:
        return text
    kept = max_length - len("...")
    from_end = kept // 2
    return text[: kept - from_end] + "..." + text[len(text) - from_end :]
