"""The three kinds of message for the user: errors, notes, and an audit's next steps.

A message is a sequence of *parts*, each of which is either text or an `Option`. An option is
written as a keyword for a Python caller, and as a flag for a user of the command line.
"""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_FLAG_NAMES = {"start": "from", "end": "to"}  # the keywords whose flags have a different name


class Option(NamedTuple):
    """An option that a message recommends, with or without a value."""

    name: str
    value: object = None

    def as_keyword(self) -> str:
        """The option as it is written in Python, such as `trim='oldest'`."""
        if self.value is None:
            return f"{self.name}="
        return f"{self.name}={_safe_repr(self.value)}"

    def as_flag(self) -> str:
        """The option as it is written in a shell, such as `--trim oldest`."""
        flag = "--" + _FLAG_NAMES.get(self.name, self.name).replace("_", "-")
        if self.value is None or self.value is True:
            return flag
        values = self.value if isinstance(self.value, list) else [self.value]
        return " ".join([flag, *map(_shell_word, values)])


def _safe_repr(value: object) -> str:
    try:
        return repr(value)
    except ValueError:  # Python will not write an integer of over 4,300 digits, even within a list
        return "<too many digits to show>"


def _shell_word(value: object) -> str:
    """A value, quoted so that a shell reads it as one word."""
    import shlex  # imported here, since only a message that gives advice needs it

    word = _safe_repr(value) if type(value) is int else str(value)
    if sys.platform == "win32":  # cmd takes single quotes as part of the word
        is_plain = re.fullmatch(r"[\w+=:./\\-]+", word)
        return word if is_plain else '"' + word.replace('"', '""') + '"'
    return shlex.quote(word)


Part = str | Option


def spell(parts: Iterable[Part], *, flags: bool) -> str:
    """Join a message, writing its options for a shell or for Python."""
    write = Option.as_flag if flags else Option.as_keyword
    return "".join(part if isinstance(part, str) else write(part) for part in parts)


class InputError(ValueError):
    """The data or an option cannot be used. The message says what is wrong, where, and what to do.

    >>> print(InputError("3 periods are left over. Use ", Option("trim", "oldest"), "."))
    3 periods are left over. Use trim='oldest'.
    """

    def __str__(self) -> str:
        return spell(self.args, flags=False)


class Note:
    """A remark in a report about the data or the analysis, such as what was dropped or assumed.

    Attributes:
        code: a stable name for this kind of note, for use in programs. The reference lists all
            the codes.
        parts: the pieces of the note's message, in order. Each piece is a string, or an object that
            stands for an option. A report prints that object as `trials=` in Python, say, and as
            `--trials` on the command line.
        is_caveat: whether the note could change an audit's verdict, or the advice that comes with
            it. Reports call such a note a *caution*.
    """

    __slots__ = ("code", "is_caveat", "parts")

    def __init__(self, code: str, *parts: Part, is_caveat: bool = False) -> None:
        self.code = code
        self.parts = parts
        self.is_caveat = is_caveat

    @property
    def message(self) -> str:
        """The note in words, with any advice spelled as Python keywords."""
        return spell(self.parts, flags=False)

    def __repr__(self) -> str:
        return f"Note({self.code!r}, {self.message!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Note) and (self.code, self.parts) == (other.code, other.parts)

    def __hash__(self) -> int:
        return hash((self.code, self.message))


@dataclass(frozen=True)
class Step:
    """One thing to do after an audit.

    Attributes:
        code: a stable name for this kind of step, for use in programs. The codes are listed in
            docs/guide.md, under "The steps".
        action: what to do, in words that name no option.
        how: how to take the step with this package, as a tuple that may be empty. Each item is a
            string, or an object that stands for an option, as in `Note.parts`.
    """

    code: str
    action: str
    how: tuple[Part, ...] = ()

    @property
    def parts(self) -> tuple[Part, ...]:
        """The whole step as a tuple of strings and options: `action`, followed by `how`."""
        return (self.action, " ", *self.how) if self.how else (self.action,)

    @property
    def text(self) -> str:
        """The whole step in words, with any options spelled as Python keywords."""
        return spell(self.parts, flags=False)


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as '1 row' or '1,003 rows'."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def quoted(value: object) -> str:
    """The `repr` of a user's value, shortened if it is too long for a message."""
    text = _safe_repr(value)
    return text if len(text) <= 70 else text[:66] + "..." + text[-1]


def listed(names: Sequence[object], most: int = 5) -> str:
    """The first `most` names, quoted, and a count of the rest, as in "'a', 'b' and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more
