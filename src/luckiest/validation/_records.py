"""Small files with a row for each candidate, or for each of a candidate's folds."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from luckiest._core import InputError, Note, listed, quoted
from luckiest.data import (
    Source,
    decimal_mark,
    likely_mark,
    open_text,
    parse_number,
    read_rows,
)
from luckiest.validation._evidence import Evidence, FoldScore
from luckiest.validation._gates import flags_in
from luckiest.validation._summaries import without_summaries

_MOST_RECORDS = 100_000


class _Format(NamedTuple):
    """The columns of a kind of file, beside `candidate`."""

    required: tuple[str, ...]  # numbers
    optional: tuple[str, ...]  # numbers
    text: str  # the one optional column of text


_GATES = _Format(
    required=("pass_a_sharpe", "pass_b_sharpe"),
    optional=(
        "pass_b_p10",
        "max_drawdown",
        "fold_correlation",
        "gross_exposure",
        "pass_a_periods",
        "pass_b_periods",
    ),
    text="flags",
)
_FOLDS = _Format(required=("objective", "sharpe"), optional=(), text="fold")


class _Record(NamedTuple):
    line: int
    candidate: str
    figures: dict[str, Any]  # by column; NaN for an empty cell
    text: str | None  # None if the file has no such column


def key_of(name: str) -> str:
    """A heading as we spell it: "Pass A Sharpe" is pass_a_sharpe."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def unused_notes(keys: Iterable[str], known: Sequence[str]) -> list[Note]:
    """A misspelt column would otherwise vanish, and its evidence with it."""
    unused = [key for key in keys if key]
    text = f"These columns were not used: {listed(unused)}. Those known are {listed(known, 9)}."
    return [Note("ignored-columns", text)] if unused else []


def read_gates(path: Source, encoding: str | None) -> list[Evidence]:
    """One row a candidate. An empty cell or an absent column is no evidence."""
    records, notes = _read(path, encoding, _GATES)
    rows = [
        Evidence(name=row.candidate, flags=flags_in(row.text or ""), notes=notes, **row.figures)
        for row in records
    ]
    return without_summaries(rows)


def read_folds(path: Source, encoding: str | None) -> dict[str, list[FoldScore]]:
    """For each candidate, the objective and the Sharpe ratio on each fold's test rows."""
    records, _ = _read(path, encoding, _FOLDS)
    folds: dict[str, list[FoldScore]] = {}
    seen = set()
    for row in records:
        if row.text is not None and (row.candidate, row.text) in seen:
            raise InputError(
                f"Line {row.line:,} repeats a fold of {quoted(row.candidate)}. Keep one row a fold."
            )
        seen.add((row.candidate, row.text))
        folds.setdefault(row.candidate, []).append(FoldScore(**row.figures))
    return folds


def _read(
    path: Source, encoding: str | None, columns: _Format
) -> tuple[list[_Record], tuple[Note, ...]]:
    with open_text(path, encoding) as text:
        is_european = likely_mark(text) == ","
        rows = read_rows(text)
        header = _header((cells for _, cells in rows), columns)
        body = list(islice(rows, _MOST_RECORDS + 1))
    if len(body) > _MOST_RECORDS:
        raise InputError(f"The file has more than the limit of {_MOST_RECORDS:,} rows.")
    numeric = [key for key in header if key in columns.required + columns.optional]
    named = {line: _by_column(line, header, cells) for line, cells in body}
    mark = decimal_mark(
        [row[key] for row in named.values() for key in numeric], semicolons=is_european
    )
    records = []
    for line, row in named.items():
        figures = {key: _number(row[key], mark, key, line) for key in numeric}
        records.append(_Record(line, row["candidate"], figures, row.get(columns.text)))
    known = _known(columns)
    return records, tuple(unused_notes([key for key in header if key not in known], known))


def _known(columns: _Format) -> list[str]:
    return ["candidate", *columns.required, *columns.optional, columns.text]


def _header(rows: Iterable[list[str]], columns: _Format) -> list[str]:
    """The first row that names every required column. Any above it are a title."""
    required = ["candidate", *columns.required]
    for cells in rows:
        header = list(map(key_of, cells))
        if set(required) <= set(header):
            if twice := [key for key in _known(columns) if header.count(key) > 1]:
                raise InputError(f"Two columns are named {quoted(twice[0])}. Keep one.")
            return header
    raise InputError(
        f"The file needs a header with the columns {listed(required)}. It may also have"
        f" {listed([*columns.optional, columns.text], 9)}."
    )


def _by_column(line: int, header: list[str], cells: list[str]) -> dict[str, str]:
    cells = [cell.strip() for cell in cells]
    row = dict(zip_longest(header, cells[: len(header)], fillvalue=""))
    if any(cells[len(header) :]) or not row["candidate"] or len(cells) < 2:
        raise InputError(
            f"Line {line:,} does not fit the header: it needs a candidate, and {len(header)} cells."
            " Correct it, or delete it."
        )
    return row


def _number(cell: str, mark: str, column: str, line: int) -> float:
    value = parse_number(cell, mark)
    if value is None:
        raise InputError(
            f"{quoted(cell)} in {column!r} on line {line:,} is not a number. Correct it."
        )
    return value
