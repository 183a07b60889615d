"""Column names from the rows that stand above a table."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from luckiest.data._columns._clues import is_time_name
from luckiest.data._csv._numbers import is_text, parse_number
from luckiest.data._csv._rows import Row
from luckiest.data._names import parameters_of

_MOST_NUMERIC_ROWS = 4  # in a header
# How far outside the values below a row must lie to be a header, in units of their range. A lone
# row of distinct whole numbers needs less proof than one that could be a wild first day.
_NAMES_MARGIN, _LEVELS_MARGIN = 0.5, 5


class Heading(NamedTuple):
    names: list[str]  # empty if there is no header
    header: list[Row]
    title: list[Row]
    parameters: Sequence[Mapping[str, object]] = ()  # of each column, under several header rows


def names_most_columns(cells: list[str], width: int) -> bool:
    """The first column aside, which often has no name."""
    if width == 1:
        return len(cells) == 1 or not any(cells[1:])
    return 2 * sum(bool(cell.strip()) for cell in cells[1:width]) >= width - 1


def split_heading(above: list[Row], first: list[str], key: int | None) -> Heading:
    """Tell the header, of one row or several, from the title above it."""
    width = max(at for at, cell in enumerate(first) if cell.strip()) + 1
    width = len(first) if width == 1 and key == 0 else width
    title = [(line, [cell.strip() for cell in cells]) for line, cells in above]
    if key is not None and len(title) > 1 and set(title[-1][1]) == {"", "-"}:
        title.insert(0, title.pop())  # a row of units that gives none is no part of the names
    last = title[-1][1] if title else [""]
    if last[0] == "#" and len(last) > len(first):  # as NumPy writes a header
        del last[0]
    last[0] = last[0].removeprefix("# ")
    if key == 0 and first[-1].strip() and _lacks_first_name(last, width):
        last.insert(0, "")
    is_header = [names_most_columns(cells, width) for _, cells in title[-2:]]
    index_names = title.pop()[1] if is_header == [True, False] else []  # as pandas writes them
    if not any(is_header):
        return Heading([], [], title)

    header = [title.pop()]
    names = header[0][1]
    named = [at for at, name in enumerate(names) if at and name]
    levels = [names]
    while title and named and title[-1][0] == header[0][0] - 1:
        level = title[-1][1]
        if _is_title(level, names):
            break
        if not all(at < len(level) and level[at] for at in named):
            if len({names[at] for at in named}) == len(named) or not any(level[1:]):
                break
            level = _unmerged(level, len(names))
        names = ["/".join(filter(None, pair)) for pair in zip([*level, *[""] * len(names)], names)]
        header.insert(0, title.pop())
        levels.insert(0, [*level, *[""] * len(names)])
    for at, name in enumerate(index_names[: len(names)]):
        # Below a variant's name stands its unit, in a row that only a few columns use.
        names[at] = "/".join(filter(None, (names[at], name))) if at else name or names[at]
    if len(levels) == 1:
        return Heading(names, header, title)
    # Above the times, each row's first cell says which parameter the row holds.
    titles = [level[0] if key == 0 and not is_time_name(level[0]) else "" for level in levels]
    return Heading(names, header, title, [parameters_of(titles, parts) for parts in zip(*levels)])


def _is_title(cells: list[str], names: list[str]) -> bool:
    """A sentence with commas can have as many cells as the header below it has names."""
    if len(set(names)) < len(names) or not cells[0] or not all(map(is_text, filter(None, cells))):
        return False
    is_sentence = cells[-1].endswith(".") or sum(" " in cell for cell in cells) > len(cells) / 2
    return is_sentence or is_time_name(names[0])


def _lacks_first_name(cells: list[str], width: int) -> bool:
    """R leaves the column of row names out of the header."""
    return len(cells) == width - 1 > 1 and all(cells) and not re.search("(?i)date|time", cells[0])


def _unmerged(level: list[str], width: int) -> list[str]:
    """A merged cell saves its text in the first of its columns only."""
    names = [*level, *[""] * width][:width]
    for at in range(2, width):
        names[at] = names[at] or names[at - 1]
    return names


def numeric_header_lines(sample: list[Row]) -> set[int]:
    """Without a time column, a header such as 0,1,2 or 5,10,20 shows only by being out of line."""
    start = next((i for i, (_, cells) in enumerate(sample) if not any(map(is_text, cells[:5]))), 0)
    if len(sample) < start + 3:
        return set()
    rows = [cells[:20] for _, cells in sample[start:]]
    has_header = start > 0 and names_most_columns(sample[start - 1][1], len(rows[0]))
    if not has_header and len(rows[0]) > 1 and rows[0] == list(map(str, range(len(rows[0])))):
        return {sample[start][0]}
    for count in range(min(_MOST_NUMERIC_ROWS, len(rows) - 2), 0, -1):
        if all(
            _stands_apart(row, rows[count:], is_only=not has_header and count == 1)
            for row in rows[:count]
        ):
            return {line for line, _ in sample[start : start + count]}
    return set()


def _stands_apart(cells: list[str], below: list[list[str]], *, is_only: bool) -> bool:
    """Is the row short in digits and far from the values below, as parameters are?"""
    if not all(re.fullmatch(r"\s*-?\d+(\.\d\d?)?\s*", cell) for cell in cells):
        return False
    values = [x for row in below for cell in row if (x := parse_number(cell, ".")) and x == x]
    if len(set(values)) < 2 or not any(value % 1 for value in values):
        return False
    low, high = min(values), max(values)
    is_distinct = is_only and len(set(cells)) == len(cells)
    share_long = sum(round(value, 2) != value for value in values) / len(values)
    if is_distinct and len(cells) > 1 and len(values) >= 20 and share_long > 0.9 and low < 0:
        return True  # thresholds such as 0.1, 0.2, above returns with many digits
    is_names = is_distinct and "." not in "".join(cells)
    margin = (high - low) * (_NAMES_MARGIN if is_names else _LEVELS_MARGIN)
    outside = [not low - margin <= float(cell) <= high + margin for cell in cells if float(cell)]
    return bool(outside) and (any(outside) if is_names else all(outside))
