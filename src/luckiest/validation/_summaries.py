"""Rows such as "Average" under a table of candidates, which are not candidates themselves.

A name alone does not settle it, since an ensemble may well be called "mean". So a row is a summary
only if its Sharpe ratios are also the statistic of the others that its name promises.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean, median, pstdev, stdev

from luckiest._core import Note, listed
from luckiest._numerics import percentile
from luckiest.validation._evidence import Evidence

_Statistic = Callable[[list[float]], float]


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


def without_summaries(rows: list[Evidence]) -> list[Evidence]:
    """The candidates among `rows`, with a note on each row that had a summary's name."""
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
