"""Small files with a row for each candidate, or for each of a candidate's folds."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from statistics import fmean, median, pstdev, stdev
from typing import Any, NamedTuple

from luckiest._core import InputError, Note, listed, quoted
from luckiest._numerics import percentile
from luckiest.data import Source, decimal_mark, likely_mark, open_text, parse_number, read_rows
from luckiest.validation._evidence import Evidence, FoldScore
from luckiest.validation._gates import flags_in

_MOST_RECORDS = 100_000
_Statistic = Callable[[list[float]], float]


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
    return _without_summaries(rows)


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


def _sample_deviation(values: list[float]) -> float:
    return stdev(values) if len(values) > 1 else math.nan


_PROMISES: list[tuple[tuple[str, ...], tuple[_Statistic, ...]]] = [
    (("average", "averages", "avg", "mean"), (fmean,)),
    # A pivot table's total is whichever statistic the table shows.
    (("total", "totals", "grand total", "sum", "all", "overall"), (math.fsum, fmean, median, max)),
    (("median", "50%"), (median,)),
    (("25%",), (lambda values: percentile(sorted(values), 0.25),)),
    (("75%",), (lambda values: percentile(sorted(values), 0.75),)),
    (("min", "minimum", "worst"), (min,)),
    (("max", "maximum", "best"), (max,)),
    (("std", "stdev", "std dev", "sd", "standard deviation"), (_sample_deviation, pstdev)),
    (("count",), (len,)),
]
_STATISTICS = {name: statistics for names, statistics in _PROMISES for name in names}


def _without_summaries(rows: list[Evidence]) -> list[Evidence]:
    """The candidates among `rows`, less rows such as "Average" that sum up the others.

    A name alone does not settle it, since an ensemble may well be called "mean". So a row is a
    summary only if its Sharpe ratios are also the statistic of the others that its name promises.
    Either way, a note tells of it.
    """
    plain = [row for row in rows if _word(row) not in _STATISTICS]
    uses = Counter(map(_word, rows))
    kept: list[Evidence] = []
    skipped, lookalikes = [], []
    for row in rows:
        # A name that repeats stays, so that `promote` refuses it.
        if _word(row) in _STATISTICS and uses[_word(row)] == 1:
            if _summarises(row, kept) or _summarises(row, plain):
                skipped.append(row.name)
                continue
            lookalikes.append(row.name)
        kept.append(row)

    notes = []
    if skipped:
        text = f"Skipped as summaries of the other rows, not candidates: {listed(skipped)}."
        notes.append(Note("skipped-lines", text))
    if lookalikes:
        text = (
            "Named like summaries, but judged as candidates, since their Sharpe ratios do not"
            f" summarise the other rows: {listed(lookalikes)}."
        )
        notes.append(Note("named-like-summary", text))
    return [replace(row, notes=(*row.notes, *notes)) for row in kept] if notes else kept


def _word(row: Evidence) -> str:
    return row.name.lower().rstrip(":. ")


def _summarises(row: Evidence, others: list[Evidence]) -> bool:
    columns = [
        (row.pass_a_sharpe, [other.pass_a_sharpe for other in others]),
        (row.pass_b_sharpe, [other.pass_b_sharpe for other in others]),
    ]
    return bool(others) and any(
        all(_agrees(stated, statistic, column) for stated, column in columns)
        for statistic in _STATISTICS[_word(row)]
    )


def _agrees(stated: float | None, statistic: _Statistic, column: list[float | None]) -> bool:
    if stated is None or math.isnan(stated):
        return True  # a summary need not fill every column
    known = [value for value in column if value is not None and math.isfinite(value)]
    # A spreadsheet saves figures as it shows them: to one decimal or, more often, to two.
    tolerance = 0.055 if stated == round(stated, 1) else 0.0101
    if statistic is math.fsum:
        tolerance += 0.005 * math.sqrt(len(known))  # the rows' own rounding adds up
    return bool(known) and abs(statistic(known) - stated) <= tolerance
