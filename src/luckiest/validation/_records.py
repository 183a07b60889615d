"""Reading files of figures that the user computed elsewhere, for the promotion gates.

A *candidate* is a strategy that has been tested out of sample twice, in Pass A and in Pass B. A
*gate* is a threshold that one of its figures must clear. There are two kinds of file:

- A *gates file* has one row of figures per candidate.
- A *folds file* has one row for each combination of a candidate and a cross-validation fold.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from statistics import fmean, median, pstdev, stdev
from typing import Any

from luckiest._core import InputError, Note, listed, quoted
from luckiest._numerics import percentile
from luckiest.data import (
    Source,
    decimal_mark,
    likely_decimal_mark,
    open_text,
    parse_number,
    read_rows,
)
from luckiest.validation._evidence import Evidence, FoldScore
from luckiest.validation._gates import flags_in

_MAX_RECORDS = 100_000
_Statistic = Callable[[list[float]], float]
_TEXT_COLUMNS = ("candidate", "flags", "fold")  # the other columns hold numbers
_OPTIONAL_GATE_COLUMNS = (
    "pass_b_p10",
    "max_drawdown",
    "fold_correlation",
    "gross_exposure",
    "pass_a_periods",
    "pass_b_periods",
    "flags",
)


def normalised_heading(name: str) -> str:
    """The normalised form of a heading: "Pass A Sharpe" becomes pass_a_sharpe."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def unused_column_notes(keys: Iterable[str], known: Sequence[str]) -> list[Note]:
    """A note that lists unused columns, so that a misspelt one does not vanish unnoticed."""
    unused = [key for key in keys if key]
    text = (
        f"These columns were not used: {listed(unused)}. The known columns are"
        f" {listed(known, most=9)}."
    )
    return [Note("ignored-columns", text)] if unused else []


def read_gates(path: Source, encoding: str | None) -> list[Evidence]:
    """Read a gates file, which has one row of figures per candidate.

    An empty cell or an absent column means that there is no evidence for that gate.
    """
    rows, notes = _read_records(
        path, encoding, ("pass_a_sharpe", "pass_b_sharpe"), _OPTIONAL_GATE_COLUMNS
    )
    evidence = []
    for row in rows.values():
        name, flags = row.pop("candidate"), flags_in(row.pop("flags", ""))
        evidence.append(Evidence(name=name, flags=flags, **row))
    kept, summary_notes = _without_summaries(evidence)
    return [replace(one, notes=(*notes, *summary_notes)) for one in kept]


def read_folds(path: Source, encoding: str | None) -> tuple[dict[str, list[FoldScore]], list[Note]]:
    """Read each fold's training objective and Sharpe ratio, by candidate, with any notes."""
    rows, notes = _read_records(path, encoding, FoldScore._fields, ("fold",))
    folds: dict[str, dict[object, FoldScore]] = {}
    for line, row in rows.items():
        scores = folds.setdefault(row["candidate"], {})
        fold = row.get("fold", line)
        if fold in scores:
            raise InputError(
                f"Line {line:,} repeats a fold of {quoted(row['candidate'])}. Keep one row for each"
                " fold."
            )
        scores[fold] = FoldScore(row["objective"], row["sharpe"])
    return {candidate: list(scores.values()) for candidate, scores in folds.items()}, notes


def _read_records(
    path: Source, encoding: str | None, required: Sequence[str], optional: Sequence[str]
) -> tuple[dict[int, dict[str, Any]], list[Note]]:
    """Read a gates or folds file. Returns its rows by line number, and a note on unknown columns.

    Each row maps the names of the known columns to their values. A missing number is NaN.
    """
    with open_text(path, encoding) as text:
        likely_decimal_comma = likely_decimal_mark(text) == ","
        lines = read_rows(text)
        header = _find_header((cells for _, cells in lines), ["candidate", *required], optional)
        body = list(islice(lines, _MAX_RECORDS + 1))
    if len(body) > _MAX_RECORDS:
        raise InputError(f"The file has more than the limit of {_MAX_RECORDS:,} rows.")
    known = ["candidate", *required, *optional]
    numeric = [key for key in header if key in known and key not in _TEXT_COLUMNS]
    rows = {line: _cells_by_column(line, header, cells, known) for line, cells in body}
    _parse_numbers(rows, numeric, likely_decimal_comma)
    return rows, unused_column_notes([key for key in header if key not in known], known)


def _parse_numbers(
    rows: dict[int, dict[str, Any]], columns: list[str], likely_decimal_comma: bool
) -> None:
    """Parse these columns as numbers, in place. One decimal mark is inferred for all of them."""
    figures = [row[key] for row in rows.values() for key in columns]
    # A hint in favour of a decimal comma settles ambiguous cells such as 1,250. `decimal_mark`
    # calls the hint `semicolons`, since files that separate cells with semicolons often use that
    # comma.
    mark = decimal_mark(figures, semicolons=likely_decimal_comma)
    for line, row in rows.items():
        for key in columns:
            value = parse_number(row[key], mark)
            if value is None:
                raise InputError(
                    f"{quoted(row[key])} in {key!r} on line {line:,} is not a number. Correct it."
                )
            row[key] = value


def _find_header(
    rows: Iterable[list[str]], required: list[str], optional: Sequence[str]
) -> list[str]:
    """The first row that names every required column. Rows above it are skipped as a title."""
    for cells in rows:
        header = list(map(normalised_heading, cells))
        if set(required) <= set(header):
            if repeated := [key for key in (*required, *optional) if header.count(key) > 1]:
                raise InputError(f"Two columns are named {quoted(repeated[0])}. Keep one.")
            return header
    raise InputError(
        f"The file needs a header with the columns {listed(required)}. It may also have"
        f" {listed(optional, most=9)}."
    )


def _cells_by_column(
    line: int, header: list[str], cells: list[str], known: list[str]
) -> dict[str, Any]:
    """One line's cells in the known columns, by name.

    A line is refused if it has no candidate, only one cell, or a value beyond the header's columns.
    """
    cells = [cell.strip() for cell in cells]
    row = dict(zip_longest(header, cells[: len(header)], fillvalue=""))
    if any(cells[len(header) :]) or not row["candidate"] or len(cells) < 2:
        raise InputError(
            f"Line {line:,} does not fit the header: it needs a candidate, and from 2 to"
            f" {len(header)} cells. Correct it, or delete it."
        )
    return {key: cell for key, cell in row.items() if key in known}


def _sample_stdev(values: list[float]) -> float:
    return stdev(values) if len(values) > 1 else math.nan


# The names that a summary row may have, and the statistics that each name may stand for.
_SUMMARY_NAMES: list[tuple[tuple[str, ...], tuple[_Statistic, ...]]] = [
    (("average", "averages", "avg", "mean"), (fmean,)),
    # The "total" row of a pivot table holds whichever statistic the table aggregates by.
    (("total", "totals", "grand total", "sum", "all", "overall"), (math.fsum, fmean, median, max)),
    (("median", "50%"), (median,)),
    (("25%",), (lambda values: percentile(sorted(values), 0.25),)),
    (("75%",), (lambda values: percentile(sorted(values), 0.75),)),
    (("min", "minimum", "worst"), (min,)),
    (("max", "maximum", "best"), (max,)),
    (("std", "stdev", "std dev", "sd", "standard deviation"), (_sample_stdev, pstdev)),
    (("count",), (len,)),
]
_STATISTICS_BY_NAME = {name: statistics for names, statistics in _SUMMARY_NAMES for name in names}


def _without_summaries(rows: list[Evidence]) -> tuple[list[Evidence], list[Note]]:
    """Remove summary rows, such as "Average", since they are not candidates.

    A row's name is not enough to identify a summary, since an ensemble may well be called "mean".
    So a row called "mean" is skipped only if its Sharpe ratios are also the means of the other
    rows' ratios, and likewise for the other names. One note lists the rows that were skipped, and
    another lists the rows that were kept despite their names.
    """
    ordinary_rows = [row for row in rows if _normalised_name(row) not in _STATISTICS_BY_NAME]
    name_counts = Counter(map(_normalised_name, rows))
    kept: list[Evidence] = []
    skipped, lookalikes = [], []
    for row in rows:
        # A row whose name repeats is kept, so that `promote` refuses the duplicate.
        if _normalised_name(row) in _STATISTICS_BY_NAME and name_counts[_normalised_name(row)] == 1:
            # A summary may cover only the rows above it, or the whole table. `kept` holds the
            # candidates above it, and `ordinary_rows` holds every row not named like a summary.
            if _summarises(row, kept) or _summarises(row, ordinary_rows):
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
    return kept, notes


def _normalised_name(row: Evidence) -> str:
    return row.name.lower().rstrip(":. ")


def _summarises(row: Evidence, others: list[Evidence]) -> bool:
    """Whether `row` summarises `others` in the way that its name suggests.

    For example, a row called "mean" must hold their mean Sharpe ratio in each of the two passes.
    """
    columns = [
        (row.pass_a_sharpe, [other.pass_a_sharpe for other in others]),
        (row.pass_b_sharpe, [other.pass_b_sharpe for other in others]),
    ]
    return bool(others) and any(
        all(_matches_statistic(stated, statistic, column) for stated, column in columns)
        for statistic in _STATISTICS_BY_NAME[_normalised_name(row)]
    )


def _matches_statistic(
    stated: float | None, statistic: _Statistic, column: list[float | None]
) -> bool:
    """Whether a stated figure is the statistic of a column, to within a spreadsheet's rounding."""
    if stated is None or math.isnan(stated):
        return True  # a summary need not fill every column
    known = [value for value in column if value is not None and math.isfinite(value)]
    # A spreadsheet saves figures as it displays them: rounded to two decimals or, less often, to
    # one. The tolerance is the summary's own rounding error (0.05 for one decimal, and 0.005 for
    # two), plus 0.005 for the rounding error of the rows that it summarises.
    tolerance = 0.055 if stated == round(stated, 1) else 0.0101
    if statistic is math.fsum:
        tolerance += 0.005 * math.sqrt(len(known))  # in a sum, rounding errors accumulate
    return bool(known) and abs(statistic(known) - stated) <= tolerance
